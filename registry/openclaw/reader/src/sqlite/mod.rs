//! Reads a host's SQLite database without creating or changing any file beside it.

mod locks;

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use locks::expect_another_sqlite;
use plugplan_codes::{Code, Error, Result};
use plugplan_files::{Files, Kind, is_absent, open_without_waiting};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

const ATTEMPTS: usize = 4;

pub(crate) fn sibling(database: &Path, suffix: &str) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

/// Runs `ask`, unless the database or its `table` does not exist.
pub(crate) fn query<R: Send>(
    database: &Path,
    table: &str,
    ask: impl Fn(&Connection) -> rusqlite::Result<R> + Sync,
) -> Result<Option<R>> {
    let unreadable = |problem: &dyn std::fmt::Display| {
        Error::new(Code::StateUnreadable, format!("cannot read the database: {problem}")).in_file(database)
    };
    let damaged = || Error::new(Code::StateDamaged, "the database is damaged").in_file(database);
    let disk = Files::default();
    match disk.stat(database) {
        Ok(meta) if meta.kind == Kind::File => {}
        Ok(_) => return Err(damaged()),
        Err(error) if is_absent(&error) => return Ok(None),
        Err(error) => return Err(unreadable(&error)),
    }
    // SQLite puts the log beside the real file.
    let real = disk.real(database).map_err(|error| unreadable(&error))?;
    // Not the change time: run as root, SQLite sets the log's owner again on every open.
    let footprint = || {
        [real.clone(), sibling(&real, "-wal")].map(|path| disk.stat(&path).ok().map(|meta| (meta.size, meta.modified)))
    };
    let mut problem = "it kept changing".to_owned();
    for _ in 0..ATTEMPTS {
        let before = footprint();
        let access = Access::choose(before[1].is_some_and(|(size, _)| size > 0), sibling(&real, "-shm").exists());
        let read = || {
            let connection = access.open(&real)?;
            connection.execute_batch("BEGIN")?;
            connection.table_exists(None, table)?.then(|| ask(&connection)).transpose()
        };
        match locks::without_releasing_locks(&real, read).map_err(|error| unreadable(&error))? {
            // Without locks, only an unchanged footprint shows that no writer came in between.
            Ok(answer) if access == Access::Shared || footprint() == before => return Ok(answer),
            Ok(_) => {}
            // A read beside a writer can look like damage.
            Err(error) if is_corrupt(&error) && footprint() == before => return Err(damaged()),
            Err(error) => problem = error.to_string(),
        }
    }
    Err(unreadable(&problem))
}

fn is_corrupt(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt))
}

/// The version of the schema in the file's header, if that is SQLite's and the file is as long as it says. The log may
/// hold a later one.
pub(crate) fn schema_in_header(database: &Path) -> Option<u32> {
    let read = || {
        let (mut file, mut header) = (open_without_waiting(database).ok()?, [0; 100]);
        file.read_exact(&mut header).ok()?;
        let number = |range: Range<usize>| header[range].iter().fold(0, |high, byte| high << 8 | u64::from(*byte));
        let (page_size, pages, schema) = (number(16..18), number(28..32), number(60..64));
        let is_whole = header.starts_with(b"SQLite format 3\0") && file.metadata().ok()?.len() >= page_size * pages;
        u32::try_from(schema).ok().filter(|_| is_whole)
    };
    locks::without_releasing_locks(database, read).ok()?
}

/// Whether a connection has the database open. Each keeps a lock on the shared memory, which a crash leaves behind
/// unlocked. On Windows only the file's presence is asked.
pub(crate) fn is_open_elsewhere(database: &Path) -> bool {
    let shared_memory = sibling(database, "-shm");
    let is_locked = || {
        let _file = open_without_waiting(&shared_memory).ok()?;
        #[cfg(unix)]
        rustix::process::fcntl_getlk(_file, &rustix::process::FlockType::WriteLock.into()).ok()??;
        Some(())
    };
    locks::without_releasing_locks(database, is_locked).map_or(true, |lock| lock.is_some())
}

/// A plain read-only open would create `-wal` and `-shm`, so the way in depends on which of them exist.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    /// Nothing is in the log.
    Immutable,
    /// A writer may be live: follow its log through its shared memory, without writing to that.
    Shared,
    /// A log with no shared memory, as a crash or a copy leaves it: index the log in our own memory.
    Private,
}

impl Access {
    fn choose(has_log: bool, has_shared_memory: bool) -> Self {
        match (has_log, has_shared_memory) {
            (false, _) => Self::Immutable,
            (true, true) => Self::Shared,
            (true, false) => Self::Private,
        }
    }

    fn open(self, database: &Path) -> rusqlite::Result<Connection> {
        let mut uri = url::Url::from_file_path(database).map_err(|()| rusqlite::Error::InvalidPath(database.into()))?;
        uri.set_query(Some(match self {
            Self::Immutable => "immutable=1",
            Self::Shared => "readonly_shm=1",
            Self::Private if cfg!(windows) => "vfs=win32-none",
            Self::Private => "vfs=unix-none",
        }));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(uri.as_str(), flags)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.busy_timeout(Duration::from_secs(2))?;
        if self == Self::Private {
            connection.pragma_update(None, "locking_mode", "exclusive")?;
        }
        Ok(connection)
    }
}
