//! The config's agents and their folders.

use std::borrow::Cow;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Config, Site, site};
use crate::json::Lenient;
use crate::{paths, text};

pub const MAIN_AGENT: &str = "main";

#[derive(Debug, Clone)]
pub struct Agent<'a> {
    pub id: Cow<'a, str>,
    /// The agent's block; null for the implicit `main`.
    pub settings: &'a Value,
}

/// The config's agents: `agents.entries`, else `agents.list`, else the implicit one.
#[derive(Debug, Clone)]
pub struct Agents<'a> {
    pub all: Vec<Agent<'a>>,
    /// `agents.defaults`.
    pub defaults: &'a Value,
    block: &'a Value,
}

pub fn agent_id(name: &str) -> Cow<'_, str> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let folded = text::fold(name);
    if folded.starts_with(|c: char| c.is_ascii_alphanumeric()) && folded.len() <= 64 && folded.chars().all(allowed) {
        return folded;
    }
    let slug: String = text::slug(&folded, allowed).chars().take(64).collect();
    if slug.is_empty() { MAIN_AGENT.into() } else { slug.into() }
}

impl<'a> Agents<'a> {
    pub fn of(config: &'a Value) -> Self {
        let block = &config["agents"];
        let agent = |(name, settings): (&'a str, &'a Value)| {
            settings.is_object().then(|| Agent { id: agent_id(name), settings })
        };
        let mut agents: Vec<_> = match block.get("entries") {
            Some(entries) => entries.members().filter_map(agent).collect(),
            None => block["list"]
                .items()
                .iter()
                .filter_map(|item| agent((item["id"].as_str().unwrap_or(""), item)))
                .collect(),
        };
        if agents.is_empty() {
            agents.push(Agent { id: MAIN_AGENT.into(), settings: &Value::Null });
        }
        Self { all: agents, defaults: &block["defaults"], block }
    }

    pub fn named(&self, name: &str) -> Option<&Agent<'a>> {
        let id = agent_id(name);
        self.all.iter().find(|agent| agent.id == id)
    }

    /// The settings of the defaults, then of each agent.
    pub fn scopes(&self) -> impl Iterator<Item = &'a Value> {
        [self.defaults].into_iter().chain(self.all.iter().map(|agent| agent.settings))
    }

    fn has_explicit_ownership(&self) -> bool {
        self.block["ownership"] == "explicit"
    }

    /// The agent that is marked as the default, or the only one.
    fn data_owner(&self) -> Option<&Agent<'a>> {
        let mut marked = self.all.iter().filter(|agent| agent.settings["default"] == true);
        match (&self.all[..], marked.next(), marked.next()) {
            ([only], ..) => Some(only),
            (_, Some(marked), None) if !self.has_explicit_ownership() => Some(marked),
            _ => None,
        }
    }

    /// The agent whose settings apply where none is named.
    pub fn default_agent(&self) -> Option<&Agent<'a>> {
        if self.has_explicit_ownership() {
            self.named(self.defaults["systemAgent"]["agentId"].text()?)
        } else {
            self.data_owner()
        }
    }
}

/// The top-level keys that [`migrated_blocks`] stands in for.
pub const MIGRATED_KEYS: [&str; 2] = ["agents", "talk"];

/// Those blocks as OpenClaw rewrites them on reading: the agents are keyed by id, and the `default` mark among several
/// becomes the roles that it stood for.
pub fn migrated_blocks(config: &Value) -> Value {
    let agents = Agents::of(config);
    let without = |value: &Value, keys: &[&str]| -> Value {
        value.members().filter(|(key, _)| !keys.contains(key)).map(|(key, value)| (key, value.clone())).collect()
    };
    let mut blocks = json!({"agents": without(agents.block, &["list"])});
    let entry = |agent: &Agent<'_>| (agent.id.to_string(), without(agent.settings, &["id", "default"]));
    blocks["agents"]["entries"] = agents.all.iter().map(entry).collect();
    if let Some(talk) = config.get("talk") {
        blocks["talk"] = talk.clone();
    }
    let Some(owner) = agents.data_owner().filter(|_| agents.all.len() > 1) else { return blocks };
    let with_owner = |role: &Value| {
        let mut role = without(role, &[]);
        role["agentId"] = role.get("agentId").cloned().unwrap_or_else(|| owner.id.as_ref().into());
        role
    };
    let mut with_heartbeat = agents.all.iter().map(|agent| agent.settings).chain([agents.defaults]);
    let roles = [
        ("heartbeat", with_heartbeat.all(|settings| settings["heartbeat"].is_null())),
        ("systemAgent", true),
        ("authInheritance", owner.id != MAIN_AGENT),
        ("sessionStore", config["session"]["store"].text().is_some_and(|store| !store.contains("{agentId}"))),
    ];
    blocks["talk"] = with_owner(&config["talk"]);
    blocks["agents"]["defaults"] = without(agents.defaults, &[]);
    for (role, _) in roles.into_iter().filter(|(_, is_given)| *is_given) {
        blocks["agents"]["defaults"][role] = with_owner(&agents.defaults[role]);
    }
    blocks
}

/// The workspace of each agent, without repeats.
pub(super) fn workspaces(site: &Site, config: &Config) -> Vec<PathBuf> {
    let agents = Agents::of(&config.value);
    let shared = agents.defaults["workspace"].text().map(|path| site.user_path(path));
    // In the older list form the first agent keeps the main workspace.
    let listed = agents.block.get("entries").is_none() && agents.block.get("ownership").is_none();
    let owner = agents.data_owner().or(agents.all.first().filter(|_| listed)).map(|agent| &agent.id);
    let workspace = |agent: &Agent<'_>| match (agent.settings["workspace"].text(), &shared) {
        (Some(own), _) => site.user_path(own),
        (None, _) if owner == Some(&agent.id) => shared.clone().unwrap_or_else(|| usual_workspace(site, config)),
        (None, Some(shared)) => shared.join(&*agent.id),
        (None, None) => site.state.join(format!("workspace-{}", agent.id)),
    };
    agents.all.iter().map(workspace).collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

fn usual_workspace(site: &Site, config: &Config) -> PathBuf {
    let environment = &config.environment;
    match (environment.filled("OPENCLAW_WORKSPACE_DIR"), environment.filled("OPENCLAW_STATE_DIR")) {
        (Some(path), _) => environment.absolute(path),
        (None, Some(_)) => site.state.join("workspace"),
        (None, None) => site::profile_folder(environment, environment.filled("OPENCLAW_PROFILE").unwrap_or("default"))
            .join("workspace"),
    }
}

/// The folder that holds an agent's own database.
pub fn agent_folder(site: &Site, agent: &Agent<'_>) -> PathBuf {
    let usual = || paths::resolve(&site.state, format!("agents/{}/agent", agent.id));
    agent.settings["agentDir"].text().map_or_else(usual, |path| site.user_path(path))
}
