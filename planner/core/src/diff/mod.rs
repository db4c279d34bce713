//! Plans an installation that does not exist yet, and compares it with today's. Nothing is written.

mod compare;

use std::path::PathBuf;

use crate::planner::Planner;
use crate::protocol::{CheckRequest, DiffAnswer, DiffRequest, Loss};
use crate::{Cache, Code, ConfigEdit, Diagnostic, Error, Level, Options, Result};

pub(crate) fn answer(today: &Planner, request: &DiffRequest) -> Result<DiffAnswer> {
    if *request == DiffRequest::default() {
        return Err(Error::bad_request("there is nothing to compare with")
            .with_help("name another config file, or use --set, --unset, --install, --upgrade or --since"));
    }
    let other = what_if(today, request)?;
    let mut answer = DiffAnswer::between(&today.outcome()?, &other.outcome()?);
    answer.other_host = request.host_dir.is_some().then(|| other.host());
    other.hosted().place_causes(&mut answer);
    if !other.boot_faults().is_empty() {
        let known: foldhash::HashSet<_> = today.boot_faults().iter().map(|fault| &fault.message).collect();
        answer.boot_faults =
            other.boot_faults().iter().filter(|fault| !known.contains(&fault.message)).cloned().collect();
    }
    answer.breaks = new_code_findings(today, &other);
    answer.losses = Loss::newly_in(other.hosted().unmet_uses(), &today.hosted().unmet_uses());
    answer.findings = new_findings(today, &other, &answer)?;
    add_core_tools(today, &other, &mut answer);
    Ok(answer)
}

/// Those that no other part of `answer` tells of.
fn new_findings(today: &Planner, other: &Planner, answer: &DiffAnswer) -> Result<Vec<Diagnostic>> {
    let (known, mut findings) =
        (today.ask(CheckRequest::default())?.findings, other.ask(CheckRequest::default())?.findings);

    let identity = |finding: &Diagnostic| (finding.code, finding.plugin_id.clone(), finding.message.clone());
    let told: foldhash::HashSet<_> =
        known.iter().chain(other.boot_faults()).chain(&answer.breaks).map(identity).collect();
    let is_a_loss = |finding: &Diagnostic| {
        matches!(finding.code, Code::OwnerMissing | Code::OwnerOff)
            && answer
                .losses
                .iter()
                .filter_map(|loss| loss.cause.key.as_deref())
                .any(|key| finding.message.contains(key))
    };
    findings
        .retain(|finding| finding.level != Level::Note && !told.contains(&identity(finding)) && !is_a_loss(finding));
    Ok(findings)
}

/// A tool that only one of two releases has is left out, as it has often just been renamed.
fn add_core_tools(today: &Planner, other: &Planner, answer: &mut DiffAnswer) {
    let before = today.hosted().core_tools();
    for (name, is_usable) in other.hosted().core_tools() {
        if before.contains(&(name, !is_usable)) {
            let offerings = if is_usable { &mut answer.gained } else { &mut answer.lost };
            offerings.tools.push(name.to_owned());
        }
    }
    answer.gained.tools.sort();
    answer.lost.tools.sort();
}

fn new_code_findings(today: &Planner, other: &Planner) -> Vec<Diagnostic> {
    let [known, mut findings] = [today, other].map(|side| {
        let mut findings = side.hosted().code_findings();
        findings.retain(|finding| finding.level != Level::Note);
        findings
    });
    let known: foldhash::HashSet<_> = known.iter().map(|finding| (&finding.plugin_id, &finding.message)).collect();
    findings.retain(|finding| !known.contains(&(&finding.plugin_id, &finding.message)));
    findings
}

fn what_if(today: &Planner, request: &DiffRequest) -> Result<Planner> {
    let mut options = Options { what_if: true, ..today.options().clone() };
    let installed: Vec<_> = request.install.iter().map(|folder| options.environment().absolute(folder)).collect();
    options.roots.extend(installed.iter().cloned());
    if let Some(folder) = &request.host_dir {
        (options.host_dir, options.rules) = (Some(PathBuf::from(folder)), None);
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
    if installed.is_empty() {
        return Ok(other);
    }
    options.config_edits.extend(other.hosted().install_edits(&installed)?);
    Planner::open(&options)
}
