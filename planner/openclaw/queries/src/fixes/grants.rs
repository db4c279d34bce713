//! Which agents gain which tools from an edit, so that a fix gives nothing in silence.

use std::collections::BTreeSet;

use plugplan_openclaw_reader::agents::Agent;
use plugplan_openclaw_reader::config::dotted;
use plugplan_openclaw_rules::tools::core::core_tools;
use plugplan_openclaw_rules::tools::usability::{AgentTools, tools_of};
use plugplan_protocol::Usable;

use super::patch::Change;
use super::remedies::Remedy;
use crate::inquiry::Inquiry;
use crate::installation::Installation;
use crate::tools::decide_unowned;

/// Working out an agent's tools takes a pass over all plugins.
const MAX_AGENTS_COMPARED: usize = 100;
const MAX_NAMED: usize = 8;

/// The tools that one agent gains.
pub struct Grant {
    pub agent: String,
    /// Of the agent's block, as it is written.
    pointer: String,
    pub tools: Vec<String>,
}

/// `asked` is the tool that the edit is for, which may be an MCP server's. `None` where there are too many agents.
pub fn grants(before: &Installation, after: &Installation, asked: &str) -> Option<Vec<Grant>> {
    let (before, after) = (Inquiry::new(before), Inquiry::new(after));
    let [old_agents, new_agents] = [&before, &after].map(|inquiry| &inquiry.evaluation().selections.agents.all);
    if new_agents.len() > MAX_AGENTS_COMPARED {
        return None;
    }
    let mut grants = Vec::new();
    for (old, new) in old_agents.iter().zip(new_agents) {
        let tools = Vec::from_iter(&possible_tools(&after, new, asked) - &possible_tools(&before, old, asked));
        if !tools.is_empty() {
            grants.push(Grant {
                agent: new.id.to_string(),
                pointer: after.explainer.locator.pointer_of(new.settings),
                tools,
            });
        }
    }
    Some(grants)
}

fn possible_tools<'a>(inquiry: &Inquiry<'a>, agent: &Agent<'a>, asked: &str) -> BTreeSet<String> {
    let tools = AgentTools::new(inquiry.startup(), Some(agent), inquiry.installation.signal_facts(&[]));
    let mut unowned = Vec::<&str>::from_iter(core_tools(inquiry.catalog.release()));
    unowned.push(asked);
    let decided = unowned.into_iter().filter_map(|name| decide_unowned(inquiry, &tools, name));
    let mut names = BTreeSet::from_iter(decided.filter(|(_, it)| it.usable() != Usable::No).map(|(name, _)| name));
    for plugin in inquiry.catalog.plugins() {
        let possible =
            tools_of(inquiry.startup(), plugin).filter(|tool| tools.decide(plugin, *tool).usable() != Usable::No);
        names.extend(possible.map(|tool| tool.name().to_owned()));
    }
    names
}

impl Grant {
    /// The edit that leaves the agent with the tools that it had.
    pub fn denial(&self) -> Remedy {
        let list = format!("{}/tools/deny", self.pointer);
        let description =
            format!("add {} to {}, so that `{}` gains nothing", named(&self.tools), dotted(&list), self.agent);
        Remedy {
            description,
            change: Change::Append(list, self.tools.iter().map(|tool| tool.as_str().into()).collect()),
        }
    }
}

/// A sentence for the end of a fix's description. Empty for no grants.
pub fn described(grants: Option<&[Grant]>) -> String {
    let Some(grants) = grants else { return ". This may give tools to every agent".to_owned() };
    let mut parts =
        Vec::from_iter(grants.iter().take(MAX_NAMED).map(|it| format!("`{}` {}", it.agent, named(&it.tools))));
    if grants.len() > MAX_NAMED {
        parts.push(format!("tools to {} more agents", grants.len() - MAX_NAMED));
    }
    if parts.is_empty() { String::new() } else { format!(". This also gives {}", parts.join("; ")) }
}

fn named(tools: &[String]) -> String {
    let (shown, others) = tools.split_at(tools.len().min(MAX_NAMED));
    if others.is_empty() { shown.join(", ") } else { format!("{} and {} more tools", shown.join(", "), others.len()) }
}
