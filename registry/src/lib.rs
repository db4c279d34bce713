//! Everything in plugplan that reads a host's files: it locates an installation, reads its config and state, discovers
//! and parses its plugins, and keeps the result in a zero-copy index.
//!
//! Programs use this crate through `plugplan-planner`. Only the names which that crate re-exports are stable.

pub mod channek;
mod codes;
mod config_edit;
mod diagnostic;
mod environment;
mod error;
pub mod files;
mod fix;
pub mod fizz;
pub mod index;
pub mod json;
pub mod openclaw;
mod options;
pub mod own_folder;
pub mod paths;
pub mod scoped;
mod sqlite;
pub mod text;

pub use codes::{Code, Level, Topic, Urgency};
pub use config_edit::ConfigEdit;
pub use diagnostic::{ArchivedDiagnostic, Diagnostic};
pub use environment::Environment;
pub use error::{Error, Result};
pub use files::Files;
pub use fix::{Edit, Fix};
pub use index::{Cache, Progress};
pub use options::{Host, Options};
pub use sqlite::expect_another_sqlite;
