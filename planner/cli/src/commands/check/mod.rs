mod github;
mod sarif;
mod text;

use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::ExitCode;

use plugplan_planner::protocol::{CheckRequest, MANIFEST_NAMES};
use plugplan_planner::support::{paths, regex};
use plugplan_planner::{Code, Error, Level, Planner};
pub use text::{render_findings, render_tally};

use crate::page::Page;
use crate::run::{Run, Status};

const EXAMPLES: &str = "\
Examples:
  plugplan check                                 The whole installation
  plugplan check openclaw.json --release 2026.9.6 --assume-env
                                                 A config that runs on another machine
  plugplan check . --deny-warnings               One plugin, with no host installed
  plugplan check my-plugin.tgz --release all     A packed plugin, on every known release
  plugplan check plugins --format github --allow no-startup-hint

The exit status is 1 if there is an error, or with --deny-warnings a warning.";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A config file; or plugins, their manifests, folders of plugins, or .tgz packages [default: the whole installation]
    paths: Vec<String>,
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    /// Leave out the findings with this code. May be repeated, or hold commas
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = finding_code)]
    allow: Vec<Code>,
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// Leave out the notes
    #[arg(long, short)]
    quiet: bool,
}

fn finding_code(typed: &str) -> Result<Code, String> {
    let known = || Code::all().filter(|code| code.level().is_some());
    if let Some(code) = known().find(|code| code.as_str().eq_ignore_ascii_case(typed.trim())) {
        return Ok(code);
    }
    match plugplan_planner::near_matches(typed, known().map(Code::as_str)).first() {
        Some(likely) => Err(format!("no finding has this code; did you mean `{likely}`?")),
        None => Err("no finding has this code".to_owned()),
    }
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let (configs, plugins): (Vec<_>, Vec<_>) =
            self.paths.iter().cloned().partition(|path| is_config(Path::new(path)));
        let mut shared = run.shared.clone();
        let mut request = CheckRequest { paths: plugins, release: None };
        match (&configs[..], request.paths.is_empty()) {
            ([], true) => {}
            ([], false) => request.release = shared.release.take(),
            ([config], true) => (shared.config, shared.is_deployed) = (Some(config.into()), true),
            _ => return Err(Error::bad_request("a config is checked by itself, with no other path").into()),
        }
        self.check(&Run::new(shared), request)
    }

    fn check(self, run: &Run, request: CheckRequest) -> Status {
        let (planner, request) = open(run, request)?;
        let mut answer = planner.ask(request)?;
        answer
            .findings
            .retain(|finding| !self.allow.contains(&finding.code) && (!self.quiet || finding.level != Level::Note));
        let failing = if self.deny_warnings { Level::Warning } else { Level::Error };
        let has_failed = answer.findings.iter().any(|finding| finding.level <= failing);

        let caveats = || {
            let of_rules = planner.host().note.filter(|_| answer.releases.is_empty());
            Vec::from_iter(
                of_rules.into_iter().chain(answer.unchecked.iter().map(|it| format!("not checked: {}", it.message))),
            )
        };
        let printed = match self.format {
            Format::Text => run.print(&planner, &answer, |answer, page| {
                render_findings(&planner, &answer.findings, page);
                render_tally(answer, page);
            }),
            Format::Json => crate::run::print_json(&planner, &answer),
            Format::Sarif => crate::json::print(&sarif::log(&answer.findings, &caveats(), &std::env::current_dir()?)),
            Format::Github => {
                let mut page = Page::for_stdout();
                github::render(&answer.findings, &caveats(), &std::env::current_dir()?, &mut page);
                render_tally(&answer, &mut page);
                page.print()
            }
        };
        verdict(printed, has_failed)
    }
}

/// Any file that is not a plugin's, as a config may have any name.
fn is_config(path: &Path) -> bool {
    let is_code = regex!(r"\.[cm]?[jt]sx?$").is_match(paths::name(path));
    path.is_file() && !is_code && !paths::is_archive(path) && !MANIFEST_NAMES.contains(&paths::name(path))
}

/// Folders are checked on their own: the user's config plays no part, and no index or history is written.
fn open(run: &Run, request: CheckRequest) -> Result<(Planner, CheckRequest), Error> {
    if request.paths.is_empty() {
        return Ok((run.open_for_verdict()?, request));
    }
    let options = request.options_apart(run.options()?);
    let paths = options.roots.iter().map(|root| paths::text(root)).collect();
    Ok((run.open_with(options)?, CheckRequest { paths, ..request }))
}

/// The exit status of a command that judges. A reader that stops early must not turn a failure into success.
pub fn verdict(printed: io::Result<()>, has_failed: bool) -> Status {
    match printed {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::from(u8::from(has_failed))),
    }
}

/// The message and its help on one line, for the formats that have no place for help.
fn whole_message(finding: &plugplan_planner::Diagnostic) -> String {
    finding.help.iter().fold(finding.message.clone(), |message, help| format!("{message} (help: {help})"))
}
