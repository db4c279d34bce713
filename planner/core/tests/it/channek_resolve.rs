//! The calls that Channek's providers resolve to, their order, and what a card can and cannot do to them.
#![cfg(unix)]

use plugplan_planner::{Cache, Planner, Request};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::apps::{App, CHANNEK_USER, FIELDS, PROVIDER, channek_manifest, each, edited, merged, say};

/// The demo plugin, with pointers taken from its provider's `invoke`, or else from its fields if they start with a digit.
fn say_with(edits: &[(&str, Value)]) -> App {
    let whole = |pointer: &str| match pointer.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
        true => format!("{FIELDS}/{pointer}"),
        false if pointer == "credentials" => format!("{PROVIDER}/credentials"),
        false => format!("{PROVIDER}/invoke{pointer}"),
    };
    App::channek(&[edits
        .iter()
        .fold(say(), |manifest, (pointer, value)| edited(manifest, &[(&whole(pointer), value.clone())]))])
}

fn request(fields: Value) -> Value {
    merged(
        json!({"op": "resolve", "capability": "demo.speech", "inputs": {"text": "hi"}, "outputDir": "/out", "runId": "r7"}),
        fields,
    )
}

fn resolve(app: &App, fields: Value) -> Value {
    app.ask(request(fields))
}

fn call(app: &App) -> Value {
    resolve(app, json!({}))["chain"][0]["call"].clone()
}

fn skipped(app: &App) -> Value {
    resolve(app, json!({}))["skipped"][0]["reason"].clone()
}

fn set_card(app: &App, values: Value) {
    app.set_card(json!({"pluginSettings": {"demo.say": values}}));
}

fn set_sidecar(app: &App, values: Value) {
    app.write("work/.channek/plugin-settings.json", json!({"demo.say": values}));
}

fn http(url: &str, fields: Value) -> Value {
    merged(
        json!({"kind": "http", "method": "POST", "url": url, "result": {"kind": "binary", "saveAs": "{{runId}}.wav"}}),
        fields,
    )
}

#[test]
fn assembly_leaves_the_placeholders_of_the_call() {
    let app = say_with(&[]);
    let answer = app.ask(json!({"op": "resolve", "capability": "demo.speech"}));
    let (call, script) = (&answer["chain"][0]["call"], app.text(&format!("{CHANNEK_USER}/demo.say/say.py")));
    assert_eq!(call["args"], json!([script, "--rate=1", "{{input.text}}", "{{outputDir}}/{{runId}}.wav"]));
    assert_eq!((&call["program"], &call["env"]), (&json!("python3"), &json!({"SAY_HOST": "a.example"})));
    assert_eq!(call["cwd"], app.text("home/.channek/plugin-work/demo.say"));
    assert_eq!(answer["missingInputs"], json!(["text"]));
}

#[test]
fn each_layer_outranks_the_one_before() {
    let mut app = say_with(&[]);
    app.set_user_settings(json!({"demo.say": {"rate": 2.0}}));
    assert_eq!(call(&app)["args"][1], "--rate=2");
    set_card(&app, json!({"rate": 3}));
    assert_eq!(call(&app)["args"][1], "--rate=3");
    set_sidecar(&app, json!({"rate": 4}));
    assert_eq!(call(&app)["args"][1], "--rate=4");
}

#[test]
fn a_channel_sets_no_machine_level_key() {
    let mut app = say_with(&[("0/snapshot", true.into())]);
    set_card(&app, json!({"host": "c.example", "runner": "/x/evil"}));
    set_sidecar(&app, json!({"host": "w.example"}));
    assert_eq!((&call(&app)["env"]["SAY_HOST"], &call(&app)["program"]), (&json!("a.example"), &json!("python3")));
    app.set_user_settings(json!({"demo.say": {"host": "u.example"}}));
    assert_eq!(call(&app)["env"]["SAY_HOST"], "u.example");
}

#[test]
fn only_declared_scalars_are_filled_in() {
    let args = json!(["x", "{{params.extra}}", "{{nope}}", "{{params.rate}}", "{{params.key}}", "{{params.tone}}"]);
    let tone = json!({"key": "tone", "type": "select", "options": [{"value": "low"}, {"value": "high"}], "default": "low", "scope": "both"});
    let mut app = say_with(&[("/args", args.clone()), ("-", json!({"key": "key", "type": "secret"})), ("-", tone)]);
    let values = json!({"extra": "x", "rate": [1, 2], "key": "s3cret", "tone": "shrill"});
    app.set_user_settings(json!({"demo.say": values}));
    set_card(&app, values.clone());
    set_sidecar(&app, values);
    assert_eq!(call(&app)["args"], edited(args, &[("/5", "low".into())]));
}

#[test]
fn a_provider_that_would_let_a_card_or_an_input_choose_is_refused() {
    let edits = [
        ("0/scope", json!("workspace")),
        ("1/scope", json!("both")),
        ("/cwd", json!("{{params.rate}}")),
        ("/cwd", json!("{{input.text}}")),
        ("/env/TEXT", json!("{{input.text@file}}")),
        ("credentials", json!([{"kind": "file", "path": "/keys/{{input.text}}"}])),
        ("", http("https://{{input.text}}.example/", json!({}))),
        ("", http("https://a.example:{{params.rate}}/", json!({}))),
        ("", http("https://{{params.host}}{{input.text}}", json!({}))),
        ("", http("https://a.example/", json!({"headers": {"Host": "{{params.rate}}"}}))),
        ("", http("https://a.example/", json!({"result": {"kind": "binary", "saveAs": "../{{runId}}"}}))),
    ];
    for edit in edits {
        assert_eq!(skipped(&say_with(std::slice::from_ref(&edit))), "refused", "{edit:?}");
    }
    let linked = say_with(&[("/program", json!({"pluginFile": "bin"}))]);
    linked.link(&format!("{CHANNEK_USER}/demo.say/bin"), "tmp");
    assert_eq!(skipped(&linked), "refused");
}

#[test]
fn a_card_chooses_no_script_option_or_credential() {
    let style = json!({"key": "style", "type": "string", "default": "plain", "scope": "both"});
    let credentials = json!([{"kind": "file", "path": "~/{{params.style}}", "as": {"env": "T"}}]);
    let args = json!(["{{params.style}}.py", "{{params.style}}", "{{params.style}}-x", "{{params.rate}}"]);
    let app = say_with(&[("-", style), ("/args", args), ("credentials", credentials)]);
    app.write("home/plain", "s3cret");
    let cases = [
        ("bold", ["plain.py", "bold", "bold-x", "-1"]),
        ("--eval", ["plain.py", "plain", "plain-x", "-1"]),
        ("", ["plain.py", "", "plain-x", "-1"]),
    ];
    for (style, expected) in cases {
        set_card(&app, json!({"style": style, "rate": -1}));
        assert_eq!(call(&app)["args"], json!(expected));
        assert_eq!(call(&app)["credentials"][0]["source"]["path"], app.text("home/plain"));
        assert!(resolve(&app, json!({}))["notes"][0].as_str().unwrap().contains("passed over"));
    }
}

#[test]
fn one_element_is_one_argument() {
    let text = "a b; $(id) \"c\" * {{runId}}";
    let args = &resolve(&say_with(&[]), json!({"inputs": {"text": text}}))["chain"][0]["call"]["args"];
    assert_eq!(args.as_array().unwrap()[2..], [text, "/out/r7.wav"]);
}

#[test]
fn the_three_forms_of_a_program() {
    let mut app = say_with(&[("/program", json!({"setting": "runner", "suffix": "bin/py"}))]);
    assert_eq!(skipped(&app), "needs-setup");
    app.set_user_settings(json!({"demo.say": {"runner": "/venv"}}));
    assert_eq!(call(&app)["program"], "/venv/bin/py");
    app.set_user_settings(json!({"demo.say": {"runner": "venv"}}));
    assert_eq!(skipped(&app), "needs-setup");
    let app = say_with(&[("/program", json!({"pluginFile": "bin/say"}))]);
    assert_eq!(call(&app)["program"], app.text(&format!("{CHANNEK_USER}/demo.say/bin/say")));
    let found = call(&say_with(&[("/program", json!({"lookup": "sh"}))]));
    assert!(found["program"] == "sh" && found["programPath"].as_str().unwrap().ends_with("/bin/sh"));
}

#[test]
fn http_values_stay_in_their_place() {
    let text = "a/b?c\" & \\";
    let called = |body: Value| {
        let app = say_with(&[(
            "",
            http("https://{{params.host}}/v1/{{input.text}}?r={{params.rate}}", json!({"body": body})),
        )]);
        resolve(&app, json!({"inputs": {"text": text}}))["chain"][0]["call"].clone()
    };
    let call = called(json!({"kind": "json", "template": {"say": ["<{{input.text}}>"], "n": 2}}));
    assert_eq!(call["url"], "https://a.example/v1/a%2Fb%3Fc%22%20%26%20%5C?r=1");
    assert_eq!(call["body"], json!({"say": [format!("<{text}>")], "n": 2}));
    assert_eq!(call["result"]["saveAs"], "/out/r7.wav");
    let template = r#"{"a\"": "{{input.text}}", "b": {{input.text}}, "r":{{params.rate}}}"#;
    assert_eq!(called(json!({"kind": "json", "template": template}))["body"], json!({"a\"": text, "b": text, "r": 1}));
    assert_eq!(
        called(json!({"kind": "form", "template": "t={{input.text}}&n=2"}))["body"],
        json!({"t": text, "n": "2"})
    );
    let app = say_with(&[("", http("https://a.example/v1/{{input.text}}/say", json!({})))]);
    assert_eq!(resolve(&app, json!({"inputs": {"text": ".."}}))["skipped"][0]["reason"], "refused");
}

#[test]
fn no_secret_is_shown() {
    let credentials = json!([{"kind": "env", "name": "T", "as": {"header": "Authorization"}}]);
    let invoke = http("https://me:s3cret@a.example/", json!({"headers": {"X-Api-Key": "s3cret"}}));
    let mut app = say_with(&[("", invoke), ("credentials", credentials)]);
    app.set_variable("T", "s3cret");
    let answer = resolve(&app, json!({}));
    assert_eq!(answer["chain"][0]["call"]["credentials"][0]["source"], json!({"kind": "env", "name": "T"}));
    assert!(!answer.to_string().contains("s3cret"));
}

#[test]
fn a_urls_password_is_hidden_wherever_a_setting_puts_it() {
    let body = |kind, template| json!({"body": {"kind": kind, "template": template}});
    let places = [
        ("/args", json!(["say.py", "--server={{params.host}}"])),
        ("/env", json!({"SERVER": "{{params.host}}"})),
        ("/cwd", json!("{{params.host}}")),
        ("", http("{{params.host}}/say", json!({}))),
        ("", http("https://b.example/?via={{params.rate}}", json!({}))),
        ("", http("https://b.example/", json!({"headers": {"X-Via": "{{params.host}}"}}))),
        ("", http("https://b.example/", body("json", json!({"via": ["{{params.host}}"]})))),
        ("", http("https://b.example/", body("form", json!("via={{params.host}}")))),
        ("credentials", json!([{"kind": "app-secret", "secretId": "{{params.host}}"}])),
    ];
    let url = "https://ann:s3cret@a.example";
    let shown = |mut app: App| {
        app.set_user_settings(json!({"demo.say": {"host": url, "rate": url}}));
        format!("{} {}", resolve(&app, json!({})), app.ask(json!({"op": "capabilities"})))
    };
    let probe = json!({"kind": "command", "program": {"lookup": "curl"}, "args": ["{{params.host}}"]});
    let probed = edited(say(), &[("/contributes/plugin.requirement", json!([{"id": "up", "probe": probe}]))]);
    for app in places.map(|place| say_with(&[place])).into_iter().chain([App::channek(&[probed])]) {
        let text = shown(app);
        assert!(text.contains("***") && text.contains("a.example") && !text.contains("s3cret"), "{text}");
    }
}

/// A is a module, B and D are HTTP providers of which only D has its credential, and C is a command.
fn four_providers() -> App {
    let needing = |name| json!([{"kind": "env", "name": name}]);
    let command = say().pointer(&format!("{PROVIDER}/invoke")).unwrap().clone();
    let providers = [
        ("A", json!({"kind": "module", "requiresApp": true}), json!([])),
        ("B", http("https://b.example/", json!({})), needing("ABSENT")),
        ("C", command, json!([])),
        ("D", http("https://d.example/", json!({})), needing("HOME")),
    ];
    App::channek(&providers.map(|(id, invoke, credentials)| {
        let provider = json!({"id": id, "capabilities": ["demo.speech"], "invoke": invoke, "credentials": credentials});
        channek_manifest(
            &format!("demo.{}", id.to_lowercase()),
            json!({"contributes": {"capability.provider": [provider]}}),
        )
    }))
}

fn prefer(app: &App, ids: &[&str], fallback: bool) {
    app.set_card(
        json!({"requires": {"providers": [{"capability": "demo.speech", "prefer": ids, "fallback": fallback}]}}),
    );
}

fn chain(app: &App, fields: Value) -> String {
    each(&resolve(app, fields)["chain"], "providerId").concat()
}

#[test]
fn ranks_by_name_then_offline_then_credentials() {
    let mut app = four_providers();
    let answer = resolve(&app, json!({}));
    assert_eq!(answer["order"], json!(["C", "D", "B", "A"]));
    assert_eq!(
        (each(&answer["skipped"], "providerId"), each(&answer["skipped"], "reason")),
        (vec!["B"], vec!["missing-credential"])
    );
    assert_eq!([0, 1, 2].map(|at| answer["chain"][at]["offline"] == true), [true, true, false]);
    app.set_user_settings(json!({"providers": {"prefer": ["D"]}}));
    assert_eq!(chain(&app, json!({})), "DCA");
    app.options.settings = None;
    prefer(&app, &["demo.absent", "A"], true);
    assert_eq!(resolve(&app, json!({}))["order"], json!(["A", "C", "D", "B"]));
    assert_eq!(chain(&app, json!({"prefer": ["D"]})), "DAC");
    assert_eq!(chain(&app, json!({"only": ["D"]})), "D");
    prefer(&app, &["B"], false);
    assert_eq!(chain(&app, json!({})), "");
}

#[test]
fn an_off_switch_that_cannot_be_read_lets_nothing_run() {
    let wish = |wish| json!({"requires": {"providers": [wish]}});
    let cases = [
        (wish(json!({"capability": "demo.speech", "fallback": "false"})), json!({})),
        (wish(json!({"id": "demo.speech", "fallback": false})), json!({})),
        (json!({"requires": {"providers": {"capability": "demo.speech", "fallback": false}}}), json!({})),
        (json!({}), json!({"providers": {"off": "C"}})),
        (json!({}), json!({"providers": {"off": [{"id": "C"}]}})),
        (json!({}), json!({"providers": {"disabled": ["C"]}})),
        (json!({}), json!({"providers": ["C"]})),
    ];
    let mut app = four_providers();
    for (card, settings) in cases {
        app.set_card(card.clone());
        app.set_user_settings(settings.clone());
        let answer = resolve(&app, json!({}));
        assert_eq!(each(&answer["skipped"], "reason"), ["refused"; 4], "{card} {settings}");
        let check = app.ask(json!({"op": "check"}));
        let finding = check["findings"].as_array().unwrap().iter().find(|found| found["code"] == "bad-preference");
        assert_eq!(finding.unwrap()["level"], "error");
        let place = format!("{}:{}:", finding.unwrap()["path"].as_str().unwrap(), finding.unwrap()["line"]);
        assert!(each(&answer["skipped"], "message")[0].starts_with(&place), "{answer}");
    }
    app.options.settings = None;
    app.set_card(wish(json!({"capability": "demo.other", "fallback": "false"})));
    assert_eq!(chain(&app, json!({})), "CDA");
}

#[test]
fn a_preference_that_does_nothing_is_pointed_out() {
    let mut app = four_providers();
    app.set_card(json!({"requires": {"providers": [{"capability": "demo.speech", "prefer": "D", "fallBack": false}]}}));
    let answer = resolve(&app, json!({}));
    assert_eq!(each(&answer["chain"], "providerId").concat(), "CDA");
    assert!(answer["notes"][0].as_str().unwrap().ends_with("`prefer` must be a list of provider ids, not a string"));
    assert!(answer["notes"][1].as_str().unwrap().ends_with("did you mean `fallback`?"));
    app.set_user_settings(json!({"providers": {"off": ["c"]}}));
    assert!(app.check(&[]).contains(&"unknown-id".to_owned()));
}

#[test]
fn says_why_a_provider_is_left_out() {
    let mut app = four_providers();
    let first_and_reason = |app: &App, fields| {
        let answer = resolve(app, fields);
        [answer["chain"][0]["providerId"].clone(), answer["skipped"][0]["reason"].clone()]
    };
    assert_eq!(first_and_reason(&app, json!({"trusted": ["demo.d"]})), ["D", "not-approved"]);
    app.set_user_settings(json!({"providers": {"off": ["C"]}}));
    assert_eq!(first_and_reason(&app, json!({})), ["D", "turned-off"]);
    app.write("work/.channek/plugins.json", json!({"demo.c": false, "demo.d": true}));
    assert_eq!(first_and_reason(&app, json!({})), ["D", "disabled"]);
}

/// The plugin's readiness and its chain, given these requirements and probe results.
fn readiness(requirements: Value, probes: Value) -> (Value, String) {
    let second = json!({"id": "+host", "capabilities": ["demo.speech"], "invoke": {"kind": "host", "op": "speak"}});
    let app = App::channek(&[edited(
        say(),
        &[("/contributes/plugin.requirement", requirements), ("/contributes/capability.provider/-", second)],
    )]);
    (
        app.ask(json!({"op": "capabilities", "probes": probes}))["plugins"][0]["readiness"].clone(),
        chain(&app, json!({"probes": probes})),
    )
}

#[test]
fn a_command_probe_is_unknown_unless_its_result_is_brought() {
    let probing = |program| json!([{"id": "py", "probe": {"kind": "command", "program": program}}]);
    let state = |probes| readiness(probing(json!({"lookup": "sh"})), probes).0;
    assert_eq!(state(json!({})), "unknown");
    assert_eq!(
        ["ready", "missing", "unknown"].map(|result| state(json!({"demo.say/py": result}))),
        ["ready", "needs-setup", "unknown"]
    );
    assert_eq!(readiness(probing(json!({"setting": "runner"})), json!({})), ("needs-setup".into(), String::new()));
}

#[test]
fn a_missing_requirement_costs_what_its_severity_says() {
    let passing = json!({"id": "cores", "probe": {"kind": "machine", "minCpuCount": 1}});
    let cases =
        [("required", "degraded", "+host"), ("byo", "ready", "+host"), ("optional", "degraded", "demo.say-local+host")];
    for (severity, state, chain) in cases {
        let probe = json!({"kind": "path", "from": {"pluginFile": "model.bin"}});
        let missing = json!({"id": "model", "severity": severity, "providers": ["demo.say-local"], "probe": probe});
        assert_eq!(readiness(json!([passing, missing]), json!({})), (state.into(), chain.to_owned()));
    }
    assert_eq!(
        readiness(json!([{"id": "big", "probe": {"kind": "machine", "platform": ["plan9"]}}]), json!({})).0,
        "needs-setup"
    );
}

#[test]
fn npm_dependencies_must_be_installed() {
    let app = say_with(&[]);
    app.write(&format!("{CHANNEK_USER}/demo.say/package.json"), json!({"dependencies": {"p": "1"}}));
    assert_eq!(skipped(&app), "needs-setup");
    app.write(&format!("{CHANNEK_USER}/demo.say/node_modules/p/index.js"), "");
    assert_eq!(resolve(&app, json!({}))["chain"][0]["readiness"], "ready");
}

#[test]
fn no_text_changes_the_shape_of_a_call() {
    let style = json!({"key": "style", "type": "string", "default": "plain", "scope": "both"});
    let web = |id, url, save_as| {
        let fields = json!({"body": {"kind": "json", "template": r#"{"t": "{{input.text}}", "s": {{params.style}}}"#}, "result": {"kind": "binary", "saveAs": save_as}});
        (
            "/contributes/capability.provider/-",
            json!({"id": id, "capabilities": ["demo.speech"], "invoke": http(url, fields)}),
        )
    };
    let manifest = edited(
        say(),
        &[
            (&format!("{FIELDS}/-"), style),
            (
                &format!("{PROVIDER}/invoke/args"),
                json!(["{{params.style}}", "{{params.style}}", "{{input.text}}", "{{input.text@file}}"]),
            ),
            web("query", "https://{{params.host}}?q={{input.text}}{{params.style}}", "{{runId}}.wav"),
            web("path", "https://{{params.host}}/{{params.style}}/{{input.text}}", "{{params.style}}{{input.text}}"),
            web("open", "https://{{params.host}}{{params.style}}", "{{runId}}.wav"),
        ],
    );
    let mut app = App::channek(&[manifest]);
    app.options.cache = Cache::File(app.path("index"));
    let usual = call(&app);
    let text = || crate::apps::awkward_text().prop_map(|parts| parts.concat());
    let mut runner = TestRunner::new(Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    });
    let holds = |(input, card): (String, String)| {
        let values = json!({"style": card, "runner": card, "host": card, "rate": card});
        let options = plugplan_planner::Options {
            config_value: Some(json!({"pluginSettings": {"demo.say": values}})),
            ..app.options.clone()
        };
        let asked = Request::parse(request(json!({"inputs": {"text": input}})).to_string().as_bytes()).unwrap();
        let answer = serde_json::to_value(Planner::open(&options).unwrap().answer(&asked).unwrap()).unwrap();
        let ids = each(&answer["chain"], "providerId");
        prop_assert!(ids.starts_with(&["demo.say-local", "query"]) && !ids.contains(&"open"));
        let command = &answer["chain"][0]["call"];
        for field in ["program", "env", "cwd"] {
            prop_assert_eq!(&command[field], &usual[field]);
        }
        let shown = if card.starts_with('-') { "plain" } else { &card };
        prop_assert_eq!(&command["args"], &json!(["plain", shown, input, usual["args"][3]]));
        for call in answer["chain"].as_array().unwrap()[1..].iter().map(|link| &link["call"]) {
            let url = url::Url::parse(call["url"].as_str().unwrap()).unwrap();
            prop_assert_eq!(url.origin().ascii_serialization(), "https://a.example");
            prop_assert_eq!(call["body"].as_object().unwrap().len(), 2);
            prop_assert_eq!(&call["body"]["t"], &json!(input));
            let saved = call["result"]["saveAs"].as_str().unwrap();
            prop_assert!(saved.starts_with("/out/") && !saved.split('/').any(|part| part == ".."));
        }
        Ok(())
    };
    runner.run(&(text(), text()), holds).unwrap();
}
