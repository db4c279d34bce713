//! From the older ways to list agents to `agents.entries`, with every role spelt out.

use plugplan_openclaw_reader::Site;
use plugplan_openclaw_reader::agents::{MAIN_AGENT, agent_id, main_workspace};
use plugplan_text::json::{Lenient, pointer_below};
use plugplan_text::{paths, text};
use serde_json::{Map, Value, json};

use super::rewrite::Rewrite;
use crate::channels::SHARED_SETTINGS;
use crate::validate::{Fault, Problem};

const LIST: &str = "/agents/list";
const ENTRIES: &str = "/agents/entries";
const OWNERSHIP: &str = "/agents/ownership";

impl Rewrite<'_> {
    /// The pointer of each agent's settings.
    pub(super) fn agents(&self) -> Vec<String> {
        self.objects_in(ENTRIES)
    }

    /// Those, after the pointer of `agents.defaults`.
    pub(super) fn agent_scopes(&self) -> Vec<String> {
        [vec!["/agents/defaults".to_owned()], self.agents()].concat()
    }

    /// What every read does: a list whose ids need no fixing is keyed, and with no agent there is `main`.
    pub(super) fn read_agents(&mut self, site: &Site) {
        let block = self.config.value.get("agents");
        if block.is_some_and(|block| !block.is_object()) {
            return;
        }
        if self.has(LIST) && !self.has(ENTRIES) {
            if !has_sound_ids(self.get(LIST)) {
                return;
            }
            self.key_agents(site);
        }
        let has_no_agent =
            self.config.value.pointer(ENTRIES).is_none_or(|entries| entries.as_object().is_some_and(Map::is_empty));
        if has_no_agent && self.get(OWNERSHIP) != "explicit" {
            self.set(ENTRIES, json!({MAIN_AGENT: {}}), "/agents");
        }
        self.spell_out_default_mark(site);
    }

    /// Keys `agents.list` by id, fixing ids as need be.
    pub(super) fn key_agents(&mut self, site: &Site) {
        if !self.get(LIST).is_array() {
            return;
        }
        if self.get(ENTRIES).is_object() {
            return self.drop_key(LIST);
        }
        let items = self.listed(LIST);
        self.take(LIST);
        self.report(LIST, Some(ENTRIES));
        self.put(LIST, ENTRIES, json!({}));
        for (from, mut item) in items {
            let Some(settings) = item.as_object_mut() else { continue };
            let name = settings.shift_remove("id").unwrap_or_default();
            let id = agent_id(name.text().unwrap_or("agent"));
            let mut keys = [id.to_string()].into_iter().chain((2..).map(|number| format!("{id}-{number}")));
            let key = keys.find(|key| self.get(ENTRIES).get(key).is_none()).unwrap_or_default();
            self.put(&from, &pointer_below(ENTRIES, &[&key]), item);
        }
        // In a list with no mark, the first agent had the main workspace (`resolveLegacyFirstAgentWorkspacePin`).
        let agents = self.agents();
        if agents.len() > 1 && self.marked_agents().is_empty() && !self.has(OWNERSHIP) {
            self.pin_main_workspace(&agents[0], site);
        }
    }

    fn marked_agents(&self) -> Vec<(String, String)> {
        let marked = self.get(ENTRIES).members().filter(|(_, agent)| agent["default"] == true);
        marked.map(|(key, _)| (agent_id(key).into_owned(), pointer_below(ENTRIES, &[key]))).collect()
    }

    fn pin_main_workspace(&mut self, agent: &str, site: &Site) {
        let pointer = format!("{agent}/workspace");
        if self.config.value.pointer(&pointer).is_none_or(|own| own.is_string() && own.text().is_none()) {
            let folder = main_workspace(site, self.config);
            self.set(&pointer, paths::text(&folder).into(), agent);
        }
    }

    /// One `default` mark becomes all that it stood for.
    fn spell_out_default_mark(&mut self, site: &Site) {
        let are_flags =
            self.get(ENTRIES).members().all(|(_, agent)| agent.get("default").is_none_or(Value::is_boolean));
        if self.get(OWNERSHIP) == "explicit" || !are_flags {
            return;
        }
        if let [(id, agent)] = &self.marked_agents()[..] {
            self.make_default(id, agent, site);
        }
    }

    /// For a release that has only the list. There the first mark counts, and with none the first agent.
    pub(super) fn choose_default(&mut self, site: &Site) {
        let first = self.get(ENTRIES).members().next().map(|(key, _)| (key.to_owned(), pointer_below(ENTRIES, &[key])));
        if let Some((id, agent)) = self.marked_agents().into_iter().next().or(first) {
            self.make_default(&id, &agent, site);
        }
    }

    /// OpenClaw keeps the default agent beside the config until it next writes that. Here it takes the written form at
    /// once, so that the config alone tells it (`materializeLegacyDefaultAgentRoles`).
    fn make_default(&mut self, id: &str, agent: &str, site: &Site) {
        let (agents, mark) = (self.agents(), format!("{agent}/default"));
        for agent in &agents {
            self.drop_key(&format!("{agent}/default"));
        }
        if agents.len() == 1 {
            return;
        }
        self.fill(OWNERSHIP, "explicit".into(), &mark);
        self.pin_main_workspace(agent, site);
        self.bind_channels(id, &mark);
        let has_fixed_store = self.get("/session/store").text().is_some_and(|store| !store.contains("{agentId}"));
        let roles = [
            ("/agents/defaults/heartbeat", !self.has_heartbeat()),
            ("/agents/defaults/systemAgent", true),
            ("/agents/defaults/authInheritance", id != MAIN_AGENT),
            ("/agents/defaults/sessionStore", has_fixed_store),
            ("/talk", true),
        ];
        for (role, _) in roles.into_iter().filter(|(_, is_given)| *is_given) {
            self.give_role(role, id, &mark);
        }
    }

    fn has_heartbeat(&self) -> bool {
        self.agent_scopes().iter().any(|scope| self.get(scope).get("heartbeat").is_some())
    }

    /// A value of the wrong type on the way is left for validation to find.
    fn give_role(&mut self, role: &str, id: &str, cause: &str) {
        let parent = role.rsplit_once('/').map_or("", |(parent, _)| parent);
        if [parent, role].iter().all(|pointer| self.config.value.pointer(pointer).is_none_or(Value::is_object)) {
            self.fill(&format!("{role}/agentId"), id.into(), cause);
        }
    }

    /// Each channel that is not off, and not bound as a whole, goes to the agent.
    fn bind_channels(&mut self, id: &str, cause: &str) {
        let config = &self.config.value;
        let is_bound = |channel: &str| {
            config["bindings"].items().iter().any(|binding| {
                let scope = &binding["match"];
                let is_narrow = ["peer", "guildId", "teamId", "roles"].iter().any(|key| scope.get(key).is_some());
                scope["channel"].text().is_some_and(|name| text::fold(name) == channel)
                    && scope["accountId"] == "*"
                    && !is_narrow
            })
        };
        let channels = config["channels"]
            .members()
            .filter(|(key, block)| !SHARED_SETTINGS.contains(key) && block["enabled"] != false);
        let unbound = channels.map(|(key, _)| text::fold(key)).filter(|channel| !is_bound(channel));
        let added: Vec<_> =
            unbound.map(|channel| json!({"agentId": id, "match": {"channel": channel, "accountId": "*"}})).collect();
        if !added.is_empty() && config.get("bindings").is_none_or(Value::is_array) {
            let bindings = [config["bindings"].items(), &added].concat();
            self.set("/bindings", bindings.into(), cause);
        }
    }

    /// The fault of a release whose repair forgets the `default` mark that it took away on reading.
    pub(super) fn lost_default_agent(&self) -> Option<Fault> {
        let mark = self.config.rewrites.migrations.iter().find(|migration| migration.from.ends_with("/default"))?;
        let rule = "keeps this release from migrating the config's old keys: set `agents.ownership` in its place";
        (self.release.quirks.repair_loses_default_agent && self.agents().len() > 1)
            .then(|| Fault { pointer: mark.from.clone(), problem: Problem::Conflict(rule) })
    }

    pub(super) fn make_ownership_explicit(&mut self) {
        if self.get(ENTRIES).members().count() > 1 && self.marked_agents().is_empty() && !self.has(OWNERSHIP) {
            self.set(OWNERSHIP, "explicit".into(), ENTRIES);
            self.report(ENTRIES, Some(ENTRIES));
        }
    }

    pub(super) fn choose_system_agent(&mut self) {
        const SYSTEM_AGENT: &str = "/agents/defaults/systemAgent";
        let has_main = self.get(ENTRIES).members().any(|(key, _)| agent_id(key) == MAIN_AGENT);
        let is_open = self.get(SYSTEM_AGENT).get("agentId").is_none() && self.marked_agents().is_empty();
        if has_main && is_open && self.agents().len() > 1 {
            self.give_role(SYSTEM_AGENT, MAIN_AGENT, ENTRIES);
            if !self.has_heartbeat() {
                self.give_role("/agents/defaults/heartbeat", MAIN_AGENT, ENTRIES);
            }
        }
    }
}

/// Whether this is a list of objects whose ids are distinct and in their usual form (`parseLegacyAgentRoster`).
fn has_sound_ids(list: &Value) -> bool {
    let mut ids = foldhash::HashSet::default();
    list.is_array()
        && list.items().iter().all(|item| item["id"].as_str().is_some_and(|id| agent_id(id) == id && ids.insert(id)))
}
