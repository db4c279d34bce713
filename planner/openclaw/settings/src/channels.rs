//! The `channels` block.

use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_release::{Field, Release};
use plugplan_text::json::Lenient;
use plugplan_text::text;
use serde_json::Value;

/// Keys under `channels` that are settings, not channels.
pub const SHARED_SETTINGS: [&str; 2] = ["defaults", "modelByChannel"];

/// A channel's block in one view of the config.
#[derive(Clone, Copy, Default)]
pub struct ChannelSetting {
    pub enabled: Option<bool>,
    /// It has a key other than `enabled`.
    pub is_filled: bool,
}

impl ChannelSetting {
    /// Whether the block asks for the channel.
    #[inline]
    pub fn is_requested(self) -> bool {
        self.enabled.unwrap_or(self.is_filled)
    }

    /// Whether the block says more than that the channel is off.
    pub fn is_set_up(self) -> bool {
        self.is_filled || self.enabled == Some(true)
    }
}

pub struct ChannelBlock<'a> {
    pub key: &'a str,
    /// Null for a block that only auto-enable adds.
    pub value: &'a Value,
    pub written: ChannelSetting,
    /// With the schema's defaults and auto-enable.
    pub effective: ChannelSetting,
}

pub struct Channels<'a> {
    pub blocks: Vec<ChannelBlock<'a>>,
    positions: foldhash::HashMap<&'a str, usize>,
}

impl<'a> Channels<'a> {
    /// The settings in force equal those as written until the rules change them.
    pub fn read(config: &'a Value) -> Self {
        let mut blocks = Vec::new();
        for (key, value) in config["channels"].members() {
            let Some(members) = value.as_object() else { continue };
            if SHARED_SETTINGS.contains(&text::trim(key)) {
                continue;
            }
            let enabled = members.get("enabled");
            let written = ChannelSetting {
                enabled: enabled.and_then(Value::as_bool),
                is_filled: members.len() > usize::from(enabled.is_some()),
            };
            blocks.push(ChannelBlock { key, value, written, effective: written });
        }
        let positions = blocks.iter().enumerate().map(|(at, block)| (block.key, at)).collect();
        Self { blocks, positions }
    }

    pub fn get(&self, key: &str) -> Option<&ChannelBlock<'a>> {
        self.positions.get(key).map(|at| &self.blocks[*at])
    }

    pub fn written(&self, key: &str) -> ChannelSetting {
        self.get(key).map(|block| block.written).unwrap_or_default()
    }

    pub fn effective(&self, key: &str) -> ChannelSetting {
        self.get(key).map(|block| block.effective).unwrap_or_default()
    }

    /// Whether some block, in any letter case, switches the channel off.
    pub fn is_off(&self, folded: &str) -> bool {
        self.blocks.iter().any(|block| block.effective.enabled == Some(false) && text::fold(block.key) == folded)
    }

    /// As auto-enable's setting `channels.<key>.enabled`.
    pub fn switch_on(&mut self, key: &'a str) {
        let at = *self.positions.entry(key).or_insert(self.blocks.len());
        if at == self.blocks.len() {
            let unset = ChannelSetting::default();
            self.blocks.push(ChannelBlock { key, value: &Value::Null, written: unset, effective: unset });
        }
        self.blocks[at].effective.enabled = Some(true);
    }
}

/// The keys under `channels` whose `enabled` speaks for the plugin. One with no channels takes its namesake's.
pub fn switch_keys<'a>(plugin: Plugin<'a>, release: &Release) -> impl Iterator<Item = &'a str> + use<'a> {
    let namesake = if plugin.fields().contains(Field::Channels) { None } else { release.known_channel(plugin.id()) };
    plugin.values(Field::ChannelSwitches).chain(namesake)
}
