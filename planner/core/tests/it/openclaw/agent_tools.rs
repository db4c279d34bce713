//! Tools as an agent gets them: clashes, policy by model, the sandbox, and tools that no plugin declares.

use serde_json::{Value, json};

use crate::openclaw::home::*;

fn with_tools(plugins: &[(&str, &[&str])]) -> Home {
    let home = Home::new();
    for (id, tools) in plugins {
        home.add(GLOBAL, id, json!({"contracts": {"tools": tools}}));
    }
    home
}

/// Each tool that is not usable, with the code of its cause.
fn missing(home: &Home, config: Value) -> Vec<String> {
    home.set_config(config);
    let answer = home.ask(json!({"op": "tools"}));
    let tools = answer["tools"].as_array().unwrap().iter().filter(|tool| tool["usable"] != "yes");
    tools
        .map(|tool| format!("{} {} {}", tool["pluginId"], tool["name"], tool["cause"]["code"]).replace('"', ""))
        .collect()
}

#[test]
fn whoever_is_first_has_the_name() {
    let home = with_tools(&[("a", &["twin", "z"]), ("b", &["twin", "web_fetch"]), ("message", &["m"]), ("z", &["y"])]);
    let losers = ["b twin", "b web_fetch", "message m", "z y"].map(|loser| format!("{loser} tool-name-taken"));
    assert_eq!(missing(&home, json!({})), losers);
    assert_eq!(
        home.ask(json!({"op": "tools"}))["conflicts"],
        json!([{"name": "twin", "pluginIds": ["a", "b"], "winner": "a"}])
    );

    let freed = json!({"tools": {"deny": ["a"], "web": {"fetch": {"enabled": false}}}});
    assert_eq!(missing(&home, freed), ["a twin tool-denied", "a z tool-denied", "message m tool-name-taken"]);
}

#[test]
fn a_deny_glob_matches_a_plugin_id_and_an_allow_glob_does_not() {
    let home = with_tools(&[("acme-wx", &["now"])]);
    assert_eq!(missing(&home, json!({"tools": {"deny": ["acme-*"]}})), ["acme-wx now tool-denied"]);
    assert_eq!(missing(&home, json!({"tools": {"allow": ["acme-*"]}})), ["acme-wx now not-in-tool-allowlist"]);
}

#[test]
fn policy_by_provider_follows_the_primary_model() {
    let home = with_tools(&[("p", &["t"])]);
    for (defaults, provider) in [
        (json!({}), "openai"),
        (json!({"model": {"fallbacks": ["acme/big"]}}), "openai"),
        (json!({"model": "unlisted"}), "openai"),
        (json!({"model": "Quick", "models": {"acme/small": {"alias": "quick"}}}), "acme/small"),
        (json!({"model": "big", "models": {"acme/big": {}}}), "acme"),
        (json!({"model": "acme/big@work"}), "acme/big"),
    ] {
        let config =
            |key: &str| json!({"agents": {"defaults": defaults}, "tools": {"byProvider": {key: {"deny": ["t"]}}}});
        assert_eq!(missing(&home, config(provider)), ["p t tool-denied"], "{defaults}");
        assert!(missing(&home, config("other")).is_empty(), "{defaults}");
    }
}

#[test]
fn a_sandbox_admits_only_what_its_lists_name() {
    let home = with_tools(&[("p", &["t"])]);
    let config = |mode: &str, lists: Value| json!({"agents": {"defaults": {"sandbox": {"mode": mode}}}, "tools": {"sandbox": {"tools": lists}}});
    assert!(missing(&home, config("non-main", json!({}))).is_empty());
    assert!(missing(&home, config("all", json!({"alsoAllow": ["p"]}))).is_empty());
    assert!(missing(&home, config("all", json!({"allow": []}))).is_empty());
    assert_eq!(missing(&home, config("all", json!({}))), ["p t hidden-by-sandbox"]);
    assert!(home.why("t")["fixes"][0]["description"].as_str().unwrap().contains("tools.sandbox.tools.alsoAllow"));
}

#[test]
fn why_knows_core_tools_groups_and_servers() {
    let home = Home::new();
    home.add(GLOBAL, "finder", json!({"contracts": {"webSearchProviders": ["find"]}}));
    let servers = json!({"docs": {"command": "x"}, "old": {"command": "x", "enabled": false}});
    let tools = json!({"web": {"search": {"provider": "find"}}, "deny": ["group:runtime", "docs__drop"]});
    home.set_config(json!({"tools": tools, "mcp": {"servers": servers}}));
    assert_eq!(home.why("web_search")["also"], json!(["finder"]));
    for (name, code) in [
        ("web_search", "core-tool"),
        ("bash", "tool-denied"),
        ("group:web", "core-tool"),
        ("docs", "mcp-server"),
        ("docs__drop", "tool-denied"),
        ("old__read", "tool-switched-off"),
    ] {
        assert_eq!(home.why(name)["cause"]["code"], code, "{name}");
    }
}

#[test]
fn a_typo_in_a_tool_list_is_a_finding() {
    let home = with_tools(&[("p", &["ledger_add"])]);
    home.set_config(json!({"tools": {"alsoAllow": ["ledger_ad", "group:wbe", "p", "bash", "web_*", "srv__x"]}}));
    let findings = home.ask(json!({"op": "check"}))["findings"].take();
    let typos: Vec<_> = rows(&findings, &["code", "help"]).into_iter().filter(|row| row.starts_with("tool-")).collect();
    assert_eq!(typos, ["tool-unknown did you mean `ledger_add`?", "tool-unknown did you mean `group:web`?"]);
}

#[test]
fn a_diff_sees_the_cores_tools() {
    let home = Home::new();
    let answer = home.ask(json!({"op": "diff", "set": {"tools.deny": ["group:web"]}}));
    assert_eq!(answer["lost"]["tools"], json!(["web_fetch", "web_search"]));
}
