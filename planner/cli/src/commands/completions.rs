use std::io::Write;
use std::process::ExitCode;

use clap::CommandFactory;

use crate::Cli;
use crate::run::{Run, Status};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  plugplan completions bash > ~/.local/share/bash-completion/completions/plugplan")]
pub struct Args {
    shell: clap_complete::Shell,
}

impl Args {
    pub fn execute(self, _: &Run) -> Status {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "plugplan", &mut script);
        std::io::stdout().write_all(&script)?;
        Ok(ExitCode::SUCCESS)
    }
}
