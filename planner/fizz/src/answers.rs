//! Fizz's side of the protocol.

use std::path::PathBuf;

use plugplan_codes::{Code, Diagnostic, Error, Result};
use plugplan_fizz_reader::{Candidate, Catalog, MANIFEST_FILE, Manifest, RULES};
use plugplan_host::scoped::{Edited, PluginStatus, ScopedHost, filled, keyed, narrowed};
use plugplan_options::{Host, Options};
use plugplan_protocol::*;
use plugplan_scoped::{Scope, located};
use plugplan_text::json::Lenient;
use plugplan_text::paths;
use serde_json::{Value, json};

use super::installation::Scan;
use super::observe::observe;
use super::{Context, Installation};

impl ScopedHost for Installation {
    type Manifest = Manifest;
    const MANIFEST_FILE: &str = MANIFEST_FILE;

    fn reopen(options: &Options) -> Result<Self> {
        Self::open(options)
    }

    fn host_info(&self) -> HostInfo {
        HostInfo { name: Host::Fizz, version: None, rules: RULES.to_owned(), learnt: false, note: None, service: None }
    }

    fn settings_files(&self) -> Vec<PathBuf> {
        let overrides = self.overrides.iter().map(|file| &file.path).filter(|path| !path.as_os_str().is_empty());
        overrides.chain(&self.site.probed).chain([&self.state.document.path]).cloned().collect()
    }

    fn listed_plugins(&self) -> Vec<Candidate<'_>> {
        self.discovered(Scan::Project).collect()
    }

    fn failures(&self) -> Vec<Diagnostic> {
        self.faults()
    }

    fn plan_answer(&self, request: &PlanRequest) -> Result<PlanAnswer> {
        self.offered_for(request)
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
        let enabled = self.is_enabled(plugin);
        let is_global = plugin.scope() != Scope::Workspace;
        let (state, code) = if enabled && is_global && self.failure(Scan::Global).is_none() {
            (State::Starts, self.reason(plugin))
        } else if self.failure(Scan::Project).is_some() {
            (State::Blocked, Code::DiscoveryFailed)
        } else if enabled {
            (State::OnDemand, self.reason(plugin))
        } else if !self.is_listed_off(plugin) {
            (State::Disabled, Code::DisabledInPluginsYml)
        } else if is_global {
            (State::Disabled, Code::DisabledGlobally)
        } else {
            (State::Disabled, Code::DisabledInProject)
        };
        PluginStatus { enabled, state, code }
    }

    fn cause(&self, plugin: Candidate<'_>) -> Cause {
        let PluginStatus { state, code, .. } = self.status(plugin);
        let in_folder = |message| Cause::new(code, message).at(plugin.path(), None);
        match (state, self.failure(Scan::Project)) {
            (State::Starts, _) => in_folder("nothing switches it off, so Fizz mounts it at startup to collect models"),
            (State::OnDemand, _) => in_folder("nothing switches it off, so the project's contexts are offered it"),
            (State::Blocked, Some(fault)) => Cause { code, ..fault.clone().into() },
            _ => self.off_switches(plugin).into_iter().next().unwrap_or_default(),
        }
    }

    fn reasons(&self, plugin: Candidate<'_>) -> Vec<Code> {
        Vec::from_iter((self.status(plugin).state == State::Starts).then(|| self.reason(plugin)))
    }

    fn events(&self, plugin: Candidate<'_>) -> Vec<Event> {
        let is_offered = |context: &Context| match context {
            Context::Models => plugin.scope() != Scope::Workspace && self.failure(Scan::Global).is_none(),
            Context::InspectGlobal => false,
            _ => self.failure(Scan::Project).is_none(),
        };
        let event = |context: Context| Event { kind: "context".to_owned(), key: context.label().to_owned() };
        Context::ALL.into_iter().filter(is_offered).map(event).collect()
    }

    fn provider_ids(&self, _: Candidate<'_>) -> Vec<String> {
        Vec::new()
    }

    fn faults(&self) -> Vec<Diagnostic> {
        self.failures.iter().map(|(_, fault)| fault.clone()).collect()
    }

    fn declares(plugin: Candidate<'_>, name: &str) -> Option<NameKind> {
        let manifest = plugin.manifest()?;
        let surface = name.strip_prefix(plugin.id()).and_then(|rest| rest.strip_prefix(":view:")).unwrap_or(name);
        (manifest.surfaces.iter().any(|declared| declared.id == surface).then_some(NameKind::Surface)).or(manifest
            .dependencies
            .iter()
            .any(|package| package.0 == name)
            .then_some(NameKind::Package))
    }

    fn add_details(&self, plugin: Candidate<'_>, brief: bool, answer: &mut WhyAnswer) {
        answer.dropped =
            self.reread(plugin).map(|(_, bytes, value)| Self::dropped(plugin, &bytes, &value)).unwrap_or_default();
        let switches = self.off_switches(plugin);
        answer.chain.extend(switches.iter().filter(|switch| **switch != answer.cause).cloned());
        answer.fixes.extend((!brief).then(|| self.fix(plugin, &switches)).flatten());
        let other = self.global_copy(plugin.id()).filter(|copy| copy.number != plugin.number);
        answer.caveats.extend(other.map(|copy| {
            format!(
                "Models and the global settings page scan without the project, so they use {}.",
                copy.path().display()
            )
        }));
        if let Some(fault) = self.failure(Scan::Project).filter(|_| answer.state == State::Starts) {
            answer.caveats.push(format!("This project's contexts get no plugin until {} is fixed.", fault.path));
        }
        if answer.state.is_on() {
            answer
                .caveats
                .push("An `inject` list in its code may defer it; `plan --observed` takes those in.".to_owned());
        }
    }
}

impl Installation {
    /// Why a context is offered the plugin.
    fn reason(&self, plugin: Candidate<'_>) -> Code {
        match self.override_of(plugin) {
            Some(_) => Code::ConfiguredInPluginsYml,
            None => Code::EnabledByDefault,
        }
    }

    fn offered_for(&self, request: &PlanRequest) -> Result<PlanAnswer> {
        let context = match &request.trigger {
            Trigger::Context { context } => Context::named(context)?,
            Trigger::Startup => Context::Models,
            other => {
                let error = Error::bad_request(format!("Fizz has no trigger `{}`", other.words().0));
                return Err(error.with_help("its events are contexts, as in `plan context turn`"));
            }
        };
        let offered = self.offered(context, request.observed.as_ref().is_some_and(|observed| observed.remote));
        let entries = offered.iter().map(|&plugin| {
            let mut reasons =
                vec![if self.is_enabled(plugin) { self.reason(plugin) } else { Code::InspectedWhileDisabled }];
            if plugin.hidden_by().is_some() {
                reasons.push(Code::ProjectCopyNotScanned);
            }
            PlanEntry::new(plugin.id(), plugin.scope().label(), reasons)
        });
        let ids = offered.iter().map(|plugin| plugin.id());
        let observed = request.observed.as_ref().map(|facts| observe(context, ids, facts, self.site.project.is_some()));
        Ok(PlanAnswer { observed, ..narrowed(request, entries)? })
    }

    /// Each switch that keeps the plugin off. Neither can override the other.
    fn off_switches(&self, plugin: Candidate<'_>) -> Vec<Cause> {
        let listed = self.disabled_list(plugin).and_then(|list| {
            let pointer = format!("{}/{}", list.pointer, list.positions(plugin.id()).first()?);
            let cause = match plugin.scope() {
                Scope::Workspace => Cause::new(Code::DisabledInProject, "it is switched off for this project"),
                _ => Cause::new(Code::DisabledGlobally, "it is switched off in Fizz's global settings"),
            };
            Some(keyed(cause, &self.state.document, &pointer))
        });
        let written = self.override_of(plugin).filter(|(_, entry)| !entry.enabled).map(|(number, _)| {
            let file = &self.overrides[plugin.root()];
            Cause::new(Code::DisabledInPluginsYml, "its entry has `enabled: false`")
                .at(&file.path, file.position(number))
        });
        listed.into_iter().chain(written).collect()
    }

    fn fix(&self, plugin: Candidate<'_>, switches: &[Cause]) -> Option<Fix> {
        let fixing = self.failure(Scan::Project).map(|fault| format!("fix {}", fault.path));
        let steps = switches.iter().map(|switch| match &switch.key {
            Some(key) => format!("take `{}` out of {}", plugin.id(), key.rsplit_once('.').map_or("", |(list, _)| list)),
            None => {
                format!("delete `enabled: false` from its entry in {}", self.overrides[plugin.root()].path.display())
            }
        });
        let steps: Vec<_> = fixing.into_iter().chain(steps).collect();
        let description = Some(steps.join("; and ")).filter(|description| !description.is_empty())?;
        let proven =
            self.disabled_list(plugin).filter(|_| steps.len() == 1 && self.is_listed_off(plugin)).and_then(|list| {
                let remove = |at| json!({"op": "remove", "path": format!("{}/{at}", list.pointer)});
                let operations = list.positions(plugin.id()).iter().rev().map(remove).collect();
                self.proven(plugin.id(), description.clone(), Edited::Config(&self.state.document), operations)
            });
        proven.or(Some(Fix::by_hand(description)))
    }

    fn dropped(plugin: Candidate<'_>, bytes: &[u8], written: &Value) -> Vec<Cause> {
        let faults = super::check::ignored_values(written);
        let located = located(faults, &Self::manifest_path(plugin), bytes, plugin.id());
        located.into_iter().map(Cause::from).collect()
    }

    fn shown(&self, plugin: Candidate<'_>) -> Result<ShowAnswer> {
        let (manifest, bytes, written) = self.reread(plugin)?;
        let surfaces = manifest.surfaces.iter().map(|surface| match surface.order {
            Some(order) => format!("{} (order {})", surface.id, order as i64),
            None => surface.id.clone(),
        });
        let config = self.override_of(plugin).and_then(|(_, entry)| entry.config.as_ref());
        let declared = [
            ("author", Value::from(manifest.author)),
            ("icon", manifest.icon.map(|icon| format!("{} bytes", icon.len())).into()),
            ("client.entry", manifest.client_entry.into()),
            ("client.surfaces", surfaces.collect()),
            ("dependencies", manifest.dependencies.iter().map(|(name, range)| format!("{name}@{range}")).collect()),
            ("engines.fizz", manifest.engine.into()),
            ("plugins.yml config keys", config.into_iter().flat_map(Value::members).map(|(key, _)| key).collect()),
        ];
        Ok(ShowAnswer {
            registers: None,
            plugin: self.listed(plugin),
            name: Some(manifest.name),
            description: manifest.description,
            manifest_path: Some(paths::text(&Self::manifest_path(plugin))),
            entry: Some(paths::text(&plugin.real().join(manifest.entry))),
            declares: filled(declared),
            dropped: Self::dropped(plugin, &bytes, &written),
        })
    }
}
