use plugplan_planner::Planner;
use serde_json::json;

use crate::openclaw::home::*;

fn home_with_plugins() -> Home {
    let home = Home::new();
    ["a", "b", "c"].iter().for_each(|id| home.add(GLOBAL, id, json!({})));
    home
}

fn enabled(home: &Home) -> Vec<String> {
    rows(&home.list()["plugins"], &["enabled"])
}

fn error(home: &Home) -> String {
    let error = Planner::open(&home.options).err().expect("the config is refused");
    assert_eq!(error.code().as_str(), "config-unreadable");
    error.to_string()
}

#[test]
fn includes_join_lists_and_causes_point_into_them() {
    let home = home_with_plugins();
    home.write(CONFIG, "\u{feff}{plugins: {$include: ['./parts/one.json5'], deny: ['b']}} // note\r\n");
    home.write("home/.openclaw/parts/one.json5", "{\n  deny: [\n    'a',\n  ],\n}");
    assert_eq!(enabled(&home), ["false", "false", "true"]);
    let why = home.why("a");
    assert_eq!(
        (&why["cause"]["path"], &why["cause"]["line"]),
        (&json!(home.path("home/.openclaw/parts/one.json5")), &json!(3))
    );
}

#[test]
fn variables_come_from_the_process_then_the_files_then_the_config() {
    let mut home = home_with_plugins();
    home.set_config(json!({"env": {"vars": {"OFF": "c"}}, "plugins": {"deny": ["${OFF}"]}}));
    assert_eq!(enabled(&home), ["true", "true", "false"]);
    home.write("home/.openclaw/.env", "\u{feff}export OFF=\"b\" # note\r\n");
    assert_eq!(enabled(&home), ["true", "false", "true"]);
    home.set_variable("OFF", "a");
    assert_eq!(enabled(&home), ["false", "true", "true"]);
}

#[test]
fn an_unreadable_config_is_an_error_that_quotes_nothing() {
    let home = home_with_plugins();
    home.write(CONFIG, "{\n  token: 's3cret'\n  plugins: {}\n}");
    assert!(error(&home).ends_with("openclaw.json:3:3: invalid JSON5: expected comma"), "{}", error(&home));
    for (contents, cause) in [("", "empty"), ("[]", "must be an object"), (&"{a:".repeat(100_000), "nested")] {
        home.write(CONFIG, contents);
        assert!(error(&home).contains(cause), "{}", error(&home));
    }
}

#[test]
fn includes_that_escape_loop_or_multiply_are_refused() {
    let home = home_with_plugins();
    home.write("home/outside.json", "{}");
    for level in 0..9 {
        home.write(
            &format!("home/.openclaw/{level}.json"),
            json!({"$include": vec![format!("{}.json", level + 1); 10]}).to_string(),
        );
    }
    home.write("home/.openclaw/9.json", "{}");
    for (file, cause) in [
        ("../outside.json", "outside"),
        ("openclaw.json", "includes itself"),
        ("gone.json", "gone.json"),
        ("0.json", "expands past"),
    ] {
        home.set_config(json!({"$include": file}));
        assert!(error(&home).contains(cause), "{}", error(&home));
    }
}

#[test]
fn what_stops_the_gateway_from_booting() {
    let home = Home::new();
    home.add(
        GLOBAL,
        "a",
        json!({"configSchema": {"required": ["owner"], "properties": {"owner": {"type": "string"}}}}),
    );
    let codes = |config| {
        home.set_config(config);
        home.open().openclaw().unwrap().boot_faults().iter().map(|fault| fault.code.as_str()).collect::<Vec<_>>()
    };
    assert!(codes(json!({})).is_empty(), "without a plugins block nothing is validated");
    assert_eq!(codes(json!({"plugins": {}})), ["config-invalid"]);
    assert_eq!(
        codes(json!({"plugins": {"entries": {"a": {"enabled": false, "config": {"owner": 1}}}}})),
        ["config-invalid"]
    );
    assert!(codes(json!({"plugins": {"deny": ["a", "absent"]}})).is_empty());
    assert_eq!(
        codes(json!({"plugins": {"deny": ["a"], "alow": [], "slots": {"memory": "absent"}}})),
        ["config-unknown-key", "slot-unknown"]
    );
    assert_eq!(codes(json!({"channels": {"pager": {}, "slack": {}}})), ["channel-unknown"]);
}
