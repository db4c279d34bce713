//! What OpenClaw's log says of the gateway's last start.

use plugplan_codes::Diagnostic;
use serde::Serialize;

/// The last start in the gateway's log. Texts from the log are redacted.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct LastStart {
    /// The file that tells of it.
    pub log: String,
    /// When the start ended, or else began, in RFC 3339 form. `None` where the log has no times.
    pub time: Option<String>,
    /// How it went.
    pub outcome: StartOutcome,
    /// How long it took to listen.
    pub seconds: Option<f64>,
    /// The ids that it imported.
    pub imported: Vec<String>,
    /// The config, `.env` and service files and the plugin folders that have changed since.
    pub changed_since: Vec<String>,
    /// What went wrong. In `why`, only what concerns that plugin or the whole start.
    pub faults: Vec<Diagnostic>,
}

/// How a start went.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum StartOutcome {
    /// The gateway came up.
    Listening,
    /// It gave up.
    Failed,
    /// It is still starting, or was killed.
    Unfinished,
}
