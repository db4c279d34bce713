//! What the gateway decides. Each rule stands once, and yields a typed decision that says what decided it.
//!
//! The rules read a catalog and settings. They open no file, and put nothing into words.

pub mod auto_enable;
pub mod boot;
pub mod channels;
pub mod cli_commands;
pub mod code;
pub mod decided_by;
pub mod dependencies;
pub mod enablement;
pub mod evaluation;
pub mod events;
pub mod import;
pub mod installs;
pub mod models;
pub mod owners;
pub mod plugin_settings;
pub mod readiness;
pub mod startup;
pub mod state;
pub mod tools;
pub mod trigger;
pub mod uses;
pub mod variables;
pub mod wanted;
