//! The ways in which a try at a provider can fail.

use std::io;

use plugplan_planner::Code;
use plugplan_planner::protocol::CallTerms;

pub(crate) enum Failure {
    /// It was not run, for this reason.
    Unavailable(Code, String),
    /// It ran, and said no.
    Failed(String),
    /// It timed out, crashed or could not be reached.
    NoAnswer(String),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::NoAnswer(error.to_string())
    }
}

impl Failure {
    pub fn timed_out(terms: &CallTerms) -> Self {
        Self::NoAnswer(format!("timed out after {} ms", terms.timeout_ms))
    }
}
