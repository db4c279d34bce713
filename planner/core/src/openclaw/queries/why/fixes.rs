//! Searches for the smallest edits that reach a goal, planning again after each.

use std::collections::VecDeque;

use foldhash::HashSet;

use plugplan_registry::{paths, text};

use super::patch::{Change, Patched, patched};
use super::remedies::{self, Remedy};
use crate::openclaw::installation::Installation;
use crate::openclaw::queries::boot;
use crate::openclaw::queries::inquiry::Inquiry;
use crate::openclaw::queries::tools::with_agent_tools;
use crate::openclaw::rules::tools::usability::ToolDecision;
use crate::protocol::{Edit, Fix, State};

const MAX_FIXES: usize = 3;
/// A plugin can be kept off in about six independent ways.
const MAX_STEPS: usize = 8;

#[derive(Clone, Copy)]
pub enum Goal<'a> {
    Start { plugin_id: &'a str },
    UseTool { plugin_id: &'a str, tool: &'a str, agent: Option<&'a str> },
}

enum Progress {
    Reached,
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
}

impl Trail {
    fn extended(&self, description: String, patched: &Patched, is_manifest: bool) -> Self {
        let mut trail = Self { edits_a_manifest: self.edits_a_manifest || is_manifest, ..self.clone() };
        let path = paths::text(&patched.path);
        match trail.edits.iter_mut().find(|edit| edit.path == path) {
            Some(edit) => edit.patch.0.extend(patched.patch.0.iter().cloned()),
            None => trail.edits.push(Edit { path, patch: patched.patch.clone() }),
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
    let (Goal::Start { plugin_id } | Goal::UseTool { plugin_id, .. }) = goal;
    let plugin = installation.catalog.with_folded_id(&text::fold(plugin_id))?;
    let inquiry = Inquiry::new(installation);
    let Goal::UseTool { tool: name, agent, .. } = goal else {
        return Some(remedies::to_start(&inquiry, plugin).map_or(Progress::Reached, Progress::Try));
    };
    let tool = plugin.manifest().tools.iter().find(|tool| tool.name == name)?;
    let progress = with_agent_tools(&inquiry, agent, None, |tools| match tools.decide(plugin, tool) {
        ToolDecision::Usable => Progress::Reached,
        decision @ (ToolDecision::NotSetUp(_) | ToolDecision::LoginUnknown(_)) => {
            let cause = inquiry.explainer.tool_cause(plugin, decision, &tools.signal_facts);
            Progress::NeedsHand(format!("set the tool up: {}", cause.message))
        }
        decision => Progress::Try(remedies::to_use_tool(&inquiry, plugin, name, decision)),
    });
    progress.ok()
}

pub fn find(original: &Installation, goal: Goal<'_>) -> Vec<Fix> {
    let mut queue = VecDeque::from([(None::<Installation>, Trail::default())]);
    let mut found = Vec::new();
    while let Some((attempt, trail)) = queue.pop_front().filter(|_| found.len() < MAX_FIXES) {
        let installation = attempt.as_ref().unwrap_or(original);
        match progress(installation, goal) {
            Some(Progress::Reached) => found.push(finish(original, installation, trail, None)),
            Some(Progress::NeedsHand(step)) => found.push(finish(original, installation, trail, Some(step))),
            Some(Progress::Try(remedies)) if trail.size() < MAX_STEPS => {
                for Remedy { description, change } in remedies {
                    let is_manifest = matches!(change, Change::SetInManifest(..));
                    if let Some(patched) = patched(installation, change) {
                        let trail = trail.extended(description, &patched, is_manifest);
                        queue.push_back((Some(patched.installation), trail));
                    }
                }
            }
            _ => {}
        }
    }
    found.sort_by_key(|(cost, _)| *cost);
    let mut seen = HashSet::default();
    found.into_iter().map(|(_, fix)| fix).filter(|fix| seen.insert(fix.description.clone())).collect()
}

/// Fixes sort by these, in this order: those that a patch can make first, then the smaller, then those that leave
/// the manifest alone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    needs_hand: bool,
    operations: usize,
    edits_a_manifest: bool,
}

fn starting_ids(installation: &Installation) -> Vec<&str> {
    let inquiry = Inquiry::new(installation);
    let starting = inquiry.catalog.in_startup_order().filter(|plugin| inquiry.state(*plugin) == State::Starts);
    starting.map(|plugin| plugin.id()).collect()
}

fn finish(before: &Installation, after: &Installation, mut trail: Trail, by_hand: Option<String>) -> (Cost, Fix) {
    // Switching a plugin on makes the gateway check its settings, and an edit that stops the gateway is no fix.
    let by_hand =
        by_hand.or_else(|| Some(format!("mend this by hand, or {}", boot::new_faults(before, after).first()?.message)));
    let cost =
        Cost { needs_hand: by_hand.is_some(), operations: trail.size(), edits_a_manifest: trail.edits_a_manifest };
    trail.steps.extend(by_hand);
    let description = trail.steps.join("; and ");
    if cost.needs_hand {
        return (cost, Fix::by_hand(description));
    }
    let [old, new] = [before, after].map(starting_ids);
    (cost, Fix::with_edits(description, trail.edits, &old, &new))
}
