//! `${VAR}` in the config's strings, and the config's own `env` block.

use serde_json::Value;

use super::MAX_CONFIG_BYTES;
use crate::json::{Lenient, push_segment};
use crate::openclaw::dotenv;
use crate::{Environment, Error, Result, text};

/// A `${VAR}` that stays as written, because the variable is unset or empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unset {
    pub variable: String,
    /// The JSON Pointer of the string.
    pub pointer: String,
}

enum Piece<'a> {
    Text(&'a str),
    /// The whole `${NAME}`.
    Variable(&'a str),
}

/// The length of the `${NAME}` that `text` starts with.
fn reference_length(text: &str) -> Option<usize> {
    let rest = text.strip_prefix("${").filter(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))?;
    let length = rest.bytes().position(|byte| !matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))?;
    (length > 0 && rest[length..].starts_with('}')).then_some(length + 3)
}

fn pieces(mut text: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?.len_utf8();
        let (piece, length) = match (reference_length(text), text.strip_prefix('$').and_then(reference_length)) {
            (Some(length), _) => (Piece::Variable(&text[..length]), length),
            (None, Some(escaped)) => (Piece::Text(&text[1..=escaped]), escaped + 1),
            (None, None) => {
                let length = text[first..].find('$').map_or(text.len(), |at| at + first);
                (Piece::Text(&text[..length]), length)
            }
        };
        text = &text[length..];
        Some(piece)
    })
}

pub(super) fn substitute(value: &mut Value, environment: &Environment) -> Result<Vec<Unset>> {
    let mut filler = Filler { environment, unset: Vec::new(), added: 0 };
    filler.fill(value);
    if filler.added > MAX_CONFIG_BYTES {
        return Err(Error::new("config-unreadable", format!("variables add more than {MAX_CONFIG_BYTES} bytes")));
    }
    Ok(filler.unset)
}

struct Filler<'a> {
    environment: &'a Environment,
    unset: Vec<Unset>,
    added: u64,
}

impl Filler<'_> {
    fn fill(&mut self, value: &mut Value) {
        match value {
            Value::String(text) if text.contains('$') => *text = self.filled(text),
            Value::Array(items) => items.iter_mut().enumerate().for_each(|(at, item)| self.fill_child(&at, item)),
            Value::Object(members) => members.iter_mut().for_each(|(key, member)| self.fill_child(key, member)),
            _ => {}
        }
    }

    /// Pointers are built on the way back up, so that a config with nothing unset builds none.
    fn fill_child(&mut self, key: &dyn std::fmt::Display, child: &mut Value) {
        let before = self.unset.len();
        self.fill(child);
        for unset in &mut self.unset[before..] {
            let below = std::mem::take(&mut unset.pointer);
            push_segment(&mut unset.pointer, &key.to_string());
            unset.pointer.push_str(&below);
        }
    }

    fn filled(&mut self, text: &str) -> String {
        let fill = |piece| match piece {
            Piece::Text(text) => text,
            Piece::Variable(reference) => {
                let name = &reference[2..reference.len() - 1];
                let Some(value) = self.environment.get(name).filter(|value| !value.is_empty()) else {
                    self.unset.push(Unset { variable: name.to_owned(), pointer: String::new() });
                    return reference;
                };
                self.added += value.len() as u64;
                if self.added > MAX_CONFIG_BYTES { "" } else { value }
            }
        };
        pieces(text).map(fill).collect()
    }
}

/// Adds the variables of the config's `env` block that nothing else has set.
pub(super) fn adopt(block: &Value, environment: &mut Environment) {
    const RESERVED: [&str; 2] = ["OPENCLAW_INCLUDE_ROOTS", "OPENCLAW_CONFIG_READONLY"];
    let inline = block.members().filter(|(name, _)| *name != "shellEnv");
    for (name, value) in inline.chain(block["vars"].members()) {
        let (name, Some(value)) = (text::trim(name), value.text().and(value.as_str())) else { continue };
        let refers = pieces(value).any(|piece| matches!(piece, Piece::Variable(_)));
        if environment.filled(name).is_none() && !refers && !RESERVED.contains(&name) && !dotenv::is_dangerous(name) {
            environment.set(name, value);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn fills_strings_and_lists_what_is_unset() {
        let environment = Environment::new([("A", "${A}x"), ("EMPTY", "")], "/");
        let mut value = json!({"${A}": ["é${A}$", "$${A}", "${a} ${A:-x}", {"k/": "${EMPTY}"}]});
        let unset = substitute(&mut value, &environment).unwrap();
        assert_eq!(value, json!({"${A}": ["é${A}x$", "${A}", "${a} ${A:-x}", {"k/": "${EMPTY}"}]}));
        assert_eq!(unset, [Unset { variable: "EMPTY".into(), pointer: "/${A}/3/k~1".into() }]);
    }
}
