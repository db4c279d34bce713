use std::path::Path;

use plugplan_codes::{Code, Diagnostic};
use plugplan_text::json::Position;
use plugplan_text::paths;
use serde::{Deserialize, Serialize};

/// The rule that decided something, and where its input is written.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Cause {
    /// The rule.
    pub code: Code,
    /// The rule in words.
    pub message: String,
    /// The file that holds its input.
    pub path: Option<String>,
    /// The line in that file, counted from 1.
    pub line: Option<u32>,
    /// The config key, such as `plugins.deny.0`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The manifest field, such as `activation.onStartup`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
}

impl Cause {
    /// A cause with no place.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), ..Self::default() }
    }

    /// The same, with the place where its input is written.
    pub fn at(self, path: &Path, position: Option<Position>) -> Self {
        Self { path: Some(paths::text(path)), line: position.map(|at| at.line), ..self }
    }
}

impl From<Diagnostic> for Cause {
    fn from(diagnostic: Diagnostic) -> Self {
        let Diagnostic { code, message, path, line, .. } = diagnostic;
        Self { code, message, path: Some(path), line, ..Self::default() }
    }
}
