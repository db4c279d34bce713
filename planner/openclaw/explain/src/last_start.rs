//! The faults in the gateway's log, as findings. The texts that these functions take have been redacted.

use std::path::Path;

use plugplan_codes::{Code, Diagnostic, Level};
use plugplan_openclaw_reader::log::{Ending, FaultKind, LoggedStart};

/// `count` starts in a row have failed, and `error` is the latest that one of them logged.
pub fn failed_starts(start: &LoggedStart, count: usize, error: Option<&str>) -> Diagnostic {
    let has_given_up = matches!(start.ending, Ending::Failed(_));
    let what = match (count, has_given_up, error) {
        (1, true, _) => "at the last start, the gateway gave up".to_owned(),
        (1, false, Some(_)) => "at the start before this one, the gateway gave up".to_owned(),
        (1, false, None) => "a start of the gateway never got as far as listening".to_owned(),
        _ => format!("the gateway keeps failing to start, at least {count} times in a row"),
    };
    let finding = match error {
        Some(error) => Diagnostic::new(Code::StartFailed, &start.log, format!("{what}: {error}"))
            .with_help("the log has the whole error"),
        None => Diagnostic::new(Code::StartFailed, &start.log, what)
            .with_help("it logged no error, so it may have been killed; see the output of its service"),
    };
    if has_given_up || count > 1 { finding } else { finding.with_level(Level::Warning) }
}

/// `id` is that of the plugin, where the kind of fault has one.
pub fn fault(kind: FaultKind, id: &str, log: &Path, message: &str) -> Diagnostic {
    let update = &*format!("update or install `{id}` again, or show this to its author");
    let (code, what, help) = match kind {
        FaultKind::Load => (Code::LoadFailed, format!("`{id}` failed to load"), update),
        FaultKind::Refusal => (Code::RegistrationRefused, format!("OpenClaw refused part of `{id}`"), update),
        FaultKind::Remark => (Code::LoaderMessage, format!("OpenClaw logged this about `{id}`"), update),
        FaultKind::Service => {
            (Code::ServiceFailed, format!("a service of `{id}` failed"), "check the plugin's settings")
        }
        FaultKind::Channel => {
            (Code::ChannelFailed, format!("the channel of `{id}` failed"), "check the channel's credentials")
        }
        FaultKind::Secret => (
            Code::SecretUnresolved,
            "a secret did not resolve".into(),
            "make the secret available to the gateway, and restart the gateway",
        ),
        FaultKind::CrashLoop => (
            Code::CrashLoop,
            "the gateway left its channels off, as it keeps crashing".into(),
            "the log has the errors of the earlier starts",
        ),
    };
    Diagnostic::new(code, log, format!("at the last start, {what}: {message}")).with_help(help)
}

/// For a finding whose cause may be gone by now.
pub fn after_a_change(finding: Diagnostic) -> Diagnostic {
    finding
        .with_level(Level::Warning)
        .with_help("the files have changed since; restart the gateway to see if that fixes it")
}
