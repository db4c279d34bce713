//! Channek's rules.

mod activation;
mod answers;
mod call;
mod capabilities;
mod check;
mod contract;
mod fill;
mod glob;
mod http;
mod inputs;
mod installation;
mod lints;
mod params;
mod preferences;
mod readiness;
mod routing;
mod secrets;

use plugplan_registry::channek::Site;
use plugplan_registry::scoped::named_host;

pub use glob::Glob;
pub use inputs::scalar_text;
pub use installation::Installation;
pub use secrets::hide_url_passwords;

use crate::planner::Hosted;
use crate::{Host, Options, Planner, Result};

/// Whether `host_dir` or `roots` hold Channek plugins.
pub(crate) fn is_named_by(options: &Options) -> bool {
    named_host(options) == Some(Host::Channek)
}

/// Whether the user has a Channek installation.
pub(crate) fn is_installed(options: &Options) -> bool {
    Site::is_installed(options)
}

pub(crate) fn open(options: &Options) -> Result<Box<dyn Hosted>> {
    Ok(Box::new(Installation::open(options)?))
}

impl Planner {
    /// The installation itself, if the host is Channek.
    pub fn channek(&self) -> Option<&Installation> {
        self.installation()
    }
}
