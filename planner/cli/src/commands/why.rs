use plugplan_planner::Level;
use plugplan_planner::protocol::{
    Cause, DependencyStatus, Fix, NameKind, Registers, StartOutcome, State, Usable, WhyAnswer, WhyRequest,
};

use super::last_start;
use crate::findings::render_diagnostic;
use crate::page::{self, Page, bad, dim, good, joined, place, plain, short_path, source, strong, warning};
use crate::run::{Run, Status};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  plugplan why my-plugin\n  plugplan why memory_search --agent research\n  plugplan why discord --verbose"
)]
pub struct Args {
    /// A plugin, tool, /command, channel, provider, model, skill, package or folder
    name: String,
    /// For a tool, the agent whose tool policy applies [default: the default agent]
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// Show the whole chain of rules, every list in full, and each fix as a JSON Patch
    #[arg(long, short)]
    verbose: bool,
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let request = WhyRequest { agent: self.agent, ..WhyRequest::new(self.name) };
        run.answer(request, |answer, page| render(answer, self.verbose, page))
    }
}

pub fn render(answer: &WhyAnswer, verbose: bool, page: &mut Page) {
    let most = |brief| if verbose { usize::MAX } else { brief };
    if let Some(fault) = &answer.boot_fault {
        render_diagnostic(fault, page);
        page.gap();
    }
    render_headline(answer, page);
    render_cause(&answer.cause, page);
    render_last_start(answer, verbose, page);
    if verbose {
        render_causes("The whole chain", &answer.chain, usize::MAX, page);
    }
    let unseen = |causes: &[Cause]| causes.iter().filter(|cause| **cause != answer.cause).cloned().collect::<Vec<_>>();
    render_causes("Auto-enabled", &unseen(&answer.auto_enabled_by), most(1), page);
    render_causes("Other copies", &answer.copies, most(2), page);
    let about_dropped = if answer.state == State::Unknown {
        "It may be among these dropped declarations"
    } else {
        "Dropped from the manifest"
    };
    render_causes(about_dropped, &answer.dropped, most(2), page);

    if let Some(registers) = &answer.registers {
        render_registers(registers, Some(&answer.cause), verbose, page);
    }

    let events: Vec<_> = answer.events.iter().map(|event| format!("{} {}", event.kind, event.key)).collect();
    let unmet = answer
        .dependencies
        .iter()
        .filter(|needed| verbose || needed.status != DependencyStatus::Met || needed.in_cycle);
    let dependencies: Vec<_> = unmet
        .map(|needed| {
            format!(
                "{} ({}{})",
                needed.plugin_id,
                dependency_status(needed.status),
                if needed.in_cycle { ", in a cycle" } else { "" }
            )
        })
        .collect();
    let lists = [
        (if answer.state == State::Disabled { "Once enabled, loads for" } else { "Loads for" }, &events),
        ("Requires", &dependencies),
        (if answer.plugin_id.is_some() { "Also declared by" } else { "Served by" }, &answer.also),
        ("Did you mean", &answer.near_matches),
    ];
    page.gap();
    for (label, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
        page.line([strong(format!("{label}: ")), plain(joined(names, most(5)))]);
    }
    render_fixes(answer, verbose, page);
    page.gap();
    answer.caveats.iter().for_each(|caveat| page.line([dim(caveat)]));
}

/// Left out where the log only bears the answer out.
fn render_last_start(answer: &WhyAnswer, verbose: bool, page: &mut Page) {
    let (Some(start), Some(id)) = (&answer.last_start, &answer.plugin_id) else { return };
    let was_imported = start.imported.contains(id);
    let is_as_planned = start.outcome != StartOutcome::Listening || was_imported == (answer.state == State::Starts);
    if is_as_planned && start.faults.is_empty() && !verbose {
        return;
    }
    page.gap();
    last_start::render(start, page);
    if start.outcome == StartOutcome::Listening {
        page.line([plain(format!("  {id} was {}among them", if was_imported { "" } else { "not " }))]);
    }
    for fault in start.faults.iter().take(if verbose { usize::MAX } else { 3 }) {
        page.line([plain(format!("  {} ", fault.message)), dim(format!("[{}]", fault.code))]);
    }
}

fn dependency_status(status: DependencyStatus) -> &'static str {
    match status {
        DependencyStatus::Met => "met",
        DependencyStatus::NotStarted => "not started",
        DependencyStatus::Disabled => "disabled",
        DependencyStatus::Missing => "missing",
    }
}

fn render_headline(answer: &WhyAnswer, page: &mut Page) {
    let usable = answer.tool.iter().flat_map(|tool| match tool.usable {
        Usable::Yes => [plain(", and is "), good("usable")],
        Usable::Unknown => [plain(", and "), warning("may be usable")],
        Usable::No => [plain(", and is "), bad("not usable")],
    });
    let Some(id) = &answer.plugin_id else {
        let what = answer.took_for.map_or_else(|| page::state(answer.state), |kind| plain(kind.to_string()));
        return page.line([strong(&answer.name), plain(": "), what].into_iter().chain(usable));
    };
    if let Some(took_for) = answer.took_for.filter(|took_for| *took_for != NameKind::Plugin) {
        page.line([strong(&answer.name), plain(format!(" is a {took_for} of {id}"))].into_iter().chain(usable));
    }
    let has_failed = answer.last_start.iter().flat_map(|start| &start.faults).any(|fault| fault.level == Level::Error);
    let condition = match answer.state {
        state if state.is_on() && !answer.boots => Some(bad(", once the gateway can start")),
        State::Starts if has_failed => Some(bad(" by its files, but did not last time")),
        _ => None,
    };
    let place = answer
        .origin
        .zip(answer.root_dir.as_deref())
        .map(|(origin, root)| dim(format!("  ({origin}, {})", short_path(root))));
    page.line([strong(id), plain(": "), page::state(answer.state)].into_iter().chain(condition).chain(place));
}

fn render_cause(cause: &Cause, page: &mut Page) {
    page.line([plain(format!("  {} ", cause.message)), dim(format!("[{}]", cause.code))]);
    source(cause).into_iter().for_each(|source| page.line([dim("  --> "), plain(source)]));
}

pub fn render_causes(title: &str, causes: &[Cause], most: usize, page: &mut Page) {
    if causes.is_empty() {
        return;
    }
    page.gap();
    page.line([strong(title)]);
    causes.iter().take(most).for_each(|cause| render_cause(cause, page));
    if causes.len() > most {
        page.line([dim(format!("  and {} more; see --verbose", causes.len() - most))]);
    }
}

/// `shown` is a cause that stands on the page already.
pub fn render_registers(registers: &Registers, shown: Option<&Cause>, in_full: bool, page: &mut Page) {
    let lists = [
        ("tools", &registers.tools),
        ("hooks", &registers.hooks),
        ("commands", &registers.commands),
        ("services", &registers.services),
    ];
    let [most_names, most_causes] = if in_full { [usize::MAX; 2] } else { [5, 2] };
    let mut rows = Vec::new();
    for (label, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
        let names: Vec<_> = list.iter().map(|registration| &registration.name).collect();
        rows.push([dim(label), plain(joined(&names, most_names))]);
    }
    if !rows.is_empty() {
        page.gap();
        page.line([strong("Its code registers")]);
        page.table(2, rows);
    }
    // Hooks first: there are few, and each needs something of its own.
    let refusals = registers
        .hooks
        .iter()
        .chain(&registers.commands)
        .chain(&registers.tools)
        .filter_map(|registration| registration.refusal.as_ref());
    let refusals: Vec<_> = refusals.filter(|cause| Some(*cause) != shown).cloned().collect();
    render_causes("Refused by OpenClaw", &refusals, most_causes, page);
}

fn render_fixes(answer: &WhyAnswer, verbose: bool, page: &mut Page) {
    if answer.fixes.is_empty() {
        return;
    }
    page.gap();
    page.line([strong(
        if answer.tool.is_none()
            && !matches!(answer.state, State::Starts | State::Fails | State::Blocked | State::Unknown)
        {
            "To start it"
        } else {
            "To fix it"
        },
    )]);
    for (number, Fix { description, edits, commands, starts, stops, .. }) in (1..).zip(&answer.fixes) {
        page.line([plain(format!("  {number}. {description}"))]);
        for edit in edits {
            let patch = verbose.then(|| serde_json::to_string(&edit.patch).unwrap_or_default());
            page.line(
                [dim(format!("     in {} ", place(&edit.path, edit.line, None)))].into_iter().chain(patch.map(plain)),
            );
        }
        commands.iter().for_each(|line| page.line([strong(format!("     {line}"))]));
        let others: Vec<_> = starts.iter().filter(|id| answer.plugin_id.as_ref() != Some(id)).collect();
        let most = if verbose { usize::MAX } else { 6 };
        if !others.is_empty() {
            page.line([good("     also starts "), plain(joined(&others, most))]);
        }
        if !stops.is_empty() {
            page.line([warning("     stops "), plain(joined(stops, most))]);
        }
    }
}
