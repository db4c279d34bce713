//! The one `Request` and the one `Response` that the library, `batch`, `serve` and Node share.

mod allowlist;
mod assert;
mod cause;
mod channek;
mod check;
mod diff;
mod fizz;
mod list;
mod outcome;
mod owners;
mod plan;

mod registers;
mod tools;
mod why;

use serde::{Deserialize, Serialize};

pub use allowlist::*;
pub use assert::*;
pub use cause::*;
pub use channek::*;
pub use check::*;
pub use diff::*;
pub use fizz::*;
pub use list::*;
pub use outcome::*;
pub use owners::*;
pub use plan::*;

pub use registers::*;
pub use tools::*;
pub use why::*;

pub use crate::reason::{Reason, Reasons};
pub use crate::state::{State, Usable};
use crate::{Code, Error, Host};

/// The longest line that `batch` and `serve` accept.
pub const MAX_REQUEST_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "op", rename_all = "camelCase")]
#[non_exhaustive]
pub enum Request {
    List,
    Plan(PlanRequest),
    Tools(ToolsRequest),
    Owners(OwnersRequest),
    Why(WhyRequest),
    Show(ShowRequest),
    Check(CheckRequest),
    Diff(DiffRequest),
    Assert(AssertRequest),
    /// OpenClaw.
    Allowlist(AllowlistRequest),
    /// Fizz.
    Surfaces(SurfacesRequest),
    /// Fizz.
    Fingerprint(FingerprintRequest),
    /// Fizz.
    Packages,
    /// Channek.
    Capabilities(CapabilitiesRequest),
    /// Channek.
    Resolve(ResolveRequest),
    /// How the index was opened.
    Index,
    /// The state of every plugin, in brief.
    Outcome,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged)]
#[non_exhaustive]
pub enum Answer {
    List(ListAnswer),
    Plan(PlanAnswer),
    Tools(ToolsAnswer),
    Owners(OwnersAnswer),
    Why(Box<WhyAnswer>),
    Show(Box<ShowAnswer>),
    Index(IndexAnswer),
    Check(CheckAnswer),
    Diff(DiffAnswer),
    Assert(AssertAnswer),
    Allowlist(AllowlistAnswer),
    Surfaces(SurfacesAnswer),
    Fingerprint(FingerprintAnswer),
    Packages(PackagesAnswer),
    Capabilities(CapabilitiesAnswer),
    Resolve(ResolveAnswer),
    Outcome(Outcome),
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Response {
    #[serde(flatten)]
    pub answer: Answer,
    pub host: HostInfo,
}

/// Whose answer this is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct HostInfo {
    pub name: Host,
    /// `None` where no host is installed, or its version cannot be read.
    pub version: Option<String>,
    /// The release whose rules were used.
    pub rules: String,
    /// Set when `version` and `rules` differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The unit or launch agent whose variables were taken for the gateway's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub service: Option<String>,
}

/// What stands in place of a [`Response`] when there is none.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ErrorResponse {
    pub error: ErrorBody,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ErrorBody {
    pub code: Code,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
}

impl From<&Error> for ErrorResponse {
    fn from(error: &Error) -> Self {
        let (code, help) = (error.code(), error.help().map(str::to_owned));
        Self { error: ErrorBody { code, message: error.to_string(), help } }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OpAlone {
    #[serde(rename = "op")]
    _op: serde::de::IgnoredAny,
}

impl Request {
    /// Reads one line of the protocol.
    pub fn parse(json: &[u8]) -> Result<Self, Error> {
        if json.len() > MAX_REQUEST_BYTES {
            return Err(Error::new(Code::RequestTooLong, format!("a request may be {MAX_REQUEST_BYTES} bytes long")));
        }
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let request: Self = serde_json::from_slice(json).map_err(|error| Error::bad_request(error.to_string()))?;
        // serde checks no keys for a variant that has no fields.
        if request.takes_no_fields() {
            serde_json::from_slice::<OpAlone>(json).map_err(|error| Error::bad_request(error.to_string()))?;
        }
        Ok(request)
    }

    /// Whether `op` is all that the request may hold.
    pub fn takes_no_fields(&self) -> bool {
        matches!(self, Self::List | Self::Packages | Self::Index | Self::Outcome)
    }
}
