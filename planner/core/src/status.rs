//! `status`, for any host: the outcome and `check`, cut down to what an operator must act on.

use crate::planner::Planner;
use crate::protocol::{CheckRequest, Fix, InstallationInfo, Problem, State, StatusAnswer, WhyRequest};
use crate::{Code, Diagnostic, Level, Result};

/// Each search for fixes plans many times.
const MAX_PROBLEMS_WITH_FIXES: usize = 10;
/// The warnings about something that the config uses.
const IN_USE_AND_BROKEN: [Code; 4] = [Code::OwnerOff, Code::OwnerMissing, Code::ChannelNotReady, Code::EnabledButOff];
/// The findings which say that the plugin they name does not run.
const KEPT_FROM_RUNNING: [Code; 4] = [Code::EnabledButOff, Code::NeverLoads, Code::NotStarted, Code::OwnerOff];

pub(crate) fn answer(planner: &Planner) -> Result<StatusAnswer> {
    let (checked, outcome) = (planner.ask(CheckRequest::default())?, planner.outcome()?);
    let mut findings = Vec::from_iter(checked.findings.into_iter().filter(|finding| finding.level != Level::Note));
    // The faults that stop the boot stay first, as `check` has them.
    findings.sort_by_key(|finding| {
        (finding.level != Level::Error, finding.level != Level::Error && !IN_USE_AND_BROKEN.contains(&finding.code))
    });
    let problems = findings.into_iter().enumerate().map(|(at, finding)| {
        let fixes = if at < MAX_PROBLEMS_WITH_FIXES { fixes(planner, &finding) } else { Vec::new() };
        Problem { finding, fixes }
    });
    let starting = outcome.plugins.iter().filter(|plugin| plugin.state == State::Starts);
    Ok(StatusAnswer {
        installation: installation(planner),
        boots: checked.boots,
        plugins: outcome.plugins.len(),
        starts: starting.map(|plugin| plugin.id.clone()).collect(),
        problems: problems.collect(),
    })
}

fn installation(planner: &Planner) -> InstallationInfo {
    let host = planner.host();
    let with_config = planner.openclaw().filter(|openclaw| openclaw.has_config_file());
    InstallationInfo {
        host: host.version.map_or_else(|| host.name.to_string(), |version| format!("{} {version}", host.name)),
        config: with_config.map(|openclaw| plugplan_registry::paths::text(openclaw.config_file())),
        environment: host.service.unwrap_or_else(|| "shell".to_owned()),
    }
}

fn fixes(planner: &Planner, finding: &Diagnostic) -> Vec<Fix> {
    let plugin_id = finding.plugin_id.as_deref().filter(|_| KEPT_FROM_RUNNING.contains(&finding.code));
    plugin_id.and_then(|id| planner.ask(WhyRequest::new(id)).ok()).map_or_else(Vec::new, |why| why.fixes)
}
