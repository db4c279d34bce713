//! What the history records, and what it survives.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::Sandbox;

fn deny(sandbox: &Sandbox, ids: &[&str]) {
    sandbox.set_config(&json!({"channels": {"telegram": {"botToken": "s3cret"}}, "plugins": {"deny": ids}}));
}

/// Three entries: the first, then without the browser, then without Telegram too.
fn recorded() -> Sandbox {
    let sandbox = Sandbox::openclaw();
    for ids in [&[][..], &["browser"], &["browser"], &["browser", "telegram"]] {
        deny(&sandbox, ids);
        assert_eq!(sandbox.run(&["list"]).status, Some(0));
    }
    sandbox
}

fn column(sandbox: &Sandbox, key: &str) -> Value {
    sandbox.json(&["history"])["entries"].as_array().unwrap().iter().map(|entry| entry[key].clone()).collect()
}

fn store(sandbox: &Sandbox) -> PathBuf {
    fs::read_dir(sandbox.path("own/state/plugplan/history")).unwrap().next().unwrap().unwrap().path()
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| if path.is_dir() { contents(&path) } else { [(path.clone(), fs::read(path).unwrap())].into() })
        .collect()
}

fn stopped_since(sandbox: &Sandbox, since: &str) -> Value {
    let answer = sandbox.json(&["diff", "--since", since]);
    answer["stops"].as_array().unwrap().iter().map(|stop| stop["pluginId"].clone()).collect()
}

#[test]
fn each_new_outcome_is_one_entry_with_no_config_value() {
    let sandbox = recorded();
    assert_eq!(column(&sandbox, "stops"), json!([[], ["browser"], ["telegram"]]));
    assert!(sandbox.run(&["history"]).stdout.contains("stops telegram"));
    assert!(contents(&store(&sandbox)).values().all(|bytes| !String::from_utf8_lossy(bytes).contains("s3cret")));
}

#[test]
fn since_takes_a_number_an_age_or_last() {
    let sandbox = recorded();
    assert_eq!(stopped_since(&sandbox, "1"), json!(["browser", "telegram"]));
    assert_eq!(stopped_since(&sandbox, "7d"), json!(["browser", "telegram"]));
    assert_eq!(stopped_since(&sandbox, "last"), json!(["telegram"]));
    assert_eq!(stopped_since(&sandbox, "2999-01-01"), json!([]));
    assert_eq!(["9", "soon"].map(|since| sandbox.run(&["diff", "--since", since]).status), [Some(2); 2]);
}

#[test]
fn pruning_keeps_the_newest_entries_whole() {
    let sandbox = recorded();
    let before = sandbox.run(&["history", "export"]).stdout;
    assert_eq!(sandbox.json(&["history", "prune", "--before", "1d"]), json!({"removed": 0, "kept": 3}));
    assert_eq!(sandbox.json(&["history", "prune", "--keep", "2"]), json!({"removed": 1, "kept": 2}));
    assert_eq!(sandbox.run(&["history", "export"]).stdout, before.split_once('\n').unwrap().1);
    assert_eq!(sandbox.json(&["history", "prune", "--keep", "0"]), json!({"removed": 1, "kept": 1}));
    deny(&sandbox, &[]);
    assert_eq!(column(&sandbox, "number"), json!([3, 4]));
}

#[test]
fn pruning_gives_the_space_back() {
    let sandbox = Sandbox::openclaw();
    for round in 0..6 {
        let tools = Vec::from_iter((0..1000).map(|number| format!("tool_{round}_{number}")));
        sandbox.add_plugin("large", json!({"contracts": {"tools": tools}}));
        sandbox
            .set_config(&json!({"tools": {"profile": "full"}, "plugins": {"entries": {"large": {"enabled": true}}}}));
        sandbox.run(&["list"]);
    }
    let size = || contents(&store(&sandbox)).values().map(Vec::len).sum::<usize>();
    let before = size();
    assert_eq!(sandbox.json(&["history", "prune", "--keep", "1"]), json!({"removed": 5, "kept": 1}));
    assert!(size() < before / 2, "{before} bytes became {}", size());
}

#[test]
fn shells_that_differ_in_their_variables_record_each_outcome_once() {
    let mut sandbox = Sandbox::openclaw();
    let mut ask_from = |shells: &[&str], config: Option<&[&str]>| {
        config.into_iter().for_each(|ids| deny(&sandbox, ids));
        for denied in shells {
            sandbox.environment.push(("DENIED".into(), denied.to_string()));
            sandbox.run(&["list"]);
        }
        column(&sandbox, "number").as_array().unwrap().len()
    };
    assert_eq!(ask_from(&["", "browser", "", "browser", ""], Some(&["${DENIED}"])), 2);
    assert_eq!(ask_from(&["browser", ""], None), 2);
    // An edit counts even if it brings back an earlier outcome.
    assert_eq!(ask_from(&[""], Some(&["telegram"])), 3);
    assert_eq!(ask_from(&[""], Some(&["${DENIED}"])), 4);
}

#[test]
fn a_file_that_comes_and_goes_is_recorded_both_times() {
    let sandbox = Sandbox::openclaw();
    deny(&sandbox, &["${DENIED}"]);
    sandbox.run(&["list"]);
    sandbox.write("home/.openclaw/.env", "DENIED=browser");
    sandbox.run(&["list"]);
    fs::remove_file(sandbox.path("home/.openclaw/.env")).unwrap();
    assert_eq!(column(&sandbox, "starts"), json!([[], [], ["browser"]]));
}

fn export(sandbox: &Sandbox) -> String {
    sandbox.run(&["history", "export"]).stdout
}

fn import(sandbox: &Sandbox, lines: &str) -> Value {
    serde_json::from_str(&sandbox.run_with_input(&["history", "import", "--json"], lines).stdout).unwrap()
}

#[test]
fn an_import_restores_what_was_pruned_or_lost() {
    let sandbox = recorded();
    let whole = export(&sandbox);
    let newer = whole.split_once('\n').unwrap().1;
    assert_eq!(import(&sandbox, newer), json!({"added": 0, "total": 3}));
    sandbox.run(&["history", "prune", "--keep", "1"]);
    assert_eq!(import(&sandbox, &whole), json!({"added": 2, "total": 3}));
    assert_eq!(export(&sandbox), whole);

    fs::remove_dir_all(sandbox.path("own/state")).unwrap();
    sandbox.write("saved.jsonl", format!("\u{feff}{}", newer.replace('\n', "\r\n\r\n")));
    assert_eq!(sandbox.json(&["history", "import", "saved.jsonl"]), json!({"added": 2, "total": 2}));
    assert_eq!(export(&sandbox), newer);
}

#[test]
fn an_import_joins_another_history_by_time() {
    let (other, sandbox) = (recorded(), Sandbox::openclaw());
    let dated = |(line, year): (&str, u32)| {
        let mut entry: Value = serde_json::from_str(line).unwrap();
        entry["time"] = format!("{year}-01-01T00:00:00Z").into();
        format!("{entry}\n")
    };
    let lines: String = export(&other).lines().zip([2001, 2002, 2003]).map(dated).collect();
    deny(&sandbox, &[]);
    sandbox.run(&["list"]);
    assert_eq!(import(&sandbox, &lines), json!({"added": 3, "total": 4}));
    assert_eq!(import(&sandbox, &lines), json!({"added": 0, "total": 4}));
    assert_eq!(column(&sandbox, "starts"), json!([[], [], [], ["browser", "telegram"]]));
}

#[test]
fn a_bad_export_is_refused_whole_with_its_line() {
    let (lines, sandbox) = (export(&recorded()), Sandbox::openclaw());
    let first = lines.lines().next().unwrap();
    let spoilt = [
        first[..100].to_owned(),
        first.replace(r#""format":1"#, r#""format":2"#),
        first.replace(r#""number":1"#, r#""number":0"#),
        first.replace(r#""time":""#, r#""time":"x"#),
        "[]".to_owned(),
    ];
    for line in spoilt {
        let output = sandbox.run_with_input(&["history", "import"], &format!("{lines}{line}"));
        assert!(output.status == Some(2) && output.stderr.contains("standard input:4:"), "{}", output.stderr);
    }
    assert!(!sandbox.path("own/state").exists());
}

#[test]
fn a_folder_that_cannot_be_written_is_mentioned_once_and_can_be_read() {
    let sandbox = recorded();
    let whole = export(&sandbox);
    let is_mentioned = |ids| {
        deny(&sandbox, ids);
        sandbox.run(&["list"]).stderr.contains("plans are not recorded")
    };
    // A mode would not stop root, but a file in the place of the scratch folder does.
    let obstacle = store(&sandbox).join("scratch");
    fs::write(&obstacle, "").unwrap();
    assert_eq!([is_mentioned(&[]), is_mentioned(&["browser"])], [true, false]);
    assert_eq!(export(&sandbox), whole);
    fs::remove_file(&obstacle).unwrap();
    assert!(!is_mentioned(&[]));
    fs::write(&obstacle, "").unwrap();
    assert!(is_mentioned(&["browser"]));
}

#[test]
#[cfg(unix)]
fn root_reads_another_users_history_and_adds_nothing() {
    let sandbox = recorded();
    let before = contents(&sandbox.path("own/state"));
    // Only root may give a folder away. For anyone else it stays their own, and is written to.
    let is_given_away = [sandbox.path("own/state/plugplan"), store(&sandbox)]
        .iter()
        .all(|folder| std::os::unix::fs::chown(folder, Some(12345), None).is_ok());
    deny(&sandbox, &[]);
    assert_eq!(export(&sandbox).lines().count(), if is_given_away { 3 } else { 4 });
    for change in [&["history", "prune", "--keep", "1"][..], &["history", "off"]] {
        assert_eq!(sandbox.run(change).status, Some(if is_given_away { 2 } else { 0 }));
    }
    assert_eq!(contents(&sandbox.path("own/state")) == before, is_given_away);
}

#[test]
fn whatever_a_kill_leaves_behind_costs_no_entry() {
    let leftovers: [fn(&Path); 4] = [
        |store| fs::write(store.join("sled/snap.0000000000100000.generating"), "").unwrap(),
        |store| fs::create_dir_all(store.join("scratch/draft")).unwrap(),
        |store| fs::rename(store.join("sled"), store.join("previous")).unwrap(),
        |store| fs::create_dir_all(store.join("previous/blobs")).unwrap(),
    ];
    for leave in leftovers {
        let sandbox = recorded();
        let whole = export(&sandbox);
        leave(&store(&sandbox));
        assert_eq!(export(&sandbox), whole);
        deny(&sandbox, &[]);
        assert_eq!(export(&sandbox).strip_prefix(&whole).unwrap().lines().count(), 1);
        assert_eq!(fs::read_dir(store(&sandbox)).unwrap().count(), 2, "more than the lock and the database is left");
    }
}

#[test]
fn programs_further_roots_and_the_off_switches_record_nothing() {
    let mut sandbox = Sandbox::openclaw();
    assert_eq!(sandbox.run_with_input(&["batch"], "{\"op\":\"list\"}\n").status, Some(0));
    assert_eq!(sandbox.run(&["list", "--root", "home/projects"]).status, Some(0));
    sandbox.environment.push(("PLUGPLAN_HISTORY".into(), "Off".into()));
    assert_eq!(sandbox.run(&["list"]).status, Some(0));
    assert!(!sandbox.path("own/state").exists());
    sandbox.environment.pop();
    sandbox.run(&["history", "off"]);
    assert_eq!(column(&sandbox, "number"), json!([]));
    sandbox.run(&["history", "on"]);
    assert_eq!(column(&sandbox, "number"), json!([1]));
}

#[test]
fn an_unchanged_outcome_leaves_the_database_closed() {
    let sandbox = recorded();
    fs::write(store(&sandbox).join("sled/db"), "a look at this would bring a complaint").unwrap();
    assert_eq!(sandbox.run(&["list"]).stderr, "");
}

#[test]
fn a_damaged_history_fails_no_plan_and_is_left_as_it_is() {
    type Damage = fn(&mut Vec<u8>);
    let damages: [(&str, Damage); 4] = [
        ("db", |bytes| bytes.clear()),
        ("db", |bytes| bytes.fill(0xab)),
        ("db", |bytes| bytes.truncate(100)),
        ("conf", |bytes| bytes.truncate(9)),
    ];
    for (name, damage) in damages {
        let sandbox = recorded();
        let file = store(&sandbox).join("sled").join(name);
        let mut bytes = fs::read(&file).unwrap();
        damage(&mut bytes);
        fs::write(file, bytes).unwrap();
        let before = contents(&store(&sandbox));
        deny(&sandbox, &[]);
        let output = sandbox.run(&["plan", "startup"]);
        assert!(output.status == Some(0) && output.stderr.contains("damaged"), "{name}: {}", output.stderr);
        assert_eq!(sandbox.json(&["history", "prune", "--keep", "1"])["error"]["code"], "history-damaged");
        assert!(contents(&store(&sandbox)) == before);

        fs::rename(store(&sandbox).join("sled"), sandbox.path("set-aside")).unwrap();
        assert_eq!(column(&sandbox, "number"), json!([1]));
    }
}

#[test]
fn a_locked_history_fails_no_plan_and_catches_up() {
    let sandbox = recorded();
    let lock = fs::File::open(store(&sandbox).join("lock")).unwrap();
    lock.lock().unwrap();
    deny(&sandbox, &[]);
    assert_eq!(sandbox.run(&["plan", "startup"]).status, Some(0));
    drop(lock);
    assert_eq!(column(&sandbox, "number"), json!([1, 2, 3, 4]));
}

#[test]
fn parallel_and_killed_commands_lose_no_entry() {
    let sandbox = Sandbox::openclaw();
    let mut exported = String::new();
    for round in 0..12 {
        deny(&sandbox, if round % 2 == 0 { &[] } else { &["browser"] });
        let mut children = [(); 3].map(|()| sandbox.command(&["list"]).stdout(Stdio::null()).spawn().unwrap());
        std::thread::sleep(Duration::from_millis(round * 5));
        children.iter_mut().skip(round as usize % 2).for_each(|child| child.kill().unwrap());
        children.iter_mut().for_each(|child| _ = child.wait().unwrap());
        let now = sandbox.run(&["history", "export"]);
        assert!(now.stdout.starts_with(&exported) && now.stdout.lines().count() as u64 == round + 1, "{}", now.stderr);
        exported = now.stdout;
    }
}

/// `history-v1` was written by the first release. It must never be made again.
#[test]
fn a_history_of_format_1_opens_and_grows() {
    let sandbox = recorded();
    let database = store(&sandbox).join("sled");
    fs::remove_dir_all(&database).unwrap();
    fs::create_dir_all(database.join("blobs")).unwrap();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/history-v1");
    for (path, bytes) in contents(&fixture).into_iter().filter(|(path, _)| !path.ends_with(".gitattributes")) {
        fs::write(database.join(path.strip_prefix(&fixture).unwrap()), bytes).unwrap();
    }
    deny(&sandbox, &["telegram"]);
    assert_eq!(column(&sandbox, "number"), json!([1, 2, 3]));
    assert_eq!(column(&sandbox, "stops")[1], json!(["browser"]));
    let first: Value =
        serde_json::from_str(sandbox.run(&["history", "export"]).stdout.lines().next().unwrap()).unwrap();
    assert_eq!(first["plugins"]["telegram"]["reasons"], json!(["configured-channel"]));
}

#[test]
fn a_history_of_a_later_format_is_not_written_to() {
    let sandbox = recorded();
    let later = sled::Config::new().path(store(&sandbox).join("sled")).segment_size(16 << 10).open().unwrap();
    later.insert("format", "2").unwrap();
    later.flush().unwrap();
    deny(&sandbox, &[]);
    assert_eq!(sandbox.json(&["history"])["error"]["code"], "history-too-new");
}

#[test]
fn a_plugin_whose_code_stops_loading_is_a_change() {
    let sandbox = Sandbox::openclaw();
    sandbox.add_plugin("guard", json!({"activation": {"onStartup": true}}));
    sandbox.set_config(&json!({"plugins": {"entries": {"guard": {"enabled": true}}}}));
    sandbox.run(&["list"]);
    sandbox.write("home/.openclaw/extensions/guard/index.js", "import './gone.js'; export default { register() {} };");
    let listed = sandbox.json(&["list"]);
    let row = listed["plugins"].as_array().unwrap().iter().find(|row| row["id"] == "guard").unwrap();
    assert_eq!((&row["state"], &sandbox.json(&["why", "guard"])["state"]), (&json!("fails"), &json!("fails")));
    assert_eq!(column(&sandbox, "stops"), json!([[], ["guard"]]));
    assert_eq!(stopped_since(&sandbox, "1"), json!(["guard"]));
}

#[test]
fn no_command_is_silent_on_a_gateway_that_will_not_start() {
    let sandbox = Sandbox::openclaw();
    sandbox.set_config(&json!({}));
    sandbox.run(&["list"]);
    sandbox.set_config(&json!({"zzzz": 1}));
    for command in [&["list"][..], &["tools"], &["show", "browser"], &["diff", "--since", "1"]] {
        assert!(sandbox.run(command).stdout.contains("will not start"), "{command:?}");
    }
}
