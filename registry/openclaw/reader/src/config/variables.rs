//! `${VAR}` in the config's strings, and the config's own `env` block.

use foldhash::HashMap;
use plugplan_codes::{Code, Error, Result};
use plugplan_files::Environment;
use plugplan_openclaw_release::Release;
use plugplan_text::json::{Lenient, push_segment};
use plugplan_text::text;
use serde_json::Value;

use super::document::MAX_CONFIG_BYTES;
use crate::dotenv;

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

#[derive(Default)]
pub(super) struct Substitution {
    pub unset: Vec<Unset>,
    /// By JSON Pointer, the strings into which a value went, as they were.
    pub filled: HashMap<String, String>,
}

pub(super) fn substitute(value: &mut Value, environment: &Environment) -> Result<Substitution> {
    let mut filler = Filler { environment, pointer: String::new(), result: Substitution::default(), added: 0 };
    filler.fill(value);
    if filler.added > MAX_CONFIG_BYTES {
        return Err(Error::new(Code::ConfigUnreadable, format!("variables add more than {MAX_CONFIG_BYTES} bytes")));
    }
    Ok(filler.result)
}

struct Filler<'a> {
    environment: &'a Environment,
    /// Of the value at hand.
    pointer: String,
    result: Substitution,
    added: u64,
}

impl<'a> Filler<'a> {
    fn fill(&mut self, value: &mut Value) {
        match value {
            Value::String(text) => {
                let added_before = self.added;
                let filled = pieces(text).map(|piece| self.text_of(piece)).collect();
                let written = std::mem::replace(text, filled);
                if self.added > added_before {
                    self.result.filled.insert(self.pointer.clone(), written);
                }
            }
            Value::Array(items) => {
                for (at, item) in items.iter_mut().enumerate().filter(|(_, item)| may_have_reference(item)) {
                    self.fill_child(&at.to_string(), item);
                }
            }
            Value::Object(members) => {
                for (key, member) in members.iter_mut().filter(|(_, member)| may_have_reference(member)) {
                    self.fill_child(key, member);
                }
            }
            _ => {}
        }
    }

    fn fill_child(&mut self, key: &str, child: &mut Value) {
        let length = self.pointer.len();
        push_segment(&mut self.pointer, key);
        self.fill(child);
        self.pointer.truncate(length);
    }

    fn text_of<'t>(&mut self, piece: Piece<'t>) -> &'t str
    where
        'a: 't,
    {
        let reference = match piece {
            Piece::Text(text) => return text,
            Piece::Variable(reference) => reference,
        };
        let name = &reference[2..reference.len() - 1];
        let Some(value) = self.environment.get(name).filter(|value| !value.is_empty()) else {
            self.result.unset.push(Unset { variable: name.to_owned(), pointer: self.pointer.clone() });
            return reference;
        };
        self.added += value.len() as u64;
        if self.added > MAX_CONFIG_BYTES { "" } else { value }
    }
}

fn may_have_reference(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('$'),
        other => other.is_array() || other.is_object(),
    }
}

/// Adds the variables of the config's `env` block that nothing else has set.
pub(super) fn adopt(block: &Value, release: &Release, environment: &mut Environment) {
    const RESERVED: [&str; 2] = ["OPENCLAW_INCLUDE_ROOTS", "OPENCLAW_CONFIG_READONLY"];
    let inline = block.members().filter(|(name, _)| *name != "shellEnv");
    for (name, value) in inline.chain(block["vars"].members()) {
        let (name, Some(value)) = (text::trim(name), value.text().and(value.as_str())) else { continue };
        let refers = pieces(value).any(|piece| matches!(piece, Piece::Variable(_)));
        if environment.filled(name).is_none()
            && !refers
            && !RESERVED.contains(&name)
            && !dotenv::is_dangerous(name, release)
        {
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
        let Substitution { unset, filled } = substitute(&mut value, &environment).unwrap();
        assert_eq!(value, json!({"${A}": ["é${A}x$", "${A}", "${a} ${A:-x}", {"k/": "${EMPTY}"}]}));
        assert_eq!(Vec::from_iter(filled), [("/${A}/0".to_owned(), "é${A}$".to_owned())]);
        assert_eq!(unset, [Unset { variable: "EMPTY".into(), pointer: "/${A}/3/k~1".into() }]);
    }
}
