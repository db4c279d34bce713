//! Fizz's rules.

mod answers;
mod check;
mod context;
mod installation;
mod listings;
mod observe;

use plugplan_registry::fizz::Site;
use plugplan_registry::scoped::named_host;

pub use context::Context;
pub use installation::Installation;

use crate::planner::Hosted;
use crate::{Host, Options, Planner, Result};

/// Whether `host_dir` or `roots` hold Fizz plugins.
pub(crate) fn is_named_by(options: &Options) -> bool {
    named_host(options) == Some(Host::Fizz)
}

/// Whether the user has a Fizz installation.
pub(crate) fn is_installed(options: &Options) -> bool {
    Site::is_installed(options)
}

pub(crate) fn open(options: &Options) -> Result<Box<dyn Hosted>> {
    Ok(Box::new(Installation::open(options)?))
}

impl Planner {
    /// The installation itself, if the host is Fizz.
    pub fn fizz(&self) -> Option<&Installation> {
        self.installation()
    }
}
