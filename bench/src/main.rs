//! Times plugplan beside OpenClaw on the same installations, and prints the ratios.
//!
//! `cargo run -p plugplan-bench [-- 83 1063]`

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use plugplan_bench::command::{cargo, plugplan, target_folder, whole_command};
use plugplan_bench::{BUNDLED_COUNT, INSTALLED_COUNTS, Peer, REFERENCE_RELEASE, workspace_root};
use plugplan_planner::Planner;
use serde_json::Value;

/// The work, our benchmark, OpenClaw's figure, and the ratio that we aim for.
const ROWS: [(&str, &str, &str, u32); 6] = [
    ("Open with no index", "cold", "load", 20),
    ("Open with a fresh index", "warm", "load", 100),
    ("Open after one edit", "edited", "load", 50),
    ("Trigger plan", "trigger", "trigger", 100),
    ("Startup plan for a new config", "startup", "startup", 20),
    ("Tool discovery", "tools", "tools", 20),
];

fn criterion_median(plugins: usize, name: &str) -> io::Result<Duration> {
    let estimates = std::fs::read(target_folder().join(format!("criterion/{plugins}/{name}/new/estimates.json")))?;
    let nanos = serde_json::from_slice::<Value>(&estimates)?["median"]["point_estimate"].as_f64();
    nanos.map(|nanos| Duration::from_secs_f64(nanos / 1e9)).ok_or_else(|| io::Error::other("criterion left no median"))
}

fn compare(peer: &Peer, home: &Path, plugins: usize) -> io::Result<()> {
    // First, because it leaves the state database that every real installation has.
    let their_list = whole_command(
        peer.command(home).arg(peer.package.join("openclaw.mjs")).args(["plugins", "list", "--json"]),
        3,
    )?;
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
    let ratio = |theirs: Duration, ours: Duration| theirs.as_secs_f64() / ours.as_secs_f64();
    for (work, name, their_name, target) in ROWS {
        let theirs = Duration::from_secs_f64(theirs[their_name].as_f64().unwrap_or_default() / 1e6);
        let ours = criterion_median(plugins, name)?;
        println!("| {plugins} | {work} | {theirs:.2?} | {ours:.2?} | {:.0}× | {target}× |", ratio(theirs, ours));
    }
    println!(
        "| {plugins} | The bare `stat` calls of a fresh open | | {:.2?} | | |",
        criterion_median(plugins, "stat-floor")?
    );

    let ours = |args: &[&str]| whole_command(plugplan(&peer.package, home).args(args), (50_000 / plugins).max(15));
    let list = ours(&["list", "--json"])?;
    let target =
        [(83, "300×"), (1_063, "150×")].iter().find(|(size, _)| *size == plugins).map_or("", |(_, target)| target);
    println!(
        "| {plugins} | `list --json`, the whole command | {their_list} | {list} | {:.0}× | {target} |",
        ratio(their_list.median, list.median)
    );
    // The dearest `why`: one of its fixes edits a manifest, so it runs discovery again.
    let outcome = Planner::open(&plugplan_bench::options(peer, home)).and_then(|planner| planner.outcome());
    let plugins_now = outcome.map_err(io::Error::other)?.plugins;
    let unhinted = plugins_now
        .iter()
        .find(|plugin| plugin.origin == "global" && plugin.code == plugplan_planner::Code::NoStartupHint);
    let installed = unhinted.map_or("", |plugin| &plugin.id);
    for args in [&["plan", "startup"][..], &["why", "canvas"], &["why", installed], &["tools"], &["check", "--json"]] {
        println!("| {plugins} | `{}`, the whole command | | {} | | |", args.join(" "), ours(args)?);
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let chosen: Vec<_> = std::env::args().skip(1).collect();
    let peer = Peer::install(REFERENCE_RELEASE)?;
    cargo(&["build", "--release", "-p", "plugplan"])?;
    cargo(&["bench", "--no-run", "-p", "plugplan-bench", "--bench", "planning"])?;
    println!("| Plugins | Work | OpenClaw | plugplan | Ratio | Target |\n| ---: | --- | ---: | ---: | ---: | ---: |");
    for installed in INSTALLED_COUNTS {
        let plugins = installed + BUNDLED_COUNT;
        if chosen.is_empty() || chosen.contains(&plugins.to_string()) {
            compare(&peer, &plugplan_bench::home(installed)?, plugins)?;
        }
    }
    Ok(())
}
