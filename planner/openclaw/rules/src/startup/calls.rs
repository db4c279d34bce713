//! What in the config calls for which plugin at startup.

use plugplan_codes::{Reason, Reasons};
use plugplan_openclaw_reader::{Plugin, PluginNo};
use plugplan_openclaw_release::{DEFAULT_MEMORY_PLUGIN, Field};
use plugplan_openclaw_settings::config_paths::{self, path_segments};
use plugplan_openclaw_settings::policy::{NamedPlugin, View};
use plugplan_openclaw_settings::selections::choice::{Choice, selected};
use plugplan_text::json::Lenient;
use plugplan_text::text;
use serde_json::Value;

use crate::enablement::{EnablementFacts, own_veto};
use crate::evaluation::Evaluation;
use crate::{channels, models, plugin_settings};

/// Something in the config that calls for a plugin.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub plugin: PluginNo,
    pub reason: Reason,
    /// The manifest's list that answers it, if one does.
    pub field: Option<Field>,
    /// Null for a default, or a variable.
    pub at: &'a Value,
}

pub struct Calls<'a> {
    /// The first call for each plugin and reason.
    pub all: Vec<Call<'a>>,
    /// For each plugin, the reasons among `all`.
    pub reasons: Vec<Reasons>,
}

impl<'a> Calls<'a> {
    pub fn of(evaluation: &Evaluation<'a>) -> Self {
        let calls = Self { all: Vec::with_capacity(16), reasons: vec![Reasons::default(); evaluation.catalog.len()] };
        let mut caller = Caller { evaluation, calls };
        caller.call_channels();
        caller.call_providers();
        if evaluation.quirks().has_memory_embedding_providers && evaluation.quirks().starts_for_embeddings {
            caller.call_memory_embedding_providers();
        }
        caller.call_config_paths();
        caller.call_context_engine();
        caller.call_memory();
        caller.calls
    }
}

struct Caller<'a, 'e> {
    evaluation: &'e Evaluation<'a>,
    calls: Calls<'a>,
}

impl<'a> Caller<'a, '_> {
    fn call(&mut self, plugin: Plugin<'_>, reason: Reason, field: Option<Field>, at: &'a Value) {
        if self.calls.reasons[plugin.number as usize].insert(reason) {
            self.calls.all.push(Call { plugin: plugin.number, reason, field, at });
        }
    }

    fn call_owners(&mut self, reason: Reason, field: Field, choice: &Choice<'a>) {
        for plugin in self.evaluation.catalog.declaring(field, &choice.id) {
            self.call(plugin, reason, Some(field), choice.at);
        }
    }

    /// As [`Self::call_owners`], for the lists that OpenClaw compares without folding them.
    fn call_exact_owners(&mut self, reason: Reason, field: Field, choice: &Choice<'a>) {
        for plugin in self.evaluation.catalog.declaring(field, &choice.id) {
            if plugin.values(field).any(|id| id == choice.id) {
                self.call(plugin, reason, Some(field), choice.at);
            }
        }
    }

    fn call_channels(&mut self) {
        let Evaluation { catalog, process, policy, channels, .. } = self.evaluation;
        let needs_config = self.evaluation.quirks().channels_need_config;
        let in_config = channels
            .blocks
            .iter()
            .filter(|block| if needs_config { block.effective.is_requested() } else { block.effective.is_filled });
        let in_environment = process.ambient_channels.iter().filter(|channel| {
            if needs_config {
                process.starts_ambient_channels && channels::is_present(channel, policy, catalog)
            } else {
                channel.has_variable
            }
        });
        let requested = (in_config.map(|block| (block.key, block.value)))
            .chain(in_environment.map(|channel| (channel.id.as_str(), &Value::Null)));
        for (key, at) in requested {
            let id = text::fold(key);
            if !channels.is_off(&id) && (!needs_config || channels::has_willing_owner(&id, channels, policy, catalog)) {
                self.call_exact_owners(Reason::ConfiguredChannel, Field::Channels, &Choice { id, at });
            }
        }
    }

    fn call_providers(&mut self) {
        let selections = &self.evaluation.selections;
        for choice in &selections.harnesses {
            self.call_exact_owners(Reason::ConfiguredAgentHarness, Field::OnAgentHarnesses, choice);
            self.call_exact_owners(Reason::ConfiguredAgentHarness, Field::CliBackends, choice);
        }
        for model in &selections.chat_models {
            if let Some((provider, id)) = model.parts()
                && models::needs_plugin(&provider, id, self.evaluation)
            {
                let choice = Choice { id: provider, at: model.at };
                self.call_owners(Reason::ConfiguredModelProvider, Field::Providers, &choice);
                if self.evaluation.quirks().starts_for_cli_backend {
                    self.call_owners(Reason::ConfiguredModelProvider, Field::CliBackends, &choice);
                }
            }
        }
        let embeddings = if self.evaluation.quirks().starts_for_embeddings { &selections.embeddings[..] } else { &[] };
        for (reason, field, choices) in [
            (Reason::ConfiguredSpeechProvider, Field::SpeechProviders, selections.speech.as_slice()),
            (Reason::ConfiguredVoiceProvider, Field::RealtimeVoiceProviders, selections.realtime_voice.as_slice()),
            (Reason::ConfiguredWebSearchProvider, Field::WebSearchProviders, selections.web_search.as_slice()),
            (Reason::ConfiguredEmbeddingProvider, Field::EmbeddingProviders, embeddings),
            (Reason::ConfiguredDecisionProvider, Field::DecisionProviders, &selections.decisions),
            (Reason::ConfiguredWorkerProvider, Field::WorkerProviders, &selections.workers),
            (Reason::ConfiguredStorageProvider, Field::StorageProviders, &selections.storage),
        ] {
            choices.iter().for_each(|choice| self.call_owners(reason, field, choice));
        }
        let (media, voice) = (&selections.agents.defaults["mediaModels"], &selections.agents.defaults["voiceModel"]);
        for (reason, field, selector) in [
            (Reason::ConfiguredGenerationProvider, Field::ImageGenerationProviders, &media["image"]),
            (Reason::ConfiguredGenerationProvider, Field::VideoGenerationProviders, &media["video"]),
            (Reason::ConfiguredGenerationProvider, Field::MusicGenerationProviders, &media["music"]),
            (Reason::ConfiguredVoiceProvider, Field::SpeechProviders, voice),
            (Reason::ConfiguredVoiceProvider, Field::RealtimeTranscriptionProviders, voice),
            (Reason::ConfiguredVoiceProvider, Field::RealtimeVoiceProviders, voice),
        ] {
            for choice in selected(selector).filter_map(|model| model.provider()) {
                self.call_owners(reason, field, &choice);
            }
        }
    }

    fn call_memory_embedding_providers(&mut self) {
        let Evaluation { catalog, selections, .. } = self.evaluation;
        for choice in &selections.embeddings {
            for plugin in catalog.plugins() {
                let contracts = plugin.manifest().other_contracts.iter();
                let mut names =
                    contracts.filter(|it| it.name == "memoryEmbeddingProviders").flat_map(|it| it.value.iter());
                if names.any(|name| text::fold(name) == choice.id) {
                    self.call(plugin, Reason::ConfiguredEmbeddingProvider, None, choice.at);
                }
            }
        }
    }

    fn call_config_paths(&mut self) {
        let Evaluation { catalog, config, .. } = self.evaluation;
        let may_start =
            |plugin: &Plugin<'_>| plugin.is_bundled() || catalog.release().quirks.starts_any_for_config_path;
        for key in config.members().map(|(key, _)| key).chain(["*"]) {
            for plugin in catalog.declaring(Field::OnConfigPaths, &text::fold(key)).filter(may_start) {
                let patterns = plugin.values(Field::OnConfigPaths);
                let mut from_here = patterns.filter(|pattern| path_segments(pattern).next() == Some(key));
                if let Some(at) = from_here.find_map(|pattern| config_paths::find(config, pattern)) {
                    self.call(plugin, Reason::ConfigPathHint, Some(Field::OnConfigPaths), at);
                }
            }
        }
    }

    fn named(&self, id: Option<&str>) -> Option<Plugin<'a>> {
        let catalog = self.evaluation.catalog;
        Some(catalog.plugin(NamedPlugin::of(id?, catalog).at_startup?))
    }

    fn call_context_engine(&mut self) {
        let policy = &self.evaluation.policy;
        if let Some(engine) = self.named(policy.context_engine())
            && own_veto(policy.flags(View::WrittenAtStartup, engine)).is_none()
        {
            self.call(engine, Reason::ContextEngineSlot, None, policy.context_slot.written);
        }
    }

    fn call_memory(&mut self) {
        let policy = &self.evaluation.policy;
        let slot = policy.memory_slot;
        let Some(holder) = self.named(slot.id).filter(|holder| holder.manifest().is_memory) else { return };
        // A slot that is written gets past the allowlist, and the default does not (`resolveMemorySlotStartupPluginId`).
        if slot.written.text().is_none() && !policy.admits(policy.flags(View::WrittenAtStartup, holder)) {
            return;
        }
        self.call(holder, Reason::MemorySlot, None, slot.written);
        if let Some(sidecar) = self.dreaming_sidecar(holder) {
            self.call(sidecar, Reason::MemoryDreamingSidecar, None, slot.written);
        }
    }

    /// The default memory plugin also starts beside another one, to do its dreaming, enabled or not
    /// (`resolveAuthorizedGatewayStartupDreamingPluginIds`).
    fn dreaming_sidecar(&self, holder: Plugin<'a>) -> Option<Plugin<'a>> {
        let Evaluation { catalog, policy, .. } = self.evaluation;
        let slot = policy.memory_slot.id?;
        if holder.id() == DEFAULT_MEMORY_PLUGIN || text::fold(slot) != holder.id() {
            return None;
        }
        let sidecar = catalog.with_id(DEFAULT_MEMORY_PLUGIN).filter(|sidecar| sidecar.manifest().is_memory)?;
        let written = &policy.block["entries"][slot]["config"];
        let filled =
            if slot == holder.id() { plugin_settings::with_defaults(self.evaluation, holder, written) } else { None };
        let switch = &filled.as_ref().unwrap_or(written)["dreaming"]["enabled"];
        let written = switch.as_bool().or_else(|| text::fold(switch.text()?).parse().ok());
        if !written.unwrap_or(self.evaluation.quirks().dreams_by_default) {
            return None;
        }
        EnablementFacts::at_startup(policy, holder).decide(policy, holder).is_on().then_some(sidecar)
    }
}
