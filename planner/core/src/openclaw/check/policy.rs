//! The lints for what the config says about plugins. No message quotes a value other than an id.

use foldhash::HashSet;
use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::Plugin;
use plugplan_registry::openclaw::config::dotted;
use plugplan_registry::openclaw::release::{DEFAULT_CONTEXT_ENGINE, RETIRED_PLUGIN_IDS};
use plugplan_registry::{paths, text};
use serde_json::{Value, json};

use super::is_inert;
use crate::openclaw::explain::{Explainer, Ground};
use crate::openclaw::policy::{Marks, Meaning, Verdict, View};
use crate::openclaw::why::Subject;
use crate::protocol::{Cause, DependencyStatus, Reason, State, WhyRequest};
use crate::{Diagnostic, Level};

/// Working out what a name really is takes a pass over all plugins.
const MAX_NAMES_TRACED: usize = 50;

impl<'a> Explainer<'a, '_> {
    pub(super) fn policy_findings(&self) -> Vec<Diagnostic> {
        let mut findings = self.unknown_names();
        findings.extend(self.slot_findings());
        findings.extend(self.unset_variables());
        findings.extend(self.evaluation.catalog.plugins().filter_map(|plugin| self.unmet_wish(plugin)));
        findings.extend(self.dependency_findings());
        findings
    }

    /// A warning at a value that is borrowed from the config. The message begins with its key.
    pub(super) fn warning_at(&self, code: &str, value: &Value, problem: &str) -> Diagnostic {
        self.warning_at_pointer(code, &self.locator.pointer_of(value), problem)
    }

    fn warning_at_pointer(&self, code: &str, pointer: &str, problem: &str) -> Diagnostic {
        let place = self.locator.place(pointer);
        Diagnostic::warning(code, place.path, format!("{}: {problem}", dotted(pointer))).at(place.position)
    }

    fn unknown_names(&self) -> Vec<Diagnostic> {
        let (catalog, policy) = (self.evaluation.catalog, &self.evaluation.policy);
        let lists = ["allow", "deny"].into_iter().flat_map(|list| policy.block[list].items());
        // An entry that only switches a plugin off is what uninstalling leaves behind.
        let entries = policy.entries.iter().filter(|entry| *entry.value != json!({"enabled": false}));
        let named = lists.filter_map(|at| Some((at.text()?, at))).chain(entries.map(|entry| (entry.key, entry.value)));
        let blocked: HashSet<_> = catalog
            .rejected()
            .filter_map(|(rejected, _)| rejected.cause.plugin_id.as_deref())
            .map(text::fold)
            .collect();
        let unknown = named.filter(|(name, _)| {
            Meaning::of(name, catalog).usual.is_none() && !blocked.contains(&text::fold(name)) && !is_unfilled(name)
        });
        let finding = |(number, (name, at))| Diagnostic {
            help: (number < MAX_NAMES_TRACED).then(|| self.what_it_is(name)).flatten(),
            ..self.warning_at("plugin-unknown", at, &format!("no plugin has the id `{name}`"))
        };
        unknown.enumerate().map(finding).collect()
    }

    fn what_it_is(&self, name: &str) -> Option<String> {
        if RETIRED_PLUGIN_IDS.contains(&&*text::fold(name)) {
            return Some("OpenClaw no longer has this plugin; remove the name".to_owned());
        }
        let (took_for, id) = match self.subject(name, None).ok()? {
            Subject::Plugin { took_for: "plugin", plugin, .. } => ("former id", plugin.id()),
            Subject::Plugin { took_for, plugin, .. } => (took_for, plugin.id()),
            Subject::Rejected { took_for, folder, .. } => (took_for, folder.id_hint.as_str()),
            Subject::Nothing => return self.way_to_get(name),
        };
        Some(format!("`{name}` is a {took_for} of the plugin `{id}`; write that id"))
    }

    /// For a name that leads to no plugin: how to install it, or what it may be a slip for.
    pub(super) fn way_to_get(&self, name: &str) -> Option<String> {
        let request = WhyRequest { name: name.to_owned(), agent: None, brief: true };
        let answer = matches!(self.subject(name, None), Ok(Subject::Nothing)).then(|| self.why(&request).ok())??;
        (answer.fixes.into_iter().next().map(|fix| fix.description))
            .or_else(|| answer.near_matches.first().map(|likely| format!("did you mean `{likely}`?")))
    }

    fn slot_findings(&self) -> impl Iterator<Item = Diagnostic> {
        let (catalog, policy) = (self.evaluation.catalog, &self.evaluation.policy);
        let engine = policy.context_slot.filter(|id| *id != DEFAULT_CONTEXT_ENGINE);
        let slots = [("memory", "memory", policy.memory_slot), ("contextEngine", "context-engine", engine)];
        slots.into_iter().filter_map(move |(slot, kind, id)| {
            let at = &policy.block["slots"][slot];
            let id = id.filter(|id| at.text().is_some() && !is_unfilled(id))?;
            let Some(holder) = Meaning::of(id, catalog).at_startup.map(|number| catalog.plugin(number)) else {
                let finding = self.warning_at("owner-missing", at, &format!("no plugin has the id `{id}`"));
                return Some(Diagnostic { help: self.way_to_get(id), ..finding });
            };
            let manifest = holder.manifest();
            let fits = if slot == "memory" { manifest.is_memory } else { manifest.is_context_engine };
            let problem = format!("the manifest of `{}` does not say `\"kind\": \"{kind}\"`", holder.id());
            (!fits).then(|| self.warning_at("slot-wrong-kind", at, &problem).about(holder.id()))
        })
    }

    fn unset_variables(&self) -> Vec<Diagnostic> {
        let is_policy = |pointer: &str| {
            let keys: Vec<_> = pointer.split('/').skip(1).filter(|key| key.parse::<usize>().is_err()).collect();
            matches!(
                keys[..],
                ["plugins", "enabled" | "allow" | "deny" | "slots" | "load", ..]
                    | ["plugins", "entries", _, "enabled"]
                    | ["tools" | "agents", .., "allow" | "alsoAllow" | "deny" | "profile" | "workspace"]
                    | [.., "provider" | "model" | "primary" | "fallbacks"]
            ) && !matches!(keys[..], ["plugins", "entries", _, "config", ..])
        };
        let unset = self.installation.config.unset.iter().filter(|unset| is_policy(&unset.pointer));
        let finding = |unset: &plugplan_registry::openclaw::config::Unset| {
            let problem =
                format!("`{}` is not set, so OpenClaw takes the reference for the name itself", unset.variable);
            self.warning_at_pointer("variable-unset", &unset.pointer, &problem)
                .with_help("set it in the gateway's environment, in .env or in the config's `env` block")
        };
        unset.map(finding).collect()
    }

    /// A plugin that is enabled, or that the config switches on, and that does not get to run.
    fn unmet_wish(&self, plugin: Plugin<'a>) -> Option<Diagnostic> {
        let marks = self.evaluation.policy.marks(View::Written, plugin);
        let (is_switched_on, id) = (marks.contains(Marks::ON), plugin.id());
        if (plugin.is_bundled() && !is_switched_on) || plugin.folder().bundle.is_some() {
            return None;
        }
        let (state, ground) = self.state(plugin);
        let is_sidecar = || self.startup.reasons(plugin).contains(Reason::MemoryDreamingSidecar);
        let (code, problem, cause) = match (state, ground) {
            (_, Ground::Verdict(Verdict::PluginsOff) | Ground::Capitals) => return None,
            (State::Disabled, _) if is_switched_on => {
                ("enabled-but-off", "is switched on, yet stays off", self.cause(plugin, ground))
            }
            (State::Disabled, _) => return None,
            _ if is_switched_on && self.evaluation.loses_memory_slot(plugin) && !is_sidecar() => {
                ("never-loads", "is enabled, yet never loads", self.memory_slot_cause())
            }
            // The manifest's own lint covers a plugin that no config can help.
            (State::Idle, _) if plugin.is_manifestless_file() || !is_inert(self, plugin) => {
                ("never-loads", "is enabled, yet never loads", self.cause(plugin, ground))
            }
            (State::OnDemand, Ground::NotChosen(_)) if plugin.on_startup() => {
                ("not-started", "is enabled, yet does not start", self.cause(plugin, ground))
            }
            _ => return None,
        };
        let problem = format!("`{id}` {problem}: {}", cause.message);
        let finding = match self.entries(plugin).next_back() {
            Some(entry) => self.warning_at(code, entry.value, &problem),
            None => Diagnostic::warning(code, home_of(plugin), problem),
        };
        Some(finding.about(id).with_help(why_help(id)))
    }

    fn dependency_findings(&self) -> Vec<Diagnostic> {
        let graph = self.dependency_graph();
        let mut findings = Vec::new();
        for plugin in self.evaluation.catalog.plugins().filter(|plugin| self.installation.is_enabled(*plugin)) {
            for needed in self.requirements(plugin, graph) {
                let (level, code, problem) = match needed.status {
                    DependencyStatus::Missing => (Level::Warning, "dependency-unmet", "is not installed"),
                    DependencyStatus::Disabled => (Level::Warning, "dependency-unmet", "is disabled"),
                    _ if needed.in_cycle && graph.is_in_cycle(plugin.number) => {
                        (Level::Note, "dependency-cycle", "is in a cycle of requirements")
                    }
                    _ => continue,
                };
                let message = format!("`{}` requires `{}`, which {problem}", plugin.id(), needed.plugin_id);
                findings.push(Diagnostic::new(level, code, home_of(plugin), message).about(plugin.id()));
            }
        }
        findings
    }

    /// Why the plugin is in its state.
    pub(in crate::openclaw) fn state_cause(&self, plugin: Plugin<'a>) -> Cause {
        self.cause(plugin, self.state(plugin).1)
    }
}

/// The manifest as discovered, or else the plugin's one file.
pub(super) fn home_of(plugin: Plugin<'_>) -> String {
    let folder = std::path::Path::new(plugin.folder().path.as_str());
    let manifest = plugin.folder().manifest_file.as_deref().map(|file| paths::text(&folder.join(file)));
    manifest.unwrap_or_else(|| plugin.source().unwrap_or(&plugin.folder().path).to_owned())
}

pub(super) fn why_help(id: &str) -> String {
    format!("`plugplan why {id}` lists the edits that change this")
}

/// A name with an unset variable in it has a finding of its own.
pub(super) fn is_unfilled(name: &str) -> bool {
    name.contains("${")
}
