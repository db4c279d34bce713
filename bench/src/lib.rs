//! What the benchmarks share: the pinned OpenClaw, and installations to time.

pub mod boot;
pub mod command;
mod home;
pub mod published;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use home::edit_config;
pub use plugplan_cases::{Peer, REFERENCE_RELEASE};
use plugplan_planner::{Cache, Environment, Options};

/// With OpenClaw's 63 bundled plugins, these make 83, 1,063 and 10,063.
pub const INSTALLED_COUNTS: [usize; 3] = [20, 1_000, 10_000];
pub const BUNDLED_COUNT: usize = 63;

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

pub fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("bench lies in the workspace")
}

/// Where the installations are kept between runs. Its depth adds to the cost of every `stat`.
pub fn scratch() -> PathBuf {
    std::env::var_os("PLUGPLAN_BENCH_DIR").map_or_else(|| std::env::temp_dir().join("plugplan-bench"), PathBuf::from)
}

/// Another `$PLUGPLAN_BENCH_SEED` gives other plugins, to which nothing has been tuned.
fn seed() -> u64 {
    std::env::var("PLUGPLAN_BENCH_SEED").ok().and_then(|seed| seed.parse().ok()).unwrap_or(0)
}

/// An OpenClaw home with `installed` global plugins. A home that is already there is used as it is.
pub fn home(installed: usize) -> io::Result<PathBuf> {
    let home = scratch().join(format!("home-{installed}-{}", seed()));
    if !home.join(".openclaw/openclaw.json").exists() {
        home::lay_out(&home, installed)?;
    }
    Ok(home)
}

pub fn options(peer: &Peer, home: &Path) -> Options {
    Options {
        host_dir: Some(peer.package.clone()),
        environment: Some(Environment::new([("HOME", home.to_string_lossy())], home)),
        cache: Cache::User,
        ..Options::default()
    }
}
