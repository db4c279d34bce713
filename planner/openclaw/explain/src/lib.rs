//! Puts the rules' decisions into words, each with the place of the key or field behind it. It decides nothing.

mod boot;
pub mod code;
mod config;
mod enablement;
mod installs;
pub mod last_start;
mod owners;
mod places;
mod release;
mod start_files;
mod startup;
mod state;
mod tools;
mod uses;

pub use boot::{needed_install, unknown_migration, unknown_secret, unknown_variable, unseen_plugins};
pub use places::Explainer;
pub use release::{rules_note, unchecked_rules, unknown_plugin_repair};
pub use start_files::unchecked_file;
pub use state::state_code;
pub use uses::why_help;
