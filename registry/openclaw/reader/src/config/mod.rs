//! The config as OpenClaw sees it once includes and variables are resolved.

mod document;
mod include;
mod locator;
mod resolved;
mod rewrites;
mod variables;

pub use document::{Document, MAX_CONFIG_BYTES};
pub use locator::{Locator, Place, dotted};
pub use resolved::{Config, WrittenItem, defined_prefix};
pub use rewrites::{Migration, Rewrites};
pub use variables::Unset;
