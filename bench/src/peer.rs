//! Installs the OpenClaw that we are measured against.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const RELEASE: &str = "openclaw@2026.9.6";
const NODE_MAJOR: u32 = 24;

pub struct Peer {
    pub package: PathBuf,
    pub node: PathBuf,
}

fn run(command: &mut Command) -> io::Result<()> {
    let status = command.stdout(io::stderr()).status();
    match status {
        Ok(status) if status.success() => Ok(()),
        other => Err(io::Error::other(format!("{:?} failed: {other:?}", command.get_program()))),
    }
}

/// The `node` on `PATH`, if it is new enough for OpenClaw.
fn system_node() -> Option<PathBuf> {
    let script = format!("if (parseInt(process.versions.node) >= {NODE_MAJOR}) process.stdout.write(process.execPath)");
    let output = Command::new("node").args(["-e", &script]).stderr(Stdio::null()).output().ok()?;
    String::from_utf8(output.stdout).ok().filter(|path| !path.is_empty()).map(PathBuf::from)
}

impl Peer {
    /// Needs Node 24 on `PATH`, or else `micromamba` to fetch it. No install script runs.
    pub fn install() -> io::Result<Self> {
        let scratch = crate::scratch();
        let (own_node, project) = (scratch.join("node/bin/node"), scratch.join("openclaw"));
        let node = system_node().unwrap_or(own_node);
        if !node.exists() {
            let wanted = format!("nodejs={NODE_MAJOR}");
            run(Command::new("micromamba")
                .args(["create", "-y", "-q", "-c", "conda-forge", &wanted, "-p"])
                .arg(scratch.join("node")))?;
        }
        let peer = Self { package: project.join("node_modules/openclaw"), node };
        if !peer.package.join("package.json").exists() {
            std::fs::create_dir_all(&project)?;
            std::fs::write(project.join("package.json"), "{}")?;
            let mut npm = Command::new("npm");
            run(npm
                .args(["install", "--ignore-scripts", "--no-audit", "--no-fund", RELEASE])
                .current_dir(&project)
                .env("PATH", peer.path()?))?;
        }
        Ok(peer)
    }

    fn path(&self) -> io::Result<std::ffi::OsString> {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let folders = self.node.parent().map(Path::to_owned).into_iter().chain(std::env::split_paths(&inherited));
        std::env::join_paths(folders).map_err(io::Error::other)
    }

    /// Node, with `home` for its whole environment.
    pub fn command(&self, home: &Path) -> Command {
        let mut command = Command::new(&self.node);
        command.env_clear().env("HOME", home).env("PATH", "/usr/bin:/bin").current_dir(home);
        command.env("NODE_COMPILE_CACHE", crate::scratch().join("compile-cache"));
        command
    }
}
