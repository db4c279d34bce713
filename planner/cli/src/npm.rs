//! Runs the user's own npm in a scratch folder. It knows their registry, proxy and login, and checks what it fetches
//! against the registry's hash. No script of a package is run.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use plugplan_planner::support::paths;
use plugplan_planner::{Code, Error, Result};
use serde_json::Value;
use signal_hook::consts::{SIGINT, SIGTERM};
use tempfile::TempDir;

use crate::page::defused;

const FOLDER_PREFIX: &str = "plugplan-release-";
/// A folder is in use for as long as this file in it is locked.
const LOCK_FILE: &str = "in-use";
/// These outrank whatever the user's settings say, with which npm would write no archive or an unreadable error.
const NPM_FLAGS: [&str; 6] =
    ["--ignore-scripts", "--dry-run=false", "--json=false", "--workspaces=false", "--color=false", "--loglevel=error"];

/// A scratch folder. Its files go when this does.
pub struct Scratch {
    // Fields are dropped in this order.
    _lock: File,
    scratch: TempDir,
    signal: DeferredSignal,
}

/// Holds back Ctrl-C or SIGTERM until it is dropped. A second signal ends the process at once.
struct DeferredSignal {
    number: Arc<AtomicUsize>,
    /// While this is set, a signal has its usual effect.
    is_open: Arc<AtomicBool>,
}

impl DeferredSignal {
    fn new() -> io::Result<Self> {
        // A handler stays for good, so each fetch must use the same flags.
        static FLAGS: OnceLock<(Arc<AtomicUsize>, Arc<AtomicBool>)> = OnceLock::new();
        let is_first = FLAGS.get().is_none();
        let (number, is_open) = FLAGS.get_or_init(Default::default).clone();
        is_open.store(false, Ordering::Relaxed);
        for signal in [SIGINT, SIGTERM].into_iter().filter(|_| is_first) {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&is_open))?;
            signal_hook::flag::register(signal, Arc::clone(&is_open))?;
            signal_hook::flag::register_usize(signal, Arc::clone(&number), signal as usize)?;
        }
        Ok(Self { number, is_open })
    }

    fn has_come(&self) -> bool {
        self.number.load(Ordering::Relaxed) != 0
    }
}

impl Drop for DeferredSignal {
    fn drop(&mut self) {
        self.is_open.store(true, Ordering::Relaxed);
        if self.has_come() {
            drop(signal_hook::low_level::emulate_default_handler(self.number.load(Ordering::Relaxed) as i32));
        }
    }
}

impl Scratch {
    pub fn path(&self) -> &Path {
        self.scratch.path()
    }

    pub fn is_interrupted(&self) -> bool {
        self.signal.has_come()
    }

    pub fn new() -> io::Result<Self> {
        remove_abandoned_folders();
        let signal = DeferredSignal::new()?;
        let scratch = TempDir::with_prefix(FOLDER_PREFIX)?;
        // The file gets its name once it is locked, so that no other run takes this folder for abandoned.
        let lock = tempfile::NamedTempFile::new_in(&scratch)?;
        drop(lock.as_file().try_lock());
        Ok(Self { _lock: lock.persist(scratch.path().join(LOCK_FILE))?, scratch, signal })
    }

    /// Gives the archive.
    pub fn pack(&self, package: &str) -> Result<PathBuf> {
        let pack = || {
            self.run_npm(self.path(), &["pack", package, "--pack-destination", "."])?;
            let mut files = fs::read_dir(self.path())?.flatten().map(|entry| entry.path());
            files.find(|file| paths::is_archive(file)).ok_or_else(|| io::Error::other("it wrote no archive"))
        };
        fetching(package, pack)
    }

    /// Installs the package with its dependencies in the folder `project`, and gives its name.
    pub fn install(&self, project: &Path, package: &str) -> Result<String> {
        let install = || {
            self.run_npm(project, &["install", "--no-audit", "--no-fund", "--legacy-peer-deps", "--save", package])?;
            installed_name(project).ok_or_else(|| io::Error::other("it installed nothing"))
        };
        fetching(package, install)
    }

    fn run_npm(&self, folder: &Path, words: &[&str]) -> io::Result<()> {
        let errors = self.path().join("errors");
        // This makes the folder a project of its own, so that npm reads the settings of no other.
        fs::write(folder.join("package.json"), "{}")?;
        let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
        npm.arg(words[0]).args(NPM_FLAGS).args(&words[1..]).current_dir(folder);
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
}

/// The one package that was installed in `project`.
pub fn installed_name(project: &Path) -> Option<String> {
    let package: Value = serde_json::from_slice(&fs::read(project.join("package.json")).ok()?).ok()?;
    package["dependencies"].as_object()?.keys().next().cloned()
}

fn fetching<T>(package: &str, work: impl FnOnce() -> io::Result<T>) -> Result<T> {
    let spinner = ProgressBar::new_spinner().with_message(format!("Fetching {}", defused(package)));
    spinner.set_style(style("{spinner} {msg} ({elapsed})"));
    spinner.enable_steady_tick(Duration::from_millis(100));
    let fetched = work();
    spinner.finish_and_clear();
    fetched.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            Error::new(Code::HostNotFound, format!("fetching {package} needs npm, which is not on the PATH"))
                .with_help("install npm, or name a .tgz or a package folder")
        }
        _ => Error::new(Code::HostNotFound, format!("npm could not fetch {package}: {error}"))
            .with_help("name a version, a tag such as `latest`, a .tgz or a package folder"),
    })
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

pub fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates here are valid")
}
