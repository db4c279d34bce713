//! One file of the config.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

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

    pub fn has_text(&self, text: &str) -> bool {
        *self.source == *text
    }

    pub fn has_comments(&self) -> bool {
        json::tokens(&self.source, 0).any(|(token, _)| token == json::Token::Comment)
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
