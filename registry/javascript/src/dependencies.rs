//! The `package.json` files of a plugin and of the packages that it depends on.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use plugplan_files::{Files, Kind};
use plugplan_index::Probe;
use plugplan_text::json::Parts::All;
use plugplan_text::json::{self, Lenient, Located, Parts, Position, Syntax};
use plugplan_text::{paths, text};
use serde_json::Value;

use super::facts::{Fault, FaultKind, Format, Place};
use crate::{MAX_PACKAGE_BYTES, PACKAGE_FILE, addons};

/// How many packages are followed from one plugin.
pub const MAX_PACKAGES: usize = 5_000;
const MAX_COUNTED_FILES: usize = 200_000;

/// The lists of which a name counts even if it is not installed.
const OPTIONAL_LISTS: [&str; 2] = ["optionalDependencies", "peerDependencies"];
const LISTS: [&str; 3] = ["dependencies", OPTIONAL_LISTS[0], OPTIONAL_LISTS[1]];
const DEV_LIST: &str = "devDependencies";
const PARTS: Parts = Parts::Only(&[
    ("name", All),
    ("type", All),
    ("gypfile", All),
    ("scripts", Parts::Only(&[("install", All)])),
    (LISTS[0], All),
    (LISTS[1], All),
    (LISTS[2], All),
    (DEV_LIST, All),
]);

/// Each `package.json` that has been asked for.
#[derive(Default)]
pub struct PackageFiles {
    /// Where Node looks for a package that no `node_modules` has.
    pub global_folders: Vec<PathBuf>,
    /// For a plugin that is yet to be installed, its folder. It cannot count on the packages above that.
    package_root: Option<PathBuf>,
    /// By path. `None` where there is none, and null where it is no JSON.
    files: HashMap<PathBuf, Option<Rc<Value>>>,
    /// Whether each `node_modules` exists.
    has_folder: HashMap<PathBuf, bool>,
    /// Each folder that has been asked for, with links resolved.
    real_folders: HashMap<PathBuf, PathBuf>,
}

impl PackageFiles {
    pub fn new(global_folders: &[PathBuf], package_root: Option<&Path>) -> Self {
        let (global_folders, package_root) = (global_folders.to_vec(), package_root.map(Path::to_owned));
        Self { global_folders, package_root, ..Self::default() }
    }

    fn in_folder(&mut self, probe: &mut Probe<'_>, folder: &Path) -> Option<Rc<Value>> {
        let read = |path: &PathBuf| {
            let bytes = probe.read(path, MAX_PACKAGE_BYTES).ok()?;
            Some(Rc::new(json::parse_part(&bytes, Syntax::Json, &PARTS).unwrap_or_default()))
        };
        self.files.entry(folder.join(PACKAGE_FILE)).or_insert_with_key(read).clone()
    }

    /// Whether the file at `path` has been asked for, and so stamped.
    pub fn has(&self, path: &Path) -> bool {
        self.files.contains_key(path)
    }

    /// What the nearest `package.json` in the plugin says of the `.js` files in `folder`.
    pub fn declared_format(&mut self, probe: &mut Probe<'_>, root: &Path, folder: &Path) -> Option<Format> {
        let mut inside = folder.ancestors().take_while(|folder| folder.starts_with(root));
        match inside.find_map(|folder| self.in_folder(probe, folder))?["type"].as_str()? {
            "module" => Some(Format::Module),
            "commonjs" => Some(Format::CommonJs),
            _ => None,
        }
    }

    /// Whether the plugin names `package` as a dependency of any sort.
    pub fn declares(&mut self, probe: &mut Probe<'_>, root: &Path, package: &str) -> bool {
        self.in_folder(probe, root).is_some_and(|file| LISTS.iter().any(|list| file[list].get(package).is_some()))
    }

    /// Whether a plugin that is yet to be installed has `package` among its `devDependencies`.
    pub fn is_for_development(&mut self, probe: &mut Probe<'_>, package: &str) -> bool {
        let Some(root) = self.package_root.clone() else { return false };
        self.in_folder(probe, &root).is_some_and(|file| file[DEV_LIST].get(package).is_some())
    }

    /// The name of the plugin's folder, with its scope. For one that is yet to be installed, that of its package.
    pub fn own_name(&mut self, probe: &mut Probe<'_>, root: &Path) -> String {
        if self.package_root.is_some()
            && let Some(file) = self.in_folder(probe, root)
            && let Some(name) = file["name"].text()
        {
            return name.to_owned();
        }
        match paths::name(paths::parent(root)) {
            scope if scope.starts_with('@') => format!("{scope}/{}", paths::name(root)),
            _ => paths::name(root).to_owned(),
        }
    }

    /// The folder of `package` as seen from `folder`, links resolved.
    pub fn find(&mut self, probe: &mut Probe<'_>, folder: &Path, package: &str) -> Option<PathBuf> {
        let top = self.package_root.clone().filter(|root| folder.starts_with(root)).unwrap_or_default();
        let above = folder.ancestors().filter(|above| above.starts_with(&top) && paths::name(above) != "node_modules");
        for installed in above.map(|above| above.join("node_modules")).chain(self.global_folders.clone()) {
            // One stamp of an absent folder does for every name.
            if !*self.has_folder.entry(installed.clone()).or_insert_with(|| probe.exists(&installed)) {
                continue;
            }
            let candidate = installed.join(package);
            if let Some(file) = self.in_folder(probe, &candidate) {
                // The stamp of its package.json follows links, so it changes if one of them is turned elsewhere.
                let real = self.real_folder(probe.unrecorded(), &candidate)?;
                if real != candidate {
                    self.files.entry(real.join(PACKAGE_FILE)).or_insert(Some(file));
                }
                return Some(real);
            }
        }
        None
    }

    /// Whether `package`, as seen from `folder`, needs a native addon that was never built.
    pub fn lacks_addon(&mut self, probe: &mut Probe<'_>, folder: &Path, package: &str) -> bool {
        let Some(root) = self.find(probe, folder, package) else { return false };
        let Some(file) = self.in_folder(probe, &root) else { return false };
        let is_built_on_install = file["gypfile"] == true || file["scripts"]["install"].is_string();
        // An optional dependency may bring the addon ready-made.
        is_built_on_install && file[OPTIONAL_LISTS[0]].members().next().is_none() && addons::is_unbuilt(probe, &root)
    }

    /// Asks the disk once for each folder on the way, where resolving each whole path would ask hundreds of times.
    fn real_folder(&mut self, files: &Files, folder: &Path) -> Option<PathBuf> {
        if let Some(real) = self.real_folders.get(folder) {
            return Some(real.clone());
        }
        let real = match (folder.parent(), folder.file_name()) {
            (Some(parent), Some(name)) if files.lstat(folder).ok()?.kind != Kind::Link => {
                self.real_folder(files, parent)?.join(name)
            }
            _ => files.real(folder).ok()?,
        };
        self.real_folders.insert(folder.to_owned(), real.clone());
        Some(real)
    }

    /// The dependencies that are not installed, be they the plugin's or those of a package that it needs.
    ///
    /// As `capturePluginDependencies`: whether the code imports them, and in which version, does not matter.
    pub fn missing(&mut self, probe: &mut Probe<'_>, root: &Path) -> Vec<Fault> {
        let (_, missing) = self.follow(probe, root);
        placed(probe, root, missing)
    }

    /// The folders of the plugin and of all that it depends on, and what is missing, by the dependency that led to it.
    fn follow(&mut self, probe: &mut Probe<'_>, root: &Path) -> (HashSet<PathBuf>, Vec<(FaultKind, String)>) {
        let mut missing = Vec::new();
        let mut seen = HashSet::from_iter([root.to_owned()]);
        // Each folder comes with its package's name, and with the plugin's own dependency that led to it.
        let mut pending: Vec<(PathBuf, Option<(String, String)>)> = vec![(root.to_owned(), None)];
        while let Some((folder, through)) = pending.pop().filter(|_| seen.len() <= MAX_PACKAGES) {
            let Some(file) = self.in_folder(probe, &folder) else { continue };
            for (name, _) in LISTS.iter().flat_map(|list| file[list].members()) {
                if name == "openclaw" || name == "@openclaw/plugin-sdk" {
                    continue;
                }
                let direct = through.as_ref().map_or(name, |(_, direct)| direct).to_owned();
                match self.find(probe, &folder, name) {
                    Some(found) if seen.insert(found.clone()) => pending.push((found, Some((name.to_owned(), direct)))),
                    Some(_) => {}
                    None if OPTIONAL_LISTS.iter().any(|list| file[list].get(name).is_some()) => {}
                    None => {
                        let wanted_by = through.as_ref().map(|(package, _)| package.clone());
                        missing.push((FaultKind::DependencyMissing { package: name.to_owned(), wanted_by }, direct));
                    }
                }
            }
        }
        (seen, missing)
    }
}

/// The folders of the package at `root` and of all that it depends on, as far as they are installed in it.
pub(super) fn installed_packages(files: &Files, root: &Path) -> HashSet<PathBuf> {
    PackageFiles::new(&[], Some(root)).follow(&mut Probe::new(files, root), root).0
}

/// How many files OpenClaw copies before it imports the plugin at `root`, up to [`MAX_COUNTED_FILES`].
pub fn copied_files(files: &Files, root: &Path) -> usize {
    let (packages, _) = PackageFiles::default().follow(&mut Probe::new(files, root), root);
    let (mut folders, mut count) = (Vec::from_iter(packages), 0);
    while let Some(folder) = folders.pop().filter(|_| count < MAX_COUNTED_FILES) {
        for (name, kind) in files.list(&folder).unwrap_or_default() {
            match kind {
                Kind::Folder if name == "node_modules" || name == ".git" => {}
                Kind::Folder => folders.push(folder.join(name)),
                _ => count += 1,
            }
        }
    }
    count
}

/// Points each fault at the line of the plugin's `package.json` that names the dependency beside it.
fn placed(probe: &Probe<'_>, root: &Path, missing: Vec<(FaultKind, String)>) -> Vec<Fault> {
    if missing.is_empty() {
        return Vec::new();
    }
    let bytes = probe.unrecorded().read(&root.join(PACKAGE_FILE), MAX_PACKAGE_BYTES).unwrap_or_default();
    let source = text::decode(&bytes);
    let located = Located::new(&source);
    let place = |(what, direct): (FaultKind, String)| {
        let mut pointer = "/dependencies".to_owned();
        json::push_segment(&mut pointer, &direct);
        let Position { line, column } = located.position(&pointer).unwrap_or(Position::START);
        Fault { what, place: Place { file: PACKAGE_FILE.to_owned(), line, column } }
    };
    missing.into_iter().take(super::MAX_FACTS).map(place).collect()
}
