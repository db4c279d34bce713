//! What the lines of a log say of the gateway's last start.

use std::io::{self, BufRead, Read};
use std::sync::LazyLock;

use jiff::Timestamp;
use memchr::memmem::Finder;

use super::line::Line;
use crate::text;

pub(super) const BEGINS: &str = "loading configuration…";
pub(super) const LISTENS: &str = "listening (";
pub(super) const FAILS: &str = "Gateway failed to start";
/// A restart within one process begins with one of these.
const GOES_ON: [&str; 2] = ["starting...", "starting HTTP server..."];
const TRACE: &str = "startup trace: plugins.gateway-load.plugin.";
/// A line that holds none of these is not parsed.
const SIGNS: [&str; 8] =
    [BEGINS, LISTENS, " failed", "starting", TRACE, "(plugin=", "name conflict", "[SECRETS_OWNER_"];

/// A line is read this far. The `listening` line of 10,000 plugins has about 200 KiB.
const MAX_LINE_BYTES: u64 = 4 << 20;
const MAX_FAULTS: usize = 200;
const MAX_TRACED: usize = 100_000;
/// The console gives each line of an error by itself.
const MAX_ERROR_LINES: usize = 3;

/// One start of the gateway. Its texts are as the log has them, and may hold secrets.
#[derive(Debug, Default, PartialEq)]
pub struct LoggedStart {
    pub began: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    pub ending: Ending,
    pub faults: Vec<LoggedFault>,
    /// By plugin, the milliseconds that the trace gives for loading it.
    pub trace: Vec<(String, f64)>,
}

#[derive(Debug, Default, PartialEq)]
pub enum Ending {
    /// It is under way, or was killed.
    #[default]
    None,
    Listening {
        /// More than `ids` has, if the line was cut short.
        count: usize,
        ids: Vec<String>,
        seconds: Option<f64>,
    },
    Failed(String),
}

#[derive(Debug, PartialEq)]
pub struct LoggedFault {
    pub kind: FaultKind,
    /// A plugin's id, or a channel's for a channel or secret.
    pub owner: Option<String>,
    /// A path within the plugin, where the line gives one.
    pub source: Option<String>,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    Load,
    /// Of a tool, hook or command.
    Refusal,
    Service,
    Channel,
    Secret,
}

impl LoggedStart {
    /// `None` if the log tells of no start.
    pub fn last_in(log: &str) -> Option<Self> {
        let mut reader = Reader::default();
        log.lines().for_each(|line| _ = reader.take(line));
        reader.start
    }
}

/// The lines of a log from which [`LoggedStart::last_in`] would learn anything. A log can be far larger than memory.
pub fn lines_of_last_start(log: impl Read) -> io::Result<String> {
    let (mut log, mut reader, mut bytes, mut kept) =
        (io::BufReader::new(log), Reader::default(), Vec::new(), String::new());
    while log.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? > 0 {
        let line = text::decode(&bytes);
        match reader.take(&line) {
            Effect::BeginsAStart => kept = format!("{}\n", line.trim_end()),
            Effect::Adds => kept += &format!("{}\n", line.trim_end()),
            Effect::None => {}
        }
        bytes.clear();
    }
    Ok(kept)
}

/// What a line does to the start at hand.
enum Effect {
    BeginsAStart,
    Adds,
    None,
}

#[derive(Default)]
struct Reader {
    start: Option<LoggedStart>,
    /// The last line was one of the error with which the start failed.
    is_in_error: bool,
}

impl Reader {
    fn take(&mut self, text: &str) -> Effect {
        static FINDERS: LazyLock<[Finder<'static>; SIGNS.len()]> = LazyLock::new(|| SIGNS.map(Finder::new));
        let was_in_error = std::mem::take(&mut self.is_in_error);
        if !was_in_error && FINDERS.iter().all(|sign| sign.find(text.as_bytes()).is_none()) {
            return Effect::None;
        }
        let Line { time, message } = Line::parse(text);
        let ending = ending(&message);
        if ending.is_some() || message == BEGINS || GOES_ON.contains(&&*message) {
            let is_new = message == BEGINS || self.start.as_ref().is_none_or(|start| start.ending != Ending::None);
            if is_new {
                self.start = None;
            }
            let start = self.start.get_or_insert_with(|| LoggedStart { began: time, ..LoggedStart::default() });
            if let Some(ending) = ending {
                self.is_in_error = matches!(ending, Ending::Failed(_));
                (start.ending, start.ended) = (ending, time);
                return if is_new { Effect::BeginsAStart } else { Effect::Adds };
            }
            return if is_new { Effect::BeginsAStart } else { Effect::None };
        }
        let Some(start) = &mut self.start else { return Effect::None };
        if let Ending::Failed(error) = &mut start.ending {
            if !was_in_error || time.is_some() || error.lines().count() >= MAX_ERROR_LINES {
                return Effect::None;
            }
            *error += &format!("\n{message}");
            self.is_in_error = true;
        } else if let Some(cost) = traced(&message).filter(|_| start.trace.len() < MAX_TRACED) {
            start.trace.push(cost);
        } else if let Some(fault) =
            fault(&message).filter(|new| start.faults.len() < MAX_FAULTS && !start.faults.contains(new))
        {
            start.faults.push(fault);
        } else {
            return Effect::None;
        }
        Effect::Adds
    }
}

fn ending(message: &str) -> Option<Ending> {
    if let Some(error) = message.strip_prefix(FAILS) {
        let lines = error.trim_start_matches([':', ' ']).lines().take(MAX_ERROR_LINES);
        return Some(Ending::Failed(Vec::from_iter(lines).join("\n")));
    }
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
    [load_fault, refusal, tool_conflict, service_fault, channel_fault, secret_fault]
        .iter()
        .find_map(|read| read(message))
}

fn found(kind: FaultKind, owner: Option<&str>, source: Option<&str>, message: &str) -> Option<LoggedFault> {
    let message = message.lines().next().unwrap_or_default().to_owned();
    Some(LoggedFault { kind, owner: owner.map(str::to_owned), source: source.map(str::to_owned), message })
}

/// `ID failed during load from PATH: ERROR`
fn load_fault(message: &str) -> Option<LoggedFault> {
    let (id, rest) = message.split_once(" failed during ").filter(|(id, _)| !id.contains(' '))?;
    let (_, rest) = rest.split_once(" from ").filter(|(step, _)| !step.contains(' '))?;
    let (path, error) = rest.split_once(": ")?;
    found(FaultKind::Load, Some(id), Some(path), error)
}

/// `MESSAGE (plugin=ID, source=PATH)`. Discovery's remarks have that form too.
fn refusal(message: &str) -> Option<LoggedFault> {
    const WORDS: [&str; 6] =
        [" blocked ", " ignored", "must declare", "registration failed", "already registered", "name conflict"];
    let (problem, rest) = message.rsplit_once(" (plugin=")?;
    let rest = rest.strip_suffix(')')?;
    let (id, source) = rest.split_once(", source=").map_or((rest, None), |(id, source)| (id, Some(source)));
    if problem.starts_with("plugin failed during") || !WORDS.iter().any(|word| problem.contains(word)) {
        return None;
    }
    found(FaultKind::Refusal, Some(id), source, problem)
}

/// `plugin tool name conflict (ID): NAME`
fn tool_conflict(message: &str) -> Option<LoggedFault> {
    let (id, _) = message.strip_prefix("plugin tool name conflict (")?.split_once("): ")?;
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

#[cfg(test)]
mod tests {
    use super::*;

    fn ending_of(log: &str) -> Ending {
        let start = LoggedStart::last_in(log);
        assert_eq!(start, LoggedStart::last_in(&lines_of_last_start(log.as_bytes()).unwrap()));
        start.unwrap().ending
    }

    fn listening(ids: &[&str], seconds: Option<f64>) -> Ending {
        Ending::Listening { count: ids.len(), ids: ids.iter().map(ToString::to_string).collect(), seconds }
    }

    #[test]
    fn reads_the_listening_line_in_each_of_its_forms() {
        let earlier = "[gateway] http server listening (2 plugins: old, older; 3.0s)\r\n";
        for (line, ending) in [
            (
                "\x1b[36mhttp server listening (2 plugins: a, @t/b; 1.2s)\x1b[39m\nlistening (on 1)",
                listening(&["a", "@t/b"], Some(1.2)),
            ),
            (r#"{"1":"http server listening (1 plugin: a)","level":"info"}"#, listening(&["a"], None)),
            (
                "Jan  2 07:09:39 box node[12]: 2027-01-02T07:09:39.128+00:00 [gateway] listening (0 plugins, 0.4s)",
                listening(&[], Some(0.4)),
            ),
            ("claw-1  | http server listening (0 plugins)", listening(&[], None)),
        ] {
            assert_eq!(ending_of(&format!("{earlier}{line}")), ending);
        }
    }

    #[test]
    fn only_the_last_start_counts() {
        let good = "[gateway] starting...\n[plugins] a failed during load from /a.js: no\nlistening (1 plugin: a)\n";
        let bad = "Gateway failed to start: Invalid config:\n- one\n- two\n- three\n";
        assert_eq!(ending_of(&format!("{bad}{good}")), listening(&["a"], None));
        assert_eq!(ending_of(&format!("{good}{bad}")), Ending::Failed("Invalid config:\n- one\n- two".into()));
        assert_eq!(ending_of(&format!("{good}[gateway] loading configuration…\n")), Ending::None);
        assert_eq!(LoggedStart::last_in(&format!("{good}{good}")).unwrap().faults.len(), 1);
    }

    #[test]
    fn a_message_that_only_quotes_a_start_is_none() {
        assert_eq!(LoggedStart::last_in(r#"{"message":"the user wrote: Gateway failed to start: why?"}"#), None);
        assert_eq!(LoggedStart::last_in("[telegram] reply: http server listening (1 plugin: a)"), None);
    }

    #[test]
    fn reads_each_kind_of_fault_once() {
        let log = "[gateway] starting...
            [plugins] a failed during register from /p/a/index.js: Error: no
            [gateway] [plugins] plugin failed during register: Error: no (plugin=a, source=/p/a/index.js)
            [gateway] [plugins] unknown typed hook \"x\" ignored (plugin=b, source=/p/b/index.js)
            [gateway] [plugins] duplicate plugin id detected (plugin=b, source=/p/b/index.js)
            [gateway] startup trace: plugins.gateway-load.plugin.a loadMs=81.5 loadFailedCount=1.0
            [gateway] startup trace: plugins.gateway-load.plugin.b loadMs=1.0 loadAndRegisterMs=3.5
            [gateway] http server listening (1 plugin: b; 2.0s)
            [plugins] plugin tool name conflict (b): read
            [plugins] plugin tool name conflict (b): read
            [plugins] plugin service failed (poll, plugin=b, root=/p/b): gone
            [chat] [chat] channel startup failed: 401
            [secrets] [SECRETS_OWNER_UNAVAILABLE] Secret owner is gone; paths: channels.chat.token; reason: unset.";
        let start = LoggedStart::last_in(log).unwrap();
        let row = |fault: &LoggedFault| format!("{:?} {} {}", fault.kind, fault.owner.as_ref().unwrap(), fault.message);
        assert_eq!(
            Vec::from_iter(start.faults.iter().map(row)),
            [
                "Load a Error: no",
                "Refusal b unknown typed hook \"x\" ignored",
                "Refusal b plugin tool name conflict (b): read",
                "Service b poll: gone",
                "Channel chat 401",
                "Secret chat channels.chat.token; reason: unset",
            ]
        );
        assert_eq!(start.trace, [("a".to_owned(), 81.5), ("b".to_owned(), 3.5)]);
    }
}
