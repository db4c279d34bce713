use std::fs;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::Duration;

use plugplan_planner::{Cache, Options, Planner};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::openclaw::home::*;

const PARENTS: [&str; 4] = [GLOBAL, BUNDLED, WORKSPACE, "home/dev"];
const IDS: [&str; 3] = ["a", "b", "c"];

#[derive(Debug, Clone)]
enum Step {
    Add,
    Remove,
    /// Keeps the file's size and modification time.
    EditInDisguise,
    BreakManifest,
    #[cfg_attr(not(unix), allow(dead_code))]
    Chmod(&'static str, u32),
    RemoveEntry,
    NameTypeScriptEntry,
    BuildEntry,
    HardLinkManifest,
    LinkFolder,
    MakeBundle,
    SetLoadPath(bool),
}

fn step() -> impl Strategy<Value = Step> {
    let chmod = (prop::sample::select(&["", "index.js"][..]), prop::sample::select(&[0o777, 0o755][..]));
    prop_oneof![
        3 => Just(Step::Add),
        2 => Just(Step::EditInDisguise),
        2 => chmod.prop_map(|(file, mode)| Step::Chmod(file, mode)),
        1 => any::<bool>().prop_map(Step::SetLoadPath),
        8 => prop::sample::select(vec![
            Step::Remove, Step::BreakManifest, Step::RemoveEntry, Step::NameTypeScriptEntry, Step::BuildEntry,
            Step::HardLinkManifest, Step::LinkFolder, Step::MakeBundle,
        ]),
    ]
}

fn set_config(home: &Home, with_load_path: bool) {
    let entries: Value = IDS.iter().map(|id| (*id, json!({"enabled": true}))).collect();
    home.set_config(
        json!({"plugins": {"entries": entries, "load": {"paths": Vec::from_iter(with_load_path.then_some("~/dev"))}}}),
    );
}

/// A step on a plugin that is not there fails, which is as good a step as any.
fn take(home: &Home, step: &Step, parent: &str, id: &str) -> std::io::Result<()> {
    let folder = home.path(parent).join(id);
    let manifest = folder.join("openclaw.plugin.json");
    match step {
        Step::Add => home.add(parent, id, on_startup()),
        Step::Remove => fs::remove_dir_all(folder)?,
        Step::EditInDisguise => {
            let (text, modified) = (fs::read_to_string(&manifest)?, fs::metadata(&manifest)?.modified()?);
            fs::write(
                &manifest,
                if text.contains("true") { text.replace("true", "null") } else { text.replace("null", "true") },
            )?;
            fs::File::options().write(true).open(manifest)?.set_modified(modified)?;
        }
        Step::BreakManifest => fs::write(manifest, "{")?,
        #[cfg(unix)]
        Step::Chmod(file, mode) => fs::set_permissions(folder.join(file), fs::Permissions::from_mode(*mode))?,
        Step::RemoveEntry => fs::remove_file(folder.join("index.js"))?,
        Step::NameTypeScriptEntry => {
            fs::create_dir(folder.join("dist"))?;
            fs::write(folder.join("package.json"), r#"{"openclaw": {"extensions": ["./src/main.ts"]}}"#)?;
        }
        Step::BuildEntry => fs::write(folder.join("dist/main.js"), "")?,
        Step::HardLinkManifest => {
            fs::hard_link(manifest, home.path("linked.json")).or_else(|_| fs::remove_file(home.path("linked.json")))?
        }
        #[cfg(unix)]
        Step::LinkFolder => symlink(folder, home.path(GLOBAL).join(format!("link-{id}")))?,
        Step::MakeBundle => {
            home.write(&format!("{parent}/{id}/.claude-plugin/plugin.json"), json!({"name": id}).to_string())
        }
        Step::SetLoadPath(is_set) => set_config(home, *is_set),
        #[cfg(not(unix))]
        _ => {}
    }
    Ok(())
}

fn answers(options: &Options) -> [Value; 2] {
    let planner = Planner::open(options).unwrap();
    [json!({"op": "list"}), json!({"op": "plan", "trigger": {"kind": "startup"}})].map(|request| ask(&planner, request))
}

/// Waits until the stamps are old enough to be trusted, so that the next open relies on them alone.
fn settle(home: &Home) {
    for _ in 0..200 {
        if home.ask(json!({"op": "index"}))["stale"].is_null() {
            return;
        }
        std::thread::sleep(Duration::from_millis(15));
    }
    panic!("the index never became fresh");
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn the_cached_answer_equals_a_fresh_build(steps in prop::collection::vec((step(), 0..PARENTS.len(), 0..IDS.len(), any::<bool>()), 1..12)) {
        let home = Home::new();
        PARENTS.iter().zip(IDS.iter().cycle()).for_each(|(parent, id)| home.add(parent, id, on_startup()));
        IDS.iter().for_each(|id| home.add(GLOBAL, id, on_startup()));
        set_config(&home, true);
        for (step, parent, id, is_settled) in steps {
            if is_settled {
                settle(&home);
            }
            let _ = take(&home, &step, PARENTS[parent], IDS[id]);
            prop_assert_eq!(answers(&home.options), answers(&Options { cache: Cache::Off, ..home.options.clone() }));
        }
    }
}

#[test]
fn only_what_changed_is_read_again_and_the_file_is_named() {
    let home = Home::new();
    IDS.iter().for_each(|id| home.add(GLOBAL, id, json!({})));
    settle(&home);
    home.write(&format!("{GLOBAL}/b/openclaw.plugin.json"), r#"{"id": "b2", "configSchema": {}}"#);
    let index = home.ask(json!({"op": "index"}));
    assert_eq!(
        index["stale"],
        json!({"code": "changed", "paths": [home.path(GLOBAL).join("b").join("openclaw.plugin.json")]})
    );
    assert_eq!((&index["examined"], &index["reused"]), (&json!(1), &json!(2)));
}

#[test]
fn a_bundled_entry_that_goes_is_noticed_by_its_folder() {
    let home = Home::new();
    home.add(BUNDLED, "a", json!({}));
    home.write(&format!("{BUNDLED}/a/package.json"), r#"{"openclaw": {"extensions": ["./lib/main.js"]}}"#);
    home.write(&format!("{BUNDLED}/a/lib/main.js"), "");
    settle(&home);
    assert_eq!(rows(&home.list()["plugins"], &["id"]), ["a"]);
    std::fs::remove_file(home.path(BUNDLED).join("a/lib/main.js")).unwrap();
    assert_eq!(rows(&home.list()["diagnostics"], &["code"]), ["entry-missing"]);
}

#[test]
fn a_file_that_changes_during_the_scan_is_seen_by_the_next_open() {
    let mut home = Home::new();
    home.add(GLOBAL, "a", json!({}));
    let manifest = home.path(GLOBAL).join("a/openclaw.plugin.json");
    let edit = move |_, _| fs::write(&manifest, r#"{"id": "z", "configSchema": {}}"#).unwrap();
    home.options.progress = Some(std::sync::Arc::new(edit));
    assert_eq!(rows(&home.list()["plugins"], &["id"]), ["a"]);
    home.options.progress = None;
    assert_eq!(rows(&home.list()["plugins"], &["id"]), ["z"]);
}

#[cfg(unix)]
#[test]
fn a_root_that_moves_behind_its_link_is_noticed() {
    let home = Home::new();
    home.add("store", "a", json!({}));
    home.set_config(json!({}));
    symlink(home.path("store"), home.path(GLOBAL)).unwrap();
    settle(&home);
    fs::rename(home.path("store"), home.path("moved")).unwrap();
    symlink(home.path("moved"), home.path("store")).unwrap();
    assert_eq!(home.list()["plugins"][0]["rootDir"], json!(home.path("moved/a")));
}

#[test]
fn a_verdict_follows_each_thing_that_it_rests_on() {
    let mut home = Home::new();
    let add_clock = |home: &Home, hour: &str| {
        home.add(
            GLOBAL,
            "clock",
            json!({"configSchema": {"properties": {"hour": {"type": hour}}}, "activation": {"onStartup": true}}),
        );
    };
    let token = json!({"source": "env", "provider": "default", "id": "DOOR"});
    let entries = json!({"clock": {"enabled": true, "config": {"hour": 1}}});
    let config = json!({"gateway": {"mode": "local", "auth": {"mode": "token", "token": token}}, "plugins": {"entries": entries}});
    // The first answer after a change builds the indexes, and the later ones read them.
    let found = |home: &Home| {
        std::thread::sleep(std::time::Duration::from_millis(30));
        let answers = [(); 3].map(|()| home.ask(json!({"op": "check"})));
        assert_eq!([&answers[1], &answers[2]], [&answers[0]; 2]);
        assert_eq!(home.ask(json!({"op": "status"}))["problems"], answers[0]["findings"]);
        rows(&answers[2]["findings"], &["code", "line"])
    };
    add_clock(&home, "number");
    home.write(CONFIG, config.to_string());
    assert_eq!(found(&home), ["secret-unavailable 1"]);
    home.write(CONFIG, format!("\n{config}"));
    assert_eq!(found(&home), ["secret-unavailable 2"]);
    home.set_variable("DOOR", "open-sesame-0123456789");
    assert_eq!(found(&home), [""; 0]);
    add_clock(&home, "string");
    assert_eq!(found(&home), ["config-invalid 2"]);
    add_clock(&home, "number");
    home.write(&format!("{GLOBAL}/clock/index.js"), r#"import "./part.js"; export default { register() {} };"#);
    home.write(&format!("{GLOBAL}/clock/part.js"), "");
    assert_eq!(found(&home), [""; 0]);
    home.write(&format!("{GLOBAL}/clock/part.js"), "let = = ;");
    assert_eq!(found(&home), ["code-syntax 1"]);
    home.write(&format!("{GLOBAL}/clock/part.js"), "");
    home.write(
        CONFIG,
        json!({"gateway": {"mode": "local"}, "plugins": {"entries": {"clock": {"enabled": true}}}}).to_string(),
    );
    home.add(GLOBAL, "clock", json!({"configSchema": {"required": ["hour"]}, "activation": {"onStartup": true}}));
    assert_eq!(found(&home), ["config-invalid 1"]);
    home.add(GLOBAL, "clock", json!({"activation": {"onStartup": true, "onComands": []}}));
    assert_eq!(found(&home), ["key-misspelt 4"]);

    let kept = Vec::from_iter(
        std::fs::read_dir(home.path("cache/plugplan"))
            .unwrap()
            .map(|entry| String::from_utf8_lossy(&std::fs::read(entry.unwrap().path()).unwrap()).into_owned()),
    );
    assert!(kept.iter().any(|file| file.contains("lints of")) && !kept.concat().contains("sesame"));
}
