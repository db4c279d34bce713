//! Writes an OpenClaw home whose manifests have the sizes and fields of public third-party ones.

use std::path::Path;
use std::{fs, io};

use fastrand::Rng;
use serde_json::{Map, Value, json};

/// Sizes are log-normal, with a median of 1.9 KB and a mean of 5.6 KB.
const MEDIAN_BYTES: f64 = 1_900.0;
const SIZE_SPREAD: f64 = 1.47;
const MOST_BYTES: f64 = 120_000.0;
/// About what one property adds to a manifest, with its hint.
const PROPERTY_BYTES: f64 = 260.0;
const ENABLED_ENTRIES: usize = 25;

fn sentence(rng: &mut Rng, words: usize) -> String {
    const WORDS: [&str; 12] =
        ["the", "gateway", "request", "timeout", "before", "retry", "with", "local", "cache", "token", "of", "each"];
    (0..words).map(|_| WORDS[rng.usize(..WORDS.len())]).collect::<Vec<_>>().join(" ")
}

fn property(rng: &mut Rng) -> Value {
    match rng.u8(..4) {
        0 => json!({"type": "boolean", "default": false, "description": sentence(rng, 9)}),
        1 => json!({"type": "integer", "minimum": 0, "description": sentence(rng, 8)}),
        2 => json!({"type": "array", "items": {"type": "string"}}),
        _ => json!({"type": "string", "description": sentence(rng, 12)}),
    }
}

fn manifest(rng: &mut Rng, id: &str, number: usize) -> Value {
    let normal = (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos();
    let settings = ((MEDIAN_BYTES * (SIZE_SPREAD * normal).exp()).min(MOST_BYTES) / PROPERTY_BYTES) as usize;
    let (mut properties, mut hints) = (Map::new(), Map::new());
    for at in 0..settings {
        properties.insert(format!("setting{at}"), property(rng));
        hints.insert(format!("setting{at}"), json!({"label": sentence(rng, 2), "help": sentence(rng, 7)}));
    }
    let mut manifest = json!({
        "id": id,
        "name": sentence(rng, 2),
        "description": sentence(rng, 14),
        "version": "1.0.0",
        "commandAliases": [{"name": format!("cmd-{number}")}],
        "configSchema": {"type": "object", "additionalProperties": false, "properties": properties},
        "uiHints": hints,
    });
    if rng.f32() < 0.45 {
        manifest["activation"] = json!({"onStartup": rng.f32() < 0.9});
    }
    if rng.f32() < 0.35 {
        let tools: Vec<_> =
            (0..1 + rng.usize(..4) * rng.usize(..8)).map(|at| format!("tool_{}_{at}", number % 97)).collect();
        manifest["contracts"] = json!({"tools": tools});
    }
    match rng.u8(..20) {
        0..=2 => manifest["channels"] = json!([format!("channel-{number}")]),
        3 => manifest["providers"] = json!([format!("provider-{number}")]),
        4 | 5 => manifest["kind"] = "memory".into(),
        _ => {}
    }
    manifest
}

pub fn lay_out(home: &Path, installed: usize) -> io::Result<()> {
    let mut rng = Rng::with_seed(installed as u64 ^ (crate::seed() << 32));
    let mut entries = Map::new();
    for number in 0..installed {
        let id = format!("p{:06x}-{number}", rng.u32(..1 << 24));
        let folder = home.join(".openclaw/extensions").join(&id);
        let package = json!({"name": id, "version": "1.0.0", "openclaw": {"extensions": ["./index.js"]}});
        fs::create_dir_all(&folder)?;
        let manifest = manifest(&mut rng, &id, number);
        fs::write(folder.join("openclaw.plugin.json"), format!("{manifest:#}"))?;
        fs::write(folder.join("package.json"), package.to_string())?;
        fs::write(folder.join("index.js"), plugplan_planner::testing::entry_code(&manifest))?;
        if number < ENABLED_ENTRIES {
            entries.insert(id, json!({"enabled": true}));
        }
    }
    let mut config = config();
    config["plugins"]["entries"] = entries.into();
    fs::write(home.join(".openclaw/openclaw.json"), config.to_string())
}

pub fn config() -> Value {
    json!({
        "gateway": {"mode": "local"},
        "agents": {"defaults": {"model": "anthropic/claude-sonnet-4-6"}},
        "channels": {"telegram": {"enabled": true, "botToken": "1:sample"}},
        "plugins": {"deny": ["canvas"]},
    })
}

/// Changes the gateway's port, so that no command has seen this config.
pub fn edit_config(home: &Path) -> io::Result<()> {
    let file = home.join(".openclaw/openclaw.json");
    let mut config: Value = serde_json::from_slice(&fs::read(&file)?)?;
    config["gateway"]["port"] = fastrand::u16(1024..).into();
    fs::write(file, config.to_string())
}
