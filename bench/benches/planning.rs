//! Times the library. No iteration keeps a result from the one before.

use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, Criterion, SamplingMode, criterion_group, criterion_main};
use plugplan_bench::{BUNDLED_COUNT, INSTALLED_COUNTS, Peer, REFERENCE_RELEASE};
use plugplan_planner::openclaw::{Installation, TriggerKind};
use plugplan_planner::{Options, Planner};

/// The same four that OpenClaw is timed on.
const TRIGGERS: [(TriggerKind, &str); 4] = [
    (TriggerKind::Provider, "openai"),
    (TriggerKind::Command, "browser"),
    (TriggerKind::Channel, "telegram"),
    (TriggerKind::Command, "absent"),
];

fn open(options: &Options) -> Installation {
    Installation::open(options).expect("the benchmark's installation opens")
}

/// Leaves an index whose stamps are all old enough to be trusted.
fn settle(options: &Options) {
    std::thread::sleep(Duration::from_millis(100));
    open(options);
}

fn opening(group: &mut BenchmarkGroup<'_, WallTime>, options: &Options, home: &Path) {
    let remove_index = || {
        drop(
            fs::remove_dir_all(home.join(".cache/plugplan"))
                .and_then(|()| fs::create_dir(home.join(".cache/plugplan"))),
        )
    };
    group.bench_function("cold", |bencher| {
        bencher.iter_batched(remove_index, |()| open(options), BatchSize::PerIteration)
    });

    settle(options);
    group.bench_function("warm", |bencher| bencher.iter(|| open(options)));

    let inputs = Planner::open(options).expect("it opens").inputs();
    group.bench_function("stat-floor", |bencher| {
        bencher.iter(|| inputs.iter().filter(|path| fs::symlink_metadata(path).is_ok()).count())
    });

    let is_installed_manifest = |path: &&PathBuf| path.starts_with(home) && path.ends_with("openclaw.plugin.json");
    let manifest = inputs.iter().find(is_installed_manifest).expect("there is an installed plugin");
    let (original, mut edits) = (fs::read_to_string(manifest).expect("it reads"), 0);
    let mut edit = || {
        edits += 1;
        fs::write(manifest, original.replacen("cmd-", &format!("cmd-{edits}-"), 1)).expect("it writes");
    };
    group.bench_function("edited", |bencher| {
        bencher.iter_batched(&mut edit, |()| open(options), BatchSize::PerIteration)
    });
    fs::write(manifest, &original).expect("it writes");
    settle(options);
}

fn planning(group: &mut BenchmarkGroup<'_, WallTime>, options: &Options, home: &Path) {
    let installation = open(options);
    let (mut entries, mut turn) = (Vec::new(), 0);
    group.bench_function("trigger", |bencher| {
        bencher.iter(|| {
            turn += 1;
            let (kind, key) = black_box(TRIGGERS[turn % TRIGGERS.len()]);
            entries.clear();
            entries.extend(
                installation.trigger(kind, key).map(|entry| (entry.plugin.id(), entry.plugin.origin(), entry.reasons)),
            );
            black_box(&entries);
        })
    });
    let config =
        serde_json::from_slice(&fs::read(home.join(".openclaw/openclaw.json")).expect("it reads")).expect("it is JSON");
    group.bench_function("startup", |bencher| {
        bencher.iter(|| installation.startup_for(black_box(&config)).entries.len())
    });
    group.bench_function("tools", |bencher| {
        bencher.iter(|| installation.tool_plugins(black_box(&[]), black_box(&[]), black_box(&[])))
    });
}

fn all_sizes(criterion: &mut Criterion) {
    let peer = Peer::install(REFERENCE_RELEASE).expect("OpenClaw installs");
    for installed in INSTALLED_COUNTS {
        let home = plugplan_bench::home(installed).expect("the home is written");
        let options = plugplan_bench::options(&peer, &home);
        let mut group = criterion.benchmark_group((installed + BUNDLED_COUNT).to_string());
        group.sampling_mode(SamplingMode::Flat).sample_size(20);
        opening(&mut group, &options, &home);
        planning(&mut group, &options, &home);
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2));
    targets = all_sizes
}
criterion_main!(benches);
