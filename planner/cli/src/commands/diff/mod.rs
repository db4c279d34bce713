//! `diff`.

mod base;
mod markdown;
mod text;

use plugplan_planner::protocol::{DiffAnswer, DiffRequest};
use plugplan_planner::support::json::{self, Syntax};
use plugplan_planner::support::paths;
use plugplan_planner::{Error, Host, Options};
use serde_json::Value;
pub use text::render;

use super::check::verdict;
use super::history::local_time;
use crate::run::{Run, Status};

const EXAMPLES: &str = "\
Examples:
  plugplan diff next.json
  plugplan diff --set plugins.allow='[\"openai\"]' --unset channels.telegram
  plugplan diff --install ./my-plugin
  plugplan diff --upgrade latest --exit-code
  plugplan diff --config openclaw.json --release 2026.9.6 --base origin/main --fail-on-breakage
  plugplan diff --since 7d";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// For a pull request's comment or a job summary
    Markdown,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Another config file, to compare with the current one
    file: Option<String>,
    /// Set a config key. The value is JSON5, or else a plain string. May be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Remove a config key. May be repeated
    #[arg(long, value_name = "KEY")]
    unset: Vec<String>,
    /// Assume that this plugin folder is installed. May be repeated
    #[arg(long, value_name = "DIR")]
    install: Vec<String>,
    /// Plan with another release of the host: a version or tag (fetched with npm), a .tgz or a package folder
    #[arg(long, value_name = "RELEASE")]
    upgrade: Option<String>,
    /// Compare the config in this git branch or commit with the current one
    #[arg(long, value_name = "REF", conflicts_with_all = ["file", "set", "unset", "install", "upgrade", "since"])]
    base: Option<String>,
    /// Compare an entry of the history with today: its number, `last`, an age such as 7d, or a date
    #[arg(long, value_name = "ENTRY", conflicts_with_all = ["file", "set", "unset", "install", "upgrade"])]
    since: Option<String>,
    /// Exit with status 1 if anything differs
    #[arg(long)]
    exit_code: bool,
    /// Exit with status 1 only if the change stops the gateway, adds an error, or loses something in use
    #[arg(long)]
    fail_on_breakage: bool,
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    /// List every change, however many there are
    #[arg(long)]
    all: bool,
}

/// The value may be a secret, so no message quotes it.
fn assignment(typed: &str) -> Result<(String, Value), Error> {
    let (key, text) = typed.split_once('=').ok_or_else(|| Error::bad_request("--set takes KEY=VALUE"))?;
    let value = match json::parse(text.as_bytes(), Syntax::Json5) {
        Ok(value) => value,
        Err(error) if text.trim_start().starts_with(['[', '{']) => {
            return Err(Error::bad_request(format!("the value for `{key}` is not valid JSON5: {}", error.message))
                .with_help("the shell removes quotes, so wrap the value in single ones: --set key='[\"a\"]'"));
        }
        Err(_) => text.trim().into(),
    };
    Ok((key.to_owned(), value))
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let Self { file, set, unset, install, upgrade, base, since, exit_code, fail_on_breakage, format, all } = self;
        let set = set.iter().map(|typed| assignment(typed)).collect::<Result<_, _>>()?;
        let planner = run.open()?;
        let host_dir = match upgrade {
            Some(release) if planner.host().name == Host::OpenClaw => {
                Some(paths::text(&run.fetcher.release(&release, run.shared.learn)?))
            }
            folder => folder,
        };
        if run.shared.learn && host_dir.is_some() {
            plugplan_planner::learn(&Options { host_dir: host_dir.clone().map(Into::into), ..run.options()? })?;
        }
        let request = DiffRequest { host_dir, config: file, unset, set, install };
        let answer = match since {
            Some(typed) => {
                let (entry, then) = crate::history::since(&planner, &typed)?;
                run.remark(&format!("comparing with entry {}, first seen {}", entry.number, local_time(&entry)));
                let mut answer = DiffAnswer::between(&then, &planner.outcome()?);
                // The history does not say whether the gateway started then, so each of today's faults is shown.
                answer.boot_faults = planner.boot_faults().to_vec();
                answer
            }
            None if let Some(base) = &base => base::planner_at(base, &planner)?.diff_to(&planner)?,
            None => planner.ask(request)?,
        };

        answer.other_host.iter().flat_map(|host| &host.note).for_each(|note| run.remark(note));
        let printed = match format {
            Format::Text => run.print(&planner, &answer, |answer, page| text::render_parts(answer, all, page)),
            Format::Json => crate::run::print_json(&planner, &answer),
            Format::Markdown => markdown::page(&answer).print(),
        };
        verdict(printed, (exit_code && !answer.is_empty()) || (fail_on_breakage && answer.breaks_something()))
    }
}
