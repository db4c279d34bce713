use proptest::prelude::*;
use serde_json::{Value, json};

use crate::openclaw::home::*;

const NOTHING: [&str; 0] = [];

fn enabling(id: &str) -> Value {
    json!({"plugins": {"entries": {id: {"enabled": true}}}})
}

/// The plugin's state, and the code of what decided it.
fn verdict(home: &Home, id: &str) -> String {
    rows(&json!([home.why(id)]), &["state", "cause/code"]).concat()
}

#[test]
fn each_kind_of_setting_starts_its_bundled_owner() {
    let contract = |key: &str| json!({"contracts": {key: ["acme"]}});
    let defaults = |settings: Value| json!({"agents": {"defaults": settings}});
    let agent = |settings: Value| json!({"agents": {"entries": {"main": settings}}});
    let cases = [
        (json!({"channels": ["acme"]}), json!({"channels": {"acme": {"token": "x"}}}), "configured-channel"),
        (
            json!({"providers": ["acme"]}),
            defaults(json!({"model": {"fallbacks": ["ACME/m"]}})),
            "configured-model-provider",
        ),
        (
            json!({"cliBackends": ["acme"]}),
            defaults(json!({"models": {"x/m": {"agentRuntime": {"id": "acme"}}}})),
            "configured-agent-harness",
        ),
        (
            json!({"activation": {"onAgentHarnesses": ["codex"]}}),
            defaults(json!({"model": "openai/gpt-5.5"})),
            "configured-agent-harness",
        ),
        (
            json!({"activation": {"onConfigPaths": ["acme.*.on"]}}),
            json!({"acme": [{"on": 1}]}),
            "activation-config-path-hint",
        ),
        (contract("speechProviders"), json!({"talk": {"providers": {"acme": {}}}}), "configured-speech-provider"),
        (
            contract("speechProviders"),
            json!({"channels": {"x": {"accounts": {"a": {"tts": {"provider": "acme"}}}}}}),
            "configured-speech-provider",
        ),
        (
            contract("speechProviders"),
            agent(json!({"tts": {"persona": "P", "personas": {"p": {"provider": "acme"}}}})),
            "configured-speech-provider",
        ),
        (
            contract("realtimeVoiceProviders"),
            json!({"talk": {"realtime": {"provider": "acme"}}}),
            "configured-voice-provider",
        ),
        (
            contract("realtimeTranscriptionProviders"),
            defaults(json!({"voiceModel": "acme/m"})),
            "configured-voice-provider",
        ),
        (
            contract("webSearchProviders"),
            json!({"tools": {"web": {"search": {"provider": "acme"}}}}),
            "configured-web-search-provider",
        ),
        (
            contract("videoGenerationProviders"),
            defaults(json!({"mediaModels": {"video": "acme/m"}})),
            "configured-generation-provider",
        ),
        (
            contract("embeddingProviders"),
            agent(json!({"memory": {"search": {"fallback": "acme"}}})),
            "configured-embedding-provider",
        ),
        (contract("decisionProviders"), agent(json!({"decisionModel": "acme/m"})), "configured-decision-provider"),
        (
            contract("workerProviders"),
            json!({"cloudWorkers": {"profiles": {"p": {"provider": "acme"}}}}),
            "configured-worker-provider",
        ),
        (json!({"kind": "memory"}), json!({"plugins": {"slots": {"memory": "p"}}}), "memory-slot"),
        (
            json!({"kind": "context-engine"}),
            json!({"plugins": {"slots": {"contextEngine": "p"}}}),
            "context-engine-slot",
        ),
        (json!({}), json!({"plugins": {"entries": {"p": {"hooks": {"timeoutMs": 5}}}}}), "hook-policy"),
    ];
    for (mut manifest, config, reason) in cases {
        let home = Home::new();
        manifest["enabledByDefault"] = true.into();
        home.add(BUNDLED, "p", manifest);
        assert!(home.startup().is_empty(), "{reason}");
        assert_eq!(home.startup_with(config.clone()), [format!("p {reason}")], "{config}");
        let plan = home.ask(json!({"op": "plan", "trigger": {"kind": "startup"}}));
        assert!(plan["entries"][0]["evidence"][0]["line"].is_u64(), "{plan}");
    }
}

#[test]
fn an_installed_plugin_starts_only_by_the_users_own_choice() {
    let home = Home::new();
    home.add(GLOBAL, "p", json!({"activation": {"onStartup": true}, "enabledByDefault": true, "providers": ["acme"]}));
    assert!(home.startup().is_empty());
    assert_eq!(verdict(&home, "p"), "on-demand not-explicitly-enabled");
    home.set_config(json!({"agents": {"defaults": {"model": "acme/m"}}}));
    let plan = home.ask(json!({"op": "plan", "trigger": {"kind": "startup"}}));
    assert_eq!((&plan["pluginIds"], &plan["autoEnabled"]), (&json!([]), &json!(["p"])));
    assert_eq!(home.startup_with(json!({"plugins": {"allow": ["acme"]}})), ["p activation-startup-hint"]);
}

#[test]
fn a_model_that_the_core_speaks_needs_no_plugin() {
    let home = Home::new();
    let catalog = json!({"providers": {"acme": {"api": "openai-completions", "baseUrl": "https://acme.example/v1", "models": [{"id": "m"}]}}});
    home.add(BUNDLED, "p", json!({"providers": ["acme"], "modelCatalog": catalog}));
    let using = |model: &str, providers: Value| {
        home.startup_with(json!({"agents": {"defaults": {"model": model}}, "models": {"providers": providers}}))
    };
    assert_eq!(using("acme/M", json!({})), NOTHING);
    assert_eq!(verdict(&home, "p"), "on-demand no-startup-hint");
    assert_eq!(using("acme/unlisted", json!({})), ["p configured-model-provider"]);
    assert_eq!(using("acme/m", json!({"acme": {"baseUrl": "https://proxy.example"}})), ["p configured-model-provider"]);
    assert_eq!(using("acme/unlisted", json!({"acme": {"api": "openai-responses"}})), NOTHING);
}

#[test]
fn codex_runs_only_plain_official_routes() {
    let home = Home::new();
    home.add(BUNDLED, "codex", json!({"activation": {"onAgentHarnesses": ["codex"]}}));
    let with = |model: Value, provider: Value| {
        let defaults = json!({"model": "openai/gpt-5.5", "models": {"openai/gpt-5.5": model}});
        home.startup_with(json!({"agents": {"defaults": defaults}, "models": {"providers": {"openai": provider}}}))
    };
    assert_eq!(
        with(json!({"params": {"thinking": "high"}}), json!({"baseUrl": "https://api.openai.com/v1"})),
        ["codex configured-agent-harness"]
    );
    let others = [
        (json!({"params": {"temperature": 1}}), json!({})),
        (json!({"agentRuntime": {"id": "openclaw"}}), json!({})),
        (json!({}), json!({"baseUrl": "https://proxy.example/v1"})),
        (json!({}), json!({"api": "openai-completions"})),
    ];
    for (model, provider) in others {
        assert_eq!(with(model.clone(), provider.clone()), NOTHING, "{model} {provider}");
        assert_eq!(verdict(&home, "codex"), "disabled bundled-off-by-default");
    }
}

#[test]
fn the_memory_sidecar_starts_while_it_is_not_enabled() {
    let home = Home::new();
    home.add(BUNDLED, "memory-core", json!({"kind": "memory"}));
    home.add(GLOBAL, "mine", json!({"kind": "memory"}));
    assert_eq!(
        home.startup_with(json!({"plugins": {"slots": {"memory": "mine"}}})),
        ["memory-core memory-dreaming-sidecar", "mine memory-slot"]
    );
    assert_eq!(
        rows(&home.list()["plugins"], &["id", "enabled", "state"]),
        ["memory-core false starts", "mine true starts"]
    );
    let entries = json!({"mine": {"config": {"dreaming": {"enabled": false}}}});
    assert_eq!(
        home.startup_with(json!({"plugins": {"slots": {"memory": "mine"}, "entries": entries}})),
        ["mine memory-slot"]
    );
}

#[test]
fn a_preferred_channel_plugin_displaces_the_bundled_one() {
    let home = Home::new();
    home.add(BUNDLED, "old", json!({"channels": ["pager"]}));
    home.add(
        GLOBAL,
        "new",
        json!({"channels": ["pager"], "channelConfigs": {"pager": {"schema": {}, "preferOver": ["old"]}}}),
    );
    let mut config = enabling("new");
    config["channels"] = json!({"pager": {"token": "x"}});
    assert_eq!(home.startup_with(config), ["new configured-channel"]);
    assert!(home.why("old")["cause"]["message"].as_str().unwrap().contains("`new` is preferred"));
}

#[test]
fn an_unreadable_load_path_switches_auto_enable_off() {
    let home = Home::new();
    home.add(BUNDLED, "p", json!({"providers": ["acme"]}));
    let model = json!({"defaults": {"model": "acme/m"}});
    assert_eq!(home.startup_with(json!({"agents": model})), ["p configured-model-provider"]);
    assert!(home.startup_with(json!({"agents": model, "plugins": {"load": {"paths": ["~/gone"]}}})).is_empty());
    assert_eq!(verdict(&home, "p"), "disabled bundled-off-by-default");
    assert_eq!(rows(&home.list()["diagnostics"], &["code"]), ["load-path-unreadable"]);
}

#[test]
fn ambient_channels_start_an_allowed_plugin_from_a_variable() {
    let mut home = Home::new();
    home.add(GLOBAL, "discord", json!({"channels": ["discord"]}));
    home.set_variable("DISCORD_BOT_TOKEN", "x");
    assert!(home.startup_with(json!({"plugins": {"allow": ["discord"]}})).is_empty());
    home.options.ambient_channels = true;
    assert_eq!(home.startup(), ["discord configured-channel"]);
}

#[test]
fn later_releases_add_storage_providers_and_lone_files() {
    let home = Home::new();
    home.add(BUNDLED, "bucket", json!({"contracts": {"storageProviders": ["s3", "filesystem"]}}));
    home.add(GLOBAL, "outside", json!({"contracts": {"storageProviders": ["s3"]}}));
    home.write("home/script.js", "");
    let config = |provider: &str, deny: &[&str]| {
        let plugins =
            json!({"deny": deny, "load": {"paths": ["~/script.js"]}, "entries": {"script": {"enabled": true}}});
        json!({"storage": {"locations": {"main": {"provider": provider}}}, "plugins": plugins})
    };
    assert!(home.startup_with(config("s3", &[])).is_empty());
    home.set_host_version("2026.10.1");
    assert_eq!(home.startup(), ["script manifestless-file", "bucket configured-storage-provider"]);
    assert!(home.list()["host"]["note"].as_str().unwrap().contains("rules of 2026.9.6"));
    assert_eq!(home.startup_with(config("filesystem", &[])), ["script manifestless-file"]);
    assert_eq!(home.startup_with(config("s3", &["bucket"])), ["script manifestless-file"]);
}

const PATTERNS: [&str; 6] = ["a", "a.b", "a.*", "*.b", "c.0", "c.*.b"];

fn setting() -> impl Strategy<Value = Value> {
    let leaf = prop::sample::select(vec![json!(true), json!(false), json!({}), json!({"enabled": false})]);
    leaf.prop_recursive(2, 4, 1, |inner| {
        prop_oneof![inner.clone().prop_map(|value| json!({"b": value})), inner.prop_map(|value| json!([value]))]
    })
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_config_path_plan_is_the_startup_entries_with_that_label(
        plugins in prop::collection::vec((prop::sample::select(&[BUNDLED, GLOBAL, WORKSPACE][..]), prop::sample::subsequence(&PATTERNS[..], 0..3), any::<bool>(), 0..4usize), 1..6),
        (a, c) in (setting(), setting()),
    ) {
        let home = Home::new();
        let mut config = json!({"a": a, "c": c, "plugins": {"deny": []}});
        for (number, (parent, patterns, has_channel, policy)) in plugins.into_iter().enumerate() {
            let id = format!("p{number}");
            home.add(parent, &id, json!({"activation": {"onConfigPaths": patterns}, "channels": Vec::from_iter(has_channel.then_some(&id))}));
            match policy {
                0 => config["plugins"]["deny"].as_array_mut().unwrap().push(id.into()),
                1 => {}
                _ => config["plugins"]["entries"][id] = json!({"enabled": true}),
            }
        }
        let labelled = home.startup_with(config).into_iter().filter(|entry| entry.contains("activation-config-path-hint"));
        let expected: Vec<_> = labelled.map(|entry| entry.split(' ').next().unwrap().to_owned()).collect();
        let plan = |path: Value| home.ask(json!({"op": "plan", "trigger": {"kind": "configPath", "path": path}}))["pluginIds"].clone();
        prop_assert_eq!(plan(Value::Null), json!(expected));
        prop_assert!(strings(&plan("a.b".into())).iter().all(|id| expected.iter().any(|known| known == id)));
    }
}

#[test]
fn a_config_path_matches_patterns_at_above_and_below_it() {
    let home = Home::new();
    for (id, pattern) in [("above", "a"), ("at", "a.*"), ("below", "a.b.c"), ("beside", "a.x")] {
        home.add(BUNDLED, id, json!({"activation": {"onConfigPaths": [pattern]}}));
    }
    home.set_config(json!({"a": {"b": {"c": 1}, "x": 1}}));
    assert_eq!(
        home.ask(json!({"op": "plan", "trigger": {"kind": "configPath", "path": "a.b"}}))["pluginIds"],
        json!(["above", "at", "below"])
    );
}

#[test]
fn config_paths_see_the_agents_as_openclaw_rewrites_them() {
    let home = Home::new();
    for (id, pattern) in [("keyed", "agents.entries.main"), ("listed", "agents.list"), ("talker", "talk")] {
        home.add(GLOBAL, id, json!({"activation": {"onConfigPaths": [pattern]}}));
    }
    let started =
        |agents| home.startup_with(json!({"agents": agents, "plugins": {"allow": ["keyed", "listed", "talker"]}}));
    assert_eq!(started(json!({})), ["keyed activation-config-path-hint"]);
    assert_eq!(
        started(json!({"list": [{"id": "a", "default": true}, {"id": "b"}]})),
        ["talker activation-config-path-hint"]
    );
}
