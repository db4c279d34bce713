//! Each lint, on an installation that has its fault and on the nearest one that has not.

use std::path::MAIN_SEPARATOR;

use plugplan_cases::codes::noted;
use plugplan_planner::protocol::{CheckAnswer, CheckRequest};
use plugplan_planner::testing::InMemory;
use plugplan_planner::{Answer, Diagnostic, Level, Request};
use serde_json::{Value, json};

const FOLDER: &str = ".openclaw/extensions/a";

fn check_paths(installation: &InMemory, paths: &[&str]) -> CheckAnswer {
    let request = CheckRequest { paths: paths.iter().map(|path| (*path).to_owned()).collect(), release: None };
    match noted(installation.open().answer(&Request::Check(request)).unwrap()).answer {
        Answer::Check(answer) => answer,
        other => panic!("{other:?}"),
    }
}

fn check(installation: &InMemory) -> CheckAnswer {
    check_paths(installation, &[])
}

fn merged(mut base: Value, more: Value) -> Value {
    json_patch::merge(&mut base, &more);
    base
}

/// A sound plugin `a` that is switched on, with `manifest` and `config` merged into it.
fn with(manifest: Value, config: Value) -> InMemory {
    InMemory::new()
        .plugin(merged(json!({"id": "a", "activation": {"onStartup": true}}), manifest))
        .config(merged(json!({"gateway": {"mode": "local"}, "plugins": {"entries": {"a": {"enabled": true}}}}), config))
}

fn manifest(manifest: Value) -> InMemory {
    with(manifest, json!({}))
}

fn config(config: Value) -> InMemory {
    with(json!({}), config)
}

fn file(name: &str, contents: &str) -> InMemory {
    manifest(json!({})).file(format!("{FOLDER}/{name}"), contents)
}

fn lazy(id: &str, more: Value) -> Value {
    merged(json!({"id": id, "activation": {"onStartup": false, "onCommands": ["go"]}}), more)
}

/// `faulty` gets a finding with this level and code, whose message or help has `words`. `sound` gets no finding at all.
#[track_caller]
fn lint(level: Level, code: &str, words: &str, faulty: InMemory, sound: InMemory) -> Diagnostic {
    let answer = check(&sound);
    assert_eq!((answer.boots, answer.findings, answer.releases), (true, Vec::new(), Vec::new()));
    let CheckAnswer { findings, .. } = check(&faulty);
    assert!(findings.iter().all(|finding| finding.help.is_some()), "{findings:#?}");
    let says_it = |finding: &Diagnostic| {
        format!("{} {:?}", finding.message, finding.help).replace(MAIN_SEPARATOR, "/").contains(words)
    };
    let found =
        findings.iter().find(|finding| finding.code.as_str() == code && finding.level == level && says_it(finding));
    found.unwrap_or_else(|| panic!("{findings:#?}")).clone()
}

macro_rules! lints {
    ($($name:ident: $level:ident $code:literal $words:literal, $faulty:expr, $sound:expr;)*) => {
        $(#[test]
        fn $name() {
            lint(Level::$level, $code, $words, $faulty, $sound);
        })*
    };
}

fn channel_plugin() -> Value {
    json!({"channels": ["pager"], "channelConfigs": {"pager": {"schema": {}}}})
}

fn withdrawing(when: Value) -> Value {
    let rule = merged(json!({"provider": "p", "model": "old"}), json!({"when": when}));
    json!({"providers": ["p"], "modelCatalog": {"suppressions": [rule]}})
}

fn media_secret(enabled: bool) -> Value {
    let request = json!({"tls": {"ca": {"source": "file", "provider": "vault", "id": "/ca"}}});
    json!({"tools": {"media": {"audio": {"enabled": enabled, "request": request}}}})
}

fn nested(depth: usize) -> InMemory {
    let known = r#""id": "a", "configSchema": {}, "activation": {"onStartup": true}"#;
    file("openclaw.plugin.json", &format!(r#"{{{known}, "_x": {}{}}}"#, "[".repeat(depth), "]".repeat(depth)))
}

fn speaker(config: Value) -> InMemory {
    let config = merged(json!({"tts": {"provider": "acme"}}), config);
    with(json!({"contracts": {"speechProviders": ["acme"]}}), config)
}

lints! {
    a_planning_value_of_the_wrong_type: Warning "value-dropped" "true or false",
        manifest(json!({"activation": {"onStartup": "true"}})), manifest(json!({}));
    another_value_of_the_wrong_type: Warning "value-dropped" "`skills`: it must be a list of strings",
        manifest(json!({"skills": "./skills"})), manifest(json!({"skills": ["./skills"]}));
    an_object_that_lacks_a_member: Warning "value-dropped" "`commandName`",
        manifest(json!({"qaRunners": [{"description": "x"}]})), manifest(json!({"qaRunners": [{"commandName": "x"}]}));
    a_harmless_drop: Note "value-dropped" "runtime-slash",
        manifest(json!({"commandAliases": [{"name": "x", "kind": "cli"}]})), manifest(json!({"commandAliases": ["x"]}));
    a_group_of_an_unknown_property: Warning "value-dropped" "all of `configGroups`",
        manifest(json!({"configGroups": [{"id": "g", "title": "G", "properties": ["x"]}]})),
        manifest(json!({"configGroups": [{"id": "g", "title": "G", "properties": ["x"]}], "configSchema": {"properties": {"x": {}}}}));
    a_misspelt_hint: Warning "key-misspelt" "`onStartup`",
        manifest(json!({"activation": {"onStartup": null, "onStartUp": true}})), manifest(json!({}));
    a_misspelt_contract: Warning "key-misspelt" "`tools`",
        manifest(json!({"contracts": {"tool": ["t"]}})), manifest(json!({"contracts": {"tools": ["t"]}}));
    a_key_above_its_block: Warning "key-misplaced" "`contracts.tools`",
        manifest(json!({"tools": ["t"]})), manifest(json!({"contracts": {"tools": ["t"]}}));
    a_key_in_a_block: Warning "key-misplaced" "`providers`",
        manifest(json!({"contracts": {"providers": ["p"]}})), manifest(json!({"providers": ["p"]}));
    a_foreign_key: Note "key-unknown" "`colour`",
        manifest(json!({"colour": "x"})), manifest(json!({"$schema": "x", "_note": "x", "author": "x", "homepage": "x"}));
    an_unknown_contract: Warning "key-unknown" "`contracts.teleporters`",
        manifest(json!({"contracts": {"teleporters": ["t"]}})),
        manifest(json!({"contracts": {"teleporters": ["t"]}})).host_version("2027.1.1");
    a_later_contract: Note "key-unknown" "later releases",
        manifest(json!({"contracts": {"storageProviders": ["s"]}})),
        manifest(json!({"contracts": {"storageProviders": ["s"]}})).host_version("2027.1.1");
    a_retired_key: Warning "key-retired" "setup.providers",
        manifest(json!({"providerAuthEnvVars": {"p": ["KEY"]}})),
        manifest(json!({"setup": {"providers": [{"id": "p", "envVars": ["KEY"]}]}}));
    a_repeated_key: Warning "key-duplicate" "line 2",
        file("openclaw.plugin.json", "{id: 'a', configSchema: {}, activation: {},\nactivation: {onStartup: true}}"),
        file("openclaw.plugin.json", "\u{feff}// ok\r\n{id: 'a', configSchema: {}, activation: {onStartup: true},}");
    metadata_of_an_undeclared_tool: Warning "undeclared-id" "did you mean `search`",
        manifest(json!({"contracts": {"tools": ["search"]}, "toolMetadata": {"Search": {"optional": true}}})),
        manifest(json!({"contracts": {"tools": ["search"]}, "toolMetadata": {"search": {"optional": true}}}));
    a_catalog_of_an_undeclared_provider: Warning "undeclared-id" "`providers`",
        manifest(json!({"modelCatalog": {"providers": {"p": {}}}})),
        manifest(json!({"providers": ["P"], "modelCatalog": {"providers": {"p": {}}}}));
    no_startup_hint: Note "no-startup-hint" "onStartup",
        manifest(json!({"activation": {"onStartup": null, "onCommands": ["go"]}})), manifest(lazy("a", json!({})));
    nothing_activates_it: Warning "never-activated" "never runs",
        manifest(json!({"activation": {"onStartup": false}})),
        manifest(json!({"activation": {"onStartup": false}, "skills": ["skills"]}));
    only_its_skills_count: Note "never-activated" "`skills`",
        manifest(json!({"activation": null, "skills": ["skills"]})), manifest(json!({"skills": ["skills"]}));
    a_field_for_bundled_plugins: Note "bundled-only" "enabledByDefault",
        manifest(json!({"enabledByDefault": true})),
        manifest(json!({"enabledByDefault": false})).bundled_plugin(lazy("b", json!({"enabledByDefault": true})));
    capitals_in_the_id: Warning "id-has-capitals" "`big`",
        config(json!({})).plugin(lazy("Big", json!({}))), config(json!({})).plugin(lazy("big", json!({})));
    a_channel_with_no_schema: Warning "channel-config-missing" "pager",
        manifest(json!({"channels": ["pager"]})), manifest(channel_plugin());
    an_invalid_schema: Error "schema-invalid" "configSchema.type",
        manifest(json!({"configSchema": {"type": "dict"}})), manifest(json!({"configSchema": {"type": "object"}}));
    an_invalid_channel_schema: Error "schema-invalid" "channelConfigs.pager.schema.required",
        manifest(merged(channel_plugin(), json!({"channelConfigs": {"pager": {"schema": {"required": 1}}}}))),
        manifest(channel_plugin());
    a_flood_of_faults: Warning "too-many-findings" "first 100",
        manifest(json!({"skills": vec![0; 10_000]})), manifest(json!({"skills": vec!["s"; 10_000]}));
    nesting_past_the_limit: Warning "manifest-too-deep" "skipped", nested(50_000), nested(100);
    a_missing_entry: Error "entry-missing" "dist/index.js",
        file("package.json", r#"{"openclaw": {"extensions": ["dist/index.js"]}}"#),
        file("package.json", r#"{"openclaw": {"extensions": ["index.js"]}}"#);
    a_rejection_that_openclaw_only_warns_of: Error "host-too-old" "2099",
        file("package.json", r#"{"openclaw": {"install": {"minHostVersion": ">=2099.1.1"}}}"#),
        file("package.json", r#"{"openclaw": {"install": {"minHostVersion": ">=2026.1.1"}}}"#);
    a_refusal_behind_a_missing_entry: Error "manifest-schema-missing" "configSchema",
        config(json!({})).file(".openclaw/extensions/b/openclaw.plugin.json", "{id: 'b'}"), config(json!({}));
    no_entry_at_all: Error "no-entry" "index.js",
        config(json!({})).file(".openclaw/extensions/b/openclaw.plugin.json", "{id: 'b', configSchema: {}}"),
        config(json!({})).file(".openclaw/extensions/b/readme.txt", "");
    a_package_with_a_bom: Warning "package-ignored" "byte order mark",
        file("package.json", "\u{feff}{}"), file("package.json", "{}");
    a_package_with_a_comment: Warning "package-ignored" "comment",
        file("package.json", "{/* x */}"), file("package.json", "{}");
    a_command_in_the_allowlist: Warning "plugin-unknown" "`go` is a command of the plugin `a`",
        with(json!({"commandAliases": ["go"]}), json!({"plugins": {"allow": ["a", "go"]}})),
        config(json!({"plugins": {"allow": [" A "]}}));
    a_package_in_the_denylist: Warning "plugin-unknown" "is a package of the plugin `a`",
        config(json!({"plugins": {"deny": ["@x/y"]}})).file(format!("{FOLDER}/package.json"), r#"{"name": "@x/y"}"#),
        config(json!({"plugins": {"deny": ["b"]}})).plugin(lazy("b", json!({})));
    an_entry_of_a_missing_plugin: Warning "plugin-unknown" "plugin @openclaw/discord",
        config(json!({"plugins": {"entries": {"discord": {"enabled": true}}}})),
        config(json!({"plugins": {"entries": {"discord": {"enabled": false}}}}));
    a_slot_of_the_wrong_kind: Warning "slot-wrong-kind" "memory",
        with(json!({"kind": "context-engine"}), json!({"plugins": {"slots": {"memory": "a"}}})),
        with(json!({"kind": "memory"}), json!({"plugins": {"slots": {"memory": "a"}}}));
    a_missing_context_engine: Warning "owner-missing" "`gone`",
        config(json!({"plugins": {"slots": {"contextEngine": "gone"}}})),
        config(json!({"plugins": {"slots": {"contextEngine": "legacy"}}}));
    a_model_of_no_plugin: Warning "owner-missing" "model provider `acme`",
        config(json!({"agents": {"defaults": {"model": "acme/big"}}})),
        config(json!({"agents": {"defaults": {"model": "acme/big"}}, "models": {"providers": {"acme": {"baseUrl": "http://localhost", "models": []}}}}));
    a_speech_provider_of_no_plugin: Warning "owner-missing" "speech provider `acme`",
        config(json!({"tts": {"provider": "acme"}})), speaker(json!({}));
    a_channel_of_no_plugin: Warning "owner-missing" "channel `discord`",
        config(json!({"channels": {"discord": {"token": "x"}}})),
        config(json!({"channels": {"discord": {"token": "x", "enabled": false}}}));
    a_provider_whose_owner_is_denied: Warning "owner-off" "denylist",
        speaker(json!({"plugins": {"deny": ["a"]}})), speaker(json!({}));
    a_channel_whose_owner_is_not_chosen: Warning "owner-off" "enables or allows it by name",
        with(channel_plugin(), json!({"channels": {"pager": {"x": 1}}, "plugins": null})),
        with(channel_plugin(), json!({"channels": {"pager": {"x": 1}}}));
    an_unset_variable_in_policy: Warning "variable-unset" "`WHO`",
        config(json!({"plugins": {"allow": ["a", "${WHO}"]}})),
        config(json!({"plugins": {"allow": ["${WHO}"]}, "messages": {"responsePrefix": "${UNSET}"}})).variable("WHO", "a");
    a_shadowed_copy: Warning "shadowed" "bundled copy",
        config(json!({})).bundled_plugin(lazy("a", json!({}))), config(json!({})).bundled_plugin(lazy("b", json!({})));
    switched_on_and_denied: Warning "enabled-but-off" "denylist",
        config(json!({"plugins": {"deny": ["a"]}})), config(json!({"plugins": {"deny": ["a"], "entries": null}}));
    installed_and_never_enabled: Warning "never-loads" "must also enable it by name",
        config(json!({"plugins": null})), config(json!({}));
    a_memory_plugin_outside_the_slot: Warning "never-loads" "plugins.slots.memory",
        manifest(json!({"kind": "memory"})), with(json!({"kind": "memory"}), json!({"plugins": {"slots": {"memory": "a"}}}));
    a_startup_hint_that_is_not_heeded: Warning "not-started" "asks to start",
        with(json!({"commandAliases": ["go"]}), json!({"plugins": null})),
        with(lazy("a", json!({})), json!({"plugins": null}));
    a_missing_requirement: Warning "dependency-unmet" "not installed",
        manifest(json!({"requiresPlugins": ["b"]})), manifest(json!({"requiresPlugins": ["b"]})).plugin(lazy("b", json!({})));
    a_cycle_of_requirements: Note "dependency-cycle" "cycle",
        manifest(json!({"requiresPlugins": ["b"]})).plugin(lazy("b", json!({"requiresPlugins": ["a"]}))),
        manifest(json!({"requiresPlugins": ["b"]})).plugin(lazy("b", json!({})));
    two_owners_of_one_tool: Warning "tool-conflict" "`t`",
        manifest(json!({"contracts": {"tools": ["t"]}})).plugin(lazy("b", json!({"contracts": {"tools": ["t"]}}))),
        manifest(json!({"contracts": {"tools": ["t"]}})).plugin(lazy("b", json!({"contracts": {"tools": ["u"]}})));
    a_policy_value_of_the_wrong_type: Error "config-type" "list of strings",
        config(json!({"plugins": {"allow": "a"}})), config(json!({"plugins": {"allow": ["a"]}}));
    a_misspelt_policy_key: Error "config-unknown-key" "`allow`",
        config(json!({"plugins": {"alow": ["a"]}})), config(json!({"plugins": {"allow": ["a"]}}));
    a_misspelt_choice: Error "config-value" "did you mean `coding`",
        config(json!({"tools": {"profile": "codng"}})), config(json!({"tools": {"profile": "coding"}}));
    a_number_out_of_range: Error "config-value" "above 0",
        config(json!({"agents": {"defaults": {"maxConcurrent": 0}}})), config(json!({"agents": {"defaults": {"maxConcurrent": 1}}}));
    a_missing_key: Error "config-missing-key" "`match`",
        config(json!({"bindings": [{"agentId": "main"}]})), config(json!({"bindings": [{"agentId": "main", "match": {"channel": "x"}}]}));
    keys_that_conflict: Error "config-conflict" "hooks.token",
        config(json!({"hooks": {"enabled": true}})), config(json!({"hooks": {"enabled": true, "token": "t"}}));
    an_unknown_agent: Error "agent-unknown" "did you mean `work`",
        config(json!({"agents": {"entries": {"work": {}}, "defaults": {"systemAgent": {"agentId": "wrok"}}}})),
        config(json!({"agents": {"entries": {"work": {}}, "defaults": {"systemAgent": {"agentId": "work"}}}}));
    an_unset_token: Error "secret-unavailable" "gateway.auth.token",
        config(json!({"gateway": {"auth": {"token": "${T}"}}})), config(json!({"gateway": {"auth": {"token": "${T}"}}})).variable("T", "t");
    a_secret_from_no_provider: Error "secret-unavailable" "tools.media.audio.request.tls.ca",
        config(media_secret(true)), config(media_secret(false));
    a_config_from_a_later_release: Error "config-too-new" "after 2026.9.6",
        config(json!({"meta": {"lastTouchedVersion": "2026.10.1"}})), config(json!({"meta": {"lastTouchedVersion": "2026.9.6-1"}}));
    an_unknown_heartbeat_target: Error "heartbeat-target-unknown" "heartbeat.target",
        config(json!({"agents": {"defaults": {"heartbeat": {"target": "pager"}}}})),
        with(channel_plugin(), json!({"agents": {"defaults": {"heartbeat": {"target": "pager"}}}}));
    a_withdrawn_model: Error "model-withdrawn" "agents.defaults.model",
        with(withdrawing(json!(null)), json!({"agents": {"defaults": {"model": "p/Old"}}})),
        with(withdrawing(json!({"baseUrlHosts": ["example.com"]})), json!({"agents": {"defaults": {"model": "p/Old"}}}));
    no_gateway_mode: Warning "gateway-mode-missing" "--allow-unconfigured",
        config(json!({"gateway": null})), config(json!({}));
    an_open_gateway: Warning "gateway-login-missing" "gateway.bind",
        config(json!({"gateway": {"bind": "lan"}})), config(json!({"gateway": {"bind": "lan", "auth": {"token": "t"}}}));
    a_key_that_a_later_host_may_know: Warning "config-unchecked" "cannot tell",
        config(json!({"teleport": {}})).host_version("2027.1.1"), config(json!({})).host_version("2027.1.1");
    an_old_key: Note "key-migrated" "`tts`",
        config(json!({"messages": {"tts": {"auto": "off"}}})), config(json!({"tts": {"auto": "off"}}));
    a_missing_memory_plugin: Error "slot-unknown" "slots.memory",
        config(json!({"plugins": {"slots": {"memory": "gone"}}})), config(json!({"plugins": {"slots": {"memory": "none"}}}));
    an_unknown_channel: Error "channel-unknown" "channels.pager",
        config(json!({"channels": {"pager": {"x": 1}}})), with(channel_plugin(), json!({"channels": {"pager": {"x": 1}}}));
    an_unknown_web_search: Error "web-search-unknown" "provider",
        config(json!({"tools": {"web": {"search": {"provider": "s"}}}})),
        with(json!({"contracts": {"webSearchProviders": ["s"]}}), json!({"tools": {"web": {"search": {"provider": "s"}}}}));
}

#[test]
fn settings_that_fail_their_schema_come_first_and_are_not_quoted() {
    let schema = json!({"skills": 1, "configSchema": {"properties": {"port": {"type": "integer"}}}});
    let settings = |port: Value| json!({"plugins": {"entries": {"a": {"config": {"port": port}}}}});
    let sound = with(merged(schema.clone(), json!({"skills": null})), settings(1.into()));
    let faulty = with(schema, settings("s3cret".into())).file(".openclaw/extensions/0/index.js", "");
    let finding = lint(Level::Error, "config-invalid", "config.port", faulty.clone(), sound);
    let answer = check(&faulty);
    assert_eq!((answer.boots, &answer.findings[0], finding.line), (false, &finding, Some(10)));
    assert!(answer.findings.len() > 2 && !format!("{answer:?}").contains("s3cret"));
}

#[test]
fn one_fault_gives_one_finding_at_its_position() {
    let source = "{id: 'a', configSchema: {},\n  activation: {onStartup: true, onCommands: 'go'}}";
    let places = |answer: CheckAnswer| {
        Vec::from_iter(answer.findings.into_iter().map(|at| (at.code.as_str(), at.line, at.column)))
    };
    assert_eq!(places(check(&file("openclaw.plugin.json", source))), [("value-dropped", Some(2), Some(33))]);
    let refused = check(&file("openclaw.plugin.json", "{id: 'a', configSchema: {}, categories: 1}"));
    assert_eq!(places(refused), [("manifest-field-invalid", Some(1), Some(29))]);
    assert_eq!(check(&manifest(json!({"configSchema": {"type": "dict"}}))).findings.len(), 1);
    assert_eq!(check(&config(json!({"plugins": {"slots": {"memory": "gone"}}}))).findings.len(), 1);
}

#[test]
fn a_folder_is_checked_apart_from_the_installation() {
    let installation = with(json!({"configSchema": {"required": ["key"]}}), json!({"plugins": {"alow": []}}))
        .plugin(json!({"id": "b", "configSchema": {"type": "dict"}}))
        .file("notes/package.json", "{,}");
    let codes = |path| {
        let answer = check_paths(&installation, &[path]);
        (answer.boots, answer.findings.into_iter().map(|finding| finding.code.as_str()).collect::<Vec<_>>().join(" "))
    };
    assert_eq!(codes(FOLDER), (true, String::new()));
    assert_eq!(codes(".openclaw/extensions/a/openclaw.plugin.json"), (true, String::new()));
    assert_eq!(codes(".openclaw/extensions"), (false, "schema-invalid never-activated".into()));
    assert_eq!(codes("notes"), (true, "no-plugin not-installable package-ignored".into()));
}
