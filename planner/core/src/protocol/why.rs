use std::path::Path;

use plugplan_registry::json::Position;
use plugplan_registry::paths;
use serde::{Deserialize, Serialize};

use super::ToolStatus;
use crate::Diagnostic;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct WhyRequest {
    /// A plugin id, or a tool, command, channel, provider, package or folder name.
    pub name: String,
    /// For a tool: whose tool policy counts.
    #[serde(default)]
    pub agent: Option<String>,
    /// Leaves out what costs more the more plugins there are: the search for fixes, and indirect dependencies.
    #[serde(default)]
    pub brief: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// In the startup plan, whatever `enabled` says.
    Starts,
    /// Enabled, and loaded by some event.
    OnDemand,
    /// Enabled, yet no event will load it.
    Idle,
    /// Config or a default keeps it off.
    Disabled,
    /// Found, and rejected by discovery.
    Blocked,
    /// Nothing has that name.
    #[default]
    Unknown,
}

impl State {
    pub fn label(self) -> &'static str {
        match self {
            Self::Starts => "starts",
            Self::OnDemand => "on-demand",
            Self::Idle => "idle",
            Self::Disabled => "disabled",
            Self::Blocked => "blocked",
            Self::Unknown => "unknown",
        }
    }
}

/// The rule that decided something, and where its input is written.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Cause {
    pub code: String,
    pub message: String,
    pub path: Option<String>,
    pub line: Option<u32>,
    /// The config key, such as `plugins.deny.0`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The manifest field, such as `activation.onStartup`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
}

impl Cause {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into(), ..Self::default() }
    }

    pub fn at(self, path: &Path, position: Option<Position>) -> Self {
        Self { path: Some(paths::text(path)), line: position.map(|at| at.line), ..self }
    }
}

impl From<Diagnostic> for Cause {
    fn from(diagnostic: Diagnostic) -> Self {
        let Diagnostic { code, message, path, line, .. } = diagnostic;
        Self { code, message, path: Some(path), line, ..Self::default() }
    }
}

/// Something that loads a plugin after startup.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Event {
    /// A trigger kind such as `command`, or `tool`, or a key under `contracts`.
    pub kind: String,
    pub key: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct WhyAnswer {
    pub name: String,
    /// What the name was taken for: `plugin`, `tool`, `command`, `channel`, `provider`, `package` or `folder`.
    pub took_for: Option<&'static str>,
    pub plugin_id: Option<String>,
    pub origin: Option<&'static str>,
    pub root_dir: Option<String>,
    /// The state of the plugin.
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
    pub events: Vec<Event>,
    pub dependencies: Vec<Dependency>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<ToolStatus>,
    /// Other plugins to which the name leads.
    pub also: Vec<String>,
    /// Smallest first.
    pub fixes: Vec<Fix>,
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
    pub plugin_id: String,
    pub required_by: String,
    pub status: DependencyStatus,
    pub in_cycle: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum DependencyStatus {
    Met,
    NotStarted,
    Disabled,
    Missing,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Fix {
    pub description: String,
    /// Empty for a fix that no patch can make.
    pub edits: Vec<Edit>,
    /// The ids that enter the startup plan with this fix.
    pub starts: Vec<String>,
    /// The ids that leave it.
    pub stops: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Edit {
    pub path: String,
    /// A JSON Patch (RFC 6902). A file that does not exist counts as `{}`.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<serde_json::Value>"))]
    pub patch: json_patch::Patch,
}
