//! Keeps up with one installation: opens it again after each change, and now and then in any case.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use plugplan_planner::protocol::Outcome;
use plugplan_planner::{Code, Diagnostic, Error, Options, Planner, Result};

use super::watches::{Coverage, Watches};

/// A save is over once its file is closed, and all files have been still for this long.
const QUIET: Duration = Duration::from_millis(15);
/// Files that never come to rest are read all the same.
const MAX_DELAY: Duration = Duration::from_millis(100);
/// How long an editor may keep the config moved aside before it counts as deleted.
const CONFIG_GRACE: Duration = Duration::from_secs(2);
/// The wait between looks that no event asked for. Within these bounds, it keeps them to 1% of a core.
const SWEEP_BOUNDS: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(10));
/// The same wait while the installation does not open, or is not wholly watched. It keeps to 10% of a core.
const POLL_BOUNDS: (Duration, Duration) = (Duration::from_millis(200), Duration::from_secs(2));

/// An installation that opened.
pub struct Opened {
    pub planner: Planner,
    summary: OnceLock<Result<Arc<PlanSummary>>>,
}

/// What snapshots are compared by.
#[derive(Default)]
pub struct PlanSummary {
    pub outcome: Outcome,
    pub boot_faults: Vec<Diagnostic>,
}

impl Opened {
    /// Worked out once, however many ask.
    pub fn summary(&self) -> Result<Arc<PlanSummary>> {
        let work_out = || {
            let boot_faults = self.planner.boot_faults().to_vec();
            Ok(Arc::new(PlanSummary { outcome: self.planner.outcome()?, boot_faults }))
        };
        self.summary.get_or_init(work_out).clone()
    }

    fn has_config_file(&self) -> bool {
        !self.planner.lacks_config_file()
    }
}

/// What one look at the files found.
#[derive(Clone)]
pub struct Snapshot {
    /// Every change made before this moment shows.
    pub begun: Instant,
    /// The last time that the installation opened. An error if it never has.
    pub opened: Result<Arc<Opened>>,
    /// Why `opened` is behind the files.
    pub stale: Option<Error>,
}

impl Snapshot {
    pub fn fault(&self) -> Option<&Error> {
        self.stale.as_ref().or(self.opened.as_ref().err())
    }
}

/// Makes a [`Follower`] look now.
#[derive(Clone)]
#[cfg_attr(not(unix), allow(dead_code, reason = "only `serve` raises it"))]
pub struct ChangeSignal(SyncSender<()>);

#[cfg(unix)]
impl ChangeSignal {
    pub fn raise(&self) {
        let _ = self.0.try_send(());
    }
}

pub struct Follower {
    options: Options,
    watches: Watches,
    #[cfg_attr(not(unix), allow(dead_code, reason = "only `serve` asks for it"))]
    signal: ChangeSignal,
    signals: Receiver<()>,
    last: Option<Snapshot>,
    config_missed_since: Option<Instant>,
}

impl Follower {
    pub fn new(options: Options) -> Self {
        let (signal, signals) = sync_channel(1);
        let watches = Watches::new(signal.clone());
        Self { options, watches, signal: ChangeSignal(signal), signals, last: None, config_missed_since: None }
    }

    #[cfg(unix)]
    pub fn signal(&self) -> ChangeSignal {
        self.signal.clone()
    }

    /// Looks at once the first time. After that it waits for a change or the next sweep, so two snapshots may be alike.
    pub fn next_snapshot(&mut self) -> Snapshot {
        let snapshot = match self.last.clone() {
            None => self.look(),
            Some(last) => {
                let has_rung = self.wait(&last);
                self.look_when_still(has_rung)
            }
        };
        self.last.insert(snapshot).clone()
    }

    /// Returns whether a change was signalled.
    fn wait(&mut self, last: &Snapshot) -> bool {
        let mut inputs = last.opened.as_ref().map(|opened| opened.planner.inputs()).unwrap_or_default();
        inputs.extend(last.fault().and_then(Error::path).map(PathBuf::from));
        let coverage = self.watches.cover(inputs);
        let work = last.begun.elapsed();
        let pause = match coverage {
            Coverage::Grown => Duration::ZERO,
            Coverage::Unchanged if last.fault().is_none() => (work * 100).clamp(SWEEP_BOUNDS.0, SWEEP_BOUNDS.1),
            _ => (work * 10).clamp(POLL_BOUNDS.0, POLL_BOUNDS.1),
        };
        self.signals.recv_timeout(pause).is_ok()
    }

    /// A look during which a file changed may have seen half a save, so it is taken again.
    fn look_when_still(&mut self, mut has_rung: bool) -> Snapshot {
        let deadline = Instant::now() + MAX_DELAY;
        loop {
            while has_rung && Instant::now() < deadline {
                has_rung = self.signals.recv_timeout(QUIET).is_ok() || self.watches.sees_a_save_under_way();
            }
            if has_rung {
                self.watches.give_up_on_saves();
            }
            let snapshot = self.look();
            has_rung = Instant::now() < deadline && self.signals.try_recv().is_ok();
            if !has_rung {
                return snapshot;
            }
        }
    }

    fn look(&mut self) -> Snapshot {
        let begun = Instant::now();
        let before = self.last.as_ref().and_then(|last| last.opened.clone().ok());
        let planner = before.as_ref().map_or_else(|| Planner::open(&self.options), |before| before.planner.refresh());
        let opened = planner.map(|planner| Arc::new(Opened { planner, summary: OnceLock::new() }));
        let Some(before) = before else { return Snapshot { begun, opened, stale: None } };

        let lost_config = before.has_config_file() && opened.as_ref().is_ok_and(|opened| !opened.has_config_file());
        self.config_missed_since = lost_config.then(|| self.config_missed_since.unwrap_or(begun));
        let stale = match opened {
            Ok(_) if self.config_missed_since.is_some_and(|since| since.elapsed() < CONFIG_GRACE) => {
                Error::new(Code::ConfigMissing, "the config file is gone; the defaults apply unless it comes back soon")
            }
            Ok(_) => return Snapshot { begun, opened, stale: None },
            Err(error) => error,
        };
        Snapshot { begun, opened: Ok(before), stale: Some(stale) }
    }
}

/// Whether the fault lies in a file that someone may be about to fix, rather than in the command line.
pub fn is_worth_waiting_out(error: &Error) -> bool {
    matches!(error.code(), Code::ConfigUnreadable | Code::StateUnreadable)
}
