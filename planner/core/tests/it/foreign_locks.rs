//! Reading OpenClaw's database in a process that has locks on it.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::os::fd::AsRawFd;

use plugplan_planner::{Cache, Environment, Options, Planner};
use rustix::fs::{FlockOperation, fcntl_lock};

/// `expect_another_sqlite` holds for the whole process, so the check gets a process of its own.
#[test]
fn reading_the_state_database_releases_no_lock_of_this_process() {
    let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
    let output = alone.args(["--ignored", "--exact", "foreign_locks::keeps_its_lock"]).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("1 passed"), "{printed}");
}

#[test]
#[ignore = "the test above runs it"]
fn keeps_its_lock() {
    let home = tempfile::tempdir().unwrap();
    let database = home.path().join(".openclaw/state/openclaw.sqlite");
    fs::create_dir_all(database.parent().unwrap()).unwrap();
    let schema = "PRAGMA journal_mode = WAL; CREATE TABLE config_machine_state (state_key TEXT, value_json TEXT)";
    rusqlite::Connection::open(&database).unwrap().execute_batch(schema).unwrap();
    let options = Options {
        host_dir: Some(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/openclaw/host").into()),
        home: Some(home.path().into()),
        environment: Some(Environment::default()),
        cache: Cache::Off,
        ..Options::default()
    };
    let held = File::open(&database).unwrap();
    let keeps_the_lock = || {
        fcntl_lock(&held, FlockOperation::LockShared).unwrap();
        Planner::open(&options).unwrap();
        fs::read_to_string(format!("/proc/self/fdinfo/{}", held.as_raw_fd())).unwrap().contains("POSIX")
    };
    assert!(!keeps_the_lock(), "the hazard is real");
    plugplan_planner::expect_another_sqlite();
    assert!(keeps_the_lock());
}
