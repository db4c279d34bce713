//! The gateway's log: where it lies, and what it says of the last start.
//!
//! `scan` picks out the few lines that matter, `message` reads each, and `timeline` groups them into launches. Many
//! processes write to one log and no line names its process, so `attribution` decides which launches are this
//! installation's.

mod attribution;
mod boots;
mod line;
mod locate;
mod message;
mod scan;
mod start;
mod timeline;
mod variables;
mod wrapper;

pub use attribution::Subject;
pub use scan::lines_about_starts;
pub use start::{Ending, FailedStarts, FaultKind, LoggedFault, LoggedStart};
pub use variables::written_variables;
