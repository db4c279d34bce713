//! Whose runtimes the gateway loads to build an agent's tools (`resolvePluginToolPluginIds`).

use enumset::EnumSet;
use plugplan_openclaw_reader::{Catalog, Plugin};
use plugplan_openclaw_release::Field;
use plugplan_openclaw_settings::tool_names::{ALL_PLUGINS, Grants, Patterns};

use super::signals::SignalFacts;
use crate::evaluation::Access;

/// In the order of ids. `access` has one item for each plugin.
pub fn discover<'a>(
    catalog: &'a Catalog,
    access: &[EnumSet<Access>],
    allow: &[String],
    deny: &[String],
    facts: SignalFacts<'_>,
) -> Vec<Plugin<'a>> {
    let grants = Grants::new(allow.iter().map(String::as_str), catalog.release());
    let denied = Patterns::new(deny.iter().map(String::as_str), catalog.release());
    if denied.matches(ALL_PLUGINS) {
        return Vec::new();
    }
    let with_tools = catalog.postings(Field::OnCapabilities, "tool");
    let mut selected = Vec::with_capacity(with_tools.len());
    for number in with_tools.iter().map(|posting| posting.plugin.to_native()) {
        if !access[number as usize].is_superset(Access::Available | Access::NotVetoed) {
            continue;
        }
        let plugin = catalog.plugin(number);
        let mut wanted = (plugin.manifest().tools.iter())
            .filter(|tool| grants.covers(plugin.id(), &tool.name, tool.optional) && !denied.matches(&tool.name));
        if !denied.matches(plugin.id()) && wanted.any(|tool| facts.pass_for_tool(plugin, tool)) {
            selected.push(plugin);
        }
    }
    selected
}
