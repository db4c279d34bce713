//! Where the gateway writes its log.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use jiff::Timestamp;

use super::start::LoggedStart;
use super::tail::last_start_in;
use crate::files::{Kind, Meta, current_user, open_without_waiting};
use crate::json::Lenient;
use crate::openclaw::{Config, Site};
use crate::sqlite::sibling;
use crate::{Code, Error, Options, Result, paths};

/// OpenClaw begins a new file each day, and when one is full.
const MAX_FILES: usize = 3;
const DATE_FORM: &str = "YYYY-MM-DD";

/// The log that tells of the last start, and that start. Only a log that the options name must be readable.
pub fn last_start(site: &Site, config: &Config, options: &Options) -> Result<Option<(PathBuf, LoggedStart)>> {
    if let Some(named) = &options.log {
        let path = site.environment.absolute(named);
        let start = read(&path).map_err(|error| Error::new(Code::Unreadable, error.to_string()).in_file(&path))?;
        return Ok(start.map(|start| (path, start)));
    }
    let own_file = config.value["logging"]["file"].text().map(|file| site.user_path(file));
    let mut logs = match &own_file {
        Some(file) => with_earlier_files(file),
        None => shared_files(site),
    };
    logs.sort_by_cached_key(|log| Reverse(fs::metadata(log).and_then(|meta| meta.modified()).ok()));
    let last = logs.into_iter().take(MAX_FILES).find_map(|log| Some((read(&log).ok()??, log)));
    Ok(last.filter(|(start, _)| own_file.is_some() || is_of(site, start)).map(|(start, log)| (log, start)))
}

fn read(path: &Path) -> io::Result<Option<LoggedStart>> {
    let mut file = open_without_waiting(path)?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("a log must be a regular file"));
    }
    last_start_in(&mut file)
}

/// A name with a date in it stands for one file a day.
fn with_earlier_files(file: &Path) -> Vec<PathBuf> {
    match undated(paths::name(file)) {
        Some(prefix) => dated_files(paths::parent(file), prefix),
        None => vec![file.to_owned(), file.with_extension("1.log")],
    }
}

/// `PREFIX` of `PREFIX-2026-09-01.log`, or of its archive `PREFIX-2026-09-01.1.log`.
fn undated(name: &str) -> Option<&str> {
    let stem = name.strip_suffix(".1.log").or(name.strip_suffix(".log"))?;
    let (prefix, date) = stem.split_at_checked(stem.len().checked_sub(DATE_FORM.len())?)?;
    date.parse::<jiff::civil::Date>().ok().and(prefix.strip_suffix('-'))
}

fn dated_files(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|file| undated(paths::name(file)) == Some(prefix)).collect()
}

/// The files in OpenClaw's temporary folder (`resolvePreferredOpenClawTmpDir`). Anyone may make a folder of that name,
/// so it must be closed to others, and belong to the gateway's user.
fn shared_files(site: &Site) -> Vec<PathBuf> {
    let Ok(owner) = fs::metadata(&site.state).map(|meta| Meta::from(meta).owner) else { return Vec::new() };
    let named = ["TMPDIR", "TMP", "TEMP"].into_iter().find_map(|name| site.environment.filled(name));
    let temporary = Path::new(named.unwrap_or("/tmp"));
    let folders = match current_user() {
        Some(_) => vec![PathBuf::from("/tmp/openclaw"), temporary.join(format!("openclaw-{owner}"))],
        None => vec![temporary.join("openclaw")],
    };
    let is_trusted = |meta: Meta| meta.kind == Kind::Folder && meta.owner == owner && meta.mode & 0o022 == 0;
    let trusted = folders.iter().filter(|folder| fs::symlink_metadata(folder).map(Meta::from).is_ok_and(is_trusted));
    let prefix = file_prefix(site.environment.filled("OPENCLAW_PROFILE"));
    trusted.flat_map(|folder| dated_files(folder, &prefix)).collect()
}

fn file_prefix(profile: Option<&str>) -> String {
    let Some(profile) = profile.filter(|profile| !profile.eq_ignore_ascii_case("default")) else {
        return "openclaw".to_owned();
    };
    let encoded = profile.chars().map(|letter| match letter {
        'a'..='z' | '0'..='9' => letter.to_string(),
        '-' => "--".to_owned(),
        '_' => "-0".to_owned(),
        'A'..='Z' => format!("-1{}", letter.to_ascii_lowercase()),
        _ => format!("-2{:x}-", u32::from(letter)),
    });
    format!("openclaw-{}", encoded.collect::<String>())
}

/// All installations of one user share the temporary folder. A start of this one came after its state folder was made,
/// and wrote to its database.
fn is_of(site: &Site, start: &LoggedStart) -> bool {
    let (Some(began), Ok(state)) = (start.began, fs::metadata(&site.state)) else { return false };
    let seconds = |time: io::Result<SystemTime>| Some(Timestamp::try_from(time.ok()?).ok()?.as_second());
    let written = [site.database(), sibling(&site.database(), "-wal")]
        .map(|file| seconds(fs::metadata(file).and_then(|meta| meta.modified())));
    // The database is opened, and migrated, before the first line is logged.
    seconds(state.created()).is_none_or(|made| made <= start.ended.unwrap_or(began).as_second())
        && written.into_iter().flatten().any(|written| written + MAX_SECONDS_BEFORE_LOGGING >= began.as_second())
}

const MAX_SECONDS_BEFORE_LOGGING: i64 = 60;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_profile_has_files_of_its_own() {
        assert_eq!(undated("openclaw-2026-09-01.1.log"), Some(&*file_prefix(Some("Default"))));
        assert_eq!(undated("openclaw-a---1b-0-2026-09-01.log"), Some(&*file_prefix(Some("a-B_"))));
        assert_eq!(["gateway.log", "é-2026-13-01.log", "éééééé.log"].map(undated), [None; 3]);
    }
}
