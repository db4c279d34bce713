//! Where the rules of releases differ, and what an upgrade or an edit loses.

use plugplan_planner::{Code, Planner};
use serde_json::{Value, json};

use crate::openclaw::home::*;

/// The ids that start on 2026.7.35, and those that start on 2026.9.6.
fn started_then_and_now(home: &Home, config: Value) -> [Vec<String>; 2] {
    home.set_config(config);
    ["2026.7.35", "2026.9.6"].map(|version| {
        home.set_host_version(version);
        rows(&home.ask(json!({"op": "plan", "trigger": {"kind": "startup"}}))["entries"], &["pluginId"])
    })
}

#[test]
fn a_tool_contract_starts_a_plugin_only_now() {
    let home = Home::new();
    home.add(GLOBAL, "p", json!({"contracts": {"tools": ["t"]}}));
    assert_eq!(started_then_and_now(&home, json!({"plugins": {"allow": ["p"]}})), [vec![], vec!["p"]]);
}

#[test]
fn a_token_alone_started_a_channel_then() {
    let mut home = Home::new();
    home.set_variable("PAGER_TOKEN", "x");
    home.add(BUNDLED, "pager", json!({"channels": ["pager"]}));
    let package = json!({"openclaw": {"extensions": ["./index.js"], "channel": {"id": "pager"}}});
    home.write(&format!("{BUNDLED}/pager/package.json"), package.to_string());
    assert_eq!(started_then_and_now(&home, json!({})), [vec!["pager"], vec![]]);
}

#[test]
fn an_id_with_capitals_started_then() {
    let home = Home::new();
    home.add(GLOBAL, "Solo", on_startup());
    assert_eq!(started_then_and_now(&home, json!({"plugins": {"allow": ["Solo"]}})), [vec!["Solo"], vec![]]);
}

#[test]
fn the_memory_sidecar_had_to_be_asked_for() {
    let home = Home::new();
    home.add(BUNDLED, "memory-core", json!({"kind": "memory"}));
    home.add(GLOBAL, "mine", json!({"kind": "memory"}));
    let config = json!({"plugins": {"slots": {"memory": "mine"}}});
    assert_eq!(started_then_and_now(&home, config), [vec!["mine"], vec!["memory-core", "mine"]]);
}

#[test]
fn a_host_older_than_all_rules_gets_no_plan_unless_rules_are_named() {
    let mut home = Home::new();
    home.set_host_version("2026.3.1");
    assert_eq!(
        Planner::open(&home.options).err().map(|error| plugplan_cases::codes::label(error.code())),
        Some("host-unsupported")
    );
    assert_eq!(Code::HostUnsupported.as_str(), "host-unsupported");
    home.options.rules = Some("2026.6.35".to_owned());
    assert!(home.open().host().note.unwrap().contains("rules of 2026.6.35"));
}

fn losses(home: &Home, request: Value) -> Vec<String> {
    let answer = home.ask(request);
    let row = |loss: &Value| format!("{} {} {}", loss["kind"], loss["name"], loss["cause"]["code"]).replace('"', "");
    answer["losses"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn an_upgrade_names_the_model_that_it_loses() {
    let home = Home::new();
    home.set_host_version("2026.7.35");
    home.add(BUNDLED, "mistral", json!({"providers": ["mistral"], "enabledByDefault": true}));
    home.set_config(json!({"agents": {"defaults": {"model": "mistral/large"}}}));
    home.write("next/package.json", json!({"name": "openclaw", "version": "2026.9.6"}).to_string());
    assert_eq!(losses(&home, json!({"op": "diff", "hostDir": "next"})), ["model mistral/large will-install"]);
}

#[test]
fn an_edit_names_what_it_takes_from_the_user() {
    let home = Home::new();
    home.add(BUNDLED, "acme", json!({"providers": ["acme"], "enabledByDefault": true}));
    home.add(BUNDLED, "pager", json!({"channels": ["pager"]}));
    home.set_config(json!({"agents": {"defaults": {"model": "acme/big"}}, "channels": {"pager": {"token": "x"}}}));
    let after = |set: Value| losses(&home, json!({"op": "diff", "set": set}));
    assert_eq!(
        after(json!({"plugins.deny": ["acme", "pager"]})),
        ["model acme/big owner-off", "channel pager owner-off"]
    );
    assert_eq!(after(json!({"plugins.slots.contextEngine": "absent"})), ["context engine absent owner-missing"]);
    assert!(after(json!({"channels.pager.enabled": false})).is_empty());

    let answer = home.ask(json!({"op": "diff", "set": {"plugins.deny": ["acme", "pagr"]}}));
    assert_eq!(rows(&answer["findings"], &["code", "help"]), ["plugin-unknown did you mean `pager`?"]);
}

#[test]
fn a_key_is_retired_only_where_it_is_not_read_and_not_in_the_bundle() {
    let home = Home::new();
    let old = json!({"providers": ["p"], "providerAuthEnvVars": {"p": ["P_KEY"]}, "activation": {"onStartup": true}});
    home.add(BUNDLED, "shipped", old.clone());
    home.add(GLOBAL, "installed", old);
    let retired = |version| {
        home.set_host_version(version);
        let mut found = rows(&home.ask(json!({"op": "check"}))["findings"], &["code", "pluginId"]);
        found.retain(|row| row.starts_with("key-"));
        found
    };
    assert_eq!(retired("2026.9.6"), ["key-retired installed"]);
    assert_eq!(retired("2026.7.35"), [""; 0]);
}
