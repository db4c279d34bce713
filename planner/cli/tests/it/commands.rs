//! The plain commands, as a person or a script meets them.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::Sandbox;

#[test]
fn the_demo_installation() {
    let sandbox = Sandbox::openclaw();
    let commands: [&[&str]; 6] = [
        &["list"],
        &["plan", "startup"],
        &["plan", "provider", "claude-cli"],
        &["tools"],
        &["owners", "tools"],
        &["show", "ledger"],
    ];
    assert_snapshot!(commands.map(|args| sandbox.transcript(args)).concat());
}

#[test]
fn errors_say_what_to_do() {
    let sandbox = Sandbox::openclaw();
    let misuse = [&["plan", "provider"][..], &["plan", "sunrise"], &["show", "nothing"], &["list", "--frozen"]]
        .map(|args| sandbox.transcript(args));
    sandbox.write("home/.openclaw/openclaw.json", "{\n  plugins: [,\n}");
    assert_snapshot!(misuse.concat() + &sandbox.transcript(&["list"]) + &Sandbox::empty().transcript(&["list"]));
}

#[test]
fn the_startup_plan_says_when_the_gateway_will_not_boot() {
    let sandbox = Sandbox::openclaw();
    sandbox.set_config(&json!({"plugins": {"alow": ["browser"]}}));
    assert_snapshot!(sandbox.transcript(&["plan", "startup"]));
}

#[test]
fn a_root_is_planned_with_no_host() {
    let sandbox = Sandbox::empty();
    sandbox.write("mine/openclaw.plugin.json", r#"{"id": "mine", "configSchema": {}, "commandAliases": ["go"]}"#);
    sandbox.write("mine/index.js", "export default () => {};");
    let answer = sandbox.json(&["--root", "mine", "plan", "command", "go"]);
    assert_eq!((&answer["pluginIds"], &answer["host"]["version"]), (&json!(["mine"]), &Value::Null));
}

#[test]
fn batch_answers_in_order_and_goes_on_after_a_bad_request() {
    let sandbox = Sandbox::openclaw();
    let plan = r#"{"op":"plan","trigger":{"kind":"channel","channel":"telegram"}}"#;
    let input =
        format!("\u{feff}{plan}\r\n\nnonsense\n{{\"op\":\"tools\",\"alow\":[]}}\n{}\n{plan}", "x".repeat(3 << 20));
    let output = sandbox.run_with_input(&["batch"], &input);
    let summary = |line| {
        let answer: Value = serde_json::from_str(line).unwrap();
        answer["error"]["code"].as_str().or(answer["pluginIds"][0].as_str()).unwrap().to_owned()
    };
    assert_eq!(
        output.stdout.lines().map(summary).collect::<Vec<_>>(),
        ["telegram", "bad-request", "bad-request", "request-too-long", "telegram"]
    );
    assert_eq!(output.status, Some(0));
}

#[test]
fn colour_is_for_terminals_unless_it_is_forced() {
    let mut sandbox = Sandbox::openclaw();
    assert!(!sandbox.run(&["list"]).stdout.contains('\x1b'));
    sandbox.environment.push(("CLICOLOR_FORCE".into(), "1".into()));
    assert!(sandbox.run(&["list"]).stdout.contains("\x1b[32mstarts"));
}

#[test]
fn completions_know_the_commands() {
    assert!(Sandbox::empty().run(&["completions", "bash"]).stdout.contains("owners"));
}
