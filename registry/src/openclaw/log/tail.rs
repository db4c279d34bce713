//! Finds the last start in a log file by reading from its end.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use memchr::memmem;

use super::start::{BEGINS, FAILS, LISTENS, LoggedStart};
use crate::text;

/// How far back from its end a file is searched.
const MAX_SEARCHED_BYTES: u64 = 32 << 20;
/// How much is read at once. A start with its trace has about 200 KiB.
const STEP: u64 = 256 << 10;
/// How far a start's first line may lie before its last.
const MAX_START_BYTES: u64 = 4 << 20;

pub(super) fn last_start_in(file: &mut File) -> io::Result<Option<LoggedStart>> {
    let length = file.metadata()?.len();
    let floor = length.saturating_sub(MAX_SEARCHED_BYTES);
    let mut end = length;
    while let Some(last) = find_last(file, &[BEGINS, LISTENS, FAILS], floor, end)? {
        // Without a first line, a step back still takes in the line that was found.
        let first = find_last(file, &[BEGINS], last.saturating_sub(MAX_START_BYTES), last + BEGINS.len() as u64)?;
        let from = first.map_or(last.saturating_sub(STEP), |first| first.saturating_sub(MAX_PREFIX_BYTES));
        let mut bytes = Vec::new();
        read(file, from, last + STEP, &mut bytes)?;
        if let Some(start) = LoggedStart::last_in(&text::decode(&bytes)) {
            return Ok(Some(start));
        }
        // Some other message only had those words in it.
        end = from;
    }
    Ok(None)
}

/// How much of its line may stand before a message.
const MAX_PREFIX_BYTES: u64 = 4 << 10;

/// Where the last of the `signs` begins, between the two positions.
fn find_last(file: &mut File, signs: &[&str], floor: u64, mut end: u64) -> io::Result<Option<u64>> {
    let overlap = signs.iter().map(|sign| sign.len() as u64).max().unwrap_or_default();
    let mut bytes = Vec::new();
    while end > floor {
        let from = end.saturating_sub(STEP).max(floor);
        read(file, from, end, &mut bytes)?;
        // Searching forwards is the faster by far.
        if let Some(at) = signs.iter().filter_map(|sign| memmem::find_iter(&bytes, sign).last()).max() {
            return Ok(Some(from + at as u64));
        }
        end = if from == floor { floor } else { from + overlap };
    }
    Ok(None)
}

fn read(file: &mut File, from: u64, end: u64, bytes: &mut Vec<u8>) -> io::Result<()> {
    bytes.clear();
    bytes.reserve((end - from) as usize);
    file.seek(SeekFrom::Start(from))?;
    file.take(end - from).read_to_end(bytes).map(drop)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn faults_in(parts: &[&str]) -> Option<usize> {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(parts.concat().as_bytes()).unwrap();
        last_start_in(&mut file).unwrap().map(|start| start.faults.len())
    }

    #[test]
    fn finds_a_start_behind_other_lines_up_to_the_limit() {
        let begin = "[gateway] loading configuration…\n[plugins] a failed during load from /a.js: no\n";
        let (end, quote) = ("[gateway] listening (0 plugins)\n", "[chat] it said: Gateway failed to start\n");
        let megabyte = format!("{}\n", "x".repeat(1023)).repeat(1024);
        assert_eq!(faults_in(&[begin, &megabyte, end, &megabyte.repeat(5), quote, &megabyte]), Some(1));
        assert_eq!(faults_in(&[end]), Some(0));
        assert_eq!(faults_in(&[quote]), None);
        assert_eq!(faults_in(&[begin, end, &megabyte.repeat(32)]), None);
    }
}
