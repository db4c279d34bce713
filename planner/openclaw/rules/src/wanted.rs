//! Why the config wants each plugin. `allowlist` keeps these plugins, and `cost` points at the others.

use plugplan_codes::Reason;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_release::Field;
use plugplan_text::json::Lenient;
use plugplan_text::text;
use serde_json::Value;

use super::auto_enable::Demand;
use super::decided_by::Tracer;
use super::dependencies::required;
use super::enablement::{Enablement, as_written};
use super::uses::{UseKind, uses};

/// Whose model agents use where the config names none.
const DEFAULT_PROVIDER: &str = "openai";

#[derive(Clone, Copy)]
pub enum WantedFor<'a> {
    /// Something in the config calls for it at startup.
    Startup(Reason),
    /// Its channel starts only because the plugin is switched on, as its installer leaves it.
    UnusedChannel,
    AutoEnable(Demand<'a>),
    /// The config enables it by name.
    Enabled(Enablement),
    /// Its entry's `config`.
    Settings(&'a Value),
    /// Its entry, which has no settings.
    Entry(&'a Value),
    /// This item of a tool policy names it, or one of its tools.
    ToolPolicy(&'a Value),
    /// It serves what the config names here.
    Use(UseKind, &'a Value),
    DefaultModel,
    RequiredBy(Plugin<'a>),
}

impl WantedFor<'_> {
    /// Enabling a plugin does not count as using it.
    pub fn is_use(self) -> bool {
        match self {
            Self::Startup(_) | Self::Settings(_) | Self::ToolPolicy(_) | Self::Use(..) | Self::RequiredBy(_) => true,
            Self::DefaultModel => true,
            Self::UnusedChannel | Self::AutoEnable(_) | Self::Enabled(_) | Self::Entry(_) => false,
        }
    }
}

/// Each plugin with all that the config wants it for, the most telling first. What others require is left out.
pub fn wanted<'a>(tracer: &Tracer<'a>) -> Vec<(Plugin<'a>, WantedFor<'a>)> {
    let (startup, evaluation) = (&tracer.startup, &tracer.startup.evaluation);
    let catalog = evaluation.catalog;
    let is_channel_used = |id: &str| {
        evaluation.channels.written(id).is_requested()
            || evaluation.process.ambient_channels.iter().any(|it| it.id == id)
    };
    let mut found = Vec::new();
    for plugin in catalog.plugins() {
        for reason in startup.called_for(plugin).iter() {
            match reason {
                // The manifest alone gives these.
                Reason::StartupHint | Reason::ToolContract => {}
                Reason::ConfiguredChannel if !plugin.values(Field::Channels).any(is_channel_used) => {
                    found.push((plugin, WantedFor::UnusedChannel));
                }
                _ => found.push((plugin, WantedFor::Startup(reason))),
            }
        }
    }
    let demands = evaluation.auto_edits.met.iter();
    found.extend(demands.filter_map(|demand| Some((demand.plugin?, WantedFor::AutoEnable(*demand)))));
    for plugin in catalog.plugins() {
        let enablement = as_written(&evaluation.policy, plugin);
        if enablement.is_chosen() {
            found.push((plugin, WantedFor::Enabled(enablement)));
        }
        for entry in tracer.entries(plugin).filter(|entry| !entry.is_session_catalog_opt_out()) {
            if entry.config.members().next().is_some() {
                found.push((plugin, WantedFor::Settings(entry.config)));
            } else if entry.value.members().next().is_some() {
                found.push((plugin, WantedFor::Entry(entry.value)));
            }
        }
    }
    for item in evaluation.selections.granted_tools(evaluation.config) {
        let name = text::fold(item.text().unwrap_or_default());
        let named = catalog.declaring(Field::Tools, &name).chain(catalog.with_folded_id(&name));
        found.extend(named.map(|plugin| (plugin, WantedFor::ToolPolicy(item))));
    }
    let written_uses = uses(startup).into_iter().filter(|used| !used.at.is_null());
    found.extend(written_uses.filter_map(|used| Some((used.owner?, WantedFor::Use(used.kind, used.at)))));
    if evaluation.selections.agents.defaults["model"].is_null() {
        let owners = catalog.declaring(Field::Providers, DEFAULT_PROVIDER);
        found.extend(owners.map(|plugin| (plugin, WantedFor::DefaultModel)));
    }
    found
}

/// The plugins that `plugin` requires.
pub fn wanted_by<'a>(
    tracer: &Tracer<'a>,
    plugin: Plugin<'a>,
) -> impl Iterator<Item = (Plugin<'a>, WantedFor<'a>)> + use<'a> {
    let needed = required(plugin, tracer.startup.evaluation.catalog).filter_map(|(_, needed)| needed);
    needed.map(move |needed| (needed, WantedFor::RequiredBy(plugin)))
}
