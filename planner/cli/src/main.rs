//! The `plugplan` command.

mod args;
mod commands;
mod fetched;
mod findings;
mod history;
mod json;
mod npm;
mod page;
mod progress;
mod run;

use std::process::ExitCode;

use clap::Parser;

use crate::args::Shared;
use crate::commands::Command;

const NAME: &str = "plugplan";
const EXAMPLES: &str = "\
Examples:
  plugplan                           Whether the gateway starts, and what is wrong
  plugplan fix                       Repair it: see the edits, and agree to them
  plugplan plan startup              What the gateway loads when it starts, and why
  plugplan why my-plugin             Why it is missing, and the edits that bring it back
  plugplan check ./my-plugin         Faults in a manifest, with no host installed
  plugplan diff --set plugins.allow='[\"openai\"]'
                                     What an edit would stop

Exit status: 0 success; 1 a check, an assertion or `diff --exit-code` found something; 2 bad usage or unreadable input.";

/// Says which plugins a host loads for an event, and why, without running any plugin code.
#[derive(Parser)]
#[command(name = NAME, version, help_template = commands::help_template(), after_help = EXAMPLES, max_term_width = 120)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub shared: Shared,
}

fn main() -> ExitCode {
    let Cli { shared, command } = Cli::parse();
    plugplan_planner::support::parallel::start_threads();
    let run = run::Run::new(shared);
    let command = command.unwrap_or(commands::Command::Status(commands::status::Args::default()));
    command.execute(&run).unwrap_or_else(|failure| run.report(&failure))
}
