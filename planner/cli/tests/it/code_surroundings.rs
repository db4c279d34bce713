//! What the verdict on a plugin's code takes from the process: its variables and its memory.

use serde_json::json;

use crate::support::Sandbox;

/// The demo with the enabled plugin `a`, whose entry begins with `code`.
fn with_code(code: &str) -> Sandbox {
    let sandbox = Sandbox::openclaw();
    sandbox.set_config(&json!({"gateway": {"mode": "local"}, "plugins": {"entries": {"a": {"enabled": true}}}}));
    sandbox.add_plugin("a", json!({"activation": {"onStartup": true}}));
    sandbox.write("home/.openclaw/extensions/a/index.js", format!("{code}\nexport default () => {{}};"));
    sandbox
}

#[test]
fn a_package_is_found_in_nodes_global_folders_or_may_come_from_a_loader() {
    let mut sandbox = with_code("import 'shared';");
    sandbox.write("elsewhere/shared/index.js", "");
    // A file that changed a moment ago is read again anyway, which would hide a stale verdict.
    std::thread::sleep(std::time::Duration::from_millis(50));
    let cases = [
        ("NODE_PATH", sandbox.path("elsewhere").display().to_string(), "starts"),
        ("NODE_OPTIONS", "--max-old-space-size=4096".to_owned(), "fails"),
        ("NODE_OPTIONS", "--import=./loader.js".to_owned(), "starts"),
        ("NODE_PATH", String::new(), "fails"),
    ];
    for (name, value, state) in cases {
        sandbox.environment.push((name.to_owned(), value.clone()));
        assert_eq!(sandbox.json(&["why", "a"])["state"], state, "{name}={value}");
        sandbox.environment.pop();
    }
    sandbox.write("home/.node_libraries/shared/index.js", "");
    assert_eq!(sandbox.json(&["why", "a"])["state"], "starts");
}

#[test]
fn a_parse_that_is_given_up_prints_nothing() {
    let sandbox = with_code("import './b.ts';");
    sandbox.write("home/.openclaw/extensions/a/b.ts", format!("{}1{}", "a<(a=".repeat(40), ")".repeat(40)));
    let output = sandbox.run(&["check"]);
    assert!(output.stdout.contains("too much time or memory"), "{}", output.stdout);
    assert_eq!((output.status, output.stderr.as_str()), (Some(0), ""));
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_there_was_no_memory_for_is_read_by_the_next_run() {
    let sandbox = with_code(&format!("import './gone.js';\n{}", "f([]);".repeat(250_000)));
    std::thread::sleep(std::time::Duration::from_millis(50));
    let mut limited = std::process::Command::new("/bin/sh");
    limited.args(["-c", "ulimit -v 1048576 && exec \"$0\" check", env!("CARGO_BIN_EXE_plugplan")]);
    let output = limited.env_clear().envs(sandbox.environment.clone()).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("not enough memory"), "{output:?}");
    assert!(sandbox.run(&["check"]).stdout.contains("import-missing"));
}
