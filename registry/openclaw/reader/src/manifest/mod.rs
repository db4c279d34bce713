//! A manifest as OpenClaw normalizes it, reduced to what planning needs.

mod cursor;
mod decisions;
pub mod form;
mod models;
mod read;
mod refuse;
mod signals;

pub use form::CAPABILITIES;
pub use models::{ArchivedModelCatalog, ModelCatalog};
use plugplan_openclaw_release::Field;
pub(super) use read::activation_only;
pub use read::{MAX_MANIFEST_BYTES, read};
pub use refuse::Refusal;
use rkyv::{Archive, Serialize};
pub use signals::{
    ArchivedAuthSignal, ArchivedConfigSignal, ArchivedModeSignal, ArchivedSignals, Signals, TOOL_PROFILES,
};

#[derive(Archive, Serialize, Default)]
pub struct Manifest {
    pub id: String,
    pub version: Option<String>,
    pub on_startup: Option<bool>,
    /// On this platform.
    pub enabled_by_default: bool,
    pub is_memory: bool,
    pub is_context_engine: bool,
    /// In the order of [`Field`], then as written.
    pub declared: Vec<Declared>,
    /// One for each name in `contracts.tools`.
    pub tools: Vec<Tool>,
    /// The `configSchema` properties whose presence auto-enables a plugin that has tools.
    pub tool_config_keys: Vec<String>,
    pub provider_variables: Vec<Named<Vec<String>>>,
    /// Availability of image, video and music providers, each with the number of its [`Field`].
    pub generators: Vec<(u8, Named<Signals>)>,
    pub channel_configs: Vec<Named<ChannelConfig>>,
    pub models: Option<Box<ModelCatalog>>,
    /// The models that no config may name, each as `provider/model` in lower case.
    pub withdrawn_models: Vec<String>,
    pub decision_models: Vec<DecisionModel>,
    /// Keys under `contracts` that our rules do not know.
    pub other_contracts: Vec<Named<Vec<String>>>,
    /// `configSchema` as JSON, kept only where its defaults can change an answer.
    pub schema_with_defaults: Option<String>,
    /// `setup.requiresRuntime` is `false`, so OpenClaw runs no setup code.
    pub setup_is_static: bool,
    /// The folders that hold its skills, from its own.
    pub skill_folders: Vec<String>,
    pub dropped: Vec<Dropped>,
}

#[derive(Archive, Serialize)]
pub struct Declared {
    pub field: u8,
    pub value: String,
}

#[derive(Archive, Serialize, Clone)]
pub struct Named<T> {
    pub name: String,
    pub value: T,
}

#[derive(Archive, Serialize)]
pub struct Tool {
    pub name: String,
    pub optional: bool,
    pub replay_safe: bool,
    pub side_effecting: bool,
    /// One bit for each of [`TOOL_PROFILES`].
    pub profiles: u8,
    pub signals: Option<Box<Signals>>,
}

#[derive(Archive, Serialize, Default)]
pub struct ChannelConfig {
    pub prefer_over: Vec<String>,
    /// Whether the schema is the manifest's own, not the official catalog's.
    pub has_schema: bool,
    /// Whether the schema gives a default to a key other than `enabled`.
    pub has_defaults: bool,
    pub enabled_default: Option<bool>,
    /// The schema as JSON, kept only where a signal of this plugin reads the channel's block.
    pub schema_with_defaults: Option<String>,
}

#[derive(Archive, Serialize)]
pub struct DecisionModel {
    pub provider: String,
    pub id: String,
    pub name: String,
    /// The valid members of `capabilities` as JSON. Only releases after 2026.9.6 read them.
    pub capabilities: Option<String>,
}

/// A value that OpenClaw drops in silence.
#[derive(Archive, Serialize, Debug, PartialEq, Eq)]
pub struct Dropped {
    /// Its JSON Pointer in the manifest.
    pub pointer: String,
    /// What would have been kept, such as "a list of strings". Empty for a key that OpenClaw does not know.
    pub expected: String,
}

impl Manifest {
    fn declare(&mut self, field: Field, value: impl Into<String>) {
        self.declared.push(Declared { field: field as u8, value: value.into() });
    }

    fn values(&self, field: Field) -> impl Iterator<Item = &str> {
        self.declared
            .iter()
            .filter(move |declared| declared.field == field as u8)
            .map(|declared| declared.value.as_str())
    }
}

impl ArchivedManifest {
    /// The names in one list, trimmed, in the manifest's order and letter case.
    #[inline]
    pub fn values(&self, field: Field) -> impl Iterator<Item = &str> + Clone {
        let from = self.declared.partition_point(|declared| declared.field < field as u8);
        self.declared[from..]
            .iter()
            .take_while(move |declared| declared.field == field as u8)
            .map(|declared| declared.value.as_str())
    }

    /// Every name in every list.
    pub fn declared(&self) -> impl Iterator<Item = (Field, &str)> {
        self.declared.iter().filter_map(|declared| Some((Field::from_repr(declared.field)?, declared.value.as_str())))
    }

    pub fn channel_config(&self, channel: &str) -> Option<&ArchivedChannelConfig> {
        self.channel_configs.iter().find(|config| config.name == channel).map(|config| &config.value)
    }

    /// The variables that `setup.providers` names for `provider`.
    pub fn provider_variables(&self, provider: &str) -> impl Iterator<Item = &str> {
        let listed = self.provider_variables.iter().find(|entry| entry.name == provider);
        listed.into_iter().flat_map(|entry| entry.value.iter().map(|name| name.as_str()))
    }
}
