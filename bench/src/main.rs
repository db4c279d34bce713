//! Times plugplan beside OpenClaw on the same installations, and prints the ratios.
//!
//! `cargo run -p plugplan-bench [-- 83 1063]`

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use plugplan_bench::boot::{self, BootTimes};
use plugplan_bench::command::{Measured, cargo, plugplan, target_folder, whole_command};
use plugplan_bench::{BUNDLED_COUNT, INSTALLED_COUNTS, Peer, REFERENCE_RELEASE, workspace_root};
use serde_json::Value;

/// The work, our benchmark, OpenClaw's figure, and the ratio that we aim for.
const ROWS: [(&str, &str, &str, &str); 6] = [
    ("Open with no index", "cold", "load", "30×"),
    ("Open with a fresh index", "warm", "load", "200×"),
    ("Open after one edit", "edited", "load", "100×"),
    ("Trigger plan", "trigger", "trigger", ""),
    ("Startup plan for a new config", "startup", "startup", ""),
    ("Tool discovery", "tools", "tools", ""),
];

const LIST_TARGETS: [(usize, &str); 2] = [(83, "300×"), (1_063, "200×")];

fn criterion_median(plugins: usize, name: &str) -> io::Result<Duration> {
    let estimates = std::fs::read(target_folder().join(format!("criterion/{plugins}/{name}/new/estimates.json")))?;
    let nanos = serde_json::from_slice::<Value>(&estimates)?["median"]["point_estimate"].as_f64();
    nanos.map(|nanos| Duration::from_secs_f64(nanos / 1e9)).ok_or_else(|| io::Error::other("criterion left no median"))
}

fn compare(peer: &Peer, home: &Path, plugins: usize) -> io::Result<()> {
    // First, because it leaves the state database that every real installation has.
    let their_list = their_command(peer, home, &["plugins", "list", "--json"], 3)?;
    let timed = peer
        .command(home)
        .arg(workspace_root().join("bench/openclaw/time.mjs"))
        .arg(&peer.package)
        .stderr(Stdio::inherit())
        .output()?;
    let theirs: Value = serde_json::from_slice(&timed.stdout)?;
    if theirs["plugins"] != plugins {
        return Err(io::Error::other(format!("OpenClaw finds {} plugins, not {plugins}", theirs["plugins"])));
    }
    cargo(&["bench", "-q", "-p", "plugplan-bench", "--bench", "planning", "--", &format!("^{plugins}/")])?;
    for (work, name, their_name, target) in ROWS {
        let theirs = Duration::from_secs_f64(theirs[their_name].as_f64().unwrap_or_default() / 1e6);
        let ours = criterion_median(plugins, name)?;
        println!("| {plugins} | {work} | {theirs:.2?} | {ours:.2?} | {:.0}× | {target} |", ratio(theirs, ours));
    }
    println!(
        "| {plugins} | The bare `stat` calls of a fresh open | | {:.2?} | | |",
        criterion_median(plugins, "stat-floor")?
    );
    compare_commands(peer, home, plugins, &their_list)
}

fn ratio(slower: Duration, faster: Duration) -> f64 {
    slower.as_secs_f64() / faster.as_secs_f64()
}

fn their_command(peer: &Peer, home: &Path, args: &[&str], runs: usize) -> io::Result<Measured> {
    whole_command(peer.offline_command(home).arg(peer.package.join("openclaw.mjs")).args(args), home, runs)
}

fn compare_boot(peer: &Peer, installed: usize) -> io::Result<()> {
    let (plugins, BootTimes { gateway, command }) = (installed + BUNDLED_COUNT, boot::time(peer, installed)?);
    let work = "`plan startup --json`, beside a start of the gateway";
    println!("| {plugins} | {work} | {gateway:.2?} | {command:.2?} | {:.0}× | |", ratio(gateway, command));
    Ok(())
}

/// Whole processes: `list` and `check` beside OpenClaw's.
fn compare_commands(peer: &Peer, home: &Path, plugins: usize, their_list: &Measured) -> io::Result<()> {
    let ours = |args: &[&str]| whole_command(plugplan(&peer.package, home).args(args), home, (30_000 / plugins).max(9));
    let row = |work: &str, other: &Measured, own: &Measured, ratio: String, target: &str| {
        println!("| {plugins} | {work} | {other} | {own} | {ratio}× | {target} |");
    };
    let list = ours(&["list", "--json"])?;
    let target = LIST_TARGETS.iter().find(|(size, _)| *size == plugins).map_or("", |(_, target)| target);
    row("`list --json`", their_list, &list, format!("{:.0}", ratio(their_list.median, list.median)), target);
    // Each of these takes minutes on a large installation.
    if plugins < 100 {
        let check = ours(&["check"])?;
        for args in [["config", "validate"], ["plugins", "doctor"]] {
            let theirs = their_command(peer, home, &args, 1)?;
            let work = format!("`check`, beside `openclaw {}`", args.join(" "));
            row(&work, &theirs, &check, format!("{:.0}", ratio(theirs.median, check.median)), "");
        }
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let chosen: Vec<_> = std::env::args().skip(1).collect();
    let peer = Peer::install(REFERENCE_RELEASE)?;
    cargo(&["build", "--release", "-p", "plugplan"])?;
    cargo(&["bench", "--no-run", "-p", "plugplan-bench", "--bench", "planning"])?;
    println!("| Plugins | Work | Against | plugplan | Ratio | Target |\n| ---: | --- | ---: | ---: | ---: | ---: |");
    for installed in INSTALLED_COUNTS {
        let plugins = installed + BUNDLED_COUNT;
        if chosen.is_empty() || chosen.contains(&plugins.to_string()) {
            compare(&peer, &plugplan_bench::home(installed)?, plugins)?;
            // A gateway takes many minutes to import hundreds of plugins.
            if plugins < 100 {
                compare_boot(&peer, installed)?;
            }
        }
    }
    Ok(())
}
