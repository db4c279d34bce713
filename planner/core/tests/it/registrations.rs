//! What the loader refuses of a plugin's registrations. The recorded `loader.cases` have the gateway's own answers.

use plugplan_cases::codes::noted;
use plugplan_planner::ask::{Check, Tools, Why};
use plugplan_planner::protocol::{NameKind, WhyAnswer};
use plugplan_planner::testing::InMemory;
use plugplan_planner::{Code, Diagnostic, Level};
use serde_json::{Value, json};

const FOLDER: &str = ".openclaw/extensions/a";

fn enabling(ids: &[&str]) -> InMemory {
    let entries = Value::from_iter(ids.iter().map(|id| (*id, json!({"enabled": true}))));
    InMemory::new().config(json!({"gateway": {"mode": "local"}, "plugins": {"entries": entries}}))
}

/// The plugin `a`, with `more` in its manifest and `body` as its `register`.
fn registering(mut more: Value, body: &str) -> InMemory {
    json_patch::merge(&mut more, &json!({"id": "a", "activation": {"onStartup": true}}));
    enabling(&["a"]).plugin(more).file(format!("{FOLDER}/index.js"), format!("export default (api) => {{ {body} }};"))
}

fn findings(installation: &InMemory) -> Vec<Diagnostic> {
    noted(installation.open().ask(Check::default()).unwrap()).findings
}

fn codes(installation: &InMemory) -> Vec<Code> {
    findings(installation).iter().map(|finding| finding.code).collect()
}

fn why(installation: &InMemory, name: &str) -> WhyAnswer {
    noted(installation.open().ask(Why::new(name)).unwrap())
}

#[test]
fn a_refused_call_names_what_is_wrong_with_it() {
    use Code::*;
    let cases = [
        ("api.registerHttpRoute({ path: '/a', auth: 'none', handler() {} })", RegistrationDropped, "`auth`"),
        ("api.registerCommand({ name: 'Status', description: 'A', handler() {} })", CommandDropped, "reserves"),
        ("api.registerCommand({ name: 'a', handler() {} })", CommandDropped, "`description`"),
        ("api.registerCli(() => {}, { commands: [] })", RegistrationDropped, "`commands` or `descriptors`"),
        ("api.registerEmbeddingProvider({ id: 'e' })", RegistrationDropped, "contracts.embeddingProviders"),
        ("api.registerChannel({ plugin: { id: 'c' } })", RegistrationDropped, "`capabilities`"),
        ("api.registerMemoryCapability({})", LoadThrows, "memory plugins"),
        ("api.registerGatewayMethod({ name: 'a' })", LoadThrows, "first argument"),
        ("if (api.pluginConfig.on) api.registerGatewayMethod({})", RegistrationDropped, "if it is reached"),
        ("const { log } = api; log.info()", LoadThrows, "`api.log`"),
        ("api.logger.log()", LoadThrows, "`api.logger.log`"),
        ("api.runtime.state.openKeyedStore({})", LoadThrows, "official"),
    ];
    for (body, code, words) in cases {
        let found = findings(&registering(json!({}), body));
        assert!(matches!(&found[..], [only] if only.code == code && only.message.contains(words)), "{body}: {found:?}");
    }
}

#[test]
fn nothing_is_said_of_a_call_that_may_be_sound() {
    let bodies = [
        "api.registerHttpRoute({ path: '/a', auth: 'gateway', handler() {} })",
        "api.registerHttpRoute({ path: '/a', ...api.pluginConfig.route })",
        "const route = { path: '/a' }; globalThis.complete([route]); api.registerHttpRoute(route)",
        "api.registerCli(() => {}, { descriptors: [{ name: 'a', description: 'A' }] })",
        "api.log?.info(api.log.level); api.getConfig?.(); (api.log ?? api.logger).info()",
        "api.logger.log = api.logger.info; api.logger.log()",
        "globalThis.extend({ api }); api.getConfig()",
        "try { api.runtime.state.openKeyedStore({}) } catch {}",
    ];
    for body in bodies {
        assert_eq!(codes(&registering(json!({}), body)), [], "{body}");
    }
}

#[test]
fn a_service_with_no_id_costs_the_whole_plugin_only_in_older_releases() {
    let installation = registering(json!({}), "api.registerService({ start() {} })");
    assert_eq!(codes(&installation), [Code::RegistrationDropped]);
    assert_eq!(codes(&installation.host_version("2026.8.2")), [Code::LoadThrows]);
}

#[test]
fn the_later_of_two_plugins_loses_a_name() {
    let entry = "export default (api) => api.registerCommand({ name: 'hi', description: 'A', handler() {} });";
    let with = |installation: InMemory, id: &str| {
        let plugin = installation.plugin(json!({"id": id, "activation": {"onStartup": true}}));
        plugin.file(format!(".openclaw/extensions/{id}/index.js"), entry)
    };
    let installation = with(with(enabling(&["a", "b"]), "a"), "b");
    let found = Vec::from_iter(findings(&installation).into_iter().map(|it| (it.code, it.plugin_id)));
    assert_eq!(found, [(Code::CommandDropped, Some("b".to_owned()))]);
    assert!(why(&installation, "b").registers.unwrap().commands[0].refusal.is_some());
}

#[test]
fn a_tool_with_no_parameters_is_not_usable() {
    let body = "api.registerTool(() => ({ name: 'find', inputSchema: {}, execute() {} }))";
    let installation = registering(json!({"contracts": {"tools": ["find"]}}), body);
    let tools = installation.open().ask(Tools::default()).unwrap().tools;
    assert_eq!((tools[0].cause.code, codes(&installation)), (Code::ToolIncomplete, vec![Code::ToolIncomplete]));
}

#[test]
fn an_addon_that_was_never_built_fails_the_plugin_that_uses_it() {
    let with_addon = |body: &str| {
        let file = |name: &str| format!("{FOLDER}/node_modules/db/{name}");
        registering(json!({}), "")
            .file(format!("{FOLDER}/index.js"), format!("import Db from 'db'; export default () => {{ {body} }};"))
            .file(file("package.json"), r#"{"scripts": {"install": "node-gyp rebuild"}}"#)
            .file(file("binding.gyp"), "{}")
            .file(file("index.js"), "module.exports = function () { require('./build/db.node'); };")
    };
    let levels = |installation| Vec::from_iter(findings(&installation).iter().map(|it| (it.level, it.code)));
    assert_eq!(levels(with_addon("new Db()")), [(Level::Error, Code::AddonUnbuilt)]);
    assert_eq!(levels(with_addon("")), [(Level::Warning, Code::AddonUnbuilt)]);
    assert_eq!(levels(with_addon("new Db()").file(format!("{FOLDER}/node_modules/db/build/db.node"), "")), []);
}

#[test]
fn a_default_must_pass_its_own_schema() {
    let with_default = |default: Value| {
        let schema = json!({"type": "object", "properties": {"tries": {"type": "integer", "default": default}}});
        codes(&registering(json!({"configSchema": schema}), ""))
    };
    assert!(with_default(json!("3")).contains(&Code::SchemaDefaultInvalid));
    assert_eq!(with_default(json!(3)), []);
}

#[test]
fn a_misplaced_plugin_is_found_and_its_settings_are_kept() {
    for folder in [".openclaw/node_modules/@shelf/a", ".openclaw-shop/extensions/a"] {
        let installation = enabling(&["a"]).file(format!("{folder}/openclaw.plugin.json"), r#"{"id": "a"}"#);
        let (answer, found) = (why(&installation, "a"), findings(&installation));
        assert!(
            answer.cause.code == Code::PluginMisplaced && answer.cause.message.replace('\\', "/").contains(folder),
            "{answer:?}"
        );
        assert!(
            matches!(&found[..], [only] if only.code == Code::PluginMisplaced && only.fixes.is_empty()),
            "{found:?}"
        );
    }
}

#[test]
fn a_bundles_server_is_its_own_unless_a_native_manifest_hides_it() {
    let bundle = enabling(&["a"])
        .file(format!("{FOLDER}/.claude-plugin/plugin.json"), r#"{"name": "a"}"#)
        .file(format!("{FOLDER}/.mcp.json"), r#"{"mcpServers": {"charts": {"command": "true"}}}"#);
    for name in ["charts", "charts__draw"] {
        let answer = why(&bundle, name);
        assert_eq!((answer.took_for, answer.plugin_id.as_deref()), (Some(NameKind::McpServer), Some("a")));
    }
    let package = r#"{"openclaw": {"extensions": ["./index.js"]}}"#;
    let both = bundle.plugin(json!({"id": "a", "activation": {"onStartup": true}}));
    assert_eq!(codes(&both.file(format!("{FOLDER}/package.json"), package)), [Code::McpServersHidden]);
}

#[test]
fn a_hook_leads_to_its_plugin_or_to_openclaws_own_command() {
    let installation = enabling(&["a"])
        .file(format!("{FOLDER}/.codex-plugin/plugin.json"), r#"{"name": "a"}"#)
        .file(format!("{FOLDER}/hooks/greet/HOOK.md"), "")
        .file(".openclaw/hooks/tidy/HOOK.md", "");
    let (shipped, alone) = (why(&installation, "greet"), why(&installation, "tidy"));
    assert_eq!((shipped.took_for, shipped.plugin_id.as_deref()), (Some(NameKind::Hook), Some("a")));
    assert_eq!(alone.cause.code, Code::StandaloneHook);
    assert!(alone.caveats[0].contains("openclaw hooks info"));
}
