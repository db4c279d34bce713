//! `serve`: the `batch` protocol on a Unix socket, from snapshots that keep up with the files.

#[cfg(unix)]
mod connection;
#[cfg(unix)]
mod server;
#[cfg(unix)]
mod socket;
#[cfg(unix)]
mod subscription;
#[cfg(unix)]
mod wire;
#[cfg(unix)]
mod workspaces;

use std::num::NonZeroU16;
use std::path::PathBuf;

use crate::run::{Run, Status};

const EXAMPLES: &str = "\
Examples:
  plugplan serve --socket ~/plugplan.sock
  echo '{\"op\":\"plan\",\"trigger\":{\"kind\":\"startup\"}}' | nc -NU ~/plugplan.sock
  echo '{\"op\":\"subscribe\"}' | nc -NU ~/plugplan.sock";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Where to make the socket. Only its owner can open it
    #[arg(long, value_name = "PATH")]
    socket: PathBuf,
    /// Turn away connections beyond this many
    #[arg(long, value_name = "N", default_value = "256")]
    max_connections: NonZeroU16,
    /// Keep this many named workspaces open, and close the one that has been idle longest
    #[arg(long, value_name = "N", default_value = "32")]
    max_workspaces: NonZeroU16,
    /// Drop a client that takes none of its waiting answers for this long
    #[arg(long, value_name = "SECONDS", default_value = "10")]
    write_timeout: NonZeroU16,
}

impl Args {
    #[cfg(unix)]
    pub fn execute(self, run: &Run) -> Status {
        let runtime = tokio::runtime::Runtime::new()?;
        let status = runtime.block_on(server::serve(&self, run));
        // An answer that is still being worked out has no one left to read it.
        runtime.shutdown_background();
        status
    }

    #[cfg(not(unix))]
    pub fn execute(self, _: &Run) -> Status {
        Err(plugplan_planner::Error::bad_request("`serve` needs Unix sockets; use `batch` here").into())
    }
}
