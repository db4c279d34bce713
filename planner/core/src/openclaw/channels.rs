//! The `channels` block and the variables that set a channel up.

use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::release::{CHANNEL_SETTINGS, CHANNELS, channel_id, known_channel};
use plugplan_registry::openclaw::{Catalog, Field, Origin, Plugin};
use plugplan_registry::{Environment, text};
use serde_json::Value;

use super::auto_enable::Edits;
use super::policy::{Marks, Policy, Standing, Verdict, View, is_trusted};

/// A channel's block in one view of the config.
#[derive(Clone, Copy, Default)]
pub(super) struct Setting {
    pub enabled: Option<bool>,
    /// It has a key other than `enabled`.
    pub is_filled: bool,
}

impl Setting {
    /// Whether the block asks for the channel.
    #[inline]
    pub fn is_explicit(self) -> bool {
        self.enabled.unwrap_or(self.is_filled)
    }

    /// Whether the block says more than that the channel is off.
    pub fn is_meaningful(self) -> bool {
        self.is_filled || self.enabled == Some(true)
    }
}

pub(super) struct Block<'a> {
    pub key: &'a str,
    /// Null for a block that only auto-enable adds.
    pub value: &'a Value,
    pub written: Setting,
    /// With the schema's defaults and auto-enable.
    pub effective: Setting,
}

/// A channel for which the environment holds a variable.
#[derive(Debug, Clone)]
pub(super) struct AmbientChannel {
    pub id: String,
    /// A variable has the prefix of a bundled channel, or is one that the official catalog lists.
    pub is_signalled: bool,
    /// Each plugin whose `package.json` names the channel's variables, and whether those are set.
    pub contracts: Vec<(u32, bool)>,
    /// The same for the bundled plugin.
    pub bundled_contract: Option<bool>,
}

/// This does not depend on the config, so it is worked out once.
pub(super) fn ambient_channels(catalog: &Catalog, environment: &Environment) -> Vec<AmbientChannel> {
    let mut found = indexmap::IndexMap::<&str, AmbientChannel>::new();
    let blank = |id: &str| AmbientChannel {
        id: id.to_owned(),
        is_signalled: false,
        contracts: Vec::new(),
        bundled_contract: None,
    };
    let is_set = |name: &str| environment.filled(name).is_some();
    for channel in CHANNELS.iter().filter(|channel| channel.variables.split(' ').any(is_set)) {
        found.insert(channel.id, AmbientChannel { is_signalled: true, ..blank(channel.id) });
    }
    for plugin in catalog.plugins().filter(|plugin| plugin.fields().has(Field::Channels)) {
        let Some(channel) = plugin.folder().package.channel.as_ref() else { continue };
        let known = found.entry(&channel.id).or_insert_with(|| blank(&channel.id));
        if plugin.is_bundled() {
            let prefix =
                format!("{}_", text::slug(&channel.id, |c| c.is_ascii_alphanumeric()).replace('-', "_").to_uppercase());
            known.is_signalled |= environment.filled_names().any(|name| name.starts_with(&prefix));
        }
        let (all, any) = (&channel.all_variables, &channel.any_variables);
        if all.len() + any.len() > 0 {
            let holds = all.iter().all(|name| is_set(name)) && (any.is_empty() || any.iter().any(|name| is_set(name)));
            known.contracts.push((plugin.number, holds));
            known.bundled_contract = known.bundled_contract.or(plugin.is_bundled().then_some(holds));
        }
    }
    found
        .into_values()
        .filter(|channel| channel.is_signalled || channel.contracts.iter().any(|(_, holds)| *holds))
        .collect()
}

pub(super) struct Channels<'a> {
    pub blocks: Vec<Block<'a>>,
}

impl<'a> Channels<'a> {
    pub fn read(config: &'a Value, policy: &Policy<'_>, catalog: &Catalog) -> Self {
        let block = |(key, value): (&'a str, &'a Value)| {
            let members = value.as_object().filter(|_| !CHANNEL_SETTINGS.contains(&text::trim(key)))?;
            let enabled = members.get("enabled");
            let written = Setting {
                enabled: enabled.and_then(Value::as_bool),
                is_filled: members.len() > usize::from(enabled.is_some()),
            };
            Some(Block { key, value, written, effective: with_defaults(key, written, policy, catalog) })
        };
        Self { blocks: config["channels"].members().filter_map(block).collect() }
    }

    pub fn get(&self, key: &str) -> Option<&Block<'a>> {
        self.blocks.iter().find(|block| block.key == key)
    }

    pub fn written(&self, key: &str) -> Setting {
        self.get(key).map(|block| block.written).unwrap_or_default()
    }

    pub fn effective(&self, key: &str) -> Setting {
        self.get(key).map(|block| block.effective).unwrap_or_default()
    }

    /// Whether some block, in any letter case, switches the channel off.
    pub fn is_off(&self, folded: &str) -> bool {
        self.blocks.iter().any(|block| block.effective.enabled == Some(false) && text::fold(block.key) == folded)
    }

    /// Switches on what auto-enable did, then tells the policy which plugins each `enabled` speaks for.
    pub fn apply(&mut self, edits: &Edits<'a>, policy: &mut Policy<'_>, catalog: &Catalog) {
        for &key in &edits.channels {
            if self.get(key).is_none() {
                self.blocks.push(Block {
                    key,
                    value: &Value::Null,
                    written: Setting::default(),
                    effective: Setting::default(),
                });
            }
            self.blocks
                .iter_mut()
                .filter(|block| block.key == key)
                .for_each(|block| block.effective.enabled = Some(true));
        }
        for block in self.blocks.iter().filter(|block| block.effective.enabled.is_some()) {
            for plugin in catalog.declaring(Field::ChannelSwitches, &text::fold(block.key)) {
                let switch = |setting: fn(&Self, &str) -> Setting| {
                    let (mut any_on, mut all_off) = (false, true);
                    for enabled in switches(plugin).map(|key| setting(self, key).enabled) {
                        (any_on, all_off) = (any_on || enabled == Some(true), all_off && enabled == Some(false));
                    }
                    (any_on || all_off).then_some(any_on)
                };
                policy.mark_channels(plugin.number, [switch(Self::written), switch(Self::effective)]);
            }
        }
    }

    /// The channels that auto-enable takes as set up, each with its block.
    pub fn set_up(&self, ambient: &'a [AmbientChannel]) -> Vec<(&'a str, &'a Value)> {
        let in_config =
            self.blocks.iter().filter(|block| block.written.is_filled).map(|block| channel_id(text::trim(block.key)));
        let in_environment =
            ambient.iter().filter(|channel| channel.is_signalled && channel.bundled_contract != Some(false));
        let by_variables =
            |id: &str| ambient.iter().any(|channel| channel.id == id && channel.bundled_contract == Some(true));
        (in_config.chain(in_environment.map(|channel| channel.id.as_str())))
            .filter(|id| self.written(id).is_meaningful() || by_variables(id))
            .map(|id| (id, self.get(id).map_or(&Value::Null, |block| block.value)))
            .collect()
    }

    /// Whether the gateway counts the channel as configured: some owner of it must be able to run it.
    pub fn has_willing_owner(&self, folded: &str, policy: &Policy<'_>, catalog: &Catalog) -> bool {
        catalog.declaring(Field::Channels, folded).any(|plugin| {
            let marks = policy.marks(View::Written, plugin);
            let is_asked_for = plugin.is_bundled() && self.written(folded).is_explicit();
            let in_force = (marks - Marks::CHANNEL_ON) | (policy.marks(View::Effective, plugin) & Marks::CHANNEL_ON);
            let verdict =
                || policy.verdict(plugin, Standing { marks: in_force, ..policy.standing(View::Written, plugin) });
            policy.veto(marks).is_none()
                && (is_asked_for || policy.admits(marks))
                && match plugin.origin() {
                    Origin::Global | Origin::Config => is_trusted(marks),
                    Origin::Workspace => verdict().is_enabled(),
                    Origin::Bundled => {
                        is_asked_for || verdict().is_enabled() || verdict() == Verdict::BundledDefaultOff
                    }
                }
        })
    }
}

impl AmbientChannel {
    /// Whether `--ambient-channels` makes the gateway start the channel.
    pub fn is_present(&self, policy: &Policy<'_>, catalog: &Catalog) -> bool {
        let is_eligible = |(number, _): &&(u32, bool)| {
            let plugin = catalog.plugin(*number);
            let marks = policy.marks(View::Written, plugin);
            policy.veto(marks).is_none() && policy.admits(marks) && (plugin.is_bundled() || is_trusted(marks))
        };
        self.contracts.iter().filter(is_eligible).map(|(_, holds)| *holds).max().unwrap_or(self.is_signalled)
    }
}

/// The keys under `channels` whose `enabled` speaks for the plugin.
pub(super) fn switches(plugin: Plugin<'_>) -> impl Iterator<Item = &str> {
    let namesake = (!plugin.fields().has(Field::Channels)).then(|| known_channel(plugin.id())).flatten();
    plugin.values(Field::ChannelSwitches).chain(namesake.map(|channel| channel.id))
}

/// The plugin whose schema the channel's block must fit. `None` leaves that to the core.
pub(super) fn schema_owner<'a>(
    key: &str,
    written: Setting,
    policy: &Policy<'_>,
    catalog: &'a Catalog,
) -> Option<Plugin<'a>> {
    let claimants = || catalog.declaring(Field::Channels, &text::fold(key));
    let has_schema =
        |plugin: &Plugin<'_>| plugin.manifest().channel_config(key).is_some_and(|config| config.has_schema);
    let can_run = |plugin: &Plugin<'_>| {
        let standing = policy.standing(View::Written, *plugin);
        match plugin.is_bundled() {
            true => policy.veto(standing.marks).is_none() && (written.is_explicit() || policy.admits(standing.marks)),
            false => policy.verdict(*plugin, standing).is_explicit(),
        }
    };
    match claimants().filter(can_run).min_by_key(|plugin| (plugin.origin(), plugin.position())) {
        Some(runner) => Some(runner).filter(has_schema),
        None => claimants().filter(has_schema).min_by_key(|plugin| (plugin.origin(), !plugin.position())),
    }
}

/// The gateway validates a channel's block against its schema, which fills in defaults.
fn with_defaults(key: &str, written: Setting, policy: &Policy<'_>, catalog: &Catalog) -> Setting {
    if (written.is_filled && written.enabled.is_some()) || catalog.extras().missed_a_path {
        return written;
    }
    let declared = schema_owner(key, written, policy, catalog).and_then(|plugin| plugin.manifest().channel_config(key));
    let of_core = || CHANNELS.iter().any(|channel| channel.id == key && channel.has_defaults);
    Setting {
        enabled: written.enabled.or(declared.and_then(|config| config.enabled_default.as_ref().copied())),
        is_filled: written.is_filled || declared.map_or_else(of_core, |config| config.has_defaults),
    }
}
