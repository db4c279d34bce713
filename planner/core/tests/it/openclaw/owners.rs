use serde_json::{Value, json};

use crate::openclaw::home::*;

/// `pluginIds`, then `effective`.
fn owners(home: &Home, contract: &str, id: Option<&str>) -> Value {
    let answer = home.ask(json!({"op": "owners", "contract": contract, "id": id}));
    json!([answer["pluginIds"], answer["effective"]])
}

#[test]
fn the_bundled_executor_survives_all_but_a_deny() {
    let home = Home::new();
    [(BUNDLED, "own"), (GLOBAL, "other")]
        .iter()
        .for_each(|(parent, id)| home.add(parent, id, json!({"contracts": {"codeModeExecutors": ["quickjs"]}})));
    for (plugins, expected) in [
        (json!({"enabled": false}), json!([["own"], ["own"]])),
        (json!({"allow": ["absent"]}), json!([[], ["own"]])),
        (json!({"deny": ["own"]}), json!([["other"], ["other"]])),
    ] {
        home.set_config(json!({"plugins": plugins}));
        assert_eq!(owners(&home, "codeModeExecutors", None), expected, "{plugins}");
    }
}

#[test]
fn trusted_contracts_need_the_users_choice_or_the_bundle() {
    let home = Home::new();
    let contracts = json!({"trustedToolPolicies": ["budget"], "agentToolResultMiddleware": ["openclaw"], "embeddedExtensionFactories": ["codex-app-server"]});
    [(BUNDLED, "a"), (GLOBAL, "b"), (GLOBAL, "c")]
        .iter()
        .for_each(|(parent, id)| home.add(parent, id, json!({"contracts": contracts})));
    home.add(
        GLOBAL,
        "d",
        json!({"contracts": {"gatewayMethodDispatch": ["anything"], "memoryEmbeddingProviders": ["x"]}}),
    );
    home.set_config(json!({"plugins": {"entries": {"b": {"enabled": true}}}}));
    assert_eq!(owners(&home, "trustedToolPolicies", Some("budget")), json!([["a", "b", "c"], ["a", "b"]]));
    assert_eq!(owners(&home, "agentToolResultMiddleware", None)[1], json!(["a", "b"]));
    assert_eq!(owners(&home, "embeddedExtensionFactories", None)[1], json!(["a"]));
    assert_eq!(owners(&home, "gatewayMethodDispatch", None), json!([["d"], []]));
    assert_eq!(owners(&home, "memoryEmbeddingProviders", None), json!([[], []]));
}

#[test]
fn a_speech_providers_own_id_outranks_an_alias() {
    let home = Home::new();
    home.add(BUNDLED, "a", json!({"contracts": {"speechProviders": ["first", "shared", "Nick"]}}));
    home.add(BUNDLED, "b", json!({"contracts": {"speechProviders": ["shared"]}}));
    assert_eq!(owners(&home, "speechProviders", Some("shared")), json!([["a", "b"], ["b"]]));
    assert_eq!(owners(&home, "speechProviders", Some("nick")), json!([[], ["a"]]));
}

#[test]
fn an_unknown_contract_counts_only_on_a_later_host() {
    let home = Home::new();
    home.add(GLOBAL, "a", json!({"contracts": {"teleporters": ["x"]}}));
    assert_eq!(owners(&home, "teleporters", None), json!([[], []]));
    home.set_host_version("2027.1.1");
    assert_eq!(owners(&home, "teleporters", Some("x")), json!([["a"], ["a"]]));
}

#[test]
fn the_decision_picker() {
    let home = Home::new();
    home.set_host_version("2026.10.1");
    let model = |provider: &str, id: &str, name: &str, capabilities: Value| json!({"provider": provider, "id": id, "name": name, "capabilities": capabilities});
    let models = [
        model(
            "on",
            "fast",
            "First",
            json!({"questionTypes": ["score", "score"], "maxQuestions": 0, "confidence": "none"}),
        ),
        model("on", "fast", "Second", Value::Null),
        model("on", "slow", "Slow", json!({"questionTypes": ["essay"]})),
        model("foreign", "x", "Not owned", Value::Null),
    ];
    home.add(GLOBAL, "a", json!({"contracts": {"decisionProviders": ["on"]}, "decisionModels": models}));
    let models = [model("off", "saved", "Saved", Value::Null), model("off", "other", "Other", Value::Null)];
    home.add(GLOBAL, "b", json!({"contracts": {"decisionProviders": ["off"]}, "decisionModels": models}));
    home.set_config(json!({"plugins": {"deny": ["b"]}, "agents": {"defaults": {"decisionModel": "off/saved"}}}));
    assert_eq!(
        rows(
            &home.ask(json!({"op": "owners", "contract": "decisionModels"}))["models"],
            &["model", "name", "available", "capabilities"]
        ),
        [
            r#"on/fast First true {"questionTypes":["score"],"confidence":"none"}"#,
            "on/slow Slow true null",
            "off/saved Saved false null"
        ]
    );
}

#[test]
fn a_generation_provider_is_available_by_its_signals() {
    let home = Home::new();
    let metadata = json!({"draw": {"configSignals": [{"rootPath": "draw", "required": ["url"]}]}});
    home.add(
        GLOBAL,
        "a",
        json!({"contracts": {"imageGenerationProviders": ["draw"]}, "imageGenerationProviderMetadata": metadata}),
    );
    let available =
        || home.ask(json!({"op": "owners", "contract": "imageGenerationProviders"}))["owners"][0]["available"].clone();
    assert_eq!(available(), "unknown");
    home.set_config(json!({"draw": {"url": "x"}}));
    assert_eq!(available(), "yes");
}

#[test]
fn check_and_diff_agree_on_what_the_config_uses() {
    for (contract, config) in [
        ("speechProviders", json!({"tts": {"provider": "acme"}})),
        ("realtimeVoiceProviders", json!({"talk": {"realtime": {"provider": "acme"}}})),
        ("webFetchProviders", json!({"tools": {"web": {"fetch": {"provider": "acme"}}}})),
        (
            "imageGenerationProviders",
            json!({"agents": {"defaults": {"mediaModels": {"image": {"primary": "acme/a"}}}}}),
        ),
        (
            "speechProviders",
            json!({"agents": {"ownership": "explicit", "entries": {"a": {"model": "acme/a"}, "b": {"model": "acme/a"}}}}),
        ),
    ] {
        let home = Home::new();
        home.add(
            BUNDLED,
            "acme",
            json!({"enabledByDefault": true, "providers": ["acme"], "contracts": {contract: ["acme"]}}),
        );
        home.set_config(config.clone());
        let denial = json!({"op": "diff", "set": {"plugins.deny": ["acme"]}});
        let answer = home.ask(denial);
        assert_eq!(rows(&answer["losses"], &["pluginId", "cause/code"]), ["acme owner-off"], "{config}");
        assert_eq!(answer["findings"], json!([]), "{config}");
        assert!(
            rows(&home.ask(json!({"op": "allowlist"}))["kept"], &["pluginId"]).contains(&"acme".to_owned()),
            "{config}"
        );

        let mut denying = config;
        denying["plugins"]["deny"] = json!(["acme"]);
        home.set_config(denying);
        let found = rows(&home.ask(json!({"op": "check"}))["findings"], &["code", "pluginId"]);
        assert_eq!(found.iter().filter(|row| *row == "owner-off acme").count(), 1, "{found:?}");
    }
}
