//! Asks the system to say when an input changes. Its word only shortens the wait: nothing depends on it.

use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::{HashMap, HashSet};
use notify::event::{AccessKind, ModifyKind};
use notify::{Config, ErrorKind, Event, EventKind, EventKindMask, PathOp, RecommendedWatcher, Watcher};
use plugplan_planner::support::files::Meta;

/// Tells the events that concern an input from the rest, such as those of logs and sessions.
#[derive(Default)]
struct Interest {
    inputs: HashSet<PathBuf>,
    /// The folders above the inputs, some of which may not exist yet.
    ancestors: HashSet<PathBuf>,
}

/// What the system's thread shares with the follower's.
#[derive(Default)]
struct Shared {
    interest: Interest,
    /// Inputs that have been written to and not closed yet.
    half_saved: HashSet<PathBuf>,
}

impl Shared {
    /// Returns whether an input may have changed.
    fn take_in(&mut self, event: Event) -> bool {
        let Interest { inputs, ancestors } = &self.interest;
        let changes_listing = match event.kind {
            EventKind::Access(kind) => {
                let is_closed = matches!(kind, AccessKind::Close(_));
                return is_closed && event.paths.iter().any(|path| self.half_saved.remove(path));
            }
            // Only Linux reports the close.
            EventKind::Modify(ModifyKind::Data(_)) if cfg!(target_os = "linux") => {
                self.half_saved.extend(event.paths.iter().filter(|path| inputs.contains(*path)).cloned());
                false
            }
            // Run as root, SQLite sets its log's owner at every open, so each look would call for the next.
            EventKind::Modify(ModifyKind::Metadata(_)) if event.paths.iter().any(|path| is_log(path)) => return false,
            EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Metadata(_)) => false,
            _ => true,
        };
        let concerns = |path: &PathBuf| {
            inputs.contains(path)
                || ancestors.contains(path)
                || changes_listing && path.parent().is_some_and(|folder| inputs.contains(folder))
        };
        event.need_rescan() || event.paths.iter().any(concerns)
    }
}

fn is_log(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "sqlite-wal")
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What became of [`Watches::cover`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Unchanged,
    /// Some inputs were not watched until now, so a change to them may have gone unseen.
    Grown,
    /// The system has no more watches to give.
    Partial,
}

pub struct Watches {
    watcher: Option<RecommendedWatcher>,
    shared: Arc<Mutex<Shared>>,
    /// The inode of each watched folder. A watch stays with the inode when another folder takes the name.
    inodes: HashMap<PathBuf, u64>,
}

impl Watches {
    pub fn new(signal: SyncSender<()>) -> Self {
        let shared = Arc::new(Mutex::default());
        let ours = Arc::clone(&shared);
        let on_event = move |event: notify::Result<Event>| {
            if event.map_or(true, |event| lock(&shared).take_in(event)) {
                // A signal that is already waiting says the same.
                let _ = signal.try_send(());
            }
        };
        let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        Self { watcher: RecommendedWatcher::new(on_event, config).ok(), shared: ours, inodes: HashMap::default() }
    }

    pub fn sees_a_save_under_way(&self) -> bool {
        !lock(&self.shared).half_saved.is_empty()
    }

    /// A database, for one, stays open for good.
    pub fn give_up_on_saves(&self) {
        lock(&self.shared).half_saved.clear();
    }

    /// Watches the folders that hold `inputs`, and no others.
    pub fn cover(&mut self, inputs: Vec<PathBuf>) -> Coverage {
        let Some(watcher) = &mut self.watcher else { return Coverage::Partial };
        let (interest, folders) = survey(inputs);
        let has_new_input = {
            let known = &mut lock(&self.shared).interest;
            let before = std::mem::replace(known, interest);
            !known.inputs.is_subset(&before.inputs)
        };

        let alive: HashSet<_> = watcher.watched_paths().into_iter().flatten().map(|watched| watched.path).collect();
        self.inodes.retain(|folder, inode| alive.contains(folder) && folders.get(folder) == Some(inode));
        let dropped = alive.into_iter().filter(|folder| !self.inodes.contains_key(folder));
        let mut changes: Vec<_> = dropped.map(PathOp::unwatch).collect();
        let kept = self.inodes.len();
        for (folder, inode) in folders {
            if let Entry::Vacant(entry) = self.inodes.entry(folder) {
                changes.push(PathOp::watch_non_recursive(entry.key()));
                entry.insert(inode);
            }
        }
        while let Err(failure) = watcher.update_paths(changes) {
            if matches!(failure.source.kind, ErrorKind::MaxFilesWatch) {
                return Coverage::Partial;
            }
            // The folder is gone or closed to us, and its parent's watch tells when that changes.
            self.inodes.remove(failure.origin.as_ref().map_or(Path::new(""), PathOp::as_path));
            changes = failure.remaining;
        }
        if has_new_input || self.inodes.len() > kept { Coverage::Grown } else { Coverage::Unchanged }
    }
}

/// The paths that matter, and the existing folders in which their changes show, each with its inode.
fn survey(mut pending: Vec<PathBuf>) -> (Interest, HashMap<PathBuf, u64>) {
    let (mut interest, mut folders) = (Interest::default(), HashMap::default());
    let mut add_folder = |path: &Path| {
        folders.contains_key(path)
            || (path.metadata().ok().filter(std::fs::Metadata::is_dir))
                .map(|meta| folders.insert(path.to_owned(), Meta::from(meta).inode))
                .is_some()
    };
    while let Some(input) = pending.pop() {
        if interest.inputs.contains(&input) {
            continue;
        }
        match input.symlink_metadata() {
            Ok(meta) if meta.is_symlink() => pending.extend(input.canonicalize()),
            Ok(meta) if meta.is_dir() => _ = add_folder(&input),
            _ => {}
        }
        _ = input.ancestors().skip(1).any(&mut add_folder);
        for folder in input.ancestors().skip(1) {
            if interest.ancestors.contains(folder) {
                break;
            }
            interest.ancestors.insert(folder.to_owned());
        }
        interest.inputs.insert(input);
    }
    (interest, folders)
}

#[cfg(test)]
mod tests {
    use notify::event::{AccessMode, CreateKind, DataChange, Flag, MetadataKind};

    use super::*;

    const WRITE: EventKind = EventKind::Modify(ModifyKind::Data(DataChange::Any));
    const CHOWN: EventKind = EventKind::Modify(ModifyKind::Metadata(MetadataKind::Any));
    const CREATE: EventKind = EventKind::Create(CreateKind::Any);
    const CLOSE: EventKind = EventKind::Access(AccessKind::Close(AccessMode::Write));

    fn shared() -> Shared {
        let inputs = ["/absent/config.json", "/absent/plugins", "/absent/state/db.sqlite-wal"];
        Shared { interest: survey(inputs.map(PathBuf::from).into()).0, ..Shared::default() }
    }

    #[test]
    fn only_events_about_inputs_count() {
        for (kind, path, counts) in [
            (WRITE, "/absent/config.json", true),
            (CHOWN, "/absent/config.json", true),
            (CREATE, "/absent/state", true),
            (CREATE, "/absent/plugins/new", true),
            (WRITE, "/absent/state/db.sqlite-wal", true),
            (CHOWN, "/absent/state/db.sqlite-wal", false),
            (CLOSE, "/absent/state/db.sqlite-wal", false),
            (WRITE, "/absent/plugins/debug.log", false),
            (CREATE, "/absent/gateway.log", false),
        ] {
            assert_eq!(shared().take_in(Event::new(kind).add_path(path.into())), counts, "{kind:?} {path}");
        }
    }

    #[test]
    fn an_overflow_counts() {
        assert!(shared().take_in(Event::new(EventKind::Other).set_flag(Flag::Rescan)));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_save_lasts_until_the_file_is_closed() {
        let mut shared = shared();
        for (kind, is_under_way) in [(WRITE, true), (CHOWN, true), (CLOSE, false)] {
            assert!(shared.take_in(Event::new(kind).add_path("/absent/config.json".into())));
            assert_eq!(!shared.half_saved.is_empty(), is_under_way);
        }
    }
}
