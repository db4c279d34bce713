//! The config as the gateway runs it, read into types. Nothing here decides what becomes of a plugin.

pub mod channels;
pub mod config_paths;
pub mod pattern;
pub mod plugins_block;
pub mod policy;
pub mod process;
pub mod schema;
pub mod secrets;
pub mod selections;
pub mod tool_names;
