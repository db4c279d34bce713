//! `tools`.

use std::collections::BTreeMap;

use plugplan_codes::{Code, Result};
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_reader::manifest::TOOL_PROFILES;
use plugplan_openclaw_rules::tools::core::{CoreDecision, core_tools};
use plugplan_openclaw_rules::tools::usability::{AgentTools, Tool, tools_of};
use plugplan_openclaw_settings::tool_names::{ALL_PLUGINS, Patterns, policy_name};
use plugplan_protocol::{ToolConflict, ToolStatus, ToolsAnswer, ToolsRequest, Usable};
use plugplan_text::json::Lenient;
use plugplan_text::text;
use serde_json::Value;

use super::inquiry::Inquiry;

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

pub fn tools(inquiry: &Inquiry<'_>, request: &ToolsRequest) -> Result<ToolsAnswer> {
    let release = inquiry.catalog.release();
    let asked = Patterns::with_groups(request.names.iter().map(String::as_str), release);
    let is_asked_for = |name: &str| asked.is_empty() || asked.matches(name);
    with_agent_tools(inquiry, request.agent.as_deref(), request.auth_providers.as_deref(), |agent_tools| {
        let mut tools = Vec::new();
        for plugin in inquiry.catalog.plugins() {
            let wants_all = asked.matches(ALL_PLUGINS) || is_asked_for(plugin.id());
            let wanted = tools_of(inquiry.startup(), plugin).filter(|tool| wants_all || is_asked_for(tool.name()));
            tools.extend(wanted.map(|tool| status(inquiry, agent_tools, plugin, tool)));
        }
        let mut unowned = Vec::from_iter(core_tools(release).filter(|name| is_asked_for(name)).map(str::to_owned));
        unowned.extend(request.names.iter().filter(|name| mcp_server(inquiry, name).is_some()).cloned());
        if request.names.is_empty() {
            unowned.extend(inquiry.evaluation().config["mcp"]["servers"].members().map(|(key, _)| key.to_owned()));
        }
        let decided = unowned.iter().filter_map(|name| decide_unowned(inquiry, agent_tools, name));
        let core_tools = decided.map(|(name, decision)| unowned_status(inquiry, name, decision)).collect();
        let [allow, deny] = [&request.allow, &request.deny].map(|list| list.as_deref().unwrap_or_default());
        let discovered = inquiry.installation.tool_plugins(allow, deny, agent_tools.signal_facts.logins);
        let plugin_ids = discovered.iter().map(|plugin| plugin.id().to_owned()).collect();
        ToolsAnswer { plugin_ids, conflicts: conflicts(inquiry, &tools), tools, core_tools }
    })
}

/// The key and block of the MCP server that `name` is, or is a tool of. Its tools are named `SERVER__TOOL`.
pub fn mcp_server<'a>(inquiry: &Inquiry<'a>, name: &str) -> Option<(&'a str, &'a Value)> {
    let wanted = text::fold(name.split("__").next().unwrap_or(name));
    inquiry.evaluation().config["mcp"]["servers"].members().find(|(key, _)| text::fold(key) == wanted)
}

/// For a tool of the core or of an MCP server: the name by which a policy knows it, and the decision.
pub fn decide_unowned<'a>(
    inquiry: &Inquiry<'a>,
    tools: &AgentTools<'a, '_>,
    name: &str,
) -> Option<(String, CoreDecision<'a>)> {
    let name = policy_name(name, inquiry.catalog.release());
    if core_tools(inquiry.catalog.release()).any(|own| own == name) {
        return Some((name.to_string(), tools.decide_core(&name)));
    }
    let (_, server) = mcp_server(inquiry, &name)?;
    let name = if name.contains("__") { name.into_owned() } else { format!("{name}__*") };
    Some((name.clone(), tools.decide_mcp(server, &name)))
}

pub fn unowned_status<'a>(inquiry: &Inquiry<'a>, name: String, decision: CoreDecision<'a>) -> ToolStatus {
    let (usable, cause) = (decision.usable(), inquiry.explainer.core_cause(decision));
    let (plugin_id, optional, replay_safe, side_effecting, profiles) = Default::default();
    ToolStatus { name, plugin_id, signals_pass: true, usable, cause, optional, replay_safe, side_effecting, profiles }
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
