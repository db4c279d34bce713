//! For each obstacle, the edits that might remove it. Only planning again shows whether one does.

use plugplan_openclaw_explain::code::{WHAT_THE_GRANT_ALLOWS, grant_key, undeclared_tools};
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_reader::config::dotted;
use plugplan_openclaw_release::Field;
use plugplan_openclaw_rules::code::PluginCode;
use plugplan_openclaw_rules::code::hooks::{CONVERSATION_GRANT, HookRefusal};
use plugplan_openclaw_rules::enablement::OffBecause;
use plugplan_openclaw_rules::import::{loses_memory_slot, stays_off_by_default};
use plugplan_openclaw_rules::startup::Obstacle;
use plugplan_openclaw_rules::state::{StateCause, not_started};
use plugplan_openclaw_rules::tools::policy::PolicyObstacle;
use plugplan_openclaw_rules::tools::usability::ToolDecision;
use plugplan_openclaw_settings::channels::switch_keys;
use plugplan_text::json::{self, Lenient};
use serde_json::Value;

use super::commands::holds_only_names;
use super::patch::Change;
use crate::inquiry::Inquiry;

/// Longer than any hook should take, so that setting it changes little.
const HOOK_TIMEOUT_MS: u32 = 30_000;

const LETS_AGENT_CALL: &str = " (this lets the agent call the tool)";

pub struct Remedy {
    pub description: String,
    pub change: Change,
}

pub(super) fn set(keys: &[&str], value: impl Into<Value>, remark: &str) -> Remedy {
    set_at(json::pointer(keys.iter().copied()), value.into(), remark)
}

pub(super) fn set_at(pointer: String, value: Value, remark: &str) -> Remedy {
    Remedy { description: format!("set {} to {value}{remark}", dotted(&pointer)), change: Change::Set(pointer, value) }
}

fn append(pointer: String, name: &str, remark: &str) -> Remedy {
    Remedy {
        description: format!("add \"{name}\" to {}{remark}", dotted(&pointer)),
        change: Change::Append(pointer, vec![name.into()]),
    }
}

fn enable(plugin: Plugin<'_>) -> Remedy {
    set(&["plugins", "entries", plugin.id(), "enabled"], true, "")
}

fn set_hook_timeout(plugin: Plugin<'_>) -> Remedy {
    let remark = " (a workaround: any hook setting makes OpenClaw start a plugin, and this one grants no permission)";
    set(&["plugins", "entries", plugin.id(), "hooks", "timeoutMs"], HOOK_TIMEOUT_MS, remark)
}

/// Whether the change starts a plugin only as a side effect.
pub(super) fn is_workaround(change: &Change) -> bool {
    matches!(change, Change::Set(pointer, _) if pointer.ends_with("/hooks/timeoutMs"))
}

fn take_slot(slot: &str, plugin: Plugin<'_>) -> Remedy {
    set(&["plugins", "slots", slot], plugin.id(), ", which replaces the plugin that has this slot now")
}

/// `None` for a plugin that starts.
pub fn to_start<'a>(inquiry: &Inquiry<'a>, plugin: Plugin<'a>) -> Option<Vec<Remedy>> {
    let (startup, manifest) = (inquiry.startup(), plugin.manifest());
    if loses_memory_slot(startup, plugin) {
        return Some(vec![take_slot("memory", plugin)]);
    }
    if stays_off_by_default(startup, plugin) {
        return Some(vec![enable(plugin)]);
    }
    let obstacle = startup.decide(plugin).err()?;
    let lacks_context_slot = manifest.is_context_engine && !startup.evaluation.policy.context_slot.is_held_by(plugin);
    let has_requested_channel =
        plugin.values(Field::Channels).any(|id| startup.evaluation.channels.written(id).is_requested());
    Some(match obstacle {
        Obstacle::NotCalled | Obstacle::NotChosen(_) if lacks_context_slot => vec![take_slot("contextEngine", plugin)],
        Obstacle::NotCalled => match startup.evaluation.enablement(plugin).off_because() {
            // A slot or a channel calls for no plugin that the policy keeps out.
            Some(because) if manifest.is_memory || manifest.is_context_engine || has_requested_channel => {
                to_enable(inquiry, plugin, because)
            }
            _ => to_be_called(inquiry, plugin),
        },
        _ if matches!(not_started(startup, plugin, obstacle), StateCause::IdHasCapitals) => {
            let renaming = in_manifest(plugin, &["id"], plugin.id().to_lowercase().into());
            [set_hook_timeout(plugin)].into_iter().chain(renaming).collect()
        }
        Obstacle::Off(because) => to_enable(inquiry, plugin, because),
        Obstacle::NotChosen(_) => vec![enable(plugin)],
    })
}

fn to_be_called(inquiry: &Inquiry<'_>, plugin: Plugin<'_>) -> Vec<Remedy> {
    let mut remedies = Vec::new();
    if let Some(channel) = plugin.values(Field::Channels).next() {
        let is_off = inquiry.evaluation().channels.written(channel).enabled == Some(false);
        remedies.push(if plugin.is_bundled() || is_off {
            set(&["channels", channel, "enabled"], true, " (the channel still needs its own settings)")
        } else {
            enable(plugin)
        });
    }
    remedies.push(set_hook_timeout(plugin));
    remedies.extend(in_manifest(plugin, &["activation", "onStartup"], true.into()));
    remedies
}

fn to_enable<'a>(inquiry: &Inquiry<'a>, plugin: Plugin<'a>, because: OffBecause) -> Vec<Remedy> {
    let remedy = match because {
        OffBecause::PluginsOff => set(&["plugins", "enabled"], true, ""),
        OffBecause::Denied => {
            let items = inquiry.evaluation().policy.listed("deny", plugin, inquiry.catalog).cloned().collect();
            let description = format!("take {} out of plugins.deny", plugin.id());
            Remedy { description, change: Change::Remove("/plugins/deny".into(), items) }
        }
        OffBecause::EntryOff => {
            let key = inquiry.explainer.tracer.switching_entry(plugin, false).map_or(plugin.id(), |entry| entry.key);
            set(&["plugins", "entries", key, "enabled"], true, "")
        }
        OffBecause::ChannelOff => {
            let Some(channel) = switch_keys(plugin, inquiry.catalog.release()).next() else { return Vec::new() };
            set(&["channels", channel, "enabled"], true, "")
        }
        OffBecause::NotAllowed => append("/plugins/allow".into(), plugin.id(), ""),
        OffBecause::WorkspaceDefault | OffBecause::BundledDefault => enable(plugin),
    };
    vec![remedy]
}

pub fn to_use_tool<'a>(
    inquiry: &Inquiry<'a>,
    plugin: Plugin<'a>,
    tool: &str,
    agent: &Value,
    decision: ToolDecision<'a>,
) -> Vec<Remedy> {
    match decision {
        ToolDecision::PluginOff(because) => to_enable(inquiry, plugin, because),
        ToolDecision::OutsideMemorySlot => vec![take_slot("memory", plugin)],
        ToolDecision::Policy(obstacle) => to_pass_policy(inquiry, tool, agent, obstacle),
        ToolDecision::Refused(_) => Vec::from_iter(inquiry.startup().code_of(plugin).and_then(declare_tools)),
        _ => Vec::new(),
    }
}

/// The next edit for a tool or hook that OpenClaw would refuse once the plugin loads. A grant that the config withholds
/// in so many words is left alone.
pub fn to_lift_refusal<'a>(inquiry: &Inquiry<'a>, plugin: Plugin<'a>) -> Option<Remedy> {
    let code = inquiry.startup().code_of(plugin)?;
    declare_tools(code).or_else(|| {
        let hook = ungranted_hook(inquiry, code)?;
        let key = inquiry.explainer.tracer.entries(plugin).next_back().map_or(plugin.id(), |entry| entry.key);
        let remark = format!(" (its hook `{hook}` needs that; {WHAT_THE_GRANT_ALLOWS})");
        Some(set(&["plugins", "entries", key, "hooks", CONVERSATION_GRANT], true, &remark))
    })
}

/// What OpenClaw would still refuse of a plugin that starts, and what that takes.
pub fn still_refused<'a>(inquiry: &Inquiry<'a>, plugin: Plugin<'a>) -> Vec<String> {
    let Some(code) = inquiry.startup().code_of(plugin) else { return Vec::new() };
    let tools = undeclared_tools(code).map(|finding| finding.message);
    let hook = ungranted_hook(inquiry, code)
        .map(|hook| format!("its hook `{hook}` needs {} ({WHAT_THE_GRANT_ALLOWS})", grant_key(plugin.id())));
    tools.into_iter().chain(hook).collect()
}

fn ungranted_hook<'a>(inquiry: &Inquiry<'a>, code: PluginCode<'a>) -> Option<&'a str> {
    let hooks = inquiry.explainer.tracer.hooks(code);
    hooks.iter().find(|hook| matches!(hook.refusal, Some(HookRefusal::NotGranted))).map(|hook| hook.name)
}

/// All at once, as one undeclared name drops the others of its call.
fn declare_tools(code: PluginCode<'_>) -> Option<Remedy> {
    let undeclared = code.undeclared_tools();
    let what = match undeclared.len() {
        0 => return None,
        1 => format!("\"{}\"", undeclared.keys()[0]),
        count => format!("the {count} undeclared tools"),
    };
    let all: Vec<_> = code.plugin.values(Field::Tools).chain(undeclared.into_keys()).collect();
    let remedy = in_manifest(code.plugin, &["contracts", "tools"], all.into())?;
    Some(Remedy { description: format!("add {what} to contracts.tools {}", in_manifest_of(code.plugin)), ..remedy })
}

/// `agent` is the agent's own block. Where there are several agents, an edit of that block comes first.
pub fn to_pass_policy(inquiry: &Inquiry<'_>, tool: &str, agent: &Value, obstacle: PolicyObstacle<'_>) -> Vec<Remedy> {
    let has_other_agents = inquiry.evaluation().selections.agents.all.len() > 1 && !agent.is_null();
    let own = has_other_agents.then(|| extend_own_policy(inquiry, tool, agent, obstacle)).flatten();
    own.into_iter().chain([lift_obstacle(inquiry, tool, obstacle)]).collect()
}

/// `None` where the agent's block cannot outrank the obstacle, or holds it.
fn extend_own_policy(inquiry: &Inquiry<'_>, tool: &str, agent: &Value, obstacle: PolicyObstacle<'_>) -> Option<Remedy> {
    let (keys, own, shared) = match obstacle {
        PolicyObstacle::Profile { extended_in: shared, .. } => ("/tools/alsoAllow", &agent["tools"], shared),
        PolicyObstacle::NotRequested(shared) => ("/tools/alsoAllow", &agent["tools"], shared),
        PolicyObstacle::Sandbox { lists, .. } => {
            ("/tools/sandbox/tools/alsoAllow", &agent["tools"]["sandbox"]["tools"], lists)
        }
        PolicyObstacle::NotAllowed(_) | PolicyObstacle::Denied(_) => return None,
    };
    if has_allowlist(own) || own["alsoAllow"].is_array() {
        return None;
    }
    // The agent's list takes the place of the shared one, so it must repeat that.
    let (config, locator) = (&inquiry.installation.config, &inquiry.explainer.locator);
    let as_written =
        |item: &Value| config.as_written(&locator.pointer_of(item)).map_or_else(|| item.clone(), Value::from);
    let names: Value = shared["alsoAllow"].items().iter().map(as_written).chain([tool.into()]).collect();
    holds_only_names(&names).then(|| set_at(locator.pointer_of(agent) + keys, names, LETS_AGENT_CALL))
}

fn has_allowlist(block: &Value) -> bool {
    !block["allow"].items().is_empty()
}

/// Edits the list or the profile that stands in the way, whichever agents share it.
fn lift_obstacle(inquiry: &Inquiry<'_>, tool: &str, obstacle: PolicyObstacle<'_>) -> Remedy {
    let locator = &inquiry.explainer.locator;
    match obstacle {
        // OpenClaw refuses a block that has both `allow` and `alsoAllow`. The allowlist narrows a full profile.
        PolicyObstacle::Profile { profile, extended_in } if has_allowlist(extended_in) => {
            let pointer = locator.pointer_of(profile);
            let description = format!(
                "set {} to \"full\" (this lets the agent call everything that the allowlist names)",
                dotted(&pointer)
            );
            Remedy { description, change: Change::Set(pointer, "full".into()) }
        }
        PolicyObstacle::Profile { extended_in: block, .. } | PolicyObstacle::NotRequested(block) => {
            let pointer = if block.is_null() { "/tools".to_owned() } else { locator.pointer_of(block) };
            append(pointer + if has_allowlist(block) { "/allow" } else { "/alsoAllow" }, tool, LETS_AGENT_CALL)
        }
        PolicyObstacle::Sandbox { lists, .. } => {
            let pointer = if lists.is_null() { "/tools/sandbox/tools".to_owned() } else { locator.pointer_of(lists) };
            append(pointer + if has_allowlist(lists) { "/allow" } else { "/alsoAllow" }, tool, LETS_AGENT_CALL)
        }
        PolicyObstacle::NotAllowed(list) => append(locator.pointer_of(list), tool, LETS_AGENT_CALL),
        PolicyObstacle::Denied(item) => {
            let pointer = locator.pointer_of(item);
            let list = pointer.rsplit_once('/').map_or("", |(list, _)| list);
            let description =
                format!("remove {} (this lets the agent call every tool that it matches)", dotted(&pointer));
            Remedy { description, change: Change::Remove(list.to_owned(), vec![item.clone()]) }
        }
    }
}

/// Bundled manifests are OpenClaw's own, and a bundle's id follows from its name.
fn in_manifest(plugin: Plugin<'_>, keys: &[&str], value: Value) -> Option<Remedy> {
    let is_editable = !plugin.is_bundled()
        && plugin.folder().bundle.as_ref().is_none_or(|format| format != "agent" && keys != ["id"]);
    let path = plugin.manifest_path().filter(|_| is_editable)?;
    let description = format!("set {} to {value} {}", keys.join("."), in_manifest_of(plugin));
    Some(Remedy { description, change: Change::SetInManifest(path, json::pointer(keys.iter().copied()), value) })
}

fn in_manifest_of(plugin: Plugin<'_>) -> String {
    format!("in the manifest of {} (an update of the plugin undoes this)", plugin.id())
}
