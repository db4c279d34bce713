//! OpenClaw's own tools, on which `tools`, `why` and `assert` must agree.

use serde_json::{Value, json};

use crate::openclaw::home::*;

fn passes(home: &Home, key: &str, name: &str) -> bool {
    home.ask(json!({"op": "assert", key: [name]}))["passed"] == true
}

#[test]
fn every_command_gives_the_same_answer() {
    let home = Home::new();
    let mcp = json!({"servers": {"db": {"command": "db"}}});
    for (tools, name, expected) in [
        (json!({"profile": "coding"}), "exec", "yes"),
        (json!({"profile": "coding"}), "Bash", "yes"),
        (json!({"profile": "minimal"}), "exec", "no"),
        (json!({"deny": ["group:runtime"]}), "exec", "no"),
        (json!({"allow": ["write"]}), "apply_patch", "yes"),
        (json!({"exec": {"applyPatch": {"enabled": false}}}), "apply_patch", "no"),
        (json!({"web": {"fetch": {"enabled": false}}}), "web_fetch", "no"),
        (json!({}), "image_generate", "unknown"),
        (json!({}), "db__query", "unknown"),
        (json!({"deny": ["db__*"]}), "db__query", "no"),
    ] {
        home.set_config(json!({"tools": tools, "mcp": mcp}));
        let listed = home.ask(json!({"op": "tools", "names": [name]}));
        assert_eq!(rows(&listed["coreTools"], &["usable"]), [expected], "{name} {tools}");
        assert_eq!(home.why(name)["tool"], listed["coreTools"][0]);
        let verdicts = [passes(&home, "usable", name), passes(&home, "notUsable", name)];
        assert_eq!(verdicts, [expected == "yes", expected == "no"], "{name} {tools}");
    }
    home.set_config(json!({}));
    assert_eq!(home.why("image_generate")["tool"]["cause"]["code"], "tool-conditional");
}

#[test]
fn no_guard_passes_while_some_agent_has_the_tool() {
    let home = Home::new();
    // A plugin's tool of the same name, which is off, does not stand for the core's.
    home.add(GLOBAL, "shell", json!({"contracts": {"tools": ["exec"]}}));
    home.set_config(json!({"plugins": {"deny": ["shell"]}}));
    assert_eq!(home.why("exec")["tool"]["usable"], "yes");
    assert_eq!(["exec", "group:runtime", "ex*"].map(|name| passes(&home, "notUsable", name)), [false; 3]);

    let with_agent = |public: Value| json!({"tools": {"profile": "minimal"}, "agents": {"ownership": "explicit", "entries": {"a": {}, "public": public}}});
    home.set_config(with_agent(json!({})));
    assert!(passes(&home, "notUsable", "exec"));
    home.set_config(with_agent(json!({"tools": {"profile": "coding"}})));
    assert!(!passes(&home, "notUsable", "exec"));
}
