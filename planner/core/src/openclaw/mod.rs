//! OpenClaw's rules.
//!
//! The rules read a catalog, a config and an environment, and do no I/O. [`Installation`] opens those for them.

mod allowlist;
mod answers;
mod auto_enable;
mod boot;
mod channels;
mod check;
mod config_paths;
mod evaluation;
mod explain;
mod installation;
mod owners;
mod policy;
mod preview;
mod schema;
mod startup;
mod tools;
mod trigger;
mod wanted;
mod why;

pub use installation::Installation;
pub use plugplan_registry::openclaw::{Field, Plugin};
pub use startup::StartupPlan;
pub use trigger::{Entry, TriggerKind, TriggerOptions, TriggerPlan};
