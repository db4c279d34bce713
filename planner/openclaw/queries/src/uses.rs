//! What the config uses and cannot have, which `diff` leads with.

use plugplan_openclaw_rules::installs::{Install, InstallCause, installs};
use plugplan_openclaw_rules::tools::core;
use plugplan_openclaw_rules::uses::uses;
use plugplan_protocol::{Loss, Usable};

use super::inquiry::Inquiry;
use super::tools::with_agent_tools;

/// Each use that no plugin serves.
pub fn unmet_uses(inquiry: &Inquiry<'_>) -> Vec<Loss> {
    let (installs, mut losses) = (installs(inquiry.startup()), Vec::new());
    for used in uses(inquiry.startup()).iter().filter(|used| !used.is_served) {
        let is_for_it =
            |install: &&Install<'_>| matches!(install.cause, InstallCause::Written(_, at) if std::ptr::eq(at, used.at));
        losses.push(inquiry.explainer.loss(used, installs.iter().find(is_for_it)));
    }
    losses
}

/// OpenClaw's own tools, and whether the default agent's policy admits each.
pub fn core_tools(inquiry: &Inquiry<'_>) -> Vec<(&'static str, bool)> {
    let tools = with_agent_tools(inquiry, None, Some(&[]), |tools| {
        let names = core::core_tools(inquiry.catalog.release());
        names.map(|name| (name, tools.decide_core(name).usable() != Usable::No)).collect()
    });
    tools.unwrap_or_default()
}

/// The uses that `after` cannot serve, and `before` can.
pub fn new_losses(before: &Inquiry<'_>, after: &Inquiry<'_>) -> Vec<Loss> {
    Loss::newly_in(unmet_uses(after), &unmet_uses(before))
}
