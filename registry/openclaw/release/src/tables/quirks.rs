//! The ways in which the rules of releases differ. The values are under `switches` in each release's tables.

use rkyv::{Archive, Serialize};

/// The switches of one release. A file that lacks one, or has one more, is refused.
#[derive(Debug, Clone, Copy, Archive, Serialize, rkyv::Deserialize, serde::Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Quirks {
    /// The host is newer than our tables, so a key or contract that we do not know may be one that it does.
    #[serde(skip)]
    pub may_know_more: bool,

    // Before the plan.
    /// The gateway migrates a config that it refuses, and starts if that fixes it: `planAutomaticConfigRepair`.
    pub repairs_at_start: bool,
    /// The first read asks the plugins too, so they may migrate keys of the core: `readGuardedGatewayRunConfig`.
    pub repairs_with_plugins: bool,
    /// A fault that only a plugin's schema finds leads to a repair too: `runDoctorConfigPreflight`.
    pub repairs_plugin_faults: bool,
    /// It puts the backup in place of a config that looks damaged: `maybeRecoverSuspiciousConfigRead`.
    pub restores_backup: bool,
    /// A repair forgets which of several agents was marked `default`, and so fails: `applyLegacyDoctorMigrations`.
    pub repair_loses_default_agent: bool,
    /// Any secret in use that does not resolve stops the start. Later it costs only its owner: `setActiveDegradedSecretOwners`.
    pub needs_every_secret: bool,
    /// A channel's block is not checked while its plugin is still to be installed: `inspectPluginMigrationAvailability`.
    pub waits_for_missing_channels: bool,
    /// The gateway installs the official plugins that the config asks for.
    pub installs_at_start: bool,
    /// It fetches a plugin again that lacks a dependency: `collectInstalledPluginMissingRequiredDependencies`.
    pub refetches_broken_installs: bool,
    /// An agent runtime that an installed plugin serves needs no install: `hasAgentHarnessOwners`.
    pub looks_for_runtime_owners: bool,
    /// A broken plugin that the config switches on does not stop the gateway (`deferredPluginIds`).
    pub waits_for_broken_plugins: bool,
    /// Nor does a load path that cannot be read (`configDisposition`).
    pub passes_over_missing_paths: bool,
    /// An error in a manifest or in a package's list of entries counts as that plugin's. Without this it is the
    /// config's, and stops the gateway whatever that says of the plugin.
    pub attributes_manifest_errors: bool,
    /// The gateway stops if it cannot install an official plugin: `runStartupUpgradeConvergence`.
    pub needs_its_installs: bool,
    /// It stops if it cannot open the state database.
    pub needs_state_database: bool,
    /// Sessions must have left their JSON files: `assertSessionStoreMigrationComplete`.
    pub refuses_old_state: bool,
    /// So must the state of workspaces: `assertConfiguredWorkspaceStateReady`.
    pub refuses_old_workspaces: bool,
    /// Only the doctor upgrades an agent's database from before 2026.8: `assertCanonicalAgentPersistenceVersion`.
    pub refuses_old_agent_database: bool,
    /// The start moves them, and the approvals, into the databases itself: `completeDoctorPreflightMigrations`.
    pub migrates_old_state: bool,
    /// An old `.clawdbot` beside `.openclaw` fails the migrations of the start: `autoMigrateLegacyStateDir`.
    pub refuses_two_state_folders: bool,
    /// Only the doctor upgrades a state database that has the first table of audit events: `hasCanonicalAuditEventsSchema`.
    pub refuses_old_audit_table: bool,
    /// The start has SQLite check the whole state database: `assertSqliteIntegrity`.
    pub checks_integrity: bool,
    /// The start opens each agent's database, and refuses a newer one: `preflightOpenClawDatabaseSchemas`.
    pub opens_agent_databases: bool,
    /// It refuses a damaged one too: `assertOpenClawDatabasesReady`.
    pub refuses_damaged_agent_database: bool,
    /// Even that of an agent which the config no longer has, at every start: `canIsolateAgentDatabase`.
    pub needs_every_agent_folder: bool,
    /// On a Node that it does not support, it looks for another: `recoverNodeRuntime`.
    pub finds_another_node: bool,
    /// Of several agents, none gets the heartbeat unless the config chooses one: `collectHeartbeatOwnerWarnings`.
    pub needs_heartbeat_owner: bool,

    // Manifests.
    /// A file that `plugins.load.paths` names needs no manifest (`isManifestlessConfiguredFile`).
    pub admits_lone_files: bool,
    /// No plugin may have the id `node-mcp`.
    pub reserves_an_id: bool,
    /// Each of a package's several entries is a plugin of its own. Without this, the first is the plugin.
    pub splits_entries: bool,
    /// `cliCommands` exists.
    pub has_cli_commands: bool,
    /// `contracts.memoryEmbeddingProviders` still starts a plugin, as `embeddingProviders` does.
    pub has_memory_embedding_providers: bool,
    /// `providerAuthEnvVars` and `channelEnvVars` are still read.
    pub reads_old_variable_maps: bool,
    /// `contracts.storageProviders` exists, and `storage.locations` starts its owners.
    pub has_storage_providers: bool,
    /// `contracts.workerProfileSuggestions` exists.
    pub has_worker_profile_suggestions: bool,
    /// `contracts.decisionProviders` exists.
    pub has_decision_providers: bool,
    /// The picker gives the `capabilities` of a decision model.
    pub reads_decision_capabilities: bool,

    // What starts a plugin.
    /// A lone file in `plugins.load.paths`, with no manifest, starts once it is enabled.
    pub starts_lone_files: bool,
    /// An installed channel plugin that its entry switches on starts with no block for its channel.
    pub starts_enabled_channels: bool,
    /// The provider of memory embeddings starts (`canStartConfiguredMemoryEmbeddingProviderPlugin`).
    pub starts_for_embeddings: bool,
    /// `contracts.trustedToolPolicies` starts an enabled plugin (`canStartTrustedToolPolicyPlugin`).
    pub starts_for_tool_policies: bool,
    /// A trigger can ask for trusted owners only (`hasExplicitActivationPlannerManifestOwnerTrust`).
    pub checks_owner_trust: bool,
    /// `contracts.tools` starts an enabled plugin.
    pub starts_for_tools: bool,
    /// `activation.onConfigPaths` starts plugins that are not bundled too.
    pub starts_any_for_config_path: bool,
    /// A model whose provider is one of a plugin's `cliBackends` starts it.
    pub starts_for_cli_backend: bool,
    /// An agent's `utilityModel` starts its provider.
    pub starts_for_utility_model: bool,
    /// Codex stands in for an OpenAI model only if the whole route suits it. Without this, the provider's URL decides.
    pub checks_codex_route: bool,
    /// A channel starts only if the config asks for it, and some owner of it is willing. Without this, a variable with
    /// the channel's prefix is enough.
    pub channels_need_config: bool,
    /// The default memory plugin starts beside another one unless its dreaming is switched off.
    pub dreams_by_default: bool,

    // What enables one.
    /// Policy ignores letter case, so ids that differ only in it are refused.
    pub folds_ids: bool,
    /// Auto-enable passes over workspace plugins, and does nothing while a path of plugins cannot be read.
    pub auto_enable_skips_workspace_plugins: bool,
    /// Once auto-enable changes anything, the gateway runs on the config as written, with no schema's defaults:
    /// `loadGatewayStartupConfigSnapshot`.
    pub auto_enable_drops_defaults: bool,
    /// Auto-enable looks at channels even when some entry has settings of its own.
    pub always_enables_channels: bool,
    /// The speech provider's plugin is switched on (`resolvePluginIdsForConfiguredSpeechProvider`).
    pub enables_speech: bool,
    /// `talk.realtime` switches its provider's plugin on.
    pub enables_realtime_voice: bool,
    /// `compat` discovery lets a bundled provider past the allowlist at startup and in a listing.
    pub starts_compat_providers: bool,
    /// A bundled plugin that the config denies, switches off or does not allow owns no contract.
    pub policy_hides_bundled_contracts: bool,
    /// At startup, auto-enable sees only the plugins that the config leads to.
    pub narrows_startup_manifests: bool,
    /// `channels.ID.enabled` speaks for every plugin that declares the channel, and `false` switches them off.
    pub channel_switch_follows_manifest: bool,

    // Loading.
    /// An entry with no `register` has its `activate` called (`resolvePluginModuleExport`).
    pub calls_activate: bool,
    /// An installed plugin is copied with all its `dependencies` before it is imported, so it loads only if they are
    /// there, used or not (`capturePluginDependencies`).
    pub copies_plugins: bool,
    /// A path of the SDK that the host lacks is looked for in the plugin's own copy of `openclaw`. Without this, the
    /// host is linked in its place (`linkHost`).
    pub falls_back_on_plugins_sdk: bool,
    pub native_loading: NativeLoading,

    // Tools.
    /// The allowlist of tool discovery takes globs other than `*`.
    pub discovers_tools_by_glob: bool,

    // The log.
    /// Each profile has log files of its own (`resolveDefaultRollingLogFile`).
    pub logs_by_profile: bool,
    /// The gateway notes each start in its database (`recordGatewayBootStart`).
    pub records_starts: bool,
}

/// What follows when Node's own loader refuses a plugin's JavaScript (`tryNativeRequireJavaScriptModule`).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Archive, Serialize, rkyv::Deserialize, serde::Deserialize)]
pub enum NativeLoading {
    /// The plugin is transformed to CommonJS, and tried again.
    FirstTry,
    /// The same, but only where the entry is TypeScript or an import was not found.
    UnlessUnresolved,
    /// The plugin fails.
    Always,
}

impl Quirks {
    /// For a host after the newest known release, until it is learnt. This comes from OpenClaw's docs, and was not compared with a build.
    pub(crate) fn for_later_hosts(self) -> Self {
        Self {
            may_know_more: true,
            has_storage_providers: true,
            has_worker_profile_suggestions: true,
            reads_decision_capabilities: true,
            starts_lone_files: true,
            ..self
        }
    }
}
