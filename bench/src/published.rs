//! An OpenClaw home with plugins from npm. They are installed with no scripts, and never run.

use std::path::PathBuf;
use std::process::Command;
use std::{fs, io};

use serde_json::json;

use crate::{REFERENCE_RELEASE, scratch};

const OFFICIAL: [&str; 4] = ["discord", "matrix", "slack", "whatsapp"];
const THIRD_PARTY: [(&str, &str); 7] = [
    ("@askjo/camofox-browser", "1.17.0"),
    ("@calltelemetry/openclaw-linear", "0.9.29"),
    ("@happycastle/oh-my-openclaw", "0.21.3"),
    ("@jiggai/recipes", "0.5.2"),
    ("@larksuite/openclaw-lark", "2026.7.16"),
    ("@mem0/openclaw-mem0", "1.0.16"),
    ("simmer-automaton", "0.7.2"),
];

/// A home that is already there is used as it is.
pub fn home() -> io::Result<PathBuf> {
    let home = scratch().join("home-real");
    let (project, config_file) = (home.join("plugins"), home.join(".openclaw/openclaw.json"));
    if config_file.exists() {
        return Ok(home);
    }
    let official = OFFICIAL.map(|name| (format!("@openclaw/{name}"), REFERENCE_RELEASE));
    let packages = [&official[..], &THIRD_PARTY.map(|(name, version)| (name.to_owned(), version))].concat();
    let mut npm = Command::new("npm");
    npm.args(["install", "--ignore-scripts", "--legacy-peer-deps", "--loglevel=error", "--prefix"]).arg(&project);
    if !npm.args(packages.iter().map(|(name, version)| format!("{name}@{version}"))).status()?.success() {
        return Err(io::Error::other("npm could not install the plugins"));
    }
    let mut config = crate::home::config();
    let folders = packages.iter().map(|(name, _)| project.join("node_modules").join(name));
    config["plugins"]["load"] = json!({"paths": Vec::from_iter(folders)});
    fs::create_dir_all(home.join(".openclaw"))?;
    fs::write(config_file, config.to_string())?;
    Ok(home)
}
