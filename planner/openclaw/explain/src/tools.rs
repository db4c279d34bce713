//! Why a tool is usable or not.

use plugplan_codes::Code;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_reader::manifest::{ArchivedConfigSignal, ArchivedSignals};
use plugplan_openclaw_rules::tools::clashes::{Clash, Holder};
use plugplan_openclaw_rules::tools::core::CoreDecision;
use plugplan_openclaw_rules::tools::policy::PolicyObstacle;
use plugplan_openclaw_rules::tools::signals::SignalFacts;
use plugplan_openclaw_rules::tools::usability::ToolDecision;
use plugplan_protocol::Cause;

use super::code::tool_refusal;
use super::places::{Explainer, at_field};

const NOT_REQUESTED: &str = "it is optional, and no tool allowlist asks for it";

impl<'a> Explainer<'a> {
    pub fn policy_cause(&self, obstacle: PolicyObstacle<'a>) -> Cause {
        match obstacle {
            PolicyObstacle::Profile { profile, .. } => {
                let name = profile.as_str().unwrap_or_default();
                self.at_value(Code::HiddenByProfile, format!("the tool profile `{name}` does not include it"), profile)
            }
            PolicyObstacle::NotAllowed(list) => {
                self.at_value(Code::NotInToolAllowlist, "the tool allowlist does not name it", list)
            }
            PolicyObstacle::Denied(item) => self.at_value(Code::ToolDenied, "the tool denylist matches it", item),
            PolicyObstacle::NotRequested(_) => Cause::new(Code::OptionalNotRequested, NOT_REQUESTED),
            PolicyObstacle::Sandbox { mode, .. } => self.at_value(
                Code::HiddenBySandbox,
                "the agent is sandboxed, and tools.sandbox.tools does not name it",
                mode,
            ),
        }
    }

    pub fn core_cause(&self, decision: CoreDecision<'a>) -> Cause {
        match decision {
            CoreDecision::Usable => Cause::new(Code::Usable, "the tool policy allows it"),
            CoreDecision::SwitchedOff(at) => self.at_value(Code::ToolSwitchedOff, "the config switches it off", at),
            CoreDecision::Policy(obstacle) => self.policy_cause(obstacle),
            CoreDecision::Conditional => Cause::new(
                Code::ToolConditional,
                "the tool policy allows it, and only a running gateway shows whether it is there",
            ),
        }
    }

    pub fn clash_cause(&self, plugin: Plugin<'a>, clash: Clash<'a>) -> Cause {
        let (Clash::Name(holder) | Clash::PluginId(holder)) = clash;
        let holder = match holder {
            Holder::Core => "OpenClaw itself".to_owned(),
            Holder::Plugin(first) => format!("`{}`, which loads first,", first.id()),
        };
        match clash {
            Clash::Name(_) => {
                at_field(Code::ToolNameTaken, format!("{holder} has a tool of that name"), plugin, "contracts.tools")
            }
            Clash::PluginId(_) => at_field(
                Code::ToolNameTaken,
                format!("{holder} has a tool that is named like the plugin's id"),
                plugin,
                "id",
            ),
        }
    }

    pub fn tool_cause(
        &self,
        plugin: Plugin<'a>,
        name: &str,
        decision: ToolDecision<'a>,
        facts: &SignalFacts<'_>,
    ) -> Cause {
        let in_metadata = |code, message: &str| at_field(code, message, plugin, "toolMetadata");
        match decision {
            ToolDecision::Usable => Cause::new(
                Code::Usable,
                "its plugin is enabled, the tool policy allows it, and the settings and logins that it needs are there",
            ),
            ToolDecision::PluginOff(because) => self.off_cause(plugin, because),
            ToolDecision::OutsideMemorySlot => self.memory_slot_cause(),
            ToolDecision::LoadFails(failure) => self.failure_cause(plugin, failure),
            ToolDecision::Refused(refusal) => self.code_cause(plugin, |code| tool_refusal(code, name, refusal)),
            ToolDecision::Policy(PolicyObstacle::NotRequested(_)) => {
                in_metadata(Code::OptionalNotRequested, NOT_REQUESTED)
            }
            ToolDecision::Policy(obstacle) => self.policy_cause(obstacle),
            ToolDecision::Clash(clash) => self.clash_cause(plugin, clash),
            ToolDecision::NotSetUp(signals) => in_metadata(Code::NotSetUp, &what_it_needs(plugin, signals, facts)),
            ToolDecision::LoginUnknown(signals) => {
                in_metadata(Code::LoginUnknown, &what_it_needs(plugin, signals, facts))
            }
        }
    }
}

/// What would satisfy a signal, by the names of keys and variables.
fn what_it_needs(plugin: Plugin<'_>, signals: &ArchivedSignals, facts: &SignalFacts<'_>) -> String {
    let mut ways: Vec<_> = signals.config.iter().map(needed_keys).collect();
    for provider in facts.possible_logins(signals) {
        ways.extend(plugin.manifest().provider_variables(provider).map(|name| format!("${name}")));
        ways.push(format!("a login to {provider}"));
    }
    if ways.is_empty() {
        return "its provider's base URL is not one that the manifest allows".to_owned();
    }
    format!("it needs {}", ways.join(", or "))
}

fn needed_keys(signal: &ArchivedConfigSignal) -> String {
    let mut needs: Vec<_> = signal.required.iter().map(|key| key.to_string()).collect();
    if !signal.required_any.is_empty() {
        needs.push(Vec::from_iter(signal.required_any.iter().map(|key| key.as_str())).join(" or "));
    }
    if let Some(mode) = signal.mode.as_ref() {
        needs.push(format!("a fitting {}", mode.path.as_deref().unwrap_or("mode")));
    }
    let under = [Some(signal.root_path.as_str()), signal.overlay_path.as_deref(), signal.overlay_map_path.as_deref()];
    format!("{} in {}", needs.join(" and "), Vec::from_iter(under.into_iter().flatten()).join("."))
}
