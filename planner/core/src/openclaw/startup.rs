//! Which plugins the gateway imports at startup.
//!
//! Something in the config or the manifest *calls* for a plugin, and each kind of call has its own [`Gate`].

use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::release::{DEFAULT_CONTEXT_ENGINE, DEFAULT_MEMORY_PLUGIN};
use plugplan_registry::openclaw::{Field, Origin, Plugin, PluginNo};
use plugplan_registry::text;
use serde_json::Value;

use super::config_paths::{ConfigPaths, path_segments};
use super::evaluation::Evaluation;
use super::policy::{Marks, Meaning, Standing, Verdict, View, plugin_veto};
use super::schema;
use super::trigger::Entry;
use super::wanted::{Choice, models, selected};
use crate::protocol::{Reason, Reasons};

/// The gateway's startup plan. It borrows from the index.
pub struct StartupPlan<'a> {
    /// In the order in which the gateway imports them.
    pub entries: Vec<Entry<'a>>,
    /// The ids that auto-enable switched on. A built-in channel counts even where its plugin is not installed.
    pub auto_enabled: Vec<&'a str>,
}

/// Something in the config that calls for a plugin.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub plugin: PluginNo,
    pub reason: Reason,
    /// The manifest's list that answers it, if one does.
    pub field: Option<Field>,
    /// Null for a default, or a variable.
    pub at: &'a Value,
}

/// Why a plugin does not start.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Obstacle {
    NotCalled,
    /// This reason calls for it, and this rule keeps it off.
    Off(Reason, Verdict),
    /// This reason calls for it and it is enabled, but not by the user's own choice.
    NotChosen(Reason),
}

/// What a plugin must pass for one kind of call.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Gate {
    Channel,
    /// Both allowlists, as written and in force; then being bundled or enabled.
    Harness,
    /// Being bundled, or chosen.
    ConfigPath,
    /// Being bundled, or chosen, with `compat` discovery.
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
    Open,
}

fn gate(reason: Reason) -> Gate {
    match reason {
        Reason::ConfiguredChannel => Gate::Channel,
        Reason::ConfiguredAgentHarness => Gate::Harness,
        Reason::ConfigPathHint => Gate::ConfigPath,
        Reason::ConfiguredSpeechProvider => Gate::Speech,
        Reason::ConfiguredWorkerProvider | Reason::ConfiguredStorageProvider => Gate::Worker,
        Reason::ConfiguredWebSearchProvider | Reason::ConfiguredEmbeddingProvider => Gate::AnyEnabled,
        Reason::ConfiguredDecisionProvider => Gate::Decision,
        Reason::HookPolicy => Gate::Hook,
        Reason::ToolContract => Gate::Tool,
        Reason::StartupHint | Reason::ManifestlessFile | Reason::MemorySlot | Reason::ContextEngineSlot => {
            Gate::Manifest
        }
        Reason::MemoryDreamingSidecar => Gate::Open,
        _ => Gate::Provider,
    }
}

/// The calls of one config, and what becomes of them.
pub(super) struct Startup<'a, 'e> {
    evaluation: &'e Evaluation<'a>,
    pub calls: Vec<Call<'a>>,
    /// For each plugin, the reasons in `calls`.
    called: Vec<Reasons>,
}

impl<'a, 'e> Startup<'a, 'e> {
    pub fn new(evaluation: &'e Evaluation<'a>) -> Self {
        let mut startup = Self {
            evaluation,
            calls: Vec::with_capacity(16),
            called: vec![Reasons::default(); evaluation.catalog.len()],
        };
        startup.call_channels();
        startup.call_providers();
        startup.call_config_paths();
        startup.call_slots();
        startup
    }

    fn call(&mut self, plugin: Plugin<'_>, reason: Reason, field: Option<Field>, at: &'a Value) {
        let called = &mut self.called[plugin.number as usize];
        if !called.contains(reason) {
            called.insert(reason);
            self.calls.push(Call { plugin: plugin.number, reason, field, at });
        }
    }

    fn call_owners(&mut self, reason: Reason, field: Field, choice: &Choice<'a>) {
        self.evaluation
            .catalog
            .declaring(field, &choice.id)
            .for_each(|plugin| self.call(plugin, reason, Some(field), choice.at));
    }

    /// As [`Self::call_owners`], for the lists that OpenClaw compares without folding them.
    fn call_exact_owners(&mut self, reason: Reason, field: Field, choice: &Choice<'a>) {
        let owners = self
            .evaluation
            .catalog
            .declaring(field, &choice.id)
            .filter(|plugin| plugin.values(field).any(|id| id == choice.id));
        owners.for_each(|plugin| self.call(plugin, reason, Some(field), choice.at));
    }

    fn call_channels(&mut self) {
        let Evaluation { catalog, context, policy, channels, .. } = self.evaluation;
        let in_config =
            channels.blocks.iter().filter(|block| block.effective.is_explicit()).map(|block| (block.key, block.value));
        let ambient = context
            .ambient
            .iter()
            .filter(|channel| context.starts_ambient_channels && channel.is_present(policy, catalog));
        for (key, at) in in_config.chain(ambient.map(|channel| (channel.id.as_str(), &Value::Null))) {
            let id = text::fold(key);
            if !channels.is_off(&id) && channels.has_willing_owner(&id, policy, catalog) {
                self.call_exact_owners(Reason::ConfiguredChannel, Field::Channels, &Choice { id, at });
            }
        }
    }

    fn call_providers(&mut self) {
        let Evaluation { catalog, config, wanted, .. } = self.evaluation;
        for choice in &wanted.harnesses {
            self.call_exact_owners(Reason::ConfiguredAgentHarness, Field::OnAgentHarnesses, choice);
            self.call_exact_owners(Reason::ConfiguredAgentHarness, Field::CliBackends, choice);
        }
        for model in &wanted.chat_models {
            if let Some((id, _)) =
                model.parts().filter(|(provider, id)| models::needs_plugin(provider, id, config, catalog))
            {
                let choice = Choice { id, at: model.at };
                self.call_owners(Reason::ConfiguredModelProvider, Field::Providers, &choice);
                self.call_owners(Reason::ConfiguredModelProvider, Field::CliBackends, &choice);
            }
        }
        for (reason, field, choices) in [
            (Reason::ConfiguredSpeechProvider, Field::SpeechProviders, wanted.speech.as_slice()),
            (Reason::ConfiguredVoiceProvider, Field::RealtimeVoiceProviders, wanted.realtime_voice.as_slice()),
            (Reason::ConfiguredWebSearchProvider, Field::WebSearchProviders, wanted.web_search.as_slice()),
            (Reason::ConfiguredEmbeddingProvider, Field::EmbeddingProviders, &wanted.embeddings),
            (Reason::ConfiguredDecisionProvider, Field::DecisionProviders, &wanted.decisions),
            (Reason::ConfiguredWorkerProvider, Field::WorkerProviders, &wanted.workers),
            (Reason::ConfiguredStorageProvider, Field::StorageProviders, &wanted.storage),
        ] {
            choices.iter().for_each(|choice| self.call_owners(reason, field, choice));
        }
        let (media, voice) = (&wanted.roster.defaults["mediaModels"], &wanted.roster.defaults["voiceModel"]);
        for (reason, field, selector) in [
            (Reason::ConfiguredGenerationProvider, Field::ImageGenerationProviders, &media["image"]),
            (Reason::ConfiguredGenerationProvider, Field::VideoGenerationProviders, &media["video"]),
            (Reason::ConfiguredGenerationProvider, Field::MusicGenerationProviders, &media["music"]),
            (Reason::ConfiguredVoiceProvider, Field::SpeechProviders, voice),
            (Reason::ConfiguredVoiceProvider, Field::RealtimeTranscriptionProviders, voice),
            (Reason::ConfiguredVoiceProvider, Field::RealtimeVoiceProviders, voice),
        ] {
            selected(selector)
                .filter_map(|model| model.provider())
                .for_each(|choice| self.call_owners(reason, field, &choice));
        }
    }

    fn call_config_paths(&mut self) {
        let Evaluation { catalog, config, .. } = self.evaluation;
        let paths = ConfigPaths::of(config);
        for key in paths.keys().chain(["*"]) {
            for plugin in catalog.declaring(Field::OnConfigPaths, &text::fold(key)) {
                let patterns = plugin.values(Field::OnConfigPaths);
                let mut from_here = patterns.filter(|pattern| path_segments(pattern).next() == Some(key));
                if let Some(at) = from_here.find_map(|pattern| paths.find(pattern)) {
                    self.call(plugin, Reason::ConfigPathHint, Some(Field::OnConfigPaths), at);
                }
            }
        }
    }

    fn call_slots(&mut self) {
        let Evaluation { catalog, policy, .. } = self.evaluation;
        let slots = &policy.block["slots"];
        let named = |id: &str| Some(catalog.plugin(Meaning::of(id, catalog).at_startup?));
        let engine = policy.context_slot.filter(|id| *id != DEFAULT_CONTEXT_ENGINE).and_then(named);
        if let Some(engine) =
            engine.filter(|engine| plugin_veto(policy.marks(View::WrittenAtStartup, *engine)).is_none())
        {
            self.call(engine, Reason::ContextEngineSlot, None, &slots["contextEngine"]);
        }
        let is_default = slots["memory"].text().is_none();
        let is_allowed =
            |owner: &Plugin<'_>| !is_default || policy.admits(policy.marks(View::WrittenAtStartup, *owner));
        let Some(owner) =
            policy.memory_slot.and_then(named).filter(|owner| owner.manifest().is_memory && is_allowed(owner))
        else {
            return;
        };
        self.call(owner, Reason::MemorySlot, None, &slots["memory"]);
        if let Some(sidecar) = self.dreaming_sidecar(owner) {
            self.call(sidecar, Reason::MemoryDreamingSidecar, None, &slots["memory"]);
        }
    }

    /// The default memory plugin also starts beside another one, to do its dreaming, enabled or not.
    fn dreaming_sidecar(&self, owner: Plugin<'a>) -> Option<Plugin<'a>> {
        let Evaluation { catalog, policy, .. } = self.evaluation;
        let slot =
            policy.memory_slot.filter(|slot| owner.id() != DEFAULT_MEMORY_PLUGIN && text::fold(slot) == owner.id())?;
        let sidecar = catalog.with_id(DEFAULT_MEMORY_PLUGIN).filter(|sidecar| sidecar.manifest().is_memory)?;
        let written = &policy.block["entries"][slot]["config"];
        let settings =
            (slot == owner.id()).then(|| schema::settings_with_defaults(self.evaluation, owner, written)).flatten();
        let switch = &settings.as_ref().unwrap_or(written)["dreaming"]["enabled"];
        let dreams = *switch != false && switch.text().is_none_or(|word| text::fold(word) != "false");
        (dreams && policy.verdict(owner, policy.startup_standing(owner)).is_enabled()).then_some(sidecar)
    }

    /// Everything that calls for the plugin: the config's calls, and those of its own manifest and entry.
    #[inline]
    pub fn reasons(&self, plugin: Plugin<'_>) -> Reasons {
        let Evaluation { policy, channels, context, .. } = self.evaluation;
        let (mut reasons, fields) = (self.called[plugin.number as usize], plugin.fields());
        let in_force = policy.marks(View::EffectiveAtStartup, plugin);
        let mut add = |reason: Reason, holds: bool| reasons.0 |= u64::from(holds) << reason as u8;
        add(Reason::StartupHint, plugin.on_startup());
        add(Reason::ToolContract, fields.has(Field::Tools));
        add(Reason::TrustedToolPolicy, fields.has(Field::TrustedToolPolicies));
        add(
            Reason::ManifestlessFile,
            context.later_rules && plugin.origin() == Origin::Config && plugin.is_manifestless_file(),
        );
        add(
            Reason::HookPolicy,
            in_force.contains(Marks::HOOK_POLICY)
                || (fields.has(Field::OnCapabilities)
                    && plugin.values(Field::OnCapabilities).any(|kind| kind == "hook")),
        );
        // An installed channel plugin that is switched on starts with no block for its channel.
        add(
            Reason::ConfiguredChannel,
            in_force.contains(Marks::ON)
                && !plugin.is_bundled()
                && plugin.values(Field::Channels).any(|id| !channels.is_off(&text::fold(id))),
        );
        reasons
    }

    /// The reasons for which the plugin starts.
    #[inline]
    pub fn decide(&self, plugin: Plugin<'_>) -> Result<Reasons, Obstacle> {
        let called = self.reasons(plugin);
        // A channel plugin that cannot run its channel does not start for any other reason either.
        if called.contains(Reason::ConfiguredChannel) {
            self.pass(plugin, Reason::ConfiguredChannel)?;
        }
        let (mut passed, mut obstacle) = (Reasons::default(), None);
        for reason in called.iter() {
            match self.pass(plugin, reason) {
                Ok(()) => passed.insert(reason),
                Err(found) => obstacle = obstacle.or(Some(found)),
            }
        }
        if passed.is_empty() { Err(obstacle.unwrap_or(Obstacle::NotCalled)) } else { Ok(passed) }
    }

    #[inline]
    fn pass(&self, plugin: Plugin<'_>, reason: Reason) -> Result<(), Obstacle> {
        let Evaluation { policy, channels, .. } = self.evaluation;
        let (gate, is_bundled) = (gate(reason), plugin.is_bundled());
        let (in_force, written) =
            (policy.marks(View::EffectiveAtStartup, plugin), policy.marks(View::WrittenAtStartup, plugin));
        let vetoes = match gate {
            Gate::Manifest => Marks::empty(),
            Gate::Channel => in_force,
            _ => in_force | written,
        };
        let is_unlisted = match gate {
            Gate::Channel
                if is_bundled && plugin.values(Field::Channels).any(|id| channels.written(id).is_explicit()) =>
            {
                false
            }
            Gate::Channel => !policy.admits(in_force),
            Gate::Harness => !policy.admits(written),
            Gate::ConfigPath => !is_bundled && !policy.admits(written),
            _ => false,
        };
        if let Some(veto) = policy.veto(vetoes).or(is_unlisted.then_some(Verdict::NotAllowed)) {
            return Err(Obstacle::Off(reason, veto));
        }
        if gate == Gate::Open
            || (is_bundled && matches!(gate, Gate::Channel | Gate::Harness | Gate::ConfigPath | Gate::Speech))
        {
            return Ok(());
        }
        let mut standing =
            Standing { is_required: matches!(gate, Gate::Worker | Gate::Decision), ..policy.startup_standing(plugin) };
        if matches!(gate, Gate::Provider | Gate::Worker | Gate::AnyEnabled) && Evaluation::is_bundled_provider(plugin) {
            standing = self
                .evaluation
                .with_compat(plugin, Standing { marks: policy.marks(View::Effective, plugin), ..standing });
        }
        if gate == Gate::Manifest && is_bundled && plugin.folder().package.left_out_of_dist {
            standing.origin = Origin::Workspace;
        }
        let verdict = policy.verdict(plugin, standing);
        let is_enough = match gate {
            Gate::Harness | Gate::AnyEnabled | Gate::Decision => true,
            Gate::Hook => written.contains(Marks::HOOK_POLICY),
            Gate::Manifest => verdict == Verdict::BundledDefault,
            _ => is_bundled,
        };
        match (verdict.is_enabled(), verdict.is_explicit() || is_enough) {
            (false, _) => Err(Obstacle::Off(reason, verdict)),
            (true, false) => Err(Obstacle::NotChosen(reason)),
            (true, true) => Ok(()),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'a>> {
        self.evaluation
            .catalog
            .in_startup_order()
            .filter_map(|plugin| Some(Entry { plugin, reasons: self.decide(plugin).ok()? }))
    }

    pub fn plan(&self) -> StartupPlan<'a> {
        let mut entries = Vec::with_capacity(48);
        entries.extend(self.entries());
        StartupPlan { entries, auto_enabled: self.evaluation.auto_enabled() }
    }
}
