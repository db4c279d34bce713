use std::collections::BTreeMap;
use std::fs;

#[cfg(unix)]
use plugplan_planner::Planner;
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::openclaw::home::*;

const FOLDER: &str = "home/.openclaw/state";

/// Open, as a running gateway keeps it, with its rows still in the log.
fn writer(home: &Home) -> Connection {
    fs::create_dir_all(home.path(FOLDER)).unwrap();
    let connection = Connection::open(home.path(FOLDER).join("openclaw.sqlite")).unwrap();
    let schema = "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; \
        CREATE TABLE config_machine_state (state_key TEXT PRIMARY KEY, value_json TEXT, updated_at_ms INTEGER)";
    connection.execute_batch(schema).unwrap();
    connection
}

fn put(connection: &Connection, key: &str, value: Value) {
    connection.execute("REPLACE INTO config_machine_state VALUES (?, ?, 0)", [key, &value.to_string()]).unwrap();
}

fn record(home: &Home, connection: &Connection, id: &str) {
    home.add("installs", id, json!({}));
    let records = json!({id: {"source": "archive", "installPath": home.path("installs").join(id)}});
    put(connection, "plugins.installedIndex", json!({"index": {"installRecords": records}}));
}

fn listed(home: &Home) -> Vec<String> {
    rows(&home.list()["plugins"], &["id", "origin"])
}

fn contents(home: &Home) -> BTreeMap<std::path::PathBuf, Vec<u8>> {
    fs::read_dir(home.path(FOLDER))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .map(|path| (path.clone(), fs::read(path).unwrap()))
        .collect()
}

#[test]
fn follows_a_live_writer_and_rebuilds_only_for_rows_that_matter() {
    let home = Home::new();
    let connection = writer(&home);
    record(&home, &connection, "a");
    assert_eq!(listed(&home), ["a global"]);
    put(&connection, "something.else", json!(1));
    assert_ne!(home.ask(json!({"op": "index"}))["stale"]["code"], "changed");
    record(&home, &connection, "b");
    assert_eq!(listed(&home), ["b global"]);
}

#[test]
fn reads_whatever_a_crash_or_a_clean_stop_leaves_and_changes_nothing() {
    let live = Home::new();
    let connection = writer(&live);
    record(&live, &connection, "a");
    let crashed = contents(&live);
    drop(connection);
    let without_shared_memory =
        crashed.clone().into_iter().filter(|(path, _)| !path.to_string_lossy().ends_with("-shm")).collect();
    for left in [crashed, without_shared_memory, contents(&live)] {
        let home = Home::new();
        left.iter()
            .for_each(|(path, bytes)| home.write(&format!("{FOLDER}/{}", path.file_name().unwrap().display()), bytes));
        let before = contents(&home);
        assert_eq!(listed(&home), ["a global"], "{:?}", left.keys());
        assert!(before == contents(&home), "{:?}", left.keys());
    }
}

#[test]
fn compat_discovery_lets_bundled_providers_past_the_allowlist() {
    let home = Home::new();
    home.add(BUNDLED, "models", json!({"enabledByDefault": true, "providers": ["acme"]}));
    home.add(BUNDLED, "other", json!({"enabledByDefault": true}));
    home.set_config(json!({"plugins": {"allow": ["absent"]}}));
    let standing = || rows(&home.list()["plugins"], &["id", "enabled", "reason"]);
    assert_eq!(standing(), ["models false not-in-allowlist", "other false not-in-allowlist"]);
    put(&writer(&home), "plugins.bundledDiscovery", json!("compat"));
    assert_eq!(standing(), ["models true no-startup-hint", "other false not-in-allowlist"]);
}

#[test]
fn a_stored_login_makes_a_tool_usable() {
    let home = Home::new();
    home.add(GLOBAL, "a", json!({"contracts": {"tools": ["t"]}, "toolMetadata": {"t": {"authProviders": ["acme"]}}}));
    let usable = || {
        rows(&home.ask(json!({"op": "tools"}))["tools"], &["pluginId", "name", "signalsPass", "usable", "cause/code"])
    };
    assert_eq!(usable(), ["a t false unknown login-unknown"]);
    let connection = writer(&home);
    put(&connection, "auth.sharedStore", json!({"location": "state-db"}));
    put(&connection, "authProfiles.store", json!({"profiles": {"acme:me": {"provider": "acme", "key": "s3cret"}}}));
    assert_eq!(usable(), ["a t true yes usable"]);

    // The logins of a database that is at rest are kept in the cache, by name alone.
    drop(connection);
    std::thread::sleep(std::time::Duration::from_millis(50));
    assert_eq!([usable(), usable()], [["a t true yes usable"]; 2]);
    let read = |entry: std::io::Result<fs::DirEntry>| fs::read(entry.unwrap().path()).unwrap();
    let kept = Vec::from_iter(fs::read_dir(home.path("cache/plugplan")).unwrap().flat_map(read));
    let kept = String::from_utf8_lossy(&kept);
    assert!(kept.contains("logins of") && !kept.contains("s3cret"));
    let connection = Connection::open(home.path(FOLDER).join("openclaw.sqlite")).unwrap();
    put(&connection, "authProfiles.store", json!({"profiles": {}}));
    drop(connection);
    assert_eq!(usable(), ["a t false unknown login-unknown"]);
}

#[cfg(unix)]
#[test]
fn a_database_that_cannot_be_reached_is_an_error() {
    let home = Home::new();
    let database = home.path(FOLDER).join("openclaw.sqlite");
    fs::create_dir_all(home.path(FOLDER)).unwrap();
    std::os::unix::fs::symlink(&database, &database).unwrap();
    let code = Planner::open(&home.options).err().map(|error| plugplan_cases::codes::label(error.code()));
    assert_eq!(code, Some("state-unreadable"));
}
