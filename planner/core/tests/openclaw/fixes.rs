//! The fixes that findings come with.

use serde_json::{Value, json};

use crate::home::{BUNDLED, CONFIG, GLOBAL, Home, on_startup, rows, strings};

fn home_with(mut config: Value) -> Home {
    let home = Home::new();
    home.add(BUNDLED, "memory-core", json!({"kind": "memory", "enabledByDefault": true}));
    home.add(BUNDLED, "acme", json!({"providers": ["acme"], "enabledByDefault": true}));
    home.add(GLOBAL, "clock", json!({"contracts": {"tools": ["tell_time"]}}));
    config["gateway"]["mode"] = "local".into();
    home.set_config(config);
    home
}

fn problems(home: &Home) -> Value {
    home.ask(json!({"op": "status"}))["problems"].take()
}

/// Makes the first problem's first fix, and gives the problem's code, and the fix.
fn mend(home: &Home) -> (String, Value) {
    let problem = problems(home)[0].take();
    let edit = &problem["fixes"][0]["edits"][0];
    let path = edit["path"].as_str().unwrap_or_else(|| panic!("no edit: {problem}"));
    let mut file: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    json_patch::patch(&mut file, &serde_json::from_value::<json_patch::Patch>(edit["patch"].clone()).unwrap()).unwrap();
    std::fs::write(path, file.to_string()).unwrap();
    assert_eq!(problems(home), json!([]), "after {edit}");
    (problem["code"].as_str().unwrap().to_owned(), problem["fixes"][0].clone())
}

#[test]
fn a_slip_in_a_config_that_boots_has_commands() {
    let set = |rest: &str| format!("openclaw config set {rest} --strict-json");
    let unset = |key: &str| format!("openclaw config unset {key}");
    let model = |name: &str| json!({"defaults": {"model": name}});
    for (config, code, commands) in [
        (json!({"plugins": {"deny": ["clokc"]}}), "plugin-unknown", vec![set(r#"plugins.deny '["clock"]'"#)]),
        (
            json!({"plugins": {"entries": {"zzzz": {"enabled": true}}}}),
            "plugin-unknown",
            vec![unset("plugins.entries.zzzz")],
        ),
        (
            json!({"plugins": {"entries": {"clokc": {"enabled": true}}}}),
            "plugin-unknown",
            vec![set("plugins.entries.clock.enabled true"), unset("plugins.entries.clokc")],
        ),
        (json!({"tools": {"deny": ["tell_tmie"]}}), "tool-unknown", vec![set(r#"tools.deny '["tell_time"]'"#)]),
        (json!({"agents": model("acne/big")}), "owner-missing", vec![set(r#"agents.defaults.model '"acme/big"'"#)]),
        (
            json!({"agents": model("acme/big"), "plugins": {"deny": ["acme"]}}),
            "owner-off",
            vec![set("plugins.deny '[]'")],
        ),
        (
            json!({"plugins": {"load": {"paths": ["~/gone"]}}}),
            "load-path-unreadable",
            vec![set("plugins.load.paths '[]'")],
        ),
    ] {
        let (found, fix) = mend(&home_with(config));
        assert_eq!((&*found, &fix["commands"]), (code, &json!(commands)));
    }
}

#[test]
fn a_config_that_is_refused_gets_an_edit_at_its_line() {
    for (config, description, line) in [
        (json!({"plugins": {"alow": ["clock"]}}), r#"rename plugins.alow to "allow""#, 3),
        (json!({"zzzz": 1}), "remove zzzz", 2),
        (json!({"gateway": {"port": "8080"}}), "set gateway.port to 8080", 3),
        (json!({"plugins": {"deny": "clock, acme"}}), r#"set plugins.deny to ["clock","acme"]"#, 3),
        (json!({"tools": {"profile": "codng"}}), r#"set tools.profile to "coding""#, 3),
        (json!({"plugins": {"slots": {"memory": "memory-cor"}}}), r#"set plugins.slots.memory to "memory-core""#, 4),
    ] {
        let (_, fix) = mend(&home_with(config));
        assert_eq!((&fix["description"], &fix["edits"][0]["line"]), (&json!(description), &json!(line)));
        assert_eq!(fix["commands"], json!([]));
    }
}

#[test]
fn no_fix_repeats_a_secret_or_widens_access() {
    let home = home_with(json!({"plugins": {"entries": {"clokc": {"config": {"key": "s3cret"}}}}}));
    let found = problems(&home);
    assert_eq!(found[0]["fixes"][0]["description"], r#"rename plugins.entries.clokc to "clock""#);
    assert!(!found.to_string().contains("s3cret"));
    for config in [json!({"plugins": {"allow": ["zzzz"]}}), json!({"tools": {"deny": 7}})] {
        assert_eq!(problems(&home_with(config))[0]["fixes"], json!([]));
    }
}

#[test]
fn a_read_only_config_takes_no_commands() {
    let mut home = home_with(json!({"plugins": {"deny": ["clokc"]}}));
    home.set_variable("OPENCLAW_NIX_MODE", "1");
    assert_eq!(mend(&home).1["commands"], json!([]));
}

#[test]
fn a_plugin_that_does_not_load_is_one_problem() {
    let home = home_with(json!({"plugins": {"entries": {"radio": {"enabled": true}}}}));
    home.add(GLOBAL, "radio", on_startup());
    home.write(&format!("{GLOBAL}/radio/package.json"), r#"{"dependencies": {"left": "1", "right": "1"}}"#);
    let found = problems(&home);
    assert_eq!(rows(&found, &["code", "fixes/1/stops"]), ["dependency-missing []"]);
    assert!(strings(&found[0]["fixes"][0]["commands"])[0].starts_with("npm install --omit=dev --ignore-scripts"));
}

#[test]
fn a_broken_plugin_that_the_config_denies_stops_the_gateway() {
    let home = home_with(json!({"plugins": {"deny": ["clock"]}}));
    home.write(&format!("{GLOBAL}/clock/openclaw.plugin.json"), "{");
    let found = problems(&home);
    assert_eq!(rows(&found, &["code"]), ["plugin-broken", "manifest-syntax"]);
    assert_eq!(found[0]["path"], json!(home.path(CONFIG)));
}
