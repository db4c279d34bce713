use std::path::Path;

use plugplan_redact::hide_url_credentials;
use plugplan_text::json::Position;
use plugplan_text::paths;

use crate::{Code, Fix, Level};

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
    /// How grave it is.
    pub level: Level,
    /// What kind of fault it is.
    pub code: Code,
    /// The file or folder as it was discovered, links unresolved.
    pub path: String,
    /// Counted from 1.
    pub line: Option<u32>,
    /// In characters, counted from 1.
    pub column: Option<u32>,
    /// What is wrong. It quotes no value of a config but an id.
    pub message: String,
    /// The next step for the user.
    pub help: Option<String>,
    /// The plugin that it concerns.
    pub plugin_id: Option<String>,
    /// For a finding in OpenClaw's config: the JSON Pointer of the key, as it is written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[rkyv(with = rkyv::with::Skip)]
    pub pointer: Option<String>,
    /// The known name that the one at `pointer` may be a typo for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[rkyv(with = rkyv::with::Skip)]
    pub near_match: Option<String>,
    /// The best first. Only `check` of an installation and `status` look for them, for the worst findings.
    #[serde(default)]
    #[rkyv(with = rkyv::with::Skip)]
    pub fixes: Vec<Fix>,
}

impl Diagnostic {
    /// A finding of the code's usual level. A URL that a config has in place of a path or name loses its credentials.
    pub fn new(code: Code, path: impl AsRef<Path>, message: impl Into<String>) -> Self {
        let level = code.level().unwrap_or(Level::Error);
        let [path, message] = [paths::text(path.as_ref()), message.into()].map(hide_url_credentials);
        let (line, column, help, plugin_id, pointer, near_match, fixes) = Default::default();
        Self { level, code, path, line, column, message, help, plugin_id, pointer, near_match, fixes }
    }

    /// With another level than the code's usual one.
    pub fn with_level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// For a folder whose name is not UTF-8. Every host runs on Node, which lists such a folder and cannot open it.
    pub fn misnamed_folder(path: &Path) -> Self {
        let message = "this folder's name is not UTF-8, so the host cannot open it";
        Self::new(Code::FolderUnreadable, path, message).with_help("rename the folder")
    }

    /// At that position in its file.
    pub fn at(self, position: Option<Position>) -> Self {
        Self { line: position.map(|at| at.line), column: position.map(|at| at.column), ..self }
    }

    /// With the next step for the user.
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// With the name that was probably meant, if there is one, which also makes its help.
    pub fn with_near_match(self, name: Option<&str>) -> Self {
        let Some(name) = name else { return self };
        Self { near_match: Some(name.to_owned()), ..self.with_help(format!("did you mean `{name}`?")) }
    }

    /// As concerning that plugin.
    pub fn about(self, plugin_id: impl Into<String>) -> Self {
        Self { plugin_id: Some(plugin_id.into()), ..self }
    }

    /// The message, led by the plugin's id where it does not name the plugin. Findings about code leave that to their path.
    pub fn message_with_plugin(&self) -> String {
        match &self.plugin_id {
            Some(id) if !self.message.contains(id.as_str()) => format!("{id}: {}", self.message),
            _ => self.message.clone(),
        }
    }
}

impl From<&ArchivedDiagnostic> for Diagnostic {
    fn from(archived: &ArchivedDiagnostic) -> Self {
        plugplan_index::owned(archived)
    }
}
