//! A gateway's log, through to the redacted words of its faults.
#![no_main]

use std::sync::LazyLock;

use plugplan_fuzz::{ask, demo};
use plugplan_planner::{Host, Planner};
use serde_json::json;

static PLANNER: LazyLock<Planner> = LazyLock::new(|| Planner::open(&demo(Host::OpenClaw)).unwrap());

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let log = String::from_utf8_lossy(data).replace('\0', "\n");
    ask(&PLANNER, json!({"op": "assert", "bootLog": log}));
});
