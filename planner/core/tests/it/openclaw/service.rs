//! The variables of the gateway's service.

use serde_json::json;

use crate::openclaw::home::*;

const UNIT: &str = "home/.config/systemd/user/openclaw-gateway.service";

/// Each of four plugins starts if the variable with its name in capitals holds its id.
fn home_with_service() -> Home {
    let mut home = Home::new();
    home.options.use_service = true;
    ["a", "b", "c", "shell"].iter().for_each(|id| home.add(GLOBAL, id, on_startup()));
    home.set_config(json!({"plugins": {"allow": ["${A}", "${B}", "${C}", "${SHELL_ONLY}"]}}));
    home.set_variable("SHELL_ONLY", "shell");
    home
}

fn started(home: &Home) -> Vec<String> {
    rows(&home.ask(json!({"op": "plan", "trigger": {"kind": "startup"}}))["entries"], &["pluginId"])
}

#[test]
fn a_unit_takes_the_place_of_the_shell() {
    let mut home = home_with_service();
    assert_eq!(started(&home), ["shell"]);
    let unit = "\u{feff}[Unit]\r\nEnvironment=C=c\r\n[Service]\r\nEnvironmentFile=-%h/absent\r\nEnvironmentFile=%h/vars\r\n\
                # Environment=C=c\r\nEnvironment=\"A=a\" \\\r\n  B=outranked\r\n";
    home.write(UNIT, unit);
    home.write("home/vars", "B=b\n");
    assert_eq!(started(&home), ["a", "b"]);
    assert!(home.open().host().service.unwrap().ends_with(UNIT));
    home.write(UNIT, unit.replace("\r\n", "\r"));
    assert_eq!(started(&home), ["a", "b"]);

    home.write(&format!("{UNIT}.d/override.conf"), "[Service]\nEnvironment=\nEnvironment=C=c\n");
    assert_eq!(started(&home), ["b", "c"]);
    home.options.use_service = false;
    assert_eq!(started(&home), ["shell"]);
}

#[test]
fn a_launch_agent_does_too() {
    let home = home_with_service();
    let variables = home.path("home/.openclaw/service-env/ai.openclaw.gateway.env");
    home.write("home/.openclaw/service-env/ai.openclaw.gateway.env", "export B='b'\n");
    let list = format!(
        "<?xml version=\"1.0\"?><plist version=\"1.0\"><dict><key>ProgramArguments</key><array><string>/bin/sh</string>\
         <string>wrapper.sh</string><string>{}</string></array>\
         <key>EnvironmentVariables</key><dict><key>A</key><string>a</string></dict></dict></plist>",
        variables.display()
    );
    home.write("home/Library/LaunchAgents/ai.openclaw.gateway.plist", list);
    assert_eq!(started(&home), ["a", "b"]);
}

#[test]
fn the_service_of_another_installation_is_left_out() {
    let mut home = home_with_service();
    home.write(UNIT, "[Service]\nEnvironment=A=a\n");
    home.write("home/.openclaw/other.json", json!({"plugins": {"allow": ["${A}", "${SHELL_ONLY}"]}}).to_string());
    home.options.config = Some(home.path("home/.openclaw/other.json"));
    assert_eq!(started(&home), ["shell"]);
}

#[test]
fn the_service_says_which_package_runs() {
    let mut home = home_with_service();
    home.options.host_dir = None;
    let entry = home.path("host/dist/index.js");
    home.write(UNIT, format!("[Service]\nExecStart=/usr/bin/node {} gateway --port 1\n", entry.display()));
    assert_eq!(home.open().host().version.as_deref(), Some("2026.9.6"));
}

#[test]
fn a_file_of_variables_outranks_the_rest() {
    let mut home = home_with_service();
    home.write(UNIT, "[Service]\nEnvironment=A=outranked B=b\n");
    home.write("more.env", "A=a");
    home.options.env_files = vec!["more.env".into()];
    assert_eq!(started(&home), ["a", "b"]);
    home.options.env_files = vec!["absent.env".into()];
    assert!(plugplan_planner::Planner::open(&home.options).is_err());
}

#[test]
fn a_unit_is_read_as_systemd_reads_it() {
    for (line, file, contents) in [
        ("", "home/.config/environment.d/a.conf", "X=a\nA=${X}\n"),
        ("", "home/.config/systemd/user/service.d/a.conf", "[Service]\nEnvironment=A=a"),
        ("", "home/.local/share/systemd/user/openclaw-.service.d/a.conf", "[Service]\nEnvironment=A=\\x61"),
        ("EnvironmentFile=%E/%N.env", "home/.config/openclaw-gateway.env", "A='a'\r\n"),
        ("EnvironmentFile=-%h/*.d/*.env", "home/env.d/1.env", "A=a\nexport B=b\n"),
        ("Environment=A=a B=b\nUnsetEnvironment=B", "unused", ""),
        ("ExecStart=/usr/bin/env A=a openclaw gateway", "unused", ""),
    ] {
        let home = home_with_service();
        home.write(UNIT, format!("[Service]\n{line}\n"));
        home.write(file, contents);
        assert_eq!(started(&home), ["a"], "{line} {file}");
    }
}

#[test]
fn a_masked_unit_is_no_service() {
    let home = home_with_service();
    home.write(UNIT, "");
    assert_eq!(started(&home), ["shell"]);
}

#[test]
fn a_system_unit_counts_for_the_home_that_it_uses() {
    for (its_home, expected) in [("home", "a"), ("other", "shell")] {
        let mut home = home_with_service();
        let unit = format!("[Service]\nUser=claw\nEnvironment=A=a HOME={}\n", home.path(its_home).display());
        home.options.files.pretend("/etc/systemd/system/openclaw-gateway.service", unit);
        assert_eq!(started(&home), [expected]);
    }
}

#[test]
fn a_variable_that_may_be_set_elsewhere_is_unchecked() {
    let verdict = |unit: &str, shell_env: bool, token: &str| {
        let home = home_with_service();
        home.write(UNIT, format!("[Service]\n{unit}\n"));
        let gateway = json!({"mode": "local", "auth": {"mode": "token", "token": token}});
        home.set_config(json!({"gateway": gateway, "env": {"shellEnv": {"enabled": shell_env}}}));
        let answer = home.ask(json!({"op": "status"}));
        (answer["boots"] == true, rows(&answer["unchecked"], &["code"]))
    };
    let (unchecked, refused) = ((true, vec!["variable-unknown".to_owned()]), (false, vec![]));
    assert_eq!(verdict("", false, "${OPENCLAW_GATEWAY_TOKEN}"), refused);
    assert_eq!(verdict("", true, "${OPENCLAW_GATEWAY_TOKEN}"), unchecked);
    // The gateway takes only the names that it knows from the login shell.
    assert_eq!(verdict("", true, "${MINE}"), refused);
    assert_eq!(verdict("ExecStart=/bin/bash -lc 'exec openclaw gateway'", false, "$MINE"), unchecked);
    assert_eq!(verdict("ExecStartPre=/bin/fetch\nEnvironmentFile=-%h/made", false, "${MINE}"), unchecked);
    assert_eq!(verdict("EnvironmentFile=-%h/made", false, "${MINE}"), refused);
}
