//! What becomes of a plugin, and of a tool.

use serde::{Deserialize, Serialize};

/// What becomes of a plugin. States sort by how near the plugin is to running, the nearest first.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum State {
    /// In the startup plan, whatever `enabled` says.
    Starts,
    /// Enabled, and loaded by some event.
    OnDemand,
    /// Enabled, yet no event will load it.
    Idle,
    /// In the startup plan, or enabled, and the host will not load it.
    Fails,
    /// Config or a default keeps it off.
    Disabled,
    /// Found, and rejected by discovery.
    Blocked,
    /// Nothing has that name.
    #[default]
    Unknown,
}

impl State {
    /// As the protocol spells it.
    pub fn label(self) -> &'static str {
        self.into()
    }

    /// Whether the host would load the plugin for something that calls for it.
    pub fn is_on(self) -> bool {
        match self {
            Self::Starts | Self::OnDemand | Self::Idle => true,
            Self::Fails | Self::Disabled | Self::Blocked | Self::Unknown => false,
        }
    }
}

/// Whether an agent can use a tool. The best sorts last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Usable {
    /// Something stands in its way.
    No,
    /// A login outside the files that we read could make it so.
    Unknown,
    /// Nothing that the files show stands in its way.
    Yes,
}

impl Usable {
    /// As the protocol spells it.
    pub fn label(self) -> &'static str {
        self.into()
    }
}
