//! A repair, as text.

use plugplan_planner::protocol::{FileChange, Repair};
use plugplan_planner::support::paths;
use similar::{ChangeTag, TextDiff};

use crate::findings::render_unchecked;
use crate::page::{Page, bad, count, dim, good, joined, plain, short_path, strong, warning};

const CONTEXT_LINES: usize = 2;
const MAX_IDS_SHOWN: usize = 20;

/// The real texts are compared, and their masked lines are shown.
pub fn diff(files: &[FileChange]) -> String {
    let mut diff = String::new();
    for FileChange { path, texts, shown } in files {
        let [old, new] = texts.each_ref().map(|text| Vec::from_iter(text.split('\n')));
        let [old_shown, new_shown] = shown.each_ref().map(|text| Vec::from_iter(text.split('\n')));
        let name = short_path(&paths::text(path));
        diff += &format!("--- {name}\n+++ {name}\n");
        for hunk in TextDiff::from_slices(&old, &new).unified_diff().context_radius(CONTEXT_LINES).iter_hunks() {
            diff += &format!("{}\n", hunk.header());
            for change in hunk.iter_changes() {
                let line = match change.tag() {
                    ChangeTag::Insert => change.new_index().map(|at| new_shown[at]),
                    _ => change.old_index().map(|at| old_shown[at]),
                };
                diff += &format!(
                    "{}{}\n",
                    change.tag(),
                    line.unwrap_or_default().trim_start_matches('\u{feff}').trim_end()
                );
            }
        }
    }
    diff
}

pub fn render(repair: &Repair, diff: &str, page: &mut Page) {
    page.line([strong(match repair.fixes.len() {
        0 => "There is nothing to edit".to_owned(),
        number => count(number, "edit"),
    })]);
    for fix in &repair.fixes {
        page.line([plain(format!("  {}", fix.description)), warning(if fix.safe { "" } else { "  [unsafe]" })]);
    }
    page.gap();
    for line in diff.lines().map(|line| line.replace('\t', "    ")) {
        page.line([match line.chars().next() {
            Some('-') => bad(line),
            Some('+') => good(line),
            _ => dim(line),
        }]);
    }
    page.gap();
    if !repair.left_out.is_empty() {
        page.line([
            strong("Left out"),
            plain(", as each removes a value, gives a permission or switches something off"),
        ]);
        repair.left_out.iter().for_each(|fix| page.line([plain(format!("  {}", fix.description))]));
        page.line([dim("On a terminal, `plugplan fix` asks about each. --unsafe makes them all")]);
        page.gap();
    }
    let subject = if repair.fixes.is_empty() { "The gateway " } else { "With these edits, the gateway " };
    if repair.boots {
        let plugins = format!(" with {}", count(repair.starts.len(), "plugin"));
        page.line([
            plain(subject),
            good("starts"),
            plain(plugins),
            dim(format!("  {}", joined(&repair.starts, MAX_IDS_SHOWN))),
        ]);
    } else {
        page.line([plain(subject), bad("will not start yet")]);
    }
    render_unchecked(&repair.unchecked, page);
}
