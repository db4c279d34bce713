//! What each host provides to the facade.

use std::path::{Path, PathBuf};

use plugplan_registry::ConfigEdit;

use crate::protocol::*;
use crate::{Code, Diagnostic, Error, Host, Level, Result, Topic};

/// What the files say of an installation, as far as `status` needs it.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Health {
    pub boots: bool,
    pub unchecked: Vec<Unchecked>,
    pub findings: Vec<Diagnostic>,
    /// How many plugins the outcome has.
    pub plugins: usize,
    pub starts: Vec<String>,
}

impl Health {
    pub fn new(checked: CheckAnswer, plugins: usize, starts: Vec<String>) -> Self {
        let mut findings = checked.findings;
        // There can be thousands of these, and none explains a line of the log.
        findings.retain(|finding| finding.level != Level::Note || finding.code.topic() != Topic::Manifests);
        Self { boots: checked.boots, unchecked: checked.unchecked, findings, plugins, starts }
    }
}

/// An installation of some host. A method with a default is one that only some hosts have a use for.
pub(crate) trait Hosted: Send + Sync {
    fn info(&self) -> HostInfo;
    /// Every path whose change could change an answer. Some do not exist.
    fn inputs(&self) -> Vec<PathBuf>;
    fn index(&self) -> IndexAnswer;
    fn list(&self) -> ListAnswer;
    fn plan(&self, request: &PlanRequest) -> Result<PlanAnswer>;
    fn why(&self, request: &WhyRequest) -> Result<WhyAnswer>;
    fn show(&self, name: &str) -> Result<ShowAnswer>;
    /// `show` for every admitted plugin.
    fn show_all(&self) -> Result<Vec<ShowAnswer>>;
    fn check(&self, request: &CheckRequest) -> Result<CheckAnswer>;
    fn outcome(&self) -> Outcome;

    fn health(&self) -> Result<Health> {
        let plugins = self.outcome().plugins;
        let starts = plugins.iter().filter(|it| it.state == State::Starts).map(|it| it.id.clone()).collect();
        Ok(Health::new(self.check(&CheckRequest::default())?, plugins.len(), starts))
    }

    /// What `check` finds in the code of the plugins.
    fn code_findings(&self) -> Vec<Diagnostic> {
        Vec::new()
    }

    fn outcome_digest(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(&self.outcome()).unwrap_or_default())
    }

    fn why_each(&self, requests: &[WhyRequest]) -> Result<Vec<WhyAnswer>> {
        requests.iter().map(|request| self.why(request)).collect()
    }

    fn tools(&self, _: &ToolsRequest) -> Result<ToolsAnswer> {
        Err(no_such_request(self.info().name))
    }

    fn owners(&self, _: &OwnersRequest) -> Result<OwnersAnswer> {
        Err(no_such_request(self.info().name))
    }

    fn allowlist(&self, _: &AllowlistRequest) -> Result<AllowlistAnswer> {
        Err(no_such_request(self.info().name))
    }

    fn cost(&self) -> Result<CostAnswer> {
        Err(no_such_request(self.info().name))
    }

    /// What the host's own log says.
    fn last_start(&self) -> Result<Option<LastStart>> {
        Ok(None)
    }

    /// The faults for which the host would refuse to start.
    fn boot_faults(&self) -> &[Diagnostic] {
        &[]
    }

    /// The faults with which the host starts, and loads no plugin.
    fn discovery_failures(&self) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// The config file, for a host that has one which tells its installations apart.
    fn config_file(&self) -> Option<&Path> {
        None
    }

    /// Whether that file is missing, so that the defaults apply.
    fn lacks_config_file(&self) -> bool {
        false
    }

    /// Whether the file is part of the config though no option names it.
    fn is_config_file(&self, _: &Path) -> bool {
        false
    }

    /// The ids that the host's log should list after a start, and what the text of `log` says.
    fn planned_and_logged(&self, _log: &str) -> Result<(Vec<&str>, LastStart)> {
        Err(Error::bad_request("only OpenClaw's gateway writes a boot log"))
    }

    /// Gives the causes of a diff their places. This installation is the side that comes after.
    fn place_causes(&self, _: &mut DiffAnswer) {}

    /// What the config uses and no plugin serves.
    fn unmet_uses(&self) -> Vec<Loss> {
        Vec::new()
    }

    /// The host's own tools, and whether an agent gets each.
    fn core_tools(&self) -> Vec<(&'static str, bool)> {
        Vec::new()
    }

    /// What the host's installer does to the config for the plugins in `folders`, which are among the roots.
    fn install_edits(&self, _folders: &[PathBuf]) -> Result<Vec<ConfigEdit>> {
        Ok(Vec::new())
    }
}

pub(crate) fn no_such_request(host: Host) -> Error {
    Error::bad_request(format!("{host} has no such request"))
}

pub(crate) fn unknown_plugin(name: &str) -> Error {
    Error::new(Code::UnknownPlugin, format!("no admitted plugin goes by `{name}`"))
        .with_help("`plugplan why` with the same name says whether one is blocked, and lists near matches")
}
