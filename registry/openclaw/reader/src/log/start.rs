//! What a log says of the gateway's last start.

use std::path::PathBuf;

use jiff::Timestamp;

/// One start of the gateway. Its texts are as the log has them, and may hold secrets.
#[derive(Debug, PartialEq)]
pub struct LoggedStart {
    /// The file in which it ended, or else began. Empty for a log that was given as text.
    pub log: PathBuf,
    /// When it ended, or else began.
    pub time: Option<Timestamp>,
    pub ending: Ending,
    /// `None` if it got as far as listening, or nothing suggests that it will not.
    pub failed: Option<FailedStarts>,
    pub faults: Vec<LoggedFault>,
    /// By plugin, the milliseconds that the trace gives for loading it.
    pub trace: Vec<(String, f64)>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Ending {
    /// It is under way, or was killed.
    #[default]
    None,
    Listening {
        /// More than `ids` has, if the line was cut short.
        count: usize,
        ids: Vec<String>,
        seconds: Option<f64>,
    },
    Failed(String),
}

/// The latest starts in a row that did not get as far as listening. One that is still under way is not counted.
#[derive(Debug, PartialEq)]
pub struct FailedStarts {
    /// At least so many: the log is not read back to the first.
    pub count: usize,
    /// Of the latest.
    pub time: Option<Timestamp>,
    /// The latest error, if any of them logged one.
    pub error: Option<String>,
    /// That error says that the config is invalid.
    pub blames_config: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct LoggedFault {
    pub kind: FaultKind,
    /// A plugin's id, or a channel's for a channel or secret.
    pub owner: Option<String>,
    /// A path within the plugin, where the line gives one.
    pub source: Option<String>,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    Load,
    /// Of a tool, hook, command or other registration.
    Refusal,
    /// Any other error or warning of the loader about one plugin.
    Remark,
    Service,
    Channel,
    Secret,
    /// Earlier starts crashed, so this one has left its channels off.
    CrashLoop,
}
