//! Writes to stderr from a thread of its own, so that a reader which has stalled holds up no time-out or signal.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use crate::page::{Page, plain, warning};

/// How much may wait for the reader.
const MAX_WAITING_BYTES: usize = 4 << 20;
/// A reader that takes nothing for this long has stalled.
const PATIENCE: Duration = Duration::from_secs(1);

/// Pages on their way to stderr.
pub struct StderrQueue {
    pages: Sender<Page>,
    waiting_bytes: Arc<AtomicUsize>,
    left_out: Cell<usize>,
    /// Closed when the last page has been written.
    finished: Receiver<()>,
}

impl StderrQueue {
    pub fn start() -> Self {
        let ((pages, queue), (on_finish, finished)) = (mpsc::channel::<Page>(), mpsc::channel());
        let waiting_bytes = Arc::new(AtomicUsize::new(0));
        let waiting = Arc::clone(&waiting_bytes);
        std::thread::spawn(move || {
            while let Ok(mut page) = queue.recv() {
                // A write for each line would fall behind a program that merely logs a lot.
                while page.byte_count() < 4096
                    && let Ok(next) = queue.try_recv()
                {
                    page.append(&next);
                }
                let bytes = page.byte_count();
                page.print_to_stderr();
                waiting.fetch_sub(bytes, Ordering::Relaxed);
            }
            drop(on_finish);
        });
        Self { pages, waiting_bytes, left_out: Cell::new(0), finished }
    }

    /// Queues the page, however much is waiting.
    pub fn push(&self, page: Page) {
        let left_out = self.left_out.take();
        if left_out > 0 {
            let mut note = Page::for_stderr();
            note.line([
                warning("note: "),
                plain(format!("{left_out} lines were left out, as stderr is read too slowly")),
            ]);
            self.push(note);
        }
        self.waiting_bytes.fetch_add(page.byte_count(), Ordering::Relaxed);
        // The thread ends only after the sender has.
        let _ = self.pages.send(page);
    }

    /// Queues a line of a log, unless too much is waiting.
    pub fn push_or_drop(&self, line: Page) {
        if self.waiting_bytes.load(Ordering::Relaxed) < MAX_WAITING_BYTES {
            self.push(line);
        } else {
            self.left_out.update(|count| count + 1);
        }
    }

    /// Waits until all is written, for as long as the reader keeps reading; in a hurry, for a moment at most.
    pub fn finish(self, is_in_a_hurry: bool) {
        self.push(Page::for_stderr());
        drop(self.pages);
        loop {
            let waiting = self.waiting_bytes.load(Ordering::Relaxed);
            let is_done = self.finished.recv_timeout(PATIENCE) != Err(RecvTimeoutError::Timeout);
            if is_done || is_in_a_hurry || self.waiting_bytes.load(Ordering::Relaxed) == waiting {
                return;
            }
        }
    }
}
