//! The facade: opens an installation of any host, and answers requests about it.

use std::any::Any;
use std::path::PathBuf;

use serde_json::Value;

use crate::openclaw::Installation;
use crate::protocol::{Answer, HostInfo, Outcome, Request, Response};
use crate::{Host, Options, Result, assert, channek, diff, fizz};

/// What each host provides to the facade.
pub(crate) trait Hosted: Any + Send + Sync {
    fn info(&self) -> HostInfo;
    fn answer(&self, request: &Request) -> Result<Answer>;
    fn outcome(&self) -> Result<Outcome>;
    /// The host's config, in a form that [`Options::config_value`] takes back. It may hold secrets.
    fn config(&self) -> Value;
    /// Every path whose change could change an answer. Some do not exist.
    fn inputs(&self) -> Vec<PathBuf>;

    fn outcome_digest(&self) -> Result<u64> {
        Ok(xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(&self.outcome()?).unwrap_or_default()))
    }
}

/// One installation as it was when opened. It never changes; [`Planner::refresh`] makes a new one.
pub struct Planner {
    options: Options,
    hosted: Box<dyn Hosted>,
}

fn open_host(host: Host, options: &Options) -> Result<Box<dyn Hosted>> {
    match host {
        Host::OpenClaw => Ok(Box::new(Installation::open(options)?)),
        Host::Fizz => fizz::open(options),
        Host::Channek => channek::open(options),
    }
}

/// The host whose plugins the options name; else OpenClaw; else whichever is installed.
fn open_any_host(options: &Options) -> Result<Box<dyn Hosted>> {
    let first = |is_fizz: fn(&Options) -> bool, is_channek: fn(&Options) -> bool| {
        is_fizz(options).then_some(Host::Fizz).or_else(|| is_channek(options).then_some(Host::Channek))
    };
    let chosen = options.host.or_else(|| first(fizz::is_named_by, channek::is_named_by));
    open_host(chosen.unwrap_or(Host::OpenClaw), options).or_else(|error| {
        let is_absent = error.code() == "host-not-found" && chosen.is_none() && options.host_dir.is_none();
        is_absent
            .then(|| first(fizz::is_installed, channek::is_installed))
            .flatten()
            .map_or(Err(error), |host| open_host(host, options))
    })
}

impl Planner {
    /// Finds the installation, checks its index against the files and rebuilds what changed.
    pub fn open(options: &Options) -> Result<Self> {
        let mut options = Options { environment: Some(options.environment()), ..options.clone() };
        let hosted = open_any_host(&options)?;
        options.host = Some(hosted.info().name);
        Ok(Self { options, hosted })
    }

    /// The same installation as it is now.
    pub fn refresh(&self) -> Result<Self> {
        Self::open(&self.options)
    }

    pub fn answer(&self, request: &Request) -> Result<Response> {
        let answer = match request {
            Request::Outcome => Answer::Outcome(self.outcome()?),
            Request::Diff(request) => Answer::Diff(diff::answer(self, request)?),
            Request::Assert(request) => Answer::Assert(assert::answer(self, request)?),
            request => self.hosted.answer(request)?,
        };
        Ok(Response { answer, host: self.host() })
    }

    pub fn host(&self) -> HostInfo {
        self.hosted.info()
    }

    /// The options that it was opened with, with the host and the environment filled in.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// What becomes of every plugin.
    pub fn outcome(&self) -> Result<Outcome> {
        self.hosted.outcome()
    }

    /// A number that changes when a plugin's version, state, reasons or tools do. It costs far less than the outcome.
    pub fn outcome_digest(&self) -> Result<u64> {
        self.hosted.outcome_digest()
    }

    /// Every path whose change could change an answer. Some do not exist.
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.hosted.inputs()
    }

    pub(crate) fn config(&self) -> Value {
        self.hosted.config()
    }

    /// The host's own installation type, if it is a `T`.
    pub(crate) fn installation<T: Hosted>(&self) -> Option<&T> {
        (&*self.hosted as &dyn Any).downcast_ref()
    }

    /// The plans that borrow from the index, if the host is OpenClaw.
    pub fn openclaw(&self) -> Option<&Installation> {
        self.installation()
    }
}
