//! The edits that make a plugin load or end a finding, and the commands that make those edits.

mod commands;
mod grants;
mod of_findings;
mod patch;
pub mod remedies;
mod search;
mod written_key;

pub use of_findings::{fixes_of, install_fix, switch_off_fix};
pub use search::{Goal, find};
pub use written_key::WrittenKey;
