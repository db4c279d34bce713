//! `diff` and `allowlist` as a person reads them.

use crate::support::Sandbox;

#[test]
fn an_edit_shows_what_stops_and_what_is_lost() {
    let args =
        ["diff", "--set", "plugins.allow=['ollama']", "--unset", "channels", "--set", "plugins.slots.memory=gone"];
    insta::assert_snapshot!(Sandbox::openclaw().transcript(&args));
}

#[test]
fn another_file_gives_the_line_of_each_cause_and_an_exit_code() {
    let sandbox = Sandbox::openclaw();
    let today = std::fs::read_to_string(sandbox.path("home/.openclaw/openclaw.json")).unwrap();
    sandbox.write("next.json", format!("\u{feff}{}", today.replace('\n', "\r\n")));
    assert_eq!(sandbox.run(&["diff", "next.json", "--exit-code"]).status, Some(0));
    sandbox.write("next.json", today.replace("\"canvas\"", "\"canvas\", \"browser\""));
    let status = |more: &[&str]| sandbox.run(&[&["diff", "next.json"], more].concat()).status;
    assert_eq!((status(&[]), status(&["--exit-code"])), (Some(0), Some(1)));
    let cause = sandbox.json(&["diff", "next.json"])["stops"][0]["cause"].take();
    assert_eq!((cause["key"].as_str(), cause["line"].as_u64()), (Some("plugins.deny.1"), Some(7)));
}

#[test]
fn a_what_if_writes_nothing() {
    let sandbox = Sandbox::openclaw();
    sandbox.write("new/openclaw.plugin.json", "{id: 'new', configSchema: {}, activation: {onStartup: true}}");
    sandbox.write("new/index.js", "export default () => {};");
    let indexes = || std::fs::read_dir(sandbox.path("own/cache/plugplan")).unwrap().count();
    // Today's own verdicts are kept once its stamps are old enough, which must not happen during the diff.
    std::thread::sleep(std::time::Duration::from_millis(50));
    for _ in 0..3 {
        sandbox.run(&["check"]);
    }
    let of_today = indexes();
    assert_eq!(sandbox.json(&["diff", "--install", "new"])["starts"][0]["pluginId"], "new");
    assert_eq!(indexes(), of_today);
    assert_eq!(sandbox.json(&["history"])["entries"].as_array().unwrap().len(), 1);
    assert_eq!(sandbox.json(&["why", "new"])["state"], "unknown");
}

#[test]
fn bad_input_is_refused_and_no_value_is_quoted() {
    let sandbox = Sandbox::openclaw();
    for (args, complaint) in [
        (&["diff"][..], "nothing to compare"),
        (&["diff", "absent.json"], "cannot read the config"),
        (&["diff", "--set", "s3cret"], "KEY=VALUE"),
        (&["diff", "--set", "plugins.allow=[s3cret]"], "not valid JSON5"),
        (&["diff", "--unset", "plugins.denny"], "no `plugins.denny`"),
        (&["diff", "--install", "bin"], "bin"),
        (&["allowlist", "--keep", "canvas"], "cannot be kept"),
    ] {
        let output = sandbox.run(args);
        assert!(output.status == Some(2) && output.stderr.contains(complaint), "{args:?}: {}", output.stderr);
        assert!(!output.stderr.contains("s3cret"));
    }
}

#[test]
fn an_allowlist_says_what_it_keeps_and_drops() {
    let sandbox = Sandbox::openclaw();
    insta::assert_snapshot!(sandbox.transcript(&["allowlist"]));
    assert_eq!(sandbox.json(&["allowlist", "--keep", "browser"])["diff"]["stops"], serde_json::json!([]));
}

#[test]
fn another_host_is_compared_and_recorded_in_the_same_way() {
    let sandbox = Sandbox::of_fixture("fizz");
    let ask = |args: &[&str]| sandbox.json(&[args, &["--host", "fizz", "--host-dir", "host"]].concat());
    assert_eq!(ask(&["diff", "--set", "globalPluginSettings.disabled[1]=tables"])["stops"][0]["pluginId"], "tables");
    std::fs::remove_dir_all(sandbox.path("home/.fizz/plugins/outline")).unwrap();
    assert_eq!(ask(&["diff", "--since", "last"])["stops"][0]["pluginId"], "outline");
    assert_eq!(ask(&["assert", "--starts", "tables", "--not-starts", "notify"])["passed"], true);
}
