//! The reader on the forms that real plugins take. What each release makes of the faults is tested with the rules.

use std::path::Path;

use plugplan_files::Files;

use super::*;

/// Reads a plugin whose entry is the first of `files`.
fn read_files(files: &[(&str, &str)]) -> PluginCode {
    let (root, mut disk) = (Path::new("/nonexistent/plugin"), Files::default());
    for (name, text) in files {
        disk.pretend(root.join(name), *text);
    }
    read(&mut Probe::new(&disk, root), root, &root.join(files[0].0), &Surroundings::default())
}

/// `before` stands at the top of the module, and `body` in its `register`.
fn read_register(before: &str, body: &str) -> PluginCode {
    read_files(&[("index.js", &format!("{before}\nexport default {{ register(api) {{\n{body}\n}} }};"))])
}

/// One word for each call: names that are in the call, `~` before those that are built, and `?` for unknown ones.
fn tools(code: &PluginCode) -> String {
    let word = |call: &Found<ToolCall>| {
        let built: String = call.what.built.iter().map(|name| format!("~{name}")).collect();
        format!("{}{built}{}", call.what.named.join("+"), if call.what.has_unknown { "?" } else { "" })
    };
    code.registered.tools.iter().map(word).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_tools_name_is_followed_however_it_arrives() {
    let make = "const make = (name) => ({ name });";
    let class =
        "class Base { constructor(n) { this.name = n; } }\nclass Tool extends Base { constructor() { super('a'); } }";
    let cases = [
        ("", "api.registerTool({ name: ' a ' })", "a"),
        ("", "api.registerTool(() => null, { names: ['a', 'b'], name: 'c' })", "a+b+c"),
        (make, "api.registerTool(make('a'))", "a"),
        (make, "api.registerTool(() => [make('a'), make('b')])", "~a~b"),
        (make, "api.registerTool((context) => { if (!context.ready) return null; return make('a'); })", "~a"),
        (make, "api.registerTool({ contextVersion: 2, create: () => make('a') })", "~a"),
        (make, "api.registerTool(api.pluginConfig.old ? make('a') : make('b'))", "~a~b"),
        (make, "for (const name of ['a', 'b']) api.registerTool(() => make(name))", "~a ~b"),
        (make, "const all = ['a', 'b']; for (let i = 0; i < all.length; i++) api.registerTool(make(all[i]))", "a b"),
        (make, "['a', 'b', 'c'].filter((n) => n !== 'b').map(make).forEach((t) => api.registerTool(t))", "a c"),
        ("const T = { a: 1, b: 2 };", "for (const [name] of Object.entries(T)) api.registerTool({ name })", "a b"),
        ("const P = 'my-x';", "api.registerTool({ name: `${P.replace(/-/g, '_')}_a` })", "my_x_a"),
        ("", "const add = api.registerTool; add.call(api, { name: 'a' }); add.bind(api)({ name: 'b' })", "a b"),
        ("", "const { registerTool } = { ...api }; registerTool({ ...{ name: 'a' }, label: 'A' })", "a"),
        (class, "api.registerTool(new Tool())", "a"),
        ("", "api.registerTool({ name: api.pluginConfig.prefix + 'a' })", "?"),
        ("import { all } from 'node:x';", "for (const tool of all) api.registerTool(tool)", "?"),
        ("", "const name = 'a'; { const name = 'b'; } api.registerTool({ name })", "a"),
    ];
    for (before, body, expected) in cases {
        assert_eq!(tools(&read_register(before, body)), expected, "{body}");
    }
}

#[test]
fn what_only_looks_like_a_registration_is_none() {
    let bodies = [
        "// api.registerTool({ name: 'a' })",
        "const text = `api.registerTool({ name: 'a' })`",
        "const server = { registerTool() {}, on() {} }; server.registerTool({ name: 'a' }); server.on('agent_end')",
        "process.on('agent_end', () => {}); api.runtime.events.on('agent_end', () => {})",
        "function unused() { api.registerTool({ name: 'a' }); }",
        "if (false) api.registerTool({ name: 'a' })",
        "if (api.registrationMode === 'cli-metadata') api.on('agent_end', () => {})",
        "if (typeof api.on !== 'function') api.registerHook('agent_end', () => {})",
        "try {} catch { api.on('agent_end', () => {}); }",
        "((api) => api.registerTool({ name: 'a' }))(globalThis.other)",
    ];
    for body in bodies {
        let code = read_register("", body);
        assert!(
            code.registered.tools.is_empty() && code.registered.hooks.is_empty() && code.faults.is_empty(),
            "{body}"
        );
    }
}

#[test]
fn names_cross_modules_of_every_form() {
    let typescript = read_files(&[
        (
            "index.ts",
            "import { all } from './tools/index.js';\nexport default (api: any) => all.map((t) => api.registerTool(t));",
        ),
        ("tools/index.ts", "export * from './list.js';"),
        ("tools/list.ts", "enum Name { A = 'a' }\nexport const all = [{ name: Name.A }] as const;"),
    ]);
    assert_eq!(tools(&typescript), "a");

    let common_js = read_files(&[
        (
            "index.js",
            "const h = require('./h');\nexports.default = { register(api) { (0, h.add)(api, { name: 'a' }); } };",
        ),
        ("h.js", "exports.add = add;\nfunction add(pluginApi, tool) { pluginApi.registerTool(tool); }"),
    ]);
    assert_eq!(tools(&common_js), "a");

    let bundle = "var define = Object.defineProperty;
        var expose = (to, all) => { for (var key in all) define(to, key, { get: all[key], enumerable: true }); };
        var once = (fn, result) => () => (fn && (result = fn((fn = 0))), result);
        var NAME, init = once(() => { NAME = 'a'; });
        var all = {};
        expose(all, { default: () => plugin });
        module.exports = all;
        init();
        var plugin = { id: 'p', register(api) { init(); api.registerTool({ name: NAME }); } };";
    let bundled = read_files(&[("index.cjs", bundle)]);
    assert_eq!((tools(&bundled).as_str(), bundled.entry.id.as_deref()), ("a", Some("p")));
}

#[test]
fn the_sdks_helpers_make_an_entry() {
    let entry = |helper: &str, rest: &str| {
        let source = format!(
            "import {{ {helper} }} from 'openclaw/plugin-sdk/x';\nexport default {helper}({{ id: 'p', {rest} }});"
        );
        let code = read_files(&[("index.js", &source)]);
        assert_eq!((code.entry.register, code.entry.id.as_deref()), (Register::Present, Some("p")), "{helper}");
        tools(&code)
    };
    assert_eq!(entry("definePluginEntry", "register: (api) => api.registerTool({ name: 'a' })"), "a");
    assert_eq!(entry("defineChannelPluginEntry", "registerFull: (api) => api.registerTool({ name: 'a' })"), "a");
    assert_eq!(entry("defineToolPlugin", "tools: (tool) => [tool({ name: 'a' }), tool({ name: 'b' })]"), "a b");
}

#[test]
fn hooks_commands_and_services_come_with_their_place() {
    let body = "api.on('agent_end', f);\n  if (api.pluginConfig.x) api.on(api.pluginConfig.x, f);
        api.registerCommand({ name: 'go' }); api.registerService({ id: process.env.ID });";
    let Registered { hooks, commands, services, .. } = read_register("", body).registered;
    let place = |line, column| Place { file: "index.js".to_owned(), line, column };
    let hook =
        |name: Option<&str>, is_optional| HookCall { name: name.map(str::to_owned), is_typed: true, is_optional };
    let expected = [(hook(Some("agent_end"), false), place(3, 1)), (hook(None, true), place(4, 27))];
    assert_eq!(hooks, expected.map(|(what, place)| Found { what, place }));
    assert_eq!((commands, services), (vec![Found { what: Some("go".to_owned()), place: place(5, 9) }], vec![None]));
}

#[test]
fn what_the_code_tests_for_is_not_needed_of_the_host() {
    let sdk = "import * as sdk from 'openclaw/plugin-sdk/x';";
    let needs = |body| {
        let code = read_register(sdk, body);
        code.registered.members.len() + code.host_imports.iter().filter(|import| import.name.is_some()).count()
    };
    assert_eq!(needs("api.registerNew(); sdk.help();"), 2);
    let tested = [
        "api.registerNew?.(); sdk.help?.();",
        "if (typeof api.registerNew === 'function') api.registerNew();",
        "if (!('registerNew' in api)) return; api.registerNew();",
        "const bound = api.registerNew?.bind(api); if (bound) bound();",
        "api.registerNew?.call(api); (sdk.help ?? (() => {}))();",
        "const { registerNew = () => {} } = api; registerNew();",
        "try { api.registerNew(); } catch {}",
    ];
    for body in tested {
        assert_eq!(needs(body), 0, "{body}");
    }
}

#[test]
fn an_entry_that_cannot_be_followed_is_unknown_and_not_faulty() {
    let entries = [
        "import make from 'node:x'; export default make();",
        "import fill from 'node:x'; const plugin = {}; fill(plugin); export default plugin;",
        "const plugin = {}; plugin[process.env.KEY] = () => {}; export default plugin;",
        "export * from 'node:x';",
        "Object.assign(module.exports, require('node:x'));",
        "export default { ...globalThis.base, id: 'p' };",
    ];
    for entry in entries {
        assert_eq!(read_files(&[("index.js", entry)]).entry.register, Register::Unknown, "{entry}");
    }
    let late = "const plugin = {}; const unread = Object.assign(plugin, { register() {} }); export default plugin;";
    assert_eq!(read_files(&[("index.js", late)]).entry.register, Register::Present);
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let source = "import './gone.js';\nexport default (api) => {\n  api.on('a', f);\n};\n";
    let saved = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    let [clean, saved] = [source, &saved].map(|source| format!("{:?}", read_files(&[("index.js", source)])));
    assert_eq!(clean, saved);
}

#[test]
fn code_that_never_ends_or_grows_without_end_is_cut_short() {
    let bodies = [
        "while (true) {}",
        "const f = () => f() + f(); f()",
        "const f = (g) => (x) => g(g(x)); f(f)(f)(f)(f)((x) => x + x)('a')",
        "let a = [1]; for (;;) a = [...a, ...a];",
        "let a = {}; for (;;) for (;;) for (;;) a = Object.create(a), a.b;",
        "for (;;) for (;;) for (;;) api.on('a', f);",
    ];
    for body in bodies {
        let code = read_register("", body);
        assert!(code.faults.is_empty() && !code.registered.is_exhaustive, "{body}");
        assert!(code.registered.hooks.len() <= MAX_FACTS);
    }
}

#[test]
fn no_depth_of_nesting_overflows_the_stack() {
    let plain = read_files(&[("index.js", &"[".repeat(10_000))]);
    assert!(plain.unread[0].what.contains("nest deeper") && plain.faults.is_empty());
    // The closing brackets in comments hide the depth from the count. The other forms nest without brackets.
    let forms = [
        ("((((/*))))*/", "a", "))))"),
        ("[[[[/*]]]]*/", "a", "]]]]"),
        ("!", "a", ""),
        ("a=", "a", ""),
        ("a=>", "a", ""),
        ("a?a:", "a", ""),
        ("new ", "a", ""),
        ("if(a)", "a", ""),
        ("", "a", "+a"),
        ("", "a", ".a"),
        ("", "a", "()"),
        ("", "a", "``"),
    ];
    for (open, middle, close) in forms {
        for file in ["index.js", "index.ts"] {
            let nested = |levels| {
                let (open, close) = (open.repeat(levels), close.repeat(levels));
                read_files(&[(file, &format!("{open}{middle}{close};\nexport default () => {{}};"))])
            };
            assert_eq!(nested(500).entry.register, Register::Present, "{open}{close}");
            let deep = nested(20_000);
            assert!(deep.entry.register == Register::Present || deep.unread[0].what.contains("too deeply"), "{open}");
        }
    }
}

#[test]
fn a_parse_that_backtracks_without_end_is_given_up_and_the_other_files_are_read() {
    let comment = format!("/*{}*/", " * ".repeat(20_000));
    let forms = [
        ("a<(a=", "1", ")", 60),
        ("async<(a=", "1", ")", 60),
        ("a<<T>(a=", "1", ")", 60),
        // Each try reads the comment again, which takes time and no memory.
        ("a<(a=", &comment, ")", 60),
        // These take the square of their length.
        ("(a=", &"1+".repeat(20_000), ")", 900),
        ("a<", "1", "", 3_000),
    ];
    for (open, middle, close, levels) in forms {
        let source = format!("a={}{middle} 1{};", open.repeat(levels), close.repeat(levels));
        let entry = "import './a.ts'; import './b.ts'; export default () => {};";
        let code = read_files(&[("index.ts", entry), ("a.ts", &source), ("b.ts", "import './gone.js';")]);
        assert_eq!(Vec::from_iter(code.unread.iter().map(|unread| &*unread.place.file)), ["a.ts"], "{open}");
        assert_eq!((code.entry.register, code.faults.len()), (Register::Present, 1), "{open}");
    }
}

#[test]
fn a_tree_whose_scopes_take_the_square_of_its_size_is_not_analysed() {
    let names = |each: &str| String::from_iter((0..10_000).map(|number| each.replace('N', &number.to_string())));
    let sources = [
        format!("{}{}{}", "{".repeat(900), names("var aN;"), "}".repeat(900)),
        format!("class A extends B {{ m() {{ 1{} }} }}", names("+super.a")),
        format!("class A {{ {} }}", names("#aN = this.#aN;")),
        format!("function f() {{ {} }}", names("function a() {}")),
    ];
    for source in sources {
        let code = read_files(&[("index.js", &format!("{source}\nimport './gone.js'; export default {{}};"))]);
        assert!(code.unread[0].what.contains("too much time"));
        assert_eq!((code.entry.register, code.faults.len()), (Register::Unknown, 1));
    }
}

#[test]
fn a_file_with_too_many_imported_names_is_not_parsed() {
    let unread = |count| {
        let names = String::from_iter((0..count).map(|number| format!("a{number},")));
        let source = format!("import {{ /* ; */ '.' as b, {names} }} from 'fs';");
        read_files(&[("index.ts", &source)]).unread.len()
    };
    assert_eq!((unread(9_000), unread(11_000)), (0, 1));
}

/// Whether the entry is found to fail, with `others` beside it.
fn fails(entry: (&str, &str), others: &[(&str, &str)]) -> bool {
    let code = read_files(&[&[entry], others].concat());
    !code.faults.is_empty() || code.entry.register == Register::Absent || code.entry.id.is_some_and(|id| id != "p")
}

#[test]
fn an_import_is_found_wherever_a_loader_finds_it() {
    let by_way = r##"{"imports": {"#x": {"import": "./bad.mjs", "require": "./good.cjs"}}}"##;
    let others = [
        ("package.json", by_way),
        ("bad.mjs", "import 'absent';"),
        ("good.cjs", ""),
        ("a b.js", ""),
        ("view.tsx", ""),
        ("folder.js/index.js", ""),
        ("twice.js.ts", ""),
    ];
    let cases = [
        ("index.mjs", "import './a%20b.js?v=1#top';", false),
        ("index.mjs", "import './a%20c.js';", true),
        ("index.mjs", "import 'plugin/good.cjs';", false),
        ("index.mjs", "import 'plugin-two/good.cjs';", true),
        ("index.mjs", "import '#x';", true),
        ("index.ts", "import '#x'; import './view.jsx'; import './twice.js';", false),
        ("index.cjs", "require('#x'); require('./folder.js');", false),
    ];
    for (name, imports, is_faulty) in cases {
        let export = if name == "index.cjs" { "module.exports =" } else { "export default" };
        assert_eq!(fails((name, &format!("{imports}\n{export} () => {{}};")), &others), is_faulty, "{imports}");
    }
}

#[test]
fn a_plugin_that_changes_how_it_is_loaded_is_not_said_to_fail() {
    let common_js =
        |before: &str| fails(("index.cjs", &format!("{before}; require('v'); module.exports = () => {{}};")), &[]);
    assert!(common_js("require('fs').existsSync('v')"));
    let patches = [
        "module.paths.push(__dirname)",
        "process.env.NODE_PATH = __dirname; require('module')._initPaths()",
        "require('module')._resolveFilename = find",
        "require('module').registerHooks({ resolve })",
        "require = require('module').createRequire('/other/')",
        "function require() {}",
        "const done = require('child_process').spawnSync('npm', ['install'])",
        "function install() { require('child_process').execSync('npm install'); } install()",
    ];
    for patch in patches {
        assert!(!common_js(patch), "{patch}");
    }

    let module = |before: &str| {
        let entry = format!("{before}; require('fs'); export default () => {{}};");
        fails(("index.mjs", &entry), &[("node_modules/polyfill/index.js", "")])
    };
    assert!(module("globalThis.other = 1") && module("import 'absent'; globalThis.require = module.paths"));
    let shims = [
        "Object.assign(globalThis, { require: r })",
        "Object.defineProperty(global, 'require', { value: r })",
        "const g = globalThis; g.require ??= r",
        "import 'polyfill'",
    ];
    for shim in shims {
        assert!(!module(shim), "{shim}");
    }
}

#[test]
fn an_entrys_id_and_register_are_judged_only_where_nothing_may_replace_them() {
    assert!(fails(("index.js", "export default { ...{ id: 'p' }, id: 'q', register() {} };"), &[]));
    let entries = [
        "export default { id: 'q', ...globalThis.manifest, register() {} };",
        "export default Object.assign({ id: 'q', register() {} }, globalThis.manifest);",
        "import { definePluginEntry as f } from 'openclaw/plugin-sdk/x'; export default f({ id: 'q', [k]: 1, register() {} });",
        "const p = { id: 'q', register() {} }; globalThis.fill(p); export default p;",
        "const p = { register() {} }; export { p as 'module.exports' };",
        "export const version = 1; module.exports = { register() {} };",
        "globalThis.expose(module);",
        "globalThis.define(() => { exports.register = () => {}; });",
        "eval(globalThis.code);",
        "import './add.ts'; export { default } from './empty.ts';",
    ];
    let others = [("empty.ts", "export default {};"), ("add.ts", "import p from './empty.ts'; p.register = () => {};")];
    for entry in entries {
        assert!(!fails(("index.ts", entry), &others), "{entry}");
    }
    assert_eq!(read_files(&[("index.mjs", entries[4])]).entry.register, Register::Present);
}
