//! Faults in a manifest. Rules name a JSON Pointer; lines are looked up only once there is something to report.

use std::io;
use std::path::Path;

use serde_json::Value;

use crate::files::is_absent;
use crate::json::{self, Located, Syntax};
use crate::{Diagnostic, Level, paths, text};

pub const MAX_MANIFEST_BYTES: u64 = 4 << 20;
/// How many faults of one manifest are reported.
const MAX_FAULTS: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub level: Level,
    pub code: &'static str,
    pub pointer: String,
    pub message: String,
    pub help: Option<String>,
}

impl Fault {
    pub fn new(level: Level, code: &'static str, pointer: impl Into<String>, message: impl Into<String>) -> Self {
        Self { level, code, pointer: pointer.into(), message: message.into(), help: None }
    }

    pub fn error(code: &'static str, pointer: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(Level::Error, code, pointer, message)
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
    let diagnostic = |Fault { level, code, pointer, message, help }| {
        Diagnostic { help, ..Diagnostic::new(level, code, path, message) }
            .at(located.position(&pointer))
            .about(plugin_id)
    };
    faults.into_iter().take(MAX_FAULTS).map(diagnostic).collect()
}

/// The bytes and the value of a strict JSON manifest.
pub fn read_manifest(path: &Path, read: io::Result<Vec<u8>>) -> Result<(Vec<u8>, Value), Box<Diagnostic>> {
    let folder = paths::parent(path);
    let bytes = read.map_err(|error| {
        if !is_absent(&error) {
            Diagnostic::error("manifest-unreadable", path, error.to_string())
        } else if paths::has_replaced_bytes(paths::name(folder)) && !folder.exists() {
            Diagnostic::misnamed_folder(folder)
        } else {
            Diagnostic::warning("manifest-missing", folder, format!("no {} here", paths::name(path)))
        }
    })?;
    let value = json::parse(&bytes, Syntax::Json).map_err(|error| {
        Diagnostic::error("manifest-syntax", path, format!("invalid JSON: {}", error.message))
            .at(Some(error.position))
            .with_help("the host takes strict JSON in UTF-8: no comments, trailing commas or byte order mark")
    })?;
    Ok((bytes, value))
}
