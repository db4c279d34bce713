//! What a release does with the keys of earlier ones.

use rkyv::{Archive, Serialize};

use super::lists::{OwnedWords, Shared};
use super::shape::OwnedShape;

/// The old keys of one object in the config.
#[derive(Debug, Archive, Serialize)]
#[rkyv(archived = OldKeys)]
pub struct OwnedOldKeys {
    /// The keys that lead to the object. `*` is any key, and `[]` any item.
    pub path: OwnedWords,
    /// Of several for one key, the first that fits its value applies.
    pub keys: Shared<Vec<OwnedOldKey>>,
}

/// A key that a migration takes away.
///
/// Its targets are written as file paths are, from the object that holds the key: `a/b`, `../a` or `/a`. In a target,
/// `$` is the old key's own name. A target that is set already keeps its value.
#[derive(Debug, Archive, Serialize)]
#[rkyv(archived = OldKey)]
pub struct OwnedOldKey {
    /// `*` for any key.
    pub key: String,
    /// The values that are old. `None` for all.
    pub when: Option<Shared<OwnedShape>>,
    pub fate: OwnedFate,
    /// Targets that get a fixed value, each with that value as JSON.
    pub sets: Vec<(String, String)>,
    /// How many of the objects around the key go with it, if it leaves them empty.
    pub prunes: u8,
}

/// What becomes of an old key's value.
#[derive(Debug, Archive, Serialize)]
#[rkyv(archived = Fate)]
pub enum OwnedFate {
    Dropped,
    Moved(String),
    /// Moved; and where an object is there already, that gains the keys which it lacks.
    Merged(String),
    /// It arrives in another form, such as milliseconds for seconds. No plan reads such a value.
    Converted(String),
}

/// A migration that no list of keys can state. Each names its function in OpenClaw.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Archive, Serialize, rkyv::Deserialize, serde::Deserialize)]
pub enum Step {
    /// Every read keys the agents by id and spells out the `default` mark: `migratePersistedImplicitMainRoster`.
    RosterOnRead,
    /// Every read drops the old context limits of agents and providers: `migrateLegacyContextBudgetConfig`.
    ContextBudgetOnRead,
    /// Every read drops GitHub Copilot's `discovery.enabled`: `removeLegacyCopilotDiscovery`.
    CopilotDiscoveryOnRead,
    /// Every read drops `plugins.installs`: `stripShippedPluginInstallConfigRecords`.
    InstallsDroppedOnRead,
    /// `plugins.installs` moves into the state database: `importShippedPluginInstallConfigForDoctor`.
    InstallRecords,
    /// With no model chosen, the first of `models.providers` becomes the primary one: `materializeUtilityModelSeparation`.
    ImplicitModel,
    /// The keys of `agents.defaults.models` become `modelPolicy.allow`: `materializeModelPolicyAllowlist`.
    ModelAllowlist,
    /// A profile that hides a configured tool which `allow` names gives way: `addProfileConfiguredSectionGrants`.
    ProfileGrants,
    /// An agent's `agentRuntime` moves to its models: `preserveLegacyWholeAgentRuntimePolicy`.
    AgentRuntime,
    /// The Codex providers become `openai`: `migrateLegacyOpenAICodexProvider`.
    CodexProvider,
    /// Retired ids in `plugins.allow`, `deny` and `slots` are replaced: `rewritePluginIdList`.
    PluginIds,
    /// `security` and `ask` become `tools.exec.mode`: `migrateExecMode`.
    ExecMode,
    /// The models of each kind of media join `tools.media.models`: `consolidateMediaCapabilityConfig`.
    MediaModels,
    /// Renamed tools are replaced in every tool policy: `migrateLegacyToolNamePolicies`.
    ToolNames,
    /// `alsoAllow` joins the `allow` beside it, where that changes no grant: `profileDoesNotNeedExtras`.
    AlsoAllow,
    /// What is no host name leaves the egress proxy's lists: `isValidExactHostname`.
    EgressHosts,
    /// An `agents.list` with odd or repeated ids is keyed too: `migrateAgentEntries`.
    AgentList,
    /// Several agents with no default get `ownership: "explicit"`: `LEGACY_CONFIG_MIGRATIONS_RUNTIME_ENTRIES`.
    Ownership,
    /// Among such agents, `main` becomes the system agent: `resolveMissingLegacySystemAgent`.
    SystemAgent,
}
