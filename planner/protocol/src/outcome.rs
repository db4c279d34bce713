use plugplan_codes::Code;
use serde::{Deserialize, Serialize};

use super::{Event, State};

/// What becomes of every plugin, with no config value in it. Comparisons, the history and the report start from this.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Outcome {
    /// The admitted plugins in the order of ids, then the ids that only blocked candidates have.
    pub plugins: Vec<PluginOutcome>,
}

/// What becomes of one plugin.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PluginOutcome {
    /// The plugin's id.
    pub id: String,
    /// The plugin's version, if it gives one.
    pub version: Option<String>,
    /// Where the plugin was found, such as `bundled`.
    pub origin: String,
    /// What becomes of the plugin.
    pub state: State,
    /// The code and message of the cause that `why` gives.
    pub code: Code,
    /// That cause in words.
    pub message: String,
    /// The startup reasons, if it starts.
    pub reasons: Vec<String>,
    /// The config keys behind those reasons.
    pub keys: Vec<String>,
    /// The events that load it later.
    pub events: Vec<Event>,
    /// The channels that it runs.
    pub channels: Vec<String>,
    /// The providers that it can supply.
    pub providers: Vec<String>,
    /// Its tools that are not ruled out.
    pub tools: Vec<String>,
}
