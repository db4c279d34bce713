//! Searches for the smallest edits that reach a goal, planning again after each.

use std::collections::VecDeque;

use foldhash::HashSet;
use plugplan_registry::openclaw::Plugin;
use plugplan_registry::{paths, text};

use super::patch::{Change, Patched};
use super::remedies::Remedy;
use crate::openclaw::Installation;
use crate::openclaw::tools::{ToolJudge, ToolVerdict};
use crate::protocol::{Edit, Fix};

const MAX_FIXES: usize = 3;
/// A plugin can be kept off in about six independent ways.
const MAX_STEPS: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Goal<'a> {
    Start { plugin_id: &'a str },
    UseTool { plugin_id: &'a str, tool: &'a str, agent: Option<&'a str> },
}

enum Progress {
    Reached,
    /// The edits have done what they can; this is left to do by hand.
    NeedsHand(String),
    Try(Vec<Remedy>),
}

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
    installation.explain(|explainer| match goal {
        Goal::Start { .. } => Some(explainer.startup.decide(plugin).map_or_else(
            |obstacle| Progress::Try(explainer.startup_remedies(plugin, obstacle)),
            |_| Progress::Reached,
        )),
        Goal::UseTool { tool: name, agent, .. } => {
            let tool = plugin.manifest().tools.iter().find(|tool| tool.name == name)?;
            let judge = ToolJudge::new(explainer, agent, None).ok()?;
            Some(match judge.verdict(plugin, tool) {
                ToolVerdict::Usable => Progress::Reached,
                ToolVerdict::NotSetUp(..) => {
                    Progress::NeedsHand(format!("set the tool up: {}", judge.status(plugin, tool).cause.message))
                }
                verdict => Progress::Try(explainer.tool_remedies(plugin, name, verdict)),
            })
        }
    })
}

pub(super) fn find(original: &Installation, goal: Goal<'_>) -> Vec<Fix> {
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
                    if let Some(patched) = installation.patched(change) {
                        let trail = trail.extended(description, &patched, is_manifest);
                        queue.push_back((Some(patched.installation), trail));
                    }
                }
            }
            _ => {}
        }
    }
    found.sort_by_key(|(rank, _)| *rank);
    let mut seen = HashSet::default();
    found.into_iter().map(|(_, fix)| fix).filter(|fix| seen.insert(fix.description.clone())).collect()
}

/// The fix, and its rank: those that a patch can make first, then the smaller, then those that spare the manifest.
fn finish(
    before: &Installation,
    after: &Installation,
    trail: Trail,
    by_hand: Option<String>,
) -> ((bool, usize, bool), Fix) {
    // Switching a plugin on makes the gateway check its settings, and an edit that stops the gateway is no fix.
    let (faults, known) = (after.boot_faults_beyond(Some(before)), before.boot_faults_beyond(Some(before)));
    let new_fault = faults.iter().find(|fault| known.iter().all(|old| old.message != fault.message));
    let by_hand = by_hand.or(new_fault.map(|fault| format!("mend this by hand, or {}", fault.message)));
    let rank = (by_hand.is_some(), trail.size(), trail.edits_a_manifest);
    let description = trail.steps.iter().chain(&by_hand).map(String::as_str).collect::<Vec<_>>().join("; and ");
    if by_hand.is_some() {
        return (rank, Fix { description, ..Fix::default() });
    }
    let [old, new] = [before, after].map(|installation| {
        Vec::from_iter(installation.startup().entries.iter().map(|entry| entry.plugin).map(Plugin::id))
    });
    let only_in = |ids: &[&str], others: &[&str]| {
        let others: HashSet<_> = others.iter().collect();
        ids.iter().filter(|id| !others.contains(id)).map(|id| (*id).to_owned()).collect()
    };
    (rank, Fix { description, edits: trail.edits, starts: only_in(&new, &old), stops: only_in(&old, &new) })
}
