//! Whether the gateway's loader imports a plugin that a plan names.

use plugplan_codes::Reason;
use plugplan_openclaw_reader::Plugin;

use super::code::load::LoadFailure;
use super::enablement::{OffBecause, is_outside_memory_slot};
use super::startup::Startup;

/// Why the loader passes over a plugin.
#[derive(Clone, Copy)]
pub enum NotImported<'a> {
    /// It is a bundle, which has no code. Its skills, commands and MCP servers are read all the same.
    NoCode,
    OutsideMemorySlot,
    OffByDefault,
    LoadFails(LoadFailure<'a>),
}

pub fn not_imported<'a>(startup: &Startup<'a>, plugin: Plugin<'a>) -> Option<NotImported<'a>> {
    if plugin.folder().bundle.is_some() {
        Some(NotImported::NoCode)
    } else if loses_memory_slot(startup, plugin) {
        Some(NotImported::OutsideMemorySlot)
    } else if stays_off_by_default(startup, plugin) {
        Some(NotImported::OffByDefault)
    } else {
        load_failure(startup, plugin).map(NotImported::LoadFails)
    }
}

/// The first reason for which the plugin's code does not load.
#[inline]
pub fn load_failure<'a>(startup: &Startup<'a>, plugin: Plugin<'a>) -> Option<LoadFailure<'a>> {
    startup.code_of(plugin)?.failures().next()
}

/// The dreaming sidecar is the one memory plugin that loads without the slot (`isAuthorizedDreamingSidecarPlugin`).
pub fn loses_memory_slot(startup: &Startup<'_>, plugin: Plugin<'_>) -> bool {
    is_outside_memory_slot(&startup.evaluation.policy, plugin)
        && !startup.reasons(plugin).contains(Reason::MemoryDreamingSidecar)
}

/// A config path, or a channel's empty block, puts a bundled plugin in the plan. Neither enables one that is off by default.
pub fn stays_off_by_default(startup: &Startup<'_>, plugin: Plugin<'_>) -> bool {
    let reasons = startup.reasons(plugin);
    !reasons.is_empty()
        && reasons.iter().all(|reason| matches!(reason, Reason::ConfigPathHint | Reason::ConfiguredChannel))
        && startup.evaluation.enablement(plugin).off_because() == Some(OffBecause::BundledDefault)
}
