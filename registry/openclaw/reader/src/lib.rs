//! OpenClaw's files: where they lie, how the gateway reads them, and the index compiled from them.

mod admit;
pub mod agents;
pub mod backup;
pub mod bundle;
mod catalog;
pub mod code;
pub mod config;
mod discover;
mod dotenv;
mod entry;
mod examine;
mod fetched_models;
mod folder;
mod host;
pub mod install;
pub mod learnt;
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
pub use fetched_models::FetchedModels;
pub use folder::{ArchivedFolder, Folder};
pub use host::HostPackage;
pub use service::{HiddenVariables, ServiceCommand};
pub use site::Site;
pub use sqlite::expect_another_sqlite;

pub const MANIFEST_FILE: &str = plugplan_options::Host::OpenClaw.manifest_file();

/// In hexadecimal, as OpenClaw names things by it.
fn sha256(text: &str) -> String {
    <sha2::Sha256 as sha2::Digest>::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}
