//! Puts the rules' typed causes into words, each with the place of the key or field behind it.

use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::config::{Locator, dotted};
use plugplan_registry::openclaw::{Field, Fields, Plugin};
use plugplan_registry::{paths, text};
use serde_json::Value;

use super::Installation;
use super::auto_enable::Need;
use super::channels::switches;
use super::evaluation::Evaluation;
use super::policy::{EntrySetting, Meaning, Verdict};
use super::startup::{Call, Obstacle, Startup};
use crate::dependencies::Dependencies;
use crate::protocol::{Cause, Event, Reason, State};

/// Contracts that grant a right to a plugin that is already loaded. They load nothing.
const PASSIVE_CONTRACTS: Fields = Fields::of(&[
    Field::TrustedToolPolicies,
    Field::GatewayMethodDispatch,
    Field::EmbeddedExtensionFactories,
    Field::WorkerProfileSuggestions,
]);

/// The kind of event that loads a plugin through this field.
fn event_kind(field: Field) -> Option<&'static str> {
    Some(match field {
        Field::OnCommands | Field::CliCommands | Field::CommandAliases => "command",
        Field::OnProviders | Field::Providers | Field::SetupProviders | Field::CliBackends => "provider",
        Field::OnChannels | Field::Channels => "channel",
        Field::OnAgentHarnesses => "agent-harness",
        Field::OnRoutes => "route",
        Field::OnCapabilities | Field::Hooks => "capability",
        Field::Tools => "tool",
        _ => field.contract_key().filter(|_| !PASSIVE_CONTRACTS.has(field))?,
    })
}

/// Why a plugin is in its state, before any words are made.
#[derive(Clone, Copy)]
pub(super) enum Ground {
    Reason(Reason),
    Verdict(Verdict),
    NotChosen(Reason),
    /// It is chosen under a lower-case name, which startup does not match.
    Capitals,
    HintDropped,
    SlotNotHeld,
    ChannelNotSetUp,
    /// Its channel is set up, but an installed plugin runs one only once the config names it.
    ChannelOwnerNotChosen,
    HintIsFalse,
    NoHint,
}

impl Ground {
    pub fn code(self) -> &'static str {
        match self {
            Self::Reason(reason) => reason.label(),
            Self::Verdict(verdict) => verdict_code(verdict),
            Self::NotChosen(_) | Self::ChannelOwnerNotChosen => "not-explicitly-enabled",
            Self::Capitals => "id-has-capitals",
            Self::HintDropped => "startup-hint-dropped",
            Self::SlotNotHeld => "slot-not-held",
            Self::ChannelNotSetUp => "channel-not-configured",
            Self::HintIsFalse => "startup-hint-false",
            Self::NoHint => "no-startup-hint",
        }
    }
}

fn verdict_code(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::PluginsOff => "plugins-disabled",
        Verdict::Denied => "denied",
        Verdict::EntryOff => "disabled-in-config",
        Verdict::ChannelOff => "channel-disabled",
        Verdict::WorkspaceDefault => "workspace-off-by-default",
        Verdict::NotAllowed => "not-in-allowlist",
        Verdict::BundledDefaultOff => "bundled-off-by-default",
        Verdict::MemorySlot | Verdict::ContextSlot => "selected-for-slot",
        Verdict::ChannelOn => "channel-enabled",
        Verdict::EntryOn => "enabled-in-config",
        Verdict::Allowed => "in-allowlist",
        Verdict::Required | Verdict::AutoEnabled => "auto-enabled",
        Verdict::BundledDefault => "bundled-on-by-default",
        Verdict::Unmentioned => "installed-on-by-default",
    }
}

pub(super) struct Explainer<'a, 'e> {
    pub installation: &'a Installation,
    pub evaluation: &'e Evaluation<'a>,
    pub startup: Startup<'a, 'e>,
    pub locator: Locator<'a>,
    /// The positions in `policy.entries` of the entries that name each plugin, built on first need.
    entries: std::cell::OnceCell<foldhash::HashMap<u32, Vec<usize>>>,
    pub dependencies: std::cell::OnceCell<Dependencies>,
}

impl Installation {
    pub(super) fn explain<'a, R>(&'a self, with: impl for<'e> FnOnce(&'e Explainer<'a, 'e>) -> R) -> R {
        let evaluation = self.evaluate();
        let mut startup = Startup::new(&evaluation);
        startup.calls.sort_by_key(|call| (call.plugin, call.reason));
        with(&Explainer {
            installation: self,
            evaluation: &evaluation,
            startup,
            locator: Locator::new(&self.config),
            entries: Default::default(),
            dependencies: Default::default(),
        })
    }
}

impl<'a> Explainer<'a, '_> {
    pub fn at_pointer(&self, code: &str, message: impl Into<String>, pointer: &str) -> Cause {
        if pointer.is_empty() {
            return Cause::new(code, message);
        }
        let place = self.locator.place(pointer);
        Cause { key: Some(dotted(pointer)), ..Cause::new(code, message).at(&place.path, place.position) }
    }

    /// `value` is borrowed from the config. Null stands for nothing written.
    pub fn at_value(&self, code: &str, message: impl Into<String>, value: &Value) -> Cause {
        self.at_pointer(code, message, &self.locator.pointer_of(value))
    }

    /// The line is left out: finding it means reading the manifest again.
    pub fn at_field(code: &str, message: impl Into<String>, plugin: Plugin<'_>, field: &str) -> Cause {
        let path =
            plugin.manifest_path().map_or_else(|| plugin.source().map(str::to_owned), |path| Some(paths::text(&path)));
        Cause { path, field: Some(field.to_owned()), ..Cause::new(code, message) }
    }

    /// The entries that name the plugin, in the config's order.
    pub fn entries(&self, plugin: Plugin<'_>) -> impl DoubleEndedIterator<Item = &EntrySetting<'a>> {
        let all = &self.evaluation.policy.entries;
        let positions = self.entries.get_or_init(|| {
            let mut positions = foldhash::HashMap::<_, Vec<_>>::default();
            for (at, entry) in all.iter().enumerate() {
                let Meaning { usual, at_startup } = entry.meaning;
                usual
                    .into_iter()
                    .chain(at_startup.filter(|_| at_startup != usual))
                    .for_each(|plugin| positions.entry(plugin).or_default().push(at));
            }
            positions
        });
        positions.get(&plugin.number).into_iter().flatten().map(|at| &all[*at])
    }

    fn listed(&self, list: &str, plugin: Plugin<'_>) -> &'a Value {
        let items = self.evaluation.policy.block[list].items();
        let means_it =
            |item: &&Value| item.text().is_some_and(|name| Meaning::of(name, self.evaluation.catalog).is(plugin));
        items.iter().find(|item| *item == plugin.id()).or_else(|| items.iter().find(means_it)).unwrap_or(&Value::Null)
    }

    fn switch(&self, plugin: Plugin<'_>, enabled: bool) -> &'a Value {
        self.entries(plugin)
            .rfind(|entry| entry.enabled == Some(enabled))
            .map_or(&Value::Null, |entry| &entry.value["enabled"])
    }

    fn channel_switch(&self, plugin: Plugin<'_>, enabled: bool) -> &'a Value {
        let mut blocks = switches(plugin).filter_map(|key| self.evaluation.channels.get(key));
        blocks
            .find(|block| block.written.enabled == Some(enabled))
            .map_or(&Value::Null, |block| &block.value["enabled"])
    }

    pub fn verdict_cause(&self, plugin: Plugin<'a>, verdict: Verdict) -> Cause {
        let (code, block) = (verdict_code(verdict), self.evaluation.policy.block);
        let in_manifest = |message| Self::at_field(code, message, plugin, "enabledByDefault");
        let (message, at) = match verdict {
            Verdict::PluginsOff => ("all plugins are switched off", &block["enabled"]),
            Verdict::Denied => ("the denylist names it", self.listed("deny", plugin)),
            Verdict::EntryOff => {
                match self.evaluation.edits.displaced.iter().find(|(loser, _)| *loser == plugin.id()) {
                    Some((_, winner)) => {
                        return Cause::new(
                            code,
                            format!("auto-enable switches it off, because `{winner}` is preferred over it"),
                        );
                    }
                    None => ("its entry switches it off", self.switch(plugin, false)),
                }
            }
            Verdict::ChannelOff => ("its channel is switched off", self.channel_switch(plugin, false)),
            Verdict::WorkspaceDefault => {
                ("a workspace plugin is off until the config enables or allows it", &Value::Null)
            }
            Verdict::NotAllowed => ("an allowlist is set, and does not name it", &block["allow"]),
            Verdict::BundledDefaultOff => {
                return in_manifest("it is bundled, off by default, and the config does not enable it");
            }
            Verdict::BundledDefault => return in_manifest("it is bundled and on by default"),
            Verdict::MemorySlot => ("it holds the memory slot", &block["slots"]["memory"]),
            Verdict::ContextSlot => ("it holds the context engine slot", &block["slots"]["contextEngine"]),
            Verdict::Allowed if !self.listed("allow", plugin).is_null() => {
                ("the allowlist names it", self.listed("allow", plugin))
            }
            Verdict::EntryOn if !self.switch(plugin, true).is_null() => {
                ("its entry switches it on", self.switch(plugin, true))
            }
            Verdict::ChannelOn if !self.channel_switch(plugin, true).is_null() => {
                ("its channel is switched on", self.channel_switch(plugin, true))
            }
            Verdict::Unmentioned => ("an installed plugin is enabled unless the config says otherwise", &Value::Null),
            _ => {
                return self
                    .auto_enabled_by(plugin)
                    .next()
                    .unwrap_or_else(|| Cause::new("auto-enabled", "auto-enable switches it on or allows it"));
            }
        };
        self.at_value(code, message, at)
    }

    pub fn memory_slot_cause(&self) -> Cause {
        let message = "a memory plugin loads only while plugins.slots.memory names it";
        self.at_value(Ground::SlotNotHeld.code(), message, &self.evaluation.policy.block["slots"]["memory"])
    }

    pub fn auto_enabled_by(&self, plugin: Plugin<'a>) -> impl Iterator<Item = Cause> {
        self.evaluation.edits.met.iter().filter(move |demand| demand.id == plugin.id()).map(|demand| {
            let because = match demand.need {
                Need::Channel(channel) => format!("the channel `{channel}` is set up"),
                Need::Selected(what) => format!("the config uses its {what}"),
                Need::Settings => "the config has settings for it".to_owned(),
            };
            self.at_value("auto-enabled", format!("auto-enable switches it on, because {because}"), demand.at)
        })
    }

    /// What lies behind one reason to start.
    pub fn evidence(&self, plugin: Plugin<'a>, reason: Reason) -> Cause {
        let calls = &self.startup.calls;
        let call =
            calls.binary_search_by_key(&(plugin.number, reason), |call| (call.plugin, call.reason)).map(|at| calls[at]);
        let in_manifest = |message, field| Self::at_field(reason.label(), message, plugin, field);
        let hooks = || self.entries(plugin).map(|entry| &entry.value["hooks"]).rfind(|hooks| hooks.is_object());
        let (message, at, field) = match (reason, call) {
            (_, Ok(Call { at, field, .. })) => (called_for(reason, at), at, field),
            (Reason::ConfiguredChannel, _) => (
                "it is an installed channel plugin, and is switched on",
                self.switch(plugin, true),
                Some(Field::Channels),
            ),
            (Reason::HookPolicy, _) => match hooks() {
                Some(hooks) => ("its entry sets a hook policy", hooks, None),
                None => return in_manifest("its manifest asks to be loaded for hooks", Field::OnCapabilities.path()),
            },
            (Reason::ToolContract, _) => return in_manifest("it declares tools", Field::Tools.path()),
            (Reason::TrustedToolPolicy, _) => {
                return in_manifest("it declares a trusted tool policy", Field::TrustedToolPolicies.path());
            }
            (Reason::ManifestlessFile, _) => {
                ("it is a lone file in plugins.load.paths", &self.evaluation.policy.block["load"]["paths"], None)
            }
            _ => return in_manifest("its manifest asks to start", "activation.onStartup"),
        };
        let field = field.map(Field::path).or(at.is_null().then_some("kind"));
        Cause { field: field.map(str::to_owned), ..self.at_value(reason.label(), message, at) }
    }

    /// The events that load the plugin while it is enabled.
    pub fn events(&self, plugin: Plugin<'a>) -> Vec<Event> {
        let event = |(field, key): (Field, &str)| {
            let key = if field == Field::Hooks { "hook" } else { key };
            Some(Event { kind: self.loads_through(field)?.to_owned(), key: key.to_owned() })
        };
        plugin.manifest().declared().filter_map(event).collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    fn loads_through(&self, field: Field) -> Option<&'static str> {
        event_kind(field).filter(|_| self.evaluation.context.later_rules || !field.is_from_later_release())
    }

    pub fn state(&self, plugin: Plugin<'a>) -> (State, Ground) {
        let obstacle = match self.startup.decide(plugin) {
            Ok(reasons) => {
                return (State::Starts, Ground::Reason(reasons.iter().next().unwrap_or(Reason::StartupHint)));
            }
            Err(obstacle) => obstacle,
        };
        let verdict = self.evaluation.verdict(plugin);
        if !verdict.is_enabled() {
            return (State::Disabled, Ground::Verdict(verdict));
        }
        let manifest = plugin.manifest();
        let is_startup_hint = |pointer: &str| {
            pointer == "/activation" || text::fold(pointer).replace(['_', '-'], "") == "/activation/onstartup"
        };
        let is_set_up = |channel| self.evaluation.channels.written(channel).is_meaningful();
        let ground = match obstacle {
            Obstacle::NotChosen(_) | Obstacle::Off(_, Verdict::NotAllowed | Verdict::WorkspaceDefault)
                if !plugin.id_is_folded() =>
            {
                Ground::Capitals
            }
            Obstacle::NotChosen(reason) => Ground::NotChosen(reason),
            Obstacle::Off(_, verdict) => Ground::Verdict(verdict),
            Obstacle::NotCalled
                if manifest.on_startup.is_none()
                    && manifest.dropped.iter().any(|dropped| is_startup_hint(&dropped.pointer)) =>
            {
                Ground::HintDropped
            }
            Obstacle::NotCalled if manifest.is_memory || manifest.is_context_engine => Ground::SlotNotHeld,
            Obstacle::NotCalled if !plugin.is_bundled() && plugin.values(Field::Channels).any(is_set_up) => {
                if plugin.id_is_folded() { Ground::ChannelOwnerNotChosen } else { Ground::Capitals }
            }
            Obstacle::NotCalled if plugin.fields().has(Field::Channels) => Ground::ChannelNotSetUp,
            Obstacle::NotCalled if manifest.on_startup.is_some() => Ground::HintIsFalse,
            Obstacle::NotCalled => Ground::NoHint,
        };
        let has_events = plugin.fields().iter().any(|field| self.loads_through(field).is_some());
        (if has_events { State::OnDemand } else { State::Idle }, ground)
    }

    pub fn cause(&self, plugin: Plugin<'a>, ground: Ground) -> Cause {
        let in_manifest = |message: &str, field| Self::at_field(ground.code(), message, plugin, field);
        match ground {
            Ground::Reason(reason) => self.evidence(plugin, reason),
            Ground::Verdict(verdict) => self.verdict_cause(plugin, verdict),
            Ground::NotChosen(reason) => {
                let call = self.evidence(plugin, reason);
                let message = format!(
                    "{}, but for that the config itself must enable it; a default or auto-enable is not enough",
                    call.message
                );
                Cause { code: ground.code().to_owned(), message, ..call }
            }
            Ground::Capitals => in_manifest(
                "at startup OpenClaw matches no entry or allowlist item to an id with capital letters",
                "id",
            ),
            Ground::HintDropped => in_manifest(
                "OpenClaw drops what the manifest says about startup: it takes only `\"onStartup\": true`",
                "activation.onStartup",
            ),
            Ground::SlotNotHeld if plugin.manifest().is_memory => self.memory_slot_cause(),
            Ground::SlotNotHeld => {
                in_manifest("a context engine starts only while plugins.slots.contextEngine names it", "kind")
            }
            Ground::ChannelNotSetUp => in_manifest("none of its channels is configured", "channels"),
            Ground::ChannelOwnerNotChosen => in_manifest(
                "its channel is configured, but an installed plugin runs one only if the config enables it by name",
                "channels",
            ),
            Ground::HintIsFalse => in_manifest(
                "its manifest says not to start it, and nothing in the config calls for it",
                "activation.onStartup",
            ),
            Ground::NoHint => in_manifest(
                "its manifest has no `activation.onStartup`, and nothing in the config calls for it",
                "activation.onStartup",
            ),
        }
    }
}

fn called_for(reason: Reason, at: &Value) -> &'static str {
    match reason {
        Reason::ConfigPathHint => "a config path that it watches is set",
        Reason::ConfiguredChannel if at.is_null() => "a variable in the environment sets up its channel",
        Reason::ConfiguredChannel => "its channel is configured",
        Reason::ConfiguredAgentHarness => "a model runs on its agent runtime",
        Reason::ConfiguredModelProvider => "an agent uses a model that needs it",
        Reason::ConfiguredSpeechProvider => "the config uses its speech provider",
        Reason::ConfiguredVoiceProvider => "the config uses its voice provider",
        Reason::ConfiguredWebSearchProvider => "the config uses its web search provider",
        Reason::ConfiguredGenerationProvider => "the config uses its image, video or music provider",
        Reason::ConfiguredEmbeddingProvider => "memory search uses its embedding provider",
        Reason::ConfiguredDecisionProvider => "the config uses its decision provider",
        Reason::ConfiguredWorkerProvider => "a cloud worker profile uses its provider",
        Reason::ConfiguredStorageProvider => "a storage location uses its provider",
        Reason::ContextEngineSlot => "it holds the context engine slot",
        Reason::MemoryDreamingSidecar => "it does the dreaming for the plugin in the memory slot",
        _ if at.is_null() => "it holds the memory slot by default",
        _ => "it holds the memory slot",
    }
}
