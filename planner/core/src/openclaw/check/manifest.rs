//! The lints for one manifest. None depends on the config.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use plugplan_registry::json::{self, Lenient, Located, Syntax, push_segment};
use plugplan_registry::openclaw::config::dotted;
use plugplan_registry::openclaw::manifest::{self, ArchivedManifest, MAX_MANIFEST_BYTES};
use plugplan_registry::openclaw::{ArchivedFolder, Field, MANIFEST_FILE};
use plugplan_registry::text;
use serde_json::Value;

use super::keys::Walk;
use crate::openclaw::{Installation, schema};
use crate::{Diagnostic, Level};

/// Finding a position takes a pass over a line, and a manifest may be one line with a fault in each of its values.
const MAX_LINTS: usize = 100;

const BUNDLED_ONLY: [&str; 4] = [
    "/enabledByDefault",
    "/enabledByDefaultOnPlatforms",
    "/nonSecretAuthMarkers",
    "/contracts/embeddedExtensionFactories",
];
/// What OpenClaw takes from an enabled plugin without importing it.
const STATIC_CONTENT: [&str; 3] = ["skills", "mcpServers", "themes"];

pub(super) struct Lint {
    pub level: Level,
    pub code: &'static str,
    pub pointer: String,
    pub message: String,
    pub help: Option<String>,
}

impl Lint {
    pub fn new(level: Level, code: &'static str, pointer: &str, message: impl Into<String>) -> Self {
        Self { level, code, pointer: pointer.to_owned(), message: message.into(), help: None }
    }

    pub fn dropped(pointer: &str, expected: &str) -> Self {
        let message = format!("OpenClaw drops `{}`: it must be {expected}", dotted(pointer));
        // An alias works without its `kind`, and several bundled plugins give one that OpenClaw does not know.
        let is_harmless = pointer.starts_with("/commandAliases/") && pointer.ends_with("/kind");
        Self::new(if is_harmless { Level::Note } else { Level::Warning }, "value-dropped", pointer, message)
    }

    fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

#[derive(Default)]
pub(super) struct Lints(Vec<Lint>);

impl Lints {
    /// There is always room for an error.
    pub fn push(&mut self, lint: Lint) {
        if !self.is_full() || lint.level == Level::Error {
            self.0.push(lint);
        }
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= MAX_LINTS
    }
}

/// A folder whose manifest is to be linted.
pub(super) struct Target<'a> {
    pub folder: &'a ArchivedFolder,
    pub is_bundled: bool,
    /// No event and no config that the manifest could name would load its plugin.
    pub is_inert: bool,
}

impl Target<'_> {
    pub fn manifest_path(&self) -> Option<PathBuf> {
        self.folder.manifest_file.as_deref().map(|file| Path::new(self.folder.path.as_str()).join(file))
    }
}

impl Installation {
    pub(super) fn lint_manifest(&self, target: &Target<'_>) -> Vec<Diagnostic> {
        let Some(path) = target.manifest_path() else { return Vec::new() };
        let Ok(bytes) = self.files.read(&path, MAX_MANIFEST_BYTES) else { return Vec::new() };
        let is_native = target.folder.manifest_file.as_deref() == Some(MANIFEST_FILE);
        let kept = Some(&target.folder.manifest).filter(|manifest| !manifest.id.is_empty());
        let mut findings = Vec::new();
        // Discovery says nothing of the manifest where it has already found no entry file.
        if let Some(refusal) = (kept.is_none() && is_native).then(|| manifest::read(&bytes, None).err()).flatten() {
            findings.push(Diagnostic::error(refusal.code, &path, refusal.message).at(refusal.position));
        }
        let mut lints = Lints::default();
        let root = json::parse(&bytes, Syntax::Json5).ok().filter(|root| is_native && root.is_object());
        if is_native && kept.is_some() && root.is_none() {
            let message = format!("most lints were skipped: the manifest is nested more than {} deep", json::MAX_DEPTH);
            findings.push(Diagnostic::warning("manifest-too-deep", &path, message));
        }
        if let Some((root, kept)) = root.as_ref().zip(kept) {
            lint_activation(root, kept, target, &mut lints);
            lint_declarations(root, kept, target, &mut lints);
            lint_schemas(root, &mut lints);
            lint_config_groups(root, &mut lints);
        }
        let dropped = kept.iter().flat_map(|kept| kept.dropped.iter()).filter(|dropped| !dropped.expected.is_empty());
        dropped.for_each(|dropped| lints.push(Lint::dropped(&dropped.pointer, &dropped.expected)));
        root.iter().for_each(|root| Walk::run(root, kept, self.context.later_rules, &mut lints));

        let source = text::decode(&bytes);
        let located = Located::new(&source);
        if lints.is_full() {
            let message = format!("only the first {MAX_LINTS} findings in this manifest are listed");
            findings.push(Diagnostic::warning("too-many-findings", &path, message));
        }
        findings.extend(lints.0.into_iter().map(|Lint { level, code, pointer, message, help }| Diagnostic {
            help,
            ..Diagnostic::new(level, code, &path, message).at(located.position(&pointer))
        }));
        findings.extend(repeated_keys(&located, &path));
        findings.into_iter().map(|finding| finding.about(target.folder.id_hint.as_str())).collect()
    }
}

fn is_filled(value: &Value) -> bool {
    *value == true || !value.items().is_empty() || value.members().next().is_some()
}

fn lint_activation(root: &Value, manifest: &ArchivedManifest, target: &Target<'_>, lints: &mut Lints) {
    const POINTER: &str = "/activation/onStartup";
    let static_content = STATIC_CONTENT.into_iter().find(|key| is_filled(&root[key]));
    let is_deliberate = manifest.on_startup.is_some();
    let help = "set `\"activation\": {\"onStartup\": true}`, or declare the tools, commands, channels or providers";
    let never = |level, rest: &str| {
        let message = format!("no event makes OpenClaw import `{}`{rest}", manifest.id);
        Lint::new(level, "never-activated", POINTER, message).with_help(help)
    };
    match (target.is_inert, static_content) {
        (true, Some(_)) if is_deliberate => {}
        (true, Some(key)) => lints.push(never(Level::Note, &format!("; only its `{key}` take effect"))),
        (true, None) => lints.push(never(Level::Warning, ", so its code never runs")),
        (false, _) if is_deliberate || root.pointer(POINTER).is_some() => {}
        (false, _) => lints.push(
            Lint::new(Level::Note, "no-startup-hint", POINTER, "the manifest has no `activation.onStartup`")
                .with_help("set it to true if the plugin registers hooks, services or routes, and else to false"),
        ),
    }
}

fn lint_declarations(root: &Value, manifest: &ArchivedManifest, target: &Target<'_>, lints: &mut Lints) {
    let id = manifest.id.as_str();
    if text::fold(id) != id {
        let message = "at startup OpenClaw matches no entry or allowlist item to an id with capital letters";
        lints.push(
            Lint::new(Level::Warning, "id-has-capitals", "/id", message).with_help(format!("use `{}`", text::fold(id))),
        );
    }
    if target.is_bundled {
        return;
    }
    for pointer in BUNDLED_ONLY.into_iter().filter(|pointer| root.pointer(pointer).is_some_and(is_filled)) {
        let message = format!("`{}` has an effect only in a plugin that is bundled with OpenClaw", dotted(pointer));
        lints.push(Lint::new(Level::Note, "bundled-only", pointer, message));
    }
    for channel in manifest.values(Field::Channels).filter(|channel| manifest.channel_config(channel).is_none()) {
        let message = format!("the channel `{channel}` has no `channelConfigs`, so its settings go unchecked");
        let help =
            format!("add `channelConfigs.{channel}.schema`, a JSON Schema of `channels.{channel}` in the config");
        lints.push(Lint::new(Level::Warning, "channel-config-missing", "/channels", message).with_help(help));
    }
}

fn lint_schemas(root: &Value, lints: &mut Lints) {
    let of_channels = root["channelConfigs"].members().map(|(channel, config)| {
        let mut pointer = "/channelConfigs".to_owned();
        push_segment(&mut pointer, channel);
        (pointer + "/schema", &config["schema"])
    });
    let all = [("/configSchema".to_owned(), &root["configSchema"])].into_iter().chain(of_channels);
    let faults = all
        .filter(|(_, schema)| schema.is_object())
        .filter_map(|(at, schema)| Some((at, schema::shape_fault(schema)?)));
    for (at, fault) in faults.take(MAX_LINTS) {
        let pointer = at + &fault.pointer;
        let message =
            format!("the gateway will not start once it needs this schema: {} {}", dotted(&pointer), fault.problem);
        lints.push(Lint::new(Level::Error, "schema-invalid", &pointer, message));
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
        lints.push(Lint::new(
            Level::Warning,
            "value-dropped",
            &format!("/configGroups/{group}/properties/{at}"),
            message,
        ));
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
        Diagnostic::warning("key-duplicate", path, message).at(Some(located.position_at(earlier)))
    };
    repeats.into_iter().filter(|(key, ..)| !key.starts_with(['_', '/'])).take(MAX_LINTS).map(finding).collect()
}
