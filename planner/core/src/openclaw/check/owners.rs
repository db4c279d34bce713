//! The lints for channels, providers and tools that the config uses, and the plugins that should supply them.

use foldhash::HashSet;
use indexmap::IndexMap;
use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::release::channel_id;
use plugplan_registry::openclaw::{Field, Plugin};
use plugplan_registry::text;
use serde_json::Value;

use super::policy::{home_of, is_unfilled, why_help};
use crate::Diagnostic;
use crate::openclaw::explain::{Explainer, Ground};
use crate::openclaw::startup::Call;
use crate::openclaw::wanted::Choice;
use crate::protocol::{Reason, State, ToolsRequest};

const MODEL_OWNERS: &[Field] = &[Field::Providers, Field::CliBackends, Field::ProviderAliases, Field::IdAliases];

impl<'a> Explainer<'a, '_> {
    pub(super) fn owner_findings(&self) -> Vec<Diagnostic> {
        let mut findings = self.idle_channels();
        findings.extend(self.disabled_owners());
        // With no host there are no bundled plugins, and nearly every provider would seem to lack an owner.
        if self.installation.site.host.is_some() {
            findings.extend(self.ownerless_providers());
        }
        findings.extend(self.tool_conflicts());
        findings
    }

    fn owner_off(&self, at: &Value, owner: Plugin<'a>) -> Diagnostic {
        let cause = match self.state(owner) {
            (_, ground @ (Ground::Verdict(_) | Ground::Capitals)) => self.cause(owner, ground).message,
            _ => "an installed plugin runs a channel only if the config enables or allows it by name".to_owned(),
        };
        let problem = format!("this needs `{}`, which will not load: {cause}", owner.id());
        self.warning_at("owner-off", at, &problem).about(owner.id()).with_help(why_help(owner.id()))
    }

    fn owner_missing(&self, what: &str, choice: &Choice<'_>) -> Diagnostic {
        let problem = format!("no installed plugin declares the {what} `{}`", choice.id);
        Diagnostic { help: self.way_to_get(&choice.id), ..self.warning_at("owner-missing", choice.at, &problem) }
    }

    /// Unlike a provider, a channel runs only if its plugin starts.
    fn idle_channels(&self) -> Vec<Diagnostic> {
        let (catalog, blocks) = (self.evaluation.catalog, &self.evaluation.channels.blocks);
        let configured = blocks.iter().filter(|block| block.written.is_explicit() && block.effective.is_explicit());
        let finding = |key: &str, at| {
            let id = text::fold(channel_id(text::trim(key))).into_owned();
            let owners: Vec<_> = catalog.declaring(Field::Channels, &id).collect();
            match owners.into_iter().min_by_key(|owner| self.state(*owner).0) {
                None => Some(self.owner_missing("channel", &Choice { id: id.into(), at })),
                Some(owner) => (self.state(owner).0 != State::Starts).then(|| self.owner_off(at, owner)),
            }
        };
        configured.filter_map(|block| finding(block.key, block.value)).collect()
    }

    /// The runtimes that the config names. One that a model merely defaults to is no wish of the user's.
    fn named_harnesses(&self) -> impl Iterator<Item = &Choice<'a>> {
        let is_named = |choice: &&Choice<'_>| choice.at.text().is_some_and(|name| !name.contains('/'));
        self.evaluation.wanted.harnesses.iter().filter(is_named)
    }

    /// The config values for which every plugin that they call for is off.
    fn disabled_owners(&self) -> Vec<Diagnostic> {
        let is_needed = |call: &&Call<'_>| match call.reason {
            Reason::ConfiguredChannel | Reason::ConfigPathHint | Reason::MemoryDreamingSidecar => false,
            Reason::ConfiguredAgentHarness => self.named_harnesses().any(|named| std::ptr::eq(named.at, call.at)),
            _ => !call.at.is_null(),
        };
        let mut callers = IndexMap::<_, (_, Vec<_>)>::new();
        for call in self.startup.calls.iter().filter(is_needed) {
            let (_, owners) = callers.entry(std::ptr::from_ref(call.at)).or_insert((call.at, Vec::new()));
            owners.push(self.evaluation.catalog.plugin(call.plugin));
        }
        let all_off = |owners: &[Plugin<'a>]| owners.iter().all(|owner| self.state(*owner).0 == State::Disabled);
        callers
            .values()
            .filter(|(_, owners)| all_off(owners))
            .map(|(at, owners)| self.owner_off(at, owners[0]))
            .collect()
    }

    fn ownerless_providers(&self) -> Vec<Diagnostic> {
        let (catalog, wanted) = (self.evaluation.catalog, &self.evaluation.wanted);
        let models: Vec<_> = wanted.chat_models.iter().filter_map(|model| model.provider()).collect();
        let harnesses: Vec<_> = self.named_harnesses().cloned().collect();
        let uses: [(_, &[Field], &[Choice<'_>]); 9] = [
            ("model provider", MODEL_OWNERS, &models),
            ("agent runtime", &[Field::OnAgentHarnesses, Field::CliBackends], &harnesses),
            ("speech provider", &[Field::SpeechProviders], &wanted.speech),
            ("realtime voice provider", &[Field::RealtimeVoiceProviders], wanted.realtime_voice.as_slice()),
            ("web search provider", &[Field::WebSearchProviders], wanted.web_search.as_slice()),
            ("web fetch provider", &[Field::WebFetchProviders], wanted.web_fetch.as_slice()),
            ("decision provider", &[Field::DecisionProviders], &wanted.decisions),
            ("worker provider", &[Field::WorkerProviders], &wanted.workers),
            ("storage provider", &[Field::StorageProviders], &wanted.storage),
        ];
        // The config can describe a model provider in full, and then it needs no plugin.
        let described: HashSet<_> =
            self.evaluation.config["models"]["providers"].members().map(|(id, _)| text::fold(id)).collect();
        let mut findings = Vec::new();
        for (what, fields, choices) in uses {
            let mut seen = if fields == MODEL_OWNERS { described.clone() } else { HashSet::default() };
            let is_owned = |id: &str| fields.iter().any(|field| catalog.declaring(*field, id).next().is_some());
            for choice in choices.iter().filter(|choice| !choice.at.is_null() && !is_unfilled(&choice.id)) {
                let id = text::fold(&choice.id);
                if !is_owned(&id) && seen.insert(id) {
                    findings.push(self.owner_missing(what, choice));
                }
            }
        }
        findings
    }

    fn tool_conflicts(&self) -> impl Iterator<Item = Diagnostic> {
        let request = ToolsRequest { auth_providers: Some(Vec::new()), ..ToolsRequest::default() };
        let conflicts = self.installation.tools_answer(&request).map(|answer| answer.conflicts).unwrap_or_default();
        conflicts.into_iter().filter_map(|conflict| {
            let owners = || conflict.plugin_ids.iter().filter_map(|id| self.evaluation.catalog.with_id(id));
            let last = owners().max_by_key(|owner| owner.position())?;
            let rival = owners().min_by_key(|owner| owner.position())?;
            let message = format!(
                "`{}` and `{}` both declare the tool `{}`, and an agent gets only one",
                last.id(),
                rival.id(),
                conflict.name
            );
            Some(Diagnostic::warning("tool-conflict", home_of(last), message).about(last.id()))
        })
    }
}
