//! One line of a log, as the gateway writes it to its file or to the console.

use std::borrow::Cow;

use jiff::Timestamp;
use serde_json::Value;

pub(super) struct Line {
    pub time: Option<Timestamp>,
    /// With no time or colour, and without the tags `[gateway]` and `[plugins]`.
    pub message: String,
    /// False where a record names another part of OpenClaw, such as a channel. The console keeps that as a tag.
    pub may_be_from_gateway: bool,
    /// Where the scheduler keeps its jobs, if this is one of its records.
    pub cron_store: Option<String>,
}

const TAGS: [&str; 2] = ["[gateway] ", "[plugins] "];

impl Line {
    pub(super) fn parse(text: &str) -> Self {
        Self::of_text(&without_colour(text.trim_start_matches('\u{feff}').trim()))
    }

    /// The logger's arguments are numbered. OpenClaw's own redaction may drop `message` and `_meta`.
    fn of_record(record: &Value) -> Self {
        let message = ["message", "2", "1", "0"].into_iter().find_map(|key| record[key].as_str());
        let time = record["time"].as_str().or(record["_meta"]["date"].as_str());
        // The first argument describes the logger, as JSON in a string.
        let logger: Value = serde_json::from_str(record["0"].as_str().unwrap_or_default()).unwrap_or_default();
        let subsystem = logger["subsystem"].as_str().or(record["subsystem"].as_str());
        Self {
            may_be_from_gateway: subsystem.is_none_or(|name| name == "gateway"),
            cron_store: logger["storePath"].as_str().or(logger["storeKey"].as_str()).map(str::to_owned),
            time: time.and_then(|time| time.parse().ok()),
            message: untagged(&without_colour(message.unwrap_or_default())),
        }
    }

    /// A record or a line of the console. journald and Docker put words of their own in front of either.
    fn of_text(text: &str) -> Self {
        let (mut time, mut message) = (None, text);
        let mut rest = text;
        for _ in 0..MAX_WORDS_IN_FRONT {
            if rest.starts_with('{')
                && let Ok(record) = serde_json::from_str(rest)
            {
                let line = Self::of_record(&record);
                return Self { time: line.time.or(time), ..line };
            }
            let Some((word, after)) = rest.split_once(' ') else { break };
            if let Ok(stamp) = word.parse() {
                (time, message) = (Some(stamp), after);
            } else if word.starts_with('[') {
                message = rest;
                break;
            } else if word.ends_with("]:") || word == "|" {
                message = after;
            }
            rest = after.trim_start();
        }
        Self { time, message: untagged(message), may_be_from_gateway: true, cron_store: None }
    }
}

/// As in `Jan 02 07:09:39 host node[123]: 2027-01-02T07:09:39Z [gateway]`.
const MAX_WORDS_IN_FRONT: usize = 7;

fn without_colour(text: &str) -> Cow<'_, str> {
    if text.contains('\x1b') { anstream::adapter::strip_str(text).to_string().into() } else { text.into() }
}

fn untagged(message: &str) -> String {
    TAGS.iter().fold(message.trim(), |rest, tag| rest.strip_prefix(tag).unwrap_or(rest)).to_owned()
}
