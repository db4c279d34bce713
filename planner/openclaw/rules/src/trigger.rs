//! Which plugins are candidates for a provider, command, channel, route, harness or capability
//! (`resolveManifestActivationPlan`).

use enumset::EnumSet;
use plugplan_codes::Reasons;
use plugplan_index::ArchivedPosting;
use plugplan_openclaw_reader::{Catalog, Plugin};
use plugplan_openclaw_release::Field;
use plugplan_options::Origin;
use plugplan_text::text;

use super::evaluation::Access;

/// What a trigger's key names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
#[non_exhaustive]
pub enum TriggerKind {
    /// A model provider.
    Provider,
    /// A command of the CLI.
    Command,
    /// A chat channel.
    Channel,
    /// An HTTP route.
    Route,
    /// An agent runtime.
    AgentHarness,
    /// The key is `provider`, `channel`, `tool` or `hook`.
    Capability,
    /// The owners through `cliBackends`, on which a provider or harness trigger falls back.
    CliBackend,
}

impl TriggerKind {
    /// Every kind.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// As the protocol spells it, such as `agentHarness`.
    pub fn label(self) -> &'static str {
        self.into()
    }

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
    /// Only plugins of this origin.
    pub origin: Option<Origin>,
    /// Only these plugins.
    pub only_plugin_ids: Option<&'a [String]>,
    /// An installed or workspace plugin counts only if the allowlist or its entry vouches for it.
    pub require_explicit_manifest_owner_trust: bool,
    /// Disregards `plugins.allow`.
    pub allow_restrictive_allowlist_bypass: bool,
}

/// A plugin in a plan.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    /// The plugin.
    pub plugin: Plugin<'a>,
    /// Why it is in the plan.
    pub reasons: Reasons,
}

/// The candidates for one trigger, in OpenClaw's order. It borrows from the index and allocates nothing.
#[derive(Clone)]
pub struct TriggerPlan<'a> {
    catalog: &'a Catalog,
    postings: std::slice::Iter<'a, ArchivedPosting>,
    access: &'a [EnumSet<Access>],
    needed: EnumSet<Access>,
    options: TriggerOptions<'a>,
}

impl TriggerOptions<'_> {
    /// Whether `origin` and `only_plugin_ids` let the plugin through.
    #[inline]
    pub fn selects(&self, plugin: Plugin<'_>) -> bool {
        self.origin.is_none_or(|origin| origin == plugin.origin())
            && self.only_plugin_ids.is_none_or(|ids| ids.iter().any(|id| text::trim(id) == plugin.id()))
    }
}

impl<'a> TriggerPlan<'a> {
    #[inline]
    pub fn new(
        catalog: &'a Catalog,
        access: &'a [EnumSet<Access>],
        kind: TriggerKind,
        key: &str,
        options: TriggerOptions<'a>,
    ) -> Self {
        let mut needed = EnumSet::only(Access::NotVetoed);
        if !options.allow_restrictive_allowlist_bypass {
            needed |= Access::Admitted;
        }
        if options.require_explicit_manifest_owner_trust && catalog.release().quirks.checks_owner_trust {
            needed |= Access::Trusted;
        }
        Self { catalog, postings: catalog.postings(kind.field(), &text::fold(key)).iter(), access, needed, options }
    }
}

impl<'a> Iterator for TriggerPlan<'a> {
    type Item = Entry<'a>;

    #[inline]
    fn next(&mut self) -> Option<Entry<'a>> {
        for posting in self.postings.by_ref() {
            let number = posting.plugin.to_native();
            if !self.access[number as usize].is_superset(self.needed) {
                continue;
            }
            let plugin = self.catalog.plugin(number);
            if self.options.selects(plugin) {
                return Some(Entry { plugin, reasons: Reasons::of_field_bits(posting.reasons.to_native()) });
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use plugplan_codes::Reason;

    use super::*;

    #[test]
    fn trigger_reasons_are_numbered_as_their_fields() {
        let pairs = [
            (Field::OnCapabilities, Reason::CapabilityHint),
            (Field::OnRoutes, Reason::RouteHint),
            (Field::CommandAliases, Reason::CommandAlias),
            (Field::Tools, Reason::ToolContract),
            (Field::CliBackends, Reason::CliBackendOwner),
        ];
        assert!(pairs.iter().all(|(field, reason)| *field as u8 == *reason as u8));
    }
}
