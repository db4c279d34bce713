//! What `status`, `why`, `assert` and `cost` take from the gateway's log.

use plugplan_planner::Request;
use serde_json::{Value, json};

use crate::home::{GLOBAL, Home, on_startup, rows, strings};

const LATER: &str = "2999-01-01T00:00:00Z";
const EARLIER: &str = "2001-01-01T00:00:00Z";

fn home() -> Home {
    let home = Home::new();
    ["clock", "radio"].into_iter().for_each(|id| home.add(GLOBAL, id, on_startup()));
    home.add(GLOBAL, "chat", json!({"channels": ["chat"], "channelConfigs": {"chat": {"schema": {}}}}));
    let (logging, channels) = (json!({"file": "~/gateway.log"}), json!({"chat": {"token": "hunter-two"}}));
    let on = json!({"enabled": true});
    let plugins = json!({"slots": {"memory": "none"}, "entries": {"chat": on, "clock": on, "radio": on}});
    home.set_config(
        json!({"gateway": {"mode": "local"}, "logging": logging, "channels": channels, "plugins": plugins}),
    );
    home
}

fn records(time: &str, messages: &[&str]) -> String {
    let all = ["loading configuration…"].iter().chain(messages);
    all.map(|message| format!("{}\n", json!({"time": time, "message": message}))).collect()
}

fn status_after(home: &Home, time: &str, messages: &[&str]) -> Value {
    home.write("home/gateway.log", records(time, messages));
    home.ask(json!({"op": "status"}))
}

fn load_failure(home: &Home) -> String {
    format!(
        "[plugins] radio failed during load from {}: Error: no hunter-two",
        home.path(GLOBAL).join("radio/index.js").display()
    )
}

#[test]
fn what_only_a_run_shows_is_a_problem_with_no_secret_in_it() {
    let home = home();
    let messages = [
        &*load_failure(&home),
        "[plugins] cli command already registered: time (plugin=clock, source=/elsewhere/index.js)",
        "http server listening (2 plugins: chat, clock; 4.7s)",
        "plugin service failed (tick, plugin=clock, root=unknown): gone",
        "[chat] channel startup failed: 401",
        "[SECRETS_OWNER_UNAVAILABLE] Secret owner is gone; paths: tts.apiKey; reason: no such file.",
    ];
    let status = status_after(&home, LATER, &messages);
    assert_eq!(
        rows(&status["problems"], &["level", "code", "pluginId"]),
        [
            "error load-failed radio",
            "warning registration-refused clock",
            "warning service-failed clock",
            "warning channel-failed chat",
            "warning secret-unresolved null",
        ]
    );
    let cause = "at the last start, `radio` failed to load: Error: no ***";
    assert_eq!(rows(&home.why("radio")["lastStart"]["faults"], &["message"]), [cause]);
    assert_eq!((&status["lastStart"]["seconds"], &status["lastStart"]["changedSince"]), (&json!(4.7), &json!([])));
    let asserted = home.ask(json!({"op": "assert", "bootLog": records(LATER, &messages)}));
    assert_eq!(rows(&asserted["results"], &["found"]), [cause]);
}

#[test]
fn a_fault_from_before_a_change_is_only_a_warning() {
    let home = home();
    let status = status_after(&home, EARLIER, &[&load_failure(&home), "http server listening (0 plugins)"]);
    assert_eq!(rows(&status["problems"], &["level", "code"]), ["warning load-failed"]);
    assert_eq!(strings(&status["lastStart"]["changedSince"]).len(), 4);
    let status = status_after(&home, EARLIER, &["Gateway failed to start: Invalid config at /a.json"]);
    assert_eq!(status["problems"], json!([]));
}

#[test]
fn a_start_that_failed_comes_first() {
    let status = status_after(&home(), LATER, &["Gateway failed to start: port 18789 is taken"]);
    assert_eq!(rows(&status["problems"], &["level", "code"]), ["error start-failed"]);
    assert_eq!(status["lastStart"]["outcome"], "failed");
}

#[test]
#[cfg(unix)]
fn the_shared_log_counts_only_for_an_installation_that_has_run() {
    use std::os::unix::fs::MetadataExt;
    let mut home = home();
    home.set_config(json!({}));
    home.set_variable("OPENCLAW_PROFILE", "plugplan_test");
    home.set_variable("TMPDIR", &home.path("").display().to_string());
    let (user, now) = (home.path("home").metadata().unwrap().uid(), jiff::Timestamp::now().to_string());
    let log = format!("openclaw-{user}/openclaw-plugplan-0test-2026-09-01.log");
    home.write(&log, records(&now, &["http server listening (0 plugins)"]));
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    std::fs::set_permissions(home.path(&log).parent().unwrap(), private).unwrap();
    assert_eq!(home.ask(json!({"op": "status"}))["lastStart"], Value::Null);
    home.write("home/.openclaw/state/openclaw.sqlite", "");
    assert_eq!(home.ask(json!({"op": "status"}))["lastStart"]["log"], json!(home.path(&log)));
}

#[test]
fn a_named_log_must_be_there() {
    let mut home = home();
    home.options.log = Some("gone.log".into());
    let error = home.open().ask(plugplan_planner::ask::Status).unwrap_err();
    assert!(error.to_string().contains("gone.log"), "{error}");
}

#[test]
fn cost_takes_the_trace_and_else_counts_the_files_of_a_plugin_and_its_dependencies() {
    let home = home();
    home.write(&format!("{GLOBAL}/radio/package.json"), r#"{"dependencies": {"big": "1"}}"#);
    home.write(&format!("{GLOBAL}/radio/node_modules/big/package.json"), "{}");
    (0..996).for_each(|number| home.write(&format!("{GLOBAL}/radio/node_modules/big/{number}.js"), ""));
    home.write(&format!("{GLOBAL}/radio/node_modules/stray/package.json"), "{}");
    status_after(&home, LATER, &["startup trace: plugins.gateway-load.plugin.chat loadMs=1 loadAndRegisterMs=2500.2"]);
    let plugins = home.ask(json!({"op": "cost"}))["plugins"].take();
    assert_eq!(
        rows(&plugins, &["pluginId", "milliseconds", "isEstimate", "files", "usedBy/code", "fix/stops"]),
        [
            "chat 2500 false null configured-channel null",
            r#"radio 800 true 1000 null ["radio"]"#,
            "clock 22 true 2 null null"
        ]
    );
}

#[test]
fn a_missing_or_shortened_line_is_an_error() {
    let planner = home().open();
    for log in [
        "starting",
        "listening (3 plugins: a, b)",
        "listening (1 plugin: old)\nlistening (3 plugins: a, b",
        "listening (2 plugins: chat, clo",
    ] {
        let request = Request::parse(json!({"op": "assert", "bootLog": log}).to_string().as_bytes()).unwrap();
        assert!(planner.answer(&request).is_err(), "{log}");
    }
}
