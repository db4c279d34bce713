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
mod diff;
mod learn;
mod named_host;
mod planner;
mod status;
pub mod testing;

pub use learn::learn;
pub use planner::Planner;
pub use plugplan_codes::{Code, Diagnostic, Error, Level, Result, Topic};
pub use plugplan_files::{Environment, Files};
pub use plugplan_index::{Cache, Opening, Progress, Staleness};
pub use plugplan_openclaw_reader::expect_another_sqlite;
pub use plugplan_options::{ConfigEdit, Deployment, Host, Options, Origin};
#[doc(inline)]
pub use plugplan_protocol as protocol;
pub use plugplan_text::json::Position;
pub use plugplan_text::suggest::near_matches;
pub use protocol::{Answer, Request, Response};

/// OpenClaw: [`Installation`](openclaw::Installation), and the plans that borrow from its index.
pub mod openclaw {
    pub use plugplan_openclaw::Installation;
    pub use plugplan_openclaw_reader::Plugin;
    pub use plugplan_openclaw_release::Field;
    pub use plugplan_openclaw_rules::startup::StartupPlan;
    pub use plugplan_openclaw_rules::trigger::{Entry, TriggerKind, TriggerOptions, TriggerPlan};
}

/// Fizz.
pub mod fizz {
    pub use plugplan_fizz::{Context, Installation, read_observed};
}

/// Channek.
pub mod channek {
    pub use plugplan_channek::{Glob, Installation, scalar_text};
}

/// What the command needs to read and show files as the library does. These names may change in any release.
#[doc(hidden)]
pub mod support {
    pub use plugplan_files::{self as files, own_folder};
    pub use plugplan_index::parallel;
    pub use plugplan_openclaw_reader::MANIFEST_FILE;
    pub use plugplan_openclaw_reader::log::lines_about_starts;
    pub use plugplan_openclaw_reader::manifest::MAX_MANIFEST_BYTES;
    pub use plugplan_text::{json, paths, regex, text};
}
