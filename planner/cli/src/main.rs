//! The `plugplan` command.

mod args;
mod commands;
mod history;
mod json;
mod page;
mod progress;
mod run;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let args::Cli { shared, command } = args::Cli::parse();
    let run = run::Run::new(shared);
    command.execute(&run).unwrap_or_else(|failure| run.report(&failure))
}
