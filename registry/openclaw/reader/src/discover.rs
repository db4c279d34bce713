//! Walks OpenClaw's plugin roots in its order.

use std::io;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use plugplan_codes::{Code, Diagnostic, Error, Result};
use plugplan_files::{Files, Kind, is_absent};
use plugplan_index::{Probe, Scan, Source, owned, parallel};
use plugplan_openclaw_release::Release;
use plugplan_options::{Host, Options, Origin};
use plugplan_redact::{HIDDEN, hide_url_credentials, looks_like_secret};
use plugplan_text::json::{self, Lenient, Syntax};
use plugplan_text::{paths, text};
use rkyv::Archived;

use super::admit::{self, FoundFolder, FoundFolders};
use super::catalog::{self, Extras, Tables};
use super::entry::is_code_file;
use super::examine::{Gates, Inspection, Subject};
use super::manifest::{MAX_MANIFEST_BYTES, Named};
use super::row_cache::kept_rows;
use super::state::{self, InstallRecord, State};
use super::{Config, Folder, MANIFEST_FILE, Site, agents, host, npm, site};

const SKIPPED_FOLDERS: [&str; 10] =
    [".git", ".hg", ".svn", ".turbo", ".yarn", ".yarn-cache", "build", "coverage", "dist", "node_modules"];

/// Everything that steers discovery, apart from the files themselves.
pub struct Discovery<'a> {
    site: &'a Site,
    options: &'a Options,
    gates: Gates,
    bundled: Option<PathBuf>,
    /// The `extensions` folder of a source checkout.
    sources: Option<PathBuf>,
    /// From `--root`.
    roots: Vec<PathBuf>,
    load_paths: Vec<PathBuf>,
    /// Load paths that lead nowhere and may hold a secret, as they can be shown: a variable's name stands for its value,
    /// and a URL has no credentials. The paths themselves stay out of the index, and each open looks for them anew.
    missing_load_paths: Vec<String>,
    /// The paths behind those, and the workspaces and catalogs that are left out for the same reason.
    unrecorded: Vec<PathBuf>,
    workspaces: Vec<PathBuf>,
    /// Files that may say which channel plugin is preferred over which.
    catalogs: Vec<PathBuf>,
    chosen_workspace: bool,
    /// The install records that are still in the config.
    old_records: Vec<InstallRecord>,
    /// For a what-if: the database's rows, as the installation that it comes from has read them.
    pub(super) known_state: Option<State>,
}

impl<'a> Discovery<'a> {
    pub fn new(site: &'a Site, config: &Config, options: &'a Options) -> Result<Self> {
        let (environment, files) = (&config.environment, &options.files);
        let unbundled = environment
            .filled("OPENCLAW_DISABLE_BUNDLED_PLUGINS")
            .is_some_and(|flag| matches!(&*text::fold(flag), "1" | "true"));
        let host = site.host.as_ref().filter(|_| !unbundled);
        let version = environment
            .filled("OPENCLAW_COMPATIBILITY_HOST_VERSION")
            .or(site.host.as_ref().map(|host| host.version.as_str()));
        let existing = |path: &PathBuf| {
            let path = environment.absolute(path);
            files
                .stat(&path)
                .map(|_| path.clone())
                .map_err(|error| Error::new(Code::Unreadable, error.to_string()).in_file(path))
        };
        let listed =
            environment.filled("OPENCLAW_PLUGIN_CATALOG_PATHS").or(environment.filled("OPENCLAW_MPM_CATALOG_PATHS"));
        let (mut load_paths, mut missing_load_paths, mut unrecorded) = (Vec::new(), Vec::new(), Vec::new());
        for (at, item) in config.value["plugins"]["load"]["paths"].items().iter().enumerate() {
            let Some(filled) = item.text() else { continue };
            let path = site.user_path(filled);
            let written = config.as_written(&format!("/plugins/load/paths/{at}")).unwrap_or(filled);
            let is_token = !written.contains(std::path::is_separator) && looks_like_secret(written);
            let shown = if is_token { HIDDEN.to_owned() } else { hide_url_credentials(written.to_owned()) };
            if site.is_out_of_sight(filled, files) {
                unrecorded.push(path);
            } else if shown != filled && files.stat(&path).is_err() {
                missing_load_paths.push(shown);
                unrecorded.push(path);
            } else {
                load_paths.push(path);
            }
        }
        let mut workspaces = match &options.workspace {
            Some(workspace) => vec![existing(workspace)?],
            None => agents::workspaces(site, config),
        };
        let has_variable =
            config.has_variable_in(|pointer| pointer.starts_with("/agents/") && pointer.ends_with("/workspace"));
        for workspace in &mut workspaces {
            if (has_variable || looks_like_secret(&paths::text(workspace))) && files.stat(workspace).is_err() {
                // An agent with no workspace still counts, as one with no plugins of its own.
                unrecorded.push(std::mem::replace(workspace, site.state.join("absent-workspace")));
            }
        }
        let catalogs = match listed {
            Some(list) => {
                let named = list.split(|c| c == ';' || c == ',' || (c == ':' && !cfg!(windows)));
                let named = named.filter(|path| !path.trim().is_empty()).map(|path| site.user_path(path));
                let (found, missing): (Vec<_>, Vec<_>) = named.partition(|path| files.stat(path).is_ok());
                unrecorded.extend(missing);
                found
            }
            None => {
                ["mpm/plugins.json", "mpm/catalog.json", "plugins/catalog.json"].map(|name| site.root.join(name)).into()
            }
        };
        let mut old_records = config.install_records.clone();
        for record in &mut old_records {
            for path in [&mut record.install_path, &mut record.source_path].into_iter().flatten() {
                if looks_like_secret(path) && files.stat(&site.user_path(path)).is_err() {
                    unrecorded.push(site.user_path(&std::mem::replace(path, HIDDEN.to_owned())));
                }
            }
        }
        for folder in options.deployment.iter().flat_map(|deployment| &deployment.plugins) {
            old_records.push(record_for(&existing(folder)?, files)?);
        }
        Ok(Self {
            site,
            options,
            gates: Gates {
                host_version: hide_url_credentials(version.unwrap_or(site.release.version()).to_owned()),
                release: site.release,
                knows_user: !site.is_deployed,
                nix: environment.get("OPENCLAW_NIX_MODE") == Some("1"),
            },
            bundled: host.and_then(|host| {
                host.bundled_folder(files, site::path_variable(environment, "OPENCLAW_BUNDLED_PLUGINS_DIR"))
            }),
            sources: host
                .and_then(|host| host.sources(files).filter(|_| files.stat(&host.folder.join(".git")).is_ok())),
            roots: options.roots.iter().map(existing).collect::<Result<_>>()?,
            load_paths,
            missing_load_paths,
            unrecorded,
            workspaces,
            catalogs,
            chosen_workspace: options.workspace.is_some(),
            old_records,
            known_state: None,
        })
    }

    pub(super) fn release(&self) -> &'static Release {
        self.site.release
    }

    fn state(&self) -> Result<State> {
        match &self.known_state {
            Some(state) => Ok(state.clone()),
            None => kept_rows("rows", &self.site.database(), self.options, state::read),
        }
    }

    /// Paths whose appearance would change what is found, and that the index does not name.
    pub fn unrecorded_inputs(&self) -> &[PathBuf] {
        &self.unrecorded
    }
}

/// The record that installing the plugin in `folder` would leave.
fn record_for(folder: &Path, files: &Files) -> Result<InstallRecord> {
    let manifest =
        json::parse(&files.read(&folder.join(MANIFEST_FILE), MAX_MANIFEST_BYTES).unwrap_or_default(), Syntax::Json5);
    let Some(id) = manifest.unwrap_or_default()["id"].text().map(str::to_owned) else {
        let problem = format!("there is no {MANIFEST_FILE} with an `id` here");
        return Err(Error::new(Code::NotInstallable, problem).in_file(folder));
    };
    let is_package = folder.ancestors().any(|above| above.ends_with("node_modules"));
    let (source, path) = (if is_package { "npm" } else { "path" }, Some(paths::text(folder)));
    Ok(InstallRecord { id, source: source.to_owned(), spec: None, install_path: path.clone(), source_path: path })
}

fn workspace_plugins(workspace: &Path) -> PathBuf {
    workspace.join(".openclaw/extensions")
}

impl Source for Discovery<'_> {
    const HOST: &'static str = Host::OpenClaw.label();
    type Error = plugplan_codes::Error;
    type Unit = Folder;
    type Tables = Tables;

    fn key(&self) -> String {
        let Self { site, gates, bundled, sources, roots, .. } = self;
        let workspace = self.workspaces.first().filter(|_| self.chosen_workspace);
        format!(
            "version {}\nrules {}\nbundled plugins {bundled:?}\nsources {sources:?}\nhome {:?}\nplugin root {:?}\nstate {:?}\n\
             roots {roots:?}\nworkspace {workspace:?}\nnix {}\nown user {}",
            gates.host_version,
            site.release.identity(),
            site.home,
            site.root,
            site.state,
            gates.nix,
            gates.knows_user
        )
    }

    fn inputs(&self) -> String {
        let Self { load_paths, missing_load_paths, workspaces, catalogs, old_records, .. } = self;
        format!(
            "load paths {load_paths:?} {missing_load_paths:?}\nworkspaces {workspaces:?}\ncatalogs {catalogs:?}\n\
             install records {old_records:?}"
        )
    }

    fn discover(&self, scan: &mut Scan<'_, Folder>) -> Result<Tables> {
        let database = self.site.database();
        let mut state_probe = Probe::new(scan.probe.unrecorded(), Path::new(""));
        state::stamp(&database, &mut state_probe);
        let is_from_scratch = scan.is_from_scratch();

        let bundled =
            self.bundled.iter().chain(&self.sources).filter_map(|folder| scan.probe.real(folder).ok()).collect();
        let mut walk = Walk {
            discovery: self,
            scan,
            bundled,
            managed: HashSet::default(),
            diagnostics: Vec::new(),
            missed_a_path: false,
        };
        for written in &self.missing_load_paths {
            walk.unreadable(Path::new(written), Origin::Config, &io::ErrorKind::NotFound.into());
        }
        // SQLite takes about as long to open the database as the bundled plugins take to read.
        let (mut folders, state) = parallel::both(is_from_scratch, || walk.all_but_global_plugins(), || self.state());
        let state = state?;
        let unstored = self.old_records.iter().filter(|old| state.records.iter().all(|stored| stored.id != old.id));
        let records = walk.install_records(state.records.iter().chain(unstored).cloned().collect());
        folders.shared.extend(walk.global_plugins(&records));

        let Walk { scan, diagnostics, missed_a_path, .. } = walk;
        let preferences = self.catalogs.iter().flat_map(|file| channel_preferences(file, &mut scan.probe)).collect();
        let admitted = admit::admit(&folders, scan, &self.site.release.quirks);
        let extras = Extras { state, state_stamps: state_probe.finish(), records, preferences, missed_a_path };
        Ok(catalog::compile(admitted, diagnostics, extras, self.site.release))
    }

    /// A running gateway writes its database all the time, so a new stamp only prompts a look at the rows.
    fn changed(&self, tables: &Archived<Tables>) -> Result<Option<PathBuf>> {
        let differs = tables.extras.state_stamps.outdated().is_some() && self.state()? != owned(&tables.extras.state);
        Ok(differs.then(|| self.site.database()))
    }

    fn is_coherent(tables: &Archived<Tables>, units: usize) -> bool {
        tables.is_coherent(units)
    }
}

/// A path that the config or an install record names.
struct NamedPath {
    path: PathBuf,
    requires_built: bool,
    is_recorded: bool,
}

struct Walk<'a, 's, 'f> {
    discovery: &'a Discovery<'a>,
    scan: &'s mut Scan<'f, Folder>,
    /// The folders of bundled plugins, links resolved.
    bundled: Vec<PathBuf>,
    /// The folders that install records name, links resolved.
    managed: HashSet<PathBuf>,
    diagnostics: Vec<Diagnostic>,
    missed_a_path: bool,
}

impl<'a> Walk<'a, '_, '_> {
    fn inspection(&self, subject: Subject, shown: PathBuf, real: PathBuf, origin: Origin) -> Inspection<'a> {
        Inspection {
            subject,
            shown,
            real,
            origin,
            requires_built: false,
            is_recorded: false,
            gates: &self.discovery.gates,
        }
    }

    fn examine(&mut self, jobs: &[Inspection<'_>]) -> Vec<FoundFolder> {
        let found = |(unit, job): (u32, &Inspection<'_>)| FoundFolder {
            unit,
            origin: job.origin,
            is_selected: false,
            is_recorded: job.is_recorded,
            is_from_checkout: job.origin == Origin::Bundled
                && self.discovery.sources.as_ref().is_some_and(|sources| !job.real.starts_with(sources)),
        };
        self.scan.examine(jobs).into_iter().zip(jobs).map(found).collect()
    }

    /// The others depend on the install records.
    fn all_but_global_plugins(&mut self) -> FoundFolders {
        let Discovery { load_paths, roots, workspaces, .. } = self.discovery;
        let named = |path: &PathBuf| NamedPath { path: path.clone(), requires_built: false, is_recorded: false };
        let configured = self.named_paths(load_paths.iter().chain(roots).map(named).collect(), Origin::Config);
        let in_workspace = |workspace: &PathBuf| self.children(&workspace_plugins(workspace), Origin::Workspace);
        let workspaces = workspaces.iter().map(in_workspace).collect();
        FoundFolders { configured, workspaces, shared: self.bundled_plugins() }
    }

    /// The plugins directly inside `folder`.
    fn children(&mut self, folder: &Path, origin: Origin) -> Vec<FoundFolder> {
        let jobs = self.child_jobs(folder, origin, origin == Origin::Bundled);
        self.examine(&jobs)
    }

    fn child_jobs(&mut self, folder: &Path, origin: Origin, with_files: bool) -> Vec<Inspection<'a>> {
        let listed = self.scan.probe.list(folder).and_then(|entries| Ok((entries, self.scan.probe.real(folder)?)));
        let (entries, real_folder) = match listed {
            Ok(listed) => listed,
            Err(error) => {
                self.unreadable(folder, origin, &error);
                return Vec::new();
            }
        };
        let mut jobs = Vec::with_capacity(entries.len());
        for (name, listed_kind) in entries {
            let shown = folder.join(&name);
            if paths::has_replaced_bytes(&name) && listed_kind != Kind::File && !self.scan.probe.has_child(&shown) {
                self.diagnostics.push(Diagnostic::misnamed_folder(&shown));
                continue;
            }
            let is_link = listed_kind == Kind::Link;
            match if is_link { self.scan.probe.kind(&shown).unwrap_or(Kind::Other) } else { listed_kind } {
                Kind::File if with_files && is_code_file(&name) => {
                    jobs.push(self.inspection(
                        Subject::File { name, is_named: false },
                        folder.to_owned(),
                        real_folder.clone(),
                        origin,
                    ));
                }
                Kind::Folder if !is_skipped(&name) => {
                    let real = is_link
                        .then(|| self.scan.probe.real(&shown).ok())
                        .flatten()
                        .unwrap_or_else(|| real_folder.join(&name));
                    if is_link && origin == Origin::Bundled && !real.starts_with(&real_folder) {
                        let message = "OpenClaw blocks a bundled plugin that is a link out of the package";
                        self.diagnostics.push(Diagnostic::new(Code::BundledLinkEscapes, shown, message).about(name));
                    } else {
                        jobs.push(self.inspection(Subject::Folder, shown, real, origin));
                    }
                }
                _ => {}
            }
        }
        jobs
    }

    fn unreadable(&mut self, path: &Path, origin: Origin, error: &io::Error) {
        if origin == Origin::Config {
            self.missed_a_path = true;
            let message = format!("cannot read this load path, so OpenClaw auto-enables no plugin at all: {error}");
            let missed = Diagnostic::new(Code::LoadPathUnreadable, path, message);
            self.diagnostics.push(missed.with_help("restore it, or take it out of plugins.load.paths"));
        } else if !is_absent(error) {
            self.diagnostics.push(Diagnostic::new(
                Code::FolderUnreadable,
                path,
                format!("cannot list this folder: {error}"),
            ));
        }
    }

    /// Each path is a code file, a plugin folder or a folder of plugins.
    fn named_paths(&mut self, named: Vec<NamedPath>, origin: Origin) -> Vec<FoundFolder> {
        let jobs: Vec<_> = named.into_iter().filter_map(|named| self.named_job(named, origin)).collect();
        let mut folders = Vec::with_capacity(jobs.len());
        for (job, found) in jobs.iter().zip(self.examine(&jobs)) {
            folders.push(found);
            if !self.scan.unit(found.unit).is_plugin {
                let mut children = self.child_jobs(&job.shown, job.origin, true);
                children.iter_mut().for_each(|child| child.requires_built = job.requires_built);
                folders.extend(self.examine(&children));
            }
        }
        for found in &mut folders {
            found.is_selected = origin == Origin::Config;
            found.is_recorded = found.is_recorded && !self.is_other_hosts_bundle(found.unit);
        }
        folders
    }

    fn named_job(&mut self, named: NamedPath, origin: Origin) -> Option<Inspection<'a>> {
        let NamedPath { path, requires_built, is_recorded } = named;
        let kind = self.scan.probe.kind(&path).inspect_err(|error| self.unreadable(&path, origin, error)).ok()?;
        let (subject, shown) = match kind {
            Kind::Folder => (Subject::Folder, path),
            Kind::File if is_code_file(paths::name(&path)) => {
                let name = paths::name(&path).to_owned();
                (Subject::File { name, is_named: origin == Origin::Config }, paths::parent(&path).to_owned())
            }
            Kind::File => {
                let message = "this is neither a folder nor a JavaScript or TypeScript file";
                self.diagnostics.push(Diagnostic::new(Code::LoadPathUnsupported, path, message));
                return None;
            }
            _ => {
                self.unreadable(&path, origin, &io::Error::other("it is neither a folder nor a regular file"));
                return None;
            }
        };
        let real = self.scan.probe.real(&shown).ok()?;
        let origin =
            if self.bundled.iter().any(|bundled| real.starts_with(bundled)) { Origin::Bundled } else { origin };
        Some(Inspection { requires_built, is_recorded, ..self.inspection(subject, shown, real, origin) })
    }

    /// A record that points into another OpenClaw package is stale, and does not outrank this one's plugin.
    fn is_other_hosts_bundle(&self, unit: u32) -> bool {
        let extensions = paths::parent(Path::new(self.scan.unit(unit).root.as_str()));
        (extensions.ends_with("dist/extensions") || extensions.ends_with("dist-runtime/extensions"))
            && host::is_package(self.scan.probe.unrecorded(), paths::parent(paths::parent(extensions)))
    }

    fn bundled_plugins(&mut self) -> Vec<FoundFolder> {
        let Discovery { bundled, sources, .. } = self.discovery;
        let built = bundled.as_ref().map(|folder| self.children(folder, Origin::Bundled)).unwrap_or_default();
        let Some(sources) = sources.as_ref().filter(|sources| Some(*sources) != bundled.as_ref()) else { return built };
        // In a source checkout, the sources stand in for whatever the build leaves out.
        let sources = self.children(sources, Origin::Bundled);
        let name = |found: &FoundFolder| paths::name(self.scan.unit(found.unit).path.as_str().as_ref());
        let unbuilt = sources.iter().filter(|found| self.scan.unit(found.unit).package.left_out_of_dist);
        let mut seen = HashSet::default();
        unbuilt.chain(&built).chain(&sources).filter(|found| seen.insert(name(found))).copied().collect()
    }

    fn install_records(&mut self, stored: Vec<InstallRecord>) -> Vec<InstallRecord> {
        let folder = self.discovery.site.root.join("npm");
        let projects = npm::projects(&folder, &mut self.scan.probe);
        let project = |path: PathBuf| {
            self.inspection(Subject::NpmProject { shared: path == folder }, path.clone(), path, Origin::Global)
        };
        let jobs: Vec<_> = projects.into_iter().map(project).collect();
        let installs = self
            .scan
            .examine(&jobs)
            .into_iter()
            .flat_map(|unit| self.scan.unit(unit).npm_installs.iter().map(owned))
            .collect();
        npm::recover(stored, installs, &folder, &mut self.scan.probe)
    }

    /// The recorded installs, then whatever else lies in `<root>/extensions`.
    fn global_plugins(&mut self, records: &[InstallRecord]) -> Vec<FoundFolder> {
        let site = self.discovery.site;
        let mut named = Vec::<NamedPath>::new();
        let mut positions = HashMap::<PathBuf, usize>::default();
        for record in records {
            let [installed, source] = [&record.install_path, &record.source_path].map(|path| {
                let path = site.user_path(path.as_deref()?);
                Some((self.scan.probe.real(&path).ok(), path))
            });
            let real =
                |located: &Option<(Option<PathBuf>, PathBuf)>| located.as_ref().and_then(|(real, _)| real.clone());
            let is_linked = record.source == "path" && real(&installed) == real(&source);
            self.managed.extend(real(&installed).into_iter().chain(real(&source)));
            let Some((Some(real), path)) = installed.or(source) else { continue };
            if let Some(&earlier) = positions.get(&real) {
                named[earlier].is_recorded = false;
                named[earlier].requires_built |= !is_linked;
                self.diagnostics.push(Diagnostic::new(
                    Code::InstallRecordsCollide,
                    path,
                    "several install records name this path",
                ));
            } else {
                positions.insert(real, named.len());
                named.push(NamedPath { path, requires_built: !is_linked, is_recorded: true });
            }
        }
        let mut folders = self.named_paths(named, Origin::Global);
        let mut loose = self.child_jobs(&site.root.join("extensions"), Origin::Global, false);
        if !records.is_empty() {
            loose.retain(|job| !positions.contains_key(&job.real));
            loose.iter_mut().for_each(|job| job.requires_built = self.managed.contains(&job.real));
        }
        folders.extend(self.examine(&loose));
        folders
    }
}

fn is_skipped(name: &str) -> bool {
    let name = text::fold(name);
    name.is_empty()
        || SKIPPED_FOLDERS.contains(&&*name)
        || (name.contains('.') && (name.ends_with(".bak") || name.contains(".backup-") || name.contains(".disabled")))
}

/// Each channel of an external catalog, with the plugins that it is preferred over.
fn channel_preferences(file: &Path, probe: &mut Probe<'_>) -> Vec<Named<Vec<String>>> {
    let catalog =
        probe.read(file, 16 << 20).ok().and_then(|bytes| json::parse(&bytes, Syntax::Json).ok()).unwrap_or_default();
    let entries = ["entries", "packages", "plugins"].iter().find_map(|key| catalog.get(key)).unwrap_or(&catalog);
    let preference = |channel: &serde_json::Value| {
        Some(Named {
            name: channel["id"].text()?.to_owned(),
            value: channel["preferOver"].texts().map(str::to_owned).collect(),
        })
    };
    entries.items().iter().filter_map(|entry| preference(&entry["openclaw"]["channel"])).collect()
}
