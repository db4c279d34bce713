//! The history of plans: one store for each installation, in the user's state folder.

pub mod entry;
mod moment;
mod store;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

pub use moment::moment;
use plugplan_planner::protocol::Outcome;
use plugplan_planner::{Environment, Error, Host, Planner};
use plugplan_registry::own_folder::{self, OwnFolder};
use plugplan_registry::paths;
pub use store::{FORMAT, Store};
use xxhash_rust::xxh3::xxh3_64;

use crate::page::{Page, plain, warning};
use entry::Entry;

/// How long a command waits to record. If it gives up, the next command records in its place.
const RECORD_PATIENCE: Duration = Duration::from_secs(1);
/// How long a command that is about the history waits for it.
pub const PATIENCE: Duration = Duration::from_secs(5);

/// A change to this name would strand every user's history. The host's own folder is left out, as upgrades move it.
fn store_name(host: &str, places: &[Option<PathBuf>]) -> String {
    let places: Vec<_> = places.iter().map(|place| place.as_deref().map(paths::text).unwrap_or_default()).collect();
    format!("{host}-{:016x}", xxh3_64(places.join("\n").as_bytes()))
}

fn with_environment<T>(planner: &Planner, work: impl FnOnce(&Environment) -> T) -> T {
    work(planner.options().environment.as_ref().expect("an open planner has its environment"))
}

pub fn store_of(planner: &Planner) -> Store {
    with_environment(planner, |environment| {
        let (options, host) = (planner.options(), planner.host().name);
        let absolute = |path: &Option<PathBuf>| path.as_ref().map(|path| environment.absolute(path));
        let main = match planner.openclaw() {
            Some(installation) => installation.config_file().to_owned(),
            None => {
                let data = environment.filled("FIZZ_DATA_DIR").filter(|_| host == Host::Fizz).map(PathBuf::from);
                absolute(&options.config.clone().or(data).or(options.home.clone()))
                    .unwrap_or_else(|| environment.home())
            }
        };
        let places = [Some(main), absolute(&options.workspace), absolute(&options.settings)];
        let name = store_name(host.label(), &places);
        Store { folder: OwnFolder::State.path(environment).join("history").join(name) }
    })
}

fn off_switch(environment: &Environment) -> PathBuf {
    OwnFolder::State.path(environment).join("history-off")
}

pub fn is_off(environment: &Environment) -> bool {
    let word = environment.filled("PLUGPLAN_HISTORY").map(str::to_ascii_lowercase);
    matches!(word.as_deref(), Some("off" | "0" | "false" | "no")) || off_switch(environment).exists()
}

/// For every installation of this user.
pub fn switch(environment: &Environment, is_on: bool) -> io::Result<()> {
    let file = off_switch(environment);
    match is_on {
        true if file.exists() => std::fs::remove_file(file),
        true => Ok(()),
        false => own_folder::create_private(paths::parent(&file)).and_then(|()| std::fs::write(file, "")),
    }
}

/// Records the outcome if it differs from the last entry. Never fails the command.
pub fn record(planner: &Planner) {
    // A read-only home is common in containers, and a lock soon passes. Damage stays until the user acts.
    if try_to_record(planner).is_err_and(|error| error.code() == "history-damaged") {
        let mut page = Page::for_stderr();
        page.line([warning("note: "), plain("the history is damaged, so nothing is recorded; see `plugplan history`")]);
        page.print_to_stderr();
    }
}

fn try_to_record(planner: &Planner) -> Result<(), Error> {
    if !planner.options().roots.is_empty() {
        return Ok(());
    }
    let (store, digest) = (store_of(planner), format!("{:016x}", planner.outcome_digest()?));
    if store.has_seen(&digest) || with_environment(planner, is_off) {
        return Ok(());
    }
    let locked = store.lock(RECORD_PATIENCE)?;
    if store.has_seen(&digest) {
        return Ok(());
    }
    let entries = locked.entries()?;
    let newest = entries.last().map(|entry| entry.number);
    let (before, mut changed) = (entry::replay(&entries), entry::records(planner.outcome()?));
    if let Some(newest) = newest {
        // If this process is killed after the write, the mark must not vouch for the entry before.
        locked.set_mark(newest, if before == changed { &digest } else { "" })?;
        if before == changed {
            return Ok(());
        }
    }
    let removed = before.keys().filter(|id| !changed.contains_key(*id)).cloned().collect();
    changed.retain(|id, record| before.get(id) != Some(record));
    let (number, time) = (newest.unwrap_or(0) + 1, jiff::Timestamp::now().as_second());
    locked
        .write(&Entry { number, time, host_version: planner.host().version, changed, removed }, std::iter::empty())?;
    locked.set_mark(number, &digest)
}

/// The recorded outcome that `--since` names, with its entry: a number, `last`, or the one in force at some time.
pub fn since(planner: &Planner, typed: &str) -> Result<(Entry, Outcome), Error> {
    let mut entries = store_of(planner).lock(PATIENCE)?.entries()?;
    let found = if let Ok(number) = typed.trim().parse::<u64>() {
        entries.iter().position(|entry| entry.number == number)
    } else if typed.trim().eq_ignore_ascii_case("last") {
        let is_current = entry::replay(&entries) == entry::records(planner.outcome()?);
        entries.len().checked_sub(1 + usize::from(is_current))
    } else {
        // A history that begins later than asked is still the best evidence there is.
        let moment = moment(typed, &jiff::ZonedDateTime::now())?;
        entries.iter().rposition(|entry| entry.time <= moment).or((!entries.is_empty()).then_some(0))
    };
    let at = found.ok_or_else(|| {
        Error::new("history-entry-unknown", format!("the history has no earlier entry for `{typed}`"))
            .with_help("`plugplan history` lists the entries")
    })?;
    let outcome = entry::outcome(&entry::replay(&entries[..=at]));
    Ok((entries.swap_remove(at), outcome))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_installation_keeps_the_name_of_its_store() {
        let places = [Some("/home/a/.openclaw/openclaw.json".into()), None, None];
        assert_eq!(store_name("openclaw", &places), "openclaw-cfffb0fe666e2676");
    }
}
