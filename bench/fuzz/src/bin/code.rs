//! A plugin's entry, a module that it may import, and its `package.json`.
#![no_main]

use plugplan_fuzz::{ask, demo_with};
use plugplan_planner::{Host, Planner};
use serde_json::json;

const FILES: [&str; 3] = [
    ".openclaw/extensions/weather/index.js",
    ".openclaw/extensions/weather/a.ts",
    ".openclaw/extensions/weather/package.json",
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Ok(planner) = Planner::open(&demo_with(Host::OpenClaw, &FILES, data)) {
        ask(&planner, json!({"op": "why", "name": "weather", "brief": true}));
    }
});
