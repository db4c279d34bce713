//! Every code has a case that produces it. Most are in the tests of their feature; here are the rest.
#![cfg(unix)]

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::Sandbox;

const GLOBAL: &str = "home/.openclaw/extensions";
const FIZZ: &str = "--host-dir host --home home --workspace home/projects/notes";
const CHANNEK: &str = "--host-dir host --home home --workspace home/channels/diary";

/// Fails unless the answer to the command line has each of `codes` as a `code`, a `reason` or one of `reasons`.
#[track_caller]
fn gives(sandbox: &Sandbox, line: &str, codes: &[&str]) {
    let (answer, mut found) = (sandbox.json(&Vec::from_iter(line.split(' '))), BTreeSet::new());
    plugplan_cases::codes::collect(&answer, "", &mut found);
    assert!(codes.iter().all(|code| found.contains(*code)), "`{line}` gives {found:?}, not all of {codes:?}: {answer}");
}

/// The OpenClaw demo with this config, and a further plugin `p`.
fn openclaw(manifest: Value, config: Value) -> Sandbox {
    let sandbox = Sandbox::openclaw();
    sandbox.add_plugin("p", manifest);
    sandbox.set_config(&config);
    sandbox
}

fn enabling_p() -> Value {
    json!({"plugins": {"entries": {"p": {"enabled": true}}}})
}

/// Sets top-level members of a JSON file.
fn amend(sandbox: &Sandbox, file: &str, members: Value) {
    let mut value: Value = serde_json::from_slice(&fs::read(sandbox.path(file)).unwrap()).unwrap();
    value.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    sandbox.write(file, value.to_string());
}

fn link(sandbox: &Sandbox, name: &str, target: &str) {
    std::os::unix::fs::symlink(sandbox.path(target), sandbox.path(name)).unwrap();
}

#[test]
fn reasons_for_a_trigger() {
    let hints = json!({"onProviders": ["x"], "onAgentHarnesses": ["x"], "onChannels": ["x"], "onRoutes": ["x"]});
    let sandbox = openclaw(json!({"activation": hints, "channels": ["x"]}), json!({}));
    gives(&sandbox, "plan provider x", &["activation-provider-hint"]);
    gives(&sandbox, "plan agent-harness x", &["activation-agent-harness-hint"]);
    gives(&sandbox, "plan channel x", &["activation-channel-hint", "manifest-channel-owner"]);
    gives(&sandbox, "plan route x", &["activation-route-hint"]);
}

#[test]
fn why_a_plugin_is_on_or_off() {
    let plugins = |block: Value| json!({"plugins": block});
    let telegram = |is_on: bool| json!({"channels": {"telegram": {"enabled": is_on}}});
    let cases = [
        (json!({}), json!({}), "p", "admitted"),
        (json!({}), json!({}), "p", "installed-on-by-default"),
        (json!({}), json!({}), "browser", "bundled-on-by-default"),
        (json!({}), enabling_p(), "p", "enabled-in-config"),
        (json!({}), plugins(json!({"allow": ["p"]})), "p", "in-allowlist"),
        (json!({}), telegram(true), "telegram", "channel-enabled"),
        (json!({}), telegram(false), "telegram", "channel-disabled"),
        (json!({}), json!({"tts": {"provider": "elevenlabs"}}), "elevenlabs", "auto-enabled"),
        (json!({"kind": "memory"}), plugins(json!({"slots": {"memory": "p"}})), "p", "selected-for-slot"),
        (json!({"kind": "memory"}), enabling_p(), "p", "slot-not-held"),
        (json!({}), plugins(json!({"enabled": false})), "p", "plugins-disabled"),
        (json!({}), plugins(json!({"deny": ["p"]})), "p", "denied"),
        (json!({"activation": {"onStartup": "yes"}}), enabling_p(), "p", "startup-hint-dropped"),
        (json!({"contracts": {"trustedToolPolicies": ["x"]}}), enabling_p(), "p", "trusted-tool-policy"),
        (json!({}), json!({}), "exec", "core-tool"),
    ];
    for (manifest, config, name, code) in cases {
        gives(&openclaw(manifest, config), &format!("why {name}"), &[code]);
    }

    let sandbox = openclaw(json!({}), json!({}));
    sandbox.write(&format!("{GLOBAL}/kit/.claude-plugin/plugin.json"), r#"{"name": "kit"}"#);
    sandbox.set_config(&json!({"plugins": {"entries": {"kit": {"enabled": true, "hooks": {"timeoutMs": 5}}}}}));
    gives(&sandbox, "plan startup", &["no-code"]);
    fs::create_dir_all(sandbox.path("home/.openclaw/workspace/.openclaw")).unwrap();
    fs::rename(sandbox.path(GLOBAL), sandbox.path("home/.openclaw/workspace/.openclaw/extensions")).unwrap();
    gives(&sandbox, "why p", &["workspace-off-by-default"]);
}

#[test]
fn tools_owners_and_the_allowlist() {
    let signals = json!({"configSignals": [{"rootPath": "plugins.entries.p.config", "required": ["key"]}]});
    let contracts =
        json!({"tools": ["t", "u"], "gatewayMethodDispatch": ["any"], "speechProviders": ["own", "elevenlabs"]});
    let sandbox = openclaw(json!({"contracts": contracts, "toolMetadata": {"t": signals}}), enabling_p());
    gives(&sandbox, "tools", &["not-set-up", "usable"]);
    gives(&sandbox, "owners gatewayMethodDispatch", &["illegal-value"]);
    gives(&sandbox, "check", &["contract-value-invalid"]);
    gives(&sandbox, "owners speechProviders elevenlabs", &["alias-outranked"]);

    let entries = json!({"canvas": {"hooks": {}}});
    let config = json!({"tools": {"alsoAllow": ["u"]}, "plugins": {"entries": entries}});
    let sandbox = openclaw(json!({"contracts": {"tools": ["u"]}}), config);
    sandbox.add_plugin("usual", json!({"providers": ["openai"], "requiresPlugins": ["ledger"]}));
    let codes = ["has-settings", "tool-allowed", "default-provider", "kept", "dependency"];
    gives(&sandbox, "allowlist --keep browser", &codes);
}

#[test]
fn faults_of_discovery() {
    let entries = |list: Value| json!({"openclaw": {"extensions": list}}).to_string();
    let cases = [
        ("openclaw.plugin.json", "[]".to_owned(), "manifest-not-object"),
        ("openclaw.plugin.json", r#"{"configSchema": {}}"#.to_owned(), "manifest-id-missing"),
        ("openclaw.plugin.json", r#"{"id": "node-mcp", "configSchema": {}}"#.to_owned(), "id-reserved"),
        ("package.json", entries(json!([1])), "package-entries-invalid"),
        ("package.json", entries(json!(["./index.js", "./more/index.js"])), "entry-ids-collide"),
        (
            "package.json",
            json!({"openclaw": {"install": {"minHostVersion": "new"}}}).to_string(),
            "min-host-version-invalid",
        ),
        ("../kit/.claude-plugin/plugin.json", "{".to_owned(), "bundle-invalid"),
        ("../old/openclaw.extension.json", "{}".to_owned(), "legacy-declaration"),
        ("../../.env", "A\0=\0".to_owned(), "env-file-ignored"),
    ];
    for (file, contents, code) in cases {
        let sandbox = openclaw(json!({}), json!({}));
        sandbox.write(&format!("{GLOBAL}/p/more/index.js"), "");
        sandbox.write(&format!("{GLOBAL}/p/{file}"), contents);
        gives(&sandbox, "list", &[code]);
    }
}

#[test]
fn faults_of_paths_and_install_records() {
    let sandbox = openclaw(json!({}), json!({"plugins": {"load": {"paths": ["~/.openclaw/openclaw.json"]}}}));
    link(&sandbox, "host/dist/extensions/outsider", "home/projects/notes");
    fs::remove_file(sandbox.path(&format!("{GLOBAL}/p/index.js"))).unwrap();
    link(&sandbox, &format!("{GLOBAL}/p/index.js"), "home/projects/notes/index.js");
    sandbox.write("raw/package.json", json!({"openclaw": {"extensions": ["./index.ts"]}}).to_string());
    sandbox.write("raw/index.ts", "");
    sandbox.write("raw/openclaw.plugin.json", r#"{"id": "raw", "configSchema": {}}"#);
    let record = json!({"source": "archive", "installPath": sandbox.path("raw")});
    let records = json!({"index": {"installRecords": {"raw": record, "twin": record}}});
    fs::create_dir_all(sandbox.path("home/.openclaw/state")).unwrap();
    let database = rusqlite::Connection::open(sandbox.path("home/.openclaw/state/openclaw.sqlite")).unwrap();
    database.execute("CREATE TABLE config_machine_state (state_key TEXT, value_json TEXT)", []).unwrap();
    let insert = "INSERT INTO config_machine_state VALUES ('plugins.installedIndex', ?)";
    database.execute(insert, [records.to_string()]).unwrap();
    gives(&sandbox, "list", &["load-path-unsupported", "bundled-link-escapes", "entry-escapes"]);
    gives(&sandbox, "list", &["install-records-collide", "entry-not-built"]);

    // Only root may give a folder away.
    if std::os::unix::fs::chown(sandbox.path(&format!("{GLOBAL}/ledger")), Some(12345), None).is_ok() {
        gives(&sandbox, "list", &["foreign-owner"]);
    }
}

#[test]
fn fizz() {
    let cases = [
        (json!({"engines": []}), "bad-engines"),
        (json!({"dependencies": []}), "bad-dependencies"),
        (json!({"client": {"entry": "gone.js"}}), "client-entry-missing"),
        (json!({"dependencies": {"left-pad": ">>1"}}), "unusable-range"),
        (json!({"description": " "}), "ignored-value"),
    ];
    for (members, code) in cases {
        let sandbox = Sandbox::of_fixture("fizz");
        amend(&sandbox, "host/notify/plugin.json", members);
        gives(&sandbox, &format!("{FIZZ} check"), &[code]);
    }

    let sandbox = Sandbox::of_fixture("fizz");
    gives(&sandbox, &format!("{FIZZ} why tables"), &["discovered"]);
    gives(&sandbox, &format!("{FIZZ} plan startup"), &["project-copy-not-scanned"]);
    sandbox.write("home/.fizz/plugins/odd/plugin.json/file", "");
    let codes = ["narrow-hot-reload", "unknown-project", "manifest-unreadable"];
    gives(&sandbox, "--host-dir host --home home --workspace home/projects check", &codes);
    fs::remove_dir_all(sandbox.path("home/.fizz/plugins")).unwrap();
    link(&sandbox, "home/.fizz/plugins", "home/.fizz/plugins");
    gives(&sandbox, &format!("{FIZZ} list"), &["root-unreadable"]);
}

#[test]
fn channek() {
    let sandbox = Sandbox::of_fixture("channek");
    let add = |id: &str, members: Value| {
        let file = format!("host/{id}/manifest.json");
        let usual = json!({
            "manifestVersion": 1, "id": id, "name": "A", "description": "B", "version": "1.0.0", "minAppVersion": "0.1.0",
            "trust": "privileged", "apiVersion": "1", "entries": {"main": "main.cjs", "sandbox": "index.html"},
        });
        sandbox.write(&file, usual.to_string());
        amend(&sandbox, &file, members);
    };
    let providing = |invoke: &Value| json!([{"id": "x.echo", "capabilities": ["x.say"], "invoke": invoke}]);
    let result = json!({"kind": "stdout-json"});
    let http = json!({"kind": "http", "method": "GET", "url": "https://x.test/{{input.text}}", "result": result});
    let fields =
        json!([{"key": "key", "type": "secret"}, {"key": "mode", "type": "select", "options": ["a"], "default": "a"}]);
    add("x.mute", json!({}));
    add("x.web", json!({"trust": "sandboxed", "contributes": {"capability.provider": providing(&http)}}));
    let contributes = json!({
        "capability.provider": providing(&json!({"kind": "none"})),
        "capability.definition": [{"id": "Loud"}],
        "ui.settingsSection": [{"id": "x.odd.main", "fields": fields}],
    });
    add("x.odd", json!({"activation": ["onSunrise"], "contributes": contributes}));
    sandbox.write("settings.json", json!({"x.odd": {"key": "k", "mode": "b"}}).to_string());
    sandbox.write("home/channels/diary/channel.json", "{ /* mine */ }");
    fs::write(sandbox.path("clip.wav"), [0xff, 0]).unwrap();

    let check = format!("{CHANNEK} --settings settings.json check");
    gives(&sandbox, &check, &["S5", "unlisted-option", "loose-json", "duplicate-provider"]);
    gives(&sandbox, &check, &["unknown-event", "http-tier", "capability-id"]);
    gives(&sandbox, &format!("{CHANNEK} why x.mute"), &["no-activation"]);
    gives(&sandbox, &format!("{CHANNEK} resolve x.say text=@clip.wav"), &["bad-input", "refused"]);
    gives(&sandbox, &format!("{CHANNEK} resolve x.say --only x.other"), &["not-named"]);
    gives(&sandbox, &format!("{CHANNEK} resolve x.sing"), &["unknown-capability"]);

    let frozen = format!("{CHANNEK} --index frozen.index");
    assert_eq!(sandbox.run(&Vec::from_iter(frozen.split(' ').chain(["index"]))).status, Some(0));
    sandbox.write("host/x.web/manifest.json", "{");
    gives(&sandbox, &format!("{frozen} --frozen resolve x.say"), &["manifest-changed"]);
    sandbox.write("home/channels/diary/channel.json", "[]");
    gives(&sandbox, &format!("{CHANNEK} list"), &["config-syntax"]);
}

#[test]
fn errors() {
    let sandbox = Sandbox::openclaw();
    sandbox.write("empty/file", "");
    gives(&sandbox, "show nothing", &["unknown-plugin"]);
    gives(&sandbox, "diff --install empty", &["not-installable"]);
    gives(&sandbox, "assert --boot-log empty/file", &["boot-log-unreadable"]);
    gives(&sandbox, "index --index empty/file/index", &["index-unsaved"]);
    gives(&sandbox, "report --output empty/file/page", &["io-failed"]);
    gives(&sandbox, "serve --socket empty/file", &["socket-refused"]);
    gives(&sandbox, "list --env-file absent", &["unreadable"]);
    gives(&sandbox, "diff --since 9", &["history-entry-unknown"]);

    let store = Path::new(sandbox.json(&["history"])["path"].as_str().unwrap()).to_owned();
    fs::write(store.join("scratch"), "").unwrap();
    gives(&sandbox, "history prune --keep 1", &["history-unwritable"]);
    let lock = fs::File::open(store.join("lock")).unwrap();
    lock.lock().unwrap();
    gives(&sandbox, "history", &["history-locked"]);
}
