//! `check` as a person and a CI system read it.

use serde_json::{Value, json};

use crate::support::Sandbox;

const MANIFEST: &str = r#"{
  "id": "acme",
  "colour": "blue",
  "activation": { "onStartUp": true },
  "contracts": { "tools": "search" },
  "configSchema": {}
}
"#;

/// A plugin folder, and no host.
fn plugin(folder: &str, manifest: &str) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write(&format!("{folder}/openclaw.plugin.json"), manifest);
    sandbox.write(&format!("{folder}/index.js"), "export default () => {};");
    sandbox
}

#[test]
fn a_folder_needs_no_host_and_leaves_nothing_behind() {
    let sandbox = plugin("acme", MANIFEST);
    sandbox.write("home/.openclaw/openclaw.json", "{ broken");
    insta::assert_snapshot!(sandbox.transcript(&["check", "acme"]));
    assert!(!sandbox.path("own").exists());
}

#[test]
fn an_installation_shows_boot_faults_first_and_no_line_of_config() {
    let sandbox = Sandbox::openclaw();
    // The included file has the name of a manifest.
    sandbox.write("home/.openclaw/package.json", r#"{"entries": {"weather": {"config": {"city": ["s3cret"]}}}}"#);
    sandbox.set_config(&json!({"plugins": {"$include": "package.json", "deny": ["telegarm"]}}));
    let transcript = sandbox.transcript(&["check", "--quiet"]);
    assert!(!transcript.contains("s3cret"));
    insta::assert_snapshot!(transcript);
}

#[test]
fn warnings_fail_only_on_request_and_unless_allowed() {
    let sandbox = plugin("acme", MANIFEST);
    let status = |more: &[&str]| sandbox.run(&[&["check", "acme/openclaw.plugin.json"], more].concat()).status;
    assert_eq!(status(&[]), Some(0));
    assert_eq!(status(&["--deny-warnings"]), Some(1));
    assert_eq!(
        status(&["--deny-warnings", "--allow", "key-misspelt,value-dropped", "--allow=never-activated"]),
        Some(0)
    );
    assert_eq!(status(&["absent"]), Some(2));
    sandbox.write("acme/openclaw.plugin.json", "{}");
    assert_eq!(status(&[]), Some(1));
}

#[test]
fn formats_for_machines_escape_what_the_plugin_wrote() {
    let sandbox = plugin("a b,c", "{id: 'a', configSchema: {}, activation: {onStartup: true},\n 'x%\\n::error::': 1}");
    assert_eq!(
        sandbox.run(&["check", "a b,c", "--format", "github"]).stdout,
        "::notice title=key-unknown,file=a b%2Cc/openclaw.plugin.json,line=2,col=2::\
         OpenClaw ignores `x%25%0A::error::`: it knows no such key (help: remove it, unless another tool reads it)\n1 note\n"
    );
    let parsed =
        |format| serde_json::from_str::<Value>(&sandbox.run(&["check", ".", "--format", format]).stdout).unwrap();
    assert_eq!(parsed("json"), sandbox.json(&["check", "."]));
    let run = &parsed("sarif")["runs"][0];
    let [rule] = &run["tool"]["driver"]["rules"].as_array().unwrap()[..] else { panic!("{run}") };
    assert_eq!((&rule["id"], &rule["defaultConfiguration"]["level"]), (&json!("key-unknown"), &json!("note")));
    assert!(rule["shortDescription"]["text"].as_str().unwrap().starts_with("Any other key"));
    assert_eq!(
        run["results"][0]["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": {"uri": "a%20b,c/openclaw.plugin.json", "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": 2, "startColumn": 2},
        })
    );
}

#[test]
fn an_excerpt_of_a_long_line_is_short_and_cannot_steer_the_terminal() {
    let filler = "é".repeat(5_000);
    let manifest =
        format!("\u{feff}{{id:'a',configSchema:{{}},name:'{filler}',/*\x1b[2J*/\tskills:1,description:'{filler}'}}");
    let shown = plugin("a", &manifest).run(&["check", "a", "--allow", "never-activated"]).stdout;
    let column = |sign| shown.lines().skip(2).find_map(|line| Some(line[..line.find(sign)?].chars().count()));
    assert!(shown.len() < 700 && !shown.contains('\x1b'), "{shown}");
    assert_eq!(column("^^^^^^").unwrap(), column("skills").unwrap(), "{shown}");
}
