//! Tool discovery, and whether each declared tool reaches an agent.

pub mod clashes;
pub mod core;
pub mod discovery;
pub mod policy;
pub mod signals;
pub mod usability;
