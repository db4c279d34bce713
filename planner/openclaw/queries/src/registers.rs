//! What a plugin's code registers, for `show` and `why`.

use indexmap::{IndexMap, IndexSet};
use plugplan_codes::Diagnostic;
use plugplan_openclaw_explain as explain;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_rules::code::tools::{ToolRefusal, names_of};
use plugplan_openclaw_rules::code::{PluginCode, registrations};
use plugplan_protocol::{Cause, Registers, Registration};

use super::inquiry::Inquiry;

const UNKNOWN: &str = "unknown";

/// `None` for a plugin whose code is not read.
pub fn registers<'a>(inquiry: &Inquiry<'a>, plugin: Plugin<'a>) -> Option<Registers> {
    let code = inquiry.startup().code_of(plugin)?;
    let registered = &code.facts.registered;
    let mut hooks = Vec::new();
    for hook in inquiry.explainer.tracer.hooks(code) {
        hooks.push(registration(hook.name, explain::code::hook_refusal(&inquiry.explainer, code, &hook)));
    }
    if registered.hooks.iter().any(|call| call.what.name.is_none()) {
        hooks.push(registration(UNKNOWN, None));
    }
    let taken = registrations::taken(inquiry.startup()).remove(&plugin.number);
    let refusals = Vec::from_iter(code.refusals().chain(taken.into_iter().flatten()));
    let refusal_of = |method: &str, part: &str, name: &str| {
        let refusal = refusals.iter().find(|it| it.call.what.method == method && it.call.what.text(part) == Some(name));
        refusal.map(|refusal| explain::code::call_refusal(code, *refusal))
    };
    let by_name: IndexMap<_, _> =
        registered.commands.iter().map(|call| (call.what.as_deref().unwrap_or(UNKNOWN), call)).collect();
    let commands = by_name
        .into_iter()
        .map(|(name, call)| {
            registration(
                name,
                explain::code::command_refusal(code, call).or_else(|| refusal_of("registerCommand", "0.name", name)),
            )
        })
        .collect();
    let ids: IndexSet<_> = registered.services.iter().map(|id| id.as_deref().unwrap_or(UNKNOWN)).collect();
    let services = ids.into_iter().map(|id| registration(id, refusal_of("registerService", "0.id", id))).collect();
    Some(Registers { tools: tools(code), hooks, commands, services, may_register_more: registered.hands_api_on })
}

fn registration(name: &str, refusal: Option<Diagnostic>) -> Registration {
    Registration { name: name.to_owned(), refusal: refusal.map(Cause::from) }
}

fn tools(code: PluginCode<'_>) -> Vec<Registration> {
    let (calls, undeclared, refusals) = (&code.facts.registered.tools, code.undeclared_tools(), code.tool_refusals());
    let mut tools = Vec::new();
    for name in calls.iter().flat_map(names_of).collect::<IndexSet<_>>() {
        let refusal = undeclared.get(name).map(|call| ToolRefusal::Undeclared(call)).or(refusals.get(name).copied());
        tools.push(registration(name, refusal.map(|refusal| explain::code::tool_refusal(code, name, refusal))));
    }
    if calls.iter().any(|call| call.what.has_unknown) {
        let refusal = code.nameless_dropped_call().and_then(|_| explain::code::undeclared_tools(code));
        tools.push(registration(UNKNOWN, refusal));
    }
    tools
}
