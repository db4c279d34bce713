//! What holds whatever goes wrong around a command.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::Sandbox;

/// Every command that answers and ends, for OpenClaw. `NAME` stands for a plugin's id.
const COMMANDS: [&str; 19] = [
    "list",
    "plan startup",
    "plan config-path",
    "plan command NAME",
    "why NAME --verbose",
    "why vault_read --verbose",
    "show NAME",
    "tools",
    "owners tools",
    "check",
    "check --format sarif",
    "check --format github",
    "assert --starts NAME --not-starts NAME",
    "diff --unset plugins.entries",
    "allowlist",
    "graph",
    "report",
    "index",
    "history export",
];

/// All that the commands print, as text and as JSON.
fn all_output(sandbox: &Sandbox, name: &str) -> String {
    let run = |line: String| {
        let args: Vec<_> = line.split(' ').map(|word| if word == "NAME" { name } else { word }).collect();
        let output = sandbox.run(&args);
        assert!(output.status.is_some_and(|status| status <= 2), "{line}: {}", output.stderr);
        output.stdout + &output.stderr
    };
    COMMANDS.iter().flat_map(|line| [line.to_string(), format!("{line} --json")]).map(run).collect()
}

fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let of = |path: PathBuf| match path.is_dir() {
        true => files_in(&path).into_iter().chain([(path, Vec::new())]).collect(),
        false => vec![(path.clone(), fs::read(path).unwrap())],
    };
    entries.flat_map(of).collect()
}

fn crowded() -> (Sandbox, Value) {
    let sandbox = Sandbox::openclaw();
    (0..100).for_each(|n| sandbox.add_plugin(&format!("p{n}"), json!({"commandAliases": ["go"]})));
    let plan = sandbox.json(&["plan", "command", "go"]);
    assert_eq!(plan["pluginIds"].as_array().unwrap().len(), 100);
    (sandbox, plan)
}

#[test]
fn no_secret_is_shown_or_stored_and_the_hosts_files_stay_as_they_were() {
    let mut sandbox = Sandbox::openclaw();
    let signals = json!({"authSignals": [{"provider": "vault"}]});
    let schema = json!({"type": "object", "properties": {"key": {"pattern": "^x$"}, "mode": {"enum": ["a"]}}});
    sandbox.add_plugin(
        "vault",
        json!({"configSchema": schema, "contracts": {"tools": ["vault_read"]}, "toolMetadata": {"vault_read": signals}}),
    );
    let entry = json!({"enabled": true, "config": {"key": "SECRET-1", "mode": "${FROM_FILE}"}, "apiKey": "SECRET-2"});
    sandbox.set_config(&json!({
        "env": {"vars": {"A_KEY": "SECRET-3"}},
        "channels": {"telegram": {"botToken": "${FROM_PROCESS}"}},
        "plugins": {"entries": {"vault": entry}},
    }));
    sandbox.write("home/.openclaw/.env", "FROM_FILE=SECRET-4\n");
    sandbox.environment.push(("FROM_PROCESS".into(), "SECRET-5".into()));
    fs::create_dir_all(sandbox.path("home/.openclaw/state")).unwrap();
    let rows = r#"PRAGMA journal_mode = WAL;
        CREATE TABLE config_machine_state (state_key TEXT PRIMARY KEY, value_json TEXT);
        INSERT INTO config_machine_state VALUES ('auth.sharedStore', '{"location": "state-db"}'),
            ('authProfiles.store', '{"profiles": {"a": {"provider": "vault", "key": "SECRET-6"}}}')"#;
    let database = rusqlite::Connection::open(sandbox.path("home/.openclaw/state/openclaw.sqlite"));
    database.unwrap().execute_batch(rows).unwrap();
    let hosts_files = || ["home", "host"].map(|folder| files_in(&sandbox.path(folder)));
    let before = hosts_files();

    let output = all_output(&sandbox, "vault");
    assert!(output.contains("config-invalid") && !output.contains("SECRET"), "{output}");
    assert_eq!(sandbox.json(&["tools", "vault_read"])["tools"][0]["signalsPass"], true);
    let own = files_in(&sandbox.path("own"));
    assert!(own.keys().any(|path| path.ends_with("sled/db")));
    assert!(own.values().all(|bytes| !String::from_utf8_lossy(bytes).contains("SECRET")));
    assert!(before == hosts_files());
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    const NASTY: &str = "x\x1b]0;title\x07\u{9b}2J\r\u{202e}y";
    let sandbox = Sandbox::openclaw();
    let manifest = json!({
        "name": NASTY, "description": NASTY, "version": NASTY, NASTY: 1, "commandAliases": [NASTY],
        "contracts": {"tools": [NASTY]}, "requiresPlugins": [NASTY], "activation": {"onStartup": NASTY},
    });
    sandbox.add_plugin(NASTY, manifest);
    sandbox.write("home/.openclaw/extensions/raw/openclaw.plugin.json", format!("{{ {NASTY}"));
    sandbox.write("home/.openclaw/extensions/raw/index.js", "export default () => {};");
    let output = all_output(&sandbox, NASTY);
    assert!(output.contains("title"));
    assert_eq!(output.lines().find(|line| line.contains(['\x1b', '\x07', '\u{9b}', '\r', '\u{202e}'])), None);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::openclaw();
    for line in ["list", "list --json", "report", "graph", "completions bash", "--help"] {
        let (_, writer) = std::io::pipe().unwrap();
        let output = sandbox.command(&line.split(' ').collect::<Vec<_>>()).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr)), (Some(0), "".into()), "{line}");
    }
}

#[test]
fn many_processes_may_build_at_once() {
    let (sandbox, plan) = crowded();
    // A process that finds the index finished would keep the history's digest beside it.
    sandbox.run(&["history", "off"]);
    fs::remove_dir_all(sandbox.path("own/cache")).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..32 {
            scope.spawn(|| assert_eq!(sandbox.json(&["plan", "command", "go"]), plan));
        }
    });
    assert_eq!(fs::read_dir(sandbox.path("own/cache/plugplan")).unwrap().count(), 1);
}

#[test]
fn a_killed_build_leaves_nothing_that_misleads_the_next() {
    let (sandbox, mut plan) = crowded();
    for round in 0..20 {
        sandbox.add_plugin(&format!("z{round:02}"), json!({"commandAliases": ["go"]}));
        plan["pluginIds"].as_array_mut().unwrap().push(format!("z{round:02}").into());
        let mut child = sandbox.command(&["list"]).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_micros(round * round * 100));
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(sandbox.json(&["plan", "command", "go"])["pluginIds"], plan["pluginIds"]);
    }
}

#[test]
fn a_link_loop_is_passed_over() {
    let (sandbox, plan) = crowded();
    for name in ["loop", "p0/package.json"].map(|name| format!("home/.openclaw/extensions/{name}")) {
        std::os::unix::fs::symlink(sandbox.path(&name), sandbox.path(&name)).unwrap();
    }
    assert_eq!(sandbox.json(&["plan", "command", "go"]), plan);
}

#[test]
fn cached_state_rows_follow_the_database() {
    let sandbox = Sandbox::openclaw();
    sandbox.set_config(&json!({"plugins": {"allow": ["notes"]}}));
    fs::create_dir_all(sandbox.path("home/.openclaw/state")).unwrap();
    let write = |sql: &str| {
        let database = rusqlite::Connection::open(sandbox.path("home/.openclaw/state/openclaw.sqlite"));
        database.unwrap().execute_batch(sql).unwrap();
        // Until a stamp has settled, the database would be read whatever the cache holds.
        std::thread::sleep(Duration::from_millis(60));
    };
    let state = || sandbox.json(&["why", "ollama"])["state"].clone();
    write("CREATE TABLE config_machine_state (state_key TEXT, value_json TEXT)");
    assert_eq!(state(), "disabled");
    write("INSERT INTO config_machine_state VALUES ('something.else', '1')");
    assert_eq!(sandbox.json(&["index"])["stale"], Value::Null);
    write(r#"INSERT INTO config_machine_state VALUES ('plugins.bundledDiscovery', '"compat"')"#);
    assert_eq!(state(), "on-demand");
}
