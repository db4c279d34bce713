//! `fix`.

use std::fs;

use serde_json::json;

use crate::support::Sandbox;

const CONFIG: &str = "home/.openclaw/openclaw.json";
const BROKEN: &str = "\u{feff}// The old token was hunter2.\r
{\r
\tgateway: { mode: 'local', prot: '18790', auth: { token: 'hunter3' } },\r
\tmessages: {\r
\t\ttts: { provider: 'elevenlabs', /* cheap */ providers: { elevenlabs: { apiKey: '${KEY}' } } },\r
\t},\r
\tnotes: 'hunter4',\r
}\r
";

fn with_config(text: &str) -> Sandbox {
    let sandbox = Sandbox::openclaw();
    fs::remove_dir_all(sandbox.path("home/.openclaw")).unwrap();
    sandbox.write(CONFIG, text);
    sandbox
}

fn read(sandbox: &Sandbox, file: &str) -> String {
    fs::read_to_string(sandbox.path(file)).unwrap()
}

#[test]
fn shows_one_diff_with_no_secret_and_writes_nothing_unasked() {
    let sandbox = with_config(BROKEN);
    insta::assert_snapshot!(sandbox.transcript(&["fix"]));
    assert!(!sandbox.run(&["fix", "--unsafe", "--json"]).stdout.contains("hunter"));
    assert_eq!(read(&sandbox, CONFIG), BROKEN);
    assert_eq!(fs::read_dir(sandbox.path("home/.openclaw")).unwrap().count(), 1);
}

#[test]
fn a_value_is_removed_only_with_unsafe_and_undo_restores_the_bytes() {
    let sandbox = with_config(BROKEN);
    assert_eq!(sandbox.run(&["fix", "--yes"]).status, Some(1));
    let safely_fixed = read(&sandbox, CONFIG);
    for kept in [
        "\u{feff}// The old token",
        "port: 18790",
        "\r\n\ttts: { provider: 'elevenlabs', /* cheap */",
        "${KEY}",
        "hunter4",
    ] {
        assert!(safely_fixed.contains(kept), "{kept} in {safely_fixed}");
    }
    assert_eq!(sandbox.run(&["fix", "--yes", "--unsafe"]).status, Some(0));
    assert_eq!(sandbox.json(&["check"])["boots"], true);

    assert_eq!(sandbox.json(&["fix", "--undo"])["written"], false);
    sandbox.run(&["fix", "--undo", "--yes"]);
    assert_eq!(read(&sandbox, CONFIG), safely_fixed);
    assert_eq!(sandbox.json(&["fix", "--undo", "--yes"])["error"]["code"], "not-repaired");
}

#[test]
fn undo_keeps_later_edits() {
    let sandbox = with_config("{gateway: {mdoe: 'local'}}");
    sandbox.run(&["fix", "--yes"]);
    sandbox.write(CONFIG, "{later: true}");
    assert!(sandbox.run(&["fix", "--undo", "--yes"]).stderr.contains("edited since"));
    assert_eq!(read(&sandbox, CONFIG), "{later: true}");
}

#[test]
fn an_old_key_leaves_its_included_file_and_an_interrupted_fix_is_finished() {
    let (included, old) = ("home/.openclaw/m.json", "{tts: {provider: 'elevenlabs'}} // Mine.");
    let sandbox = with_config("{gateway: {mode: 'local'}, messages: {$include: 'm.json'}}");
    sandbox.write(included, old);
    sandbox.run(&["fix", "--yes"]);
    assert_eq!(read(&sandbox, included), "{} // Mine.");
    assert!(read(&sandbox, CONFIG).contains("messages: {$include: 'm.json'}, tts: { provider: 'elevenlabs' }"));

    // This is what a kill between the two renames leaves.
    sandbox.write("home/.openclaw/.m.json.plugplan-draft", read(&sandbox, included));
    sandbox.write(included, old);
    assert!(sandbox.run(&["fix"]).stderr.contains("interrupted"));
    assert_eq!(sandbox.run(&["fix", "--yes"]).status, Some(0));
    assert_eq!(read(&sandbox, included), "{} // Mine.");
}

#[cfg(unix)]
#[test]
fn the_link_and_the_mode_stay_and_the_backup_is_as_private() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let sandbox = with_config("");
    fs::remove_file(sandbox.path(CONFIG)).unwrap();
    sandbox.write("git/config.json", "{gateway: {mdoe: 'local'}}");
    sandbox.chmod("git/config.json", 0o640);
    symlink(sandbox.path("git/config.json"), sandbox.path(CONFIG)).unwrap();
    let answer = sandbox.json(&["fix", "--yes"]);
    assert!(sandbox.path(CONFIG).is_symlink());
    assert_eq!(read(&sandbox, "git/config.json"), "{gateway: {mode: 'local'}}");
    for file in ["git/config.json", answer["backups"][0].as_str().unwrap()] {
        assert_eq!(fs::metadata(sandbox.path(file)).unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[cfg(unix)]
#[test]
fn a_managed_config_gets_only_the_diff() {
    let mut sandbox = with_config("{gateway: {mdoe: 'local'}}");
    sandbox.chmod(CONFIG, 0o444);
    assert!(sandbox.run(&["fix", "--yes"]).stdout.contains("is read-only"));
    sandbox.chmod(CONFIG, 0o644);
    sandbox.environment.push(("OPENCLAW_NIX_MODE".into(), "1".into()));
    let output = sandbox.run(&["fix", "--yes"]);
    assert!(output.stdout.contains("+{gateway: {mode: 'local'}}") && output.status == Some(1));
    assert!(read(&sandbox, CONFIG).contains("mdoe"));
}

#[test]
fn a_guess_or_a_permission_is_not_safe() {
    let sandbox = Sandbox::openclaw();
    for (config, is_safe) in [
        (json!({"tools": {"profile": "codng"}}), true),
        (json!({"tools": {"profile": "ful"}}), false),
        (json!({"tools": {"alsoAlow": ["exec"]}}), false),
        (json!({"tools": {"profileName": "coding"}}), false),
    ] {
        sandbox.set_config(&config);
        let fix = &sandbox.json(&["check"])["findings"][0]["fixes"][0];
        assert!(fix["edits"][0].is_object() && fix["safe"] == is_safe, "{config}: {fix}");
    }
}

#[test]
fn a_withdrawn_model_gets_its_successor_and_a_missing_setting_is_named() {
    let sandbox = with_config("");
    let withdrawal = json!({"provider": "acme", "model": "old", "reason": "It is gone. Try acme/new."});
    sandbox.add_plugin("acme", json!({"providers": ["acme"], "modelCatalog": {"suppressions": [withdrawal]}}));
    sandbox.add_plugin("strict", json!({"configSchema": {"type": "object", "required": ["url"]}}));
    sandbox.set_config(
        &json!({"agents": {"defaults": {"model": "acme/old"}}, "plugins": {"entries": {"strict": {"enabled": true}}}}),
    );
    let answer = sandbox.json(&["fix", "--yes"]);
    assert!(read(&sandbox, CONFIG).contains("\"acme/new\""));
    assert_eq!(answer["steps"][0]["details"][0], "set plugins.entries.strict.config.url");
    assert!(
        answer["leftOut"][0]["description"]
            .as_str()
            .unwrap()
            .starts_with("set plugins.entries.strict.enabled to false")
    );
}

#[test]
fn a_missing_official_plugin_is_one_problem_and_one_step() {
    let package = if cfg!(windows) { "'@openclaw/discord'" } else { "@openclaw/discord" };
    let sandbox = with_config("");
    let plugins = json!({"allow": ["discord"], "entries": {"discord": {"enabled": true}}});
    sandbox.set_config(
        &json!({"gateway": {"mode": "local"}, "channels": {"discord": {"token": "a"}}, "plugins": plugins}),
    );
    assert_eq!(sandbox.json(&["status"])["problems"].as_array().unwrap().len(), 1);
    let answer = sandbox.json(&["fix", "--yes", "--unsafe"]);
    assert_eq!(answer["fixes"], json!([]));
    assert_eq!(answer["steps"][0]["commands"], json!([format!("openclaw plugins install {package} --force")]));
}

#[test]
fn an_upgrade_ends_with_steps_and_a_rollback_names_a_backup_that_the_release_accepts() {
    let sandbox = with_config("{gateway: {mode: 'local'}, messages: {tts: {provider: 'elevenlabs'}}}");
    sandbox.write("old/package.json", json!({"name": "openclaw", "version": "2026.7.35"}).to_string());
    let steps = sandbox.json(&["diff", "--host-dir", "old", "--upgrade", "host"])["steps"].take();
    let commands = Vec::from_iter(steps.as_array().unwrap().iter().filter_map(|step| step["commands"][0].as_str()));
    assert_eq!(commands, ["npm install --global openclaw@2026.9.6", "plugplan fix --yes"]);
    assert!(steps[2]["details"][0].as_str().unwrap().ends_with("messages.tts to tts"));

    sandbox.write(&format!("{CONFIG}.bak.1"), read(&sandbox, CONFIG));
    sandbox.write(&format!("{CONFIG}.bak"), "{tts: {}}");
    sandbox.write(CONFIG, "{meta: {lastTouchedVersion: '2026.9.6'}, gateway: {mode: 'local'}, tts: {}}");
    let restoring = sandbox.json(&["diff", "--upgrade", "old"])["steps"][2]["details"][0].to_string();
    assert!(restoring.contains("openclaw.json.bak.1,"), "{restoring}");
}

#[test]
fn a_file_that_changes_while_a_question_is_open_is_refused() {
    let sandbox = with_config("{gateway: {mode: 'local'}, notes: 'a'}");
    let environment = Some(plugplan_planner::Environment::new(sandbox.environment.clone(), sandbox.path("")));
    let planner = plugplan_planner::Planner::open(&plugplan_planner::Options { environment, ..Default::default() });
    let outcome = planner.unwrap().repair(|_, _| {
        sandbox.write(CONFIG, "{gateway: {mode: 'local'}, notes: 'b'}");
        true
    });
    assert!(outcome.is_err_and(|error| error.message().contains("has changed")));
}

#[test]
fn problems_with_the_same_advice_keep_a_step_each() {
    let sandbox = Sandbox::openclaw();
    sandbox.write("home/.openclaw/openclaw.json", r#"{gateway: {mode: "local"}, zzzqq: "a", wwwkk: "b"}"#);
    let steps = sandbox.json(&["fix"])["steps"].to_string();
    assert!(steps.contains("zzzqq") && steps.contains("wwwkk"), "{steps}");
}
