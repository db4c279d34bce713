use std::fs;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::openclaw::home::*;

fn ids(home: &Home) -> Vec<String> {
    rows(&home.list()["plugins"], &["id", "origin"])
}

fn faults(home: &Home) -> Vec<String> {
    rows(&home.list()["diagnostics"], &["pluginId", "code"])
}

fn set_package(home: &Home, id: &str, block: Value) {
    home.write(&format!("{GLOBAL}/{id}/package.json"), json!({"name": id, "openclaw": block}).to_string());
}

#[test]
fn a_broken_manifest_costs_only_itself_and_has_a_position() {
    let home = Home::new();
    ["bad", "good"].iter().for_each(|id| home.add(GLOBAL, id, json!({})));
    home.write(&format!("{GLOBAL}/bad/openclaw.plugin.json"), "{\n  \"id\": \"bad\"\n  \"configSchema\": {}\n}");
    assert_eq!(ids(&home), ["good global"]);
    assert_eq!(rows(&home.list()["diagnostics"], &["level", "code", "line", "column"]), ["error manifest-syntax 3 3"]);
}

#[test]
fn files_as_editors_save_them() {
    let home = Home::new();
    ["a", "b", "c"].iter().for_each(|id| home.add(GLOBAL, id, json!({})));
    home.write(&format!("{GLOBAL}/a/openclaw.plugin.json"), "\u{feff}// note\r\n{id: ' a ', configSchema: {},}\r\n");
    home.write(&format!("{GLOBAL}/b/openclaw.plugin.json"), b"\xff\xfe{\0}\0");
    home.write(&format!("{GLOBAL}/c/package.json"), "\u{feff}{\"openclaw\": {\"extensions\": [\"./main.js\"]}}");
    fs::rename(home.path(GLOBAL).join("c/index.js"), home.path(GLOBAL).join("c/main.js")).unwrap();
    assert_eq!(ids(&home), ["a global"]);
    assert!(home.why("b")["cause"]["message"].as_str().unwrap().contains("UTF-16"));
    assert!(home.why("c")["cause"]["message"].as_str().unwrap().contains("byte order mark"));
}

#[cfg(unix)]
#[test]
fn unsafe_files_are_refused_by_name() {
    let home = Home::new();
    ["fifo", "hard", "huge", "open", "soft"].iter().for_each(|id| home.add(GLOBAL, id, json!({})));
    let manifest = |id: &str| home.path(GLOBAL).join(id).join("openclaw.plugin.json");
    fs::remove_file(manifest("fifo")).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(manifest("fifo")).status().unwrap().success());
    fs::hard_link(manifest("hard"), home.path("hard.json")).unwrap();
    fs::write(manifest("huge"), format!("{{}}{}", " ".repeat(300_000))).unwrap();
    fs::set_permissions(home.path(GLOBAL).join("open"), fs::Permissions::from_mode(0o777)).unwrap();
    fs::rename(manifest("soft"), home.path("soft.json")).unwrap();
    symlink(home.path("soft.json"), manifest("soft")).unwrap();
    symlink("loop", home.path(GLOBAL).join("loop")).unwrap();
    assert!(ids(&home).is_empty());
    assert_eq!(
        faults(&home),
        [
            "open world-writable",
            "fifo manifest-unsafe",
            "hard manifest-unsafe",
            "huge manifest-unsafe",
            "soft manifest-unsafe"
        ]
    );
}

#[test]
fn which_copy_wins() {
    let home = Home::new();
    let expect = |winner: &str| assert_eq!(ids(&home), [format!("a {winner}")]);
    home.add(GLOBAL, "a", json!({}));
    expect("global");
    home.add(WORKSPACE, "a", json!({}));
    expect("workspace");
    home.add(BUNDLED, "a", json!({}));
    expect("bundled");
    home.write("home/.openclaw/npm/projects/a/package.json", r#"{"dependencies": {"a": "1.0.0"}}"#);
    home.add("home/.openclaw/npm/projects/a/node_modules", "a", json!({}));
    home.write(
        "home/.openclaw/npm/projects/a/node_modules/a/package.json",
        r#"{"openclaw": {"extensions": ["./index.js"]}}"#,
    );
    expect("global");
    home.add("home/dev", "a", json!({}));
    home.set_config(json!({"plugins": {"load": {"paths": ["~/dev"]}}}));
    expect("config");
    assert_eq!(faults(&home), ["a shadowed"; 4]);
}

#[test]
fn ids_that_clash_are_all_refused() {
    let home = Home::new();
    home.add(GLOBAL, "one", json!({"id": "Notes"}));
    home.add(GLOBAL, "two", json!({"id": "notes"}));
    home.add("home/x/.openclaw/extensions", "desk", json!({}));
    home.add("home/y/.openclaw/extensions", "desk", json!({}));
    home.add("home/y/.openclaw/extensions", "own", json!({}));
    home.set_config(
        json!({"agents": {"entries": {"x": {"workspace": "~/x", "default": true}, "y": {"workspace": "~/y"}}}}),
    );
    assert_eq!(ids(&home), ["own workspace"]);
    assert_eq!(
        faults(&home),
        [
            "Notes ids-differ-in-case",
            "notes ids-differ-in-case",
            "desk workspaces-disagree",
            "desk workspaces-disagree"
        ]
    );
}

#[test]
fn entries_and_version_gates() {
    let home = Home::new();
    ["api", "built", "escape", "floor", "pack"].iter().for_each(|id| home.add(GLOBAL, id, json!({})));
    set_package(&home, "api", json!({"compat": {"pluginApi": ">=2027.1"}}));
    set_package(&home, "built", json!({"extensions": ["./src/main.ts"]}));
    home.write(&format!("{GLOBAL}/built/dist/main.mjs"), "");
    set_package(&home, "escape", json!({"extensions": ["../api/index.js"]}));
    set_package(&home, "floor", json!({"install": {"minHostVersion": ">=2026.9.6-1"}}));
    set_package(&home, "pack", json!({"extensions": ["./index.js", "./second.js"]}));
    home.write(&format!("{GLOBAL}/pack/second.js"), "");
    assert_eq!(ids(&home), ["built global", "pack/index global", "pack/second global"]);
    assert_eq!(faults(&home), ["api plugin-api-mismatch", "escape entry-unsafe", "floor host-too-old"]);
}

#[test]
fn bundles_and_skipped_folders() {
    let home = Home::new();
    home.write(&format!("{GLOBAL}/a/.claude-plugin/plugin.json"), r#"{"name": "My Skills!"}"#);
    home.write(&format!("{GLOBAL}/b/.codex-plugin/plugin.json"), r#"{"hooks": "hooks"}"#);
    home.write(&format!("{GLOBAL}/c/.cursor-plugin/plugin.json"), "{}");
    let schema = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";
    home.write(&format!("{GLOBAL}/d/plugin.json"), json!({"$schema": schema, "name": "agentic"}).to_string());
    home.write(&format!("{GLOBAL}/e/skills/one.md"), "");
    ["old.bak", "x.Disabled", "node_modules"].iter().for_each(|id| home.add(GLOBAL, id, json!({})));
    assert_eq!(ids(&home), ["agentic global", "b global", "c global", "e global", "my-skills global"]);
    let hooks = home.ask(json!({"op": "plan", "trigger": {"kind": "capability", "capability": "hook"}}));
    assert_eq!(rows(&hooks["entries"], &["pluginId", "reasons/0"]), ["b manifest-hook-owner"]);
}

#[test]
fn the_state_folder_follows_profile_and_variables() {
    let mut home = Home::new();
    home.add(GLOBAL, "usual", json!({}));
    home.add("home/.openclaw-work/extensions", "work", json!({}));
    home.add("home/elsewhere/extensions", "moved", json!({}));
    home.options.profile = Some("work".into());
    assert_eq!(ids(&home), ["work global"]);
    home.options.profile = None;
    home.set_variable("OPENCLAW_CONFIG_PATH", "~/elsewhere/config.json");
    assert_eq!(ids(&home), ["moved global"]);
}
