//! Keeps what was read from one of OpenClaw's databases in a small index of its own.
//!
//! SQLite parses OpenClaw's whole schema on each open, which takes longer than checking a hundred plugins. Apart from
//! the plugins' index, this one costs little to store again after a write to the database.

use std::path::Path;

use plugplan_codes::Result;
use plugplan_files::Files;
use plugplan_index::{Cache, Index, Loadable, Probe, Scan, Source, Stored, owned};
use plugplan_options::{Host, Options};
use rkyv::Archived;

use super::state;

struct Rows<'a, T> {
    name: &'a str,
    database: &'a Path,
    read: fn(&Path) -> Result<T>,
}

impl<T: Stored> Source for Rows<'_, T> {
    const HOST: &'static str = Host::OpenClaw.label();
    type Error = plugplan_codes::Error;
    type Unit = ();
    type Tables = T;

    fn key(&self) -> String {
        format!("{} of {:?}", self.name, self.database)
    }

    fn discover(&self, scan: &mut Scan<'_, ()>) -> Result<T> {
        state::stamp(self.database, &mut scan.probe);
        (self.read)(self.database)
    }

    fn is_coherent(_: &Archived<T>, _: usize) -> bool {
        true
    }
}

/// What `read` gives for the database. `name` tells it from other readings of that file.
pub(super) fn kept_rows<T: Stored<Archived: Loadable<T>>>(
    name: &str,
    database: &Path,
    options: &Options,
    read: fn(&Path) -> Result<T>,
) -> Result<T> {
    if options.cache != Cache::User || !database.exists() || is_being_written(database) {
        return read(database);
    }
    let own = Options { what_if: options.what_if || options.files.pretends_anything(), ..Options::default() };
    Index::open(&Rows { name, database, read }, own.for_index(&options.environment()))
        .map(|index| owned(index.tables()))
}

/// No later open would trust what is read now, so storing it would only cost time.
fn is_being_written(database: &Path) -> bool {
    let disk = Files::default();
    let mut probe = Probe::new(&disk, Path::new(""));
    state::stamp(database, &mut probe);
    probe.has_seen_recent_change()
}
