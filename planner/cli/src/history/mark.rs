//! A small file beside the database, from which a command can tell that it has nothing to record.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use plugplan_planner::Files;

/// More than anyone has shells with different variables.
const MAX_RECORDED: usize = 16;

/// What the history is known to hold.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Mark {
    /// The number of the newest entry.
    pub newest: u64,
    /// The digest of that entry's outcome. Empty if it is not known.
    pub digest: String,
    /// The digests of the outcomes that the present files have given, each with the time since 1970 when it was
    /// recorded. There are several where shells differ in their variables.
    recorded: Vec<(String, Duration)>,
}

impl Mark {
    pub fn parse(text: &str) -> Option<Self> {
        let mut lines = text.lines().map(|line| line.split_once(' '));
        let (newest, digest) = lines.next()??;
        let mut mark = Self { newest: newest.parse().ok()?, digest: digest.to_owned(), recorded: Vec::new() };
        for (digest, nanos) in lines.flatten() {
            mark.recorded.push((digest.to_owned(), Duration::from_nanos(nanos.parse().ok()?)));
        }
        Some(mark)
    }

    /// Whether this outcome has been recorded since the files last changed.
    ///
    /// If so, and it is not the newest, then only the variables of the shell can make the difference.
    pub fn has_recorded(&self, digest: &str, last_change: Duration) -> bool {
        self.recorded.iter().any(|(known, time)| known == digest && *time > last_change)
    }

    /// Notes that the newest entry has this outcome, and forgets what older files gave.
    pub fn record(&mut self, digest: &str, last_change: Duration) {
        self.recorded.retain(|(_, time)| *time > last_change);
        self.recorded.insert(0, (digest.to_owned(), UNIX_EPOCH.elapsed().unwrap_or_default()));
        self.recorded.truncate(MAX_RECORDED);
        digest.clone_into(&mut self.digest);
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.newest, self.digest)?;
        self.recorded.iter().try_for_each(|(digest, time)| write!(f, "\n{digest} {}", time.as_nanos()))
    }
}

/// When any of `inputs` last changed, as a time since 1970. A link counts, and so does what it leads to.
pub fn last_change(inputs: &[PathBuf]) -> Duration {
    let files = Files::default();
    let mut last = Duration::ZERO;
    for path in inputs.iter().filter(|path| !is_database(path)) {
        for meta in [files.lstat(path), files.stat(path)].into_iter().flatten() {
            last = last.max(meta.changed);
        }
    }
    last
}

/// A running gateway writes these all the time.
fn is_database(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "sqlite" || extension == "sqlite-wal")
}
