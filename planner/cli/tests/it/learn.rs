//! Learning a release. A shell script stands in for Node; `fixtures/openclaw/try-learning.mjs` runs the real learner.
#![cfg(unix)]

use std::fs;

use plugplan_openclaw_release::{Release, SOURCES};
use serde_json::{Map, Value, json};

use crate::support::Sandbox;

const CONFIG: &str = "home/.openclaw/openclaw.json";

/// The tables of the newest built-in release, with one more key in the config.
fn tables_with_new_key() -> Value {
    let (sources, mut tables): (Value, _) = (serde_json::from_str(SOURCES).unwrap(), Map::new());
    for release in Release::known() {
        let changes: Map<_, _> = serde_json::from_str(sources[release.version()].as_str().unwrap()).unwrap();
        for (name, table) in changes {
            match (tables.get_mut(&name), table) {
                (Some(Value::Object(rows)), Value::Object(changed)) => {
                    rows.extend(changed);
                    rows.retain(|_, row| !row.is_null());
                }
                (_, table) => _ = tables.insert(name, table),
            }
        }
    }
    tables["shapes"]["config"]["keys"]["novelty"] = json!("boolean");
    tables.into()
}

/// A host of 2026.12.1, and a `node` that notes each run, does `first`, and then gives `findings`.
fn later_host(first: &str, findings: Value) -> Sandbox {
    let sandbox = Sandbox::openclaw();
    sandbox.write("host/package.json", json!({"name": "openclaw", "version": "2026.12.1"}).to_string());
    let mut all =
        json!({"tables": tables_with_new_key(), "notLearnt": [], "newChecks": [], "requests": [], "installations": []});
    all.as_object_mut().unwrap().extend(findings.as_object().unwrap().clone());
    sandbox.write("findings.json", all.to_string());
    let root = sandbox.path("");
    let script = format!(
        "PATH=/bin:/usr/bin\necho \"$SECRET\" >>{0}/runs\n{first}\ncp {0}/findings.json learnt.json",
        root.display()
    );
    sandbox.write("bin/node", format!("#!/bin/sh\n{script}\n"));
    sandbox.chmod("bin/node", 0o755);
    sandbox.write(CONFIG, r#"{gateway: {mode: "local"}, novelty: true}"#);
    sandbox
}

fn runs(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.path("runs")).unwrap_or_default()
}

fn unchecked(answer: &Value) -> Vec<&str> {
    answer["unchecked"].as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap()).collect()
}

#[test]
fn many_commands_at_once_learn_it_once_and_with_none_of_the_users_variables() {
    let mut sandbox = later_host("sleep 0.3", json!({}));
    sandbox.environment.push(("SECRET".into(), "kept".into()));
    let answers = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| sandbox.json(&["check"]))).map(|it| it.join().unwrap())
    });
    for answer in answers {
        assert_eq!(
            (&answer["boots"], &answer["host"]["learnt"], unchecked(&answer)),
            (&json!(true), &json!(true), vec![])
        );
    }
    assert_eq!(runs(&sandbox), "\n");
    assert!(sandbox.run(&["status"]).stdout.starts_with("OpenClaw 2026.12.1 (its rules were learnt on this machine)"));

    sandbox.write(CONFIG, "{novelty: 1, typo: true}");
    assert_eq!(sandbox.json(&["status"])["problems"][1]["code"], "config-unknown-key");
}

#[test]
fn until_it_is_learnt_every_format_says_whose_rules_were_used() {
    let sandbox = later_host("", json!({}));
    assert_eq!(unchecked(&sandbox.json(&["check", "--no-learn"])), ["rules-borrowed"]);
    let rules = format!("rules of {}", Release::reference().version());
    assert!(sandbox.run(&["status", "--no-learn"]).stdout.lines().next().unwrap().contains(&rules));
    for format in ["text", "json", "sarif", "github"] {
        for paths in [&[][..], &["home/.openclaw/extensions"]] {
            assert!(
                sandbox.run(&[&["check", "--no-learn", "--format", format], paths].concat()).stdout.contains(&rules),
                "{format}"
            );
        }
    }
    assert_eq!(runs(&sandbox), "");
}

#[test]
fn what_was_not_learnt_and_where_we_differ_are_unchecked() {
    let trial = json!({"name": "empty", "variables": {"HOME": "/nonexistent"}, "ids": null});
    let sandbox =
        later_host("", json!({"notLearnt": ["hooks"], "newChecks": ["novelty", "unused.*"], "installations": [trial]}));
    assert_eq!(unchecked(&sandbox.json(&["check"])), ["rule-not-learnt", "rule-differs", "rule-not-learnt"]);
    assert!(sandbox.run(&["status"]).stdout.starts_with("OpenClaw 2026.12.1 (its rules were learnt only in part)"));
}

#[test]
fn a_failure_is_told_and_not_tried_again_unless_asked() {
    let sandbox = later_host("echo 'TypeError: no way' >&2; exit 1", json!({}));
    for _ in 0..2 {
        let answer = sandbox.json(&["status"]);
        assert!(answer["boots"] == true && answer["host"]["note"].as_str().unwrap().contains("TypeError: no way"));
    }
    assert_eq!(runs(&sandbox), "\n");
    assert_eq!(sandbox.json(&["learn"])["error"]["code"], "not-learnt");
    assert_eq!(runs(&sandbox), "\n\n");

    fs::remove_file(sandbox.path("bin/node")).unwrap();
    assert!(sandbox.run(&["status"]).stderr.contains("there is no `node`"));
}

#[test]
fn a_package_that_others_can_change_is_run_only_when_asked() {
    let sandbox = later_host("", json!({}));
    sandbox.chmod("host/dist", 0o777);
    assert!(sandbox.run(&["status"]).stderr.contains("another user can change"));
    assert_eq!(runs(&sandbox), "");
    assert_eq!(sandbox.json(&["learn"])["host"]["learnt"], true);
}

#[test]
fn a_killed_run_and_a_damaged_file_leave_nothing_that_is_trusted() {
    let sandbox = later_host("[ -e ../killed ] || { touch ../killed; kill -9 $PPID; exit; }", json!({}));
    let kept = || {
        Vec::from_iter(fs::read_dir(sandbox.path("own/cache/plugplan/releases")).unwrap().map(|it| it.unwrap().path()))
    };
    assert_eq!(sandbox.run(&["status"]).status, None);
    assert_eq!(sandbox.json(&["status"])["host"]["learnt"], true);
    assert!(kept().iter().all(|path| path.is_file()));

    let file = kept().into_iter().find(|path| path.extension().is_some_and(|it| it == "release")).unwrap();
    fs::write(&file, &fs::read(&file).unwrap()[..999]).unwrap();
    assert_eq!(sandbox.json(&["status"])["host"]["learnt"], true);
    assert_eq!(runs(&sandbox), "\n\n\n");
}

#[test]
fn the_release_of_an_upgrade_is_learnt_only_when_asked() {
    let sandbox = later_host("", json!({}));
    sandbox.write("next/package.json", json!({"name": "openclaw", "version": "2026.12.2"}).to_string());
    assert_eq!(sandbox.json(&["diff", "--upgrade", "next"])["otherHost"]["learnt"], Value::Null);
    assert_eq!(sandbox.json(&["diff", "--upgrade", "next", "--learn"])["otherHost"]["learnt"], true);
}

#[test]
fn check_takes_a_list_or_a_range_of_releases() {
    let sandbox = Sandbox::openclaw();
    let named = |releases: &str| sandbox.json(&["check", "home/.openclaw/extensions", "--release", releases]);
    let answer = named("2026.9.1..2026.9.3,v2026.7.1-2,..2026.6.1");
    let releases = Vec::from_iter(answer["releases"].as_array().unwrap().iter().map(|it| &it["release"]));
    assert_eq!(releases, ["2026.6.1", "2026.7.1-2", "2026.9.1", "2026.9.2", "2026.9.3"]);
    assert_eq!(named("2026.9.3..2026.9.1")["error"]["code"], "bad-request");
}
