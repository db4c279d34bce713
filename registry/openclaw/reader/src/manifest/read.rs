//! From the bytes of `openclaw.plugin.json` to a [`Manifest`].

use std::cell::RefCell;

use plugplan_codes::Code;
use plugplan_openclaw_release::official::OfficialPlugin;
use plugplan_openclaw_release::{Field, RESERVED_PLUGIN_ID, Release};
use plugplan_text::json::Parts::All;
use plugplan_text::json::{self, Lenient, Located, Parts, Syntax};
use plugplan_text::text;
use serde_json::Value;

use super::cursor::Cursor;
use super::form::{CAPABILITIES, INDEXED, KINDS};
use super::refuse::Refusal;
use super::{ChannelConfig, Manifest, Named, decisions, models, refuse, signals};

pub const MAX_MANIFEST_BYTES: u64 = 256 << 10;

const PLATFORMS: [&str; 11] =
    ["aix", "android", "darwin", "freebsd", "haiku", "linux", "openbsd", "sunos", "win32", "cygwin", "netbsd"];
const TOP_LEVEL_LISTS: [Field; 6] = [
    Field::Providers,
    Field::Channels,
    Field::CliBackends,
    Field::LegacyPluginIds,
    Field::AutoEnableProviders,
    Field::RequiresPlugins,
];

/// `official` is the catalog's entry for the package, which adds to its manifest.
pub fn read(bytes: &[u8], official: Option<OfficialPlugin>, release: &Release) -> Result<Manifest, Refusal> {
    let root = json::parse_part(bytes, Syntax::Json5, &INDEXED)?;
    let id = accept(&root, release).map_err(|refusal| {
        let position = Located::new(&text::decode(bytes)).position(&format!("/{}", refusal.key));
        Refusal { position, ..refusal }
    })?;
    let mut manifest = normalize(&root, id, official, release);
    let of_tools = manifest.tools.iter().filter_map(|tool| tool.signals.as_deref());
    let all_signals = of_tools.chain(manifest.generators.iter().map(|(_, provider)| &provider.value));
    let roots = Vec::from_iter(all_signals.flat_map(|signals| &signals.config).map(|signal| &signal.root_path));
    let defaults_matter = manifest.is_memory || !roots.is_empty();
    if defaults_matter && text::decode(bytes).contains("default") || may_be_too_deep(bytes) {
        const SCHEMAS: Parts = Parts::Only(&[("configSchema", All), ("channelConfigs", All)]);
        let whole = json::parse_part(bytes, Syntax::Json5, &SCHEMAS)?;
        manifest.schema_with_defaults = defaults_matter.then(|| whole["configSchema"].to_string());
        for Named { name, value } in &mut manifest.channel_configs {
            let is_read = roots.iter().any(|root| root.split('.').take(2).eq(["channels", name]));
            value.schema_with_defaults = is_read.then(|| whole["channelConfigs"][&*name]["schema"].to_string());
        }
    }
    Ok(manifest)
}

/// Parts that are skipped are not checked for depth, yet a schema that is nested too deep crashes OpenClaw.
/// Nesting shows as brackets that open in a run of text and do not close in it.
fn may_be_too_deep(bytes: &[u8]) -> bool {
    let opened =
        |run: &[u8]| run.iter().map(|byte| i8::from(byte | 0x20 == b'{') - i8::from(byte | 0x20 == b'}')).sum::<i8>();
    let depths = bytes.chunks(64).scan(0, |depth, run| {
        *depth += isize::from(opened(run));
        Some(*depth)
    });
    depths.max() > Some(json::MAX_DEPTH as isize - 64)
}

fn accept<'a>(root: &'a Value, release: &Release) -> Result<&'a str, Refusal> {
    if !root.is_object() {
        return Err(Refusal::field(
            Code::ManifestNotObject,
            "",
            format!("the manifest is {}, not an object", json::type_name(root)),
        ));
    }
    let id = root["id"]
        .text()
        .ok_or_else(|| Refusal::field(Code::ManifestIdMissing, "id", "the manifest needs an `id` string"))?;
    if release.quirks.reserves_an_id && text::fold(id) == RESERVED_PLUGIN_ID {
        return Err(Refusal::field(Code::IdReserved, "id", format!("the id `{id}` belongs to OpenClaw itself")));
    }
    if !root["configSchema"].is_object() {
        let message = "the manifest needs a `configSchema` object, even if it is just {}";
        return Err(Refusal::field(Code::ManifestSchemaMissing, "configSchema", message));
    }
    refuse::check(root, id, &release.tables.checked_keys).map(|()| id)
}

fn normalize(value: &Value, id: &str, official: Option<OfficialPlugin>, release: &Release) -> Manifest {
    let dropped = RefCell::default();
    let root = Cursor::root(value, &dropped);
    let mut manifest =
        Manifest { id: id.to_owned(), version: root.at("version").text().map(str::to_owned), ..Manifest::default() };
    manifest.skill_folders = value["skills"].texts().map(str::to_owned).collect();
    read_defaults(&root, &mut manifest);
    read_activation(&root.at("activation"), &mut manifest);
    read_contracts(&root.at("contracts"), official, &mut manifest);
    read_commands(&root, release, &mut manifest);
    read_setup(&root.at("setup").object(), &mut manifest);
    if release.quirks.reads_old_variable_maps {
        for (id, names) in root.at("providerAuthEnvVars").members() {
            manifest.provider_variables.push(Named { name: id.to_owned(), value: names.strings() });
        }
    }
    let support = root.at("modelSupport").object();
    let lists = TOP_LEVEL_LISTS.map(|field| (field, root.at(field.path())));
    let model_lists =
        [(Field::ModelPrefixes, support.at("modelPrefixes")), (Field::ModelPatterns, support.at("modelPatterns"))];
    for (field, list) in lists.iter().chain(&model_lists) {
        list.texts().for_each(|name| manifest.declare(*field, name));
    }
    read_channels(&root.at("channelConfigs"), official, &mut manifest);
    let switches: Vec<_> =
        manifest.values(Field::Channels).map(|channel| release.channel_id(channel).to_owned()).collect();
    switches.into_iter().for_each(|channel| manifest.declare(Field::ChannelSwitches, channel));
    manifest.decision_models = decisions::read(&root.at("decisionModels"), &manifest);
    if manifest.values(Field::Providers).chain(manifest.values(Field::CliBackends)).next().is_some()
        || value.get("providerAuthAliases").is_some()
    {
        models::read(value, release, &mut manifest);
    }
    manifest.tools = signals::read_tools(&root, &manifest);
    manifest.generators = signals::read_generators(&root, &manifest);
    if !manifest.tools.is_empty() {
        let keys = value["configSchema"]["properties"].members().map(|(key, _)| key);
        manifest.tool_config_keys =
            keys.filter(|key| !["webSearch", "webFetch"].contains(key)).map(str::to_owned).collect();
    }
    manifest.declared.sort_by_key(|declared| declared.field);
    Manifest { dropped: dropped.take(), ..manifest }
}

/// The manifest of a bundle, which can say no more than when to load it. `pointer` leads to its `activation`.
pub fn activation_only(id: String, holder: &Value, pointer: &str, hooks: &[&str]) -> Manifest {
    let dropped = RefCell::default();
    let mut manifest = Manifest { id, version: holder["version"].text().map(str::to_owned), ..Manifest::default() };
    if let Some(activation) = holder.pointer(pointer) {
        read_activation(&Cursor::root(activation, &dropped), &mut manifest);
    }
    hooks.iter().for_each(|hook| manifest.declare(Field::Hooks, *hook));
    manifest.declared.sort_by_key(|declared| declared.field);
    manifest.dropped = dropped.into_inner();
    manifest.dropped.iter_mut().for_each(|dropped| dropped.pointer.insert_str(0, pointer));
    manifest
}

fn this_platform() -> &'static str {
    match std::env::consts::OS {
        "macos" => "darwin",
        "windows" => "win32",
        "solaris" | "illumos" => "sunos",
        other => other,
    }
}

fn read_defaults(root: &Cursor<'_, '_>, manifest: &mut Manifest) {
    let platforms = root.at("enabledByDefaultOnPlatforms");
    let here = platforms.choices(&PLATFORMS).filter(|&platform| PLATFORMS[platform] == this_platform()).count() > 0;
    manifest.enabled_by_default = root.at("enabledByDefault").flag() == Some(true) || here;
    let kind = root.at("kind");
    // Unlike most names, a kind is not trimmed.
    let exact = |kind: Cursor<'_, '_>| {
        kind.expect("memory or context-engine", |value| KINDS.iter().position(|known| value == known))
    };
    let kinds: Vec<_> = match kind.value {
        Some(Value::Array(_)) => kind.items("").filter_map(exact).collect(),
        _ => Vec::from_iter(exact(kind)),
    };
    (manifest.is_memory, manifest.is_context_engine) = (kinds.contains(&0), kinds.contains(&1));
}

fn read_activation(activation: &Cursor<'_, '_>, manifest: &mut Manifest) {
    const LISTS: [Field; 6] = [
        Field::OnCommands,
        Field::OnProviders,
        Field::OnAgentHarnesses,
        Field::OnChannels,
        Field::OnRoutes,
        Field::OnConfigPaths,
    ];
    for (key, value) in activation.members() {
        match (key, LISTS.into_iter().find(|field| field.path().strip_prefix("activation.") == Some(key))) {
            ("onStartup", _) => manifest.on_startup = value.flag(),
            ("onCapabilities", _) => {
                value.choices(&CAPABILITIES).for_each(|at| manifest.declare(Field::OnCapabilities, CAPABILITIES[at]))
            }
            (_, Some(field)) => value.texts().for_each(|name| manifest.declare(field, name)),
            (_, None) => value.drop(""),
        }
    }
}

fn read_contracts(contracts: &Cursor<'_, '_>, official: Option<OfficialPlugin>, manifest: &mut Manifest) {
    for (key, list) in contracts.members() {
        match Field::of_contract(key) {
            Some(field) => list.texts().for_each(|name| manifest.declare(field, name)),
            None => {
                list.drop("");
                let value = list.value.into_iter().flat_map(Value::texts).map(str::to_owned).collect();
                manifest.other_contracts.push(Named { name: key.to_owned(), value });
            }
        }
    }
    let Some(official) = official.filter(|official| official.contracts().next().is_some()) else { return };
    official.contracts().for_each(|(field, name)| manifest.declare(field, name));
    let mut seen = foldhash::HashSet::default();
    manifest.declared.retain(|declared| seen.insert((declared.field, declared.value.clone())));
}

fn read_commands(root: &Cursor<'_, '_>, release: &Release, manifest: &mut Manifest) {
    for alias in root.at("commandAliases").items("a list") {
        let is_object = alias.value.is_some_and(Value::is_object);
        let Some(name) = (if is_object { alias.required("name") } else { alias.text() }) else { continue };
        let command = alias.at("cliCommand").text().unwrap_or(name);
        manifest.declare(Field::CommandAliases, command);
        if command != name {
            manifest.declare(Field::SlashCommands, name);
        }
    }
    fn command_name(command: &Value) -> Option<&str> {
        let name = command["name"].text().filter(|name| name.starts_with(|c: char| c.is_ascii_alphanumeric()))?;
        let is_whole = command["description"].text().is_some() && command["hasSubcommands"].is_boolean();
        (is_whole && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')).then_some(name)
    }
    if !release.knows(Field::CliCommands) {
        return;
    }
    for command in root.at("cliCommands").items("a list") {
        let expected = "an object with a plain `name`, a `description` and `hasSubcommands`";
        command.expect(expected, command_name).into_iter().for_each(|name| manifest.declare(Field::CliCommands, name));
    }
}

fn read_setup(setup: &Cursor<'_, '_>, manifest: &mut Manifest) {
    for provider in setup.at("providers").items("a list") {
        let Some(id) = provider.required("id") else { continue };
        manifest.declare(Field::SetupProviders, id);
        manifest.provider_variables.push(Named { name: id.to_owned(), value: provider.at("envVars").strings() });
    }
    setup.at("cliBackends").texts().for_each(|name| manifest.declare(Field::SetupCliBackends, name));
    manifest.setup_is_static = setup.at("requiresRuntime").flag() == Some(false);
}

fn read_channels(configs: &Cursor<'_, '_>, official: Option<OfficialPlugin>, manifest: &mut Manifest) {
    for (channel, config) in configs.members() {
        let schema = config.expect("an object with a `schema` object", |config| {
            config.get("schema").filter(|schema| schema.is_object())
        });
        let Some(properties) = schema.map(|schema| &schema["properties"]) else { continue };
        let value = ChannelConfig {
            prefer_over: config.at("preferOver").strings(),
            has_schema: true,
            has_defaults: properties
                .members()
                .any(|(key, property)| key != "enabled" && property.get("default").is_some()),
            enabled_default: properties["enabled"]["default"].as_bool(),
            schema_with_defaults: None,
        };
        manifest.channel_configs.push(Named { name: text::trim(channel).to_owned(), value });
    }
    if let Some((channel, preferred_over)) = official.and_then(OfficialPlugin::channel_config) {
        if !manifest.channel_configs.iter().any(|config| config.name == channel) {
            manifest.channel_configs.push(Named { name: channel.to_owned(), value: ChannelConfig::default() });
        }
        for config in manifest
            .channel_configs
            .iter_mut()
            .filter(|config| config.name == channel && config.value.prefer_over.is_empty())
        {
            config.value.prefer_over = preferred_over.clone().map(str::to_owned).collect();
        }
    }
}

#[cfg(test)]
mod tests {
    use plugplan_text::json::Position;

    use super::*;

    #[test]
    fn remembers_what_it_drops() {
        let source = r#"{id: " a ", configSchema: {}, activation: {onStartup: "true", onStartUp: true, onCommands: ["x", 1]},
            contracts: {tools: true}, toolMetadata: {t: {configSignals: [{rootPath: "a"}]}}}"#;
        let manifest = read(source.as_bytes(), None, Release::reference()).unwrap();
        let dropped: Vec<_> =
            manifest.dropped.iter().map(|dropped| format!("{} {}", dropped.pointer, dropped.expected)).collect();
        assert_eq!(
            dropped,
            [
                "/activation/onStartup true or false",
                "/activation/onStartUp ",
                "/activation/onCommands/1 a string that is not blank",
                "/contracts/tools a list of strings",
                "/toolMetadata/t/configSignals/0 a signal with `required`, `requiredAny` or `mode`",
            ]
        );
        assert_eq!((manifest.id.as_str(), manifest.on_startup), ("a", None));
        assert_eq!(manifest.values(Field::OnCommands).collect::<Vec<_>>(), ["x"]);
    }

    #[test]
    fn depth_is_refused_in_the_schema_and_ignored_in_an_unknown_key() {
        let deep = format!("{}{}", "[".repeat(50_000), "]".repeat(50_000));
        let with =
            |members: String| read(format!(r#"{{"id": "a", {members}}}"#).as_bytes(), None, Release::reference());
        assert!(with(format!(r#""configSchema": {{}}, "extra": {deep}"#)).is_ok());
        assert!(
            with(format!(r#""configSchema": {{"enum": {deep}}}"#))
                .is_err_and(|refusal| refusal.message.contains("nested"))
        );
    }

    #[test]
    fn a_refusal_points_at_its_field() {
        let refusal = read(
            b"{\"id\": \"a\", \"configSchema\": {},\n \"categories\": [\"nonsense\"]}",
            None,
            Release::reference(),
        )
        .err()
        .unwrap();
        assert_eq!(
            (refusal.code, refusal.position),
            (Code::ManifestFieldInvalid, Some(Position { line: 2, column: 2 }))
        );
    }
}
