//! Channek's manifests, scopes, dependencies and events.

use plugplan_channek_reader::{Manifest, validate};
use plugplan_planner::Host;
use serde_json::{Value, json};

use crate::apps::{App, BUILTIN, CHANNEK_USER, FIELDS, PROVIDER, channek_manifest, each, edited, say};

fn rejections(edits: &[(&str, Value)]) -> Vec<&'static str> {
    let manifest = Manifest(edited(say(), edits));
    validate::rejections(&manifest, manifest.id(), false)
        .into_iter()
        .map(|fault| plugplan_cases::codes::label(fault.code))
        .collect()
}

fn at(base: &str, rest: &str) -> String {
    format!("{base}{rest}")
}

fn with_code(id: &str, fields: Value) -> Value {
    channek_manifest(id, crate::apps::merged(json!({"entries": {"main": "main.cjs"}}), fields))
}

fn activated(app: &App, event: &str) -> Value {
    app.ask(json!({"op": "plan", "trigger": {"kind": "event", "event": event}}))
}

#[test]
fn a_command_provider_needs_no_entries() {
    let answer = App::channek(&[say()]).ask(json!({"op": "capabilities"}));
    assert_eq!(answer["capabilities"][0]["providers"][0]["offline"], true);
    assert_eq!(answer["plugins"][0]["readiness"], "undeclared");
}

#[test]
fn the_id_is_dotted_and_names_the_folder() {
    for id in ["say", "Demo.say", "channek.say"] {
        assert_eq!(rejections(&[("/id", id.into())]), ["V2"], "{id}");
    }
    let app = App::new(Host::Channek);
    app.write(&format!("{CHANNEK_USER}/say/manifest.json"), say());
    app.add_channek(BUILTIN, &edited(say(), &[("/id", "channek.say".into())]));
    assert_eq!(each(&app.list()["plugins"], "id"), ["channek.say"]);
    assert_eq!(app.why("demo.say")["cause"]["code"], "V2");
}

#[test]
fn each_rule_has_its_code() {
    let requirement =
        |fields| ("/contributes/plugin.requirement", json!([crate::apps::merged(json!({"id": "py"}), fields)]));
    let (args, env, credentials) =
        (at(PROVIDER, "/invoke/args/-"), at(PROVIDER, "/invoke/env/SAY_API_KEY"), at(PROVIDER, "/credentials"));
    let config_field = |field| ("/channelConfig", json!([{"id": "s", "fields": [field]}]));
    let cases = [
        (("/manifestVersion", json!(2)), "V1"),
        (("/name", json!(" ")), "V1"),
        (("/version", json!("1.2")), "V3"),
        (("/minAppVersion", json!("v0.1.0")), "V3"),
        (("/trust", json!("declarative")), "V5"),
        (("/trust", json!("sandboxed")), "V6"),
        (("/trust", json!("root")), "bad-trust"),
        (("/apiVersion", json!(1)), "V6"),
        (("/entries", json!({"main": "../x.cjs"})), "bad-entry"),
        (("/icon", json!("https://a.example/i.png")), "bad-icon"),
        (("/permissions", json!([{"permission": "net:fetch", "hosts": ["*"]}])), "V9"),
        (("/permissions", json!(["workspace:read", "disk:all"])), "V9"),
        (("/contributes/ui.theme", json!({})), "V11"),
        (("/contributes/capability.provider", json!(vec![0; 501])), "manifest-limit"),
        (("/extensionPoints", json!([{"id": "other.point", "mode": "collect"}])), "V12"),
        (("/activation", json!(["onCommand:other.x.go"])), "V13"),
        (("/contributes/ui.command", json!([{"id": "demo.sayer.go"}])), "V13"),
        (("/dependencies", json!({"demo.say": "^1.0.0"})), "V14"),
        (("/optionalDependencies", json!({"demo.base": "soon"})), "V14"),
        ((args.as_str(), json!("{{input.voice}}")), "V15"),
        (requirement(json!({"id": "demo.say.py"})), "V16"),
        (requirement(json!({"providers": ["demo.nope"]})), "V16"),
        (requirement(json!({"remedy": {"kind": "setting", "key": "nope"}})), "V16"),
        (requirement(json!({"remedy": {"kind": "action", "commandId": "demo.say.nope"}})), "V16"),
        (config_field(json!({"type": "select", "options": ["a", "a"]})), "V17"),
        (config_field(json!({"type": "number", "value": "1"})), "V17"),
        (("/background", json!([{"id": "poll", "intervalSeconds": 59}])), "bad-background"),
        ((env.as_str(), json!("{{params.host}}")), "S6"),
        (
            (credentials.as_str(), json!([{"kind": "env", "name": "T", "as": {"header": "Authorization"}}])),
            "credential-as",
        ),
    ];
    for (edit, code) in cases {
        assert_eq!(rejections(std::slice::from_ref(&edit)), [code], "{edit:?}");
    }
    assert!(
        rejections(&[(&args, "{{input.voice}}".into()), ("/contributes/capability.definition", Value::Null)])
            .is_empty()
    );
}

#[test]
fn a_plugin_for_a_later_app_is_valid_but_incompatible() {
    let mut app = App::channek(&[edited(say(), &[("/minAppVersion", "0.2.0".into())])]);
    assert_eq!(each(&app.list()["plugins"], "reason"), ["incompatible"]);
    app.set_variable("PLUGPLAN_CHANNEK_VERSION", "0.2.1");
    assert_eq!(each(&app.list()["plugins"], "state"), ["on-demand"]);
}

#[test]
#[cfg(unix)]
fn a_card_names_only_plugins_of_its_own_channel() {
    let app = App::channek(&[say()]);
    app.add_channek(".", &with_code("demo.x", json!({})));
    app.link("work/linked/demo.x", "demo.x");
    app.write(&format!("{CHANNEK_USER}/demo.broken/manifest.json"), "{");
    ["demo.say", "demo.broken", "demo.own", "demo.unnamed"]
        .iter()
        .for_each(|id| app.add_channek("work/p", &with_code(id, json!({}))));
    app.set_card(json!({"plugins": ["../demo.x", "linked/demo.x", app.path("work/p/demo.unnamed"), "p/gone", "p/demo.say", "p/demo.broken", "p/demo.own"]}));
    let list = app.list();
    assert_eq!(
        (each(&list["plugins"], "id"), each(&list["plugins"], "origin")),
        (vec!["demo.own", "demo.say"], vec!["workspace", "user"])
    );
    let codes = each(&list["diagnostics"], "code");
    assert_eq!(
        (&codes[..4], &codes[4..]),
        (&["channel-plugin-path"; 4][..], &["manifest-syntax", "duplicate-id", "duplicate-id"][..])
    );
    assert_eq!(app.why("demo.x")["cause"]["line"], 3);
}

#[test]
#[cfg(unix)]
fn a_plugin_may_be_a_link_but_no_link_may_leave_it() {
    let app = App::new(Host::Channek);
    app.write("checkout/manifest.json", say());
    app.link(&format!("{CHANNEK_USER}/demo.say"), "checkout");
    app.add_channek(CHANNEK_USER, &with_code("demo.out", json!({"entries": {"main": "dist/main.cjs"}})));
    app.link(&format!("{CHANNEK_USER}/demo.out/dist"), "tmp");
    let list = app.list();
    assert_eq!(each(&list["plugins"], "rootDir"), [app.text("checkout")]);
    assert_eq!(each(&list["diagnostics"], "code"), ["bad-entry"]);
}

#[test]
fn a_user_plugin_is_off_in_a_channel_until_switched_on() {
    let mut app = App::new(Host::Channek);
    app.add_channek(CHANNEK_USER, &say());
    let (on, off) = (json!({"id": "demo.say", "enabled": true}), json!({"id": "demo.say", "enabled": false}));
    for file in [json!([on]), json!({"version": 1, "plugins": [on]}), json!({"plugins": {"demo.say": on}})] {
        app.write("work/.channek/plugins.json", &file);
        assert_eq!(app.why("demo.say")["state"], "on-demand", "{file}");
    }
    for file in [
        json!({}),
        json!([]),
        json!([off]),
        json!({"plugins": [off]}),
        json!({"demo.other": true}),
        json!({"demo.say": false}),
    ] {
        app.write("work/.channek/plugins.json", &file);
        assert_eq!(app.why("demo.say")["state"], "disabled", "{file}");
        app.apply(&app.why("demo.say")["fixes"][0]);
        assert_eq!(app.why("demo.say")["state"], "on-demand", "{file}");
    }
    app.write("work/.channek/plugins.json", json!([{"id": "demo.say", "enabled": "no"}]));
    assert_eq!(app.try_ask(json!({"op": "list"})).unwrap_err().position().unwrap().line, 4);
    for file in [json!({"plugin": [off]}), json!({"entries": {"demo.say": false}}), json!({"say": {"enabled": false}})]
    {
        app.write("work/.channek/plugins.json", &file);
        assert_eq!(app.try_ask(json!({"op": "list"})).unwrap_err().code().as_str(), "config-shape", "{file}");
    }
    app.options.workspace = None;
    assert_eq!(app.why("demo.say")["state"], "on-demand");
}

#[test]
fn a_setting_with_no_default_costs_no_plugin() {
    for kind in ["string", "boolean"] {
        let app = App::channek(&[edited(say(), &[(&at(FIELDS, "/-"), json!({"key": "more", "type": kind}))])]);
        assert_eq!(app.why("demo.say")["state"], "on-demand", "{kind}");
    }
}

#[test]
fn dependencies_come_first_and_a_fix_switches_them_all_on() {
    let app =
        App::channek(&[with_code("a.top", json!({"activation": ["onStartup"], "dependencies": {"m.mid": "^1.0.0"}}))]);
    app.add_channek(CHANNEK_USER, &with_code("m.mid", json!({"dependencies": {"z.base": ">=1.2 <2"}})));
    app.add_channek(CHANNEK_USER, &with_code("z.base", json!({})));
    let why = app.why("a.top");
    assert_eq!((&why["state"], &why["cause"]["code"]), (&json!("blocked"), &json!("unresolved")));
    assert_eq!(activated(&app, "startup")["pluginIds"], json!([]));
    assert_eq!(why["fixes"][0]["starts"], json!(["a.top", "m.mid", "z.base"]));
    app.apply(&why["fixes"][0]);
    let plan = activated(&app, "startup");
    assert_eq!(plan["pluginIds"], json!(["z.base", "m.mid", "a.top"]));
    assert_eq!(
        (&plan["entries"][0]["reasons"], &plan["entries"][2]["reasons"]),
        (&json!(["dependency"]), &json!(["activation-event"]))
    );
}

#[test]
fn cycles_gaps_and_unmet_ranges_leave_plugins_unresolved() {
    let needing = |id, other: &str, range| with_code(id, json!({"dependencies": {other: range}}));
    let app = App::channek(&[
        needing("x.a", "x.b", "*"),
        needing("x.b", "x.a", "*"),
        needing("x.c", "x.a", "*"),
        needing("x.d", "x.gone", "*"),
        needing("x.e", "x.ok", "^2"),
        with_code("x.ok", json!({"optionalDependencies": {"x.gone": "*"}})),
    ]);
    assert_eq!(each(&app.list()["plugins"], "state"), ["blocked", "blocked", "blocked", "blocked", "blocked", "idle"]);
    let fix = |id| app.why(id)["fixes"][0]["description"].clone();
    assert_eq!(
        ["x.c", "x.d", "x.e"].map(fix),
        ["break the cycle of dependencies through x.a", "install x.gone *", "install x.ok ^2"]
    );
}

#[test]
fn a_long_chain_of_dependencies_is_no_deeper_on_the_stack() {
    let mut app = App::new(Host::Channek);
    app.options.workspace = None;
    for number in 0..3000 {
        let needs = if number < 2999 { json!({format!("p.n{}", number + 1): "*"}) } else { json!({}) };
        let manifest = with_code(
            &format!("p.n{number}"),
            json!({"dependencies": needs, "activation": [format!("onView:{number}")]}),
        );
        app.options.files.pretend(app.path(&format!("{CHANNEK_USER}/p.n{number}/manifest.json")), manifest.to_string());
    }
    let small_stack = std::thread::Builder::new().stack_size(256 << 10);
    let plan = small_stack.spawn(move || activated(&app, "onView:0")).unwrap().join().unwrap();
    assert_eq!((&plan["pluginIds"][0], &plan["pluginIds"][2999]), (&json!("p.n2999"), &json!("p.n0")));
}

#[test]
fn code_runs_on_its_event_or_on_first_use() {
    let contributes = json!({"ui.command": [{"id": "demo.say.go"}, {"id": "demo.say.stop"}], "ui.fileViewer": [{"matches": {"extensions": ["srt"]}}]});
    let fields =
        json!({"activation": ["onCommand:demo.say.go", "workspaceContains:**/*.srt"], "contributes": contributes});
    let late =
        with_code("a.late", json!({"background": [{"id": "poll", "intervalSeconds": 60, "runAtStartup": true}]}));
    let app = App::channek(&[
        with_code("demo.say", fields),
        late,
        with_code("z.early", json!({"activation": ["onStartup"]})),
    ]);
    assert_eq!(activated(&app, "startup")["pluginIds"], json!(["z.early", "a.late"]));
    let reasons = |event| activated(&app, event)["entries"][0]["reasons"].clone();
    assert_eq!(reasons("onCommand:demo.say.go"), json!(["activation-event", "contribution-first-use"]));
    assert_eq!(reasons("onCommand:demo.say.stop"), json!(["contribution-first-use"]));
    assert_eq!(reasons("onFileOpen:.SRT"), json!(["contribution-first-use"]));
    assert_eq!(reasons("workspaceContains:a/b.srt"), json!(["activation-event"]));
    assert_eq!(reasons("onBackground:poll"), json!(["background-task"]));
    assert_eq!(reasons("onExport"), Value::Null);
    let typo = app.try_ask(json!({"op": "plan", "trigger": {"kind": "event", "event": "onStartUp"}}));
    assert_eq!(typo.unwrap_err().help(), Some("did you mean `onStartup`?"));
    assert_eq!(app.why("demo.say.stop")["tookFor"], "command");
}

#[test]
fn each_lint_fires_on_its_own_fault() {
    let requirement = json!([{"id": "cores", "probe": {"kind": "machine"}}]);
    let clean = edited(say(), &[("/contributes/plugin.requirement", requirement)]);
    let http = |url| json!({"kind": "http", "method": "GET", "url": url, "result": {"kind": "binary", "saveAs": "{{runId}}.wav"}});
    let cases = [
        ("", "/contributes/plugin.requirement", Value::Null, "no-requirements"),
        ("", "/contributes/plugin.requirement/0/probe/timeoutMs", json!(30_001), "probe-timeout"),
        ("", "/contributes/plugin.requirement/0/remedy", json!({"kind": "component"}), "component-remedy"),
        ("", "/name", json!("Say for Channek"), "reserved-name"),
        ("", "/activations", json!([]), "unknown-field"),
        ("", "/activation", json!(["onStartup"]), "nothing-to-activate"),
        ("", "/entries", json!({"main": "gone.cjs"}), "file-missing"),
        ("", "/contributes/ui.commands", json!([]), "unknown-contribution"),
        ("", "/contributes/ui.command", json!([{"id": "demo.say.go"}]), "command-undescribed"),
        ("", "/contributes/capability.definition/-", json!({"id": "channek.sing"}), "reserved-capability"),
        ("", "/contributes/ui.settingsSection/0/provider", json!("demo.nope"), "undeclared-provider"),
        (FIELDS, "/2/default", Value::Null, "setting-default"),
        (FIELDS, "/1/default", Value::Null, "setting-default"),
        (FIELDS, "/1/default", json!(1), "setting-default"),
        (FIELDS, "/0/default", json!("/Users/ann/venv/bin/python"), "machine-path"),
        (FIELDS, "/0/snapshot", json!(true), "snapshot-ignored"),
        (FIELDS, "/0/scope", json!("machine"), "unknown-scope"),
        (FIELDS, "/0/scope", json!("workspace"), "S3"),
        (PROVIDER, "/invoke/program", json!({"lookup": "python3"}), "lookup-program"),
        (PROVIDER, "/invoke/program/setting", json!("nope"), "undeclared-setting"),
        (PROVIDER, "/invoke/program", json!({"pluginFile": "../say"}), "provider-contract"),
        (PROVIDER, "/invoke/args", json!("say {{outputDir}}"), "provider-contract"),
        (PROVIDER, "/invoke/result", json!({"kind": "binary"}), "provider-contract"),
        (PROVIDER, "/invoke/args/0", json!("{{params.runner}}/say.py"), "script-from-setting"),
        (PROVIDER, "/invoke/args/3", json!("{{outputDir}}/out.wav"), "output-without-run-id"),
        (PROVIDER, "/invoke/args/3", json!("out.wav"), "output-elsewhere"),
        (PROVIDER, "/invoke/args/-", json!("{{runID}}"), "unknown-placeholder"),
        (PROVIDER, "/invoke/args/-", json!("{{params.nope}}"), "undeclared-setting"),
        (PROVIDER, "/invoke/env/TEXT", json!("{{input.text}}"), "input-misplaced"),
        (PROVIDER, "/invoke/env/API_KEY", json!("abc"), "secret-in-manifest"),
        (PROVIDER, "/credentials", json!([{"kind": "env", "name": "T"}]), "credential-unused"),
        (PROVIDER, "/invoke", http("https://a.example/{{params.rate}}"), "url-channel-setting"),
        (PROVIDER, "/invoke", http("https://a.example{{params.rate}}/"), "url-host"),
    ];
    let findings = |manifest: Value, package: &str| {
        let mut app = App::new(Host::Channek);
        (app.options.host_dir, app.options.workspace) = (None, None);
        app.add_channek("mine", &manifest);
        app.write("mine/demo.say/say.py", "");
        app.write("mine/demo.say/package.json", package);
        app.check(&["mine/demo.say"])
    };
    assert_eq!(findings(clean.clone(), "{}"), [""; 0]);
    assert_eq!(findings(clean.clone(), r#"{"dependencies": {"p": "1"}}"#), ["no-lockfile"]);
    let (invoke, traits) = (at(PROVIDER, "/invoke"), at(PROVIDER, "/traits"));
    let remote = [(&*invoke, http("https://a.example/")), (&traits, json!({"runsLocally": true}))];
    assert_eq!(findings(edited(clean.clone(), &remote), "{}"), ["traits-hide-network"]);
    for (base, rest, value, code) in cases {
        assert_eq!(findings(edited(clean.clone(), &[(&at(base, rest), value)]), "{}"), [code], "{rest}");
    }
}

#[test]
fn check_names_what_a_channel_asks_in_vain() {
    let rival = channek_manifest(
        "other.say",
        json!({"contributes": {"capability.definition": [{"id": "demo.speech", "inputs": []}]}}),
    );
    let app = App::channek(&[say(), rival]);
    app.write(&format!("{CHANNEK_USER}/demo.say/say.py"), "");
    app.set_card(json!({
        "requires": {"app": ">=1", "plugins": [{"id": "demo.gone"}], "providers": [{"capability": "demo.speech"}, {"capability": "demo.none"}]},
        "pluginSettings": {"demo.say": {"host": "s3cret", "extra": "s3cret", "rate": 2}, "Demo.Say": {}},
    }));
    let expected = [
        "S1",
        "S2",
        "card-needs-app",
        "card-needs-capability",
        "card-needs-plugin",
        "definition-conflict",
        "no-requirements",
        "unknown-id",
    ];
    assert_eq!(app.check(&[]), expected);
    assert!(!app.ask(json!({"op": "check"})).to_string().contains("s3cret"));
}
