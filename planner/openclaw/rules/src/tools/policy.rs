//! The config's `tools.profile`, `allow`, `alsoAllow`, `deny` and `sandbox`, for one agent (`applyToolPolicyPipeline`).
//!
//! Each of these is a step that a tool must pass, so a later `allow` cannot give back what a profile took.

use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_reader::manifest::{ArchivedTool, TOOL_PROFILES};
use plugplan_openclaw_release::Release;
use plugplan_openclaw_settings::selections::choice::member_named;
use plugplan_openclaw_settings::selections::primary::PrimaryModel;
use plugplan_openclaw_settings::tool_names::{ALL_PLUGINS, DEFAULT_TOOLS, Grants, Patterns};
use plugplan_text::json::Lenient;
use serde_json::Value;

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
    /// The agent's `sandbox.mode`, and the `tools.sandbox.tools` block whose lists would let the tool in.
    Sandbox { mode: &'a Value, lists: &'a Value },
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
    denied: Vec<(PolicyObstacle<'a>, Patterns<'a>)>,
    /// Everything that some list asks for by name.
    requested: Grants<'a>,
    /// The block in which to ask for an optional tool.
    innermost: &'a Value,
}

impl<'a> ToolPolicy<'a> {
    /// `agent` and `defaults` are the agent's settings and `agents.defaults`.
    pub fn new(config: &'a Value, agent: &'a Value, defaults: &'a Value, release: &'a Release) -> Self {
        let (global, own) = (&config["tools"], &agent["tools"]);
        let PrimaryModel { provider, model } = PrimaryModel::of(config, agent, defaults, release);
        let for_model = |tools: &'a Value| {
            let blocks = tools.get("byProvider")?;
            member_named(blocks, &format!("{provider}/{model}")).or_else(|| member_named(blocks, &provider))
        };
        let (global_for_model, own_for_model) =
            (for_model(global).unwrap_or(&Value::Null), for_model(own).unwrap_or(&Value::Null));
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
        let denied = blocks.iter().flat_map(|block| denials(&block["deny"], release)).collect();
        let innermost = if own.get("allow").or(own.get("alsoAllow")).is_some() { own } else { global };
        let sandbox = Sandbox::of(config, agent, defaults);
        requested.extend(sandbox.iter().flat_map(|sandbox| sandbox.allowed(release)));
        let mut policy = Self { steps, denied, requested: Grants::new(requested.into_iter(), release), innermost };
        if let Some(sandbox) = sandbox {
            policy.add_sandbox(&sandbox, release);
        }
        policy
    }

    fn add_sandbox(&mut self, sandbox: &Sandbox<'a>, release: &'a Release) {
        let obstacle = PolicyObstacle::Sandbox { mode: sandbox.mode, lists: sandbox.lists };
        let allowed = Patterns::with_groups(sandbox.allowed(release), release);
        if !allowed.is_empty() {
            self.steps.push(Step { allowed, profile_bit: 0, obstacle });
        }
        if sandbox.deny.is_array() {
            self.denied.extend(denials(sandbox.deny, release));
        } else {
            let asked_for = Patterns::with_groups(sandbox.allow.texts().chain(sandbox.also_allow.texts()), release);
            let by_default = release.tables.sandbox_denies.iter().filter(|name| !asked_for.matches(name));
            self.denied.push((obstacle, Patterns::new(by_default.map(|name| name as &str), release)));
        }
    }

    /// What keeps the agent from one of the core's own tools.
    pub fn core_obstacle(&self, name: &str) -> Option<PolicyObstacle<'a>> {
        let denial = self.denied.iter().find(|(_, patterns)| patterns.matches(name)).map(|(obstacle, _)| *obstacle);
        // A list that allows `write` allows `apply_patch` too (`createToolPolicyMatcher`).
        let allows =
            |step: &Step<'_>| step.allowed.matches(name) || (name == "apply_patch" && step.allowed.matches("write"));
        denial.or_else(|| self.steps.iter().find(|step| !allows(step)).map(|step| step.obstacle))
    }

    /// Whether the plugin is asked for the tool, which then takes its name even if a later step hides it.
    pub fn builds(&self, plugin: Plugin<'_>, tool: &ArchivedTool) -> bool {
        let claims_profile = self.steps.iter().any(|step| tool.profiles & step.profile_bit != 0);
        self.denial(plugin.id(), &tool.name).is_none()
            && (claims_profile || self.requested.covers(plugin.id(), &tool.name, tool.optional))
    }

    /// A `deny` glob matches a plugin's id too, unlike one in `allow` (`denylistBlocksPlugin`).
    fn denial(&self, plugin_id: &str, tool: &str) -> Option<PolicyObstacle<'a>> {
        let denies = |patterns: &Patterns<'_>| [tool, plugin_id, ALL_PLUGINS].iter().any(|name| patterns.matches(name));
        self.denied.iter().find(|(_, patterns)| denies(patterns)).map(|(obstacle, _)| *obstacle)
    }

    pub fn obstacle(&self, plugin: Plugin<'_>, tool: &ArchivedTool) -> Option<PolicyObstacle<'a>> {
        self.obstacle_by_name(plugin.id(), &tool.name, tool.profiles, tool.optional)
    }

    /// `profiles` has a bit for each profile that the tool claims.
    pub fn obstacle_by_name(
        &self,
        id: &str,
        name: &str,
        profiles: u8,
        is_optional: bool,
    ) -> Option<PolicyObstacle<'a>> {
        if let Some(obstacle) = self.denial(id, name) {
            return Some(obstacle);
        }
        let claims_profile = |step: &Step<'_>| profiles & step.profile_bit != 0;
        if let Some(step) = self.steps.iter().find(|step| !claims_profile(step) && !step.allowed.names_tool(id, name)) {
            return Some(step.obstacle);
        }
        if is_optional && !self.requested.covers(id, name, true) && !self.steps.iter().any(claims_profile) {
            return Some(PolicyObstacle::NotRequested(self.innermost));
        }
        None
    }
}

fn denials<'a>(list: &'a Value, release: &'a Release) -> impl Iterator<Item = (PolicyObstacle<'a>, Patterns<'a>)> {
    let items = list.items().iter();
    items.map(|item| (PolicyObstacle::Denied(item), Patterns::with_groups(item.text().into_iter(), release)))
}

/// The lists for an agent whose main session is sandboxed (`resolveSandboxToolPolicyForAgent`).
struct Sandbox<'a> {
    mode: &'a Value,
    /// The block in which to let a tool in.
    lists: &'a Value,
    allow: &'a Value,
    also_allow: &'a Value,
    deny: &'a Value,
}

impl<'a> Sandbox<'a> {
    fn of(config: &'a Value, agent: &'a Value, defaults: &'a Value) -> Option<Self> {
        let mode = agent["sandbox"].get("mode").or(defaults["sandbox"].get("mode")).filter(|mode| *mode == "all")?;
        let [own, global] = [agent, config].map(|scope| &scope["tools"]["sandbox"]["tools"]);
        let holder = |key| if own[key].is_array() { own } else { global };
        let [allow, also_allow, deny] = ["allow", "alsoAllow", "deny"].map(|key| &holder(key)[key]);
        let lists = holder(if allow.is_array() { "allow" } else { "alsoAllow" });
        Some(Self { mode, lists, allow, also_allow, deny })
    }

    /// None where `allow` is an empty list, which lets everything in.
    fn allowed(&self, release: &Release) -> impl Iterator<Item = &'a str> + use<'a> {
        let (is_written, allows_all) = (self.allow.is_array(), self.allow.as_array().is_some_and(Vec::is_empty));
        let by_default = release.tables.sandbox_allows.iter().filter(move |_| !is_written).map(|name| name as &str);
        by_default.chain(self.allow.texts()).chain(self.also_allow.texts()).filter(move |_| !allows_all)
    }
}
