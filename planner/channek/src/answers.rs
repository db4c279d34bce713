//! Channek's side of the protocol.

use std::collections::BTreeSet;
use std::path::PathBuf;

use foldhash::HashSet;
use plugplan_channek_reader::manifest::{DEFINITIONS, Declared, PROVIDERS};
use plugplan_channek_reader::{Candidate, Catalog, Examined, MANIFEST_FILE, Posted, RULES, Summary, Tier};
use plugplan_codes::{Code, Diagnostic, Error, Result};
use plugplan_host::scoped::{Edited, PluginStatus, ScopedHost, filled, keyed, narrowed};
use plugplan_index::owned;
use plugplan_options::{Host, Options};
use plugplan_protocol::*;
use plugplan_scoped::{Scope, located};
use plugplan_text::json::Lenient;
use plugplan_text::paths;

use super::activation::{STARTUP_EVENTS, event_problem, reason_codes};
use super::installation::{Unmet, Verdict, needs, satisfies, version};
use super::params::Params;
use super::secrets::for_display;
use super::{Installation, lints};

impl ScopedHost for Installation {
    type Manifest = Summary;
    const MANIFEST_FILE: &str = MANIFEST_FILE;

    fn reopen(options: &Options) -> Result<Self> {
        Self::open(options)
    }

    fn host_info(&self) -> HostInfo {
        let version = self.named_version().map(str::to_owned);
        let differing = version.as_ref().filter(|version| *version != RULES);
        let note = differing.map(|version| {
            format!("Channek {version} is planned with the rules of {RULES}, which may differ from its own")
        });
        HostInfo { learnt: false, service: None, name: Host::Channek, version, rules: RULES.to_owned(), note }
    }

    fn settings_files(&self) -> Vec<PathBuf> {
        self.state.documents().map(|document| document.path.clone()).collect()
    }

    fn listed_plugins(&self) -> Vec<Candidate<'_>> {
        self.catalog.plugins().collect()
    }

    /// Those that are incompatible or unresolved.
    fn blocked_plugins(&self) -> Vec<Diagnostic> {
        let is_blocked =
            |plugin: &Candidate<'_>| matches!(self.verdict(*plugin), Verdict::Incompatible | Verdict::Unresolved(..));
        let finding = |plugin: Candidate<'_>| {
            let Cause { code, message, .. } = self.cause(plugin);
            Diagnostic::new(code, Self::manifest_path(plugin), format!("{}: {message}", plugin.id())).about(plugin.id())
        };
        self.catalog.plugins().filter(is_blocked).map(finding).collect()
    }

    fn plan_answer(&self, request: &PlanRequest) -> Result<PlanAnswer> {
        self.activated_for(request)
    }

    fn show_plugin(&self, plugin: Candidate<'_>) -> Result<ShowAnswer> {
        self.shown(plugin)
    }

    fn check_answer(&self, request: &CheckRequest) -> Result<CheckAnswer> {
        self.findings(request)
    }

    fn options(&self) -> &Options {
        &self.options
    }

    fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    fn version<'a>(plugin: Candidate<'a>) -> Option<&'a str> {
        Some(&plugin.manifest()?.version)
    }

    fn status(&self, plugin: Candidate<'_>) -> PluginStatus {
        let (state, code) = match self.verdict(plugin) {
            Verdict::Usable => self.use_of(plugin),
            Verdict::Rejected => (State::Blocked, Code::ManifestUnreadable),
            Verdict::Incompatible => (State::Blocked, Code::Incompatible),
            Verdict::Unresolved(..) => (State::Blocked, Code::Unresolved),
            Verdict::Disabled if self.state.switches.contains_key(plugin.id()) => {
                (State::Disabled, Code::DisabledInChannel)
            }
            Verdict::Disabled => (State::Disabled, Code::NotEnabledInChannel),
        };
        PluginStatus { enabled: self.is_enabled(plugin), state, code }
    }

    fn cause(&self, plugin: Candidate<'_>) -> Cause {
        let PluginStatus { state, code, .. } = self.status(plugin);
        let in_manifest = |field: &str, message: &str| Cause {
            field: Some(field.to_owned()).filter(|field| !field.is_empty()),
            ..Cause::new(code, message).at(&Self::manifest_path(plugin), None)
        };
        match (self.verdict(plugin), &self.state.enablement) {
            (Verdict::Disabled, Some(file)) => match self.state.switches.get(plugin.id()) {
                Some(switch) => keyed(Cause::new(code, "it is switched off in this channel"), file, &switch.pointer),
                None => Cause::new(code, "a user plugin is off in a channel until it is switched on there")
                    .at(&file.path, None),
            },
            (Verdict::Incompatible, _) => {
                let least = plugin.manifest().map_or("", |summary| &summary.min_app_version);
                in_manifest("minAppVersion", &format!("it needs Channek {least} or later, not {}", self.app_version))
            }
            (Verdict::Unresolved(at, unmet), _) => {
                let (id, range) = needs(plugin).nth(at).unwrap_or_default();
                let problem = match unmet {
                    Unmet::Missing => "is not installed, or not valid".to_owned(),
                    Unmet::Disabled => "is off in this channel".to_owned(),
                    Unmet::OutOfRange => format!("is at {}", self.catalog.plugin(id).map_or("", version)),
                    Unmet::Cycle => "is in a cycle of dependencies, as it is".to_owned(),
                    Unmet::Unusable => "cannot load either".to_owned(),
                };
                in_manifest(&format!("dependencies.{id}"), &format!("it needs {id} {range}, which {problem}"))
            }
            _ => match (code, state) {
                (Code::ActivationEvent, State::Starts) => {
                    in_manifest("activation", "it asks to be activated at startup")
                }
                (Code::ActivationEvent, _) => in_manifest("activation", "it is activated when one of its events fires"),
                (Code::BackgroundTask, _) => in_manifest("background", "it is activated for its background tasks"),
                (Code::ContributionFirstUse, _) => {
                    in_manifest("contributes", "it is activated when a contribution is first used")
                }
                (Code::CapabilityProvider, _) => {
                    in_manifest("contributes.capability.provider", "it runs when one of its capabilities is called")
                }
                (Code::Dependency, _) => in_manifest("", "it comes before the plugins that depend on it"),
                (Code::NothingToActivate, _) => {
                    in_manifest("", "it has no code; what it declares is registered at load")
                }
                _ => in_manifest("activation", "it has code, but no event or contribution that would run it"),
            },
        }
    }

    fn reasons(&self, plugin: Candidate<'_>) -> Vec<Code> {
        reason_codes(self.activation().at_startup.get(&plugin.number).copied().unwrap_or_default()).collect()
    }

    fn events(&self, plugin: Candidate<'_>) -> Vec<Event> {
        let Some(summary) = plugin.manifest() else { return Vec::new() };
        let fired = summary.events.iter().map(|event| event.0.as_str());
        let fired = fired.filter(|event| !STARTUP_EVENTS.contains(event) && event_problem(event).is_none());
        let called = summary.providers.iter().map(|provider| ("capability", provider.1.as_str()));
        let events: BTreeSet<_> = fired.map(|event| ("event", event)).chain(called).collect();
        events.into_iter().map(|(kind, key)| Event { kind: kind.to_owned(), key: key.to_owned() }).collect()
    }

    fn provider_ids(&self, plugin: Candidate<'_>) -> Vec<String> {
        let providers = plugin.manifest().into_iter().flat_map(|summary| summary.providers.iter());
        let mut ids: Vec<_> = providers.map(|provider| provider.0.to_string()).collect();
        ids.dedup();
        ids
    }

    fn faults(&self) -> Vec<Diagnostic> {
        let card = &self.state.card;
        let placed = |(at, fault): (usize, Diagnostic)| match fault.path.is_empty() {
            true => Diagnostic { path: paths::text(&card.path), ..fault }.at(card.position(&format!("/plugins/{at}"))),
            false => fault,
        };
        self.catalog.root_faults().map(placed).collect()
    }

    fn declares(plugin: Candidate<'_>, name: &str) -> Option<NameKind> {
        let summary = plugin.manifest()?;
        let events = || summary.events.iter().map(|event| event.0.as_str());
        (summary.providers.iter().any(|provider| provider.0 == name).then_some(NameKind::Provider))
            .or(summary.providers.iter().any(|provider| provider.1 == name).then_some(NameKind::Capability))
            .or(events().any(|event| event.strip_prefix("onCommand:") == Some(name)).then_some(NameKind::Command))
            .or(events().any(|event| event == name).then_some(NameKind::Trigger))
    }

    fn add_details(&self, plugin: Candidate<'_>, brief: bool, answer: &mut WhyAnswer) {
        let graph = &self.resolution().graph;
        let closure: Vec<_> =
            graph.closure(plugin.number, brief).map(|number| self.catalog.candidate(number)).collect();
        let mut seen = HashSet::default();
        for (dependent, (id, _)) in closure.iter().flat_map(|member| needs(*member).map(move |needed| (member, needed)))
        {
            let needed = self.catalog.plugin(id);
            let status = match needed.map(|needed| self.verdict(needed)) {
                None => DependencyStatus::Missing,
                Some(Verdict::Usable) => DependencyStatus::Met,
                Some(Verdict::Disabled) => DependencyStatus::Disabled,
                Some(_) => DependencyStatus::NotStarted,
            };
            let in_cycle = needed.is_some_and(|needed| graph.is_in_cycle(needed.number));
            let dependency =
                Dependency { plugin_id: id.to_owned(), required_by: dependent.id().to_owned(), status, in_cycle };
            answer.dependencies.extend(seen.insert(id).then_some(dependency));
        }
        if !answer.state.is_on() && !brief {
            answer.fixes.push(self.fix(plugin, &closure));
        }
        answer.dropped = self.reread(plugin).map(|examined| Self::dropped(plugin, &examined)).unwrap_or_default();
        answer.caveats = self.caveats(plugin, &answer.name);
    }
}

impl Installation {
    /// The state of a usable plugin, and its first reason.
    fn use_of(&self, plugin: Candidate<'_>) -> (State, Code) {
        let activation = self.activation();
        if let Some(reason) = activation.at_startup.get(&plugin.number).and_then(|bits| reason_codes(*bits).next()) {
            return (State::Starts, reason);
        }
        let Some(summary) = plugin.manifest() else { return (State::Blocked, Code::ManifestUnreadable) };
        let fired = summary.events.iter().filter(|event| event_problem(&event.0).is_none());
        let bits = fired.fold(0, |bits, event| bits | 1 << owned::<Declared>(&event.1) as u8);
        let is_used = |key: &str| {
            !matches!(key, "ui.settingsSection" | "plugin.requirement" | "ui.theme" | "ui.iconTheme" | DEFINITIONS)
        };
        let reason = (reason_codes(bits).next())
            .or((!summary.providers.is_empty()).then_some(Code::CapabilityProvider))
            .or((summary.has_code && summary.contributes.iter().any(|key| is_used(key)))
                .then_some(Code::ContributionFirstUse))
            .or(activation.needed.contains(&plugin.number).then_some(Code::Dependency));
        let idle = (State::Idle, if summary.has_code { Code::NoActivation } else { Code::NothingToActivate });
        reason.map_or(idle, |reason| (State::OnDemand, reason))
    }

    /// As [`Self::resolve`], with no secret in it.
    pub fn resolve_for_display(&self, request: &ResolveRequest) -> Result<ResolveAnswer> {
        self.require_capability(&request.capability)?;
        Ok(for_display(self.resolve(request)?))
    }

    fn activated_for(&self, request: &PlanRequest) -> Result<PlanAnswer> {
        let event = match &request.trigger {
            _ if request.observed.is_some() => return Err(Error::bad_request("`observed` is for Fizz")),
            Trigger::Startup => "startup".to_owned(),
            Trigger::Event { event } => event.clone(),
            Trigger::Command { command } => format!("onCommand:{command}"),
            other => {
                let error = Error::bad_request(format!("Channek has no trigger `{}`", other.words().0));
                return Err(error.with_help("try `plan event onProjectOpen`, or `resolve` for a capability"));
            }
        };
        narrowed(request, self.event_plan(&event)?.into_iter())
    }

    /// Switches on all that is off among the plugin and what it needs, or else says what no switch can fix.
    fn fix(&self, plugin: Candidate<'_>, closure: &[Candidate<'_>]) -> Fix {
        let off: Vec<_> = closure
            .iter()
            .filter(|member| !self.is_enabled(**member))
            .map(|member| (member.id(), version(*member)))
            .collect();
        let ids = off.iter().map(|(id, _)| *id).collect::<Vec<_>>().join(", ");
        let switching = (!off.is_empty()).then(|| format!("switch on {ids} in this channel"));
        let proven = switching.clone().zip(self.state.enablement.as_ref()).and_then(|(description, file)| {
            self.proven(plugin.id(), description, Edited::Other(file), self.state.enabling(off.iter().copied()))
        });
        proven.unwrap_or_else(|| {
            let steps = closure.iter().flat_map(|member| {
                let upgrade = (self.verdict(*member) == Verdict::Incompatible).then(|| {
                    let least = member.manifest().map_or("", |summary| &summary.min_app_version);
                    format!("use Channek {least} or later, and name its version in PLUGPLAN_CHANNEK_VERSION")
                });
                let is_unmet = |(id, range): &(&str, &str)| {
                    !self.catalog.plugin(id).is_some_and(|needed| satisfies(needed, range))
                };
                upgrade
                    .into_iter()
                    .chain(needs(*member).filter(is_unmet).map(|(id, range)| format!("install {id} {range}")))
            });
            let looping = closure.iter().find(|member| self.resolution().graph.is_in_cycle(member.number));
            let untangling = looping.map(|member| format!("break the cycle of dependencies through {}", member.id()));
            Fix::by_hand(switching.into_iter().chain(steps).chain(untangling).collect::<Vec<_>>().join("; and "))
        })
    }

    fn caveats(&self, plugin: Candidate<'_>, name: &str) -> Vec<String> {
        let is_privileged = plugin.manifest().is_some_and(|summary| owned::<Tier>(&summary.tier) == Tier::Privileged);
        let is_provided = self.catalog.declaring(Posted::Provided as u8, name).next().is_some();
        let caveats = [
            (plugin.scope() == Scope::Workspace, "It loads only once the channel is trusted, which no file shows."),
            (
                is_privileged && plugin.scope() != Scope::Builtin,
                "As a privileged plugin it needs approval in the app, which no file shows.",
            ),
            (
                plugin.scope() == Scope::User && self.site.channel.is_none(),
                "With no channel it counts as enabled; name one with --workspace.",
            ),
            (
                is_provided || Self::declares(plugin, name) == Some(NameKind::Provider),
                "`plugplan capabilities` says which providers can be called.",
            ),
        ];
        caveats.into_iter().filter(|(applies, _)| *applies).map(|(_, caveat)| caveat.to_owned()).collect()
    }

    fn dropped(plugin: Candidate<'_>, examined: &Examined) -> Vec<Cause> {
        let faults = lints::without_effect(&examined.manifest);
        located(faults, &Self::manifest_path(plugin), &examined.bytes, plugin.id())
            .into_iter()
            .map(Cause::from)
            .collect()
    }

    fn shown(&self, plugin: Candidate<'_>) -> Result<ShowAnswer> {
        let examined = self.reread(plugin)?;
        let (manifest, written) = (&examined.manifest, &examined.manifest.0);
        let ranges = |field| {
            written[field].members().map(|(id, range)| format!("{id} {}", range.as_str().unwrap_or_default())).collect()
        };
        let params = Params::merged(manifest, &self.state);
        let settings = params.iter().map(|param| {
            let layer = param.merged().map_or("no value", |(layer, _)| layer.label());
            format!("{} ({layer})", param.setting.key())
        });
        let providers =
            manifest.contributions(PROVIDERS).map(|provider| format!("{} ({})", provider.id(), provider.invoke_kind()));
        let own = [
            ("trust", written["trust"].clone()),
            ("minAppVersion", written["minAppVersion"].clone()),
            ("permissions", written["permissions"].clone()),
            ("activation", written["activation"].clone()),
            ("dependencies", ranges("dependencies")),
            ("optionalDependencies", ranges("optionalDependencies")),
            ("readiness", self.plugin_readiness(plugin, &ProbeResults::new())?.readiness.label().into()),
            ("settings", settings.collect()),
            (PROVIDERS, providers.collect()),
        ];
        let contributed = written["contributes"].members().filter(|(key, _)| *key != PROVIDERS).map(|(key, _)| {
            (key, manifest.contributions(key).map(|item| item.id()).filter(|id| !id.is_empty()).collect())
        });
        let entry = ["main", "sandbox"].into_iter().find_map(|name| written["entries"][name].as_str());
        Ok(ShowAnswer {
            registers: None,
            plugin: self.listed(plugin),
            name: written["name"].text().map(str::to_owned),
            description: written["description"].text().map(str::to_owned),
            manifest_path: Some(paths::text(&Self::manifest_path(plugin))),
            entry: entry.map(|entry| paths::text(&paths::resolve(plugin.real(), entry))),
            declares: filled(own.into_iter().chain(contributed)),
            dropped: Self::dropped(plugin, &examined),
        })
    }
}
