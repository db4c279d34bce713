//! JSON and JSON5 as the hosts read them.

mod edit;
mod outline;
mod parts;
mod position;
mod style;
mod tokens;

pub use edit::edited;
pub use parts::{MAX_DEPTH, Parts};
pub use position::{Lines, Located, Position, is_within, pointer, pointer_below, pointer_segments, push_segment};
use serde::de::DeserializeSeed;
use serde_json::Value;
pub use tokens::{Token, tokens, unquoted};

use crate::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// `JSON.parse`: no comments and no byte order mark.
    Json,
    Json5,
}

/// The message quotes nothing from the file, which may hold secrets.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SyntaxError {
    pub message: String,
    pub position: Position,
}

pub fn parse(bytes: &[u8], syntax: Syntax) -> Result<Value, SyntaxError> {
    parse_part(bytes, syntax, &Parts::All)
}

/// Checks the syntax of the whole file, and builds at least these `parts`.
pub fn parse_part(bytes: &[u8], syntax: Syntax, parts: &'static Parts) -> Result<Value, SyntaxError> {
    let at_start = |message: &str| Err(SyntaxError { message: message.to_owned(), position: Position::START });
    let source = text::decode(bytes);
    let mut strict = serde_json::Deserializer::from_str(&source);
    let error = match parts::Reader::new(parts).deserialize(&mut strict).and_then(|value| strict.end().map(|()| value))
    {
        Ok(value) => return Ok(value),
        Err(error) => error,
    };
    if let Some(fixed) = without_lone_surrogates(&source) {
        return parse_part(fixed.as_bytes(), syntax, parts);
    }
    match (bytes, syntax) {
        ([0xff, 0xfe, ..] | [0xfe, 0xff, ..], _) => at_start("the file is UTF-16; save it as UTF-8"),
        _ if text::trim(&source).is_empty() => at_start("the file is empty"),
        ([0xef, 0xbb, 0xbf, ..], Syntax::Json) => at_start("the file starts with a byte order mark"),
        (_, Syntax::Json) => Err(syntax_error(&error, error.line(), error.column())),
        (_, Syntax::Json5) => {
            let source = source.trim_start_matches('\u{feff}');
            json5::from_str::<parts::Whole>(source).map(|whole| whole.0).map_err(|error| {
                let at = error.position().unwrap_or_else(|| json5::Position::from_offset(source.len(), source));
                syntax_error(&error, at.line + 1, at.column + 1)
            })
        }
    }
}

/// JavaScript's strings may hold half of a UTF-16 pair, and Rust's may not. Each such escape becomes that of U+FFFD,
/// which is what Node writes for it, and is as long. `None` if there is none.
fn without_lone_surrogates(source: &str) -> Option<String> {
    if !source.contains("\\ud") && !source.contains("\\uD") {
        return None;
    }
    let escapes = crate::regex!(r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(\\u[dD][89a-fA-F][0-9a-fA-F]{2})|\\\\");
    let fixed = escapes.replace_all(source, |found: &regex_lite::Captures<'_>| match found.get(1) {
        Some(_) => r"\ufffd".to_owned(),
        None => found[0].to_owned(),
    });
    (fixed != source).then(|| fixed.into_owned())
}

fn syntax_error(error: &dyn std::fmt::Display, line: usize, column: usize) -> SyntaxError {
    let described = error.to_string();
    let message = described.rsplit_once(" at line ").map_or(described.as_str(), |(message, _)| message);
    SyntaxError { message: message.to_owned(), position: Position { line: line as u32, column: column.max(1) as u32 } }
}

/// Lenient reading: a value of the wrong type counts as absent.
pub trait Lenient {
    /// The trimmed string, unless it is blank.
    fn text(&self) -> Option<&str>;
    /// The items of a list.
    fn items(&self) -> &[Value];
    /// The members of an object, in the file's order.
    fn members(&self) -> impl Iterator<Item = (&str, &Value)>;

    /// The items of a list that are [`Self::text`].
    fn texts(&self) -> impl Iterator<Item = &str> {
        self.items().iter().filter_map(Value::text)
    }
}

impl Lenient for Value {
    #[inline]
    fn text(&self) -> Option<&str> {
        self.as_str().map(text::trim).filter(|text| !text.is_empty())
    }

    #[inline]
    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    #[inline]
    fn members(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
    }
}

/// The type of `value` in words, such as "a string".
pub fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn json5_reads_what_editors_save() {
        let saved = "\u{feff}// note\r\n{a: 1, 'b': [2,], a: 3,}\r\n";
        assert_eq!(parse(saved.as_bytes(), Syntax::Json5), Ok(json!({"a": 3, "b": [2]})));
    }

    #[test]
    fn reads_surrogates_and_orders_keys_as_javascript_does() {
        let source = br#"{"b": "\ud800x\ud83d\ude00\\ud800", "10": 0, "01": 0, "2": "\uDC00", "4294967295": 0}"#;
        for syntax in [Syntax::Json, Syntax::Json5] {
            let value = parse(source, syntax).unwrap();
            assert_eq!((&value["b"], &value["2"]), (&json!("\u{fffd}x😀\\ud800"), &json!("\u{fffd}")));
            assert!(value.members().map(|(key, _)| key).eq(["2", "10", "b", "01", "4294967295"]));
        }
    }

    #[test]
    fn errors_name_the_cause_and_the_place() {
        let error = |bytes: &[u8], syntax| parse(bytes, syntax).unwrap_err();
        assert_eq!(error(b"{\n  a: 1\n  b: 2}", Syntax::Json5).position, Position { line: 3, column: 3 });
        assert!(error(b"\xff\xfe{\0}\0", Syntax::Json5).message.contains("UTF-16"));
        assert!(error(b"\xef\xbb\xbf{}", Syntax::Json).message.contains("byte order mark"));
        assert!(error(b" \n", Syntax::Json5).message.contains("empty"));
    }

    #[test]
    fn deep_nesting_is_refused_unless_it_is_skipped() {
        let deep = format!(r#"{{"a": 1, "b": {}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
        assert!(parse(deep.as_bytes(), Syntax::Json5).unwrap_err().message.contains("nested"));
        assert_eq!(parse_part(deep.as_bytes(), Syntax::Json5, &Parts::Only(&[("a", Parts::All)])), Ok(json!({"a": 1})));
    }
}
