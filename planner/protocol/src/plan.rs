use plugplan_codes::{Code, Diagnostic, Error};
use plugplan_options::Origin;
use serde::{Deserialize, Serialize};

use super::{Cause, Observation, Observed};

/// An event for which a host loads plugins.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "camelCase", deny_unknown_fields)]
pub enum Trigger {
    /// The host starts.
    Startup,
    /// A model provider is used.
    Provider {
        /// The provider's id.
        provider: String,
    },
    /// A command is run.
    Command {
        /// The command's name.
        command: String,
    },
    /// A channel is used.
    Channel {
        /// The channel's id.
        channel: String,
    },
    /// A route is requested.
    Route {
        /// The route's id.
        route: String,
    },
    /// An agent runtime is used.
    AgentHarness {
        /// The runtime's id.
        runtime: String,
    },
    /// All plugins of one kind are needed.
    Capability {
        /// `provider`, `channel`, `tool` or `hook`.
        capability: String,
    },
    /// The plugins that start because a config path is set.
    ConfigPath {
        /// Only at, above or below this path. `*` matches one segment.
        #[serde(default)]
        path: Option<String>,
    },
    /// Fizz.
    Context {
        /// The context's label.
        context: String,
    },
    /// Channek.
    Event {
        /// Such as `onCommand:ID`.
        event: String,
    },
}

impl Trigger {
    /// The kinds, as the command line spells them.
    pub const KINDS: [&str; 10] = [
        "startup",
        "provider",
        "command",
        "channel",
        "route",
        "agent-harness",
        "capability",
        "config-path",
        "context",
        "event",
    ];

    /// From the words of the command line, such as `provider` and `openai`.
    pub fn from_words(kind: &str, key: Option<&str>) -> Result<Self, Error> {
        let needed = || {
            key.map(str::to_owned)
                .ok_or_else(|| Error::bad_request(format!("the trigger `{kind}` needs a name after it")))
        };
        Ok(match kind.to_ascii_lowercase().replace(['-', '_'], "").as_str() {
            "startup" if key.is_some() => return Err(Error::bad_request("the trigger `startup` takes no name")),
            "startup" => Self::Startup,
            "provider" => Self::Provider { provider: needed()? },
            "command" => Self::Command { command: needed()? },
            "channel" => Self::Channel { channel: needed()? },
            "route" => Self::Route { route: needed()? },
            "agentharness" => Self::AgentHarness { runtime: needed()? },
            "capability" => Self::Capability { capability: needed()? },
            "configpath" => Self::ConfigPath { path: key.map(str::to_owned) },
            "context" => Self::Context { context: needed()? },
            "event" => Self::Event { event: needed()? },
            _ => {
                let error = Error::bad_request(format!("there is no trigger `{kind}`"));
                return Err(error.with_help(format!("the triggers are {}", Self::KINDS.join(", "))));
            }
        })
    }

    /// The inverse of [`Self::from_words`].
    pub fn words(&self) -> (&'static str, Option<&str>) {
        match self {
            Self::Startup => ("startup", None),
            Self::Provider { provider } => ("provider", Some(provider)),
            Self::Command { command } => ("command", Some(command)),
            Self::Channel { channel } => ("channel", Some(channel)),
            Self::Route { route } => ("route", Some(route)),
            Self::AgentHarness { runtime } => ("agent-harness", Some(runtime)),
            Self::Capability { capability } => ("capability", Some(capability)),
            Self::ConfigPath { path } => ("config-path", path.as_deref()),
            Self::Context { context } => ("context", Some(context)),
            Self::Event { event } => ("event", Some(event)),
        }
    }
}

impl std::fmt::Display for Trigger {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.words() {
            (kind, Some(key)) => write!(f, "{kind} {key}"),
            (kind, None) => f.write_str(kind),
        }
    }
}

/// Asks which plugins an event loads.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PlanRequest {
    /// The event.
    pub trigger: Trigger,
    /// Only plugins of this origin.
    #[serde(default)]
    pub origin: Option<Origin>,
    /// Only these plugins.
    #[serde(default)]
    pub only_plugin_ids: Option<Vec<String>>,
    /// Leaves out installed plugins that the config does not choose by name.
    #[serde(default)]
    pub require_explicit_manifest_owner_trust: bool,
    /// Disregards `plugins.allow`.
    #[serde(default)]
    pub allow_restrictive_allowlist_bypass: bool,
    /// Fizz: what only the plugins' code shows.
    #[serde(default)]
    pub observed: Option<Observed>,
}

impl From<Trigger> for PlanRequest {
    fn from(trigger: Trigger) -> Self {
        Self {
            trigger,
            origin: None,
            only_plugin_ids: None,
            require_explicit_manifest_owner_trust: false,
            allow_restrictive_allowlist_bypass: false,
            observed: None,
        }
    }
}

/// The plugins that an event loads.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PlanAnswer {
    /// In the host's order.
    pub plugin_ids: Vec<String>,
    /// One for each of `plugin_ids`.
    pub entries: Vec<PlanEntry>,
    /// OpenClaw's startup: false where the gateway would refuse to start. The plan is then what loads once it can.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub boots: Option<bool>,
    /// OpenClaw's startup: what a true `boots` rests on and could not be checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unchecked: Option<Vec<super::Unchecked>>,
    /// OpenClaw's startup: the ids that auto-enable switched on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auto_enabled: Option<Vec<String>>,
    /// OpenClaw's startup: the old keys that the gateway migrates first. The plan is for the migrated config.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub migrations: Option<Vec<Migration>>,
    /// OpenClaw's startup: the official plugins that the gateway tries to install first. A missing one is not in
    /// `pluginIds`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub installs: Option<Vec<PlannedInstall>>,
    /// OpenClaw's startup: the installed plugins that it tries to fetch again, as they are gone or lack a dependency.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub updates: Vec<PlannedInstall>,
    /// OpenClaw's startup: a note, where the start after the next would enable more plugins.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub later_start: Option<Diagnostic>,
    /// OpenClaw's provider and harness triggers: the owners through `cliBackends`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallbacks: Option<Vec<PlanEntry>>,
    /// Fizz: what follows from the request's `observed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed: Option<Observation>,
}

/// An old key of the config, and what becomes of it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Migration {
    /// The key as it is written, with dots.
    pub from: String,
    /// Where its value goes: `from` itself if the value is rewritten in place, and null if it is dropped.
    pub to: Option<String>,
}

/// One plugin of a plan.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PlanEntry {
    /// The plugin's id.
    pub plugin_id: String,
    /// Where the plugin was found, such as `bundled`.
    pub origin: &'static str,
    /// Every reason for which it is there.
    pub reasons: Vec<Code>,
    /// At startup: what lies behind each reason. The `code` of each is the reason's label.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Cause>,
    /// OpenClaw's startup: false where the gateway will pass over the plugin, or fail to load it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<bool>,
    /// Why it is not imported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
}

impl PlanEntry {
    pub fn new(plugin_id: &str, origin: &'static str, reasons: Vec<Code>) -> Self {
        Self { plugin_id: plugin_id.to_owned(), origin, reasons, evidence: Vec::new(), imported: None, cause: None }
    }
}

impl FromIterator<PlanEntry> for PlanAnswer {
    fn from_iter<I: IntoIterator<Item = PlanEntry>>(entries: I) -> Self {
        let entries: Vec<_> = entries.into_iter().collect();
        Self { plugin_ids: entries.iter().map(|entry| entry.plugin_id.clone()).collect(), entries, ..Self::default() }
    }
}

/// A plugin that the gateway fetches when it starts.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PlannedInstall {
    /// The id that it will have.
    pub plugin_id: String,
    /// Its name on npm.
    pub package: String,
    /// The variable that asks for it, where no key of the config does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// What asks for it.
    pub cause: Cause,
}
