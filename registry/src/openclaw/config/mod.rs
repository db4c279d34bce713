//! The config as OpenClaw sees it once includes and variables are resolved.

mod document;
mod include;
mod locator;
mod resolved;
mod variables;

pub use document::{Document, MAX_CONFIG_BYTES};
pub use locator::{Locator, Place, dotted};
pub use resolved::{Config, WrittenItem, defined_prefix};
pub use variables::Unset;
