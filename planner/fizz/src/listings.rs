//! Surfaces, fingerprints and npm packages.

use std::collections::BTreeMap;

use foldhash::HashSet;
use plugplan_codes::{Code, Error, Result};
use plugplan_fizz_reader::{Candidate, sources};
use plugplan_host::scoped::ScopedHost;
use plugplan_index::parallel;
use plugplan_protocol::*;
use plugplan_text::{paths, text};

use super::installation::Scan;
use super::{Context, Installation};

impl Installation {
    pub fn surfaces(&self, request: &SurfacesRequest) -> Result<SurfacesAnswer> {
        let only = request.plugin.as_deref().map(|name| self.admitted_plugin(name)).transpose()?;
        let mut named = Vec::new();
        for plugin in self.offered(Context::Ui, false) {
            let has_surfaces = plugin.manifest().is_some_and(|manifest| !manifest.surfaces.is_empty());
            if !has_surfaces || only.is_some_and(|only| only.number != plugin.number) {
                continue;
            }
            let (manifest, ..) = self.reread(plugin)?;
            let client_entry = paths::text(&plugin.real().join(manifest.client_entry.unwrap_or_default()));
            for surface in manifest.surfaces {
                let listed = ListedSurface {
                    key: format!("{}:view:{}", manifest.id, surface.id),
                    plugin_id: manifest.id.clone(),
                    id: surface.id,
                    title: surface.title,
                    order: surface.order.unwrap_or_default() as i64,
                    icon: surface.icon.or_else(|| manifest.icon.clone()),
                    client_entry: client_entry.clone(),
                    opens_first: false,
                };
                named.push((manifest.name.clone(), listed));
            }
        }
        named.sort_by(|(left_name, left), (right_name, right)| {
            (left.order.cmp(&right.order))
                .then_with(|| text::locale_order(left_name, right_name))
                .then_with(|| text::locale_order(&left.id, &right.id))
        });
        let mut seen = HashSet::default();
        let marked = |(_, surface): (_, ListedSurface)| ListedSurface {
            opens_first: seen.insert(surface.plugin_id.clone()),
            ..surface
        };
        Ok(SurfacesAnswer { surfaces: named.into_iter().map(marked).collect() })
    }

    pub fn fingerprint(&self, request: &FingerprintRequest) -> Result<FingerprintAnswer> {
        if let Some(name) = &request.plugin {
            return Ok(FingerprintAnswer {
                plugins: vec![self.signatures(self.admitted_plugin(name)?)?],
                contexts: Vec::new(),
            });
        }
        let scanned = self.discovered(Scan::Project).chain(self.discovered(Scan::Global));
        let numbers: Vec<_> =
            std::collections::BTreeSet::from_iter(scanned.map(|plugin| plugin.number)).into_iter().collect();
        let signed = parallel::map(numbers.len(), 12, |at| self.signatures(self.catalog.candidate(numbers[at])));
        let plugins = signed.into_iter().collect::<Result<Vec<_>>>()?;
        let line = |plugin: &Candidate<'_>| {
            let signature = &plugins[numbers.partition_point(|number| *number < plugin.number)].signature;
            let saved = request.saved_settings.get(plugin.id()).map_or("", String::as_str);
            format!("{}|{}|{signature}|{saved}", plugin.id(), u8::from(self.is_enabled(*plugin)))
        };
        let contexts = [Context::Upload, Context::Models, Context::Conversation].map(|context| {
            let counted = match context {
                Context::Upload => self.discovered(Scan::Project).collect(),
                _ => self.offered(context, false),
            };
            let mut lines: Vec<_> = counted.iter().map(line).collect();
            lines.sort();
            ContextFingerprint { context: context.label(), fingerprint: lines.join("\n") }
        });
        Ok(FingerprintAnswer { contexts: contexts.into(), plugins })
    }

    fn signatures(&self, plugin: Candidate<'_>) -> Result<SourceSignature> {
        let sign = |folder: &std::path::Path| {
            sources::signature(&self.options.files, folder)
                .map_err(|error| Error::new(Code::Unreadable, error.to_string()).in_file(folder))
        };
        let signature = sign(plugin.path())?;
        let module_signature = match plugin.manifest().and_then(|manifest| manifest.entry.rsplit_once('/')) {
            Some((folder, _)) => sign(&plugin.path().join(folder))?,
            None => signature.clone(),
        };
        Ok(SourceSignature {
            plugin_id: plugin.id().to_owned(),
            origin: plugin.scope().label(),
            signature,
            module_signature,
        })
    }

    pub fn packages(&self) -> PackagesAnswer {
        let empty = self.site.roots.iter().map(|root| RootPackages {
            origin: root.scope.label(),
            path: paths::text(&root.path),
            dependencies: BTreeMap::new(),
            wanted_by: BTreeMap::new(),
            conflicts: Vec::new(),
        });
        let mut roots: Vec<_> = empty.collect();
        for plugin in self.discovered(Scan::Project) {
            let RootPackages { dependencies, wanted_by, conflicts, .. } = &mut roots[plugin.root()];
            for wanted in plugin.manifest().into_iter().flat_map(|manifest| manifest.dependencies.iter()) {
                let (package, range) = (wanted.0.as_str(), wanted.1.as_str());
                let kept = dependencies.entry(package.to_owned()).or_insert_with(|| range.to_owned());
                let wanting = wanted_by.entry(package.to_owned()).or_default();
                wanting.push(plugin.id().to_owned());
                if kept != range {
                    conflicts.push(PackageConflict {
                        package: package.to_owned(),
                        kept: PackageWish { plugin_id: wanting[0].clone(), range: kept.clone() },
                        dropped: PackageWish { plugin_id: plugin.id().to_owned(), range: range.to_owned() },
                    });
                }
            }
        }
        roots.retain(|root| !root.dependencies.is_empty());
        PackagesAnswer { roots }
    }
}
