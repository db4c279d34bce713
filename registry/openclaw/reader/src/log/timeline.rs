//! Groups the messages of a log into launches of a gateway, whichever installation they belong to.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};

use super::line::Line;
use super::message::{MAX_ERROR_LINES, Message, Step, is_locked_out};
use super::start::{Ending, FaultKind, LoggedFault};

/// A start that has taken longer is no longer under way.
pub(super) const MAX_START_DURATION: SignedDuration = SignedDuration::from_mins(10);
/// Beyond this, the older half is forgotten.
const MAX_LAUNCHES: usize = 1000;

/// A place in the log.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub line: usize,
    pub time: Option<Timestamp>,
}

/// One attempt to start a gateway.
pub(super) struct Launch<'a> {
    pub log: &'a Path,
    pub began: Moment,
    /// `None` where only its ending was logged.
    pub step: Option<Step>,
    pub ending: Ending,
    pub ended: Option<Moment>,
    /// When it was told to stop or to restart.
    pub stopped: Option<Moment>,
    pub cron_store: Option<String>,
    /// Another launch was under way at the same time, so their lines may be mixed up.
    pub overlaps: bool,
}

impl Launch<'_> {
    pub(super) fn time(&self) -> Option<Timestamp> {
        self.ended.and_then(|ended| ended.time).or(self.began.time)
    }

    pub(super) fn listens(&self) -> bool {
        matches!(self.ending, Ending::Listening { .. })
    }

    pub(super) fn error(&self) -> Option<&str> {
        if let Ending::Failed(error) = &self.ending { Some(error) } else { None }
    }

    pub(super) fn is_locked_out(&self) -> bool {
        self.error().is_some_and(is_locked_out)
    }

    pub(super) fn has_had_lock(&self) -> bool {
        self.listens() || self.step == Some(Step::OpensPort)
    }

    /// Whether its process may have written that line.
    pub(super) fn is_alive_at(&self, line: usize) -> bool {
        let last = if self.error().is_some() { self.ended } else { self.stopped };
        self.began.line < line && last.is_none_or(|last| line < last.line)
    }

    fn is_under_way(&self) -> bool {
        self.ended.is_none() && self.stopped.is_none()
    }
}

#[derive(Default)]
pub(super) struct Timeline<'a> {
    pub launches: Vec<Launch<'a>>,
    pub faults: Vec<(Moment, LoggedFault)>,
    pub trace: Vec<(Moment, (String, f64))>,
    /// Of the last line that has one.
    pub last_time: Option<Timestamp>,
}

impl<'a> Timeline<'a> {
    /// Takes each file with its lines, the oldest first.
    pub(super) fn of<'t>(logs: impl IntoIterator<Item = (&'a Path, &'t str)>) -> Self {
        let mut timeline = Self::default();
        let lines = logs.into_iter().flat_map(|(log, lines)| lines.lines().map(move |text| (log, text)));
        for (number, (log, text)) in lines.enumerate() {
            let line = Line::parse(text);
            let now = Moment { line: number, time: line.time };
            timeline.last_time = line.time.or(timeline.last_time);
            match Message::of(&line) {
                Some(message) => timeline.add(message, log, now),
                None => timeline.continue_error(&line, now),
            }
        }
        timeline
    }

    fn add(&mut self, message: Message, log: &'a Path, now: Moment) {
        match message {
            Message::Step(step) => match self.launches.last_mut() {
                Some(last) if last.is_under_way() && step != Step::ReadsConfig => last.step = last.step.max(Some(step)),
                _ => self.begin(log, now).step = Some(step),
            },
            Message::Ends(ending) => {
                let launch = match self.launch_that_ends(&ending, now) {
                    Some(at) => {
                        let is_last = at + 1 == self.launches.len();
                        self.launches[at..].iter_mut().for_each(|launch| launch.overlaps |= !is_last);
                        &mut self.launches[at]
                    }
                    None => self.begin(log, now),
                };
                (launch.log, launch.ending, launch.ended) = (log, ending, Some(now));
            }
            Message::Stops => {
                if let Some(launch) = self.launches.iter_mut().rfind(|launch| launch.is_alive_at(now.line)) {
                    launch.stopped = Some(now);
                }
            }
            Message::CronStore(path) => {
                if let Some(launch) = self.launches.iter_mut().rfind(|launch| launch.listens()) {
                    launch.cron_store.get_or_insert(path);
                }
            }
            Message::Fault(fault) => self.faults.push((now, fault)),
            Message::Recovers => self.faults.retain(|(_, fault)| fault.kind != FaultKind::CrashLoop),
            Message::Trace(id, milliseconds) => self.trace.push((now, (id, milliseconds))),
        }
    }

    fn begin(&mut self, log: &'a Path, began: Moment) -> &mut Launch<'a> {
        if self.launches.len() == MAX_LAUNCHES {
            self.launches.drain(..MAX_LAUNCHES / 2);
        }
        let (step, ending, ended, stopped, cron_store, overlaps) = Default::default();
        self.launches.push_mut(Launch { log, began, step, ending, ended, stopped, cron_store, overlaps })
    }

    /// `None` where the beginning of that launch was not logged.
    fn launch_that_ends(&self, ending: &Ending, now: Moment) -> Option<usize> {
        let at = self.launches.iter().rposition(|launch| launch.ended.is_none())?;
        let (launch, is_last) = (&self.launches[at], at + 1 == self.launches.len());
        let ends = match (ending, launch.began.time.zip(now.time)) {
            (Ending::Failed(error), _) => is_last && !(is_locked_out(error) && launch.has_had_lock()),
            // Two gateways that a machine starts together both begin before either listens.
            (_, Some((began, now))) => is_last || now.duration_since(began) < MAX_START_DURATION,
            (_, None) => is_last,
        };
        ends.then_some(at)
    }

    /// On the console, the further lines of an error have no time of their own. They may have journald's, though.
    fn continue_error(&mut self, line: &Line, now: Moment) {
        if let Some(Launch { ending: Ending::Failed(error), ended: Some(ended), .. }) = self.launches.last_mut()
            && (line.time.is_none() || line.message.starts_with("- "))
            && !line.message.starts_with('[')
            && now.line - ended.line == error.lines().count()
            && now.line - ended.line < MAX_ERROR_LINES
        {
            *error += &format!("\n{}", line.message);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::log::lines_about_starts;

    fn timeline(log: &str) -> Timeline<'static> {
        Timeline::of([(Path::new(""), &*lines_about_starts(log.as_bytes()).unwrap())])
    }

    fn ending_of(log: &str) -> Ending {
        timeline(log).launches.pop().unwrap().ending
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
        for (line, error) in [
            ("[gateway] gateway startup failed: no port", "no port"),
            ("Refusing to bind gateway to lan", "Refusing to bind gateway to lan"),
        ] {
            assert_eq!(ending_of(&format!("{good}{line}\n[chat] more")), Ending::Failed(error.into()));
        }
    }

    #[test]
    fn a_message_that_only_quotes_a_start_is_none() {
        for line in [
            r#"{"message":"the user wrote: Gateway failed to start: why?"}"#,
            r#"{"0":"{\"subsystem\":\"chat\"}","message":"starting..."}"#,
            "[telegram] reply: http server listening (1 plugin: a)",
        ] {
            assert!(timeline(line).launches.is_empty(), "{line}");
        }
    }

    #[test]
    fn reads_the_json_of_docker_and_journald() {
        let (first, second) = ("\x1b[35m[gateway]\x1b[39m http server listen", "ing (1 plugin: a; 1.0s)");
        let (time, microseconds) = ("2027-01-02T07:00:00Z", "1798873200000000");
        let docker = vec![
            json!({"log": first, "stream": "stdout", "time": time}),
            json!({"log": "a warning\n", "stream": "stderr", "time": time}),
            json!({"log": format!("{second}\n"), "stream": "stdout", "time": time}),
        ];
        let journald = vec![
            json!({"MESSAGE": first.as_bytes(), "__REALTIME_TIMESTAMP": microseconds, "_LINE_BREAK": "line-max"}),
            json!({"MESSAGE": null}),
            json!({"MESSAGE": second, "__REALTIME_TIMESTAMP": microseconds}),
        ];
        let record = json!({"subsystem": "gateway", "message": "listening (1 plugin: a; 1.0s)"});
        for records in [docker, journald, vec![json!({"log": format!("{record}\n"), "time": time})]] {
            let log = String::from_iter(records.iter().map(|record| format!("{record}\n")));
            let launch = timeline(&log).launches.pop().unwrap();
            assert_eq!((launch.time(), launch.ending), (time.parse().ok(), listening(&["a"], Some(1.0))), "{log}");
        }
    }

    #[test]
    fn reads_each_kind_of_fault() {
        let log = "[gateway] starting...
            [plugins] a failed during register from /p/a/index.js: Error: no
            [gateway] [plugins] plugin failed during register: Error: no (plugin=a, source=/p/a/index.js)
            [gateway] [plugins] unknown typed hook \"x\" ignored (plugin=b, source=/p/b/index.js)
            [gateway] [plugins] duplicate plugin id detected (plugin=b, source=/p/b/index.js)
            [gateway] [plugins] loaded without install/load-path provenance (plugin=b, source=/p/b/index.js)
            [plugins] c failed to load from /p/c/index.js: Error: old
            [gateway] [plugins] failed to load plugin: Error: old (plugin=c, source=/p/c/index.js)
            [gateway] startup trace: plugins.gateway-load.plugin.a loadMs=81.5 loadFailedCount=1.0
            [gateway] startup trace: plugins.gateway-load.plugin.b loadMs=1.0 loadAndRegisterMs=3.5
            [gateway] http server listening (1 plugin: b; 2.0s)
            [plugins] plugin tool name conflict (b): read
            [plugins] plugin tool is malformed (b): find
            [plugins] plugin tool factory returned null (b): [find]
            [plugins] plugin service failed (poll, plugin=b, root=/p/b): gone
            [chat] [chat] channel startup failed: 401
            [secrets] [SECRETS_OWNER_UNAVAILABLE] Secret owner is gone; paths: channels.chat.token; reason: unset.";
        let start = timeline(log);
        let row = |(_, fault): &(Moment, LoggedFault)| {
            format!("{:?} {} {}", fault.kind, fault.owner.as_ref().unwrap(), fault.message)
        };
        assert_eq!(
            Vec::from_iter(start.faults.iter().map(row)),
            [
                "Load a Error: no",
                "Refusal b unknown typed hook \"x\" ignored",
                "Remark b duplicate plugin id detected",
                "Load c Error: old",
                "Refusal b plugin tool name conflict (b): read",
                "Refusal b plugin tool is malformed (b): find",
                "Service b poll: gone",
                "Channel chat 401",
                "Secret chat channels.chat.token; reason: unset",
            ]
        );
        assert_eq!(
            Vec::from_iter(start.trace.into_iter().map(|(_, cost)| cost)),
            [("a".to_owned(), 81.5), ("b".to_owned(), 3.5)]
        );
    }
}
