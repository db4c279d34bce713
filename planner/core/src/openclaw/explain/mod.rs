//! Puts the rules' decisions into words, each with the place of the key or field behind it. It decides nothing.

mod boot;
mod config;
mod enablement;
mod owners;
mod places;
mod startup;
mod state;
mod tools;

pub use places::Explainer;
pub use state::state_code;
