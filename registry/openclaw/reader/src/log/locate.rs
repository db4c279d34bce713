//! Finds the files of the log, and reads as much of them as it takes to find the last start.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use plugplan_codes::{Code, Error, Result};
use plugplan_files::{Kind, Meta, current_user, open_without_waiting};
use plugplan_text::json::Lenient;
use plugplan_text::paths;

use super::attribution::{Attribution, LogChoice, Subject};
use super::scan::{MAX_SEARCHED_BYTES, lines_about_starts};
use super::start::LoggedStart;
use super::timeline::Timeline;
use crate::Site;

/// OpenClaw begins a new file each day, and when one is full.
const MAX_FILES: usize = 3;
const DATE_FORM: &str = "YYYY-MM-DD";
/// How much of a file's end is read, each only if the one before did not tell. A start with its trace has 200 KiB.
const TAIL_BYTES: [u64; 4] = [512 << 10, 2 << 20, 8 << 20, MAX_SEARCHED_BYTES as u64];

impl Subject<'_> {
    /// The last start, unless the log leaves open which one that is. Only a log that the options name must be readable.
    pub fn last_start(self) -> Result<Option<LoggedStart>> {
        let Self { site, config, options, .. } = self;
        if let Some(named) = &options.log {
            let path = site.environment.absolute(named);
            let start = search(std::slice::from_ref(&path), &Attribution::new(self, LogChoice::Named));
            return start.map_err(|error| Error::new(Code::Unreadable, error.to_string()).in_file(&path));
        }
        if site.is_deployed {
            return Ok(None);
        }
        let (mut logs, choice) = match config.value["logging"]["file"].text() {
            Some(file) => (with_earlier_files(&site.user_path(file)), LogChoice::Configured),
            None => (shared_files(site), LogChoice::Shared),
        };
        logs.retain(|log| log.is_file());
        logs.sort_by_cached_key(|log| Reverse(fs::metadata(log).and_then(|meta| meta.modified()).ok()));
        logs.truncate(MAX_FILES);
        Ok(search(&logs, &Attribution::new(self, choice)).unwrap_or_default())
    }

    /// The same for a log that the caller has read.
    pub fn last_start_in(self, log: &str) -> Option<LoggedStart> {
        let lines = lines_about_starts(log.as_bytes()).ok()?;
        Attribution::new(self, LogChoice::Named).last_start(&Timeline::of([(Path::new(""), &*lines)])).start
    }
}

/// Reads ever more of the logs, which come newest first, until earlier lines could not change the answer.
fn search(logs: &[PathBuf], attribution: &Attribution<'_>) -> io::Result<Option<LoggedStart>> {
    let (mut later_files, mut start) = (Vec::<(&Path, String)>::new(), None);
    for path in logs {
        let mut file = open_without_waiting(path)?;
        let meta = file.metadata()?;
        if !meta.is_file() {
            return Err(io::Error::other("a log must be a regular file"));
        }
        let mut lines = String::new();
        for bytes in TAIL_BYTES {
            lines = read_tail(&mut file, meta.len(), bytes)?;
            let later = later_files.iter().rev().map(|(path, lines)| (*path, lines.as_str()));
            let answer = attribution.last_start(&Timeline::of([(path.as_path(), &*lines)].into_iter().chain(later)));
            if answer.is_final {
                return Ok(answer.start);
            }
            start = answer.start;
            if bytes >= meta.len() {
                break;
            }
        }
        // The part that was not read may hold a later start than any in an older file.
        if meta.len() > MAX_SEARCHED_BYTES as u64 {
            break;
        }
        later_files.push((path, lines));
    }
    Ok(start)
}

fn read_tail(file: &mut File, length: u64, bytes: u64) -> io::Result<String> {
    file.seek(SeekFrom::Start(length.saturating_sub(bytes)))?;
    lines_about_starts(file.take(bytes))
}

/// A name with a date in it stands for one file a day.
fn with_earlier_files(file: &Path) -> Vec<PathBuf> {
    match undated(paths::name(file)) {
        Some(prefix) => dated_files(paths::parent(file), prefix),
        None => {
            let extension = file.extension().map(|it| format!(".{}", it.display())).unwrap_or_default();
            vec![file.to_owned(), file.with_file_name(format!("{}.1{extension}", paths::stem(file)))]
        }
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
    // The order of Node's `os.tmpdir`.
    let variables = if cfg!(windows) { &["TEMP", "TMP"][..] } else { &["TMPDIR", "TMP", "TEMP"] };
    let named = variables.iter().find_map(|name| site.environment.filled(name));
    let temporary = Path::new(named.unwrap_or("/tmp"));
    let folders = match current_user() {
        Some(_) => vec![PathBuf::from("/tmp/openclaw"), temporary.join(format!("openclaw-{owner}"))],
        None => vec![temporary.join("openclaw")],
    };
    let is_trusted = |meta: Meta| meta.kind == Kind::Folder && meta.owner == owner && meta.mode & 0o022 == 0;
    let trusted = folders.iter().filter(|folder| fs::symlink_metadata(folder).map(Meta::from).is_ok_and(is_trusted));
    let prefix =
        file_prefix(site.environment.filled("OPENCLAW_PROFILE").filter(|_| site.release.quirks.logs_by_profile));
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
