//! Before it plans, the gateway switches on the plugins that the rest of the config needs (`applyPluginAutoEnable`).
//! It does so in memory.

mod demands;
mod scope;

use demands::is_material;
pub use demands::{AutoEnable, Demand, Need};
use foldhash::HashSet;
use foldhash::fast::RandomState;
use plugplan_openclaw_reader::Catalog;
use plugplan_openclaw_release::Field;
use plugplan_openclaw_settings::channels::Channels;
use plugplan_openclaw_settings::policy::{Author, NamedPlugin, Policy};
use plugplan_openclaw_settings::process::{AmbientChannel, GatewayProcess};
use plugplan_options::Origin;
use plugplan_text::json::Lenient;
use serde_json::Value;

/// What auto-enable changes in the config.
#[derive(Default)]
pub struct AutoEdits<'a> {
    /// `plugins.entries.<id>.enabled`.
    pub entries: indexmap::IndexMap<&'a str, bool, RandomState>,
    /// `channels.<id>.enabled` becomes true.
    pub channels: Vec<&'a str>,
    /// Added to `plugins.allow`.
    pub allowed: Vec<&'a str>,
    /// The demands that switched a plugin on.
    pub met: Vec<Demand<'a>>,
    /// The preferences that switched a plugin off.
    pub displaced: Vec<Preference<'a>>,
    /// Whether the gateway's first pass reports any change.
    changes_config: bool,
}

/// Of two plugins for one channel, the one that says `preferOver` wins.
#[derive(Clone, Copy)]
pub struct Preference<'a> {
    pub winner: &'a str,
    pub loser: &'a str,
}

impl<'a> AutoEnable<'a, '_> {
    pub fn run(&self, process: &'a GatewayProcess) -> AutoEdits<'a> {
        let quirks = &self.catalog.release().quirks;
        if !self.policy.enabled || (quirks.auto_enable_skips_workspace_plugins && self.catalog.extras().missed_a_path) {
            return AutoEdits::default();
        }
        let first = self.pass(&process.ambient_channels);
        if process.ambient_channels.is_empty() || process.starts_ambient_channels || !quirks.channels_need_config {
            return first;
        }
        // The gateway auto-enables twice: first with channels from the environment, then without. The first pass
        // leaves its switches behind, but not its additions to the allowlist.
        let mut second = self.pass(&[]);
        second.changes_config = first.changes_config;
        if first.changes_config {
            for (id, enabled) in first.entries {
                second.entries.entry(id).or_insert(enabled);
            }
            second.channels.extend(first.channels);
        }
        second
    }

    fn pass(&self, ambient: &'a [AmbientChannel]) -> AutoEdits<'a> {
        let demands = self.demands(ambient);
        let listed = |list: &str| self.policy.block[list].items().iter().filter_map(Value::as_str).collect();
        let mut pass = Pass {
            inputs: self,
            entries: &self.policy.block["entries"],
            allow: listed("allow"),
            deny: listed("deny"),
            preferences: self.preferences(&demands),
            edits: AutoEdits::default(),
        };
        let is_wary = self.catalog.release().quirks.auto_enable_skips_workspace_plugins;
        for demand in demands {
            // The config has vouched for a workspace plugin already, or it would have no demand.
            if !is_wary || demand.plugin.is_none_or(|plugin| plugin.origin() != Origin::Workspace) {
                pass.meet(demand);
            }
        }
        pass.allow_entries();
        let mut seen_demands = pass.edits.met.len();
        // Later passes, such as that of tool discovery, see every plugin, so the demands still count as met.
        if let Some(scope) = self.startup_scope() {
            let is_unseen = |id: &str| self.catalog.with_id(id).is_some_and(|it| !scope.contains(&it.number));
            let by_choice = pass.edits.met.iter().filter(|it| matches!(it.need, Need::Selected(_)) && is_unseen(it.id));
            for id in Vec::from_iter(by_choice.map(|demand| demand.id)) {
                pass.edits.entries.shift_remove(id);
                pass.edits.allowed.retain(|allowed| *allowed != id);
                seen_demands -= 1;
            }
        }
        pass.edits.changes_config = seen_demands > 0 || !pass.edits.allowed.is_empty();
        pass.edits
    }

    fn preferences(&self, demands: &[Demand<'a>]) -> Vec<Preference<'a>> {
        let mut preferences = Vec::new();
        for demand in demands {
            let channel = if let Need::Channel(channel) = demand.need { channel } else { demand.id };
            let in_manifest = demand.plugin.and_then(|plugin| plugin.manifest().channel_config(channel));
            let in_package = demand.plugin.and_then(|plugin| plugin.folder().package.channel.as_ref());
            let in_catalog = self.catalog.extras().preferences.iter().find(|known| known.name == channel);
            let lists = [
                in_manifest.map(|config| &config.prefer_over),
                in_package.map(|channel| &channel.prefer_over),
                in_catalog.map(|known| &known.value),
            ];
            let Some(losers) = lists.into_iter().flatten().find(|list| !list.is_empty()) else { continue };
            let others = losers.iter().filter(|loser| *loser != demand.id);
            preferences.extend(others.map(|loser| Preference { winner: demand.id, loser }));
        }
        preferences
    }
}

/// One run through the demands. It compares ids letter for letter, unlike the policy.
struct Pass<'a, 'p> {
    inputs: &'p AutoEnable<'a, 'p>,
    entries: &'a Value,
    /// Grows as plugins are switched on, unless it is empty.
    allow: HashSet<&'a str>,
    deny: HashSet<&'a str>,
    preferences: Vec<Preference<'a>>,
    edits: AutoEdits<'a>,
}

impl<'a> Pass<'a, '_> {
    fn entry_switch(&self, id: &str) -> Option<bool> {
        self.edits.entries.get(id).copied().or_else(|| self.entries[id]["enabled"].as_bool())
    }

    fn is_ruled_out(&self, id: &str) -> bool {
        if self.deny.contains(id) || self.entry_switch(id) == Some(false) {
            return true;
        }
        let mut switched_off = self.inputs.channels.blocks.iter().filter(|block| block.written.enabled == Some(false));
        switched_off.any(|block| self.inputs.catalog.release().known_channel(id) == Some(block.key))
    }

    fn meet(&mut self, demand: Demand<'a>) {
        let id = demand.id;
        if self.is_ruled_out(id) {
            return;
        }
        let lost =
            self.preferences.iter().find(|preference| preference.loser == id && !self.is_ruled_out(preference.winner));
        if let Some(&preference) = lost {
            let is_listed = self.inputs.policy.block["allow"].items().iter().any(|listed| listed == id);
            if demand.plugin.is_some() && !is_listed && !is_material(&self.entries[id]) {
                self.edits.entries.insert(id, false);
                self.edits.displaced.push(preference);
            }
            return;
        }
        let channel = self.channel_to_switch(&demand);
        let is_on = match channel {
            Some(key) => self.edits.channels.contains(&key) || self.inputs.channels.written(key).enabled == Some(true),
            None => self.entry_switch(id) == Some(true),
        };
        let is_newly_allowed = !self.allow.is_empty() && self.allow.insert(id);
        if is_on && !is_newly_allowed {
            return;
        }
        match channel {
            Some(key) => self.edits.channels.push(key),
            None => _ = self.edits.entries.insert(id, true),
        }
        if is_newly_allowed {
            self.edits.allowed.push(id);
        }
        self.edits.met.push(demand);
    }

    /// The channel whose `enabled` is set in place of the plugin's entry.
    fn channel_to_switch(&self, demand: &Demand<'a>) -> Option<&'a str> {
        let release = self.inputs.catalog.release();
        let namesake = || release.known_channel(demand.id);
        let Some(plugin) = demand.plugin else { return namesake() };
        let Need::Channel(channel) = demand.need else {
            return if plugin.is_bundled() { namesake() } else { None };
        };
        let channel = release.channel_id(channel);
        match (plugin.values(Field::ChannelSwitches).any(|id| id == channel), plugin.is_bundled()) {
            (true, true) => namesake().or(Some(channel)),
            (true, false) => None,
            (false, _) => namesake(),
        }
    }

    /// An entry with settings of its own joins an allowlist that is set.
    fn allow_entries(&mut self) {
        if self.allow.is_empty() {
            return;
        }
        let catalog = self.inputs.catalog;
        let is_known = |id: &str| {
            catalog.with_id(id).is_some()
                || catalog.release().known_channel(id).is_some()
                || catalog.release().official_with_id(id).is_some()
        };
        for entry in &self.inputs.policy.entries {
            if !self.allow.contains(entry.key)
                && is_material(entry.value)
                && !entry.is_session_catalog_opt_out()
                && !self.is_ruled_out(entry.key)
                && is_known(entry.key)
            {
                self.edits.allowed.push(entry.key);
            }
        }
    }
}

impl<'a> AutoEdits<'a> {
    /// Whether the gateway runs with the defaults that validation filled in for plugins and channels.
    pub fn keep_defaults(&self, catalog: &Catalog) -> bool {
        !(self.changes_config && catalog.release().quirks.auto_enable_drops_defaults)
    }

    /// Brings the settings in force up to date.
    pub fn apply(&self, policy: &mut Policy<'_>, channels: &mut Channels<'a>, catalog: &Catalog) {
        for key in &self.channels {
            channels.switch_on(key);
        }
        for id in &self.allowed {
            policy.allow(NamedPlugin::of(id, catalog), Author::AutoEnable);
        }
        if self.entries.is_empty() {
            return;
        }
        // Where two keys name one plugin the later wins, so the entries are gone through again in their order.
        for at in 0..policy.entries.len() {
            let entry = policy.entries[at];
            if let Some(enabled) = self.entries.get(entry.key).copied().or(entry.enabled) {
                policy.switch(entry.plugin, Author::AutoEnable, enabled);
            }
        }
        let written = &policy.block["entries"];
        for (id, enabled) in self.entries.iter().filter(|(id, _)| written.get(**id).is_none()) {
            policy.switch(NamedPlugin::of(id, catalog), Author::AutoEnable, *enabled);
        }
    }

    /// The ids that were switched on, sorted and without repeats.
    pub fn enabled_ids(&self) -> Vec<&'a str> {
        let mut ids: Vec<_> = self.met.iter().map(|demand| demand.id).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}
