//! Which findings an operator should see, and in which order.

use foldhash::HashSet;

use crate::{Code, Diagnostic, Level, Topic};

/// The most urgent sorts first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    StopsTheHost,
    Error,
    /// The config has a name or path that leads to nothing. That is often the cause of the next kind.
    Slip,
    /// Something that the config uses does not work.
    InUse,
    Other,
    /// A warning from the log.
    Logged,
}

fn urgency(finding: &Diagnostic) -> Urgency {
    use Code::*;
    match finding.code {
        code if code.topic() == Topic::BootFaults => Urgency::StopsTheHost,
        // Unless its command line makes up for these.
        GatewayModeMissing | GatewayLoginMissing => Urgency::StopsTheHost,
        StartFailed if finding.level == Level::Error => Urgency::StopsTheHost,
        _ if finding.level == Level::Error => Urgency::Error,
        code if code.topic() == Topic::Logged => Urgency::Logged,
        PluginUnknown | LoadPathUnreadable | VariableUnset | SlotWrongKind | ToolUnknown => Urgency::Slip,
        OwnerOff | OwnerMissing | ChannelNotReady | EnabledButOff => Urgency::InUse,
        _ => Urgency::Other,
    }
}

/// Whether the finding says that a plugin's code does not load.
pub(crate) fn is_load_failure(finding: &Diagnostic) -> bool {
    finding.code.topic() == Topic::PluginCode && finding.level == Level::Error && finding.code != Code::ToolUndeclared
}

/// The positions of the errors and warnings, worst first. Of a plugin that does not load, only the first cause counts.
pub(crate) fn worst_first(findings: &[Diagnostic]) -> Vec<usize> {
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
