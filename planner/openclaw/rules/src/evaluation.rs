//! One config, read against one catalog and auto-enabled. Every plan, explanation and what-if starts here.

use enumset::{EnumSet, EnumSetType, enum_set};
use plugplan_openclaw_reader::{Catalog, Plugin};
use plugplan_openclaw_release::{Field, Fields, Quirks};
use plugplan_openclaw_settings::channels::Channels;
use plugplan_openclaw_settings::policy::{Policy, PolicyFlag, PolicyFlags, View, is_trusted};
use plugplan_openclaw_settings::process::GatewayProcess;
use plugplan_openclaw_settings::selections::Selections;
use plugplan_options::Origin;
use serde_json::Value;

use super::auto_enable::{AutoEdits, AutoEnable};
use super::channels;
use super::enablement::{Enablement, EnablementFacts, OffBecause, as_written, own_veto, veto};

/// The lists that make a bundled plugin a provider (`isBundledProviderCompatPlugin`).
pub const PROVIDER_FIELDS: Fields = enum_set!(
    Field::Providers
        | Field::SpeechProviders
        | Field::ExternalAuthProviders
        | Field::EmbeddingProviders
        | Field::MediaUnderstandingProviders
        | Field::TranscriptSourceProviders
        | Field::RealtimeVoiceProviders
        | Field::RealtimeTranscriptionProviders
        | Field::ImageGenerationProviders
        | Field::VideoGenerationProviders
        | Field::MusicGenerationProviders
        | Field::WebFetchProviders
        | Field::WebSearchProviders
        | Field::WorkerProviders
        | Field::UsageProviders
        | Field::MigrationProviders
);

/// One test that a plugin passes under the config in force. Triggers and tool discovery filter by these.
#[derive(Debug, EnumSetType)]
pub enum Access {
    /// Plugins are on, and this one is neither denied nor switched off.
    NotVetoed,
    /// The allowlist is empty or names it.
    Admitted,
    Trusted,
    Enabled,
    /// It may own a contract. A bundled plugin may, even while it is not enabled.
    Available,
}

pub struct Evaluation<'a> {
    pub catalog: &'a Catalog,
    pub config: &'a Value,
    pub process: &'a GatewayProcess,
    pub policy: Policy<'a>,
    pub channels: Channels<'a>,
    pub selections: Selections<'a>,
    pub auto_edits: AutoEdits<'a>,
    compat_discovery: bool,
}

impl<'a> Evaluation<'a> {
    pub fn new(catalog: &'a Catalog, config: &'a Value, process: &'a GatewayProcess) -> Self {
        let mut policy = Policy::read(config, catalog);
        let mut channels = Channels::read(config);
        let selections = Selections::read(config, &policy, process, catalog.release());
        let auto_edits =
            AutoEnable { catalog, config, policy: &policy, channels: &channels, selections: &selections }.run(process);
        if auto_edits.keep_defaults(catalog) {
            channels::fill_defaults(&mut channels, &policy, catalog);
        }
        auto_edits.apply(&mut policy, &mut channels, catalog);
        channels::switch_plugins(&channels, &mut policy, catalog);
        let compat_discovery = catalog.extras().state.compat_discovery;
        Self { catalog, config, process, policy, channels, selections, auto_edits, compat_discovery }
    }

    /// The same once `compat` discovery is stored.
    pub fn with_compat_discovery(self) -> Self {
        Self { compat_discovery: true, ..self }
    }

    #[inline]
    pub fn quirks(&self) -> &'static Quirks {
        &self.catalog.release().quirks
    }

    /// `compat` discovery lets a bundled provider past the allowlist.
    #[inline]
    pub fn has_compat_discovery(&self) -> bool {
        self.compat_discovery
    }

    /// The flags in force, with the allowlist waived for a bundled provider under `compat` discovery.
    #[inline]
    pub fn flags_with_compat(&self, plugin: Plugin<'_>) -> PolicyFlags {
        let flags = self.policy.flags(View::Effective, plugin);
        if self.has_compat_discovery() && self.quirks().starts_compat_providers && is_bundled_provider(plugin) {
            flags | PolicyFlag::Allowed
        } else {
            flags
        }
    }

    /// `isInstalledPluginEnabled`. Where an older gateway cannot narrow its index, it keeps the one from before
    /// auto-enable, in which a plugin is off that has only since joined the allowlist.
    fn is_listed_as_enabled(&self, plugin: Plugin<'_>) -> bool {
        let Self { catalog, config, policy, channels, selections, .. } = self;
        let enablement = self.enablement(plugin);
        let is_off_in_index = || {
            self.quirks().narrows_startup_manifests
                && !as_written(policy, plugin).is_on()
                && !AutoEnable { catalog, config, policy, channels, selections }.narrows_index()
        };
        enablement.is_on() && (enablement.is_chosen() || !is_off_in_index())
    }

    /// Whether the plugin is enabled under the config in force.
    #[inline]
    pub fn enablement(&self, plugin: Plugin<'_>) -> Enablement {
        let facts = EnablementFacts::in_view(&self.policy, View::Effective, plugin);
        EnablementFacts { in_force: self.flags_with_compat(plugin), ..facts }.decide(&self.policy, plugin)
    }

    /// What keeps the plugin from owning a contract (`isManifestPluginAvailableForControlPlane`). `plugins.enabled` is
    /// left to each contract's own rules.
    #[inline]
    pub fn unavailable(&self, plugin: Plugin<'_>) -> Option<OffBecause> {
        let unless_bundled = || if plugin.is_bundled() { None } else { self.enablement(plugin).off_because() };
        if !self.quirks().policy_hides_bundled_contracts {
            return unless_bundled();
        }
        let flags = self.policy.flags(View::Effective, plugin);
        if let Some(because) = own_veto(flags) {
            return Some(because);
        }
        let runs_a_channel = || {
            plugin.is_bundled()
                && plugin.fields().contains(Field::Channels)
                && plugin.values(Field::Channels).any(|id| self.channels.effective(id).is_requested())
        };
        if !self.policy.admits(flags) && !runs_a_channel() {
            return Some(OffBecause::NotAllowed);
        }
        unless_bundled()
    }

    pub fn access(&self, plugin: Plugin<'_>) -> EnumSet<Access> {
        let flags = self.policy.flags(View::Effective, plugin);
        let tests = [
            (Access::NotVetoed, veto(&self.policy, flags).is_none()),
            (Access::Admitted, self.policy.admits(flags)),
            (Access::Trusted, matches!(plugin.origin(), Origin::Bundled | Origin::Config) || is_trusted(flags)),
            (Access::Enabled, self.is_listed_as_enabled(plugin)),
            (Access::Available, self.unavailable(plugin).is_none()),
        ];
        tests.into_iter().filter(|(_, passes)| *passes).map(|(test, _)| test).collect()
    }
}

#[inline]
pub fn is_bundled_provider(plugin: Plugin<'_>) -> bool {
    plugin.is_bundled() && !plugin.fields().is_disjoint(PROVIDER_FIELDS)
}
