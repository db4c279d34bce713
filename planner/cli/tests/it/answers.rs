//! Answers about OpenClaw that are easy to get wrong: variables, patterns, wrappers, and a gateway that will not boot.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::support::Sandbox;

const HIDDEN: &str = "hunter2-hidden";

fn with_variable(name: &str, value: &str) -> Sandbox {
    let mut sandbox = Sandbox::openclaw();
    sandbox.environment.push((name.into(), value.into()));
    sandbox
}

/// The demo, with a plugin `p` that has these settings.
fn with_settings(schema: Value, settings: Value) -> Sandbox {
    let sandbox = Sandbox::openclaw();
    sandbox.add_plugin("p", json!({"configSchema": schema, "activation": {"onStartup": true}}));
    sandbox.set_config(&json!({"plugins": {"entries": {"p": {"enabled": true, "config": settings}}}}));
    sandbox
}

#[test]
fn a_wrapper_script_leads_to_the_package() {
    let wrappers = [
        r#"exec node "$HOME/../host/openclaw.mjs" "$@""#,
        r#"exec node ${HOME}/../host/dist/entry.js "$@""#,
        r#"exec node ~/../host/dist/index.js "$@""#,
        "# exec node /gone/openclaw.mjs\nENTRY='ROOT/host/openclaw.mjs'; exec node $ENTRY",
        // As Nix's `wrapProgram` writes it.
        "export NODE_ENV='production'\nexec -a \"$0\" \"ROOT/store/bin/.openclaw-wrapped\" \"$@\"",
    ];
    let sandbox = Sandbox::openclaw();
    let script = |body: &str| format!("#!/bin/sh\n{body}\n").replace("ROOT", sandbox.path("").to_str().unwrap());
    sandbox.write("store/bin/.openclaw-wrapped", script(r#"exec node "ROOT/host/dist/index.js" "$@""#));
    for body in wrappers {
        sandbox.write("bin/openclaw", script(body));
        assert_eq!(sandbox.json(&["list"])["host"]["version"], "2026.9.6", "{body}");
    }
    sandbox.write("bin/openclaw", script(r#"exec "ROOT/bin/openclaw""#));
    assert_eq!(sandbox.json(&["list"])["error"]["code"], "host-not-found");
}

#[test]
fn a_schemas_patterns_are_javascripts() {
    let cases = [
        (r"^(?!-)[\w-]+$", "a-b", true),
        (r"^(?!-)[\w-]+$", "-a", false),
        (r"^(.)\1$", "aa", true),
        (r"^(.)\1$", "ab", false),
        // `\b`, `\d` and `\w` know only ASCII.
        (r"^a\b", "aé", true),
        (r"^\d$", "٣", false),
        (r"^\p{L}$", "é", true),
        // With the `u` flag, these do not compile.
        (r"^[\w-.]+$", "a", false),
        (r"^\_$", "_", false),
    ];
    for (pattern, text, is_accepted) in cases {
        let as_value = json!({"properties": {"name": {"type": "string", "pattern": pattern}}});
        let as_key = json!({"patternProperties": {pattern: {}}, "additionalProperties": false});
        for (schema, settings) in [(as_value, json!({"name": text})), (as_key, json!({text: 1}))] {
            let boots = with_settings(schema.clone(), settings).json(&["check"])["boots"].clone();
            assert_eq!(boots, is_accepted, "{schema} on {text}");
        }
    }
}

#[test]
fn a_models_pattern_is_javascripts() {
    let sandbox = Sandbox::openclaw();
    sandbox.add_plugin("p", json!({"providers": ["acme"], "modelSupport": {"modelPatterns": ["^acme-(?!old)"]}}));
    for (model, is_its_own) in [("acme-new", true), ("acme-old", false)] {
        sandbox.set_config(&json!({"agents": {"defaults": {"model": model}}}));
        let plan = sandbox.json(&["plan", "startup"]);
        assert_eq!(plan["autoEnabled"].as_array().unwrap().contains(&"p".into()), is_its_own, "{model}");
    }
}

#[test]
fn a_variables_value_is_neither_shown_nor_indexed_unless_it_names_something() {
    let configs = [
        json!({"plugins": {"allow": ["notes", "${V}"], "deny": ["x-${V}"]}}),
        json!({"plugins": {"slots": {"memory": "${V}"}}}),
        json!({"plugins": {"load": {"paths": ["~/${V}"]}}}),
        json!({"agents": {"defaults": {"model": "${V}/m", "workspace": "~/${V}"}}, "tts": {"provider": "${V}"}}),
        json!({"tools": {"web": {"search": {"provider": "${V}"}}}}),
    ];
    let codes = ["plugin-unknown", "slot-unknown", "load-path-unreadable", "owner-missing", "web-search-unknown"];
    for (config, code) in configs.into_iter().zip(codes) {
        let sandbox = with_variable("V", HIDDEN);
        sandbox.set_config(&config);
        assert!(sandbox.run(&["check"]).stdout.contains(code), "{config}");
        for line in ["check", "list", "plan startup", "why memory-core", "allowlist", "report", "index"] {
            let answer = sandbox.json(&Vec::from_iter(line.split(' ')));
            assert!(!answer.to_string().contains(HIDDEN), "`{line}` for {config}: {answer}");
        }
        let index = std::fs::read(sandbox.json(&["index"])["path"].as_str().unwrap()).unwrap();
        assert!(!String::from_utf8_lossy(&index).contains(HIDDEN), "{config}");
    }
}

#[test]
fn a_frozen_index_passes_no_settings_whose_schema_is_gone() {
    let sandbox = with_settings(json!({"properties": {"port": {"type": "number"}}}), json!({"port": 1}));
    let check = || sandbox.json(&["check", "--index", "frozen.index", "--frozen"]);
    sandbox.run(&["index", "--index", "frozen.index"]);
    assert_eq!(check()["boots"], true);
    std::fs::remove_file(sandbox.path("home/.openclaw/extensions/p/openclaw.plugin.json")).unwrap();
    assert_eq!((&check()["boots"], &check()["findings"][0]["code"]), (&json!(false), &json!("schema-unreadable")));
}

#[test]
fn an_edit_leaves_an_escaped_variable_as_text() {
    let sandbox = with_variable("NAME", "browser");
    sandbox.set_config(&json!({"plugins": {"deny": ["$${NAME}"]}}));
    assert_eq!(sandbox.json(&["diff", "--set", "plugins.enabled=true"])["stops"], json!([]));
    let stops = &sandbox.json(&["diff", "--set", r#"plugins.deny=["${NAME}"]"#])["stops"];
    assert_eq!(stops[0]["pluginId"], "browser");
}

#[test]
fn an_edit_leaves_the_other_keys_on_their_lines() {
    let sandbox = Sandbox::openclaw();
    sandbox.set_config(&json!({}));
    sandbox.write("next.json", "// next\n\n{ plugins: {\n  deny: ['browser'] } }");
    let cause = &sandbox.json(&["diff", "next.json", "--set", "plugins.enabled=true"])["stops"][0]["cause"];
    assert_eq!((&cause["path"], &cause["line"]), (&json!(sandbox.path("next.json")), &json!(4)));
}

#[test]
fn batch_refuses_an_unknown_key_in_any_request() {
    let sandbox = Sandbox::openclaw();
    for op in ["list", "outcome", "index", "tools", "check", "allowlist"] {
        let answers =
            sandbox.run_with_input(&["batch"], &format!("{}\n{}", json!({"op": op}), json!({"op": op, "x": 1})));
        let codes =
            answers.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["error"]["code"].take());
        assert_eq!(Vec::from_iter(codes), [json!(null), json!("bad-request")], "{op}");
    }
}

#[test]
fn checking_a_folder_needs_no_state_database() {
    let sandbox = Sandbox::openclaw();
    sandbox.write("home/.openclaw/state/openclaw.sqlite", "no database ".repeat(100));
    assert_eq!(sandbox.json(&["check"])["findings"][0]["code"], "state-damaged");
    assert!(sandbox.json(&["check", "home/projects/notes"])["findings"].is_array());
}

#[test]
fn allow_takes_only_the_code_of_a_finding() {
    let sandbox = Sandbox::openclaw();
    let output = sandbox.run(&["check", "--allow", "key-mispelt"]);
    assert!(output.status == Some(2) && output.stderr.contains("key-misspelt"), "{}", output.stderr);
    assert_eq!(sandbox.run(&["check", "--allow", "memory-slot"]).status, Some(2));
    assert_eq!(sandbox.run(&["check", "--allow", "key-misspelt"]).status, sandbox.run(&["check"]).status);
}

#[test]
fn no_answer_is_good_news_while_the_gateway_will_not_boot() {
    for (port, boots) in [(json!(1), true), (json!("high"), false)] {
        let sandbox = with_settings(json!({"properties": {"port": {"type": "number"}}}), json!({"port": port}));
        let why = sandbox.json(&["why", "browser"]);
        assert_eq!([&why["boots"], &sandbox.json(&["plan", "startup"])["boots"]], [boots; 2]);
        assert_eq!(why["bootFault"]["code"] == "config-invalid", !boots);
        assert_eq!(sandbox.run(&["why", "browser"]).stdout.contains("config.port"), !boots);
        assert_eq!(sandbox.run(&["assert", "--starts", "browser"]).status, Some(i32::from(!boots)));
    }
}

#[test]
fn a_boot_log_counts_by_its_last_start() {
    let sandbox = Sandbox::openclaw();
    let plan = sandbox.json(&["plan", "startup"]);
    let ids: Vec<_> = plan["pluginIds"].as_array().unwrap().iter().map(|id| id.as_str().unwrap()).collect();
    let begun = "[gateway] loading configuration…\n";
    let good = format!("{begun}[gateway] http server listening ({} plugins: {}; 2.1s)\n", ids.len(), ids.join(", "));
    let bad = format!("{begun}Gateway failed to start: Invalid config\n");
    let passes = |log: String| sandbox.run_with_input(&["assert", "--boot-log", "-"], &log).status == Some(0);
    assert!(passes(format!("{bad}{good}")));
    assert!(!passes(format!("{good}{bad}")));
}

#[test]
fn an_allowlist_keeps_a_provider_that_has_a_login() {
    let cause = |sandbox: &Sandbox| {
        let setup = json!({"providers": [{"id": "acme", "envVars": ["ACME_API_KEY"]}]});
        sandbox.add_plugin("p", json!({"providers": ["acme"], "setup": setup}));
        let kept = sandbox.json(&["allowlist"])["kept"].take();
        kept.as_array().unwrap().iter().find(|kept| kept["pluginId"] == "p").map(|kept| kept["cause"]["code"].clone())
    };
    assert_eq!(cause(&with_variable("ACME_API_KEY", HIDDEN)), Some("has-login".into()));
    let sandbox = Sandbox::openclaw();
    assert_eq!(cause(&sandbox), None);
    std::fs::create_dir_all(sandbox.path("home/.openclaw/state")).unwrap();
    let rows = r#"CREATE TABLE config_machine_state (state_key TEXT, value_json TEXT);
        INSERT INTO config_machine_state VALUES ('auth.sharedStore', '{"location": "state-db"}'),
            ('authProfiles.store', '{"profiles": {"mine": {"provider": "acme"}}}')"#;
    rusqlite::Connection::open(sandbox.path("home/.openclaw/state/openclaw.sqlite"))
        .unwrap()
        .execute_batch(rows)
        .unwrap();
    assert_eq!(cause(&sandbox), Some("has-login".into()));
}

#[test]
fn sarif_describes_its_rules_and_keeps_braces_and_brackets_as_text() {
    let sandbox = Sandbox::openclaw();
    sandbox.add_plugin("p", json!({"activation": {"onStartup": true, "{0}[a](1)": true}}));
    let output = sandbox.run(&["check", "home/.openclaw/extensions/p", "--format", "sarif"]).stdout;
    let run = &serde_json::from_str::<Value>(&output).unwrap()["runs"][0];
    let result = run["results"].as_array().unwrap().iter().find(|result| result["ruleId"] == "key-unknown").unwrap();
    assert!(result["message"]["text"].as_str().unwrap().contains(r"{{0}}\[a\](1)"), "{result}");
    let rule =
        run["tool"]["driver"]["rules"].as_array().unwrap().iter().find(|rule| rule["id"] == "key-unknown").unwrap();
    assert!(rule["shortDescription"]["text"].as_str().unwrap().contains("does not read"), "{rule}");
}
