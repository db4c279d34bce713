//! What `status`, `why`, `assert` and `cost` take from the gateway's log.

use plugplan_planner::Request;
use serde_json::{Value, json};

use crate::openclaw::home::{CONFIG, GLOBAL, Home, on_startup, rows, strings};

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
    let failure = format!("Gateway failed to start: Invalid config at {}:", home.path(CONFIG).display());
    let status = status_after(&home, EARLIER, &[&failure]);
    assert_eq!(status["lastStart"]["outcome"], "failed");
    assert_eq!(status["problems"], json!([]));
}

#[test]
fn a_start_that_failed_comes_first() {
    let status = status_after(&home(), LATER, &["Gateway failed to start: port 18789 is taken"]);
    assert_eq!(rows(&status["problems"], &["level", "code"]), ["error start-failed"]);
    assert_eq!(status["lastStart"]["outcome"], "failed");
}

#[test]
fn a_change_to_the_variables_or_to_any_file_of_the_plugin_counts() {
    let (entry, imported) = (format!("{GLOBAL}/radio/index.js"), format!("{GLOBAL}/radio/lib/b.js"));
    for (file, changed) in [("home/.openclaw/.env", ".env"), (&*imported, "radio")] {
        let home = home();
        home.write(&entry, "import './lib/b.js'; export default { register() {} }");
        home.write(file, "");
        home.write(&imported, "");
        // File times are coarser than the clock.
        let pause = || std::thread::sleep(std::time::Duration::from_millis(30));
        pause();
        let (time, messages) = (jiff::Timestamp::now().to_string(), [&*load_failure(&home), "listening (0 plugins)"]);
        assert_eq!(rows(&status_after(&home, &time, &messages)["problems"], &["level"]), ["error"]);
        pause();
        home.write(file, "\n");
        let status = status_after(&home, &time, &messages);
        assert_eq!(rows(&status["problems"], &["level"]), ["warning"]);
        assert!(
            matches!(strings(&status["lastStart"]["changedSince"])[..], [path] if std::path::Path::new(path).ends_with(changed))
        );
    }
}

#[test]
fn a_crash_loop_is_a_problem_while_the_next_start_is_under_way() {
    let (home, again, failure) = (home(), "loading configuration…", "Gateway failed to start: no port");
    let (tripped, listens) = ("gateway restart-loop breaker tripped: 3 boots; more", "listening (0 plugins)");
    let cases: [(&[&str], &[&str]); 7] = [
        (&[], &[]),
        (&[failure, again], &["warning start-failed"]),
        (&[failure, again, failure, again], &["error start-failed"]),
        (&[again, again], &["error start-failed"]),
        (&[failure, again, failure, again, listens], &[]),
        (&[tripped, listens], &["warning crash-loop"]),
        (&[tripped, listens, "gateway restart-loop breaker recovered"], &[]),
    ];
    for (messages, problems) in cases {
        assert_eq!(
            rows(&status_after(&home, LATER, messages)["problems"], &["level", "code"]),
            problems,
            "{messages:?}"
        );
    }
    assert_eq!(rows(&status_after(&home, EARLIER, &[])["problems"], &["code"]), ["start-failed"]);
}

#[test]
fn a_start_and_its_faults_are_found_far_apart_and_in_two_files() {
    let home = home();
    let filler = format!("{}\n", "x".repeat(1023)).repeat(600);
    let late = "[plugins] plugin service failed (tick, plugin=clock, root=unknown): gone\n";
    let start = records(LATER, &[&load_failure(&home)]) + &filler + "[gateway] listening (1 plugin: clock)\n";
    let codes = || rows(&home.ask(json!({"op": "status"}))["problems"], &["code"]);
    home.write("home/gateway.log", format!("{start}{filler}{late}{late}"));
    assert_eq!(codes(), ["load-failed", "service-failed"]);
    write_older_file(&home, &start);
    home.write("home/gateway.log", late);
    assert_eq!(codes(), ["load-failed", "service-failed"]);
}

fn write_older_file(home: &Home, text: &str) {
    home.write("home/gateway.1.log", text);
    let file = std::fs::File::options().write(true).open(home.path("home/gateway.1.log")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
}

#[test]
fn a_failure_is_not_the_last_start_where_a_later_one_could_not_be_seen() {
    let mut home = home();
    let failure = records(LATER, &["Gateway failed to start: no port"]);
    let outcome = |home: &Home| home.ask(json!({"op": "status"}))["lastStart"]["outcome"].take();
    write_older_file(&home, &failure);
    home.write("home/gateway.log", json!({"time": "2999-01-01T01:00:00Z", "message": "slow poll"}).to_string());
    assert_eq!(outcome(&home), "failed");
    home.set_variable("OPENCLAW_LOG_LEVEL", "warn");
    assert_eq!(outcome(&home), Value::Null);
    home.set_variable("OPENCLAW_LOG_LEVEL", "info");
    home.write("home/gateway.log", format!("{}\n", "x".repeat(1023)).repeat(33 << 10));
    assert_eq!(outcome(&home), Value::Null);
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

#[test]
fn any_line_of_the_loader_about_a_plugin_is_shown_unless_a_finding_says_the_same() {
    let home = home();
    home.write(&format!("{GLOBAL}/clock/index.js"), "export default (api) => api.registerHttpRoute({ path: '/a' });");
    let messages = [
        "[plugins] a route has no auth (plugin=clock)",
        "[plugins] something new about hunter-two (plugin=radio)",
        "[plugins] loaded without install/load-path provenance (plugin=chat)",
        "http server listening (3 plugins: chat, clock, radio; 4.7s)",
    ];
    let status = status_after(&home, LATER, &messages);
    assert_eq!(
        rows(&status["problems"], &["code", "pluginId"]),
        ["registration-dropped clock", "loader-message radio"]
    );
    assert!(status["problems"][1]["message"].as_str().unwrap().ends_with("something new about ***"));
}
