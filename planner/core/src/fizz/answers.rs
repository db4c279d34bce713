//! Fizz's side of the protocol.

use std::path::PathBuf;

use plugplan_registry::fizz::{Candidate, Catalog, MANIFEST_FILE, Manifest, RULES};
use plugplan_registry::json::Lenient;
use plugplan_registry::paths;
use plugplan_registry::scoped::{Scope, located};
use serde_json::{Value, json};

use super::installation::Scan;
use super::observe::observe;
use super::{Context, Installation};
use crate::planner::Hosted;
use crate::protocol::*;
use crate::roster::{Edited, Roster, Standing, by_hand, filled, keyed, narrowed};
use crate::{Diagnostic, Error, Host, Options, Result};

impl Hosted for Installation {
    fn info(&self) -> HostInfo {
        HostInfo { name: Host::Fizz, version: None, rules: RULES.to_owned(), note: None }
    }

    fn answer(&self, request: &Request) -> Result<Answer> {
        Ok(match request {
            Request::List => Answer::List(ListAnswer {
                plugins: self.discovered(Scan::Project).map(|plugin| self.listed(plugin)).collect(),
                diagnostics: self.diagnostics(),
            }),
            Request::Plan(request) => Answer::Plan(self.plan(request)?),
            Request::Why(request) => Answer::Why(self.why(request).into()),
            Request::Show(request) => Answer::Show(self.show(&request.name)?.into()),
            Request::Check(request) => Answer::Check(self.check(request)?),
            Request::Index => Answer::Index(self.index_answer()),
            Request::Surfaces(request) => Answer::Surfaces(self.surfaces(request)?),
            Request::Fingerprint(request) => Answer::Fingerprint(self.fingerprint(request)?),
            Request::Packages => Answer::Packages(self.packages()),
            _ => return Err(Error::bad_request("Fizz has no such request")),
        })
    }

    fn outcome(&self) -> Result<Outcome> {
        Ok(self.outcome_of_all())
    }

    fn config(&self) -> Value {
        self.state.document.value.clone()
    }

    fn inputs(&self) -> Vec<PathBuf> {
        let overrides = self.overrides.iter().map(|file| &file.path).filter(|path| !path.as_os_str().is_empty());
        let own = overrides.chain(&self.site.probed).chain([&self.state.document.path]);
        self.catalog.inputs().chain(own.cloned()).collect()
    }
}

impl Roster for Installation {
    type Manifest = Manifest;
    const MANIFEST_FILE: &str = MANIFEST_FILE;

    fn reopen(options: &Options) -> Result<Self> {
        Self::open(options)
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

    fn standing(&self, plugin: Candidate<'_>) -> Standing {
        let enabled = self.is_enabled(plugin);
        let is_global = plugin.scope() != Scope::Workspace;
        let (state, code) = match () {
            _ if enabled && is_global && self.failure(Scan::Global).is_none() => (State::Starts, self.reason(plugin)),
            _ if self.failure(Scan::Project).is_some() => (State::Blocked, "discovery-failed"),
            _ if enabled => (State::OnDemand, self.reason(plugin)),
            _ if !self.is_listed_off(plugin) => (State::Disabled, "disabled-in-plugins-yml"),
            _ if is_global => (State::Disabled, "disabled-globally"),
            _ => (State::Disabled, "disabled-in-project"),
        };
        Standing { enabled, state, code }
    }

    fn cause(&self, plugin: Candidate<'_>) -> Cause {
        let Standing { state, code, .. } = self.standing(plugin);
        let in_folder = |message| Cause::new(code, message).at(plugin.path(), None);
        match (state, self.failure(Scan::Project)) {
            (State::Starts, _) => in_folder("nothing switches it off, so Fizz mounts it at startup to collect models"),
            (State::OnDemand, _) => in_folder("nothing switches it off, so the project's contexts are offered it"),
            (State::Blocked, Some(fault)) => Cause { code: code.to_owned(), ..fault.clone().into() },
            _ => self.off_switches(plugin).into_iter().next().unwrap_or_default(),
        }
    }

    fn reasons(&self, plugin: Candidate<'_>) -> Vec<&'static str> {
        Vec::from_iter((self.standing(plugin).state == State::Starts).then(|| self.reason(plugin)))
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
        self.failures().cloned().collect()
    }

    fn declares(plugin: Candidate<'_>, name: &str) -> Option<&'static str> {
        let manifest = plugin.manifest()?;
        let surface = name.strip_prefix(plugin.id()).and_then(|rest| rest.strip_prefix(":view:")).unwrap_or(name);
        (manifest.surfaces.iter().any(|declared| declared.id == surface).then_some("surface")).or(manifest
            .dependencies
            .iter()
            .any(|package| package.0 == name)
            .then_some("package"))
    }

    fn deepen(&self, plugin: Candidate<'_>, brief: bool, answer: &mut WhyAnswer) {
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
            answer.caveats.push(format!("This project's contexts get no plugin until {} is mended.", fault.path));
        }
        if answer.state < State::Disabled {
            answer
                .caveats
                .push("An `inject` list in its code may defer it; `plan --observed` takes those in.".to_owned());
        }
    }
}

impl Installation {
    /// Why a context is offered the plugin.
    fn reason(&self, plugin: Candidate<'_>) -> &'static str {
        match self.override_of(plugin) {
            Some(_) => "configured-in-plugins-yml",
            None => "enabled-by-default",
        }
    }

    fn plan(&self, request: &PlanRequest) -> Result<PlanAnswer> {
        let context = match &request.trigger {
            Trigger::Context { context } => Context::named(context)?,
            Trigger::Startup => Context::Models,
            other => {
                let error = Error::bad_request(format!("Fizz has no trigger `{}`", other.words().0));
                return Err(error.with_help("its events are contexts, as in `plan context turn`"));
            }
        };
        let offered = self.offered(context, request.observed.as_ref().is_some_and(|observed| observed.remote));
        let entries = offered.iter().map(|&plugin| PlanEntry {
            plugin_id: plugin.id().to_owned(),
            origin: plugin.scope().label(),
            reasons: [if self.is_enabled(plugin) { self.reason(plugin) } else { "inspected-while-disabled" }]
                .into_iter()
                .chain(plugin.hidden_by().map(|_| "project-copy-not-scanned"))
                .collect(),
            evidence: Vec::new(),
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
                Scope::Workspace => Cause::new("disabled-in-project", "it is switched off for this project"),
                _ => Cause::new("disabled-globally", "it is switched off in Fizz's global settings"),
            };
            Some(keyed(cause, &self.state.document, &pointer))
        });
        let written = self.override_of(plugin).filter(|(_, entry)| !entry.enabled).map(|(number, _)| {
            let file = &self.overrides[plugin.root()];
            Cause::new("disabled-in-plugins-yml", "its entry has `enabled: false`")
                .at(&file.path, file.position(number))
        });
        listed.into_iter().chain(written).collect()
    }

    fn fix(&self, plugin: Candidate<'_>, switches: &[Cause]) -> Option<Fix> {
        let mending = self.failure(Scan::Project).map(|fault| format!("mend {}", fault.path));
        let steps = switches.iter().map(|switch| match &switch.key {
            Some(key) => format!("take `{}` out of {}", plugin.id(), key.rsplit_once('.').map_or("", |(list, _)| list)),
            None => {
                format!("delete `enabled: false` from its entry in {}", self.overrides[plugin.root()].path.display())
            }
        });
        let steps: Vec<_> = mending.into_iter().chain(steps).collect();
        let description = Some(steps.join("; and ")).filter(|description| !description.is_empty())?;
        let proven =
            self.disabled_list(plugin).filter(|_| steps.len() == 1 && self.is_listed_off(plugin)).and_then(|list| {
                let remove = |at| json!({"op": "remove", "path": format!("{}/{at}", list.pointer)});
                let operations = list.positions(plugin.id()).iter().rev().map(remove).collect();
                self.proven(plugin.id(), description.clone(), Edited::Config(&self.state.document), operations)
            });
        proven.or(Some(by_hand(description)))
    }

    fn dropped(plugin: Candidate<'_>, bytes: &[u8], written: &Value) -> Vec<Cause> {
        let faults = super::check::ignored_values(written);
        let located = located(faults, &Self::manifest_path(plugin), bytes, plugin.id());
        located.into_iter().map(Cause::from).collect()
    }

    fn show(&self, name: &str) -> Result<ShowAnswer> {
        let plugin = self.admitted_plugin(name)?;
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
