//! `why` for the tools that no plugin declares: the core's own, its groups, and those of MCP servers.

use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::{Field, Plugin};
use plugplan_registry::text;
use serde_json::Value;

use super::no_plugin::answer;
use crate::openclaw::queries::fixes::remedies::to_pass_policy;
use crate::openclaw::queries::inquiry::Inquiry;
use crate::openclaw::queries::tools::with_agent_tools;
use crate::openclaw::rules::tools::policy::{PolicyObstacle, ToolPolicy};
use crate::openclaw::settings::selections::choice::Choice;
use crate::openclaw::settings::tool_names::{MCP_PLUGIN_ID, policy_name};
use crate::protocol::{Cause, Fix, WhyAnswer, WhyRequest};
use crate::{Code, Result};

/// `None` if the name is none of these.
pub fn why_unowned_tool<'a>(inquiry: &Inquiry<'a>, request: &WhyRequest) -> Result<Option<WhyAnswer>> {
    let name = policy_name(&request.name, inquiry.catalog.release());
    with_agent_tools(inquiry, request.agent.as_deref(), Some(&[]), |tools| {
        let policy = &tools.policy;
        core_tool(inquiry, policy, &name)
            .or_else(|| group(inquiry, policy, &name))
            .or_else(|| mcp(inquiry, policy, &name))
    })
}

fn add_obstacle<'a>(answer: &mut WhyAnswer, inquiry: &Inquiry<'a>, name: &str, obstacle: Option<PolicyObstacle<'a>>) {
    let Some(obstacle) = obstacle else { return };
    answer.cause = inquiry.explainer.policy_cause(obstacle);
    answer.chain.push(answer.cause.clone());
    answer.fixes.push(Fix::by_hand(to_pass_policy(inquiry, name, obstacle).description));
}

fn core_tool<'a>(inquiry: &Inquiry<'a>, policy: &ToolPolicy<'a>, name: &str) -> Option<WhyAnswer> {
    if !inquiry.catalog.release().is_core_tool(name) {
        return None;
    }
    let mut chain =
        vec![Cause::new(Code::CoreTool, "this is one of OpenClaw's own tools, which no plugin here declares")];
    let (selections, web) = (&inquiry.evaluation().selections, &inquiry.evaluation().config["tools"]["web"]);
    let provider = match name {
        "web_search" => {
            web_provider(inquiry, &web["search"], Field::WebSearchProviders, selections.web_search.as_ref())
        }
        "web_fetch" => web_provider(inquiry, &web["fetch"], Field::WebFetchProviders, selections.web_fetch.as_ref()),
        _ => None,
    };
    let (cause, owners) = provider.unzip();
    chain.extend(cause);
    let mut answer = answer("core tool", chain);
    answer.also = owners.iter().flatten().map(|owner| owner.id().to_owned()).collect();
    add_obstacle(&mut answer, inquiry, name, policy.core_obstacle(name));
    Some(answer)
}

/// What serves `web_search` or `web_fetch`, and the plugins concerned.
fn web_provider<'a>(
    inquiry: &Inquiry<'a>,
    block: &Value,
    field: Field,
    chosen: Option<&Choice<'_>>,
) -> Option<(Cause, Vec<Plugin<'a>>)> {
    let explainer = &inquiry.explainer;
    if block["enabled"] == false {
        return Some((
            explainer.at_value(Code::ToolSwitchedOff, "the config switches it off", &block["enabled"]),
            vec![],
        ));
    }
    let Some(chosen) = chosen else {
        let providers = inquiry.catalog.plugins().filter(|plugin| plugin.fields().contains(field));
        let owners: Vec<_> = providers.filter(|plugin| inquiry.state(*plugin).is_on()).collect();
        let names: Vec<_> = owners.iter().flat_map(|owner| owner.values(field)).collect();
        let message = format!("no provider is chosen, so it takes one of these that is set up: {}", names.join(", "));
        return (!names.is_empty()).then(|| (Cause::new(Code::CoreTool, message), owners));
    };
    let name = explainer.locator.shown(chosen.at, &chosen.id);
    let owner = inquiry.catalog.declaring(field, &chosen.id).min_by_key(|owner| inquiry.state(*owner));
    let (code, message) = match owner {
        None => (Code::OwnerMissing, format!("its provider is `{name}`, which no installed plugin declares")),
        Some(owner) if inquiry.state(owner).is_on() => {
            (Code::CoreTool, format!("its provider is `{name}`, of the plugin `{}`", owner.id()))
        }
        Some(owner) => {
            let cause = inquiry.cause(owner).message;
            (
                Code::OwnerOff,
                format!("its provider is `{name}`, and the plugin `{}` will not load: {cause}", owner.id()),
            )
        }
    };
    Some((explainer.at_value(code, message, chosen.at), Vec::from_iter(owner)))
}

fn group(inquiry: &Inquiry<'_>, policy: &ToolPolicy<'_>, name: &str) -> Option<WhyAnswer> {
    let tools: Vec<_> = inquiry.catalog.release().tool_group(name).collect();
    let hidden: Vec<_> = tools.iter().copied().filter(|tool| policy.core_obstacle(tool).is_some()).collect();
    let mut message = format!("this is a group of OpenClaw's own tools: {}", tools.join(", "));
    if !hidden.is_empty() {
        message += &format!("; the tool policy hides {}", hidden.join(", "));
    }
    (!tools.is_empty()).then(|| answer("tool group", vec![Cause::new(Code::CoreTool, message)]))
}

/// A server's tools are named `SERVER__TOOL`.
fn mcp<'a>(inquiry: &Inquiry<'a>, policy: &ToolPolicy<'a>, name: &str) -> Option<WhyAnswer> {
    let (server_name, tool) = name.split_once("__").unwrap_or((name, ""));
    let mut servers = inquiry.evaluation().config["mcp"]["servers"].members();
    let (key, server) = servers.find(|(key, _)| text::fold(key) == server_name)?;
    let message = format!("`{key}` is an MCP server of the config; only the running server can list its tools");
    let mut chain = vec![inquiry.explainer.at_value(Code::McpServer, message, server)];
    if server["enabled"] == false {
        chain.push(inquiry.explainer.at_value(Code::ToolSwitchedOff, "the config switches it off", &server["enabled"]));
    }
    let mut answer = answer("MCP server", chain);
    let name = if tool.is_empty() { format!("{server_name}__*") } else { name.to_owned() };
    add_obstacle(&mut answer, inquiry, &name, policy.obstacle_by_name(MCP_PLUGIN_ID, &name, 0, false));
    Some(answer)
}
