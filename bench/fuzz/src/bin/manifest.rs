//! A manifest and its `package.json`.
#![no_main]

use plugplan_fuzz::{demo_with, exercise};
use plugplan_planner::Host;

const FILES: [&str; 2] =
    [".openclaw/extensions/weather/openclaw.plugin.json", ".openclaw/extensions/weather/package.json"];

libfuzzer_sys::fuzz_target!(|data: &[u8]| exercise(&demo_with(Host::OpenClaw, &FILES, data), "weather"));
