//! Fizz's files.

mod discover;
pub mod manifest;
mod overrides;

mod site;
pub mod sources;
mod state;

pub use discover::{Discovery, examine};
pub use manifest::Manifest;
pub use overrides::{Override, Overrides};
use plugplan_scoped as scoped;
pub use site::{Root, Site};
pub use state::{DisabledList, State};

pub type Catalog = scoped::Catalog<Manifest>;
pub type Candidate<'a> = scoped::Candidate<'a, Manifest>;

pub const MANIFEST_FILE: &str = plugplan_options::Host::Fizz.manifest_file();
/// Marks a folder as the built-in root.
pub const BUILTIN_MARKER: &str = "builtin-plugins.json";
/// The commit of Fizz whose rules these are.
pub const RULES: &str = "c5dd4f9";
