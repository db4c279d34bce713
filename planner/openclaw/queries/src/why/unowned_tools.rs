//! `why` for the tools that no plugin declares: the core's own, its groups, and those of MCP servers.

use plugplan_codes::{Code, Result};
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_release::Field;
use plugplan_openclaw_rules::tools::core::CoreDecision;
use plugplan_openclaw_rules::tools::policy::ToolPolicy;
use plugplan_openclaw_settings::selections::choice::Choice;
use plugplan_openclaw_settings::tool_names::policy_name;
use plugplan_protocol::{Cause, NameKind, WhyAnswer, WhyRequest};

use super::conclude;
use super::no_plugin::answer;
use crate::fixes::{self, Goal};
use crate::inquiry::Inquiry;
use crate::tools::{decide_unowned, mcp_server, unowned_status, with_agent_tools};

/// `None` if the name is none of these.
pub fn why_unowned_tool<'a>(inquiry: &Inquiry<'a>, request: &WhyRequest) -> Result<Option<WhyAnswer>> {
    let (release, agent) = (inquiry.catalog.release(), request.agent.as_deref());
    with_agent_tools(inquiry, agent, Some(&[]), |tools| {
        let Some((name, decision)) = decide_unowned(inquiry, tools, &request.name) else {
            return group(inquiry, &tools.policy, &policy_name(&request.name, release));
        };
        let mut answer = match mcp_server(inquiry, &name).filter(|_| !release.is_core_tool(&name)) {
            Some((key, server)) => {
                let message =
                    format!("`{key}` is an MCP server of the config; only the running server can list its tools");
                answer(NameKind::McpServer, vec![inquiry.explainer.at_value(Code::McpServer, message, server)])
            }
            None => core_tool(inquiry, &name),
        };
        if matches!(decision, CoreDecision::Policy(_) | CoreDecision::SwitchedOff(_)) {
            conclude(&mut answer, inquiry.explainer.core_cause(decision));
            if !request.brief {
                answer.fixes = fixes::find(inquiry.installation, &[Goal::UseUnownedTool { tool: &name, agent }]);
            }
        }
        answer.tool = Some(unowned_status(inquiry, name, decision));
        Some(answer)
    })
}

fn core_tool(inquiry: &Inquiry<'_>, name: &str) -> WhyAnswer {
    let mut chain = vec![Cause::new(Code::CoreTool, "this is one of OpenClaw's own tools")];
    let selections = &inquiry.evaluation().selections;
    let provider = match name {
        "web_search" => web_provider(inquiry, Field::WebSearchProviders, selections.web_search.as_ref()),
        "web_fetch" => web_provider(inquiry, Field::WebFetchProviders, selections.web_fetch.as_ref()),
        _ => None,
    };
    let (cause, owners) = provider.unzip();
    chain.extend(cause);
    let also = owners.iter().flatten().map(|owner| owner.id().to_owned()).collect();
    WhyAnswer { also, ..answer(NameKind::CoreTool, chain) }
}

/// What serves `web_search` or `web_fetch`, and the plugins concerned.
fn web_provider<'a>(
    inquiry: &Inquiry<'a>,
    field: Field,
    chosen: Option<&Choice<'_>>,
) -> Option<(Cause, Vec<Plugin<'a>>)> {
    let explainer = &inquiry.explainer;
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
            (Code::OwnerOff, format!("its provider is `{name}`, and the plugin {}", explainer.will_not_load(owner)))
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
    (!tools.is_empty()).then(|| answer(NameKind::ToolGroup, vec![Cause::new(Code::CoreTool, message)]))
}
