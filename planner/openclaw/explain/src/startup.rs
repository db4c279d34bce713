//! What lies behind a reason to start.

use plugplan_codes::Code;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_release::Field;
use plugplan_openclaw_rules::decided_by::CalledBy;
use plugplan_openclaw_rules::enablement::OffBecause;
use plugplan_openclaw_rules::import::NotImported;
use plugplan_protocol::{Cause, Reason};

use super::places::{Explainer, at_field};

impl<'a> Explainer<'a> {
    pub fn not_imported_cause(&self, plugin: Plugin<'a>, why: NotImported<'a>) -> Cause {
        match why {
            NotImported::NoCode => Cause::new(Code::NoCode, "a bundle has no code to import").at(plugin.root(), None),
            NotImported::OutsideMemorySlot => self.memory_slot_cause(),
            NotImported::OffByDefault => self.off_cause(plugin, OffBecause::BundledDefault),
            NotImported::LoadFails(failure) => self.failure_cause(plugin, failure),
        }
    }

    pub fn reason_cause(&self, plugin: Plugin<'a>, reason: Reason) -> Cause {
        let called_by = self.tracer.called_by(plugin, reason);
        let (code, message) = (reason.code(), message(reason, &called_by));
        let (at, field) = match called_by {
            CalledBy::Manifest(field) => {
                return at_field(code, message, plugin, field.map_or("activation.onStartup", Field::path));
            }
            CalledBy::Config(call) => (call.at, call.field),
            CalledBy::Entry(at) => (at, (reason == Reason::ConfiguredChannel).then_some(Field::Channels)),
        };
        let field = match field {
            Some(field) => Some(field.path()),
            // The default slot: the manifest's `kind` is all that is written.
            None if at.is_null() => Some("kind"),
            None => None,
        };
        Cause { field: field.map(str::to_owned), ..self.at_value(code, message, at) }
    }
}

fn message(reason: Reason, called_by: &CalledBy<'_>) -> &'static str {
    use Reason::*;
    let is_unwritten = matches!(called_by, CalledBy::Config(call) if call.at.is_null());
    match reason {
        StartupHint => "its manifest asks to start",
        ConfigPathHint => "a config path that it watches is set",
        ConfiguredChannel => match called_by {
            CalledBy::Entry(_) => "it is an installed channel plugin, and is switched on",
            _ if is_unwritten => "a variable in the environment sets up its channel",
            _ => "its channel is configured",
        },
        ConfiguredAgentHarness => "a model runs on its agent runtime",
        ConfiguredModelProvider => "an agent uses a model that needs it",
        ConfiguredSpeechProvider => "the config uses its speech provider",
        ConfiguredVoiceProvider => "the config uses its voice provider",
        ConfiguredWebSearchProvider => "the config uses its web search provider",
        ConfiguredGenerationProvider => "the config uses its image, video or music provider",
        ConfiguredEmbeddingProvider => "memory search uses its embedding provider",
        ConfiguredDecisionProvider => "the config uses its decision provider",
        ConfiguredWorkerProvider => "a cloud worker profile uses its provider",
        ConfiguredStorageProvider => "a storage location uses its provider",
        MemorySlot if is_unwritten => "it holds the memory slot by default",
        MemorySlot => "it holds the memory slot",
        ContextEngineSlot => "it holds the context engine slot",
        MemoryDreamingSidecar => "it runs dreaming (memory consolidation) for the plugin in the memory slot",
        HookPolicy => match called_by {
            CalledBy::Manifest(_) => "its manifest asks to be loaded for hooks",
            _ => "its entry sets a hook policy",
        },
        TrustedToolPolicy => "it declares a trusted tool policy",
        ManifestlessFile => "it is a single file in plugins.load.paths",
        ToolContract => "it declares tools",
        CapabilityHint | CommandHint | ProviderHint | AgentHarnessHint | ChannelHint | RouteHint | CliCommandOwner
        | CommandAlias | ProviderOwner | SetupProviderOwner | ChannelOwner | HookOwner | CliBackendOwner => {
            "its manifest declares it"
        }
    }
}
