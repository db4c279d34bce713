//! Whether an agent gets one of OpenClaw's own tools.

use plugplan_codes::Usable;
use plugplan_openclaw_release::Release;
use serde_json::Value;

use super::policy::{PolicyObstacle, ToolPolicy};
use crate::evaluation::Evaluation;

/// The core builds these apart from its other tools, so they reserve no name.
const CODING_TOOLS: [&str; 7] = ["ls", "read", "write", "edit", "apply_patch", "exec", "process"];

/// The core builds these only for some logins, models or kinds of session.
const CONDITIONAL_TOOLS: [&str; 14] = [
    "dismiss_task",
    "github_identity_status",
    "github_publish",
    "heartbeat_respond",
    "image",
    "image_generate",
    "music_generate",
    "pdf",
    "screen",
    "show_widget",
    "suggest_task",
    "video_generate",
    "view_image",
    "web_search",
];

#[derive(Clone, Copy)]
pub enum CoreDecision<'a> {
    Usable,
    /// By this `enabled`.
    SwitchedOff(&'a Value),
    Policy(PolicyObstacle<'a>),
    /// The policy admits it, and whether it is built shows only in a running gateway.
    Conditional,
}

impl CoreDecision<'_> {
    pub fn usable(self) -> Usable {
        match self {
            Self::Usable => Usable::Yes,
            Self::Conditional => Usable::Unknown,
            Self::SwitchedOff(_) | Self::Policy(_) => Usable::No,
        }
    }
}

/// The tools that the core builds. Its catalog also has some that bundled plugins give, such as `browser`.
pub fn core_tools(release: &Release) -> impl Iterator<Item = &'static str> + use<> {
    let tables = release.tables;
    tables.core_tools.iter().filter(|name| CODING_TOOLS.contains(name) || tables.reserved_tools.contains(name))
}

/// `agent` is the agent's own block, and `name` is one of [`core_tools`].
pub fn decide<'a>(
    evaluation: &Evaluation<'a>,
    policy: &ToolPolicy<'a>,
    agent: &'a Value,
    name: &str,
) -> CoreDecision<'a> {
    let (tools, own_patch) = (&evaluation.config["tools"], &agent["tools"]["exec"]["applyPatch"]);
    let settings = match name {
        "web_search" => &tools["web"]["search"],
        "web_fetch" => &tools["web"]["fetch"],
        "apply_patch" if own_patch.is_object() => own_patch,
        "apply_patch" => &tools["exec"]["applyPatch"],
        _ => &Value::Null,
    };
    if settings["enabled"] == false {
        return CoreDecision::SwitchedOff(&settings["enabled"]);
    }
    if let Some(obstacle) = policy.core_obstacle(name) {
        return CoreDecision::Policy(obstacle);
    }
    let is_conditional = match name {
        "web_search" => evaluation.selections.web_search.is_none(),
        "apply_patch" => settings["allowModels"].as_array().is_some_and(|models| !models.is_empty()),
        _ => CONDITIONAL_TOOLS.contains(&name),
    };
    if is_conditional { CoreDecision::Conditional } else { CoreDecision::Usable }
}
