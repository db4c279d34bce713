//! What differs on Windows: the letter case of paths, the scheduled task, PowerShell, and files that are open.
#![cfg(windows)]

use std::fs;
use std::os::windows::fs::OpenOptionsExt;
use std::time::Duration;

use serde_json::json;

use crate::support::Sandbox;

const CONFIG: &str = "home/.openclaw/openclaw.json";

#[test]
fn a_path_in_other_letters_is_the_same_path() {
    let sandbox = Sandbox::openclaw();
    sandbox.write("home/.openclaw/plugins.json", r#"{"deny": ["browser"]}"#);
    let included = sandbox.path("home/.openclaw/plugins.json").display().to_string().to_uppercase();
    sandbox.set_config(&json!({"plugins": {"$include": included}}));
    assert_eq!(sandbox.json(&["check"])["boots"], true);
    assert_eq!(sandbox.json(&["why", "browser"])["state"], "disabled");
}

#[test]
fn a_hard_link_is_refused_as_openclaw_refuses_it() {
    let sandbox = Sandbox::openclaw();
    let manifest = sandbox.path("home/.openclaw/extensions/weather/openclaw.plugin.json");
    fs::hard_link(manifest, sandbox.path("copy.json")).unwrap();
    assert!(sandbox.run(&["why", "weather"]).stdout.contains("hard link"));
}

#[test]
fn the_scheduled_task_gives_the_package_and_the_variables() {
    let sandbox = Sandbox::of_fixture("openclaw");
    sandbox.write("Zoë/openclaw.json", r#"{"gateway": {"mode": "local"}, "plugins": {"deny": ["${DENIED}"]}}"#);
    sandbox.write("host/openclaw.mjs", "");
    let root = sandbox.path("").display().to_string();
    let script = format!(
        "@chcp 850 >nul\r\n@echo off\r\nset \"denied=browser\"\r\nset \"OPENCLAW_CONFIG_PATH={root}\\Zo?\\openclaw.json\"\r\n\
         node.exe \"{root}\\host\\openclaw.mjs\" gateway --port 18789 < NUL\r\n"
    );
    // That is `ë` in code page 850.
    sandbox.write(
        "home/.openclaw/gateway.cmd",
        Vec::from_iter(script.bytes().map(|it| if it == b'?' { 0x89 } else { it })),
    );
    let status = sandbox.json(&["status"]);
    assert!(
        status["installation"]["environment"].as_str().is_some_and(|file| file.ends_with("gateway.cmd")),
        "{status}"
    );
    assert_eq!(sandbox.json(&["why", "browser"])["state"], "disabled");
}

#[test]
fn a_command_for_another_home_is_written_for_powershell() {
    let mut sandbox = Sandbox::openclaw();
    sandbox.environment.retain(|(name, _)| name != "HOME");
    sandbox.write("other/.openclaw/openclaw.json", r#"{"plugins": {"allow": ["ollama"]}}"#);
    let expected = format!(
        "$saved = $env:OPENCLAW_HOME; $env:OPENCLAW_HOME = '{}'; \
         openclaw config set plugins.allow '[''ollama'',''browser'']'; $env:OPENCLAW_HOME = $saved",
        sandbox.path("other").display()
    );
    assert_eq!(sandbox.json(&["why", "browser", "--home", "other"])["fixes"][0]["commands"], json!([expected]));
}

#[test]
fn fix_waits_for_a_program_that_has_the_config_open_and_loses_nothing_if_it_stays_open() {
    const SHARE_READING: u32 = 1;
    let (sandbox, broken) = (Sandbox::openclaw(), "{gateway: {mode: 'local'}, plugins: {enabeld: true}} // kept\r\n");
    sandbox.write(CONFIG, broken);
    let scanner = fs::File::options().read(true).share_mode(SHARE_READING).open(sandbox.path(CONFIG)).unwrap();
    assert_eq!(sandbox.run(&["fix", "--yes"]).status, Some(2));
    assert_eq!(fs::read_to_string(sandbox.path(CONFIG)).unwrap(), broken);

    std::thread::spawn(|| {
        std::thread::sleep(Duration::from_secs(1));
        drop(scanner);
    });
    sandbox.run(&["fix", "--yes"]);
    assert_eq!(fs::read_to_string(sandbox.path(CONFIG)).unwrap(), broken.replace("enabeld", "enabled"));
}
