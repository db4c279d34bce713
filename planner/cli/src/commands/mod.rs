//! One module for each command: its arguments, and how its answer reads.

pub mod allowlist;
pub mod assert;
mod batch;
pub mod capabilities;
pub mod check;
mod completions;
mod cost;
pub mod diff;
pub mod fingerprint;
pub mod graph;
pub mod history;
mod index;
pub mod invoke;
mod last_start;
pub mod list;
mod owners;
pub mod packages;
mod plan;
pub mod report;
pub mod resolve;
pub mod serve;
mod show;
pub mod status;
mod stderr_queue;
mod surfaces;
mod tools;
pub mod watch;
pub mod why;

use clap::Subcommand;

use crate::run::{Run, Status};

macro_rules! commands {
    ($($(#[$about:meta])* $name:ident $module:ident,)*) => {
        #[derive(Subcommand)]
        #[command(defer = true)]
        pub enum Command { $($(#[$about])* $name($module::Args),)* }

        impl Command {
            pub fn execute(self, run: &Run) -> Status {
                match self { $(Self::$name(args) => args.execute(run),)* }
            }
        }
    };
}

commands! {
    /// Say whether the host starts, and what is wrong, with the fixes. Plain `plugplan` runs this
    Status status,
    /// List the plugins, what becomes of each, and the candidates that were turned down
    List list,
    /// Say which plugins load for an event, with the reasons
    Plan plan,
    /// Explain why a plugin, tool, channel or command is there or missing, and how to change that
    Why why,
    /// List the declared tools, and whether each can be used
    Tools tools,
    /// Rank the plugins by what they add to a start, and say which of them the config does not use
    Cost cost,
    /// Say which plugins own a contract
    Owners owners,
    /// Show one plugin as its host reads it
    Show show,
    /// Find faults in plugin folders or in the whole installation
    Check check,
    /// Fail unless the plan is as expected
    Assert assert,
    /// Show what an edit, a new plugin or an upgrade would start and stop
    Diff diff,
    /// Print the smallest plugins.allow that keeps all that the config uses
    Allowlist allowlist,
    /// List, export or prune the recorded plans
    History history,
    /// Print what leads to each plugin, as DOT or Mermaid
    Graph graph,
    /// Write the whole plan as one HTML page
    Report report,
    /// Print findings and plan differences as files change
    Watch watch,
    /// Answer JSON requests on a Unix socket, and keep up with the files
    Serve serve,
    /// Fizz: list the UI surfaces
    Surfaces surfaces,
    /// Fizz: print the fingerprints that decide a hot reload
    Fingerprint fingerprint,
    /// Fizz: merge the npm dependencies of each root, and show conflicts
    Packages packages,
    /// Channek: list the capabilities, their providers and readiness
    Capabilities capabilities,
    /// Channek: show the exact call for a capability, and run nothing
    Resolve resolve,
    /// Channek: call a capability. This runs plugin code
    Invoke invoke,
    /// Bring the index up to date, and say what had changed
    Index index,
    /// Answer JSON requests from stdin, one a line
    Batch batch,
    /// Print a completion script for a shell
    Completions completions,
}
