//! Times opening Fizz and Channek beside OpenClaw, each with as many plugins. The hosts take turns, so that a busy
//! machine costs all three alike.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

use plugplan_planner::{Answer, Environment, Host, Options, Planner, Request};
use serde_json::{Value, json};

const ROUNDS: usize = 41;

/// About 1 KB, as the largest of Fizz's own manifests is.
fn fizz_manifest(number: usize) -> Value {
    let surfaces = ["list", "detail"].map(|id| json!({"kind": "view", "id": id, "title": id, "order": number % 7}));
    json!({
        "id": format!("p{number}"), "name": "A plugin", "version": "1.0.0", "apiVersion": 1, "entry": "index.js",
        "icon": format!("data:image/svg+xml,{}", "%3C".repeat(200)), "dependencies": {"yaml": "^2.0.0"},
        "client": {"entry": "client.js", "surfaces": surfaces},
    })
}

/// The demo's provider, which is about as large as the vendor's, with code and an event; every tenth has a dependency.
fn channek_manifest(provider: &str, number: usize) -> Value {
    let id = format!("demo.p{number}");
    let mut manifest: Value = serde_json::from_str(&provider.replace("demo.say", &id)).expect("the demo is JSON");
    manifest["entries"] = json!({"main": "main.cjs"});
    manifest["activation"] = json!([format!("onCommand:{id}.go")]);
    if number % 10 == 9 {
        manifest["dependencies"] = json!({format!("demo.p{}", number - 1): "^1.0.0"});
    }
    manifest
}

fn lay_out(host: Host, count: usize) -> io::Result<PathBuf> {
    let home = plugplan_bench::scratch().join(format!("{}-{count}", host.label()));
    let demo = "fixtures/channek/home/.channek/plugins/demo.say/manifest.json";
    let provider = fs::read_to_string(plugplan_bench::workspace_root().join(demo))?;
    for number in 0..count {
        let (name, manifest, code) = match host {
            Host::Fizz => ("plugin.json", fizz_manifest(number), ["index.js", "client.js"]),
            _ => ("manifest.json", channek_manifest(&provider, number), ["main.cjs", "say.sh"]),
        };
        let folder = home.join(format!(".{}/plugins", host.label())).join(manifest["id"].as_str().unwrap_or_default());
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(name), format!("{manifest:#}"))?;
        code.iter().try_for_each(|file| fs::write(folder.join(file), ""))?;
    }
    Ok(home)
}

fn options(host: Host, home: &Path) -> Options {
    Options {
        host: Some(host),
        host_dir: (host == Host::OpenClaw).then(|| plugplan_bench::workspace_root().join("fixtures/openclaw/host")),
        environment: Some(Environment::new([("HOME", home.to_string_lossy())], home)),
        ..Options::default()
    }
}

fn open(options: &Options) -> Planner {
    Planner::open(options).expect("the benchmark's installation opens")
}

fn listed(options: &Options) -> usize {
    match open(options).answer(&Request::List).map(|response| response.answer) {
        Ok(Answer::List(list)) => list.plugins.len(),
        _ => 0,
    }
}

/// Prints the median for each host. `prepare` is not timed.
fn row(title: &str, hosts: &[Options; 3], prepare: impl Fn(&Options), work: impl Fn(&Options)) {
    let mut times: [Vec<Duration>; 3] = Default::default();
    for _ in 0..ROUNDS {
        for (options, times) in hosts.iter().zip(&mut times) {
            prepare(options);
            let start = Instant::now();
            work(options);
            times.push(start.elapsed());
        }
    }
    let medians =
        times.map(|mut times| format!("{:.2} ms", times.select_nth_unstable(ROUNDS / 2).1.as_secs_f64() * 1e3));
    println!("| {title} | {} |", medians.join(" | "));
}

fn main() -> io::Result<()> {
    println!("| Work | OpenClaw | Fizz | Channek |\n| --- | --- | --- | --- |");
    for installed in plugplan_bench::INSTALLED_COUNTS {
        let openclaw = options(Host::OpenClaw, &plugplan_bench::home(installed)?);
        let count = listed(&openclaw);
        let [fizz, channek] =
            [Host::Fizz, Host::Channek].map(|host| lay_out(host, count).map(|home| options(host, &home)));
        let hosts = [openclaw, fizz?, channek?];
        // Stamps that are too recent would be checked by content.
        std::thread::sleep(Duration::from_millis(100));
        assert!(hosts.iter().all(|options| listed(options) == count), "every host admits all its plugins");

        let remove_index =
            |options: &Options| drop(fs::remove_dir_all(options.environment().home().join(".cache/plugplan")));
        row(&format!("{count} plugins, no index"), &hosts, remove_index, |options| drop(open(options)));
        row(&format!("{count} plugins, fresh index"), &hosts, |_| {}, |options| drop(open(options)));
        row(&format!("{count} plugins, fresh index, and `list`"), &hosts, |_| {}, |options| _ = listed(options));
    }
    Ok(())
}
