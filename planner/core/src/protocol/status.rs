//! `status`.

use serde::Serialize;

use super::Fix;
use crate::Diagnostic;

/// Whether all is well with an installation.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct StatusAnswer {
    /// What was read.
    pub installation: InstallationInfo,
    /// Whether the host would start.
    pub boots: bool,
    /// How many plugins are installed.
    pub plugins: usize,
    /// The ids of those that start.
    pub starts: Vec<String>,
    /// The errors and warnings of `check`, worst first.
    pub problems: Vec<Problem>,
}

/// Which installation an answer is about.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct InstallationInfo {
    /// The host's name, and its version if that is known.
    pub host: String,
    /// OpenClaw's config file. `None` where there is none, and for other hosts.
    pub config: Option<String>,
    /// The service whose variables were taken, or `shell`.
    pub environment: String,
}

/// A finding, with the edits that end it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Problem {
    /// As `check` gives it.
    #[serde(flatten)]
    pub finding: Diagnostic,
    /// Those that `why` gives, where the problem is that a plugin does not run. Otherwise see the finding's `help`.
    pub fixes: Vec<Fix>,
}
