//! What the config uses, and which plugins serve it. `check` and `diff` both go by this.

use std::borrow::Cow;

use foldhash::HashSet;
use plugplan_codes::State;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_release::Field;
use plugplan_openclaw_settings::policy::NamedPlugin;
use plugplan_openclaw_settings::selections::choice::{Choice, ModelRef, member_named};
use plugplan_text::json::Lenient;
use plugplan_text::text;
use serde_json::Value;

use super::evaluation::Evaluation;
use super::models::{MODEL_OWNER_FIELDS, ModelOwners, needs_plugin};
use super::startup::Startup;
use super::state::state;

/// The lists by which a plugin supplies a model that is not for chat.
const MEDIA_FIELDS: [Field; 7] = [
    Field::ImageGenerationProviders,
    Field::VideoGenerationProviders,
    Field::MusicGenerationProviders,
    Field::SpeechProviders,
    Field::RealtimeTranscriptionProviders,
    Field::RealtimeVoiceProviders,
    Field::MediaUnderstandingProviders,
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum UseKind {
    ChatModel,
    /// For images, speech and the like.
    OtherModel,
    Channel,
    MemorySlot,
    ContextEngine,
    AgentRuntime,
    Speech,
    RealtimeVoice,
    WebSearch,
    WebFetch,
    Embeddings,
    Decisions,
    Workers,
    Storage,
    /// The core's `web_fetch` asks for this, though no config names it.
    ArticleReading,
    /// So does its PDF tool.
    PdfReading,
}

impl UseKind {
    /// Whether nothing but a plugin can serve it. The core has some media and embedding providers of its own.
    pub fn needs_a_plugin(self) -> bool {
        !matches!(self, Self::OtherModel | Self::Embeddings)
    }

    /// A provider is loaded when it is asked for. These run only if their plugin starts.
    fn is_served_by(self, state: State) -> bool {
        match self {
            Self::Channel | Self::MemorySlot | Self::ContextEngine => state == State::Starts,
            _ => state.is_on(),
        }
    }
}

/// One thing that the config uses.
pub struct Use<'a> {
    pub kind: UseKind,
    /// What a plugin must declare for it. For a model that is its provider.
    pub id: Cow<'a, str>,
    pub model: Option<&'a str>,
    /// Null for a default.
    pub at: &'a Value,
    /// Of the plugins that declare it, the one that is nearest to running.
    pub owner: Option<Plugin<'a>>,
    pub is_served: bool,
}

/// Each use once, at the first key that has it.
pub fn uses<'a>(startup: &Startup<'a>) -> Vec<Use<'a>> {
    let mut finder = Finder { startup, found: Vec::new(), seen: HashSet::default() };
    finder.add_models();
    finder.add_channels_and_slots();
    finder.add_providers();
    finder.found
}

struct Finder<'a, 's> {
    startup: &'s Startup<'a>,
    found: Vec<Use<'a>>,
    seen: HashSet<(UseKind, String)>,
}

impl<'a> Finder<'a, '_> {
    fn add(&mut self, kind: UseKind, choice: Choice<'a>, model: Option<&'a str>, owners: Vec<Plugin<'a>>) {
        if !self.seen.insert((kind, text::fold(model.unwrap_or(&choice.id)).into_owned())) {
            return;
        }
        let state_of = |plugin: &Plugin<'a>| state(self.startup, *plugin).0;
        let owner = owners.into_iter().min_by_key(state_of);
        let is_served = owner.is_some_and(|owner| kind.is_served_by(state_of(&owner)));
        self.found.push(Use { kind, id: choice.id, model, at: choice.at, owner, is_served });
    }

    fn declaring(&self, fields: &[Field], id: &str) -> Vec<Plugin<'a>> {
        let (catalog, id) = (self.startup.evaluation.catalog, text::fold(id));
        fields.iter().flat_map(|field| catalog.declaring(*field, &id)).collect()
    }

    fn add_models(&mut self) {
        let Evaluation { catalog, config, selections, .. } = &self.startup.evaluation;
        let chat_models = HashSet::from_iter(selections.chat_models.iter().map(|model| model.text));
        let mut owners_by_name = ModelOwners::new(catalog);
        for &model in selections.chat_models.iter().chain(&selections.models) {
            let ModelRef { text, at } = model;
            let kind = if chat_models.contains(text) { UseKind::ChatModel } else { UseKind::OtherModel };
            let Some((provider, id)) = model.parts() else {
                // A bare name that no plugin claims may be an alias.
                if let Some(owner) = owners_by_name.of(model) {
                    self.add(kind, Choice { id: text.into(), at }, Some(text), vec![owner]);
                }
                continue;
            };
            let mut owners = self.declaring(MODEL_OWNER_FIELDS, &provider);
            if kind == UseKind::OtherModel {
                owners.extend(self.declaring(&MEDIA_FIELDS, &provider));
            }
            // The config can describe a provider in full. If the core speaks its API, it then needs no plugin.
            let is_described = member_named(&config["models"]["providers"], &provider).is_some();
            if !is_described || (!owners.is_empty() && needs_plugin(&provider, id, &self.startup.evaluation)) {
                self.add(kind, Choice { id: provider, at }, Some(text), owners);
            }
        }
    }

    fn add_channels_and_slots(&mut self) {
        let Evaluation { catalog, channels, policy, .. } = &self.startup.evaluation;
        for block in channels.blocks.iter().filter(|block| block.written.is_requested()) {
            let id = text::fold(catalog.release().channel_id(text::trim(block.key)));
            let owners = self.declaring(&[Field::Channels], &id);
            self.add(UseKind::Channel, Choice { id, at: block.value }, None, owners);
        }
        for (kind, id, at) in [
            (UseKind::MemorySlot, policy.memory_slot.id, policy.memory_slot.written),
            (UseKind::ContextEngine, policy.context_engine(), policy.context_slot.written),
        ] {
            let Some(id) = id else { continue };
            let holder = NamedPlugin::of(id, catalog).at_startup.map(|number| catalog.plugin(number));
            self.add(kind, Choice { id: id.into(), at }, None, Vec::from_iter(holder));
        }
    }

    fn add_providers(&mut self) {
        let Evaluation { catalog, selections, .. } = &self.startup.evaluation;
        // A runtime that a model merely defaults to is none that the user chose.
        let is_named = |choice: &&Choice<'_>| choice.at.text().is_some_and(|name| !name.contains('/'));
        let runtimes = Vec::from_iter(selections.harnesses.iter().filter(is_named).cloned());
        let providers: [(_, &[Field], &[Choice<'a>]); 9] = [
            (UseKind::AgentRuntime, &[Field::OnAgentHarnesses, Field::CliBackends], &runtimes),
            (UseKind::Speech, &[Field::SpeechProviders], &selections.speech),
            (UseKind::RealtimeVoice, &[Field::RealtimeVoiceProviders], selections.realtime_voice.as_slice()),
            (UseKind::WebSearch, &[Field::WebSearchProviders], selections.web_search.as_slice()),
            (UseKind::WebFetch, &[Field::WebFetchProviders], selections.web_fetch.as_slice()),
            (UseKind::Embeddings, &[Field::EmbeddingProviders], &selections.embeddings),
            (UseKind::Decisions, &[Field::DecisionProviders], &selections.decisions),
            (UseKind::Workers, &[Field::WorkerProviders], &selections.workers),
            (UseKind::Storage, &[Field::StorageProviders], &selections.storage),
        ];
        for (kind, fields, choices) in providers {
            for choice in choices {
                let mut owners = self.declaring(fields, &choice.id);
                if kind == UseKind::Embeddings {
                    // Early releases have these under another contract, for which startup calls their plugins.
                    let calls = self.startup.calls().iter().filter(|call| std::ptr::eq(call.at, choice.at));
                    owners.extend(calls.map(|call| catalog.plugin(call.plugin)));
                }
                self.add(kind, choice.clone(), None, owners);
            }
        }
        for (kind, field) in
            [(UseKind::ArticleReading, Field::WebContentExtractors), (UseKind::PdfReading, Field::DocumentExtractors)]
        {
            let owners = catalog.plugins().filter(|plugin| plugin.fields().contains(field)).collect();
            self.add(kind, Choice { id: "".into(), at: &Value::Null }, None, owners);
        }
    }
}
