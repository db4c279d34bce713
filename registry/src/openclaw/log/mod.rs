//! The gateway's log: where it lies, and what it says of the last start.

mod line;
mod locate;
mod start;
mod tail;

pub use locate::last_start;
pub use start::{Ending, FaultKind, LoggedFault, LoggedStart, lines_of_last_start};
