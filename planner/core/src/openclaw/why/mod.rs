//! `why NAME`: a plugin's state, the rule behind it, and the ways to change it.

mod fixes;
mod patch;
mod remedies;
mod subject;

use plugplan_registry::json::Located;
use plugplan_registry::openclaw::config::dotted;
use plugplan_registry::openclaw::manifest::ArchivedTool;
use plugplan_registry::openclaw::{ArchivedFolder, ArchivedRejected, Field, Origin, Plugin};
use plugplan_registry::{paths, text};

use super::Installation;
use super::explain::Explainer;
use super::tools::ToolJudge;
use crate::dependencies::Dependencies;
use crate::protocol::{Cause, Dependency, DependencyStatus, Fix, Reason, State, Usable, WhyAnswer, WhyRequest};
use crate::{Diagnostic, Result};
use fixes::Goal;
pub(super) use subject::Subject;

/// Files in which a plugin may decide, in code, to switch itself on.
const SETUP_FILES: [&str; 4] = ["setup-api.js", "setup-api.mjs", "setup-api.ts", "dist/setup-api.js"];

impl<'a> Explainer<'a, '_> {
    pub fn why(&self, request: &WhyRequest) -> Result<WhyAnswer> {
        let answer = match self.subject(&request.name, request.agent.as_deref())? {
            Subject::Plugin { took_for, plugin, tool, also } => {
                let also = also.iter().map(|other| other.id().to_owned()).collect();
                let answer = self.why_plugin(plugin, tool, request)?;
                WhyAnswer { took_for: Some(took_for), also, ..answer }
            }
            Subject::Rejected { took_for, rejected, folder } => {
                WhyAnswer { took_for: Some(took_for), ..self.why_rejected(rejected, folder) }
            }
            Subject::Nothing => self.why_unknown(&request.name),
        };
        Ok(WhyAnswer { name: request.name.clone(), ..answer })
    }

    fn why_plugin(
        &self,
        plugin: Plugin<'a>,
        tool: Option<&'a ArchivedTool>,
        request: &WhyRequest,
    ) -> Result<WhyAnswer> {
        let agent = request.agent.as_deref();
        let (state, ground) = self.state(plugin);
        let cause = self.cause(plugin, ground);
        let found = Cause::new("admitted", format!("discovery admits it as a {} plugin", plugin.origin().label()))
            .at(plugin.root(), None);
        let mut chain = vec![found, self.verdict_cause(plugin, self.evaluation.verdict(plugin))];
        let passed = self.startup.decide(plugin).unwrap_or_default();
        chain.extend(passed.iter().map(|reason| self.evidence(plugin, reason)));
        chain.extend((!chain.contains(&cause)).then(|| cause.clone()));
        let status =
            tool.map(|tool| ToolJudge::new(self, agent, None).map(|judge| judge.status(plugin, tool))).transpose()?;
        let unusable = status.as_ref().filter(|status| status.usable != Usable::Yes);
        chain.extend(unusable.map(|status| status.cause.clone()).filter(|cause| !chain.contains(cause)));
        let goal = match (&status, unusable) {
            (Some(_), None) => None,
            (Some(status), Some(_)) => Some(Goal::UseTool { plugin_id: plugin.id(), tool: &status.name, agent }),
            (None, _) => (state != State::Starts).then_some(Goal::Start { plugin_id: plugin.id() }),
        };
        let mut answer = WhyAnswer {
            plugin_id: Some(plugin.id().to_owned()),
            origin: Some(plugin.origin().label()),
            root_dir: Some(paths::text(plugin.root())),
            state,
            cause: unusable.map_or(cause, |status| status.cause.clone()),
            chain,
            auto_enabled_by: self.auto_enabled_by(plugin).collect(),
            copies: self.copies(plugin.id(), None),
            dropped: self.dropped(plugin),
            events: self.events(plugin),
            dependencies: self.dependencies(plugin, request.brief),
            fixes: goal.filter(|_| !request.brief).map(|goal| fixes::find(self.installation, goal)).unwrap_or_default(),
            caveats: self.caveats(plugin, state),
            ..WhyAnswer::default()
        };
        self.installation.find_lines(plugin, answer.chain.iter_mut().chain([&mut answer.cause]));
        Ok(WhyAnswer { tool: status, ..answer })
    }

    fn why_rejected(&self, rejected: &ArchivedRejected, folder: &ArchivedFolder) -> WhyAnswer {
        let diagnostic = Diagnostic::from(&rejected.cause);
        let id = diagnostic.plugin_id.clone().unwrap_or_default();
        let description = diagnostic.help.clone().unwrap_or_else(|| match diagnostic.code.as_str() {
            "shadowed" => {
                "remove the copy that wins, or add this folder to plugins.load.paths, which outranks all others"
                    .to_owned()
            }
            "ids-differ-in-case" | "workspaces-disagree" => "remove one of the two, or give it another id".to_owned(),
            "host-too-old" | "plugin-api-mismatch" => {
                "install a version of the plugin that suits this OpenClaw, or upgrade OpenClaw".to_owned()
            }
            "entry-missing" | "entry-not-built" => {
                "build the plugin, or install a release of it that is built".to_owned()
            }
            _ => format!("repair {}, or install the plugin again", diagnostic.path),
        });
        let cause = Cause::from(diagnostic);
        WhyAnswer {
            origin: Some(Origin::from(&rejected.origin).label()),
            root_dir: Some(folder.root.to_string()),
            state: State::Blocked,
            chain: vec![cause.clone()],
            copies: self.copies(&id, Some(&cause)),
            plugin_id: Some(id),
            cause,
            fixes: vec![Fix { description, ..Fix::default() }],
            ..WhyAnswer::default()
        }
    }

    /// The rejected candidates with this id, other than `except`.
    fn copies(&self, id: &str, except: Option<&Cause>) -> Vec<Cause> {
        let rejected = self.evaluation.catalog.rejected().map(|(rejected, _)| &rejected.cause);
        let same_id = rejected
            .filter(|cause| cause.plugin_id.as_deref().is_some_and(|other| text::fold(other) == text::fold(id)));
        same_id.map(|cause| Diagnostic::from(cause).into()).filter(|cause| Some(cause) != except).collect()
    }

    pub fn dropped(&self, plugin: Plugin<'a>) -> Vec<Cause> {
        let dropped = &plugin.manifest().dropped;
        let Some((path, source)) = (!dropped.is_empty()).then(|| self.installation.manifest_source(plugin)).flatten()
        else {
            return Vec::new();
        };
        let source = text::decode(&source);
        let located = Located::new(&source);
        let cause = |pointer: &str, expected: &str| {
            let field = dotted(pointer);
            let cause = match expected {
                "" => Cause::new("key-unknown", format!("OpenClaw ignores `{field}`: it knows no such key")),
                _ => Cause::new("value-dropped", format!("OpenClaw drops `{field}`: it must be {expected}")),
            };
            Cause { field: Some(field), ..cause.at(&path, located.position(pointer)) }
        };
        dropped.iter().map(|dropped| cause(&dropped.pointer, &dropped.expected)).collect()
    }

    /// `requiresPlugins` as a graph. OpenClaw only warns about it, so it never changes a plan.
    pub fn dependency_graph(&self) -> &Dependencies {
        let catalog = self.evaluation.catalog;
        let edges = catalog.plugins().filter(|plugin| plugin.fields().has(Field::RequiresPlugins)).flat_map(|plugin| {
            plugin
                .values(Field::RequiresPlugins)
                .filter_map(move |id| Some((plugin.number, catalog.with_folded_id(&text::fold(id))?.number)))
        });
        self.dependencies.get_or_init(|| Dependencies::new(catalog.len(), edges))
    }

    /// What the plugin itself requires.
    pub fn requirements(&self, plugin: Plugin<'a>, graph: &Dependencies) -> impl Iterator<Item = Dependency> {
        plugin.values(Field::RequiresPlugins).map(move |id| {
            let needed = self.evaluation.catalog.with_folded_id(&text::fold(id));
            let status = match needed.map(|needed| self.state(needed).0) {
                None => DependencyStatus::Missing,
                Some(State::Starts) => DependencyStatus::Met,
                Some(State::Disabled) => DependencyStatus::Disabled,
                Some(_) => DependencyStatus::NotStarted,
            };
            let in_cycle = needed.is_some_and(|needed| graph.is_in_cycle(needed.number));
            Dependency {
                plugin_id: needed.map_or(id, Plugin::id).to_owned(),
                required_by: plugin.id().to_owned(),
                status,
                in_cycle,
            }
        })
    }

    fn dependencies(&self, plugin: Plugin<'a>, only_direct: bool) -> Vec<Dependency> {
        if !plugin.fields().has(Field::RequiresPlugins) {
            return Vec::new();
        }
        let (graph, mut seen) = (self.dependency_graph(), foldhash::HashSet::default());
        let all = graph
            .closure(plugin.number, only_direct)
            .flat_map(|number| self.requirements(self.evaluation.catalog.plugin(number), graph));
        all.filter(|dependency| seen.insert(dependency.plugin_id.clone())).collect()
    }

    fn caveats(&self, plugin: Plugin<'a>, state: State) -> Vec<String> {
        let has_setup_code =
            || SETUP_FILES.iter().any(|name| self.installation.files.stat(&plugin.root().join(name)).is_ok());
        let may_enable_itself = || {
            !plugin.manifest().setup_is_static
                && self.entries(plugin).any(|entry| entry.enabled.is_none())
                && has_setup_code()
        };
        let is_sidecar = self.startup.reasons(plugin).contains(Reason::MemoryDreamingSidecar);
        let is_bundle = plugin.folder().bundle.is_some();
        let caveats = [
            (
                !is_bundle && state != State::Starts,
                "Hooks, services and routes are registered in code, which no manifest shows. They exist only once the plugin is loaded.",
            ),
            (
                !is_bundle && state == State::Starts,
                "Only the plugin's code shows whether it imports without an error, and which hooks and tools it then registers.",
            ),
            (
                is_bundle,
                "A bundle has no code to import. Its skills, commands and MCP servers are read while it is enabled, whether or not it starts.",
            ),
            (
                state == State::Starts && !is_sidecar && self.evaluation.loses_memory_slot(plugin),
                "It is in the plan, but the loader skips a memory plugin that plugins.slots.memory does not name.",
            ),
            (
                state != State::Starts && !plugin.is_bundled() && may_enable_itself(),
                "It has setup code, which may auto-enable it. That cannot be known without running it.",
            ),
            (
                self.evaluation.catalog.extras().missed_a_path,
                "A path in plugins.load.paths cannot be read, so OpenClaw auto-enables no plugin.",
            ),
        ];
        caveats.into_iter().filter(|(applies, _)| *applies).map(|(_, caveat)| caveat.to_owned()).collect()
    }
}

impl Installation {
    /// Answers many requests from one evaluation.
    pub fn why_all(&self, requests: &[WhyRequest]) -> Result<Vec<WhyAnswer>> {
        self.explain(|explainer| requests.iter().map(|request| explainer.why(request)).collect())
    }

    /// Adds the line to each cause that points at a field of the plugin's manifest.
    fn find_lines<'c>(&self, plugin: Plugin<'_>, causes: impl Iterator<Item = &'c mut Cause>) {
        let mut unplaced = causes.filter(|cause| cause.key.is_none() && cause.field.is_some()).peekable();
        let Some((path, source)) = unplaced.peek().and_then(|_| self.manifest_source(plugin)) else { return };
        let source = text::decode(&source);
        let located = Located::new(&source);
        for cause in unplaced {
            let pointer = cause.field.as_ref().map(|field| format!("/{}", field.replace('.', "/"))).unwrap_or_default();
            *cause = std::mem::take(cause).at(&path, located.position(&pointer));
        }
    }
}
