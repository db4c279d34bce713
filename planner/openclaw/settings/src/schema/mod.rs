//! Plugins' JSON Schemas, as the gateway applies them to the config.

mod compile;
mod defaults;
mod keywords;
mod shape;
mod validate;

pub use defaults::with_defaults;
pub use shape::{ShapeFault, shape_fault};
pub use validate::{KeyFault, Violation, violations};
