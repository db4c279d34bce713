//! One line of a log, as the gateway writes it to its file or to the console.

use std::borrow::Cow;

use jiff::Timestamp;
use serde_json::Value;

pub(super) struct Line {
    pub time: Option<Timestamp>,
    /// With no time or colour, and without the tags `[gateway]` and `[plugins]`.
    pub message: String,
}

const TAGS: [&str; 2] = ["[gateway] ", "[plugins] "];

impl Line {
    pub(super) fn parse(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').trim();
        match serde_json::from_str(text) {
            Ok(record @ Value::Object(_)) => Self::of_record(&record),
            _ => Self::of_console(&without_colour(text)),
        }
    }

    /// The logger's arguments are numbered. OpenClaw's own redaction may drop `message` and `_meta`.
    fn of_record(record: &Value) -> Self {
        let message = ["message", "2", "1", "0"].into_iter().find_map(|key| record[key].as_str());
        let time = record["time"].as_str().or(record["_meta"]["date"].as_str());
        Self {
            time: time.and_then(|time| time.parse().ok()),
            message: untagged(&without_colour(message.unwrap_or_default())),
        }
    }

    /// journald and Docker put words of their own in front.
    fn of_console(text: &str) -> Self {
        let (mut time, mut message) = (None, text);
        let mut rest = text;
        for _ in 0..MAX_WORDS_IN_FRONT {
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
        Self { time, message: untagged(message) }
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
