//! Path arithmetic that touches no file.

use std::path::{Path, PathBuf};

use path_clean::PathClean;

/// Node's `path.resolve`: `..` is removed by text, whatever links lie on the way.
pub fn resolve(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    base.join(path).clean()
}

/// The path as it appears in the index and in answers.
pub fn text(path: &Path) -> String {
    path.to_str().map_or_else(|| path.to_string_lossy().into_owned(), str::to_owned)
}

/// Whether [`text`] may have made `name` of one that is not UTF-8.
pub fn has_replaced_bytes(name: &str) -> bool {
    name.contains(char::REPLACEMENT_CHARACTER)
}

/// The last component, or nothing.
pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The last component without its extension.
pub fn stem(path: &Path) -> &str {
    path.file_stem().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The folder that holds `path`; the root holds itself.
pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Whether the name is that of a packed npm package.
pub fn is_archive(path: &Path) -> bool {
    let name = name(path).to_ascii_lowercase();
    name.ends_with(".tgz") || name.ends_with(".tar.gz")
}

/// Whether this is the folder that stands for an archive's contents, which is shown below the archive's own path.
pub fn is_unpacked_folder(folder: &Path) -> bool {
    is_archive(parent(folder))
}
