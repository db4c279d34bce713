//! Makes the Channek capability calls that `plugplan-planner` resolves. This is the only part of plugplan that runs a
//! plugin.
//!
//! ```no_run
//! use plugplan_invoke::{Invocation, invoke_blocking};
//! use plugplan_planner::channek::Installation;
//! use plugplan_planner::protocol::ResolveRequest;
//!
//! let installation = Installation::open(&Default::default())?;
//! let request = ResolveRequest {
//!     capability: "channek.tts".into(),
//!     inputs: [("text".to_owned(), "Hello".into())].into_iter().collect(),
//!     trusted: Some(vec!["demo.say".into()]),
//!     ..ResolveRequest::default()
//! };
//! let report = invoke_blocking(&installation, Invocation { request, probe: false }, &|event| eprintln!("{event:?}"));
//! assert!(report.ok);
//! # Ok::<(), plugplan_planner::Error>(())
//! ```

mod artifact;
mod attempt;
mod chain;
mod command;
mod failure;
mod http;
mod proxy;
mod report;
mod secrets;

pub use chain::{Invocation, invoke, invoke_blocking};
pub use report::{Attempt, Ending, Event, Report, Status};
