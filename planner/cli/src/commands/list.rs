use plugplan_planner::protocol::{ListAnswer, State};

use crate::findings::render_diagnostic;
use crate::page::{self, Page, count, dim, plain, strong};
use crate::run::{Run, Status};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  plugplan list\n  plugplan list --json | jq '.plugins[] | select(.state == \"idle\")'"
)]
pub struct Args {}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        run.answer_noting_boot_fault(plugplan_planner::ask::List, render)
    }
}

fn render(ListAnswer { plugins, diagnostics, .. }: &ListAnswer, page: &mut Page) {
    let mut ordered: Vec<_> = plugins.iter().collect();
    ordered.sort_by_key(|plugin| plugin.state);
    let heading = (!plugins.is_empty()).then(|| ["PLUGIN", "STATE", "ORIGIN", "VERSION", "REASON"].map(dim));
    let rows = ordered.iter().map(|plugin| {
        [
            strong(&plugin.id),
            page::state(plugin.state),
            plain(plugin.origin),
            plain(plugin.version.as_deref().unwrap_or("")),
            plain(plugin.reason.as_str()),
        ]
    });
    page.table(0, heading.into_iter().chain(rows));
    page.gap();
    diagnostics.iter().for_each(|diagnostic| render_diagnostic(diagnostic, page));
    page.gap();
    let tally = [State::Starts, State::OnDemand, State::Idle, State::Fails, State::Disabled, State::Blocked]
        .into_iter()
        .filter_map(|state| {
            let number = plugins.iter().filter(|plugin| plugin.state == state).count();
            (number > 0)
                .then(|| format!("{number} {}", if state == State::Starts { "at startup" } else { state.label() }))
        });
    let tally = tally.collect::<Vec<_>>().join(", ");
    page.line([
        strong(count(plugins.len(), "plugin")),
        plain(if tally.is_empty() { tally } else { format!(": {tally}") }),
    ]);
}
