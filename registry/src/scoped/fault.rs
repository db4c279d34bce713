//! Faults in a manifest. Rules name a JSON Pointer; lines are looked up only once there is something to report.

use std::io;
use std::path::Path;

use serde_json::Value;

use crate::files::is_absent;
use crate::json::{self, Located, Syntax};
use crate::{Code, Diagnostic, Level, paths, text};

pub const MAX_MANIFEST_BYTES: u64 = 4 << 20;
/// How many faults of one manifest are reported.
const MAX_FAULTS: usize = 200;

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

/// The faults as diagnostics of the manifest at `path`, the gravest first.
pub fn located(mut faults: Vec<Fault>, path: &Path, bytes: &[u8], plugin_id: &str) -> Vec<Diagnostic> {
    if faults.is_empty() {
        return Vec::new();
    }
    faults.sort_by_key(|fault| fault.level);
    let source = text::decode(bytes);
    let located = Located::new(&source);
    faults.into_iter().take(MAX_FAULTS).map(|fault| fault.in_file(path, &located).about(plugin_id)).collect()
}

/// The bytes and the value of a strict JSON manifest.
pub fn read_manifest(path: &Path, read: io::Result<Vec<u8>>) -> Result<(Vec<u8>, Value), Box<Diagnostic>> {
    let folder = paths::parent(path);
    let bytes = read.map_err(|error| {
        if !is_absent(&error) {
            Diagnostic::new(Code::ManifestUnreadable, path, error.to_string())
        } else if paths::has_replaced_bytes(paths::name(folder)) && !folder.exists() {
            Diagnostic::misnamed_folder(folder)
        } else {
            Diagnostic::new(Code::ManifestMissing, folder, format!("no {} here", paths::name(path)))
                .with_level(Level::Warning)
        }
    })?;
    let value = json::parse(&bytes, Syntax::Json).map_err(|error| {
        Diagnostic::new(Code::ManifestSyntax, path, format!("invalid JSON: {}", error.message))
            .at(Some(error.position))
            .with_help("the host takes strict JSON in UTF-8: no comments, trailing commas or byte order mark")
    })?;
    Ok((bytes, value))
}
