//! The one seam to the disk.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, fs};

use plugplan_text::paths;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Kind {
    #[default]
    File,
    Folder,
    Link,
    /// A FIFO, socket or device.
    Other,
}

impl From<fs::FileType> for Kind {
    fn from(kind: fs::FileType) -> Self {
        match kind {
            _ if kind.is_file() => Self::File,
            _ if kind.is_dir() => Self::Folder,
            _ if kind.is_symlink() => Self::Link,
            _ => Self::Other,
        }
    }
}

/// What `stat` says. Times count from the Unix epoch.
#[derive(Debug, Clone, Copy, Default)]
pub struct Meta {
    pub kind: Kind,
    pub size: u64,
    pub modified: Duration,
    pub changed: Duration,
    pub inode: u64,
    pub mode: u32,
    pub owner: u32,
    pub links: u64,
}

#[cfg(unix)]
fn since_epoch(seconds: i64, nanos: i64) -> Duration {
    Duration::new(seconds.max(0) as u64, nanos as u32)
}

impl From<fs::Metadata> for Meta {
    #[cfg(unix)]
    fn from(meta: fs::Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self {
            kind: meta.file_type().into(),
            size: meta.len(),
            modified: since_epoch(meta.mtime(), meta.mtime_nsec()),
            changed: since_epoch(meta.ctime(), meta.ctime_nsec()),
            inode: meta.ino(),
            mode: meta.mode(),
            owner: meta.uid(),
            links: meta.nlink(),
        }
    }

    #[cfg(not(unix))]
    fn from(meta: fs::Metadata) -> Self {
        let since_epoch = meta.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
        let modified = since_epoch.unwrap_or_default();
        Self { kind: meta.file_type().into(), size: meta.len(), modified, changed: modified, ..Self::default() }
    }
}

/// Adds what `fs::Metadata` does not give on Windows: a file's number, its hard links, and the time of its last change,
/// which a copy that keeps the file's date still moves.
#[cfg(windows)]
#[allow(unsafe_code)]
fn with_identity(meta: Meta, path: &Path) -> Meta {
    use std::os::windows::fs::OpenOptionsExt;
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Storage::FileSystem as system;
    /// Windows counts in steps of 100 ns from the year 1601.
    const UNIX_EPOCH: i64 = 116_444_736_000_000_000;

    let opened = (meta.kind == Kind::File).then(|| fs::File::options().access_mode(0).open(path));
    let Some(Ok(file)) = opened else { return meta };
    let (mut about, mut times) = (system::BY_HANDLE_FILE_INFORMATION::default(), system::FILE_BASIC_INFO::default());
    let (handle, size) = (file.as_raw_handle(), size_of_val(&times) as u32);
    // SAFETY: the handle is open, and each call gets the structure that it fills. One that fails leaves zeros.
    unsafe {
        system::GetFileInformationByHandle(handle, &mut about);
        system::GetFileInformationByHandleEx(handle, system::FileBasicInfo, (&raw mut times).cast(), size);
    }
    Meta {
        inode: u64::from(about.nFileIndexHigh) << 32 | u64::from(about.nFileIndexLow),
        links: about.nNumberOfLinks.into(),
        changed: match u64::try_from(times.ChangeTime - UNIX_EPOCH) {
            Ok(steps) => Duration::from_nanos(steps.saturating_mul(100)),
            Err(_) => meta.modified,
        },
        ..meta
    }
}

/// The user whose ownership of a file counts, on systems that have one.
pub fn current_user() -> Option<u32> {
    #[cfg(unix)]
    return Some(rustix::process::getuid().as_raw());
    #[cfg(not(unix))]
    None
}

/// Whether the error says that nothing is at the path.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// The disk, with some files laid over it. What-ifs and installations in memory are made of such files.
#[derive(Clone, Default)]
pub struct Files {
    pretended: BTreeMap<PathBuf, Arc<[u8]>>,
}

impl fmt::Debug for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.pretended.keys()).finish()
    }
}

impl Files {
    /// Makes the absolute `path` read as `contents`, and the folders above it exist. Nothing is written.
    pub fn pretend(&mut self, path: impl Into<PathBuf>, contents: impl Into<Vec<u8>>) {
        self.pretended.insert(path.into(), contents.into().into());
    }

    pub fn pretends_anything(&self) -> bool {
        !self.pretended.is_empty()
    }

    /// The pretended files at or below `path`.
    fn pretended_in<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        let from_here = self.pretended.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        from_here.map(|(file, _)| file.as_path()).take_while(move |file| file.starts_with(path))
    }

    pub fn pretends_in(&self, path: &Path) -> bool {
        self.pretended_in(path).next().is_some()
    }

    /// Does not follow a link in the last component.
    pub fn lstat(&self, path: &Path) -> io::Result<Meta> {
        self.or_pretended(path, fs::symlink_metadata(path))
    }

    pub fn stat(&self, path: &Path) -> io::Result<Meta> {
        self.or_pretended(path, fs::metadata(path))
    }

    fn or_pretended(&self, path: &Path, on_disk: io::Result<fs::Metadata>) -> io::Result<Meta> {
        let on_disk = on_disk.map(Meta::from);
        #[cfg(windows)]
        let on_disk = on_disk.map(|meta| with_identity(meta, path));
        match self.pretended.get(path) {
            Some(contents) => Ok(Meta { size: contents.len() as u64, ..on_disk.unwrap_or_default() }),
            None if on_disk.is_err() && self.pretends_in(path) => Ok(Meta { kind: Kind::Folder, ..Meta::default() }),
            None => on_disk,
        }
    }

    /// The path with all links resolved. On Windows it has no `\\?\` in front, as Node's has none.
    pub fn real(&self, path: &Path) -> io::Result<PathBuf> {
        dunce::canonicalize(path).or_else(|error| if self.pretends_in(path) { Ok(path.to_owned()) } else { Err(error) })
    }

    /// The folder's entries, in byte order. A name that is not UTF-8 comes as Node gives it, with U+FFFD for the bad
    /// bytes, and so leads nowhere; see `Diagnostic::misnamed_folder`.
    pub fn list(&self, folder: &Path) -> io::Result<Vec<(String, Kind)>> {
        let mut entries = Vec::new();
        match fs::read_dir(folder) {
            Ok(listing) => {
                for entry in listing {
                    let entry = entry?;
                    entries.push((paths::text(entry.file_name().as_ref()), entry.file_type()?.into()));
                }
            }
            Err(error) if !self.pretends_in(folder) => return Err(error),
            Err(_) => {}
        }
        for file in self.pretended_in(folder) {
            let mut below = file.strip_prefix(folder).unwrap_or(file).iter();
            if let Some(name) = below.next() {
                entries.push((paths::text(name.as_ref()), below.next().map_or(Kind::File, |_| Kind::Folder)));
            }
        }
        entries.sort_by(|left, right| left.0.cmp(&right.0));
        entries.dedup_by(|left, right| left.0 == right.0);
        Ok(entries)
    }

    /// Reads a regular file of at most `limit` bytes.
    pub fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        self.read_known(path, &self.stat(path)?, limit)
    }

    /// As [`Self::read`], for a caller that has just asked for `meta`.
    pub fn read_known(&self, path: &Path, meta: &Meta, limit: u64) -> io::Result<Vec<u8>> {
        let too_large = || io::Error::new(ErrorKind::FileTooLarge, format!("larger than the limit of {limit} bytes"));
        if meta.kind != Kind::File {
            return Err(io::Error::new(ErrorKind::InvalidInput, "not a regular file"));
        }
        if meta.size > limit {
            return Err(too_large());
        }
        if let Some(contents) = self.pretended.get(path) {
            return Ok(contents.to_vec());
        }
        let mut contents = Vec::with_capacity(meta.size as usize + 1);
        let read =
            open_without_waiting(path).and_then(|file| file.take(limit.saturating_add(1)).read_to_end(&mut contents));
        read?;
        if contents.len() as u64 > limit { Err(too_large()) } else { Ok(contents) }
    }
}

/// Opens for reading. A FIFO put in the file's place must not hang the open.
pub fn open_without_waiting(path: &Path) -> io::Result<fs::File> {
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits() as i32);
    options.read(true).open(path)
}
