use serde::{Deserialize, Serialize};

use super::{Cause, DiffAnswer};

/// Asks for the smallest `plugins.allow` that keeps what the config uses.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct AllowlistRequest {
    /// Plugins to keep although the config does not use them.
    pub keep: Vec<String>,
}

/// An allowlist, and what it would change.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct AllowlistAnswer {
    /// The value for `plugins.allow`. Never empty, since an empty list allows everything.
    pub allow: Vec<String>,
    /// What the config uses or enables. OpenClaw lets some of these past an allowlist that does not name them.
    pub kept: Vec<Kept>,
    /// Whether planning with `allow` leaves every one of `kept` as it is today, and brings no boot fault.
    pub proved: bool,
    /// How many plugins start today, and with `allow`.
    pub starts_before: usize,
    /// How many would start with `allow`.
    pub starts_after: usize,
    /// Today's plan against that with `allow`.
    pub diff: DiffAnswer,
}

/// A plugin that the allowlist is to leave as it is.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Kept {
    /// The plugin's id.
    pub plugin_id: String,
    /// What uses or enables it.
    pub cause: Cause,
    /// False where no allowlist can keep it as it is.
    pub holds: bool,
}
