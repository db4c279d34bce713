//! `watch`: findings and plan differences, printed as the files change.

pub mod events;
pub mod follower;
mod watches;

use events::{Event, ListenerState, absent_from};
use follower::{Follower, Snapshot, is_worth_waiting_out};
use plugplan_planner::protocol::{CheckAnswer, CheckRequest};
use plugplan_planner::{Diagnostic, Planner};

use super::check::{render_findings, render_tally};
use crate::page::{Page, bad, count, dim, good, joined, plain, short_path, strong};
use crate::run::{Run, Status};

const MAX_IDS_SHOWN: usize = 20;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  plugplan watch\n  plugplan watch ./my-plugin\n  plugplan watch --json | jq .event"
)]
pub struct Args {
    /// Plugins, or folders of plugins, to check as if they were installed [default: check the whole installation]
    paths: Vec<String>,
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let mut options = run.options()?;
        let check = CheckRequest { paths: self.paths, release: None };
        options.roots.extend(check.roots(&options.environment()));

        let mut follower = Follower::new(options);
        let (mut listener, mut checked) = (ListenerState::default(), None);
        loop {
            let snapshot = follower.next_snapshot();
            if let Some(error) = snapshot.opened.as_ref().err().filter(|error| !is_worth_waiting_out(error)) {
                return Err(error.clone().into());
            }
            let mut events = listener.catch_up(&snapshot);
            let before = checked.as_ref().map(|checked: &CheckAnswer| checked.findings.clone()).unwrap_or_default();
            match findings(&snapshot, &check) {
                Ok(None) => {}
                Ok(Some(now)) if checked.as_ref() == Some(&now) => {}
                Ok(Some(now)) => events.push(Event::Findings(checked.insert(now).clone())),
                Err(error) if checked.is_none() => return Err(error.into()),
                // A folder was moved away since the snapshot, and the next one says so.
                Err(_) => {}
            }
            if run.wants_json() {
                events.iter().try_for_each(crate::json::print)?;
            } else if !events.is_empty() {
                let mut page = Page::for_stdout();
                page.line([dim(format!("--- {}", jiff::ZonedDateTime::now().strftime("%H:%M:%S")))]);
                events.into_iter().for_each(|event| render(event, &snapshot, &before, &mut page));
                page.gap();
                page.print()?;
            }
        }
    }
}

/// `None` while the snapshot is behind the files.
fn findings(snapshot: &Snapshot, check: &CheckRequest) -> plugplan_planner::Result<Option<CheckAnswer>> {
    let (Ok(opened), None) = (&snapshot.opened, &snapshot.stale) else { return Ok(None) };
    opened.planner.ask(check).map(Some)
}

fn render(event: Event, snapshot: &Snapshot, before: &[Diagnostic], page: &mut Page) {
    match event {
        Event::Subscribed { plugin_ids } if plugin_ids.is_empty() => page.line([strong("No plugin starts")]),
        Event::Subscribed { plugin_ids } => {
            let title = format!("{} at startup: ", count(plugin_ids.len(), "plugin"));
            page.line([strong(title), plain(joined(&plugin_ids, MAX_IDS_SHOWN))]);
        }
        Event::Changed { mut difference, .. } => {
            // The findings include the boot faults.
            difference.boot_faults.clear();
            if !difference.is_empty() {
                super::diff::render(&difference, page);
            }
        }
        Event::Stale { stale } => {
            page.line([bad("error"), dim(format!("[{}]", stale.code)), plain(format!(": {}", stale.message))]);
            page.line([dim("Waiting for that to be fixed")]);
        }
        Event::Recovered => page.line([good("The files can be read again")]),
        Event::Findings(now) => {
            snapshot.opened.iter().for_each(|opened| render_news(&opened.planner, before, &now, page))
        }
    }
}

/// The new findings in full, and a line for each that is gone.
fn render_news(planner: &Planner, before: &[Diagnostic], now: &CheckAnswer, page: &mut Page) {
    page.gap();
    render_findings(planner, &absent_from(before, &now.findings), page);
    for gone in absent_from(&now.findings, before) {
        let file = dim(format!(" ({})", short_path(&gone.path)));
        page.line([good("fixed"), dim(format!("[{}]", gone.code)), plain(format!(": {}", gone.message)), file]);
    }
    render_tally(now, page);
}
