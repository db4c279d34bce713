use std::process::ExitCode;

use plugplan_invoke::{Ending, Event, Invocation, Report, invoke_blocking};
use plugplan_planner::protocol::ResolveRequest;
use plugplan_planner::{Error, Host};

use super::resolve::{CallArgs, show};
use super::stderr_queue::StderrQueue;
use crate::page::{Page, bad, dim, plain, warning};
use crate::run::{Run, Status};

const EXAMPLES: &str = "\
Examples:
  plugplan invoke channek.tts text=Hello --trust demo.say --out ./out
  plugplan invoke channek.tts text=@script.txt --trust demo.say --only demo.say-local

The output folder is ./plugplan-output unless --out names one. Stdout is one line of JSON.
Exit status: 0 success; 1 every provider that ran failed; 2 bad usage; 3 no provider could run.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    call: CallArgs,
    /// Let this plugin run. Only built-in ones run without it. May be repeated
    #[arg(long, value_name = "PLUGIN")]
    trust: Vec<String>,
    /// Run each provider's command probes first, and skip a provider that needs setup
    #[arg(long)]
    probe: bool,
    /// Show the calls as `resolve` does, and run nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let request = self.call.request().map(|request| ResolveRequest { trusted: Some(self.trust), ..request });
        if self.dry_run {
            return show(request?, run);
        }
        let stderr = StderrQueue::start();
        let report = request
            .and_then(|request| call(Invocation { request, probe: self.probe }, run, &stderr))
            .unwrap_or_else(Report::from);
        if let Some(error) = &report.error {
            let mut page = Page::for_stderr();
            page.line([bad("error: "), plain(error)]);
            page.table(2, report.attempts.iter().map(|attempt| [plain(&attempt.backend), warning(&attempt.error)]));
            report.help.iter().for_each(|help| page.line([dim("help: "), plain(help)]));
            stderr.push(page);
        }
        stderr.finish(report.ending == Ending::Interrupted);
        // A reader that has gone away must not turn a failure into success.
        crate::json::print(&report).or_else(|error| if report.ok { Err(error) } else { Ok(()) })?;
        Ok(ExitCode::from(report.ending as u8))
    }
}

fn call(invocation: Invocation, run: &Run, stderr: &StderrQueue) -> Result<Report, Error> {
    let planner = run.open_for(Host::Channek)?;
    let installation =
        planner.channek().ok_or_else(|| Error::bad_request("only Channek has capabilities to invoke"))?;
    Ok(invoke_blocking(installation, invocation, &|event| {
        let mut page = Page::for_stderr();
        match event {
            Event::Note(note) => page.line([warning("note: "), plain(note)]),
            Event::Log { source, line } => page.line([dim(format!("{source}: ")), plain(line)]),
        }
        stderr.push_or_drop(page);
    }))
}
