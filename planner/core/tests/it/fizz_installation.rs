//! Fizz's roots, switches and contexts.

use std::time::{Duration, SystemTime};

use plugplan_planner::{Cache, Environment, Host, Planner};
use serde_json::{Value, json};

use crate::apps::{App, BUILTIN, FIZZ_PROJECT, FIZZ_USER, each, fizz_manifest};

const DATA: &str = "home/.fizz-server/agent-core.json";
const YAML: &str = "home/.fizz/plugins/plugins.yml";

fn with(plugins: &[(&str, &str)]) -> App {
    let app = App::new(Host::Fizz);
    plugins.iter().for_each(|(root, id)| app.add_fizz(root, id, fizz_manifest(id, json!({}))));
    app
}

fn switch_off(app: &App, globally: &[&str], in_project: &[&str]) {
    app.write(
        DATA,
        json!({
            "workspaces": [{"id": "p/1", "path": app.path("work")}],
            "globalPluginSettings": {"disabled": globally},
            "pluginSettings": {"p/1": {"disabled": in_project}},
            "pluginSecrets": {"a": {"token": "s3cret"}},
        }),
    );
}

fn plan(app: &App, context: &str, observed: Value) -> Value {
    app.ask(json!({"op": "plan", "trigger": {"kind": "context", "context": context}, "observed": observed}))
}

/// Each as `origin/id`.
fn offered(app: &App, context: &str) -> Vec<String> {
    let entries = &plan(app, context, Value::Null)["entries"];
    each(entries, "origin")
        .into_iter()
        .zip(each(entries, "pluginId"))
        .map(|(origin, id)| format!("{origin}/{id}"))
        .collect()
}

#[test]
#[cfg(unix)]
fn scans_only_plain_visible_folders() {
    let app = with(&[(FIZZ_USER, "a"), ("elsewhere", "e")]);
    app.add_fizz(FIZZ_USER, ".b", fizz_manifest("b", json!({})));
    app.write(&format!("{FIZZ_USER}/c.ts"), "");
    std::fs::create_dir(app.path(FIZZ_USER).join("d")).unwrap();
    app.link(&format!("{FIZZ_USER}/e"), "elsewhere/e");
    let list = app.list();
    assert_eq!(each(&list["plugins"], "id"), ["a"]);
    assert_eq!(each(&list["diagnostics"], "path"), [app.text(&format!("{FIZZ_USER}/d"))]);
    assert_eq!(app.check(&[]), ["link-ignored", "manifest-missing"]);
}

#[test]
fn orders_by_root_and_then_by_the_bytes_of_the_id() {
    let app = with(&[(BUILTIN, "z"), (FIZZ_PROJECT, "m")]);
    for (folder, id) in [("1", "b"), ("2", "Z"), ("3", "a")] {
        app.add_fizz(FIZZ_USER, folder, fizz_manifest(id, json!({})));
    }
    assert_eq!(plan(&app, "turn", Value::Null)["pluginIds"], json!(["z", "m", "Z", "a", "b"]));
}

#[test]
fn a_disabled_winner_still_hides_the_other_copies() {
    let app = with(&[(BUILTIN, "a"), (FIZZ_PROJECT, "a"), (FIZZ_USER, "a")]);
    switch_off(&app, &["a"], &[]);
    let list = app.list();
    assert_eq!(each(&list["plugins"], "origin"), ["builtin"]);
    assert_eq!(list["plugins"][0]["enabled"], false);
    assert_eq!(each(&list["diagnostics"], "code"), ["duplicate-id"; 2]);
    assert!(offered(&app, "turn").is_empty());
}

#[test]
fn an_invalid_manifest_claims_no_id() {
    let app = with(&[(FIZZ_USER, "a")]);
    app.add_fizz(FIZZ_PROJECT, "a", fizz_manifest("a", json!({"apiVersion": 2})));
    assert_eq!(offered(&app, "turn"), ["user/a"]);
    assert_eq!(each(&app.list()["diagnostics"], "code"), ["bad-api-version"]);
}

#[test]
fn each_list_governs_only_its_own_roots() {
    let app = with(&[(BUILTIN, "b"), (FIZZ_PROJECT, "w"), (FIZZ_USER, "u")]);
    switch_off(&app, &["w", "u"], &["b"]);
    assert_eq!(offered(&app, "turn"), ["builtin/b", "workspace/w"]);
    assert_eq!(app.check(&[]), ["switch-has-no-effect"; 2]);
    switch_off(&app, &["U ", "removed"], &["w"]);
    assert_eq!(app.check(&[]), ["unknown-id"]);
    assert_eq!(offered(&app, "turn"), ["builtin/b", "user/u"]);
}

#[test]
fn some_contexts_scan_without_the_project() {
    let app = with(&[(FIZZ_PROJECT, "a"), (FIZZ_USER, "a"), (FIZZ_USER, "b")]);
    switch_off(&app, &["b"], &[]);
    for context in ["turn", "upload", "ui", "conversation", "inspect"] {
        assert_eq!(offered(&app, context), ["workspace/a"], "{context}");
    }
    assert_eq!(offered(&app, "models"), ["user/a"]);
    assert_eq!(offered(&app, "inspect-global"), ["user/a", "user/b"]);
    assert_eq!(plan(&app, "turn", json!({"remote": true}))["pluginIds"], json!([]));
    assert_eq!(plan(&app, "conversation", json!({"remote": true}))["entries"][0]["origin"], "user");
}

#[test]
fn the_first_yaml_entry_with_the_plugins_path_counts() {
    let app = App::new(Host::Fizz);
    app.add_fizz(FIZZ_USER, "dir", fizz_manifest("a", json!({})));
    app.write(YAML, "plugins:\n- {module: a, enabled: false}\n- {module: dir/index.ts, config: {k: 1}}\n- {module: ./dir, enabled: false}\n");
    assert_eq!(offered(&app, "turn"), ["user/a"]);
    assert_eq!(app.open().fizz().unwrap().effective_config("a", &Default::default()), Some(json!({"k": 1})));
    let findings = &app.ask(json!({"op": "check"}))["findings"];
    assert_eq!(each(findings, "code"), ["entry-unused"; 2]);
    assert_eq!([&findings[0]["line"], &findings[1]["line"]], [2, 4]);
}

#[test]
fn the_map_form_cannot_disable() {
    let app = with(&[(FIZZ_USER, "a")]);
    app.write(YAML, "\u{feff}# mine\r\nplugins:\r\n  ./a: {enabled: false, k: 1}\r\n");
    assert_eq!(offered(&app, "turn"), ["user/a"]);
    let config = app.open().fizz().unwrap().effective_config("a", json!({"k": 2}).as_object().unwrap());
    assert_eq!(config, Some(json!({"enabled": false, "k": 2})));
    let finding = &app.ask(json!({"op": "check"}))["findings"][0];
    assert_eq!((&finding["code"], &finding["line"]), (&json!("map-cannot-disable"), &json!(3)));
}

#[test]
fn a_bad_yaml_file_costs_every_root() {
    let app = with(&[(BUILTIN, "b")]);
    let bad = [
        "plugins: [{module: ./a, enabled: \"no\"}]",
        "plugins: [{module: a, enabled: no}]",
        "plugins: 3",
        "[]",
        "a: [s3cret",
        "plugins: {a: 1}",
    ];
    for source in bad {
        app.write(YAML, source);
        assert!(offered(&app, "turn").is_empty(), "{source}");
        let list = app.list();
        assert_eq!(each(&list["diagnostics"], "code"), ["plugins-yml"]);
        assert!(list["diagnostics"][0]["line"].is_number() && !list.to_string().contains("s3cret"));
        assert_eq!(app.why("b")["cause"]["code"], "discovery-failed");
    }
    for source in ["", "# nothing\n", "plugins:\n", "other: 1"] {
        app.write(YAML, source);
        assert_eq!(offered(&app, "turn"), ["builtin/b"], "{source}");
    }
}

#[test]
fn probes_for_the_built_in_root() {
    let mut app = with(&[("r/x/plugins", "near"), ("r/plugins", "marked")]);
    app.write("r/plugins/builtin-plugins.json", "");
    app.options.host_dir = None;
    app.options.environment = Some(Environment::new([("HOME", app.text("home"))], app.path("r/x")));
    assert_eq!(offered(&app, "turn"), ["builtin/marked"]);
    app.set_variable("FIZZ_BUILTIN_PLUGINS_DIR", &app.text("r/x/plugins"));
    assert_eq!(offered(&app, "turn"), ["builtin/near"]);
    app.set_variable("FIZZ_BUILTIN_PLUGINS_DIR", "missing");
    assert!(offered(&app, "turn").is_empty());
}

#[test]
fn the_first_plugin_to_name_a_package_fixes_its_range() {
    let app = App::new(Host::Fizz);
    let wishes = [
        (FIZZ_USER, "b", json!({"p": "^1.2.0", "q": "2"})),
        (FIZZ_USER, "a", json!({"p": "^1.0.0"})),
        (FIZZ_USER, "c", json!({"p": "^1.0.0"})),
        (FIZZ_PROJECT, "d", json!({"p": "^9"})),
    ];
    wishes
        .into_iter()
        .for_each(|(root, id, wanted)| app.add_fizz(root, id, fizz_manifest(id, json!({"dependencies": wanted}))));
    switch_off(&app, &["a"], &[]);
    let roots = &app.ask(json!({"op": "packages"}))["roots"];
    assert_eq!((&roots[0]["dependencies"], &roots[0]["conflicts"]), (&json!({"p": "^9"}), &json!([])));
    assert_eq!(roots[1]["dependencies"], json!({"p": "^1.0.0", "q": "2"}));
    let wish = |id, range| json!({"pluginId": id, "range": range});
    assert_eq!(
        roots[1]["conflicts"],
        json!([{"package": "p", "kept": wish("a", "^1.0.0"), "dropped": wish("b", "^1.2.0")}])
    );
    assert_eq!(app.check(&[]), ["package-conflict"]);
}

#[test]
fn signs_a_folder_by_paths_times_and_sizes() {
    let app = App::new(Host::Fizz);
    let manifest = fizz_manifest("a", json!({"entry": "lib/x.ts"})).to_string();
    let files = [
        ("index.ts", 1_000_000, 10),
        ("lib/x.ts", 2_000_500, 20),
        ("lib.ts", 3_000_000, 30),
        ("plugin.json", 500_000, 80),
        (".env", 1, 1),
        ("node_modules/y.js", 1, 1),
    ];
    for (name, microseconds, size) in files {
        let path = format!("{FIZZ_USER}/a/{name}");
        app.write(&path, format!("{:size$}", if name == "plugin.json" { &manifest } else { "" }));
        std::fs::File::open(app.path(&path))
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH + Duration::from_micros(microseconds))
            .unwrap();
    }
    switch_off(&app, &["a"], &[]);
    let answer = app.ask(json!({"op": "fingerprint", "savedSettings": {"a": "f1"}}));
    let signature = &"index.ts:1000:10|lib.ts:3000:30|lib/x.ts:2000.5:20|plugin.json:500:80"
        .replace('/', std::path::MAIN_SEPARATOR_STR);
    assert_eq!(each(&answer["plugins"], "signature"), [signature]);
    assert_eq!(each(&answer["plugins"], "moduleSignature"), ["x.ts:2000.5:20"]);
    assert_eq!(each(&answer["contexts"], "fingerprint"), [&format!("a|0|{signature}|f1"), "", ""]);
}

#[test]
fn only_a_tie_at_the_top_fails_a_turn() {
    let app = with(&[(FIZZ_USER, "a"), (FIZZ_USER, "b")]);
    let cases: [(&[i32], _); 5] =
        [(&[0], None), (&[1], Some("a")), (&[0, 5], Some("b")), (&[5, 5], None), (&[-1], Some("@host"))];
    for (priorities, winner) in cases {
        let plugins = ["a", "b"]
            .into_iter()
            .zip(priorities)
            .map(|(id, priority)| (id, json!({"tools": [{"name": "t", "priority": priority}]})));
        let observed =
            &plan(&app, "turn", json!({"hostTools": ["t"], "plugins": Value::from_iter(plugins)}))["observed"];
        assert_eq!(
            (&observed["tools"][0]["winner"], &observed["turnFails"]),
            (&json!(winner), &json!(winner.is_none()))
        );
    }
}

#[test]
fn a_plugin_is_deferred_where_a_service_is_missing() {
    let mut app = with(&[(FIZZ_USER, "a")]);
    app.options.workspace = None;
    let applied_in = |inject: &[&str]| -> Vec<_> {
        let facts = json!({"directory": true, "plugins": {"a": {"inject": inject}}});
        let is_applied = |context: &&str| {
            let observed = &plan(&app, context, facts.clone())["observed"];
            assert_ne!(observed["applied"] == json!([]), observed["deferred"] == json!([]));
            observed["applied"] == json!(["a"])
        };
        ["turn", "upload", "inspect", "ui", "models", "conversation"].into_iter().filter(is_applied).collect()
    };
    assert_eq!(applied_in(&["uploads", "tools"]), ["upload", "inspect", "ui"]);
    assert_eq!(applied_in(&["workspace"]), ["turn", "conversation"]);
    assert_eq!(applied_in(&["rpc"]), ["ui"]);
    assert!(applied_in(&["other-plugin"]).is_empty());
}

#[test]
fn check_says_what_installing_a_folder_would_do() {
    let app = with(&[
        (BUILTIN, "b"),
        (FIZZ_PROJECT, "w"),
        (FIZZ_USER, "u"),
        ("new", "b"),
        ("new", "u"),
        ("new", "w"),
        ("new", "n"),
    ]);
    assert_eq!(app.check(&["new/b"]), ["install-refused"; 2]);
    assert_eq!(app.check(&["new/u"]), ["install-refused"; 2]);
    assert_eq!(app.check(&["new/w"]), ["install-hidden", "install-refused"]);
    assert!(app.check(&["new/n", &format!("{FIZZ_USER}/u")]).is_empty());
    (0..199).for_each(|number| app.write(&format!("new/n/{number}.ts"), ""));
    assert_eq!(app.check(&["new/n"]), ["install-too-large"]);
    assert_eq!(app.check(&["tmp"]), ["manifest-missing"]);
}

#[test]
fn a_fix_works_when_it_is_applied() {
    let app = with(&[(FIZZ_PROJECT, "w"), (FIZZ_USER, "a")]);
    switch_off(&app, &["a", "x", "a"], &["w"]);
    assert_eq!(app.why("a")["fixes"][0]["starts"], json!(["a"]));
    ["a", "w"].iter().for_each(|id| app.apply(&app.why(id)["fixes"][0]));
    assert_eq!(offered(&app, "turn"), ["workspace/w", "user/a"]);
    assert_eq!(app.why("ww")["nearMatches"], json!(["w"]));
}

#[test]
fn the_index_follows_the_files_and_holds_no_secret() {
    let mut app = with(&[(FIZZ_USER, "a"), (FIZZ_USER, "b")]);
    app.options.cache = Cache::File(app.path("index"));
    switch_off(&app, &[], &[]);
    app.write(YAML, "plugins: {./a: {token: s3cret}}");
    assert_eq!(offered(&app, "turn"), ["user/a", "user/b"]);
    let shown = [json!({"op": "show", "name": "a"}), json!({"op": "outcome"}), json!({"op": "check"})]
        .map(|request| app.ask(request));
    assert!(
        !format!("{shown:?}{}", String::from_utf8_lossy(&std::fs::read(app.path("index")).unwrap())).contains("s3cret")
    );

    std::fs::remove_file(app.path(FIZZ_USER).join("b/index.ts")).unwrap();
    app.add_fizz(FIZZ_PROJECT, "a", fizz_manifest("a", json!({})));
    let frozen = plugplan_planner::Options { cache: Cache::Frozen(app.path("index")), ..app.options.clone() };
    assert_eq!(Planner::open(&frozen).unwrap().outcome().unwrap().plugins[0].origin, "user");
    assert_eq!(offered(&app, "turn"), ["workspace/a"]);
}

#[test]
fn tells_the_host_from_the_plugins() {
    let mut app = with(&[("mine", "a")]);
    app.add_channek("theirs", &crate::apps::say());
    app.write("claw/p/openclaw.plugin.json", json!({"id": "p", "configSchema": {}}));
    app.write("claw/p/plugin.json", fizz_manifest("p", json!({})));
    (app.options.host, app.options.host_dir) = (None, None);
    for (root, host) in
        [("mine", Host::Fizz), ("mine/a", Host::Fizz), ("theirs", Host::Channek), ("claw", Host::OpenClaw)]
    {
        app.options.roots = vec![root.into()];
        assert_eq!(app.open().host().name, host, "{root}");
    }
}
