//! Learns a release of OpenClaw that is not built in, checks our rules against it, and keeps it in the cache folder.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use plugplan_files::own_folder::{create_private, is_root_visiting};
use plugplan_openclaw_learner::{Findings, Lesson, Trial, writable_by_others};
use plugplan_openclaw_reader::{HostPackage, Site, learnt};
use plugplan_openclaw_release::{Release, tables};
use plugplan_text::json::Lenient;
use plugplan_text::paths;
use serde_json::{Value, json};

use crate::{Cache, Code, Environment, Error, Files, Options, Planner, Result};

const SCRATCH_PREFIX: &str = "scratch-";
/// Each takes about half a megabyte.
const MAX_FILES_KEPT: usize = 20;

/// Learns the host of `options` now, even if that was done or has failed before. This runs the host's own code with
/// Node. It does nothing for a release that is built in.
pub fn learn(options: &Options) -> Result<()> {
    let site = Site::locate(&Options { rules: None, ..options.clone() }, options.environment())?;
    Attempt::of(&site, options).map_or(Ok(()), |attempt| attempt.make(true)).map_err(|problem| {
        Error::new(Code::NotLearnt, format!("cannot learn OpenClaw {}: {problem}", site.host_version()))
    })
}

/// The same for a host that has just been met. It gives the reason for a failure, be that an earlier one.
pub(crate) fn learn_unasked(site: &Site, options: &Options) -> io::Result<()> {
    Attempt::of(site, options).map_or(Ok(()), |attempt| attempt.make(false))
}

struct Attempt<'a> {
    host: &'a HostPackage,
    file: &'a Path,
    node: Option<PathBuf>,
    options: &'a Options,
}

impl<'a> Attempt<'a> {
    fn of(site: &'a Site, options: &'a Options) -> Option<Self> {
        let node = site.node(&options.environment(), &options.files);
        Some(Self { host: site.host.as_ref()?, file: site.learnt_file.as_deref()?, node, options })
    }

    fn make(&self, is_asked_for: bool) -> io::Result<()> {
        let folder = paths::parent(self.file);
        let node = self.node.as_deref().ok_or_else(|| io::Error::other("there is no `node` on the PATH"))?;
        if is_root_visiting(folder) {
            return Err(io::Error::other("root does not write in another user's cache folder"));
        }
        create_private(folder)?;
        // Whoever gets the lock second finds the work done. The system releases it if a process is killed.
        let lock = File::create(folder.join("lock"))?;
        lock.lock()?;
        // A failure is tried again only with another Node.
        let (failure_file, tried_with) = (self.file.with_extension("failed"), format!("{:?}\n", identity_of(node)));
        if !is_asked_for {
            if learnt::load(self.file).is_some() {
                return Ok(());
            }
            if let Some(problem) = fs::read_to_string(&failure_file).unwrap_or_default().strip_prefix(&tried_with) {
                return Err(io::Error::other(problem));
            }
        }
        tidy(folder);
        let outcome = match (!is_asked_for).then(|| writable_by_others(node, &self.host.folder)).flatten() {
            Some(path) => Err(io::Error::other(format!("another user can change {}", path.display()))),
            None => self.run(node, folder),
        };
        outcome.inspect_err(|problem| drop(publish(&failure_file, format!("{tried_with}{problem}").as_bytes())))
    }

    fn run(&self, node: &Path, folder: &Path) -> io::Result<()> {
        self.options.on_learning.iter().for_each(|tell| tell(&self.host.version));
        let removed_at_end = tempfile::TempDir::with_prefix_in(SCRATCH_PREFIX, folder)?;
        let scratch = &Files::default().real(removed_at_end.path())?;
        let HostPackage { folder: package, version } = self.host;
        let nearest = Release::for_host(version).map_err(io::Error::other)?;
        let findings = Lesson { node, package, version, nearest, scratch }.run()?;
        let sealed = |disagreements: &[&str]| {
            let Findings { tables, not_learnt, new_checks, .. } = &findings;
            let mut tables = tables.clone();
            tables["release"] = json!(version);
            tables["learning"] = json!({
                "mark": paths::name(scratch),
                "nearest": nearest.version(),
                "notLearnt": not_learnt,
                "newChecks": new_checks,
                "disagreements": disagreements,
            });
            tables::compile(&[tables]).map(|archive| learnt::sealed(&archive))
        };

        // The trials find the new rules in a cache folder of their own, so that no other command sees them unchecked.
        let cache = ("PLUGPLAN_CACHE_DIR".to_owned(), paths::text(scratch));
        let draft = learnt::file_for(self.host, &Environment::new([cache.clone()], scratch), &Files::default());
        create_private(paths::parent(&draft)).and_then(|()| fs::write(&draft, sealed(&[])?))?;
        let agrees = |trial: &Trial| {
            let environment = Environment::new(trial.variables.clone().into_iter().chain([cache.clone()]), scratch);
            let host_dir = Some(package.clone());
            let options = Options { host_dir, environment: Some(environment), cache: Cache::Off, ..Options::default() };
            Planner::open(&options)
                .is_ok_and(|planner| own_ids(&planner, &findings.requests) == sorted(trial.ids.clone()))
        };
        let differing = findings.installations.iter().filter(|trial| !agrees(trial));
        publish(self.file, &sealed(&Vec::from_iter(differing.map(|trial| trial.name.as_str())))?)
    }
}

/// Our answers in the form of [`Trial::ids`].
fn own_ids(planner: &Planner, requests: &[Value]) -> Option<Vec<Vec<String>>> {
    let ids = |request: &Value| {
        let response = serde_json::from_value(request.clone()).ok().and_then(|request| planner.answer(&request).ok());
        let answer = serde_json::to_value(response).unwrap_or_default();
        let enabled = answer["plugins"].items().iter().filter(|plugin| plugin["enabled"] == true);
        answer["pluginIds"].texts().chain(enabled.filter_map(|plugin| plugin["id"].text())).map(str::to_owned).collect()
    };
    sorted(planner.boot_faults().is_empty().then(|| requests.iter().map(ids).collect()))
}

fn sorted(mut lists: Option<Vec<Vec<String>>>) -> Option<Vec<Vec<String>>> {
    lists.iter_mut().flatten().for_each(|ids| ids.sort());
    lists
}

fn identity_of(program: &Path) -> Option<(PathBuf, u64)> {
    Some((program.canonicalize().ok()?, program.metadata().ok()?.len()))
}

/// By rename, so that a kill leaves the old file or the new one.
fn publish(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::with_prefix_in(SCRATCH_PREFIX, paths::parent(file))?;
    draft.write_all(bytes)?;
    Ok(draft.persist(file).map(drop)?)
}

/// Removes what killed runs have left, and the oldest releases. The caller holds the lock.
fn tidy(folder: &Path) {
    let mut entries = Vec::from_iter(fs::read_dir(folder).into_iter().flatten().flatten());
    entries.retain(|entry| entry.file_name() != "lock");
    entries.sort_by_cached_key(|entry| std::cmp::Reverse(entry.metadata().and_then(|meta| meta.modified()).ok()));
    for (rank, entry) in entries.iter().enumerate() {
        if rank >= MAX_FILES_KEPT || entry.file_name().to_string_lossy().starts_with(SCRATCH_PREFIX) {
            drop(fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path())));
        }
    }
}
