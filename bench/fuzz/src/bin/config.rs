//! A config, two files that it may include, and a `.env`.
#![no_main]

use plugplan_fuzz::{demo_with, exercise};
use plugplan_planner::Host;

const FILES: [&str; 4] = [".openclaw/openclaw.json", ".openclaw/a", ".openclaw/b", ".openclaw/.env"];

libfuzzer_sys::fuzz_target!(|data: &[u8]| exercise(&demo_with(Host::OpenClaw, &FILES, data), "weather_forecast"));
