//! Learns a release of OpenClaw from its installed package, by running the scripts in `js/` with Node.
//!
//! Only the host's own code runs, with a scratch home and none of the user's variables, config or plugins.

mod trust;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use plugplan_openclaw_release::{Release, SOURCES};
use serde::Deserialize;
use serde_json::Value;
pub use trust::writable_by_others;

/// Many times what a small board needs.
const PATIENCE: Duration = Duration::from_secs(600);

macro_rules! scripts {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../js/", $name, ".mjs")))),*] };
}

const SCRIPTS: [(&str, &str); 16] = scripts! {
    "candidates" "installations" "internals" "learn" "lists" "main" "official" "old-keys" "planning" "plugin-api"
    "registrations" "rules" "shapes" "steps" "switches" "table-files"
};

/// What `js/learn.mjs` finds.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    pub tables: Value,
    /// The tables and switches that are the nearest release's.
    pub not_learnt: Vec<String>,
    /// The keys that the host checks in a way that the nearest release does not, and that no rule stands for.
    pub new_checks: Vec<String>,
    /// What each of the installations was asked, as requests of the protocol.
    pub requests: Vec<Value>,
    pub installations: Vec<Trial>,
}

/// An installation in the scratch folder, and the host's answers.
#[derive(Deserialize)]
pub struct Trial {
    pub name: String,
    pub variables: BTreeMap<String, String>,
    /// For each request, the plugins that it selects. `None` where the host refuses the config.
    pub ids: Option<Vec<Vec<String>>>,
}

/// One run of the learner.
pub struct Lesson<'a> {
    pub node: &'a Path,
    /// The package's folder, with links resolved.
    pub package: &'a Path,
    pub version: &'a str,
    pub nearest: &'a Release,
    /// An empty folder, with links resolved. Nothing is written outside it.
    pub scratch: &'a Path,
}

impl Lesson<'_> {
    pub fn run(&self) -> io::Result<Findings> {
        let (main, errors) = (self.unpack()?, self.scratch.join("errors"));
        let mut node = Command::new(self.node);
        let places = ["HOME", "TMPDIR", "USERPROFILE", "TEMP"];
        node.env_clear().envs(places.map(|name| (name, self.scratch))).current_dir(self.scratch);
        // Node cannot start on Windows without it.
        node.envs(std::env::var_os("SYSTEMROOT").map(|folder| ("SYSTEMROOT", folder)));
        // Node then writes only there, and starts no program, thread or addon. Reading stays open, as the host's loader
        // looks for packages in every folder above a plugin.
        node.args(["--permission", "--allow-fs-read=*", &format!("--allow-fs-write={}", self.scratch.display())]);
        node.arg(main).arg(self.package).arg(self.scratch).arg(self.nearest.version());
        node.args(Release::before(self.version).map(Release::version));
        // The script ends when this pipe closes, so that it does not outlive a plugplan that is killed.
        let mut node = node.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(File::create(&errors)?).spawn()?;
        let deadline = Instant::now() + PATIENCE;
        while node.try_wait()?.is_none() {
            if Instant::now() > deadline {
                node.kill().and_then(|()| node.wait())?;
                return Err(io::Error::other(format!("Node took more than {} minutes", PATIENCE.as_secs() / 60)));
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        match fs::read(self.scratch.join("learnt.json")) {
            Ok(findings) => Ok(serde_json::from_slice(&findings)?),
            Err(_) => {
                Err(io::Error::other(format!("{} failed: {}", self.node.display(), complaint(&fs::read(errors)?))))
            }
        }
    }

    /// Lays out the scripts and the known releases as the repository has them, and gives the script to run.
    fn unpack(&self) -> io::Result<PathBuf> {
        let (scripts, releases) = (self.scratch.join("learner/js"), self.scratch.join("release/releases"));
        fs::create_dir_all(&scripts).and_then(|()| fs::create_dir_all(&releases))?;
        for (name, source) in SCRIPTS {
            fs::write(scripts.join(format!("{name}.mjs")), source)?;
        }
        for (version, source) in serde_json::from_str::<BTreeMap<String, String>>(SOURCES)? {
            fs::write(releases.join(format!("{version}.json")), source)?;
        }
        Ok(scripts.join("main.mjs"))
    }
}

/// The line of Node's output that says what went wrong.
fn complaint(output: &[u8]) -> String {
    let output = String::from_utf8_lossy(output);
    let mut lines = output.lines().map(str::trim).filter(|line| !line.is_empty());
    let line = lines.clone().rfind(|line| line.contains("Error")).or(lines.next()).unwrap_or("it printed nothing");
    line.chars().take(300).collect()
}
