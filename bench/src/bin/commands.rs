//! Times each command just after an edit of the config: at rest, and while the gateway's database is being written.
//!
//! `cargo run -p plugplan-bench --bin commands [-- 83 1063 real]`

use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use plugplan_bench::command::{cargo, plugplan, timed_run};
use plugplan_bench::{BUNDLED_COUNT, Peer, REFERENCE_RELEASE, edit_config, median};
use plugplan_planner::ask::List;
use plugplan_planner::{Code, Planner};
use rusqlite::Connection;

const DATABASE: &str = ".openclaw/state/openclaw.sqlite";
const ROUNDS: usize = 41;
/// After this long, plugplan trusts the stamp of a database's last write.
const SETTLING: Duration = Duration::from_secs(4);

/// The others are compared with the first. `IDLE` stands for a plugin whose fixes take an edit of its manifest.
const COMMANDS: [&str; 11] = [
    "list --json",
    "status",
    "check",
    "plan startup",
    "why canvas",
    "why IDLE",
    "tools",
    "diff --set plugins.entries.browser.enabled=false",
    "check .openclaw/openclaw.json",
    "fix",
    "report",
];

fn idle_plugin(peer: &Peer, home: &Path) -> io::Result<String> {
    let listed = Planner::open(&plugplan_bench::options(peer, home)).and_then(|planner| planner.ask(List));
    let mut plugins = listed.map_err(|error| io::Error::other(error.to_string()))?.plugins.into_iter();
    let found = plugins.find(|plugin| plugin.origin != "bundled" && plugin.reason == Code::NoStartupHint);
    found.map(|plugin| plugin.id).ok_or_else(|| io::Error::other("every installed plugin has a startup hint"))
}

fn print_table(peer: &Peer, name: &str, home: &Path) -> io::Result<()> {
    if !home.join(DATABASE).exists() {
        timed_run(peer.offline_command(home).arg(peer.package.join("openclaw.mjs")).args(["plugins", "list"]))?;
    }
    let busy_home = home.with_extension("busy");
    std::fs::create_dir_all(&busy_home)?;
    timed_run(Command::new("cp").arg("-a").arg(home.join(".openclaw")).arg(&busy_home))?;
    // A gateway keeps its connection open, and writes rows that planning does not use.
    let gateway = Connection::open(busy_home.join(DATABASE)).map_err(io::Error::other)?;
    std::thread::sleep(SETTLING);

    // The commands and the two homes take turns, so that a change in the machine's speed affects them alike.
    let (idle, mut times) = (idle_plugin(peer, home)?, COMMANDS.map(|_| [Vec::new(), Vec::new()]));
    for _ in 0..ROUNDS {
        for (line, times) in COMMANDS.iter().zip(&mut times) {
            gateway.execute_batch("UPDATE schema_meta SET updated_at = updated_at + 1").map_err(io::Error::other)?;
            for (home, times) in [home, &busy_home].into_iter().zip(times) {
                edit_config(home)?;
                times.push(timed_run(plugplan(&peer.package, home).args(line.replace("IDLE", &idle).split(' ')))?.0);
            }
        }
    }
    let medians = times.map(|both| both.map(median));
    for (line, [rest, busy]) in COMMANDS.iter().zip(medians) {
        let (to_list, to_rest) = (rest.div_duration_f64(medians[0][0]), busy.div_duration_f64(rest));
        println!("| {name} | `{line}` | {rest:.1?} | {to_list:.2} | {busy:.1?} | {to_rest:.2} |");
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let mut chosen = Vec::from_iter(std::env::args().skip(1));
    if chosen.is_empty() {
        chosen = ["83", "1063", "real"].map(String::from).into();
    }
    let peer = Peer::install(REFERENCE_RELEASE)?;
    cargo(&["build", "--release", "-p", "plugplan"])?;
    println!("| Plugins | Command | At rest | Beside `list` | With a gateway | Beside at rest |");
    println!("| ---: | --- | ---: | ---: | ---: | ---: |");
    for name in chosen {
        let home = match name.parse::<usize>() {
            Ok(plugins) => plugplan_bench::home(plugins.saturating_sub(BUNDLED_COUNT))?,
            Err(_) => plugplan_bench::published::home()?,
        };
        print_table(&peer, &name, &home)?;
    }
    Ok(())
}
