//! Whether the gateway's loader imports a plugin that a plan names.

use plugplan_registry::openclaw::Plugin;

use super::code::load::LoadFailure;
use super::enablement::is_outside_memory_slot;
use super::startup::Startup;
use crate::reason::Reason;

/// Why the loader passes over a plugin.
#[derive(Clone, Copy)]
pub enum NotImported<'a> {
    /// It is a bundle, which has no code. Its skills, commands and MCP servers are read all the same.
    NoCode,
    OutsideMemorySlot,
    LoadFails(LoadFailure<'a>),
}

pub fn not_imported<'a>(startup: &Startup<'a>, plugin: Plugin<'a>) -> Option<NotImported<'a>> {
    if plugin.folder().bundle.is_some() {
        Some(NotImported::NoCode)
    } else if loses_memory_slot(startup, plugin) {
        Some(NotImported::OutsideMemorySlot)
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
