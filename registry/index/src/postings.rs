//! A hash table from (kind, key) to the plugins that declare the key. Equal input gives equal bytes.

use rkyv::{Archive, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

#[derive(Archive, Serialize, Clone, Copy)]
pub struct Posting {
    /// One bit for each way in which the plugin declares the key. The host gives the bits their meaning.
    pub reasons: u64,
    pub plugin: u32,
}

#[derive(Archive, Serialize)]
struct Key {
    hash: u64,
    text: [u32; 2],
    postings: [u32; 2],
    kind: u8,
}

#[derive(Archive, Serialize)]
pub struct Postings {
    /// The text of all keys.
    pool: Vec<u8>,
    /// Open addressing: one more than a position in `keys`, or 0 for a free slot. The length is a power of two.
    slots: Vec<u32>,
    keys: Vec<Key>,
    postings: Vec<Posting>,
}

/// Collects declarations. Add them plugin by plugin: each list keeps that order.
pub struct PostingsBuilder {
    table: Postings,
    declared: Vec<(u32, Posting)>,
    /// For each key, its latest position in `declared`.
    latest: Vec<usize>,
}

fn hash(kind: u8, key: &str) -> u64 {
    xxh3_64_with_seed(key.as_bytes(), 0) ^ u64::from(kind).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Default for PostingsBuilder {
    fn default() -> Self {
        let table = Postings { pool: Vec::new(), slots: vec![0; 1024], keys: Vec::new(), postings: Vec::new() };
        Self { table, declared: Vec::new(), latest: Vec::new() }
    }
}

impl PostingsBuilder {
    pub fn add(&mut self, kind: u8, key: &str, plugin: u32, reasons: u64) {
        let number = self.intern(kind, key);
        match self.declared.get_mut(self.latest[number]) {
            Some((_, posting)) if posting.plugin == plugin => posting.reasons |= reasons,
            _ => {
                self.latest[number] = self.declared.len();
                self.table.keys[number].postings[1] += 1;
                self.declared.push((number as u32, Posting { reasons, plugin }));
            }
        }
    }

    fn intern(&mut self, kind: u8, text: &str) -> usize {
        let Postings { pool, slots, keys, .. } = &mut self.table;
        let hash = hash(kind, text);
        let slot = probe(slots, hash, |number| {
            let key = &keys[number];
            key.hash == hash && key.kind == kind && pool[key.text[0] as usize..key.text[1] as usize] == *text.as_bytes()
        });
        if slots[slot] != 0 {
            return slots[slot] as usize - 1;
        }
        let start = pool.len() as u32;
        pool.extend_from_slice(text.as_bytes());
        keys.push(Key { hash, text: [start, pool.len() as u32], postings: [0, 0], kind });
        self.latest.push(usize::MAX);
        slots[slot] = keys.len() as u32;
        if keys.len() * 2 > slots.len() {
            *slots = vec![0; slots.len() * 2];
            for (number, key) in keys.iter().enumerate() {
                let free = probe(slots, key.hash, |_| false);
                slots[free] = number as u32 + 1;
            }
        }
        keys.len() - 1
    }

    pub fn finish(self) -> Postings {
        let mut table = self.table;
        // Until now a key's range has held only its count.
        let mut start = 0;
        for key in &mut table.keys {
            let count = key.postings[1];
            key.postings = [start, start];
            start += count;
        }
        table.postings = vec![Posting { reasons: 0, plugin: 0 }; self.declared.len()];
        for (number, posting) in self.declared {
            let end = &mut table.keys[number as usize].postings[1];
            table.postings[*end as usize] = posting;
            *end += 1;
        }
        table
    }
}

/// The first slot from `hash` on that is free or holds the wanted key.
fn probe(slots: &[u32], hash: u64, is_wanted: impl Fn(usize) -> bool) -> usize {
    let mut slot = hash as usize & (slots.len() - 1);
    while slots[slot] != 0 && !is_wanted(slots[slot] as usize - 1) {
        slot = (slot + 1) & (slots.len() - 1);
    }
    slot
}

impl ArchivedPostings {
    #[inline]
    pub fn get(&self, kind: u8, text: &str) -> &[ArchivedPosting] {
        self.find(kind, text).unwrap_or_default()
    }

    #[inline]
    fn find(&self, kind: u8, text: &str) -> Option<&[ArchivedPosting]> {
        let range = |[start, end]: [rkyv::Archived<u32>; 2]| start.to_native() as usize..end.to_native() as usize;
        let hash = hash(kind, text);
        for step in 0..self.slots.len() {
            let slot = self.slots[(hash as usize).wrapping_add(step) & (self.slots.len() - 1)];
            let key = self.keys.get((slot.to_native() as usize).checked_sub(1)?)?;
            if key.hash == hash && key.kind == kind && self.pool.get(range(key.text))? == text.as_bytes() {
                return self.postings.get(range(key.postings));
            }
        }
        None
    }

    /// Whether every posting names one of `plugins` plugins.
    pub fn fits(&self, plugins: usize) -> bool {
        self.postings.iter().all(|posting| (posting.plugin.to_native() as usize) < plugins)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn agrees_with_a_map(plugins in prop::collection::vec(prop::collection::vec((0..3u8, "[a-f]{0,4}", 0..9u8), 0..40), 0..80)) {
            let mut builder = PostingsBuilder::default();
            let mut expected = BTreeMap::<_, BTreeMap<u32, u64>>::new();
            for (plugin, declared) in (0..).zip(&plugins) {
                for (kind, key, bit) in declared {
                    builder.add(*kind, key, plugin, 1u64 << bit);
                    *expected.entry((*kind, key)).or_default().entry(plugin).or_default() |= 1u64 << bit;
                }
            }
            let bytes = rkyv::to_bytes::<rkyv::rancor::Error>(&builder.finish()).unwrap();
            let postings = rkyv::access::<ArchivedPostings, rkyv::rancor::Error>(&bytes).unwrap();
            for ((kind, key), list) in expected {
                let found = postings.get(kind, key).iter().map(|found| (found.plugin.to_native(), found.reasons.to_native()));
                prop_assert_eq!(found.collect::<Vec<_>>(), Vec::from_iter(list));
            }
            prop_assert!(postings.get(0, "absent").is_empty());
        }
    }
}
