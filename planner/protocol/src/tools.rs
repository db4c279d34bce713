use plugplan_codes::Usable;
use serde::{Deserialize, Serialize};

use super::cause::Cause;

/// Asks for OpenClaw's plugin tools, and whether each is usable.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct ToolsRequest {
    /// The allowlist that tool discovery is given.
    pub allow: Option<Vec<String>>,
    /// The denylist that tool discovery is given.
    pub deny: Option<Vec<String>>,
    /// Replaces what the auth store says.
    pub auth_providers: Option<Vec<String>>,
    /// Whose tool policy and logins count. By default, the default agent's.
    pub agent: Option<String>,
    /// Narrows `tools` to these tools, or the tools of these plugins or groups. `*` matches any text.
    pub names: Vec<String>,
}

/// The tools of one agent.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ToolsAnswer {
    /// The runtimes that tool discovery selects.
    pub plugin_ids: Vec<String>,
    /// Usable or not.
    pub tools: Vec<ToolStatus>,
    /// OpenClaw's own tools, and those of MCP servers.
    pub core_tools: Vec<ToolStatus>,
    /// Names that several enabled plugins offer.
    pub conflicts: Vec<ToolConflict>,
}

/// One tool.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ToolStatus {
    /// The tool's name.
    pub name: String,
    /// The plugin's id. Empty for a tool that no plugin gives.
    pub plugin_id: String,
    /// The result of the manifest's signals alone.
    pub signals_pass: bool,
    /// Also takes in enablement and the config's tool policy.
    pub usable: Usable,
    /// What decides `usable`.
    pub cause: Cause,
    /// It is offered only where an allowlist asks for it.
    pub optional: bool,
    /// Its manifest says that a call may be repeated.
    pub replay_safe: bool,
    /// Its manifest says that a call changes something.
    pub side_effecting: bool,
    /// The tool profiles that its manifest puts it in.
    pub profiles: Vec<&'static str>,
}

/// A tool's name that several plugins declare.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ToolConflict {
    /// The tool's name.
    pub name: String,
    /// Those plugins.
    pub plugin_ids: Vec<String>,
    /// The plugin whose tool the agent gets. `None` where none of them wins.
    pub winner: Option<String>,
}
