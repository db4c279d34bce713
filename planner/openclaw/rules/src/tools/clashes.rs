//! Who gets a tool's name when several want it (`resolvePluginToolsFromRegistry`).
//!
//! The core builds its tools first, and then each plugin does, in the order of discovery.

use std::borrow::Cow;

use foldhash::HashMap;
use plugplan_codes::Usable;
use plugplan_openclaw_reader::manifest::ArchivedTool;
use plugplan_openclaw_reader::{Plugin, PluginNo};
use plugplan_openclaw_release::Field;
use plugplan_openclaw_settings::tool_names::policy_name;

use super::signals::SignalFacts;
use crate::evaluation::Evaluation;

/// Who has a name already.
#[derive(Clone, Copy)]
pub enum Holder<'a> {
    Core,
    Plugin(Plugin<'a>),
}

#[derive(Clone, Copy)]
pub enum Clash<'a> {
    /// The tool's name is taken.
    Name(Holder<'a>),
    /// The plugin's id is the name of a tool that is not its own, so it gets none of its tools.
    PluginId(Holder<'a>),
}

/// The tools that lose, by plugin and name.
pub struct Clashes<'a>(HashMap<(PluginNo, &'a str), Clash<'a>>);

impl<'a> Clashes<'a> {
    /// `is_built` says whether a tool would be built if its name were free.
    pub fn new(
        evaluation: &Evaluation<'a>,
        facts: SignalFacts<'_>,
        is_built: impl Fn(Plugin<'a>, &'a ArchivedTool) -> bool,
    ) -> Self {
        let release = evaluation.catalog.release();
        let mut holders: HashMap<Cow<'a, str>, Holder<'a>> =
            built_by_core(evaluation, facts).map(|name| (name.into(), Holder::Core)).collect();
        let mut lost = HashMap::default();
        for plugin in evaluation.catalog.in_startup_order().filter(|plugin| !plugin.manifest().tools.is_empty()) {
            let id_holder = holders.get(&policy_name(plugin.id(), release)).copied();
            for tool in plugin.manifest().tools.iter().filter(|tool| is_built(plugin, tool)) {
                let name = policy_name(&tool.name, release);
                match id_holder.map(Clash::PluginId).or_else(|| holders.get(&name).copied().map(Clash::Name)) {
                    Some(clash) => _ = lost.insert((plugin.number, tool.name.as_str()), clash),
                    None => _ = holders.insert(name, Holder::Plugin(plugin)),
                }
            }
        }
        Self(lost)
    }

    pub fn get(&self, plugin: Plugin<'a>, tool: &'a ArchivedTool) -> Option<Clash<'a>> {
        self.0.get(&(plugin.number, tool.name.as_str())).copied()
    }
}

/// The names that the core has taken by the time that it asks plugins for their tools.
fn built_by_core(evaluation: &Evaluation<'_>, facts: SignalFacts<'_>) -> impl Iterator<Item = &'static str> {
    let (config, media) = (evaluation.config, &evaluation.selections.agents.defaults["mediaModels"]);
    // `resolveOptionalMediaToolFactoryPlan`.
    let has_provider = move |kind: &str| {
        let field = Field::of_contract(&format!("{kind}GenerationProviders")).map(|field| field as u8);
        evaluation.catalog.plugins().any(|plugin| {
            let mut of_kind = plugin.manifest().generators.iter().filter(|generator| Some(generator.0) == field);
            of_kind.any(|it| facts.judge(plugin, &it.1.value) == Usable::Yes)
                && evaluation.unavailable(plugin).is_none()
        })
    };
    evaluation.catalog.release().tables.reserved_tools.iter().filter(move |name| match name.split_once('_') {
        Some(("web", kind)) => config["tools"]["web"][kind]["enabled"] != false,
        Some((kind, "generate")) => !media[kind].is_null() || has_provider(kind),
        _ => true,
    })
}
