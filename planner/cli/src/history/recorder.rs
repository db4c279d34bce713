//! Adds an entry when a command finds a new outcome. That never fails the command.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use plugplan_planner::support::files::current_user;
use plugplan_planner::support::own_folder::{self, OwnFolder, is_root_visiting};
use plugplan_planner::support::paths;
use plugplan_planner::{Code, Environment, Error, Planner};

use super::entry::{self, Entry};
use super::location::{environment_of, is_off};
use super::mark;
use super::store::Store;

/// How long a command waits to record. If it gives up, the next command records in its place.
const PATIENCE: Duration = Duration::from_secs(1);

/// Records the outcome if it is new. Gives what the user should be told, if that could not be done.
pub fn record(planner: &Planner) -> Option<String> {
    let environment = environment_of(planner);
    if !planner.options().roots.is_empty() || planner.options().deployment.is_some() || is_off(environment) {
        return None;
    }
    let store = Store::of(planner);
    match try_to_record(planner, &store) {
        Ok(has_written) => {
            if has_written {
                forget_notice(environment, &store);
            }
            None
        }
        Err(error) if error.code() == Code::HistoryDamaged => {
            Some("the history is damaged, so nothing is recorded; see `plugplan history`".to_owned())
        }
        Err(error) if error.code() == Code::HistoryUnwritable && is_first_notice(environment, &store) => {
            Some(format!("{error}; plans are not recorded until that is fixed"))
        }
        // A lock soon passes, and any other fault is the command's own to report.
        Err(_) => None,
    }
}

/// Gives whether anything was written.
fn try_to_record(planner: &Planner, store: &Store) -> Result<bool, Error> {
    let digest = format!("{:016x}", planner.outcome_digest()?);
    if store.mark().digest == digest {
        return Ok(false);
    }
    let last_change = mark::last_change(&planner.inputs());
    if store.mark().has_recorded(&digest, last_change) {
        return Ok(false);
    }
    let locked = store.lock(PATIENCE)?;
    let mut mark = store.mark();
    if mark.digest == digest {
        // Another process recorded it while this one waited.
        return Ok(false);
    }
    mark.record(&digest, last_change);
    let mut entries = locked.entries()?;
    let (before, now) = (entry::replay(&entries), entry::records(planner.outcome()?));
    let newest = entries.last().map(|entry| entry.number);
    if let Some(newest) = newest.filter(|_| before == now) {
        mark.newest = newest;
        locked.set_mark(&mark)?;
    } else {
        let (number, time) = (newest.unwrap_or(0) + 1, jiff::Timestamp::now().as_second());
        entries.push(Entry::between(&before, &now, number, time, planner.host().version));
        locked.replace(&entries, mark)?;
    }
    Ok(true)
}

/// The places for an empty file which says that the user knows of a store that cannot be written. The store's own
/// folder is of no use for that.
fn notice_files(environment: &Environment, store: &Store) -> [PathBuf; 2] {
    let name = format!("plugplan-unrecorded-{}-{}", current_user().unwrap_or_default(), paths::name(&store.folder));
    [OwnFolder::Cache.path(environment).join(&name), std::env::temp_dir().join(&name)]
}

/// True once for each time that the recording stops; always, where nothing at all can be written.
fn is_first_notice(environment: &Environment, store: &Store) -> bool {
    let files = notice_files(environment, store);
    if files.iter().any(|file| file.exists()) {
        return false;
    }
    for file in files {
        let folder = paths::parent(&file);
        if !is_root_visiting(folder) && own_folder::create_private(folder).is_ok() && File::create_new(&file).is_ok() {
            break;
        }
    }
    true
}

fn forget_notice(environment: &Environment, store: &Store) {
    for file in notice_files(environment, store) {
        // There is hardly ever one.
        let _ = fs::remove_file(file);
    }
}
