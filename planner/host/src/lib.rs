//! What each host provides to the facade, and what the hosts' rules share.

pub mod dependencies;
pub mod scoped;
pub mod urgency;

use std::path::PathBuf;

use plugplan_codes::{Code, Error, Result};
use plugplan_options::Host;
use plugplan_protocol::*;

/// The questions that every host answers. Those that only one has are asked of its own type.
pub trait Hosted: Send + Sync {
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
}

pub fn no_such_request(host: Host) -> Error {
    Error::bad_request(format!("{host} has no such request"))
}

pub fn unknown_plugin(name: &str) -> Error {
    Error::new(Code::UnknownPlugin, format!("no admitted plugin goes by `{name}`"))
        .with_help("`plugplan why` with the same name says whether one is blocked, and lists near matches")
}
