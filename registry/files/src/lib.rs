//! The disk and the environment, with files that can be laid over them.

mod disk;
mod environment;
pub mod own_folder;

pub use disk::*;
pub use environment::Environment;
