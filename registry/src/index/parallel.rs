//! Spreads work over the cores, where there is enough of it to pay for waking them.

use rayon::prelude::*;

/// From how many items on threads pay, when each takes about a microsecond or less.
const LIGHT_WORK: usize = 512;

pub(super) fn all<T: Sync>(items: &[T], holds: impl Fn(&T) -> bool + Sync + Send) -> bool {
    if items.len() < LIGHT_WORK { items.iter().all(holds) } else { items.par_iter().with_min_len(128).all(holds) }
}

/// `work(0)`, `work(1)` and so on, in that order. Uses threads from `threshold` items on.
pub fn map<R: Send>(count: usize, threshold: usize, work: impl Fn(usize) -> R + Sync + Send) -> Vec<R> {
    map_with(count, threshold, |(), at| work(at))
}

/// As [`map`], with some state that each run of items shares.
pub(super) fn map_with<S: Default, R: Send>(
    count: usize,
    threshold: usize,
    work: impl Fn(&mut S, usize) -> R + Sync + Send,
) -> Vec<R> {
    if count >= threshold {
        return (0..count).into_par_iter().map_init(S::default, work).collect();
    }
    let mut state = S::default();
    (0..count).map(|at| work(&mut state, at)).collect()
}
