//! One line of the protocol, put to each host.
#![no_main]

use std::sync::LazyLock;

use plugplan_planner::{Host, Planner, Request};

static PLANNERS: LazyLock<[Planner; 3]> =
    LazyLock::new(|| Host::ALL.map(|host| Planner::open(&plugplan_fuzz::demo(host)).unwrap()));

/// Such a request would send the fuzzer through this machine's files.
fn names_a_path(request: &Request) -> bool {
    let fields = serde_json::to_value(request).unwrap();
    let is_set = |value: &serde_json::Value| !["null", "[]", "{}"].contains(&value.to_string().as_str());
    let sets_paths = matches!(request, Request::Diff(diff) if !diff.set.is_empty() && {
        let edits = fields["set"].to_string();
        ["load", "workspace", "$include"].iter().any(|key| edits.contains(key))
    });
    sets_paths || ["paths", "config", "hostDir", "install", "inputFiles"].iter().any(|key| is_set(&fields[key]))
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Some(request) = Request::parse(data).ok().filter(|request| !names_a_path(request)) {
        for response in PLANNERS.iter().filter_map(|planner| planner.answer(&request).ok()) {
            serde_json::to_vec(&response).unwrap();
        }
    }
});
