//! What Fizz and Channek share: both find plugins in ranked scopes, where one copy of an id hides the others.

mod answers;
mod host;

pub use answers::{check_answer, filled, keyed, narrowed, nothing_to_check};
pub use host::{Edited, PluginStatus, ScopedHost};
