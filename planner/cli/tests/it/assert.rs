//! `assert`, from flags, a file and a gateway's log.

use crate::support::Sandbox;

#[test]
fn a_failure_prints_the_why() {
    let args = ["assert", "--starts", "telegram,spend-guard", "--not-starts", "canvsa", "--usable", "memory_search"];
    insta::assert_snapshot!(Sandbox::openclaw().transcript(&args));
}

#[test]
fn a_file_is_read_as_editors_save_it() {
    let sandbox = Sandbox::openclaw();
    let expected = "\u{feff}// Production\r\n{starts: [{id: 'telegram', reasons: ['configured-channel']}],\r\n\
                    events: [{event: 'Provider  ollama', loads: ['ollama'], exactly: true},],}";
    sandbox.write("expected.json5", expected);
    assert_eq!(
        sandbox.run(&["assert", "expected.json5"]).stdout,
        "ok      `telegram` starts, with configured-channel\nok      `ollama` loads for provider ollama\n\
         ok      no other plugin loads for provider ollama\n\n3 expectations met\n"
    );
}

#[test]
fn a_faulty_file_is_refused_with_its_position() {
    let sandbox = Sandbox::openclaw();
    for (contents, complaint) in [
        ("{\n start: ['a']}", "2:2: unknown field `start`"),
        ("{events: [{event: 'startup'},\n {event: 'startup', load: []}]}", "2:2: unknown field `load`"),
        ("{starts: ['a',\n {id: 'b', reason: []}]}", "2:2: expected a plugin id"),
        ("{starts: [\n 1 2]}", "expected.json5:2:4"),
        ("[]", "must be an object"),
        ("{}", "nothing to assert"),
    ] {
        sandbox.write("expected.json5", contents);
        let output = sandbox.run(&["assert", "expected.json5"]);
        assert!(output.status == Some(2) && output.stderr.contains(complaint), "{contents}: {}", output.stderr);
    }
}

#[test]
fn a_boot_log_is_compared_with_the_plan() {
    let sandbox = Sandbox::openclaw();
    let planned: Vec<String> = serde_json::from_value(sandbox.json(&["plan", "startup"])["pluginIds"].take()).unwrap();
    let line =
        |ids: &[String]| format!("[gateway] http server listening ({} plugins: {}; 2.1s)\n", ids.len(), ids.join(", "));
    let log = format!("http server listening (0 plugins, 1.0s)\n{}[gateway] ready\n", line(&planned));
    assert_eq!(sandbox.run_with_input(&["assert", "--boot-log", "-"], &log).status, Some(0));

    sandbox.write("gateway.log", log + &line(&[&planned[1..], &["canvas".to_owned()]].concat()));
    let results = sandbox.json(&["assert", "--boot-log", "gateway.log"])["results"].take();
    let failed: Vec<_> =
        results.as_array().unwrap().iter().map(|result| result["expected"].as_str().unwrap()).collect();
    assert_eq!(failed, [&*format!("the gateway imported `{}`", planned[0]), "the gateway did not import `canvas`"]);
    assert_eq!(sandbox.run_with_input(&["assert", "--boot-log", "-"], "crashed\n").status, Some(2));
}
