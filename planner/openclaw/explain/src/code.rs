//! What is wrong with a plugin's code, as findings. `why` gives the same words as causes.

use std::path::Path;

use plugplan_codes::{Code, Diagnostic, Level};
use plugplan_javascript::{ArchivedFaultKind, ArchivedFound, ArchivedHostImport, ArchivedPlace, FaultKind};
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_reader::config::dotted;
use plugplan_openclaw_rules::code::hooks::{CONVERSATION_GRANT, Hook, HookRefusal};
use plugplan_openclaw_rules::code::load::LoadFailure;
use plugplan_openclaw_rules::code::registrations::{Flaw, Refusal};
use plugplan_openclaw_rules::code::tools::ToolRefusal;
use plugplan_openclaw_rules::code::{PluginCode, is_command_name};
use plugplan_protocol::Cause;
use plugplan_text::json::Position;
use plugplan_text::suggest::near_matches;

use super::places::Explainer;

/// What granting access to the conversation means. It goes with every mention of the grant.
pub const WHAT_THE_GRANT_ALLOWS: &str = "this lets the plugin read every prompt and reply, and change some";
const UPDATE: &str = "update the plugin";
const REBUILD: &str =
    "run `npm rebuild` in the plugin's folder if you trust it: OpenClaw installs with no build scripts";
const MOVE_DEPENDENCY: &str = "move it to `dependencies` in package.json, or bundle it";

/// A finding at a place in the plugin's files, by the path under which discovery found the plugin.
fn at_place(code: PluginCode<'_>, label: Code, place: Option<&ArchivedPlace>, message: String) -> Diagnostic {
    let folder = Path::new(code.plugin.folder().path.as_str());
    let path = place.map_or(folder.to_owned(), |place| folder.join(place.file.as_str()));
    let position = place.map(|place| Position { line: place.line.into(), column: place.column.into() });
    Diagnostic::new(label, path, message).at(position).about(code.plugin.id())
}

/// The code alone, which costs no words.
pub fn failure_code(failure: LoadFailure<'_>) -> Code {
    use ArchivedFaultKind::*;
    match failure {
        LoadFailure::HostImport(import) if import.name.is_some() => Code::SdkExportMissing,
        LoadFailure::HostImport(_) => Code::SdkImportMissing,
        LoadFailure::OtherId(_) => Code::EntryIdMismatch,
        LoadFailure::RegisterAbsent => Code::RegisterMissing,
        LoadFailure::RegisterAsync => Code::RegisterAsync,
        LoadFailure::MemberAbsent(_) | LoadFailure::NotTrusted(_) | LoadFailure::CallThrows(_) => Code::LoadThrows,
        LoadFailure::Fault(fault) => match fault.what {
            Syntax(_) => Code::CodeSyntax,
            DependencyMissing { .. } | PackageMissing { is_declared: true, .. } => Code::DependencyMissing,
            PackageMissing { .. } | FileMissing(_) | PathNotExported(_) | NameNotExported { .. } | FolderImport(_) => {
                Code::ImportMissing
            }
            FileNotPacked(_) | DevDependency(_) | ExportedOtherWay(_) | NotRequirable(_) | EndingMissing(_) => {
                Code::ImportMissing
            }
            AddonUnbuilt(_) => Code::AddonUnbuilt,
            JsonUntyped(_) | CommonJsInModule(_) | ModuleInCommonJs | TopLevelAwait => Code::ModuleForm,
            Throws | HookUnnamed => Code::LoadThrows,
        },
    }
}

pub fn load_failure(code: PluginCode<'_>, failure: LoadFailure<'_>) -> Diagnostic {
    let entry = &code.facts.entry;
    let (place, problem, help) = match failure {
        LoadFailure::Fault(fault) => return own_fault(code, fault),
        LoadFailure::HostImport(import) => return lacking_import(code, import, "it will not load"),
        LoadFailure::OtherId(id) => (
            entry.place.as_ref(),
            format!("its entry exports the id `{id}`, and its manifest has `{}`", code.plugin.id()),
            "give both the same id, letter for letter",
        ),
        LoadFailure::RegisterAbsent if entry.is_activate => (
            entry.place.as_ref(),
            "its entry exports `activate`, which this release no longer calls".to_owned(),
            "rename `activate` to `register`",
        ),
        LoadFailure::RegisterAbsent => (
            entry.place.as_ref(),
            "its entry exports no `register` function".to_owned(),
            "end the entry with `export default { register(api) { … } }`",
        ),
        LoadFailure::RegisterAsync => (
            entry.place.as_ref(),
            "its `register` returns a promise".to_owned(),
            "make `register` synchronous, and move what it awaits into a service's `start`",
        ),
        LoadFailure::MemberAbsent(member) => (
            Some(&member.place),
            format!("it uses `api.{}`, which this release does not have", member.what),
            match member.what.as_str() {
                "log" => "use `api.logger`",
                "getConfig" | "config.get" => {
                    "read `api.pluginConfig` for the plugin's settings, or `api.config` for all"
                }
                _ => "update the plugin, or test for the member before using it",
            },
        ),
        LoadFailure::NotTrusted(member) => (
            Some(&member.place),
            format!("it calls `api.{}`, which throws unless the plugin is bundled or official", member.what),
            "keep the data in files of the plugin's own, below `api.runtime.state.resolveStateDir()`",
        ),
        LoadFailure::CallThrows(refusal) => return call_refusal(code, refusal),
    };
    at_place(code, failure_code(failure), place, format!("it will not load: {problem}")).with_help(help)
}

fn own_fault(code: PluginCode<'_>, fault: &ArchivedFound<FaultKind>) -> Diagnostic {
    use ArchivedFaultKind::*;
    const INSTALL: &str = "install the plugin again, or run `npm install --omit=dev` in its folder";
    let (problem, help) = match &fault.what {
        Syntax(message) => (format!("a syntax error ({message})"), "fix the file, or build it again"),
        FileMissing(path) => (
            format!("it imports `{path}`, and there is no such file"),
            "correct the path, or build the plugin and pack that file with it",
        ),
        FileNotPacked(path) => (
            format!("it imports `{path}`, which `npm pack` leaves out"),
            "add that file to `files` in package.json; npm packs no link, and nothing outside the package's folder",
        ),
        DevDependency(package) => {
            (format!("it imports `{package}`, and `devDependencies` are not installed with it"), MOVE_DEPENDENCY)
        }
        PackageMissing { package, is_declared: false } => (
            format!("it imports `{package}`, which is neither installed nor among its dependencies"),
            "add it to `dependencies` in package.json and install it: a plugin cannot use OpenClaw's own dependencies",
        ),
        PackageMissing { package, .. } | DependencyMissing { package, .. } => {
            let whose = match &fault.what {
                DependencyMissing { wanted_by, .. } if let Some(other) = wanted_by.as_ref() => {
                    format!("`{package}`, which its dependency `{other}` needs,")
                }
                _ => format!("its dependency `{package}`"),
            };
            (format!("{whose} is not installed"), INSTALL)
        }
        PathNotExported(path) => {
            (format!("it imports `{path}`, which the installed version of that package does not offer"), INSTALL)
        }
        ExportedOtherWay(path) | NotRequirable(path) => (
            format!(
                "the `exports` of its dependency offer `{path}` to only one of `import` and `require`, and it uses the other"
            ),
            "load the package in the other way, or use a version of it that offers both",
        ),
        EndingMissing(path) => {
            (format!("an ES module imports `{path}` without the file extension"), "add the extension, such as `.js`")
        }
        AddonUnbuilt(package) => (format!("it uses `{package}`, whose native addon was never built"), REBUILD),
        NameNotExported { name, specifier } => (
            format!("it imports `{name}`, which `{specifier}` does not export"),
            "correct the name, or build the plugin again",
        ),
        FolderImport(path) => {
            (format!("an ES module imports the folder `{path}`"), "name the file in full, as in `./x/index.js`")
        }
        JsonUntyped(path) => (
            format!("an ES module imports `{path}` without saying that it is JSON"),
            "add `with { type: \"json\" }` to the import",
        ),
        CommonJsInModule(name) => (
            format!("it uses `{name}` in a file that Node takes for an ES module"),
            "use `import` and `export` alone, or make it a .cjs file with no `import.meta`",
        ),
        ModuleInCommonJs => (
            "it uses `import` or `export` in a file that Node takes for CommonJS".to_owned(),
            "set \"type\": \"module\" in package.json, or make it an .mjs file",
        ),
        TopLevelAwait => (
            "it awaits at the top of a module, and OpenClaw loads plugins synchronously".to_owned(),
            "move the `await` into a function, such as a service's `start`",
        ),
        Throws => ("it always throws here".to_owned(), "remove the `throw`, or put it under a condition"),
        HookUnnamed => (
            "`api.registerHook` throws, as it is given no name".to_owned(),
            "pass `{ name: \"…\" }` as the third argument",
        ),
    };
    at_place(code, failure_code(LoadFailure::Fault(fault)), Some(&fault.place), format!("it will not load: {problem}"))
        .with_help(help)
}

/// For a package whose dependencies are not at hand, so that nobody can tell what they bring.
pub fn doubtful_dev_dependency(code: PluginCode<'_>, package: &str, place: &ArchivedPlace) -> Diagnostic {
    let message =
        format!("it imports `{package}` from its `devDependencies`, so it loads only if a dependency brings that too");
    at_place(code, Code::ImportMissing, Some(place), message).with_help(MOVE_DEPENDENCY).with_level(Level::Warning)
}

/// For a plugin that imports the package, and is not sure to use it while it loads.
pub fn unbuilt_addon(code: PluginCode<'_>, addon: &ArchivedFound<String>) -> Diagnostic {
    let message = format!("it imports `{}`, which cannot work: its native addon was never built", addon.what);
    at_place(code, Code::AddonUnbuilt, Some(&addon.place), message).with_help(REBUILD).with_level(Level::Warning)
}

/// A call of a `register…` method that is dropped, or that throws.
pub fn call_refusal(code: PluginCode<'_>, refusal: Refusal<'_>) -> Diagnostic {
    let Refusal { call, part, flaw, throws } = refusal;
    let (method, text) = (call.what.method.as_str(), call.what.text(part));
    let named = |path: &str| match path.split_once('.') {
        Some((_, key)) => format!("`{key}`"),
        None => format!("{} argument", if path == "0" { "first" } else { "second" }),
    };
    let part_name = Vec::from_iter(part.split('+').map(named)).join(" or ");
    let name = text.map_or("it".to_owned(), |text| format!("`{text}`"));
    let see_the_type = format!("give `{method}` what its type in `openclaw/plugin-sdk` asks for");
    let (problem, help) = match flaw {
        Flaw::Missing | Flaw::Invalid if part == "0.auth" && method == "registerHttpRoute" => (
            "its `auth` is neither \"gateway\" nor \"plugin\"".to_owned(),
            "set `auth` to \"gateway\", or to \"plugin\" if the route checks its callers itself".to_owned(),
        ),
        Flaw::Missing => (format!("its {part_name} is missing or empty"), see_the_type),
        Flaw::Invalid => (format!("its {part_name} is not what the method takes"), see_the_type),
        Flaw::Reserved => (format!("OpenClaw reserves the name {name}"), "choose another name".to_owned()),
        Flaw::Taken(owner) => (
            format!("`{}` has registered {name} before", owner.id()),
            "choose another name, or disable one of the two plugins".to_owned(),
        ),
        Flaw::Undeclared(field) => (
            format!("`{}` does not declare {name}", field.path()),
            "declare it there, in openclaw.plugin.json".to_owned(),
        ),
        Flaw::NotMemory => (
            "it is only for memory plugins".to_owned(),
            "set \"kind\": \"memory\" in the manifest, or remove the call".to_owned(),
        ),
        Flaw::NotBundled => ("it is only for bundled plugins".to_owned(), "remove the call".to_owned()),
    };
    let (label, effect) = match call.what.text("0.name") {
        _ if refusal.fails_load() && !code.release.quirks.may_know_more => {
            (Code::LoadThrows, format!("it will not load: `api.{method}` throws, as"))
        }
        _ if throws => (Code::RegistrationDropped, format!("`api.{method}` throws if it is reached here, as")),
        Some(name) if method == "registerCommand" => {
            (Code::CommandDropped, format!("OpenClaw drops the command `{name}`:"))
        }
        _ => (Code::RegistrationDropped, format!("OpenClaw drops this call of `api.{method}`:")),
    };
    at_place(code, label, Some(&call.place), format!("{effect} {problem}")).with_help(help)
}

/// A name that is `undefined` in a plugin which loads.
pub fn undefined_import(code: PluginCode<'_>, import: &ArchivedHostImport) -> Diagnostic {
    lacking_import(code, import, "it will fail when it uses this").with_level(Level::Warning)
}

fn lacking_import(code: PluginCode<'_>, import: &ArchivedHostImport, effect: &str) -> Diagnostic {
    let (path, sdk) = (import.path.as_str(), &code.release.tables.sdk);
    // The shortest path is the likeliest to be the one that the docs name.
    let home_of = |name: &str| {
        let homes = sdk.iter().filter(|(other, names)| *other != path && names.contains(name));
        homes.map(|(other, _)| other).min_by_key(|other| other.len())
    };
    let moved = |name: &str| Some(format!("{UPDATE}; its author will find `{name}` in `openclaw/{}`", home_of(name)?));
    let (problem, help) = match import.name.as_deref() {
        Some(name) => (format!("`openclaw/{path}` exports no `{name}`"), moved(name)),
        None => {
            let of_module = code.facts.host_imports.iter().filter(|other| other.path == path);
            let help = of_module.filter_map(|other| other.name.as_deref()).find_map(moved);
            (format!("it imports `openclaw/{path}`, which this release does not export"), help)
        }
    };
    at_place(code, failure_code(LoadFailure::HostImport(import)), Some(&import.place), format!("{effect}: {problem}"))
        .with_help(help.unwrap_or_else(|| format!("{UPDATE} to a version that is made for this release")))
}

/// The key that grants a plugin access to the conversation.
pub fn grant_key(id: &str) -> String {
    format!("plugins.entries.{id}.hooks.{CONVERSATION_GRANT}")
}

/// Why the hook never runs, if it does not.
pub fn hook_refusal<'a>(explainer: &Explainer<'a>, code: PluginCode<'a>, hook: &Hook<'a>) -> Option<Diagnostic> {
    let (name, release) = (hook.name, code.release);
    let finding = |label, message: String| at_place(code, label, Some(&hook.call.place), message);
    Some(match hook.refusal? {
        HookRefusal::NotGranted => finding(
            Code::HookNeedsGrant,
            format!("its hook `{name}` does not run until the config allows it to read conversations"),
        )
        .with_help(format!("set {} to true ({WHAT_THE_GRANT_ALLOWS})", grant_key(code.plugin.id()))),
        HookRefusal::Withheld(value) => {
            let withheld_by = dotted(&explainer.locator.pointer_of(value));
            finding(Code::HookNeedsGrant, format!("its hook `{name}` never runs, as {withheld_by} is false"))
                .with_level(Level::Note)
                .with_help(format!("set that key to true if you want it to run ({WHAT_THE_GRANT_ALLOWS})"))
        }
        HookRefusal::NotTyped => finding(
            Code::HookIgnored,
            format!("its hook `{name}` never runs: it cannot be registered with `registerHook`"),
        )
        .with_help(format!("use `api.on(\"{name}\", …)`")),
        HookRefusal::Unknown => {
            let message = if release.quirks.may_know_more {
                format!("cannot tell whether its hook `{name}` runs: OpenClaw {} has no such hook", release.version())
            } else {
                format!("its hook `{name}` never runs: this release has no such hook")
            };
            let help = match near_matches(name, release.tables.hooks.iter()).first() {
                Some(likely) => format!("did you mean `{likely}`?"),
                None => format!("{UPDATE} to a version that is made for this release"),
            };
            // A branch that may not be taken is often the one for an older host.
            let level = if hook.call.what.is_optional { Level::Note } else { Level::Warning };
            finding(Code::HookIgnored, message).with_level(level).with_help(help)
        }
    })
}

/// Why the code does not give the tool `name`.
pub fn tool_refusal(code: PluginCode<'_>, name: &str, refusal: ToolRefusal<'_>) -> Diagnostic {
    match refusal {
        ToolRefusal::Undeclared(call) => {
            let message = format!("OpenClaw drops the tool `{name}`: `contracts.tools` does not declare it");
            at_place(code, Code::ToolUndeclared, Some(&call.place), message).with_help(declare_help(&[name]))
        }
        ToolRefusal::InDroppedCall(call, other) => {
            let message =
                format!("OpenClaw drops the tool `{name}`: its call also names `{other}`, which is undeclared");
            at_place(code, Code::ToolUndeclared, Some(&call.place), message).with_help(declare_help(&[other]))
        }
        ToolRefusal::Incomplete(call, part) => {
            at_place(code, Code::ToolIncomplete, Some(&call.place), format!("OpenClaw drops the tool `{name}`: it has no `{part}`"))
                .with_help("give it a JSON Schema as `parameters` and a function as `execute`; `inputSchema` and `handler` are not read")
        }
        ToolRefusal::NeverRegistered => {
            let message = format!("`contracts.tools` declares `{name}`, and the code never registers it");
            at_place(code, Code::ToolUnregistered, code.facts.entry.place.as_ref(), message)
                .with_help("register it with `api.registerTool`, or take it out of the manifest")
        }
    }
}

/// One finding for all the tools that are dropped as undeclared, at the first of their calls.
pub fn undeclared_tools(code: PluginCode<'_>) -> Option<Diagnostic> {
    let (undeclared, nameless) = (code.undeclared_tools(), code.nameless_dropped_call());
    let names: Vec<_> = undeclared.keys().copied().collect();
    let call = undeclared.values().next().copied().or(nameless)?;
    let what = match names[..] {
        [] => "its tools, whose names are computed".to_owned(),
        [only] if nameless.is_none() => format!("the tool `{only}`"),
        [first, ..] if nameless.is_some() => format!("all its tools, such as `{first}`"),
        [first, ..] => format!("{} tools, such as `{first}`", names.len()),
    };
    let mut help = declare_help(&names);
    if nameless.is_some() && !names.is_empty() {
        help += ", and those whose names are computed";
    }
    let message = format!(
        "OpenClaw drops {what}, as `contracts.tools` lacks {}",
        if names.len() == 1 && nameless.is_none() { "it" } else { "them" }
    );
    Some(at_place(code, Code::ToolUndeclared, Some(&call.place), message).with_help(help))
}

fn declare_help(names: &[&str]) -> String {
    let listed = if names.is_empty() { "their names".to_owned() } else { serde_json::json!(names).to_string() };
    format!("in openclaw.plugin.json, add to `contracts.tools` {listed}")
}

/// Why the command is dropped, if it is.
pub fn command_refusal(code: PluginCode<'_>, command: &ArchivedFound<Option<String>>) -> Option<Diagnostic> {
    let name = command.what.as_deref().filter(|name| !name.is_empty() && !is_command_name(name))?;
    let finding =
        at_place(code, Code::CommandDropped, Some(&command.place), format!("OpenClaw drops the command `{name}`"));
    Some(finding.with_help("start its name with a letter, and use only letters, digits, `-` and `_`"))
}

pub fn cli_command_taken(code: PluginCode<'_>, command: &ArchivedFound<String>, owner: Plugin<'_>) -> Diagnostic {
    let message = format!("OpenClaw drops the command `openclaw {}`, as `{}` has it", command.what, owner.id());
    at_place(code, Code::CommandDropped, Some(&command.place), message).with_help("give the command another name")
}

/// A file of which nothing is known.
pub fn unread_file(code: PluginCode<'_>, unread: &ArchivedFound<String>) -> Diagnostic {
    at_place(code, Code::CodeUnread, Some(&unread.place), format!("this file was not checked: {}", unread.what))
        .with_help(format!(
            "`openclaw plugins inspect {} --runtime` runs the plugin, and shows its faults",
            code.plugin.id()
        ))
}

impl<'a> Explainer<'a> {
    /// A finding about the plugin's code, as a cause. Only a plugin whose code was read has decisions that lead here.
    pub(super) fn code_cause(&self, plugin: Plugin<'a>, finding: impl FnOnce(PluginCode<'a>) -> Diagnostic) -> Cause {
        self.tracer.startup.code_of(plugin).map(finding).map(Cause::from).unwrap_or_default()
    }

    pub(super) fn failure_cause(&self, plugin: Plugin<'a>, failure: LoadFailure<'a>) -> Cause {
        self.code_cause(plugin, |code| load_failure(code, failure))
    }
}
