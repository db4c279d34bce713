//! Traces a decision back to the config value or manifest field behind it. Only explanations and fixes pay for this.

use std::cell::OnceCell;

use foldhash::HashMap;
use plugplan_codes::Reason;
use plugplan_openclaw_reader::{Plugin, PluginNo};
use plugplan_openclaw_release::Field;
use plugplan_openclaw_settings::channels::switch_keys;
use plugplan_openclaw_settings::policy::PolicyEntry;
use serde_json::Value;

use super::auto_enable::Demand;
use super::code::PluginCode;
use super::code::hooks::{Grants, Hook};
use super::enablement::{Enablement, OffBecause, OnBecause};
use super::startup::{Call, Startup};

/// What made a plugin enabled or not.
pub enum EnabledBy<'a> {
    /// This value of the config. Null for a default.
    Config(&'a Value),
    /// The manifest's `enabledByDefault`.
    Manifest,
    /// Auto-enable switched it on for this demand; or with none, allowed it.
    AutoEnable(Option<Demand<'a>>),
    /// Auto-enable switched it off in favour of this plugin.
    Preferred(&'a str),
}

/// What gave a plugin one of its reasons to start.
pub enum CalledBy<'a> {
    Config(Call<'a>),
    /// A value of its own entry, or the load paths.
    Entry(&'a Value),
    /// This list of its manifest; with none, `activation.onStartup`.
    Manifest(Option<Field>),
}

/// A startup, with the tables that tracing needs. Each is built on first use.
pub struct Tracer<'a> {
    pub startup: Startup<'a>,
    /// The positions in `policy.entries` of the entries that name each plugin.
    entries: OnceCell<HashMap<PluginNo, Vec<usize>>>,
    calls: OnceCell<HashMap<(PluginNo, Reason), Call<'a>>>,
}

impl<'a> Tracer<'a> {
    pub fn new(startup: Startup<'a>) -> Self {
        Self { startup, entries: OnceCell::new(), calls: OnceCell::new() }
    }

    /// The entries that name the plugin, in the config's order.
    pub fn entries(&self, plugin: Plugin<'_>) -> impl DoubleEndedIterator<Item = &PolicyEntry<'a>> {
        let all = &self.startup.evaluation.policy.entries;
        let positions = self.entries.get_or_init(|| {
            let mut positions = HashMap::<_, Vec<_>>::default();
            for (at, entry) in all.iter().enumerate() {
                let by_alias = entry.plugin.at_startup.filter(|_| entry.plugin.at_startup != entry.plugin.by_id);
                for number in entry.plugin.by_id.into_iter().chain(by_alias) {
                    positions.entry(number).or_default().push(at);
                }
            }
            positions
        });
        positions.get(&plugin.number).into_iter().flatten().map(|at| &all[*at])
    }

    /// The hooks that the plugin's code asks for, under the grants of its entries.
    pub fn hooks(&self, code: PluginCode<'a>) -> Vec<Hook<'a>> {
        if code.facts.registered.hooks.is_empty() {
            return Vec::new();
        }
        code.hooks(Grants::of(self.entries(code.plugin).map(|entry| entry.value)))
    }

    /// The last entry that switches the plugin so.
    pub fn switching_entry(&self, plugin: Plugin<'_>, enabled: bool) -> Option<&PolicyEntry<'a>> {
        self.entries(plugin).rfind(|entry| entry.enabled == Some(enabled))
    }

    fn entry_switch(&self, plugin: Plugin<'_>, enabled: bool) -> Option<&'a Value> {
        self.switching_entry(plugin, enabled).map(|entry| &entry.value["enabled"])
    }

    fn channel_switch(&self, plugin: Plugin<'a>, enabled: bool) -> Option<&'a Value> {
        let evaluation = &self.startup.evaluation;
        let mut blocks =
            switch_keys(plugin, evaluation.catalog.release()).filter_map(|key| evaluation.channels.get(key));
        blocks.find(|block| block.written.enabled == Some(enabled)).map(|block| &block.value["enabled"])
    }

    /// The item that is the plugin's very id, or else the first that stands for it.
    fn list_item(&self, list: &str, plugin: Plugin<'a>) -> Option<&'a Value> {
        let evaluation = &self.startup.evaluation;
        let items = evaluation.policy.block[list].as_array()?;
        let exact = items.iter().find(|item| *item == plugin.id());
        exact.or_else(|| evaluation.policy.listed(list, plugin, evaluation.catalog).next())
    }

    /// The demands for which auto-enable switched the plugin on.
    pub fn demands(&self, plugin: Plugin<'a>) -> impl Iterator<Item = Demand<'a>> {
        self.startup.evaluation.auto_edits.met.iter().copied().filter(move |demand| demand.id == plugin.id())
    }

    pub fn enabled_by(&self, plugin: Plugin<'a>, enablement: Enablement) -> EnabledBy<'a> {
        let (policy, auto_edits) = (&self.startup.evaluation.policy, &self.startup.evaluation.auto_edits);
        let written = match enablement {
            Enablement::Off(OffBecause::PluginsOff) => Some(&policy.block["enabled"]),
            Enablement::Off(OffBecause::Denied) => self.list_item("deny", plugin),
            Enablement::Off(OffBecause::EntryOff) => {
                if let Some(preference) = auto_edits.displaced.iter().find(|preference| preference.loser == plugin.id())
                {
                    return EnabledBy::Preferred(preference.winner);
                }
                self.entry_switch(plugin, false)
            }
            Enablement::Off(OffBecause::ChannelOff) => self.channel_switch(plugin, false),
            Enablement::Off(OffBecause::NotAllowed) => Some(&policy.block["allow"]),
            Enablement::Off(OffBecause::WorkspaceDefault) | Enablement::On(OnBecause::InstalledDefault) => {
                Some(&Value::Null)
            }
            Enablement::Off(OffBecause::BundledDefault) | Enablement::On(OnBecause::BundledDefault) => {
                return EnabledBy::Manifest;
            }
            Enablement::On(OnBecause::MemorySlot) => Some(policy.memory_slot.written),
            Enablement::On(OnBecause::ContextSlot) => Some(policy.context_slot.written),
            Enablement::On(OnBecause::Allowed) => self.list_item("allow", plugin),
            Enablement::On(OnBecause::EntryOn) => self.entry_switch(plugin, true),
            Enablement::On(OnBecause::ChannelOn) => self.channel_switch(plugin, true),
            Enablement::On(OnBecause::AutoEnabled) => None,
        };
        match written {
            Some(value) => EnabledBy::Config(value),
            None if enablement.is_on() => EnabledBy::AutoEnable(self.demands(plugin).next()),
            None => EnabledBy::Config(&Value::Null),
        }
    }

    pub fn called_by(&self, plugin: Plugin<'a>, reason: Reason) -> CalledBy<'a> {
        let calls = self
            .calls
            .get_or_init(|| self.startup.calls().iter().map(|call| ((call.plugin, call.reason), *call)).collect());
        if let Some(call) = calls.get(&(plugin.number, reason)) {
            return CalledBy::Config(*call);
        }
        match reason {
            Reason::ConfiguredChannel => CalledBy::Entry(self.entry_switch(plugin, true).unwrap_or(&Value::Null)),
            Reason::HookPolicy => {
                match self.entries(plugin).map(|entry| &entry.value["hooks"]).rfind(|hooks| hooks.is_object()) {
                    Some(hooks) => CalledBy::Entry(hooks),
                    None => CalledBy::Manifest(Some(Field::OnCapabilities)),
                }
            }
            Reason::ManifestlessFile => CalledBy::Entry(&self.startup.evaluation.policy.block["load"]["paths"]),
            Reason::ToolContract => CalledBy::Manifest(Some(Field::Tools)),
            Reason::TrustedToolPolicy => CalledBy::Manifest(Some(Field::TrustedToolPolicies)),
            _ => CalledBy::Manifest(None),
        }
    }
}
