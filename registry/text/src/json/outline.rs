//! Where the members of one object or list are written.
//!
//! A syntax tree of a whole file takes fifty times the file's size. This reads one level, and skips what is inside it.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;

use super::tokens::{Token, tokens, unquoted};

/// The byte offsets of a member of an object, or of an item of a list.
#[derive(Debug, Clone, Copy)]
pub(super) struct Member {
    /// Of its key, if it has one.
    pub start: usize,
    pub value_start: usize,
    pub end: usize,
}

/// One level of a value. A scalar has no members.
#[derive(Default)]
pub(super) struct Outline<'a> {
    /// In the order of the text.
    pub members: Vec<Member>,
    /// For an object. The last of several equal keys is the one that counts.
    by_key: Option<HashMap<Cow<'a, str>, usize>>,
    /// The value itself. `None` if the text ends within it.
    pub whole: Option<Member>,
}

/// Moves past the value that starts with `first`, and gives its end.
fn skip_value(first: (Token, Range<usize>), rest: &mut impl Iterator<Item = (Token, Range<usize>)>) -> Option<usize> {
    let mut depth = 0_usize;
    for (token, span) in [first].into_iter().chain(rest) {
        match token {
            Token::Open => depth += 1,
            Token::Close => depth = depth.checked_sub(1)?,
            _ => {}
        }
        if depth == 0 {
            return Some(span.end);
        }
    }
    None
}

impl<'a> Outline<'a> {
    /// Of the first value from `offset` on.
    pub fn read(source: &'a str, offset: usize) -> Self {
        let mut outline = Self::default();
        outline.whole = outline.read_members(source, offset);
        outline
    }

    fn read_members(&mut self, source: &'a str, offset: usize) -> Option<Member> {
        let is_content = |(token, _): &(Token, _)| matches!(token, Token::Open | Token::Close | Token::Scalar);
        let mut tokens = tokens(source, offset).filter(is_content);
        let (first, Range { start, end }) = tokens.next()?;
        if first != Token::Open {
            return Some(Member { start, value_start: start, end });
        }
        self.by_key = source[start..].starts_with('{').then(HashMap::default);
        loop {
            let mut next = tokens.next()?;
            if next.0 == Token::Close {
                return Some(Member { start, value_start: start, end: next.1.end });
            }
            let start = next.1.start;
            if let Some(by_key) = &mut self.by_key {
                by_key.insert(unquoted(&source[next.1]), self.members.len());
                next = tokens.next()?;
            }
            self.members.push(Member { start, value_start: next.1.start, end: skip_value(next, &mut tokens)? });
        }
    }

    pub fn is_object(&self) -> bool {
        self.by_key.is_some()
    }

    /// The position of the member that one segment of a JSON Pointer names.
    pub fn position(&self, segment: &str) -> Option<usize> {
        let position = match &self.by_key {
            Some(by_key) => *by_key.get(segment)?,
            None => segment.parse().ok()?,
        };
        (position < self.members.len()).then_some(position)
    }

    pub fn get(&self, segment: &str) -> Option<Member> {
        Some(self.members[self.position(segment)?])
    }
}
