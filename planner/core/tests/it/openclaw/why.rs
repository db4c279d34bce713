use std::fs;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::openclaw::home::*;

fn apply(fix: &Value) {
    for edit in fix["edits"].as_array().unwrap() {
        let path = edit["path"].as_str().unwrap();
        let mut document = fs::read(path).map_or(json!({}), |bytes| serde_json::from_slice(&bytes).unwrap());
        json_patch::patch(&mut document, &serde_json::from_value::<json_patch::Patch>(edit["patch"].clone()).unwrap())
            .unwrap();
        fs::write(path, document.to_string()).unwrap();
    }
}

fn started(home: &Home) -> Vec<String> {
    home.startup().iter().map(|entry| entry.split(' ').next().unwrap().to_owned()).collect()
}

fn manifests() -> Vec<Value> {
    vec![
        json!({}),
        on_startup(),
        json!({"activation": {"onStartup": "true"}}),
        json!({"kind": "memory"}),
        json!({"kind": "context-engine"}),
        json!({"channels": ["pager"]}),
        json!({"contracts": {"tools": ["t"]}}),
        json!({"providers": ["alias"]}),
    ]
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn the_first_fix_does_what_it_says(
        parent in prop::sample::select(&[BUNDLED, GLOBAL, WORKSPACE][..]),
        manifest in prop::sample::select(manifests()),
        obstacles in prop::array::uniform6(prop::bool::weighted(0.3)),
    ) {
        let home = Home::new();
        home.add(BUNDLED, "memory-core", json!({"kind": "memory"}));
        home.add(parent, "p", manifest);
        let [all_off, denied, off, unlisted, channel_off, included] = obstacles;
        let mut plugins = json!({"enabled": !all_off, "deny": if denied { json!(["x", " P", "alias"]) } else { json!([]) }});
        plugins["entries"] = if off { json!({"p": {"enabled": false}}) } else { json!({}) };
        plugins["allow"] = json!(Vec::from_iter(unlisted.then_some("memory-core")));
        home.write("home/.openclaw/plugins.json", plugins.to_string());
        home.add(BUNDLED, "pagers", json!({"channels": ["pager"]}));
        let channels = if channel_off { json!({"pager": {"enabled": false}}) } else { json!({}) };
        home.set_config(json!({"channels": channels, "plugins": if included { json!({"$include": "plugins.json"}) } else { plugins }}));

        let (before, why) = (started(&home), home.why("p"));
        prop_assert_eq!(why["state"] == "starts", before.contains(&"p".to_owned()));
        if why["state"] != "starts" {
            let fix = &why["fixes"][0];
            prop_assert!(fix["edits"][0].is_object(), "{}", why);
            apply(fix);
            let after = started(&home);
            let only_in = |ids: &[String], others: &[String]| json!(ids.iter().filter(|id| !others.contains(id)).collect::<Vec<_>>());
            prop_assert!(after.contains(&"p".to_owned()));
            prop_assert_eq!((&fix["starts"], &fix["stops"]), (&only_in(&after, &before), &only_in(&before, &after)));
        }
    }
}

#[test]
fn an_edit_that_would_stop_the_gateway_is_not_offered_as_a_patch() {
    let home = Home::new();
    home.add(GLOBAL, "p", json!({"activation": {"onStartup": true}, "configSchema": {"required": ["owner"]}}));
    let fix = &home.why("p")["fixes"][0];
    assert!(
        fix["edits"] == json!([]) && fix["description"].as_str().unwrap().contains("\"owner\" is missing"),
        "{fix}"
    );
}

#[test]
fn a_fix_for_a_tool_makes_it_usable() {
    let home = Home::new();
    home.add(WORKSPACE, "p", json!({"contracts": {"tools": ["t"]}, "toolMetadata": {"t": {"optional": true}}}));
    for tools in
        [json!({}), json!({"profile": "coding", "deny": ["t*"]}), json!({"profile": "coding", "allow": ["read"]})]
    {
        home.set_config(json!({"tools": tools}));
        let why = home.why("t");
        assert!(why["fixes"][0]["description"].as_str().unwrap().contains("lets the agent call"), "{why}");
        apply(&why["fixes"][0]);
        assert_eq!(home.why("t")["tool"]["usable"], "yes", "{tools}");
    }
}

#[test]
fn a_name_is_taken_for_what_it_is() {
    let home = Home::new();
    let manifest = json!({"id": "acme", "channels": ["feishu"], "providers": ["models"], "commandAliases": ["go"], "contracts": {"tools": ["find"]}});
    home.add(GLOBAL, "place", manifest);
    home.write(&format!("{GLOBAL}/place/package.json"), r#"{"name": "@scope/kit"}"#);
    for (name, took_for) in [
        ("ACME", "plugin"),
        ("find", "tool"),
        ("go", "command"),
        ("lark", "channel"),
        ("models", "provider"),
        ("@scope/kit", "package"),
        ("place", "folder"),
    ] {
        assert_eq!(rows(&json!([home.why(name)]), &["tookFor", "pluginId"]), [format!("{took_for} acme")]);
    }
    assert_eq!(rows(&json!([home.why("amce")]), &["state", "nearMatches/0"]), ["unknown acme"]);
    assert_eq!(home.why("slack")["cause"]["code"], "not-installed");
}

#[test]
fn dependencies_are_reported_and_change_no_plan() {
    let home = Home::new();
    home.add(GLOBAL, "a", json!({"activation": {"onStartup": true}, "requiresPlugins": ["B", "gone"]}));
    home.add(GLOBAL, "b", json!({"requiresPlugins": ["a", "c"]}));
    home.add(WORKSPACE, "c", json!({}));
    assert_eq!(
        home.startup_with(json!({"plugins": {"entries": {"a": {"enabled": true}}}})),
        ["a activation-startup-hint"]
    );
    assert_eq!(
        rows(&home.why("a")["dependencies"], &["pluginId", "status", "inCycle"]),
        ["b not-started true", "gone missing false", "a met true", "c disabled false"]
    );
    let brief = home.ask(json!({"op": "why", "name": "b", "brief": true}));
    assert_eq!(
        (rows(&brief["dependencies"], &["pluginId"]), &brief["fixes"]),
        (vec!["a".into(), "c".into()], &json!([]))
    );
}

#[test]
fn a_configured_channel_needs_its_installed_plugin_named() {
    let home = Home::new();
    home.add(GLOBAL, "beeper", json!({"channels": ["pager"]}));
    assert_eq!(home.why("beeper")["cause"]["code"], "channel-not-configured");
    home.set_config(json!({"channels": {"pager": {"number": "1"}}}));
    assert_eq!(home.why("beeper")["cause"]["code"], "not-explicitly-enabled");
}

#[test]
fn a_config_path_does_not_enable_a_plugin_that_is_off_by_default() {
    let home = Home::new();
    home.add(BUNDLED, "beam", json!({"activation": {"onConfigPaths": ["plugins.entries.beam"]}}));
    home.set_config(json!({"plugins": {"entries": {"beam": {}}}}));
    let plan = home.ask(json!({"op": "plan", "trigger": {"kind": "startup"}}));
    assert_eq!(rows(&plan["entries"], &["pluginId", "imported"]), ["beam false"]);
    let why = home.why("beam");
    assert_eq!(why["state"], "disabled");
    assert_eq!(why["fixes"][0]["edits"][0]["patch"][0]["path"], "/plugins/entries/beam/enabled");
}

#[test]
fn it_knows_models_slash_commands_and_skills() {
    let package = if cfg!(windows) { "'@openclaw/mistral-provider'" } else { "@openclaw/mistral-provider" };
    let home = Home::new();
    home.add(BUNDLED, "acme", json!({"providers": ["acme"], "modelSupport": {"modelPrefixes": ["acm-"]}}));
    let pairing = json!({"commandAliases": [{"name": "pair", "kind": "runtime-slash"}], "skills": ["./guides"]});
    home.add(GLOBAL, "pairing", pairing);
    home.write(&format!("{GLOBAL}/pairing/guides/knots/SKILL.md"), "");
    home.write("home/.openclaw/workspace/skills/baking/SKILL.md", "");
    let own = json!({"baseUrl": "http://localhost", "models": []});
    home.set_config(json!({
        "agents": {"defaults": {"models": {"acme/big": {"alias": "Big"}}}},
        "models": {"providers": {"own": own}},
        "skills": {"entries": {"baking": {"enabled": false}}},
    }));
    let answers = ["ACME/small", "big", "acm-1", "own/x", "mistral/large", "/pair now", "/status", "knots", "/baking"]
        .map(|name| home.why(name));
    assert_eq!(
        rows(&json!(answers), &["tookFor", "pluginId"])[..4],
        ["model acme", "model acme", "model acme", "model null"]
    );
    assert_eq!(answers[3]["cause"]["code"], "described-provider");
    assert_eq!(answers[4]["fixes"][0]["commands"], json!([format!("openclaw plugins install {package}")]));
    assert_eq!(
        rows(&json!(answers[5..]), &["tookFor", "pluginId"]),
        ["command pairing", "core command null", "skill pairing", "skill null"]
    );
    assert_eq!(answers[6]["cause"]["code"], "core-command");
    assert_eq!(rows(&answers[8]["chain"], &["code"]), ["standalone-skill", "tool-switched-off"]);
}

#[test]
fn an_allowlist_leads_with_the_extractors_that_it_drops() {
    let home = Home::new();
    home.add(BUNDLED, "reader", json!({"enabledByDefault": true, "contracts": {"webContentExtractors": ["article"]}}));
    let losses = |keep: &[&str]| home.ask(json!({"op": "allowlist", "keep": keep}))["diff"]["losses"].take();
    assert_eq!(rows(&losses(&[]), &["kind", "pluginId"]), ["feature reader"]);
    assert_eq!(losses(&["reader"]), json!([]));
}
