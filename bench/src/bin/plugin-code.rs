//! Times the first `check` of real plugins' code beside oxc alone on the same files. The two take turns.
//!
//! `cargo run --release -p plugplan-bench --bin plugin-code -- HOST_PACKAGE PLUGIN_FOLDER…`

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use oxc_allocator::Allocator;
use oxc_parser::Parser;
use oxc_span::SourceType;
use plugplan_planner::ask::Check;
use plugplan_planner::{Cache, Environment, Options, Planner};
use rayon::prelude::*;

const ROUNDS: usize = 41;

fn timed<R>(work: impl FnOnce() -> R) -> Duration {
    let start = Instant::now();
    std::hint::black_box(work());
    start.elapsed()
}

/// The plugins' own code files that the answer rests on.
fn reached_files(planner: &Planner, folders: &[PathBuf]) -> Vec<PathBuf> {
    let is_own = |path: &Path| {
        let mut below = folders.iter().filter_map(|folder| path.strip_prefix(folder).ok());
        below.any(|below| below.iter().all(|part| part != "node_modules"))
    };
    let mut files = planner.inputs();
    files.retain(|path| is_own(path) && SourceType::from_path(path).is_ok() && path.is_file());
    files.sort();
    files.dedup();
    files
}

fn parse(path: &PathBuf) -> Option<usize> {
    let (source, arena) = (std::fs::read_to_string(path).ok()?, Allocator::default());
    Some(Parser::new(&arena, &source, SourceType::from_path(path).ok()?).parse().program.body.len())
}

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).map(std::fs::canonicalize).collect::<Result<_, _>>()?;
    let (host, folders) = paths.split_first().ok_or("usage: plugin-code HOST_PACKAGE PLUGIN_FOLDER…")?;
    let home = plugplan_bench::scratch().join("plugin-code");
    let options = |cache| Options {
        host_dir: Some(host.clone()),
        roots: folders.to_vec(),
        environment: Some(Environment::new([("HOME", home.to_string_lossy())], &home)),
        cache,
        ..Options::default()
    };
    let files = reached_files(&Planner::open(&options(Cache::User))?, folders);
    let bytes: u64 = files.iter().filter_map(|file| Some(file.metadata().ok()?.len())).sum();
    println!("{} folders, {} reached files, {:.1} MB", folders.len(), files.len(), bytes as f64 / 1e6);

    let labels = ["oxc alone", "The first `check`", "`check` with the code cached", "`check` with the code in memory"];
    let mut times = labels.map(|_| Vec::new());
    for _ in 0..ROUNDS {
        let (cold, warm) = (Planner::open(&options(Cache::Off))?, Planner::open(&options(Cache::User))?);
        times[0].push(timed(|| files.par_iter().filter_map(parse).count()));
        for (times, planner) in times[1..].iter_mut().zip([&cold, &warm, &cold]) {
            times.push(timed(|| planner.ask(Check::default())));
        }
    }
    let medians = times.map(plugplan_bench::median);
    for (label, time) in labels.into_iter().zip(medians) {
        println!("| {label} | {time:.1?} | {:.1}× |", time.div_duration_f64(medians[0]));
    }
    Ok(())
}
