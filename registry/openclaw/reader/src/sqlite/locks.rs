//! Keeps our reads from releasing the locks of another copy of SQLite in this process.
//!
//! POSIX locks belong to a process, and closing any descriptor of a file releases them all. One copy of SQLite works
//! around that among its own connections. Two copies cannot, and the other's database may then be corrupted.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

static HAS_ANOTHER_SQLITE: AtomicBool = AtomicBool::new(false);

/// Call this first if the process has its own copy of SQLite, as Node has, and that copy may open the host's databases.
/// A program that shares plugplan's copy, through `rusqlite`, must not call it.
pub fn expect_another_sqlite() {
    HAS_ANOTHER_SQLITE.store(true, Ordering::Relaxed);
}

/// Runs `read`, which opens and closes `database`, so that the process keeps its locks on that file.
pub(super) fn without_releasing_locks<R: Send>(database: &Path, read: impl Fn() -> R + Sync) -> io::Result<R> {
    if !HAS_ANOTHER_SQLITE.load(Ordering::Relaxed) {
        return Ok(read());
    }
    #[cfg(target_os = "linux")]
    if let Some(result) = with_own_descriptors(&read) {
        return Ok(result);
    }
    if is_open(database) {
        return Err(io::Error::other(
            "this process has it open, and would lose its locks: ask `plugplan serve` instead",
        ));
    }
    Ok(read())
}

/// On Linux the owner of a lock is really the table of descriptors, and a thread can have its own.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn with_own_descriptors<R: Send>(read: &(impl Fn() -> R + Sync)) -> Option<R> {
    // SQLite shares descriptors among its connections to one file, so only one table may be in use at a time.
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = TURN.lock();
    let apart = || {
        // SAFETY: this gives the new thread a table that holds only the standard streams. The other threads keep
        // theirs, and `read` uses no descriptor that it does not open.
        let status = unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_UNSHARE) };
        (status == 0).then(read)
    };
    std::thread::scope(|scope| scope.spawn(apart).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Windows ties a lock to its handle, and has no such folder.
fn is_open(database: &Path) -> bool {
    let identity =
        |path: &Path| plugplan_files::Files::default().stat(path).ok().map(|meta| (meta.inode, meta.modified));
    let wanted = identity(database);
    std::fs::read_dir("/dev/fd")
        .into_iter()
        .flatten()
        .flatten()
        .any(|descriptor| identity(&descriptor.path()) == wanted)
}

#[cfg(all(test, unix))]
mod tests {
    #[test]
    fn sees_whether_the_process_has_a_file_open() {
        let (file, path) = tempfile::NamedTempFile::new().unwrap().into_parts();
        assert!(super::is_open(&path));
        drop(file);
        assert!(!super::is_open(&path));
    }
}
