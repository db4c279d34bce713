//! Gets the package of another release of OpenClaw for `diff --upgrade`. Nothing in it is run.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use plugplan_planner::{Code, Error, Result};

use tempfile::TempDir;

/// Several times the size of any release so far.
const MAX_UNPACKED_BYTES: u64 = 4 << 30;

/// A release that was unpacked. Its files go when this does.
pub struct Unpacked(TempDir);

impl Unpacked {
    /// `None` where `target` is to be taken for a package folder.
    pub fn of(target: &str) -> Result<Option<Self>> {
        let path = Path::new(target);
        let is_plain = target.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        let is_version_or_tag = is_plain && target.starts_with(char::is_alphanumeric) && !target.ends_with(".tgz");
        if path.is_dir() || !(path.is_file() || is_version_or_tag) {
            return Ok(None);
        }
        let scratch = TempDir::with_prefix("plugplan-release-").map_err(|error| unreadable(path, &error))?;
        let archive = if path.is_file() { path.to_owned() } else { fetch(target, scratch.path())? };
        unpack(&archive, scratch.path()).map_err(|error| unreadable(path, &error))?;
        Ok(Some(Self(scratch)))
    }

    pub fn folder(&self) -> PathBuf {
        self.0.path().join("package")
    }
}

fn unreadable(path: &Path, error: &io::Error) -> Error {
    Error::new(Code::Unreadable, format!("cannot unpack the release: {error}")).in_file(path)
}

/// The user's own npm knows their registry, proxy and login, and keeps what it has fetched.
fn fetch(version: &str, folder: &Path) -> Result<PathBuf> {
    let package = format!("openclaw@{}", version.strip_prefix("v2").map_or(version.into(), |rest| format!("2{rest}")));
    let spinner = ProgressBar::new_spinner().with_message(format!("Fetching {package}"));
    spinner.set_style(style("{spinner} {msg} ({elapsed})"));
    spinner.enable_steady_tick(Duration::from_millis(100));
    let output = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
        .args(["pack", &package, "--ignore-scripts", "--loglevel=error", "--pack-destination"])
        .arg(folder)
        .stdin(Stdio::null())
        .output();
    spinner.finish_and_clear();
    let failed = |problem: &str| {
        Error::new(Code::HostNotFound, format!("npm could not fetch {package}: {problem}"))
            .with_help("--upgrade takes a version, a tag such as `latest`, a .tgz or a package folder")
    };
    let output = output.map_err(|error| failed(&error.to_string()))?;
    match String::from_utf8_lossy(&output.stdout).lines().next_back() {
        Some(name) if output.status.success() => Ok(folder.join(name.trim())),
        _ => Err(failed(&Vec::from_iter(String::from_utf8_lossy(&output.stderr).lines().take(2)).join("; "))),
    }
}

fn unpack(archive: &Path, folder: &Path) -> io::Result<()> {
    let file = File::open(archive)?;
    let bar = ProgressBar::new(file.metadata()?.len()).with_style(style("Unpacking {bar:30} {bytes} of {total_bytes}"));
    let bytes = io::Read::take(flate2::read::GzDecoder::new(bar.wrap_read(file)), MAX_UNPACKED_BYTES);
    let result = tar::Archive::new(bytes).entries()?.try_for_each(|entry| {
        let mut entry = entry?;
        // npm leaves links out too. The packages that a release bundles hold no plugins.
        let is_wanted = entry.header().entry_type().is_file() && !entry.path()?.starts_with("package/node_modules");
        if is_wanted { entry.unpack_in(folder).map(drop) } else { Ok(()) }
    });
    bar.finish_and_clear();
    result
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates here are valid")
}
