//! OpenClaw's side of the protocol.

use std::cmp::Ordering;
use std::hash::Hash;
use std::path::PathBuf;

use plugplan_registry::json::{self, Lenient, Shape, Syntax};
use plugplan_registry::openclaw::release::RELEASE;
use plugplan_registry::openclaw::{Field, Origin, Plugin, version};
use plugplan_registry::{paths, text};
use serde_json::{Map, Value};
use xxhash_rust::xxh3::Xxh3Default;

use super::config_paths::{ConfigPaths, path_segments};
use super::evaluation::PROVIDER_CONTRACTS;
use super::explain::Explainer;
use super::tools::ToolJudge;
use super::why::Subject;
use super::{Entry, Installation, TriggerKind, TriggerOptions};
use crate::planner::Hosted;
use crate::protocol::*;
use crate::{Diagnostic, Error, Host, Result};

impl Hosted for Installation {
    fn info(&self) -> HostInfo {
        let version = self.site.host.as_ref().map(|host| host.version.clone());
        let note = version.as_deref().and_then(|version| match version::compared_to_rules(version) {
            Some(Ordering::Equal) => None,
            Some(Ordering::Greater) => Some(format!(
                "OpenClaw {version} is planned with the rules of {RELEASE} and the later changes that its docs describe"
            )),
            _ => Some(format!(
                "OpenClaw {version} is planned with the rules of {RELEASE}, which may differ from its own"
            )),
        });
        HostInfo { name: Host::OpenClaw, version, rules: RELEASE.to_owned(), note }
    }

    fn answer(&self, request: &Request) -> Result<Answer> {
        Ok(match request {
            Request::List => Answer::List(self.list()),
            Request::Plan(request) => Answer::Plan(self.plan(request)?),
            Request::Tools(request) => Answer::Tools(self.tools_answer(request)?),
            Request::Owners(request) => Answer::Owners(self.explain(|explainer| explainer.owners(request))?),
            Request::Why(request) => Answer::Why(self.explain(|explainer| explainer.why(request))?.into()),
            Request::Show(request) => Answer::Show(self.explain(|explainer| explainer.show(&request.name))?.into()),
            Request::Check(request) => Answer::Check(self.check(request)?),
            Request::Allowlist(request) => Answer::Allowlist(self.allowlist(request)?),
            Request::Index => Answer::Index(IndexAnswer {
                opening: self.catalog.opening().clone(),
                plugins: self.catalog.len(),
                rejected: self.catalog.rejected().count(),
            }),
            _ => return Err(Error::bad_request("OpenClaw has no such request")),
        })
    }

    fn outcome(&self) -> Result<Outcome> {
        self.explain(|explainer| explainer.outcome())
    }

    fn outcome_digest(&self) -> Result<u64> {
        self.explain(|explainer| explainer.outcome_digest())
    }

    fn config(&self) -> Value {
        self.config.value.clone()
    }

    fn inputs(&self) -> Vec<PathBuf> {
        self.input_paths()
    }
}

fn plan_entry(entry: Entry<'_>) -> PlanEntry {
    PlanEntry {
        plugin_id: entry.plugin.id().to_owned(),
        origin: entry.plugin.origin().label(),
        reasons: entry.reasons.labels(),
        evidence: Vec::new(),
    }
}

impl Installation {
    /// Answers `show` for every admitted plugin, from one evaluation.
    pub fn show_all(&self) -> Result<Vec<ShowAnswer>> {
        self.explain(|explainer| self.plugins().map(|plugin| explainer.show(plugin.id())).collect())
    }

    fn list(&self) -> ListAnswer {
        let plugins = self.explain(|explainer| self.plugins().map(|plugin| explainer.listed_plugin(plugin)).collect());
        ListAnswer { plugins, diagnostics: self.diagnostics() }
    }

    fn plan(&self, request: &PlanRequest) -> Result<PlanAnswer> {
        let options = TriggerOptions {
            origin: request.origin,
            only_plugin_ids: request.only_plugin_ids.as_deref(),
            require_explicit_manifest_owner_trust: request.require_explicit_manifest_owner_trust,
            allow_restrictive_allowlist_bypass: request.allow_restrictive_allowlist_bypass,
        };
        let (kind, key) = match &request.trigger {
            Trigger::Startup => return Ok(self.startup_answer(&options)),
            Trigger::ConfigPath { path } => {
                return Ok(self.config_path_answer(path.as_deref().unwrap_or_default(), &options));
            }
            Trigger::Provider { provider } => (TriggerKind::Provider, provider),
            Trigger::Command { command } => (TriggerKind::Command, command),
            Trigger::Channel { channel } => (TriggerKind::Channel, channel),
            Trigger::Route { route } => (TriggerKind::Route, route),
            Trigger::AgentHarness { runtime } => (TriggerKind::AgentHarness, runtime),
            Trigger::Capability { capability }
                if matches!(&*text::fold(capability), "provider" | "channel" | "tool" | "hook") =>
            {
                (TriggerKind::Capability, capability)
            }
            Trigger::Capability { .. } => {
                return Err(Error::bad_request("a capability is provider, channel, tool or hook"));
            }
            other => return Err(Error::bad_request(format!("OpenClaw has no trigger `{}`", other.words().0))),
        };
        let entries = |kind| self.trigger_with(kind, key, options).map(plan_entry);
        let fallbacks = matches!(kind, TriggerKind::Provider | TriggerKind::AgentHarness)
            .then(|| entries(TriggerKind::CliBackend).collect());
        Ok(PlanAnswer { fallbacks, ..entries(kind).collect() })
    }

    fn startup_answer(&self, options: &TriggerOptions<'_>) -> PlanAnswer {
        self.explain(|explainer| {
            let auto_enabled = explainer.evaluation.auto_enabled().into_iter().map(str::to_owned).collect();
            let entries = explainer.startup.entries().filter(|entry| options.selects(entry.plugin));
            PlanAnswer {
                auto_enabled: Some(auto_enabled),
                ..entries.map(|entry| explainer.startup_entry(entry)).collect()
            }
        })
    }

    fn config_path_answer(&self, path: &str, options: &TriggerOptions<'_>) -> PlanAnswer {
        let paths = ConfigPaths::of(&self.config.value);
        let concerns_path = |pattern: &str| {
            path_segments(pattern)
                .zip(path_segments(path))
                .all(|(own, asked)| own == asked || own == "*" || asked == "*")
                && paths.find(pattern).is_some()
        };
        let is_wanted = |entry: &Entry<'_>| {
            entry.reasons.contains(Reason::ConfigPathHint)
                && options.selects(entry.plugin)
                && entry.plugin.values(Field::OnConfigPaths).any(concerns_path)
        };
        let mut reasons = Reasons::default();
        reasons.insert(Reason::ConfigPathHint);
        self.explain(|explainer| {
            explainer
                .startup
                .entries()
                .filter(is_wanted)
                .map(|entry| explainer.startup_entry(Entry { reasons, ..entry }))
                .collect()
        })
    }
}

impl<'a> Explainer<'a, '_> {
    fn startup_entry(&self, entry: Entry<'a>) -> PlanEntry {
        PlanEntry {
            evidence: entry.reasons.iter().map(|reason| self.evidence(entry.plugin, reason)).collect(),
            ..plan_entry(entry)
        }
    }

    fn listed_plugin(&self, plugin: Plugin<'a>) -> ListedPlugin {
        let (state, ground) = self.state(plugin);
        ListedPlugin {
            id: plugin.id().to_owned(),
            origin: plugin.origin().label(),
            root_dir: paths::text(plugin.root()),
            enabled: self.installation.is_enabled(plugin),
            version: plugin.version().map(str::to_owned),
            state,
            reason: ground.code(),
        }
    }

    fn show(&self, name: &str) -> Result<ShowAnswer> {
        let Subject::Plugin { plugin, .. } = self.subject(name, None)? else {
            let error = Error::new("unknown-plugin", format!("no admitted plugin goes by `{name}`"));
            return Err(error
                .with_help("`plugplan why` with the same name says whether one is blocked, and lists near matches"));
        };
        const SHAPE: Shape = Shape::Only(&[("name", Shape::All), ("description", Shape::All)]);
        let source = self.installation.manifest_source(plugin);
        let written =
            source.and_then(|(_, bytes)| json::parse_part(&bytes, Syntax::Json5, &SHAPE).ok()).unwrap_or_default();
        let manifest = plugin.manifest();
        let kinds = [("memory", manifest.is_memory), ("context-engine", manifest.is_context_engine)];
        let mut declares = Map::new();
        declares.extend(plugin.folder().bundle.as_deref().map(|format| ("bundle".into(), format.into())));
        declares.extend(manifest.enabled_by_default.then(|| ("enabledByDefault".into(), true.into())));
        declares.extend(manifest.on_startup.as_ref().map(|flag| ("activation.onStartup".into(), (*flag).into())));
        let kinds = kinds.into_iter().filter(|(_, is_of_kind)| *is_of_kind).map(|(kind, _)| ("kind", kind));
        let lists = manifest
            .declared()
            .filter(|(field, _)| *field < Field::SlashCommands)
            .map(|(field, value)| (field.path(), value));
        for (path, value) in kinds.chain(lists) {
            declares
                .entry(path)
                .or_insert_with(|| Value::Array(Vec::new()))
                .as_array_mut()
                .into_iter()
                .for_each(|list| list.push(value.into()));
        }
        Ok(ShowAnswer {
            plugin: self.listed_plugin(plugin),
            name: written["name"].text().map(str::to_owned),
            description: written["description"].text().map(str::to_owned),
            manifest_path: plugin.manifest_path().map(|path| paths::text(&path)),
            entry: plugin.source().map(str::to_owned),
            declares,
            dropped: self.dropped(plugin),
        })
    }

    /// A login turns a tool from unknown to usable, and an outcome counts both, so the auth store is not read.
    fn judge_without_logins(&self) -> Result<ToolJudge<'a, '_>> {
        ToolJudge::new(self, None, Some(&[]))
    }

    fn outcome_digest(&self) -> Result<u64> {
        let (catalog, judge) = (self.evaluation.catalog, self.judge_without_logins()?);
        let mut digest = Xxh3Default::new();
        for plugin in catalog.plugins() {
            let (state, ground) = self.state(plugin);
            let reasons = if state == State::Starts {
                self.startup.decide(plugin).unwrap_or_default()
            } else {
                Reasons::default()
            };
            (plugin.id(), plugin.version(), plugin.origin(), state, ground.code(), reasons).hash(&mut digest);
            if state != State::Disabled {
                plugin.manifest().declared().for_each(|declared| declared.hash(&mut digest));
                plugin
                    .manifest()
                    .tools
                    .iter()
                    .for_each(|tool| (judge.verdict(plugin, tool).usable() == Usable::No).hash(&mut digest));
            }
        }
        catalog.rejected().for_each(|(rejected, _)| {
            (rejected.cause.plugin_id.as_deref(), rejected.cause.code.as_str()).hash(&mut digest)
        });
        Ok(digest.digest())
    }

    fn outcome(&self) -> Result<Outcome> {
        let (catalog, judge) = (self.evaluation.catalog, self.judge_without_logins()?);
        let mut plugins: Vec<_> = catalog.plugins().map(|plugin| self.plugin_outcome(plugin, &judge)).collect();
        let mut seen = foldhash::HashSet::default();
        for (rejected, folder) in catalog.rejected() {
            let Diagnostic { code, message, plugin_id, .. } = (&rejected.cause).into();
            let Some(id) = plugin_id.filter(|id| catalog.with_id(id).is_none() && seen.insert(id.clone())) else {
                continue;
            };
            let (version, origin) = (
                folder.package.version.as_deref().map(str::to_owned),
                Origin::from(&rejected.origin).label().to_owned(),
            );
            plugins.push(PluginOutcome {
                id,
                version,
                origin,
                state: State::Blocked,
                code,
                message,
                ..PluginOutcome::default()
            });
        }
        Ok(Outcome { plugins })
    }

    fn plugin_outcome(&self, plugin: Plugin<'a>, judge: &ToolJudge<'a, '_>) -> PluginOutcome {
        let (state, ground) = self.state(plugin);
        let Cause { code, message, .. } = self.cause(plugin, ground);
        let reasons = self.startup.decide(plugin).unwrap_or_default();
        let names = |holds: bool, fields: &dyn Fn(Field) -> bool| {
            let declared =
                plugin.manifest().declared().filter(|(field, _)| holds && fields(*field)).map(|(_, name)| name);
            declared.collect::<indexmap::IndexSet<_>>().into_iter().map(str::to_owned).collect()
        };
        let tools = plugin.manifest().tools.iter().filter(|tool| judge.verdict(plugin, tool).usable() != Usable::No);
        PluginOutcome {
            id: plugin.id().to_owned(),
            version: plugin.version().map(str::to_owned),
            origin: plugin.origin().label().to_owned(),
            state,
            code,
            message,
            reasons: reasons.iter().map(|reason| reason.label().to_owned()).collect(),
            keys: reasons.iter().filter_map(|reason| self.evidence(plugin, reason).key).collect(),
            events: if state == State::Disabled { Vec::new() } else { self.events(plugin) },
            channels: names(reasons.contains(Reason::ConfiguredChannel), &|field| field == Field::Channels),
            providers: names(state != State::Disabled, &|field| {
                matches!(field, Field::Providers | Field::CliBackends) || PROVIDER_CONTRACTS.has(field)
            }),
            tools: tools.map(|tool| tool.name.to_string()).collect(),
        }
    }
}
