use serde_json::{Value, json};

use crate::running::{Running, read_until};
use crate::support::Sandbox;

const MANIFEST: &str = "mine/openclaw.plugin.json";
const CONFIG: &str = "home/.openclaw/openclaw.json";

/// By rename, so that a slow test machine cannot split the save in two.
fn save(sandbox: &Sandbox, path: &str, text: &str) {
    sandbox.write("draft", text);
    std::fs::rename(sandbox.path("draft"), sandbox.path(path)).unwrap();
}

fn manifest(hint: &str) -> String {
    format!("{:#}", json!({"id": "mine", "configSchema": {}, "activation": {hint: true}}))
}

/// An author's folder with a misspelt hint, and no host.
fn authors_sandbox() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.set_config(&json!({"plugins": {"entries": {"mine": {"enabled": true}}}}));
    sandbox.write("mine/index.js", "export default () => {};");
    sandbox.write(MANIFEST, manifest("onStartUp"));
    sandbox
}

#[test]
fn an_author_sees_each_edit() {
    let sandbox = authors_sandbox();
    let config = std::fs::read_to_string(sandbox.path(CONFIG)).unwrap();
    let watch = Running::start(sandbox.command(&["watch", "mine"]));
    // In any order: `check` reads the manifest itself, so its news can come before the plan's.
    let expect = |parts: &[&str]| {
        let mut seen = String::new();
        for part in parts {
            if !seen.contains(part) {
                seen += &read_until(&watch.stdout, part);
            }
        }
    };
    expect(&["No plugin starts", "openclaw.plugin.json:5:5", "did you mean `onStartup`"]);
    save(&sandbox, MANIFEST, &manifest("onStartup"));
    expect(&["Starts 1 plugin", "fixed[key-misspelt]"]);
    save(&sandbox, CONFIG, "{plugins: {");
    expect(&["error[config-unreadable]", "openclaw.json:1:", "Waiting"]);
    save(&sandbox, CONFIG, &config.replace("true", "false"));
    expect(&["can be read again", "Stops 1 plugin"]);
}

#[test]
fn json_gives_an_event_a_line() {
    let sandbox = authors_sandbox();
    let watch = Running::start(sandbox.command(&["watch", "--json", MANIFEST]));
    let next = || serde_json::from_str::<Value>(&read_until(&watch.stdout, "")).unwrap();
    assert_eq!(next(), json!({"event": "subscribed", "pluginIds": []}));
    assert_eq!(next()["event"], "findings");
    save(&sandbox, MANIFEST, &manifest("onStartup"));
    // Here too, the findings may come first.
    let events = [next(), next()];
    assert!(events.iter().any(|event| event["starts"][0]["pluginId"] == "mine"), "{events:?}");
    assert!(events.iter().any(|event| event["event"] == "findings"), "{events:?}");
}

#[test]
fn a_folder_that_is_not_there_is_an_error() {
    let output = Sandbox::openclaw().run(&["watch", "absent"]);
    assert_eq!(output.status, Some(2));
    assert!(output.stderr.contains("absent"), "{}", output.stderr);
}
