//! What a call tells its caller.

use plugplan_planner::Code;
use serde::Serialize;

/// Told of things as they happen. No credential is in the text.
///
/// While the listener is busy, no time-out or signal is seen, so it must not wait for anything.
#[derive(Debug, Clone, Copy)]
pub enum Event<'a> {
    /// A line that a provider or probe wrote to stderr.
    Log {
        source: &'a str,
        line: &'a str,
    },
    Note(&'a str),
}

/// The line with which Channek's own `invoke` ends.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Report {
    pub ok: bool,
    /// The artifact; of several, the first.
    pub path: Option<String>,
    /// For `files-in-outdir`: all of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// The provider that succeeded.
    pub backend: Option<String>,
    /// `channel`, or `machine` with no channel.
    pub catalog: Option<&'static str>,
    /// The providers that failed or could not be tried, as routing ranks them.
    pub attempts: Vec<Attempt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    #[serde(skip)]
    pub ending: Ending,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Attempt {
    pub backend: String,
    pub status: Status,
    /// Where it is unavailable: the reason, a colon and the detail.
    pub error: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It was not run.
    Unavailable,
    Failed,
}

/// The numbers are the exit codes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Ending {
    #[default]
    Success = 0,
    /// Every provider that ran failed. A retry may help.
    Failed = 1,
    Usage = 2,
    /// No provider could run. A retry will not help.
    Unavailable = 3,
    Interrupted = 130,
}

impl Report {
    pub(crate) fn ended(ending: Ending, error: impl Into<String>) -> Self {
        Self { ending, error: Some(error.into()), ..Self::default() }
    }
}

impl From<plugplan_planner::Error> for Report {
    fn from(error: plugplan_planner::Error) -> Self {
        let ending = if error.code() == Code::UnknownCapability { Ending::Unavailable } else { Ending::Usage };
        Self { help: error.help().map(str::to_owned), ..Self::ended(ending, error.to_string()) }
    }
}
