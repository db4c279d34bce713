//! How a file is written, so that what is added to it looks the same.

use serde_json::Value;

use super::tokens::{Token, tokens};

pub(super) struct Style {
    pub line_end: &'static str,
    /// One level of indentation. Empty for a file of one line.
    pub indent: String,
    pub quote: char,
    has_bare_keys: bool,
}

/// The spaces and tabs at the start of the line that holds `offset`.
pub(super) fn indent_at(source: &str, offset: usize) -> &str {
    let line = &source[source[..offset].rfind('\n').map_or(0, |at| at + 1)..offset];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

impl Style {
    /// The first key and the first string are taken as the examples.
    pub fn of(source: &str) -> Self {
        let scalars = || tokens(source, 0).filter(|(token, _)| *token == Token::Scalar).map(|(_, span)| span.start);
        let quote_at = |at: usize| source[at..].chars().next().filter(|first| "\"'".contains(*first));
        let first_key = scalars().next();
        Self {
            line_end: if source.contains("\r\n") { "\r\n" } else { "\n" },
            indent: first_key.map_or("  ", |at| indent_at(source, at)).to_owned(),
            quote: scalars().find_map(quote_at).unwrap_or('"'),
            has_bare_keys: first_key.is_some_and(|at| quote_at(at).is_none()),
        }
    }

    pub fn string(text: &str, quote: char) -> String {
        let json = Value::from(text).to_string();
        if quote == '\'' && !json.contains(['\\', '\'']) { format!("'{text}'") } else { json }
    }

    pub fn key(&self, key: &str) -> String {
        if self.has_bare_keys && is_identifier(key) { key.to_owned() } else { Self::string(key, self.quote) }
    }

    /// With `margin`, the indentation of the line on which it starts, an object takes a line for each member.
    pub fn value(&self, value: &Value, margin: Option<&str>) -> String {
        let inner = margin.map(|margin| format!("{margin}{}", self.indent));
        match value {
            Value::String(text) => Self::string(text, self.quote),
            Value::Array(items) => {
                format!("[{}]", Vec::from_iter(items.iter().map(|item| self.value(item, None))).join(", "))
            }
            Value::Object(members) if !members.is_empty() => {
                let gap = |margin: Option<&str>| margin.map_or(" ".to_owned(), |it| format!("{}{it}", self.line_end));
                let member = |(key, value): (&String, _)| {
                    format!("{}{}: {}", gap(inner.as_deref()), self.key(key), self.value(value, inner.as_deref()))
                };
                format!("{{{}{}}}", Vec::from_iter(members.iter().map(member)).join(","), gap(margin))
            }
            other => other.to_string(),
        }
    }
}

pub(super) fn is_identifier(key: &str) -> bool {
    crate::regex!(r"^[A-Za-z_$][\w$]*$").is_match(key)
}
