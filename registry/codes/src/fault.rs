//! A fault in a manifest. It names a JSON Pointer, so its line is looked up only once there is something to report.

use std::path::Path;

use plugplan_text::json::Located;

use crate::{Code, Diagnostic, Level};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub level: Level,
    pub code: Code,
    pub pointer: String,
    pub message: String,
    pub help: Option<String>,
}

impl Fault {
    /// A fault of the code's usual level.
    pub fn new(code: Code, pointer: impl Into<String>, message: impl Into<String>) -> Self {
        let level = code.level().unwrap_or(Level::Error);
        Self { level, code, pointer: pointer.into(), message: message.into(), help: None }
    }

    pub fn with_level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// As a finding in the file at `path`, whose text is `located`.
    pub fn in_file(self, path: &Path, located: &Located<'_>) -> Diagnostic {
        let Self { level, code, pointer, message, help } = self;
        Diagnostic { level, help, ..Diagnostic::new(code, path, message) }.at(located.position(&pointer))
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}
