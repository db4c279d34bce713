//! The tokens of a JSON5 text, with their places. The libraries that give places each refuse some forms of JSON5.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use super::{Syntax, parse};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token {
    Comment,
    /// Of an object or a list.
    Open,
    Close,
    Comma,
    Colon,
    /// A key, a string, a number or a word such as `true`.
    Scalar,
}

const LINE_ENDS: [char; 4] = ['\n', '\r', '\u{2028}', '\u{2029}'];

fn is_space(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}

/// Those from `offset` on. This checks no syntax: the parser has done that.
pub fn tokens(source: &str, mut offset: usize) -> impl Iterator<Item = (Token, Range<usize>)> {
    std::iter::from_fn(move || {
        let rest = source[offset..].trim_start_matches(is_space);
        let (token, length) = match rest.as_bytes() {
            [] => return None,
            [b'{' | b'[', ..] => (Token::Open, Some(1)),
            [b'}' | b']', ..] => (Token::Close, Some(1)),
            [b',', ..] => (Token::Comma, Some(1)),
            [b':', ..] => (Token::Colon, Some(1)),
            [b'/', b'*', ..] => (Token::Comment, rest[2..].find("*/").map(|at| at + 4)),
            [b'/', ..] => (Token::Comment, rest.find(LINE_ENDS)),
            [b'"' | b'\'', ..] => (Token::Scalar, string_length(rest.as_bytes())),
            _ => (Token::Scalar, rest.find(|next| is_space(next) || "{}[],:/".contains(next))),
        };
        let start = source.len() - rest.len();
        offset = start + length.unwrap_or(rest.len());
        Some((token, start..offset))
    })
}

fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr::memchr2(text[0], b'\\', text.get(at..)?)?;
        if text[at] == text[0] {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// What a scalar says, without its quotes and escapes.
pub fn unquoted(token: &str) -> Cow<'_, str> {
    if !token.contains('\\') {
        return token.strip_prefix(['"', '\'']).and_then(|rest| rest.strip_suffix(['"', '\''])).unwrap_or(token).into();
    }
    match parse(format!("{{{token}:0}}").as_bytes(), Syntax::Json5) {
        Ok(Value::Object(members)) => members.into_iter().map(|(key, _)| key).collect(),
        _ => token.into(),
    }
}
