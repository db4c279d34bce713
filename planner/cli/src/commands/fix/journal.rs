//! The record of the last fix, beside the config. With it, a fix of several files can be finished or undone.
//!
//! A fix writes each backup and each draft, then the journal, and only then renames the drafts.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use plugplan_planner::protocol::FileChange;
use plugplan_planner::support::files::is_absent;
use plugplan_planner::support::paths;
use plugplan_planner::{Code, Error, Files, Result};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::replace::{self, draft_of};

#[derive(Serialize, Deserialize)]
pub struct Journal {
    /// When it was made, which names the backups.
    milliseconds: i64,
    files: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    /// With links resolved, so that they stay links.
    path: PathBuf,
    /// The hashes of its contents.
    before: String,
    after: String,
}

fn hash(contents: &[u8]) -> String {
    format!("{:032x}", xxh3_128(contents))
}

fn holds(file: &Path, wanted: &str) -> bool {
    fs::read(file).is_ok_and(|contents| hash(&contents) == wanted)
}

fn journal_of(config: &Path) -> PathBuf {
    config.with_file_name(format!(".{}.plugplan-fix", paths::name(config)))
}

fn failure(file: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::new(Code::NotRepaired, format!("cannot write the file: {error}")).in_file(file)
}

/// Keeps a second `fix` waiting, where a folder can be locked.
fn lock(config: &Path) -> Option<File> {
    File::open(paths::parent(config)).ok().filter(|folder| folder.lock().is_ok())
}

impl Entry {
    fn require(&self, wanted: &str) -> Result<()> {
        let changed = Error::new(Code::NotRepaired, "the file has changed since it was read").in_file(&self.path);
        if holds(&self.path, wanted) { Ok(()) } else { Err(changed.with_help("run `plugplan fix` again")) }
    }

    fn is_pending(&self) -> bool {
        holds(&draft_of(&self.path), &self.after) && holds(&self.path, &self.before)
    }
}

impl Journal {
    pub fn read(config: &Path) -> Result<Option<Self>> {
        let file = journal_of(config);
        match fs::read(&file).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)) {
            Ok(journal) => Ok(Some(journal)),
            Err(error) if is_absent(&error) => Ok(None),
            Err(error) => {
                Err(Error::new(Code::NotRepaired, format!("cannot read the record of the last fix: {error}"))
                    .in_file(&file)
                    .with_help("remove this file; the backups beside the config stay"))
            }
        }
    }

    /// OpenClaw removes the files whose names go on after `.bak`, and may restore `.bak` itself, so this is neither.
    fn backup_of(&self, entry: &Entry) -> PathBuf {
        let time =
            jiff::Timestamp::from_millisecond(self.milliseconds).unwrap_or_default().strftime("%Y%m%dT%H%M%S%.3fZ");
        entry.path.with_file_name(format!("{}.before-fix-{time}", paths::name(&entry.path)))
    }

    /// Makes the changes, and gives the backups.
    pub fn write(config: &Path, changes: &[FileChange]) -> Result<Vec<PathBuf>> {
        let _lock = lock(config);
        let mut journal = Self { milliseconds: jiff::Timestamp::now().as_millisecond(), files: Vec::new() };
        for FileChange { path, texts, .. } in changes {
            let [before, after] = texts.each_ref().map(|text| hash(text.as_bytes()));
            let entry = Entry { path: Files::default().real(path).map_err(failure(path))?, before, after };
            entry.require(&entry.before)?;
            journal.files.push(entry);
        }
        let (backups, file) =
            (Vec::from_iter(journal.files.iter().map(|entry| journal.backup_of(entry))), journal_of(config));
        let prepare = || {
            for ((Entry { path, .. }, backup), FileChange { texts: [old, new], .. }) in
                journal.files.iter().zip(&backups).zip(changes)
            {
                replace::write_draft(path, old.as_bytes(), path)
                    .and_then(|()| fs::rename(draft_of(path), backup))
                    .and_then(|()| replace::write_draft(path, new.as_bytes(), path))
                    .map_err(failure(path))?;
            }
            let record = serde_json::to_vec(&journal).map_err(|error| failure(&file)(error.into()))?;
            replace::write(&file, &record, &journal.files[0].path).map_err(failure(&file))
        };
        prepare().inspect_err(|_| journal.remove_copies())?;
        journal.publish()?;
        Ok(backups)
    }

    fn publish(&self) -> Result<()> {
        for entry in self.files.iter().filter(|entry| holds(&draft_of(&entry.path), &entry.after)) {
            entry.require(&entry.before)?;
            replace::publish_draft(&entry.path).map_err(failure(&entry.path))?;
        }
        Ok(())
    }

    pub fn is_unfinished(&self) -> bool {
        self.files.iter().any(Entry::is_pending)
    }

    pub fn finish(mut self, config: &Path) -> Result<()> {
        let _lock = lock(config);
        self.files.retain(Entry::is_pending);
        self.publish()
    }

    /// It is an error if any file has been edited since.
    pub fn files_to_restore(&self) -> Result<Vec<&Path>> {
        let mut files = Vec::new();
        for entry in self.files.iter().filter(|entry| !holds(&entry.path, &entry.before)) {
            let (backup, refusal) = (self.backup_of(entry), |problem| Error::new(Code::NotRepaired, problem));
            if !holds(&backup, &entry.before) {
                return Err(refusal("the backup is gone or has changed").in_file(&backup));
            }
            if !holds(&entry.path, &entry.after) {
                let help = format!("the file from before the fix is {}", backup.display());
                let problem = "the file has been edited since the fix, and undoing that would lose those edits";
                return Err(refusal(problem).in_file(&entry.path).with_help(help));
            }
            files.push(entry.path.as_path());
        }
        Ok(files)
    }

    /// A kill leaves the journal, so that the next undo goes on from there.
    pub fn undo(&self, config: &Path) -> Result<()> {
        let _lock = lock(config);
        let files = self.files_to_restore()?;
        for entry in self.files.iter().filter(|entry| files.contains(&entry.path.as_path())) {
            let restore = |old: Vec<u8>| replace::write(&entry.path, &old, &entry.path);
            fs::read(self.backup_of(entry)).and_then(restore).map_err(failure(&entry.path))?;
        }
        self.remove_copies();
        fs::remove_file(journal_of(config)).map_err(failure(config))
    }

    fn remove_copies(&self) {
        for copy in self.files.iter().flat_map(|entry| [draft_of(&entry.path), self.backup_of(entry)]) {
            drop(fs::remove_file(copy));
        }
    }
}
