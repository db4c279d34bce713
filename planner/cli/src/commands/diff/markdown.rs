//! A difference as Markdown, with nothing cut off.

use plugplan_planner::Diagnostic;
use plugplan_planner::protocol::{DiffAnswer, Moved, Step};

use super::text::{described, placed};
use crate::page::{Page, defused, place, plain};

/// Text that forms no link, image, tag or mention. What stands between two backticks stays code, in which none can form.
fn escaped(text: &str) -> String {
    let text = defused(text);
    let (parts, mut escaped) = (Vec::from_iter(text.split('`')), String::new());
    // Backticks that touch would pair up otherwise. A tag stays out of code too, for readers that know no Markdown.
    let is_sound_code = |part: &&str| !part.is_empty() && !part.contains(['<', '|']);
    let are_paired = parts.len() % 2 == 1 && !text.contains("``") && parts.iter().skip(1).step_by(2).all(is_sound_code);
    for (at, part) in parts.iter().enumerate() {
        if at % 2 == 1 && are_paired {
            escaped += &format!("`{part}`");
            continue;
        }
        if at > 0 && !are_paired {
            escaped += "\\`";
        }
        for character in part.chars() {
            match character {
                '<' => escaped += "&lt;",
                '>' => escaped += "&gt;",
                '&' => escaped += "&amp;",
                // GitHub finds mentions, references and bare links after it has read the escapes.
                '@' | '#' => escaped += &format!("\\{character}&#8203;"),
                '\\' | '*' | '_' | '[' | ']' | '!' | '|' | '~' | '$' => escaped += &format!("\\{character}"),
                _ => escaped.push(character),
            }
        }
    }
    escaped.replace("://", ":&#8203;//").replace("www.", "www&#8203;.")
}

pub fn page(answer: &DiffAnswer) -> Page {
    let findings = |findings: &[Diagnostic]| {
        let line = |it: &Diagnostic| {
            let help = it.help.as_ref().map_or(String::new(), |help| format!(". Help: {help}"));
            format!("`{}` {} ({}){help}", it.code, it.message, place(&it.path, it.line, None))
        };
        Vec::from_iter(findings.iter().map(line))
    };
    let moved =
        |moved: &[Moved]| Vec::from_iter(moved.iter().map(|it| format!("`{}`: {}", it.plugin_id, placed(&it.cause))));
    let names = |names: &[String]| Vec::from_iter(names.iter().map(|name| format!("`{name}`")));
    let step = |(number, Step { description, details, commands }): (usize, &Step)| {
        format!("Step {number}: {}", [std::slice::from_ref(description), details, &names(commands)].concat().join(". "))
    };
    let in_one_line = |list: &[String]| Vec::from_iter((!list.is_empty()).then(|| names(list).join(", ")));
    let losses = answer.losses.iter().map(|loss| format!("{} `{}`: {}", loss.kind, loss.name, placed(&loss.cause)));
    let sections = [
        ("The gateway will not start", findings(&answer.boot_faults)),
        ("In use, and lost", losses.collect()),
        ("Breaks in plugins' code", findings(&answer.breaks)),
        ("New findings", findings(&answer.findings)),
        ("No longer start", moved(&answer.stops)),
        ("Start now", moved(&answer.starts)),
        ("Other changes", answer.changes.iter().map(|it| format!("`{}`: {}", it.plugin_id, described(it))).collect()),
        ("Channels lost", in_one_line(&answer.lost.channels)),
        ("Tools lost", in_one_line(&answer.lost.tools)),
        ("Providers lost", in_one_line(&answer.lost.providers)),
        ("Channels gained", in_one_line(&answer.gained.channels)),
        ("Tools gained", in_one_line(&answer.gained.tools)),
        ("Providers gained", in_one_line(&answer.gained.providers)),
        ("Steps, in this order", (1..).zip(&answer.steps).map(step).collect()),
    ];
    let mut page = Page::for_stdout();
    page.line([plain(match (answer.is_empty(), answer.breaks_something()) {
        (true, _) => "### plugplan: the plan is the same",
        (false, true) => "### plugplan: this change breaks something",
        (false, false) => "### plugplan: the plan changes, and nothing in use breaks",
    })]);
    for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        page.gap();
        page.line([plain(format!("#### {title}"))]);
        page.gap();
        lines.iter().for_each(|line| page.line([plain(format!("- {}", escaped(line)))]));
    }
    page
}
