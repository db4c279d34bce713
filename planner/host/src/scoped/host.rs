//! The answers that read alike for Fizz and Channek, whose plugins hide each other by id.

use std::path::PathBuf;

use foldhash::HashSet;
use plugplan_codes::{Code, Diagnostic, Result};
use plugplan_index::Stored;
use plugplan_options::Options;
use plugplan_protocol::*;
use plugplan_scoped::{Candidate, Catalog, Document, MAX_MANIFEST_BYTES, existing_folder};
use plugplan_text::json::{Located, Position};
use plugplan_text::suggest::near_matches;
use plugplan_text::{paths, text};
use serde_json::Value;

use crate::{Hosted, unknown_plugin};

/// Each unknown id is compared with all plugins.
const MAX_SPELT_IDS: usize = 100;

/// What becomes of a plugin, in brief.
#[derive(Clone, Copy)]
pub struct PluginStatus {
    pub enabled: bool,
    pub state: State,
    pub code: Code,
}

type Plugin<'a, R> = Candidate<'a, <R as ScopedHost>::Manifest>;

/// What a host must say for [`Hosted`] to follow.
pub trait ScopedHost: Sized + Send + Sync {
    type Manifest: Stored;
    const MANIFEST_FILE: &str;

    fn reopen(options: &Options) -> Result<Self>;
    fn host_info(&self) -> HostInfo;
    fn options(&self) -> &Options;
    /// The files of settings that were read or looked for.
    fn settings_files(&self) -> Vec<PathBuf>;
    /// The plugins that `list` gives.
    fn listed_plugins(&self) -> Vec<Plugin<'_, Self>>;
    fn plan_answer(&self, request: &PlanRequest) -> Result<PlanAnswer>;
    fn show_plugin(&self, plugin: Plugin<'_, Self>) -> Result<ShowAnswer>;
    fn check_answer(&self, request: &CheckRequest) -> Result<CheckAnswer>;
    fn catalog(&self) -> &Catalog<Self::Manifest>;
    fn version<'a>(plugin: Plugin<'a, Self>) -> Option<&'a str>;
    fn status(&self, plugin: Plugin<'_, Self>) -> PluginStatus;
    /// Reads no file.
    fn cause(&self, plugin: Plugin<'_, Self>) -> Cause;
    /// The startup reasons of a plugin that starts.
    fn reasons(&self, plugin: Plugin<'_, Self>) -> Vec<Code>;
    fn events(&self, plugin: Plugin<'_, Self>) -> Vec<Event>;
    fn provider_ids(&self, plugin: Plugin<'_, Self>) -> Vec<String>;
    /// Faults that belong to no one folder.
    fn faults(&self) -> Vec<Diagnostic>;
    /// What `name` is to the plugin, such as `command`, if the plugin declares it.
    fn declares(plugin: Plugin<'_, Self>, name: &str) -> Option<NameKind>;
    /// Adds what only this host knows of a plugin.
    fn add_details(&self, plugin: Plugin<'_, Self>, brief: bool, answer: &mut WhyAnswer);

    /// The faults with which the host loads no plugin at all.
    fn failures(&self) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// The valid plugins that cannot load.
    fn blocked_plugins(&self) -> Vec<Diagnostic> {
        Vec::new()
    }

    fn manifest_path(plugin: Plugin<'_, Self>) -> PathBuf {
        plugin.path().join(Self::MANIFEST_FILE)
    }

    /// Why discovery turned the candidate down. Nothing, if it did not.
    fn objections(&self, candidate: Plugin<'_, Self>) -> impl Iterator<Item = Diagnostic> {
        let hiding = candidate.hidden_by().map(|winner| {
            let (winner, id) = (self.catalog().candidate(winner), candidate.id());
            let message =
                format!("`{id}` is hidden by the {} copy in {}", winner.scope().label(), winner.path().display());
            Diagnostic::new(Code::DuplicateId, candidate.path(), message).about(id)
        });
        candidate.faults().chain(hiding)
    }

    fn diagnostics(&self) -> Vec<Diagnostic> {
        let objections = self.catalog().candidates().flat_map(|candidate| self.objections(candidate));
        self.faults().into_iter().chain(objections).collect()
    }

    fn listed(&self, plugin: Plugin<'_, Self>) -> ListedPlugin {
        let PluginStatus { enabled, state, code } = self.status(plugin);
        ListedPlugin {
            id: plugin.id().to_owned(),
            origin: plugin.scope().label(),
            root_dir: paths::text(plugin.real()),
            enabled,
            version: Self::version(plugin).map(str::to_owned),
            state,
            reason: code,
        }
    }

    fn outcome_of_all(&self) -> Outcome {
        let catalog = self.catalog();
        let outcome = |candidate: Plugin<'_, Self>, state, Cause { code, message, .. }| PluginOutcome {
            id: candidate.id().to_owned(),
            version: Self::version(candidate).map(str::to_owned),
            origin: candidate.scope().label().to_owned(),
            state,
            code,
            message,
            ..PluginOutcome::default()
        };
        let admitted =
            catalog.plugins().map(|plugin| match outcome(plugin, self.status(plugin).state, self.cause(plugin)) {
                off if !off.state.is_on() => off,
                on => PluginOutcome {
                    reasons: self.reasons(plugin).iter().map(ToString::to_string).collect(),
                    events: self.events(plugin),
                    providers: self.provider_ids(plugin),
                    ..on
                },
            });
        let mut plugins: Vec<_> = admitted.collect();
        plugins.sort_by(|left, right| left.id.cmp(&right.id));
        let mut seen = HashSet::default();
        for candidate in catalog.candidates().filter(|candidate| !candidate.is_admitted()) {
            if catalog.plugin(candidate.id()).is_none() && seen.insert(candidate.id()) {
                let fault = self.objections(candidate).find(|fault| fault.code != Code::ManifestMissing);
                plugins.extend(fault.map(|fault| outcome(candidate, State::Blocked, fault.into())));
            }
        }
        Outcome { plugins }
    }

    /// What the name is taken for, and the candidates that it leads to, the likeliest first.
    fn subjects(&self, name: &str) -> Option<(NameKind, Vec<Plugin<'_, Self>>)> {
        let catalog = self.catalog();
        let by_id = |id| catalog.plugin(id).or_else(|| catalog.copies(id).next());
        if let Some(candidate) = by_id(name) {
            return Some((NameKind::Plugin, vec![candidate]));
        }
        let path = self.options().environment().absolute(name);
        let is_folder =
            |candidate: &Plugin<'_, Self>| candidate.path() == path || paths::name(candidate.path()) == name;
        if let Some(candidate) = catalog.candidates().find(is_folder) {
            return Some((NameKind::Folder, vec![candidate]));
        }
        let mut owners: Vec<_> = catalog.plugins().filter(|plugin| Self::declares(*plugin, name).is_some()).collect();
        owners.sort_by_key(|plugin| !self.status(*plugin).state.is_on());
        Some((Self::declares(*owners.first()?, name)?, owners))
    }

    fn admitted_plugin(&self, name: &str) -> Result<Plugin<'_, Self>> {
        match self.subjects(text::trim(name)) {
            Some((_, found)) if found[0].is_admitted() => Ok(found[0]),
            _ => Err(unknown_plugin(name)),
        }
    }

    fn why_answer(&self, request: &WhyRequest) -> WhyAnswer {
        let (catalog, name) = (self.catalog(), text::trim(&request.name));
        let mut answer = WhyAnswer { name: request.name.clone(), boots: true, ..WhyAnswer::default() };
        let Some((took_for, subjects)) = self.subjects(name) else {
            match self.faults().into_iter().find(|fault| fault.plugin_id.as_deref() == Some(name)) {
                Some(fault) => block(&mut answer, vec![fault]),
                None => {
                    answer.cause = Cause::new(Code::UnknownName, format!("nothing goes by `{name}`"));
                    let near = near_matches(name, catalog.candidates().map(Candidate::id));
                    answer.near_matches = near.into_iter().map(str::to_owned).collect();
                }
            }
            return answer;
        };
        let subject = subjects[0];
        answer.took_for = Some(took_for);
        answer.plugin_id = Some(subject.id().to_owned());
        answer.origin = Some(subject.scope().label());
        answer.root_dir = Some(paths::text(subject.real()));
        answer.also = subjects[1..].iter().map(|other| other.id().to_owned()).collect();
        let others = catalog.copies(subject.id()).filter(|copy| copy.number != subject.number);
        answer.copies = others.filter_map(|copy| self.objections(copy).next()).map(Cause::from).collect();
        if !subject.is_admitted() {
            block(&mut answer, self.objections(subject).collect());
            return answer;
        }
        answer.state = self.status(subject).state;
        answer.cause = self.cause(subject);
        answer.cause.line = self.field_position(subject, &answer.cause).map(|at| at.line).or(answer.cause.line);
        let found = Cause::new(Code::Discovered, format!("it is a valid {} plugin", subject.scope().label()));
        answer.chain = vec![found.at(&Self::manifest_path(subject), None), answer.cause.clone()];
        answer.events = self.events(subject);
        self.add_details(subject, request.brief, &mut answer);
        answer
    }

    /// Where the manifest field behind a cause is. Only its first dot divides it, as plugin ids have dots.
    fn field_position(&self, plugin: Plugin<'_, Self>, cause: &Cause) -> Option<Position> {
        self.manifest_position(plugin, &format!("/{}", cause.field.as_ref()?.replacen('.', "/", 1)))
    }

    fn manifest_position(&self, plugin: Plugin<'_, Self>, pointer: &str) -> Option<Position> {
        let bytes = self.options().files.read(&Self::manifest_path(plugin), MAX_MANIFEST_BYTES).ok()?;
        Located::new(&text::decode(&bytes)).position(pointer)
    }

    fn starting_ids(&self) -> impl Iterator<Item = &str> {
        self.catalog().plugins().filter(|plugin| self.status(*plugin).state == State::Starts).map(Candidate::id)
    }

    /// The fix, if planning again with `operations` applied shows that the plugin `id` is then in use.
    fn proven(&self, id: &str, description: String, file: Edited<'_>, operations: Vec<Value>) -> Option<Fix> {
        let (Edited::Config(document) | Edited::Other(document)) = file;
        let patch: json_patch::Patch = serde_json::from_value(operations.into()).ok()?;
        let mut patched = document.value.clone();
        json_patch::patch(&mut patched, &patch).ok()?;
        let mut options = Options { what_if: true, progress: None, ..self.options().clone() };
        match file {
            Edited::Config(_) => (options.config_value, options.config_edits) = (Some(patched), Vec::new()),
            Edited::Other(_) => options.files.pretend(&document.path, patched.to_string()),
        }
        let after = Self::reopen(&options).ok()?;
        after.catalog().plugin(id).filter(|plugin| after.status(*plugin).state.is_on())?;
        let edits = vec![Edit::new(&document.path, None, patch)];
        let [before, after] = [self, &after].map(|side| Vec::from_iter(side.starting_ids()));
        Some(Fix::with_edits(description, edits, &before, &after))
    }

    /// Warnings for the ids in `document` that name no plugin but nearly do. Each comes with the pointer to it.
    /// An id that is near none is likely left from a plugin since removed.
    fn misspelt_ids<'a>(&self, document: &Document, ids: impl Iterator<Item = (&'a str, String)>) -> Vec<Diagnostic> {
        let catalog = self.catalog();
        let warning = |(id, pointer): (&str, String)| {
            let near = *near_matches(text::trim(id), catalog.plugins().map(Candidate::id)).first()?;
            let warning = Diagnostic::new(Code::UnknownId, &document.path, format!("no plugin has the id `{id}`"));
            Some(warning.at(document.position(&pointer)).with_help(format!("did you mean `{near}`?")))
        };
        ids.filter(|(id, _)| catalog.copies(id).next().is_none()).take(MAX_SPELT_IDS).filter_map(warning).collect()
    }

    /// The folders that a `check` request names.
    fn checked_folders(&self, request: &CheckRequest) -> Result<Vec<PathBuf>> {
        let environment = self.options().environment();
        request.paths.iter().map(|path| existing_folder(self.options(), &environment, path.as_ref())).collect()
    }
}

impl<H: ScopedHost> Hosted for H {
    fn info(&self) -> HostInfo {
        self.host_info()
    }

    fn inputs(&self) -> Vec<PathBuf> {
        self.catalog().inputs().chain(self.settings_files()).collect()
    }

    fn index(&self) -> IndexAnswer {
        let (catalog, plugins) = (self.catalog(), self.catalog().plugins().count());
        IndexAnswer { opening: catalog.opening().clone(), plugins, rejected: catalog.candidates().len() - plugins }
    }

    fn list(&self) -> ListAnswer {
        let plugins = self.listed_plugins().into_iter().map(|plugin| self.listed(plugin)).collect();
        ListAnswer { plugins, diagnostics: [self.diagnostics(), self.blocked_plugins()].concat() }
    }

    fn plan(&self, request: &PlanRequest) -> Result<PlanAnswer> {
        self.plan_answer(request)
    }

    fn why(&self, request: &WhyRequest) -> Result<WhyAnswer> {
        Ok(self.why_answer(request))
    }

    fn show(&self, name: &str) -> Result<ShowAnswer> {
        self.show_plugin(self.admitted_plugin(name)?)
    }

    fn show_all(&self) -> Result<Vec<ShowAnswer>> {
        self.catalog().plugins().map(|plugin| self.show_plugin(plugin)).collect()
    }

    fn check(&self, request: &CheckRequest) -> Result<CheckAnswer> {
        self.check_answer(request)
    }

    fn outcome(&self) -> Outcome {
        self.outcome_of_all()
    }
}

/// The file that a fix edits.
#[derive(Clone, Copy)]
pub enum Edited<'a> {
    /// The one that [`Options::config_value`] stands in for.
    Config(&'a Document),
    Other(&'a Document),
}

fn block(answer: &mut WhyAnswer, faults: Vec<Diagnostic>) {
    answer.state = State::Blocked;
    let advice = |fault: &Diagnostic| match &fault.help {
        Some(help) => help.clone(),
        None if fault.code == Code::DuplicateId => "remove the other copy, or give this one another id".to_owned(),
        None => format!("fix {}: {}", fault.path, fault.message),
    };
    answer.fixes = vec![Fix::by_hand(faults.iter().map(advice).collect::<Vec<_>>().join("; and "))];
    answer.chain = faults.into_iter().map(Cause::from).collect();
    answer.cause = answer.chain.first().cloned().unwrap_or_default();
}
