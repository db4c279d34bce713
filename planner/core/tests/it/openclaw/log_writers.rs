//! Second launches, other commands and other installations all write to the gateway's log.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::openclaw::home::{CONFIG, GLOBAL, Home, on_startup, rows};

const BEGINS: &str = "loading configuration…";
const OPENS_PORT: &str = "starting HTTP server...";
const STOPS: &str = "received SIGTERM; shutting down";
const LOCKED_OUT: &str = "Gateway failed to start: another OpenClaw process owns gateway-lifecycle";
const PORT_IS_BUSY: &str = "Gateway failed to start: listen EADDRINUSE";
const GOOD_START: [(i64, &str); 3] = [(0, BEGINS), (2, OPENS_PORT), (5, "listening (1 plugin: clock; 4.0s)")];

/// An installation that uses the shared log. Times are in seconds from its creation.
struct Machine {
    home: Home,
    created: i64,
    log_name: &'static str,
}

impl Machine {
    fn new() -> Self {
        let mut home = Home::new();
        home.add(GLOBAL, "clock", on_startup());
        home.set_config(json!({"gateway": {"mode": "local"}}));
        home.write("home/.openclaw/state/openclaw.sqlite", "");
        // The profile keeps the logs in this machine's own `/tmp/openclaw` out of it.
        home.set_variable("OPENCLAW_PROFILE", "plugplan_test");
        home.set_variable("TMPDIR", &home.path("").display().to_string());
        Self { home, created: Timestamp::now().as_second() + 1, log_name: "openclaw-plugplan-0test-2026-09-01.log" }
    }

    /// Notes each start in the database, with when and how it ended.
    fn with_boots(boots: &[(i64, Option<(i64, &str)>)]) -> Self {
        let machine = Self::new();
        let database = rusqlite::Connection::open(machine.home.path("home/.openclaw/state/openclaw.sqlite")).unwrap();
        database
            .execute("CREATE TABLE gateway_boot_lifecycle (pid, started_at_ms, completed_at_ms, outcome)", [])
            .unwrap();
        let milliseconds = |time: i64| (machine.created + time) * 1000;
        for (started, end) in boots {
            let (completed, outcome) = end.unzip();
            let row = (std::process::id(), milliseconds(*started), completed.map(milliseconds), outcome);
            database.execute("INSERT INTO gateway_boot_lifecycle VALUES (?, ?, ?, ?)", row).unwrap();
        }
        machine
    }

    fn last_start(&self, parts: &[&[(i64, &str)]]) -> Value {
        let record = |(time, message): &(i64, &str)| {
            let time = Timestamp::from_second(self.created + time).unwrap().to_string();
            let record = match message.strip_prefix("cron in ") {
                Some(store) => {
                    json!({"0": json!({"storePath": store}).to_string(), "2": "cron: started", "time": time})
                }
                None => json!({"message": message, "time": time}),
            };
            format!("{record}\n")
        };
        let folder = format!("openclaw-{}", self.home.path("home").metadata().unwrap().uid());
        let log = format!("{folder}/{}", self.log_name);
        self.home.write(&log, String::from_iter(parts.concat().iter().map(record)));
        fs::set_permissions(self.home.path(&folder), Permissions::from_mode(0o700)).unwrap();
        let newest = SystemTime::now() + Duration::from_secs(3600);
        File::open(self.home.path(&log)).unwrap().set_modified(newest).unwrap();
        self.home.ask(json!({"op": "status"}))["lastStart"].take()
    }

    /// The outcome, the seconds that the start took, and the codes of its faults.
    fn summary(&self, parts: &[&[(i64, &str)]]) -> String {
        let start = self.last_start(parts);
        let Some(outcome) = start["outcome"].as_str() else { return "nothing".to_owned() };
        let seconds = start["seconds"].as_f64().map(|seconds| seconds.to_string());
        Vec::from_iter([outcome.to_owned()].into_iter().chain(seconds).chain(rows(&start["faults"], &["code"])))
            .join(" ")
    }
}

#[test]
fn a_second_launch_is_no_failed_start_while_the_gateway_runs() {
    let refused = [(20, BEGINS), (21, "starting..."), (26, "Gateway failed to start: gateway already running (pid 7)")];
    let gives_way = [(20, BEGINS), (21, "gateway already running under launchd; it is healthy, leaving it in control")];
    for machine in [Machine::new(), Machine::with_boots(&[(1, None)])] {
        for second in [&[(20, LOCKED_OUT)][..], &refused, &gives_way] {
            assert_eq!(machine.summary(&[&GOOD_START, second]), "listening 4", "{second:?}");
        }
        assert_eq!(machine.summary(&[&GOOD_START, &refused, &[(30, STOPS)]]), "listening 4");
    }
    for machine in [Machine::new(), Machine::with_boots(&[(1, Some((11, "clean_stop")))])] {
        assert_eq!(machine.summary(&[&GOOD_START, &[(10, STOPS), (20, LOCKED_OUT)]]), "failed start-failed");
    }
}

#[test]
fn the_database_says_whose_start_it_is() {
    let busy = [(20, BEGINS), (22, OPENS_PORT), (30, PORT_IS_BUSY)];
    let other = [(40, BEGINS), (42, OPENS_PORT), (48, "listening (1 plugin: clock; 7.0s)")];
    let summary = |boots| Machine::with_boots(boots).summary(&[&GOOD_START, &busy, &other]);
    assert_eq!(summary(&[(1, None)]), "listening 4");
    assert_eq!(summary(&[(1, Some((8, "safe_mode_stable"))), (8, None)]), "listening 4");
    assert_eq!(summary(&[(21, Some((30, "startup_failed")))]), "failed start-failed");
    assert_eq!(summary(&[(21, Some((30, "startup_failed"))), (41, None)]), "listening 7");
    // It has never started, or its last start is not in the log.
    assert_eq!(summary(&[]), "nothing");
    assert_eq!(summary(&[(21, Some((30, "startup_failed"))), (900, None)]), "nothing");
}

#[test]
fn two_gateways_that_start_together_are_told_apart_only_by_the_database() {
    let log = [(0, BEGINS), (3, BEGINS), (6, "listening (1 plugin: clock; 2.0s)"), (9, "listening (0 plugins, 8.0s)")];
    assert_eq!(Machine::with_boots(&[(1, None)]).summary(&[&log]), "listening 8");
    assert_eq!(Machine::with_boots(&[(4, None)]).summary(&[&log]), "listening 2");
    assert_eq!(Machine::new().summary(&[&log]), "nothing");
}

#[test]
fn without_the_database_a_path_says_whose_start_it_is() {
    let machine = Machine::new();
    let invalid = |path: &str| format!("Gateway failed to start: Invalid config at {path}:\n- a: b");
    let (own, foreign) = (invalid(machine.home.path(CONFIG).to_str().unwrap()), invalid("/srv/other/openclaw.json"));
    assert_eq!(machine.summary(&[&GOOD_START, &[(20, &own)]]), "failed start-failed");
    assert_eq!(machine.summary(&[&GOOD_START, &[(20, &foreign)]]), "listening 4");
    let other = [(20, BEGINS), (22, "listening (0 plugins, 1.0s)"), (23, "cron in /srv/other/cron/jobs.json")];
    assert_eq!(machine.summary(&[&GOOD_START, &other]), "listening 4");
    assert_eq!(machine.summary(&[&GOOD_START, &[(20, BEGINS), (22, PORT_IS_BUSY)]]), "nothing");
    assert_eq!(machine.summary(&[&[(0, BEGINS), (2, "listening (1 plugin: stranger)")]]), "nothing");
    fs::remove_file(machine.home.path("home/.openclaw/state/openclaw.sqlite")).unwrap();
    assert_eq!(machine.summary(&[&GOOD_START]), "nothing");
}

#[test]
fn a_fault_counts_only_if_this_gateway_logged_it() {
    let machine = Machine::with_boots(&[(1, Some((60, "clean_stop")))]);
    let root = machine.home.path(GLOBAL).join("clock").display().to_string();
    let load = format!("[plugins] clock failed during load from {root}/index.js: no");
    let service = |root: &str| format!("plugin service failed (tick, plugin=clock, root={root}): gone");
    let other = [(20, BEGINS), (22, OPENS_PORT), (28, "listening (0 plugins, 7.0s)")];
    for (time, line, expected) in [
        (30, service(&root), "listening 4 service-failed"),
        (70, service(&root), "listening 4"),
        (30, service("/srv/other/extensions/clock"), "listening 4"),
        (30, service("unknown"), "listening 4"),
    ] {
        assert_eq!(machine.summary(&[&GOOD_START, &other, &[(time, &line)]]), expected, "{line}");
    }
    // `openclaw plugins inspect --runtime` logs the same line, after the start or during it.
    let without_it = [(0, BEGINS), (5, "listening (0 plugins, 4.0s)")];
    assert_eq!(machine.summary(&[&without_it, &[(30, &load)]]), "listening 4");
    assert_eq!(machine.summary(&[&GOOD_START[..2], &[(3, &load)], &GOOD_START[2..]]), "listening 4");
    assert_eq!(machine.summary(&[&without_it[..1], &[(3, &load)], &without_it[1..]]), "listening 4 load-failed");
}

#[test]
fn an_older_release_logs_every_profile_to_one_file() {
    let machine = Machine { log_name: "openclaw-2026-09-01.log", ..Machine::new() };
    assert_eq!(machine.summary(&[&GOOD_START]), "nothing");
    machine.home.set_host_version("2026.7.35");
    assert_eq!(machine.summary(&[&GOOD_START]), "listening 4");
}
