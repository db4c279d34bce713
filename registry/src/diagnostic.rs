use std::path::Path;

use crate::json::Position;
use crate::paths;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
    Note,
}

/// Something wrong with one plugin or setting. The rest of the installation still plans.
#[derive(
    Debug,
    Clone,
    PartialEq,
    Eq,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Diagnostic {
    pub level: Level,
    /// A stable label, such as `manifest-syntax`.
    pub code: String,
    /// The file or folder as it was discovered, links unresolved.
    pub path: String,
    pub line: Option<u32>,
    pub column: Option<u32>,
    pub message: String,
    pub help: Option<String>,
    pub plugin_id: Option<String>,
}

impl Diagnostic {
    pub fn new(level: Level, code: &str, path: impl AsRef<Path>, message: impl Into<String>) -> Self {
        let (code, path, message) = (code.to_owned(), paths::text(path.as_ref()), message.into());
        Self { level, code, path, line: None, column: None, message, help: None, plugin_id: None }
    }

    pub fn error(code: &str, path: impl AsRef<Path>, message: impl Into<String>) -> Self {
        Self::new(Level::Error, code, path, message)
    }

    pub fn warning(code: &str, path: impl AsRef<Path>, message: impl Into<String>) -> Self {
        Self::new(Level::Warning, code, path, message)
    }

    pub fn note(code: &str, path: impl AsRef<Path>, message: impl Into<String>) -> Self {
        Self::new(Level::Note, code, path, message)
    }

    /// For a folder whose name is not UTF-8. Every host runs on Node, which lists such a folder and cannot open it.
    pub fn misnamed_folder(path: &Path) -> Self {
        let message = "this folder's name is not UTF-8, so the host cannot open it";
        Self::warning("folder-unreadable", path, message).with_help("rename the folder")
    }

    pub fn at(self, position: Option<Position>) -> Self {
        Self { line: position.map(|at| at.line), column: position.map(|at| at.column), ..self }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn about(self, plugin_id: impl Into<String>) -> Self {
        Self { plugin_id: Some(plugin_id.into()), ..self }
    }
}

impl From<&ArchivedDiagnostic> for Diagnostic {
    fn from(archived: &ArchivedDiagnostic) -> Self {
        crate::index::owned(archived)
    }
}
