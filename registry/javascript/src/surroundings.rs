//! What a plugin's imports can reach: more than its folder once it is installed, and less while it is a package.

use std::env::split_paths;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use plugplan_files::{Environment, Files};
use plugplan_text::paths;

use super::dependencies::installed_packages;
use crate::PACKAGE_FILE;
use crate::packed::PackList;

/// The flags in `NODE_OPTIONS` that run code before any plugin, or change what an import names.
const LOADER_FLAGS: [&str; 7] =
    ["--require", "-r", "--import", "--loader", "--experimental-loader", "--conditions", "-C"];
/// The same for jiti, which OpenClaw asks where Node finds nothing.
const LOADER_VARIABLES: [&str; 3] = ["JITI_ALIAS", "JITI_EXTENSIONS", "JITI_TSCONFIG_PATHS"];

/// What decides where imports lead, other than the plugin's own files.
#[derive(Debug, Default, Hash)]
pub struct Surroundings {
    /// Where Node looks for a package that no `node_modules` has.
    pub global_folders: Vec<PathBuf>,
    /// The gateway runs with a loader or preloaded code that may supply any module or global.
    pub has_custom_loader: bool,
    /// The plugins are yet to be packed and installed.
    pub are_packages: bool,
}

impl Surroundings {
    /// For a Node process with these variables, whose own package is in `host_folder`.
    pub fn of_process(environment: &Environment, host_folder: Option<&Path>) -> Self {
        let listed = environment.filled("NODE_PATH").into_iter().flat_map(split_paths);
        let listed = listed.filter(|folder| !folder.as_os_str().is_empty());
        let mut global_folders: Vec<_> = listed.map(|folder| environment.absolute(folder)).collect();
        global_folders.extend([".node_modules", ".node_libraries"].map(|name| environment.home().join(name)));
        for above in host_folder.into_iter().flat_map(Path::ancestors) {
            if above.ends_with("lib/node_modules") {
                // Node's own prefix, where OpenClaw is installed globally.
                global_folders.push(above.with_file_name("node"));
            } else if paths::name(paths::parent(paths::parent(above))) == ".pnpm" {
                // pnpm's launcher puts these in `NODE_PATH`.
                global_folders.extend([above.to_owned(), paths::parent(above).with_file_name("node_modules")]);
            }
        }
        let mut flags = environment.get("NODE_OPTIONS").unwrap_or_default().split([' ', '=', '"']);
        let has_custom_loader = flags.any(|flag| LOADER_FLAGS.contains(&flag))
            || LOADER_VARIABLES.iter().any(|name| environment.filled(name).is_some());
        Self { global_folders, has_custom_loader, are_packages: false }
    }

    pub fn of_packages() -> Self {
        Self { are_packages: true, ..Self::default() }
    }
}

/// The files that a package will have once it is installed somewhere else.
pub struct PackageView {
    root: PathBuf,
    files: Files,
    /// `None` where all of the package's own files count.
    pack_list: Option<PackList>,
    /// The folders of its dependencies, and of theirs, as far as they are installed in it. Links resolved.
    dependencies: HashSet<PathBuf>,
    /// The file that OpenClaw will load.
    pub entry: PathBuf,
}

impl PackageView {
    /// `None` for a plugin with no `package.json`, which is not packed.
    pub fn new(files: &Files, root: &Path, entry: &Path) -> Option<Self> {
        files.stat(&root.join(PACKAGE_FILE)).ok()?;
        let pack_list = (!paths::is_unpacked_folder(root)).then(|| PackList::new(files, root));
        let mut dependencies = installed_packages(files, root);
        dependencies.remove(root);
        let mut view =
            Self { root: root.to_owned(), files: files.clone(), pack_list, dependencies, entry: entry.to_owned() };
        // An installed package runs its compiled entry, even where the source is packed too.
        let source = entry.strip_prefix(root).unwrap_or(entry);
        let mut entries = built_files(source).into_iter().chain([source.to_owned()]).map(|file| root.join(file));
        match entries.find(|file| files.stat(file).is_ok() && view.has(file)) {
            Some(packed) => view.entry = packed,
            // The installer's refusal says so already.
            None => view.pack_list = None,
        }
        Some(view)
    }

    /// Whether the file at `path` will be there.
    pub fn has(&self, path: &Path) -> bool {
        match path.strip_prefix(&self.root) {
            Ok(_) if paths::is_unpacked_folder(&self.root) => true,
            Ok(own) if !own.starts_with("node_modules") => self.pack_list.as_ref().is_none_or(|list| list.has(own)),
            _ => self.files.real(path).is_ok_and(|real| self.is_in_dependency(&real)),
        }
    }

    fn is_in_dependency(&self, real: &Path) -> bool {
        let mut folders = real.ancestors().take_while(|folder| paths::name(folder) != "node_modules");
        folders.any(|folder| self.dependencies.contains(folder))
    }
}

/// Where a build would put the output for a TypeScript entry. Empty for any other file.
pub fn built_files(entry: &Path) -> Vec<PathBuf> {
    let endings =
        match entry.extension().map(|ending| ending.to_ascii_lowercase()).as_ref().and_then(|ending| ending.to_str()) {
            Some("ts" | "tsx") => ["js", "mjs", "cjs"],
            Some("mts") => ["mjs", "js", "cjs"],
            Some("cts") => ["cjs", "js", "mjs"],
            _ => return Vec::new(),
        };
    let dist = Path::new("dist");
    let places =
        [entry.strip_prefix("src").ok().map(|rest| dist.join(rest)), Some(dist.join(entry)), Some(entry.to_owned())];
    places.iter().flatten().flat_map(|place| endings.map(|ending| place.with_extension(ending))).collect()
}
