//! The config as the gateway runs it, read into types. Nothing here decides what becomes of a plugin.

pub mod channels;
pub mod config_paths;
pub mod load;
pub mod migrate;
pub mod pattern;
pub mod policy;
pub mod process;
pub mod schema;
pub mod secrets;
pub mod selections;
pub mod tool_names;
pub mod validate;
