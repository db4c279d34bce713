use plugplan_planner::Diagnostic;
use plugplan_planner::Error;
use plugplan_planner::protocol::{Changed, DiffAnswer, DiffRequest, Moved, Offerings, Side};
use plugplan_registry::json::{self, Syntax};
use serde_json::Value;

use super::check::verdict;
use super::history::local_time;
use super::list::render_diagnostic;
use crate::page::{self, Page, Span, bad, count, dim, good, joined, plain, strong, warning};
use crate::run::{Run, Status};

/// More alike changes than this take one line together.
const MAX_SINGLE_CHANGES: usize = 3;
const MAX_NAMES_SHOWN: usize = 30;

const EXAMPLES: &str = "\
Examples:
  plugplan diff next.json
  plugplan diff --set plugins.allow='[\"openai\"]' --unset channels.telegram
  plugplan diff --install ./my-plugin
  plugplan diff --upgrade /opt/next/node_modules/openclaw --exit-code
  plugplan diff --since 7d";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Another config file, read in place of today's
    file: Option<String>,
    /// Set a config key. The value is JSON5, or else a plain string. May be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Remove a config key. May be repeated
    #[arg(long, value_name = "KEY")]
    unset: Vec<String>,
    /// Take this plugin folder as installed. May be repeated
    #[arg(long, value_name = "DIR")]
    install: Vec<String>,
    /// Plan with this package folder of the host, as after an upgrade
    #[arg(long, value_name = "DIR")]
    upgrade: Option<String>,
    /// Compare an entry of the history with today: its number, `last`, an age such as 7d, or a date
    #[arg(long, value_name = "ENTRY", conflicts_with_all = ["file", "set", "unset", "install", "upgrade"])]
    since: Option<String>,
    /// Exit with status 1 if anything differs
    #[arg(long)]
    exit_code: bool,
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
        let Self { file, set, unset, install, upgrade, since, exit_code } = self;
        let set = set.iter().map(|typed| assignment(typed)).collect::<Result<_, _>>()?;
        let request = DiffRequest { host_dir: upgrade, config: file, unset, set, install };
        let planner = run.open()?;
        let answer = match since {
            Some(typed) => {
                let (entry, then) = crate::history::since(&planner, &typed)?;
                run.remark(&format!("comparing with entry {}, first seen {}", entry.number, local_time(&entry)));
                DiffAnswer::between(&then, &planner.outcome_without_code()?)
            }
            None => planner.ask(request)?,
        };

        answer.other_host.iter().flat_map(|host| &host.note).for_each(|note| run.remark(note));
        verdict(run.print(&planner, &answer, render), exit_code && !answer.is_empty())
    }
}

pub fn render(answer: &DiffAnswer, page: &mut Page) {
    if answer.is_empty() {
        return page.line([plain("The plan is the same")]);
    }
    answer.boot_faults.iter().for_each(|fault| render_diagnostic(fault, page));
    render_moved("Stops", || bad("-"), &answer.stops, page);
    render_moved("Starts", || good("+"), &answer.starts, page);
    render_changes(&answer.changes, page);
    render_breaks(&answer.breaks, page);
    page.gap();
    render_offerings(|label| warning(format!("{label} lost: ")), &answer.lost, page);
    render_offerings(|label| good(format!("{label} gained: ")), &answer.gained, page);
}

fn render_moved(title: &str, sign: fn() -> Span<'static>, moved: &[Moved], page: &mut Page) {
    if moved.is_empty() {
        return;
    }
    page.gap();
    page.line([strong(format!("{title} {}", count(moved.len(), "plugin")))]);
    let rows = moved.iter().map(|Moved { plugin_id, cause, .. }| {
        let source = page::source(cause).filter(|_| cause.key.is_some()).map(|source| format!(" ({source})"));
        [sign(), strong(plugin_id), plain(format!("{}{}", cause.message, source.unwrap_or_default()))]
    });
    page.table(2, rows);
}

fn render_breaks(breaks: &[Diagnostic], page: &mut Page) {
    if breaks.is_empty() {
        return;
    }
    page.gap();
    page.line([strong("Breaks in plugins' code")]);
    let rows = breaks.iter().map(|finding| {
        let place = page::place(&finding.path, finding.line, finding.column);
        [
            bad("!"),
            strong(finding.plugin_id.as_deref().unwrap_or_default()),
            plain(format!("{} ({place})", finding.message)),
        ]
    });
    page.table(2, rows);
}

/// Such as "on-demand -> disabled: the denylist names it".
fn described(Changed { before, after, cause, .. }: &Changed) -> String {
    let (before, after) = match (before, after) {
        (Some(before), Some(after)) => (before, after),
        (None, Some(after)) => return format!("new, and {}: {}", after.state.label(), cause.message),
        (_, None) => return cause.message.clone(),
    };
    let step = |label: &str, part: fn(&Side) -> String| {
        (part(before) != part(after)).then(|| format!("{label}{} -> {}", part(before), part(after)))
    };
    let steps = match step("", |side| side.state.label().to_owned()) {
        Some(states) => [Some(format!("{states}: {}", cause.message)), None],
        None => [step("origin ", |side| side.origin.clone()), step("reasons ", |side| side.reasons.join(", "))],
    };
    let version = step("version ", |side| side.version.clone().unwrap_or_else(|| "none".to_owned()));
    [version].into_iter().chain(steps).flatten().collect::<Vec<_>>().join("; ")
}

fn render_changes(changes: &[Changed], page: &mut Page) {
    if changes.is_empty() {
        return;
    }
    page.gap();
    page.line([strong(format!("Changes {}", count(changes.len(), "other plugin")))]);
    let mut alike = std::collections::BTreeMap::<_, Vec<_>>::new();
    changes.iter().for_each(|changed| alike.entry(described(changed)).or_default().push(&changed.plugin_id));
    let (few, many): (Vec<_>, Vec<_>) = alike.iter().partition(|(_, ids)| ids.len() <= MAX_SINGLE_CHANGES);
    let rows = few.iter().flat_map(|(change, ids)| ids.iter().map(|id| [dim("~"), strong(*id), plain(*change)]));
    page.table(2, rows);
    for (change, ids) in many {
        page.line([dim("  ~  "), strong(count(ids.len(), "plugin")), plain(format!("  {change}"))]);
        page.line([dim(format!("     {}", joined(ids, MAX_NAMES_SHOWN)))]);
    }
}

fn render_offerings(title: fn(&str) -> Span<'static>, offerings: &Offerings, page: &mut Page) {
    let Offerings { channels, providers, tools } = offerings;
    for (label, names) in [("Channels", channels), ("Providers", providers), ("Tools", tools)] {
        if !names.is_empty() {
            page.line([title(label), plain(joined(names, MAX_NAMES_SHOWN))]);
        }
    }
}
