//! Decides which launches and faults in a log are those of this installation's gateway.
//!
//! The gateway, a second launch beside it, OpenClaw's other commands and other installations all write to one file.

use std::cell::OnceCell;
use std::path::Path;
use std::time::SystemTime;
use std::{fs, io};

use jiff::{SignedDuration, Timestamp};
use plugplan_options::Options;
use plugplan_text::json::Lenient;
use plugplan_text::{paths, text};

use super::boots::{self, Boot};
use super::message::{file_named_in, invalid_config};
use super::start::{Ending, FailedStarts, FaultKind, LoggedFault, LoggedStart};
use super::timeline::{Launch, MAX_START_DURATION, Moment, Timeline};
use crate::sqlite::sibling;
use crate::{Catalog, Config, Site};

const MAX_FAULTS: usize = 200;
/// The database is opened, and migrated, before the first line is logged.
const MAX_SECONDS_BEFORE_LOGGING: i64 = 60;
/// How long a gateway that has given up may go on logging.
const MAX_EXIT_DURATION: SignedDuration = SignedDuration::from_secs(10);

/// The installation whose last start is looked for.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub site: &'a Site,
    pub config: &'a Config,
    pub catalog: &'a Catalog,
    pub options: &'a Options,
}

/// How a log was chosen, which says how far it can be trusted to be this installation's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LogChoice {
    /// By the user. It may come from a container or another machine, whose paths and database differ.
    Named,
    /// By `logging.file`.
    Configured,
    /// OpenClaw's default.
    Shared,
}

/// Whose launch it is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    ThisInstallation,
    Another,
    Unknown,
    /// It changes nothing, as with a second launch beside a running gateway.
    Irrelevant,
}

pub(super) struct Answer {
    pub start: Option<LoggedStart>,
    /// Earlier lines would not change it.
    pub is_final: bool,
}

pub(super) struct Attribution<'a> {
    subject: Subject<'a>,
    choice: LogChoice,
    /// Read only once a log has a launch.
    boots: OnceCell<Option<Vec<Boot>>>,
}

impl<'a> Attribution<'a> {
    pub(super) fn new(subject: Subject<'a>, choice: LogChoice) -> Self {
        Self { subject, choice, boots: OnceCell::new() }
    }

    pub(super) fn last_start(&self, timeline: &Timeline<'_>) -> Answer {
        let launches = &timeline.launches;
        let Some(first) = launches.first() else { return Answer { start: None, is_final: false } };
        let recorded = self.boots.get_or_init(|| boots::recorded(self.subject.site, self.subject.options)).as_deref();
        let mut boot_of = vec![None; launches.len()];
        for boot in recorded.unwrap_or_default().iter().rev() {
            if let Some(at) = boot.find_in(launches) {
                boot_of[at] = Some(boot);
            }
        }
        // A database that knows none of the launches in a chosen log says nothing about that log.
        let boots = recorded.filter(|_| self.choice == LogChoice::Shared || boot_of.iter().any(Option::is_some));
        let owners = self.owners(launches, &boot_of, boots);

        let unseen_boot = recorded.and_then(<[Boot]>::first).filter(|boot| boot.find_in(launches).is_none());
        let is_before =
            |launch: &Launch<'_>, boot: &Boot| launch.time().is_some_and(|at| at.as_millisecond() < boot.started);
        let has_read_enough = unseen_boot.is_none_or(|boot| is_before(first, boot));
        let Some(at) = owners.iter().rposition(|owner| matches!(owner, Owner::ThisInstallation | Owner::Unknown))
        else {
            return Answer { start: None, is_final: has_read_enough && boots.is_some() };
        };
        let launch = &launches[at];
        let is_outdated = match unseen_boot {
            Some(boot) if self.choice != LogChoice::Named && is_before(launch, boot) => true,
            _ => boot_of[at].is_none() && self.may_hide_later_start(launch, timeline),
        };
        let is_own = owners[at] == Owner::ThisInstallation && !is_outdated;
        // What a failure means depends on the launch before it.
        let is_whole = (launch.listens() && launch.step.is_some()) || at > 0;
        Answer {
            start: is_own.then(|| self.start(timeline, &owners, at, boot_of[at])),
            is_final: has_read_enough && is_whole,
        }
    }

    fn owners(&self, launches: &[Launch<'_>], boot_of: &[Option<&Boot>], boots: Option<&[Boot]>) -> Vec<Owner> {
        let paths_count = self.choice != LogChoice::Named
            || boots.is_some()
            || launches.iter().any(|launch| self.names_own_path(launch) == Some(true));
        let (mut owners, mut previous, mut has_seen_another) = (Vec::new(), None, false);
        for (launch, boot) in launches.iter().zip(boot_of) {
            let owner = match (boot, self.names_own_path(launch).filter(|_| paths_count)) {
                (Some(_), _) => Owner::ThisInstallation,
                (None, Some(false)) => Owner::Another,
                (None, _) if is_second_launch(launch, previous, boots) => Owner::Irrelevant,
                (None, Some(true)) => Owner::ThisInstallation,
                (None, None) => self.owner_without_proof(launch, previous, boots, has_seen_another),
            };
            has_seen_another |= owner == Owner::Another;
            if owner == Owner::ThisInstallation {
                previous = Some(launch);
            }
            owners.push(owner);
        }
        owners
    }

    /// For a launch that is not in the database and names no path. `previous` is this installation's launch before it.
    fn owner_without_proof(
        &self,
        launch: &Launch<'_>,
        previous: Option<&Launch<'_>>,
        boots: Option<&[Boot]>,
        has_seen_another: bool,
    ) -> Owner {
        if let Some(boots) = boots.filter(|_| launch.has_had_lock()) {
            // The gateway forgets its starts after a day.
            let time = launch.time().map(Timestamp::as_millisecond);
            let is_forgotten = boots.last().is_some_and(|oldest| time < Some(oldest.started));
            return if is_forgotten { Owner::Irrelevant } else { Owner::Another };
        }
        if self.choice != LogChoice::Shared {
            return Owner::ThisInstallation;
        }
        let is_doubtful = match &launch.ending {
            Ending::Listening { ids, .. } => {
                launch.overlaps || ids.iter().any(|id| self.subject.catalog.with_folded_id(&text::fold(id)).is_none())
            }
            _ => {
                has_seen_another
                    || (boots.is_none() && previous.is_some_and(|it| it.listens() && it.is_alive_at(launch.began.line)))
            }
        };
        if !is_doubtful && self.was_active_during(launch) {
            Owner::ThisInstallation
        } else if launch.ending == Ending::None {
            Owner::Irrelevant
        } else {
            Owner::Unknown
        }
    }

    /// Whether the config or state folder that a launch names is this installation's. `None` if it names none.
    fn names_own_path(&self, launch: &Launch<'_>) -> Option<bool> {
        let Subject { site, config, options, .. } = self.subject;
        let cron_store = launch.cron_store.as_deref().filter(|_| config.value["cron"]["store"].is_null());
        let path = site.user_path(launch.error().and_then(file_named_in).or(cron_store)?);
        let is_within =
            |own: &Path| paths::is_inside(&path, own) || options.files.real(own).is_ok_and(|own| path.starts_with(own));
        Some(is_within(&site.state) || config.documents.iter().any(|document| is_within(&document.path)))
    }

    /// Whether the state folder existed by then, and the database has been written since.
    fn was_active_during(&self, launch: &Launch<'_>) -> bool {
        let site = self.subject.site;
        let (Some(began), Ok(state)) = (launch.began.time, fs::metadata(&site.state)) else { return false };
        let seconds = |time: io::Result<SystemTime>| Some(Timestamp::try_from(time.ok()?).ok()?.as_second());
        let written = [site.database(), sibling(&site.database(), "-wal")]
            .map(|file| seconds(fs::metadata(file).and_then(|meta| meta.modified())));
        seconds(state.created()).is_none_or(|made| made <= launch.time().unwrap_or(began).as_second())
            && written.into_iter().flatten().any(|written| written + MAX_SECONDS_BEFORE_LOGGING >= began.as_second())
    }

    /// A good start logs nothing at the level `warn` or above. If such a log goes on, there may have been one.
    fn may_hide_later_start(&self, launch: &Launch<'_>, timeline: &Timeline<'_>) -> bool {
        let config = self.subject.config;
        let level = config.environment.filled("OPENCLAW_LOG_LEVEL").or(config.value["logging"]["level"].text());
        let is_quiet = level.is_some_and(|level| ["warn", "error", "fatal", "silent"].contains(&&*text::fold(level)));
        // The console has a level of its own.
        let shows_starts = self.choice == LogChoice::Named && launch.step.is_some();
        let times = launch.time().zip(timeline.last_time);
        is_quiet && !shows_starts && times.is_some_and(|(ended, last)| last.duration_since(ended) > MAX_EXIT_DURATION)
    }

    fn start(&self, timeline: &Timeline<'_>, owners: &[Owner], at: usize, boot: Option<&Boot>) -> LoggedStart {
        let launch = &timeline.launches[at];
        let owned_by = |wanted| timeline.launches.iter().zip(owners).filter(move |(_, owner)| **owner == wanted);
        let others = Vec::from_iter(owned_by(Owner::Another).map(|(other, _)| other));
        let may_be_anothers = |moment: &Moment| others.iter().any(|other| other.is_alive_at(moment.line));
        let is_alive = |moment: &Moment| match (boot, moment.time) {
            // With several gateways, the log does not say which one was told to stop.
            (Some(boot), Some(time)) if time.as_millisecond() >= boot.started => boot.is_open_at(time),
            _ => launch.is_alive_at(moment.line),
        };
        let is_starting =
            |moment: &Moment| is_alive(moment) && launch.ended.is_none_or(|ended| moment.line < ended.line);
        let is_imported = |id: &String| matches!(&launch.ending, Ending::Listening { ids, .. } if ids.contains(id));

        let mut faults = Vec::new();
        for (moment, fault) in &timeline.faults {
            let is_own = match fault.kind {
                // OpenClaw's other commands load plugins too, and with the variables of the user's shell.
                FaultKind::Load => is_starting(moment) && !fault.owner.as_ref().is_some_and(is_imported),
                _ => is_alive(moment) && (fault.source.is_some() || !may_be_anothers(moment)),
            };
            if is_own && faults.len() < MAX_FAULTS && !faults.contains(fault) && !self.is_of_another_copy(fault) {
                faults.push(fault.clone());
            }
        }
        let trace = timeline.trace.iter().filter(|(moment, _)| is_starting(moment) && !launch.overlaps);
        LoggedStart {
            log: launch.log.to_owned(),
            time: launch.time(),
            ending: launch.ending.clone(),
            failed: failed_starts(&Vec::from_iter(owned_by(Owner::ThisInstallation).map(|(own, _)| own))),
            faults,
            trace: trace.map(|(_, cost)| cost.clone()).collect(),
        }
    }

    /// Whether the fault names a file outside this installation's plugin of that id.
    fn is_of_another_copy(&self, fault: &LoggedFault) -> bool {
        let Subject { catalog, options, .. } = self.subject;
        let (Some(id), Some(source)) = (&fault.owner, fault.source.as_deref().map(Path::new)) else { return false };
        let Some(plugin) = catalog.with_folded_id(&text::fold(id)) else { return true };
        let is_own =
            [plugin.root(), Path::new(plugin.folder().path.as_str())].iter().any(|own| paths::is_inside(source, own));
        // A chosen log may come from a container, whose paths do not exist here.
        !is_own && (self.choice == LogChoice::Shared || options.files.stat(source).is_ok())
    }
}

/// Whether this installation's gateway was running already. `previous` is its launch before this one.
fn is_second_launch(launch: &Launch<'_>, previous: Option<&Launch<'_>>, boots: Option<&[Boot]>) -> bool {
    let (Some(boots), Some(time)) = (boots, launch.began.time) else {
        let stopped = previous.and_then(|previous| previous.stopped);
        return launch.is_locked_out() && stopped.is_none_or(|stopped| launch.began.line < stopped.line);
    };
    let is_up = |boot: &Boot| boot.is_open_at(time) && (launch.is_locked_out() || !boot.was_killed());
    !launch.has_had_lock() && boots.iter().find(|boot| boot.started <= time.as_millisecond()).is_some_and(is_up)
}

/// `launches` are this installation's, in the order of the log.
fn failed_starts(launches: &[&Launch<'_>]) -> Option<FailedStarts> {
    let has_failed =
        |launch: &&&Launch<'_>| launch.error().is_some() || (!launch.listens() && launch.stopped.is_none());
    let mut failed = Vec::from_iter(launches.iter().rev().take_while(has_failed));
    let latest = failed.first()?;
    let is_overdue = latest.time().is_some_and(|began| Timestamp::now().duration_since(began) > MAX_START_DURATION);
    if latest.error().is_none() && !is_overdue {
        failed.remove(0);
    }
    let error = failed.iter().find_map(|launch| launch.error());
    Some(FailedStarts {
        count: failed.len(),
        time: failed.first()?.time(),
        error: error.map(str::to_owned),
        blames_config: error.and_then(invalid_config).is_some(),
    })
}
