//! OpenClaw: [`Installation`], and the plans that borrow from its index.

// A stack of layers. Each imports only from those before it here, and from the registry's `release`.
mod settings;

mod rules;

mod explain;

mod lints;

mod installation;

pub(crate) mod queries;

pub use installation::Installation;
pub use plugplan_registry::openclaw::{Field, Plugin};
pub use rules::startup::StartupPlan;
pub use rules::trigger::{Entry, TriggerKind, TriggerOptions, TriggerPlan};
