//! `cost`.

use serde::Serialize;

use super::{Cause, Fix, LastStart};

/// What each plugin adds to a start of OpenClaw's gateway.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CostAnswer {
    /// The plugins that the gateway tries to load, the costliest first.
    pub plugins: Vec<PluginCost>,
    /// Absent where no log tells of one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_start: Option<LastStart>,
}

/// What one plugin adds to a start.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PluginCost {
    /// The plugin's id.
    pub plugin_id: String,
    /// `None` where there is no trace, and the release has no estimate.
    pub milliseconds: Option<u32>,
    /// False where the figure is from the log's trace.
    pub is_estimate: bool,
    /// How many files it and its dependencies have, if an estimate rests on that.
    pub files: Option<usize>,
    /// What in the config uses it. Switching it on is no use of it.
    pub used_by: Option<Cause>,
    /// For a costly plugin that is not used, or does not load: how to keep it from starting.
    pub fix: Option<Fix>,
}
