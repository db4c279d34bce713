//! What Fizz and Channek have in common: plugins are folders with one JSON manifest, found in a few ranked scopes.

mod catalog;
mod document;
mod fault;
mod locate;

pub use catalog::{Candidate, Catalog, Folder, Place, Scope, Tables, TablesBuilder};
pub use document::Document;
pub use fault::{MAX_MANIFEST_BYTES, located, read_manifest};
pub use locate::{existing, existing_folder, home};
