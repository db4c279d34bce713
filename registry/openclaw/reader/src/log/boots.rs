//! The starts that the gateway has noted in its own database. They tell its lines in a log from other installations'.

use std::path::Path;

use jiff::Timestamp;
use plugplan_codes::Result;
use plugplan_options::Options;

use super::start::Ending;
use super::timeline::{Launch, MAX_START_DURATION};
use crate::Site;
use crate::row_cache::kept_rows;
use crate::sqlite::query;

/// How far apart the log's time and the database's may be for one event, in milliseconds.
const TOLERANCE: i64 = 1000;
/// A gateway that has failed writes a report before it logs the error.
const TOLERANCE_OF_A_FAILURE: i64 = 5000;

/// A start that got the lock of the state folder. Times are in milliseconds since the Unix epoch.
#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct Boot {
    pub started: i64,
    /// When it stopped or gave up. `None` while it runs, and after it was killed.
    completed: Option<i64>,
    process_id: i32,
    has_failed: bool,
}

/// The latest first. `None` where the release notes none, or they cannot be read.
pub(super) fn recorded(site: &Site, options: &Options) -> Option<Vec<Boot>> {
    if !site.release.quirks.records_starts {
        return None;
    }
    kept_rows("boots", &site.database(), options, read).ok()?
}

fn read(database: &Path) -> Result<Option<Vec<Boot>>> {
    // A gateway that outlasts a crash loop closes its row and opens another, although it does not start again.
    const QUERY: &str = "
        SELECT boot.started_at_ms, coalesce(next.completed_at_ms, iif(next.pid, NULL, boot.completed_at_ms)),
            boot.pid, boot.outcome IN ('startup_failed', 'startup_failure_repaired') IS TRUE
        FROM gateway_boot_lifecycle boot
        LEFT JOIN gateway_boot_lifecycle next
            ON boot.outcome = 'safe_mode_stable' AND next.started_at_ms = boot.completed_at_ms
        WHERE boot.started_at_ms NOT IN
            (SELECT completed_at_ms FROM gateway_boot_lifecycle WHERE outcome = 'safe_mode_stable')
        ORDER BY boot.started_at_ms DESC LIMIT 50";
    query(database, "gateway_boot_lifecycle", |connection| {
        let mut statement = connection.prepare(QUERY)?;
        let boots = statement.query_map([], |row| {
            Ok(Boot { started: row.get(0)?, completed: row.get(1)?, process_id: row.get(2)?, has_failed: row.get(3)? })
        })?;
        boots.collect()
    })
}

impl Boot {
    /// The position of the launch that fits it best.
    pub(super) fn find_in(&self, launches: &[Launch<'_>]) -> Option<usize> {
        let fits = launches.iter().enumerate().filter_map(|(at, launch)| Some((self.distance(launch)?, at)));
        fits.min().map(|(_, at)| at)
    }

    /// How badly a launch fits: first by the kind of evidence, then in milliseconds. `None` if it cannot be this start.
    fn distance(&self, launch: &Launch<'_>) -> Option<(u8, u64)> {
        let (began, last) = (launch.began.time?.as_millisecond(), launch.time()?.as_millisecond());
        let within =
            |one: i64, other: i64, tolerance: i64| Some(one.abs_diff(other)).filter(|it| *it <= tolerance as u64);
        let exact = match launch.ending {
            _ if launch.is_locked_out() => return None,
            // The seconds are counted from the very moment that the database has.
            Ending::Listening { seconds: Some(seconds), .. } => {
                within(last.saturating_sub((seconds * 1000.0) as i64), self.started, TOLERANCE)
            }
            Ending::Failed(_) if self.has_failed => {
                self.completed.and_then(|completed| within(completed, last, TOLERANCE_OF_A_FAILURE))
            }
            Ending::None => {
                let longest = MAX_START_DURATION.as_millis() as i64;
                let distance = within(began, self.started, longest);
                return Some((1, distance.filter(|_| began <= self.started || launch.has_had_lock())?));
            }
            _ => None,
        };
        match exact {
            Some(distance) => Some((0, distance)),
            None => (began - TOLERANCE..=last + TOLERANCE)
                .contains(&self.started)
                .then_some((2, began.abs_diff(self.started))),
        }
    }

    /// Whether the gateway held its lock at that time, as far as the database knows.
    pub(super) fn is_open_at(&self, time: Timestamp) -> bool {
        self.started <= time.as_millisecond()
            && self.completed.is_none_or(|completed| time.as_millisecond() < completed)
    }

    /// Whether it ended without noting that.
    pub(super) fn was_killed(&self) -> bool {
        self.completed.is_none() && !process_exists(self.process_id)
    }
}

#[cfg(unix)]
fn process_exists(id: i32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    Pid::from_raw(id.max(0)).is_some_and(|id| test_kill_process(id) != Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
fn process_exists(_: i32) -> bool {
    true
}
