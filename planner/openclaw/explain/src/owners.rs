//! Why a plugin does not own a contract that it declares.

use plugplan_codes::Code;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_rules::owners::Exclusion;
use plugplan_protocol::Cause;

use super::places::{Explainer, at_field};

impl<'a> Explainer<'a> {
    /// `field` is where the manifest declares the contract.
    pub fn exclusion_cause(&self, plugin: Plugin<'a>, exclusion: Exclusion<'a>, field: &str) -> Cause {
        match exclusion {
            Exclusion::Off(because) => self.off_cause(plugin, because),
            Exclusion::LoadFails(failure) => self.failure_cause(plugin, failure),
            Exclusion::IllegalValue(legal) => at_field(
                Code::IllegalValue,
                format!("the only value that this contract accepts is `{legal}`"),
                plugin,
                field,
            ),
            Exclusion::BundledOnly => {
                at_field(Code::BundledOnly, "only a bundled plugin may hold this contract", plugin, field)
            }
            Exclusion::NotChosen => {
                let message = "outside the bundle, this contract needs the config itself to enable the plugin";
                at_field(Code::NotExplicitlyEnabled, message, plugin, field)
            }
            Exclusion::AliasOutranked => Cause::new(
                Code::AliasOutranked,
                "it has this id only as an alias, and another plugin has it as its own",
            ),
        }
    }
}
