//! A config that runs on another machine: the commands of docs/config-in-git.md, and the Action's step.
#![cfg(unix)]

use std::fs;
use std::process::{Command, Output};

use serde_json::{Value, json};

use crate::support::Sandbox;

const SOUND: &str = "{gateway: {mode: 'local', auth: {token: '${TOKEN}'}}, channels: {telegram: {botToken: '${BOT}'}},
  tools: {profile: 'messaging'}, plugins: {$include: 'plugins.json'}}";
const THERE: [&str; 3] = ["--release", "2026.9.6", "--assume-env"];

/// An empty home, a checkout whose base branch has the sound config, and an `npm` that packs the demo's host once.
fn checkout() -> Sandbox {
    let sandbox = Sandbox::of_fixture("openclaw");
    fs::remove_dir_all(sandbox.path("home")).unwrap();
    let pack = r#"mkdir "$HOME/../fetched" && cp -R "$HOME/../host" package && tar czf a.tgz package && rm -r package"#;
    sandbox.write("home/.profile", "");
    sandbox.write("bin/npm", format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{pack}\n"));
    sandbox.chmod("bin/npm", 0o755);
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_plugplan"), sandbox.path("bin/plugplan")).unwrap();
    sandbox.write("repo/openclaw.json", SOUND);
    sandbox.write("repo/plugins.json", "{}");
    let commit = "git init -q && git add . && git -c user.name=a -c user.email=a@example.test commit -qm a";
    assert!(shell(&sandbox, &format!("{commit} && git update-ref refs/remotes/origin/main HEAD")).status.success());
    sandbox
}

fn shell(sandbox: &Sandbox, script: &str) -> Output {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-ec", script]).env_clear().envs(sandbox.environment.iter().cloned()).current_dir(sandbox.path("repo"));
    shell.env("PATH", format!("{}:/usr/bin:/bin", sandbox.path("bin").display())).output().unwrap()
}

fn codes(answer: &Value, list: &str) -> Vec<String> {
    answer[list].as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_commands_of_the_page_pass_a_sound_config_and_fail_three_bad_ones() {
    let page = include_str!("../../../../docs/config-in-git.md");
    let script = page.split("```sh\n").nth(1).unwrap().split("```").next().unwrap();
    let sandbox = checkout();
    assert_eq!(shell(&sandbox, script).status.code(), Some(0));
    for (file, text, cause) in [
        ("repo/openclaw.json", SOUND.replace("mode", "mdoe"), "gateway.mdoe"),
        ("repo/plugins.json", "{deny: ['telegram']}".to_owned(), "In use, and lost"),
        ("repo/openclaw.json", SOUND.replace("messaging", "full"), "exec"),
    ] {
        sandbox.write(file, text);
        let output = shell(&sandbox, script);
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stdout).contains(cause), "{cause}");
        shell(&sandbox, "git checkout -q .");
    }
    assert!(!sandbox.path("own/state").exists());
}

#[test]
fn the_action_annotates_the_line_and_writes_a_summary_in_which_text_stays_text() {
    let sandbox = checkout();
    let action = concat!(env!("CARGO_MANIFEST_DIR"), "/../../.github/actions/check/run");
    let inputs = "INPUT_PATH=openclaw.json INPUT_RELEASE=2026.9.6 INPUT_ARGS=--assume-env INPUT_BASE=origin/main";
    let script = format!("{inputs} GITHUB_STEP_SUMMARY=../summary '{action}'");
    assert_eq!(shell(&sandbox, &script).status.code(), Some(0));
    sandbox.write("repo/plugins.json", "{\n  '<b>[a](http://b) @c`': 1}");
    let output = shell(&sandbox, &script);
    assert_eq!(output.status.code(), Some(1));
    assert!(
        String::from_utf8_lossy(&output.stdout).contains("::error title=config-unknown-key,file=plugins.json,line=2")
    );
    let summary = fs::read_to_string(sandbox.path("summary")).unwrap();
    assert!(summary.contains(r"&lt;b&gt;\[a\](http:&#8203;//b) \@&#8203;c\`"), "{summary}");
}

#[test]
fn plugins_paths_and_variables_are_those_of_the_other_machine() {
    let mut sandbox = checkout();
    sandbox.add_plugin("own", json!({"activation": {"onStartup": true}}));
    sandbox.environment.push(("OPENCLAW_STATE_DIR".into(), sandbox.path("home/.openclaw").display().to_string()));
    sandbox.write("repo/plugins.json", "{load: {paths: ['/app/plugins']}, slots: {memory: 'absent'}}");
    let ask = |words: &[&str]| sandbox.json(&[words, &["--config", "repo/openclaw.json"], &THERE].concat());

    let unmapped = ask(&["status"]);
    assert_eq!(codes(&unmapped, "unchecked"), ["plugins-unseen", "variable-unknown", "variable-unknown"]);
    assert_eq!((&unmapped["boots"], &unmapped["problems"]), (&json!(true), &json!([])));
    assert_eq!(codes(&ask(&["status", "--map", "/app=home"]), "problems")[0], "load-path-unreadable");
    sandbox.write("app/plugins/.keep", "");
    assert_eq!(ask(&["status", "--map", "/app=app"])["boots"], false);

    assert_eq!(ask(&["why", "own"])["state"], "unknown");
    sandbox.write("repo/plugins.json", "{entries: {own: {enabled: true}}, slots: {memory: 'absent'}}");
    assert_eq!(ask(&["why", "own", "--plugin", "home/.openclaw/extensions/own"])["state"], "starts");
    assert_eq!(
        sandbox.run(&["status", "--exit-code", "--config", "repo/openclaw.json", "--release", "2026.9.6"]).status,
        Some(1)
    );
}

#[test]
fn with_no_host_no_name_is_unknown() {
    let sandbox = Sandbox::empty();
    sandbox.write("my.json5", "{gateway: {mode: 'local'}, channels: {acme: {a: 1}}, plugins: {allow: ['openai']}}");
    let answer = sandbox.json(&["check", "my.json5"]);
    assert_eq!((codes(&answer, "findings"), codes(&answer, "unchecked")), (vec![], vec!["plugins-unseen".to_owned()]));
}

#[test]
fn a_finding_points_at_the_source_and_a_stale_build_is_named() {
    let sandbox = Sandbox::empty();
    let source = "// Why.\nthrow new Error();\n";
    let map = json!({"version": 3, "sources": ["../src/index.ts"], "sourcesContent": [source], "names": [], "mappings": "AACA"});
    sandbox.write("p/openclaw.plugin.json", json!({"id": "p", "configSchema": {}}).to_string());
    sandbox.write("p/package.json", json!({"name": "p", "openclaw": {"extensions": ["./dist/index.js"]}}).to_string());
    sandbox.write("p/dist/index.js", "throw new Error();\n//# sourceMappingURL=index.js.map");
    sandbox.write("p/dist/index.js.map", map.to_string());
    sandbox.write("p/src/index.ts", source.replace('\n', "\r\n"));
    let answer = sandbox.json(&["check", "p"]);
    let first = &answer["findings"][0];
    assert!(first["path"].as_str().unwrap().ends_with("p/src/index.ts") && first["line"] == 2, "{first}");
    assert!(!codes(&answer, "findings").contains(&"build-stale".to_owned()));
    sandbox.write("p/src/index.ts", "export default {};");
    assert!(codes(&sandbox.json(&["check", "p"]), "findings").contains(&"build-stale".to_owned()));
}
