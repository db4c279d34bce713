//! What a plugin must pass once something calls for it (`passesPluginStartupPolicy`).

use plugplan_codes::Reason;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_release::Field;
use plugplan_openclaw_settings::policy::{PolicyFlag, PolicyFlags, View};
use plugplan_options::Origin;

use crate::enablement::{Enablement, EnablementFacts, OffBecause, OnBecause, veto};
use crate::evaluation::{Evaluation, is_bundled_provider};

/// Why a plugin does not start.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    NotCalled,
    /// Something calls for it, and this rule keeps it off.
    Off(OffBecause),
    /// This reason calls for it and it is enabled, but not by the user's own choice.
    NotChosen(Reason),
}

/// Each kind of call has its own test.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Gate {
    /// The allowlist, unless it is bundled and its channel is requested; then being bundled, or chosen.
    Channel,
    /// The allowlist as written; then being bundled or enabled.
    Harness,
    /// Being bundled, or chosen and in the allowlist as written.
    ConfigPath,
    /// Being bundled, or chosen.
    Speech,
    /// Being enabled, and bundled or chosen, with `compat` discovery.
    Provider,
    /// As for a provider, but a bundled plugin that is off by default passes.
    Worker,
    /// Being enabled, with `compat` discovery.
    AnyEnabled,
    /// Being enabled; a bundled plugin that is off by default passes.
    Decision,
    /// Being chosen, or enabled with a hook policy.
    Hook,
    /// Being enabled, and bundled or chosen.
    Tool,
    /// Being chosen, or bundled and enabled by default.
    Manifest,
    /// Not being denied or switched off.
    Sidecar,
}

impl Gate {
    /// `None` for the reasons that only triggers give.
    fn of(reason: Reason) -> Option<Self> {
        use Reason::*;
        Some(match reason {
            ConfiguredChannel => Self::Channel,
            ConfiguredAgentHarness => Self::Harness,
            ConfigPathHint => Self::ConfigPath,
            ConfiguredSpeechProvider => Self::Speech,
            ConfiguredModelProvider | ConfiguredVoiceProvider | ConfiguredGenerationProvider | TrustedToolPolicy => {
                Self::Provider
            }
            ConfiguredWorkerProvider | ConfiguredStorageProvider => Self::Worker,
            ConfiguredWebSearchProvider | ConfiguredEmbeddingProvider => Self::AnyEnabled,
            ConfiguredDecisionProvider => Self::Decision,
            HookPolicy => Self::Hook,
            ToolContract => Self::Tool,
            StartupHint | ManifestlessFile | MemorySlot | ContextEngineSlot => Self::Manifest,
            MemoryDreamingSidecar => Self::Sidecar,
            CapabilityHint | CommandHint | ProviderHint | AgentHarnessHint | ChannelHint | RouteHint
            | CliCommandOwner | CommandAlias | ProviderOwner | SetupProviderOwner | ChannelOwner | HookOwner
            | CliBackendOwner => {
                return None;
            }
        })
    }
}

#[inline]
pub fn pass(evaluation: &Evaluation<'_>, plugin: Plugin<'_>, reason: Reason) -> Result<(), Obstacle> {
    let Evaluation { policy, channels, .. } = evaluation;
    let gate = Gate::of(reason).ok_or(Obstacle::NotCalled)?;
    let is_bundled = plugin.is_bundled();
    let in_force = policy.flags(View::EffectiveAtStartup, plugin);
    let written = policy.flags(View::WrittenAtStartup, plugin);

    let vetoes = match gate {
        Gate::Manifest => PolicyFlags::empty(),
        Gate::Channel => in_force,
        _ => in_force | written,
    };
    if let Some(because) = veto(policy, vetoes) {
        return Err(Obstacle::Off(because));
    }
    let is_admitted = match gate {
        Gate::Channel => {
            policy.admits(in_force)
                || (is_bundled && plugin.values(Field::Channels).any(|id| channels.written(id).is_requested()))
        }
        Gate::Harness => policy.admits(written),
        Gate::ConfigPath => is_bundled || policy.admits(written),
        _ => true,
    };
    if !is_admitted {
        return Err(Obstacle::Off(OffBecause::NotAllowed));
    }
    if gate == Gate::Sidecar
        || (is_bundled && matches!(gate, Gate::Channel | Gate::Harness | Gate::ConfigPath | Gate::Speech))
    {
        return Ok(());
    }

    let enablement = facts(evaluation, plugin, gate).decide(policy, plugin);
    let because = match enablement {
        Enablement::On(because) => because,
        Enablement::Off(because) => return Err(Obstacle::Off(because)),
    };
    let needs_no_choice = match gate {
        Gate::Harness | Gate::AnyEnabled | Gate::Decision | Gate::Sidecar => true,
        Gate::Hook => written.contains(PolicyFlag::HookPolicy),
        Gate::Manifest => because == OnBecause::BundledDefault,
        Gate::Channel | Gate::ConfigPath | Gate::Speech | Gate::Provider | Gate::Worker | Gate::Tool => is_bundled,
    };
    if needs_no_choice || enablement.is_chosen() { Ok(()) } else { Err(Obstacle::NotChosen(reason)) }
}

#[inline]
fn facts(evaluation: &Evaluation<'_>, plugin: Plugin<'_>, gate: Gate) -> EnablementFacts {
    let mut facts = EnablementFacts::at_startup(&evaluation.policy, plugin);
    facts.is_required = matches!(gate, Gate::Worker | Gate::Decision);
    if matches!(gate, Gate::Provider | Gate::Worker | Gate::AnyEnabled) && is_bundled_provider(plugin) {
        facts.in_force = evaluation.flags_with_compat(plugin);
    }
    // A source checkout's plugin that the build leaves out must be chosen, as one in a workspace must.
    if gate == Gate::Manifest && plugin.is_bundled() && plugin.folder().package.left_out_of_dist {
        facts.origin = Origin::Workspace;
    }
    facts
}
