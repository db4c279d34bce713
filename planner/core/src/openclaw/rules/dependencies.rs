//! `requiresPlugins`. OpenClaw only warns about it, so it never changes a plan.

use plugplan_registry::openclaw::{Catalog, Field, Plugin};
use plugplan_registry::text;

use crate::dependencies::Dependencies;

/// Each id that the plugin requires, and the plugin that has it.
pub fn required<'a>(plugin: Plugin<'a>, catalog: &'a Catalog) -> impl Iterator<Item = (&'a str, Option<Plugin<'a>>)> {
    plugin.values(Field::RequiresPlugins).map(|id| (id, catalog.with_folded_id(&text::fold(id))))
}

pub fn graph(catalog: &Catalog) -> Dependencies {
    let mut edges = Vec::new();
    for plugin in catalog.plugins().filter(|plugin| plugin.fields().contains(Field::RequiresPlugins)) {
        let found = required(plugin, catalog).filter_map(|(_, needed)| needed);
        edges.extend(found.map(|needed| (plugin.number, needed.number)));
    }
    Dependencies::new(catalog.len(), edges)
}
