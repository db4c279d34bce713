//! `why NAME`: a plugin's state, the rule behind it, and the ways to change it.

mod absent;
mod caveats;
mod no_plugin;
mod unowned_tools;

use foldhash::HashSet;
use plugplan_codes::{Code, Result};
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_release::Field;
use plugplan_openclaw_rules::tools::usability::Tool;
use plugplan_protocol::{Cause, Dependency, NameKind, State, Usable, WhyAnswer, WhyRequest};
use plugplan_text::json::{self, Located};
use plugplan_text::{paths, text};

use super::dropped::dropped;
use super::fixes::{self, Goal, remedies};
use super::inquiry::Inquiry;
use super::outcome::plugin_events;
use super::registers::registers;
use super::subject::{Subject, subject};
use super::tools::{self, with_agent_tools};

pub fn why(inquiry: &Inquiry<'_>, request: &WhyRequest) -> Result<WhyAnswer> {
    let mut found = subject(inquiry, &request.name, request.agent.as_deref())?;
    // The agent has the core's tool, whatever becomes of a plugin's tool with the same name.
    if let Subject::Plugin { tool: Some(tool), .. } = found {
        let is_core_usable = with_agent_tools(inquiry, request.agent.as_deref(), Some(&[]), |tools| {
            tools::decide_unowned(inquiry, tools, tool.name()).is_some_and(|(_, core)| core.usable() == Usable::Yes)
        })?;
        if is_core_usable {
            found = Subject::Nothing;
        }
    }
    let mut answer = match found {
        Subject::Plugin { took_for, plugin, tool, also } => WhyAnswer {
            took_for: Some(took_for),
            also: also.iter().map(|other| other.id().to_owned()).collect(),
            ..why_plugin(inquiry, plugin, took_for, tool, request)?
        },
        Subject::Rejected { took_for, rejected, folder } => {
            WhyAnswer { took_for: Some(took_for), ..absent::why_rejected(inquiry, rejected, folder) }
        }
        Subject::Nothing => unowned_tools::why_unowned_tool(inquiry, request)?
            .or_else(|| no_plugin::why_without_plugin(inquiry, &request.name))
            .unwrap_or_else(|| absent::why_unknown(inquiry, &request.name)),
    };
    answer.name.clone_from(&request.name);
    let boot_faults = inquiry.installation.boot_faults();
    answer.boots = boot_faults.is_empty();
    answer.boot_fault = boot_faults.first().cloned();
    Ok(answer)
}

fn why_plugin<'a>(
    inquiry: &Inquiry<'a>,
    plugin: Plugin<'a>,
    took_for: NameKind,
    tool: Option<Tool<'a>>,
    request: &WhyRequest,
) -> Result<WhyAnswer> {
    let (explainer, agent) = (&inquiry.explainer, request.agent.as_deref());
    let state = inquiry.state(plugin);
    let mut answer = WhyAnswer {
        plugin_id: Some(plugin.id().to_owned()),
        origin: Some(plugin.origin().label()),
        root_dir: Some(paths::text(plugin.root())),
        state,
        chain: chain_to_plan(inquiry, plugin),
        auto_enabled_by: explainer.tracer.demands(plugin).map(|demand| explainer.demand_cause(demand)).collect(),
        copies: absent::copies(inquiry, plugin.id()),
        dropped: dropped(inquiry.installation, plugin),
        registers: registers(inquiry, plugin),
        events: plugin_events(inquiry, plugin),
        dependencies: dependencies(inquiry, plugin, request.brief),
        caveats: caveats::caveats(inquiry, plugin, state),
        ..WhyAnswer::default()
    };
    conclude(&mut answer, inquiry.cause(plugin));
    answer.caveats.extend(no_plugin::where_to_ask(took_for));
    let mut goals = Vec::new();
    if state != State::Fails && remedies::to_lift_refusal(inquiry, plugin).is_some() {
        goals.push(Goal::Work { plugin_id: plugin.id() });
    }
    match took_for {
        // These are there while their plugin is on, whether or not it starts.
        NameKind::Model | NameKind::Skill | NameKind::Hook | NameKind::McpServer if state.is_on() => goals.clear(),
        NameKind::Model | NameKind::Skill | NameKind::Hook | NameKind::McpServer => {
            goals.push(Goal::Load { plugin_id: plugin.id() })
        }
        _ if state != State::Starts => goals.push(Goal::Start { plugin_id: plugin.id() }),
        _ => {}
    }
    if let Some(tool) = tool {
        let status =
            with_agent_tools(inquiry, agent, None, |agent_tools| tools::status(inquiry, agent_tools, plugin, tool))?;
        goals.clear();
        if status.usable != Usable::Yes {
            conclude(&mut answer, status.cause.clone());
            goals.push(Goal::UseTool { plugin_id: plugin.id(), tool: tool.name(), agent });
        }
        answer.tool = Some(status);
    }
    if !request.brief {
        answer.fixes = fixes::find(inquiry.installation, &goals);
    }
    add_manifest_lines(inquiry, plugin, &mut answer);
    Ok(answer)
}

/// Discovery, enablement, and each reason for which the plugin starts.
fn chain_to_plan<'a>(inquiry: &Inquiry<'a>, plugin: Plugin<'a>) -> Vec<Cause> {
    let admitted = Cause::new(Code::Admitted, format!("OpenClaw finds it as a {} plugin", plugin.origin().label()));
    let enablement = inquiry.explainer.enablement_cause(plugin, inquiry.evaluation().enablement(plugin));
    let mut chain = vec![admitted.at(plugin.root(), None), enablement];
    chain.extend(inquiry.startup().reasons(plugin).iter().map(|reason| inquiry.explainer.reason_cause(plugin, reason)));
    chain
}

/// Makes `cause` the answer's, and the end of its chain unless it is there already.
fn conclude(answer: &mut WhyAnswer, cause: Cause) {
    if !answer.chain.contains(&cause) {
        answer.chain.push(cause.clone());
    }
    answer.cause = cause;
}

fn dependencies<'a>(inquiry: &Inquiry<'a>, plugin: Plugin<'a>, only_direct: bool) -> Vec<Dependency> {
    if !plugin.fields().contains(Field::RequiresPlugins) {
        return Vec::new();
    }
    let reached = inquiry.dependency_graph().closure(plugin.number, only_direct);
    let mut seen = HashSet::default();
    let all = reached.flat_map(|number| inquiry.requirements(inquiry.catalog.plugin(number)));
    all.filter(|dependency| seen.insert(dependency.plugin_id.clone())).collect()
}

/// Adds the line to each cause that points at a field of the plugin's manifest.
fn add_manifest_lines(inquiry: &Inquiry<'_>, plugin: Plugin<'_>, answer: &mut WhyAnswer) {
    let causes = answer.chain.iter_mut().chain([&mut answer.cause]);
    let unplaced: Vec<_> = causes.filter(|cause| cause.key.is_none() && cause.field.is_some()).collect();
    if unplaced.is_empty() {
        return;
    }
    let Some((path, Ok(bytes))) = inquiry.installation.read_manifest(plugin) else { return };
    let source = text::decode(&bytes);
    let located = Located::new(&source);
    for cause in unplaced {
        let pointer = json::pointer(cause.field.as_deref().unwrap_or_default().split('.'));
        *cause = std::mem::take(cause).at(&path, located.position(&pointer));
    }
}
