//! What each release of OpenClaw keeps in its code rather than in manifests.
//!
//! `fixtures/openclaw/tables/write.mjs` writes the JSON files in this folder from an installed package, and the crate's
//! `build.rs` compiles them into the arrays that the types here index.

mod old_keys;
mod rule;
mod shape;
mod storage;

pub use generated::*;
pub use old_keys::{Fate, OldKey, OldKeys, Step};
pub use rule::{ConfigRule, ObjectRule, Rule, TextRule};
pub use shape::{Form, Literal, Object, Shape, Size};
pub use storage::{List, Rows, TableItem, Text, Words};

mod generated {
    use std::ops::Bound;

    use super::ConfigRule::*;
    use super::ObjectRule::*;
    use super::TextRule::*;
    use super::*;
    use crate::{NativeLoading, Quirks, Release};

    include!(concat!(env!("OUT_DIR"), "/tables.rs"));
}

/// The tables of one release.
#[derive(Debug)]
pub struct Tables {
    /// Such as `2026.9.6`.
    pub release: &'static str,
    /// The newest schema of the state database that it opens.
    pub state_schema: u32,
    /// The same for an agent's database.
    pub agent_schema: u32,

    /// The channels that the config may name with no plugin installed for them.
    pub built_in_channels: Words,
    /// The channels whose schema in the core fills an empty block with defaults.
    pub channels_with_defaults: Words,
    /// Every channel that the core knows by name, with its other names.
    pub channel_aliases: Rows,
    /// By channel, the variables that count as a sign that it is set up.
    pub channel_variables: Rows,

    /// Old plugin ids that policy still takes, each with the id that it stands for.
    pub plugin_id_aliases: Rows,
    /// Plugins that are gone, and that a config may still name.
    pub retired_plugin_ids: Words,

    /// By id, the package of each official plugin that is not bundled. The next eight have the same keys.
    pub official_packages: Rows,
    /// Its channel.
    pub official_channels: Rows,
    /// The channel for which the catalog has a schema, then the plugins that it is preferred over.
    pub official_channel_configs: Rows,
    /// Its contracts, as `key:name`.
    pub official_contracts: Rows,
    /// Its model providers, and their other names.
    pub official_providers: Rows,
    /// The variables that hold those providers' keys.
    pub official_provider_variables: Rows,
    /// Its web search providers.
    pub official_search_providers: Rows,
    /// The variables that hold those providers' keys.
    pub official_search_variables: Rows,
    /// The same for its web fetch providers.
    pub official_fetch_variables: Rows,

    /// The `provider/model` of an agent for which the config chooses none.
    pub default_model: &'static str,
    /// The model providers that need no `baseUrl` or `models` in the config.
    pub built_in_providers: Words,
    /// The `api` values that a manifest's model catalog may use.
    pub catalog_apis: Words,
    /// The model APIs that the core speaks with no plugin.
    pub core_apis: Words,
    /// OpenAI models that only an API key reaches.
    pub openai_api_key_only_models: Words,
    /// OpenAI models that only a subscription reaches.
    pub openai_subscription_only_models: Words,
    /// OpenAI models that either reaches.
    pub openai_dual_route_models: Words,
    /// Each `provider/model` that a migration renames, with its new name. One name stands for a family of Claude.
    pub renamed_models: Rows,

    /// The core's own slash commands, without the slash.
    pub chat_commands: Words,

    /// The tools in the core's catalog.
    pub core_tools: Words,
    /// Those that the core builds before it asks plugins for theirs.
    pub reserved_tools: Words,
    /// The tools of a sandboxed agent, unless `tools.sandbox.tools.allow` is set.
    pub sandbox_allows: Words,
    /// The tools that a sandboxed agent gets only if a list asks for them, unless `tools.sandbox.tools.deny` is set.
    pub sandbox_denies: Words,
    /// The tools that each `tools.profile` and each `group:` name stands for.
    pub tool_sets: Rows,
    /// Names that tool policy takes for others, each with the name that it stands for.
    pub tool_aliases: Rows,

    /// The hooks that a plugin may register.
    pub hooks: Words,
    /// Those that need `hooks.allowConversationAccess`.
    pub conversation_hooks: Words,
    /// Those that `hooks.allowPromptInjection` governs.
    pub prompt_hooks: Words,
    /// The members of the API that `register` is given, under `api`, and those of some of its members, by path.
    pub api_members: Rows,
    /// The members that throw unless the plugin is bundled or an official install.
    pub trusted_methods: Words,
    /// By method of the API, the calls that it refuses. The rules' `code::registrations` describes the form.
    pub registration_rules: Rows,
    /// Each module that the package exports, such as `plugin-sdk/core`, with the names in it.
    pub sdk: Rows,

    /// Variables that neither the config's `env` nor the working folder's `.env` may set. A final `*` marks a prefix.
    pub dangerous_variables: Words,
    /// Further variables that the working folder's `.env` may not set. `*` marks a prefix, a suffix or an inner part.
    pub protected_variables: Words,
    /// Values that the gateway refuses as its token.
    pub placeholder_tokens: Words,
    /// Values that the gateway refuses as its password.
    pub placeholder_passwords: Words,

    /// The whole config, less what plugins and channels check themselves.
    pub config_shape: Shape,
    /// An object with a key for each built-in channel.
    pub built_in_channels_shape: Shape,
    /// One member of the old `plugins.installs`.
    pub install_record_shape: Shape,
    /// The keys that move or go, deepest first. Empty where the gateway migrates nothing.
    pub old_keys: List<OldKeys>,
    /// The migrations that are more than that.
    pub steps: List<Step>,
}

/// The tables of exactly that release.
pub fn of(release: &str) -> Option<&'static Tables> {
    KNOWN.iter().map(|known| known.tables).find(|tables| tables.release == release)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_inherits_what_its_file_leaves_out_and_loses_what_it_marks_as_gone() {
        let has_key = |release: &str, key: &str| of(release).unwrap().config_shape.member(key).is_some();
        assert!(has_key("2026.7.35", "audio") && !has_key("2026.9.6", "audio"));
        assert!(has_key("2026.9.6", "tts") && !has_key("2026.7.35", "tts"));
        for tables in KNOWN.iter().map(|known| known.tables) {
            assert!(tables.tool_sets.get("group:web").unwrap().contains("web_search"), "{}", tables.release);
            assert_eq!(tables.tool_aliases.first("bash"), Some("exec"));
        }
    }
}
