//! Migrations of tool policy.

use plugplan_text::json::{Lenient, pointer_below};
use plugplan_text::text;
use serde_json::{Value, json};

use super::rewrite::Rewrite;
use crate::tool_names::{Patterns, policy_name};

const RENAMED_TOOLS: [(&str, &str); 2] = [("spawn_task", "suggest_task"), ("image", "view_image")];

/// The sections of `tools` whose presence once granted tools, with those tools.
const GRANTING_SECTIONS: [(&str, &[&str]); 2] = [("exec", &["exec", "process"]), ("fs", &["read", "write", "edit"])];

/// Collects the pointer of each tool policy under `value` (`isToolPolicyPath`).
fn find_policies(value: &Value, pointer: &str, found: &mut Vec<String>) {
    let is_by_provider = pointer.rsplit_once("/byProvider").is_some_and(|(above, _)| above.contains("/tools"));
    if value.is_object() && (pointer.ends_with("/tools") || pointer.contains("/toolsBySender") || is_by_provider) {
        found.push(pointer.to_owned());
    }
    for (key, member) in value.members() {
        find_policies(member, &pointer_below(pointer, &[key]), found);
    }
}

/// The tools that the sections of these blocks once granted.
fn section_tools(blocks: &[&Value]) -> Vec<&'static str> {
    let present = GRANTING_SECTIONS.iter().filter(|(key, _)| blocks.iter().any(|block| block[key].is_object()));
    present.flat_map(|(_, tools)| tools.iter().copied()).collect()
}

impl Rewrite<'_> {
    fn policies(&self) -> Vec<String> {
        let mut found = Vec::new();
        for root in ["/tools", "/agents", "/channels", "/gateway"] {
            find_policies(self.get(root), root, &mut found);
        }
        found
    }

    /// The pointer of `tools`, then of each agent's.
    fn tool_blocks(&self) -> Vec<String> {
        [String::new()].into_iter().chain(self.agents()).map(|scope| scope + "/tools").collect()
    }

    pub(super) fn rename_tools(&mut self) {
        for policy in self.policies() {
            for (pointer, name) in
                ["allow", "alsoAllow", "deny"].map(|key| self.listed(&format!("{policy}/{key}"))).concat()
            {
                let name = text::fold(name.as_str().unwrap_or_default());
                if let Some((_, new_name)) = RENAMED_TOOLS.iter().find(|(old_name, _)| *old_name == name) {
                    self.replace(&pointer, (*new_name).into());
                }
            }
        }
    }

    pub(super) fn choose_exec_modes(&mut self) {
        for block in self.tool_blocks() {
            let exec = format!("{block}/exec");
            let setting = |key: &str| self.get(&exec)[key].as_str();
            let mode = match (setting("security"), setting("ask")) {
                _ if self.get(&exec).get("mode").is_some() => None,
                (Some("deny"), Some("off" | "on-miss")) => Some("deny"),
                (Some("allowlist"), Some("off")) => Some("allowlist"),
                (Some("allowlist"), Some("on-miss")) => Some("ask"),
                (Some("full"), Some("off")) => Some("full"),
                _ => continue,
            };
            let to = format!("{exec}/mode");
            for from in ["security", "ask"].map(|key| format!("{exec}/{key}")) {
                if let Some(mode) = mode {
                    self.fill(&to, mode.into(), &from);
                }
                if self.take(&from).is_some() {
                    self.report(&from, mode.and(Some(&to)));
                }
            }
        }
    }

    pub(super) fn join_also_allow(&mut self) {
        for policy in self.policies().into_iter().filter(|policy| !policy.contains("/tools/sandbox")) {
            let [allow, extras] = ["allow", "alsoAllow"].map(|key| format!("{policy}/{key}"));
            let is_conflict = [&allow, &extras].iter().all(|list| !self.get(list).items().is_empty());
            if is_conflict
                && self
                    .extended_profiles(&policy)
                    .iter()
                    .all(|profile| self.needs_no_extras(profile, self.get(&extras)))
            {
                self.relist(&allow, [self.listed(&allow), self.listed(&extras)].concat(), &extras);
                self.set(&extras, json!([]), &extras);
                self.report(&extras, Some(&allow));
            }
        }
    }

    /// The profiles that a policy's `alsoAllow` extends: the one in force there, and that of each agent which inherits
    /// the list (`collectProfileConsumers`).
    fn extended_profiles(&self, policy: &str) -> Vec<&Value> {
        let blocks = self.tool_blocks();
        let Some(below) = blocks.iter().find_map(|block| policy.strip_prefix(block.as_str())) else {
            return Vec::new();
        };
        if !below.is_empty() && !below.starts_with("/byProvider/") {
            return Vec::new();
        }
        let global = format!("/tools{below}");
        let mut users = vec![self.get(policy)];
        if policy == global {
            let of_agents = blocks[1..].iter().map(|block| self.get(&format!("{block}{below}")));
            users.extend(of_agents.filter(|own| !own["alsoAllow"].is_array()));
        }
        users.into_iter().filter_map(|own| own.get("profile").or(self.get(&global).get("profile"))).collect()
    }

    fn needs_no_extras(&self, profile: &Value, extras: &Value) -> bool {
        let Some(granted) = profile.as_str().and_then(|name| self.tables.tool_sets.get(name)) else { return false };
        // Naming `gateway` grants more of that tool than any profile does.
        let is_granted = |name: &str| granted.contains(name) && name != "gateway";
        granted.contains("*") || extras.texts().all(|name| is_granted(&policy_name(name, self.release)))
    }

    pub(super) fn widen_profiles(&mut self) {
        let global = self.get("/tools").clone();
        for block in self.tool_blocks() {
            let own = self.get(&block);
            let wanted = section_tools(&[own, if own["profile"].is_string() { own } else { &global }]);
            self.widen_profile(&block, &global, &wanted);
            for policy in self.objects_in(&format!("{block}/byProvider")) {
                let inherited = global.pointer(&policy[block.len()..]).unwrap_or(&Value::Null);
                self.widen_profile(&policy, inherited, &wanted);
            }
        }
    }

    /// Where `allow` names a configured tool that the profile hides, the profile becomes `full`, and `allow` becomes
    /// what both let through, with that tool.
    fn widen_profile(&mut self, pointer: &str, inherited: &Value, wanted: &[&str]) {
        let (policy, release) = (self.get(pointer), self.release);
        let setting = |key: &str| policy.get(key).unwrap_or(&inherited[key]);
        let profile =
            setting("profile").as_str().filter(|name| *name != "full").and_then(|name| self.tables.tool_sets.get(name));
        let (Some(profile), Some(_)) = (profile, policy["allow"].texts().next()) else { return };
        let named = || policy["allow"].texts().chain(policy["alsoAllow"].texts());
        let granted = || profile.iter().map(|name| -> &str { name }).chain(setting("alsoAllow").texts());
        let (is_named, is_granted) =
            (Patterns::with_groups(named(), release), Patterns::with_groups(granted(), release));
        let is_extra = Patterns::with_groups(policy["alsoAllow"].texts(), release);
        let is_hidden = |tool: &&str| is_named.matches(tool) && (!is_granted.matches(tool) || is_extra.matches(tool));
        if !wanted.iter().any(is_hidden) {
            return;
        }
        let is_of_plugin = |name: &&str| {
            let entry = Patterns::with_groups([*name].into_iter(), release);
            !release.tables.core_tools.iter().any(|tool| entry.matches(tool))
        };
        let kept = granted().filter(|tool| is_named.matches(tool)).chain(named().filter(is_of_plugin));
        let allow: indexmap::IndexSet<_> = kept.chain(wanted.iter().copied().filter(is_hidden)).collect();
        let (allow, list) = (allow.into_iter().collect(), format!("{pointer}/allow"));
        self.replace(&list, allow);
        self.replace(&format!("{pointer}/profile"), "full".into());
        if self.take(&format!("{pointer}/alsoAllow")).is_some() {
            self.report(&format!("{pointer}/alsoAllow"), Some(&list));
        }
    }
}
