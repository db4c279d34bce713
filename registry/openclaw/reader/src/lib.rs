//! OpenClaw's files: where they lie, how the gateway reads them, and the index compiled from them.

mod admit;
pub mod agents;
pub mod bundle;
mod catalog;
pub mod code;
pub mod config;
mod discover;
mod dotenv;
mod entry;
mod examine;
mod folder;
mod host;
pub mod install;
pub mod log;
pub mod logins;
pub mod manifest;
pub mod misplaced;
mod npm;
mod package;
mod root;
mod row_cache;
pub mod secret_sources;
mod service;
mod site;
pub mod skills;
mod sqlite;
pub mod start_files;
pub mod state;

pub use admit::ArchivedRejected;
pub use catalog::{Catalog, Plugin, PluginNo, Tables};
pub use config::Config;
pub use discover::Discovery;
pub use folder::{ArchivedFolder, Folder};
pub use host::HostPackage;
pub use service::{HiddenVariables, ServiceCommand};
pub use site::Site;
pub use sqlite::expect_another_sqlite;

pub const MANIFEST_FILE: &str = plugplan_options::Host::OpenClaw.manifest_file();
