//! `status`.

use plugplan_planner::protocol::{HostInfo, StatusAnswer};
use plugplan_planner::{Code, Diagnostic, Level};

use super::check::verdict;
use super::last_start;
use crate::findings::{render_message, render_next_step, render_unchecked};
use crate::page::{Page, bad, count, dim, good, joined, plain, short_path, strong, warning};
use crate::run::{Run, Status};

const MAX_PROBLEMS_SHOWN: usize = 10;
const MAX_IDS_SHOWN: usize = 20;

#[derive(clap::Args, Default)]
#[command(after_help = "Example:\n  plugplan status")]
pub struct Args {
    /// Exit with status 1 if the host will not start, or has another error
    #[arg(long)]
    exit_code: bool,
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let planner = run.open_for_verdict()?;
        let answer = planner.ask(plugplan_planner::ask::Status)?;
        let printed = run.print(&planner, &answer, |answer, page| {
            if planner.options().log.is_some() && answer.last_start.is_none() {
                run.remark("the log tells of no start in its last 32 MiB; it must be UTF-8, with a message a line");
            }
            render(answer, &planner.host(), page);
        });
        verdict(printed, self.exit_code && answer.problems.iter().any(|problem| problem.level == Level::Error))
    }
}

fn render(answer: &StatusAnswer, host: &HostInfo, page: &mut Page) {
    let config = answer.installation.config.iter().map(|file| dim(format!("  {}", short_path(file))));
    let rules = match (host.learnt, &host.note) {
        (false, None) => plain(""),
        (false, Some(_)) => warning(format!(" (judged by the rules of {})", host.rules)),
        (true, None) => dim(" (its rules were learnt on this machine)"),
        (true, Some(_)) => warning(" (its rules were learnt only in part)"),
    };
    page.line([strong(&answer.installation.host), rules].into_iter().chain(config));
    let tally = format!("{} of {}", answer.starts.len(), count(answer.plugins, "plugin"));
    let has_failed = answer.problems.iter().any(|it| it.code == Code::StartFailed && it.level == Level::Error);
    if has_failed {
        page.line([
            bad("Did not start"),
            plain(format!(", for a cause that only its log shows; it would load {tally}")),
        ]);
    } else if answer.boots {
        page.line([
            good("Starts"),
            plain(format!(" with {tally}")),
            dim(format!("  {}", joined(&answer.starts, MAX_IDS_SHOWN))),
        ]);
    } else if answer.problems.iter().any(|problem| problem.code == Code::ConfigMalformed) {
        page.line([bad("Will not start")]);
    } else {
        page.line([bad("Will not start"), plain(format!("; once that is fixed, it loads {tally}"))]);
    }
    render_unchecked(&answer.unchecked, page);
    if let Some(start) = &answer.last_start {
        last_start::render(start, page);
        if last_start::is_slow(start) {
            page.line([dim("`plugplan cost` says what makes it slow")]);
        }
    }
    page.gap();
    if answer.problems.is_empty() {
        return page.line([plain("No problems")]);
    }
    let mut unshown = Vec::from_iter(answer.problems.iter().take(MAX_PROBLEMS_SHOWN));
    while let Some(&worst) = unshown.first() {
        // Problems that one fix ends stand together, above that fix.
        let has_same_fix = |other: &mut &Diagnostic| {
            *other == worst || worst.fixes.first().is_some_and(|fix| other.fixes.first() == Some(fix))
        };
        for problem in unshown.extract_if(.., has_same_fix) {
            render_message(&Diagnostic { message: problem.message_with_plugin(), ..problem.clone() }, page);
        }
        render_next_step(worst, page);
        page.gap();
    }
    if answer.problems.len() > MAX_PROBLEMS_SHOWN {
        page.line([dim(format!(
            "and {} more; `plugplan check` lists all",
            answer.problems.len() - MAX_PROBLEMS_SHOWN
        ))]);
    }
    if answer.problems.iter().flat_map(|problem| &problem.fixes).any(|fix| !fix.edits.is_empty()) {
        page.line([dim("`plugplan fix` shows the edits for all of these together, and offers to make them")]);
    }
}
