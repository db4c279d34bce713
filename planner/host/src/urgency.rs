//! Which findings an operator should see, and in which order.

use foldhash::HashSet;
use plugplan_codes::{Code, Diagnostic, Level, Topic, Urgency};

fn urgency(finding: &Diagnostic) -> Urgency {
    let usual = finding.code.urgency().unwrap_or(Urgency::Other);
    match finding.level {
        Level::Error if finding.code == Code::StartFailed => Urgency::Boot,
        Level::Error => usual.min(Urgency::Error),
        Level::Warning | Level::Note => usual,
    }
}

/// Whether the finding says that a plugin's code does not load.
pub fn is_load_failure(finding: &Diagnostic) -> bool {
    finding.code.topic() == Topic::PluginCode && finding.level == Level::Error && finding.code != Code::ToolUndeclared
}

/// The positions of the errors and warnings, worst first. Of a plugin that does not load, only the first cause counts.
pub fn worst_first(findings: &[Diagnostic]) -> Vec<usize> {
    let mut failing = HashSet::default();
    let first_causes =
        findings.iter().enumerate().filter(|(_, it)| is_load_failure(it) && failing.insert(&it.plugin_id));
    let mut positions = Vec::from_iter(first_causes.map(|(at, _)| at));
    for (at, finding) in findings.iter().enumerate() {
        let is_moot = finding.code.topic() == Topic::PluginCode && failing.contains(&finding.plugin_id);
        if finding.level != Level::Note && !is_moot {
            positions.push(at);
        }
    }
    positions.sort_by_cached_key(|at| (urgency(&findings[*at]), *at));
    positions
}
