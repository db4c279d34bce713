//! Takes console output out of the JSON in which Docker and journald keep it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;

/// A line is kept this far. The `listening` line of 10,000 plugins has about 200 KiB.
pub(super) const MAX_LINE_BYTES: usize = 4 << 20;

/// A line of Docker's `*-json.log`, or of `journalctl -o json`.
#[derive(Deserialize)]
struct Record {
    log: Option<String>,
    stream: Option<String>,
    time: Option<String>,
    #[serde(rename = "MESSAGE")]
    message: Option<JournalField>,
    /// In microseconds.
    #[serde(rename = "__REALTIME_TIMESTAMP")]
    journal_time: Option<String>,
    #[serde(rename = "_LINE_BREAK")]
    line_break: Option<String>,
    #[serde(rename = "CONTAINER_PARTIAL_MESSAGE")]
    is_partial: Option<String>,
}

/// journald gives bytes for a text with a control character in it, as colours have.
#[derive(Deserialize)]
#[serde(untagged)]
enum JournalField {
    Text(String),
    Bytes(Vec<u8>),
}

impl Record {
    fn parse(line: &[u8]) -> Option<Self> {
        let record: Self = serde_json::from_slice(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)).ok()?;
        (record.log.is_some() || record.message.is_some()).then_some(record)
    }

    /// Both split a long line into several records.
    fn is_continued(&self) -> bool {
        match &self.log {
            Some(text) => !text.ends_with('\n'),
            None => self.line_break.as_deref() == Some("line-max") || self.is_partial.as_deref() == Some("true"),
        }
    }

    fn time(&self) -> Option<String> {
        match &self.journal_time {
            Some(time) => Some(Timestamp::from_microsecond(time.parse().ok()?).ok()?.to_string()),
            None => self.time.clone(),
        }
    }

    fn text(&self) -> &[u8] {
        match (&self.log, &self.message) {
            (Some(text), _) | (None, Some(JournalField::Text(text))) => text.as_bytes(),
            (None, Some(JournalField::Bytes(bytes))) => bytes,
            (None, None) => &[],
        }
    }
}

#[derive(Default)]
pub(super) struct Unwrapper {
    /// The lines that are not whole yet, by whether they went to standard error.
    unfinished: BTreeMap<bool, Vec<u8>>,
}

impl Unwrapper {
    /// Replaces a block of whole records by the lines that they hold, each with its record's time in front.
    /// Any other block is left as it is.
    pub(super) fn unwrap(&mut self, block: &mut Vec<u8>) {
        let lines = || block.split_inclusive(|byte| *byte == b'\n');
        // The first line may have been cut, and a heading may follow it.
        if !lines().take(3).any(|line| Record::parse(line).is_some()) {
            return;
        }
        let mut plain = Vec::with_capacity(block.len());
        for record in lines().filter_map(Record::parse) {
            let line = self.unfinished.entry(record.stream.as_deref() == Some("stderr")).or_default();
            if line.is_empty()
                && let Some(time) = record.time()
            {
                line.extend(time.bytes().chain(*b" "));
            }
            if line.len() < MAX_LINE_BYTES {
                line.extend_from_slice(record.text());
            }
            if !record.is_continued() {
                line.pop_if(|last| *last == b'\n');
                plain.append(line);
                plain.push(b'\n');
            }
        }
        *block = plain;
    }

    /// The lines whose ends never came.
    pub(super) fn finish(self) -> Vec<u8> {
        Vec::from_iter(self.unfinished.into_values().filter(|line| !line.is_empty())).join(&b'\n')
    }
}
