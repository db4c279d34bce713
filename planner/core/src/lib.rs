//! Says which plugins a host loads for an event, and why, without running any plugin code.
//!
//! [`Planner`] opens an installation and answers [questions](ask) about it. For OpenClaw, [`openclaw::Installation`] also gives
//! plans that borrow from the index.
//!
//! ```
//! use plugplan_planner::openclaw::{Installation, TriggerKind};
//! use plugplan_planner::{Cache, Options};
//!
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")).unwrap();
//! let installation = Installation::open(&Options {
//!     host_dir: Some("fixtures/openclaw/host".into()),
//!     home: Some("fixtures/openclaw/home".into()),
//!     cache: Cache::Off,
//!     ..Options::default()
//! })?;
//! let entry = installation.trigger(TriggerKind::Channel, "telegram").next().unwrap();
//! assert_eq!(entry.plugin.id(), "telegram");
//! assert_eq!(entry.reasons.labels(), ["manifest-channel-owner"]);
//! # Ok::<(), plugplan_planner::Error>(())
//! ```
#![deny(missing_docs)]

pub mod ask;
mod assert;
pub mod channek;
mod dependencies;
mod diff;
pub mod fizz;
mod hosted;
pub mod openclaw;
mod planner;
pub mod protocol;
mod reason;
mod scoped;
mod state;
mod status;
mod suggest;
pub mod testing;
mod urgency;

pub use planner::Planner;
pub use plugplan_registry::index::{Opening, Staleness};
pub use plugplan_registry::json::Position;
pub use plugplan_registry::openclaw::Origin;
pub use plugplan_registry::{
    Cache, Code, ConfigEdit, Diagnostic, Environment, Error, Files, Host, Level, Options, Progress, Result, Topic,
    expect_another_sqlite,
};
pub use protocol::{Answer, Request, Response};
pub use suggest::near_matches;
