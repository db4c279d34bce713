//! Builds and times whole commands.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::{edit_config, median, workspace_root};

pub struct Measured {
    pub median: Duration,
    pub peak_mebibytes: Option<f64>,
}

pub fn cargo(args: &[&str]) -> io::Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    // `cargo run` sets these for the benchmark itself, and some dependencies are built again when they change.
    for (name, _) in
        std::env::vars().filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        cargo.env_remove(name);
    }
    let status = cargo.args(args).current_dir(workspace_root()).stdout(Stdio::null()).status()?;
    if status.success() { Ok(()) } else { Err(io::Error::other(format!("cargo {} failed", args.join(" ")))) }
}

pub fn target_folder() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| workspace_root().join("target"), PathBuf::from)
}

/// The release build, with `home` for its whole environment.
pub fn plugplan(host: &Path, home: &Path) -> Command {
    let mut command = Command::new(target_folder().join("release/plugplan"));
    command.env_clear().env("HOME", home).current_dir(home).arg("--host-dir").arg(host);
    command
}

/// Runs the command once. Gives its time, and its peak memory in bytes where the system reports that.
pub fn timed_run(command: &mut Command) -> io::Result<(Duration, Option<u64>)> {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    #[cfg(unix)]
    let (status, peak) = wait4::Wait4::wait4(&mut child).map(|usage| (usage.status, Some(usage.rusage.maxrss)))?;
    #[cfg(not(unix))]
    let (status, peak) = (child.wait()?, None);
    // 1 means that `check` or `assert` found something.
    if matches!(status.code(), Some(0 | 1)) {
        Ok((start.elapsed(), peak))
    } else {
        Err(io::Error::other(format!("{command:?} ended with {status}")))
    }
}

/// Each run follows an edit of the config in `home`. The first fills caches and is not counted.
pub fn whole_command(command: &mut Command, home: &Path, runs: usize) -> io::Result<Measured> {
    timed_run(command)?;
    let (mut times, mut peak) = (Vec::new(), None);
    for _ in 0..runs {
        edit_config(home)?;
        let (time, bytes) = timed_run(command)?;
        times.push(time);
        peak = peak.max(bytes);
    }
    Ok(Measured { median: median(times), peak_mebibytes: peak.map(|bytes| bytes as f64 / f64::from(1 << 20)) })
}

impl std::fmt::Display for Measured {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.2?}", self.median)?;
        self.peak_mebibytes.map_or(Ok(()), |peak| write!(f, ", {peak:.0} MiB"))
    }
}
