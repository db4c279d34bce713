//! Spreads work over the cores, where there is enough of it to pay for waking them.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

/// From how many items on threads pay, when each takes about a microsecond or less.
const LIGHT_WORK: usize = 512;
/// Into how many batches each thread's part is cut, so that all end at about the same time.
const BATCHES_PER_THREAD: usize = 16;
const MAX_EARLY_THREADS: usize = 8;

/// The system has refused the threads, after which any call of rayon would panic.
static HAS_NO_POOL: AtomicBool = AtomicBool::new(false);

/// For a program that ends within milliseconds: starts few threads, and starts them now, so that they are ready when there
/// is work. The calling thread becomes one of them.
pub fn start_threads() {
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_EARLY_THREADS));
    let started = rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global();
    HAS_NO_POOL.store(started.is_err(), Ordering::Relaxed);
}

fn thread_count() -> usize {
    if HAS_NO_POOL.load(Ordering::Relaxed) { 1 } else { rayon::current_num_threads() }
}

pub(super) fn all<T: Sync>(items: &[T], holds: impl Fn(&T) -> bool + Sync) -> bool {
    !map(items.len(), LIGHT_WORK, |at| holds(&items[at])).contains(&false)
}

/// `work(0)`, `work(1)` and so on, in that order. Uses threads from `threshold` items on.
pub fn map<R: Send>(count: usize, threshold: usize, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
    map_with(count, threshold, || (), |(), at| work(at))
}

/// As [`map`], with some state for each thread.
///
/// The calling thread works too. With rayon's iterators it would sleep, and waking two threads and then itself can take
/// as long as a few hundred `stat` calls.
pub fn map_with<S, R: Send>(
    count: usize,
    threshold: usize,
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, usize) -> R + Sync,
) -> Vec<R> {
    if count < threshold || thread_count() == 1 {
        let mut state = new_state();
        return (0..count).map(|at| work(&mut state, at)).collect();
    }
    // A second thread is worth it from `threshold` items on, so each thread gets at least half that many.
    let threads = thread_count().min(2 * count / threshold);
    let batch = (count / (threads * BATCHES_PER_THREAD)).max(1);
    let (next, done) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let take_batches = || {
        let mut state = new_state();
        while let start = next.fetch_add(batch, Ordering::Relaxed)
            && start < count
        {
            let results = Vec::from_iter((start..count.min(start + batch)).map(|at| work(&mut state, at)));
            done.lock().unwrap_or_else(PoisonError::into_inner).push((start, results));
        }
    };
    rayon::in_place_scope(|scope| {
        for _ in 1..threads {
            scope.spawn(|_| take_batches());
        }
        take_batches();
    });
    let mut batches = done.into_inner().unwrap_or_else(PoisonError::into_inner);
    batches.sort_unstable_by_key(|(start, _)| *start);
    let mut all = Vec::with_capacity(count);
    batches.into_iter().for_each(|(_, results)| all.extend(results));
    all
}

/// Does `here` on this thread and, if that `pays`, `apart` on another at the same time.
pub fn both<H, A: Send>(pays: bool, here: impl FnOnce() -> H, apart: impl FnOnce() -> A + Send) -> (H, A) {
    if !pays || thread_count() == 1 {
        return (here(), apart());
    }
    let mut result_apart = None;
    let result_here = rayon::in_place_scope(|scope| {
        scope.spawn(|_| result_apart = Some(apart()));
        here()
    });
    (result_here, result_apart.expect("a scope waits for its jobs"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn keeps_the_order_at_any_size() {
        for count in [0, 1, 2, 31, 32, 33, 1000] {
            assert_eq!(super::map(count, 2, |at| at), Vec::from_iter(0..count));
        }
    }
}
