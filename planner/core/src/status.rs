//! `status`, for any host: `check` and the log, cut down to what an operator must act on.

use plugplan_host::urgency::worst_first;
use plugplan_openclaw as queries;

use crate::planner::Planner;
use crate::protocol::{CheckAnswer, CheckRequest, InstallationInfo, State, StatusAnswer};
use crate::{Code, Diagnostic, Level, Result, Topic};

pub(crate) fn answer(planner: &Planner) -> Result<StatusAnswer> {
    let CheckAnswer { boots, unchecked, mut findings, .. } = planner.ask(CheckRequest::default())?;
    // There can be thousands of these, and none explains a line of the log.
    findings.retain(|finding| finding.level != Level::Note || finding.code.topic() != Topic::Manifests);
    let ((plugins, starts), last_start) = match planner.openclaw() {
        _ if planner.unreadable.is_some() => ((0, Vec::new()), None),
        Some(openclaw) => (queries::starting(openclaw), queries::last_start(openclaw)?),
        None => {
            let plugins = planner.outcome()?.plugins;
            let starts = plugins.iter().filter(|it| it.state == State::Starts).map(|it| it.id.clone()).collect();
            ((plugins.len(), starts), None)
        }
    };
    if let Some(start) = &last_start {
        let news = start.faults.iter().filter(|fault| is_news(fault, &start.faults, &findings, &starts));
        findings.extend(Vec::from_iter(news.cloned()));
    }
    let (order, mut unplaced) = (worst_first(&findings), Vec::from_iter(findings.into_iter().map(Some)));
    let problems = order.into_iter().filter_map(|at| unplaced[at].take()).collect();
    Ok(StatusAnswer { installation: installation(planner), boots, unchecked, plugins, starts, problems, last_start })
}

/// Whether a fault in the log may come again at the next start, and no finding tells of it.
fn is_news(fault: &Diagnostic, logged: &[Diagnostic], findings: &[Diagnostic], starts: &[String]) -> bool {
    use Code::*;
    let is_told =
        |codes: &[Code]| findings.iter().any(|it| it.plugin_id == fault.plugin_id && codes.contains(&it.code));
    match fault.code {
        StartFailed => findings.iter().all(|finding| finding.code.topic() != Topic::BootFaults),
        _ if !fault.plugin_id.as_ref().is_none_or(|id| starts.contains(id)) => false,
        LoadFailed | CrashLoop => true,
        RegistrationRefused | LoaderMessage if let Some(codes) = codes_that_tell(fault) => !is_told(codes),
        // Each dropped registration has one line and one finding, so a line more is one that the files did not show.
        RegistrationRefused | LoaderMessage => {
            let count = |all: &[Diagnostic], codes: &[Code]| {
                let of_plugin = all.iter().filter(|it| it.plugin_id == fault.plugin_id && codes.contains(&it.code));
                of_plugin.filter(|it| codes_that_tell(it).is_none()).count()
            };
            count(logged, &[RegistrationRefused, LoaderMessage])
                > count(findings, &[RegistrationDropped, CommandDropped])
        }
        _ => !is_told(&[ChannelNotReady, SecretUnavailable]),
    }
}

/// For a line of the loader about tools, hooks or the manifest, the codes of the findings that say the same.
fn codes_that_tell(fault: &Diagnostic) -> Option<&'static [Code]> {
    use Code::*;
    const BY_WORDS: [(&str, &[Code]); 8] = [
        ("contracts.tools before", &[ToolUndeclared]),
        ("contracts.tools for:", &[ToolUndeclared]),
        ("tool is undeclared", &[ToolUndeclared]),
        ("tool is malformed", &[ToolIncomplete]),
        ("name conflict", &[ToolConflict]),
        ("typed hook", &[HookNeedsGrant, HookIgnored]),
        ("duplicate plugin id", &[Shadowed]),
        ("channelConfigs", &[ChannelConfigMissing]),
    ];
    BY_WORDS.iter().find(|(words, _)| fault.message.contains(words)).map(|(_, codes)| *codes)
}

fn installation(planner: &Planner) -> InstallationInfo {
    let host = planner.host();
    let with_config = planner.openclaw().filter(|openclaw| openclaw.has_config_file());
    InstallationInfo {
        host: host.version.map_or_else(|| host.name.to_string(), |version| format!("{} {version}", host.name)),
        config: with_config.map(|openclaw| plugplan_text::paths::text(openclaw.config_file())),
        environment: host.service.unwrap_or_else(|| "shell".to_owned()),
    }
}
