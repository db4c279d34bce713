//! An index with bytes overwritten and its checksum made good again, so that the checks behind that are reached.
#![no_main]

use std::sync::LazyLock;

use plugplan_fuzz::{ask, demo};
use plugplan_planner::{Cache, Host, Options, Planner};
use serde_json::json;

const HEADER: usize = 32;
const CHECKSUM: std::ops::Range<usize> = 16..24;

static SOUND: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("index");
    Planner::open(&Options { cache: Cache::File(file.clone()), ..demo(Host::OpenClaw) }).unwrap();
    std::fs::read(file).unwrap()
});

libfuzzer_sys::fuzz_target!(|edits: Vec<(u16, u8)>| {
    let mut bytes = SOUND.clone();
    for (at, byte) in edits {
        bytes[usize::from(at) % SOUND.len()] = byte;
    }
    let checksum = xxhash_rust::xxh3::xxh3_64(&bytes[HEADER..]);
    bytes[CHECKSUM].copy_from_slice(&checksum.to_le_bytes());
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let options = Options { cache: Cache::Frozen(file.path().into()), ..demo(Host::OpenClaw) };
    let Ok(planner) = Planner::open(&options) else { return };
    for op in ["list", "tools", "outcome"] {
        ask(&planner, json!({"op": op}));
    }
    for trigger in [json!({"kind": "startup"}), json!({"kind": "command", "command": "notes"})] {
        ask(&planner, json!({"op": "plan", "trigger": trigger}));
    }
});
