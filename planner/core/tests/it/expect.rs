//! The assertions for Rust tests.

use plugplan_planner::Planner;
use plugplan_planner::testing::InMemory;
use serde_json::json;

fn installation() -> InMemory {
    InMemory::new()
        .plugin(json!({"id": "weather", "providers": ["sky"], "contracts": {"tools": ["forecast"]}}))
        .plugin(json!({"id": "guard", "activation": {"onStartUp": true}}))
        .config(json!({"plugins": {"entries": {"weather": {"enabled": true}, "guard": {"enabled": true}}}}))
}

fn planner() -> Planner {
    installation().open()
}

#[test]
fn each_kind_of_expectation_can_hold_and_fail() {
    let planner = planner();
    let met = (planner.expect().starts_with(" Weather", ["manifest-tool-contract"]).not_starts("guard"))
        .loads_with("provider sky", "weather", ["manifest-provider-owner"])
        .loads_exactly("startup", ["weather"])
        .not_loads("command go", "weather")
        .usable("forecast")
        .not_usable("radar");
    met.assert();
    let unmet = [
        planner.expect().starts("guard"),
        planner.expect().starts_with("weather", ["memory-slot"]),
        planner.expect().not_starts("weather"),
        planner.expect().loads("provider sea", "weather"),
        planner.expect().loads_exactly("provider sky", []),
        planner.expect().not_loads("provider sky", "weather"),
        planner.expect().usable("radar"),
        planner.expect().not_usable("forecast"),
    ];
    assert_eq!(unmet.map(|expected| expected.check().unwrap().passed), [false; 8]);
}

#[test]
#[should_panic(expected = "OpenClaw ignores `activation.onStartUp`")]
fn a_failure_says_why() {
    planner().expect().starts("guard").assert();
}

#[test]
#[should_panic(expected = "the gateway will not start")]
fn nothing_starts_in_a_gateway_that_does_not() {
    let config = json!({"plugins": {"entries": {"weather": {"enabled": true}}, "alow": []}});
    installation().config(config).open().expect().starts("weather").assert();
}

#[test]
#[should_panic(expected = "nothing to assert")]
fn no_expectation_is_no_success() {
    planner().expect().assert();
}

#[test]
fn a_real_folder_joins_the_installation() {
    let planner = InMemory::new()
        .folder(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/openclaw/home/.openclaw/extensions/weather"))
        .config(json!({"plugins": {"entries": {"weather": {"enabled": true, "config": {"city": "Oslo"}}}}}))
        .open();
    planner.expect().loads_exactly("startup", ["weather"]).assert();
}
