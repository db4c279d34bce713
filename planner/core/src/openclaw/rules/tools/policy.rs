//! The config's `tools.profile`, `allow`, `alsoAllow` and `deny`, for one agent (`applyToolPolicyPipeline`).
//!
//! Each of these is a step that a tool must pass, so a later `allow` cannot give back what a profile took.

use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::manifest::{ArchivedTool, TOOL_PROFILES};
use plugplan_registry::openclaw::{Plugin, Release};
use plugplan_registry::text;
use serde_json::Value;

use crate::openclaw::settings::selections::choice::selected;
use crate::openclaw::settings::tool_names::{DEFAULT_TOOLS, Grants, Patterns};

/// What in the config keeps a tool from the agent.
#[derive(Clone, Copy)]
pub enum PolicyObstacle<'a> {
    /// The `profile`, and the block whose `alsoAllow` would extend it.
    Profile { profile: &'a Value, extended_in: &'a Value },
    /// An `allow` list that lacks the tool.
    NotAllowed(&'a Value),
    /// The item of a `deny` list that matches.
    Denied(&'a Value),
    /// The tool is optional and no list asks for it. This block's `allow` or `alsoAllow` could.
    NotRequested(&'a Value),
}

/// A profile or an allowlist.
struct Step<'a> {
    allowed: Patterns<'a>,
    /// The bit of a profile, which a tool's own `profiles` may claim.
    profile_bit: u8,
    obstacle: PolicyObstacle<'a>,
}

pub struct ToolPolicy<'a> {
    steps: Vec<Step<'a>>,
    /// Each item of each `deny`.
    denied: Vec<(&'a Value, Patterns<'a>)>,
    /// Everything that some list asks for by name.
    requested: Grants<'a>,
    /// The block in which to ask for an optional tool.
    innermost: &'a Value,
}

impl<'a> ToolPolicy<'a> {
    /// `agent` and `defaults` are the agent's settings and `agents.defaults`.
    pub fn new(config: &'a Value, agent: &'a Value, defaults: &'a Value, release: &'a Release) -> Self {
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
            let own_tools = release.profile_tools(TOOL_PROFILES[position]).map(|tool| tool as &str);
            let names: Vec<_> = own_tools.chain(extended_in["alsoAllow"].texts()).collect();
            requested.extend(&names);
            steps.push(Step {
                allowed: Patterns::with_groups(names.into_iter(), release),
                profile_bit: 1 << position,
                obstacle: PolicyObstacle::Profile { profile, extended_in },
            });
        }
        let blocks = [global, global_for_model, own, own_for_model];
        for block in blocks {
            let names = || block["allow"].texts().chain(block["alsoAllow"].texts());
            requested.extend(names());
            if block["allow"].texts().next().is_some() {
                let obstacle = PolicyObstacle::NotAllowed(&block["allow"]);
                steps.push(Step { allowed: Patterns::with_groups(names(), release), profile_bit: 0, obstacle });
            } else if names().next().is_some() {
                requested.push(if block["allow"].is_array() { "*" } else { DEFAULT_TOOLS });
            }
        }
        let items = blocks.iter().flat_map(|block| block["deny"].items());
        let denied = items.map(|item| (item, Patterns::with_groups(item.text().into_iter(), release))).collect();
        let innermost = if own.get("allow").or(own.get("alsoAllow")).is_some() { own } else { global };
        Self { steps, denied, requested: Grants::new(requested.into_iter(), release), innermost }
    }

    pub fn obstacle(&self, plugin: Plugin<'_>, tool: &ArchivedTool) -> Option<PolicyObstacle<'a>> {
        let (id, name) = (plugin.id(), tool.name.as_str());
        if let Some((item, _)) = self.denied.iter().find(|(_, patterns)| patterns.names_tool(id, name)) {
            return Some(PolicyObstacle::Denied(item));
        }
        let claims_profile = |step: &Step<'_>| tool.profiles & step.profile_bit != 0;
        if let Some(step) = self.steps.iter().find(|step| !claims_profile(step) && !step.allowed.names_tool(id, name)) {
            return Some(step.obstacle);
        }
        if tool.optional && !self.requested.covers(id, name, true) && !self.steps.iter().any(claims_profile) {
            return Some(PolicyObstacle::NotRequested(self.innermost));
        }
        None
    }
}
