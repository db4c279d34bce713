//! Kills `fix` at random moments of its write to three files, and checks that it can then be finished or undone.
//!
//! `cargo run -p plugplan-bench --bin fix-kills -- BINARY [KILLS]`

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io};

const USUAL_KILLS: usize = 300;
const FILES: [(&str, &str); 3] = [
    (
        "openclaw.json",
        "// Mine.\n{ gateway: { mdoe: 'local' }, tools: { $include: 't.json' }, ui: { $include: 'u.json' } }",
    ),
    ("t.json", "{ profile: 'codng' } // Tools."),
    ("u.json", "{ seamColour: '#ff0000' }"),
];

fn contents(folder: &Path) -> [String; 3] {
    FILES.map(|(name, _)| fs::read_to_string(folder.join(name)).unwrap_or_default())
}

fn main() -> io::Result<()> {
    let mut args = std::env::args().skip(1);
    let binary = fs::canonicalize(args.next().ok_or_else(|| io::Error::other("usage: fix-kills BINARY [KILLS]"))?)?;
    let wanted = args.next().map_or(Ok(USUAL_KILLS), |count| count.parse()).map_err(io::Error::other)?;
    let home = plugplan_bench::scratch().join("fix-kills");
    let (folder, mut random) = (home.join(".openclaw"), fastrand::Rng::with_seed(1));
    let fix = |more: &[&str]| {
        let mut command = Command::new(&binary);
        command.env_clear().env("HOME", &home).stdout(Stdio::null()).stderr(Stdio::null());
        command.arg("--host-dir").arg(plugplan_bench::workspace_root().join("fixtures/openclaw/host"));
        command.args(["fix", "--yes"]).args(more).spawn()
    };
    let before = FILES.map(|(_, text)| text.to_owned());
    let (mut kills, mut fixed, mut write_time) = (BTreeMap::<usize, usize>::new(), None, Duration::ZERO);
    while kills.values().sum::<usize>() < wanted {
        drop(fs::remove_dir_all(&folder));
        fs::create_dir_all(&folder)?;
        FILES.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
        let mut child = fix(&[])?;
        while fs::read_dir(&folder)?.count() == FILES.len() && child.try_wait()?.is_none() {}
        let started = Instant::now();
        // The first run is left to finish: it shows the result, and how long the write takes.
        let Some(after) = &fixed else {
            child.wait()?;
            (fixed, write_time) = (Some(contents(&folder)), started.elapsed());
            continue;
        };
        std::thread::sleep(write_time.mul_f64(random.f64()));
        child.kill()?;
        if child.wait()?.success() {
            continue;
        }
        let found = contents(&folder);
        let is_whole = (0..FILES.len()).all(|at| found[at] == before[at] || found[at] == after[at]);
        let is_undone = random.bool();
        fix(if is_undone { &["--undo"] } else { &[] })?.wait()?;
        if !is_whole || contents(&folder) != *if is_undone { &before } else { after } {
            return Err(io::Error::other(format!("a kill lost something in {}", folder.display())));
        }
        *kills.entry((0..FILES.len()).filter(|at| found[*at] != before[*at]).count()).or_default() += 1;
    }
    println!("{wanted} kills during a write lost nothing");
    kills.iter().for_each(|(files, count)| println!("{count:>5} after {files} of the {} files", FILES.len()));
    Ok(())
}
