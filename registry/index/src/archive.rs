//! The bytes of an index, and all the unsafe code that reads them.
//!
//! ```text
//! magic (8) | format (8) | checksum of all that follows (8) | padding (8)
//! one rkyv archive for each unit, each at a multiple of 16
//! the rkyv archive of the root
//! ```
//!
//! A unit is an archive of its own, so that a rebuild copies the unchanged ones without decoding them.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read, Seek};
use std::marker::PhantomData;

use rkyv::api::high::{HighDeserializer, HighSerializer, HighValidator};
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::{Failure, Panic};
use rkyv::ser::allocator::ArenaHandle;
use rkyv::util::AlignedVec;
use rkyv::{Archive, Archived, Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::probe::{ArchivedStamps, Stamps};

/// Raise this when the layout changes, and when a manifest or code would be read or linted differently.
pub const FORMAT: u64 = 8;
const MAGIC: &[u8; 8] = b"plugplan";
const HEADER: usize = 32;
const ALIGNMENT: usize = 16;

/// A type that can be kept in an index. Derive rkyv's `Archive` and `Serialize` to get it.
pub trait Stored:
    Archive<Archived: for<'a> CheckBytes<HighValidator<'a, Failure>> + Sync>
    + for<'a> Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, Panic>>
    + 'static
{
}

impl<T> Stored for T where
    T: Archive<Archived: for<'a> CheckBytes<HighValidator<'a, Failure>> + Sync>
        + for<'a> Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, Panic>>
        + 'static
{
}

/// An archived `T` of which [`owned`] can make a copy. Derive rkyv's `Deserialize` to get it.
pub trait Loadable<T>: Deserialize<T, HighDeserializer<Panic>> {}

impl<T, A: Deserialize<T, HighDeserializer<Panic>>> Loadable<T> for A {}

/// An owned copy of something in an index.
pub fn owned<T>(archived: &impl Loadable<T>) -> T {
    let Ok(value) = rkyv::deserialize(archived);
    value
}

#[derive(Archive, Serialize)]
struct Stamped<U> {
    stamps: Stamps,
    found: U,
}

/// A valid archive of one unit: just serialized, or part of a [`Sealed`] index.
pub(super) struct UnitBytes<'a, U> {
    bytes: UnitStorage<'a>,
    holds: PhantomData<fn() -> U>,
}

enum UnitStorage<'a> {
    New(AlignedVec),
    Kept(&'a [u8]),
}

impl<U: Stored> UnitBytes<'_, U> {
    pub(super) fn new(stamps: Stamps, found: U) -> Self {
        let buffer = AlignedVec::with_capacity(1024);
        let Ok(bytes) = rkyv::api::high::to_bytes_in::<_, Panic>(&Stamped { stamps, found }, buffer);
        Self { bytes: UnitStorage::New(bytes), holds: PhantomData }
    }

    fn bytes(&self) -> &[u8] {
        match &self.bytes {
            UnitStorage::New(bytes) => bytes,
            UnitStorage::Kept(bytes) => bytes,
        }
    }

    pub(super) fn found(&self) -> &Archived<U> {
        // SAFETY: the bytes were serialized from this type by `new`, or come from `Sealed::unit_bytes`.
        &unsafe { rkyv::access_unchecked::<ArchivedStamped<U>>(self.bytes()) }.found
    }
}

/// What an index was built for, and from.
#[derive(Archive, Serialize)]
pub(super) struct Provenance {
    pub key: String,
    pub inputs: String,
    pub user: Option<u32>,
    /// What discovery looked at outside the units.
    pub stamps: Stamps,
}

#[derive(Archive, Serialize)]
struct Slot {
    job: u64,
    start: u64,
    end: u64,
}

#[derive(Archive, Serialize)]
struct Root<T> {
    provenance: Provenance,
    slots: Vec<Slot>,
    tables: T,
}

/// The file is copied, not mapped. A mapping would kill the process, and a gateway that embeds it, as soon as someone
/// cut the file short or copied another over it.
fn read_whole(mut file: &File) -> io::Result<AlignedVec> {
    let mut bytes = AlignedVec::new();
    bytes.resize(usize::try_from(file.metadata()?.len()).map_err(io::Error::other)?, 0);
    file.rewind()?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

#[derive(Debug)]
pub(super) enum Unusable {
    Unreadable(io::Error),
    OtherFormat(u64),
    Damaged,
}

/// The bytes of an index whose root and units are all valid archives.
pub(super) struct Sealed<U, T> {
    bytes: AlignedVec,
    holds: PhantomData<fn() -> (U, T)>,
}

impl<U: Stored, T: Stored> Sealed<U, T> {
    pub(super) fn build(provenance: Provenance, units: &[(u64, UnitBytes<'_, U>)], tables: T) -> Self {
        let unit_bytes: usize = units.iter().map(|(_, unit)| unit.bytes().len() + ALIGNMENT).sum();
        let mut bytes = AlignedVec::with_capacity(unit_bytes * 2 + 4096);
        bytes.resize(HEADER, 0);
        let mut slots = Vec::with_capacity(units.len());
        for (job, unit) in units {
            let start = bytes.len() as u64;
            bytes.extend_from_slice(unit.bytes());
            slots.push(Slot { job: *job, start, end: bytes.len() as u64 });
            bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
        }
        let Ok(mut bytes) = rkyv::api::high::to_bytes_in::<_, Panic>(&Root { provenance, slots, tables }, bytes);
        let checksum = xxh3_64(&bytes[HEADER..]);
        bytes[..24].copy_from_slice([*MAGIC, FORMAT.to_le_bytes(), checksum.to_le_bytes()].as_flattened());
        Self { bytes, holds: PhantomData }
    }

    pub(super) fn read(mut file: &File) -> Result<Self, Unusable> {
        let unusable = |error: io::Error| match error.kind() {
            io::ErrorKind::UnexpectedEof => Unusable::Damaged,
            _ => Unusable::Unreadable(error),
        };
        // The header comes first, so that a large file that is no index is not read.
        let mut header = [[0; 8]; HEADER / 8];
        file.read_exact(header.as_flattened_mut()).map_err(unusable)?;
        let [magic, format, checksum, padding] = header;
        if magic != *MAGIC || padding != [0; 8] {
            return Err(Unusable::Damaged);
        }
        if u64::from_le_bytes(format) != FORMAT {
            return Err(Unusable::OtherFormat(u64::from_le_bytes(format)));
        }
        let bytes = read_whole(file).map_err(unusable)?;
        // rkyv's validation makes reading safe but misses most flipped bits; the checksum finds those.
        if bytes.get(HEADER..).map(xxh3_64) != Some(u64::from_le_bytes(checksum)) {
            return Err(Unusable::Damaged);
        }
        let root = rkyv::access::<ArchivedRoot<T>, Failure>(&bytes).map_err(|_| Unusable::Damaged)?;
        let is_valid = |slot: &ArchivedSlot| {
            bytes.get(slot.range()).is_some_and(|unit| rkyv::access::<ArchivedStamped<U>, Failure>(unit).is_ok())
        };
        if !super::parallel::all(&root.slots, is_valid) {
            return Err(Unusable::Damaged);
        }
        Ok(Self { bytes, holds: PhantomData })
    }

    #[inline]
    fn root(&self) -> &ArchivedRoot<T> {
        // SAFETY: `build` serialized this type, and `read` validated it.
        unsafe { rkyv::access_unchecked(&self.bytes) }
    }

    #[inline]
    fn stamped(&self, unit: usize) -> &ArchivedStamped<U> {
        // SAFETY: `build` copied a valid archive to each slot, and `read` validated each.
        unsafe { rkyv::access_unchecked(&self.bytes[self.root().slots[unit].range()]) }
    }

    pub(super) fn unit_bytes(&self, unit: usize) -> UnitBytes<'_, U> {
        UnitBytes { bytes: UnitStorage::Kept(&self.bytes[self.root().slots[unit].range()]), holds: PhantomData }
    }

    #[inline]
    pub(super) fn unit(&self, unit: usize) -> &Archived<U> {
        &self.stamped(unit).found
    }

    pub(super) fn stamps(&self, unit: usize) -> &ArchivedStamps {
        &self.stamped(unit).stamps
    }

    pub(super) fn job(&self, unit: usize) -> u64 {
        self.root().slots[unit].job.to_native()
    }

    pub(super) fn checksum(&self) -> u64 {
        self.bytes()[16..].first_chunk().map_or(0, |field| u64::from_le_bytes(*field))
    }

    pub(super) fn unit_count(&self) -> usize {
        self.root().slots.len()
    }

    #[inline]
    pub(super) fn tables(&self) -> &Archived<T> {
        &self.root().tables
    }

    pub(super) fn provenance(&self) -> &ArchivedProvenance {
        &self.root().provenance
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

/// Whether a file that starts with these bytes is, or was, an index.
pub(super) fn looks_like_index(start: &[u8]) -> bool {
    // One damaged byte must not make the file pass for someone else's.
    start.iter().zip(MAGIC).filter(|(found, expected)| found != expected).count() <= usize::from(start.len() >= 8)
}

impl ArchivedSlot {
    #[inline]
    fn range(&self) -> std::ops::Range<usize> {
        self.start.to_native() as usize..self.end.to_native() as usize
    }
}
