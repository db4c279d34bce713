//! The fixes that findings come with.

use serde_json::{Value, json};

use crate::openclaw::home::{BUNDLED, CONFIG, GLOBAL, Home, on_startup, rows, strings};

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

fn apply(edit: &Value) {
    let path = edit["path"].as_str().expect("the fix has an edit");
    let mut file: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    json_patch::patch(&mut file, &serde_json::from_value::<json_patch::Patch>(edit["patch"].clone()).unwrap()).unwrap();
    std::fs::write(path, file.to_string()).unwrap();
}

/// Makes the first problem's first fix, and gives the problem's code, and the fix.
fn apply_first_fix(home: &Home) -> (String, Value) {
    let problem = problems(home)[0].take();
    let edit = &problem["fixes"][0]["edits"][0];
    apply(edit);
    assert_eq!(problems(home), json!([]), "after {edit}");
    (problem["code"].as_str().unwrap().to_owned(), problem["fixes"][0].clone())
}

#[test]
fn a_typo_in_a_config_that_boots_has_commands() {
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
        let (found, fix) = apply_first_fix(&home_with(config));
        assert_eq!((&*found, &fix["commands"]), (code, &json!(commands)));
    }
}

#[test]
fn a_config_that_is_refused_gets_an_edit_at_its_line() {
    for (config, description, line) in [
        (json!({"plugins": {"alow": ["clock"]}}), r#"rename plugins.alow to "allow""#, 3),
        (json!({"zzzz": true}), "remove zzzz", 2),
        (json!({"gateway": {"port": "8080"}}), "set gateway.port to 8080", 3),
        (json!({"plugins": {"deny": "clock, acme"}}), r#"set plugins.deny to ["clock","acme"]"#, 3),
        (json!({"tools": {"profile": "codng"}}), r#"set tools.profile to "coding""#, 3),
        (json!({"plugins": {"slots": {"memory": "memory-cor"}}}), r#"set plugins.slots.memory to "memory-core""#, 4),
    ] {
        let (_, fix) = apply_first_fix(&home_with(config));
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
    assert_eq!(apply_first_fix(&home).1["commands"], json!([]));
}

#[test]
fn a_plugin_that_does_not_load_is_one_problem() {
    let home = home_with(json!({"plugins": {"entries": {"radio": {"enabled": true}}}}));
    home.add(GLOBAL, "radio", on_startup());
    home.write(&format!("{GLOBAL}/radio/package.json"), r#"{"dependencies": {"left": "1", "right": "1"}}"#);
    let found = problems(&home);
    assert_eq!(rows(&found, &["code", "fixes/1/stops"]), ["dependency-missing []"]);
    assert!(
        strings(&found[0]["fixes"][0]["commands"])[0]
            .starts_with("npm install --omit=dev --ignore-scripts --legacy-peer-deps")
    );
}

#[test]
fn a_broken_plugin_that_the_config_denies_stops_the_gateway() {
    let home = home_with(json!({"plugins": {"deny": ["clock"]}}));
    home.write(&format!("{GLOBAL}/clock/openclaw.plugin.json"), "{");
    let found = problems(&home);
    assert_eq!(rows(&found, &["code"]), ["plugin-broken", "manifest-syntax"]);
    assert_eq!(found[0]["path"], json!(home.path(CONFIG)));
}

fn first_command(home: &Home) -> Value {
    problems(home)[0]["fixes"][0]["commands"][0].clone()
}

#[test]
fn a_command_is_aimed_at_the_installation_that_was_read() {
    const UNIT: &str = "home/.config/systemd/user/openclaw-gateway.service";
    const SET: &str = r#"config set plugins.deny '["clock"]' --strict-json"#;
    let mut home = home_with(json!({"plugins": {"deny": ["clokc"]}}));
    home.options.use_service = true;
    std::fs::rename(home.path("home/.openclaw"), home.path("home/.openclaw-work")).unwrap();
    home.write(UNIT, "[Service]\nExecStart=openclaw --profile work gateway --allow-unconfigured\n");
    assert_eq!(first_command(&home), format!("openclaw --profile work {SET}"));

    home.write(UNIT, "[Service]\nEnvironment=OPENCLAW_STATE_DIR=%h/.openclaw-work\n");
    let state = home.path("home/.openclaw-work");
    assert_eq!(first_command(&home), format!("OPENCLAW_STATE_DIR={} openclaw {SET}", state.display()));

    // The line may be pasted into a shell that lacks the caller's variables, or into one that has them.
    home.options.use_service = false;
    home.set_variable("OPENCLAW_STATE_DIR", "/elsewhere");
    home.write("moved.env", format!("OPENCLAW_STATE_DIR={}", state.display()));
    home.options.env_files = vec!["moved.env".into()];
    assert_eq!(first_command(&home), format!("OPENCLAW_STATE_DIR={} openclaw {SET}", state.display()));
}

#[test]
fn no_command_drops_comments_or_shows_a_password() {
    let home = home_with(json!({"plugins": {"load": {"paths": ["~/gone", "https://ann:s3cret@example.org/p"]}}}));
    assert_eq!(first_command(&home), Value::Null);
    assert!(!problems(&home).to_string().contains("s3cret"));
    home.write(CONFIG, r#"{gateway: {mode: "local"}, plugins: {deny: ["clokc"]}, ui: {seamColor: "ff0000"}}"#);
    assert!(first_command(&home).is_string());
    home.write(CONFIG, r#"{gateway: {mode: "local"}, /* why */ plugins: {deny: ["clokc"]}}"#);
    assert_eq!(first_command(&home), Value::Null);
}

#[test]
fn the_first_fix_keeps_a_value() {
    let home = home_with(json!({"talk": {"apiKey": "s3cret"}}));
    home.add(
        BUNDLED,
        "elevenlabs",
        json!({"contracts": {"speechProviders": ["elevenlabs"]}, "enabledByDefault": true}),
    );
    assert_eq!(apply_first_fix(&home).1["description"], "move talk.apiKey to talk.providers.elevenlabs.apiKey");
    assert!(std::fs::read_to_string(home.path(CONFIG)).unwrap().contains("s3cret"));
    for config in
        [json!({"zzzz": {"key": "s3cret"}}), json!({"plugins": {"entries": {"zzzz": {"config": {"pin": 7}}}}})]
    {
        let fixes = problems(&home_with(config))[0]["fixes"].take();
        assert_eq!((&fixes[0]["edits"], &fixes[1]["edits"][0]["patch"][0]["op"]), (&json!([]), &json!("remove")));
        assert!(fixes[1]["description"].as_str().unwrap().contains("deletes"));
    }
}

#[test]
fn a_setting_of_the_wrong_type_is_not_repeated() {
    let home = home_with(json!({"plugins": {"entries": {"safe": {"config": {"pin": "48151623"}}}}}));
    home.add(GLOBAL, "safe", json!({"configSchema": {"type": "object", "properties": {"pin": {"type": "number"}}}}));
    let found = problems(&home);
    assert_eq!(found[0]["fixes"][0]["description"], "take the quotes off this value");
    assert!(!found.to_string().contains("48151623"));
}

#[test]
fn a_fix_for_one_agent_gives_the_others_nothing() {
    for (tools, name) in [
        (json!({"profile": "minimal", "alsoAllow": ["read"]}), "exec"),
        (json!({"profile": "minimal"}), "tell_time"),
        (json!({"allow": ["read"]}), "tell_time"),
        (json!({"deny": ["group:runtime"]}), "exec"),
    ] {
        let agents = json!({"ownership": "explicit", "entries": {"main": {}, "public": {}}});
        let home = home_with(json!({"tools": tools, "agents": agents}));
        let usable = |agent: &str| {
            let answer = home.ask(json!({"op": "tools", "agent": agent}));
            let all = [rows(&answer["tools"], &["name", "usable"]), rows(&answer["coreTools"], &["name", "usable"])];
            Vec::from_iter(all.concat().iter().filter_map(|row| row.strip_suffix(" yes")).map(str::to_owned))
        };
        let before = usable("public");
        let fix = home.ask(json!({"op": "why", "name": name, "agent": "main"}))["fixes"][0].take();
        apply(&fix["edits"][0]);
        assert_eq!(usable("public"), before, "{fix}");
        let mut gained = usable("main");
        assert!(before.iter().all(|tool| gained.contains(tool)) && gained.iter().any(|tool| tool == name), "{fix}");
        gained.retain(|tool| !before.contains(tool));
        assert!(gained.iter().all(|tool| tool == name || fix["description"].as_str().unwrap().contains(tool)), "{fix}");
    }
}

#[test]
fn npm_is_not_sent_for_a_second_openclaw() {
    let home = home_with(json!({"plugins": {"entries": {"radio": {"enabled": true}}}}));
    home.add(GLOBAL, "radio", on_startup());
    for package in [
        json!({"dependencies": {"left": "1", "openclaw": "*"}}),
        json!({"dependencies": {"left": "1"}, "devDependencies": {"kit": "workspace:*"}}),
    ] {
        home.write(&format!("{GLOBAL}/radio/package.json"), package.to_string());
        assert_eq!(rows(&problems(&home), &["code", "fixes/0/commands"]), ["dependency-missing []"]);
    }
}
