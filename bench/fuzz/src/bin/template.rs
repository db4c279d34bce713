//! A Channek manifest with its templates, and the input that fills them. Nothing is invoked.
#![no_main]

use plugplan_fuzz::{ask, demo_with};
use plugplan_planner::{Host, Planner};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut parts = data.splitn(2, |byte| *byte == 0);
    let (manifest, input) = (parts.next().unwrap_or_default(), parts.next().unwrap_or(b"hello"));
    let options = demo_with(Host::Channek, &[".channek/plugins/demo.say/manifest.json"], manifest);
    let Ok(planner) = Planner::open(&options) else { return };
    let inputs = json!({"text": String::from_utf8_lossy(input)});
    ask(&planner, json!({"op": "resolve", "capability": "channek.tts", "inputs": inputs, "runId": "r"}));
    for op in ["check", "capabilities", "outcome"] {
        ask(&planner, json!({"op": op}));
    }
});
