//! Parses one file with oxc, within limits that keep a hostile file from ending the process.
//!
//! oxc recurses once for each level of nesting and has no limit of its own. Without a lexer nobody can tell how deep
//! a text goes, so the stack is sized for the deepest that a text of its length could be. Only what is used of that
//! stack becomes memory.

use oxc_allocator::Allocator;
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_span::SourceType;

/// The largest file that is read.
pub const MAX_FILE_BYTES: u64 = 16 << 20;
/// How many brackets may be open at once.
pub const MAX_NESTING: usize = 1_000;

/// Unoptimised frames are several times as large.
const FRAME_FACTOR: usize = if cfg!(debug_assertions) { 6 } else { 1 };
/// About twice the stack that was measured for one of `([{<=:?@`, each of which can open an expression or a type.
const STACK_PER_OPENER: usize = 2560 * FRAME_FACTOR;
/// The same for any other byte, as in `!!!!` or `new new new`.
const STACK_PER_BYTE: usize = 256 * FRAME_FACTOR;
const STACK_BASE: usize = (64 << 10) * FRAME_FACTOR;
/// Any system grants this much address space.
const UNCHECKED_STACK_BYTES: usize = 64 << 20;

/// A stack that is large enough for any walk over one file's syntax tree.
#[derive(Clone, Copy)]
pub(super) struct Stack(usize);

impl Stack {
    /// Enough for most files. One such for a whole plugin spares it a new stack for each.
    pub const SHARED: Self = Self(UNCHECKED_STACK_BYTES);

    /// The error says why the text is not read.
    pub fn for_text(text: &str) -> Result<Self, String> {
        let (openers, nesting) = count_openers(text.as_bytes());
        if nesting > MAX_NESTING {
            return Err(format!("its brackets nest deeper than the limit of {MAX_NESTING}"));
        }
        let size = (text.len().saturating_mul(STACK_PER_BYTE))
            .saturating_add(openers.saturating_mul(STACK_PER_OPENER))
            .saturating_add(STACK_BASE);
        // `stacker` panics where the system refuses the address space, so ask for it here first.
        if size > UNCHECKED_STACK_BYTES && Vec::<u8>::new().try_reserve_exact(size).is_err() {
            return Err("it is too large for this machine's memory".to_owned());
        }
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

/// Call it on a [`Stack`] for `text`.
pub(super) fn parse<'a>(arena: &'a Allocator, text: &'a str, source_type: SourceType) -> ParserReturn<'a> {
    let options = ParseOptions { allow_return_outside_function: true, preserve_parens: false, ..Default::default() };
    Parser::new(arena, text, source_type).with_options(options).parse()
}
