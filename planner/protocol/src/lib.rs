//! The one `Request` and the one `Response` that the library, `batch`, `serve` and Node share.
//!
//! An answer may gain fields and an enum variants, so end a pattern with `..` and a `match` with `_`.

mod allowlist;
mod assert;
mod cause;
mod channek;
mod check;
mod compare;
mod cost;
mod diff;
mod fizz;
mod last_start;
mod list;
mod outcome;
mod owners;
mod plan;
mod registers;
mod repair;
mod status;
mod tools;
mod why;

pub use allowlist::*;
pub use assert::*;
pub use cause::*;
pub use channek::*;
pub use check::*;
pub use cost::*;
pub use diff::*;
pub use fizz::*;
pub use last_start::*;
pub use list::*;
pub use outcome::*;
pub use owners::*;
pub use plan::*;
use plugplan_codes::{Code, Error};
pub use plugplan_codes::{Reason, Reasons, State, Usable};
use plugplan_options::Host;
pub use registers::*;
pub use repair::*;
use serde::{Deserialize, Serialize};
pub use status::*;
pub use tools::*;
pub use why::*;

/// The longest line that `batch` and `serve` accept.
pub const MAX_REQUEST_BYTES: usize = 1 << 20;

/// One line of the protocol.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "op", rename_all = "camelCase")]
pub enum Request {
    /// The admitted plugins, and what discovery turned down.
    List,
    /// The plugins that an event loads.
    Plan(PlanRequest),
    /// OpenClaw's tools, and whether each is usable.
    Tools(ToolsRequest),
    /// Who owns an id under one of OpenClaw's contracts.
    Owners(OwnersRequest),
    /// What becomes of one plugin, and how to change that.
    Why(WhyRequest),
    /// One plugin as its host reads it.
    Show(ShowRequest),
    /// The faults of an installation, or of plugin folders.
    Check(CheckRequest),
    /// What a change would start and stop.
    Diff(DiffRequest),
    /// Whether the plan is as expected.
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
    /// Whether the host starts, and its problems.
    Status,
    /// OpenClaw: what each plugin adds to a start.
    Cost,
}

/// The answer to a [`Request`], in the variant of the same name.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Answer {
    /// To [`Request::List`].
    List(ListAnswer),
    /// To [`Request::Plan`].
    Plan(PlanAnswer),
    /// To [`Request::Tools`].
    Tools(ToolsAnswer),
    /// To [`Request::Owners`].
    Owners(OwnersAnswer),
    /// To [`Request::Why`].
    Why(Box<WhyAnswer>),
    /// To [`Request::Show`].
    Show(Box<ShowAnswer>),
    /// To [`Request::Index`].
    Index(IndexAnswer),
    /// To [`Request::Check`].
    Check(CheckAnswer),
    /// To [`Request::Diff`].
    Diff(DiffAnswer),
    /// To [`Request::Assert`].
    Assert(AssertAnswer),
    /// To [`Request::Allowlist`].
    Allowlist(AllowlistAnswer),
    /// To [`Request::Surfaces`].
    Surfaces(SurfacesAnswer),
    /// To [`Request::Fingerprint`].
    Fingerprint(FingerprintAnswer),
    /// To [`Request::Packages`].
    Packages(PackagesAnswer),
    /// To [`Request::Capabilities`].
    Capabilities(CapabilitiesAnswer),
    /// To [`Request::Resolve`].
    Resolve(ResolveAnswer),
    /// To [`Request::Outcome`].
    Outcome(Outcome),
    /// To [`Request::Status`].
    Status(StatusAnswer),
    /// To [`Request::Cost`].
    Cost(CostAnswer),
}

/// An answer as it goes over the wire.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Response {
    /// Its fields stand at the top, beside `host`.
    #[serde(flatten)]
    pub answer: Answer,
    /// The host that it is about.
    pub host: HostInfo,
}

/// Whose answer this is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct HostInfo {
    /// Which host it is.
    pub name: Host,
    /// `None` where no host is installed, or its version cannot be read.
    pub version: Option<String>,
    /// The release whose rules were used.
    pub rules: String,
    /// Whether those rules were learnt from the host on this machine, and are not built in.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub learnt: bool,
    /// Set when the rules are not the host's own, or only in part.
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
    /// What went wrong.
    pub error: ErrorBody,
}

/// An [`Error`] as it goes over the wire.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ErrorBody {
    /// The kind of error.
    pub code: Code,
    /// In words, with the file and position first.
    pub message: String,
    /// The next step for the user.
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
        matches!(self, Self::List | Self::Packages | Self::Index | Self::Outcome | Self::Status | Self::Cost)
    }
}
