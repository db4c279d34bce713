//! The findings for what the config uses and does not get.

use foldhash::HashSet;
use plugplan_codes::Diagnostic;
use plugplan_openclaw_rules::readiness::not_ready;
use plugplan_openclaw_rules::uses::{Use, UseKind, uses};
use plugplan_text::suggest::MAX_NAMES_TRACED;
use plugplan_text::text;

use super::findings::{is_unfilled, with_help_for_absent};
use crate::inquiry::Inquiry;

pub fn findings(inquiry: &Inquiry<'_>) -> Vec<Diagnostic> {
    let (mut findings, mut seen) = (Vec::new(), HashSet::default());
    for used in uses(inquiry.startup()).into_iter().filter(|used| !used.at.is_null()) {
        if let Some(owner) = used.owner.filter(|_| used.is_served && used.kind == UseKind::Channel) {
            let not_ready = not_ready(inquiry.evaluation(), owner, used.at);
            findings.extend(not_ready.map(|not_ready| inquiry.explainer.silent_channel(&used, owner, not_ready)));
        }
        // One provider of several models gets one finding.
        if used.is_served || !is_fault(inquiry, &used) || !seen.insert((used.kind, text::fold(&used.id).into_owned())) {
            continue;
        }
        let mut finding = inquiry.explainer.unserved_use(&used);
        if used.owner.is_none() && findings.len() < MAX_NAMES_TRACED {
            finding = with_help_for_absent(finding, inquiry, &used.id);
        }
        findings.push(finding);
    }
    findings
}

/// Whether a use that is not served is sure to be a fault, and has no other finding.
fn is_fault<'a>(inquiry: &Inquiry<'a>, used: &Use<'a>) -> bool {
    let is_slot = matches!(used.kind, UseKind::MemorySlot | UseKind::ContextEngine);
    match used.owner {
        // A slot's holder that is on and does not start is of the wrong kind.
        Some(owner) => !(is_slot && inquiry.state(owner).is_on()),
        None if is_unfilled(&used.id) => false,
        None if is_slot || used.kind == UseKind::Channel => true,
        None => used.kind.needs_a_plugin(),
    }
}
