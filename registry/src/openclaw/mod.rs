//! OpenClaw's files: where they lie, how the gateway reads them, and the index compiled from them.

mod admit;
pub mod agents;
mod bundle;
mod catalog;
pub mod code;
pub mod config;
mod discover;
mod dotenv;
mod entry;
mod examine;
mod field;
mod folder;
mod host;
pub mod install;
pub mod log;
pub mod logins;
pub mod manifest;
mod npm;
mod official;
mod package;
pub mod release;
mod root;
mod row_cache;
mod service;
mod site;
pub mod skills;
pub mod state;
pub mod version;

pub use admit::ArchivedRejected;
pub use catalog::{Catalog, Origin, Plugin, PluginNo, Tables};
pub use config::Config;
pub use discover::Discovery;
pub use field::{Field, Fields};
pub use folder::{ArchivedFolder, Folder};
pub use host::HostPackage;
pub use official::OfficialPlugin;
pub use package::MAX_PACKAGE_BYTES;
pub use release::{Quirks, Release};
pub use service::HiddenVariables;
pub use site::Site;

pub const MANIFEST_FILE: &str = "openclaw.plugin.json";
