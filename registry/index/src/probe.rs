//! Looks at files and remembers what it saw, so that a later open can tell whether the same would be seen again.

use std::hash::{Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use foldhash::HashSet;
use plugplan_files::{Files, Kind, Meta, is_absent};
use plugplan_text::paths;
use rkyv::{Archive, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64, xxh3_64_with_seed};

/// A file changed this recently could change again within the same clock tick and keep its stamp.
const FINE_CLOCK_MARGIN: Duration = Duration::from_millis(25);
/// The same, on a file system that keeps whole seconds.
const COARSE_CLOCK_MARGIN: Duration = Duration::from_millis(2500);
const SYNC_MARGIN: Duration = Duration::from_secs(3);

#[derive(Archive, Serialize, Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    Lstat,
    Stat,
    /// As `Stat`, less the change time. Run as root, SQLite sets the owner of a database's log again at each read.
    LogStat,
    Kind,
    RealPath,
    /// What reading the file gives. Asked only where `stat` cannot vouch for that, as it costs more.
    Contents {
        limit: u32,
    },
    /// The same, for a folder's entries.
    Listing,
}

#[derive(Archive, Serialize, Clone, PartialEq, Eq, Hash)]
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
    /// In microseconds since the Unix epoch.
    last_change: u64,
}

/// Why stamps no longer vouch for what was read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outdated {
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

fn log_digest(meta: Result<Meta, &io::Error>) -> u64 {
    meta.map_or_else(error_digest, |meta| digest(&Ok(Meta { changed: Duration::ZERO, ..meta })))
}

fn kind_digest(meta: &io::Result<Meta>) -> u64 {
    match meta {
        Ok(meta) => meta.kind as u64,
        Err(error) => error_digest(error),
    }
}

fn error_digest(error: &io::Error) -> u64 {
    !(error.raw_os_error().unwrap_or_default() as u64)
}

fn contents_digest(contents: &io::Result<impl Hash>) -> u64 {
    let mut hasher = Xxh3Default::new();
    match contents {
        Ok(contents) => contents.hash(&mut hasher),
        Err(error) => return error_digest(error),
    }
    hasher.finish()
}

/// Whether the times may be a constant that the maker of an image chose, rather than the kernel's record of a change.
///
/// squashfs and erofs give one time for both. In a reproducible image it is the same from build to build, and so are the
/// inodes, so the next image can hold other contents under an equal stamp.
fn has_fixed_times(meta: &Meta) -> bool {
    meta.changed == meta.modified && meta.changed.subsec_nanos() == 0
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
        Self { files, started, seen: Stamps { base: paths::text(base), stamps: Vec::with_capacity(4), last_change: 0 } }
    }

    /// For a look that another stamp covers: a folder's own stamp changes when a name in it comes or goes.
    pub fn unrecorded(&self) -> &'a Files {
        self.files
    }

    fn push(&mut self, path: &Path, question: Question, answer: u64, recent: bool) {
        let whole = path.to_string_lossy();
        let below = whole.strip_prefix(self.seen.base.as_str()).filter(|_| !self.seen.base.is_empty());
        let below = below
            .and_then(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_prefix(std::path::MAIN_SEPARATOR) });
        self.seen.stamps.push(Stamp { path: below.unwrap_or(&whole).to_owned(), question, answer, recent });
    }

    fn push_meta(&mut self, path: &Path, question: Question, meta: &io::Result<Meta>) {
        let recent = meta.as_ref().is_ok_and(|meta| {
            let margin = if meta.changed.subsec_nanos() == 0 { COARSE_CLOCK_MARGIN } else { FINE_CLOCK_MARGIN };
            meta.changed + margin > self.started
        });
        self.push(path, question, digest(meta), recent);
        if let Ok(meta) = meta {
            self.seen.last_change = self.seen.last_change.max(meta.changed.as_micros() as u64);
        }
        if meta.as_ref().is_ok_and(|meta| meta.kind == Kind::Folder && has_fixed_times(meta)) {
            self.push(path, Question::Listing, contents_digest(&self.files.list(path)), false);
        }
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
        if !meta.as_ref().is_err_and(is_absent) {
            self.push_meta(path, Question::Lstat, &meta);
        }
        meta
    }

    /// Whether a folder that has been stamped holds this name.
    pub fn has_child(&mut self, path: &Path) -> bool {
        self.glance_at_child(path).is_ok()
    }

    /// As [`Self::lstat_child`], for a caller who relies on nothing but the kind, which cannot change while the folder
    /// does not. Only a failure to tell needs a stamp of its own.
    pub fn glance_at_child(&mut self, path: &Path) -> io::Result<Meta> {
        let meta = self.files.lstat(path);
        if meta.as_ref().is_err_and(|error| !is_absent(error)) {
            self.push_meta(path, Question::Lstat, &meta);
        }
        meta
    }

    pub fn stat(&mut self, path: &Path) -> io::Result<Meta> {
        let meta = self.files.stat(path);
        self.push_meta(path, Question::Stat, &meta);
        meta
    }

    /// As [`Self::stat`], for a file that is then read by other means. If its stamp proves nothing, it is never trusted.
    pub fn stat_database(&mut self, path: &Path) -> io::Result<Meta> {
        let meta = self.stat(path)?;
        if has_fixed_times(&meta) {
            self.push(path, Question::Kind, meta.kind as u64, true);
        }
        Ok(meta)
    }

    /// As [`Self::stat`], for a log whose entries count only once the writer has synced them, which can take a while.
    pub fn stat_log(&mut self, path: &Path) -> io::Result<Meta> {
        let meta = self.files.stat(path);
        let recent = meta.as_ref().is_ok_and(|meta| meta.size > 0 && meta.modified + SYNC_MARGIN > self.started);
        self.push(path, Question::LogStat, log_digest(meta.as_ref().copied()), recent);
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
        let entries = self.files.list(folder);
        if entries.is_err() {
            self.push(folder, Question::Listing, contents_digest(&entries), false);
        }
        entries
    }

    /// Reads a regular file of at most `limit` bytes, links followed.
    pub fn read(&mut self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let meta = self.stat(path)?;
        self.read_known(path, &meta, limit)
    }

    /// As [`Self::read`], for a file whose `meta` this probe has just given.
    pub fn read_known(&mut self, path: &Path, meta: &Meta, limit: u64) -> io::Result<Vec<u8>> {
        let contents = self.files.read_known(path, meta, limit);
        // A failure can pass while the file's stamp stays: a lease ends, a disk comes back, a descriptor is freed.
        if contents.is_err() || has_fixed_times(meta) {
            let limit = u32::try_from(limit).unwrap_or(u32::MAX);
            self.push(path, Question::Contents { limit }, contents_digest(&contents), false);
        }
        contents
    }

    /// Makes the next open look again, as work on `path` has failed for a cause that may pass.
    pub fn retry_later(&mut self, path: &Path) {
        self.push(path, Question::Kind, kind_digest(&self.files.stat(path)), true);
    }

    /// Drops each `stat` that `other` has too. The caller must notice when the [digest](ArchivedStamps::digest) of
    /// `other` changes, and is then spared putting the same question twice.
    pub fn leave_to(&mut self, other: &ArchivedStamps) {
        let is_covered = |own: &Stamp| {
            let is_same = |stamp: &ArchivedStamp| stamp.answer == own.answer && stamp.path == own.path && !stamp.recent;
            matches!(own.question, Question::Stat) && !own.recent && other.stamps.iter().any(is_same)
        };
        if self.seen.base == other.base.as_str() {
            self.seen.stamps.retain(|own| !is_covered(own));
        }
    }

    /// Whether a file has changed so lately that its stamp will not be trusted.
    pub fn has_seen_recent_change(&self) -> bool {
        self.seen.stamps.iter().any(|stamp| stamp.recent)
    }

    /// Every path that has been looked at.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.seen.stamps.iter().map(|stamp| joined(&self.seen.base, &stamp.path))
    }

    /// As [`Self::finish`], for a probe that may have put one question several times.
    pub(super) fn finish_without_repeats(mut self) -> Stamps {
        let mut seen = HashSet::default();
        self.seen.stamps.retain(|stamp| seen.insert(stamp.clone()));
        self.seen
    }

    pub fn finish(self) -> Stamps {
        self.seen
    }
}

fn joined(base: &str, path: &str) -> PathBuf {
    join_in(&mut String::new(), base, path).into()
}

/// The whole path of a stamp. That of a file outside the base is stored whole.
fn join_in<'a>(buffer: &'a mut String, base: &'a str, path: &'a str) -> &'a str {
    if path.is_empty() {
        return base;
    }
    if base.is_empty() || Path::new(path).is_absolute() {
        return path;
    }
    buffer.clear();
    buffer.extend([base, std::path::MAIN_SEPARATOR_STR, path]);
    buffer
}

impl ArchivedStamps {
    pub(crate) fn base(&self) -> &Path {
        Path::new(self.base.as_str())
    }

    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.stamps.iter().map(|stamp| joined(&self.base, &stamp.path))
    }

    pub(super) fn count(&self) -> usize {
        self.stamps.len()
    }

    /// When the last of the files was changed, counted from the Unix epoch.
    pub fn last_change(&self) -> Duration {
        Duration::from_micros(self.last_change.to_native())
    }

    /// A hash of the answers.
    pub fn digest(&self) -> u64 {
        self.stamps.iter().fold(0, |digest, stamp| xxh3_64_with_seed(&stamp.answer.to_native().to_le_bytes(), digest))
    }

    /// Asks every question again. `None` means that all answers stand.
    pub fn outdated(&self) -> Option<Outdated> {
        let files = Files::default();
        let (mut buffer, mut outdated) = (String::with_capacity(256), None);
        // Backwards, so that a changed file is named rather than the folder that changed with it.
        for stamp in self.stamps.iter().rev() {
            let path = join_in(&mut buffer, &self.base, &stamp.path);
            let answer = match stamp.question {
                ArchivedQuestion::Lstat => digest(&files.lstat(Path::new(path))),
                ArchivedQuestion::Stat => digest(&files.stat(Path::new(path))),
                ArchivedQuestion::LogStat => log_digest(files.stat(Path::new(path)).as_ref().copied()),
                ArchivedQuestion::Kind => kind_digest(&files.stat(Path::new(path))),
                ArchivedQuestion::RealPath => path_digest(&files.real(Path::new(path))),
                ArchivedQuestion::Contents { limit } => {
                    contents_digest(&files.read(Path::new(path), limit.to_native().into()))
                }
                ArchivedQuestion::Listing => contents_digest(&files.list(Path::new(path))),
            };
            if answer != stamp.answer {
                return Some(Outdated::Changed(path.into()));
            }
            if stamp.recent {
                outdated = Some(Outdated::Recent(path.into()));
            }
        }
        outdated
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn outdated(stamps: &Stamps) -> Option<Outdated> {
        let bytes = rkyv::to_bytes::<rkyv::rancor::Panic>(stamps).unwrap();
        rkyv::access::<ArchivedStamps, rkyv::rancor::Panic>(&bytes).unwrap().outdated()
    }

    /// What an image's file system says of `path`, whatever it holds. No other lets a test choose the change time.
    fn as_in_an_image(path: &Path) -> Meta {
        Meta { modified: Duration::ZERO, changed: Duration::ZERO, ..Files::default().stat(path).unwrap() }
    }

    #[test]
    fn a_file_with_fixed_times_is_compared_by_its_contents() {
        let (folder, files) = (tempfile::tempdir().unwrap(), Files::default());
        let file = folder.path().join("manifest");
        fs::write(&file, "one").unwrap();
        let mut probe = Probe::new(&files, folder.path());
        probe.read_known(&file, &as_in_an_image(&file), 100).unwrap();
        let stamps = probe.finish();
        assert_eq!(outdated(&stamps), None);
        fs::write(&file, "two").unwrap();
        assert_eq!(outdated(&stamps), Some(Outdated::Changed(file)));
    }

    #[test]
    fn a_folder_with_fixed_times_is_compared_by_its_entries() {
        let (folder, files) = (tempfile::tempdir().unwrap(), Files::default());
        let mut probe = Probe::new(&files, folder.path());
        probe.push_meta(folder.path(), Question::Stat, &Ok(as_in_an_image(folder.path())));
        let mut stamps = probe.finish();
        // The real folder's times would give the change away.
        stamps.stamps.retain(|stamp| !matches!(stamp.question, Question::Stat));
        assert_eq!(outdated(&stamps), None);
        fs::write(folder.path().join("new"), "").unwrap();
        assert_eq!(outdated(&stamps), Some(Outdated::Changed(folder.path().to_owned())));
    }
}
