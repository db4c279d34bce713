//! How a finding reads, in any command.

use plugplan_planner::protocol::{Step, Unchecked};
use plugplan_planner::{Diagnostic, Level};

use crate::page::{Page, Span, bad, dim, joined, notable, place, plain, strong, warning};

pub fn level(level: Level) -> Span<'static> {
    match level {
        Level::Error => bad("error"),
        Level::Warning => warning("warning"),
        Level::Note => notable("note"),
    }
}

pub fn render_unchecked(unchecked: &[Unchecked], page: &mut Page) {
    unchecked.iter().for_each(|it| page.line([warning("Not checked: "), plain(&it.message)]));
}

pub fn render_steps(title: &str, steps: &[Step], page: &mut Page) {
    if !steps.is_empty() {
        page.gap();
        page.line([strong(title)]);
    }
    for (number, Step { description, details, commands }) in (1..).zip(steps) {
        page.line([plain(format!("  {number}. {description}"))]);
        details.iter().for_each(|detail| page.line([dim(format!("     - {detail}"))]));
        commands.iter().for_each(|line| page.line([strong(format!("     {line}"))]));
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
    for line in &fix.commands {
        let is_repeat = page.has(&format!("    {line}"));
        page.line([if is_repeat { dim("    with the same command as above") } else { strong(format!("    {line}")) }]);
    }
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
