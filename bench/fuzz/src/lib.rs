//! What the fuzz targets share. Any error is a good answer; only a panic, a hang or runaway memory is a finding.

use std::path::{Path, PathBuf};

use plugplan_planner::protocol::State;
use plugplan_planner::{Cache, Environment, Host, Options, Planner, Request};
use serde_json::{Value, json};

pub fn fixture(host: Host, path: &str) -> PathBuf {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").canonicalize().unwrap();
    fixtures.join(host.label()).join(path)
}

/// The demo installation of `host`, with no index.
pub fn demo(host: Host) -> Options {
    let home = fixture(host, "home");
    Options {
        host: Some(host),
        host_dir: Some(fixture(host, "host")),
        environment: Some(Environment::new([("HOME", home.to_string_lossy())], &home)),
        cache: Cache::Off,
        ..Options::default()
    }
}

/// The demo with `data`, split at NUL bytes, laid over the files of its home folder that are named.
pub fn demo_with(host: Host, names: &[&str], data: &[u8]) -> Options {
    let mut options = demo(host);
    for (name, contents) in names.iter().zip(data.splitn(names.len(), |byte| *byte == 0)) {
        options.files.pretend(fixture(host, "home").join(name), contents);
    }
    options
}

pub fn ask(planner: &Planner, request: Value) {
    let request: Request = serde_json::from_value(request).unwrap();
    if let Ok(response) = planner.answer(&request) {
        serde_json::to_vec(&response).unwrap();
    }
}

/// Puts every kind of question to an OpenClaw installation, with `name` as the subject.
pub fn exercise(options: &Options, name: &str) {
    let Ok(planner) = Planner::open(options) else { return };
    for op in ["list", "tools", "status", "allowlist"] {
        ask(&planner, json!({"op": op}));
    }
    for op in ["why", "show"] {
        ask(&planner, json!({"op": op, "name": name}));
    }
    for contract in ["speechProviders", "decisionModels", "imageGenerationProviders"] {
        ask(&planner, json!({"op": "owners", "contract": contract}));
    }
    for trigger in [json!({"kind": "startup"}), json!({"kind": "capability", "capability": "provider"})] {
        ask(&planner, json!({"op": "plan", "trigger": trigger}));
    }
    let starting =
        planner.outcome().map(|all| all.plugins.iter().filter(|plugin| plugin.state == State::Starts).count());
    if let (Ok(starting), Some(installation)) = (starting, planner.openclaw()) {
        assert!(starting <= installation.startup().entries.len());
    }
}
