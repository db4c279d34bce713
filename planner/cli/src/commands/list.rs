use plugplan_planner::protocol::{ListAnswer, State};
use plugplan_planner::{Diagnostic, Level};

use crate::page::{self, Page, Span, bad, count, dim, joined, notable, place, plain, strong, warning};
use crate::run::{Run, Status};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  plugplan list\n  plugplan list --json | jq '.plugins[] | select(.state == \"idle\")'"
)]
pub struct Args {}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        run.answer(plugplan_planner::ask::List, render)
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

pub fn level(level: Level) -> Span<'static> {
    match level {
        Level::Error => bad("error"),
        Level::Warning => warning("warning"),
        Level::Note => notable("note"),
    }
}

/// In brief, with no excerpt.
pub fn render_diagnostic(diagnostic: &Diagnostic, page: &mut Page) {
    render_message(diagnostic, page);
    render_next_step(diagnostic, page);
}

pub fn render_message(diagnostic: &Diagnostic, page: &mut Page) {
    let Diagnostic { code, path, line, column, message, .. } = diagnostic;
    page.line([level(diagnostic.level), dim(format!("[{code}]")), plain(format!(": {message}"))]);
    page.line([dim("  --> "), plain(place(path, *line, *column))]);
}

/// The best fix, or else the help.
pub fn render_next_step(diagnostic: &Diagnostic, page: &mut Page) {
    let Some(fix) = diagnostic.fixes.first() else {
        return diagnostic.help.iter().for_each(|help| page.line([dim("  help: "), plain(help)]));
    };
    page.line([dim("  fix: "), plain(&fix.description)]);
    fix.commands.iter().for_each(|line| page.line([strong(format!("    {line}"))]));
    for edit in fix.edits.iter().filter(|_| fix.commands.is_empty()) {
        if (&edit.path, edit.line) != (&diagnostic.path, diagnostic.line) {
            page.line([dim(format!("    in {}", place(&edit.path, edit.line, None)))]);
        }
    }
    let others: Vec<_> = fix.stops.iter().filter(|id| diagnostic.plugin_id.as_ref() != Some(id)).collect();
    if !others.is_empty() {
        page.line([warning("    stops "), plain(joined(&others, 6))]);
    }
}
