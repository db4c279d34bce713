//! One pass over a host's folders, which takes what has not changed from the previous index.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;
use rkyv::Archived;
use xxhash_rust::xxh3::Xxh3Default;

use super::archive::{Stored, UnitBytes};
use super::probe::Probe;
use super::{Progress, parallel};

/// The work of examining one folder. Its result must follow from its hash and from what it probes.
pub trait Job: Hash + Sync {
    type Found: Stored;

    /// The folder that holds the files which [`Self::examine`] reads, links resolved.
    fn folder(&self) -> &Path;

    fn examine(&self, probe: &mut Probe<'_>) -> Self::Found;
}

pub struct Scan<'a, U> {
    /// For everything outside the units: the roots, their listings and shared files.
    pub probe: Probe<'a>,
    pub(super) reusable: HashMap<u64, UnitBytes<'a, U>>,
    pub(super) units: Vec<(u64, UnitBytes<'a, U>)>,
    pub(super) numbers: HashMap<u64, u32>,
    pub(super) examined: usize,
    pub(super) progress: Option<&'a Progress>,
}

impl<U: Stored> Scan<'_, U> {
    /// Does the jobs whose result is not at hand, in parallel. Returns the unit number of each.
    pub fn examine<J: Job<Found = U>>(&mut self, jobs: &[J]) -> Vec<u32> {
        let mut pending = Vec::new();
        let hashes: Vec<u64> = jobs.iter().map(job_hash).collect();
        self.numbers.reserve(jobs.len());
        for (job, &hash) in jobs.iter().zip(&hashes) {
            if self.numbers.contains_key(&hash) {
                continue;
            }
            match self.reusable.remove(&hash) {
                Some(unit) => self.push(hash, unit),
                None => pending.push((hash, job)),
            }
        }
        let (files, done, progress) = (self.probe.unrecorded(), AtomicUsize::new(0), self.progress);
        let results = parallel::map(pending.len(), 12, |at| {
            let (hash, job) = pending[at];
            let mut probe = Probe::new(files, job.folder());
            let found = job.examine(&mut probe);
            if let Some(progress) = progress {
                progress(done.fetch_add(1, Ordering::Relaxed) + 1, pending.len());
            }
            (hash, UnitBytes::new(probe.finish(), found))
        });
        self.examined += results.len();
        for (hash, unit) in results {
            self.push(hash, unit);
        }
        hashes.iter().map(|hash| self.numbers[hash]).collect()
    }

    /// Whether no earlier index has left anything to reuse.
    pub fn is_from_scratch(&self) -> bool {
        self.reusable.is_empty() && self.units.is_empty()
    }

    pub fn unit(&self, number: u32) -> &Archived<U> {
        self.units[number as usize].1.found()
    }
}

impl<'a, U> Scan<'a, U> {
    /// For a look at the disk that a unit prompts.
    pub fn unit_and_probe(&mut self, number: u32) -> (&Archived<U>, &mut Probe<'a>)
    where
        U: Stored,
    {
        (self.units[number as usize].1.found(), &mut self.probe)
    }

    fn push(&mut self, hash: u64, unit: UnitBytes<'a, U>) {
        self.numbers.insert(hash, self.units.len() as u32);
        self.units.push((hash, unit));
    }
}

fn job_hash(job: &impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    job.hash(&mut hasher);
    hasher.finish()
}
