//! Whether running a package would run what another user has written.

use std::path::{Path, PathBuf};

/// The first file or folder by which a user other than this one and root could change what `node` runs of `package`.
#[cfg(unix)]
pub fn writable_by_others(node: &Path, package: &Path) -> Option<PathBuf> {
    use std::os::unix::fs::MetadataExt;

    const STICKY: u32 = 0o1000;
    let (user, group) = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
    let is_open = |path: &Path, is_above: bool| {
        let Ok(meta) = path.symlink_metadata() else { return false };
        // Where each user has a group of their own, it has their number, and new files let it write.
        let is_own_group = meta.gid() == 0 || (meta.gid() == group && group == user);
        let others_write = meta.mode() & if is_own_group { 0o002 } else { 0o022 } != 0;
        // In a sticky folder, such as /tmp, others can add files but not replace ours.
        let is_harmless = meta.is_symlink() || (is_above && meta.mode() & STICKY != 0);
        ![0, user].contains(&meta.uid()) || (others_write && !is_harmless)
    };
    let node = node.canonicalize().unwrap_or_else(|_| node.to_owned());
    if let Some(path) = package.ancestors().skip(1).chain(node.ancestors()).find(|path| is_open(path, true)) {
        return Some(path.to_owned());
    }
    // Its dependencies may lie beside it.
    let tree = package.ancestors().filter(|folder| folder.ends_with("node_modules")).last().unwrap_or(package);
    walkdir::WalkDir::new(tree)
        .into_iter()
        .flatten()
        .map(walkdir::DirEntry::into_path)
        .find(|path| is_open(path, false))
}

/// Access lists are not read, so only a package in the user's own profile or among the programs counts as theirs.
#[cfg(not(unix))]
pub fn writable_by_others(_node: &Path, package: &Path) -> Option<PathBuf> {
    let own = ["USERPROFILE", "PROGRAMFILES"].into_iter().filter_map(std::env::var_os);
    let mut own = own.filter_map(|folder| Path::new(&folder).canonicalize().ok());
    let real = package.canonicalize().unwrap_or_else(|_| package.to_owned());
    (!own.any(|folder| real.starts_with(folder))).then(|| package.to_owned())
}
