//! What the user's config uses and cannot have: models, channels, slots and providers. `diff` leads with these.

use plugplan_registry::openclaw::{Field, Plugin};
use plugplan_registry::text;
use serde_json::Value;

use super::inquiry::Inquiry;
use super::tools::with_agent_tools;
use crate::Code;
use crate::openclaw::rules::installs::{Install, Wish, installs};
use crate::openclaw::rules::models::{MODEL_OWNER_FIELDS, ModelOwners};
use crate::openclaw::rules::tools::core;
use crate::openclaw::settings::policy::NamedPlugin;
use crate::openclaw::settings::selections::choice::member_named;
use crate::protocol::{Loss, State, Usable};

/// Each use that no plugin serves.
pub fn unmet_uses(inquiry: &Inquiry<'_>) -> Vec<Loss> {
    let mut uses = Uses { inquiry, installs: installs(inquiry.evaluation()), unmet: Vec::new() };
    uses.test_models();
    uses.test_channels();
    uses.test_slots();
    uses.test_providers();
    uses.test_extractors();
    uses.unmet
}

/// OpenClaw's own tools, and whether the default agent's policy admits each.
pub fn core_tools(inquiry: &Inquiry<'_>) -> Vec<(&'static str, bool)> {
    let tools = with_agent_tools(inquiry, None, Some(&[]), |tools| {
        let names = core::core_tools(inquiry.catalog.release());
        names.map(|name| (name, tools.decide_core(name).usable() != Usable::No)).collect()
    });
    tools.unwrap_or_default()
}

struct Uses<'a, 'i> {
    inquiry: &'i Inquiry<'a>,
    installs: Vec<Install<'a>>,
    unmet: Vec<Loss>,
}

impl<'a> Uses<'a, '_> {
    /// Notes the use at `at`, unless the best of its `owners` is in a state that `serves`.
    fn test(
        &mut self,
        (kind, name, at): (&'static str, &str, &Value),
        owners: impl Iterator<Item = Plugin<'a>>,
        serves: fn(State) -> bool,
    ) {
        let inquiry = self.inquiry;
        let owner = owners.min_by_key(|owner| inquiry.state(*owner));
        let name = inquiry.explainer.locator.shown(at, name).to_string();
        let is_known = self.unmet.iter().any(|known| known.kind == kind && known.name == name);
        if is_known || owner.is_some_and(|owner| serves(inquiry.state(owner))) {
            return;
        }
        let is_for_it =
            |install: &&Install<'_>| matches!(install.wish, Wish::Written(_, wish) if std::ptr::eq(wish, at));
        let (code, message) = match (owner, self.installs.iter().find(is_for_it)) {
            (Some(owner), _) => {
                (Code::OwnerOff, format!("`{}` will not load: {}", owner.id(), inquiry.cause(owner).message))
            }
            (None, Some(install)) => {
                let package = install.plugin.package();
                (Code::WillInstall, format!("its plugin is not installed; the gateway will try to fetch {package}"))
            }
            (None, None) => (Code::OwnerMissing, "no installed plugin supplies it".to_owned()),
        };
        let cause = inquiry.explainer.at_value(code, message, at);
        self.unmet.push(Loss { kind, name, plugin_id: owner.map(|owner| owner.id().to_owned()), cause });
    }

    fn test_models(&mut self) {
        let (catalog, evaluation) = (self.inquiry.catalog, self.inquiry.evaluation());
        let mut model_owners = ModelOwners::new(catalog);
        for &model in &evaluation.selections.models {
            let used = ("model", model.text, model.at);
            match model.provider() {
                // The config can describe a provider in full, and then it needs no plugin.
                Some(provider) if member_named(&evaluation.config["models"]["providers"], &provider.id).is_some() => {}
                Some(provider) => {
                    let owners = MODEL_OWNER_FIELDS.iter().chain(&MEDIA_FIELDS);
                    self.test(used, owners.flat_map(|field| catalog.declaring(*field, &provider.id)), State::is_on);
                }
                // A bare name that no plugin claims may be an alias.
                None => {
                    model_owners.of(model).into_iter().for_each(|it| self.test(used, [it].into_iter(), State::is_on))
                }
            }
        }
    }

    fn test_channels(&mut self) {
        let catalog = self.inquiry.catalog;
        for block in self.inquiry.evaluation().channels.blocks.iter().filter(|block| block.written.is_requested()) {
            let id = text::fold(catalog.release().channel_id(text::trim(block.key)));
            self.test(("channel", &id, block.value), catalog.declaring(Field::Channels, &id), |it| it == State::Starts);
        }
    }

    fn test_slots(&mut self) {
        let (catalog, policy) = (self.inquiry.catalog, &self.inquiry.evaluation().policy);
        for (kind, id, at) in [
            ("memory slot", policy.memory_slot.id, policy.memory_slot.written),
            ("context engine", policy.context_engine(), policy.context_slot.written),
        ] {
            let Some(id) = id else { continue };
            let holder = NamedPlugin::of(id, catalog).at_startup.map(|number| catalog.plugin(number));
            self.test((kind, id, at), holder.into_iter(), |it| it == State::Starts);
        }
    }

    /// The core's own tools call for these, though no config names them.
    fn test_extractors(&mut self) {
        for (name, field) in [
            ("reading web pages as articles, in web_fetch", Field::WebContentExtractors),
            ("reading PDF files", Field::DocumentExtractors),
        ] {
            let owners = self.inquiry.catalog.plugins().filter(|plugin| plugin.fields().contains(field));
            self.test(("feature", name, &Value::Null), owners, State::is_on);
        }
    }

    fn test_providers(&mut self) {
        let (catalog, selections) = (self.inquiry.catalog, &self.inquiry.evaluation().selections);
        for (kind, field, choices) in [
            ("speech provider", Field::SpeechProviders, selections.speech.as_slice()),
            ("web search provider", Field::WebSearchProviders, selections.web_search.as_slice()),
            ("web fetch provider", Field::WebFetchProviders, selections.web_fetch.as_slice()),
        ] {
            for choice in choices {
                self.test((kind, &choice.id, choice.at), catalog.declaring(field, &choice.id), State::is_on);
            }
        }
    }
}

/// The uses that `after` cannot serve, and `before` can.
pub fn new_losses(before: &Inquiry<'_>, after: &Inquiry<'_>) -> Vec<Loss> {
    Loss::newly_in(unmet_uses(after), &unmet_uses(before))
}

/// The lists by which a plugin supplies a model that is not for chat.
const MEDIA_FIELDS: [Field; 5] = [
    Field::ImageGenerationProviders,
    Field::VideoGenerationProviders,
    Field::MusicGenerationProviders,
    Field::SpeechProviders,
    Field::MediaUnderstandingProviders,
];
