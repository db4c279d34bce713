//! Text, paths and JSON as the hosts read them. Nothing here touches the disk.

pub mod json;
pub mod paths;
pub mod suggest;
pub mod text;

#[doc(hidden)]
pub use regex_lite;
