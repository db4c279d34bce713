//! Examines one folder or file as OpenClaw's discovery does.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use plugplan_codes::{Code, Diagnostic};
use plugplan_files::{Meta, current_user};
use plugplan_index::{Job, Probe};
use plugplan_openclaw_release::{RESERVED_PLUGIN_ID, Release};
use plugplan_options::Origin;
use plugplan_text::json::Lenient;
use plugplan_text::{paths, text};

use super::entry::{self, EntryRules, INDEX_FILES};
use super::folder::{Entry, Folder};
use super::manifest::{self, MAX_MANIFEST_BYTES, Manifest};
use super::package::PackageJson;
use super::root::{Inside, Root};
use super::{MANIFEST_FILE, bundle, npm};

#[derive(Hash, Clone, PartialEq, Eq)]
pub(super) enum Subject {
    Folder,
    /// A code file in the folder. One that `plugins.load.paths` names needs no manifest.
    File {
        name: String,
        is_named: bool,
    },
    /// A folder under `<root>/npm` whose dependencies may be plugins.
    NpmProject {
        shared: bool,
    },
}

/// What every inspection of one installation shares. The index's key covers it.
pub(super) struct Gates {
    pub host_version: String,
    pub release: &'static Release,
    /// Files in the Nix store may be hard links.
    pub nix: bool,
    /// The gateway runs as this process's user, so a file's owner can be judged.
    pub knows_user: bool,
}

#[derive(Clone)]
pub(super) struct Inspection<'a> {
    pub subject: Subject,
    /// The folder as discovered.
    pub shown: PathBuf,
    /// The same with links resolved.
    pub real: PathBuf,
    pub origin: Origin,
    pub requires_built: bool,
    /// An install record names this very path.
    pub is_recorded: bool,
    pub gates: &'a Gates,
}

impl Hash for Inspection<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self { subject, shown, real, origin, requires_built, is_recorded, gates: _ } = self;
        (subject, shown.as_os_str(), real.as_os_str(), origin, requires_built, is_recorded).hash(state);
    }
}

impl Job for Inspection<'_> {
    type Found = Folder;

    fn folder(&self) -> &Path {
        &self.real
    }

    fn examine(&self, probe: &mut Probe<'_>) -> Folder {
        let folder = Folder { path: paths::text(&self.shown), root: paths::text(&self.real), ..Folder::default() };
        if let Subject::NpmProject { shared } = self.subject {
            return Folder { npm_installs: npm::installs(&self.real, shared, probe), ..folder };
        }
        let allows_hard_links = self.is_bundled() || (self.gates.nix && self.real.starts_with("/nix/store"));
        let root = Root::open(probe, &self.real, allows_hard_links);
        let mut examiner = Examiner { job: self, root, package: PackageJson::default(), folder };
        match &self.subject {
            Subject::File { name, is_named } => examiner.file(name, *is_named),
            _ => examiner.package_folder(),
        }
        let mut folder = examiner.folder;
        for diagnostic in folder.refusals.iter_mut().chain(&mut folder.remarks) {
            diagnostic.plugin_id.get_or_insert_with(|| folder.id_hint.clone());
        }
        folder
    }
}

impl Inspection<'_> {
    fn is_bundled(&self) -> bool {
        self.origin == Origin::Bundled
    }
}

struct Examiner<'a, 'p> {
    job: &'a Inspection<'a>,
    root: Root<'a, 'p>,
    package: PackageJson,
    folder: Folder,
}

/// The manifest's fault, if it has one. A sound manifest has been put in the folder.
type ManifestFault = Option<Box<Diagnostic>>;

impl Examiner<'_, '_> {
    fn package_folder(&mut self) {
        let shown = self.job.shown.as_path();
        self.package = PackageJson::read(&mut self.root, shown, &mut self.folder.remarks);
        self.folder.package = self.package.summary();
        let fault = self.read_manifest();
        let block = self.package.block();
        let declared = fault.is_none().then_some(self.folder.manifest.id.as_str()).or(block["plugin"]["id"].text());
        let fallback = self.package.short_name().unwrap_or(paths::name(shown));
        let base_id = declared.unwrap_or(fallback).to_owned();
        self.folder.id_hint = declared.or(block["channel"]["id"].text()).unwrap_or(fallback).to_owned();
        self.folder.is_plugin = true;

        let api_fault = (!self.job.is_bundled()).then(|| self.package.api_fault(shown, &self.job.gates.host_version));
        let extensions: Vec<_> =
            match api_fault.flatten().map_or_else(|| self.package.extensions(shown), |fault| Err(fault.into())) {
                Ok(extensions) => extensions.into_iter().map(str::to_owned).collect(),
                Err(refusal) => return self.folder.refusals.push(*refusal),
            };
        self.check_setup_entry();
        if !extensions.is_empty() {
            self.listed_entries(&extensions, &base_id, &fault);
            self.folder.remarks.extend(bundle::hidden_servers(&mut self.root, shown, &self.folder.manifest));
        } else if !self.bundle() && !self.index_file(&fault) {
            self.nothing_to_import(fault);
        }
    }

    fn file(&mut self, name: &str, is_named: bool) {
        self.folder.is_plugin = true;
        self.folder.id_hint = paths::stem(name.as_ref()).to_owned();
        let fault = if is_named && self.job.gates.release.quirks.admits_lone_files && !self.root.has(MANIFEST_FILE) {
            self.folder.manifest = Manifest { id: self.folder.id_hint.clone(), ..Manifest::default() };
            let reserved = format!("the id `{RESERVED_PLUGIN_ID}` belongs to OpenClaw itself");
            (text::fold(&self.folder.id_hint) == RESERVED_PLUGIN_ID)
                .then(|| Diagnostic::new(Code::IdReserved, self.job.shown.join(name), reserved).into())
        } else {
            self.read_manifest()
        };
        self.loose_file(name, &fault);
    }

    fn read_manifest(&mut self) -> ManifestFault {
        let path = || self.job.shown.join(MANIFEST_FILE);
        let bytes = match self.root.read(MANIFEST_FILE, MAX_MANIFEST_BYTES) {
            Ok(Some(bytes)) => bytes,
            Ok(None) => {
                return Some(Diagnostic::new(Code::ManifestMissing, path(), "the plugin has no manifest").into());
            }
            Err(reason) => {
                return Some(
                    Diagnostic::new(Code::ManifestUnsafe, path(), format!("OpenClaw refuses the manifest: {reason}"))
                        .into(),
                );
            }
        };
        self.folder.manifest_file = Some(MANIFEST_FILE.to_owned());
        let package_name = self.package.name().filter(|_| !self.job.is_bundled());
        let official = package_name.and_then(|name| self.job.gates.release.official_with_package(name));
        match manifest::read(&bytes, official, self.job.gates.release) {
            Ok(manifest) => self.folder.manifest = manifest,
            Err(refusal) => return Some(refusal.in_file(&path()).into()),
        }
        if let Some(channel) = &self.folder.package.channel {
            let configs = self.folder.manifest.channel_configs.iter_mut();
            for config in configs.filter(|config| config.name == channel.id && config.value.prefer_over.is_empty()) {
                config.value.prefer_over.clone_from(&channel.prefer_over);
            }
        }
        None
    }

    fn resolve_entry(
        &mut self,
        key: &str,
        entry: &str,
        runtime: Option<&str>,
    ) -> Result<(PathBuf, Meta), Box<Diagnostic>> {
        let rules = EntryRules {
            prefers_built: matches!(self.job.origin, Origin::Config | Origin::Global),
            requires_built: self.job.requires_built,
            is_bundled: self.job.is_bundled(),
        };
        entry::resolve(&mut self.root, entry, runtime, &rules)
            .map_err(|fault| self.package.fault(fault.code, &self.job.shown, key, fault.message).into())
    }

    fn check_setup_entry(&mut self) {
        let named = |key| self.package.block()[key].text().map(str::to_owned);
        if let (Some(entry), runtime) = (named("setupEntry"), named("runtimeSetupEntry")) {
            let fault = self.resolve_entry("setupEntry", &entry, runtime.as_deref()).err();
            self.folder.remarks.extend(fault.map(|fault| *fault));
        }
    }

    fn listed_entries(&mut self, extensions: &[String], base_id: &str, fault: &ManifestFault) {
        let listed = &self.package.block()["runtimeExtensions"];
        let runtimes: Vec<_> = listed.texts().map(str::to_owned).collect();
        if !listed.items().is_empty() && [runtimes.len(), listed.items().len()] != [extensions.len(); 2] {
            let message =
                "`openclaw.runtimeExtensions` must hold one path for each of `openclaw.extensions`".to_owned();
            let refusal =
                self.package.fault(Code::PackageEntriesInvalid, &self.job.shown, "runtimeExtensions", message);
            return self.folder.refusals.push(refusal);
        }
        let mut by_id = IndexMap::<_, Vec<_>>::new();
        for (at, entry) in extensions.iter().enumerate() {
            match self.resolve_entry("extensions", entry, runtimes.get(at).map(String::as_str)) {
                Ok((source, meta)) if extensions.len() == 1 || !self.job.gates.release.quirks.splits_entries => {
                    self.admit(None, &source, Some(meta), fault)
                }
                Ok(found) => by_id.entry(format!("{base_id}/{}", paths::stem(&found.0))).or_default().push(found),
                Err(refusal) => self.folder.refusals.push(*refusal),
            }
        }
        for (id, found) in by_id {
            if let [(source, meta)] = &found[..] {
                self.admit(Some(id), source, Some(*meta), fault);
            } else {
                let message = format!("several entries have one file name, so each would be the plugin `{id}`");
                let refusal = self.package.fault(Code::EntryIdsCollide, &self.job.shown, "extensions", message);
                self.folder.refusals.push(refusal.about(id));
            }
        }
    }

    /// Whether the folder was taken as a bundle.
    fn bundle(&mut self) -> bool {
        let Some(format) = bundle::detect(&mut self.root) else { return false };
        match format.read(&mut self.root, &self.job.shown) {
            Ok((manifest, file)) => {
                self.folder.id_hint.clone_from(&manifest.id);
                self.folder.manifest = manifest;
                self.folder.manifest_file = file.map(str::to_owned);
                self.folder.bundle = Some(format.name.to_owned());
                self.admit(None, &self.job.real, None, &None);
                true
            }
            Err(invalid) => {
                self.folder.remarks.push(*invalid);
                false
            }
        }
    }

    /// Whether the folder has a file such as `index.js`.
    fn index_file(&mut self, fault: &ManifestFault) -> bool {
        INDEX_FILES.iter().any(|name| self.loose_file(name, fault))
    }

    /// Admits a file that no `package.json` names. It may be a link, if that stays in the folder.
    fn loose_file(&mut self, name: &str, fault: &ManifestFault) -> bool {
        let (source, meta) = match self.root.find(name) {
            Inside::Absent => return false,
            Inside::File(path, meta) => (path, meta),
            Inside::Refused(_) => {
                let path = self.job.real.join(name);
                let (Ok(meta), Ok(real)) = (self.root.probe.stat(&path), self.root.probe.real(&path)) else {
                    return false;
                };
                (real, meta)
            }
        };
        if source.starts_with(&self.job.real) {
            self.admit(None, &source, Some(meta), fault);
        } else {
            let message = "OpenClaw blocks the plugin: its entry is a link that leaves the plugin folder";
            self.folder.refusals.push(Diagnostic::new(Code::EntryEscapes, self.job.shown.join(name), message));
        }
        true
    }

    fn nothing_to_import(&mut self, fault: ManifestFault) {
        const LEGACY_DECLARATION: &str = "openclaw.extension.json";
        if self.root.has(LEGACY_DECLARATION) {
            let refusal = Diagnostic::new(
                Code::LegacyDeclaration,
                self.job.shown.join(LEGACY_DECLARATION),
                "OpenClaw no longer reads this file",
            );
            return self
                .folder
                .refusals
                .push(refusal.with_help("install the package that it names, as OpenClaw's doctor would"));
        }
        self.folder.is_plugin = false;
        let Folder { refusals, remarks, .. } = &mut self.folder;
        if fault.is_none_or(|fault| fault.code != Code::ManifestMissing) {
            let message = "OpenClaw passes over this folder in silence: it finds no entry file";
            let help = "add an index.js, or list the entry under `openclaw.extensions` in package.json";
            // An ignored package.json is the likelier cause, so it comes first.
            refusals.extend(
                remarks.drain(..).chain([Diagnostic::new(Code::NoEntry, &self.job.shown, message).with_help(help)]),
            );
        } else {
            refusals.append(remarks);
        }
    }

    /// Passes a candidate through the safety gates, then through those of the registry.
    fn admit(&mut self, id: Option<String>, source: &Path, meta: Option<Meta>, fault: &ManifestFault) {
        let Inspection { shown, real, gates, is_recorded, .. } = self.job;
        // OpenClaw repairs the modes of bundled files, and does not ask who owns them.
        if !self.job.is_bundled() {
            let shown_source = || shown.join(source.strip_prefix(real).unwrap_or(source));
            let hazard = self.root.meta.and_then(|meta| hazard(&meta, gates, || shown.clone()));
            if let Some(hazard) = hazard.or_else(|| self::hazard(&meta?, gates, shown_source)) {
                return self.folder.refusals.push(Diagnostic { plugin_id: id, ..hazard });
            }
        }
        let id =
            id.unwrap_or_else(|| if fault.is_some() { &self.folder.id_hint } else { &self.folder.manifest.id }.clone());
        let too_old =
            || (!self.job.is_bundled()).then(|| self.package.floor_fault(shown, &gates.host_version, *is_recorded))?;
        let rejection = fault.as_deref().cloned().or_else(too_old).map(|rejection| Box::new(rejection.about(&id)));
        self.folder.entries.push(Entry { id, source: paths::text(source), rejection });
    }
}

fn hazard(meta: &Meta, gates: &Gates, path: impl FnOnce() -> PathBuf) -> Option<Diagnostic> {
    if meta.mode & 0o002 != 0 {
        let message = format!("OpenClaw blocks the plugin: anyone may write here (mode {:o})", meta.mode & 0o777);
        return Some(
            Diagnostic::new(Code::WorldWritable, path(), message).with_help("take that right away with `chmod o-w`"),
        );
    }
    let user = (meta.owner != 0 && gates.knows_user).then(current_user)?.filter(|user| *user != meta.owner)?;
    let message =
        format!("OpenClaw blocks the plugin: this belongs to user {}, not to user {user} or root", meta.owner);
    Some(Diagnostic::new(Code::ForeignOwner, path(), message).with_help("change the owner with `chown`"))
}
