//! Searches for the smallest edits that reach a goal, planning again after each.

use std::collections::VecDeque;

use foldhash::HashSet;
use plugplan_codes::Diagnostic;
use plugplan_openclaw_explain::code::load_failure;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_rules::tools::core::CoreDecision;
use plugplan_openclaw_rules::tools::usability::{ToolDecision, tools_of};
use plugplan_protocol::{Edit, Fix, State};
use plugplan_text::text;

use super::commands::config_commands;
use super::grants::{self, Grant, grants};
use super::patch::{Change, Patched, patched};
use super::remedies::{self, Remedy};
use super::written_key::WrittenKey;
use crate::boot;
use crate::inquiry::Inquiry;
use crate::installation::Installation;
use crate::tools::{decide_unowned, with_agent_tools};

const MAX_FIXES: usize = 3;
/// A plugin can be kept off in about six independent ways.
const MAX_STEPS: usize = 8;

#[derive(Clone, Copy)]
pub enum Goal<'a> {
    Start {
        plugin_id: &'a str,
    },
    /// It starts, or loads when it is needed.
    Load {
        plugin_id: &'a str,
    },
    /// It starts, and OpenClaw keeps its tools and hooks.
    Work {
        plugin_id: &'a str,
    },
    UseTool {
        plugin_id: &'a str,
        tool: &'a str,
        agent: Option<&'a str>,
    },
    /// A tool of the core, or of an MCP server.
    UseUnownedTool {
        tool: &'a str,
        agent: Option<&'a str>,
    },
}

enum Progress {
    /// With what OpenClaw would still refuse of the plugin.
    Reached(Vec<String>),
    /// The edits have done what they can; this is left to do by hand.
    NeedsHand(String),
    Try(Vec<Remedy>),
}

/// The edits made so far.
#[derive(Clone, Default)]
struct Trail {
    steps: Vec<String>,
    edits: Vec<Edit>,
    edits_a_manifest: bool,
    is_workaround: bool,
}

impl Trail {
    fn extended(&self, description: String, patched: &Patched) -> Self {
        let mut trail = self.clone();
        match trail.edits.iter_mut().find(|edit| edit.path == patched.edit.path) {
            Some(edit) => edit.patch.0.extend(patched.edit.patch.0.iter().cloned()),
            None => trail.edits.push(patched.edit.clone()),
        }
        if !trail.steps.contains(&description) {
            trail.steps.push(description);
        }
        trail
    }

    fn size(&self) -> usize {
        self.edits.iter().map(|edit| edit.patch.len()).sum()
    }
}

fn progress(installation: &Installation, goal: Goal<'_>) -> Option<Progress> {
    let plugin_id = match goal {
        Goal::Start { plugin_id } | Goal::Load { plugin_id } | Goal::Work { plugin_id } => plugin_id,
        Goal::UseTool { plugin_id, .. } => plugin_id,
        Goal::UseUnownedTool { tool, agent } => return progress_to_unowned_tool(installation, tool, agent),
    };
    let plugin = installation.catalog.with_folded_id(&text::fold(plugin_id))?;
    let inquiry = Inquiry::new(installation);
    if matches!(goal, Goal::Load { .. }) && inquiry.state(plugin) == State::OnDemand {
        return Some(Progress::Reached(Vec::new()));
    }
    let Goal::UseTool { tool: name, agent, .. } = goal else {
        return Some(progress_to_start(&inquiry, plugin, matches!(goal, Goal::Work { .. })));
    };
    let tool = tools_of(inquiry.startup(), plugin).find(|tool| tool.name() == name)?;
    let progress = with_agent_tools(&inquiry, agent, None, |tools| match tools.decide(plugin, tool) {
        ToolDecision::Usable => Progress::Reached(Vec::new()),
        ToolDecision::LoadFails(_) => fix_code_first(&inquiry, plugin).unwrap_or(Progress::Try(Vec::new())),
        decision @ (ToolDecision::NotSetUp(_) | ToolDecision::LoginUnknown(_)) => {
            let cause = inquiry.explainer.tool_cause(plugin, name, decision, &tools.signal_facts);
            Progress::NeedsHand(format!("set the tool up: {}", cause.message))
        }
        decision => Progress::Try(remedies::to_use_tool(&inquiry, plugin, name, tools.settings, decision)),
    });
    progress.ok()
}

fn progress_to_unowned_tool(installation: &Installation, tool: &str, agent: Option<&str>) -> Option<Progress> {
    let inquiry = Inquiry::new(installation);
    let progress = with_agent_tools(&inquiry, agent, Some(&[]), |tools| {
        Some(match decide_unowned(&inquiry, tools, tool)?.1 {
            CoreDecision::Usable | CoreDecision::Conditional => Progress::Reached(Vec::new()),
            CoreDecision::Policy(obstacle) => {
                Progress::Try(remedies::to_pass_policy(&inquiry, tool, tools.settings, obstacle))
            }
            CoreDecision::SwitchedOff(switch) => {
                Progress::Try(vec![remedies::set_at(inquiry.explainer.locator.pointer_of(switch), true.into(), "")])
            }
        })
    });
    progress.ok().flatten()
}

/// The fix for a tool, which names all else that it gives. If it is for one named agent, the others are denied what
/// they would gain.
fn finish_for_tool(
    original: &Installation,
    edited: &Installation,
    mut trail: Trail,
    tool: &str,
    agent: Option<&str>,
) -> (Cost, Fix) {
    let asked = Inquiry::without_code(edited).agent(agent).ok().flatten().map(|agent| agent.id.to_string());
    let mut grants = grants(original, edited, tool);
    let mut contained = None;
    if let Some(grants) = &mut grants {
        let is_another = |grant: &Grant| asked.as_ref() != Some(&grant.agent);
        let can_contain = agent.is_some() && grants.iter().filter(|grant| is_another(grant)).count() <= MAX_STEPS;
        grants.retain_mut(|grant| {
            if !is_another(grant) {
                grant.tools.retain(|gained| gained != tool);
            } else if can_contain {
                let Remedy { description, change } = grant.denial();
                let Some(patched) = patched(contained.as_ref().unwrap_or(edited), change) else { return true };
                trail = trail.extended(description, &patched);
                contained = Some(patched.installation);
                return false;
            }
            !grant.tools.is_empty()
        });
    }
    let (cost, mut fix) = finish(original, contained.as_ref().unwrap_or(edited), trail, None);
    fix.description += &grants::described(grants.as_deref());
    (Cost { gives_more: grants.is_none_or(|grants| !grants.is_empty()), ..cost }, fix)
}

fn progress_to_start<'a>(inquiry: &Inquiry<'a>, plugin: Plugin<'a>, lifts_refusals: bool) -> Progress {
    if let Some(by_hand) = fix_code_first(inquiry, plugin) {
        return by_hand;
    }
    // These come first, since a declared tool or a grant is itself a reason to start.
    if lifts_refusals && let Some(remedy) = remedies::to_lift_refusal(inquiry, plugin) {
        return Progress::Try(vec![remedy]);
    }
    match remedies::to_start(inquiry, plugin) {
        Some(remedies) => Progress::Try(remedies),
        None => Progress::Reached(remedies::still_refused(inquiry, plugin)),
    }
}

/// For a plugin whose code does not load. No edit of the config helps before that is fixed.
fn fix_code_first<'a>(inquiry: &Inquiry<'a>, plugin: Plugin<'a>) -> Option<Progress> {
    let code = inquiry.startup().code_of(plugin)?;
    let finding = load_failure(code, code.failures().next()?);
    let help = finding.help.unwrap_or_default();
    let is_the_cause = inquiry.state(plugin) == State::Fails;
    Some(Progress::NeedsHand(if is_the_cause { help } else { format!("first {help}, as {}", finding.message) }))
}

/// The fixes for each goal in turn.
pub fn find(original: &Installation, goals: &[Goal<'_>]) -> Vec<Fix> {
    let mut seen = HashSet::default();
    let fixes = goals.iter().flat_map(|goal| search(original, *goal));
    fixes.filter(|fix| seen.insert(fix.description.clone())).take(MAX_FIXES).collect()
}

/// The remedy as a fix, if the installation then `is_fixed`, and the edit does not itself stop the gateway.
pub fn try_one(original: &Installation, remedy: Remedy, is_fixed: impl Fn(&Installation) -> bool) -> Option<Fix> {
    let target = match &remedy.change {
        Change::Set(pointer, _) | Change::Rename(_, pointer) => Some(pointer.clone()),
        _ => None,
    };
    let patched = patched(original, remedy.change).filter(|patched| is_fixed(&patched.installation))?;
    // Where the gateway stops anyway, a fault at another key has only come to light.
    // So has a second slip in the value of a renamed key.
    let is_caused = |fault: &Diagnostic| {
        let at_target = target.as_deref().filter(|_| fault.pointer == target && fault.near_match.is_none());
        let key = at_target.and_then(|pointer| WrittenKey::at(&patched.installation.config, pointer));
        original.boot_faults().is_empty() || key.is_some_and(|key| key.retype().is_none())
    };
    if boot::new_faults(original, &patched.installation).iter().any(is_caused) {
        return None;
    }
    Some(as_fix(original, &patched.installation, Trail::default().extended(remedy.description, &patched)))
}

/// Cheapest first.
fn search(original: &Installation, goal: Goal<'_>) -> Vec<Fix> {
    let mut queue = VecDeque::from([(None::<Installation>, Trail::default())]);
    let mut found = Vec::new();
    while let Some((attempt, trail)) = queue.pop_front().filter(|_| found.len() < MAX_FIXES) {
        let installation = attempt.as_ref().unwrap_or(original);
        match progress(installation, goal) {
            Some(Progress::Reached(_))
                if let Goal::UseTool { tool, agent, .. } | Goal::UseUnownedTool { tool, agent } = goal =>
            {
                found.push(finish_for_tool(original, installation, trail, tool, agent));
            }
            Some(Progress::Reached(refused)) => {
                let (cost, mut fix) = finish(original, installation, trail, None);
                if !refused.is_empty() {
                    fix.description += &format!(". Even then, {}", refused.join("; and "));
                }
                found.push((cost, fix));
            }
            Some(Progress::NeedsHand(step)) => found.push(finish(original, installation, trail, Some(step))),
            Some(Progress::Try(remedies)) if trail.size() < MAX_STEPS => {
                for Remedy { description, change } in remedies {
                    let is_manifest = matches!(change, Change::SetInManifest(..));
                    let is_workaround = remedies::is_workaround(&change);
                    if let Some(patched) = patched(installation, change) {
                        let mut trail = trail.extended(description, &patched);
                        trail.edits_a_manifest |= is_manifest;
                        trail.is_workaround |= is_workaround;
                        queue.push_back((Some(patched.installation), trail));
                    }
                }
            }
            _ => {}
        }
    }
    found.sort_by_key(|(cost, _)| *cost);
    found.into_iter().map(|(_, fix)| fix).collect()
}

/// Fixes sort by these, in this order. For each, false or fewer is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    needs_hand: bool,
    gives_more: bool,
    is_workaround: bool,
    operations: usize,
    edits_a_manifest: bool,
}

fn starting_ids(installation: &Installation) -> Vec<&str> {
    let catalog = &installation.catalog;
    let numbers = installation.starting.get_or_init(|| {
        let inquiry = Inquiry::new(installation);
        let starting = catalog.in_startup_order().filter(|plugin| inquiry.state(*plugin) == State::Starts);
        starting.map(Plugin::number).collect()
    });
    numbers.iter().map(|number| catalog.plugin(*number).id()).collect()
}

fn finish(before: &Installation, after: &Installation, mut trail: Trail, by_hand: Option<String>) -> (Cost, Fix) {
    // Switching a plugin on makes the gateway check its settings, and an edit that stops the gateway is no fix.
    let by_hand = by_hand.or_else(|| {
        Some(format!("fix this by hand too, or else {}", boot::new_faults(before, after).first()?.message))
    });
    let cost = Cost {
        needs_hand: by_hand.is_some(),
        gives_more: false,
        is_workaround: trail.is_workaround,
        operations: trail.size(),
        edits_a_manifest: trail.edits_a_manifest,
    };
    trail.steps.extend(by_hand);
    (cost, if cost.needs_hand { Fix::by_hand(trail.steps.join("; and ")) } else { as_fix(before, after, trail) })
}

fn as_fix(before: &Installation, after: &Installation, trail: Trail) -> Fix {
    let [old, new] = [before, after].map(starting_ids);
    let commands = config_commands(before, &trail.edits).unwrap_or_default();
    Fix::with_edits(trail.steps.join("; and "), trail.edits, &old, &new).with_commands(commands)
}
