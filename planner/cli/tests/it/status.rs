use serde_json::json;

use crate::support::Sandbox;

fn with_config(config: serde_json::Value) -> Sandbox {
    let sandbox = Sandbox::openclaw();
    sandbox.set_config(&config);
    sandbox
}

#[test]
fn the_plain_command_gives_the_status() {
    let sandbox = with_config(
        json!({"gateway": {"mode": "local"}, "plugins": {"deny": ["telegram"]}, "channels": {"telegram": {"botToken": "x"}}}),
    );
    insta::assert_snapshot!(sandbox.transcript(&[]));
}

#[test]
fn a_model_whose_plugin_is_off_is_a_problem() {
    let off = json!({"entries": {"anthropic": {"enabled": false}}});
    let sandbox = with_config(json!({"agents": {"defaults": {"model": "anthropic/claude"}}, "plugins": off}));
    let problems = sandbox.json(&["status"])["problems"].take();
    let about_it = problems.as_array().unwrap().iter().filter(|problem| problem["pluginId"] == "anthropic");
    assert_eq!(Vec::from_iter(about_it.map(|problem| &problem["code"])), ["owner-off"]);
}

#[test]
fn a_fault_that_stops_the_boot_comes_first_and_bars_commands() {
    let sandbox = with_config(
        json!({"plugins": {"alow": [], "deny": ["telegram"]}, "channels": {"telegram": {"botToken": "x"}}}),
    );
    let status = sandbox.json(&["status"]);
    assert_eq!((&status["boots"], &status["problems"][0]["level"]), (&json!(false), &json!("error")));
    assert_eq!(sandbox.json(&["why", "telegram"])["fixes"][0]["commands"], json!([]));
}

#[cfg(unix)]
#[test]
fn commands_quote_what_the_shell_would_read() {
    let sandbox = with_config(json!({"plugins": {"allow": ["it's; $x"], "entries": {"acme.io": {"enabled": false}}}}));
    let manifest = json!({"id": "acme.io", "configSchema": {}, "activation": {"onStartup": true}});
    sandbox.write("home/.openclaw/extensions/acme/openclaw.plugin.json", manifest.to_string());
    sandbox.write("home/.openclaw/extensions/acme/index.js", "export default { register() {} };");
    let why = sandbox.json(&["why", "acme.io"]);
    let line = r#"openclaw config set 'plugins.entries["acme.io"].enabled' true --strict-json"#;
    assert_eq!(why["fixes"][0]["commands"], json!([line]));
    let install = json!(["openclaw plugins install @openclaw/discord"]);
    assert_eq!(sandbox.json(&["why", "discord"])["fixes"][0]["commands"], install);
}

#[test]
fn a_named_log_gives_the_last_start_or_a_note() {
    let sandbox = Sandbox::openclaw();
    sandbox.write("gateway.log", "[gateway] http server listening (1 plugin: notes; 61.5s)\r\n");
    let printed = sandbox.run(&["status", "--log", "gateway.log"]).stdout;
    assert!(printed.contains("The last start loaded 1 plugin in 61.5 s  gateway.log\n`plugplan cost`"), "{printed}");
    sandbox.write("gateway.log", "nothing of a start");
    assert!(sandbox.run(&["status", "--log", "gateway.log"]).stderr.contains("tells of no start"));
}

#[test]
fn cost_marks_its_estimates() {
    let printed = Sandbox::openclaw().run(&["cost", "--all"]).stdout;
    assert!(
        printed.starts_with("8 plugins take ~0.3 s to load\n") && printed.contains("~ marks an estimate"),
        "{printed}"
    );
}
