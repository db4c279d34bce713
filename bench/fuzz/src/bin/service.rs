//! A systemd unit, a drop-in, a file of variables and a launchd property list.
#![no_main]

use plugplan_fuzz::demo_with;
use plugplan_planner::{Host, Options, Planner};

const FILES: [&str; 4] = [
    ".config/systemd/user/openclaw-gateway.service",
    ".config/systemd/user/openclaw-gateway.service.d/a.conf",
    "vars",
    "Library/LaunchAgents/ai.openclaw.gateway.plist",
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // A unit hides the property list, so an empty first part leaves the unit out.
    let options = match data.strip_prefix(b"\0") {
        Some(rest) => demo_with(Host::OpenClaw, &FILES[3..], rest),
        None => demo_with(Host::OpenClaw, &FILES[..3], data),
    };
    drop(Planner::open(&Options { use_service: true, ..options }));
});
