//! The history of plans: one store for each installation, in the user's state folder.

mod database;
pub mod entry;
mod location;
mod lock;
mod mark;
mod moment;
mod recorder;
mod store;
pub mod transfer;

use std::time::Duration;

use entry::Entry;
pub use location::{is_off, switch};
pub use mark::Mark;
pub use moment::moment;
use plugplan_planner::protocol::Outcome;
use plugplan_planner::{Code, Error, Planner};
pub use recorder::record;
pub use store::Store;

/// How long a command that is about the history waits for it.
pub const PATIENCE: Duration = Duration::from_secs(5);

/// The recorded outcome that `--since` names, with its entry: a number, `last`, or the one in force at some time.
pub fn since(planner: &Planner, typed: &str) -> Result<(Entry, Outcome), Error> {
    let mut entries = Store::of(planner).entries(PATIENCE)?;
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
        Error::new(Code::HistoryEntryUnknown, format!("the history has no earlier entry for `{typed}`"))
            .with_help("`plugplan history` lists the entries")
    })?;
    let outcome = entry::outcome(&entry::replay(&entries[..=at]));
    Ok((entries.swap_remove(at), outcome))
}
