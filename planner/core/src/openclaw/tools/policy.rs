//! The config's `tools.profile`, `allow`, `alsoAllow` and `deny`, for one agent.
//!
//! Each of these is a step that a tool must pass, so a later `allow` cannot give back what a profile took.

use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::Plugin;
use plugplan_registry::openclaw::manifest::{ArchivedTool, TOOL_PROFILES};
use plugplan_registry::openclaw::release::TOOL_SETS;
use plugplan_registry::text;
use serde_json::Value;

use super::names::{DEFAULT_TOOLS, Grants, Patterns};
use crate::openclaw::wanted::selected;

/// What in the config keeps a tool from the agent.
#[derive(Clone, Copy)]
pub(in crate::openclaw) enum ToolBlock<'a> {
    /// The `profile`, and the block whose `alsoAllow` would extend it.
    Profile { profile: &'a Value, extended_in: &'a Value },
    /// An `allow` list that lacks the tool.
    NotAllowed(&'a Value),
    /// The item of a `deny` list that matches.
    Denied(&'a Value),
    /// The tool is optional and no list asks for it. This block's `allow` or `alsoAllow` could.
    NotRequested(&'a Value),
}

struct Step<'a> {
    /// Empty where the step lets everything through.
    allowed: Patterns<'a>,
    /// The bit of a profile, which a tool's own `profiles` may claim.
    profile: u8,
    block: ToolBlock<'a>,
}

pub(super) struct ToolPolicy<'a> {
    steps: Vec<Step<'a>>,
    denied: Vec<(&'a Value, Patterns<'a>)>,
    /// Everything that some list asks for by name.
    requested: Grants<'a>,
    innermost: &'a Value,
}

fn tool_set<'a>(name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    TOOL_SETS.iter().find(|(known, _)| *known == text::fold(name)).into_iter().flat_map(|(_, tools)| tools.split(' '))
}

/// The names, and the tools of each `group:` among them.
fn expanded<'a>(names: impl Iterator<Item = &'a str>) -> Patterns<'a> {
    Patterns::new(names.flat_map(|name| tool_set(if name.contains(':') { name } else { "" }).chain([name])))
}

impl<'a> ToolPolicy<'a> {
    /// `agent` and `defaults` are the agent's settings and `agents.defaults`.
    pub fn new(config: &'a Value, agent: &'a Value, defaults: &'a Value) -> Self {
        let (global, own) = (&config["tools"], &agent["tools"]);
        let model = selected(&agent["model"]).chain(selected(&defaults["model"])).next();
        let for_model = |tools: &'a Value| {
            let names = model
                .iter()
                .flat_map(|model| [Some(text::fold(model.text)), model.provider().map(|provider| provider.id)])
                .flatten();
            let mut found =
                names.filter_map(|name| tools["byProvider"].members().find(|(key, _)| text::fold(key) == name));
            found.next().map_or(&Value::Null, |(_, block)| block)
        };
        let (global_for_model, own_for_model) = (for_model(global), for_model(own));
        let (mut steps, mut requested) = (Vec::new(), Vec::new());
        for [outer, inner] in [[global, own], [global_for_model, own_for_model]] {
            let holder = |key| if inner.get(key).is_some() { inner } else { outer };
            let (profile, extended_in) = (&holder("profile")["profile"], holder("alsoAllow"));
            let Some(position) = TOOL_PROFILES.iter().position(|name| profile == name) else { continue };
            let names = || tool_set(TOOL_PROFILES[position]).chain(extended_in["alsoAllow"].texts());
            requested.extend(names());
            steps.push(Step {
                allowed: expanded(names()),
                profile: 1 << position,
                block: ToolBlock::Profile { profile, extended_in },
            });
        }
        let blocks = [global, global_for_model, own, own_for_model];
        for block in blocks {
            let names = || block["allow"].texts().chain(block["alsoAllow"].texts());
            requested.extend(names());
            if block["allow"].texts().next().is_some() {
                steps.push(Step {
                    allowed: expanded(names()),
                    profile: 0,
                    block: ToolBlock::NotAllowed(&block["allow"]),
                });
            } else if names().next().is_some() {
                requested.push(if block["allow"].is_array() { "*" } else { DEFAULT_TOOLS });
            }
        }
        let denied = blocks
            .iter()
            .flat_map(|block| block["deny"].items())
            .map(|item| (item, expanded(item.text().into_iter())))
            .collect();
        let innermost = if own.get("allow").or(own.get("alsoAllow")).is_some() { own } else { global };
        Self { steps, denied, requested: Grants::new(requested.into_iter()), innermost }
    }

    pub fn block(&self, plugin: Plugin<'_>, tool: &ArchivedTool) -> Option<ToolBlock<'a>> {
        let (id, name) = (plugin.id(), tool.name.as_str());
        let in_profile = |step: &Step<'_>| tool.profiles & step.profile != 0;
        let is_requested = || self.requested.covers(id, name, tool.optional) || self.steps.iter().any(in_profile);
        (self.denied.iter().find(|(_, patterns)| patterns.names(id, name)).map(|(item, _)| ToolBlock::Denied(item)))
            .or_else(|| {
                self.steps.iter().find(|step| !in_profile(step) && !step.allowed.names(id, name)).map(|step| step.block)
            })
            .or_else(|| (tool.optional && !is_requested()).then_some(ToolBlock::NotRequested(self.innermost)))
    }
}
