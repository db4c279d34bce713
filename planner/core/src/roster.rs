//! The answers that read alike for Fizz and Channek, whose plugins hide each other by id.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use plugplan_registry::index::Stored;
use plugplan_registry::json::{Located, Position, pointer_segments};
use plugplan_registry::scoped::{Candidate, Catalog, Document, MAX_MANIFEST_BYTES, existing_folder};
use plugplan_registry::{paths, text};
use serde_json::Value;

use crate::protocol::*;
use crate::suggest::near_matches;
use crate::{Diagnostic, Error, Options, Result};

/// Each unknown id is compared with all plugins.
const MAX_SPELT_IDS: usize = 100;

/// What becomes of a plugin, in brief.
#[derive(Clone, Copy)]
pub(crate) struct Standing {
    pub enabled: bool,
    pub state: State,
    pub code: &'static str,
}

type Plugin<'a, R> = Candidate<'a, <R as Roster>::Manifest>;

pub(crate) trait Roster: Sized {
    type Manifest: Stored;
    const MANIFEST_FILE: &str;

    fn reopen(options: &Options) -> Result<Self>;
    fn options(&self) -> &Options;
    fn catalog(&self) -> &Catalog<Self::Manifest>;
    fn version<'a>(plugin: Plugin<'a, Self>) -> Option<&'a str>;
    fn standing(&self, plugin: Plugin<'_, Self>) -> Standing;
    /// Reads no file.
    fn cause(&self, plugin: Plugin<'_, Self>) -> Cause;
    /// The startup reasons of a plugin that starts.
    fn reasons(&self, plugin: Plugin<'_, Self>) -> Vec<&'static str>;
    fn events(&self, plugin: Plugin<'_, Self>) -> Vec<Event>;
    fn provider_ids(&self, plugin: Plugin<'_, Self>) -> Vec<String>;
    /// Faults that belong to no one folder.
    fn faults(&self) -> Vec<Diagnostic>;
    /// What `name` is to the plugin, such as `command`, if the plugin declares it.
    fn declares(plugin: Plugin<'_, Self>, name: &str) -> Option<&'static str>;
    /// Adds what only this host knows of a plugin.
    fn deepen(&self, plugin: Plugin<'_, Self>, brief: bool, answer: &mut WhyAnswer);

    fn manifest_path(plugin: Plugin<'_, Self>) -> PathBuf {
        plugin.path().join(Self::MANIFEST_FILE)
    }

    /// Why discovery turned the candidate down. Nothing, if it did not.
    fn objections(&self, candidate: Plugin<'_, Self>) -> impl Iterator<Item = Diagnostic> {
        let hiding = candidate.hidden_by().map(|winner| {
            let (winner, id) = (self.catalog().candidate(winner), candidate.id());
            let message =
                format!("`{id}` is hidden by the {} copy in {}", winner.scope().label(), winner.path().display());
            Diagnostic::warning("duplicate-id", candidate.path(), message).about(id)
        });
        candidate.faults().chain(hiding)
    }

    fn diagnostics(&self) -> Vec<Diagnostic> {
        let objections = self.catalog().candidates().flat_map(|candidate| self.objections(candidate));
        self.faults().into_iter().chain(objections).collect()
    }

    fn listed(&self, plugin: Plugin<'_, Self>) -> ListedPlugin {
        let Standing { enabled, state, code } = self.standing(plugin);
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

    fn index_answer(&self) -> IndexAnswer {
        let (catalog, plugins) = (self.catalog(), self.catalog().plugins().count());
        IndexAnswer { opening: catalog.opening().clone(), plugins, rejected: catalog.candidates().len() - plugins }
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
            catalog.plugins().map(|plugin| match outcome(plugin, self.standing(plugin).state, self.cause(plugin)) {
                off if off.state >= State::Disabled => off,
                on => PluginOutcome {
                    reasons: self.reasons(plugin).into_iter().map(str::to_owned).collect(),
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
                let fault = self.objections(candidate).find(|fault| fault.code != "manifest-missing");
                plugins.extend(fault.map(|fault| outcome(candidate, State::Blocked, fault.into())));
            }
        }
        Outcome { plugins }
    }

    /// What the name is taken for, and the candidates that it leads to, the likeliest first.
    fn subjects(&self, name: &str) -> Option<(&'static str, Vec<Plugin<'_, Self>>)> {
        let catalog = self.catalog();
        let by_id = |id| catalog.plugin(id).or_else(|| catalog.copies(id).next());
        if let Some(candidate) = by_id(name) {
            return Some(("plugin", vec![candidate]));
        }
        let path = self.options().environment().absolute(name);
        let is_folder =
            |candidate: &Plugin<'_, Self>| candidate.path() == path || paths::name(candidate.path()) == name;
        if let Some(candidate) = catalog.candidates().find(is_folder) {
            return Some(("folder", vec![candidate]));
        }
        let mut owners: Vec<_> = catalog.plugins().filter(|plugin| Self::declares(*plugin, name).is_some()).collect();
        owners.sort_by_key(|plugin| self.standing(*plugin).state >= State::Disabled);
        Some((Self::declares(*owners.first()?, name)?, owners))
    }

    fn admitted_plugin(&self, name: &str) -> Result<Plugin<'_, Self>> {
        let found = self.subjects(text::trim(name)).map(|(_, found)| found[0]).filter(|plugin| plugin.is_admitted());
        found.ok_or_else(|| {
            Error::new("unknown-plugin", format!("no admitted plugin goes by `{name}`"))
                .with_help("`plugplan why` with the same name says whether one is blocked, and lists near matches")
        })
    }

    fn why(&self, request: &WhyRequest) -> WhyAnswer {
        let (catalog, name) = (self.catalog(), text::trim(&request.name));
        let mut answer = WhyAnswer { name: request.name.clone(), ..WhyAnswer::default() };
        let Some((took_for, subjects)) = self.subjects(name) else {
            match self.faults().into_iter().find(|fault| fault.plugin_id.as_deref() == Some(name)) {
                Some(fault) => block(&mut answer, vec![fault]),
                None => {
                    answer.cause = Cause::new("unknown-name", format!("nothing goes by `{name}`"));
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
        answer.state = self.standing(subject).state;
        answer.cause = self.cause(subject);
        answer.cause.line = self.field_position(subject, &answer.cause).map(|at| at.line).or(answer.cause.line);
        let found = Cause::new("discovered", format!("it is a valid {} plugin", subject.scope().label()));
        answer.chain = vec![found.at(&Self::manifest_path(subject), None), answer.cause.clone()];
        answer.events = self.events(subject);
        self.deepen(subject, request.brief, &mut answer);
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
        self.catalog().plugins().filter(|plugin| self.standing(*plugin).state == State::Starts).map(Candidate::id)
    }

    /// The fix, if planning again with `operations` applied shows that the plugin `id` is then in use.
    fn proven(&self, id: &str, description: String, file: Edited<'_>, operations: Vec<Value>) -> Option<Fix> {
        let (Edited::Config(document) | Edited::Other(document)) = file;
        let patch: json_patch::Patch = serde_json::from_value(operations.into()).ok()?;
        let mut patched = document.value.clone();
        json_patch::patch(&mut patched, &patch).ok()?;
        let mut options = Options { what_if: true, progress: None, ..self.options().clone() };
        match file {
            Edited::Config(_) => options.config_value = Some(patched),
            Edited::Other(_) => options.files.pretend(&document.path, patched.to_string()),
        }
        let after = Self::reopen(&options).ok()?;
        after.catalog().plugin(id).filter(|plugin| after.standing(*plugin).state < State::Disabled)?;
        let only_in = |one: &Self, other: &Self| {
            let others: HashSet<_> = other.starting_ids().collect();
            one.starting_ids().filter(|id| !others.contains(id)).map(str::to_owned).collect()
        };
        let edits = vec![Edit { path: paths::text(&document.path), patch }];
        Some(Fix { description, edits, starts: only_in(&after, self), stops: only_in(self, &after) })
    }

    /// Warnings for the ids in `document` that name no plugin but nearly do. Each comes with the pointer to it.
    /// An id that is near none is likely left from a plugin since removed.
    fn misspelt_ids<'a>(&self, document: &Document, ids: impl Iterator<Item = (&'a str, String)>) -> Vec<Diagnostic> {
        let catalog = self.catalog();
        let warning = |(id, pointer): (&str, String)| {
            let near = *near_matches(text::trim(id), catalog.plugins().map(Candidate::id)).first()?;
            let warning = Diagnostic::warning("unknown-id", &document.path, format!("no plugin has the id `{id}`"));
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

/// The file that a fix edits.
#[derive(Clone, Copy)]
pub(crate) enum Edited<'a> {
    /// The one that [`Options::config_value`] stands in for.
    Config(&'a Document),
    Other(&'a Document),
}

fn block(answer: &mut WhyAnswer, faults: Vec<Diagnostic>) {
    answer.state = State::Blocked;
    let advice = |fault: &Diagnostic| match &fault.help {
        Some(help) => help.clone(),
        None if fault.code == "duplicate-id" => "remove the other copy, or give this one another id".to_owned(),
        None => format!("mend {}: {}", fault.path, fault.message),
    };
    answer.fixes = vec![by_hand(faults.iter().map(advice).collect::<Vec<_>>().join("; and "))];
    answer.chain = faults.into_iter().map(Cause::from).collect();
    answer.cause = answer.chain.first().cloned().unwrap_or_default();
}

pub(crate) fn by_hand(description: impl Into<String>) -> Fix {
    Fix { description: description.into(), ..Fix::default() }
}

/// The cause, placed at the key of a settings file that `pointer` names.
pub(crate) fn keyed(cause: Cause, document: &Document, pointer: &str) -> Cause {
    let key = pointer_segments(pointer).collect::<Vec<_>>().join(".");
    Cause { key: Some(key), ..cause.at(&document.path, document.position(pointer)) }
}

/// Narrows a plan to the request's `onlyPluginIds`. Its other options are OpenClaw's.
pub(crate) fn narrowed(request: &PlanRequest, entries: impl Iterator<Item = PlanEntry>) -> Result<PlanAnswer> {
    if request.origin.is_some()
        || request.require_explicit_manifest_owner_trust
        || request.allow_restrictive_allowlist_bypass
    {
        return Err(Error::bad_request("origins, trust and allowlists narrow only OpenClaw's plans"));
    }
    let wanted: Option<HashSet<_>> = request.only_plugin_ids.as_ref().map(|ids| ids.iter().collect());
    Ok(entries.filter(|entry| wanted.as_ref().is_none_or(|wanted| wanted.contains(&entry.plugin_id))).collect())
}

pub(crate) fn nothing_to_check(folder: &Path, manifest_file: &str) -> Diagnostic {
    Diagnostic::error("manifest-missing", folder, format!("no {manifest_file} here, nor in any folder directly below"))
}

/// Neither app refuses to start because of a plugin.
pub(crate) fn check_answer(findings: Vec<Diagnostic>) -> CheckAnswer {
    let mut findings: Vec<_> =
        indexmap::IndexSet::<_, foldhash::fast::RandomState>::from_iter(findings).into_iter().collect();
    findings.sort_by_key(|finding| finding.level);
    CheckAnswer { boots: true, findings }
}

/// The fields that are neither null nor an empty list.
pub(crate) fn filled<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> serde_json::Map<String, Value> {
    let is_filled = |value: &Value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty());
    fields.into_iter().filter(|(_, value)| is_filled(value)).map(|(name, value)| (name.to_owned(), value)).collect()
}
