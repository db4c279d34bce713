//! Turns a run of snapshots into news. `watch` prints it, and `serve` sends it to subscribers.

use std::sync::Arc;

use plugplan_planner::protocol::{CheckAnswer, DiffAnswer, ErrorBody, ErrorResponse, State};
use plugplan_planner::{Code, Diagnostic, Error};
use serde::Serialize;

use super::follower::{PlanSummary, Snapshot};

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Event {
    /// Comes first. `plugin_ids` are those that start.
    Subscribed {
        plugin_ids: Vec<String>,
    },
    Changed {
        plugin_ids: Vec<String>,
        #[serde(flatten)]
        difference: Box<DiffAnswer>,
    },
    /// The files cannot be read, and the last plan stands.
    Stale {
        stale: ErrorBody,
    },
    Recovered,
    /// From `watch` alone: all that `check` finds, whenever that differs.
    Findings(CheckAnswer),
}

/// What one listener has been told.
#[derive(Default)]
pub struct ListenerState {
    summary: Option<Arc<PlanSummary>>,
    fault: Option<Error>,
}

impl ListenerState {
    /// The events that bring the listener up to `snapshot`, however many it has missed.
    pub fn catch_up(&mut self, snapshot: &Snapshot) -> Vec<Event> {
        let summary = snapshot.opened.clone().and_then(|opened| opened.summary());
        let fault = snapshot.fault().or(summary.as_ref().err()).cloned();
        let news_of_fault = (fault != self.fault).then(|| match &fault {
            Some(error) => Event::Stale { stale: ErrorResponse::from(error).error },
            None => Event::Recovered,
        });
        self.fault = fault;
        let news_of_plan = summary.ok().and_then(|now| match self.summary.replace(Arc::clone(&now)) {
            None => Some(Event::Subscribed { plugin_ids: starting(&now) }),
            Some(before) => change(&before, &now),
        });
        let in_order = if self.fault.is_some() { [news_of_plan, news_of_fault] } else { [news_of_fault, news_of_plan] };
        in_order.into_iter().flatten().collect()
    }
}

fn starting(summary: &PlanSummary) -> Vec<String> {
    let plugins = summary.outcome.plugins.iter().filter(|plugin| plugin.state == State::Starts);
    plugins.map(|plugin| plugin.id.clone()).collect()
}

fn change(before: &PlanSummary, now: &PlanSummary) -> Option<Event> {
    let mut difference = DiffAnswer::between(&before.outcome, &now.outcome);
    difference.boot_faults = absent_from(&before.boot_faults, &now.boot_faults);
    (!difference.is_empty()).then(|| Event::Changed { plugin_ids: starting(now), difference: difference.into() })
}

/// Those of `findings` that `others` lack. One that has only moved within its file is the same finding.
pub fn absent_from(others: &[Diagnostic], findings: &[Diagnostic]) -> Vec<Diagnostic> {
    fn identity(finding: &Diagnostic) -> (Code, &str, &str) {
        (finding.code, &finding.path, &finding.message)
    }
    let others: foldhash::HashSet<_> = others.iter().map(identity).collect();
    findings.iter().filter(|finding| !others.contains(&identity(finding))).cloned().collect()
}
