//! One file of the config.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use jsonc_parser::tokens::Token;
use plugplan_codes::{Code, Error, Result};
use plugplan_text::json::{self, Located, Syntax};
use plugplan_text::text;
use serde_json::Value;

pub const MAX_CONFIG_BYTES: u64 = 16 << 20;

/// One file of the config, as written. It may hold secrets: never show its text.
#[derive(Clone)]
pub struct Document {
    pub path: PathBuf,
    /// The JSON Pointer at which the file is included; empty for the main file.
    pub mount: String,
    /// Empty where the value came from elsewhere.
    pub(crate) source: Arc<str>,
    /// Parsed again on first need, as a value is many times as large as its text.
    value: Arc<OnceLock<Value>>,
}

impl Document {
    /// The file, and what it holds.
    pub(super) fn parse(path: &Path, mount: String, bytes: &[u8]) -> Result<(Self, Value)> {
        let value = json::parse(bytes, Syntax::Json5)
            .map_err(|error| unreadable(path, format!("invalid JSON5: {}", error.message)).at(Some(error.position)))?;
        Ok((Self { path: path.to_owned(), mount, source: text::decode(bytes).into(), value: Arc::default() }, value))
    }

    /// A main file that is taken to hold `value`.
    pub(super) fn holding(path: &Path, value: Value) -> Self {
        Self { path: path.to_owned(), mount: String::new(), source: Arc::default(), value: Arc::new(value.into()) }
    }

    /// What the file holds, with its includes and variables as they are written.
    pub fn value(&self) -> &Value {
        self.value.get_or_init(|| json::parse(self.source.as_bytes(), Syntax::Json5).unwrap_or_default())
    }

    pub fn has_comments(&self) -> bool {
        let mut scanner = jsonc_parser::Scanner::new(self.source.trim_start_matches('\u{feff}'), &Default::default());
        loop {
            match scanner.scan() {
                Ok(Some(Token::CommentLine(_) | Token::CommentBlock(_))) => return true,
                Ok(Some(_)) => {}
                Ok(None) => return false,
                // The scanner lacks a few forms of JSON5, such as `.5`.
                Err(_) => return self.source.contains("//") || self.source.contains("/*"),
            }
        }
    }

    /// `pointer` of the whole config as a pointer into this file.
    pub(super) fn local<'a>(&self, pointer: &'a str) -> Option<&'a str> {
        pointer.strip_prefix(&self.mount).filter(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    pub(super) fn located(&self) -> Located<'_> {
        Located::new(&self.source)
    }
}

pub(super) fn unreadable(path: &Path, message: String) -> Error {
    Error::new(Code::ConfigUnreadable, message).in_file(path).stopping_host_if(true)
}
