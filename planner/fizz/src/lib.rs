//! Fizz's rules.

mod answers;
mod check;
mod context;
mod installation;
mod listings;
mod observe;

pub use context::Context;
pub use installation::Installation;
pub use observe::read_observed;
