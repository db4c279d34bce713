//! `cost`.

use plugplan_planner::protocol::{CostAnswer, PluginCost};

use super::last_start;
use crate::page::{Page, count, dim, plain, strong, warning};
use crate::run::{Run, Status};

/// Cheaper plugins are folded into one line.
const SHOWN_FROM_MS: u32 = 250;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  plugplan cost --log gateway.log")]
pub struct Args {
    /// Also list the plugins that add little time
    #[arg(long)]
    all: bool,
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        run.answer(plugplan_planner::ask::Cost, |answer, page| render(answer, self.all, page))
    }
}

fn render(answer: &CostAnswer, shows_all: bool, page: &mut Page) {
    let all = Vec::from_iter(&answer.plugins);
    page.line([strong(format!("{} take {} to load", count(all.len(), "plugin"), duration(&all)))]);
    answer.last_start.iter().for_each(|start| last_start::render(start, page));
    page.gap();
    let (shown, folded): (Vec<_>, Vec<_>) =
        all.iter().partition(|cost| shows_all || cost.milliseconds.is_none_or(|time| time >= SHOWN_FROM_MS));
    page.table(2, shown.into_iter().map(row));
    if !folded.is_empty() {
        page.line([dim(format!("  {} more take {}; see --all", folded.len(), duration(&folded)))]);
    }
    page.gap();
    let needless = Vec::from_iter(all.iter().copied().filter(|cost| cost.fix.is_some()));
    if !needless.is_empty() {
        page.line([strong(format!("To save {}", duration(&needless)))]);
    }
    for fix in needless.iter().flat_map(|cost| &cost.fix) {
        page.line([plain(format!("  {}", fix.description))]);
        fix.commands.iter().for_each(|line| page.line([strong(format!("    {line}"))]));
    }
    page.gap();
    if all.iter().any(|cost| cost.is_estimate) {
        page.line([dim(
            "~ marks an estimate. For real figures, start the gateway with OPENCLAW_GATEWAY_STARTUP_TRACE=1",
        )]);
    }
}

fn row(cost: &PluginCost) -> [crate::page::Span<'_>; 4] {
    let usage = match &cost.used_by {
        Some(cause) => dim(cause.key.as_ref().unwrap_or(&cause.message)),
        None => warning("the config does not use it"),
    };
    let time = if cost.milliseconds.is_some() { duration(&[cost]) } else { "unknown".to_owned() };
    [strong(&cost.plugin_id), plain(time), dim(cost.files.map(|files| count(files, "file")).unwrap_or_default()), usage]
}

fn duration(costs: &[&PluginCost]) -> String {
    let seconds: f64 = costs.iter().filter_map(|cost| cost.milliseconds).map(|time| f64::from(time) / 1000.0).sum();
    let bound = if costs.iter().any(|cost| cost.milliseconds.is_none()) { "at least " } else { "" };
    format!("{bound}{}{:.1} s", if costs.iter().any(|cost| cost.is_estimate) { "~" } else { "" }, seconds.abs())
}
