use std::process::ExitCode;

use plugplan_planner::protocol::Unchecked;
use plugplan_planner::{Code, Host, Options, ask};
use serde::Serialize;

use crate::findings::render_unchecked;
use crate::page::plain;
use crate::run::{Run, Status};

#[derive(clap::Args)]
#[command(
    after_help = "Other commands do this when they first meet a release, unless --no-learn is given.\n\nExample:\n  plugplan learn"
)]
pub struct Args {}

#[derive(Serialize)]
struct Answer {
    unchecked: Vec<Unchecked>,
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let options = Options { host: Some(Host::OpenClaw), rules: None, learn: false, ..run.options()? };
        plugplan_planner::learn(&options)?;
        // What was learnt does not depend on the config, which may be broken.
        let planner = run.open_with(Options { config_value: Some(serde_json::json!({})), what_if: true, ..options })?;
        let mut unchecked = planner.ask(ask::Check::default())?.unchecked;
        unchecked.retain(|it| matches!(it.code, Code::RuleNotLearnt | Code::RuleDiffers));
        run.print(&planner, &Answer { unchecked }, |answer, page| {
            let host = planner.host();
            let outcome = if host.learnt { "have been learnt" } else { "are built in" };
            page.line([plain(format!("The rules of OpenClaw {} {outcome}", host.rules))]);
            render_unchecked(&answer.unchecked, page);
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
