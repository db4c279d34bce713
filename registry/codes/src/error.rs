use std::fmt;
use std::path::{Path, PathBuf};

use plugplan_index::Refusal;
use plugplan_text::json::Position;

use crate::{Code, Diagnostic};

/// What plugplan's functions return.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A fault that leaves no answer to give. A fault in one plugin is a [`crate::Diagnostic`] instead.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Details {
    code: Code,
    message: String,
    path: Option<PathBuf>,
    position: Option<Position>,
    help: Option<String>,
    stops_host: bool,
}

impl Error {
    /// An error with no file yet. A URL in the message loses its credentials.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let message = plugplan_redact::hide_url_credentials(message.into());
        Self(Box::new(Details { code, message, path: None, position: None, help: None, stops_host: false }))
    }

    /// The caller asked for something that makes no sense.
    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(Code::BadRequest, message)
    }

    /// As concerning that file.
    pub fn in_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.0.path = Some(path.into());
        self
    }

    /// At that position in its file.
    pub fn at(mut self, position: Option<Position>) -> Self {
        self.0.position = position;
        self
    }

    /// With the next step for the user.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// As a fault that the host is sure to meet too, unlike a limit or a permission of ours.
    #[doc(hidden)]
    pub fn stopping_host_if(mut self, is_sure: bool) -> Self {
        self.0.stops_host = is_sure;
        self
    }

    /// The finding for a config that the host cannot read either.
    pub fn as_boot_fault(&self) -> Option<Diagnostic> {
        let message = format!("the gateway will not start: {}", self.message());
        let fault = Diagnostic::new(Code::ConfigMalformed, self.path().filter(|_| self.0.stops_host)?, message);
        Some(fault.at(self.position()).with_help(Code::ConfigMalformed.usual_help()))
    }

    /// What kind of error it is.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// What went wrong, without the file and position that `Display` puts first.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file that it concerns.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// Where in that file.
    pub fn position(&self) -> Option<Position> {
        self.0.position
    }

    /// The next step for the user.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.path(), self.position()) {
            (Some(path), Some(at)) => write!(f, "{}:{}:{}: ", path.display(), at.line, at.column)?,
            (Some(path), None) => write!(f, "{}: ", path.display())?,
            (None, _) => {}
        }
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}

impl From<Refusal> for Error {
    fn from(Refusal { file, message, help }: Refusal) -> Self {
        Self::new(Code::IndexRefused, message).in_file(file).with_help(help)
    }
}
