//! Keeps what was read from code in an index of its own, which only the answers that need it open.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use rkyv::{Archive, Archived, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::super::release::tables::Rows;
use super::super::{Catalog, Plugin, PluginNo, Site};
use super::facts::{ArchivedPluginCode, PluginCode};
use super::sdk::{self, HostModule};
use crate::index::{ArchivedStamps, Index, Job, Probe, Scan, Source};
use crate::{Cache, Files, Host, Options, Result};

/// The reading of one plugin.
struct Reading<'a> {
    root: &'a str,
    entry: &'a str,
    /// The catalog has just checked these, the entry and `package.json` among them, so they need no second check.
    catalogs_stamps: &'a ArchivedStamps,
}

impl Hash for Reading<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.root, self.entry, self.catalogs_stamps.digest()).hash(state);
    }
}

impl Job for Reading<'_> {
    type Found = PluginCode;

    fn folder(&self) -> &Path {
        Path::new(self.root)
    }

    fn examine(&self, probe: &mut Probe<'_>) -> PluginCode {
        let code = super::read(probe, self.folder(), Path::new(self.entry));
        probe.leave_to(self.catalogs_stamps);
        code
    }
}

#[derive(Archive, Serialize)]
struct Tables {
    /// By plugin, its unit.
    units: Vec<Option<u32>>,
    /// The host's modules that any plugin imports, in byte order. `None` where no package tells.
    host_modules: Option<Vec<HostModule>>,
}

/// The plugins whose code is read: all but the bundled ones, which are built with their host, and bundles.
struct Readings<'a> {
    site: &'a Site,
    options: &'a Options,
    plugin_count: usize,
    plugins: Vec<PluginNo>,
    readings: Vec<Reading<'a>>,
}

impl Source for Readings<'_> {
    const HOST: Host = Host::OpenClaw;
    type Unit = PluginCode;
    type Tables = Tables;

    // Nothing that is read from a plugin depends on the host, so an upgrade keeps the units.
    fn key(&self) -> String {
        format!("code of {:?}\nroots {:?}\nworkspace {:?}", self.site.root, self.options.roots, self.options.workspace)
    }

    fn inputs(&self) -> String {
        let mut hasher = Xxh3Default::new();
        (self.plugin_count, &self.plugins, &self.readings).hash(&mut hasher);
        format!("plugins {:016x}\nhost {:?}", hasher.finish(), self.site.host)
    }

    fn discover(&self, scan: &mut Scan<'_, PluginCode>) -> Result<Tables> {
        let (mut units, mut imported) = (vec![None; self.plugin_count], BTreeSet::new());
        for (&plugin, unit) in self.plugins.iter().zip(scan.examine(&self.readings)) {
            units[plugin as usize] = Some(unit);
            imported.extend(scan.unit(unit).host_imports.iter().map(|import| import.path.to_string()));
        }
        let host = self.site.host.as_ref().filter(|_| !imported.is_empty());
        Ok(Tables { units, host_modules: host.and_then(|host| sdk::read(&mut scan.probe, &host.folder, &imported)) })
    }

    fn is_coherent(tables: &Archived<Tables>, units: usize) -> bool {
        tables.units.iter().flat_map(|unit| unit.as_ref()).all(|unit| (unit.to_native() as usize) < units)
    }
}

/// What the code of a catalog's plugins says, and what their host exports to them.
#[derive(Clone)]
pub struct CodeIndex {
    /// `None` where no plugin's code is read.
    index: Option<Index<PluginCode, Tables>>,
}

impl CodeIndex {
    /// Checks the stamps of what was read before, and reads what has changed. For a what-if, `basis` is the index of the
    /// installation that it comes from, whose units are taken on trust, and the files that it pretends.
    pub fn open(catalog: &Catalog, site: &Site, options: &Options, basis: Option<(&Self, &Files)>) -> Self {
        let (mut plugins, mut readings) = (Vec::new(), Vec::new());
        for plugin in catalog.plugins().filter(|plugin| !plugin.is_bundled() && plugin.folder().bundle.is_none()) {
            if let Some(entry) = plugin.source() {
                plugins.push(plugin.number);
                readings.push(Reading { root: &plugin.folder().root, entry, catalogs_stamps: plugin.stamps() });
            }
        }
        if readings.is_empty() {
            return Self { index: None };
        }
        let source = Readings { site, options, plugin_count: catalog.len(), plugins, readings };
        if let Some((Self { index: Some(known) }, files)) = basis {
            return Self { index: known.what_if(&source, files).ok() };
        }
        let open = |cache| Index::open(&source, &Options { cache, ..options.clone() }, &options.environment());
        let cache = match &options.cache {
            Cache::File(path) => Cache::File(beside(path)),
            Cache::Frozen(path) => Cache::Frozen(beside(path)),
            other => other.clone(),
        };
        // A file beside the user's own may be absent or not ours. That costs time, never the answer.
        Self { index: open(cache).or_else(|_| open(Cache::Off)).ok() }
    }

    /// `None` for a plugin whose code is not read.
    #[inline]
    pub fn of(&self, plugin: Plugin<'_>) -> Option<&ArchivedPluginCode> {
        let index = self.index.as_ref()?;
        Some(index.unit(index.tables().units.get(plugin.number as usize)?.as_ref()?.to_native()))
    }

    /// Whether the host exports the module at `path`, and in it `name`. Ask only of what some plugin imports.
    ///
    /// The installed package tells. Without one, `listed` does: the `sdk` table of a release.
    pub fn host_exports(&self, listed: Rows, path: &str, name: Option<&str>) -> bool {
        let Some(modules) = self.index.as_ref().and_then(|index| index.tables().host_modules.as_ref()) else {
            return listed.get(path).is_some_and(|names| name.is_none_or(|name| names.contains(name)));
        };
        let Ok(at) = modules.binary_search_by(|module| module.path.as_str().cmp(path)) else { return false };
        match (modules[at].names.as_ref(), name) {
            (Some(names), Some(name)) => names.binary_search_by(|known| known.as_str().cmp(name)).is_ok(),
            _ => true,
        }
    }

    pub(in crate::openclaw) fn settled_checksum(&self) -> Option<u64> {
        self.index.as_ref().map_or(Some(0), Index::settled_checksum)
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
