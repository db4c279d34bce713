//! `tools`.

use std::collections::BTreeMap;

use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::manifest::TOOL_PROFILES;
use plugplan_registry::openclaw::{Field, Plugin};
use plugplan_registry::text;

use super::inquiry::Inquiry;
use crate::openclaw::rules::tools::usability::{AgentTools, Tool, tools_of};
use crate::openclaw::settings::tool_names::{Glob, policy_name};
use crate::protocol::{Cause, ToolConflict, ToolStatus, ToolsAnswer, ToolsRequest, Usable};
use crate::{Code, Result};

/// Calls `ask` with the tools of the agent of that name, or of the default one. `logins` replaces the auth store.
pub fn with_agent_tools<'a, R>(
    inquiry: &Inquiry<'a>,
    agent: Option<&str>,
    logins: Option<&[String]>,
    ask: impl FnOnce(&AgentTools<'a, '_>) -> R,
) -> Result<R> {
    let agent = inquiry.agent(agent)?;
    let logins = match logins {
        Some(given) => given.into(),
        None => inquiry.installation.logins(agent)?,
    };
    Ok(ask(&AgentTools::new(inquiry.startup(), agent, inquiry.installation.signal_facts(&logins))))
}

/// Each plugin that an `allow` or `alsoAllow` list of tools names, by its id or by one of its tools.
pub fn granted_plugins<'a>(inquiry: &Inquiry<'a>) -> Vec<(Plugin<'a>, Cause)> {
    let (catalog, evaluation) = (inquiry.catalog, inquiry.evaluation());
    let mut granted = Vec::new();
    for item in evaluation.selections.granted_tools(evaluation.config) {
        let name = text::fold(item.text().unwrap_or_default());
        for plugin in catalog.declaring(Field::Tools, &name).chain(catalog.with_folded_id(&name)) {
            granted.push((plugin, inquiry.explainer.at_value(Code::ToolAllowed, "a tool policy names it", item)));
        }
    }
    granted
}

pub fn tools(inquiry: &Inquiry<'_>, request: &ToolsRequest) -> Result<ToolsAnswer> {
    let asked: Vec<_> = request.names.iter().map(|name| Glob::new(&text::fold(name))).collect();
    let is_asked_for = |name: &str| asked.is_empty() || asked.iter().any(|glob| glob.matches(&text::fold(name)));
    with_agent_tools(inquiry, request.agent.as_deref(), request.auth_providers.as_deref(), |agent_tools| {
        let mut tools = Vec::new();
        for plugin in inquiry.catalog.plugins() {
            let wanted = tools_of(inquiry.startup(), plugin)
                .filter(|tool| is_asked_for(plugin.id()) || is_asked_for(tool.name()));
            tools.extend(wanted.map(|tool| status(inquiry, agent_tools, plugin, tool)));
        }
        let [allow, deny] = [&request.allow, &request.deny].map(|list| list.as_deref().unwrap_or_default());
        let discovered = inquiry.installation.tool_plugins(allow, deny, agent_tools.signal_facts.logins);
        let plugin_ids = discovered.iter().map(|plugin| plugin.id().to_owned()).collect();
        ToolsAnswer { plugin_ids, conflicts: conflicts(inquiry, &tools), tools }
    })
}

pub fn status<'a>(inquiry: &Inquiry<'a>, tools: &AgentTools<'a, '_>, plugin: Plugin<'a>, tool: Tool<'a>) -> ToolStatus {
    let decision = tools.decide(plugin, tool);
    let declared = tool.declared();
    let in_profiles = declared.map_or(0, |tool| tool.profiles);
    let profiles = TOOL_PROFILES.into_iter().enumerate().filter(|(bit, _)| in_profiles & (1 << bit) != 0);
    ToolStatus {
        name: tool.name().to_owned(),
        plugin_id: plugin.id().to_owned(),
        signals_pass: declared.is_none_or(|tool| tools.signal_facts.pass_for_tool(plugin, tool)),
        usable: decision.usable(),
        cause: inquiry.explainer.tool_cause(plugin, tool.name(), decision, &tools.signal_facts),
        optional: declared.is_some_and(|tool| tool.optional),
        replay_safe: declared.is_some_and(|tool| tool.replay_safe),
        side_effecting: declared.is_some_and(|tool| tool.side_effecting),
        profiles: profiles.map(|(_, name)| name).collect(),
    }
}

fn conflicts(inquiry: &Inquiry<'_>, tools: &[ToolStatus]) -> Vec<ToolConflict> {
    let mut rivals = BTreeMap::<_, Vec<&ToolStatus>>::new();
    for tool in tools.iter().filter(|tool| tool.usable != Usable::No || tool.cause.code == Code::ToolNameTaken) {
        let same_name = rivals.entry(policy_name(&tool.name, inquiry.catalog.release())).or_default();
        if same_name.last().is_none_or(|last| last.plugin_id != tool.plugin_id) {
            same_name.push(tool);
        }
    }
    let contested = rivals.into_iter().filter(|(_, tools)| tools.len() > 1);
    let conflicts = contested.map(|(name, tools)| ToolConflict {
        name: name.into(),
        plugin_ids: tools.iter().map(|tool| tool.plugin_id.clone()).collect(),
        winner: tools.iter().find(|tool| tool.usable != Usable::No).map(|tool| tool.plugin_id.clone()),
    });
    conflicts.collect()
}
