//! What each release of OpenClaw keeps in its code rather than in manifests.
//!
//! The learner gives a release as JSON, and [`compile`] turns that into an rkyv archive, which is read in place. Each type
//! that starts with `Owned` is what is archived, and the one without that word is what the rules read. `build.rs` uses
//! this module too, so it depends on nothing else of the crate.

mod compile;
mod lists;
mod old_keys;
mod quirks;
mod rule;
mod shape;

pub use compile::compile;
pub use lists::{ArchivedShared, Rows, Words};
use lists::{OwnedRows, OwnedWords};
pub use old_keys::{Fate, OldKey, OldKeys, Step};
pub use quirks::{NativeLoading, Quirks};
use rkyv::{Archive, Serialize};
pub use rule::{ConfigRule, ObjectRule, Rule, TextRule};
pub use shape::{Form, Literal, Object, OwnedShape, Shape, Shapes, Size};

/// The tables of one release.
#[derive(Archive, Serialize, serde::Deserialize)]
#[rkyv(archived = Tables)]
#[serde(rename_all = "camelCase")]
pub struct OwnedTables {
    /// Such as `2026.9.6`.
    pub release: String,
    /// The newest schema of the state database that it opens.
    pub state_schema: u32,
    /// The same for an agent's database.
    pub agent_schema: u32,

    /// The channels that the config may name with no plugin installed for them.
    pub built_in_channels: OwnedWords,
    /// The channels whose schema in the core fills an empty block with defaults.
    pub channels_with_defaults: OwnedWords,
    /// Every channel that the core knows by name, with its other names.
    pub channel_aliases: OwnedRows,
    /// By channel, the variables that count as a sign that it is set up.
    pub channel_variables: OwnedRows,

    /// The keys whose faults make it refuse a manifest.
    pub checked_keys: OwnedWords,
    /// Old plugin ids that policy still takes, each with the id that it stands for.
    pub plugin_id_aliases: OwnedRows,
    /// Plugins that are gone, and that a config may still name.
    pub retired_plugin_ids: OwnedWords,

    /// By id, the package of each official plugin that is not bundled. The next eight have the same keys.
    pub official_packages: OwnedRows,
    /// Its channel.
    pub official_channels: OwnedRows,
    /// The channel for which the catalog has a schema, then the plugins that it is preferred over.
    pub official_channel_configs: OwnedRows,
    /// Its contracts, as `key:name`.
    pub official_contracts: OwnedRows,
    /// Its model providers, and their other names.
    pub official_providers: OwnedRows,
    /// The variables that hold those providers' keys.
    pub official_provider_variables: OwnedRows,
    /// Its web search providers.
    pub official_search_providers: OwnedRows,
    /// The variables that hold those providers' keys.
    pub official_search_variables: OwnedRows,
    /// The same for its web fetch providers.
    pub official_fetch_variables: OwnedRows,

    /// The `provider/model` of an agent for which the config chooses none.
    pub default_model: String,
    /// The model providers that need no `baseUrl` or `models` in the config.
    pub built_in_providers: OwnedWords,
    /// The `api` values that a manifest's model catalog may use.
    pub catalog_apis: OwnedWords,
    /// The model APIs that the core speaks with no plugin.
    pub core_apis: OwnedWords,
    /// OpenAI models that only an API key reaches.
    pub openai_api_key_only_models: OwnedWords,
    /// OpenAI models that only a subscription reaches.
    pub openai_subscription_only_models: OwnedWords,
    /// OpenAI models that either reaches.
    pub openai_dual_route_models: OwnedWords,
    /// Each `provider/model` that a migration renames, with its new name. One name stands for a family of Claude.
    pub renamed_models: OwnedRows,

    /// The core's own slash commands, without the slash.
    pub chat_commands: OwnedWords,

    /// The tools in the core's catalog.
    pub core_tools: OwnedWords,
    /// Those that the core builds before it asks plugins for theirs.
    pub reserved_tools: OwnedWords,
    /// The tools of a sandboxed agent, unless `tools.sandbox.tools.allow` is set.
    pub sandbox_allows: OwnedWords,
    /// The tools that a sandboxed agent gets only if a list asks for them, unless `tools.sandbox.tools.deny` is set.
    pub sandbox_denies: OwnedWords,
    /// The tools that each `tools.profile` and each `group:` name stands for.
    pub tool_sets: OwnedRows,
    /// Names that tool policy takes for others, each with the name that it stands for.
    pub tool_aliases: OwnedRows,

    /// The hooks that a plugin may register.
    pub hooks: OwnedWords,
    /// Those that need `hooks.allowConversationAccess`.
    pub conversation_hooks: OwnedWords,
    /// Those that `hooks.allowPromptInjection` governs.
    pub prompt_hooks: OwnedWords,
    /// The members of the API that `register` is given, under `api`, and those of some of its members, by path.
    pub api_members: OwnedRows,
    /// The members that throw unless the plugin is bundled or an official install.
    pub trusted_methods: OwnedWords,
    /// By method of the API, the calls that it refuses. The rules' `code::registrations` describes the form.
    pub registration_rules: OwnedRows,
    /// Each module that the package exports, such as `plugin-sdk/core`, with the names in it.
    pub sdk: OwnedRows,

    /// Variables that neither the config's `env` nor the working folder's `.env` may set. A final `*` marks a prefix.
    pub dangerous_variables: OwnedWords,
    /// Further variables that the working folder's `.env` may not set. `*` marks a prefix, a suffix or an inner part.
    pub protected_variables: OwnedWords,
    /// Values that the gateway refuses as its token.
    pub placeholder_tokens: OwnedWords,
    /// Values that the gateway refuses as its password.
    pub placeholder_passwords: OwnedWords,

    #[serde(deserialize_with = "compile::shapes")]
    pub shapes: shape::OwnedShapes,
    /// The keys that move or go, deepest first. Empty where the gateway migrates nothing.
    #[serde(deserialize_with = "compile::old_keys")]
    pub old_keys: Vec<old_keys::OwnedOldKeys>,
    /// The migrations that are more than that.
    steps: Vec<Step>,
    pub(crate) switches: Quirks,
    /// `None` for a release that is built in.
    pub learning: Option<OwnedLearning>,
}

/// How far a release could be learnt on the user's machine.
#[derive(Archive, Serialize, serde::Deserialize)]
#[rkyv(archived = Learning)]
#[serde(rename_all = "camelCase")]
pub struct OwnedLearning {
    /// Differs each time that the release is learnt.
    pub mark: String,
    /// The known release that gave whatever was not learnt.
    pub nearest: String,
    /// The tables and switches whose probe failed.
    pub not_learnt: OwnedWords,
    /// The dotted keys of the config that the host checks in a new way, which no rule stands for. `*` is any key or item.
    pub new_checks: OwnedWords,
    /// The trial installations for which our answers are not the host's.
    pub disagreements: OwnedWords,
}

impl Tables {
    /// In the order in which they are made.
    pub fn steps(&self) -> impl Iterator<Item = Step> {
        self.steps.iter().map(owned)
    }

    pub fn has_step(&self, step: Step) -> bool {
        self.steps().any(|own| own == step)
    }
}

impl std::fmt::Debug for Tables {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "the tables of {}", self.release)
    }
}

/// A copy of a small archived value.
pub fn owned<T>(archived: &impl rkyv::Deserialize<T, rkyv::rancor::Strategy<(), rkyv::rancor::Infallible>>) -> T {
    rkyv::rancor::ResultExt::always_ok(rkyv::api::deserialize_using(archived, &mut ()))
}
