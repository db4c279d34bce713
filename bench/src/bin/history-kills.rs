//! Kills commands at random moments of a history write, and checks after each kill that no earlier entry is lost.
//!
//! `cargo run -p plugplan-bench --bin history-kills -- BINARY [KILLS]`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io};

const USUAL_KILLS: usize = 300;
/// The history is pruned to this many entries now and then, so that the writes take about equally long.
const KEPT_ENTRIES: usize = 20;

struct Trial {
    binary: PathBuf,
    home: PathBuf,
    round: usize,
}

impl Trial {
    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command.env_clear().env("HOME", &self.home).env("PLUGPLAN_STATE_DIR", self.home.join("state"));
        command.arg("--host-dir").arg(plugplan_bench::workspace_root().join("fixtures/openclaw/host")).args(args);
        command
    }

    /// Every entry, as a line. It records nothing, and fails if the history is damaged.
    fn export(&self) -> io::Result<String> {
        let output = self.command(&["history", "export"]).env("PLUGPLAN_HISTORY", "off").output()?;
        if !output.status.success() {
            return Err(io::Error::other(String::from_utf8_lossy(&output.stderr)));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// Starts a command that finds an outcome which no round before had.
    fn start_recording(&mut self) -> io::Result<Child> {
        self.round += 1;
        let plugin = self.home.join(".openclaw/extensions/counter");
        let manifest = format!(r#"{{"id": "counter", "configSchema": {{}}, "version": "1.0.{}"}}"#, self.round);
        fs::create_dir_all(&plugin)?;
        fs::write(plugin.join("openclaw.plugin.json"), manifest)?;
        fs::write(plugin.join("index.js"), "")?;
        self.command(&["list"]).stdout(Stdio::null()).spawn()
    }

    fn store(&self) -> io::Result<PathBuf> {
        let store = fs::read_dir(self.home.join("state/history"))?.next();
        Ok(store.ok_or_else(|| io::Error::other("nothing was recorded"))??.path())
    }
}

/// Returns when the command begins to make the new database, or has ended.
fn wait_for_write(child: &mut Child, store: &Path) -> io::Result<()> {
    while !store.join("scratch/draft").exists() && child.try_wait()?.is_none() {
        std::thread::sleep(Duration::from_micros(100));
    }
    Ok(())
}

/// How far the write had come, by what it left. `None` if it was over.
fn stage(store: &Path, is_entry_added: bool) -> Option<&'static str> {
    if !store.join("scratch").exists() {
        None
    } else if !store.join("sled").exists() {
        Some("between the two renames")
    } else if is_entry_added {
        Some("after the renames")
    } else if store.join("scratch/copy").exists() {
        Some("while it read the new database back")
    } else {
        Some("while it made the new database")
    }
}

fn main() -> io::Result<()> {
    let mut args = std::env::args().skip(1);
    let binary = fs::canonicalize(args.next().ok_or_else(|| io::Error::other("usage: history-kills BINARY [KILLS]"))?)?;
    let wanted = args.next().map_or(Ok(USUAL_KILLS), |count| count.parse()).map_err(io::Error::other)?;
    let mut trial = Trial { binary, home: plugplan_bench::scratch().join("history-kills"), round: 0 };
    if trial.home.exists() {
        fs::remove_dir_all(&trial.home)?;
    }
    trial.start_recording()?.wait()?;
    let (store, mut random) = (trial.store()?, fastrand::Rng::with_seed(1));

    let (mut kills, mut write_time) = (BTreeMap::<&str, usize>::new(), Duration::ZERO);
    while kills.values().sum::<usize>() < wanted {
        let before = trial.export()?;
        let mut child = trial.start_recording()?;
        wait_for_write(&mut child, &store)?;
        // Some commands are left to finish: they show how long a write takes, and that one still works.
        let is_spared = trial.round % 10 == 2;
        let started = Instant::now();
        if is_spared {
            child.wait()?;
            write_time = started.elapsed();
        } else {
            std::thread::sleep(write_time.mul_f64(random.f64()));
            child.kill()?;
            child.wait()?;
        }
        // The export tidies the folder up, so look first.
        let stages = [false, true].map(|is_entry_added| stage(&store, is_entry_added));
        let after = trial.export()?;
        if !after.starts_with(&before) || (is_spared && after == before) {
            return Err(io::Error::other(format!("round {} lost an entry", trial.round)));
        }
        if let Some(stage) = stages[usize::from(after != before)] {
            *kills.entry(stage).or_default() += 1;
        }
        if after.lines().count() > 2 * KEPT_ENTRIES {
            trial.command(&["history", "prune", "--keep", &KEPT_ENTRIES.to_string()]).output()?;
        }
    }
    println!("{wanted} kills during a write lost no entry, and left no damaged history");
    kills.iter().for_each(|(stage, count)| println!("{count:>5} {stage}"));
    Ok(())
}
