//! Turns what a provider puts out into the call's result.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use plugplan_files::Kind;
use plugplan_planner::channek::Glob;
use plugplan_planner::protocol::ResultRule;
use plugplan_planner::{Code, Files};
use plugplan_text::{paths, text};
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::failure::Failure;

/// The longest line of output, and the longest JSON response, that is read as a result.
pub(crate) const MAX_RESULT_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(crate) struct Artifact {
    pub path: Option<String>,
    pub paths: Vec<String>,
}

/// What tells a file's contents from others: its inode, when it was written, and its size. Unlike the change time, these
/// stay when only its mode, owner or name changes.
type Version = (u64, Duration, u64);

/// Files by their path from the output folder.
type Listing = BTreeMap<String, Version>;

pub(crate) enum Collector<'a> {
    Json {
        ok_field: &'a str,
        path_field: &'a str,
        last_line: String,
    },
    /// The bytes go to a hidden file, which gets its name only once the call has succeeded.
    Binary {
        output: &'a Path,
        save_as: &'a Path,
        part: NamedTempFile,
    },
    Files {
        output: &'a Path,
        glob: &'a str,
        before: Listing,
    },
    Probe {
        awaited: Option<&'a str>,
    },
}

impl<'a> Collector<'a> {
    pub fn new(rule: &'a ResultRule, output: &'a Path) -> Result<Self, Failure> {
        Ok(match rule {
            ResultRule::StdoutJson { ok_field, path_field } => {
                Self::Json { ok_field, path_field, last_line: String::new() }
            }
            ResultRule::Binary { save_as } => {
                confine(save_as.as_ref(), output)?;
                let mut builder = tempfile::Builder::new();
                #[cfg(unix)]
                builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
                Self::Binary {
                    output,
                    save_as: save_as.as_ref(),
                    part: builder.prefix(".plugplan-").tempfile_in(output)?,
                }
            }
            ResultRule::FilesInOutdir { glob } => Self::Files { output, glob, before: matching_files(output, glob)? },
            ResultRule::ExitStatus { stdout_contains } => Self::Probe { awaited: stdout_contains.as_deref() },
        })
    }

    /// The file to which the output is to be streamed, where the output is the artifact.
    pub fn sink(&self) -> io::Result<Option<File>> {
        if let Self::Binary { part, .. } = self { part.as_file().try_clone().map(Some) } else { Ok(None) }
    }

    pub fn hear(&mut self, line: &str) {
        match self {
            Self::Json { last_line, .. } => line.clone_into(last_line),
            Self::Probe { awaited } => *awaited = awaited.filter(|awaited| !line.contains(awaited)),
            Self::Binary { .. } | Self::Files { .. } => {}
        }
    }

    fn verdict(&self) -> Option<Value> {
        let Self::Json { last_line, .. } = self else { return None };
        serde_json::from_str(text::trim(last_line)).ok().filter(Value::is_object)
    }

    /// What the provider gave as its reason for failing.
    pub fn complaint(&self) -> Option<String> {
        self.verdict()?.get("error").map(|error| error.as_str().map_or_else(|| error.to_string(), str::to_owned))
    }

    /// A relative path in a JSON result is taken from `base`.
    pub fn finish(self, base: &Path) -> Result<Artifact, Failure> {
        let fail = |message: String| Err(Failure::Failed(message));
        match self {
            Self::Json { ok_field, path_field, .. } => match self.verdict() {
                Some(verdict) if verdict[ok_field] == true => {
                    let path = verdict[path_field].as_str().map(|path| paths::text(&paths::resolve(base, path)));
                    Ok(Artifact { path, paths: Vec::new() })
                }
                Some(_) => fail(self.complaint().unwrap_or_else(|| format!("`{ok_field}` is not true in its result"))),
                None => fail("its output does not end with a JSON object".to_owned()),
            },
            Self::Binary { part, .. } if part.as_file().metadata()?.len() == 0 => {
                fail("its output is empty".to_owned())
            }
            Self::Binary { output, save_as, part } => {
                confine(save_as, output)?;
                fs::create_dir_all(paths::parent(save_as))?;
                Ok(Artifact { path: Some(paths::text(&keep(part, save_as)?)), paths: Vec::new() })
            }
            Self::Files { output, glob, before } => {
                let written = written_files(&before, matching_files(output, glob)?);
                let paths: Vec<_> = written.iter().map(|name| paths::text(&output.join(name))).collect();
                match paths.first().cloned() {
                    None => fail(format!("it wrote no file that matches {glob}")),
                    path => Ok(Artifact { path, paths }),
                }
            }
            Self::Probe { awaited: Some(awaited) } => fail(format!("its output lacks `{awaited}`")),
            Self::Probe { awaited: None } => Ok(Artifact::default()),
        }
    }
}

/// Fails unless the file's folder, as far as it exists, is in `output` once links are resolved.
fn confine(file: &Path, output: &Path) -> Result<(), Failure> {
    let output = output.canonicalize()?;
    let existing = file.ancestors().skip(1).find(|folder| folder.symlink_metadata().is_ok());
    match existing.and_then(|folder| folder.canonicalize().ok()) {
        Some(real) if real.starts_with(output) => Ok(()),
        _ => Err(Failure::Unavailable(
            Code::Refused,
            "`saveAs` would lead out of the output folder through a link".to_owned(),
        )),
    }
}

/// Gives the file its name; where that is taken, the name with a number. Nothing is overwritten, and no link followed.
fn keep(mut part: NamedTempFile, wanted: &Path) -> io::Result<PathBuf> {
    let extension = wanted.extension().map(|extension| format!(".{}", extension.display())).unwrap_or_default();
    let (mut path, mut number) = (wanted.to_owned(), 1);
    loop {
        match part.persist_noclobber(&path) {
            Ok(_) => return Ok(path),
            Err(refused) if refused.error.kind() == ErrorKind::AlreadyExists => part = refused.file,
            Err(refused) => return Err(refused.error),
        }
        number += 1;
        path.set_file_name(format!("{}-{number}{extension}", paths::stem(wanted)));
    }
}

/// The files of `after` that were written since `before`. New names come first, as an old file may only have been touched.
fn written_files(before: &Listing, mut after: Listing) -> Vec<String> {
    let old: HashSet<_> = before.values().collect();
    after.retain(|_, version| !old.contains(&*version));
    let mut names: Vec<_> = after.into_keys().collect();
    names.sort_by_key(|name| before.contains_key(name));
    names
}

/// Follows no link, and goes no deeper than the pattern can reach.
fn matching_files(output: &Path, pattern: &str) -> io::Result<Listing> {
    let (files, glob) = (Files::default(), Glob::new(pattern));
    let depth = if pattern.contains("**") { usize::MAX } else { pattern.matches('/').count() };
    let (mut found, mut pending) = (Listing::new(), vec![(String::new(), depth)]);
    while let Some((folder, depth)) = pending.pop() {
        for (name, kind) in files.list(&output.join(&folder))? {
            let path = format!("{folder}{name}");
            match kind {
                Kind::Folder if depth > 0 => pending.push((path + "/", depth - 1)),
                Kind::File if glob.matches(&path) => {
                    let meta = files.lstat(&output.join(&path))?;
                    found.insert(path, (meta.inode, meta.modified, meta.size));
                }
                _ => {}
            }
        }
    }
    Ok(found)
}
