//! Finds the file that an import names, with oxc's resolver, and stamps what the resolver looked at.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use oxc_resolver::{FileMetadata, FileSystem, ResolveError, ResolveOptions, ResolverGeneric};

use super::super::package::MAX_PACKAGE_BYTES;
use crate::files::{Kind, Meta};
use crate::index::Probe;
use crate::{Files, paths, text};

/// The endings that OpenClaw's loader tries, through jiti, where Node finds nothing.
const ENDINGS: [&str; 9] = [".js", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".json", ".node"];

/// Where an import leads.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Resolved {
    /// Links resolved.
    File(PathBuf),
    /// One of Node's own modules, or something of which nothing can be said.
    Opaque,
    NotFound,
    NotExported,
}

/// Resolves as leniently as any of OpenClaw's loaders, so that what is not found here is found by none.
pub(super) struct Resolver {
    disk: Disk,
    for_import: ResolverGeneric<Disk>,
    for_require: ResolverGeneric<Disk>,
}

impl Resolver {
    pub fn new(files: &Files) -> Self {
        let owned = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>();
        let options = |condition| ResolveOptions {
            condition_names: owned(&["node", "module-sync", "node-addons", condition]),
            extensions: owned(&ENDINGS),
            extension_alias: vec![
                (".js".to_owned(), owned(&[".js", ".ts", ".tsx"])),
                (".mjs".to_owned(), owned(&[".mjs", ".mts"])),
                (".cjs".to_owned(), owned(&[".cjs", ".cts"])),
            ],
            builtin_modules: true,
            // That would be our own variable, not the gateway's.
            node_path: false,
            ..ResolveOptions::default()
        };
        let disk = Disk { files: files.clone(), looks: Arc::default() };
        let for_import = ResolverGeneric::new_with_file_system(disk.clone(), options("import"));
        let for_require = for_import.clone_with_options(options("require"));
        Self { disk, for_import, for_require }
    }

    pub fn resolve(&self, folder: &Path, specifier: &str) -> Resolved {
        let found = self.for_import.resolve(folder, specifier).or_else(|_| self.for_require.resolve(folder, specifier));
        match found {
            Ok(found) => Resolved::File(found.into_path_buf()),
            Err(ResolveError::NotFound(_) | ResolveError::ExtensionAlias(..)) => Resolved::NotFound,
            Err(ResolveError::PackagePathNotExported { .. }) => Resolved::NotExported,
            Err(_) => Resolved::Opaque,
        }
    }

    /// Stamps all that the answers rest on, other than what `is_stamped` already.
    ///
    /// The resolver cannot borrow the probe, so this comes afterwards. A change in between is not lost: the probe
    /// distrusts whatever changed since it was made.
    pub fn stamp(&self, probe: &mut Probe<'_>, root: &Path, is_stamped: impl Fn(&Path) -> bool) {
        let looks = self.disk.looks();
        let mut folders = Vec::new();
        for (path, look) in looks.iter().filter(|(path, _)| !is_stamped(path)) {
            match look {
                // A folder matters only for what is found in it, which has a stamp of its own.
                Look::Found(Kind::Folder) => {}
                Look::Found(Kind::Link) => drop(probe.real(path)),
                Look::Found(_) => drop(probe.stat(path)),
                // One stamp of the plugin's folder covers every ending that was tried in it.
                Look::Absent if paths::parent(path).starts_with(root) => folders.push(paths::parent(path)),
                // The folders above change all the time, so ask for the name alone.
                Look::Absent if probe.exists(path) => folders.push(paths::parent(path)),
                Look::Absent => {}
            }
        }
        folders.sort_unstable();
        folders.dedup();
        for folder in folders {
            drop(probe.stat(folder));
        }
    }
}

#[derive(Clone, Copy)]
enum Look {
    Absent,
    Found(Kind),
}

/// The resolver's view of [`Files`], with a record of each look.
#[derive(Clone, Default)]
struct Disk {
    files: Files,
    looks: Arc<Mutex<BTreeMap<PathBuf, Look>>>,
}

impl Disk {
    fn looks(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Look>> {
        self.looks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first look at a path is kept: the resolver asks whether it is a link before it follows it.
    fn noted(&self, path: &Path, meta: io::Result<Meta>) -> io::Result<Meta> {
        let look = meta.as_ref().map_or(Look::Absent, |meta| Look::Found(meta.kind));
        self.looks().entry(path.to_owned()).or_insert(look);
        meta
    }
}

fn file_metadata(meta: Meta) -> FileMetadata {
    FileMetadata::new(meta.kind == Kind::File, meta.kind == Kind::Folder, meta.kind == Kind::Link)
}

impl FileSystem for Disk {
    fn new() -> Self {
        Self::default()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let meta = self.noted(path, self.files.stat(path))?;
        self.files.read_known(path, &meta, MAX_PACKAGE_BYTES)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        self.read(path).map(|bytes| text::decode(&bytes).into_owned())
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.noted(path, self.files.stat(path)).map(file_metadata)
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.noted(path, self.files.lstat(path)).map(file_metadata)
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        Ok(self.files.real(path)?)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        self.files.real(path)
    }
}
