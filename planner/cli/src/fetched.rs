//! The releases and plugins that flags name. Each is fetched once, and kept in the cache folder.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::ProgressBar;
use plugplan_planner::support::own_folder::{OwnFolder, create_private, is_root_visiting};
use plugplan_planner::support::{paths, regex};
use plugplan_planner::{Code, Environment, Error, Result};
use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64;

use crate::npm::{Scratch, installed_name, style};

/// Several times the size of any release so far.
const MAX_UNPACKED_BYTES: u64 = 4 << 30;
/// The number changes with the choice of files that are kept.
const CACHE_FOLDER: &str = "fetched-1";
const DRAFT_PREFIX: &str = ".draft-";

#[derive(Default)]
pub struct Fetcher {
    /// These hold what could not be kept in the cache folder, so they last as long as the command.
    scratches: RefCell<Vec<Scratch>>,
}

fn failure(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::new(Code::Unreadable, format!("cannot unpack the package: {error}")).in_file(path)
}

fn cache_folder() -> PathBuf {
    OwnFolder::Cache.path(&Environment::of_process()).join(CACHE_FOLDER)
}

impl Fetcher {
    /// The folder with that name in the cache, which `fill` makes if it is not there. It appears whole, by a rename.
    fn kept(&self, name: Option<String>, fill: impl FnOnce(&Scratch, &Path) -> Result<()>) -> Result<PathBuf> {
        let cache = cache_folder();
        let folder = name.map(|name| cache.join(name));
        if let Some(folder) = folder.clone().filter(|folder| folder.is_dir()) {
            return Ok(folder);
        }
        let scratch = Scratch::new().map_err(failure(&std::env::temp_dir()))?;
        let may_keep = folder.is_some() && !is_root_visiting(&cache) && create_private(&cache).is_ok();
        let draft = may_keep.then(|| TempDir::with_prefix_in(DRAFT_PREFIX, &cache).ok()).flatten();
        let (Some(folder), Some(draft)) = (folder, draft) else {
            let folder = scratch.path().join("fetched");
            fs::create_dir(&folder).map_err(failure(&folder))?;
            fill(&scratch, &folder)?;
            self.scratches.borrow_mut().push(scratch);
            return Ok(folder);
        };
        remove_old_drafts(&cache);
        fill(&scratch, draft.path())?;
        match fs::rename(&draft, &folder) {
            // Another command may have been quicker.
            Err(error) if !folder.is_dir() => Err(failure(&folder)(error)),
            _ => Ok(folder),
        }
    }

    /// The package folder for a version, a tag, a `.tgz` or a folder. Only one that `is_to_run` is whole.
    pub fn release(&self, target: &str, is_to_run: bool) -> Result<PathBuf> {
        let path = Path::new(target);
        let is_version_or_tag = regex!(r"^[A-Za-z0-9][\w.-]*$").is_match(target) && !paths::is_archive(path);
        if path.is_dir() || !(path.is_file() || is_version_or_tag) {
            return Ok(path.to_owned());
        }
        let version = target.strip_prefix("v2").map_or(target.into(), |rest| format!("2{rest}"));
        let package = if path.is_file() { target.to_owned() } else { format!("openclaw@{version}") };
        // A release that was learnt is known by its folder.
        let is_whole_in_cache =
            || name_of(&package).is_ok_and(|name| name.is_some_and(|it| cache_folder().join(it).is_dir()));
        if is_to_run || is_whole_in_cache() {
            return self.package(&package);
        }
        let name = is_exact(&version).then(|| format!("release-{version}")).filter(|_| !path.is_file());
        let unpack = |scratch: &Scratch, folder: &Path| {
            let archive = if path.is_file() { path.to_owned() } else { scratch.pack(&package)? };
            unpack_release(&archive, folder, scratch).map_err(failure(path))
        };
        Ok(self.kept(name, unpack)?.join("package"))
    }

    /// The folder for a name on npm, a `.tgz` or a folder. A package gets its dependencies.
    pub fn package(&self, spec: &str) -> Result<PathBuf> {
        let path = Environment::of_process().absolute(spec);
        if path.is_dir() {
            return Ok(path);
        }
        if !path.is_file()
            && (paths::is_archive(&path) || !regex!(r"^(@[\w.-]+/)?\w[\w.-]*(@[\w.+-]+)?$").is_match(spec))
        {
            return Err(
                Error::new(Code::Unreadable, "this is not a file, a folder or an npm package name").in_file(&path)
            );
        }
        let spec = if path.is_file() { paths::text(&path) } else { spec.to_owned() };
        let project = self.kept(name_of(&spec)?, |scratch, folder| scratch.install(folder, &spec).map(drop))?;
        Ok(project.join("node_modules").join(installed_name(&project).unwrap_or_default()))
    }
}

/// Those that a killed command has left. No fetch takes as long as a day.
fn remove_old_drafts(cache: &Path) {
    for entry in fs::read_dir(cache).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|meta| meta.modified()).ok().and_then(|time| time.elapsed().ok());
        if entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX) && age > Some(Duration::from_hours(24)) {
            drop(fs::remove_dir_all(entry.path()));
        }
    }
}

/// A tag or a range may mean another package tomorrow.
fn is_exact(version: &str) -> bool {
    regex!(r"^\d+\.\d+\.\d+").is_match(version)
}

/// The name of an installed package in the cache, unless it must be fetched each time.
fn name_of(spec: &str) -> Result<Option<String>> {
    let path = Path::new(spec);
    let hash = match spec.rsplit_once('@') {
        _ if path.is_file() => xxh3_64(&fs::read(path).map_err(failure(path))?),
        Some((_, version)) if is_exact(version) => xxh3_64(spec.as_bytes()),
        _ => return Ok(None),
    };
    Ok(Some(format!("package-{hash:016x}")))
}

/// Keeps the files that plugplan reads, and an empty one for each of those that it only looks for.
fn unpack_release(archive: &Path, folder: &Path, scratch: &Scratch) -> io::Result<()> {
    let is_read = regex!(
        r"^package/(package\.json|dist/build-info\.json|dist/plugin-sdk/.*\.js|(dist/)?extensions/[^/]+/[^/]+\.json)$"
    );
    let is_looked_for = regex!(
        r"^package/((dist/)?extensions/[^/]+/((dist|src)/)?[^/]+\.[cm]?[jt]s|(skills|dist/bundled|dist/extensions)/.*/(SKILL|HOOK)\.md)$"
    );
    let file = File::open(archive)?;
    let bar = ProgressBar::new(file.metadata()?.len()).with_style(style("Unpacking {bar:30} {bytes} of {total_bytes}"));
    let mut bytes = io::Read::take(flate2::read::GzDecoder::new(bar.wrap_read(file)), MAX_UNPACKED_BYTES);
    let result = tar::Archive::new(&mut bytes).entries()?.try_for_each(|entry| {
        if scratch.is_interrupted() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let mut entry = entry?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        // npm leaves links out too.
        if entry.header().entry_type().is_file() && (is_read.is_match(&name) || is_looked_for.is_match(&name)) {
            let is_unpacked = entry.unpack_in(folder)?;
            if is_unpacked && !is_read.is_match(&name) {
                File::create(folder.join(name))?;
            }
        }
        Ok(())
    });
    bar.finish_and_clear();
    result.and_then(|()| io::copy(&mut bytes, &mut io::sink())).and_then(|_| {
        // The checksum comes after the last entry, and has been read now.
        fs::metadata(folder.join("package/package.json")).map(drop)
    })
}
