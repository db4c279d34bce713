//! Whose settings the gateway validates, and the config as that leaves it.

use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_settings::schema;
use plugplan_text::json::Lenient;
use serde_json::{Map, Value};

use super::auto_enable::AutoEnable;
use super::channels::schema_owner;
use super::enablement::{as_written, is_outside_memory_slot};
use super::evaluation::Evaluation;

/// Gives a test for the plugins that validation looks at. An older gateway sees only those that the config leads to.
pub fn seen_by_validation(evaluation: &Evaluation<'_>) -> impl Fn(&Plugin<'_>) -> bool + use<> {
    let Evaluation { catalog, config, policy, channels, selections, .. } = evaluation;
    let scope = AutoEnable { catalog, config, policy, channels, selections }.startup_scope();
    move |plugin| scope.as_ref().is_none_or(|scope| scope.contains(&plugin.number))
}

/// Whether the gateway checks this plugin's settings, which also fills in their defaults.
pub fn is_validated(evaluation: &Evaluation<'_>, plugin: Plugin<'_>, settings: &Value) -> bool {
    let policy = &evaluation.policy;
    if policy.block.is_null() || evaluation.catalog.extras().missed_a_path {
        return false;
    }
    settings.is_object() || (as_written(policy, plugin).is_on() && !is_outside_memory_slot(policy, plugin))
}

/// The plugin's `config` with its schema's defaults. `None` where they make no difference to an answer.
pub fn with_defaults(evaluation: &Evaluation<'_>, plugin: Plugin<'_>, written: &Value) -> Option<Value> {
    let schema = plugin.manifest().schema_with_defaults.as_ref()?;
    if !is_validated(evaluation, plugin, written) {
        return None;
    }
    let settings = written.as_object().cloned().unwrap_or_default();
    Some(schema::with_defaults(&serde_json::from_str(schema).ok()?, settings.into()))
}

/// The two blocks that the running gateway holds otherwise than they are written: with their schemas' defaults,
/// and auto-enabled. They stand under their keys, `plugins` and `channels`.
pub fn runtime_blocks(evaluation: &Evaluation<'_>) -> Value {
    let kept = ["plugins", "channels"].into_iter().filter_map(|key| Some((key, evaluation.config.get(key)?.clone())));
    let mut blocks: Value = kept.collect();
    let (block, edits) = (evaluation.policy.block, &evaluation.auto_edits);
    let mut filled = Vec::new();
    if edits.keep_defaults(evaluation.catalog) {
        filled.extend(evaluation.catalog.plugins().filter(seen_by_validation(evaluation)));
        for channel in &evaluation.channels.blocks {
            let owner = schema_owner(channel, &evaluation.policy, evaluation.catalog);
            let schema = owner.and_then(|it| it.manifest().channel_config(channel.key)?.schema_with_defaults.as_ref());
            if let Some(schema) = schema.and_then(|schema| serde_json::from_str(schema).ok()) {
                set(&mut blocks, &["channels", channel.key], schema::with_defaults(&schema, channel.value.clone()));
            }
        }
    }
    for plugin in filled {
        // OpenClaw misses the entry of an id with a capital, and then replaces its settings with the defaults.
        let is_found = plugin.id_is_folded() || !evaluation.policy.folds_ids;
        let written = if is_found { &block["entries"][plugin.id()]["config"] } else { &Value::Null };
        let settings = match with_defaults(evaluation, plugin, written) {
            Some(settings) => settings,
            None if !is_found && is_validated(evaluation, plugin, written) => Map::new().into(),
            None => continue,
        };
        set(&mut blocks, &["plugins", "entries", plugin.id(), "config"], settings);
    }
    for (id, enabled) in &edits.entries {
        set(&mut blocks, &["plugins", "entries", id, "enabled"], (*enabled).into());
    }
    for channel in &edits.channels {
        set(&mut blocks, &["channels", channel, "enabled"], true.into());
    }
    if !edits.allowed.is_empty() {
        set(&mut blocks, &["plugins", "allow"], block["allow"].texts().chain(edits.allowed.iter().copied()).collect());
    }
    blocks
}

fn set(mut place: &mut Value, keys: &[&str], value: Value) {
    for key in keys {
        if !place.is_object() {
            *place = Map::new().into();
        }
        place = &mut place[*key];
    }
    *place = value;
}
