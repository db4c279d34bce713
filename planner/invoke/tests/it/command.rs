//! Calls that run a program.
#![cfg(unix)]

use plugplan_invoke::{Ending, Report};
use serde_json::{Value, json};

use crate::support::apps::{App, channek_manifest, edited, merged};
use crate::support::{OK, app, artifact, call, call_logged, names, plugin, script};

fn run(source: &str) -> Report {
    call(&app(&[script("C", source, &[], json!({}))]), json!({}))
}

fn saving() -> Value {
    json!({"result": {"kind": "binary", "saveAs": "{{outputDir}}/{{runId}}.txt"}})
}

#[test]
fn success_takes_exit_0_and_a_last_line_that_says_ok() {
    let report = run(&format!("echo working; {OK}; echo"));
    assert_eq!(
        (report.ending, report.path.as_deref(), report.backend.as_deref()),
        (Ending::Success, Some("/out/r7.wav"), Some("C"))
    );
    let failures = [
        (format!("{OK}; echo oops >&2; exit 1"), "exit status 1: oops"),
        (r#"echo '{"ok":false,"error":"no voice"}'"#.to_owned(), "no voice"),
        (r#"echo '{"ok":false,"error":"no voice"}'; exit 4"#.to_owned(), "exit status 4: no voice"),
        (r#"echo '{"ok":"true"}'"#.to_owned(), "`ok` is not true in its result"),
        (format!("{OK}; echo done"), "its output does not end with a JSON object"),
    ];
    for (source, error) in failures {
        let report = run(&source);
        assert_eq!((report.ending, report.attempts[0].error.as_str()), (Ending::Failed, error));
    }
}

#[test]
fn a_flood_on_both_pipes_does_not_hide_the_result() {
    let report = run(&format!("head -c 300000 /dev/zero >&2; head -c 20000000 /dev/zero; echo; {OK}"));
    assert!(report.ok, "{report:?}");
}

#[test]
fn an_input_can_be_handed_over_in_a_file() {
    let app = app(&[script("C", r#"cat "$1"; echo spoilt > "$1""#, &["{{input.text@file}}"], saving())]);
    assert_eq!(artifact(&call(&app, json!({}))), b"hello");
    std::fs::write(app.path("clip.wav"), b"\xff\0").unwrap();
    assert_eq!(artifact(&call(&app, json!({"inputs": {}, "inputFiles": {"text": "clip.wav"}}))), b"\xff\0");
    assert_eq!(std::fs::read(app.path("clip.wav")).unwrap(), b"\xff\0");
    assert_eq!(names(&app, "out"), ["r7-2.txt", "r7.txt"]);
    assert_eq!(call(&app, json!({"inputFiles": {"text": "gone.wav"}})).ending, Ending::Usage);
}

#[test]
fn the_program_gets_its_own_folder_and_few_variables() {
    let credentials = json!([{"kind": "env", "name": "T", "as": {"env": "SAY_TOKEN"}}, {"kind": "file", "path": "~/key", "as": {"env": "SAY_KEY"}}, {"kind": "env", "name": "U"}]);
    let source = r#"pwd; env | grep -v -e ^PWD= -e ^SHLVL= -e ^_= -e ^OLDPWD= | sort; echo "token $SAY_TOKEN" >&2"#;
    let provider = script("C", source, &[], merged(saving(), json!({"env": {"SAY_HOST": "{{params.host}}"}})));
    let mut app = app(&[edited(provider, &[("/credentials", credentials)])]);
    app.write("home/key", "\u{feff}k3y\r\n");
    [("T", "s3cret"), ("U", "unasked"), ("OTHER", "private")]
        .iter()
        .for_each(|(name, value)| app.set_variable(name, value));
    let (report, log) = call_logged(&app, json!({}), false);
    let (home, tmp) = (app.text("home"), app.text("tmp"));
    let expected = format!(
        "{home}/.channek/plugin-work/demo.say\nHOME={home}\nPATH=/usr/bin:/bin\nSAY_HOST=a.example\nSAY_KEY=k3y\nSAY_TOKEN=s3cret\nTMPDIR={tmp}\n"
    );
    assert_eq!(String::from_utf8(artifact(&report)).unwrap(), expected);
    assert_eq!(log, ["token ***"]);
}

#[test]
fn a_time_out_ends_the_whole_group() {
    // The child holds the FIFO open for as long as it lives, so reading to its end waits for its death.
    let app = app(&[script(
        "C",
        r#"sleep 600 > "$1" & wait"#,
        &["{{workspaceRoot}}/fifo"],
        merged(saving(), json!({"timeoutMs": 1500})),
    )]);
    let fifo = app.path("work/fifo");
    assert!(std::process::Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    let (sender, ended) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(std::fs::read(fifo).is_ok()));
    assert_eq!(call(&app, json!({})).attempts[0].error, "timed out after 1500 ms");
    assert_eq!(ended.recv_timeout(std::time::Duration::from_secs(60)), Ok(true));
    assert!(!app.path("out").exists());
}

#[test]
fn only_new_files_in_the_output_folder_count() {
    let source = r#"cd "$1"; mkdir -p sub; touch b.png a.png c.txt sub/d.png; ln -s old.png link.png"#;
    let result = json!({"result": {"kind": "files-in-outdir", "glob": "*.png"}});
    let app = app(&[script("C", source, &["{{outputDir}}"], result.clone()), script("idle", "true", &[], result)]);
    app.write("out/old.png", "");
    assert_eq!(call(&app, json!({})).paths, [app.text("out/a.png"), app.text("out/b.png")]);
    assert_eq!(call(&app, json!({"only": ["idle"]})).attempts[0].error, "it wrote no file that matches *.png");
}

#[test]
fn an_earlier_file_is_a_result_only_if_it_was_written_again() {
    let written = |source: &str| {
        let result = json!({"result": {"kind": "files-in-outdir", "glob": "*.png"}});
        let app = app(&[script("C", &format!(r#"cd "$1"; {source}"#), &["{{outputDir}}"], result)]);
        app.write("out/a.png", "old");
        call(&app, json!({})).paths.join(" ").replace(&app.text("out/"), "")
    };
    assert_eq!(written("chmod 600 a.png"), "");
    assert_eq!(written("ln a.png b.png; mv a.png c.png"), "");
    assert_eq!(written("echo new > b.png; chmod 600 *.png"), "b.png");
    assert_eq!(written("echo newer > a.png; echo new > b.png"), "b.png a.png");
}

#[test]
fn an_escaped_credential_or_a_urls_password_is_not_passed_on() {
    let source = r#"printf '%s\n' 'key a%2Fb%2Bc for https://ann:pw@a.example' >&2; exit 1"#;
    let credentials = json!([{"kind": "env", "name": "T", "as": {"env": "SAY_TOKEN"}}]);
    let mut app = app(&[edited(script("C", source, &[], json!({})), &[("/credentials", credentials)])]);
    app.set_variable("T", "a/b+c");
    let (report, log) = call_logged(&app, json!({}), false);
    assert_eq!(log, ["key *** for https://ann:***@a.example"]);
    assert_eq!(report.attempts[0].error, format!("exit status 1: {}", log[0]));
}

#[test]
fn the_work_folder_belongs_to_the_owner_of_the_home() {
    use std::os::unix::fs::{MetadataExt, chown};

    let app = app(&[script("C", OK, &[], json!({}))]);
    // Only root may give a folder away.
    let _ = chown(app.path("home/.channek"), Some(12345), None);
    assert!(call(&app, json!({})).ok);
    let owners = ["", "/plugin-work", "/plugin-work/demo.say"]
        .map(|below| app.path(&format!("home/.channek{below}")).metadata().unwrap().uid());
    assert_eq!(owners, [owners[0]; 3]);
}

#[test]
fn no_link_leads_a_saved_file_out_of_the_folder() {
    let app = app(&[script("C", "echo new", &[], json!({"result": {"kind": "binary", "saveAs": "{{input.text}}"}}))]);
    app.write("elsewhere/precious", "old");
    app.link("out/away", "elsewhere");
    app.link("out/precious", "elsewhere/precious");
    let save = |name: &str| call(&app, json!({"inputs": {"text": name}}));
    assert_eq!(save("away/sub/x").ending, Ending::Unavailable);
    assert_eq!(save("precious").path, Some(app.text("out/precious-2")));
    app.link("plugplan-output", "elsewhere");
    assert_eq!(call(&app, json!({"outputDir": null})).ending, Ending::Usage);
    assert_eq!(artifact(&save("sub/x")), b"new\n");
    assert_eq!(
        (names(&app, "elsewhere"), std::fs::read(app.path("elsewhere/precious")).unwrap()),
        (vec!["precious".to_owned()], b"old".to_vec())
    );
}

#[test]
fn probes_run_only_when_asked_for() {
    let outcome = |source: &str, probe| {
        let fields = json!({"kind": "command", "program": {"lookup": "sh"}, "args": ["-c", source], "timeoutMs": 1500, "expect": {"stdoutContains": "v3"}});
        let manifest = edited(
            plugin(&[script("C", OK, &[], json!({}))]),
            &[("/contributes/plugin.requirement", json!([{"id": "py", "probe": fields}]))],
        );
        call_logged(&App::channek(&[manifest]), json!({}), probe).0.ending
    };
    assert_eq!(outcome("exit 1", false), Ending::Success);
    let sources = ["echo v3.1", "echo v3; exit 1", "echo v2", "sleep 600"];
    assert_eq!(
        sources.map(|source| outcome(source, true)),
        [Ending::Success, Ending::Unavailable, Ending::Unavailable, Ending::Success]
    );
}

#[test]
fn nothing_runs_without_trust() {
    let app = app(&[script("C", "touch ran", &[], json!({}))]);
    let report = call(&app, json!({"trusted": null}));
    assert_eq!(
        (report.ending, report.attempts[0].error.as_str()),
        (Ending::Unavailable, "not-approved:it needs --trust demo.say")
    );
    assert!(!app.path("home/.channek/plugin-work").exists() && !app.path("out").exists());
}

#[test]
fn a_channels_plugin_gains_nothing_from_trust_in_another() {
    let mut app = App::new(plugplan_planner::Host::Channek);
    app.add_channek("mine", &plugin(&[script("C", r#"printf %s "$1""#, &["{{input.text}}"], saving())]));
    app.options.roots = vec![app.path("mine")];
    app.add_channek("work", &plugin(&[script("twin", OK, &[], json!({}))]));
    let definition = json!({"id": "demo.speech", "inputs": [{"key": "text", "type": "file"}]});
    app.add_channek(
        "work",
        &channek_manifest("other.x", json!({"contributes": {"capability.definition": [definition]}})),
    );
    app.set_card(json!({"plugins": ["demo.say", "other.x"]}));
    assert_eq!(artifact(&call(&app, json!({}))), b"hello");
}
