use serde_json::json;

use crate::support::Sandbox;

#[test]
fn the_demo_as_dot_and_mermaid() {
    let sandbox = Sandbox::openclaw();
    let runs: [&[&str]; 3] = [
        &["graph", "--startup"],
        &["graph", "Telegram", "anthropic", "canvas", "--format", "mermaid"],
        &["graph", "telgram"],
    ];
    insta::assert_snapshot!(runs.map(|args| sandbox.transcript(args)).concat());
}

#[test]
fn a_manifests_text_stays_inside_its_label() {
    let sandbox = Sandbox::openclaw();
    let id = "a\"];x->y;\\N&amp;<b>`%%#35;\n\u{1b}";
    sandbox.write(
        "odd/openclaw.plugin.json",
        json!({"id": id, "configSchema": {}, "contracts": {"tools": [id]}}).to_string(),
    );
    sandbox.write("odd/index.js", "export default () => {};");
    let graph = |format| sandbox.run(&["graph", id, "--root", "odd", "--format", format]).stdout;
    insta::assert_snapshot!(graph("dot") + &graph("mermaid"));
}

#[test]
fn events_with_the_same_targets_share_a_node_and_requirements_join_plugins() {
    let sandbox = Sandbox::openclaw();
    sandbox.add_plugin("a", json!({"contracts": {"tools": ["both", "one", "two"]}, "requiresPlugins": ["b"]}));
    sandbox.add_plugin("b", json!({"contracts": {"tools": ["both"]}}));
    let sources = json!([
        {"role": "event", "kind": "tool", "keys": ["one", "two"], "plugins": [0]},
        {"role": "event", "kind": "tool", "keys": ["both"], "plugins": [0, 1]},
        {"role": "requirer", "kind": "required by", "keys": ["a"], "plugins": [1]},
    ]);
    assert_eq!(sandbox.json(&["graph", "a", "b"])["sources"], sources);
    assert!(sandbox.run(&["graph", "a", "b"]).stdout.contains("p0 -> p1 [style=dashed, label=requires];"));
}
