//! Channek's rules.

mod activation;
mod answers;
mod call;
mod capabilities;
mod check;
mod contract;
mod fill;
mod glob;
mod http;
mod inputs;
mod installation;
mod lints;
mod params;
mod preferences;
mod readiness;
mod routing;
mod secrets;

pub use glob::Glob;
pub use inputs::scalar_text;
pub use installation::Installation;
