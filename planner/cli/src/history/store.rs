//! One installation's history on the disk.
//!
//! A database is never changed. A write makes a new one beside it, and gives that its name by two renames. Wherever a
//! process is killed, a whole database is at `sled`, or else at `previous`.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use plugplan_planner::support::own_folder;
use plugplan_planner::{Code, Error, Planner};

use super::database::{self, Unreadable};
use super::entry::Entry;
use super::mark::Mark;
use super::{location, lock};

const DATABASE: &str = "sled";
/// The database, while a new one is being given its name.
const PREVIOUS: &str = "previous";
/// Holds what the process that has the lock is working on. Nothing in it outlasts that process.
const SCRATCH: &str = "scratch";
const LOCK_FILE: &str = "lock";
/// In the database's folder, so that it is moved and restored with it.
const MARK_FILE: &str = "newest";

/// The folder of one installation's history, which may not exist yet.
pub struct Store {
    pub folder: PathBuf,
}

/// The store while this process alone may use it.
pub struct Locked<'a> {
    store: &'a Store,
    _lock: File,
}

impl Store {
    /// The store of the planner's installation.
    pub fn of(planner: &Planner) -> Self {
        Self { folder: location::store_folder(planner) }
    }

    fn database(&self) -> Option<PathBuf> {
        [DATABASE, PREVIOUS].map(|name| self.folder.join(name)).into_iter().find(|folder| folder.exists())
    }

    /// It costs one small read, and needs no lock.
    pub fn mark(&self) -> Mark {
        let text = self.database().and_then(|folder| fs::read_to_string(folder.join(MARK_FILE)).ok());
        text.as_deref().and_then(Mark::parse).unwrap_or_default()
    }

    /// Every entry, the oldest first. It works where the folder is full, read-only or another user's.
    pub fn entries(&self, patience: Duration) -> Result<Vec<Entry>, Error> {
        if !self.folder.exists() {
            return Ok(Vec::new());
        }
        match self.lock(patience).and_then(|locked| locked.entries()) {
            Err(error) if error.code() == Code::HistoryUnwritable => {}
            read => return read,
        }
        // With no lock file, no writer has been here.
        let lock_file = File::open(self.folder.join(LOCK_FILE)).ok();
        if let Some(file) = &lock_file {
            lock::acquire(file, patience).map_err(|error| self.refusal(&error))?;
        }
        let scratch = tempfile::tempdir().map_err(|error| self.refusal(&error))?;
        self.read(&scratch.path().join("copy"))
    }

    fn read(&self, copy: &Path) -> Result<Vec<Entry>, Error> {
        let Some(folder) = self.database() else { return Ok(Vec::new()) };
        let damaged = |problem: &str| {
            Error::new(Code::HistoryDamaged, format!("the history is damaged, and was left as it is: {problem}"))
                .in_file(&folder)
                .with_help("restore this folder from a backup, or move it away to begin a new history")
        };
        let entries = match database::read(&folder, copy) {
            Ok(entries) => entries,
            Err(Unreadable::Disk(error)) => return Err(self.refusal(&error)),
            Err(Unreadable::Damaged(problem)) => return Err(damaged(&problem)),
            Err(Unreadable::LaterFormat(format)) => {
                let message = format!("the history has format {format}, from a later plugplan");
                return Err(Error::new(Code::HistoryTooNew, message).in_file(&folder));
            }
        };
        let newest = entries.last().map_or(0, |entry| entry.number);
        let has_gap = entries.windows(2).any(|pair| pair[0].number + 1 != pair[1].number);
        if has_gap || self.mark().newest > newest {
            return Err(damaged("some entries are missing"));
        }
        Ok(entries)
    }

    /// Makes the folder if need be, and waits for any other process to be done with it.
    pub fn lock(&self, patience: Duration) -> Result<Locked<'_>, Error> {
        let lock = || {
            location::refuse_visiting_root(&self.folder)?;
            own_folder::create_private(&self.folder)?;
            let file = File::options().read(true).append(true).create(true).open(self.folder.join(LOCK_FILE))?;
            lock::acquire(&file, patience)?;
            Ok(Locked { store: self, _lock: file })
        };
        lock().map_err(|error| self.refusal(&error))
    }

    fn refusal(&self, error: &io::Error) -> Error {
        let error = match error.kind() {
            ErrorKind::WouldBlock => Error::new(Code::HistoryLocked, "another process holds the history"),
            _ => Error::new(Code::HistoryUnwritable, format!("cannot write the history: {error}")),
        };
        error.in_file(&self.folder)
    }
}

impl Locked<'_> {
    /// Calls `work` with an empty folder, and removes that again.
    fn in_scratch<T>(&self, work: impl FnOnce(&Path) -> io::Result<T>) -> Result<T, Error> {
        let scratch = self.store.folder.join(SCRATCH);
        // A process that was killed may have left one. If it stays, making it anew fails.
        let _ = fs::remove_dir_all(&scratch);
        let result = fs::create_dir(&scratch).and_then(|()| work(&scratch));
        let _ = fs::remove_dir_all(&scratch);
        result.map_err(|error| self.store.refusal(&error))
    }

    /// Every entry, the oldest first.
    pub fn entries(&self) -> Result<Vec<Entry>, Error> {
        self.in_scratch(|scratch| Ok(self.store.read(&scratch.join("copy"))))?
    }

    /// Makes `entries` the whole history, or else changes nothing.
    pub fn replace(&self, entries: &[Entry], mut mark: Mark) -> Result<(), Error> {
        mark.newest = entries.last().map_or(0, |entry| entry.number);
        self.in_scratch(|scratch| {
            let draft = scratch.join("draft");
            database::write(&draft, entries)?;
            // The old database is about to go, so sled's word that the new one is whole is not enough.
            match database::read(&draft, &scratch.join("copy")) {
                Ok(written) if written == entries => {}
                Err(Unreadable::Disk(error)) => return Err(error),
                _ => return Err(io::Error::other("the new database does not read back as it was written")),
            }
            fs::write(draft.join(MARK_FILE), mark.to_string())?;
            self.put_in_place(&draft, scratch)
        })
    }

    /// What is replaced goes to `scratch` in one step, so that no half of a database is ever left under either name.
    fn put_in_place(&self, draft: &Path, scratch: &Path) -> io::Result<()> {
        let folder = &self.store.folder;
        let (current, previous) = (folder.join(DATABASE), folder.join(PREVIOUS));
        if current.exists() {
            rename_if_there(&previous, &scratch.join("older"))?;
            fs::rename(&current, &previous)?;
        }
        fs::rename(draft, &current)?;
        database::sync_folder(folder)?;
        rename_if_there(&previous, &scratch.join("old"))
    }

    /// Changes the mark alone.
    pub fn set_mark(&self, mark: &Mark) -> Result<(), Error> {
        let Some(folder) = self.store.database() else { return Ok(()) };
        self.in_scratch(|scratch| {
            fs::write(scratch.join(MARK_FILE), mark.to_string())?;
            fs::rename(scratch.join(MARK_FILE), folder.join(MARK_FILE))
        })
    }
}

fn rename_if_there(from: &Path, to: &Path) -> io::Result<()> {
    if from.exists() { fs::rename(from, to) } else { Ok(()) }
}
