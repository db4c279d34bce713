//! Finds the line and column of a JSON Pointer. Only explanations need this, so it parses the file anew.

use std::cell::{OnceCell, RefCell};

use foldhash::HashMap;
use jsonc_parser::ast::Value;

use super::outline::{Member, Outline};

/// A place in a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// Counted from 1.
    pub line: u32,
    /// In characters, counted from 1.
    pub column: u32,
}

impl Position {
    /// The first character.
    pub const START: Self = Self { line: 1, column: 1 };
}

/// Where the lines of any text start.
pub struct Lines<'a> {
    source: &'a str,
    starts: Vec<usize>,
    /// How many characters come before each block, so that a column in one very long line is quick to count.
    characters_before: OnceCell<Vec<usize>>,
}

const BLOCK_BYTES: usize = 1024;

fn count_characters(bytes: &[u8]) -> usize {
    // UTF-8 continues a character with bytes of the form 10xxxxxx.
    bytes.iter().filter(|byte| **byte >> 6 != 0b10).count()
}

impl<'a> Lines<'a> {
    pub fn of(source: &'a str) -> Self {
        let starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', source.as_bytes()).map(|at| at + 1)).collect();
        Self { source, starts, characters_before: OnceCell::new() }
    }

    pub fn position_at(&self, offset: usize) -> Position {
        let offset = offset.min(self.source.len());
        let line = self.starts.partition_point(|&start| start <= offset);
        let start = self.starts[line - 1];
        let before = if offset - start < BLOCK_BYTES {
            count_characters(&self.source.as_bytes()[start..offset])
        } else {
            self.characters_up_to(offset) - self.characters_up_to(start)
        };
        Position { line: line as u32, column: before as u32 + 1 }
    }

    fn characters_up_to(&self, offset: usize) -> usize {
        let (bytes, block) = (self.source.as_bytes(), offset / BLOCK_BYTES);
        let before = self.characters_before.get_or_init(|| {
            let mut totals = vec![0];
            for block in bytes.chunks(BLOCK_BYTES) {
                totals.push(totals[totals.len() - 1] + count_characters(block));
            }
            totals
        });
        before[block] + count_characters(&bytes[block * BLOCK_BYTES..offset])
    }
}

/// A JSON or JSON5 text in which pointers can be looked up.
pub struct Located<'a> {
    lines: Lines<'a>,
    whole: Option<Member>,
    /// The objects and lists that a pointer has led into, by their offsets.
    outlines: RefCell<HashMap<usize, Outline<'a>>>,
    tree: OnceCell<Option<Value<'a>>>,
}

impl<'a> Located<'a> {
    pub fn new(source: &'a str) -> Self {
        let source = source.trim_start_matches('\u{feff}');
        let top = Outline::read(source, 0);
        let whole = top.whole;
        let outlines = HashMap::from_iter(whole.map(|whole| (whole.value_start, top)));
        Self { lines: Lines::of(source), whole, outlines: outlines.into(), tree: OnceCell::new() }
    }

    /// The text, less any byte order mark. Offsets count into this.
    pub fn source(&self) -> &'a str {
        self.lines.source
    }

    /// The syntax tree, in which repeated keys are still visible.
    pub fn root(&self) -> Option<&Value<'a>> {
        let parse = || jsonc_parser::parse_to_ast(self.source(), &Default::default(), &Default::default()).ok()?.value;
        self.tree.get_or_init(parse).as_ref()
    }

    /// The key or list item that `pointer` names; where that is absent, the nearest one above it.
    pub fn position(&self, pointer: &str) -> Option<Position> {
        self.span(pointer).map(|span| self.position_at(span.start))
    }

    /// As [`Self::position`], but the bytes from the key to the end of its value.
    pub fn span(&self, pointer: &str) -> Option<std::ops::Range<usize>> {
        let (mut found, mut outlines) = (self.whole?, self.outlines.borrow_mut());
        for segment in pointer_segments(pointer) {
            let offset = found.value_start;
            let outline = outlines.entry(offset).or_insert_with(|| Outline::read(self.source(), offset));
            let Some(member) = outline.get(&segment) else { break };
            found = member;
        }
        Some(found.start..found.end)
    }

    pub fn position_at(&self, offset: usize) -> Position {
        self.lines.position_at(offset)
    }
}

/// The JSON Pointer of these keys.
pub fn pointer<'k>(keys: impl IntoIterator<Item = &'k str>) -> String {
    jsonptr::PointerBuf::from_tokens(keys).to_string()
}

/// The JSON Pointer of `keys` below `parent`.
pub fn pointer_below(parent: &str, keys: &[&str]) -> String {
    let mut pointer = parent.to_owned();
    keys.iter().for_each(|key| push_segment(&mut pointer, key));
    pointer
}

/// Whether one JSON Pointer is another, or lies below it.
pub fn is_within(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The keys of a JSON Pointer. None for a text that is no pointer.
pub fn pointer_segments(pointer: &str) -> impl Iterator<Item = String> {
    jsonptr::Pointer::parse(pointer).into_iter().flatten().map(|token| token.decoded().into_owned())
}

/// Appends a key to a JSON Pointer.
pub fn push_segment(pointer: &mut String, key: &str) {
    pointer.push('/');
    pointer.push_str(jsonptr::Token::new(key).encoded());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_keys_items_and_the_nearest_parent() {
        let located = Located::new("\u{feff}{\r\n  a: 0, // é\r\n  a: {'b/c': [1,\r\n 2]},\r\n}");
        assert_eq!(located.position("/a/b~1c/1"), Some(Position { line: 4, column: 2 }));
        assert_eq!(located.position("/a/absent"), Some(Position { line: 3, column: 3 }));
    }

    #[test]
    fn counts_columns_in_a_long_line() {
        let source = format!("// é\n{{ a: '{}', b: 1 }}", "é".repeat(3000));
        assert_eq!(Located::new(&source).position("/b"), Some(Position { line: 2, column: 3010 }));
    }

    #[test]
    fn a_span_runs_from_the_key_to_the_end_of_its_value() {
        let source = "/* [ */ { null: ['}', [{}], /* ] */ -1,], 2: { '': true } }";
        let text = |pointer| Located::new(source).span(pointer).map(|span| &source[span]);
        assert_eq!([text("/null/1"), text("/null/2"), text("/2/")], [Some("[{}]"), Some("-1"), Some("'': true")]);
        assert_eq!(text("/null/0/deeper"), Some("'}'"));
        assert_eq!([Located::new("").span(""), Located::new("{ a: [").span("/a")], [None, None]);
    }
}
