//! One config, read against one catalog. Every plan, explanation and what-if starts here.

use std::cmp::Ordering;

use bitflags::bitflags;
use plugplan_registry::Environment;
use plugplan_registry::openclaw::{Catalog, Field, Fields, Origin, Plugin, version};
use serde_json::Value;

use super::auto_enable::{AutoEnable, Edits};
use super::channels::{AmbientChannel, Channels, ambient_channels};
use super::policy::{Marks, Policy, Standing, Verdict, View, is_trusted, plugin_veto};
use super::wanted::Wanted;

/// The contracts that make a bundled plugin a provider, which `compat` discovery lets past the allowlist.
pub(super) const PROVIDER_CONTRACTS: Fields = Fields::of(&[
    Field::SpeechProviders,
    Field::ExternalAuthProviders,
    Field::EmbeddingProviders,
    Field::MediaUnderstandingProviders,
    Field::TranscriptSourceProviders,
    Field::RealtimeVoiceProviders,
    Field::RealtimeTranscriptionProviders,
    Field::ImageGenerationProviders,
    Field::VideoGenerationProviders,
    Field::MusicGenerationProviders,
    Field::WebFetchProviders,
    Field::WebSearchProviders,
    Field::WorkerProviders,
    Field::UsageProviders,
    Field::MigrationProviders,
]);

/// What the rules need besides the catalog and the config.
#[derive(Clone)]
pub(super) struct Context {
    pub environment: Environment,
    /// The host is newer than our rules, so those documented for later releases apply.
    pub later_rules: bool,
    /// The gateway's `--ambient-channels`.
    pub starts_ambient_channels: bool,
    pub ambient: Vec<AmbientChannel>,
}

impl Context {
    pub fn new(
        catalog: &Catalog,
        environment: Environment,
        host_version: Option<&str>,
        starts_ambient_channels: bool,
    ) -> Self {
        let later_rules = host_version.and_then(version::compared_to_rules) == Some(Ordering::Greater);
        Self { ambient: ambient_channels(catalog, &environment), environment, later_rules, starts_ambient_channels }
    }
}

bitflags! {
    /// How the config in force treats a plugin after startup. Triggers and tool discovery filter by these.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub(super) struct Access: u8 {
        /// Plugins are on, and this one is neither denied nor switched off.
        const UNVETOED = 1;
        /// The allowlist is empty or names it.
        const ADMITTED = 1 << 1;
        const TRUSTED = 1 << 2;
        const ENABLED = 1 << 3;
        /// It may own a contract. A bundled plugin may, even while it is not enabled.
        const AVAILABLE = 1 << 4;
    }
}

pub(super) struct Evaluation<'a> {
    pub catalog: &'a Catalog,
    pub config: &'a Value,
    pub context: &'a Context,
    pub policy: Policy<'a>,
    pub channels: Channels<'a>,
    pub wanted: Wanted<'a>,
    pub edits: Edits<'a>,
}

impl<'a> Evaluation<'a> {
    pub fn new(catalog: &'a Catalog, config: &'a Value, context: &'a Context) -> Self {
        let mut policy = Policy::read(config, catalog);
        let mut channels = Channels::read(config, &policy, catalog);
        let wanted = Wanted::read(config, &policy, context);
        let auto_enable = AutoEnable { catalog, config, policy: &policy, channels: &channels, wanted: &wanted };
        let mut edits = auto_enable.run(&context.ambient);
        if !context.ambient.is_empty() && !context.starts_ambient_channels {
            edits = auto_enable.run(&[]).after(edits);
        }
        policy.apply(&edits, catalog);
        channels.apply(&edits, &mut policy, catalog);
        Self { catalog, config, context, policy, channels, wanted, edits }
    }

    pub fn is_bundled_provider(plugin: Plugin<'_>) -> bool {
        plugin.is_bundled()
            && (plugin.fields().has(Field::Providers) || !plugin.fields().among(PROVIDER_CONTRACTS).is_empty())
    }

    /// The standing, with the allowlist waived for a bundled provider under `compat` discovery.
    #[inline]
    pub fn with_compat(&self, plugin: Plugin<'_>, standing: Standing) -> Standing {
        let is_waived = self.catalog.extras().state.compat_discovery && Self::is_bundled_provider(plugin);
        Standing { marks: if is_waived { standing.marks | Marks::ALLOWED } else { standing.marks }, ..standing }
    }

    /// The rule behind `enabled` in a listing.
    #[inline]
    pub fn verdict(&self, plugin: Plugin<'_>) -> Verdict {
        self.policy.verdict(plugin, self.with_compat(plugin, self.policy.standing(View::Effective, plugin)))
    }

    /// What keeps the plugin from owning a contract. `plugins.enabled` is left to each contract's own rules.
    #[inline]
    pub fn unavailable(&self, plugin: Plugin<'_>) -> Option<Verdict> {
        let marks = self.policy.marks(View::Effective, plugin);
        let runs_a_channel = || {
            plugin.is_bundled()
                && plugin.fields().has(Field::Channels)
                && plugin.values(Field::Channels).any(|id| self.channels.effective(id).is_explicit())
        };
        plugin_veto(marks)
            .or_else(|| (!self.policy.admits(marks) && !runs_a_channel()).then_some(Verdict::NotAllowed))
            .or_else(|| (!plugin.is_bundled()).then(|| self.verdict(plugin)).filter(|verdict| !verdict.is_enabled()))
    }

    /// The loader skips a memory plugin that does not hold the memory slot, unless it is also a context engine.
    pub fn loses_memory_slot(&self, plugin: Plugin<'_>) -> bool {
        plugin.manifest().is_memory
            && !plugin.manifest().is_context_engine
            && self.policy.memory_slot != Some(plugin.id())
    }

    pub fn access(&self, plugin: Plugin<'_>) -> Access {
        let marks = self.policy.marks(View::Effective, plugin);
        let mut access = Access::empty();
        access.set(Access::UNVETOED, self.policy.veto(marks).is_none());
        access.set(Access::ADMITTED, self.policy.admits(marks));
        access.set(Access::TRUSTED, matches!(plugin.origin(), Origin::Bundled | Origin::Config) || is_trusted(marks));
        access.set(Access::ENABLED, self.verdict(plugin).is_enabled());
        access.set(Access::AVAILABLE, self.unavailable(plugin).is_none());
        access
    }

    /// The ids that auto-enable switched on, without repeats.
    pub fn auto_enabled(&self) -> Vec<&'a str> {
        let mut ids: Vec<_> = self.edits.met.iter().map(|demand| demand.id).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}
