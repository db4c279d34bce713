use serde::{Deserialize, Serialize};

use super::cause::Cause;
use crate::state::Usable;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct ToolsRequest {
    /// The allowlist that tool discovery is given.
    pub allow: Option<Vec<String>>,
    pub deny: Option<Vec<String>>,
    /// Replaces what the auth store says.
    pub auth_providers: Option<Vec<String>>,
    /// Whose tool policy and logins count. By default, the default agent's.
    pub agent: Option<String>,
    /// Narrows `tools` to these tools, or the tools of these plugins. `*` matches any text.
    pub names: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ToolsAnswer {
    /// The runtimes that tool discovery selects.
    pub plugin_ids: Vec<String>,
    pub tools: Vec<ToolStatus>,
    /// Names that several enabled plugins offer.
    pub conflicts: Vec<ToolConflict>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ToolStatus {
    pub name: String,
    pub plugin_id: String,
    /// The result of the manifest's signals alone.
    pub signals_pass: bool,
    pub usable: Usable,
    pub cause: Cause,
    pub optional: bool,
    pub replay_safe: bool,
    pub side_effecting: bool,
    pub profiles: Vec<&'static str>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ToolConflict {
    pub name: String,
    pub plugin_ids: Vec<String>,
    /// The plugin whose tool the agent gets. `None` where none of them wins.
    pub winner: Option<String>,
}
