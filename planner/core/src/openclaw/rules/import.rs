//! Whether the gateway's loader imports a plugin that a plan names.

use plugplan_registry::openclaw::Plugin;

use super::enablement::is_outside_memory_slot;
use super::startup::Startup;
use crate::reason::Reason;

/// Why the loader passes over a plugin.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NotImported {
    /// It is a bundle, which has no code. Its skills, commands and MCP servers are read all the same.
    NoCode,
    OutsideMemorySlot,
}

pub fn not_imported(startup: &Startup<'_>, plugin: Plugin<'_>) -> Option<NotImported> {
    if plugin.folder().bundle.is_some() {
        Some(NotImported::NoCode)
    } else if loses_memory_slot(startup, plugin) {
        Some(NotImported::OutsideMemorySlot)
    } else {
        None
    }
}

/// The dreaming sidecar is the one memory plugin that loads without the slot (`isAuthorizedDreamingSidecarPlugin`).
pub fn loses_memory_slot(startup: &Startup<'_>, plugin: Plugin<'_>) -> bool {
    is_outside_memory_slot(&startup.evaluation.policy, plugin)
        && !startup.reasons(plugin).contains(Reason::MemoryDreamingSidecar)
}
