//! Scans Fizz's roots, and settles which copy of each id is used.

use std::io;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use plugplan_codes::{Code, Diagnostic, Result};
use plugplan_files::{Kind, is_absent};
use plugplan_index::{Job, Probe, Scan, Source};
use plugplan_options::Host;
use plugplan_scoped::{Folder, MAX_MANIFEST_BYTES, Place, Tables, TablesBuilder, located, read_manifest};
use plugplan_text::json::Lenient;
use plugplan_text::paths;
use rkyv::Archived;

use super::{MANIFEST_FILE, Manifest, Root, Site};

pub struct Discovery<'a>(pub &'a Site);

#[derive(Hash)]
struct Examination {
    path: PathBuf,
    real: PathBuf,
}

impl Job for Examination {
    type Found = Folder<Manifest>;

    fn folder(&self) -> &Path {
        &self.path
    }

    fn examine(&self, probe: &mut Probe<'_>) -> Self::Found {
        examine(&self.path, &self.real, probe)
    }
}

/// Reads one plugin folder as Fizz does.
pub fn examine(path: &Path, real: &Path, probe: &mut Probe<'_>) -> Folder<Manifest> {
    let file = path.join(MANIFEST_FILE);
    let folder = |id: &str, manifest, faults| Folder {
        path: paths::text(path),
        real: paths::text(real),
        id: id.to_owned(),
        manifest,
        faults,
    };
    let (bytes, value) = match read_manifest(&file, probe.read(&file, MAX_MANIFEST_BYTES)) {
        Ok(read) => read,
        Err(fault) => return folder(paths::name(path), None, vec![*fault]),
    };
    let id = value["id"].text().unwrap_or(paths::name(path));
    match Manifest::read(&value, |name| probe.kind(&path.join(name)).is_ok_and(|kind| kind == Kind::File)) {
        Ok(manifest) => folder(id, Some(manifest), Vec::new()),
        Err(fault) => folder(id, None, located(vec![fault], &file, &bytes, id)),
    }
}

impl Root {
    /// The folders that Fizz takes for plugins, each as discovered and with links resolved.
    pub fn folders(&self, probe: &mut Probe<'_>) -> io::Result<Vec<(PathBuf, PathBuf)>> {
        if self.is_plugin {
            return Ok(vec![(self.path.clone(), probe.real(&self.path)?)]);
        }
        let entries = probe.list(&self.path)?;
        let real = probe.real(&self.path)?;
        let folders = entries.into_iter().filter(|(name, kind)| *kind == Kind::Folder && !name.starts_with('.'));
        Ok(folders.map(|(name, _)| (self.path.join(&name), real.join(&name))).collect())
    }
}

impl Source for Discovery<'_> {
    const HOST: &'static str = Host::Fizz.label();
    type Error = plugplan_codes::Error;
    type Unit = Folder<Manifest>;
    type Tables = Tables;

    fn key(&self) -> String {
        let line =
            |root: &Root| format!("{} {:?}{}", root.scope.label(), root.path, if root.is_plugin { "" } else { "/*" });
        self.0.roots.iter().map(line).collect::<Vec<_>>().join("\n")
    }

    fn discover(&self, scan: &mut Scan<'_, Self::Unit>) -> Result<Tables> {
        let mut tables = TablesBuilder::default();
        let mut found = Vec::new();
        for (number, root) in (0..).zip(&self.0.roots) {
            let folders = root.folders(&mut scan.probe).unwrap_or_else(|error| {
                let message = format!("cannot list this root ({error}), so Fizz loads no plugin");
                let fault = Diagnostic::new(Code::RootUnreadable, &root.path, message);
                tables.root_faults.extend((!is_absent(&error)).then_some((number, fault)));
                Vec::new()
            });
            let jobs: Vec<_> = folders.into_iter().map(|(path, real)| Examination { path, real }).collect();
            let mut units = scan.examine(&jobs);
            units.sort_by_key(|&unit| scan.unit(unit).id.as_str());
            found.extend(units.into_iter().map(|unit| Place {
                unit,
                scope: root.scope,
                root: number,
                hidden_by: None,
            }));
        }
        let mut winners = HashMap::with_capacity_and_hasher(found.len(), Default::default());
        for mut place in found {
            let (folder, number) = (scan.unit(place.unit), tables.next_number());
            if folder.manifest.is_some() {
                place.hidden_by =
                    Some(*winners.entry(folder.id.as_str()).or_insert(number)).filter(|winner| *winner != number);
            }
            tables.add(&folder.id, place);
        }
        Ok(tables.finish())
    }

    fn is_coherent(tables: &Archived<Tables>, units: usize) -> bool {
        Tables::is_coherent(tables, units)
    }
}
