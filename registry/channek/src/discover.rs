//! Finds Channek's plugins in its three scopes, and indexes who answers which event and capability.

use std::io;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use plugplan_codes::{Code, Diagnostic, Fault, Result};
use plugplan_files::{Kind, is_absent};
use plugplan_index::{Job, Probe, Scan, Source, owned};
use plugplan_options::Host;
use plugplan_scoped::{Folder, MAX_MANIFEST_BYTES, Place, Scope, Tables, TablesBuilder, located, read_manifest};
use plugplan_text::json::Lenient;
use plugplan_text::paths;
use rkyv::Archived;

use super::manifest::Declared;
use super::validate::{rejections, stays_below};
use super::{MANIFEST_FILE, Manifest, Site, State, Summary};

/// The kinds of posting.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Posted {
    /// Bit `n` of a posting stands for the `n`th way of [`Declared`].
    Event = 1,
    /// Under the empty key: the plugins with a `workspaceContains` event.
    Glob,
    Provided,
    Defined,
}

pub struct Discovery<'a> {
    site: &'a Site,
    /// The card's `plugins`; an item that is no string is empty.
    named: Vec<&'a str>,
}

impl<'a> Discovery<'a> {
    pub fn new(site: &'a Site, state: &'a State) -> Self {
        let named = state.card.value["plugins"].items().iter().map(|path| path.as_str().unwrap_or_default());
        Self { site, named: named.collect() }
    }

    /// The folder that the card names by `path`, and its real place.
    fn channel_plugin(&self, path: &str, probe: &mut Probe<'_>) -> Result<(PathBuf, PathBuf), &'static str> {
        let channel = self.site.channel.as_ref().ok_or("cannot be found, as no channel was named")?;
        if !stays_below(path) {
            return Err("must be a relative path with no `..` in it");
        }
        let folder = paths::resolve(channel, path);
        let real = probe.real(&folder).map_err(|_| "does not exist")?;
        let is_inside = probe.real(channel).is_ok_and(|channel| real.starts_with(channel));
        is_inside.then_some((folder, real)).ok_or("leads out of the channel")
    }
}

/// The plugin folders in `root`, each as discovered and with links resolved. `root` may also be a plugin itself.
pub fn plugin_folders(root: &Path, may_be_plugin: bool, probe: &mut Probe<'_>) -> io::Result<Vec<(PathBuf, PathBuf)>> {
    let entries = probe.list(root)?;
    let real = probe.real(root)?;
    if may_be_plugin && entries.iter().any(|(name, _)| name == MANIFEST_FILE) {
        return Ok(vec![(root.to_owned(), real)]);
    }
    let folder = |(name, kind): (String, Kind)| match (root.join(&name), kind) {
        _ if name.starts_with('.') => None,
        (path, Kind::Folder) => Some((path, real.join(&name))),
        (path, Kind::Link) if probe.kind(&path).is_ok_and(|kind| kind == Kind::File) => None,
        (path, Kind::Link) => Some((path.clone(), probe.real(&path).unwrap_or(path))),
        _ => None,
    };
    Ok(entries.into_iter().filter_map(folder).collect())
}

/// A manifest, and the host's reasons to reject it.
pub struct Examined {
    pub bytes: Vec<u8>,
    pub manifest: Manifest,
    pub rejections: Vec<Fault>,
}

/// Reads and validates one plugin folder.
pub fn examine(path: &Path, real: &Path, is_builtin: bool, probe: &mut Probe<'_>) -> Result<Examined, Box<Diagnostic>> {
    let file = path.join(MANIFEST_FILE);
    let read = probe.lstat(&file).and_then(|meta| match meta.kind {
        Kind::Link if !probe.real(&file)?.starts_with(real) => {
            Err(io::Error::other("this link leads out of the plugin"))
        }
        Kind::Link => probe.read(&file, MAX_MANIFEST_BYTES),
        _ => probe.read_known(&file, &meta, MAX_MANIFEST_BYTES),
    });
    let (bytes, value) = read_manifest(&file, read)?;
    let manifest = Manifest(value);
    let mut rejections = rejections(&manifest, paths::name(path), is_builtin);
    for name in ["sandbox", "main"] {
        let entry = manifest.0["entries"][name].as_str().filter(|entry| stays_below(entry));
        if entry.is_some_and(|entry| escapes(path, real, entry, probe)) {
            let message = format!("`entries.{name}` leads out of the plugin through a link");
            rejections.push(Fault::new(Code::BadEntry, format!("/entries/{name}"), message));
        }
    }
    Ok(Examined { bytes, manifest, rejections })
}

/// Resolving a whole path costs a call for each folder above the plugin too, so it is done only where there is a link.
fn escapes(folder: &Path, real: &Path, entry: &str, probe: &mut Probe<'_>) -> bool {
    let mut path = folder.to_owned();
    Path::new(entry).components().any(|part| {
        path.push(part);
        probe.lstat(&path).is_ok_and(|meta| meta.kind == Kind::Link)
            && probe.real(&path).is_ok_and(|target| !target.starts_with(real))
    })
}

#[derive(Hash)]
struct Examination {
    path: PathBuf,
    real: PathBuf,
    is_builtin: bool,
}

impl Job for Examination {
    type Found = Folder<Summary>;

    fn folder(&self) -> &Path {
        &self.path
    }

    fn examine(&self, probe: &mut Probe<'_>) -> Self::Found {
        let name = paths::name(&self.path);
        let (id, manifest, faults) = match examine(&self.path, &self.real, self.is_builtin, probe) {
            Ok(Examined { manifest, rejections, .. }) if rejections.is_empty() => {
                (name.to_owned(), manifest.summary(), Vec::new())
            }
            Ok(Examined { bytes, manifest, rejections }) => {
                let id = manifest.0["id"].text().unwrap_or(name);
                (id.to_owned(), None, located(rejections, &self.path.join(MANIFEST_FILE), &bytes, id))
            }
            Err(fault) => (name.to_owned(), None, vec![*fault]),
        };
        Folder { path: paths::text(&self.path), real: paths::text(&self.real), id, manifest, faults }
    }
}

impl Source for Discovery<'_> {
    const HOST: &'static str = Host::Channek.label();
    type Error = plugplan_codes::Error;
    type Unit = Folder<Summary>;
    type Tables = Tables;

    fn key(&self) -> String {
        let Site { home, builtin, channel, roots, .. } = self.site;
        format!("built-in plugins {builtin:?}\nhome {home:?}\nchannel {channel:?}\nroots {roots:?}")
    }

    fn inputs(&self) -> String {
        format!("channel plugins {:?}", self.named)
    }

    /// A root fault's number is the position of the path in the card's `plugins`, where it concerns one.
    fn discover(&self, scan: &mut Scan<'_, Self::Unit>) -> Result<Tables> {
        let mut tables = TablesBuilder::default();
        let mut found = Vec::new();
        let scanned = (self.site.builtin.iter().map(|root| (Scope::Builtin, root.clone())))
            .chain([(Scope::User, self.site.user_plugins())])
            .chain(self.site.roots.iter().map(|root| (Scope::Root, root.clone())));
        for (scope, root) in scanned {
            match plugin_folders(&root, scope == Scope::Root, &mut scan.probe) {
                Ok(folders) => found.extend(folders.into_iter().map(|folder| (scope, folder))),
                Err(error) if is_absent(&error) => {}
                Err(error) => {
                    tables.root_faults.push((0, Diagnostic::new(Code::RootUnreadable, root, error.to_string())))
                }
            }
        }
        for (at, path) in (0..).zip(&self.named) {
            match self.channel_plugin(path, &mut scan.probe) {
                Ok(folder) => found.push((Scope::Workspace, folder)),
                Err(problem) => {
                    let fault =
                        Diagnostic::new(Code::ChannelPluginPath, "", format!("the plugin path `{path}` {problem}"));
                    tables.root_faults.push((at, fault.about(paths::name(path.as_ref()))));
                }
            }
        }
        if !self.named.is_empty() || !self.site.roots.is_empty() {
            let mut seen = HashSet::default();
            found.retain(|(_, (path, _))| seen.insert(path.clone()));
        }

        let (scopes, jobs): (Vec<_>, Vec<_>) = (found.into_iter())
            .map(|(scope, (path, real))| (scope, Examination { path, real, is_builtin: scope == Scope::Builtin }))
            .unzip();
        let units = scan.examine(&jobs);
        let mut places: Vec<_> = scopes
            .into_iter()
            .zip(units)
            .map(|(scope, unit)| Place { unit, scope, root: 0, hidden_by: None })
            .collect();
        // The sort is stable, so the copies of an id stay in order of precedence.
        places.sort_by_key(|place| scan.unit(place.unit).id.as_str());
        let (mut valid, mut installed) = (HashMap::default(), HashMap::default());
        for mut place in places {
            let (folder, number) = (scan.unit(place.unit), tables.next_number());
            let id = folder.id.as_str();
            if folder.manifest.is_none() && place.scope != Scope::Workspace {
                installed.entry(id).or_insert(number);
            }
            if let Some(summary) = folder.manifest.as_ref() {
                // Even a broken plugin of the machine keeps a channel from taking its id.
                let broken = installed.get(id).filter(|_| place.scope == Scope::Workspace);
                place.hidden_by = valid.get(id).or(broken).copied();
                if place.hidden_by.is_none() {
                    valid.insert(id, number);
                    post(&mut tables, summary, number);
                }
            }
            tables.add(id, place);
        }
        Ok(tables.finish())
    }

    fn is_coherent(tables: &Archived<Tables>, units: usize) -> bool {
        Tables::is_coherent(tables, units)
    }
}

fn post(tables: &mut TablesBuilder, summary: &Archived<Summary>, plugin: u32) {
    let mut add = |kind: Posted, key: &str, bits| tables.postings.add(kind as u8, key, plugin, bits);
    for event in summary.events.iter() {
        add(Posted::Event, &event.0, 1 << owned::<Declared>(&event.1) as u8);
        if event.0.starts_with("workspaceContains:") {
            add(Posted::Glob, "", 0);
        }
    }
    summary.providers.iter().for_each(|provider| add(Posted::Provided, &provider.1, 0));
    summary.defines.iter().for_each(|capability| add(Posted::Defined, capability, 0));
}
