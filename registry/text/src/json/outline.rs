//! Where the members of one object or list are written.
//!
//! A syntax tree of a whole file takes fifty times the file's size. This reads one level, and skips what is inside it.

use std::borrow::Cow;

use foldhash::HashMap;
use jsonc_parser::Scanner;
use jsonc_parser::tokens::Token;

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
    /// The last of several equal keys is the one that counts.
    by_key: HashMap<Cow<'a, str>, Member>,
    items: Vec<Member>,
    /// The value itself. `None` if the text ends or breaks within it.
    pub whole: Option<Member>,
}

/// The tokens from some offset on, without comments. They end at the first error.
struct Tokens<'a> {
    scanner: Scanner<'a>,
    offset: usize,
    has_ended: bool,
}

impl<'a> Tokens<'a> {
    fn new(source: &'a str, offset: usize) -> Self {
        Self { scanner: Scanner::new(&source[offset..], &Default::default()), offset, has_ended: false }
    }

    /// The next token that is no comment, comma or colon, and where it starts.
    fn next(&mut self) -> Option<(Token<'a>, usize)> {
        loop {
            match self.scanner.scan() {
                Ok(Some(Token::CommentLine(_) | Token::CommentBlock(_) | Token::Comma | Token::Colon)) => {}
                Ok(Some(token)) => return Some((token, self.offset + self.scanner.token_start())),
                Ok(None) | Err(_) => {
                    self.has_ended = true;
                    return None;
                }
            }
        }
    }

    /// Where the latest token ends.
    fn end(&self) -> usize {
        self.offset + self.scanner.token_end()
    }

    /// Moves past the next value. `None` at the end of the object or list that holds it.
    fn value(&mut self) -> Option<Member> {
        let (mut depth, mut first) = (0_usize, None);
        loop {
            let (token, at) = self.next()?;
            let start = *first.get_or_insert(at);
            match token {
                Token::OpenBrace | Token::OpenBracket => depth += 1,
                Token::CloseBrace | Token::CloseBracket => depth = depth.checked_sub(1)?,
                _ => {}
            }
            if depth == 0 {
                return Some(Member { start, value_start: start, end: self.end() });
            }
        }
    }

    /// Moves past the next key and its value. `None` at the end of the object.
    fn member(&mut self) -> Option<(Cow<'a, str>, Member)> {
        let (key, start) = match self.next()? {
            (Token::CloseBrace, _) => return None,
            (Token::String(key), start) => (key, start),
            (bare, start) => (bare.as_str().to_owned().into(), start),
        };
        Some((key, Member { start, ..self.value()? }))
    }
}

impl<'a> Outline<'a> {
    /// Of the first value from `offset` on.
    pub fn read(source: &'a str, offset: usize) -> Self {
        let (mut tokens, mut outline) = (Tokens::new(source, offset), Self::default());
        let Some((first, start)) = tokens.next() else { return outline };
        match first {
            Token::OpenBrace => outline.by_key.extend(std::iter::from_fn(|| tokens.member())),
            Token::OpenBracket => outline.items.extend(std::iter::from_fn(|| tokens.value())),
            _ => {}
        }
        outline.whole = (!tokens.has_ended).then(|| Member { start, value_start: start, end: tokens.end() });
        outline
    }

    /// The member that one segment of a JSON Pointer names.
    pub fn get(&self, segment: &str) -> Option<Member> {
        self.by_key.get(segment).or_else(|| self.items.get(segment.parse::<usize>().ok()?)).copied()
    }
}
