//! `stat` from an open folder, which spares the kernel the walk down to it.

use std::io;
use std::path::Path;

use plugplan_files::{Files, Meta};

/// Keeps the last folder that it was given open.
#[derive(Default)]
pub(super) struct Shortcut {
    #[cfg(unix)]
    open: Option<(String, std::os::fd::OwnedFd)>,
}

impl Shortcut {
    /// As [`Files::stat`] or [`Files::lstat`], but faster if `path` is below `folder` and the next paths are too.
    #[cfg_attr(not(unix), expect(unused_variables))]
    pub(super) fn stat(&mut self, folder: &str, path: &str, follows_links: bool) -> io::Result<Meta> {
        #[cfg(unix)]
        if let Some(below) = path.strip_prefix(folder).and_then(|rest| rest.strip_prefix('/'))
            && let Some(handle) = self.handle(folder)
        {
            use rustix::fs::AtFlags;
            let flags = if follows_links { AtFlags::empty() } else { AtFlags::SYMLINK_NOFOLLOW };
            return Ok(meta(&rustix::fs::statat(handle, below, flags)?));
        }
        if follows_links { Files::default().stat(Path::new(path)) } else { Files::default().lstat(Path::new(path)) }
    }

    #[cfg(unix)]
    fn handle(&mut self, folder: &str) -> Option<&std::os::fd::OwnedFd> {
        use rustix::fs::{Mode, OFlags};
        if folder.is_empty() {
            return None;
        }
        if self.open.as_ref().is_none_or(|(open, _)| open != folder) {
            let handle = rustix::fs::open(folder, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty());
            self.open = handle.ok().map(|handle| (folder.to_owned(), handle));
        }
        self.open.as_ref().map(|(_, handle)| handle)
    }
}

#[cfg(unix)]
#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
fn meta(stat: &rustix::fs::Stat) -> Meta {
    use plugplan_files::{Kind, since_epoch};
    use rustix::fs::FileType;

    Meta {
        kind: match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => Kind::File,
            FileType::Directory => Kind::Folder,
            FileType::Symlink => Kind::Link,
            _ => Kind::Other,
        },
        size: stat.st_size as u64,
        modified: since_epoch(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
        changed: since_epoch(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
        inode: stat.st_ino as u64,
        mode: stat.st_mode as u32,
        owner: stat.st_uid,
        links: stat.st_nlink as u64,
    }
}
