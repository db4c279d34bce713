//! Why the gateway installs a plugin.

use super::places::Explainer;
use crate::Code;
use crate::openclaw::rules::installs::{Install, Wish};
use crate::protocol::Cause;

impl Explainer<'_> {
    pub fn install_cause(&self, install: &Install<'_>) -> Cause {
        let outcome = format!("so the gateway will try to install {} when it starts", install.plugin.package());
        match install.wish {
            Wish::Written(what, at) => self.at_value(
                Code::WillInstall,
                format!("the config has this {what} and not its plugin, {outcome}"),
                at,
            ),
            Wish::Variable(name) => Cause::new(Code::WillInstall, format!("${name} is set, {outcome}")),
        }
    }
}
