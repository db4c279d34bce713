use serde_json::{Value, json};

use crate::openclaw::home::*;

fn plan(home: &Home, trigger: Value, mut options: Value) -> Value {
    (options["op"], options["trigger"]) = ("plan".into(), trigger);
    home.ask(options)
}

#[test]
fn reasons_and_plugins_come_in_openclaws_order() {
    let home = Home::new();
    let command = json!({"name": "Go", "description": "Runs", "hasSubcommands": false});
    home.add(GLOBAL, "B", json!({"commandAliases": [{"name": "slash", "cliCommand": "go"}], "cliCommands": [command], "activation": {"onCommands": [" GO "]}}));
    home.add(BUNDLED, "a-2", json!({"commandAliases": ["go"]}));
    home.add(WORKSPACE, "a_1", json!({"commandAliases": ["go"]}));
    let answer = plan(&home, json!({"kind": "command", "command": "gO"}), json!({}));
    assert_eq!(answer["pluginIds"], json!(["a_1", "a-2", "B"]));
    assert_eq!(
        answer["entries"][2]["reasons"],
        json!(["activation-command-hint", "manifest-cli-command-owner", "manifest-command-alias"])
    );
    assert_eq!(plan(&home, json!({"kind": "command", "command": "slash"}), json!({}))["pluginIds"], json!([]));
}

#[test]
fn policy_and_options_narrow_the_candidates() {
    let home = Home::new();
    for (parent, id) in [(BUNDLED, "bundled"), (GLOBAL, "denied"), (GLOBAL, "listed"), (GLOBAL, "other")] {
        home.add(parent, id, json!({"activation": {"onRoutes": ["r"]}}));
    }
    home.set_config(json!({"plugins": {"allow": ["Listed", "denied"], "deny": ["denied"]}}));
    let with = |options| plan(&home, json!({"kind": "route", "route": "r"}), options)["pluginIds"].clone();
    assert_eq!(with(json!({})), json!(["listed"]));
    assert_eq!(with(json!({"allowRestrictiveAllowlistBypass": true})), json!(["bundled", "listed", "other"]));
    assert_eq!(
        with(json!({"allowRestrictiveAllowlistBypass": true, "requireExplicitManifestOwnerTrust": true})),
        json!(["bundled", "listed"])
    );
    assert_eq!(
        with(
            json!({"allowRestrictiveAllowlistBypass": true, "origin": "global", "onlyPluginIds": ["other", "bundled"]})
        ),
        json!(["other"])
    );
}

#[test]
fn a_cli_backend_is_a_fallback_and_ownership_is_a_capability() {
    let home = Home::new();
    home.add(GLOBAL, "cli", json!({"cliBackends": ["acme"]}));
    home.add(GLOBAL, "own", json!({"providers": ["acme"], "setup": {"providers": [{"id": "acme"}]}, "activation": {"onCapabilities": ["provider"]}}));
    let answer = plan(&home, json!({"kind": "provider", "provider": "acme"}), json!({}));
    assert_eq!(answer["pluginIds"], json!(["own"]));
    assert_eq!(rows(&answer["fallbacks"], &["pluginId", "reasons/0"]), ["cli manifest-cli-backend-owner"]);
    let answer = plan(&home, json!({"kind": "capability", "capability": "provider"}), json!({}));
    assert_eq!(
        answer["entries"][0]["reasons"],
        json!(["activation-capability-hint", "manifest-provider-owner", "manifest-setup-provider-owner"])
    );
}
