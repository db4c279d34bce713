//! Why a plugin is in its state.

use plugplan_codes::Code;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_rules::enablement::Enablement;
use plugplan_openclaw_rules::state::StateCause;
use plugplan_protocol::Cause;

use super::code::failure_code;
use super::enablement::code_and_message;
use super::places::{Explainer, at_field};

/// The code alone, which costs no words and no position.
pub fn state_code(cause: StateCause<'_>) -> Code {
    match cause {
        StateCause::Starts(reason) => reason.code(),
        StateCause::Off(because) => code_and_message(Enablement::Off(because)).0,
        StateCause::NotChosen(_) | StateCause::ChannelOwnerNotChosen => Code::NotExplicitlyEnabled,
        StateCause::LoadFails(failure) => failure_code(failure),
        StateCause::IdHasCapitals => Code::IdHasCapitals,
        StateCause::HintDropped => Code::StartupHintDropped,
        StateCause::OutsideMemorySlot | StateCause::OutsideContextSlot => Code::SlotNotHeld,
        StateCause::ChannelNotSetUp => Code::ChannelNotConfigured,
        StateCause::HintIsFalse => Code::StartupHintFalse,
        StateCause::NoHint => Code::NoStartupHint,
    }
}

impl<'a> Explainer<'a> {
    pub fn state_cause(&self, plugin: Plugin<'a>, cause: StateCause<'a>) -> Cause {
        const HINT: &str = "activation.onStartup";
        let code = state_code(cause);
        let (field, message) = match cause {
            StateCause::Starts(reason) => return self.reason_cause(plugin, reason),
            StateCause::Off(because) => return self.off_cause(plugin, because),
            StateCause::LoadFails(failure) => return self.failure_cause(plugin, failure),
            StateCause::OutsideMemorySlot => return self.memory_slot_cause(),
            StateCause::NotChosen(reason) => {
                let call = self.reason_cause(plugin, reason);
                let but = "but the config must also enable it by name; a default or auto-enable is not enough";
                return Cause { code, message: format!("{}, {but}", call.message), ..call };
            }
            StateCause::IdHasCapitals => (
                "id",
                "its id has capital letters, so at startup OpenClaw does not find it in plugins.entries or plugins.allow",
            ),
            StateCause::HintDropped => {
                (HINT, "OpenClaw ignores what the manifest says about startup: it accepts only `\"onStartup\": true`")
            }
            StateCause::OutsideContextSlot => {
                ("kind", "a context engine starts only while plugins.slots.contextEngine names it")
            }
            StateCause::ChannelNotSetUp => ("channels", "none of its channels is configured"),
            StateCause::ChannelOwnerNotChosen => (
                "channels",
                "its channel is configured, but an installed plugin runs one only if the config enables it by name",
            ),
            StateCause::HintIsFalse => (HINT, "its manifest says not to start it, and nothing in the config needs it"),
            StateCause::NoHint => {
                (HINT, "its manifest has no `activation.onStartup`, and nothing in the config needs it")
            }
        };
        at_field(code, message, plugin, field)
    }
}
