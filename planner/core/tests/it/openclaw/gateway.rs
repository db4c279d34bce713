//! What the gateway does around its plan: installs, silent channels, and where it looks for its state.

use serde_json::{Value, json};

use crate::openclaw::home::*;

fn installs(home: &Home, config: Value) -> Vec<String> {
    home.set_config(config);
    rows(&home.ask(json!({"op": "plan", "trigger": {"kind": "startup"}}))["installs"], &["pluginId"])
}

fn findings(home: &Home, code: &str) -> Vec<Value> {
    let all = home.ask(json!({"op": "check"}))["findings"].take();
    all.as_array().unwrap().iter().filter(|finding| finding["code"] == code).cloned().collect()
}

#[test]
fn the_config_asks_for_official_plugins() {
    let home = Home::new();
    let opt_out = json!({"config": {"sessionCatalog": {"enabled": false}}});
    let cases: [(Value, &[&str]); 11] = [
        (json!({"channels": {"discord": {"token": "x"}}}), &["discord"]),
        (json!({"channels": {"discord": {"token": "x", "enabled": false}}}), &[]),
        (json!({"channels": {"discord": {"token": "x"}}, "plugins": {"deny": ["discord"]}}), &[]),
        (json!({"plugins": {"entries": {"brave": {}, "exa": {"enabled": false}, "unheard-of": {}}}}), &["brave"]),
        (json!({"plugins": {"enabled": false, "entries": {"brave": {}}}}), &[]),
        (json!({"plugins": {"entries": {"codex": opt_out}}}), &[]),
        (json!({"agents": {"defaults": {"model": {"fallbacks": ["deepseek/chat"]}}}}), &["deepseek"]),
        (json!({"agents": {"defaults": {"model": "openai/gpt-5.4"}}}), &["codex"]),
        (json!({"tools": {"web": {"search": {"provider": "kimi"}}}}), &["moonshot"]),
        (json!({"memory": {"search": {"provider": "voyage"}}}), &["voyage"]),
        (json!({"acp": {"enabled": true}}), &["acpx"]),
    ];
    for (config, expected) in cases {
        assert_eq!(installs(&home, config.clone()), expected, "{config}");
    }
}

#[test]
fn a_variable_asks_for_one_until_it_is_installed() {
    let mut home = Home::new();
    home.set_variable("GROQ_API_KEY", "x");
    assert_eq!(installs(&home, json!({})), ["groq"]);
    let why = home.why("groq");
    assert_eq!(rows(&why["chain"], &["code"]), ["will-install", "not-installed"]);
    assert!(why["chain"][0]["message"].as_str().unwrap().contains("$GROQ_API_KEY"));
    home.add(GLOBAL, "groq", json!({}));
    assert!(installs(&home, json!({})).is_empty());
}

#[test]
fn the_entry_that_onboarding_writes_is_no_finding() {
    let home = Home::new();
    home.set_config(json!({"plugins": {"entries": {"codex": {"config": {"sessionCatalog": {"enabled": false}}}}}}));
    assert!(findings(&home, "plugin-unknown").is_empty());
}

#[test]
fn a_channel_without_credentials_is_not_ready() {
    let mut home = Home::new();
    home.set_variable("SET", "x");
    home.add(BUNDLED, "pager", json!({"channels": ["pager"]}));
    let channel = json!({"id": "pager", "configuredState": {"env": {"anyOf": ["PAGER_BOT_TOKEN"]}}});
    let package = json!({"openclaw": {"extensions": ["./index.js"], "channel": channel}});
    home.write(&format!("{BUNDLED}/pager/package.json"), package.to_string());
    let is_silent = |home: &Home, block: Value| {
        home.set_config(json!({"channels": {"pager": block}}));
        !findings(home, "channel-not-ready").is_empty()
    };
    assert!(is_silent(&home, json!({"enabled": true})));
    assert!(is_silent(&home, json!({"botToken": "${UNSET}"})));
    assert!(is_silent(&home, json!({"botToken": "x", "appToken": {"source": "env", "id": "UNSET"}})));
    assert!(!is_silent(&home, json!({"botToken": "${SET}"})));
    assert!(!is_silent(&home, json!({"accounts": {"a": {"tokenFile": "t"}, "b": {"enabled": false, "token": "$NO"}}})));
    assert!(!is_silent(&home, json!({"enabled": false})));
    home.set_variable("PAGER_BOT_TOKEN", "x");
    assert!(!is_silent(&home, json!({"enabled": true})));
}

#[test]
fn the_old_state_folder_holds_plugins_too() {
    let home = Home::new();
    home.write("home/.clawdbot/clawdbot.json", json!({"plugins": {"allow": ["old"]}}).to_string());
    home.add("home/.clawdbot/extensions", "old", on_startup());
    assert_eq!(home.startup(), ["old activation-startup-hint"]);
}

#[test]
fn a_variable_can_move_the_state_folder() {
    for moved_by_config in [false, true] {
        let home = Home::new();
        let other = home.path("other").display().to_string();
        if moved_by_config {
            home.set_config(json!({"env": {"vars": {"OPENCLAW_STATE_DIR": other}}}));
        } else {
            home.write("home/.openclaw/.env", format!("OPENCLAW_STATE_DIR={other}"));
        }
        home.write("other/.env", "WANTED=p");
        home.write("other/openclaw.json", json!({"plugins": {"allow": ["${WANTED}"]}}).to_string());
        home.add("other/extensions", "p", on_startup());
        assert_eq!(home.startup(), ["p activation-startup-hint"], "{moved_by_config}");
    }
}

#[test]
fn a_command_line_command_goes_to_the_plugin_that_is_imported_first() {
    let home = Home::new();
    let cli = json!([{"name": "memory", "description": "Memory", "hasSubcommands": true}]);
    home.add(BUNDLED, "memory-core", json!({"kind": "memory", "enabledByDefault": true, "cliCommands": cli}));
    home.add(GLOBAL, "graph", on_startup());
    let calls = r#"api.registerCli(() => {}, { commands: ["graph", "memory"] });
        api.registerCli(() => {}, { parentPath: ["nodes"], commands: ["memory"] });"#;
    home.write(&format!("{GLOBAL}/graph/index.js"), format!("export default {{ register(api) {{ {calls} }} }};"));
    let codes = |memory: &str| {
        let plugins = json!({"entries": {"graph": {"enabled": true}}, "slots": {"memory": memory}});
        home.set_config(json!({"gateway": {"mode": "local"}, "plugins": plugins}));
        rows(&home.ask(json!({"op": "status"}))["problems"], &["code", "line"])
    };
    assert_eq!(codes("memory-core"), ["command-dropped 1"]);
    assert_eq!(codes("none"), [""; 0]);
}
