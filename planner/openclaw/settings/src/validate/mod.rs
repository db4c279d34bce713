//! Checks a config as the gateway does before it looks at any plugin.

mod agents;
mod objects;
mod shape;
mod start;
mod strings;
mod warnings;

use std::ops::Bound;

pub use agents::agent_faults;
use plugplan_openclaw_release::tables::{Literal, Shape, Size};
pub use shape::{fits, shape_faults};
pub use start::{SecretPlace, StartFaults, start_faults};
pub use strings::{is_hostname, is_model_policy_entry};
pub use warnings::{ConfigWarning, config_warnings};

use crate::secrets::Unavailable;

/// Something for which the gateway refuses a config. It holds no value of the config, as any of those may be a secret.
#[derive(Debug, Clone)]
pub struct Fault {
    /// A JSON Pointer.
    pub pointer: String,
    pub problem: Problem,
}

/// What is wrong with a value.
#[derive(Debug, Clone)]
pub enum Problem {
    /// With the known key that it may be a typo for.
    UnknownKey(Option<&'static str>),
    /// The key's own name has this problem.
    BadName(Box<Problem>),
    /// The object lacks this key.
    MissingKey(&'static str),
    /// The value is of no type that this shape takes.
    WrongType(&'static Shape),
    NoSuchChoice {
        choices: &'static [Literal],
        near: Option<&'static str>,
    },
    OutOfRange((Bound<f64>, Bound<f64>)),
    /// With what is counted, such as "character".
    WrongSize(Size, &'static str),
    /// The text does not match this regular expression.
    NoMatch(&'static str),
    /// The text is not this, such as "an absolute path".
    WrongFormat(&'static str),
    /// The value breaks this rule across keys, which is worded to follow the key's name.
    Conflict(&'static str),
    /// With the agent that it may be a typo for.
    UnknownAgent(Option<String>),
    /// A secret that the gateway needs before it listens is not available.
    SecretUnavailable(Unavailable),
}

impl Fault {
    /// A fault at `keys` below `parent`.
    fn new(parent: &str, keys: &[&str], problem: Problem) -> Self {
        Self { pointer: plugplan_text::json::pointer_below(parent, keys), problem }
    }
}
