//! Path arithmetic that touches no file.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use path_clean::PathClean;

/// Node's `path.resolve`: `..` is removed by text, whatever links lie on the way.
pub fn resolve(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    base.join(path).clean()
}

/// The path as it appears in the index and in answers.
pub fn text(path: &Path) -> String {
    path.to_str().map_or_else(|| path.to_string_lossy().into_owned(), str::to_owned)
}

/// The rest of `path` after `folder`, if it lies there. Windows ignores the letter case of names.
///
/// Paths whose links are resolved have the letter case of the disk, so `Path::strip_prefix` serves for two of those.
pub fn below<'a>(path: &'a Path, folder: &Path) -> Option<&'a Path> {
    if !cfg!(windows) {
        return path.strip_prefix(folder).ok();
    }
    let folded = |part: Component<'_>| part.as_os_str().to_string_lossy().to_lowercase();
    let mut rest = path.components();
    folder.components().all(|part| rest.next().map(folded) == Some(folded(part))).then_some(rest.as_path())
}

pub fn is_inside(path: &Path, folder: &Path) -> bool {
    below(path, folder).is_some()
}

pub fn is_same(left: &Path, right: &Path) -> bool {
    below(left, right).is_some_and(|rest| rest.as_os_str().is_empty())
}

/// The path with `/` between its parts on every system, as packages, git and our patterns write it.
pub fn with_slashes(path: &Path) -> String {
    text(path).replace(MAIN_SEPARATOR, "/")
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
