//! The occasions on which Fizz mounts plugins.

use plugplan_codes::{Error, Result};

/// A place in Fizz that mounts plugins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Context {
    /// One turn of the agent.
    Turn,
    /// The handling of an uploaded file.
    Upload,
    /// The project's settings page where there is a project, else the global one.
    Inspect,
    /// The global settings page, even where there is a project.
    InspectGlobal,
    /// The plugins' own views.
    Ui,
    /// The collection of models, which Fizz does when it starts.
    Models,
    /// The hooks of a conversation.
    Conversation,
}

impl Context {
    /// Every context.
    pub const ALL: [Self; 7] =
        [Self::Turn, Self::Upload, Self::Inspect, Self::InspectGlobal, Self::Ui, Self::Models, Self::Conversation];

    /// As the protocol spells it.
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

    /// The context with this label, or an error that lists them.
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
