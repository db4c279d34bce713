//! Plans an installation that does not exist yet, and compares it with today's. Nothing is written.

use std::path::PathBuf;

use plugplan_openclaw::{self as queries, DiffSide};
use plugplan_openclaw_reader::config::dotted;

use crate::planner::Planner;
use crate::protocol::{CheckRequest, DiffAnswer, DiffRequest, Loss};
use crate::{Cache, Code, ConfigEdit, Diagnostic, Error, Level, Options, Result};

pub(crate) fn answer(today: &Planner, request: &DiffRequest) -> Result<DiffAnswer> {
    if *request == DiffRequest::default() {
        return Err(Error::bad_request("there is nothing to compare with")
            .with_help("name another config file, or use --set, --unset, --install, --upgrade or --since"));
    }
    let other = what_if(today, request)?;
    let mut answer = between(today, &other)?;
    answer.other_host = request.host_dir.is_some().then(|| other.host());
    if let (Some(_), Some(before), Some(after)) = (&request.host_dir, today.openclaw(), other.openclaw()) {
        answer.steps = queries::upgrade_steps(before, after);
        // Their commands would run the other release before it is installed.
        answer.findings.iter_mut().flat_map(|finding| &mut finding.fixes).for_each(|fix| fix.commands.clear());
    }
    Ok(answer)
}

impl Planner {
    /// What changes from this installation to `other`.
    pub fn diff_to(&self, other: &Self) -> Result<DiffAnswer> {
        between(self, other)
    }
}

fn between(today: &Planner, other: &Planner) -> Result<DiffAnswer> {
    let mut answer = DiffAnswer::between(&today.outcome()?, &other.outcome()?);
    if let Some(after) = other.openclaw() {
        queries::place_causes(after, &mut answer);
    }
    if !other.boot_faults().is_empty() {
        let known: foldhash::HashSet<_> = today.boot_faults().iter().map(|fault| &fault.message).collect();
        answer.boot_faults =
            other.boot_faults().iter().filter(|fault| !known.contains(&fault.message)).cloned().collect();
    }
    let (before, after) = (side(today)?, side(other)?);
    add_core_tools(&before, &after, &mut answer);
    let known: foldhash::HashSet<_> = before.code_findings.iter().map(|it| (&it.plugin_id, &it.message)).collect();
    answer.breaks =
        after.code_findings.into_iter().filter(|it| !known.contains(&(&it.plugin_id, &it.message))).collect();
    answer.losses = Loss::newly_in(after.unmet_uses, &before.unmet_uses);
    answer.findings = new_findings(&before.findings, after.findings, other, &answer);
    if let Some(openclaw) = other.openclaw() {
        queries::add_fixes(openclaw, &mut answer.findings);
    }
    Ok(answer)
}

fn side(planner: &Planner) -> Result<DiffSide> {
    Ok(match planner.openclaw() {
        Some(openclaw) => queries::diff_side(openclaw),
        None => DiffSide { findings: planner.ask(CheckRequest::default())?.findings, ..DiffSide::default() },
    })
}

/// Those of `findings` that are not `known`, and that no other part of `answer` tells of.
fn new_findings(
    known: &[Diagnostic],
    mut findings: Vec<Diagnostic>,
    other: &Planner,
    answer: &DiffAnswer,
) -> Vec<Diagnostic> {
    let identity = |finding: &Diagnostic| (finding.code, finding.plugin_id.clone(), finding.message.clone());
    let told: foldhash::HashSet<_> =
        known.iter().chain(other.boot_faults()).chain(&answer.breaks).map(identity).collect();
    let lost_keys: foldhash::HashSet<_> = answer.losses.iter().filter_map(|loss| loss.cause.key.clone()).collect();
    let is_a_loss = |finding: &Diagnostic| {
        matches!(finding.code, Code::OwnerMissing | Code::OwnerOff)
            && finding.pointer.as_deref().is_some_and(|pointer| lost_keys.contains(&dotted(pointer)))
    };
    findings
        .retain(|finding| finding.level != Level::Note && !told.contains(&identity(finding)) && !is_a_loss(finding));
    findings
}

/// A tool that only one of two releases has is left out, as it has often just been renamed.
fn add_core_tools(before: &DiffSide, after: &DiffSide, answer: &mut DiffAnswer) {
    for &(name, is_usable) in &after.core_tools {
        if before.core_tools.contains(&(name, !is_usable)) {
            let offerings = if is_usable { &mut answer.gained } else { &mut answer.lost };
            offerings.tools.push(name.to_owned());
        }
    }
    answer.gained.tools.sort();
    answer.lost.tools.sort();
}

fn what_if(today: &Planner, request: &DiffRequest) -> Result<Planner> {
    let mut options = Options { what_if: true, ..today.options().clone() };
    let installed: Vec<_> = request.install.iter().map(|folder| options.environment().absolute(folder)).collect();
    options.roots.extend(installed.iter().cloned());
    if let Some(folder) = &request.host_dir {
        // Only the installed package is run unasked.
        (options.host_dir, options.rules, options.learn) = (Some(PathBuf::from(folder)), None, false);
    }
    if let Some(file) = &request.config {
        (options.config_source, options.config_value) = (Some(file.into()), None);
    }
    // A frozen index answers for its own plugin folders alone.
    if matches!(options.cache, Cache::Frozen(_)) && (request.host_dir.is_some() || !installed.is_empty()) {
        options.cache = Cache::Off;
    }
    for key in &request.unset {
        options.config_edits.push(ConfigEdit::typed(key, None)?);
    }
    for (key, value) in &request.set {
        options.config_edits.push(ConfigEdit::typed(key, Some(value.clone()))?);
    }
    let other = Planner::open(&options)?;
    let Some(openclaw) = other.openclaw().filter(|_| !installed.is_empty()) else { return Ok(other) };
    options.config_edits.extend(queries::install_edits(openclaw, &installed)?);
    Planner::open(&options)
}
