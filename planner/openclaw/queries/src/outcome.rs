//! `outcome`: what becomes of every plugin.

use std::hash::Hash;

use foldhash::HashSet;
use indexmap::IndexSet;
use plugplan_codes::Diagnostic;
use plugplan_openclaw_explain::state_code;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_reader::manifest::ArchivedTool;
use plugplan_openclaw_release::{Field, Fields};
use plugplan_openclaw_rules::evaluation::PROVIDER_FIELDS;
use plugplan_openclaw_rules::events;
use plugplan_openclaw_rules::tools::usability::{AgentTools, Tool};
use plugplan_options::Origin;
use plugplan_protocol::{Cause, Event, Outcome, PluginOutcome, Reason, State, Usable};
use xxhash_rust::xxh3::Xxh3Default;

use super::inquiry::Inquiry;

/// A login turns a tool from unknown to usable, and an outcome counts both, so the auth store is not read.
fn tools_without_logins<'a, 's>(inquiry: &'s Inquiry<'a>) -> AgentTools<'a, 's> {
    let agent = inquiry.evaluation().selections.agents.default_agent();
    AgentTools::new(inquiry.startup(), agent, inquiry.installation.signal_facts(&[]))
}

fn possible_tools<'a>(tools: &AgentTools<'a, '_>, plugin: Plugin<'a>) -> impl Iterator<Item = &'a ArchivedTool> {
    plugin.manifest().tools.iter().filter(move |tool| tools.decide(plugin, Tool::Declared(tool)).usable() != Usable::No)
}

pub fn outcome(inquiry: &Inquiry<'_>) -> Outcome {
    let (catalog, tools) = (inquiry.catalog, tools_without_logins(inquiry));
    let mut plugins: Vec<_> = catalog.plugins().map(|plugin| plugin_outcome(inquiry, plugin, &tools)).collect();
    let mut seen = HashSet::default();
    for (rejected, folder) in catalog.rejected() {
        let Diagnostic { code, message, plugin_id: Some(id), .. } = (&rejected.cause).into() else { continue };
        if catalog.with_id(&id).is_none() && seen.insert(id.clone()) {
            let version = folder.package.version.as_deref().map(str::to_owned);
            let origin = Origin::from(&rejected.origin).label().to_owned();
            plugins.push(PluginOutcome {
                id,
                version,
                origin,
                state: State::Blocked,
                code,
                message,
                ..Default::default()
            });
        }
    }
    Outcome { plugins }
}

/// How many plugins [`outcome`] has, and the ids of those that start, with no words made.
pub fn starting(inquiry: &Inquiry<'_>) -> (usize, Vec<String>) {
    let catalog = inquiry.catalog;
    let rejected = catalog.rejected().filter_map(|(rejected, _)| rejected.cause.plugin_id.as_deref());
    let blocked = HashSet::from_iter(rejected.filter(|id| catalog.with_id(id).is_none()));
    let starting = catalog.plugins().filter(|plugin| inquiry.state(*plugin) == State::Starts);
    (catalog.len() + blocked.len(), starting.map(|plugin| plugin.id().to_owned()).collect())
}

fn plugin_outcome<'a>(inquiry: &Inquiry<'a>, plugin: Plugin<'a>, tools: &AgentTools<'a, '_>) -> PluginOutcome {
    let (state, cause) = inquiry.state_and_cause(plugin);
    let Cause { code, message, .. } = inquiry.explainer.state_cause(plugin, cause);
    let reasons = inquiry.startup().reasons(plugin);
    let mut outcome = PluginOutcome {
        id: plugin.id().to_owned(),
        version: plugin.version().map(str::to_owned),
        origin: plugin.origin().label().to_owned(),
        state,
        code,
        message,
        reasons: reasons.iter().map(|reason| reason.label().to_owned()).collect(),
        keys: reasons.iter().filter_map(|reason| inquiry.explainer.reason_cause(plugin, reason).key).collect(),
        tools: possible_tools(tools, plugin).map(|tool| tool.name.to_string()).collect(),
        ..PluginOutcome::default()
    };
    if state.is_on() {
        outcome.events = plugin_events(inquiry, plugin);
        outcome.providers = names(plugin, PROVIDER_FIELDS | Field::CliBackends);
        if reasons.contains(Reason::ConfiguredChannel) {
            outcome.channels = names(plugin, Field::Channels.into());
        }
    }
    outcome
}

/// The events that load the plugin while it is enabled.
pub fn plugin_events(inquiry: &Inquiry<'_>, plugin: Plugin<'_>) -> Vec<Event> {
    let events = events::events(plugin, inquiry.catalog.release());
    events.map(|(kind, key)| Event { kind: kind.to_owned(), key: key.to_owned() }).collect()
}

fn names(plugin: Plugin<'_>, fields: Fields) -> Vec<String> {
    let declared = plugin.manifest().declared().filter(|(field, _)| fields.contains(*field));
    IndexSet::<_>::from_iter(declared.map(|(_, name)| name)).into_iter().map(str::to_owned).collect()
}

/// A hash of what [`outcome`] gives, with no words made.
pub fn digest(inquiry: &Inquiry<'_>) -> u64 {
    let (tools, mut digest) = (tools_without_logins(inquiry), Xxh3Default::new());
    for plugin in inquiry.catalog.plugins() {
        let (state, cause) = inquiry.state_and_cause(plugin);
        (plugin.id(), plugin.version(), plugin.origin(), state, state_code(cause).as_str()).hash(&mut digest);
        if state == State::Starts {
            inquiry.startup().reasons(plugin).hash(&mut digest);
        }
        if state.is_on() {
            plugin.manifest().declared().for_each(|declared| declared.hash(&mut digest));
            possible_tools(&tools, plugin).for_each(|tool| tool.name.as_str().hash(&mut digest));
        }
    }
    for (rejected, _) in inquiry.catalog.rejected() {
        (rejected.cause.plugin_id.as_deref(), rejected.code().as_str()).hash(&mut digest);
    }
    digest.digest()
}
