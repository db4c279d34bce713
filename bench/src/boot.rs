//! Times the boot verdict and the imported set beside a real start of the gateway.

use std::io;
use std::time::Duration;

use plugplan_cases::gateway::time_start;
use plugplan_cases::home::Home;
use plugplan_planner::protocol::{PlanRequest, Trigger};
use plugplan_planner::{Options, Planner};

use crate::command::{plugplan, whole_command};
use crate::{Peer, home, median};

const GATEWAY_STARTS: usize = 3;
const RUNS: usize = 301;

pub struct BootTimes {
    /// Until it listens.
    pub gateway: Duration,
    /// `plan startup --json`.
    pub command: Duration,
}

/// The ids of the plugins that would be imported, in byte order. None if the gateway would not start.
fn imported(options: &Options) -> io::Result<Vec<String>> {
    let plan = Planner::open(options).and_then(|planner| planner.ask(PlanRequest::from(Trigger::Startup)));
    let plan = plan.map_err(|error| io::Error::other(error.to_string()))?;
    let entries = plan.entries.into_iter().filter(|entry| entry.imported == Some(true) && plan.boots == Some(true));
    let mut ids = Vec::from_iter(entries.map(|entry| entry.plugin_id));
    ids.sort();
    Ok(ids)
}

/// On a home of its own, as a gateway changes the one that it runs in. Fails unless both sides agree.
pub fn time(peer: &Peer, installed: usize) -> io::Result<BootTimes> {
    let scratch = Home::empty()?;
    home::lay_out(&scratch.path, installed)?;
    // The first start also sets up the state folder, and is not counted.
    let (_, mut theirs) = time_start(peer, &scratch)?;
    let starts = (0..GATEWAY_STARTS).map(|_| Ok(time_start(peer, &scratch)?.0)).collect::<io::Result<_>>()?;
    // By then the database's last write is old enough for its stamp to be trusted.
    std::thread::sleep(Duration::from_secs(4));

    let options = crate::options(peer, &scratch.path);
    let ours = imported(&options)?;
    theirs.sort();
    if ours != theirs {
        return Err(io::Error::other(format!("the gateway imports {theirs:?}, and the plan has {ours:?}")));
    }
    let command =
        whole_command(plugplan(&peer.package, &scratch.path).args(["plan", "startup", "--json"]), &scratch.path, RUNS)?;
    Ok(BootTimes { gateway: median(starts), command: command.median })
}
