use std::fs;

use plugplan_planner::{Cache, Options, Planner};
use serde_json::json;

use crate::openclaw::home::*;

fn home_with_index() -> (Home, Vec<u8>) {
    let mut home = Home::new();
    home.add(GLOBAL, "a", json!({"commandAliases": ["go"]}));
    home.options.cache = Cache::File(home.path("plugins.index"));
    home.open();
    let bytes = fs::read(home.path("plugins.index")).unwrap();
    (home, bytes)
}

fn frozen(home: &Home) -> Options {
    Options { cache: Cache::Frozen(home.path("plugins.index")), ..home.options.clone() }
}

#[test]
fn a_damaged_index_is_rebuilt_and_a_damaged_frozen_one_is_refused() {
    let (home, sound) = home_with_index();
    let truncated = [0, 5, 31, 32, sound.len() / 2, sound.len() - 1].map(|length| sound[..length].to_vec());
    let flipped = (0..32).chain((32..sound.len()).step_by(97)).map(|at| {
        let mut bytes = sound.clone();
        bytes[at] ^= 1 << (at % 8);
        bytes
    });
    for bytes in truncated.into_iter().chain(flipped) {
        home.write("plugins.index", bytes);
        assert_eq!(
            Planner::open(&frozen(&home)).err().map(|error| plugplan_cases::codes::label(error.code())),
            Some("index-refused")
        );
        let index = home.ask(json!({"op": "index"}));
        assert!(
            ["damaged", "foreign"].contains(&index["stale"]["code"].as_str().unwrap()) && index["plugins"] == 1,
            "{index}"
        );
    }
}

#[test]
fn a_frozen_index_ignores_the_plugin_folders_and_refuses_other_roots() {
    let (home, _) = home_with_index();
    fs::remove_dir_all(home.path(GLOBAL)).unwrap();
    assert_eq!(rows(&ask(&Planner::open(&frozen(&home)).unwrap(), json!({"op": "list"}))["plugins"], &["id"]), ["a"]);
    home.set_config(json!({"plugins": {"load": {"paths": ["~/elsewhere"]}}}));
    let error = Planner::open(&frozen(&home)).err().unwrap();
    assert!(error.message().contains("another installation") && error.message().contains("elsewhere"), "{error}");
}

#[test]
fn a_file_that_is_no_index_is_never_overwritten() {
    let (home, _) = home_with_index();
    home.write("plugins.index", "my notes");
    assert_eq!(Planner::open(&home.options).err().map(|error| error.code().as_str()), Some("index-refused"));
    assert_eq!(fs::read_to_string(home.path("plugins.index")).unwrap(), "my notes");
}

#[test]
fn an_unwritable_cache_costs_no_answer() {
    let home = Home::new();
    home.add(GLOBAL, "a", json!({}));
    home.write("cache", "a file where the folder should be");
    let index = home.ask(json!({"op": "index"}));
    assert!(index["plugins"] == 1 && index["unsaved"].is_string(), "{index}");
}

#[test]
fn a_what_if_publishes_no_index() {
    let mut home = Home::new();
    home.options.files.pretend(home.path(GLOBAL).join("a/openclaw.plugin.json"), r#"{"id": "a", "configSchema": {}}"#);
    home.options.files.pretend(home.path(GLOBAL).join("a/index.js"), "");
    assert_eq!(rows(&home.list()["plugins"], &["id", "origin"]), ["a global"]);
    assert!(!home.path("cache").exists() && !home.path("home").exists());
}

#[test]
fn an_open_planner_outlives_its_index_file() {
    // The second index is large enough to be held in huge pages.
    for tools in [1, 4_000] {
        let (home, _) = home_with_index();
        let names = Vec::from_iter((0..tools).map(|number| format!("a_tool_with_a_name_that_is_rather_long_{number}")));
        for id in ["b", "c", "d"] {
            home.add(GLOBAL, id, json!({"contracts": {"tools": names}}));
        }
        home.open();
        let planner = Planner::open(&frozen(&home)).unwrap();
        home.write("plugins.index", "");
        assert_eq!(rows(&ask(&planner, json!({"op": "list"}))["plugins"], &["id"]), ["a", "b", "c", "d"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_folder_whose_name_is_not_utf8_is_reported() {
    use std::os::unix::ffi::OsStrExt;

    let home = Home::new();
    home.add(GLOBAL, "a", json!({}));
    home.add(GLOBAL, "b\u{fffd}", json!({"id": "b"}));
    fs::rename(home.path(GLOBAL).join("a"), home.path(GLOBAL).join(std::ffi::OsStr::from_bytes(b"caf\xe9"))).unwrap();
    let list = home.list();
    assert_eq!(rows(&list["plugins"], &["id"]), ["b"]);
    assert_eq!(rows(&list["diagnostics"], &["code", "help"]), ["folder-unreadable rename the folder"]);
}

#[test]
#[cfg(unix)]
fn root_keeps_no_index_in_another_users_folder() {
    let home = Home::new();
    home.add(GLOBAL, "a", json!({}));
    fs::create_dir(home.path("cache")).unwrap();
    // Only root may give a folder away. For anyone else the folder stays their own, and gets the index.
    let is_given_away = std::os::unix::fs::chown(home.path("cache"), Some(12345), None).is_ok();
    let index = home.ask(json!({"op": "index"}));
    assert_eq!((&index["plugins"], index["unsaved"].is_string()), (&json!(1), is_given_away));
    assert_eq!(home.path("cache/plugplan").exists(), !is_given_away);
}
