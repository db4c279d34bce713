//! For Rust tests: an installation in memory, and assertions about it.
//!
//! ```
//! use plugplan_planner::testing::InMemory;
//! use serde_json::json;
//!
//! let planner = InMemory::new()
//!     .plugin(json!({"id": "weather", "contracts": {"tools": ["forecast"]}}))
//!     .config(json!({"plugins": {"entries": {"weather": {"enabled": true}}}}))
//!     .open();
//! planner.expect().starts_with("weather", ["manifest-tool-contract"]).usable("forecast").assert();
//! ```

mod expect;
mod in_memory;

pub use expect::Expect;
pub use in_memory::{InMemory, entry_code};
