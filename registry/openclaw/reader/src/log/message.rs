//! What one message of the log means.

use std::path::Path;

use super::line::Line;
use super::start::{Ending, FaultKind, LoggedFault};
use plugplan_text::paths;

const LISTENS: &str = "listening (";
const TRACE: &str = "startup trace: plugins.gateway-load.plugin.";
const CRON_STARTS: &str = "cron: started";
const LEAVES_IN_CONTROL: &str = "leaving it in control";
const SHUTS_DOWN: &str = "; shutting down";
const BREAKER: &str = "restart-loop breaker ";

/// How a start's last message begins if it fails. The first two only introduce the error.
pub(super) const FAILURES: [&str; 6] = [
    "Gateway failed to start",
    "gateway startup failed:",
    "Gateway start blocked:",
    "Refusing to bind gateway",
    "Gateway auth is set to password, but",
    "Could not free port",
];

/// Each other message that is read here holds one of these.
pub(super) const MARKERS: [&str; 20] = [
    "loading configuration",
    "starting...",
    "starting HTTP server...",
    LISTENS,
    TRACE,
    CRON_STARTS,
    LEAVES_IN_CONTROL,
    SHUTS_DOWN,
    BREAKER,
    "failed during ",
    " failed to ",
    "plugin tool ",
    "plugin skill ",
    "plugin id conflicts ",
    "(plugin=",
    "conflict (",
    "service failed (",
    "channel startup failed",
    "[SECRETS_OWNER_",
    "; restarting",
];

/// So many lines of an error are kept.
pub(super) const MAX_ERROR_LINES: usize = 3;

pub(super) enum Message {
    Step(Step),
    Ends(Ending),
    Stops,
    /// The file of the scheduled jobs, which lies in the state folder.
    CronStore(String),
    Fault(LoggedFault),
    /// The gateway has outlasted a crash loop, and switched its channels on again.
    Recovers,
    /// A plugin's id, and the milliseconds that it took to load.
    Trace(String, f64),
}

/// How far a start has come.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Step {
    ReadsConfig,
    TakesLock,
    /// It holds the lock of its state folder by now. A restart within one process logs only this step.
    OpensPort,
}

impl Message {
    pub(super) fn of(line: &Line) -> Option<Self> {
        let text = line.message.as_str();
        if text == CRON_STARTS {
            return line.cron_store.clone().map(Self::CronStore);
        }
        if line.may_be_from_gateway
            && let Some(message) = of_gateway(text)
        {
            return Some(message);
        }
        match traced(text) {
            Some((id, milliseconds)) => Some(Self::Trace(id, milliseconds)),
            None => fault(text).map(Self::Fault),
        }
    }
}

fn of_gateway(text: &str) -> Option<Message> {
    Some(match text {
        "loading configuration…" => Message::Step(Step::ReadsConfig),
        "starting..." => Message::Step(Step::TakesLock),
        "starting HTTP server..." => Message::Step(Step::OpensPort),
        _ if text.starts_with("received SIG") && (text.ends_with(SHUTS_DOWN) || text.ends_with("; restarting")) => {
            Message::Stops
        }
        _ if after_breaker(text).is_some_and(|rest| rest.starts_with("recovered")) => Message::Recovers,
        _ => Message::Ends(failure(text).or_else(|| listening(text))?),
    })
}

fn failure(message: &str) -> Option<Ending> {
    let gives_way = message.starts_with("gateway already running") && message.ends_with(LEAVES_IN_CONTROL);
    if !gives_way && !FAILURES.iter().any(|opening| message.starts_with(opening)) {
        return None;
    }
    let error = FAILURES[..2].iter().find_map(|opening| message.strip_prefix(opening)).unwrap_or(message);
    let lines = error.trim_start_matches([':', ' ']).lines().take(MAX_ERROR_LINES);
    Some(Ending::Failed(Vec::from_iter(lines).join("\n")))
}

/// Whether a start gave up because another process holds the lock of its state folder.
pub(super) fn is_locked_out(error: &str) -> bool {
    const WORDS: [&str; 3] = ["gateway already running", "owns gateway-lifecycle", "acquire gateway state ownership"];
    WORDS.iter().any(|words| error.contains(words))
}

/// The config file or database that an error names.
pub(super) fn file_named_in(error: &str) -> Option<&str> {
    if let Some(rest) = invalid_config(error) {
        return rest.split(": ").next()?.split(". ").next().map(|path| path.trim_end_matches([':', '.']));
    }
    let words = error.split(|c: char| c.is_whitespace() || "'\"()".contains(c));
    let mut paths = words
        .filter(|word| word.starts_with('~') || Path::new(word).has_root())
        .map(|word| word.trim_end_matches([':', '.', ',']));
    paths.find(|path| ["openclaw.json", "openclaw.sqlite"].contains(&paths::name(path.as_ref())))
}

/// The rest of the line, if the error says that the config is invalid.
pub(super) fn invalid_config(error: &str) -> Option<&str> {
    error.split_once("Invalid config at ")?.1.lines().next()
}

fn listening(message: &str) -> Option<Ending> {
    // As in `(2 plugins: a, b; 4.7s)`, `(0 plugins, 0.4s)` and `(0 plugins)`.
    let (count, rest) = message.trim_start_matches("http server ").strip_prefix(LISTENS)?.split_once(" plugin")?;
    let is_whole = rest.contains(')');
    let rest = rest.split(')').next()?.trim_start_matches('s');
    let (listed, duration) = match rest.strip_prefix(':') {
        Some(listed) => listed.split_once(';').unwrap_or((listed, "")),
        None => ("", rest.trim_start_matches([',', ';'])),
    };
    let mut ids = Vec::from_iter(listed.split(',').map(str::trim).filter(|id| !id.is_empty()).map(str::to_owned));
    if !is_whole {
        // The cut may have gone through the last id.
        ids.pop();
    }
    Some(Ending::Listening {
        count: count.parse().ok()?,
        ids,
        seconds: duration.trim().strip_suffix('s').and_then(amount),
    })
}

fn amount(text: &str) -> Option<f64> {
    text.parse().ok().filter(|amount: &f64| amount.is_finite() && *amount >= 0.0)
}

/// A plugin that fails to load has only the first figure.
fn traced(message: &str) -> Option<(String, f64)> {
    let (id, figures) = message.strip_prefix(TRACE)?.split_once(' ')?;
    let figure = |name| figures.split(' ').find_map(|pair| amount(pair.strip_prefix(name)?));
    Some((id.to_owned(), figure("loadAndRegisterMs=").or_else(|| figure("loadMs="))?))
}

fn fault(message: &str) -> Option<LoggedFault> {
    [diagnostic, load_fault, later_fault, service_fault, channel_fault, secret_fault, crash_loop]
        .iter()
        .find_map(|read| read(message))
}

fn found(kind: FaultKind, owner: Option<&str>, source: Option<&str>, message: &str) -> Option<LoggedFault> {
    let message = message.lines().next().unwrap_or_default().to_owned();
    Some(LoggedFault { kind, owner: owner.map(str::to_owned), source: source.map(str::to_owned), message })
}

/// `ID failed during load from PATH: ERROR`, or `ID failed to load from …` and the like.
fn load_fault(message: &str) -> Option<LoggedFault> {
    let (id, rest) = message.split_once(" failed ").filter(|(id, _)| !id.contains(' '))?;
    let (_, rest) = rest.split_once(" from ").filter(|(step, _)| is_load_step(step))?;
    let (path, error) = rest.split_once(": ")?;
    found(FaultKind::Load, Some(id), Some(path), error)
}

fn is_load_step(step: &str) -> bool {
    ["during ", "to load", "to apply setup", "to register setup"].iter().any(|opening| step.starts_with(opening))
        && !step.contains(':')
}

/// `MESSAGE (plugin=ID, source=PATH)`, the form of every error and warning that the loader has about a plugin.
fn diagnostic(message: &str) -> Option<LoggedFault> {
    const REFUSALS: [&str; 8] = [
        " blocked ",
        " ignored",
        " rejected",
        "must declare",
        "registration ",
        "already registered",
        "name conflict",
        "not invoked",
    ];
    /// Every sound plugin that was put in place by hand gets one of these.
    const UNKNOWN_ORIGIN: [&str; 2] = ["verify where this plugin came from", "load-path provenance"];
    let (problem, rest) = message.rsplit_once(" (plugin=")?;
    let rest = rest.strip_suffix(')')?;
    let (id, source) = rest.split_once(", source=").map_or((rest, None), |(id, source)| (id, Some(source)));
    let has = |words: &[&str]| words.iter().any(|word| problem.contains(word));
    // A failure to load has a line of its own too.
    let step = problem.trim_start_matches("plugin ").strip_prefix("failed ").and_then(|rest| rest.split(':').next());
    if step.is_some_and(is_load_step) || has(&UNKNOWN_ORIGIN) {
        return None;
    }
    found(if has(&REFUSALS) { FaultKind::Refusal } else { FaultKind::Remark }, Some(id), source, problem)
}

/// `plugin tool name conflict (ID): NAME` and its like, which are logged as a session gets its tools and skills.
fn later_fault(message: &str) -> Option<LoggedFault> {
    const OPENINGS: [&str; 5] = ["tool name conflict", "tool is ", "tool failed", "id conflicts ", "skill path "];
    let (what, rest) = message.strip_prefix("plugin ")?.split_once(" (")?;
    let (id, _) = rest.split_once(')').filter(|_| OPENINGS.iter().any(|opening| what.starts_with(opening)))?;
    found(FaultKind::Refusal, Some(id), None, message)
}

/// `plugin service failed (SERVICE, plugin=ID, root=PATH): ERROR`
fn service_fault(message: &str) -> Option<LoggedFault> {
    let (service, rest) = message.strip_prefix("plugin service failed (")?.split_once(", plugin=")?;
    let (id, rest) = rest.split_once(", root=")?;
    let (root, error) = rest.split_once("): ")?;
    found(FaultKind::Service, Some(id), Some(root).filter(|root| *root != "unknown"), &format!("{service}: {error}"))
}

/// `[CHANNEL] channel startup failed: ERROR`
fn channel_fault(message: &str) -> Option<LoggedFault> {
    let (tags, error) = message.strip_prefix('[')?.split_once("] channel startup failed: ")?;
    found(FaultKind::Channel, tags.rsplit('[').next(), None, error)
}

/// `[SECRETS_OWNER_UNAVAILABLE] …; paths: KEY; reason: REASON`
fn secret_fault(message: &str) -> Option<LoggedFault> {
    let (_, rest) =
        message.trim_start_matches("[secrets] ").strip_prefix("[SECRETS_OWNER_UNAVAILABLE]")?.split_once("paths: ")?;
    let channel = rest.strip_prefix("channels.").and_then(|key| key.split('.').next());
    found(FaultKind::Secret, channel, None, rest.trim_end_matches('.'))
}

fn after_breaker(message: &str) -> Option<&str> {
    message.strip_prefix("gateway ")?.strip_prefix(BREAKER)
}

/// `gateway restart-loop breaker tripped: COUNT; ADVICE`
fn crash_loop(message: &str) -> Option<LoggedFault> {
    let count = after_breaker(message)?.strip_prefix("tripped: ")?.split(';').next()?;
    found(FaultKind::CrashLoop, None, None, count)
}
