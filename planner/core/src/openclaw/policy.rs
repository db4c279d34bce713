//! The `plugins` block: who is allowed, denied and enabled.
//!
//! OpenClaw reads the block in two ways. Triggers and listings fold each name to lower case. Startup also takes a
//! plugin's provider, channel and legacy ids for its name. And it reads the block both as written and as auto-enable
//! leaves it. That makes four [`View`]s.

use bitflags::bitflags;
use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::release::{DEFAULT_MEMORY_PLUGIN, PLUGIN_ID_ALIASES};
use plugplan_registry::openclaw::{Catalog, Field, Origin, Plugin, PluginNo};
use plugplan_registry::text;
use serde_json::Value;

use super::auto_enable::Edits;

bitflags! {
    /// What one view of the config says about one plugin.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub(super) struct Marks: u8 {
        const ALLOWED = 1;
        const DENIED = 1 << 1;
        const ON = 1 << 2;
        const OFF = 1 << 3;
        /// The entry's `hooks` grant something or set a time-out.
        const HOOK_POLICY = 1 << 4;
        const CHANNEL_ON = 1 << 5;
        const CHANNEL_OFF = 1 << 6;
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum View {
    Written,
    Effective,
    WrittenAtStartup,
    EffectiveAtStartup,
}

/// The other names that startup takes for a plugin's id.
const ALIAS_FIELDS: [Field; 8] = [
    Field::Providers,
    Field::Channels,
    Field::SetupProviders,
    Field::CliBackends,
    Field::SetupCliBackends,
    Field::ProviderAliases,
    Field::IdAliases,
    Field::LegacyPluginIds,
];

/// The plugin that a name in the block stands for.
#[derive(Clone, Copy, Default)]
pub(super) struct Meaning {
    pub usual: Option<PluginNo>,
    pub at_startup: Option<PluginNo>,
}

impl Meaning {
    pub fn of(name: &str, catalog: &Catalog) -> Self {
        let name = text::fold(name);
        let by_id = catalog.with_folded_id(&name).map(|plugin| plugin.number);
        let renamed = PLUGIN_ID_ALIASES.iter().find(|(old, _)| *old == name);
        let by_alias =
            || ALIAS_FIELDS.iter().filter_map(|field| Some(catalog.declaring(*field, &name).next()?.number)).min();
        Self {
            usual: renamed.map_or(by_id, |(_, id)| catalog.with_folded_id(id).map(|plugin| plugin.number)),
            at_startup: by_id.or_else(by_alias),
        }
    }

    pub fn is(self, plugin: Plugin<'_>) -> bool {
        [self.usual, self.at_startup].contains(&Some(plugin.number))
    }
}

/// One member of `plugins.entries`.
pub(super) struct EntrySetting<'a> {
    pub key: &'a str,
    pub value: &'a Value,
    pub enabled: Option<bool>,
    /// Null unless the entry has a `config`.
    pub config: &'a Value,
    hook_policy: Option<bool>,
    pub meaning: Meaning,
}

impl<'a> EntrySetting<'a> {
    fn new(key: &'a str, value: &'a Value, catalog: &Catalog) -> Self {
        let mut entry = Self {
            key,
            value,
            enabled: None,
            config: &Value::Null,
            hook_policy: None,
            meaning: Meaning::of(key, catalog),
        };
        for (name, member) in value.members() {
            match name {
                "enabled" => entry.enabled = member.as_bool(),
                "config" => entry.config = member,
                "hooks" => entry.hook_policy = hook_policy(member),
                _ => {}
            }
        }
        entry
    }
}

/// `None` where the block says nothing that OpenClaw keeps.
fn hook_policy(hooks: &Value) -> Option<bool> {
    let is_timeout = |value: &Value| value.as_u64().is_some_and(|time| (1..=600_000).contains(&time));
    let has_timeout = is_timeout(&hooks["timeoutMs"]) || hooks["timeouts"].members().any(|(_, time)| is_timeout(time));
    let grants = ["allowPromptInjection", "allowConversationAccess"].map(|key| hooks[key].as_bool());
    grants.into_iter().flatten().chain(has_timeout.then_some(true)).max()
}

pub(super) struct Policy<'a> {
    /// `plugins`, or null.
    pub block: &'a Value,
    pub enabled: bool,
    /// Whether `plugins.allow` names anything.
    pub restricted: bool,
    pub entries: Vec<EntrySetting<'a>>,
    /// The id in `plugins.slots.memory`, or the default; `None` for `none`.
    pub memory_slot: Option<&'a str>,
    pub context_slot: Option<&'a str>,
    /// The plugins with exactly those ids.
    slot_owners: [Option<PluginNo>; 2],
    /// For each plugin, one for each [`View`].
    marks: Vec<[Marks; 4]>,
}

/// The rule that makes a plugin enabled or not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    PluginsOff,
    Denied,
    EntryOff,
    ChannelOff,
    WorkspaceDefault,
    NotAllowed,
    BundledDefaultOff,
    MemorySlot,
    ContextSlot,
    ChannelOn,
    EntryOn,
    Allowed,
    /// The config needs something that only this plugin provides.
    Required,
    AutoEnabled,
    BundledDefault,
    /// An installed plugin about which the config says nothing.
    Unmentioned,
}

impl Verdict {
    #[inline]
    pub fn is_enabled(self) -> bool {
        self as u8 >= Self::MemorySlot as u8
    }

    /// Whether the user's own config chose the plugin.
    #[inline]
    pub fn is_explicit(self) -> bool {
        matches!(self, Self::MemorySlot | Self::ContextSlot | Self::ChannelOn | Self::EntryOn | Self::Allowed)
    }
}

/// What [`Policy::verdict`] judges a plugin by.
#[derive(Clone, Copy)]
pub(super) struct Standing {
    pub origin: Origin,
    /// From the config that is in force.
    pub marks: Marks,
    /// From the config that counts as the user's choice.
    pub chosen: Marks,
    pub is_required: bool,
}

impl<'a> Policy<'a> {
    /// Fills in the views of the config as written. Those in force equal them until [`Self::apply`].
    pub fn read(config: &'a Value, catalog: &Catalog) -> Self {
        let block = &config["plugins"];
        let slot = |name: Option<&'a str>| name.filter(|name| !name.eq_ignore_ascii_case("none"));
        let slots = &block["slots"];
        let (memory_slot, context_slot) =
            (slot(slots["memory"].text().or(Some(DEFAULT_MEMORY_PLUGIN))), slot(slots["contextEngine"].text()));
        let mut policy = Self {
            block,
            enabled: block["enabled"] != false,
            restricted: false,
            entries: Vec::new(),
            memory_slot,
            context_slot,
            slot_owners: [memory_slot, context_slot].map(|id| Some(catalog.with_id(id?)?.number)),
            marks: vec![Default::default(); catalog.len()],
        };
        for (list, mark) in [("allow", Marks::ALLOWED), ("deny", Marks::DENIED)] {
            for name in block[list].texts() {
                policy.restricted |= mark == Marks::ALLOWED;
                policy.mark(Meaning::of(name, catalog), true, |marks| marks | mark);
            }
        }
        let entries: Vec<_> =
            block["entries"].members().map(|(key, value)| EntrySetting::new(key, value, catalog)).collect();
        for entry in &entries {
            policy.mark(entry.meaning, true, |marks| switched(marks, entry.enabled));
            if let Some(granted) = entry.hook_policy {
                policy.mark(entry.meaning, true, |marks| {
                    if granted { marks | Marks::HOOK_POLICY } else { marks - Marks::HOOK_POLICY }
                });
            }
        }
        Self { entries, ..policy }
    }

    #[inline]
    fn mark(&mut self, meaning: Meaning, is_written: bool, change: impl Fn(Marks) -> Marks) {
        for (plugin, written) in [(meaning.usual, View::Written), (meaning.at_startup, View::WrittenAtStartup)] {
            let Some(views) = plugin.map(|plugin| &mut self.marks[plugin as usize]) else { continue };
            for marks in &mut views[written as usize + usize::from(!is_written)..written as usize + 2] {
                *marks = change(*marks);
            }
        }
    }

    /// Brings the views in force up to date with auto-enable.
    pub fn apply(&mut self, edits: &Edits<'_>, catalog: &Catalog) {
        for id in &edits.allowed {
            self.mark(Meaning::of(id, catalog), false, |marks| marks | Marks::ALLOWED);
        }
        if edits.entries.is_empty() {
            return;
        }
        // Where two keys name one plugin the later wins, so the entries are gone through again in their order.
        for at in 0..self.entries.len() {
            let EntrySetting { key, enabled, meaning, .. } = self.entries[at];
            let enabled = edits.entries.get(key).copied().or(enabled);
            self.mark(meaning, false, |marks| switched(marks, enabled));
        }
        let written = &self.block["entries"];
        for (id, enabled) in edits.entries.iter().filter(|(id, _)| written.get(**id).is_none()) {
            self.mark(Meaning::of(id, catalog), false, |marks| switched(marks, Some(*enabled)));
        }
    }

    /// Notes what `channels.<id>.enabled` says about a plugin, as written and in force.
    pub fn mark_channels(&mut self, plugin: PluginNo, switches: [Option<bool>; 2]) {
        for (view, marks) in self.marks[plugin as usize].iter_mut().enumerate() {
            marks.set(Marks::CHANNEL_ON, switches[view % 2] == Some(true));
            marks.set(Marks::CHANNEL_OFF, switches[view % 2] == Some(false));
        }
    }

    #[inline]
    pub fn marks(&self, view: View, plugin: Plugin<'_>) -> Marks {
        self.marks[plugin.number as usize][view as usize]
    }

    /// Whether `plugins.allow` is empty or names the plugin.
    #[inline]
    pub fn admits(&self, marks: Marks) -> bool {
        !self.restricted || marks.contains(Marks::ALLOWED)
    }

    /// What keeps a plugin out whatever asks for it, the allowlist aside.
    #[inline]
    pub fn veto(&self, marks: Marks) -> Option<Verdict> {
        if self.enabled { plugin_veto(marks) } else { Some(Verdict::PluginsOff) }
    }

    /// A standing in which one view is both in force and the user's choice.
    #[inline]
    pub fn standing(&self, view: View, plugin: Plugin<'_>) -> Standing {
        let marks = self.marks(view, plugin);
        Standing { origin: plugin.origin(), marks, chosen: marks, is_required: false }
    }

    /// The standing at startup. There OpenClaw looks up a lower-case id among ids as declared, so the allowlist, the
    /// denylist and the entries all miss a plugin with a capital in its id.
    #[inline]
    pub fn startup_standing(&self, plugin: Plugin<'_>) -> Standing {
        let seen = if plugin.id_is_folded() { Marks::all() } else { Marks::CHANNEL_ON | Marks::CHANNEL_OFF };
        let [marks, chosen] =
            [View::EffectiveAtStartup, View::WrittenAtStartup].map(|view| self.marks(view, plugin) & seen);
        Standing { origin: plugin.origin(), marks, chosen, is_required: false }
    }

    #[inline]
    pub fn verdict(&self, plugin: Plugin<'_>, standing: Standing) -> Verdict {
        let Standing { origin, marks, chosen, is_required } = standing;
        let is_bundled = origin == Origin::Bundled;
        let slot = match self.slot_owners.map(|owner| owner == Some(plugin.number)) {
            [true, _] => Some(Verdict::MemorySlot),
            [_, true] => Some(Verdict::ContextSlot),
            _ => None,
        };
        let choice = match () {
            () if chosen.contains(Marks::ON) => Some(Verdict::EntryOn),
            () if is_bundled && chosen.contains(Marks::CHANNEL_ON) => Some(Verdict::ChannelOn),
            () => slot.or((!is_bundled && chosen.contains(Marks::ALLOWED)).then_some(Verdict::Allowed)),
        };
        if let Some(veto) = self.veto(marks).or(chosen.contains(Marks::CHANNEL_OFF).then_some(Verdict::ChannelOff)) {
            return veto;
        }
        if origin == Origin::Workspace && !is_trusted(marks) && choice != Some(Verdict::ContextSlot) {
            return Verdict::WorkspaceDefault;
        }
        match (slot, choice) {
            (Some(slot), _) => slot,
            (None, Some(Verdict::ChannelOn)) => Verdict::ChannelOn,
            _ if !self.admits(marks) => Verdict::NotAllowed,
            (None, Some(choice)) => choice,
            _ if is_required => Verdict::Required,
            _ if marks.contains(Marks::ON) || (is_bundled && marks.contains(Marks::CHANNEL_ON)) => Verdict::AutoEnabled,
            _ if !is_bundled => Verdict::Unmentioned,
            _ if plugin.enabled_by_default() => Verdict::BundledDefault,
            _ => Verdict::BundledDefaultOff,
        }
    }
}

/// A deny, or an entry that is switched off.
#[inline]
pub(super) fn plugin_veto(marks: Marks) -> Option<Verdict> {
    marks.contains(Marks::DENIED).then_some(Verdict::Denied).or(marks.contains(Marks::OFF).then_some(Verdict::EntryOff))
}

/// Whether the allowlist or an entry vouches for the plugin.
#[inline]
pub(super) fn is_trusted(marks: Marks) -> bool {
    marks.intersects(Marks::ALLOWED | Marks::ON)
}

#[inline]
fn switched(marks: Marks, enabled: Option<bool>) -> Marks {
    enabled.map_or(marks, |on| (marks - Marks::ON - Marks::OFF) | if on { Marks::ON } else { Marks::OFF })
}
