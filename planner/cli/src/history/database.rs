//! Entries in a sled database, and back.
//!
//! sled writes to a database even to read it, repairs one by dropping what it cannot read, and does not survive every
//! kill. So it never gets the history itself: it reads a copy, and writes a new database.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::panic;
use std::path::Path;
use std::time::Duration;

use super::entry::{Entry, FORMAT};
use super::lock;

const FORMAT_KEY: &str = "format";
const ENTRY_PREFIX: &str = "entry/";
/// sled's default would make the smallest history half a megabyte.
const SEGMENT_BYTES: usize = 16 << 10;
const CLOSING_PATIENCE: Duration = Duration::from_secs(5);

/// Why a database gave no entries.
pub enum Unreadable {
    /// The system refused a read or write. That says nothing about the database.
    Disk(io::Error),
    Damaged(String),
    LaterFormat(u32),
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        let is_the_systems = error.raw_os_error().is_some() && error.kind() != ErrorKind::NotFound;
        if is_the_systems { Self::Disk(error) } else { Self::Damaged(error.to_string()) }
    }
}

impl From<sled::Error> for Unreadable {
    fn from(error: sled::Error) -> Self {
        io::Error::from(error).into()
    }
}

/// Every entry of the database in `folder`, the oldest first. `copy` is a free path to work in.
pub fn read(folder: &Path, copy: &Path) -> Result<Vec<Entry>, Unreadable> {
    copy_folder(folder, copy)?;
    without_panic(|| {
        let database = open(copy)?;
        let entries = entries_of(&database);
        close(database, copy)?;
        entries
    })
}

/// Makes a database of `entries` at the free path `folder`. It is on the disk when this returns.
pub fn write(folder: &Path, entries: &[Entry]) -> io::Result<()> {
    without_panic(|| {
        let database = open(folder)?;
        database.insert(FORMAT_KEY, FORMAT.to_string().as_str())?;
        for entry in entries {
            database.insert(format!("{ENTRY_PREFIX}{:020}", entry.number), serde_json::to_vec(entry)?)?;
        }
        database.flush()?;
        close(database, folder)
    })?;
    sync_tree(folder)
}

fn entries_of(database: &sled::Db) -> Result<Vec<Entry>, Unreadable> {
    match database.get(FORMAT_KEY)?.and_then(|format| serde_json::from_slice::<u32>(&format).ok()) {
        Some(FORMAT) => {}
        Some(later) => return Err(Unreadable::LaterFormat(later)),
        None => return Err(Unreadable::Damaged("its format is not marked".to_owned())),
    }
    let mut entries = Vec::new();
    for value in database.scan_prefix(ENTRY_PREFIX).values() {
        entries.push(serde_json::from_slice(&value?).map_err(|error| Unreadable::Damaged(error.to_string()))?);
    }
    Ok(entries)
}

fn open(folder: &Path) -> sled::Result<sled::Db> {
    sled::Config::new().path(folder).segment_size(SEGMENT_BYTES).flush_every_ms(None).open()
}

/// sled's threads outlive its handle, and hold its file lock until the last of them is done.
fn close(database: sled::Db, folder: &Path) -> io::Result<()> {
    drop(database);
    lock::acquire(&File::open(folder.join("db"))?, CLOSING_PATIENCE)
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (kind, target) = (entry.file_type()?, to.join(entry.file_name()));
        if kind.is_dir() {
            copy_folder(&entry.path(), &target)?;
        } else if !kind.is_file() {
            return Err(io::Error::other("it holds something other than files and folders"));
        } else if !is_unfinished_snapshot(&target) {
            // Unlike `fs::copy`, this gives a file that can be written even if the original cannot.
            io::copy(&mut File::open(entry.path())?, &mut File::create(target)?)?;
        }
    }
    Ok(())
}

/// sled leaves such a file when it is killed, and then takes it for the newest snapshot. Its log holds all that is in it.
fn is_unfinished_snapshot(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "generating")
}

/// sled syncs its log, but not the files in which it keeps large values.
fn sync_tree(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() { sync_tree(&path) } else { File::options().write(true).open(path)?.sync_all() }?;
    }
    sync_folder(folder)
}

/// Puts the folder's list of names on the disk. Only Unix needs and allows that.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

/// sled panics on some damaged files.
fn without_panic<T, E: From<io::Error>>(work: impl FnOnce() -> Result<T, E> + panic::UnwindSafe) -> Result<T, E> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let result = panic::catch_unwind(work);
    panic::set_hook(hook);
    result.unwrap_or_else(|_| Err(io::Error::other("sled cannot work with it").into()))
}
