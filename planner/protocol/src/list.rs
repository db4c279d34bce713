use plugplan_codes::{Code, Diagnostic};
use plugplan_index::Opening;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Cause, Registers, State};

/// The plugins of an installation.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ListAnswer {
    /// The admitted plugins.
    pub plugins: Vec<ListedPlugin>,
    /// Covers every rejected or shadowed candidate.
    pub diagnostics: Vec<Diagnostic>,
}

/// One admitted plugin.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ListedPlugin {
    /// The plugin's id.
    pub id: String,
    /// Where the plugin was found, such as `bundled`.
    pub origin: &'static str,
    /// Links resolved.
    pub root_dir: String,
    /// Whether the host counts it as enabled, which is not the same as starting.
    pub enabled: bool,
    /// The plugin's version, if it gives one.
    pub version: Option<String>,
    /// What becomes of the plugin.
    pub state: State,
    /// The first startup reason, or else the code of the cause.
    pub reason: Code,
}

/// Asks for one plugin as its host reads it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ShowRequest {
    /// The plugin's id.
    pub name: String,
}

impl ShowRequest {
    /// Asks for the plugin that goes by this name.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into() }
    }
}

/// One plugin as its host reads it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ShowAnswer {
    /// Its row of `list`.
    #[serde(flatten)]
    pub plugin: ListedPlugin,
    /// The name that its manifest gives.
    pub name: Option<String>,
    /// From its manifest.
    pub description: Option<String>,
    /// `None` for a plugin with no manifest.
    pub manifest_path: Option<String>,
    /// The file that the host imports.
    pub entry: Option<String>,
    /// What the host keeps of the manifest, by field.
    pub declares: Map<String, Value>,
    /// What the host drops from the manifest.
    pub dropped: Vec<Cause>,
    /// OpenClaw: what its code registers. Absent where that is not read, as for a bundled plugin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registers: Option<Registers>,
}

/// The index, and what opening it took.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct IndexAnswer {
    /// Whether it was stale, and how much was read.
    #[serde(flatten)]
    pub opening: Opening,
    /// How many plugins are admitted.
    pub plugins: usize,
    /// How many candidates are not.
    pub rejected: usize,
}
