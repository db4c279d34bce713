//! Channek's files.

mod discover;
pub mod machine;
pub mod manifest;
mod site;
pub mod template;
pub mod validate;

pub use discover::{Discovery, Examined, Posted, examine, plugin_folders};
pub use manifest::{Manifest, Summary, Tier};
use plugplan_scoped as scoped;
pub use site::{Site, State, Switch};

pub type Catalog = scoped::Catalog<Summary>;
pub type Candidate<'a> = scoped::Candidate<'a, Summary>;

pub const MANIFEST_FILE: &str = plugplan_options::Host::Channek.manifest_file();
/// The release of the app whose rules these are.
pub const RULES: &str = "0.1.1";
