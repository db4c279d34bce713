//! Where an index file lies, and how it is replaced.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use plugplan_files::{current_user, open_without_waiting, own_folder};
use plugplan_text::paths;
use xxhash_rust::xxh3::xxh3_64;

use super::archive::{FORMAT, looks_like_index};

const DRAFT_PREFIX: &str = ".plugplan-draft-";
/// No writer takes this long, so an older draft belongs to a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);

/// The file for `key` in the user's cache folder. Releases with different formats do not share a name.
pub(super) fn user_file(folder: &Path, host: &str, key: &str) -> PathBuf {
    let digest = xxh3_64(format!("{key}\n{:?}", current_user()).as_bytes());
    folder.join(format!("{}-{digest:016x}-v{FORMAT}.index", host))
}

/// Whether `path` holds something that is not ours to replace.
pub(super) fn is_foreign(path: &Path) -> bool {
    let mut start = Vec::new();
    match std::fs::metadata(path) {
        Ok(meta) if meta.is_file() => {
            open_without_waiting(path).and_then(|file| file.take(8).read_to_end(&mut start)).is_err()
                || !looks_like_index(&start)
        }
        other => other.is_ok(),
    }
}

/// Replaces the file in one step, so that a reader sees the old index or the new one.
///
/// Nothing is synced: after a power cut the checksum fails and the index is built again.
pub(super) fn publish(path: &Path, bytes: &[u8], private: bool) -> io::Result<()> {
    let folder = paths::parent(path);
    let mut drafts = tempfile::Builder::new();
    #[cfg(unix)]
    drafts.permissions(std::os::unix::fs::PermissionsExt::from_mode(if private { 0o600 } else { 0o644 }));
    drafts.prefix(DRAFT_PREFIX);
    let mut draft = drafts.tempfile_in(folder).or_else(|_| {
        if private { own_folder::create_private(folder) } else { std::fs::create_dir_all(folder) }?;
        drafts.tempfile_in(folder)
    })?;
    // ext4 makes a rename over a file wait while it finds blocks for the new one, unless it has them already.
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fallocate(draft.as_file(), rustix::fs::FallocateFlags::empty(), 0, bytes.len() as u64);
    draft.write_all(bytes)?;
    draft.persist(path)?;
    remove_abandoned_drafts(folder);
    Ok(())
}

fn remove_abandoned_drafts(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX) && age() > Some(ABANDONED_AFTER) {
            // Another process may have removed it first.
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
