//! `status`.

use plugplan_codes::Diagnostic;
use serde::Serialize;

use super::{LastStart, Unchecked};

/// Whether all is well with an installation.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct StatusAnswer {
    /// What was read.
    pub installation: InstallationInfo,
    /// Whether the host would start.
    pub boots: bool,
    /// What a true `boots` rests on and could not be checked.
    pub unchecked: Vec<Unchecked>,
    /// How many plugins are installed.
    pub plugins: usize,
    /// The ids of those that start.
    pub starts: Vec<String>,
    /// The errors and warnings of `check`, and the faults that only the log shows, worst first.
    pub problems: Vec<Diagnostic>,
    /// OpenClaw: what the gateway's log says. Absent where none tells of a start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_start: Option<LastStart>,
}

/// Which installation an answer is about.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct InstallationInfo {
    /// The host's name, and its version if that is known.
    pub host: String,
    /// OpenClaw's config file. `None` where there is none, and for other hosts.
    pub config: Option<String>,
    /// The service whose variables were taken, or `shell`.
    pub environment: String,
}
