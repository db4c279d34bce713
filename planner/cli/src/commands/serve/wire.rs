//! What the socket adds to the protocol: a request's `workspace`, `subscribe`, and the mark on a stale answer.

use plugplan_planner::protocol::{ErrorBody, ErrorResponse, MAX_REQUEST_BYTES};
use plugplan_planner::{Error, Request, Response, Result};
use serde::{Deserialize, Serialize};

use crate::json;

#[allow(clippy::large_enum_variant, reason = "it is taken apart at once, and a box would cost every request")]
pub enum Call {
    Ask(Request),
    Subscribe,
}

#[derive(Deserialize)]
#[serde(expecting = "a request, which is an object with an `op`")]
pub struct Addressed<T> {
    pub workspace: Option<String>,
    #[serde(flatten)]
    pub call: T,
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "camelCase")]
enum OwnOp {
    Subscribe(serde_json::Map<String, serde_json::Value>),
}

pub fn parse(line: &[u8]) -> Result<Addressed<Call>> {
    if line.len() > MAX_REQUEST_BYTES {
        return Request::parse(line).map(|request| Addressed { workspace: None, call: Call::Ask(request) });
    }
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let error = match serde_json::from_slice(line) {
        Ok(Addressed { workspace, call }) => return Ok(Addressed { workspace, call: Call::Ask(call) }),
        Err(error) => error,
    };
    match serde_json::from_slice(line) {
        Ok(Addressed { workspace, call: OwnOp::Subscribe(rest) }) => match rest.keys().next() {
            Some(field) => Err(Error::bad_request(format!("unknown field `{field}`, expected `workspace`"))),
            None => Ok(Addressed { workspace, call: Call::Subscribe }),
        },
        Err(_) => Err(Error::bad_request(error.to_string())),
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
