use plugplan_codes::{Diagnostic, State};
pub use plugplan_codes::{Edit, Fix};
use serde::{Deserialize, Serialize};

use super::cause::Cause;
use super::last_start::LastStart;
use super::registers::Registers;
use super::tools::ToolStatus;

/// Asks what becomes of one plugin, and how to change that.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct WhyRequest {
    /// A plugin, tool, `/command`, channel, provider, model, skill, package or folder.
    pub name: String,
    /// For a tool: whose tool policy counts.
    #[serde(default)]
    pub agent: Option<String>,
    /// Leaves out what costs more the more plugins there are: the search for fixes, and indirect dependencies.
    #[serde(default)]
    pub brief: bool,
}

impl WhyRequest {
    /// Asks about a plugin, or a tool, command, channel, provider, package or folder.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// What a name was taken for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(into = "String")]
#[strum(serialize_all = "lowercase")]
pub enum NameKind {
    Plugin,
    Tool,
    Command,
    Channel,
    Provider,
    Model,
    Skill,
    Hook,
    Package,
    Folder,
    #[strum(serialize = "core tool")]
    CoreTool,
    #[strum(serialize = "core command")]
    CoreCommand,
    #[strum(serialize = "tool group")]
    ToolGroup,
    #[strum(serialize = "MCP server")]
    McpServer,
    Surface,
    Capability,
    Trigger,
}

impl From<NameKind> for String {
    fn from(kind: NameKind) -> Self {
        kind.to_string()
    }
}

/// Something that loads a plugin after startup.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Event {
    /// A trigger kind such as `command`, or `tool`, or a key under `contracts`.
    pub kind: String,
    /// The command, tool or other id.
    pub key: String,
}

/// What becomes of one plugin, and why.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct WhyAnswer {
    /// As in the request.
    pub name: String,
    /// What the name was taken for.
    pub took_for: Option<NameKind>,
    /// The plugin to which the name leads.
    pub plugin_id: Option<String>,
    /// Where the plugin was found, such as `bundled`.
    pub origin: Option<&'static str>,
    /// Its folder.
    pub root_dir: Option<String>,
    /// False where the host would refuse to start, so that no plugin loads until that is fixed.
    pub boots: bool,
    /// The first fault for which it would.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub boot_fault: Option<Diagnostic>,
    /// The state of the plugin, once the host starts.
    pub state: State,
    /// What decided the state; for a tool that is not usable, what stands in its way.
    pub cause: Cause,
    /// Each step of the decision, from discovery on.
    pub chain: Vec<Cause>,
    /// What auto-enabled the plugin.
    pub auto_enabled_by: Vec<Cause>,
    /// The other copies, each with the rule by which it lost.
    pub copies: Vec<Cause>,
    /// Values that the host drops from the manifest.
    pub dropped: Vec<Cause>,
    /// OpenClaw: what its code registers. Absent where that is not read, as for a bundled plugin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registers: Option<Registers>,
    /// What loads it after startup.
    pub events: Vec<Event>,
    /// The plugins that it requires.
    pub dependencies: Vec<Dependency>,
    /// If the name is a tool's, its row of `tools`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<ToolStatus>,
    /// Other plugins to which the name leads.
    pub also: Vec<String>,
    /// Smallest first.
    pub fixes: Vec<Fix>,
    /// OpenClaw: what the gateway's log says. Absent where none tells of a start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_start: Option<LastStart>,
    /// What the files cannot show.
    pub caveats: Vec<String>,
    /// For an unknown name.
    pub near_matches: Vec<String>,
}

/// A plugin that another requires, directly or through others.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Dependency {
    /// The plugin that is required.
    pub plugin_id: String,
    /// The one that names it.
    pub required_by: String,
    /// What becomes of the required plugin.
    pub status: DependencyStatus,
    /// Whether it is part of a circle of requirements.
    pub in_cycle: bool,
}

/// What becomes of a required plugin.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum DependencyStatus {
    /// It is there when it is needed.
    Met,
    /// It is enabled, and not in the startup plan.
    NotStarted,
    /// It is off.
    Disabled,
    /// It is not installed, or not admitted.
    Missing,
}
