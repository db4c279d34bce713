//! The occasions on which Fizz mounts plugins.

use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Turn,
    Upload,
    /// The project's settings page where there is a project, else the global one.
    Inspect,
    /// The global settings page, even where there is a project.
    InspectGlobal,
    Ui,
    Models,
    Conversation,
}

impl Context {
    pub const ALL: [Self; 7] =
        [Self::Turn, Self::Upload, Self::Inspect, Self::InspectGlobal, Self::Ui, Self::Models, Self::Conversation];

    pub fn label(self) -> &'static str {
        match self {
            Self::Turn => "turn",
            Self::Upload => "upload",
            Self::Inspect => "inspect",
            Self::InspectGlobal => "inspect-global",
            Self::Ui => "ui",
            Self::Models => "models",
            Self::Conversation => "conversation",
        }
    }

    pub fn named(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|context| name.trim().eq_ignore_ascii_case(context.label())).ok_or_else(|| {
            Error::bad_request(format!("Fizz has no context `{name}`"))
                .with_help(format!("the contexts are {}", Self::ALL.map(Self::label).join(", ")))
        })
    }

    pub(super) fn services(self, has_directory: bool) -> Vec<&'static str> {
        let own: &[_] = match self {
            Self::Turn => &["tools", "prompt", "hooks", "models"],
            Self::Upload | Self::Inspect | Self::InspectGlobal => {
                &["tools", "prompt", "hooks", "ui", "uploads", "models"]
            }
            Self::Ui => &["tools", "prompt", "hooks", "ui", "uploads", "models", "rpc"],
            Self::Models => &["tools", "prompt", "hooks", "ui", "models"],
            Self::Conversation => &["hooks"],
        };
        let workspace = (has_directory && matches!(self, Self::Turn | Self::Conversation)).then_some("workspace");
        ["logger", "events"].into_iter().chain(own.iter().copied()).chain(workspace).collect()
    }
}
