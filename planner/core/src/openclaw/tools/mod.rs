//! Tool discovery, and whether each declared tool can be used.

mod names;
mod policy;
pub(super) mod signals;
mod status;

use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::{Field, Plugin};
use serde_json::{Map, Value};

pub(super) use policy::ToolBlock;
pub(super) use status::{ToolJudge, ToolVerdict};

use super::evaluation::{Access, Evaluation};
use super::{Installation, schema};
use names::{Grants, Patterns, policy_name};
use signals::Evidence;

pub(super) fn discover<'a>(
    installation: &'a Installation,
    allow: &[String],
    deny: &[String],
    logins: &[String],
) -> Vec<Plugin<'a>> {
    let (grants, denied) =
        (Grants::new(allow.iter().map(String::as_str)), Patterns::new(deny.iter().map(String::as_str)));
    if !installation.plugins_are_on || denied.matches(names::ALL_PLUGINS) {
        return Vec::new();
    }
    let evidence = Evidence { installation, logins };
    let is_denied = |name: &str| !denied.is_empty() && denied.matches(&policy_name(name));
    let has_a_tool_to_offer = |plugin: &Plugin<'_>| {
        let mut wanted = plugin
            .manifest()
            .tools
            .iter()
            .filter(|tool| grants.covers(plugin.id(), &tool.name, tool.optional) && !is_denied(&tool.name));
        wanted.any(|tool| tool.signals.as_ref().is_none_or(|signals| evidence.passes(*plugin, signals)))
    };
    let with_tools = installation.catalog.postings(Field::OnCapabilities, "tool");
    let available = (with_tools.iter().map(|posting| posting.plugin.to_native()))
        .filter(|number| installation.access[*number as usize].contains(Access::AVAILABLE))
        .map(|number| installation.catalog.plugin(number));
    let mut selected = Vec::with_capacity(with_tools.len());
    selected.extend(available.filter(|plugin| !is_denied(plugin.id())).filter(has_a_tool_to_offer));
    selected
}

/// The config as the running gateway holds it, as far as a signal can tell.
pub(super) fn runtime_config(evaluation: &Evaluation<'_>) -> Value {
    let mut config = evaluation.config.clone();
    let mut set = |keys: &[&str], value: Value| {
        let slot = keys.iter().fold(&mut config, |parent, key| {
            if !parent.is_object() {
                *parent = Value::Object(Map::new());
            }
            &mut parent[*key]
        });
        *slot = value;
    };
    let (block, edits) = (evaluation.policy.block, &evaluation.edits);
    for plugin in evaluation.catalog.plugins() {
        let written = if plugin.id_is_folded() { &block["entries"][plugin.id()]["config"] } else { &Value::Null };

        // OpenClaw misses the entry of an id with a capital, and then replaces its settings with the defaults.
        let is_wiped = || !plugin.id_is_folded() && schema::is_validated(evaluation, plugin, written);
        let settings = schema::settings_with_defaults(evaluation, plugin, written);
        if let Some(settings) = settings.or_else(|| is_wiped().then(|| Map::new().into())) {
            set(&["plugins", "entries", plugin.id(), "config"], settings);
        }
    }
    edits.entries.iter().for_each(|(id, enabled)| set(&["plugins", "entries", id, "enabled"], (*enabled).into()));
    edits.channels.iter().for_each(|channel| set(&["channels", channel, "enabled"], true.into()));
    if !edits.allowed.is_empty() {
        set(&["plugins", "allow"], block["allow"].texts().chain(edits.allowed.iter().copied()).collect());
    }
    config
}
