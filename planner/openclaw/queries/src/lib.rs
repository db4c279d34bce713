//! One module for each request: it chooses decisions, has them explained, and shapes the answer.

mod allowlist;
mod boot;
mod check;
mod cost;
mod diff;
mod dropped;
mod fixes;
mod inquiry;
mod installation;
mod known_names;
mod last_start;
mod list;
mod outcome;
mod owners;
mod plan;
mod registers;
mod repair;
mod schemas;
mod secret_values;
mod subject;
mod tools;
mod uses;
mod why;

use std::path::{Path, PathBuf};

pub use allowlist::allowlist;
pub use check::add_fixes;
pub use diff::{DiffSide, diff_side, install_edits, place_causes};
use inquiry::Inquiry;
pub use installation::Installation;
use plugplan_codes::Result;
use plugplan_host::Hosted;
use plugplan_index::Cache;
use plugplan_openclaw_explain::rules_note;
use plugplan_openclaw_reader::Site;
use plugplan_openclaw_release::Fit;
use plugplan_options::Host;
use plugplan_protocol::*;
pub use repair::{repair, upgrade_steps};

pub fn site(installation: &Installation) -> &Site {
    &installation.site
}

impl Hosted for Installation {
    fn info(&self) -> HostInfo {
        let version = self.site.host.as_ref().map(|host| host.version.clone());
        let (rules, note) = (self.site.release.version(), rules_note(&self.site));
        let learnt = self.site.fit() == Fit::Learnt;
        let service = self.site.service.as_deref().map(plugplan_text::paths::text);
        HostInfo { name: Host::OpenClaw, version, rules: rules.to_owned(), learnt, note, service }
    }

    fn inputs(&self) -> Vec<PathBuf> {
        self.input_paths().into_iter().chain(self.code().inputs()).collect()
    }

    fn index(&self) -> IndexAnswer {
        // An index that is built to be frozen needs the code's index beside it.
        if matches!(self.options.cache, Cache::File(_)) {
            self.code();
        }
        let catalog = &self.catalog;
        IndexAnswer { opening: catalog.opening().clone(), plugins: catalog.len(), rejected: catalog.rejected().count() }
    }

    fn list(&self) -> ListAnswer {
        list::list(&Inquiry::new(self))
    }

    fn plan(&self, request: &PlanRequest) -> Result<PlanAnswer> {
        plan::plan(self, request)
    }

    fn why(&self, request: &WhyRequest) -> Result<WhyAnswer> {
        let answer = why::why(&Inquiry::new(self), request)?;
        let last_start = last_start(self)?.map(|start| last_start::about(start, answer.plugin_id.as_deref()));
        Ok(WhyAnswer { last_start, ..answer })
    }

    fn show(&self, name: &str) -> Result<ShowAnswer> {
        list::show(&Inquiry::new(self), name)
    }

    fn show_all(&self) -> Result<Vec<ShowAnswer>> {
        Ok(inquiry::for_each(self, &Vec::from_iter(self.plugins()), |inquiry, plugin| {
            list::show_plugin(inquiry, *plugin)
        }))
    }

    fn check(&self, request: &CheckRequest) -> Result<CheckAnswer> {
        check::check(self, request)
    }

    fn outcome(&self) -> Outcome {
        outcome::outcome(&Inquiry::new(self))
    }
}

/// Answers many requests, for less than each costs alone.
pub fn why_each(installation: &Installation, requests: &[WhyRequest]) -> Result<Vec<WhyAnswer>> {
    // This is made on first need, and threads would wait for each other to do that.
    installation.boot_faults();
    inquiry::for_each(installation, requests, |inquiry, request| why::why(inquiry, request)).into_iter().collect()
}

pub fn tools(installation: &Installation, request: &ToolsRequest) -> Result<ToolsAnswer> {
    tools::tools(&Inquiry::new(installation), request)
}

pub fn owners(installation: &Installation, request: &OwnersRequest) -> Result<OwnersAnswer> {
    owners::owners(&Inquiry::new(installation), request)
}

pub fn cost(installation: &Installation) -> Result<CostAnswer> {
    cost::cost(&Inquiry::new(installation))
}

/// How many plugins the outcome has, and the ids of those that start.
pub fn starting(installation: &Installation) -> (usize, Vec<String>) {
    outcome::starting(&Inquiry::new(installation))
}

pub fn outcome_digest(installation: &Installation) -> u64 {
    outcome::digest(&Inquiry::new(installation))
}

pub fn is_config_file(installation: &Installation, path: &Path) -> bool {
    installation.config.documents.iter().any(|document| document.path == path)
}

/// The ids that the gateway's log should list after a start, and what the text of `log` says.
pub fn planned_and_logged<'a>(installation: &'a Installation, log: &str) -> Result<(Vec<&'a str>, LastStart)> {
    Ok((plan::imported_at_startup(&Inquiry::new(installation)), last_start::in_text(installation, log)?))
}

/// What the gateway's log says.
pub fn last_start(installation: &Installation) -> Result<Option<LastStart>> {
    Ok(last_start::logged(installation)?.map(|start| last_start::explained(installation, &start)))
}
