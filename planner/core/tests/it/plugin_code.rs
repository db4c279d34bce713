//! What the answers make of a plugin's code. Whether each form of code loads is in the recorded cases.

use std::io::Write;

use plugplan_cases::codes::noted;
use plugplan_planner::ask::{Assert, Check, Diff, List, Show, Tools, Why};
use plugplan_planner::protocol::{CheckAnswer, State, Usable, WhyAnswer};
use plugplan_planner::testing::InMemory;
use plugplan_planner::{Cache, Code, Level, Options, Planner};
use serde_json::{Value, json};

const FOLDER: &str = ".openclaw/extensions/a";
const SOUND: &str = "export default { register() {} };";
const PACKAGE: &str = r#"{"type": "module", "openclaw": {"extensions": ["./index.js"]}}"#;

/// The plugin `a`, which asks to start, with `more` in its manifest and this entry.
fn plugin(mut more: Value, entry: &str) -> InMemory {
    json_patch::merge(&mut more, &json!({"id": "a", "activation": {"onStartup": true}}));
    InMemory::new().plugin(more).config(entry_config(json!({}))).file(format!("{FOLDER}/index.js"), entry)
}

fn entry_config(hooks: Value) -> Value {
    json!({"gateway": {"mode": "local"}, "plugins": {"entries": {"a": {"enabled": true, "hooks": hooks}}}})
}

fn registering(declared: &[&str], body: &str) -> InMemory {
    plugin(json!({"contracts": {"tools": declared}}), &format!("export default (api) => {{\n{body}\n}};"))
}

fn why(installation: &InMemory, name: &str) -> WhyAnswer {
    noted(installation.open().ask(Why::new(name)).unwrap())
}

fn check(installation: &InMemory, paths: &[&str], release: Option<&str>) -> CheckAnswer {
    let request =
        Check { paths: paths.iter().map(|&path| path.to_owned()).collect(), release: release.map(str::to_owned) };
    noted(installation.open().ask(request).unwrap())
}

fn findings(installation: &InMemory, paths: &[&str]) -> Vec<(Level, Code)> {
    check(installation, paths, None).findings.iter().map(|finding| (finding.level, finding.code)).collect()
}

fn usable(installation: &InMemory) -> Vec<(String, Code)> {
    let tools = noted(installation.open().ask(Tools::default()).unwrap()).tools;
    tools.into_iter().map(|tool| (tool.name, tool.cause.code)).collect()
}

#[test]
fn each_way_to_fail_has_its_code_and_its_line() {
    let cases = [
        ("import 'openclaw/plugin-sdk';", Code::SdkImportMissing),
        ("import { absent } from 'openclaw/plugin-sdk/core';", Code::SdkExportMissing),
        ("import './gone.js';", Code::ImportMissing),
        ("import 'absent';", Code::ImportMissing),
        ("const a = ;", Code::CodeSyntax),
        ("await 1;", Code::ModuleForm),
        ("throw new Error();", Code::LoadThrows),
    ];
    let entries = cases.map(|(line, code)| (format!("\n{line}\n{SOUND}"), code));
    let shapes = [
        ("\nexport default { activate() {} };", Code::RegisterMissing),
        ("\nexport default { async register() {} };", Code::RegisterAsync),
        ("\nexport default { id: 'b', register() {} };", Code::EntryIdMismatch),
        ("\nexport default (api) => api.registerAbsent();", Code::LoadThrows),
    ];
    for (entry, code) in entries.into_iter().chain(shapes.map(|(entry, code)| (entry.to_owned(), code))) {
        let installation = plugin(json!({}), &entry);
        let answer = why(&installation, "a");
        assert_eq!((answer.state, answer.cause.code, answer.cause.line), (State::Fails, code, Some(2)), "{entry}");
        assert!(answer.fixes.iter().all(|fix| fix.edits.is_empty()) && answer.fixes.len() == 1);
        assert_eq!(findings(&installation, &[]), [(Level::Error, code)], "{entry}");
    }
}

#[test]
fn a_plugin_that_fails_is_not_imported_offers_no_tool_and_fails_an_assertion() {
    let installation = plugin(json!({"contracts": {"tools": ["find"]}}), "export default {};");
    let planner = installation.open();
    let plan = planner.answer(&serde_json::from_value(json!({"op": "plan", "trigger": {"kind": "startup"}})).unwrap());
    let plan = serde_json::to_value(plan.unwrap()).unwrap();
    assert_eq!((&plan["pluginIds"], &plan["entries"][0]["imported"]), (&json!(["a"]), &json!(false)));
    assert_eq!(usable(&installation), [("find".to_owned(), Code::RegisterMissing)]);
    let starts: Assert = serde_json::from_value(json!({"starts": ["a"]})).unwrap();
    assert!(!planner.ask(starts).unwrap().results[0].holds);
}

#[test]
fn a_disabled_plugins_faults_are_notes() {
    let off = json!({"gateway": {"mode": "local"}, "plugins": {"entries": {"a": {"enabled": false}}}});
    let installation = plugin(json!({}), "export default {};").config(off);
    assert_eq!(findings(&installation, &[]), [(Level::Note, Code::RegisterMissing)]);
    assert!(why(&installation, "a").fixes[0].description.contains("no `register`"));
}

#[test]
fn the_installed_package_says_what_it_exports() {
    let host = json!({"name": "openclaw", "version": "2026.9.6", "exports": {"./plugin-sdk/new": "./new.js"}});
    let state = |import: &str| {
        let installation = plugin(json!({}), &format!("import {import};\n{SOUND}"));
        let installation =
            installation.file("host/package.json", host.to_string()).file("host/new.js", "export let b;");
        why(&installation, "a").state
    };
    assert_eq!(state("{ b } from 'openclaw/plugin-sdk/new'"), State::Starts);
    assert_eq!(state("{ c } from 'openclaw/plugin-sdk/new'"), State::Fails);
    assert_eq!(state("'openclaw/plugin-sdk/core'"), State::Fails);
}

#[test]
fn an_absent_dependency_fails_an_installed_plugin_and_not_a_package() {
    let package = json!({"openclaw": {"extensions": ["./index.js"]}, "dependencies": {"absent": "1"}});
    let installation = plugin(json!({}), &format!("import 'absent';\nimport 'brought';\n{SOUND}"))
        .file(format!("{FOLDER}/package.json"), package.to_string());
    let installed = findings(&installation, &[]);
    assert_eq!(installed, [(Level::Error, Code::ImportMissing), (Level::Error, Code::DependencyMissing)]);
    assert_eq!(findings(&installation, &[FOLDER]), []);
}

#[test]
fn one_undeclared_name_drops_its_call_but_not_the_rest_of_a_factory() {
    let codes = |installation: &InMemory| Vec::from_iter(usable(installation).into_iter().map(|(_, code)| code));
    let in_call = registering(&["old"], "api.registerTool(() => null, { names: ['old', 'new'] });");
    assert_eq!(codes(&in_call), [Code::ToolUndeclared, Code::ToolUndeclared]);
    let built = registering(
        &["old"],
        "api.registerTool(() => ['old', 'new'].map((name) => ({ name, parameters: {}, execute() {} })));",
    );
    assert_eq!(codes(&built), [Code::Usable, Code::ToolUndeclared]);
    assert_eq!(findings(&built, &[]), [(Level::Error, Code::ToolUndeclared)]);

    let answer = why(&built, "new");
    assert_eq!((answer.plugin_id.as_deref(), answer.tool.unwrap().usable), (Some("a"), Usable::No));
    let patch = serde_json::to_value(&answer.fixes[0].edits[0].patch).unwrap();
    assert_eq!((&patch[0]["path"], &patch[0]["value"]), (&json!("/contracts/tools"), &json!(["old", "new"])));
}

#[test]
fn a_computed_name_is_unknown_and_a_fault_only_where_nothing_is_declared() {
    let body = "api.registerTool({ name: api.pluginConfig.name });";
    assert_eq!(findings(&registering(&[], body), &[]), [(Level::Error, Code::ToolUndeclared)]);
    let declared = registering(&["find"], body);
    assert_eq!((findings(&declared, &[]), usable(&declared)), (vec![], vec![("find".to_owned(), Code::Usable)]));
    assert_eq!(declared.open().ask(Show::new("a")).unwrap().registers.unwrap().tools[0].name, "unknown");
}

#[test]
fn a_declared_tool_is_called_unregistered_only_when_every_path_was_followed() {
    assert_eq!(findings(&registering(&["find"], ""), &[]), [(Level::Note, Code::ToolUnregistered)]);
    for body in ["globalThis.setUp(api);", "globalThis.run(() => api.registerTool({ name: 'find' }));"] {
        assert_eq!(usable(&registering(&["find"], body)), [("find".to_owned(), Code::Usable)], "{body}");
    }
}

#[test]
fn a_hook_is_judged_by_the_entrys_grants() {
    let hooked = |name: &str, hooks| registering(&[], &format!("api.on('{name}', f);")).config(entry_config(hooks));
    let of = |name, hooks| findings(&hooked(name, hooks), &[]);
    assert_eq!(of("agent_end", json!({})), [(Level::Warning, Code::HookNeedsGrant)]);
    assert_eq!(of("agent_end", json!({"allowConversationAccess": true})), []);
    assert_eq!(of("agent_end", json!({"allowConversationAccess": false})), [(Level::Note, Code::HookNeedsGrant)]);
    assert_eq!(of("heartbeat_prompt_contribution", json!({})), []);
    let withheld = json!({"allowPromptInjection": false});
    assert_eq!(of("heartbeat_prompt_contribution", withheld), [(Level::Note, Code::HookNeedsGrant)]);
    assert_eq!(of("before_agent_start", json!({})), [(Level::Warning, Code::HookIgnored)]);
    assert_eq!(findings(&hooked("agent_end", json!({})), &[FOLDER]), [(Level::Note, Code::HookNeedsGrant)]);
    let old_style = registering(&[], "api.registerHook('session_end', f, { name: 'n' });");
    assert_eq!(findings(&old_style, &[]), [(Level::Warning, Code::HookIgnored)]);
}

#[test]
fn a_command_leads_to_its_plugin_and_needs_a_plain_name() {
    let named = |name: &str| {
        registering(&[], &format!("api.registerCommand({{ name: '{name}', description: 'A', handler() {{}} }});"))
    };
    assert_eq!(why(&named("Go_2"), "go_2").plugin_id.as_deref(), Some("a"));
    assert_eq!(findings(&named("Go_2"), &[]), []);
    assert_eq!(findings(&named("go:on"), &[]), [(Level::Warning, Code::CommandDropped)]);
}

#[test]
fn a_fix_that_leaves_something_refused_says_so() {
    let entry = "export default (api) => { api.on('agent_end', f); api.registerTool({ name: 'find', parameters: {}, execute: f }); };";
    let idle = InMemory::new().plugin(json!({"id": "a"})).config(entry_config(json!({})));
    let fixes = why(&idle.file(format!("{FOLDER}/index.js"), entry), "a").fixes;
    assert_eq!((fixes[0].edits.len(), &fixes[0].starts[..]), (2, &["a".to_owned()][..]));
    assert!(fixes.len() > 1 && fixes[1..].iter().all(|fix| fix.description.contains("Even then")));
    for fix in fixes {
        let mentions = ["contracts.tools", "allowConversationAccess", "read every prompt"];
        assert!(mentions.iter().all(|words| fix.description.contains(words)), "{}", fix.description);
    }
}

#[test]
fn an_edit_that_takes_a_grant_away_breaks_the_hook() {
    let granted =
        registering(&[], "api.on('agent_end', f);").config(entry_config(json!({"allowConversationAccess": true})));
    let edit = Diff { unset: vec!["plugins.entries.a.hooks".to_owned()], ..Diff::default() };
    assert_eq!(
        Vec::from_iter(granted.open().ask(edit).unwrap().breaks.iter().map(|it| it.code)),
        [Code::HookNeedsGrant]
    );
}

#[test]
fn each_release_is_judged_by_its_own_exports_hooks_and_loader() {
    let working = |entry: &str| {
        let releases =
            check(&plugin(json!({}), entry), &[FOLDER], Some("2026.6.35,2026.7.35..2026.8.1,2026.9.6")).releases;
        Vec::from_iter(releases.into_iter().filter(|verdict| verdict.works).map(|verdict| verdict.release)).join(" ")
    };
    assert_eq!(working(SOUND), "2026.6.35 2026.7.35 2026.8.1 2026.9.6");
    assert_eq!(working(&format!("import 'openclaw/plugin-sdk';\n{SOUND}")), "2026.6.35 2026.7.35");
    assert_eq!(working("export default { activate() {} };"), "2026.6.35 2026.7.35");

    let old_hook = registering(&[], "api.on('before_agent_start', f);");
    assert_eq!(check(&old_hook, &[FOLDER], Some("2026.7.35")).findings, []);
    let [finding] = &check(&old_hook, &[FOLDER], Some("all")).findings[..] else { panic!("one finding") };
    assert!(finding.message.ends_with("(on 2026.8.1 to 2026.9.6)"), "{}", finding.message);
    let unknown = Check { paths: vec![FOLDER.to_owned()], release: Some("2026.9.40".to_owned()) };
    assert_eq!(old_hook.open().ask(unknown).unwrap_err().code(), Code::BadRequest);
}

#[test]
fn an_upgrade_names_the_imports_and_hooks_that_it_breaks() {
    let upgraded = |installation: InMemory| {
        let next = json!({"name": "openclaw", "version": "2026.9.6"}).to_string();
        let planner = installation.host_version("2026.7.35").file("next/package.json", next).open();
        let answer = planner.ask(Diff { host_dir: Some("next".to_owned()), ..Diff::default() }).unwrap();
        (answer.stops.len(), Vec::from_iter(answer.breaks.iter().map(|finding| finding.code)))
    };
    let old_import = plugin(json!({}), &format!("import 'openclaw/plugin-sdk';\n{SOUND}"));
    assert_eq!(upgraded(old_import), (1, vec![Code::SdkImportMissing]));
    assert_eq!(upgraded(registering(&[], "api.on('before_prompt_build', f);")), (0, vec![Code::HookNeedsGrant]));
    assert_eq!(upgraded(registering(&[], "api.on('agent_end', f);")), (0, vec![]));
}

#[test]
fn a_file_past_a_limit_is_reported_and_its_plugin_is_taken_to_load() {
    let installation = plugin(json!({}), &"[".repeat(5_000));
    assert_eq!(findings(&installation, &[]), [(Level::Warning, Code::CodeUnread)]);
    assert_eq!(why(&installation, "a").state, State::Starts);
}

#[test]
fn the_installer_refuses_what_it_cannot_find_or_npm_would_not_pack() {
    let refusals = |package: Value, file: &str| {
        let installation = plugin(json!({}), SOUND).file(format!("{FOLDER}/package.json"), package.to_string());
        let found = check(&installation.file(format!("{FOLDER}/{file}"), SOUND), &[FOLDER], None).findings;
        let refused = found.iter().filter(|finding| finding.code == Code::NotInstallable);
        refused.map(|finding| format!("{} {}", finding.message, finding.help.as_ref().unwrap())).collect::<String>()
    };
    let entry = |path: &str| json!({"extensions": [path]});
    assert_eq!(refusals(json!({"openclaw": entry("./index.js")}), "other.js"), "");
    assert_eq!(refusals(json!({"openclaw": entry("./src/main.ts")}), "dist/main.js"), "");
    let cases = [
        (json!({"openclaw": entry("./main.ts")}), "is TypeScript"),
        (json!({"openclaw": entry("./gone.js")}), "gone.js is not a file"),
        (json!({}), "lists no entry"),
        (json!({"openclaw": {"extension": ["./index.js"]}}), "rename `openclaw.extension`"),
        (json!({"clawdbot": entry("./index.js")}), "rename `clawdbot.extensions`"),
        (json!({"openclaw": entry("./index.js"), "files": ["*.js"]}), "leaves openclaw.plugin.json out"),
        (json!({"openclaw": entry("./index.js"), "files": ["*.json"]}), "leaves index.js out"),
        (json!({"openclaw": entry("./index.js"), "dependencies": {"b": "file:../b"}}), "only inside its project"),
        (json!({"openclaw": {"extensions": ["./index.js"], "compat": {"pluginApi": ">=2099.1.1"}}}), "plugin-api"),
    ];
    for (package, words) in cases {
        assert!(refusals(package.clone(), "main.ts").contains(words), "{package}");
    }
    assert_eq!(findings(&plugin(json!({}), SOUND), &[FOLDER]), []);
}

#[test]
fn a_package_has_only_what_npm_packs_and_installs() {
    let of = |import: &str, mut package: Value| {
        json_patch::merge(&mut package, &serde_json::from_str(PACKAGE).unwrap());
        let mut installation = plugin(json!({}), &format!("import '{import}';\n{SOUND}"))
            .file(format!("{FOLDER}/package.json"), package.to_string())
            .file(format!("{FOLDER}/.gitignore"), "node_modules\nlib");
        for folder in ["a/lib", "a/node_modules/tool", "a/node_modules/brought", "shared", "node_modules/above"] {
            installation = installation.file(format!(".openclaw/extensions/{folder}/index.js"), "");
            installation = installation.file(format!(".openclaw/extensions/{folder}/package.json"), "{}");
        }
        let installation = installation
            .file(format!("{FOLDER}/node_modules/tool/package.json"), r#"{"dependencies": {"brought": "1"}}"#);
        let found = check(&installation, &[FOLDER], None).findings;
        found.iter().map(|finding| format!("{:?}: {}", finding.level, finding.message)).collect::<String>()
    };
    let cases = [
        ("./lib/index.js", json!({}), "Error", "`npm pack` leaves out"),
        ("../shared/index.js", json!({}), "Error", "`npm pack` leaves out"),
        ("above", json!({}), "Error", "nor among its dependencies"),
        ("tool", json!({"devDependencies": {"tool": "1"}}), "Error", "are not installed with it"),
        ("tool", json!({"devDependencies": {"tool": "1"}, "dependencies": {"absent": "1"}}), "Warning", "only if"),
    ];
    for (import, package, level, words) in cases {
        let found = of(import, package);
        assert!(found.starts_with(level) && found.contains(words), "{import}: {found}");
    }
    assert_eq!(of("./lib/index.js", json!({"files": ["lib", "*.js*"]})), "");
    assert_eq!(of("brought", json!({"dependencies": {"tool": "1"}, "devDependencies": {"brought": "1"}})), "");
    assert_eq!(of("above", json!({"dependencies": {"above": "1"}})), "");
}

#[test]
fn older_releases_fall_back_on_the_plugins_own_copy_of_openclaw() {
    let installation = plugin(json!({}), &format!("import 'openclaw/plugin-sdk';\n{SOUND}"));
    assert_eq!(why(&installation.clone().host_version("2026.9.2"), "a").state, State::Fails);
    let with_copy = installation
        .file(format!("{FOLDER}/node_modules/openclaw/package.json"), r#"{"exports": {"./plugin-sdk": "./sdk.js"}}"#)
        .file(format!("{FOLDER}/node_modules/openclaw/sdk.js"), "");
    assert_eq!(why(&with_copy, "a").state, State::Fails);
    assert_eq!(why(&with_copy.host_version("2026.9.2"), "a").state, State::Starts);
}

#[test]
fn a_plugins_own_source_folder_is_no_plugin_and_a_channel_needs_no_hint() {
    let unbuilt = InMemory::new()
        .file("mine/openclaw.plugin.json", r#"{"id": "mine", "configSchema": {}, "activation": {"onStartup": true}}"#)
        .file("mine/src/index.ts", SOUND);
    assert_eq!(findings(&unbuilt, &["mine"]), [(Level::Error, Code::NoEntry)]);
    let channel = json!({"id": "a", "channels": ["chat"], "channelConfigs": {"chat": {"schema": {}}}});
    for manifest in [channel, json!({"id": "a", "kind": "memory"})] {
        assert_eq!(findings(&InMemory::new().plugin(manifest), &[FOLDER]), []);
    }
}

/// A gzipped tar of these files. The names go into the headers as they are.
fn packed(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (name, contents) in files {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name.as_mut_slice().write_all(name.as_bytes()).unwrap();
        header.set_size(contents.len() as u64);
        header.set_cksum();
        archive.append(&header, contents.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

#[test]
fn an_archive_is_checked_without_being_unpacked() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.tgz");
    let of = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        findings(&InMemory::new(), &[path.to_str().unwrap()])
    };
    let manifest =
        ("package/openclaw.plugin.json", r#"{"id": "a", "configSchema": {}, "activation": {"onStartup": true}}"#);
    let package = ("package/package.json", PACKAGE);
    let entry = ("package/index.js", "export { default } from './lib/b.js';");
    let sound = packed(&[manifest, package, entry, ("package/lib/b.js", SOUND)]);
    assert_eq!(of(&sound), []);
    assert_eq!(of(&packed(&[manifest, package, entry])), [(Level::Error, Code::ImportMissing)]);
    assert!(of(&packed(&[package, entry])).contains(&(Level::Error, Code::NotInstallable)));
    assert_eq!(of(&[&sound[..], &[0; 512]].concat()), []);
    let (escaping, mut wrong_checksum) = (packed(&[manifest, package, entry, ("../out.js", "")]), sound.clone());
    wrong_checksum[sound.len() - 8] ^= 1;
    for refused in [&escaping, &wrong_checksum, &sound[..sound.len() / 2], &sound[..sound.len() - 1], b"text"] {
        assert_eq!(of(refused), [(Level::Error, Code::NotInstallable)]);
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_change_to_any_reached_file_is_seen() {
    let home = tempfile::tempdir().unwrap();
    let write = |path: &str, contents: &str| {
        let path = home.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    };
    write("a/openclaw.plugin.json", r#"{"id": "a", "configSchema": {}, "activation": {"onStartup": true}}"#);
    write("a/package.json", PACKAGE);
    write("a/index.js", &format!("import './lib/b.js';\n{SOUND}"));
    write("a/lib/other.js", "");
    let options = Options {
        roots: vec![home.path().join("a")],
        cache: Cache::File(home.path().join("cache/index")),
        environment: Some(plugplan_planner::Environment::new([("HOME", home.path().to_str().unwrap())], home.path())),
        config_value: Some(entry_config(json!({}))),
        ..Options::default()
    };
    let steps = [
        ("a/unreached.js", "}", Code::ImportMissing),
        ("a/lib/b.js", "}", Code::CodeSyntax),
        ("a/lib/b.js", "import 'c';", Code::ImportMissing),
        ("node_modules/c/index.js", "", Code::ActivationStartupHint),
        ("node_modules/c/package.json", r#"{"exports": {"./d": "./index.js"}}"#, Code::ImportMissing),
        ("a/index.js", "export default {};", Code::RegisterMissing),
        ("a/index.js", SOUND, Code::ActivationStartupHint),
        ("a/package.json", r#"{"dependencies": {"d": "1"}}"#, Code::DependencyMissing),
        ("a/node_modules/d/package.json", "{}", Code::ActivationStartupHint),
    ];
    for (path, contents, expected) in steps {
        write(path, contents);
        // A file that changed a moment ago is read again whatever its stamp says, which would hide a missing stamp.
        std::thread::sleep(std::time::Duration::from_millis(30));
        let planner = Planner::open(&options).unwrap();
        assert_eq!(planner.ask(Why::new("a")).unwrap().cause.code, expected, "{path}");
        assert_eq!(planner.ask(List).unwrap().plugins[0].reason, expected, "{path}");
    }
    assert!(home.path().join("cache/index.code").exists());
}
