//! Finds the file that an import names, with oxc's resolver, and stamps what the resolver looked at.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use oxc_resolver::{FileMetadata, FileSystem, ResolveError, ResolveOptions, ResolverGeneric};
use plugplan_files::{Files, Kind, Meta, is_absent};
use plugplan_index::Probe;
use plugplan_text::{paths, text};

use super::surroundings::PackageView;
use crate::{FaultKind, MAX_PACKAGE_BYTES};

/// The endings that OpenClaw's loader tries, through jiti, where Node finds nothing.
const ENDINGS: [&str; 11] = [".js", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".mtsx", ".ctsx", ".json", ".node"];
/// The ending of a compiled file also names its source.
const SOURCE_ENDINGS: [&[&str]; 6] = [
    &[".js", ".ts", ".tsx"],
    &[".mjs", ".mts"],
    &[".cjs", ".cts"],
    &[".jsx", ".tsx"],
    &[".mjsx", ".mtsx"],
    &[".cjsx", ".ctsx"],
];

/// How a module is asked for. A package's `exports` and `imports` may name another file for each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Way {
    Import,
    Require,
}

/// Where an import leads.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Resolved {
    /// Links resolved.
    File(PathBuf),
    /// One of Node's own modules, or something of which nothing can be said.
    Opaque,
    NotFound,
    NotExported,
}

/// Resolves as leniently as any of OpenClaw's loaders, so that what is not found here is found by none.
pub struct Resolver {
    disk: Disk,
    for_import: ResolverGeneric<Disk>,
    for_require: ResolverGeneric<Disk>,
    /// As `for_import`, but it adds no ending and looks into no folder.
    exact: ResolverGeneric<Disk>,
}

impl Resolver {
    pub fn new(files: &Files, global_folders: &[PathBuf], view: Option<Arc<PackageView>>) -> Self {
        let owned = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>();
        let options = |condition| ResolveOptions {
            condition_names: owned(&["node", "module-sync", "node-addons", condition]),
            extensions: owned(&ENDINGS),
            extension_alias: SOURCE_ENDINGS.iter().map(|endings| (endings[0].to_owned(), owned(endings))).collect(),
            modules: ["node_modules".to_owned()]
                .into_iter()
                .chain(global_folders.iter().map(|it| paths::text(it)))
                .collect(),
            builtin_modules: true,
            // That would be our own variable, not the gateway's.
            node_path: false,
            ..ResolveOptions::default()
        };
        let disk = Disk { files: files.clone(), view, looks: Arc::default() };
        let for_import = ResolverGeneric::new_with_file_system(disk.clone(), options("import"));
        let for_require = for_import.clone_with_options(options("require"));
        let exact = ResolveOptions { extensions: vec![], main_files: vec![], main_fields: vec![], ..options("import") };
        Self { exact: for_import.clone_with_options(exact), disk, for_import, for_require }
    }

    pub fn resolve(&self, way: Way, folder: &Path, specifier: &str) -> Resolved {
        let (first, second) = match way {
            Way::Import => (&self.for_import, &self.for_require),
            Way::Require => (&self.for_require, &self.for_import),
        };
        let found = match first.resolve(folder, specifier).or_else(|_| second.resolve(folder, specifier)) {
            Ok(found) => return Resolved::File(found.into_path_buf()),
            Err(ResolveError::NotFound(_) | ResolveError::ExtensionAlias(..)) => Resolved::NotFound,
            Err(ResolveError::PackagePathNotExported { .. }) => Resolved::NotExported,
            Err(_) => return Resolved::Opaque,
        };
        // With an alias for its ending, oxc misses that `./a.js` may be a folder or lack a second ending.
        let without_aliases =
            first.clone_with_options(ResolveOptions { extension_alias: vec![], ..first.options().clone() });
        let unescaped = url_path(specifier);
        for (resolver, spelling) in [(&without_aliases, specifier), (first, &unescaped)] {
            if let Ok(found) = resolver.resolve(folder, spelling) {
                return Resolved::File(found.into_path_buf());
            }
        }
        // The file may be there after all.
        if self.disk.looks().values().any(|look| matches!(look, Look::Failed)) { Resolved::Opaque } else { found }
    }

    /// Why Node's own loader refuses a package's path that [`Self::resolve`] finds, if it does.
    pub fn refusal_by_node(&self, way: Way, folder: &Path, specifier: &str) -> Option<FaultKind> {
        let resolver = if way == Way::Import { &self.for_import } else { &self.for_require };
        if let Err(ResolveError::PackagePathNotExported { .. }) = resolver.resolve(folder, specifier) {
            return Some(FaultKind::ExportedOtherWay(specifier.to_owned()));
        }
        if way == Way::Require || package_of(specifier) == specifier || specifier.contains(['%', '\\']) {
            return None;
        }
        let Err(ResolveError::NotFound(_)) = self.exact.resolve(folder, specifier) else { return None };
        let found = resolver.resolve(folder, specifier).ok()?;
        let is_folder = found.path().ancestors().skip(1).any(|above| above.ends_with(specifier));
        let fault = if is_folder { FaultKind::FolderImport } else { FaultKind::EndingMissing };
        Some(fault(specifier.to_owned()))
    }

    /// Stamps all that the answers rest on, other than what `is_stamped` already.
    ///
    /// The resolver cannot borrow the probe, so this comes afterwards. A change in between is not lost: the probe
    /// distrusts whatever changed since it was made.
    pub fn stamp(&self, probe: &mut Probe<'_>, root: &Path, is_stamped: impl Fn(&Path) -> bool) {
        let looks = self.disk.looks();
        let mut folders = Vec::new();
        for (path, look) in looks.iter() {
            match look {
                Look::Failed => probe.retry_later(path),
                _ if is_stamped(path) => {}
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

/// `@scope/name` of `@scope/name/file.js`.
pub(super) fn package_of(specifier: &str) -> &str {
    let end = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    end.map_or(specifier, |(at, _)| &specifier[..at])
}

/// To `import`, a specifier is a URL. This is the path that it names.
fn url_path(specifier: &str) -> String {
    let tidied = specifier.trim_end().replace('\\', "/").replace(['\t', '\n', '\r'], "");
    percent_encoding::percent_decode_str(&tidied).decode_utf8_lossy().into_owned()
}

#[derive(Clone, Copy)]
enum Look {
    Absent,
    /// For a cause that may pass, such as a lack of file descriptors.
    Failed,
    Found(Kind),
}

/// The resolver's view of [`Files`], with a record of each look.
#[derive(Clone, Default)]
struct Disk {
    files: Files,
    view: Option<Arc<PackageView>>,
    looks: Arc<Mutex<BTreeMap<PathBuf, Look>>>,
}

impl Disk {
    fn looks(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Look>> {
        self.looks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first look at a path is kept: the resolver asks whether it is a link before it follows it.
    fn noted(&self, path: &Path, meta: io::Result<Meta>) -> io::Result<Meta> {
        let is_hidden = |kind| kind != Kind::Folder && self.view.as_ref().is_some_and(|view| !view.has(path));
        let look = match &meta {
            Ok(meta) if is_hidden(meta.kind) => return Err(io::ErrorKind::NotFound.into()),
            Ok(meta) => Look::Found(meta.kind),
            Err(error) if may_pass(error) => Look::Failed,
            Err(_) => Look::Absent,
        };
        self.looks().entry(path.to_owned()).or_insert(look);
        meta
    }
}

fn may_pass(error: &io::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, InvalidFilename, InvalidInput, PermissionDenied};
    !is_absent(error) && !matches!(error.kind(), FileTooLarge | InvalidFilename | InvalidInput | PermissionDenied)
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
        let contents = self.files.read_known(path, &meta, MAX_PACKAGE_BYTES);
        if contents.as_ref().is_err_and(may_pass) {
            self.looks().insert(path.to_owned(), Look::Failed);
        }
        contents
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
