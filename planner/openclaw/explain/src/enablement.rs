//! Why a plugin is enabled or not.

use plugplan_codes::Code;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_release::Field;
use plugplan_openclaw_rules::auto_enable::{Demand, Need};
use plugplan_openclaw_rules::decided_by::EnabledBy;
use plugplan_openclaw_rules::enablement::{Enablement, OffBecause, OnBecause};
use plugplan_protocol::Cause;

use super::places::{Explainer, at_field};

pub fn code_and_message(enablement: Enablement) -> (Code, &'static str) {
    use Enablement::{Off, On};
    match enablement {
        Off(OffBecause::PluginsOff) => (Code::PluginsDisabled, "all plugins are switched off"),
        Off(OffBecause::Denied) => (Code::Denied, "the denylist names it"),
        Off(OffBecause::EntryOff) => (Code::DisabledInConfig, "its entry switches it off"),
        Off(OffBecause::ChannelOff) => (Code::ChannelDisabled, "its channel is switched off"),
        Off(OffBecause::WorkspaceDefault) => {
            (Code::WorkspaceOffByDefault, "a workspace plugin is off until the config enables or allows it")
        }
        Off(OffBecause::NotAllowed) => (Code::NotInAllowlist, "an allowlist is set, and does not name it"),
        Off(OffBecause::BundledDefault) => {
            (Code::BundledOffByDefault, "it is bundled, off by default, and the config does not enable it")
        }
        On(OnBecause::MemorySlot) => (Code::SelectedForSlot, "it holds the memory slot"),
        On(OnBecause::ContextSlot) => (Code::SelectedForSlot, "it holds the context engine slot"),
        On(OnBecause::ChannelOn) => (Code::ChannelEnabled, "its channel is switched on"),
        On(OnBecause::EntryOn) => (Code::EnabledInConfig, "its entry switches it on"),
        On(OnBecause::Allowed) => (Code::InAllowlist, "the allowlist names it"),
        On(OnBecause::AutoEnabled) => (Code::AutoEnabled, "auto-enable switches it on or allows it"),
        On(OnBecause::BundledDefault) => (Code::BundledOnByDefault, "it is bundled and on by default"),
        On(OnBecause::InstalledDefault) => {
            (Code::InstalledOnByDefault, "an installed plugin is enabled unless the config says otherwise")
        }
    }
}

/// What the config selects when it names something in this list of a manifest.
fn selection_name(field: Field) -> &'static str {
    match field {
        Field::SpeechProviders => "speech provider",
        Field::RealtimeVoiceProviders => "realtime voice provider",
        Field::DecisionProviders => "decision provider",
        Field::WorkerProviders => "worker provider",
        Field::StorageProviders => "storage provider",
        Field::OnAgentHarnesses | Field::CliBackends => "agent runtime",
        Field::WebSearchProviders => "web search provider",
        Field::WebFetchProviders => "web fetch provider",
        _ => "provider",
    }
}

impl<'a> Explainer<'a> {
    pub fn enablement_cause(&self, plugin: Plugin<'a>, enablement: Enablement) -> Cause {
        let (code, message) = code_and_message(enablement);
        match self.tracer.enabled_by(plugin, enablement) {
            EnabledBy::Config(value) => self.at_value(code, message, value),
            EnabledBy::Manifest => at_field(code, message, plugin, "enabledByDefault"),
            EnabledBy::AutoEnable(Some(demand)) => self.demand_cause(demand),
            EnabledBy::AutoEnable(None) => {
                let (code, message) = code_and_message(Enablement::On(OnBecause::AutoEnabled));
                Cause::new(code, message)
            }
            EnabledBy::Preferred(winner) => {
                Cause::new(code, format!("auto-enable switches it off, because `{winner}` is preferred over it"))
            }
        }
    }

    pub fn off_cause(&self, plugin: Plugin<'a>, because: OffBecause) -> Cause {
        self.enablement_cause(plugin, Enablement::Off(because))
    }

    pub fn demand_cause(&self, demand: Demand<'a>) -> Cause {
        let because = match demand.need {
            Need::Channel(channel) => format!("the channel `{channel}` is set up"),
            Need::Model => "the config uses its model".to_owned(),
            Need::Selected(field) => format!("the config uses its {}", selection_name(field)),
            Need::Settings => "the config has settings for it".to_owned(),
        };
        self.at_value(Code::AutoEnabled, format!("auto-enable switches it on, because {because}"), demand.at)
    }

    pub fn memory_slot_cause(&self) -> Cause {
        let slot = self.tracer.startup.evaluation.policy.memory_slot;
        self.at_value(Code::SlotNotHeld, "a memory plugin loads only while plugins.slots.memory names it", slot.written)
    }
}
