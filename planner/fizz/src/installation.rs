//! One Fizz installation: which plugins are on, and which each context is offered.

use plugplan_codes::{Code, Diagnostic, Error, Result};
use plugplan_fizz_reader::{
    Candidate, Catalog, DisabledList, Discovery, MANIFEST_FILE, Manifest, Override, Overrides, Site, State,
};
use plugplan_options::Options;
use plugplan_scoped::{MAX_MANIFEST_BYTES, Scope, read_manifest};
use serde_json::{Map, Value};

use super::Context;

/// A Fizz installation as it was when opened.
pub struct Installation {
    pub(super) options: Options,
    pub(super) site: Site,
    pub(super) state: State,
    pub(super) catalog: Catalog,
    /// For each root.
    pub(super) overrides: Vec<Overrides>,
    /// What makes a scan of the root fail, with the root's scope.
    pub(super) failures: Vec<(Scope, Diagnostic)>,
}

/// Fizz scans with the project's root for some contexts, and without it for others.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scan {
    Project,
    Global,
}

impl Installation {
    /// Finds the installation, checks its index against the files and rebuilds what changed.
    pub fn open(options: &Options) -> Result<Self> {
        let environment = options.environment();
        let site = Site::locate(options, &environment)?;
        let state = State::read(&site, options, &environment)?;
        let catalog = Catalog::open(&Discovery(&site), options, &environment)?;
        let overrides = site.roots.iter().map(|root| match root.is_plugin {
            true => Overrides::default(),
            false => Overrides::read(&options.files, &root.path),
        });
        let overrides: Vec<_> = overrides.collect();
        let unreadable = overrides.iter().enumerate().filter_map(|(root, file)| Some((root, file.fault.clone()?)));
        let failures =
            catalog.root_faults().chain(unreadable).map(|(root, fault)| (site.roots[root].scope, fault)).collect();
        Ok(Self { options: options.clone(), site, state, catalog, overrides, failures })
    }

    pub(super) fn failure(&self, scan: Scan) -> Option<&Diagnostic> {
        let is_scanned = |scope| scan == Scan::Project || scope != Scope::Workspace;
        self.failures.iter().find(|(scope, _)| is_scanned(*scope)).map(|(_, fault)| fault)
    }

    /// The copy of `id` that a scan without the project finds.
    pub(super) fn global_copy(&self, id: &str) -> Option<Candidate<'_>> {
        self.catalog.copies(id).find(|copy| copy.manifest().is_some() && copy.scope() != Scope::Workspace)
    }

    /// In mount order, disabled ones too.
    pub(super) fn discovered(&self, scan: Scan) -> impl Iterator<Item = Candidate<'_>> {
        let succeeds = self.failure(scan).is_none();
        self.catalog.candidates().filter(move |candidate| {
            succeeds
                && match (scan, candidate.hidden_by()) {
                    (Scan::Project, _) => candidate.is_admitted(),
                    (Scan::Global, None) => candidate.is_admitted() && candidate.scope() != Scope::Workspace,
                    (Scan::Global, Some(_)) => {
                        self.global_copy(candidate.id()).is_some_and(|copy| copy.number == candidate.number)
                    }
                }
        })
    }

    pub(super) fn disabled_list(&self, plugin: Candidate<'_>) -> Option<&DisabledList> {
        if plugin.scope() == Scope::Workspace { self.state.project.as_ref() } else { Some(&self.state.global) }
    }

    /// The plugin's entry in its root's `plugins.yml`, with the entry's number.
    pub(super) fn override_of(&self, plugin: Candidate<'_>) -> Option<(usize, &Override)> {
        let file = &self.overrides[plugin.root()];
        file.matching(plugin.path(), &plugin.manifest()?.entry).map(|number| (number, &file.entries[number]))
    }

    pub(super) fn is_listed_off(&self, plugin: Candidate<'_>) -> bool {
        self.disabled_list(plugin).is_some_and(|list| !list.positions(plugin.id()).is_empty())
    }

    pub(super) fn is_enabled(&self, plugin: Candidate<'_>) -> bool {
        !self.is_listed_off(plugin) && self.override_of(plugin).is_none_or(|(_, entry)| entry.enabled)
    }

    /// The plugins that `context` is offered, in mount order.
    pub(super) fn offered(&self, context: Context, is_remote: bool) -> Vec<Candidate<'_>> {
        let is_project_page = context == Context::Inspect && self.site.project.is_some();
        let scan = match context {
            Context::Turn if is_remote => return Vec::new(),
            Context::Models | Context::InspectGlobal => Scan::Global,
            Context::Conversation if is_remote => Scan::Global,
            _ => Scan::Project,
        };
        let found = self.discovered(scan).filter(|plugin| !is_project_page || plugin.scope() == Scope::Workspace);
        let (mut offered, disabled): (Vec<_>, Vec<_>) = found.partition(|plugin| self.is_enabled(*plugin));
        if matches!(context, Context::Inspect | Context::InspectGlobal) {
            offered.extend(disabled);
        }
        offered
    }

    /// The config that Fizz hands the plugin, given the values `saved` on its settings page. It may hold secrets.
    pub fn effective_config(&self, id: &str, saved: &Map<String, Value>) -> Option<Value> {
        let written = self.override_of(self.catalog.plugin(id)?).and_then(|(_, entry)| entry.config.clone());
        if saved.is_empty() {
            return written;
        }
        let mut merged = written.as_ref().and_then(Value::as_object).cloned().unwrap_or_default();
        merged.extend(saved.clone());
        Some(merged.into())
    }

    /// The whole manifest, of which the index keeps a part, with its bytes and its value as written.
    pub(super) fn reread(&self, plugin: Candidate<'_>) -> Result<(Manifest, Vec<u8>, Value)> {
        let path = plugin.path().join(MANIFEST_FILE);
        let changed = |message| Error::new(Code::ManifestChanged, message).in_file(&path);
        let read = self.options.files.read(&path, MAX_MANIFEST_BYTES);
        let (bytes, value) = read_manifest(&path, read).map_err(|fault| changed(fault.message))?;
        Ok((Manifest::read(&value, |_| true).map_err(|fault| changed(fault.message))?, bytes, value))
    }
}
