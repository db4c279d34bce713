//! Which plugins are candidates for a provider, command, channel, route, harness or capability.

use plugplan_registry::index::ArchivedPosting;
use plugplan_registry::openclaw::{Catalog, Field, Origin, Plugin};
use plugplan_registry::text;

use super::evaluation::Access;
use crate::protocol::Reasons;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum TriggerKind {
    Provider,
    Command,
    Channel,
    Route,
    AgentHarness,
    /// The key is `provider`, `channel`, `tool` or `hook`.
    Capability,
    /// The owners through `cliBackends`, on which a provider or harness trigger falls back.
    CliBackend,
}

impl TriggerKind {
    #[inline]
    fn field(self) -> Field {
        match self {
            Self::Provider => Field::OnProviders,
            Self::Command => Field::OnCommands,
            Self::Channel => Field::OnChannels,
            Self::Route => Field::OnRoutes,
            Self::AgentHarness => Field::OnAgentHarnesses,
            Self::Capability => Field::OnCapabilities,
            Self::CliBackend => Field::CliBackends,
        }
    }
}

/// OpenClaw's own options for a trigger.
#[derive(Debug, Clone, Copy, Default)]
pub struct TriggerOptions<'a> {
    pub origin: Option<Origin>,
    pub only_plugin_ids: Option<&'a [String]>,
    /// An installed or workspace plugin counts only if the allowlist or its entry vouches for it.
    pub require_explicit_manifest_owner_trust: bool,
    pub allow_restrictive_allowlist_bypass: bool,
}

/// A plugin in a plan.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub plugin: Plugin<'a>,
    pub reasons: Reasons,
}

/// The candidates for one trigger, in OpenClaw's order. It borrows from the index and allocates nothing.
#[derive(Clone)]
pub struct TriggerPlan<'a> {
    catalog: &'a Catalog,
    postings: std::slice::Iter<'a, ArchivedPosting>,
    access: &'a [Access],
    needed: Access,
    options: TriggerOptions<'a>,
}

impl TriggerOptions<'_> {
    /// Whether `origin` and `only_plugin_ids` let the plugin through.
    #[inline]
    pub(super) fn selects(&self, plugin: Plugin<'_>) -> bool {
        self.origin.is_none_or(|origin| origin == plugin.origin())
            && self.only_plugin_ids.is_none_or(|ids| ids.iter().any(|id| text::trim(id) == plugin.id()))
    }
}

impl<'a> TriggerPlan<'a> {
    #[inline]
    pub(super) fn new(
        catalog: &'a Catalog,
        access: &'a [Access],
        kind: TriggerKind,
        key: &str,
        options: TriggerOptions<'a>,
    ) -> Self {
        let mut needed = Access::UNVETOED;
        needed.set(Access::ADMITTED, !options.allow_restrictive_allowlist_bypass);
        needed.set(Access::TRUSTED, options.require_explicit_manifest_owner_trust);
        Self { catalog, postings: catalog.postings(kind.field(), &text::fold(key)).iter(), access, needed, options }
    }
}

impl<'a> Iterator for TriggerPlan<'a> {
    type Item = Entry<'a>;

    #[inline]
    fn next(&mut self) -> Option<Entry<'a>> {
        self.postings.find_map(|posting| {
            let number = posting.plugin.to_native();
            let plugin = self.access[number as usize].contains(self.needed).then(|| self.catalog.plugin(number))?;
            self.options.selects(plugin).then_some(Entry { plugin, reasons: Reasons(posting.reasons.to_native()) })
        })
    }
}
