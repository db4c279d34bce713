//! The lints for one manifest. None depends on the config.

use std::io;
use std::path::Path;

use foldhash::HashMap;
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use plugplan_codes::{Code, Diagnostic, Fault, Level};
use plugplan_openclaw_reader::config::dotted;
use plugplan_openclaw_reader::manifest::{self, ArchivedManifest};
use plugplan_openclaw_reader::{ArchivedFolder, MANIFEST_FILE, Plugin};
use plugplan_openclaw_release::{Field, Release};
use plugplan_openclaw_settings::schema;
use plugplan_text::json::{self, Lenient, Located, Syntax};
use plugplan_text::text;
use serde_json::{Value, json};

use super::keys::Walk;
use super::lint::{Lints, MAX_LINTS, dropped_value};

const BUNDLED_ONLY: [&str; 4] = [
    "/enabledByDefault",
    "/enabledByDefaultOnPlatforms",
    "/nonSecretAuthMarkers",
    "/contracts/embeddedExtensionFactories",
];
/// What OpenClaw takes from an enabled plugin without importing it.
const STATIC_CONTENT: [&str; 3] = ["skills", "mcpServers", "themes"];

/// A folder whose manifest is to be linted.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub folder: &'a ArchivedFolder,
    pub is_bundled: bool,
}

impl<'a> Target<'a> {
    pub fn of(plugin: Plugin<'a>) -> Self {
        Self { folder: plugin.folder(), is_bundled: plugin.is_bundled() }
    }
}

/// What was found in one manifest.
#[derive(Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct ManifestLints {
    findings: Vec<Diagnostic>,
    /// The finding about its activation, if no event and no config would load the plugin.
    if_inert: Option<Diagnostic>,
    if_not_inert: Option<Diagnostic>,
    pub(super) takes_empty_settings: bool,
}

impl ManifestLints {
    pub fn findings(mut self, is_inert: bool) -> Vec<Diagnostic> {
        self.findings.extend(if is_inert { self.if_inert } else { self.if_not_inert });
        self.findings
    }
}

/// `read` gives the file of that name in the plugin's folder.
pub fn lint_manifest(
    target: &Target<'_>,
    release: &Release,
    read: impl FnOnce(&str) -> io::Result<Vec<u8>>,
) -> ManifestLints {
    let Some(file) = target.folder.manifest_file.as_deref() else { return ManifestLints::default() };
    let Ok(bytes) = read(file) else { return ManifestLints::default() };
    let path = Path::new(target.folder.path.as_str()).join(file);
    let is_native = target.folder.manifest_file.as_deref() == Some(MANIFEST_FILE);
    let kept = Some(&target.folder.manifest).filter(|manifest| !manifest.id.is_empty());
    let root = json::parse(&bytes, Syntax::Json5).ok().filter(|root| is_native && root.is_object());
    let (mut findings, mut lints) = (Vec::new(), Lints::default());
    let own_schema = root.as_ref().and_then(|root| root.get("configSchema"));
    let with_no_settings =
        own_schema.filter(|it| schema::shape_fault(it).is_none()).map(|it| schema::violations(it, &json!({})));
    match (kept, &root) {
        (Some(kept), Some(root)) => {
            lint_declarations(root, kept, target, &mut lints);
            lint_sole_values(root, &mut lints);
            lint_schemas(root, &mut lints);
            lint_defaults(root, with_no_settings.as_deref().unwrap_or_default(), &mut lints);
            lint_config_groups(root, &mut lints);
        }
        _ if !is_native => {}
        (Some(_), None) => {
            let message = format!("most lints were skipped: the manifest is nested more than {} deep", json::MAX_DEPTH);
            findings.push(Diagnostic::new(Code::ManifestTooDeep, &path, message));
        }
        // Discovery says nothing of the manifest where it has already found no entry file.
        (None, _) => findings.extend(manifest::read(&bytes, None, release).err().map(|refusal| refusal.in_file(&path))),
    }
    for dropped in kept.iter().flat_map(|kept| kept.dropped.iter()).filter(|dropped| !dropped.expected.is_empty()) {
        lints.push(dropped_value(&dropped.pointer, &dropped.expected));
    }
    if let Some(root) = &root {
        Walk::run(root, kept, release, &mut lints);
    }
    if lints.is_full() {
        let message = format!("only the first {MAX_LINTS} findings in this manifest are listed");
        findings.push(Diagnostic::new(Code::TooManyFindings, &path, message));
    }

    let source = text::decode(&bytes);
    let located = Located::new(&source);
    findings.extend(lints.0.into_iter().map(|lint| lint.in_file(&path, &located)));
    findings.extend(repeated_keys(&located, &path));
    let id = target.folder.id_hint.as_str();
    let [if_inert, if_not_inert] = [true, false]
        .map(|is_inert| Some(activation_lint(root.as_ref()?, kept?, is_inert)?.in_file(&path, &located).about(id)));
    ManifestLints {
        findings: findings.into_iter().map(|finding| finding.about(id)).collect(),
        if_inert,
        if_not_inert,
        takes_empty_settings: with_no_settings.is_some_and(|violations| violations.is_empty()),
    }
}

fn is_filled(value: &Value) -> bool {
    *value == true || !value.items().is_empty() || value.members().next().is_some()
}

fn activation_lint(root: &Value, manifest: &ArchivedManifest, is_inert: bool) -> Option<Fault> {
    const POINTER: &str = "/activation/onStartup";
    let static_content = STATIC_CONTENT.into_iter().find(|key| is_filled(&root[key]));
    let is_deliberate = manifest.on_startup.is_some();
    let help = "set `\"activation\": {\"onStartup\": true}`, or declare the tools, commands, channels or providers";
    let never = |level, rest: &str| {
        let message = format!("no event makes OpenClaw import `{}`{rest}", manifest.id);
        Fault::new(Code::NeverActivated, POINTER, message).with_level(level).with_help(help)
    };
    match (is_inert, static_content) {
        (true, Some(_)) if is_deliberate => None,
        (true, Some(key)) => Some(never(Level::Note, &format!("; only its `{key}` take effect"))),
        (true, None) => Some(never(Level::Warning, ", so its code never runs")),
        // A channel or a slot starts such a plugin.
        (false, _)
            if manifest.is_memory
                || manifest.is_context_engine
                || manifest.values(Field::Channels).next().is_some() =>
        {
            None
        }
        (false, _) if is_deliberate || root.pointer(POINTER).is_some() => None,
        (false, _) => Some(
            Fault::new(Code::NoStartupHint, POINTER, "the manifest has no `activation.onStartup`")
                .with_help("set it to true if the plugin registers hooks, services or routes, and to false otherwise"),
        ),
    }
}

fn lint_declarations(root: &Value, manifest: &ArchivedManifest, target: &Target<'_>, lints: &mut Lints) {
    let id = manifest.id.as_str();
    if text::fold(id) != id {
        let message =
            "its id has capital letters, so at startup OpenClaw does not find it in plugins.entries or plugins.allow";
        lints.push(Fault::new(Code::IdHasCapitals, "/id", message).with_help(format!("use `{}`", text::fold(id))));
    }
    if target.is_bundled {
        return;
    }
    for pointer in BUNDLED_ONLY.into_iter().filter(|pointer| root.pointer(pointer).is_some_and(is_filled)) {
        let message = format!("`{}` has an effect only in a plugin that is bundled with OpenClaw", dotted(pointer));
        lints.push(Fault::new(Code::BundledOnly, pointer, message));
    }
    for channel in manifest.values(Field::Channels).filter(|channel| manifest.channel_config(channel).is_none()) {
        let message = format!("the channel `{channel}` has no `channelConfigs`, so its settings go unchecked");
        let help =
            format!("add `channelConfigs.{channel}.schema`, a JSON Schema of `channels.{channel}` in the config");
        lints.push(Fault::new(Code::ChannelConfigMissing, "/channels", message).with_help(help));
    }
}

fn lint_sole_values(root: &Value, lints: &mut Lints) {
    for (contract, list) in root["contracts"].members() {
        let Some(legal) = Field::of_contract(contract).and_then(Field::sole_value) else { continue };
        for (at, _) in
            list.items().iter().enumerate().filter(|(_, item)| item.text().is_some_and(|value| value != legal))
        {
            let message = format!("`contracts.{contract}` grants nothing for this value");
            let lint = Fault::new(Code::ContractValueInvalid, format!("/contracts/{contract}/{at}"), message);
            lints.push(lint.with_help(format!("the only value that OpenClaw accepts is `{legal}`")));
        }
    }
}

fn lint_schemas(root: &Value, lints: &mut Lints) {
    let of_channels = root["channelConfigs"].members();
    let of_channels =
        of_channels.map(|(channel, config)| (json::pointer(["channelConfigs", channel, "schema"]), &config["schema"]));
    let all = [("/configSchema".to_owned(), &root["configSchema"])].into_iter().chain(of_channels);
    let faults = all
        .filter(|(_, schema)| schema.is_object())
        .filter_map(|(at, schema)| Some((at, schema::shape_fault(schema)?)));
    for (at, fault) in faults.take(MAX_LINTS) {
        let pointer = at + &fault.pointer;
        let message =
            format!("the gateway will not start once it needs this schema: {} {}", dotted(&pointer), fault.problem);
        lints.push(Fault::new(Code::SchemaInvalid, &pointer, message));
    }
}

/// `violations` are those of empty settings, so any value that one points at is a default.
fn lint_defaults(root: &Value, violations: &[schema::Violation], lints: &mut Lints) {
    for violation in violations.iter().filter(|violation| !violation.pointer.is_empty()) {
        let default = format!("/configSchema{}/default", violation.pointer.replace('/', "/properties/"));
        let pointer = if root.pointer(&default).is_some() { &default } else { "/configSchema" };
        let message = format!(
            "the gateway will not start with this plugin enabled unless the config sets `{}`, as the schema refuses its default: {}",
            dotted(&violation.pointer),
            violation.message
        );
        lints.push(Fault::new(Code::SchemaDefaultInvalid, pointer, message));
    }
}

fn lint_config_groups(root: &Value, lints: &mut Lints) {
    let mut seen = foldhash::HashSet::default();
    let mut listed = root["configGroups"].items().iter().enumerate().flat_map(|(group, members)| {
        members["properties"].items().iter().enumerate().filter_map(move |(at, key)| Some((group, at, key.as_str()?)))
    });
    let is_sound = |key| root["configSchema"]["properties"].get(key).is_some();
    if let Some((group, at, key)) = listed.find(|(_, _, key)| !is_sound(*key) || !seen.insert(*key)) {
        let message =
            format!("OpenClaw drops all of `configGroups`: `{key}` must be a property of `configSchema`, in one group");
        lints.push(Fault::new(Code::ValueDropped, format!("/configGroups/{group}/properties/{at}"), message));
    }
}

/// Each key whose value is lost because a later one has the same name.
fn repeated_keys(located: &Located<'_>, path: &Path) -> Vec<Diagnostic> {
    let (mut repeats, mut pending) = (Vec::new(), Vec::from_iter(located.root()));
    let mut latest = HashMap::default();
    while let Some(node) = pending.pop() {
        match node {
            ast::Value::Array(list) => pending.extend(&list.elements),
            ast::Value::Object(object) => {
                latest.clear();
                for member in &object.properties {
                    let (key, start) = (member.name.as_str(), member.start());
                    repeats.extend(latest.insert(key, start).map(|earlier| (key, earlier, start)));
                    pending.push(&member.value);
                }
            }
            _ => {}
        }
    }
    let finding = |(key, earlier, later)| {
        let message =
            format!("OpenClaw ignores this `{key}`: the one on line {} replaces it", located.position_at(later).line);
        Diagnostic::new(Code::KeyDuplicate, path, message).at(Some(located.position_at(earlier)))
    };
    repeats.into_iter().filter(|(key, ..)| !key.starts_with(['_', '/'])).take(MAX_LINTS).map(finding).collect()
}
