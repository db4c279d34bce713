//! Keeps the cache folder from growing without end. An index that is removed too soon is merely built again.

use std::cmp::Reverse;
use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

const MAX_IDLE: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// A test suite that opens scratch installations can make thousands in a day.
const MAX_INDEXES: usize = 200;

/// Removes the indexes in `folder` that have long been idle, and the least recently used beyond a number.
pub(super) fn evict(folder: &Path) {
    let mut indexes = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if is_index_name(&entry.file_name().to_string_lossy())
            && let Ok(meta) = entry.metadata()
        {
            indexes.push((last_use(&meta), entry.path()));
        }
    }
    indexes.sort_by_key(|(used, _)| Reverse(*used));
    for (rank, (used, path)) in indexes.into_iter().enumerate() {
        if rank >= MAX_INDEXES || used.elapsed().is_ok_and(|idle| idle > MAX_IDLE) {
            // Another process may have removed it first.
            let _ = fs::remove_file(path);
        }
    }
}

/// Whether the name is one that `store::user_file` gives, in any release. The folder may hold others' files too.
fn is_index_name(name: &str) -> bool {
    let mut parts = name.split('-');
    parts.next().is_some_and(|host| host.bytes().all(|byte| byte.is_ascii_lowercase()))
        && parts.next().is_some_and(|digest| digest.len() == 16)
        && parts.next().is_some_and(|rest| rest.starts_with('v') && rest.ends_with(".index"))
}

/// The system notes a read about once a day, which spares a warm open any write of our own.
fn last_use(meta: &fs::Metadata) -> SystemTime {
    meta.accessed().ok().max(meta.modified().ok()).unwrap_or(SystemTime::UNIX_EPOCH)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(number: usize) -> String {
        format!("fizz-{number:016x}-v1.index")
    }

    fn add(folder: &Path, name: &str, read_hours_ago: u64, written_hours_ago: u64) {
        let ago = |hours| SystemTime::now() - Duration::from_hours(hours);
        let times = fs::FileTimes::new().set_accessed(ago(read_hours_ago)).set_modified(ago(written_hours_ago));
        fs::File::create(folder.join(name)).unwrap().set_times(times).unwrap();
    }

    fn left_after_eviction(folder: &Path) -> Vec<String> {
        evict(folder);
        plugplan_files::Files::default().list(folder).unwrap().into_iter().map(|(name, _)| name).collect()
    }

    #[test]
    fn an_idle_index_goes_and_one_that_is_still_read_stays() {
        let folder = tempfile::tempdir().unwrap();
        add(folder.path(), &name(1), 800, 800);
        add(folder.path(), &name(2), 1, 9000);
        add(folder.path(), "my.index", 9000, 9000);
        assert_eq!(left_after_eviction(folder.path()), [&name(2), "my.index"]);
    }

    #[test]
    fn of_too_many_the_most_recently_used_stay() {
        let folder = tempfile::tempdir().unwrap();
        for number in 0..MAX_INDEXES + 5 {
            add(folder.path(), &name(number), number as u64, 700);
        }
        assert_eq!(left_after_eviction(folder.path()), Vec::from_iter((0..MAX_INDEXES).map(name)));
    }
}
