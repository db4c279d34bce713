//! The config's agents and their folders.

use std::borrow::Cow;
use std::path::PathBuf;

use foldhash::HashMap;
use plugplan_text::json::Lenient;
use plugplan_text::{paths, text};
use serde_json::Value;

use super::{Config, Site, site};

pub const MAIN_AGENT: &str = "main";

#[derive(Debug, Clone)]
pub struct Agent<'a> {
    pub id: Cow<'a, str>,
    /// The agent's block; null for the implicit `main`.
    pub settings: &'a Value,
}

/// The agents of a config whose old keys are migrated: `agents.entries`, or else the implicit one.
#[derive(Debug, Clone)]
pub struct Agents<'a> {
    pub all: Vec<Agent<'a>>,
    /// `agents.defaults`.
    pub defaults: &'a Value,
    block: &'a Value,
    /// The first agent with each id.
    positions: HashMap<Cow<'a, str>, usize>,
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
        let mut agents: Vec<_> = block["entries"].members().filter_map(agent).collect();
        if agents.is_empty() {
            agents.push(Agent { id: MAIN_AGENT.into(), settings: &Value::Null });
        }
        let positions = agents.iter().enumerate().rev().map(|(at, agent)| (agent.id.clone(), at)).collect();
        Self { all: agents, defaults: &block["defaults"], block, positions }
    }

    pub fn named(&self, name: &str) -> Option<&Agent<'a>> {
        self.positions.get(&*agent_id(name)).map(|at| &self.all[*at])
    }

    /// The settings of the defaults, then of each agent.
    pub fn scopes(&self) -> impl Iterator<Item = &'a Value> {
        [self.defaults].into_iter().chain(self.all.iter().map(|agent| agent.settings))
    }

    /// The agent whose settings apply where none is named.
    pub fn default_agent(&self) -> Option<&Agent<'a>> {
        match &self.all[..] {
            _ if self.block["ownership"] == "explicit" => self.named(self.defaults["systemAgent"]["agentId"].text()?),
            [only] => Some(only),
            _ => None,
        }
    }
}

/// The workspace of each agent, without repeats.
pub(super) fn workspaces(site: &Site, config: &Config) -> Vec<PathBuf> {
    let agents = Agents::of(&config.value);
    let each = agents.all.iter().map(|agent| workspace(site, config, &agents, agent));
    each.collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

/// The workspace of `agent`, which is one of `agents`.
pub fn workspace(site: &Site, config: &Config, agents: &Agents<'_>, agent: &Agent<'_>) -> PathBuf {
    match (agent.settings["workspace"].text(), agents.defaults["workspace"].text()) {
        (Some(own), _) => site.user_path(own),
        (None, _) if agents.all.len() == 1 => main_workspace(site, config),
        (None, Some(shared)) => site.user_path(shared).join(&*agent.id),
        (None, None) => site.state.join(format!("workspace-{}", agent.id)),
    }
}

/// The workspace that an only agent has, unless it names its own.
pub fn main_workspace(site: &Site, config: &Config) -> PathBuf {
    let shared = config.value["agents"]["defaults"]["workspace"].text();
    shared.map_or_else(|| usual_workspace(site, config), |path| site.user_path(path))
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
