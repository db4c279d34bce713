//! Keeps what was found in each plugin's manifest, so that an edit of the config has no manifest read again.

use std::hash::{Hash, Hasher};
use std::path::Path;

use plugplan_codes::{Error, Result};
use plugplan_index::{ArchivedStamps, Cache, Index, Job, Probe, Scan, Source, owned};
use plugplan_openclaw_reader::manifest::MAX_MANIFEST_BYTES;
use plugplan_openclaw_reader::{Catalog, Plugin, Site};
use plugplan_openclaw_release::Release;
use plugplan_options::{Host, Options};
use rkyv::Archived;

use super::manifest::{ManifestLints, Target, lint_manifest};

/// The lints of a catalog's plugins, each in a unit of its own. The default has none.
#[derive(Default)]
pub struct ManifestChecks {
    /// Its table has the unit of each plugin.
    index: Option<Index<ManifestLints, Vec<u32>>>,
}

impl ManifestChecks {
    /// Only the user's cache has such an index. Building one to use it once would cost more than it saves.
    pub fn open(catalog: &Catalog, site: &Site, options: &Options) -> Self {
        if options.cache != Cache::User {
            return Self::default();
        }
        let source = Manifests { catalog, site, options };
        Self { index: Index::open(&source, options.for_index(&options.environment())).ok() }
    }

    fn unit(&self, plugin: Plugin<'_>) -> Option<&Archived<ManifestLints>> {
        let index = self.index.as_ref()?;
        Some(index.unit(index.tables().get(plugin.number as usize)?.to_native()))
    }

    pub fn lints(&self, plugin: Plugin<'_>) -> Option<ManifestLints> {
        self.unit(plugin).map(owned)
    }

    /// Whether its `configSchema` is known to be sound, and to take `{}`.
    pub fn takes_empty_settings(&self, plugin: Plugin<'_>) -> bool {
        self.unit(plugin).is_some_and(|lints| lints.takes_empty_settings)
    }
}

struct Manifests<'a> {
    catalog: &'a Catalog,
    site: &'a Site,
    options: &'a Options,
}

impl Source for Manifests<'_> {
    const HOST: &'static str = Host::OpenClaw.label();
    type Unit = ManifestLints;
    type Tables = Vec<u32>;
    type Error = Error;

    fn key(&self) -> String {
        let Self { site, options, .. } = self;
        let rules = site.release.identity();
        format!(
            "lints of {:?}\nrules {rules:?}\nroots {:?}\nworkspace {:?}",
            site.root, options.roots, options.workspace
        )
    }

    fn inputs(&self) -> String {
        format!("catalog {:016x}", self.catalog.checksum())
    }

    fn discover(&self, scan: &mut Scan<'_, ManifestLints>) -> Result<Vec<u32>> {
        let release = self.catalog.release();
        let jobs = self.catalog.plugins().map(|it| Linting { target: Target::of(it), stamps: it.stamps(), release });
        Ok(scan.examine(&Vec::from_iter(jobs)))
    }

    fn is_coherent(tables: &Archived<Vec<u32>>, units: usize) -> bool {
        tables.iter().all(|unit| (unit.to_native() as usize) < units)
    }
}

struct Linting<'a> {
    target: Target<'a>,
    /// The catalog has just checked these, the manifest's among them.
    stamps: &'a ArchivedStamps,
    release: &'a Release,
}

impl Hash for Linting<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Target { folder, is_bundled } = self.target;
        (&*folder.path, &*folder.id_hint, is_bundled, self.stamps.digest()).hash(state);
    }
}

impl Job for Linting<'_> {
    type Found = ManifestLints;

    fn folder(&self) -> &Path {
        Path::new(self.target.folder.root.as_str())
    }

    fn examine(&self, probe: &mut Probe<'_>) -> ManifestLints {
        let root = self.folder();
        let lints = lint_manifest(&self.target, self.release, |file| probe.read(&root.join(file), MAX_MANIFEST_BYTES));
        probe.leave_to(self.stamps);
        lints
    }
}
