//! Which channels count as set up, and which plugin speaks for each.

use plugplan_openclaw_reader::{Catalog, Plugin};
use plugplan_openclaw_release::Field;
use plugplan_openclaw_settings::channels::{ChannelBlock, ChannelSetting, Channels, switch_keys};
use plugplan_openclaw_settings::policy::{Policy, PolicyFlag, View, is_trusted};
use plugplan_openclaw_settings::process::AmbientChannel;
use plugplan_options::Origin;
use plugplan_text::text;
use serde_json::Value;

use super::enablement::{Enablement, EnablementFacts, OffBecause, as_written, veto};

/// The gateway validates each block against its channel's schema, which fills in defaults.
pub fn fill_defaults(channels: &mut Channels<'_>, policy: &Policy<'_>, catalog: &Catalog) {
    if catalog.extras().missed_a_path {
        return;
    }
    for block in &mut channels.blocks {
        let ChannelSetting { enabled, is_filled } = block.written;
        if is_filled && enabled.is_some() {
            continue;
        }
        let schema =
            schema_owner(block, policy, catalog).and_then(|plugin| plugin.manifest().channel_config(block.key));
        let (default_enabled, has_defaults) = match schema {
            Some(schema) => (schema.enabled_default.as_ref().copied(), schema.has_defaults),
            None => (None, catalog.release().channel_has_defaults(block.key)),
        };
        block.effective = ChannelSetting { enabled: enabled.or(default_enabled), is_filled: is_filled || has_defaults };
    }
}

/// The plugin whose schema the channel's block must fit. `None` leaves that to the core.
pub fn schema_owner<'a>(block: &ChannelBlock<'_>, policy: &Policy<'_>, catalog: &'a Catalog) -> Option<Plugin<'a>> {
    let claimants = || catalog.declaring(Field::Channels, &text::fold(block.key));
    let has_schema =
        |plugin: &Plugin<'_>| plugin.manifest().channel_config(block.key).is_some_and(|config| config.has_schema);
    let can_run = |plugin: &Plugin<'_>| {
        if !plugin.is_bundled() {
            return as_written(policy, *plugin).is_chosen();
        }
        let flags = policy.flags(View::Written, *plugin);
        veto(policy, flags).is_none() && (block.written.is_requested() || policy.admits(flags))
    };
    match claimants().filter(can_run).min_by_key(|plugin| (plugin.origin(), plugin.position())) {
        Some(runner) => Some(runner).filter(has_schema),
        None => {
            claimants().filter(has_schema).min_by_key(|plugin| (plugin.origin(), std::cmp::Reverse(plugin.position())))
        }
    }
}

/// Tells the policy which plugins each `channels.<id>.enabled` speaks for (`resolveChannelConfigEnablement`).
pub fn switch_plugins(channels: &Channels<'_>, policy: &mut Policy<'_>, catalog: &Catalog) {
    for block in channels.blocks.iter().filter(|block| block.effective.enabled.is_some()) {
        if !catalog.release().quirks.channel_switch_follows_manifest {
            let namesake = catalog.release().known_channel(block.key).and_then(|id| catalog.with_id(id));
            let [written, effective] =
                [block.written, block.effective].map(|setting| setting.enabled.filter(|is_on| *is_on));
            namesake.into_iter().for_each(|plugin| policy.switch_by_channel(plugin.number, written, effective));
            continue;
        }
        for plugin in catalog.declaring(Field::ChannelSwitches, &text::fold(block.key)) {
            let keys = || switch_keys(plugin, catalog.release());
            let written = combined(keys().map(|key| channels.written(key).enabled));
            let effective = combined(keys().map(|key| channels.effective(key).enabled));
            policy.switch_by_channel(plugin.number, written, effective);
        }
    }
}

/// On if any is on, and off if all are off.
fn combined(switches: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for enabled in switches {
        match enabled {
            Some(true) => return Some(true),
            Some(false) => {}
            None => result = None,
        }
    }
    result
}

/// The channels that auto-enable takes as set up, each with its block, or null.
pub fn set_up<'a>(
    channels: &Channels<'a>,
    ambient: &'a [AmbientChannel],
    catalog: &Catalog,
) -> Vec<(&'a str, &'a Value)> {
    let filled = channels.blocks.iter().filter(|block| block.written.is_filled);
    let in_config = filled.map(|block| catalog.release().channel_id(text::trim(block.key)));
    let in_environment =
        ambient.iter().filter(|channel| channel.has_variable && channel.set_up_for_bundled != Some(false));
    let by_variables =
        |id: &str| ambient.iter().any(|channel| channel.id == id && channel.set_up_for_bundled == Some(true));
    (in_config.chain(in_environment.map(|channel| channel.id.as_str())))
        .filter(|id| channels.written(id).is_set_up() || by_variables(id))
        .map(|id| (id, channels.get(id).map_or(&Value::Null, |block| block.value)))
        .collect()
}

/// The gateway counts a channel as configured only if some owner of it could run it (`listGatewayActivatedChannelIds`).
pub fn has_willing_owner(folded: &str, channels: &Channels<'_>, policy: &Policy<'_>, catalog: &Catalog) -> bool {
    catalog.declaring(Field::Channels, folded).any(|plugin| {
        let written = policy.flags(View::Written, plugin);
        if veto(policy, written).is_some() {
            return false;
        }
        if plugin.is_bundled() && channels.written(folded).is_requested() {
            return true;
        }
        if !policy.admits(written) {
            return false;
        }
        let in_force =
            (written - PolicyFlag::ChannelOn) | (policy.flags(View::Effective, plugin) & PolicyFlag::ChannelOn);
        let facts = EnablementFacts { in_force, ..EnablementFacts::in_view(policy, View::Written, plugin) };
        match plugin.origin() {
            Origin::Global | Origin::Config => is_trusted(written),
            Origin::Workspace => facts.decide(policy, plugin).is_on(),
            Origin::Bundled => {
                matches!(facts.decide(policy, plugin), Enablement::On(_) | Enablement::Off(OffBecause::BundledDefault))
            }
        }
    })
}

/// Whether the environment alone sets the channel up, for a gateway that goes by that.
pub fn is_present(channel: &AmbientChannel, policy: &Policy<'_>, catalog: &Catalog) -> bool {
    let could_run = |plugin: Plugin<'_>| {
        let flags = policy.flags(View::Written, plugin);
        veto(policy, flags).is_none() && policy.admits(flags) && (plugin.is_bundled() || is_trusted(flags))
    };
    let mut owners = channel.set_up_for.iter().filter(|(number, _)| could_run(catalog.plugin(*number))).peekable();
    if owners.peek().is_none() { channel.has_variable } else { owners.any(|(_, is_set_up)| *is_set_up) }
}
