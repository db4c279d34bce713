//! `requiresPlugins`. OpenClaw only warns about it, so it never changes a plan.

use plugplan_openclaw_reader::{Catalog, Plugin};
use plugplan_openclaw_release::Field;
use plugplan_text::text;

/// Each id that the plugin requires, and the plugin that has it.
pub fn required<'a>(plugin: Plugin<'a>, catalog: &'a Catalog) -> impl Iterator<Item = (&'a str, Option<Plugin<'a>>)> {
    plugin.values(Field::RequiresPlugins).map(|id| (id, catalog.with_folded_id(&text::fold(id))))
}
