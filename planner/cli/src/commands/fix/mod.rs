//! `fix`.

mod journal;
mod replace;
mod text;

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::ExitCode;

use journal::Journal;
use plugplan_planner::protocol::{Fix, Repair};
use plugplan_planner::support::paths;
use plugplan_planner::{Code, Diagnostic, Error, Host, Options, Planner};
use serde::Serialize;
use serde_json::json;

use super::check::verdict;
use crate::findings::{level, render_steps};
use crate::page::{Page, plain, short_path, strong, warning};
use crate::run::{Failure, Run, Status};

const EXAMPLES: &str = "\
On a terminal it shows the edits and asks. Elsewhere it writes nothing without --yes. It never runs a command.
The exit status is 1 while an error is left.

Examples:
  plugplan fix
  plugplan fix --yes
  plugplan fix --undo";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Make the safe edits without asking
    #[arg(long, short)]
    yes: bool,
    /// Also make the edits that remove a value, give a permission or switch something off
    #[arg(long = "unsafe", conflicts_with = "undo")]
    takes_unsafe: bool,
    /// Restore the files as they were before the last fix
    #[arg(long)]
    undo: bool,
}

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    repair: &'a Repair,
    diff: String,
    written: bool,
    backups: Vec<String>,
}

fn ask(question: &str, mut page: Page) -> bool {
    page.line([strong(format!("{question} [y/N]"))]);
    page.print_to_stderr();
    let mut reply = String::new();
    io::stdin().read_line(&mut reply).is_ok() && ["y", "yes"].contains(&reply.trim().to_lowercase().as_str())
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let options = Options { host: Some(Host::OpenClaw), ..run.options()? };
        // The last fix is looked at first, as a half-made one may have left a config that cannot be read.
        let located = Planner::open_for_verdict(&options)?;
        let config = located.config_file().ok_or_else(|| Error::bad_request("only OpenClaw's config can be fixed"))?;
        if self.undo {
            return self.undo_last(run, &located, config);
        }
        let Some(unfinished) = Journal::read(config)?.filter(Journal::is_unfinished) else {
            return self.repair(run, &located, config);
        };
        if !self.agrees(run, "The last fix was interrupted. Finish it?") {
            let help = "`plugplan fix --yes` finishes it, and `plugplan fix --undo` takes it back";
            return Err(Error::new(Code::NotRepaired, "the last fix was interrupted")
                .in_file(config)
                .with_help(help)
                .into());
        }
        unfinished.finish(config)?;
        self.repair(run, &located.refresh()?, config)
    }

    fn may_ask(&self, run: &Run) -> bool {
        !self.yes && !run.wants_json() && io::stdin().is_terminal() && io::stdout().is_terminal()
    }

    fn agrees(&self, run: &Run, question: &str) -> bool {
        self.yes || (self.may_ask(run) && ask(question, Page::for_stderr()))
    }

    fn repair(&self, run: &Run, planner: &Planner, config: &Path) -> Status {
        let accept = |finding: &Diagnostic, fix: &Fix| {
            let mut page = Page::for_stderr();
            // Its line is left out, as earlier edits may have moved that.
            page.line([level(finding.level), plain(format!(": {}", finding.message))]);
            page.line([warning("  fix: "), plain(&fix.description)]);
            self.takes_unsafe || (self.may_ask(run) && ask("Include this fix?", page))
        };
        let repair = planner.repair(accept)?;
        let mut answer =
            Answer { repair: &repair, diff: text::diff(&repair.files), written: false, backups: Vec::new() };
        if !run.wants_json() {
            run.print(planner, &answer, |answer, page| text::render(&repair, &answer.diff, page))?;
        }

        let obstacle = obstacle(&repair);
        if !repair.files.is_empty() && obstacle.is_none() && self.agrees(run, "Write these edits?") {
            let backups = Journal::write(config, &repair.files)?;
            (answer.written, answer.backups) = (true, backups.iter().map(|file| paths::text(file)).collect());
        }
        let is_done = answer.written || repair.files.is_empty();
        let printed = if run.wants_json() {
            run.print(planner, &answer, |_, _| {})
        } else {
            let mut page = Page::for_stdout();
            if answer.written {
                let backups = Vec::from_iter(answer.backups.iter().map(|file| short_path(file))).join(", ");
                page.line([plain(format!("Written. `plugplan fix --undo` restores the backup: {backups}"))]);
            } else if !is_done {
                let reason = obstacle.as_ref().map_or("`plugplan fix --yes` makes the edits".to_owned(), |it| {
                    format!("Make the edits by hand, as {it}")
                });
                page.line([plain(format!("Nothing was written. {reason}"))]);
            }
            render_steps("Then, in this order", &repair.steps, &mut page);
            page.print()
        };
        let had_errors = || !planner.boot_faults().is_empty();
        verdict(printed, repair.has_errors || (!is_done && (had_errors() || self.yes)))
    }

    fn undo_last(&self, run: &Run, planner: &Planner, config: &Path) -> Status {
        let nothing = || Error::new(Code::NotRepaired, "there is no fix to undo").in_file(config);
        let journal = Journal::read(config)?.ok_or_else(nothing)?;
        let files = Vec::from_iter(journal.files_to_restore()?.into_iter().map(paths::text));
        let names = Vec::from_iter(files.iter().map(|file| short_path(file))).join(", ");
        let written = self.agrees(run, &format!("Restore {names}?"));
        if written {
            journal.undo(config)?;
        }
        run.print(planner, &json!({"files": files, "written": written}), |_, page| {
            page.line([plain(match (written, files.is_empty()) {
                (_, true) => "The files are as they were before the last fix".to_owned(),
                (true, _) => format!("Restored {names}"),
                (false, _) => format!("Nothing was written. `plugplan fix --undo --yes` restores {names}"),
            })]);
        })
        .map_err(Failure::from)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Why the files must not be written.
fn obstacle(repair: &Repair) -> Option<String> {
    if let Some(variable) = repair.read_only_by {
        return Some(format!("{variable} says that something else manages the config"));
    }
    repair
        .files
        .iter()
        .find_map(|file| Some(format!("{} {}", short_path(&paths::text(&file.path)), replace::obstacle(&file.path)?)))
}
