//! Findings as a compiler would print them.

use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Renderer, Snippet};
use plugplan_planner::protocol::CheckAnswer;
use plugplan_planner::support::{MAX_MANIFEST_BYTES, parallel, text};
use plugplan_planner::{Diagnostic, Level, Planner};

use crate::findings::{render_message, render_next_step, render_unchecked};
use crate::page::{Page, bad, count, defused, good, plain, strong};

/// How much of a long line is shown on either side of the position, in characters.
const CONTEXT: usize = 60;
/// Each may take a read of a manifest.
const FINDINGS_PER_THREAD: usize = 64;

/// Each finding with its place, and for one in a manifest, the line.
pub fn render_findings(planner: &Planner, findings: &[Diagnostic], page: &mut Page) {
    let shares = Vec::from_iter(findings.chunks(FINDINGS_PER_THREAD));
    let render = |at: usize| {
        let mut part = page.blank();
        render_share(planner, shares[at], &mut part);
        part
    };
    parallel::map(shares.len(), 2, render).iter().for_each(|part| page.append(part));
}

fn render_share(planner: &Planner, findings: &[Diagnostic], page: &mut Page) {
    for in_one_file in findings.chunk_by(|left, right| left.path == right.path) {
        let path = Path::new(&in_one_file[0].path);
        let is_quoted = in_one_file.iter().any(|finding| finding.line.is_some()) && planner.may_quote(path);
        let bytes = is_quoted.then(|| planner.options().files.read(path, MAX_MANIFEST_BYTES).ok()).flatten();
        let source = text::decode(bytes.as_deref().unwrap_or_default());
        for finding in in_one_file {
            render_message(finding, page);
            excerpt(&source, finding).iter().flat_map(|text| text.lines()).for_each(|line| page.line([plain(line)]));
            render_next_step(finding, page);
            page.gap();
        }
    }
}

fn excerpt(source: &str, finding: &Diagnostic) -> Option<String> {
    let (number, column) = (finding.line? as usize, finding.column.unwrap_or(1).saturating_sub(1) as usize);
    let line = source.trim_start_matches('\u{feff}').lines().nth(number.checked_sub(1)?)?;
    let part = |skip, take| {
        let part: String = line.chars().skip(skip).take(take).collect();
        defused(part.replace('\t', "    ")).into_owned()
    };
    let (before, after) = (part(column.saturating_sub(CONTEXT), column.min(CONTEXT)), part(column, CONTEXT));
    let marked = before.len()..before.len() + token_length(&after);
    let snippet = Snippet::source(before + &after).line_start(number).annotation(AnnotationKind::Primary.span(marked));
    Some(Renderer::plain().render(&[Group::with_level(annotate_snippets::Level::ERROR).element(snippet)]))
}

/// The length of the key or value with which `text` starts.
fn token_length(text: &str) -> usize {
    match text.chars().next() {
        Some(quote @ ('"' | '\'')) => text[1..].find(quote).map_or(text.len(), |end| end + 2),
        _ => text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len()),
    }
}

pub fn render_tally(CheckAnswer { boots, unchecked, findings, releases, .. }: &CheckAnswer, page: &mut Page) {
    render_unchecked(unchecked, page);
    let rows = releases.iter().map(|verdict| {
        let errors: Vec<_> = verdict.errors.iter().map(|code| code.as_str()).collect();
        [
            strong(&verdict.release),
            if verdict.works { good("works") } else { bad(format!("fails: {}", errors.join(", "))) },
        ]
    });
    page.table(0, rows);
    let tally = [(Level::Error, "error"), (Level::Warning, "warning"), (Level::Note, "note")].map(|(level, noun)| {
        Some(findings.iter().filter(|finding| finding.level == level).count())
            .filter(|n| *n > 0)
            .map(|n| count(n, noun))
    });
    let tally = tally.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let summary = if tally.is_empty() { good("No findings") } else { strong(tally) };
    page.line([summary, bad(if *boots { "" } else { "; the host will not start" })]);
}
