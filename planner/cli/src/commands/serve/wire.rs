//! What the socket adds to the protocol: a request's `workspace`, `subscribe`, and the mark on a stale answer.

use plugplan_planner::protocol::{ErrorBody, ErrorResponse};
use plugplan_planner::support::text;
use plugplan_planner::{Code, Error, Request, Response, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::json;

#[allow(clippy::large_enum_variant, reason = "it is taken apart at once, and a box would cost every request")]
pub enum Call {
    Ask(Request),
    Subscribe,
}

pub struct Addressed {
    pub workspace: Option<String>,
    pub call: Call,
}

/// The keys that only the socket knows, and all the others.
#[derive(Deserialize)]
#[serde(expecting = "a request, which is an object with an `op`")]
struct Envelope {
    workspace: Option<String>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

pub fn parse(line: &[u8]) -> Result<Addressed> {
    // Most lines are requests as `batch` takes them.
    let error = match Request::parse(line) {
        Ok(request) => return Ok(Addressed { workspace: None, call: Call::Ask(request) }),
        Err(error) if error.code() == Code::RequestTooLong => return Err(error),
        Err(error) => error,
    };
    let Ok(Envelope { workspace, rest }) = serde_json::from_str(text::trim(&text::decode(line))) else {
        return Err(error);
    };
    if rest.get("op").is_none_or(|op| op != "subscribe") {
        let request = Request::parse(Value::Object(rest).to_string().as_bytes())?;
        return Ok(Addressed { workspace, call: Call::Ask(request) });
    }
    match rest.keys().find(|key| *key != "op") {
        Some(key) => Err(Error::bad_request(format!("unknown field `{key}`, expected `workspace`"))),
        None => Ok(Addressed { workspace, call: Call::Subscribe }),
    }
}

#[derive(Serialize)]
struct StaleResponse<'a> {
    #[serde(flatten)]
    response: &'a Response,
    stale: ErrorBody,
}

pub fn write_response(output: &mut Vec<u8>, response: &Response, stale: Option<&Error>) {
    match stale {
        Some(error) => json::write_line(output, &StaleResponse { response, stale: ErrorResponse::from(error).error }),
        None => json::write_line(output, response),
    }
}

pub fn write_error(output: &mut Vec<u8>, error: &Error) {
    json::write_line(output, &ErrorResponse::from(error));
}
