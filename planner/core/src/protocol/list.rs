use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Cause, Registers, State};
use crate::{Code, Diagnostic, Opening};

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ListAnswer {
    /// The admitted plugins.
    pub plugins: Vec<ListedPlugin>,
    /// Covers every rejected or shadowed candidate.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ListedPlugin {
    pub id: String,
    pub origin: &'static str,
    /// Links resolved.
    pub root_dir: String,
    pub enabled: bool,
    pub version: Option<String>,
    pub state: State,
    /// The first startup reason, or else the code of the cause.
    pub reason: Code,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ShowRequest {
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
    #[serde(flatten)]
    pub plugin: ListedPlugin,
    pub name: Option<String>,
    pub description: Option<String>,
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

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct IndexAnswer {
    #[serde(flatten)]
    pub opening: Opening,
    pub plugins: usize,
    pub rejected: usize,
}
