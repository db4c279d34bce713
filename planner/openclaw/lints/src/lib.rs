//! What is wrong with one OpenClaw manifest, whatever the config says.

mod kept;
mod keys;
mod lint;
mod manifest;

pub use kept::ManifestChecks;
pub use manifest::{Target, lint_manifest};
