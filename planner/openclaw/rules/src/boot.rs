//! The faults between a config and its plugins for which the gateway refuses to start
//! (`validateConfigObjectWithPlugins`).

use plugplan_codes::{Code, Diagnostic, Level};
use plugplan_openclaw_reader::{Plugin, ServiceCommand};
use plugplan_openclaw_release::{Field, Quirks, Release};
use plugplan_openclaw_settings::channels::{ChannelBlock, SHARED_SETTINGS};
use plugplan_openclaw_settings::schema::{self, ShapeFault, Violation};
use plugplan_openclaw_settings::secrets::SecretRef;
use plugplan_openclaw_settings::selections::choice::{ModelRef, selected};
use plugplan_openclaw_settings::validate::{Fault, Problem, SecretPlace, shape_faults};
use plugplan_text::json::{self, Lenient};
use plugplan_text::text;
use serde_json::{Value, json};

use super::channels::schema_owner;
use super::enablement::as_written;
use super::evaluation::Evaluation;
use super::plugin_settings::{is_validated, seen_by_validation};

/// A value of the config that names something which no plugin provides.
pub enum UnknownName<'a> {
    MemorySlot(&'a Value),
    /// The channel's block.
    Channel(&'a Value),
    /// With the official package that has the provider, if there is one.
    WebSearch(&'a Value, Option<&'a str>),
    HeartbeatTarget(&'a Value),
    /// With the plugin that withdraws it.
    Model(&'a Value, Plugin<'a>),
}

pub fn unknown_names<'a>(evaluation: &Evaluation<'a>) -> Vec<UnknownName<'a>> {
    // With a load path missing, OpenClaw keeps whatever it cannot check.
    if evaluation.catalog.extras().missed_a_path {
        return Vec::new();
    }
    let mut unknown = Vec::from_iter(unknown_memory_slot(evaluation));
    for (key, block) in evaluation.config["channels"].members() {
        let id = text::trim(key);
        let is_known = id.is_empty()
            || SHARED_SETTINGS.contains(&id)
            || evaluation.catalog.release().is_built_in_channel(id)
            || is_declared(evaluation, Field::Channels, id);
        if !is_known && !is_stale(evaluation, key) {
            unknown.push(UnknownName::Channel(block));
        }
    }
    unknown
        .extend(evaluation.selections.agents.scopes().filter_map(|scope| unknown_heartbeat_target(evaluation, scope)));
    unknown.extend(unknown_web_search(evaluation));
    let by_channel =
        evaluation.config["channels"]["modelByChannel"].members().flat_map(|(_, targets)| targets.members());
    let models = evaluation.selections.models.iter().copied().chain(by_channel.flat_map(|(_, model)| selected(model)));
    unknown.extend(models.filter_map(|model| withdrawn_model(evaluation, model)));
    unknown
}

fn unknown_heartbeat_target<'a>(evaluation: &Evaluation<'a>, agent: &'a Value) -> Option<UnknownName<'a>> {
    let (catalog, written) = (evaluation.catalog, &agent["heartbeat"]["target"]);
    let name = text::fold(written.as_str()?);
    let is_known = matches!(&*name, "owner" | "last" | "none")
        || catalog.release().is_built_in_channel(catalog.release().channel_id(&name))
        || catalog.declaring(Field::Channels, &name).next().is_some();
    (!is_known).then_some(UnknownName::HeartbeatTarget(written))
}

fn withdrawn_model<'a>(evaluation: &Evaluation<'a>, model: ModelRef<'a>) -> Option<UnknownName<'a>> {
    let (provider, id) = model.parts()?;
    let name = format!("{provider}/{}", text::fold(id));
    let catalog = evaluation.catalog;
    let mut owners =
        catalog.declaring(Field::Providers, &provider).chain(catalog.declaring(Field::ProviderAliases, &provider));
    let owner = owners.find(|plugin| plugin.manifest().withdrawn_models.iter().any(|withdrawn| *withdrawn == name))?;
    Some(UnknownName::Model(model.at, owner))
}

/// The faults of the channel blocks that no plugin's schema is asked about. The core knows a built-in channel's shape.
pub fn channel_faults(evaluation: &Evaluation<'_>) -> Vec<Fault> {
    let Evaluation { catalog, policy, channels, .. } = evaluation;
    let tables = catalog.release().tables;
    let mut faults = Vec::new();
    for (key, value) in evaluation.config["channels"].members().filter(|_| !catalog.extras().missed_a_path) {
        let has_schema = |plugin: Plugin<'_>| plugin.manifest().channel_config(key).is_some_and(|own| own.has_schema);
        let is_checked = match channels.get(key) {
            Some(block) => schema_owner(block, policy, catalog).is_some() || awaits_its_plugin(evaluation, block),
            None if catalog.declaring(Field::Channels, &text::fold(key)).any(has_schema) => {
                let problem = Problem::WrongType(&tables.shapes.built_in_channels);
                faults.push(Fault { pointer: json::pointer(["channels", key]), problem });
                true
            }
            None => false,
        };
        if !is_checked && catalog.release().is_built_in_channel(key) {
            faults.extend(shape_faults(&json!({key: value}), "/channels", &tables.shapes.built_in_channels, tables));
        }
    }
    faults
}

/// The gateway tries to install the plugin of a channel that is in use, and leaves the block unchecked until it has
/// (`resolveDeferredChannelConfigWarning`).
fn awaits_its_plugin(evaluation: &Evaluation<'_>, block: &ChannelBlock<'_>) -> bool {
    let catalog = evaluation.catalog;
    catalog.release().quirks.waits_for_missing_channels
        && catalog.declaring(Field::Channels, block.key).next().is_none()
        && is_awaited(evaluation, block.key)
}

/// Whether the config wants the missing plugin with this folded id, and lets it run.
fn is_awaited(evaluation: &Evaluation<'_>, id: &str) -> bool {
    let Evaluation { policy, channels, .. } = evaluation;
    let is_listed = |list: &str| policy.block[list].texts().any(|listed| text::fold(listed) == id);
    let entry = policy.entries.iter().find(|entry| text::fold(entry.key) == id);
    let is_permitted = policy.enabled
        && !is_listed("deny")
        && (!policy.has_allowlist || is_listed("allow"))
        && entry.is_none_or(|entry| entry.enabled != Some(false));
    let channel = channels.written(id);
    is_permitted && (entry.is_some() || (channel.is_filled && channel.enabled != Some(false)))
}

/// An error of discovery that makes the config invalid.
pub struct BrokenPlugin<'a> {
    pub error: Diagnostic,
    /// The value of the config that names the plugin. `None` where the error counts whatever the config says.
    pub named_at: Option<&'a Value>,
}

/// As `createPluginRegistryConfigValidator`.
pub fn broken_plugins<'a>(evaluation: &Evaluation<'a>) -> Vec<BrokenPlugin<'a>> {
    let Evaluation { catalog, policy, selections, .. } = evaluation;
    let quirks = catalog.release().quirks;
    // The plugins are looked at only for a config that has something to check against them.
    if policy.block.is_null() && selections.models.is_empty() {
        return Vec::new();
    }
    let mut broken = Vec::new();
    for error in catalog.diagnostics() {
        if is_error_of_the_config(error.code, quirks) {
            broken.push(BrokenPlugin { error, named_at: None });
        } else if let (Level::Error, Some(id)) = (error.level, error.plugin_id.as_deref().map(text::fold))
            && let Some(at) = mention_of(evaluation, &id)
            && !(quirks.waits_for_broken_plugins && is_awaited(evaluation, &id))
        {
            broken.push(BrokenPlugin { error, named_at: Some(at) });
        }
    }
    broken
}

fn is_error_of_the_config(code: Code, quirks: Quirks) -> bool {
    use Code::*;
    match code {
        LoadPathUnsupported => true,
        LoadPathUnreadable => !quirks.passes_over_missing_paths,
        ManifestMissing
        | ManifestUnsafe
        | ManifestSyntax
        | ManifestNotObject
        | ManifestIdMissing
        | ManifestSchemaMissing
        | ManifestFieldInvalid
        | BundleInvalid
        | PackageEntriesInvalid => !quirks.attributes_manifest_errors,
        _ => false,
    }
}

/// The entry, list item or slot with this folded id.
fn mention_of<'a>(evaluation: &Evaluation<'a>, id: &str) -> Option<&'a Value> {
    let block = evaluation.policy.block;
    if let Some((_, entry)) = block["entries"].members().find(|(key, _)| text::fold(key) == id) {
        return Some(entry);
    }
    let slots = block["slots"].members().map(|(_, holder)| holder);
    let mut names = block["allow"].items().iter().chain(block["deny"].items()).chain(slots);
    names.find(|name| name.text().is_some_and(|name| text::fold(name) == id))
}

/// Whether the host refuses the config as one that a later release wrote.
pub fn is_config_too_new(evaluation: &Evaluation<'_>, host_version: &str) -> bool {
    let process = evaluation.process;
    let consent = process.variable("OPENCLAW_ALLOW_OLDER_BINARY_DESTRUCTIVE_ACTIONS").map(text::fold);
    let is_waived =
        matches!(consent.as_deref(), Some("1" | "true" | "yes")) && !process.has_variable("OPENCLAW_SERVICE_MARKER");
    let writer = evaluation.config["meta"]["lastTouchedVersion"].as_str();
    !is_waived && writer.is_some_and(|writer| Release::is_config_too_new(host_version, writer))
}

/// Whether the command starts the gateway only in a mode that the config does not have (`getGatewayStartGuardErrors`).
pub fn lacks_local_mode(evaluation: &Evaluation<'_>, command: &ServiceCommand, has_config_file: bool) -> bool {
    let is_for_development = command.has("--dev") || evaluation.process.variable("OPENCLAW_PROFILE") == Some("dev");
    let writes_own_config = is_for_development && !has_config_file;
    evaluation.config["gateway"]["mode"] != "local" && !command.has("--allow-unconfigured") && !writes_own_config
}

/// The secrets that the start asks for on behalf of plugins: the tokens of channels and their accounts, and the
/// settings that a manifest marks (`collectChannelConfigAssignments`, `collectPluginConfigAssignments`).
pub fn secret_places<'a>(
    evaluation: &Evaluation<'a>,
    marked_settings: impl Fn(Plugin<'a>) -> Vec<String>,
) -> Vec<SecretPlace<'a>> {
    let Evaluation { catalog, policy, channels, .. } = evaluation;
    let mut places = Vec::new();
    for &ChannelBlock { key: id, value: block, .. } in &channels.blocks {
        if catalog.declaring(Field::Channels, id).next().is_none() || !block["tokenFile"].is_null() {
            continue;
        }
        for key in ["botToken", "token"] {
            places.push((vec!["channels", id], format!("accounts.*.{key}")));
            let mut accounts = block["accounts"].members().map(|(_, account)| account).peekable();
            if accounts.peek().is_none() || accounts.any(|it| it["enabled"] != false && it[key].is_null()) {
                places.push((vec!["channels", id], key.to_owned()));
            }
        }
    }
    for entry in policy.entries.iter().filter(|entry| holds_reference(entry.config)) {
        let plugin = entry.plugin.by_id.map(|number| catalog.plugin(number));
        let paths = plugin.filter(|plugin| as_written(policy, *plugin).is_on()).map(&marked_settings);
        places.extend(
            paths.into_iter().flatten().map(|path| (vec!["plugins", "entries", entry.key], format!("config.{path}"))),
        );
    }
    places
}

fn holds_reference(value: &Value) -> bool {
    let mut children = value.items().iter().chain(value.members().map(|(_, member)| member));
    SecretRef::of(value).is_some() || children.any(holds_reference)
}

fn unknown_memory_slot<'a>(evaluation: &Evaluation<'a>) -> Option<UnknownName<'a>> {
    let (catalog, slot) = (evaluation.catalog, evaluation.policy.memory_slot);
    let id = slot.id.filter(|_| slot.written.is_string())?;
    let is_excused = id == "memory-lancedb" || catalog.release().is_retired_plugin(&text::fold(id));
    (catalog.with_id(id).is_none() && !is_excused).then_some(UnknownName::MemorySlot(slot.written))
}

fn unknown_web_search<'a>(evaluation: &Evaluation<'a>) -> Option<UnknownName<'a>> {
    let written = &evaluation.config["tools"]["web"]["search"]["provider"];
    let id = text::trim(written.as_str()?);
    if is_declared(evaluation, Field::WebSearchProviders, id) {
        return None;
    }
    let official = evaluation.catalog.release().official_declaring(Field::WebSearchProviders, id);
    let is_excused = match official {
        Some(official) => was_installed(evaluation, official.id()) || was_installed(evaluation, id),
        None => is_stale(evaluation, id),
    };
    (!is_excused).then(|| UnknownName::WebSearch(written, official.map(|official| official.package())))
}

/// OpenClaw lets a missing plugin pass where the config or an install record shows that it was once there.
fn was_installed(evaluation: &Evaluation<'_>, id: &str) -> bool {
    let Evaluation { catalog, policy, .. } = evaluation;
    let recorded = catalog.extras().records.iter().map(|record| record.id.as_str());
    let mut traces = policy.block["allow"].texts().chain(policy.entries.iter().map(|entry| entry.key)).chain(recorded);
    traces.any(|trace| text::fold(trace) == text::fold(id))
}

fn is_stale(evaluation: &Evaluation<'_>, id: &str) -> bool {
    evaluation.catalog.with_id(&text::fold(id)).is_none() && was_installed(evaluation, id)
}

fn is_declared(evaluation: &Evaluation<'_>, field: Field, id: &str) -> bool {
    evaluation.catalog.declaring(field, &text::fold(id)).any(|plugin| plugin.values(field).any(|known| known == id))
}

/// Some settings, and the schema in a manifest that they must fit.
pub struct SchemaCheck<'a> {
    pub plugin: Plugin<'a>,
    /// Null where none are written.
    pub settings: &'a Value,
    /// `None` for the plugin's own `config`.
    pub channel: Option<&'a str>,
}

/// What a [`SchemaCheck`] finds.
pub enum SchemaFault {
    BadSchema(ShapeFault),
    BadSettings(Vec<Violation>),
}

/// The checks that the gateway makes for this config.
pub fn schema_checks<'a>(evaluation: &Evaluation<'a>) -> Vec<SchemaCheck<'a>> {
    let Evaluation { catalog, policy, channels, .. } = evaluation;
    if catalog.extras().missed_a_path {
        return Vec::new();
    }
    let is_seen = seen_by_validation(evaluation);
    let mut written = vec![&Value::Null; catalog.len()];
    for entry in policy.entries.iter().filter(|entry| entry.config.is_object()) {
        if let Some(number) = entry.plugin.by_id {
            written[number as usize] = entry.config;
        }
    }
    let mut checks = Vec::new();
    for plugin in catalog.in_startup_order().filter(is_seen) {
        // OpenClaw looks a plugin's entry up under its id as declared, so it misses that of an id with a capital.
        let settings = if plugin.id_is_folded() { written[plugin.number as usize] } else { &Value::Null };
        if plugin.folder().bundle.is_none() && is_validated(evaluation, plugin, settings) {
            checks.push(SchemaCheck { plugin, settings, channel: None });
        }
    }
    for block in channels.blocks.iter().filter(|block| block.value.is_object()) {
        if let Some(plugin) = schema_owner(block, policy, catalog) {
            checks.push(SchemaCheck { plugin, settings: block.value, channel: Some(block.key) });
        }
    }
    checks
}

impl SchemaCheck<'_> {
    /// Where the settings stand in the config.
    pub fn settings_pointer(&self) -> String {
        match self.channel {
            Some(channel) => json::pointer(["channels", channel]),
            None => json::pointer(["plugins", "entries", self.plugin.id(), "config"]),
        }
    }

    /// Where the schema stands in the manifest.
    pub fn schema_pointer(&self) -> String {
        match self.channel {
            Some(channel) => json::pointer(["channelConfigs", channel, "schema"]),
            None => json::pointer(["configSchema"]),
        }
    }

    /// `manifest` must hold the schema. It is `None` for a lone file, which takes no settings.
    pub fn judge(&self, manifest: Option<&Value>) -> Option<SchemaFault> {
        let (no_settings, takes_none) = (json!({}), json!({"additionalProperties": false, "properties": {}}));
        let settings = if self.settings.is_object() { self.settings } else { &no_settings };
        let schema = match manifest {
            Some(manifest) => manifest.pointer(&self.schema_pointer())?,
            None => &takes_none,
        };
        if let Some(fault) = schema::shape_fault(schema) {
            return Some(SchemaFault::BadSchema(fault));
        }
        let is_widened = self.channel.is_some() && !self.plugin.is_bundled();
        let violations =
            if is_widened { widened_violations(schema, settings) } else { schema::violations(schema, settings) };
        (!violations.is_empty()).then_some(SchemaFault::BadSettings(violations))
    }
}

/// The core widens an installed channel's schema: it owns `heartbeatVisibility`, and a secret may be a reference.
fn widened_violations(schema: &Value, settings: &Value) -> Vec<Violation> {
    let strip = |block: &mut Value| {
        if let Some(members) = block.as_object_mut() {
            members.shift_remove("heartbeatVisibility");
        }
    };
    let mut settings = settings.clone();
    strip(&mut settings);
    if let Some(Value::Object(accounts)) = settings.get_mut("accounts") {
        accounts.values_mut().for_each(strip);
    }
    let is_reference = |value: &Value| value["source"].is_string() && value["id"].is_string();
    let mut violations = schema::violations(schema, &settings);
    violations.retain(|violation| !settings.pointer(&violation.pointer).is_some_and(is_reference));
    violations
}
