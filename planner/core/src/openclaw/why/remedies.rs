//! For each obstacle, the edits that might remove it. Only planning again shows whether one does.

use plugplan_registry::json::{Lenient, push_segment};
use plugplan_registry::openclaw::config::dotted;
use plugplan_registry::openclaw::{Field, Plugin};
use serde_json::Value;

use super::patch::Change;
use crate::openclaw::channels::switches;
use crate::openclaw::explain::Explainer;
use crate::openclaw::policy::{Meaning, Verdict};
use crate::openclaw::startup::Obstacle;
use crate::openclaw::tools::{ToolBlock, ToolVerdict};

/// Longer than any hook should take, so that setting it changes little.
const HOOK_TIMEOUT_MS: u32 = 30_000;

pub(super) struct Remedy {
    pub description: String,
    pub change: Change,
}

fn pointer(keys: &[&str]) -> String {
    let mut pointer = String::new();
    keys.iter().for_each(|key| push_segment(&mut pointer, key));
    pointer
}

fn set(keys: &[&str], value: impl Into<Value>, remark: &str) -> Remedy {
    let (pointer, value) = (pointer(keys), value.into());
    Remedy { description: format!("set {} to {value}{remark}", dotted(&pointer)), change: Change::Set(pointer, value) }
}

fn append(pointer: String, name: &str) -> Remedy {
    Remedy {
        description: format!("add \"{name}\" to {}", dotted(&pointer)),
        change: Change::Append(pointer, name.into()),
    }
}

fn enable(plugin: Plugin<'_>) -> Remedy {
    set(&["plugins", "entries", plugin.id(), "enabled"], true, "")
}

fn take_slot(slot: &str, plugin: Plugin<'_>) -> Remedy {
    set(&["plugins", "slots", slot], plugin.id(), ", in place of whatever holds that slot")
}

impl<'a> Explainer<'a, '_> {
    pub(super) fn startup_remedies(&self, plugin: Plugin<'a>, obstacle: Obstacle) -> Vec<Remedy> {
        let manifest = plugin.manifest();
        match obstacle {
            _ if self.evaluation.loses_memory_slot(plugin) => vec![take_slot("memory", plugin)],
            Obstacle::NotCalled | Obstacle::NotChosen(_)
                if manifest.is_context_engine && self.evaluation.policy.context_slot != Some(plugin.id()) =>
            {
                vec![take_slot("contextEngine", plugin)]
            }
            Obstacle::NotChosen(_) | Obstacle::Off(_, Verdict::NotAllowed | Verdict::WorkspaceDefault)
                if !plugin.id_is_folded() =>
            {
                self.lower_case_remedies(plugin)
            }
            Obstacle::Off(_, verdict) => self.policy_remedies(plugin, verdict),
            Obstacle::NotChosen(_) => vec![enable(plugin)],
            // A slot or a channel calls for no plugin that the policy keeps out.
            Obstacle::NotCalled
                if !self.evaluation.verdict(plugin).is_enabled()
                    && (manifest.is_memory || manifest.is_context_engine) =>
            {
                self.policy_remedies(plugin, self.evaluation.verdict(plugin))
            }
            Obstacle::NotCalled => self.calling_remedies(plugin),
        }
    }

    fn calling_remedies(&self, plugin: Plugin<'a>) -> Vec<Remedy> {
        let mut remedies = Vec::new();
        if let Some(channel) = plugin.values(Field::Channels).next() {
            let is_off = self.evaluation.channels.written(channel).enabled == Some(false);
            let by_channel =
                || set(&["channels", channel, "enabled"], true, " (the channel still needs its own settings)");
            remedies.push(if plugin.is_bundled() || is_off { by_channel() } else { enable(plugin) });
        }
        let remark = " (a hook time-out starts a plugin, and grants it no permission)";
        remedies.push(set(&["plugins", "entries", plugin.id(), "hooks", "timeoutMs"], HOOK_TIMEOUT_MS, remark));
        remedies.extend(manifest_remedy(plugin, &["activation", "onStartup"], true.into()));
        remedies
    }

    fn lower_case_remedies(&self, plugin: Plugin<'a>) -> Vec<Remedy> {
        let by_hook = set(
            &["plugins", "entries", plugin.id(), "hooks", "timeoutMs"],
            HOOK_TIMEOUT_MS,
            " (this grants no permission)",
        );
        [by_hook].into_iter().chain(manifest_remedy(plugin, &["id"], plugin.id().to_lowercase().into())).collect()
    }

    fn policy_remedies(&self, plugin: Plugin<'a>, verdict: Verdict) -> Vec<Remedy> {
        let (catalog, block) = (self.evaluation.catalog, self.evaluation.policy.block);
        match verdict {
            Verdict::PluginsOff => vec![set(&["plugins", "enabled"], true, "")],
            Verdict::Denied => {
                let names = block["deny"]
                    .items()
                    .iter()
                    .filter(|item| item.text().is_some_and(|name| Meaning::of(name, catalog).is(plugin)));
                let change = Change::Remove("/plugins/deny".into(), names.cloned().collect());
                vec![Remedy { description: format!("take {} out of plugins.deny", plugin.id()), change }]
            }
            Verdict::EntryOff => {
                let entry = self.entries(plugin).rfind(|entry| entry.enabled == Some(false));
                vec![set(&["plugins", "entries", entry.map_or(plugin.id(), |entry| entry.key), "enabled"], true, "")]
            }
            Verdict::ChannelOff => {
                Vec::from_iter(switches(plugin).next().map(|channel| set(&["channels", channel, "enabled"], true, "")))
            }
            Verdict::NotAllowed => vec![append("/plugins/allow".into(), plugin.id())],
            _ => vec![enable(plugin)],
        }
    }

    pub(super) fn tool_remedies(&self, plugin: Plugin<'a>, tool: &str, verdict: ToolVerdict<'a>) -> Vec<Remedy> {
        let block_pointer = |block: &Value| {
            Some(self.locator.pointer_of(block))
                .filter(|pointer| !pointer.is_empty())
                .unwrap_or_else(|| "/tools".into())
        };
        let widening = |remedy: Remedy| Remedy {
            description: format!("{} (this lets the agent call the tool)", remedy.description),
            ..remedy
        };
        let has_allowlist = |block: &Value| !block["allow"].items().is_empty();
        let remedy = match verdict {
            ToolVerdict::PluginOff(verdict) => return self.policy_remedies(plugin, verdict),
            ToolVerdict::LosesMemorySlot => return vec![take_slot("memory", plugin)],
            // OpenClaw refuses a block that has both `allow` and `alsoAllow`. The allowlist narrows a full profile.
            ToolVerdict::Policy(ToolBlock::Profile { profile, extended_in }) if has_allowlist(extended_in) => {
                let pointer = self.locator.pointer_of(profile);
                let description = format!(
                    "set {} to \"full\" (this lets the agent call everything that the allowlist names)",
                    dotted(&pointer)
                );
                return vec![Remedy { description, change: Change::Set(pointer, "full".into()) }];
            }
            ToolVerdict::Policy(ToolBlock::Profile { extended_in: block, .. } | ToolBlock::NotRequested(block)) => {
                append(block_pointer(block) + if has_allowlist(block) { "/allow" } else { "/alsoAllow" }, tool)
            }
            ToolVerdict::Policy(ToolBlock::NotAllowed(list)) => append(self.locator.pointer_of(list), tool),
            ToolVerdict::Policy(ToolBlock::Denied(item)) => {
                let pointer = self.locator.pointer_of(item);
                let list = pointer.rsplit_once('/').map_or("", |(list, _)| list);
                let description =
                    format!("remove {} (this lets the agent call every tool that it matches)", dotted(&pointer));
                return vec![Remedy { description, change: Change::Remove(list.to_owned(), vec![item.clone()]) }];
            }
            ToolVerdict::Usable | ToolVerdict::NotSetUp(..) => return Vec::new(),
        };
        vec![widening(remedy)]
    }
}

/// Bundled manifests are OpenClaw's own, and a package with several entries shares one.
fn manifest_remedy(plugin: Plugin<'_>, keys: &[&str], value: Value) -> Option<Remedy> {
    let is_editable = !plugin.is_bundled()
        && plugin.folder().bundle.as_ref().is_none_or(|format| format != "agent" && keys != ["id"]);
    let path = plugin.manifest_path().filter(|_| is_editable)?;
    let description =
        format!("set {} to {value} in its manifest (an update of the plugin undoes this)", keys.join("."));
    Some(Remedy { description, change: Change::SetInManifest(path, pointer(keys), value) })
}
