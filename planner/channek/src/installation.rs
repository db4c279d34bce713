//! One Channek installation, seen from one channel or from none: which plugins can be used, and why not.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use nodejs_semver::{Range, Version};
use plugplan_channek_reader::{
    Candidate, Catalog, Discovery, Examined, MANIFEST_FILE, RULES, Site, State, examine, validate,
};
use plugplan_codes::{Code, Error, Result};
use plugplan_files::Environment;
use plugplan_host::dependencies::Dependencies;
use plugplan_index::Probe;
use plugplan_options::Options;
use plugplan_scoped::Scope;
use plugplan_text::paths;

/// The app's version is in no documented file.
const VERSION_VARIABLE: &str = "PLUGPLAN_CHANNEK_VERSION";

/// A Channek installation as it was when opened.
pub struct Installation {
    pub(super) options: Options,
    pub(super) environment: Environment,
    pub(super) site: Site,
    pub(super) state: State,
    pub(super) catalog: Catalog,
    pub(super) app_version: Version,
    resolution: OnceLock<Resolution>,
    pub(super) activation: OnceLock<Activation>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Usable,
    Rejected,
    Incompatible,
    Disabled,
    /// Because of the dependency with this number in the manifest.
    Unresolved(usize, Unmet),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Unmet {
    Missing,
    Disabled,
    OutOfRange,
    Cycle,
    /// It is itself incompatible or unresolved.
    Unusable,
}

/// What the states of all plugins rest on.
pub(super) struct Activation {
    /// The reasons of the plugins in the startup plan, by number.
    pub at_startup: HashMap<u32, u64>,
    /// The plugins that a usable one with code needs.
    pub needed: HashSet<u32>,
}

pub(super) struct Resolution {
    pub graph: Dependencies,
    /// For each candidate.
    pub verdicts: Vec<Verdict>,
}

impl Installation {
    /// Finds the installation, checks its index against the files and rebuilds what changed.
    pub fn open(options: &Options) -> Result<Self> {
        let environment = options.environment();
        let app_version =
            validate::version(environment.filled(VERSION_VARIABLE).unwrap_or(RULES)).ok_or_else(|| {
                Error::bad_request(format!("{VERSION_VARIABLE} must be a whole version, such as {RULES}"))
            })?;
        let site = Site::locate(options, &environment)?;
        let state = State::read(&site, options, &environment)?;
        let catalog = Catalog::open(&Discovery::new(&site, &state), options, &environment)?;
        let (resolution, activation) = Default::default();
        Ok(Self { options: options.clone(), environment, site, state, catalog, app_version, resolution, activation })
    }

    /// The variables and working folder that it was opened with.
    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// The home folder of the app's user.
    pub fn home(&self) -> &Path {
        &self.site.home
    }

    /// The folder of the channel from which it is seen, if any.
    pub fn channel(&self) -> Option<&Path> {
        self.site.channel.as_deref()
    }

    pub(super) fn named_version(&self) -> Option<&str> {
        self.environment.filled(VERSION_VARIABLE)
    }

    pub(super) fn is_enabled(&self, plugin: Candidate<'_>) -> bool {
        let by_default = plugin.scope() != Scope::User || self.site.channel.is_none();
        self.state.switches.get(plugin.id()).map_or(by_default, |switch| switch.enabled)
    }

    pub(super) fn verdict(&self, plugin: Candidate<'_>) -> Verdict {
        self.resolution().verdicts[plugin.number as usize]
    }

    pub(super) fn resolution(&self) -> &Resolution {
        self.resolution.get_or_init(|| self.resolve_dependencies())
    }

    fn resolve_dependencies(&self) -> Resolution {
        let catalog = &self.catalog;
        let edges = catalog.plugins().flat_map(|plugin| {
            needs(plugin).filter_map(move |(id, _)| Some((plugin.number, catalog.plugin(id)?.number)))
        });
        let graph = Dependencies::new(catalog.candidates().len(), edges);
        let mut fits_app = HashMap::default();
        let own = catalog.candidates().map(|candidate| {
            let Some(summary) = candidate.manifest().filter(|_| candidate.is_admitted()) else {
                return Verdict::Rejected;
            };
            let least = summary.min_app_version.as_str();
            match *fits_app
                .entry(least)
                .or_insert_with(|| Version::parse(least).is_ok_and(|least| least <= self.app_version))
            {
                false => Verdict::Incompatible,
                true if self.is_enabled(candidate) => Verdict::Usable,
                true => Verdict::Disabled,
            }
        });
        let mut verdicts: Vec<_> = own.collect();
        let dependents = catalog.plugins().filter(|plugin| needs(*plugin).next().is_some());
        for number in graph.needs_first(dependents.map(|plugin| plugin.number)) {
            let unmet = |(id, range): (&str, &str)| {
                let Some(needed) = catalog.plugin(id) else { return Some(Unmet::Missing) };
                match verdicts[needed.number as usize] {
                    Verdict::Disabled => Some(Unmet::Disabled),
                    _ if !satisfies(needed, range) => Some(Unmet::OutOfRange),
                    _ if graph.is_in_cycle(number) && graph.is_in_cycle(needed.number) => Some(Unmet::Cycle),
                    Verdict::Usable => None,
                    _ => Some(Unmet::Unusable),
                }
            };
            let mut all = needs(catalog.candidate(number)).enumerate();
            let unresolved = all.find_map(|(at, needed)| Some(Verdict::Unresolved(at, unmet(needed)?)));
            if let (Some(unresolved), verdict @ Verdict::Usable) = (unresolved, &mut verdicts[number as usize]) {
                *verdict = unresolved;
            }
        }
        Resolution { graph, verdicts }
    }

    /// The whole manifest, of which the index keeps a summary. It is validated again, as it may have changed since.
    pub(super) fn reread(&self, plugin: Candidate<'_>) -> Result<Examined> {
        let mut probe = Probe::new(&self.options.files, plugin.path());
        let examined = examine(plugin.path(), plugin.real(), plugin.scope() == Scope::Builtin, &mut probe);
        examined.ok().filter(|examined| examined.rejections.is_empty()).ok_or_else(|| {
            let message = "the manifest is no longer valid, and has changed since it was indexed";
            Error::new(Code::ManifestChanged, message).in_file(plugin.path().join(MANIFEST_FILE))
        })
    }

    /// The absolute path that a setting or manifest spells, perhaps with `~`. `None` for a relative one.
    pub(super) fn absolute(&self, path: &str) -> Option<PathBuf> {
        match path.strip_prefix("~/") {
            Some(rest) => Some(paths::resolve(&self.site.home, rest)),
            None => Path::new(path).is_absolute().then(|| paths::resolve(Path::new(""), path)),
        }
    }
}

/// The ids and ranges of the plugin's dependencies.
pub(super) fn needs(plugin: Candidate<'_>) -> impl Iterator<Item = (&str, &str)> {
    let dependencies = plugin.manifest().into_iter().flat_map(|summary| summary.dependencies.iter());
    dependencies.map(|needed| (needed.0.as_str(), needed.1.as_str()))
}

pub(super) fn version(plugin: Candidate<'_>) -> &str {
    plugin.manifest().map_or("", |summary| &summary.version)
}

pub(super) fn satisfies(plugin: Candidate<'_>, range: &str) -> bool {
    Range::parse(range)
        .ok()
        .zip(Version::parse(version(plugin)).ok())
        .is_some_and(|(range, version)| range.satisfies(&version))
}

/// With no list, trust is not in question.
pub(super) fn is_trusted(plugin: Candidate<'_>, trusted: Option<&[String]>) -> bool {
    plugin.scope() == Scope::Builtin || trusted.is_none_or(|trusted| trusted.iter().any(|id| id == plugin.id()))
}
