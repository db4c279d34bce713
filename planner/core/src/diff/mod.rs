//! Plans an installation that does not exist yet, and compares it with today's. Nothing is written.

mod compare;

use std::path::PathBuf;

use crate::planner::Planner;
use crate::protocol::{DiffAnswer, DiffRequest};
use crate::{Cache, ConfigEdit, Diagnostic, Error, Level, Options, Result};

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
    Ok(answer)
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
    options.host_dir = request.host_dir.as_ref().map(PathBuf::from).or(options.host_dir);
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
