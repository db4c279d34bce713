use crate::run::{Run, Status};

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn execute(self, _: &Run) -> Status {
        Err(plugplan_planner::Error::bad_request("`invoke` is not built yet").into())
    }
}
