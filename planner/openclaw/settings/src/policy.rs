//! The `plugins` block: who is allowed, denied and switched on.
//!
//! OpenClaw reads the block in two ways. Triggers and listings fold each name to lower case. Startup also takes a
//! plugin's provider, channel and legacy ids for its name (`createPluginRegistryIdNormalizer`). And it reads the block
//! both as written and as auto-enable leaves it. That makes four [`View`]s.

use enumset::{EnumSet, EnumSetType};
use plugplan_openclaw_reader::{Catalog, Plugin, PluginNo};
use plugplan_openclaw_release::{DEFAULT_CONTEXT_ENGINE, DEFAULT_MEMORY_PLUGIN, Field};
use plugplan_text::json::Lenient;
use plugplan_text::text;
use serde_json::Value;

/// One thing that the config says about a plugin.
#[derive(Debug, EnumSetType)]
pub enum PolicyFlag {
    Allowed,
    Denied,
    EntryOn,
    EntryOff,
    /// The entry's `hooks` grant something or set a time-out.
    HookPolicy,
    ChannelOn,
    ChannelOff,
}

/// All that one view of the config says about one plugin.
pub type PolicyFlags = EnumSet<PolicyFlag>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum View {
    Written,
    /// After auto-enable.
    Effective,
    WrittenAtStartup,
    EffectiveAtStartup,
}

/// Whether a change is the user's own, which holds in every view, or auto-enable's, which holds in those in force.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    User,
    AutoEnable,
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

/// The plugin that a name in the block stands for, in each of the two ways to read it.
#[derive(Clone, Copy, Default)]
pub struct NamedPlugin {
    pub by_id: Option<PluginNo>,
    pub at_startup: Option<PluginNo>,
}

impl NamedPlugin {
    pub fn of(name: &str, catalog: &Catalog) -> Self {
        let (written, name) = (text::trim(name), text::fold(name));
        let with_id = |id: &str| catalog.with_folded_id(id).map(Plugin::number);
        let same_id = with_id(&name);
        let is_renamed_to =
            || catalog.release().tables.plugin_id_aliases.iter().any(|(_, new_id)| new_id.contains(&name));
        let by_id = match catalog.release().renamed_plugin(&name) {
            Some(new_id) => with_id(new_id),
            None if catalog.release().quirks.folds_ids || is_renamed_to() => same_id,
            None => catalog.with_id(written).map(Plugin::number),
        };
        let by_alias = || {
            ALIAS_FIELDS.iter().filter_map(|field| catalog.declaring(*field, &name).next().map(Plugin::number)).min()
        };
        Self { by_id, at_startup: same_id.or_else(by_alias) }
    }

    pub fn is(self, plugin: Plugin<'_>) -> bool {
        [self.by_id, self.at_startup].contains(&Some(plugin.number))
    }
}

/// One member of `plugins.entries`.
#[derive(Clone, Copy)]
pub struct PolicyEntry<'a> {
    pub key: &'a str,
    pub value: &'a Value,
    pub enabled: Option<bool>,
    /// Null unless the entry has a `config`.
    pub config: &'a Value,
    hook_policy: Option<bool>,
    pub plugin: NamedPlugin,
}

impl<'a> PolicyEntry<'a> {
    fn read(key: &'a str, value: &'a Value, catalog: &Catalog) -> Self {
        let plugin = NamedPlugin::of(key, catalog);
        let mut entry = Self { key, value, enabled: None, config: &Value::Null, hook_policy: None, plugin };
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

    /// OpenClaw writes such an entry itself, so it is no choice of the user's.
    pub fn is_session_catalog_opt_out(&self) -> bool {
        ["anthropic", "codex"].contains(&self.key)
            && *self.value == serde_json::json!({"config": {"sessionCatalog": {"enabled": false}}})
    }
}

/// Whether a `hooks` block grants something or sets a time-out. `None` where it says nothing that OpenClaw keeps.
fn hook_policy(hooks: &Value) -> Option<bool> {
    let is_timeout = |value: &Value| value.as_u64().is_some_and(|time| (1..=600_000).contains(&time));
    if is_timeout(&hooks["timeoutMs"]) || hooks["timeouts"].members().any(|(_, time)| is_timeout(time)) {
        return Some(true);
    }
    match (hooks["allowPromptInjection"].as_bool(), hooks["allowConversationAccess"].as_bool()) {
        (None, None) => None,
        (prompt, conversation) => Some(prompt == Some(true) || conversation == Some(true)),
    }
}

/// One of `plugins.slots`.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    /// The id in force; `None` for `none`.
    pub id: Option<&'a str>,
    /// Null where the default applies.
    pub written: &'a Value,
    /// The plugin with exactly that id.
    holder: Option<PluginNo>,
}

impl<'a> Slot<'a> {
    fn read(written: &'a Value, default: Option<&'a str>, catalog: &Catalog) -> Self {
        let id = written.text().or(default).filter(|id| !id.eq_ignore_ascii_case("none"));
        Self { id, written, holder: id.and_then(|id| catalog.with_id(id)).map(Plugin::number) }
    }

    #[inline]
    pub fn is_held_by(&self, plugin: Plugin<'_>) -> bool {
        self.holder == Some(plugin.number)
    }
}

pub struct Policy<'a> {
    /// `plugins`, or null.
    pub block: &'a Value,
    pub enabled: bool,
    /// Whether `plugins.allow` names anything.
    pub has_allowlist: bool,
    /// Whether the release looks ids up in lower case.
    pub folds_ids: bool,
    pub entries: Vec<PolicyEntry<'a>>,
    pub memory_slot: Slot<'a>,
    pub context_slot: Slot<'a>,
    /// For each plugin, one for each [`View`].
    flags: Vec<[PolicyFlags; 4]>,
}

impl<'a> Policy<'a> {
    /// The views in force equal those as written until auto-enable changes them.
    pub fn read(config: &'a Value, catalog: &Catalog) -> Self {
        let block = &config["plugins"];
        let mut policy = Self {
            block,
            enabled: block["enabled"] != false,
            has_allowlist: block["allow"].texts().next().is_some(),
            folds_ids: catalog.release().quirks.folds_ids,
            entries: Vec::new(),
            memory_slot: Slot::read(&block["slots"]["memory"], Some(DEFAULT_MEMORY_PLUGIN), catalog),
            context_slot: Slot::read(&block["slots"]["contextEngine"], None, catalog),
            flags: vec![Default::default(); catalog.len()],
        };
        for name in block["allow"].texts() {
            policy.allow(NamedPlugin::of(name, catalog), Author::User);
        }
        for name in block["deny"].texts() {
            policy.change(NamedPlugin::of(name, catalog), Author::User, |flags| flags | PolicyFlag::Denied);
        }
        let entries: Vec<_> =
            block["entries"].members().map(|(key, value)| PolicyEntry::read(key, value, catalog)).collect();
        for entry in &entries {
            if let Some(enabled) = entry.enabled {
                policy.switch(entry.plugin, Author::User, enabled);
            }
            match entry.hook_policy {
                Some(true) => policy.change(entry.plugin, Author::User, |flags| flags | PolicyFlag::HookPolicy),
                Some(false) => policy.change(entry.plugin, Author::User, |flags| flags - PolicyFlag::HookPolicy),
                None => {}
            }
        }
        Self { entries, ..policy }
    }

    #[inline]
    fn change(&mut self, named: NamedPlugin, author: Author, change: impl Fn(PolicyFlags) -> PolicyFlags) {
        let readings = [
            (named.by_id, View::Written, View::Effective),
            (named.at_startup, View::WrittenAtStartup, View::EffectiveAtStartup),
        ];
        for (plugin, written, effective) in readings {
            let Some(plugin) = plugin else { continue };
            let views = &mut self.flags[plugin as usize];
            views[effective as usize] = change(views[effective as usize]);
            if author == Author::User {
                views[written as usize] = change(views[written as usize]);
            }
        }
    }

    /// As naming the plugin in `plugins.allow`.
    pub fn allow(&mut self, named: NamedPlugin, author: Author) {
        self.change(named, author, |flags| flags | PolicyFlag::Allowed);
    }

    /// As setting `enabled` in the plugin's entry.
    pub fn switch(&mut self, named: NamedPlugin, author: Author, enabled: bool) {
        let flag = if enabled { PolicyFlag::EntryOn } else { PolicyFlag::EntryOff };
        self.change(named, author, |flags| (flags - PolicyFlag::EntryOn - PolicyFlag::EntryOff) | flag);
    }

    /// Notes what `channels.<id>.enabled` says about a plugin.
    pub fn switch_by_channel(&mut self, plugin: PluginNo, written: Option<bool>, effective: Option<bool>) {
        let switches = [
            (View::Written, written),
            (View::WrittenAtStartup, written),
            (View::Effective, effective),
            (View::EffectiveAtStartup, effective),
        ];
        for (view, enabled) in switches {
            let flags = &mut self.flags[plugin as usize][view as usize];
            *flags -= PolicyFlag::ChannelOn | PolicyFlag::ChannelOff;
            match enabled {
                Some(true) => *flags |= PolicyFlag::ChannelOn,
                Some(false) => *flags |= PolicyFlag::ChannelOff,
                None => {}
            }
        }
    }

    #[inline]
    pub fn flags(&self, view: View, plugin: Plugin<'_>) -> PolicyFlags {
        self.flags[plugin.number as usize][view as usize]
    }

    /// Whether `plugins.allow` is empty or names the plugin.
    #[inline]
    pub fn admits(&self, flags: PolicyFlags) -> bool {
        !self.has_allowlist || flags.contains(PolicyFlag::Allowed)
    }

    /// The id of the context engine, unless it is the core's own.
    pub fn context_engine(&self) -> Option<&'a str> {
        self.context_slot.id.filter(|id| *id != DEFAULT_CONTEXT_ENGINE)
    }

    /// The items of `plugins.allow` or `plugins.deny` that stand for the plugin.
    pub fn listed(&self, list: &str, plugin: Plugin<'a>, catalog: &'a Catalog) -> impl Iterator<Item = &'a Value> {
        let stands_for_it = move |name: &str| NamedPlugin::of(name, catalog).is(plugin);
        self.block[list].items().iter().filter(move |item| item.text().is_some_and(stands_for_it))
    }
}

/// Whether the allowlist or an entry vouches for the plugin.
#[inline]
pub fn is_trusted(flags: PolicyFlags) -> bool {
    !flags.is_disjoint(PolicyFlag::Allowed | PolicyFlag::EntryOn)
}
