//! Parses one file with oxc, within limits that keep a hostile file from ending the process.
//!
//! oxc recurses once for each level of nesting and has no limit of its own. Without a lexer nobody can tell how deep
//! a text goes, so the stack is sized for the deepest that a text of its length could be. Only what is used of that
//! stack becomes memory. The [`meter`] bounds what the parser itself uses.

use std::time::Duration;

use memchr::memmem;
use oxc_allocator::Allocator;
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_span::SourceType;

use super::meter::{self, Allowance, Stopped};

/// The largest file that is read.
pub const MAX_FILE_BYTES: u64 = 16 << 20;
/// How many brackets may be open at once.
pub const MAX_NESTING: usize = 1_000;
/// After its last token, where the meter cannot stop it, the parser compares each export with each imported name.
const MAX_IMPORTED_NAMES: usize = 10_000;

/// Unoptimised frames are several times as large.
const FRAME_FACTOR: usize = if cfg!(debug_assertions) { 6 } else { 1 };
/// About twice the stack that was measured for one of `([{<=:?@`, each of which can open an expression or a type.
const STACK_PER_OPENER: usize = 2560 * FRAME_FACTOR;
/// The same for any other byte, as in `!!!!` or `new new new`.
const STACK_PER_BYTE: usize = 256 * FRAME_FACTOR;
const STACK_BASE: usize = (64 << 10) * FRAME_FACTOR;
/// The system is taken to have this much memory to spare.
const UNCHECKED_BYTES: usize = 64 << 20;

/// What the parser gets for a plugin of any size. The stack holds more levels than Node's does.
const BASE_ALLOWANCE: Allowance =
    Allowance { bytes: 16 << 20, stack_bytes: (4 << 20) * FRAME_FACTOR, time: Duration::from_millis(500 * SLOWNESS) };
/// What each byte of code adds. Minified code takes about a quarter of this memory, and a tenth of this time.
const ARENA_PER_BYTE: usize = 32;
const NANOS_PER_BYTE: u64 = 150 * SLOWNESS;
/// Unoptimised code is about this much slower.
const SLOWNESS: u64 = if cfg!(debug_assertions) { 10 } else { 1 };
/// The most that the syntax trees of one plugin may take.
const MAX_ARENA_BYTES: usize = 512 << 20;
/// For what is kept outside the arena, at worst: an error for every other byte.
const HEAP_PER_BYTE: usize = 256;

/// Why a file is not read.
pub(super) enum Unread {
    /// Only a change to the file can help.
    Lasting(String),
    /// The next run may have more.
    OutOfMemory,
}

/// A stack that is large enough for any walk over one file's syntax tree.
#[derive(Clone, Copy)]
pub struct Stack(usize);

impl Stack {
    /// Enough for most files. One such for a whole plugin spares it a new stack for each.
    pub fn shared() -> Self {
        Self(if is_available(2 * UNCHECKED_BYTES) { UNCHECKED_BYTES } else { 0 })
    }

    fn for_text(text: &str) -> Result<Self, Unread> {
        let (openers, nesting) = count_openers(text.as_bytes());
        if nesting > MAX_NESTING {
            return Err(Unread::Lasting(format!("its brackets nest deeper than the limit of {MAX_NESTING}")));
        }
        let size = (text.len().saturating_mul(STACK_PER_BYTE))
            .saturating_add(openers.saturating_mul(STACK_PER_OPENER))
            .saturating_add(STACK_BASE);
        Ok(Self(size))
    }

    pub fn run<R>(self, walk: impl FnOnce() -> R) -> R {
        stacker::maybe_grow(self.0, self.0, walk)
    }
}

/// How many openers there are, and about how deep the brackets nest. Those in strings and comments count too.
fn count_openers(text: &[u8]) -> (usize, usize) {
    let (mut openers, mut open, mut deepest) = (0, 0usize, 0);
    // Counting a block at a time is several times faster than keeping the depth after each byte.
    for block in text.chunks(128) {
        let count = |wanted: fn(u8) -> bool| usize::from(block.iter().map(|&byte| u8::from(wanted(byte))).sum::<u8>());
        let opening = count(|byte| (byte == b'(') | (byte == b'[') | (byte == b'{'));
        let closing = count(|byte| (byte == b')') | (byte == b']') | (byte == b'}'));
        openers += opening + count(|byte| matches!(byte, b'<' | b'=' | b':' | b'?' | b'@'));
        open = (open + opening).saturating_sub(closing);
        deepest = deepest.max(open);
    }
    (openers, deepest)
}

/// Whether the `import` statements may name too much. What looks like one in a string or comment counts too.
fn imports_too_much(text: &[u8]) -> bool {
    let (mut names, mut bytes_read) = (0, 0);
    for start in memmem::find_iter(text, "import") {
        let (mut rest, mut is_in_braces) = (&text[start..], false);
        loop {
            let length = match rest {
                [b'/', b'*', comment @ ..] => memmem::find(comment, b"*/").map_or(rest.len(), |end| end + 4),
                [b'/', b'/', ..] => memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                [b'"' | b'\'', ..] if is_in_braces => string_length(rest),
                [] | [b'"' | b'\'' | b'`' | b'(' | b'.' | b';' | b':' | b'=', ..] => break,
                _ => 1,
            };
            is_in_braces = (is_in_braces || rest[0] == b'{') && rest[0] != b'}';
            names += usize::from(rest[0] == b',');
            rest = &rest[length..];
        }
        names += usize::from(matches!(rest, [b'"' | b'\'', ..]));
        bytes_read += text.len() - start - rest.len();
        // Each of many `import`s could lead through the whole text.
        if names > MAX_IMPORTED_NAMES || bytes_read > 4 * text.len() + (1 << 20) {
            return true;
        }
    }
    false
}

/// Of the quoted string with which `text` begins.
fn string_length(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != text[0] && text[at] != b'\n' {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}

/// `stacker` and oxc panic or abort where the system refuses memory, so this asks for it first.
fn is_available(bytes: usize) -> bool {
    let mut reserved = Vec::<u8>::new();
    let is_granted = reserved.try_reserve_exact(bytes).is_ok();
    std::hint::black_box(&reserved);
    is_granted
}

/// What is left for parsing one plugin. Its files share it, so that many small ones cannot add up to more than a large.
pub(super) struct Budget(Allowance);

impl Budget {
    pub fn new() -> Self {
        Self(BASE_ALLOWANCE)
    }

    /// Also gives the stack on which to walk the tree.
    pub fn parse<'a>(
        &mut self,
        arena: &'a Allocator,
        text: &'a str,
        source_type: SourceType,
    ) -> Result<(ParserReturn<'a>, Stack), Unread> {
        if imports_too_much(text.as_bytes()) {
            return Err(Unread::Lasting(format!("it imports more than {MAX_IMPORTED_NAMES} names")));
        }
        let (stack, left) = (Stack::for_text(text)?, &mut self.0);
        let wanted = left.bytes.min(BASE_ALLOWANCE.bytes) + text.len() * ARENA_PER_BYTE;
        left.bytes = wanted.min(MAX_ARENA_BYTES.saturating_sub(arena.used_bytes()));
        left.time += Duration::from_nanos(text.len() as u64 * NANOS_PER_BYTE);
        // The arena grows by doubling.
        let other_bytes = (2 * left.bytes).saturating_add(text.len().saturating_mul(HEAP_PER_BYTE));
        let is_small = stack.0.saturating_add(other_bytes) <= UNCHECKED_BYTES;
        let fits = is_small || (is_available(stack.0) && stack.run(|| is_available(other_bytes)));
        if !fits {
            return Err(Unread::OutOfMemory);
        }
        let options =
            ParseOptions { allow_return_outside_function: true, preserve_parens: false, ..Default::default() };
        match stack.run(|| meter::parse(Parser::new(arena, text, source_type).with_options(options), arena, left)) {
            Ok(parsed) => Ok((parsed, stack)),
            Err(Stopped::TooCostly) => Err(Unread::Lasting("parsing it takes too much time or memory".to_owned())),
            Err(Stopped::TooDeep) => Err(Unread::Lasting("its code nests too deeply".to_owned())),
            Err(Stopped::Panicked) => Err(Unread::OutOfMemory),
        }
    }
}
