//! The index that all hosts share: how it is opened, checked for freshness and rebuilt.
//!
//! A host describes its discovery as a [`Source`]. Each plugin folder becomes a *unit*, stored with the stamps of the
//! files it was read from. The host's *tables* say which units are admitted, and who declares what.

mod archive;
mod eviction;
pub mod parallel;
mod postings;
mod probe;
mod scan;
mod store;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use archive::{FORMAT, Loadable, Stored, owned};
use archive::{Provenance, Sealed, Unusable};
use plugplan_files::own_folder::{OwnFolder, is_root_visiting};
use plugplan_files::{Environment, Files, current_user, is_absent, open_without_waiting};
use plugplan_text::paths;
pub use postings::{ArchivedPosting, ArchivedPostings, Postings, PostingsBuilder};
pub use probe::{ArchivedStamps, Outdated, Probe, Stamps};
use rkyv::Archived;
pub use scan::{Job, Scan};
use serde::Serialize;

const PARALLEL_FROM_STAMPS: usize = 200;

/// Where the index is kept.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Cache {
    /// In the user's cache folder.
    #[default]
    User,
    /// In this file.
    File(PathBuf),
    /// In this file, which is trusted without a look at the plugin folders and is never written.
    Frozen(PathBuf),
    /// Nowhere: each open scans everything.
    Off,
}

/// Told how many folders have been examined, and how many there are. Called from several threads.
pub type Progress = Arc<dyn Fn(usize, usize) + Send + Sync>;

/// How to open an index.
#[derive(Clone, Copy)]
pub struct OpenOptions<'a> {
    pub cache: &'a Cache,
    /// Locates the cache folder, and a relative file.
    pub environment: &'a Environment,
    pub files: &'a Files,
    /// What is built is not stored.
    pub is_read_only: bool,
    pub progress: Option<&'a Progress>,
}

/// Why a file that the user named cannot be used as the index.
#[derive(Debug)]
pub struct Refusal {
    pub file: PathBuf,
    pub message: String,
    pub help: &'static str,
}

/// How one host finds its plugins.
pub trait Source {
    /// The host's name in lower case, with which the file's name begins.
    const HOST: &'static str;
    /// What examining one folder yields.
    type Unit: Stored;
    type Tables: Stored;
    type Error: From<Refusal>;

    /// The roots and versions that tell this installation from others. Nothing is reused across keys.
    fn key(&self) -> String;

    /// Further settings that steer discovery. When they change, discovery runs again but units are reused.
    fn inputs(&self) -> String {
        String::new()
    }

    fn discover(&self, scan: &mut Scan<'_, Self::Unit>) -> Result<Self::Tables, Self::Error>;

    /// An input that no stamp of the scan covers, if it has changed.
    fn changed(&self, _tables: &Archived<Self::Tables>) -> Result<Option<PathBuf>, Self::Error> {
        Ok(None)
    }

    /// Whether every position that the tables hold is in range. Readers index by them without a check.
    fn is_coherent(tables: &Archived<Self::Tables>, units: usize) -> bool;
}

/// Why the index had to be built.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "code", content = "paths", rename_all = "kebab-case")]
pub enum Staleness {
    Missing,
    Damaged,
    /// It was made by another release, by another user or for other roots.
    Foreign,
    /// The config names other plugin folders than before.
    Settings,
    Changed(Vec<String>),
    /// These files were saved too close to the last build for their stamps to be trusted.
    Recent(Vec<String>),
}

/// What opening an index took.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Opening {
    pub path: Option<String>,
    pub bytes: usize,
    /// `None` if the index was used as it was.
    pub stale: Option<Staleness>,
    /// How many folders were read.
    pub examined: usize,
    /// How many folders were taken from the index.
    pub reused: usize,
    /// Why the new index could not be stored. The answers are right all the same.
    pub unsaved: Option<String>,
}

/// An immutable snapshot of one installation's plugins. Cloning it is cheap.
pub struct Index<U, T> {
    sealed: Arc<Sealed<U, T>>,
    opening: Opening,
}

impl<U, T> Clone for Index<U, T> {
    fn clone(&self) -> Self {
        Self { sealed: Arc::clone(&self.sealed), opening: self.opening.clone() }
    }
}

impl<U: Stored, T: Stored> Index<U, T> {
    /// Opens the stored index, checks every input, and rebuilds what changed.
    pub fn open<S: Source<Unit = U, Tables = T>>(source: &S, options: OpenOptions<'_>) -> Result<Self, S::Error> {
        let environment = options.environment;
        match options.cache {
            Cache::User => Self::open_cached(source, &OwnFolder::Cache.path(environment), options),
            Cache::File(path) => Self::open_file(source, &environment.absolute(path), options),
            Cache::Frozen(path) => Self::open_frozen(source, &environment.absolute(path), options),
            Cache::Off => Self::build(source, options.progress, options.files, Staleness::Missing, Vec::new()),
        }
    }

    fn open_cached<S: Source<Unit = U, Tables = T>>(
        source: &S,
        folder: &Path,
        options: OpenOptions<'_>,
    ) -> Result<Self, S::Error> {
        let path = store::user_file(folder, S::HOST, &Self::key(source));
        if is_root_visiting(folder) {
            let mut index = Self::build(source, options.progress, options.files, Staleness::Missing, Vec::new())?;
            index.opening.path = Some(paths::text(&path));
            index.opening.unsaved = Some("root keeps no index in another user's folder".to_owned());
            return Ok(index);
        }
        let index = Self::open_file(source, &path, options)?;
        // Only a new file makes the folder grow.
        if index.opening.stale == Some(Staleness::Missing) {
            eviction::evict(folder);
        }
        Ok(index)
    }

    fn open_file<S: Source<Unit = U, Tables = T>>(
        source: &S,
        path: &Path,
        options: OpenOptions<'_>,
    ) -> Result<Self, S::Error> {
        let key = Self::key(source);
        let stored = match Self::read::<S>(path) {
            Ok(sealed) if sealed.provenance().key == key && sealed.provenance().user_is_current() => Ok(sealed),
            Ok(_) | Err(Unusable::OtherFormat(_)) => Err(Staleness::Foreign),
            Err(Unusable::Unreadable(error)) if is_absent(&error) => Err(Staleness::Missing),
            Err(_) => Err(Staleness::Damaged),
        };
        let private = *options.cache == Cache::User;
        if !private && stored.is_err() && store::is_foreign(path) {
            let message = "this is not a plugplan index, so it was left as it is".to_owned();
            let help = "pass another file to --index, or delete this one";
            return Err(Refusal { file: path.to_owned(), message, help }.into());
        }
        let mut index = match stored {
            Ok(sealed) => Self::of(sealed).refreshed(source, options)?,
            Err(stale) => Self::build(source, options.progress, options.files, stale, Vec::new())?,
        };
        if index.opening.stale.is_some() && !options.is_read_only && !options.files.pretends_anything() {
            let published = store::publish(path, index.sealed.bytes(), private);
            index.opening.unsaved = published.err().map(|error| error.to_string());
        }
        index.opening.path = Some(paths::text(path));
        Ok(index)
    }

    /// The index as it would be for `source` and with `files` in place. The other units are taken on trust.
    pub fn what_if<S: Source<Unit = U, Tables = T>>(&self, source: &S, files: &Files) -> Result<Self, S::Error> {
        let same_key = self.sealed.provenance().key == Self::key(source);
        let kept = (0..self.sealed.unit_count())
            .filter(|&unit| same_key && !files.pretends_in(self.sealed.stamps(unit).base()))
            .map(|unit| (self.sealed.job(unit), self.sealed.unit_bytes(unit)));
        Self::build(source, None, files, Staleness::Settings, kept.collect())
    }

    /// Whether `source` looks in the very places that this index was built from.
    pub fn is_for<S: Source<Unit = U, Tables = T>>(&self, source: &S) -> bool {
        self.sealed.provenance().key == Self::key(source) && self.sealed.provenance().inputs == source.inputs()
    }

    fn key<S: Source<Unit = U, Tables = T>>(source: &S) -> String {
        format!("{} for plugplan {}\n{}", S::HOST, env!("CARGO_PKG_VERSION"), source.key())
    }

    fn of(sealed: Sealed<U, T>) -> Self {
        let opening = Opening { bytes: sealed.bytes().len(), reused: sealed.unit_count(), ..Opening::default() };
        Self { sealed: Arc::new(sealed), opening }
    }

    fn read<S: Source<Unit = U, Tables = T>>(path: &Path) -> Result<Sealed<U, T>, Unusable> {
        let sealed = Sealed::read(&open_without_waiting(path).map_err(Unusable::Unreadable)?)?;
        if S::is_coherent(sealed.tables(), sealed.unit_count()) { Ok(sealed) } else { Err(Unusable::Damaged) }
    }

    fn open_frozen<S: Source<Unit = U, Tables = T>>(
        source: &S,
        path: &Path,
        options: OpenOptions<'_>,
    ) -> Result<Self, S::Error> {
        let help = "build it again with `plugplan index --index FILE`";
        let refuse = |message| S::Error::from(Refusal { file: path.to_owned(), message, help });
        let sealed = Self::read::<S>(path).map_err(|unusable| match unusable {
            Unusable::Unreadable(error) => refuse(format!("cannot read the frozen index: {error}")),
            Unusable::OtherFormat(found) => refuse(format!("the frozen index has format {found}, not {FORMAT}")),
            Unusable::Damaged => refuse("the frozen index is damaged".to_owned()),
        })?;
        let built_for = format!("{}\n{}", sealed.provenance().key, sealed.provenance().inputs);
        let wanted = format!("{}\n{}", Self::key(source), source.inputs());
        if built_for != wanted {
            let lines = |text| str::lines(text).chain(["nothing more"]);
            let (then, now) = lines(&built_for).zip(lines(&wanted)).find(|(then, now)| then != now).unwrap_or_default();
            return Err(refuse(format!("the frozen index is for another installation: it has {then}; here is {now}")));
        }
        let mut index = Self::of(sealed);
        index.opening.path = Some(paths::text(path));
        if options.files.pretends_anything() { index.what_if(source, options.files) } else { Ok(index) }
    }

    fn refreshed<S: Source<Unit = U, Tables = T>>(
        self,
        source: &S,
        options: OpenOptions<'_>,
    ) -> Result<Self, S::Error> {
        let sealed = &self.sealed;
        // A few plugins can have thousands of files of code between them.
        let stamp_count: usize = (0..sealed.unit_count()).map(|unit| sealed.stamps(unit).count()).sum();
        let threshold = (PARALLEL_FROM_STAMPS * sealed.unit_count() / stamp_count.max(1)).max(2);
        // What was looked at outside the units takes longest, so it comes first.
        let stamps_of = |at| if at == 0 { &sealed.provenance().stamps } else { sealed.stamps(at - 1) };
        let outdated = parallel::map(sealed.unit_count() + 1, threshold, |at| stamps_of(at).outdated());
        let (mut changed, mut recent) = (Vec::from_iter(source.changed(sealed.tables())?), Vec::new());
        let (outer, outdated_units) = outdated.split_at(1);
        for outdated in outdated_units.iter().chain(outer).flatten() {
            match outdated {
                Outdated::Changed(path) => changed.push(path.clone()),
                Outdated::Recent(path) => recent.push(path.clone()),
            }
        }
        let texts = |paths: Vec<PathBuf>| paths.iter().map(|path| paths::text(path)).collect();
        let stale = if !changed.is_empty() {
            Staleness::Changed(texts(changed))
        } else if sealed.provenance().inputs != source.inputs() || options.files.pretends_anything() {
            Staleness::Settings
        } else if !recent.is_empty() {
            Staleness::Recent(texts(recent))
        } else {
            return Ok(self);
        };
        let kept = (0..sealed.unit_count())
            .filter(|&unit| outdated_units[unit].is_none() && !options.files.pretends_in(sealed.stamps(unit).base()))
            .map(|unit| (sealed.job(unit), sealed.unit_bytes(unit)));
        Self::build(source, options.progress, options.files, stale, kept.collect())
    }

    fn build<S: Source<Unit = U, Tables = T>>(
        source: &S,
        progress: Option<&Progress>,
        files: &Files,
        stale: Staleness,
        reusable: Vec<(u64, archive::UnitBytes<'_, U>)>,
    ) -> Result<Self, S::Error> {
        let mut scan = Scan {
            probe: Probe::new(files, Path::new("")),
            units: Vec::with_capacity(reusable.len()),
            reusable: reusable.into_iter().collect(),
            numbers: Default::default(),
            examined: 0,
            progress,
        };
        let tables = source.discover(&mut scan)?;
        let (key, inputs, stamps) = (Self::key(source), source.inputs(), scan.probe.finish_without_repeats());
        let provenance = Provenance { key, inputs, user: current_user(), stamps };
        let mut index = Self::of(Sealed::build(provenance, &scan.units, tables));
        index.opening.stale = Some(stale);
        index.opening.examined = scan.examined;
        index.opening.reused -= scan.examined;
        Ok(index)
    }

    #[inline]
    pub fn tables(&self) -> &Archived<T> {
        self.sealed.tables()
    }

    #[inline]
    pub fn unit(&self, number: u32) -> &Archived<U> {
        self.sealed.unit(number as usize)
    }

    /// What the unit was read from.
    pub fn stamps(&self, number: u32) -> &ArchivedStamps {
        self.sealed.stamps(number as usize)
    }

    pub fn units(&self) -> impl Iterator<Item = &Archived<U>> {
        (0..self.sealed.unit_count()).map(|unit| self.sealed.unit(unit))
    }

    /// Of all its bytes, the stamps among them.
    pub fn checksum(&self) -> u64 {
        self.sealed.checksum()
    }

    pub fn opening(&self) -> &Opening {
        &self.opening
    }

    /// Every path whose change would make this index stale. Some do not exist.
    pub fn inputs(&self) -> impl Iterator<Item = PathBuf> {
        let of_units = (0..self.sealed.unit_count()).flat_map(|unit| self.sealed.stamps(unit).paths());
        self.sealed.provenance().stamps.paths().chain(of_units)
    }
}

impl archive::ArchivedProvenance {
    /// The ownership gate depends on who asks.
    fn user_is_current(&self) -> bool {
        self.user.as_ref().map(|user| user.to_native()) == current_user()
    }
}
