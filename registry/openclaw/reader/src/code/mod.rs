//! Keeps what was read from code in an index of its own, which only the answers that need it open.

mod sdk;

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use plugplan_codes::Result;
use plugplan_files::Files;
use plugplan_index::{ArchivedStamps, Cache, Index, Job, OpenOptions, Probe, Scan, Source};
use plugplan_javascript::{ArchivedHostImport, ArchivedPluginCode, PluginCode, Surroundings};
use plugplan_options::{Host, Options};
use rkyv::{Archive, Archived, Serialize};
use sdk::HostExports;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::{Catalog, Plugin, Site};

/// The reading of one plugin.
struct Reading<'a> {
    root: &'a str,
    entry: &'a str,
    surroundings: &'a Surroundings,
    /// The catalog has just checked these, the entry and `package.json` among them, so they need no second check.
    catalogs_stamps: &'a ArchivedStamps,
}

impl Hash for Reading<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.root, self.entry, self.surroundings, self.catalogs_stamps.digest()).hash(state);
    }
}

impl Job for Reading<'_> {
    type Found = PluginCode;

    fn folder(&self) -> &Path {
        Path::new(self.root)
    }

    fn examine(&self, probe: &mut Probe<'_>) -> PluginCode {
        let code = plugplan_javascript::read(probe, self.folder(), Path::new(self.entry), self.surroundings);
        probe.leave_to(self.catalogs_stamps);
        code
    }
}

#[derive(Archive, Serialize)]
struct Tables {
    /// By plugin. `None` where its code is not read.
    rows: Vec<Option<Row>>,
    /// The [`entries_digest`] of the catalog.
    entries: u64,
}

#[derive(Archive, Serialize, Clone)]
struct Row {
    unit: u32,
    /// The positions of the unit's `host_imports` that the host does not export.
    lacking_imports: Vec<u32>,
}

/// The plugins whose code is read, each with its entry: all but the bundled ones, which are built with their host, and
/// bundles.
fn entries(catalog: &Catalog) -> impl Iterator<Item = (Plugin<'_>, &str)> {
    let own = catalog.plugins().filter(|plugin| !plugin.is_bundled() && plugin.folder().bundle.is_none());
    own.filter_map(|plugin| Some((plugin, plugin.source()?)))
}

/// The same for two catalogs that have the same code under the same numbers.
fn entries_digest(catalog: &Catalog) -> u64 {
    let mut hasher = Xxh3Default::new();
    for (plugin, entry) in entries(catalog) {
        (plugin.number, plugin.folder().root.as_str(), entry).hash(&mut hasher);
    }
    hasher.finish()
}

struct Readings<'a> {
    catalog: &'a Catalog,
    site: &'a Site,
    options: &'a Options,
    surroundings: Surroundings,
}

impl Source for Readings<'_> {
    const HOST: &'static str = Host::OpenClaw.label();
    type Error = plugplan_codes::Error;
    type Unit = PluginCode;
    type Tables = Tables;

    // Nothing that is read from a plugin depends on the host, so an upgrade keeps the units.
    fn key(&self) -> String {
        format!("code of {:?}\nroots {:?}\nworkspace {:?}", self.site.root, self.options.roots, self.options.workspace)
    }

    fn inputs(&self) -> String {
        let Self { catalog, site, surroundings, .. } = self;
        let (checksum, rules) = (catalog.checksum(), site.release.identity());
        // A hash, as no value of a variable is stored.
        let surroundings = xxh3_64(format!("{surroundings:?}").as_bytes());
        format!("catalog {checksum:016x}\nhost {:?}\nrules {rules}\nsurroundings {surroundings:016x}", site.host)
    }

    fn discover(&self, scan: &mut Scan<'_, PluginCode>) -> Result<Tables> {
        let mut readings = Vec::new();
        for (plugin, entry) in entries(self.catalog) {
            let (root, surroundings) = (&plugin.folder().root, &self.surroundings);
            readings.push(Reading { root, entry, surroundings, catalogs_stamps: plugin.stamps() });
        }
        let units = scan.examine(&readings);
        let imports = units.iter().flat_map(|unit| scan.unit(*unit).host_imports.iter());
        let imported = BTreeSet::from_iter(imports.map(|import| import.path.to_string()));
        let exports = HostExports::read(&mut scan.probe, self.site, &imported);

        let may_use_own_copy = self.site.release.quirks.falls_back_on_plugins_sdk && !self.surroundings.are_packages;
        let mut rows = vec![None; self.catalog.len()];
        for ((plugin, _), unit) in entries(self.catalog).zip(units) {
            let (root, mut lacking_imports) = (Path::new(plugin.folder().root.as_str()), Vec::new());
            let (code, probe) = scan.unit_and_probe(unit);
            for (at, import) in (0..).zip(code.host_imports.iter()).filter(|(_, import)| exports.lacks(import)) {
                if !(may_use_own_copy && import.name.is_none() && sdk::is_in_own_copy(probe, self.site, root, import)) {
                    lacking_imports.push(at);
                }
            }
            rows[plugin.number as usize] = Some(Row { unit, lacking_imports });
        }
        Ok(Tables { rows, entries: entries_digest(self.catalog) })
    }

    fn is_coherent(tables: &Archived<Tables>, units: usize) -> bool {
        tables.rows.iter().flat_map(|row| row.as_ref()).all(|row| (row.unit.to_native() as usize) < units)
    }
}

/// What the code of a catalog's plugins says, and which of their imports the host lacks.
#[derive(Clone)]
pub struct CodeIndex {
    /// `None` where no plugin's code is read.
    index: Option<Index<PluginCode, Tables>>,
}

impl CodeIndex {
    /// Checks the stamps of what was read before, and reads what has changed. For a what-if, `basis` is the index of the
    /// installation that it comes from, whose units are taken on trust, and the files that it pretends, none of them code.
    pub fn open(catalog: &Catalog, site: &Site, options: &Options, basis: Option<(&Self, &Files)>) -> Self {
        if entries(catalog).next().is_none() {
            return Self { index: None };
        }
        let source = Readings {
            catalog,
            site,
            options,
            surroundings: Surroundings::of_process(&site.environment, site.host.as_ref().map(|host| &*host.folder)),
        };
        if let Some((Self { index: Some(known) }, files)) = basis {
            let is_same = known.tables().entries == entries_digest(catalog);
            return Self { index: if is_same { Some(known.clone()) } else { known.what_if(&source, files).ok() } };
        }
        let environment = options.environment();
        let open = |cache| Index::open(&source, OpenOptions { cache: &cache, ..options.for_index(&environment) });
        let cache = match &options.cache {
            Cache::File(path) => Cache::File(beside(path)),
            Cache::Frozen(path) => Cache::Frozen(beside(path)),
            other => other.clone(),
        };
        // A file beside the user's own may be absent or not ours. That costs time, never the answer.
        Self { index: open(cache).or_else(|_| open(Cache::Off)).ok() }
    }

    /// Reads each plugin as it will be once it is packed and installed. Nothing is kept.
    pub fn of_packages(catalog: &Catalog, site: &Site, options: &Options) -> Self {
        let source = Readings { catalog, site, options, surroundings: Surroundings::of_packages() };
        let environment = options.environment();
        let uncached = OpenOptions { cache: &Cache::Off, ..options.for_index(&environment) };
        Self { index: Index::open(&source, uncached).ok() }
    }

    #[inline]
    fn row(&self, plugin: Plugin<'_>) -> Option<&ArchivedRow> {
        self.index.as_ref()?.tables().rows.get(plugin.number as usize)?.as_ref()
    }

    /// `None` for a plugin whose code is not read.
    #[inline]
    pub fn of(&self, plugin: Plugin<'_>) -> Option<&ArchivedPluginCode> {
        Some(self.index.as_ref()?.unit(self.row(plugin)?.unit.to_native()))
    }

    /// The files that were looked at while the plugin's code was read, besides the catalog's.
    pub fn stamps(&self, plugin: Plugin<'_>) -> Option<&ArchivedStamps> {
        Some(self.index.as_ref()?.stamps(self.row(plugin)?.unit.to_native()))
    }

    /// The modules and names that the plugin imports and the host does not export. A name is left out where its whole
    /// module is lacking.
    pub fn lacking_imports<'a>(&'a self, plugin: Plugin<'a>) -> impl Iterator<Item = &'a ArchivedHostImport> {
        let positions = self.row(plugin).map_or(&[][..], |row| &row.lacking_imports);
        positions.iter().filter_map(move |at| self.of(plugin)?.host_imports.get(at.to_native() as usize))
    }

    /// Every path whose change would make it stale, besides the catalog's.
    pub fn inputs(&self) -> impl Iterator<Item = PathBuf> {
        self.index.iter().flat_map(Index::inputs)
    }
}

/// The file for the code, where the user has named the one for the manifests.
fn beside(index: &Path) -> PathBuf {
    index.with_added_extension("code")
}
