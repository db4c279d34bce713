//! What stderr shows while a command takes long.

use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use plugplan_planner::Progress;

use crate::page::{Page, plain};

const QUIET_AT_FIRST: Duration = Duration::from_millis(250);
const REDRAW_EVERY: Duration = Duration::from_millis(100);

pub struct Meter {
    /// `None` once finished.
    next_draw: Mutex<Option<Instant>>,
    is_drawn: AtomicBool,
}

impl Meter {
    pub fn on_terminal() -> Option<Arc<Self>> {
        let meter = || Self { next_draw: Mutex::new(Some(Instant::now() + QUIET_AT_FIRST)), is_drawn: false.into() };
        std::io::stderr().is_terminal().then(|| Arc::new(meter()))
    }

    pub fn callback(self: &Arc<Self>) -> Progress {
        let meter = Arc::clone(self);
        Arc::new(move |done, total| {
            let Ok(mut next_draw) = meter.next_draw.try_lock() else { return };
            if next_draw.is_some_and(|due| Instant::now() >= due) {
                *next_draw = Some(Instant::now() + REDRAW_EVERY);
                meter.is_drawn.store(true, Ordering::Relaxed);
                let _ = write!(std::io::stderr(), "\rReading plugins: {done} of {total}\x1b[K");
            }
        })
    }

    pub fn finish(&self) {
        self.next_draw.lock().into_iter().for_each(|mut next_draw| *next_draw = None);
        if self.is_drawn.load(Ordering::Relaxed) {
            let _ = write!(std::io::stderr(), "\r\x1b[K");
        }
    }
}

/// This takes some seconds, so it is said in a pipe or a log too.
pub fn announce_learning(version: &str) {
    let mut page = Page::for_stderr();
    page.line([plain(format!("Learning the rules of OpenClaw {version} from its package; this is done once…"))]);
    page.print_to_stderr();
}
