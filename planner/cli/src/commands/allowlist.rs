use plugplan_planner::protocol::{AllowlistAnswer, AllowlistRequest, DiffAnswer, State};

use super::check::verdict;
use crate::page::{Page, bad, count, dim, good, plain, strong, warning};
use crate::run::{Run, Status};

const EXAMPLES: &str = "\
Examples:
  plugplan allowlist
  plugplan allowlist --keep browser --json | jq .allow

Nothing is written. The exit status is 1 if no allowlist can keep all that the config uses.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Also keep this plugin. May be repeated, or hold commas
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    keep: Vec<String>,
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let planner = run.open()?;
        let answer = planner.ask(AllowlistRequest { keep: self.keep })?;
        verdict(run.print(&planner, &answer, render), !answer.proved)
    }
}

fn render(answer: &AllowlistAnswer, page: &mut Page) {
    let AllowlistAnswer { allow, kept, proved, starts_before, starts_after, diff, .. } = answer;
    page.line([strong("plugins.allow = "), plain(serde_json::Value::from(allow.as_slice()).to_string())]);
    page.gap();
    page.line([strong(format!("Keeps {}", count(kept.len(), "plugin")))]);
    let rows = kept.iter().map(|kept| {
        let way = match (kept.holds, allow.contains(&kept.plugin_id)) {
            (false, _) => bad("cannot be kept"),
            (true, true) => good("listed"),
            (true, false) => dim("needs no listing"),
        };
        let key = kept.cause.key.as_ref().map(|key| format!(" ({key})")).unwrap_or_default();
        [strong(&kept.plugin_id), way, plain(format!("{}{key}", kept.cause.message))]
    });
    page.table(2, rows);
    page.gap();
    super::diff::render(&without_places(diff), page);
    page.gap();
    let proof = match proved {
        true => good("With this list, every plugin that is kept loads as it does today. "),
        false => bad("With this list, some plugins that are needed do not load as they do today. "),
    };
    page.line([proof, plain(format!("Plugins at startup: {starts_after}, and {starts_before} today."))]);
    let lost = Vec::from_iter(diff.losses.iter().filter_map(|loss| loss.plugin_id.as_deref()));
    if !lost.is_empty() {
        page.line([warning("To keep what is in use: "), plain(format!("--keep {}", lost.join(",")))]);
    }
}

/// Whatever stops does so for the new list, which is in no file yet.
fn without_places(diff: &DiffAnswer) -> DiffAnswer {
    let mut diff = diff.clone();
    diff.stops.iter_mut().filter(|stop| stop.state == State::Disabled).for_each(|stop| stop.cause.key = None);
    diff
}
