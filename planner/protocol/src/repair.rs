use serde::Serialize;

use super::{Fix, Unchecked};

/// One thing for the user to do, in a list that is to be followed in order.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Step {
    /// In words.
    pub description: String,
    /// What it concerns, such as the keys that it migrates.
    pub details: Vec<String>,
    /// Lines for the shell. Empty for a step that is done by hand.
    pub commands: Vec<String>,
}

/// What repairs an installation. Working it out writes nothing.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Repair {
    /// The fixes that the new files hold, in order.
    pub fixes: Vec<Fix>,
    /// The fixes that are not safe, and were not accepted.
    pub left_out: Vec<Fix>,
    /// The files that change.
    #[serde(skip)]
    pub files: Vec<FileChange>,
    /// Whether the gateway starts with the new files.
    pub boots: bool,
    /// Whether `check` then still finds an error.
    pub has_errors: bool,
    /// What `boots` rests on.
    pub unchecked: Vec<Unchecked>,
    /// The ids of the plugins that it then starts.
    pub starts: Vec<String>,
    /// What is left to do afterwards.
    pub steps: Vec<Step>,
    /// The variable that makes the config read-only, if one does.
    #[serde(skip)]
    pub read_only_by: Option<&'static str>,
}

/// The text of a file before and after a repair.
#[derive(Clone)]
pub struct FileChange {
    /// As the host names it, links unresolved.
    pub path: std::path::PathBuf,
    /// Both texts. They may hold secrets.
    pub texts: [String; 2],
    /// The same, line for line, with no secret and no comment in them.
    pub shown: [String; 2],
}
