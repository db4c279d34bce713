//! One module for each request: it chooses decisions, has them explained, and shapes the answer.

mod allowlist;
mod boot;
mod check;
mod cost;
mod diff;
mod dropped;
mod fixes;
mod inquiry;
mod known_names;
mod last_start;
mod list;
mod log_secrets;
mod outcome;
mod owners;
mod plan;
mod registers;
mod subject;
mod tools;
mod uses;
mod why;

use std::path::{Path, PathBuf};

use plugplan_registry::ConfigEdit;
use plugplan_registry::openclaw::release::Fit;

use super::installation::Installation;
use crate::hosted::{Health, Hosted};
use crate::protocol::*;
use crate::{Cache, Diagnostic, Host, Result};
use inquiry::Inquiry;

impl Hosted for Installation {
    fn info(&self) -> HostInfo {
        let version = self.site.host.as_ref().map(|host| host.version.clone());
        let (release, rules) = (self.site.release, self.site.release.version());
        let note = version.as_deref().and_then(|version| match release.fit(version) {
            Fit::Exact => None,
            Fit::HostIsNewer => Some(format!(
                "OpenClaw {version} is planned with the rules of {rules} and the later changes that its docs describe"
            )),
            Fit::Approximate => {
                Some(format!("OpenClaw {version} is planned with the rules of {rules}, which may differ from its own"))
            }
        });
        let service = self.site.service.as_deref().map(plugplan_registry::paths::text);
        HostInfo { name: Host::OpenClaw, version, rules: rules.to_owned(), note, service }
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
        let last_start = self.last_start()?.map(|start| last_start::about(start, answer.plugin_id.as_deref()));
        Ok(WhyAnswer { last_start, ..answer })
    }

    fn why_each(&self, requests: &[WhyRequest]) -> Result<Vec<WhyAnswer>> {
        // This is made on first need, and threads would wait for each other to do that.
        self.boot_faults();
        inquiry::for_each(self, requests, |inquiry, request| why::why(inquiry, request)).into_iter().collect()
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

    fn health(&self) -> Result<Health> {
        Ok(self.kept("health", Some(self.code()), || {
            let (plugins, starts) = outcome::starting(&Inquiry::new(self));
            Health::new(check::of_installation(self), plugins, starts)
        }))
    }

    fn code_findings(&self) -> Vec<Diagnostic> {
        check::code::of_installation(&Inquiry::new(self))
    }

    fn outcome_digest(&self) -> u64 {
        self.kept("outcome digest", Some(self.code()), || outcome::digest(&Inquiry::new(self)))
    }

    fn tools(&self, request: &ToolsRequest) -> Result<ToolsAnswer> {
        tools::tools(&Inquiry::new(self), request)
    }

    fn owners(&self, request: &OwnersRequest) -> Result<OwnersAnswer> {
        owners::owners(&Inquiry::new(self), request)
    }

    fn allowlist(&self, request: &AllowlistRequest) -> Result<AllowlistAnswer> {
        allowlist::allowlist(self, request)
    }

    fn boot_faults(&self) -> &[Diagnostic] {
        self.boot_faults()
    }

    fn config_file(&self) -> Option<&Path> {
        Some(self.config_file())
    }

    fn lacks_config_file(&self) -> bool {
        !self.has_config_file()
    }

    fn is_config_file(&self, path: &Path) -> bool {
        self.config.documents.iter().any(|document| document.path == path)
    }

    fn planned_and_logged(&self, log: &str) -> Result<(Vec<&str>, LastStart)> {
        Ok((plan::imported_at_startup(&Inquiry::new(self)), last_start::in_text(self, log)?))
    }

    fn last_start(&self) -> Result<Option<LastStart>> {
        Ok(last_start::logged(self)?.map(|start| last_start::explained(self, &start)))
    }

    fn cost(&self) -> Result<CostAnswer> {
        cost::cost(&Inquiry::new(self))
    }

    fn place_causes(&self, answer: &mut DiffAnswer) {
        diff::place_causes(&Inquiry::new(self), answer);
    }

    fn unmet_uses(&self) -> Vec<Loss> {
        uses::unmet_uses(&Inquiry::new(self))
    }

    fn core_tools(&self) -> Vec<(&'static str, bool)> {
        uses::core_tools(&Inquiry::without_code(self))
    }

    fn install_edits(&self, folders: &[PathBuf]) -> Result<Vec<ConfigEdit>> {
        diff::install_edits(self, folders)
    }
}
