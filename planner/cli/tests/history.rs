//! What the history records, and what it survives.

mod support;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use support::Sandbox;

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
    lock.unlock().unwrap();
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
