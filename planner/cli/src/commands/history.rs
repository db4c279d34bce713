use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;
use plugplan_planner::Error;
use plugplan_planner::protocol::{DiffAnswer, Moved, State};
use plugplan_planner::support::json::Position;
use plugplan_planner::support::paths;
use serde::Serialize;
use serde_json::json;

use crate::history::entry::{self, Entry, Plugins};
use crate::history::{self, Mark, PATIENCE, Store, transfer};
use crate::page::{Page, count, dim, joined, plain, short_path, strong};
use crate::run::{Run, Status};

const MAX_IDS_SHOWN: usize = 4;

const EXAMPLES: &str = "\
Examples:
  plugplan history
  plugplan diff --since 12
  plugplan history export > plans.jsonl
  plugplan history import plans.jsonl
  plugplan history prune --before 90d

PLUGPLAN_HISTORY=off keeps one command from recording.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print every entry in full, as one line of JSON each
    Export,
    /// Add the entries of an export, and skip those that the history already has
    Import {
        /// What `history export` printed. By default, or for -, standard input
        file: Option<PathBuf>,
    },
    /// Remove old entries. The newest always stays
    #[command(group = clap::ArgGroup::new("limit").required(true))]
    Prune {
        /// Keep this many entries
        #[arg(long, value_name = "N", group = "limit")]
        keep: Option<usize>,
        /// Remove what was out of date by this age or date, such as 90d or 2026-10-01
        #[arg(long, value_name = "WHEN", group = "limit")]
        before: Option<String>,
    },
    /// Stop recording, for every installation. The entries stay
    Off,
    /// Record again
    On,
}

/// One entry, against the one before it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary<'a> {
    number: u64,
    time: String,
    host_version: &'a Option<String>,
    plugins: usize,
    at_startup: usize,
    starts: Vec<String>,
    stops: Vec<String>,
    /// The other plugins that differ.
    changes: Vec<String>,
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let store = || run.open().map(|planner| Store::of(&planner));
        match self.action {
            None => list(run, &store()?),
            Some(Action::Export) => export(&store()?),
            // Today's outcome is not recorded first, so that a new history takes an export as it is.
            Some(Action::Import { file }) => import(run, &Store::of(&run.open_with(run.options()?)?), file.as_deref()),
            Some(Action::Prune { keep, before }) => prune(run, &store()?, keep, before.as_deref()),
            Some(action) => {
                let (environment, is_on) = (run.options()?.environment(), matches!(action, Action::On));
                history::switch(&environment, is_on)?;
                let is_on = !history::is_off(&environment);
                report(run, json!({"recording": is_on}), format!("Recording is {}", if is_on { "on" } else { "off" }))
            }
        }
    }
}

fn report(run: &Run, json: serde_json::Value, text: String) -> Status {
    let mut page = Page::for_stdout();
    page.line([plain(text)]);
    if run.wants_json() { crate::json::print(&json) } else { page.print() }?;
    Ok(ExitCode::SUCCESS)
}

pub fn local_time(entry: &Entry) -> String {
    entry.timestamp().to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

/// Moves `plugins` on to `entry`.
fn summary<'a>(entry: &'a Entry, plugins: &mut Plugins) -> Summary<'a> {
    let touched = || entry.changed.keys().chain(&entry.removed);
    let (before, is_first) = (entry::outcome(touched().filter_map(|id| plugins.get_key_value(id))), plugins.is_empty());
    let diff = DiffAnswer::between(&before, &entry::outcome(&entry.changed));
    let ids = |moved: Vec<Moved>| Vec::from_iter(moved.into_iter().filter(|_| !is_first).map(|moved| moved.plugin_id));
    let (starts, stops) = (ids(diff.starts), ids(diff.stops));
    let moved: foldhash::HashSet<_> = starts.iter().chain(&stops).collect();
    let changes = touched().filter(|id| !is_first && !moved.contains(id)).cloned().collect();
    entry.apply(plugins);
    Summary {
        number: entry.number,
        time: entry.timestamp().to_string(),
        host_version: &entry.host_version,
        plugins: plugins.len(),
        at_startup: plugins.values().filter(|plugin| plugin.state == State::Starts).count(),
        starts,
        stops,
        changes,
    }
}

fn list(run: &Run, store: &Store) -> Status {
    let (entries, mut plugins) = (store.entries(PATIENCE)?, Plugins::new());
    let summaries: Vec<_> = entries.iter().map(|entry| summary(entry, &mut plugins)).collect();
    let (path, is_off) = (paths::text(&store.folder), history::is_off(&run.options()?.environment()));
    if run.wants_json() {
        crate::json::print(&json!({"entries": summaries, "path": path, "recording": !is_off}))?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut page = Page::for_stdout();
    let heading = (!entries.is_empty()).then(|| ["ENTRY", "FIRST SEEN", "HOST", "STARTUP", "DIFFERENCE"].map(dim));
    let rows = entries.iter().zip(&summaries).map(|(entry, summary)| {
        let lists = [("stops", &summary.stops), ("starts", &summary.starts), ("changes", &summary.changes)];
        let filled = lists.iter().filter(|(_, ids)| !ids.is_empty());
        let difference: Vec<_> = filled.map(|(verb, ids)| format!("{verb} {}", joined(ids, MAX_IDS_SHOWN))).collect();
        [
            strong(entry.number.to_string()),
            plain(local_time(entry)),
            plain(entry.host_version.as_deref().unwrap_or_default()),
            plain(format!("{} of {}", summary.at_startup, summary.plugins)),
            plain(difference.join("; ")),
        ]
    });
    page.table(0, heading.into_iter().chain(rows));
    page.gap();
    let state = if is_off { "; recording is off" } else { "" };
    page.line([dim(format!("{} in {}{state}", count(entries.len(), "plan"), short_path(&path)))]);
    page.print()?;
    Ok(ExitCode::SUCCESS)
}

fn export(store: &Store) -> Status {
    let (entries, mut plugins) = (store.entries(PATIENCE)?, Plugins::new());
    for entry in &entries {
        entry.apply(&mut plugins);
        crate::json::print(&transfer::Line::new(entry, &plugins))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn import(run: &Run, store: &Store, file: Option<&Path>) -> Status {
    let imported = read_export(file.filter(|file| *file != Path::new("-")))?;
    let locked = store.lock(PATIENCE)?;
    let own = locked.entries()?;
    let merged = transfer::merge(&own, &imported);
    let (added, total) = (merged.len() - own.len(), merged.len());
    if added > 0 {
        locked.replace(&merged, Mark::default())?;
    }
    report(run, json!({"added": added, "total": total}), format!("Added {}, {total} in all", count(added, "plan")))
}

fn read_export(file: Option<&Path>) -> Result<Vec<Entry>, Error> {
    let read = match file {
        Some(file) => File::open(file).map_err(serde_json::Error::io).map(BufReader::new).and_then(transfer::read),
        None => transfer::read(io::stdin().lock()),
    };
    read.map_err(|error| {
        let (line, column) = (error.line() as u32, error.column() as u32);
        let message = error.to_string().replace(&format!(" at line {line} column {column}"), "");
        Error::bad_request(format!("nothing was imported: {message}"))
            .in_file(file.unwrap_or(Path::new("standard input")))
            .at((line > 0).then_some(Position { line, column }))
            .with_help("`history import` takes what `history export` prints, in UTF-8")
    })
}

fn prune(run: &Run, store: &Store, keep: Option<usize>, before: Option<&str>) -> Status {
    let moment = before.map(|typed| history::moment(typed, &ZonedDateTime::now())).transpose()?;
    let locked = store.lock(PATIENCE)?;
    let mut entries = locked.entries()?;
    // The entry that was in force at that time stays, so that `diff --since` for it gives what it gave before.
    let removed = match moment {
        Some(moment) => entries.iter().rposition(|entry| entry.time <= moment).unwrap_or(0),
        None => entries.len().saturating_sub(keep.unwrap_or(usize::MAX).max(1)),
    };
    if removed > 0 {
        entries[removed].changed = entry::replay(&entries[..=removed]);
        entries[removed].removed.clear();
        locked.replace(&entries[removed..], store.mark())?;
    }
    let kept = entries.len() - removed;
    report(run, json!({"removed": removed, "kept": kept}), format!("Removed {}, kept {kept}", count(removed, "plan")))
}
