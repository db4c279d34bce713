//! A difference, as text. What this user loses comes first.

use plugplan_planner::Diagnostic;
use plugplan_planner::protocol::{Cause, Changed, DiffAnswer, Loss, Moved, Side, State};

use crate::findings::{render_diagnostic, render_message, render_steps};
use crate::page::{self, Page, Span, bad, count, dim, good, joined, plain, strong, warning};

/// More alike changes than this take one line together.
const MAX_SINGLE_CHANGES: usize = 3;
/// More changes to plugins that neither start nor stop are folded into one line, unless all are asked for.
const MAX_UNFOLDED_CHANGES: usize = 12;
const MAX_NAMES_SHOWN: usize = 30;

pub fn render(answer: &DiffAnswer, page: &mut Page) {
    render_parts(answer, true, page);
}

pub fn render_parts(answer: &DiffAnswer, shows_all: bool, page: &mut Page) {
    if answer.is_empty() {
        page.line([plain("The plan is the same")]);
    } else {
        render_differences(answer, shows_all, page);
    }
    render_steps("Steps, in this order", &answer.steps, page);
}

fn render_differences(answer: &DiffAnswer, shows_all: bool, page: &mut Page) {
    // The steps say what to do about each finding, and when.
    let render_finding = if answer.steps.is_empty() { render_diagnostic } else { render_message };
    answer.boot_faults.iter().for_each(|fault| render_finding(fault, page));
    render_losses(&answer.losses, page);
    page.gap();
    render_names(warning("Channels lost: "), &answer.lost.channels, page);
    render_names(warning("Tools lost: "), &answer.lost.tools, page);
    render_breaks(&answer.breaks, page);
    if !answer.findings.is_empty() {
        page.gap();
        page.line([strong(count(answer.findings.len(), "new finding"))]);
        answer.findings.iter().for_each(|finding| render_finding(finding, page));
    }

    let (deferred, stopped): (Vec<_>, Vec<_>) = answer.stops.iter().partition(|moved| moved.state == State::OnDemand);
    render_moved(|plugins| format!("Stops {plugins}"), || bad("-"), &stopped, page);
    render_moved(|plugins| format!("Moves {plugins} from startup to on-demand"), || dim("~"), &deferred, page);
    render_moved(|plugins| format!("Starts {plugins}"), || good("+"), &Vec::from_iter(&answer.starts), page);
    if shows_all || answer.changes.len() <= MAX_UNFOLDED_CHANGES {
        render_changes(&answer.changes, page);
        page.gap();
        render_names(warning("Providers lost: "), &answer.lost.providers, page);
        render_names(good("Providers gained: "), &answer.gained.providers, page);
    } else {
        page.gap();
        let (lost, gained) = (answer.lost.providers.len(), answer.gained.providers.len());
        let providers = format!("; loses {} and gains {gained}", count(lost, "provider"));
        page.line([
            strong(format!("Changes {}", count(answer.changes.len(), "other plugin"))),
            plain(providers),
            dim(" (--all lists them)"),
        ]);
    }
    render_names(good("Channels gained: "), &answer.gained.channels, page);
    render_names(good("Tools gained: "), &answer.gained.tools, page);
}

fn render_losses(losses: &[Loss], page: &mut Page) {
    if losses.is_empty() {
        return;
    }
    page.gap();
    page.line([bad("In use, and lost")]);
    let rows = losses
        .iter()
        .map(|Loss { kind, name, cause, .. }| [bad("!"), strong(format!("{kind} {name}")), plain(placed(cause))]);
    page.table(2, rows);
}

/// The message, and the config key that it is about.
pub(super) fn placed(cause: &Cause) -> String {
    let source = page::source(cause).filter(|_| cause.key.is_some()).map(|source| format!(" ({source})"));
    format!("{}{}", cause.message, source.unwrap_or_default())
}

fn render_moved(title: fn(String) -> String, sign: fn() -> Span<'static>, moved: &[&Moved], page: &mut Page) {
    if moved.is_empty() {
        return;
    }
    page.gap();
    page.line([strong(title(count(moved.len(), "plugin")))]);
    let rows = moved.iter().map(|Moved { plugin_id, cause, .. }| [sign(), strong(plugin_id), plain(placed(cause))]);
    page.table(2, rows);
}

fn render_breaks(breaks: &[Diagnostic], page: &mut Page) {
    if breaks.is_empty() {
        return;
    }
    page.gap();
    page.line([strong("Breaks in plugins' code")]);
    let rows = breaks.iter().map(|finding| {
        let place = page::place(&finding.path, finding.line, finding.column);
        [
            bad("!"),
            strong(finding.plugin_id.as_deref().unwrap_or_default()),
            plain(format!("{} ({place})", finding.message)),
        ]
    });
    page.table(2, rows);
}

/// Such as "on-demand -> disabled: the denylist names it".
pub(super) fn described(Changed { before, after, cause, .. }: &Changed) -> String {
    let (before, after) = match (before, after) {
        (Some(before), Some(after)) => (before, after),
        (None, Some(after)) => return format!("new, and {}: {}", after.state.label(), cause.message),
        (_, None) => return cause.message.clone(),
    };
    let step = |label: &str, part: fn(&Side) -> String| {
        (part(before) != part(after)).then(|| format!("{label}{} -> {}", part(before), part(after)))
    };
    let steps = match step("", |side| side.state.label().to_owned()) {
        Some(states) => [Some(format!("{states}: {}", cause.message)), None],
        None => [step("origin ", |side| side.origin.clone()), step("reasons ", |side| side.reasons.join(", "))],
    };
    let version = step("version ", |side| side.version.clone().unwrap_or_else(|| "none".to_owned()));
    [version].into_iter().chain(steps).flatten().collect::<Vec<_>>().join("; ")
}

fn render_changes(changes: &[Changed], page: &mut Page) {
    if changes.is_empty() {
        return;
    }
    page.gap();
    page.line([strong(format!("Changes {}", count(changes.len(), "other plugin")))]);
    let mut alike = std::collections::BTreeMap::<_, Vec<_>>::new();
    changes.iter().for_each(|changed| alike.entry(described(changed)).or_default().push(&changed.plugin_id));
    let (few, many): (Vec<_>, Vec<_>) = alike.iter().partition(|(_, ids)| ids.len() <= MAX_SINGLE_CHANGES);
    let rows = few.iter().flat_map(|(change, ids)| ids.iter().map(|id| [dim("~"), strong(*id), plain(*change)]));
    page.table(2, rows);
    for (change, ids) in many {
        page.line([dim("  ~  "), strong(count(ids.len(), "plugin")), plain(format!("  {change}"))]);
        page.line([dim(format!("     {}", joined(ids, MAX_NAMES_SHOWN)))]);
    }
}

fn render_names(title: Span<'static>, names: &[String], page: &mut Page) {
    if !names.is_empty() {
        page.line([title, plain(joined(names, MAX_NAMES_SHOWN))]);
    }
}
