//! The boot verdict: every fault for which the gateway would refuse to start.

use foldhash::HashSet;
use plugplan_registry::index::parallel;
use plugplan_registry::json::{self, Shape, Syntax};
use std::path::PathBuf;

use super::inquiry::Inquiry;
use crate::Diagnostic;
use crate::openclaw::installation::Installation;
use crate::openclaw::rules::boot::{self, SchemaCheck, SchemaFault};
use crate::openclaw::settings::plugins_block;

/// From how many schemas on threads pay.
const PARALLEL_FROM: usize = 16;

impl Installation {
    /// The faults for which the gateway would refuse to start. Empty if it boots.
    pub fn boot_faults(&self) -> &[Diagnostic] {
        self.boot_faults.get_or_init(|| {
            let inquiry = Inquiry::new(self);
            faults(&inquiry, &boot::schema_checks(inquiry.evaluation()))
        })
    }
}

/// The faults of `after` that `before` does not have. A schema is read only where its settings differ.
pub fn new_faults(before: &Installation, after: &Installation) -> Vec<Diagnostic> {
    let (before, after) = (Inquiry::new(before), Inquiry::new(after));
    let key = |check: &SchemaCheck<'_>| {
        (check.plugin.id().to_owned(), check.channel.map(str::to_owned), check.settings.clone())
    };
    let done: HashSet<_> = boot::schema_checks(before.evaluation()).iter().map(key).collect();
    let mut due = boot::schema_checks(after.evaluation());
    due.retain(|check| !done.contains(&key(check)));
    let known: HashSet<_> = faults(&before, &[]).into_iter().map(|fault| fault.message).collect();
    faults(&after, &due).into_iter().filter(|fault| !known.contains(&fault.message)).collect()
}

fn faults(inquiry: &Inquiry<'_>, checks: &[SchemaCheck<'_>]) -> Vec<Diagnostic> {
    let (installation, explainer, evaluation) = (inquiry.installation, &inquiry.explainer, inquiry.evaluation());
    let mut faults = Vec::new();
    faults.extend(plugins_block::faults(evaluation.config).into_iter().map(|fault| explainer.block_fault(fault)));
    faults.extend(boot::unknown_names(evaluation).into_iter().map(|unknown| explainer.unknown_name_fault(unknown)));
    let results = parallel::map(checks.len(), PARALLEL_FROM, |at| run(installation, &checks[at]));
    for (check, result) in checks.iter().zip(results) {
        match result {
            CheckResult::Passes => {}
            CheckResult::Fails(fault, path, bytes) => {
                faults.extend(explainer.schema_faults(check, fault, (&path, &bytes)))
            }
            CheckResult::Unreadable(path, problem) => {
                faults.push(explainer.unreadable_schema_fault(check, &path, &problem))
            }
        }
    }
    faults
}

enum CheckResult {
    Passes,
    /// With the manifest and its bytes.
    Fails(SchemaFault, PathBuf, Vec<u8>),
    Unreadable(PathBuf, String),
}

fn run(installation: &Installation, check: &SchemaCheck<'_>) -> CheckResult {
    const OWN: Shape = Shape::Only(&[("configSchema", Shape::All)]);
    const OF_CHANNELS: Shape = Shape::Only(&[("channelConfigs", Shape::Each(&Shape::Only(&[("schema", Shape::All)])))]);
    let (fault, path, bytes) = match installation.read_manifest(check.plugin) {
        None => (check.judge(None), PathBuf::new(), Vec::new()),
        Some((path, Err(error))) => return CheckResult::Unreadable(path, error.to_string()),
        Some((path, Ok(bytes))) => {
            let shape = if check.channel.is_some() { &OF_CHANNELS } else { &OWN };
            match json::parse_part(&bytes, Syntax::Json5, shape) {
                Ok(manifest) if manifest.pointer(&check.schema_pointer()).is_some() => {
                    (check.judge(Some(&manifest)), path, bytes)
                }
                Ok(_) => return CheckResult::Unreadable(path, "it is no longer there".to_owned()),
                Err(error) => return CheckResult::Unreadable(path, error.message),
            }
        }
    };
    fault.map_or(CheckResult::Passes, |fault| CheckResult::Fails(fault, path, bytes))
}
