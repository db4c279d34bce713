//! What the state, the secrets and the service do to the start. The recorded cases hold the real gateway's verdicts.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use rusqlite::Connection;
use serde_json::{Value, json};
use sha2::Digest;

use crate::openclaw::home::*;

const UNIT: &str = "home/.config/systemd/user/openclaw-gateway.service";
const DATABASE: &str = "home/.openclaw/state/openclaw.sqlite";
const AGENT_DATABASE: &str = "home/.openclaw/agents/main/agent/openclaw-agent.sqlite";
const SESSIONS: &str = "home/.openclaw/agents/main/sessions/sessions.json";

fn home_on(release: &str) -> Home {
    let mut home = Home::new();
    home.options.use_service = true;
    home.set_host_version(release);
    home.set_config(json!({"gateway": {"mode": "local"}}));
    home
}

/// Such as `boots`, `refused state-damaged`, or `boots ?secret-unknown` for what is unchecked.
fn verdict(home: &Home) -> String {
    let answer = home.ask(json!({"op": "check"}));
    let mut words = vec![if answer["boots"] == true { "boots" } else { "refused" }.to_owned()];
    words.extend(rows(&answer["findings"], &["code"]));
    words.extend(rows(&answer["unchecked"], &["code"]).iter().map(|code| format!("?{code}")));
    words.join(" ")
}

fn run_sql(home: &Home, database: &str, statements: &str) {
    fs::create_dir_all(home.path(database).parent().unwrap()).unwrap();
    Connection::open(home.path(database)).unwrap().execute_batch(statements).unwrap();
}

fn write_with_mode(home: &Home, path: &str, contents: &str, mode: u32) {
    home.write(path, contents);
    fs::set_permissions(home.path(path), fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn what_left_over_state_does_depends_on_the_release() {
    const APPROVALS: &str = "home/.openclaw/exec-approvals.json";
    for (release, path, contents, expected) in [
        ("2026.7.35", SESSIONS, "{}", "boots"),
        ("2026.8.2", SESSIONS, "{}", "refused state-not-migrated"),
        ("2026.9.6", SESSIONS, "{}", "boots ?migration-pending"),
        ("2026.9.6", SESSIONS, "{", "refused state-damaged"),
        ("2026.8.2", APPROVALS, "{}", "boots state-unusable"),
        ("2026.9.6", "home/.openclaw/workspace", "", "refused file-unusable"),
        ("2026.9.6", DATABASE, "no database", "refused state-damaged"),
        ("2026.9.5", AGENT_DATABASE, "no database", "boots state-unusable"),
        ("2026.9.6", AGENT_DATABASE, "no database", "refused state-damaged"),
    ] {
        let home = home_on(release);
        home.write(path, contents);
        assert_eq!(verdict(&home), expected, "{release} {path}");
        assert!(home.ask(json!({"op": "tools"}))["tools"].is_array(), "{release} {path}");
        let is_an_input = home.open().inputs().iter().any(|input| input.starts_with(home.path(path)));
        assert!(is_an_input || expected == "boots", "{release} {path}");
    }
}

#[test]
fn an_agents_database_may_be_cut_short_or_newer() {
    let home = home_on("2026.9.6");
    run_sql(&home, AGENT_DATABASE, "PRAGMA user_version = 23; CREATE TABLE schema_meta (a); CREATE TABLE b (a)");
    assert_eq!(verdict(&home), "boots");
    let whole = fs::read(home.path(AGENT_DATABASE)).unwrap();
    run_sql(&home, AGENT_DATABASE, "PRAGMA user_version = 24");
    assert_eq!(verdict(&home), "refused state-too-new");
    home.write(AGENT_DATABASE, &whole[..whole.len() / 2]);
    assert_eq!(verdict(&home), "refused state-damaged");
}

#[test]
fn a_second_state_folder_is_certain_only_until_the_migrations_have_passed() {
    let home = home_on("2026.9.6");
    home.write("home/.clawdbot/logs/old.log", "");
    assert_eq!(verdict(&home), "refused two-state-folders");
    let checkpoint = "CREATE TABLE schema_meta (meta_key, app_version);
                      INSERT INTO schema_meta VALUES ('startup-migrations', '2026.9.6' || char(10) || '3')";
    run_sql(&home, DATABASE, checkpoint);
    assert_eq!(verdict(&home), "boots start-at-risk ?start-at-risk");
    home.set_host_version("2026.8.2");
    assert_eq!(verdict(&home), "refused two-state-folders");
    fs::remove_dir_all(home.path("home/.clawdbot")).unwrap();
    symlink(home.path("home/.openclaw"), home.path("home/.clawdbot")).unwrap();
    assert_eq!(verdict(&home), "boots");
}

#[test]
fn the_database_tells_what_the_doctor_has_left_to_do() {
    let home = home_on("2026.9.5");
    home.write(SESSIONS, "{}");
    let waiting = "CREATE TABLE migration_runs (id, status);
                   INSERT INTO migration_runs VALUES ('deferred-plugin-migration:a', 'pending')";
    run_sql(&home, DATABASE, waiting);
    assert_eq!(verdict(&home), "boots start-at-risk ?start-at-risk");
    fs::remove_file(home.path(SESSIONS)).unwrap();
    run_sql(&home, DATABASE, "PRAGMA user_version = 1; CREATE TABLE audit_events (a)");
    assert_eq!(verdict(&home), "refused state-not-migrated");
}

fn with_token_from(home: &Home, provider: Value) {
    let id = if provider["source"] == "file" { "/token" } else { "token" };
    let token = json!({"source": provider["source"], "provider": "vault", "id": id});
    let gateway = json!({"mode": "local", "auth": {"mode": "token", "token": token}});
    home.set_config(json!({"gateway": gateway, "secrets": {"providers": {"vault": provider}}}));
}

#[test]
fn a_secrets_file_is_read_and_never_shown() {
    let home = home_on("2026.9.6");
    with_token_from(&home, json!({"source": "file", "path": "~/vault"}));
    assert_eq!(verdict(&home), "refused secret-unavailable");
    assert!(home.open().inputs().contains(&home.path("home/vault")));
    for (contents, mode, cause) in [
        (r#"{"token": "s3cret"}"#, 0o640, "other users can read"),
        (r#"{"other": "s3cret"}"#, 0o600, "nothing for its `id`"),
        ("s3cret", 0o600, "does not hold a JSON object"),
    ] {
        write_with_mode(&home, "home/vault", contents, mode);
        let answer = home.ask(json!({"op": "status"})).to_string();
        assert!(answer.contains(cause) && !answer.contains("s3cret"), "{answer}");
    }
    write_with_mode(&home, "home/vault", r#"{"token": "s3cret"}"#, 0o600);
    assert_eq!(verdict(&home), "boots");

    fs::remove_file(home.path("home/vault")).unwrap();
    home.write(UNIT, "[Service]\nExecStartPre=/bin/fetch\nExecStart=openclaw gateway\n");
    assert_eq!(verdict(&home), "boots ?secret-unknown");
}

#[test]
fn a_secrets_program_is_not_run() {
    let home = home_on("2026.9.6");
    with_token_from(&home, json!({"source": "exec", "command": home.path("vault")}));
    write_with_mode(&home, "vault", &format!("#!/bin/sh\ntouch {}\n", home.path("ran").display()), 0o755);
    assert_eq!(verdict(&home), "boots ?secret-unknown");
    assert!(!home.path("ran").exists());
}

#[test]
fn a_hooks_transform_may_not_leave_its_folder_by_a_link() {
    let home = home_on("2026.9.6");
    let hooks = json!({"enabled": true, "token": "t", "mappings": [{"transform": {"module": "shared/a.js"}}]});
    home.set_config(json!({"gateway": {"mode": "local"}, "hooks": hooks}));
    home.write("home/.openclaw/hooks/transforms/b.js", "");
    assert_eq!(verdict(&home), "boots");
    symlink(home.path("home"), home.path("home/.openclaw/hooks/transforms/shared")).unwrap();
    assert_eq!(verdict(&home), "refused file-unusable");
}

#[test]
fn a_services_command_line_settles_the_mode_and_the_login() {
    let home = home_on("2026.9.6");
    home.set_config(json!({"gateway": {"bind": "lan"}}));
    for (command, expected) in [
        ("openclaw gateway --bind=loopback", "refused service-needs-mode"),
        ("openclaw gateway --allow-unconfigured", "refused service-needs-login"),
        ("openclaw gateway --allow-unconfigured --bind lan", "refused service-broken"),
        ("openclaw gateway --allow-unconfigured --token s3cret", "boots"),
        ("start-it gateway", "boots gateway-mode-missing ?variable-unknown"),
    ] {
        home.write(UNIT, format!("[Service]\nExecStart={command}\n"));
        assert_eq!(verdict(&home), expected, "{command}");
    }
    home.write(UNIT, "[Service]\nExecStart=openclaw gateway --bind loopback\n");
    home.write(&format!("{CONFIG}.bak"), r#"{"gateway": {"mode": "local"}}"#);
    assert_eq!(verdict(&home), "boots config-replaced");
}

#[test]
fn a_services_node_may_be_gone_or_too_old() {
    let home = home_on("2026.9.6");
    let verdict_with = |release: &str, node: &str| {
        let package =
            json!({"name": "openclaw", "version": release, "engines": {"node": ">=22.22.3 <23 || >=24.15.0"}});
        home.write("host/package.json", package.to_string());
        home.write(UNIT, format!("[Service]\nExecStart={} index.js gateway\n", home.path(node).display()));
        verdict(&home)
    };
    assert_eq!(verdict_with("2026.8.2", "v24.15.0/bin/node"), "refused service-broken");
    for node in ["v24.15.0/bin/node", "v24.14.0/bin/node", "usr/bin/node"] {
        home.write(node, "");
    }
    assert_eq!(verdict_with("2026.8.2", "v24.15.0/bin/node"), "boots");
    assert_eq!(verdict_with("2026.8.2", "v24.14.0/bin/node"), "refused service-broken");
    assert_eq!(verdict_with("2026.9.6", "v24.14.0/bin/node"), "boots start-at-risk ?start-at-risk");
    assert_eq!(verdict_with("2026.8.2", "usr/bin/node"), "boots");
    let header = "#define NODE_MAJOR_VERSION 20\n#define NODE_MINOR_VERSION 1\n#define NODE_PATCH_VERSION 0\n";
    home.write("usr/include/node/node_version.h", header);
    assert_eq!(verdict_with("2026.8.2", "usr/bin/node"), "refused service-broken");
}

#[test]
fn only_some_releases_need_their_installs() {
    for (release, is_needed) in [("2026.7.35", true), ("2026.9.2", true), ("2026.9.6", false)] {
        let home = home_on(release);
        home.set_config(json!({"plugins": {"entries": {"diffs": {"enabled": true}}}}));
        assert_eq!(verdict(&home).ends_with("?install-needed"), is_needed, "{release}");
    }
}

#[test]
fn settings_that_can_do_nothing_are_warned_of() {
    let home = home_on("2026.9.6");
    home.add(GLOBAL, "chat", json!({"channels": ["chat"]}));
    let warned = |config: Value, code: &str| {
        home.set_config(config);
        let findings = rows(&home.ask(json!({"op": "check"}))["findings"], &["code", "pointer"]);
        Vec::from_iter(findings.iter().filter_map(|row| Some(row.strip_prefix(code)?.trim().to_owned())))
    };
    let dropped = |chat: Value| warned(json!({"channels": {"chat": chat}}), "direct-messages-dropped");
    assert_eq!(dropped(json!({"dmPolicy": "open", "accounts": {"a": {}}})), ["/channels/chat/dmPolicy"]);
    assert!(dropped(json!({"dmPolicy": "open", "allowFrom": ["*"]})).is_empty());
    let accounts = json!({"a": {"dmPolicy": "allowlist"}, "b": {"dmPolicy": "allowlist", "allowFrom": []}});
    assert_eq!(dropped(json!({"allowFrom": [1], "accounts": accounts})), ["/channels/chat/accounts/b/dmPolicy"]);

    let ownerless = |second: Value| {
        warned(
            json!({"agents": {"ownership": "explicit", "entries": {"a": {}, "b": second}}}),
            "heartbeat-owner-missing",
        )
    };
    assert_eq!(ownerless(json!({})), ["/agents"]);
    assert!(ownerless(json!({"heartbeat": {"every": "1h"}})).is_empty());
}

#[test]
fn a_config_that_openclaw_has_doubted_before_is_not_replaced() {
    let home = home_on("2026.9.6");
    home.write(&format!("{CONFIG}.bak"), r#"{"meta": {}, "gateway": {"mode": "local"}}"#);
    assert_eq!(verdict(&home), "boots config-replaced");

    let hash = sha2::Sha256::digest(fs::read(home.path(CONFIG)).unwrap());
    let hash: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
    let table = "config_health_entries (config_path, last_known_good_json, last_observed_suspicious_signature)";
    let row = format!("'{}', NULL, '{hash}:missing-meta'", home.path(CONFIG).display());
    run_sql(&home, DATABASE, &format!("CREATE TABLE {table}; INSERT INTO {table} VALUES ({row})"));
    assert_eq!(verdict(&home), "boots");
}

#[test]
fn a_key_must_fit_its_certificate() {
    let home = home_on("2026.9.6");
    let [own, other] = [(); 2].map(|()| rcgen::generate_simple_self_signed(["a.example".to_owned()]).unwrap());
    let tls = json!({"enabled": true, "certPath": "~/cert.pem", "keyPath": "~/key.pem"});
    home.set_config(json!({"gateway": {"mode": "local", "tls": tls}}));
    home.write("home/cert.pem", own.cert.pem());
    for (pair, expected) in [(own, "boots"), (other, "refused file-unusable")] {
        home.write("home/key.pem", pair.signing_key.serialize_pem());
        assert_eq!(verdict(&home), expected);
    }
}

#[test]
fn the_gateway_fetches_an_outdated_or_broken_install_again() {
    let home = home_on("2026.9.6");
    let record = |id: &str| json!({"source": "npm", "spec": id, "installPath": home.path(&format!("{GLOBAL}/{id}"))});
    let installs = Value::from_iter(["codex", "gone", "needy", "sound"].map(|id| (id, record(id))));
    let entries = Value::from_iter(["codex", "gone", "needy", "sound"].map(|id| (id, json!({"enabled": true}))));
    home.set_config(json!({"plugins": {"installs": installs, "entries": entries}}));
    for (id, dependencies) in [("codex", json!({})), ("needy", json!({"left-pad": "1"})), ("sound", json!({}))] {
        home.add(GLOBAL, id, json!({}));
        let openclaw = json!({"extensions": ["./index.js"]});
        let package = json!({"name": id, "version": "2026.8.1", "dependencies": dependencies, "openclaw": openclaw});
        home.write(&format!("{GLOBAL}/{id}/package.json"), package.to_string());
    }
    let plan = home.ask(json!({"op": "plan", "trigger": {"kind": "startup"}}));
    assert_eq!(rows(&plan["installs"], &["pluginId"]), ["codex"]);
    assert_eq!(rows(&plan["updates"], &["pluginId"]), ["gone", "needy"]);
}

#[test]
fn a_config_that_cannot_be_parsed_has_a_verdict_and_no_other_answer() {
    let home = home_on("2026.9.6");
    for config in ["{gateway:", "[]", r#"{"$include": "gone.json"}"#] {
        home.write(CONFIG, config);
        let planner = plugplan_planner::Planner::open_for_verdict(&home.options).unwrap();
        let status = ask(&planner, json!({"op": "status"}));
        assert_eq!(
            (&status["boots"], rows(&status["problems"], &["code"])),
            (&json!(false), vec!["config-malformed".to_owned()])
        );
        assert_eq!(ask(&planner, json!({"op": "plan", "trigger": {"kind": "startup"}}))["boots"], false);
        assert_eq!(planner.ask(plugplan_planner::ask::List).unwrap_err().code().as_str(), "config-unreadable");
    }
}
