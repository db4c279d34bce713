//! Why the gateway installs a plugin.

use plugplan_codes::Code;
use plugplan_openclaw_rules::installs::{Install, InstallCause};
use plugplan_protocol::Cause;

use super::places::Explainer;

impl Explainer<'_> {
    pub fn install_cause(&self, install: &Install<'_>) -> Cause {
        let outcome = format!("so the gateway will try to install {} when it starts", install.package);
        match install.cause {
            InstallCause::Written(what, at) => self.at_value(
                Code::WillInstall,
                format!("the config has this {what} and not its plugin, {outcome}"),
                at,
            ),
            InstallCause::Variable(name) => Cause::new(Code::WillInstall, format!("${name} is set, {outcome}")),
            InstallCause::Gone(at) => self.at_value(Code::WillInstall, format!("its folder is gone, {outcome}"), at),
            InstallCause::LacksDependency => {
                Cause::new(Code::WillInstall, format!("the installed copy lacks a dependency, {outcome}"))
            }
            InstallCause::Outdated => {
                Cause::new(Code::WillInstall, format!("the installed copy is older than OpenClaw, {outcome}"))
            }
        }
    }
}
