//! Keeps the state database's rows in a small index of their own.
//!
//! SQLite parses OpenClaw's whole schema on each open, which takes longer than checking a hundred plugins. Apart from
//! the plugins' index, this one can follow every write of a running gateway at little cost.

use std::path::Path;

use rkyv::Archived;

use super::state::{self, State};
use crate::index::{Index, Scan, Source, owned};
use crate::{Cache, Host, Options, Result};

struct Database<'a>(&'a Path);

impl Source for Database<'_> {
    const HOST: Host = Host::OpenClaw;
    type Unit = ();
    type Tables = State;

    fn key(&self) -> String {
        format!("rows of {:?}", self.0)
    }

    fn discover(&self, scan: &mut Scan<'_, ()>) -> Result<State> {
        state::stamp(self.0, &mut scan.probe);
        state::read(self.0)
    }

    fn is_coherent(_: &Archived<State>, _: usize) -> bool {
        true
    }
}

pub(super) fn read(database: &Path, options: &Options) -> Result<State> {
    if options.cache != Cache::User || !database.exists() {
        return state::read(database);
    }
    let own = Options { what_if: options.what_if || options.files.pretends_anything(), ..Options::default() };
    Index::open(&Database(database), &own, &options.environment()).map(|index| owned(index.tables()))
}
