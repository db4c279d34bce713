use plugplan_codes::{Diagnostic, Level};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Cause, HostInfo, State, Step};

/// What to compare today's plan with. The parts combine, and apply in the order in which they stand here.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct DiffRequest {
    /// Another package folder of the host, as after an upgrade.
    pub host_dir: Option<String>,
    /// A file to read in place of the host's config file.
    pub config: Option<String>,
    /// Config keys to remove, such as `plugins.allow`.
    pub unset: Vec<String>,
    /// Config keys, each with its new value.
    pub set: Map<String, Value>,
    /// Plugin folders to take as installed.
    pub install: Vec<String>,
}

/// How a plan differs from today's.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct DiffAnswer {
    /// What the config uses and, after the change, cannot have.
    pub losses: Vec<Loss>,
    /// The plugins that enter the startup plan.
    pub starts: Vec<Moved>,
    /// The plugins that leave it.
    pub stops: Vec<Moved>,
    /// The other plugins whose state, version, origin or reasons differ.
    pub changes: Vec<Changed>,
    /// What no plugin offers today.
    pub gained: Offerings,
    /// What no plugin would offer any more.
    pub lost: Offerings,
    /// The faults that the change brings, and for which the host would refuse to start.
    pub boot_faults: Vec<Diagnostic>,
    /// The errors and warnings about plugins' code that the change brings, such as imports and hooks that an upgrade breaks.
    pub breaks: Vec<Diagnostic>,
    /// The other errors and warnings that `check` would newly give.
    pub findings: Vec<Diagnostic>,
    /// For an upgrade or a rollback of OpenClaw: what to do, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    /// For an upgrade: the other side's host, and the rules by which it was planned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_host: Option<HostInfo>,
}

impl DiffAnswer {
    /// Whether the change brings a boot fault or another error, or loses something that is in use.
    pub fn breaks_something(&self) -> bool {
        let has_error = self.breaks.iter().chain(&self.findings).any(|finding| finding.level == Level::Error);
        has_error || !self.boot_faults.is_empty() || !self.losses.is_empty()
    }
}

/// A plugin that enters or leaves the startup plan.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Moved {
    /// The plugin's id.
    pub plugin_id: String,
    /// The state afterwards; `unknown` for a plugin that is gone.
    pub state: State,
    /// What decides that state.
    pub cause: Cause,
}

/// A plugin that differs in some other way.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Changed {
    /// The plugin's id.
    pub plugin_id: String,
    /// `None` for a plugin that is new.
    pub before: Option<Side>,
    /// `None` for a plugin that is gone.
    pub after: Option<Side>,
    /// What decides the state afterwards.
    pub cause: Cause,
}

/// A plugin on one side of a comparison.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Side {
    /// What becomes of the plugin.
    pub state: State,
    /// The plugin's version, if it gives one.
    pub version: Option<String>,
    /// Where the plugin was found, such as `bundled`.
    pub origin: String,
    /// The startup reasons, if it starts.
    pub reasons: Vec<String>,
}

/// What users get from plugins, whichever plugin supplies it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Offerings {
    /// The channels that run.
    pub channels: Vec<String>,
    /// The providers that can be used.
    pub providers: Vec<String>,
    /// The tools that are not ruled out.
    pub tools: Vec<String>,
}

/// Something that the config uses, and that no plugin serves.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Loss {
    /// `model`, `channel`, `memory slot`, `context engine`, a kind of provider such as `speech provider`, or
    /// `feature` for what the core uses unasked.
    pub kind: &'static str,
    /// As the config names it.
    pub name: String,
    /// The plugin that would serve it, if one is installed.
    pub plugin_id: Option<String>,
    /// Why it is not served, at the key that uses it.
    pub cause: Cause,
}

impl Loss {
    /// Those of `losses` that are not `known`.
    pub fn newly_in(mut losses: Vec<Self>, known: &[Self]) -> Vec<Self> {
        losses.retain(|loss| known.iter().all(|known| (known.kind, &known.name) != (loss.kind, &loss.name)));
        losses
    }
}
