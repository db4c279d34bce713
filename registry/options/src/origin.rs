use rkyv::{Archive, Serialize};

/// Where a plugin was found. Of two plugins that claim one thing, the origin that sorts first wins.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Archive,
    Serialize,
    serde::Serialize,
    serde::Deserialize,
    strum::IntoStaticStr,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Origin {
    /// Through `plugins.load.paths`.
    Config,
    /// In an agent's workspace.
    Workspace,
    /// Installed for the user.
    Global,
    /// In the host's package.
    Bundled,
}

impl Origin {
    /// As the protocol spells it.
    pub fn label(self) -> &'static str {
        self.into()
    }
}

impl From<&ArchivedOrigin> for Origin {
    #[inline]
    fn from(origin: &ArchivedOrigin) -> Self {
        match origin {
            ArchivedOrigin::Config => Self::Config,
            ArchivedOrigin::Workspace => Self::Workspace,
            ArchivedOrigin::Global => Self::Global,
            ArchivedOrigin::Bundled => Self::Bundled,
        }
    }
}
