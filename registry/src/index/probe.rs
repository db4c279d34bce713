//! Looks at files and remembers what it saw, so that a later open can tell whether the same would be seen again.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rkyv::{Archive, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::shortcut::Shortcut;
use crate::files::{Files, Kind, Meta};
use crate::paths;

/// A file changed this recently could change again within the same clock tick and keep its stamp.
const FINE_CLOCK_MARGIN: Duration = Duration::from_millis(25);
/// The same, on a file system that keeps whole seconds.
const COARSE_CLOCK_MARGIN: Duration = Duration::from_millis(2500);
const SYNC_MARGIN: Duration = Duration::from_secs(3);

#[derive(Archive, Serialize, Clone, Copy)]
enum Question {
    Lstat,
    Stat,
    Kind,
    RealPath,
}

#[derive(Archive, Serialize)]
struct Stamp {
    /// From the base of the [`Stamps`]; empty for the base itself.
    path: String,
    question: Question,
    answer: u64,
    /// Taken too soon after a change to be trusted.
    recent: bool,
}

/// Everything that one [`Probe`] saw.
#[derive(Archive, Serialize)]
pub struct Stamps {
    base: String,
    stamps: Vec<Stamp>,
}

/// Why stamps no longer vouch for what was read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Doubt {
    Changed(PathBuf),
    /// The stamp is as it was, but only the contents can tell.
    Recent(PathBuf),
}

fn digest(meta: &io::Result<Meta>) -> u64 {
    let Ok(meta) = meta else { return kind_digest(meta) };
    let (modified, changed) = (meta.modified.as_nanos() as u64, meta.changed.as_nanos() as u64);
    let fields = [meta.size, modified, changed, meta.inode, meta.mode.into(), meta.owner.into(), meta.links];
    xxh3_64(fields.map(u64::to_le_bytes).as_flattened())
}

fn kind_digest(meta: &io::Result<Meta>) -> u64 {
    match meta {
        Ok(meta) => meta.kind as u64,
        Err(error) => !(error.raw_os_error().unwrap_or_default() as u64),
    }
}

fn path_digest(real: &io::Result<PathBuf>) -> u64 {
    real.as_ref().map_or(0, |path| xxh3_64(path.as_os_str().as_encoded_bytes()))
}

/// Reads the disk and records each question with its answer.
pub struct Probe<'a> {
    files: &'a Files,
    started: Duration,
    seen: Stamps,
}

impl<'a> Probe<'a> {
    /// Paths below `base` are stored relative to it.
    pub fn new(files: &'a Files, base: &Path) -> Self {
        let started = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Self { files, started, seen: Stamps { base: paths::text(base), stamps: Vec::with_capacity(4) } }
    }

    /// For a look that another stamp covers: a folder's own stamp changes when a name in it comes or goes.
    pub fn unrecorded(&self) -> &'a Files {
        self.files
    }

    fn push(&mut self, path: &Path, question: Question, answer: u64, recent: bool) {
        let whole = path.to_string_lossy();
        let below = whole.strip_prefix(self.seen.base.as_str()).filter(|_| !self.seen.base.is_empty());
        let below = below.and_then(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') });
        self.seen.stamps.push(Stamp { path: below.unwrap_or(&whole).to_owned(), question, answer, recent });
    }

    fn push_meta(&mut self, path: &Path, question: Question, meta: &io::Result<Meta>) {
        let recent = meta.as_ref().is_ok_and(|meta| {
            let margin = if meta.changed.subsec_nanos() == 0 { COARSE_CLOCK_MARGIN } else { FINE_CLOCK_MARGIN };
            meta.changed + margin > self.started
        });
        self.push(path, question, digest(meta), recent);
    }

    /// Does not follow a link in the last component.
    pub fn lstat(&mut self, path: &Path) -> io::Result<Meta> {
        let meta = self.files.lstat(path);
        self.push_meta(path, Question::Lstat, &meta);
        meta
    }

    /// As [`Self::lstat`], for a name in a folder that has been stamped: its absence needs no stamp of its own.
    pub fn lstat_child(&mut self, path: &Path) -> io::Result<Meta> {
        let meta = self.files.lstat(path);
        if meta.is_ok() {
            self.push_meta(path, Question::Lstat, &meta);
        }
        meta
    }

    pub fn stat(&mut self, path: &Path) -> io::Result<Meta> {
        let meta = self.files.stat(path);
        self.push_meta(path, Question::Stat, &meta);
        meta
    }

    /// As [`Self::stat`], for a log whose entries count only once the writer has synced them, which can take a while.
    pub fn stat_log(&mut self, path: &Path) -> io::Result<Meta> {
        let meta = self.files.stat(path);
        let recent = meta.as_ref().is_ok_and(|meta| meta.size > 0 && meta.modified + SYNC_MARGIN > self.started);
        self.push(path, Question::Stat, digest(&meta), recent);
        meta
    }

    /// What is at `path`, links followed. Changes to its contents do not count.
    pub fn kind(&mut self, path: &Path) -> io::Result<Kind> {
        let meta = self.files.stat(path);
        self.push(path, Question::Kind, kind_digest(&meta), false);
        meta.map(|meta| meta.kind)
    }

    pub fn exists(&mut self, path: &Path) -> bool {
        self.kind(path).is_ok()
    }

    pub fn real(&mut self, path: &Path) -> io::Result<PathBuf> {
        let real = self.files.real(path);
        self.push(path, Question::RealPath, path_digest(&real), false);
        real
    }

    /// The folder's entries, in byte order.
    pub fn list(&mut self, folder: &Path) -> io::Result<Vec<(String, Kind)>> {
        self.stat(folder)?;
        self.files.list(folder)
    }

    /// Reads a regular file of at most `limit` bytes, links followed.
    pub fn read(&mut self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let meta = self.stat(path)?;
        self.files.read_known(path, &meta, limit)
    }

    /// Every path that has been looked at.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.seen.stamps.iter().map(|stamp| joined(&self.seen.base, &stamp.path, PathBuf::new()))
    }

    pub fn finish(self) -> Stamps {
        self.seen
    }
}

fn joined(base: &str, path: &str, mut buffer: PathBuf) -> PathBuf {
    buffer.clear();
    buffer.as_mut_os_string().push(base);
    if !path.is_empty() {
        buffer.push(path);
    }
    buffer
}

impl ArchivedStamps {
    pub(crate) fn base(&self) -> &Path {
        Path::new(self.base.as_str())
    }

    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.stamps.iter().map(|stamp| joined(&self.base, &stamp.path, PathBuf::new()))
    }

    /// Asks every question again. `None` means that all answers stand.
    pub fn doubt(&self) -> Option<Doubt> {
        self.doubt_by(&mut Shortcut::default())
    }

    pub(super) fn doubt_by(&self, disk: &mut Shortcut) -> Option<Doubt> {
        // Most plugin folders lie side by side.
        let folder = self.base.rsplit_once('/').map_or("", |(parent, _)| parent);
        let (mut buffer, mut doubt) = (PathBuf::with_capacity(256), None);
        // Backwards, so that a changed file is named rather than the folder that changed with it.
        for stamp in self.stamps.iter().rev() {
            buffer = joined(&self.base, &stamp.path, buffer);
            let path = buffer.to_str().unwrap_or_default();
            let answer = match stamp.question {
                ArchivedQuestion::Lstat => digest(&disk.stat(folder, path, false)),
                ArchivedQuestion::Stat => digest(&disk.stat(folder, path, true)),
                ArchivedQuestion::Kind => kind_digest(&disk.stat(folder, path, true)),
                ArchivedQuestion::RealPath => path_digest(&Files::default().real(&buffer)),
            };
            if answer != stamp.answer {
                return Some(Doubt::Changed(buffer));
            }
            if stamp.recent {
                doubt = Some(Doubt::Recent(buffer.clone()));
            }
        }
        doubt
    }
}
