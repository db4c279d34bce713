//! Channek's rules.

use crate::planner::Hosted;
use crate::{Error, Options, Result};

/// Whether `host_dir` or `roots` hold Channek plugins.
pub(crate) fn is_named_by(_: &Options) -> bool {
    false
}

/// Whether the user has a Channek installation.
pub(crate) fn is_installed(_: &Options) -> bool {
    false
}

pub(crate) fn open(_: &Options) -> Result<Box<dyn Hosted>> {
    Err(Error::bad_request("Channek is not built yet"))
}
