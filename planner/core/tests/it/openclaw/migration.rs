//! Old keys. Whether the gateway agrees is for `fixtures/openclaw/cases`; these test what it cannot tell us.

use serde_json::{Value, json};

use crate::openclaw::home::*;

fn startup(home: &Home) -> Value {
    home.ask(json!({"op": "plan", "trigger": {"kind": "startup"}}))
}

fn errors(home: &Home) -> Vec<String> {
    let findings = rows(&home.ask(json!({"op": "check"}))["findings"], &["level", "code", "line"]);
    findings.iter().filter_map(|finding| Some(finding.strip_prefix("error ")?.to_owned())).collect()
}

fn home_with_voice() -> Home {
    let home = Home::new();
    home.add(BUNDLED, "voice", json!({"contracts": {"speechProviders": ["voice"]}}));
    home
}

#[test]
fn the_plan_is_for_the_migrated_config_and_points_at_the_old_key() {
    let home = home_with_voice();
    let source = "{messages: {tts: {\n  provider: 'voice'}},\n  tui: {}}";
    home.write(CONFIG, source);
    let plan = startup(&home);
    assert_eq!((&plan["boots"], &plan["pluginIds"]), (&json!(true), &json!(["voice"])));
    assert_eq!(rows(&plan["entries"][0]["evidence"], &["key", "line"]), ["messages.tts.provider 2"]);
    let migrations = plan["migrations"].as_array().unwrap();
    assert!(migrations.contains(&json!({"from": "messages.tts", "to": "tts"})), "{migrations:?}");
    assert!(migrations.contains(&json!({"from": "tui", "to": null})), "{migrations:?}");
    assert_eq!(std::fs::read_to_string(home.path(CONFIG)).unwrap(), source);
}

#[test]
fn a_fault_in_a_moved_block_is_shown_where_it_is_written() {
    let home = Home::new();
    home.write(CONFIG, "{agents: {list: [\n  {id: 'a'},\n  {id: 'b',\n   name: 1}]}}");
    assert_eq!(errors(&home), ["config-type 4"]);
    assert!(home.open().boot_faults()[0].message.contains("agents.list.1.name"));
}

#[test]
fn an_include_or_a_read_only_config_is_not_migrated() {
    let mut home = home_with_voice();
    home.write("home/.openclaw/part.json", "{\n  tts: {provider: 'voice'}}");
    home.write(CONFIG, "{messages: {$include: './part.json'}}");
    assert_eq!(errors(&home), ["config-old-key 2"]);
    assert_eq!(startup(&home)["migrations"], json!([]));
    home.write(CONFIG, "{tui: {}}");
    assert!(errors(&home).is_empty());
    home.set_variable("OPENCLAW_NIX_MODE", "1");
    assert_eq!(errors(&home), ["config-old-key 1"]);
}

#[test]
fn a_fix_edits_the_old_form() {
    let home = Home::new();
    home.add(BUNDLED, "ruler", json!({"enabledByDefault": true, "contracts": {"tools": ["measure"]}}));
    home.set_config(json!({"agents": {"list": [{"id": "a", "tools": {"deny": ["x", "measure"]}}]}}));
    let patch = &home.why("measure")["fixes"][0]["edits"][0]["patch"];
    assert_eq!(*patch, json!([{"op": "remove", "path": "/agents/list/0/tools/deny/1"}]));
}

#[test]
fn a_variable_stays_hidden_after_its_key_has_moved() {
    let mut home = Home::new();
    home.set_variable("VOICE", "s3cret");
    home.set_config(json!({"messages": {"tts": {"provider": "${VOICE}"}}}));
    let findings = home.ask(json!({"op": "check"})).to_string();
    assert!(findings.contains("${VOICE}") && !findings.contains("s3cret"), "{findings}");
}

#[test]
fn a_note_says_what_later_starts_add() {
    let home = Home::new();
    let provider = json!({"enabledByDefault": true, "providers": ["p"], "activation": {"onStartup": true}});
    home.add(BUNDLED, "p", provider);
    home.set_config(json!({"plugins": {"allow": ["other"]}}));
    let plan = startup(&home);
    assert_eq!((&plan["pluginIds"], &plan["laterStart"]["code"]), (&json!([]), &json!("later-start-differs")));
    home.set_config(json!({"meta": {"lastTouchedVersion": "2026.7.2"}, "plugins": {"allow": ["other"]}}));
    assert_eq!(startup(&home)["laterStart"], Value::Null);
}

#[test]
fn a_database_from_a_later_release_stops_only_a_host_that_we_know() {
    let home = Home::new();
    std::fs::create_dir_all(home.path("home/.openclaw/state")).unwrap();
    let database = rusqlite::Connection::open(home.path("home/.openclaw/state/openclaw.sqlite")).unwrap();
    database
        .execute_batch("CREATE TABLE config_machine_state (state_key, value_json); PRAGMA user_version = 999")
        .unwrap();
    drop(database);
    assert_eq!(plugplan_cases::codes::label(home.open().boot_faults()[0].code), "state-too-new");
    home.set_host_version("2027.1.1");
    assert!(home.open().boot_faults().is_empty());
}
