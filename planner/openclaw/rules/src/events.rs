//! What loads an enabled plugin after startup.

use enumset::enum_set;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_release::{Field, Fields, Release};

/// Contracts that grant a right to a plugin that is already loaded. They load nothing.
const PASSIVE_CONTRACTS: Fields = enum_set!(
    Field::TrustedToolPolicies
        | Field::GatewayMethodDispatch
        | Field::EmbeddedExtensionFactories
        | Field::WorkerProfileSuggestions
);

/// The kind of event that loads a plugin through this field.
fn event_kind(field: Field, release: &Release) -> Option<&'static str> {
    match field {
        Field::OnCommands | Field::CliCommands | Field::CommandAliases => Some("command"),
        Field::OnProviders | Field::Providers | Field::SetupProviders | Field::CliBackends => Some("provider"),
        Field::OnChannels | Field::Channels => Some("channel"),
        Field::OnAgentHarnesses => Some("agent-harness"),
        Field::OnRoutes => Some("route"),
        Field::OnCapabilities | Field::Hooks => Some("capability"),
        Field::Tools => Some("tool"),
        _ if PASSIVE_CONTRACTS.contains(field) || !release.knows(field) => None,
        _ => field.contract_key(),
    }
}

pub fn has_events(plugin: Plugin<'_>, release: &Release) -> bool {
    plugin.fields().iter().any(|field| event_kind(field, release).is_some())
}

/// The kind and key of each event, without repeats.
pub fn events<'a>(plugin: Plugin<'a>, release: &Release) -> impl Iterator<Item = (&'static str, &'a str)> + use<'a> {
    let mut events = indexmap::IndexSet::new();
    for (field, key) in plugin.manifest().declared() {
        if let Some(kind) = event_kind(field, release) {
            events.insert((kind, if field == Field::Hooks { "hook" } else { key }));
        }
    }
    events.into_iter()
}
