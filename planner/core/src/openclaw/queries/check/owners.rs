//! The lints for channels and providers that the config uses, and the plugins that should supply them.

use foldhash::HashSet;
use indexmap::IndexMap;
use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::{Field, Plugin};
use plugplan_registry::text;
use serde_json::Value;

use super::findings::{is_unfilled, quoted, why_help, with_help_for_absent};
use crate::openclaw::queries::inquiry::Inquiry;
use crate::openclaw::rules::models::MODEL_OWNER_FIELDS;
use crate::openclaw::rules::readiness::{NotReady, not_ready};
use crate::openclaw::rules::state::StateCause;
use crate::openclaw::settings::selections::choice::{Choice, member_named};
use crate::protocol::{Reason, State};
use crate::{Code, Diagnostic};

pub fn findings(inquiry: &Inquiry<'_>) -> Vec<Diagnostic> {
    let mut findings = idle_channels(inquiry);
    findings.extend(disabled_owners(inquiry));
    // With no host there are no bundled plugins, and nearly every provider would seem to lack an owner.
    if inquiry.installation.site.host.is_some() {
        findings.extend(ownerless_providers(inquiry));
    }
    findings
}

fn owner_off<'a>(inquiry: &Inquiry<'a>, at: &Value, owner: Plugin<'a>) -> Diagnostic {
    let cause = match inquiry.state_and_cause(owner).1 {
        StateCause::Off(_) | StateCause::LoadFails(_) | StateCause::IdHasCapitals | StateCause::OutsideMemorySlot => {
            inquiry.cause(owner).message
        }
        _ => "an installed plugin runs a channel only if the config enables or allows it by name".to_owned(),
    };
    let problem = format!("this needs `{}`, which will not load: {cause}", owner.id());
    inquiry.explainer.finding_at(Code::OwnerOff, at, &problem).about(owner.id()).with_help(why_help(owner.id()))
}

fn owner_missing(inquiry: &Inquiry<'_>, what: &str, at: &Value, id: &str) -> Diagnostic {
    let problem = format!("no installed plugin declares the {what} {}", quoted(inquiry, at, id));
    with_help_for_absent(inquiry.explainer.finding_at(Code::OwnerMissing, at, &problem), inquiry, id)
}

/// Unlike a provider, a channel runs only if its plugin starts.
fn idle_channels(inquiry: &Inquiry<'_>) -> Vec<Diagnostic> {
    let (catalog, blocks) = (inquiry.catalog, &inquiry.evaluation().channels.blocks);
    let mut findings = Vec::new();
    for block in blocks.iter().filter(|block| block.written.is_requested() && block.effective.is_requested()) {
        let id = text::fold(catalog.release().channel_id(text::trim(block.key)));
        match catalog.declaring(Field::Channels, &id).min_by_key(|owner| inquiry.state(*owner)) {
            None => findings.push(owner_missing(inquiry, "channel", block.value, &id)),
            Some(owner) if inquiry.state(owner) != State::Starts => {
                findings.push(owner_off(inquiry, block.value, owner))
            }
            Some(owner) => findings.extend(silent_channel(inquiry, owner, block.value)),
        }
    }
    findings
}

fn silent_channel<'a>(inquiry: &Inquiry<'a>, owner: Plugin<'a>, block: &'a Value) -> Option<Diagnostic> {
    let (at, problem, help) = match not_ready(inquiry.evaluation(), owner, block)? {
        NotReady::Unresolved(at) => (
            at,
            "this names a variable or secret that the gateway cannot get",
            "set it in the gateway's environment or in .env".to_owned(),
        ),
        NotReady::NoCredential(names) => {
            (block, "this has no credentials", format!("add them here, or set {}", names.join(" or ")))
        }
    };
    let problem = format!("{problem}, so `{}` starts and the channel stays silent", owner.id());
    Some(inquiry.explainer.finding_at(Code::ChannelNotReady, at, &problem).about(owner.id()).with_help(help))
}

/// The runtimes that the config names. One that a model merely defaults to is no wish of the user's.
fn named_harnesses<'a>(inquiry: &Inquiry<'a>) -> Vec<Choice<'a>> {
    let is_named = |choice: &&Choice<'_>| choice.at.text().is_some_and(|name| !name.contains('/'));
    inquiry.evaluation().selections.harnesses.iter().filter(is_named).cloned().collect()
}

/// The config values for which every plugin that they call for is off.
fn disabled_owners(inquiry: &Inquiry<'_>) -> Vec<Diagnostic> {
    let harnesses = named_harnesses(inquiry);
    let mut owners_by_value = IndexMap::<_, (_, Vec<_>)>::new();
    for call in inquiry.startup().calls() {
        let is_needed = match call.reason {
            Reason::ConfiguredChannel | Reason::ConfigPathHint | Reason::MemoryDreamingSidecar => false,
            Reason::ConfiguredAgentHarness => harnesses.iter().any(|named| std::ptr::eq(named.at, call.at)),
            _ => !call.at.is_null(),
        };
        if is_needed {
            let (_, owners) = owners_by_value.entry(std::ptr::from_ref(call.at)).or_insert((call.at, Vec::new()));
            owners.push(inquiry.catalog.plugin(call.plugin));
        }
    }
    let all_off =
        owners_by_value.values().filter(|(_, owners)| owners.iter().all(|owner| !inquiry.state(*owner).is_on()));
    let mut findings: Vec<_> = all_off.map(|(at, owners)| owner_off(inquiry, at, owners[0])).collect();

    // A model whose API the core speaks calls for no plugin, and is still unknown without the plugin's catalog.
    let (catalog, evaluation) = (inquiry.catalog, inquiry.evaluation());
    for provider in evaluation.selections.chat_models.iter().filter_map(|model| model.provider()) {
        let owner = catalog.declaring(Field::Providers, &provider.id).min_by_key(|owner| inquiry.state(*owner));
        let is_described = member_named(&evaluation.config["models"]["providers"], &provider.id).is_some();
        if !is_described && !owners_by_value.contains_key(&std::ptr::from_ref(provider.at)) {
            let switched_off = owner.filter(|owner| inquiry.state(*owner) == State::Disabled);
            findings.extend(switched_off.map(|owner| owner_off(inquiry, provider.at, owner)));
        }
    }
    findings
}

fn ownerless_providers(inquiry: &Inquiry<'_>) -> Vec<Diagnostic> {
    let (catalog, selections) = (inquiry.catalog, &inquiry.evaluation().selections);
    let models: Vec<_> = selections.chat_models.iter().filter_map(|model| model.provider()).collect();
    let harnesses = named_harnesses(inquiry);
    let uses: [(_, &[Field], &[Choice<'_>]); 9] = [
        ("model provider", MODEL_OWNER_FIELDS, &models),
        ("agent runtime", &[Field::OnAgentHarnesses, Field::CliBackends], &harnesses),
        ("speech provider", &[Field::SpeechProviders], &selections.speech),
        ("realtime voice provider", &[Field::RealtimeVoiceProviders], selections.realtime_voice.as_slice()),
        ("web search provider", &[Field::WebSearchProviders], selections.web_search.as_slice()),
        ("web fetch provider", &[Field::WebFetchProviders], selections.web_fetch.as_slice()),
        ("decision provider", &[Field::DecisionProviders], &selections.decisions),
        ("worker provider", &[Field::WorkerProviders], &selections.workers),
        ("storage provider", &[Field::StorageProviders], &selections.storage),
    ];
    // The config can describe a model provider in full, and then it needs no plugin.
    let described: HashSet<_> =
        inquiry.evaluation().config["models"]["providers"].members().map(|(id, _)| text::fold(id)).collect();
    let mut findings = Vec::new();
    for (what, fields, choices) in uses {
        let mut seen = if fields == MODEL_OWNER_FIELDS { described.clone() } else { HashSet::default() };
        let is_owned = |id: &str| fields.iter().any(|field| catalog.declaring(*field, id).next().is_some());
        for choice in choices.iter().filter(|choice| !choice.at.is_null() && !is_unfilled(&choice.id)) {
            let id = text::fold(&choice.id);
            if !is_owned(&id) && seen.insert(id) {
                findings.push(owner_missing(inquiry, what, choice.at, &choice.id));
            }
        }
    }
    findings
}
