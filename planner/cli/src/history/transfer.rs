//! The lines that `history export` writes and `history import` reads, and how they join a history.

use std::borrow::Cow;
use std::io::BufRead;
use std::num::NonZeroU32;

use jiff::Timestamp;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_128;

use super::entry::{Entry, FORMAT, Plugins};

/// One entry, with every plugin.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an entry from `history export`")]
pub struct Line<'a> {
    #[serde(deserialize_with = "known_format")]
    format: u32,
    #[serde(deserialize_with = "entry_number")]
    number: u64,
    #[serde(serialize_with = "write_time", deserialize_with = "read_time")]
    time: Timestamp,
    host_version: Option<String>,
    plugins: Cow<'a, Plugins>,
}

impl<'a> Line<'a> {
    /// `plugins` are all that there were at `entry`.
    pub fn new(entry: &Entry, plugins: &'a Plugins) -> Self {
        let (number, time, host_version) = (entry.number, entry.timestamp(), entry.host_version.clone());
        Self { format: FORMAT, number, time, host_version, plugins: Cow::Borrowed(plugins) }
    }
}

fn known_format<'de, D: Deserializer<'de>>(from: D) -> Result<u32, D::Error> {
    match u32::deserialize(from)? {
        FORMAT => Ok(FORMAT),
        other => Err(D::Error::custom(format!("this plugplan reads format {FORMAT}, not {other}"))),
    }
}

fn entry_number<'de, D: Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
    Ok(NonZeroU32::deserialize(from)?.get().into())
}

fn write_time<S: Serializer>(time: &Timestamp, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(time)
}

fn read_time<'de, D: Deserializer<'de>>(from: D) -> Result<Timestamp, D::Error> {
    String::deserialize(from)?.parse().map_err(|_| D::Error::custom("`time` must be like 2026-10-01T09:12:00Z"))
}

/// The entries of an export, in its order. Only one line is held in full at a time.
pub fn read(mut export: impl BufRead) -> serde_json::Result<Vec<Entry>> {
    const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
    if export.fill_buf().map_err(serde_json::Error::io)?.starts_with(BYTE_ORDER_MARK) {
        export.consume(BYTE_ORDER_MARK.len());
    }
    let (mut entries, mut before) = (Vec::new(), Plugins::new());
    for line in serde_json::Deserializer::from_reader(export).into_iter::<Line<'_>>() {
        let Line { number, time, host_version, plugins, .. } = line?;
        entries.push(Entry::between(&before, &plugins, number, time.as_second(), host_version));
        before = plugins.into_owned();
    }
    Ok(entries)
}

/// One of the two histories that are being merged.
struct Source<'a> {
    entries: &'a [Entry],
    /// For each entry, a hash of all but its number.
    identities: Vec<u128>,
    /// How many entries have been taken.
    taken: usize,
    /// As they were at the entry last taken.
    plugins: Plugins,
}

impl<'a> Source<'a> {
    fn new(entries: &'a [Entry]) -> Self {
        let (mut identities, mut plugins) = (Vec::new(), Plugins::new());
        for entry in entries {
            entry.apply(&mut plugins);
            let whole = serde_json::to_vec(&(entry.time, &entry.host_version, &plugins));
            identities.push(xxh3_128(&whole.expect("an entry has only string keys")));
        }
        Self { entries, identities, taken: 0, plugins: Plugins::new() }
    }

    fn next_time(&self) -> Option<i64> {
        Some(self.entries.get(self.taken)?.time)
    }

    fn remaining_identities(&self) -> &[u128] {
        &self.identities[self.taken..]
    }

    fn take(&mut self) -> &'a Entry {
        let entry = &self.entries[self.taken];
        entry.apply(&mut self.plugins);
        self.taken += 1;
        entry
    }
}

/// The entries of both by time, those that both have once. They are numbered on from the oldest.
pub fn merge(own: &[Entry], imported: &[Entry]) -> Vec<Entry> {
    let (mut own, mut imported) = (Source::new(own), Source::new(imported));
    let (mut merged, mut before) = (Vec::<Entry>::new(), Plugins::new());
    loop {
        let source = match (own.next_time(), imported.next_time()) {
            (None, None) => return merged,
            (Some(_), None) => &mut own,
            (None, Some(_)) => &mut imported,
            (Some(own_time), Some(imported_time)) => {
                let next_imported = imported.remaining_identities()[0];
                if own.remaining_identities()[0] == next_imported {
                    imported.take();
                    &mut own
                } else if own_time < imported_time || own.remaining_identities().contains(&next_imported) {
                    &mut own
                } else {
                    &mut imported
                }
            }
        };
        let entry = source.take();
        let number = merged.last().map_or(entry.number, |last| last.number + 1);
        let entry = Entry::between(&before, &source.plugins, number, entry.time, entry.host_version.clone());
        entry.apply(&mut before);
        merged.push(entry);
    }
}
