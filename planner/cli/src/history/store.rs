//! One installation's entries, in sled.
//!
//! sled admits one process at a time, and repairs a damaged database by dropping what it cannot read. So all work is
//! done under a lock of our own, and the database is opened only after a copy of it has been read in full.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::panic;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use plugplan_planner::Error;

use super::entry::Entry;

pub const FORMAT: u32 = 1;
const FORMAT_KEY: &str = "format";
const ENTRY_PREFIX: &str = "entry/";
/// In the database's folder: the number of the newest entry, and the digest of the outcome last seen.
const MARK_FILE: &str = "newest";
/// sled's default would make the smallest history half a megabyte.
const SEGMENT_BYTES: usize = 16 << 10;
const RETRY_AFTER: Duration = Duration::from_millis(2);

pub struct Store {
    pub folder: PathBuf,
}

/// The store while this process alone may use it.
pub struct Locked<'a> {
    store: &'a Store,
    _lock: File,
}

fn key(number: u64) -> Vec<u8> {
    format!("{ENTRY_PREFIX}{number:020}").into()
}

fn open(folder: &Path) -> sled::Result<sled::Db> {
    sled::Config::new().path(folder).segment_size(SEGMENT_BYTES).flush_every_ms(None).open()
}

/// Calls `attempt` until the lock that it wants is free.
fn patiently<T>(patience: Duration, attempt: impl Fn() -> Result<T, TryLockError>) -> io::Result<T> {
    let deadline = Instant::now() + patience;
    loop {
        match attempt() {
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => std::thread::sleep(RETRY_AFTER),
            result => return result.map_err(io::Error::from),
        }
    }
}

/// sled's threads outlive its handle, and hold its file lock until the last of them is done.
fn close(database: sled::Db, folder: &Path) -> io::Result<()> {
    drop(database);
    let file = File::open(folder.join("db"))?;
    patiently(Duration::from_secs(5), || file.try_lock())
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        let entry = entry?;
        let (kind, target) = (entry.file_type()?, to.join(entry.file_name()));
        match kind.is_dir() {
            true => copy_folder(&entry.path(), &target),
            false if kind.is_file() => fs::copy(entry.path(), target).map(drop),
            false => Err(io::Error::other("it holds something other than files and folders")),
        }
    })
}

/// sled panics on some damaged files.
fn without_panic<T>(work: impl FnOnce() -> io::Result<T> + panic::UnwindSafe) -> io::Result<T> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let result = panic::catch_unwind(work);
    panic::set_hook(hook);
    result.unwrap_or_else(|_| Err(io::Error::other("sled cannot read it")))
}

impl Store {
    fn database(&self) -> PathBuf {
        self.folder.join("sled")
    }

    fn mark(&self) -> Option<(u64, String)> {
        let mark = fs::read_to_string(self.database().join(MARK_FILE)).ok()?;
        let (number, digest) = mark.split_once(' ')?;
        Some((number.parse().ok()?, digest.to_owned()))
    }

    /// Whether the newest entry is known to have this digest. It costs one small read.
    pub fn has_seen(&self, digest: &str) -> bool {
        self.mark().is_some_and(|(_, seen)| seen == digest)
    }

    pub fn lock(&self, patience: Duration) -> Result<Locked<'_>, Error> {
        let locked = || {
            plugplan_registry::own_folder::create_private(&self.folder)?;
            let file = File::options().append(true).create(true).open(self.folder.join("lock"))?;
            patiently(patience, || file.try_lock()).map(|()| Locked { store: self, _lock: file })
        };
        locked().map_err(|error| match error.kind() {
            ErrorKind::WouldBlock => {
                Error::new("history-locked", "another process holds the history").in_file(&self.folder)
            }
            _ => self.unwritable(&error),
        })
    }

    fn unwritable(&self, error: &io::Error) -> Error {
        Error::new("history-unwritable", format!("cannot write the history: {error}")).in_file(&self.folder)
    }
}

impl Locked<'_> {
    /// An empty place for a database. One that is there was left by a process that was killed.
    fn scratch(&self) -> PathBuf {
        let folder = self.store.folder.join("scratch");
        let _ = fs::remove_dir_all(&folder);
        folder
    }

    /// Every entry, the oldest first. The database itself is left untouched.
    pub fn entries(&self) -> Result<Vec<Entry>, Error> {
        let (database, copy) = (self.store.database(), self.scratch());
        if !database.exists() {
            return Ok(Vec::new());
        }
        let read = copy_folder(&database, &copy).map(|()| without_panic(|| read(&copy)));
        self.scratch();
        let damaged = |problem: &dyn std::fmt::Display| {
            Error::new("history-damaged", format!("the history is damaged, and was left as it is: {problem}"))
                .in_file(&database)
                .with_help("restore this folder from a backup, or move it away to begin a new history")
        };
        let entries = read.map_err(|error| self.store.unwritable(&error))?.map_err(|error| match error.kind() {
            ErrorKind::Unsupported => Error::new("history-too-new", error.to_string()).in_file(&database),
            _ => damaged(&error),
        })?;
        let newest = entries.last().map_or(0, |entry| entry.number);
        let has_gap = entries.windows(2).any(|pair| pair[0].number + 1 != pair[1].number);
        match has_gap || self.store.mark().is_some_and(|(recorded, _)| recorded > newest) {
            true => Err(damaged(&"some entries are missing")),
            false => Ok(entries),
        }
    }

    /// Stores `entry` and removes others, in one step. Call [`Self::entries`] first.
    pub fn write(&self, entry: &Entry, removed: impl Iterator<Item = u64>) -> Result<(), Error> {
        let mut batch = sled::Batch::default();
        batch.insert(FORMAT_KEY, FORMAT.to_string().as_str());
        batch.insert(key(entry.number), serde_json::to_vec(entry).expect("an entry has only string keys"));
        removed.for_each(|number| batch.remove(key(number)));
        // A new database gets its name only once it is whole.
        let database = self.store.database();
        let folder = if database.exists() { database.clone() } else { self.scratch() };
        let written = without_panic(move || {
            let opened = open(&folder)?;
            opened.apply_batch(batch)?;
            opened.flush()?;
            close(opened, &folder)?;
            fs::rename(folder, database)
        });
        written.map_err(|error| self.store.unwritable(&error))
    }

    /// Notes the newest entry's number, and the digest that [`Store::has_seen`] then accepts.
    pub fn set_mark(&self, number: u64, digest: &str) -> Result<(), Error> {
        let draft = self.store.folder.join(MARK_FILE);
        fs::write(&draft, format!("{number} {digest}"))
            .and_then(|()| fs::rename(&draft, self.store.database().join(MARK_FILE)))
            .map_err(|error| self.store.unwritable(&error))
    }
}

fn read(folder: &Path) -> io::Result<Vec<Entry>> {
    let database = open(folder).map_err(io::Error::other)?;
    let format = database.get(FORMAT_KEY)?.and_then(|format| serde_json::from_slice::<u32>(&format).ok());
    let entries = match format {
        Some(FORMAT) => {
            database.scan_prefix(ENTRY_PREFIX).values().map(|value| Ok(serde_json::from_slice(&value?)?)).collect()
        }
        Some(later) => Err(io::Error::new(
            ErrorKind::Unsupported,
            format!("the history has format {later}, from a later plugplan"),
        )),
        None => Err(io::Error::other("its format is not marked")),
    };
    close(database, folder).and(entries)
}
