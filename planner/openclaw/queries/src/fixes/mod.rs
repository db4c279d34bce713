//! The edits that make a plugin load or end a finding, and the commands that make those edits.

pub mod commands;
mod grants;
pub mod host_command;
mod migration;
mod of_findings;
mod of_keys;
mod patch;
pub mod remedies;
mod search;
pub mod shell;
mod written_key;

pub use migration::migration_fix;
pub use of_findings::{fixes_of, switch_off_fix};
pub use search::{Goal, find};
pub use written_key::WrittenKey;
