//! What a person reads for each of the commonest troubles.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::Sandbox;

#[test]
fn a_guard_that_never_starts() {
    assert_snapshot!(Sandbox::openclaw().transcript(&["why", "spend-guard"]));
}

#[test]
fn a_one_item_allowlist() {
    let sandbox = Sandbox::openclaw();
    sandbox.set_config(&json!({"plugins": {"allow": ["weather"]}}));
    assert_snapshot!(sandbox.transcript(&["why", "browser"]) + &sandbox.transcript(&["why", "browser", "--verbose"]));
}

#[test]
fn a_tool_declaration_that_is_dropped() {
    let sandbox = Sandbox::openclaw();
    assert_snapshot!(sandbox.transcript(&["why", "ledger_add"]) + &sandbox.transcript(&["why", "ledger"]));
}

#[test]
fn a_tool_hidden_by_the_profile() {
    assert_snapshot!(Sandbox::openclaw().transcript(&["why", "weather_forecast"]));
}

#[test]
fn two_copies_of_a_plugin() {
    assert_snapshot!(Sandbox::openclaw().transcript(&["why", "notes"]));
}
