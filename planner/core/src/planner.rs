//! Opens an installation of any host.

use std::path::{Path, PathBuf};

use plugplan_host::scoped::ScopedHost;
use plugplan_host::{Hosted, no_such_request};
use plugplan_openclaw as queries;
use plugplan_openclaw_release::Fit;
use plugplan_text::paths;

use crate::learn::learn_unasked;
use crate::named_host::named_host;
use crate::protocol::{Fix, HostInfo, MANIFEST_NAMES, Outcome, Repair, ShowAnswer, WhyAnswer, WhyRequest};
use crate::{Cache, Code, Diagnostic, Error, Host, Options, Result, channek, fizz, openclaw};

enum Installation {
    OpenClaw(Box<openclaw::Installation>),
    Fizz(Box<fizz::Installation>),
    Channek(Box<channek::Installation>),
}

impl Installation {
    fn open(host: Host, options: &Options) -> Result<Self> {
        Ok(match host {
            Host::OpenClaw => Self::OpenClaw(openclaw::Installation::open(options)?.into()),
            Host::Fizz => Self::Fizz(fizz::Installation::open(options)?.into()),
            Host::Channek => Self::Channek(channek::Installation::open(options)?.into()),
        })
    }

    /// The host whose plugins the options name; else OpenClaw; else whichever is installed.
    fn open_any(options: &Options) -> Result<Self> {
        if let Some(host) = options.host.or_else(|| named_host(options).filter(|host| *host != Host::OpenClaw)) {
            return Self::open(host, options);
        }
        let error = match Self::open(Host::OpenClaw, options) {
            Err(error) if error.code() == Code::HostNotFound && options.host_dir.is_none() => error,
            opened => return opened,
        };
        if plugplan_fizz_reader::Site::is_installed(options) {
            Self::open(Host::Fizz, options)
        } else if plugplan_channek_reader::Site::is_installed(options) {
            Self::open(Host::Channek, options)
        } else {
            Err(error)
        }
    }
}

/// One installation as it was when opened. It never changes; [`Planner::refresh`] makes a new one.
pub struct Planner {
    options: Options,
    installation: Installation,
    /// Why the config could not be read, and the same as a boot fault. An empty config then stands in for it.
    pub(crate) unreadable: Option<(Error, Diagnostic)>,
    /// Why the host's release could not be learnt.
    obstacle: Option<String>,
}

impl Planner {
    /// Finds the installation, checks its index against the files and rebuilds what changed.
    pub fn open(options: &Options) -> Result<Self> {
        let options = Options { environment: Some(options.environment()), ..options.clone() };
        let mut planner =
            Self { installation: Installation::open_any(&options)?, options, unreadable: None, obstacle: None };
        planner.options.host = Some(planner.host().name);
        let may_learn = planner.options.learn && !matches!(planner.options.cache, Cache::Frozen(_));
        let site = planner.openclaw().map(queries::site).filter(|site| site.learnt_file.is_some());
        if let Some(site) = site.filter(|site| may_learn && site.fit() != Fit::Learnt) {
            match learn_unasked(site, &planner.options) {
                Ok(()) => planner.installation = Installation::open(Host::OpenClaw, &planner.options)?,
                Err(problem) => planner.obstacle = Some(problem.to_string()),
            }
        }
        Ok(planner)
    }

    /// As [`Self::open`], but a config that the gateway cannot read either is no error yet. `check`, `status` and the
    /// startup plan then say that it will not start, and other questions give the error.
    pub fn open_for_verdict(options: &Options) -> Result<Self> {
        Self::open(options).or_else(|error| {
            let Some(fault) = error.as_boot_fault() else { return Err(error) };
            let empty = Options { config_value: Some(serde_json::json!({})), what_if: true, ..options.clone() };
            Ok(Self { options: options.clone(), unreadable: Some((error, fault)), ..Self::open(&empty)? })
        })
    }

    /// The same installation as it is now.
    pub fn refresh(&self) -> Result<Self> {
        Self::open(&self.options)
    }

    pub(crate) fn require_config(&self) -> Result<()> {
        self.unreadable.as_ref().map_or(Ok(()), |(error, _)| Err(error.clone()))
    }

    pub(crate) fn hosted(&self) -> &dyn Hosted {
        match &self.installation {
            Installation::OpenClaw(installation) => &**installation,
            Installation::Fizz(installation) => &**installation,
            Installation::Channek(installation) => &**installation,
        }
    }

    /// Which host this is, and whose rules apply.
    pub fn host(&self) -> HostInfo {
        let mut info = self.hosted().info();
        if let (Some(note), Some(obstacle)) = (&mut info.note, &self.obstacle) {
            *note += &format!(". It could not be learnt, as {obstacle}; `plugplan learn` tries again");
        }
        info
    }

    /// The options that it was opened with, with the host and the environment filled in.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// What becomes of every plugin.
    pub fn outcome(&self) -> Result<Outcome> {
        self.require_config()?;
        Ok(self.hosted().outcome())
    }

    /// A number that changes when a plugin's version, state, reasons or tools do in [`Self::outcome`]. It
    /// costs far less than that.
    pub fn outcome_digest(&self) -> Result<u64> {
        self.require_config()?;
        Ok(match self.openclaw() {
            Some(openclaw) => queries::outcome_digest(openclaw),
            None => xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(&self.outcome()?).unwrap_or_default()),
        })
    }

    /// Every path whose change could change an answer. Some do not exist.
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.hosted().inputs()
    }

    /// Answers many `why` requests, for less than each costs alone.
    pub fn why_each(&self, requests: &[WhyRequest]) -> Result<Vec<WhyAnswer>> {
        match self.openclaw() {
            Some(openclaw) => queries::why_each(openclaw, requests),
            None => requests.iter().map(|request| self.hosted().why(request)).collect(),
        }
    }

    /// Works out every round of fixes for an OpenClaw installation, and writes nothing. `accept` is asked about each fix
    /// that is not safe, with the finding that it ends.
    pub fn repair(&self, mut accept: impl FnMut(&Diagnostic, &Fix) -> bool) -> Result<Repair> {
        self.require_config()?;
        queries::repair(self.openclaw().ok_or_else(|| no_such_request(self.host().name))?, &mut accept)
    }

    /// Answers `show` for every admitted plugin.
    pub fn show_all(&self) -> Result<Vec<ShowAnswer>> {
        self.hosted().show_all()
    }

    /// The faults for which the host would refuse to start. Empty if it boots.
    pub fn boot_faults(&self) -> &[Diagnostic] {
        match &self.unreadable {
            Some((_, fault)) => std::slice::from_ref(fault),
            None => self.openclaw().map_or(&[], openclaw::Installation::boot_faults),
        }
    }

    /// The faults with which the host starts, and loads no plugin. Only Fizz has such.
    pub fn discovery_failures(&self) -> Vec<Diagnostic> {
        self.fizz().map(ScopedHost::failures).unwrap_or_default()
    }

    /// OpenClaw's config file, which tells the installation from the user's others even across upgrades.
    pub fn config_file(&self) -> Option<&Path> {
        self.openclaw().map(openclaw::Installation::config_file)
    }

    /// Whether that file is missing, so that the defaults apply.
    pub fn lacks_config_file(&self) -> bool {
        self.openclaw().is_some_and(|openclaw| !openclaw.has_config_file())
    }

    /// Whether a finding may show lines of this file: it is a manifest, and no config, which may hold secrets.
    pub fn may_quote(&self, file: &Path) -> bool {
        let named = [&self.options.config, &self.options.config_source, &self.options.settings];
        MANIFEST_NAMES.contains(&paths::name(file))
            && named.into_iter().flatten().all(|config| config.file_name() != file.file_name())
            && !self.openclaw().is_some_and(|openclaw| queries::is_config_file(openclaw, file))
    }

    /// The plans that borrow from the index, if the host is OpenClaw.
    pub fn openclaw(&self) -> Option<&openclaw::Installation> {
        if let Installation::OpenClaw(installation) = &self.installation { Some(installation) } else { None }
    }

    /// The installation itself, if the host is Fizz.
    pub fn fizz(&self) -> Option<&fizz::Installation> {
        if let Installation::Fizz(installation) = &self.installation { Some(installation) } else { None }
    }

    /// The installation itself, if the host is Channek.
    pub fn channek(&self) -> Option<&channek::Installation> {
        if let Installation::Channek(installation) = &self.installation { Some(installation) } else { None }
    }
}
