//! The rules that tie the rest of a config to its agents.

use std::path::Path;

use plugplan_openclaw_reader::agents::{Agents, MAIN_AGENT, agent_folder, agent_id, workspace};
use plugplan_openclaw_reader::{Config, Site};
use plugplan_openclaw_release::tables::{ConfigRule, Rule, Tables};
use plugplan_text::json::Lenient;
use plugplan_text::suggest::{MAX_NAMES_TRACED, near_matches};
use plugplan_text::{paths, text};
use serde_json::Value;

use super::objects::names_channel;
use super::strings::{has_drive, has_only, is_model_policy_entry};
use super::{Fault, Problem};

/// The faults that those rules find in a config whose agents are keyed by id.
pub fn agent_faults(config: &Config, site: &Site, tables: &Tables) -> Vec<Fault> {
    let rules = Vec::from_iter(tables.shapes.config.rules());
    let mut check = Check { config, site, agents: Agents::of(&config.value), faults: Vec::new() };
    for rule in &rules {
        let Rule::Config(rule) = rule else { continue };
        match rule {
            ConfigRule::BindingAgents => check.bindings(!rules.contains(&Rule::Config(ConfigRule::BindingToMain))),
            ConfigRule::BroadcastAgents => check.broadcast(),
            ConfigRule::RoleAgents => check.roles(),
            ConfigRule::DistinctAgentFolders => check.folders(),
            ConfigRule::Avatars => check.avatars(),
            ConfigRule::ModelPolicy => check.model_policies(),
            ConfigRule::SandboxVariables => check.sandbox_variables(),
            // This one only changes the rule for bindings.
            ConfigRule::BindingToMain => {}
        }
    }
    check.faults
}

struct Check<'a> {
    config: &'a Config,
    site: &'a Site,
    agents: Agents<'a>,
    faults: Vec<Fault>,
}

impl<'a> Check<'a> {
    fn entries(&self) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        self.config.value["agents"]["entries"].members()
    }

    fn unknown_agent(&mut self, keys: &[&str], name: &str) {
        let mut near = None;
        if self.faults.len() < MAX_NAMES_TRACED {
            near = near_matches(name, self.entries().map(|(key, _)| key)).first().map(|key| key.to_string());
        }
        self.faults.push(Fault::new("", keys, Problem::UnknownAgent(near)));
    }

    fn agent_fault(&mut self, agent_key: &str, keys: &[&str], problem: Problem) {
        self.faults.push(Fault::new("/agents/entries", &[&[agent_key], keys].concat(), problem));
    }

    fn bindings(&mut self, main_always_exists: bool) {
        // Where a release has no implicit agent, a config with none is not checked.
        if self.entries().next().is_none() {
            return;
        }
        for (at, binding) in self.config.value["bindings"].items().iter().enumerate() {
            let Some(name) = binding["agentId"].as_str() else { continue };
            if self.agents.named(name).is_none() && !(main_always_exists && name == MAIN_AGENT) {
                self.unknown_agent(&["bindings", &at.to_string(), "agentId"], name);
            }
        }
    }

    /// Here OpenClaw compares ids letter for letter.
    fn broadcast(&mut self) {
        let entries = &self.config.value["agents"]["entries"];
        for (peer, group) in self.config.value["broadcast"].members() {
            if entries.is_null() && !names_channel(peer) {
                continue;
            }
            for name in group.get("agents").unwrap_or(group).items().iter().filter_map(Value::as_str) {
                if entries.get(name).is_none() {
                    self.unknown_agent(&["broadcast", peer], name);
                }
            }
        }
    }

    fn roles(&mut self) {
        let roles: [&[&str]; 3] = [
            &["agents", "defaults", "heartbeat", "agentId"],
            &["agents", "defaults", "systemAgent", "agentId"],
            &["talk", "agentId"],
        ];
        for keys in roles {
            let name = keys.iter().fold(&self.config.value, |value, key| &value[key]).text();
            if let Some(name) = name.filter(|name| self.agents.named(name).is_none()) {
                self.unknown_agent(keys, name);
            }
        }
    }

    fn folders(&mut self) {
        if self.entries().all(|(_, agent)| agent["agentDir"].is_null()) {
            return;
        }
        let mut owners = foldhash::HashMap::default();
        for (key, _) in self.entries() {
            let Some(agent) = self.agents.named(key) else { continue };
            if owners.insert(agent_folder(self.site, agent), agent_id(key)).is_some_and(|id| id != agent_id(key)) {
                self.agent_fault(key, &["agentDir"], Problem::Conflict("is another agent's folder too"));
            }
        }
    }

    fn avatars(&mut self) {
        for (key, settings) in self.entries() {
            let (Some(avatar), Some(agent)) = (settings["identity"]["avatar"].text(), self.agents.named(key)) else {
                continue;
            };
            let folded = text::fold(avatar);
            if ["data:", "http://", "https://"].iter().any(|scheme| folded.starts_with(scheme)) {
                continue;
            }
            let folder = workspace(self.site, self.config, &self.agents, agent);
            if avatar.starts_with('~')
                || has_scheme(avatar)
                || !paths::is_inside(&paths::resolve(&folder, Path::new(avatar)), &folder)
            {
                let format = "an HTTP or data URL, or a path inside the agent's workspace";
                self.agent_fault(key, &["identity", "avatar"], Problem::WrongFormat(format));
            }
        }
    }

    fn model_policies(&mut self) {
        let defaults = self.agents.defaults;
        let of_agents = self.entries().map(|(key, settings)| (Some(key), settings));
        for (key, settings) in [(None, defaults)].into_iter().chain(of_agents) {
            for (at, entry) in settings["modelPolicy"]["allow"].items().iter().enumerate() {
                if entry
                    .as_str()
                    .is_some_and(|entry| !is_model_policy_entry(entry, &[&defaults["models"], &settings["models"]]))
                {
                    let problem = Problem::WrongFormat("provider/model, provider/*, or an alias from `models`");
                    self.scoped_fault(key, &["modelPolicy", "allow", &at.to_string()], problem);
                }
            }
        }
    }

    /// A fault in an agent's settings, or with no agent in the defaults.
    fn scoped_fault(&mut self, agent_key: Option<&str>, keys: &[&str], problem: Problem) {
        match agent_key {
            Some(agent_key) => self.agent_fault(agent_key, keys, problem),
            None => self.faults.push(Fault::new("/agents/defaults", keys, problem)),
        }
    }

    /// A container gets its variables through a file with one on each line (`collectSandboxContainerEnvIssues`).
    fn sandbox_variables(&mut self) {
        let shared = &self.agents.defaults["sandbox"];
        let mut reported = foldhash::HashSet::default();
        for (key, settings) in self.entries() {
            let own = &settings["sandbox"];
            let setting = |name: &str| own[name].text().or(shared[name].text());
            if !matches!(setting("backend"), None | Some("docker" | "podman")) {
                continue;
            }
            let own = if setting("scope") == Some("shared") { &Value::Null } else { &own["docker"]["env"] };
            let inherited = shared["docker"]["env"].members().filter(|(name, _)| own.get(name).is_none());
            let variables =
                own.members().map(|variable| (Some(key), variable)).chain(inherited.map(|variable| (None, variable)));
            for (agent_key, (name, value)) in variables {
                let is_name = name.starts_with(|c: char| !c.is_ascii_digit()) && has_only(name, "_");
                let is_one_line = !value.as_str().unwrap_or_default().contains(['\r', '\n', '\0']);
                if !(is_name && is_one_line) && reported.insert((agent_key, name)) {
                    let rule = "must have a name of letters, digits and _, and a value of one line";
                    self.scoped_fault(agent_key, &["sandbox", "docker", "env", name], Problem::Conflict(rule));
                }
            }
        }
    }
}

fn has_scheme(avatar: &str) -> bool {
    let is_scheme = |scheme: &str| scheme.starts_with(|c: char| c.is_ascii_alphabetic()) && has_only(scheme, "+.-");
    avatar.split_once(':').is_some_and(|(scheme, _)| is_scheme(scheme)) && !has_drive(avatar)
}
