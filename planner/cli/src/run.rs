//! What every command does around its own work: open the installation, print, and fail.

use std::cell::OnceCell;
use std::io::{self, ErrorKind};
use std::process::ExitCode;

use plugplan_planner::ask::Question;
use plugplan_planner::protocol::{ErrorResponse, HostInfo};
use plugplan_planner::{Code, Error, Host, Options, Planner};
use serde::Serialize;

use crate::args::Shared;
use crate::fetched::Fetcher;
use crate::findings::render_message;
use crate::page::{Page, bad, dim, place, plain, short_path, warning};
use crate::progress::Meter;

pub enum Failure {
    Planner(Error),
    Io(io::Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Planner(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

pub type Status = Result<ExitCode, Failure>;

/// Prints the answer as the protocol's response.
pub fn print_json<A: Serialize>(planner: &Planner, answer: &A) -> io::Result<()> {
    #[derive(Serialize)]
    struct Response<'a, A> {
        #[serde(flatten)]
        answer: &'a A,
        host: HostInfo,
    }
    crate::json::print(&Response { answer, host: planner.host() })
}

pub struct Run {
    pub shared: Shared,
    pub fetcher: Fetcher,
    /// Working them out may fetch a package.
    options: OnceCell<Options>,
}

impl Run {
    pub fn new(shared: Shared) -> Self {
        Self { shared, fetcher: Fetcher::default(), options: OnceCell::new() }
    }

    pub fn wants_json(&self) -> bool {
        self.shared.json
    }

    pub fn options(&self) -> Result<Options, Error> {
        if let Some(options) = self.options.get() {
            return Ok(options.clone());
        }
        self.shared.options(&self.fetcher).inspect(|options| _ = self.options.set(options.clone()))
    }

    /// Opens the installation for a command that a person types, and notes its plan in the history.
    pub fn open(&self) -> Result<Planner, Error> {
        self.open_with(self.options()?).inspect(|planner| self.record(planner))
    }

    /// The same for a command that says whether the host starts.
    pub fn open_for_verdict(&self) -> Result<Planner, Error> {
        self.open().or_else(|error| self.verdict_despite(error))
    }

    /// An installation that will not start, if that is what `error` means.
    pub fn verdict_despite(&self, error: Error) -> Result<Planner, Error> {
        if error.as_boot_fault().is_none() { Err(error) } else { Planner::open_for_verdict(&self.options()?) }
    }

    fn record(&self, planner: &Planner) {
        if self.shared.release.is_some() {
            return;
        }
        crate::history::record(planner).iter().for_each(|problem| self.remark(problem));
    }

    /// Shows progress while the index is built, if that takes long.
    pub fn open_with(&self, options: Options) -> Result<Planner, Error> {
        let meter = Meter::on_terminal();
        let planner = Planner::open(&Options { progress: meter.as_ref().map(Meter::callback), ..options });
        meter.iter().for_each(|meter| meter.finish());
        planner
    }

    /// Opens the installation, answers one request and prints the answer.
    pub fn answer<Q: Question<Answer: Serialize>>(
        &self,
        question: Q,
        render: impl FnOnce(&Q::Answer, &mut Page),
    ) -> Status {
        let planner = self.open()?;
        self.print(&planner, &planner.ask(question)?, render)?;
        Ok(ExitCode::SUCCESS)
    }

    /// As [`Self::answer`], for a question whose answer takes for granted that the host starts.
    pub fn answer_noting_boot_fault<Q: Question<Answer: Serialize>>(
        &self,
        question: Q,
        render: impl FnOnce(&Q::Answer, &mut Page),
    ) -> Status {
        let planner = self.open()?;
        self.print(&planner, &planner.ask(question)?, |answer, page| {
            if let Some(fault) = planner.boot_faults().first() {
                render_message(fault, page);
                page.line([dim("The rest of this answer applies once that is fixed; `plugplan status` says how")]);
                page.gap();
            }
            render(answer, page);
        })?;
        Ok(ExitCode::SUCCESS)
    }

    /// Opens the installation for a command that only `host` has, so that `--host` is not needed.
    pub fn open_for(&self, host: Host) -> Result<Planner, Error> {
        let options = self.options()?;
        if let Some(named) = options.host.filter(|named| *named != host) {
            return Err(Error::bad_request(format!("this command is for {host}, not {named}")));
        }
        self.open_with(Options { host: Some(host), ..options })
    }

    pub fn answer_for<Q: Question<Answer: Serialize>>(
        &self,
        host: Host,
        question: Q,
        render: impl FnOnce(&Q::Answer, &mut Page),
    ) -> Status {
        let planner = self.open_for(host)?;
        self.print(&planner, &planner.ask(question)?, render)?;
        for fault in planner.discovery_failures() {
            self.remark(&format!("{}: {}", place(&fault.path, fault.line, fault.column), fault.message));
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Prints the answer as JSON, or else as `render` writes it.
    pub fn print<A: Serialize>(
        &self,
        planner: &Planner,
        answer: &A,
        render: impl FnOnce(&A, &mut Page),
    ) -> io::Result<()> {
        if self.wants_json() {
            return print_json(planner, answer);
        }
        let mut page = Page::for_stdout();
        render(answer, &mut page);
        page.print()?;
        self.remark_on_setup(planner);
        Ok(())
    }

    /// What a reader might wrongly take for granted about the installation that was read.
    fn remark_on_setup(&self, planner: &Planner) {
        let host = planner.host();
        host.note.iter().for_each(|note| self.remark(note));
        if let Some(service) = &host.service {
            self.remark(&format!(
                "using the environment variables of {}; pass --shell-env to use this shell's",
                short_path(service)
            ));
        }
        if let Some(openclaw) = planner.openclaw().filter(|it| !it.has_config_file() && host.version.is_some()) {
            let file = openclaw.config_file().to_string_lossy();
            self.remark(&format!("there is no config at {}, so OpenClaw's defaults apply", short_path(&file)));
        }
    }

    /// A line on stderr.
    pub fn remark(&self, text: &str) {
        let mut page = Page::for_stderr();
        page.line([warning("note: "), plain(text)]);
        page.print_to_stderr();
    }

    /// Prints the error on stderr, and gives the exit status for it.
    pub fn complain(&self, error: &Error) -> ExitCode {
        let mut page = Page::for_stderr();
        page.line([bad("error: "), plain(error.to_string())]);
        error.help().into_iter().for_each(|help| page.line([dim("help: "), plain(help)]));
        page.print_to_stderr();
        ExitCode::from(2)
    }

    pub fn report(&self, failure: &Failure) -> ExitCode {
        match failure {
            // The reader has all that it wanted.
            Failure::Io(error) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
            Failure::Io(error) => self.complain(&Error::new(Code::IoFailed, error.to_string())),
            Failure::Planner(error) => {
                if self.wants_json() {
                    // The error also goes to stderr, so nothing is lost if this fails.
                    let _ = crate::json::print(&ErrorResponse::from(error));
                }
                self.complain(error)
            }
        }
    }
}
