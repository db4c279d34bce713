//! Access to the files of one plugin folder, under OpenClaw's rules for links.

use std::path::{Component, Path, PathBuf};

use plugplan_files::{Kind, Meta, is_absent};
use plugplan_index::Probe;

/// What is at a path inside a plugin folder.
pub(super) enum Inside {
    Absent,
    File(PathBuf, Meta),
    /// OpenClaw will not open it, for this reason.
    Refused(String),
}

pub(super) struct Root<'a, 'p> {
    pub probe: &'a mut Probe<'p>,
    /// Links resolved.
    pub path: &'a Path,
    pub meta: Option<Meta>,
    allows_hard_links: bool,
}

impl<'a, 'p> Root<'a, 'p> {
    pub fn open(probe: &'a mut Probe<'p>, path: &'a Path, allows_hard_links: bool) -> Self {
        let meta = probe.lstat(path).ok();
        Self { probe, path, meta, allows_hard_links }
    }

    /// Whether anything is at `relative`, links followed.
    pub fn has(&mut self, relative: impl AsRef<Path>) -> bool {
        let relative = relative.as_ref();
        // A missing first component is covered by the folder's own stamp.
        let first = self.path.join(relative.iter().next().unwrap_or_default());
        self.probe.has_child(&first) && self.probe.exists(&self.path.join(relative))
    }

    /// Looks at `relative`, which has no `.` or `..` left but leading ones. No link may lie on the way.
    pub fn find(&mut self, relative: impl AsRef<Path>) -> Inside {
        self.walk_to(relative.as_ref(), true)
    }

    /// As [`Self::find`], for a file of which it matters only that it is there.
    pub fn find_unstamped(&mut self, relative: &Path) -> Inside {
        self.walk_to(relative, !self.allows_hard_links)
    }

    fn walk_to(&mut self, relative: &Path, stamps_the_file: bool) -> Inside {
        let mut path = PathBuf::with_capacity(self.path.as_os_str().len() + relative.as_os_str().len() + 1);
        path.push(self.path);
        let mut last = None;
        let mut components = relative.components().peekable();
        while let Some(component) = components.next() {
            let Component::Normal(name) = component else {
                return Inside::Refused("it lies outside the plugin folder".into());
            };
            path.push(name);
            let is_stamped = stamps_the_file || components.peek().is_some();
            match if is_stamped { self.probe.lstat_child(&path) } else { self.probe.glance_at_child(&path) } {
                Ok(meta) if meta.kind == Kind::Link => return Inside::Refused("a symbolic link leads to it".into()),
                Ok(meta) => last = Some(meta),
                Err(error) if is_absent(&error) => return Inside::Absent,
                Err(error) => return Inside::Refused(error.to_string()),
            }
        }
        match last.filter(|meta| meta.kind == Kind::File) {
            None => Inside::Refused("it is not a regular file".into()),
            Some(meta) if meta.links > 1 && !self.allows_hard_links => Inside::Refused("it is a hard link".into()),
            Some(meta) => Inside::File(path, meta),
        }
    }

    /// The file's contents, `None` if it is absent, or why OpenClaw will not read it.
    pub fn read(&mut self, relative: &str, limit: u64) -> Result<Option<Vec<u8>>, String> {
        match self.find(relative) {
            Inside::Absent => Ok(None),
            Inside::Refused(reason) => Err(reason),
            Inside::File(path, meta) => match self.probe.read_known(&path, &meta, limit) {
                Ok(bytes) => Ok(Some(bytes)),
                Err(error) if error.kind() == std::io::ErrorKind::FileTooLarge => Err(format!("it is {error}")),
                Err(error) => Err(error.to_string()),
            },
        }
    }
}
