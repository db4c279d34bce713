//! Gets the package of another release of OpenClaw for `diff --upgrade`. No script of it is run.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use plugplan_planner::{Code, Error, Result};
use serde_json::{Value, json};
use signal_hook::consts::{SIGINT, SIGTERM};
use tempfile::TempDir;

/// Several times the size of any release so far.
const MAX_UNPACKED_BYTES: u64 = 4 << 30;

const FOLDER_PREFIX: &str = "plugplan-release-";
/// A folder is in use for as long as this file in it is locked.
const LOCK_FILE: &str = "in-use";
/// These outrank whatever the user's settings say, with which npm would write no archive or an unreadable error.
const NPM_FLAGS: [&str; 6] =
    ["--ignore-scripts", "--dry-run=false", "--json=false", "--workspaces=false", "--color=false", "--loglevel=error"];

/// A release that was unpacked. Its files go when this does.
pub struct Unpacked {
    // Fields are dropped in this order.
    _lock: File,
    scratch: TempDir,
    signal: DeferredSignal,
}

/// Holds back Ctrl-C or SIGTERM until it is dropped. A second signal ends the process at once.
struct DeferredSignal(Arc<AtomicUsize>);

impl DeferredSignal {
    fn new() -> io::Result<Self> {
        let (number, has_come) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&has_come))?;
            signal_hook::flag::register(signal, Arc::clone(&has_come))?;
            signal_hook::flag::register_usize(signal, Arc::clone(&number), signal as usize)?;
        }
        Ok(Self(number))
    }

    fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed) != 0
    }
}

impl Drop for DeferredSignal {
    fn drop(&mut self) {
        if self.has_come() {
            drop(signal_hook::low_level::emulate_default_handler(self.0.load(Ordering::Relaxed) as i32));
        }
    }
}

impl Unpacked {
    /// `None` where `target` is to be taken for a package folder.
    pub fn of(target: &str) -> Result<Option<Self>> {
        let path = Path::new(target);
        let is_plain = target.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        let is_version_or_tag = is_plain && target.starts_with(char::is_alphanumeric) && !target.ends_with(".tgz");
        if path.is_dir() || !(path.is_file() || is_version_or_tag) {
            return Ok(None);
        }
        remove_abandoned_folders();
        let release = Self::empty().map_err(|error| unreadable(path, &error))?;
        let archive = if path.is_file() { path.to_owned() } else { release.fetch(target)? };
        release.unpack(&archive).map_err(|error| unreadable(path, &error))?;
        Ok(Some(release))
    }

    pub fn folder(&self) -> PathBuf {
        self.scratch.path().join("package")
    }

    fn empty() -> io::Result<Self> {
        let signal = DeferredSignal::new()?;
        let scratch = TempDir::with_prefix(FOLDER_PREFIX)?;
        // The file gets its name once it is locked, so that no other run takes this folder for abandoned.
        let lock = tempfile::NamedTempFile::new_in(&scratch)?;
        drop(lock.as_file().try_lock());
        Ok(Self { _lock: lock.persist(scratch.path().join(LOCK_FILE))?, scratch, signal })
    }

    /// The user's own npm knows their registry, proxy and login, and keeps what it has fetched.
    fn fetch(&self, version: &str) -> Result<PathBuf> {
        let version = version.strip_prefix("v2").map_or(version.into(), |rest| format!("2{rest}"));
        let package = format!("openclaw@{version}");
        let spinner = ProgressBar::new_spinner().with_message(format!("Fetching {package}"));
        spinner.set_style(style("{spinner} {msg} ({elapsed})"));
        spinner.enable_steady_tick(Duration::from_millis(100));
        let fetched = self.pack(&package);
        spinner.finish_and_clear();
        fetched.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                Error::new(Code::HostNotFound, format!("fetching {package} needs npm, which is not on the PATH"))
                    .with_help("install npm, or give --upgrade a .tgz or a package folder")
            }
            _ => Error::new(Code::HostNotFound, format!("npm could not fetch {package}: {error}"))
                .with_help("--upgrade takes a version, a tag such as `latest`, a .tgz or a package folder"),
        })
    }

    /// The learner imports the package, which needs them.
    pub fn install_dependencies(&self) -> Result<()> {
        let install = || {
            let mut package: Value = serde_json::from_slice(&fs::read(self.folder().join("package.json"))?)?;
            self.run_npm(
                &["install", "--no-audit", "--no-fund"],
                &json!({"dependencies": package["dependencies"].take()}),
            )
        };
        install().map_err(|error| Error::new(Code::NotLearnt, format!("npm could not install the release: {error}")))
    }

    /// Returns the archive.
    fn pack(&self, package: &str) -> io::Result<PathBuf> {
        self.run_npm(&["pack", package, "--pack-destination", "."], &json!({}))?;
        let mut files = fs::read_dir(self.scratch.path())?.flatten().map(|entry| entry.path());
        files
            .find(|file| file.extension().is_some_and(|it| it == "tgz"))
            .ok_or_else(|| io::Error::other("it wrote no archive"))
    }

    fn run_npm(&self, words: &[&str], project: &Value) -> io::Result<()> {
        let (folder, errors) = (self.scratch.path(), self.scratch.path().join("errors"));
        // This makes the folder a project of its own, so that npm reads the settings of no other.
        fs::write(folder.join("package.json"), project.to_string())?;
        let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
        npm.args(words).args(NPM_FLAGS).current_dir(folder);
        // `npm run --workspace` hands this down, and no flag takes it back.
        npm.env_remove("npm_config_workspace").env_remove("NPM_CONFIG_WORKSPACE");
        let mut npm = npm.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&errors)?).spawn()?;
        let status = loop {
            match npm.try_wait()? {
                Some(status) if status.success() => return Ok(()),
                Some(status) => break status,
                None if self.signal.has_come() => npm.kill()?,
                None => {}
            }
            std::thread::sleep(Duration::from_millis(10));
        };
        let problem = Vec::from_iter(String::from_utf8_lossy(&fs::read(errors)?).lines().take(2)).join("; ");
        Err(io::Error::other(if problem.is_empty() { format!("it failed ({status})") } else { problem }))
    }

    fn unpack(&self, archive: &Path) -> io::Result<()> {
        let file = File::open(archive)?;
        let bar =
            ProgressBar::new(file.metadata()?.len()).with_style(style("Unpacking {bar:30} {bytes} of {total_bytes}"));
        let mut bytes = io::Read::take(flate2::read::GzDecoder::new(bar.wrap_read(file)), MAX_UNPACKED_BYTES);
        let result = tar::Archive::new(&mut bytes).entries()?.try_for_each(|entry| {
            if self.signal.has_come() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            let mut entry = entry?;
            // npm leaves links out too. The packages that a release bundles hold no plugins.
            let is_wanted = entry.header().entry_type().is_file() && !entry.path()?.starts_with("package/node_modules");
            if is_wanted { entry.unpack_in(self.scratch.path()).map(drop) } else { Ok(()) }
        });
        bar.finish_and_clear();
        result?;
        // The checksum comes after the last entry.
        io::copy(&mut bytes, &mut io::sink()).map(drop)
    }
}

/// Removes what runs that were killed outright have left.
fn remove_abandoned_folders() {
    for entry in fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        let lock = entry.path().join(LOCK_FILE);
        if entry.file_name().to_string_lossy().starts_with(FOLDER_PREFIX)
            && lock.is_file()
            && File::open(lock).is_ok_and(|lock| lock.try_lock().is_ok())
        {
            drop(fs::remove_dir_all(entry.path()));
        }
    }
}

fn unreadable(path: &Path, error: &io::Error) -> Error {
    Error::new(Code::Unreadable, format!("cannot unpack the release: {error}")).in_file(path)
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates here are valid")
}
