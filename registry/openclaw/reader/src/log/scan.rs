//! Picks the lines that tell of starts out of a log, without parsing the others.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use memchr::{memchr_iter, memrchr};
use plugplan_text::text;

use super::message::{FAILURES, MARKERS, MAX_ERROR_LINES};
use super::wrapper::{MAX_LINE_BYTES, Unwrapper};

/// How far back from its end a file is searched, and how much of a stream's lines is kept.
pub(super) const MAX_SEARCHED_BYTES: usize = 32 << 20;
const BLOCK_BYTES: u64 = 128 << 10;

static SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| {
    // This kind is the quickest to build, and only a leftmost search uses vector instructions.
    AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .match_kind(MatchKind::LeftmostFirst)
        .build(FAILURES.iter().chain(&MARKERS))
        .expect("a few short patterns")
});

/// The lines of a log that may tell of a start, and its last line, which tells how long it went on.
/// A log can be far larger than memory.
pub fn lines_about_starts(log: impl Read) -> io::Result<String> {
    let (mut log, mut unwrapper, mut kept) = (io::BufReader::new(log), Unwrapper::default(), KeptLines::default());
    let mut block = Vec::with_capacity(2 * BLOCK_BYTES as usize);
    while log.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)? > 0 {
        log.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut block)?;
        unwrapper.unwrap(&mut block);
        kept.add_from(&block);
        block.clear();
    }
    kept.add_from(&unwrapper.finish());
    Ok(kept.lines.into_iter().chain([kept.last_line]).collect())
}

#[derive(Default)]
struct KeptLines {
    /// Each ends in a line break.
    lines: VecDeque<String>,
    bytes: usize,
    /// Empty if it is among `lines`.
    last_line: String,
}

impl KeptLines {
    fn add_from(&mut self, block: &[u8]) {
        let block = block.trim_ascii_end();
        let mut rest = block;
        while let Some(found) = SEARCH.find(rest) {
            // The console gives each line of an error by itself.
            let more_lines = if found.pattern().as_usize() < FAILURES.len() { MAX_ERROR_LINES - 1 } else { 0 };
            let (before, after) = rest.split_at(found.start());
            let end = memchr_iter(b'\n', after).nth(more_lines).map_or(rest.len(), |at| before.len() + at);
            self.push(format!("{}\n", text::decode(&rest[start_of_last_line(before)..end])));
            rest = &rest[end..];
        }
        if !block.is_empty() {
            self.last_line = text::decode(&rest[start_of_last_line(rest)..]).into_owned();
        }
    }

    fn push(&mut self, line: String) {
        self.bytes += line.len();
        self.lines.push_back(line);
        while self.bytes > MAX_SEARCHED_BYTES {
            self.bytes -= self.lines.pop_front().map_or(0, |oldest| oldest.len());
        }
    }
}

fn start_of_last_line(text: &[u8]) -> usize {
    memrchr(b'\n', text).map_or(0, |at| at + 1)
}
