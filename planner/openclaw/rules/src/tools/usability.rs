//! Whether a tool reaches an agent, and what stops it if not.

use std::cell::{OnceCell, RefCell};

use foldhash::HashMap;
use plugplan_codes::{Reason, Usable};
use plugplan_openclaw_reader::agents::Agent;
use plugplan_openclaw_reader::manifest::{ArchivedSignals, ArchivedTool};
use plugplan_openclaw_reader::{Plugin, PluginNo};
use plugplan_openclaw_settings::tool_names::MCP_PLUGIN_ID;
use serde_json::Value;

use super::clashes::{Clash, Clashes};
use super::core::{self, CoreDecision};
use super::policy::{PolicyObstacle, ToolPolicy};
use super::signals::SignalFacts;
use crate::code::PluginCode;
use crate::code::load::LoadFailure;
use crate::code::tools::{Call, ToolRefusal};
use crate::enablement::OffBecause;
use crate::import::{load_failure, loses_memory_slot};
use crate::startup::Startup;

/// A tool of some plugin.
#[derive(Clone, Copy)]
pub enum Tool<'a> {
    Declared(&'a ArchivedTool),
    /// Only the code has it, in this call.
    Undeclared(&'a str, &'a Call),
}

impl<'a> Tool<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Self::Declared(tool) => &tool.name,
            Self::Undeclared(name, _) => name,
        }
    }

    pub fn declared(self) -> Option<&'a ArchivedTool> {
        if let Self::Declared(tool) = self { Some(tool) } else { None }
    }
}

/// The tools that the plugin declares, then those that only its code has.
pub fn tools_of<'a>(startup: &Startup<'a>, plugin: Plugin<'a>) -> impl Iterator<Item = Tool<'a>> + use<'a> {
    let undeclared = startup.code_of(plugin).into_iter().flat_map(PluginCode::undeclared_tools);
    let declared = plugin.manifest().tools.iter().map(Tool::Declared);
    declared.chain(undeclared.map(|(name, call)| Tool::Undeclared(name, call)))
}

#[derive(Clone, Copy)]
pub enum ToolDecision<'a> {
    Usable,
    PluginOff(OffBecause),
    OutsideMemorySlot,
    LoadFails(LoadFailure<'a>),
    /// The plugin loads, and its code does not give the tool.
    Refused(ToolRefusal<'a>),
    Policy(PolicyObstacle<'a>),
    Clash(Clash<'a>),
    /// No signal passes, and none could.
    NotSetUp(&'a ArchivedSignals),
    /// No signal passes, but a login outside the files could make one.
    LoginUnknown(&'a ArchivedSignals),
}

impl ToolDecision<'_> {
    pub fn usable(self) -> Usable {
        match self {
            Self::Usable => Usable::Yes,
            Self::LoginUnknown(_) => Usable::Unknown,
            _ => Usable::No,
        }
    }
}

/// What holds for all of one plugin's tools.
struct PluginVerdict<'a> {
    plugin: PluginNo,
    obstacle: Option<ToolDecision<'a>>,
    refusals: HashMap<&'a str, ToolRefusal<'a>>,
}

/// The tools of one agent.
pub struct AgentTools<'a, 's> {
    startup: &'s Startup<'a>,
    /// The agent's own block. Null where it has none.
    pub settings: &'a Value,
    pub policy: ToolPolicy<'a>,
    clashes: OnceCell<Clashes<'a>>,
    /// Tools are asked about plugin by plugin.
    latest_verdict: RefCell<Option<PluginVerdict<'a>>>,
    pub signal_facts: SignalFacts<'s>,
}

impl<'a, 's> AgentTools<'a, 's> {
    /// With no `agent`, only the global policy applies.
    pub fn new(startup: &'s Startup<'a>, agent: Option<&Agent<'a>>, signal_facts: SignalFacts<'s>) -> Self {
        let evaluation = &startup.evaluation;
        let (settings, defaults) =
            (agent.map_or(&Value::Null, |agent| agent.settings), evaluation.selections.agents.defaults);
        let policy = ToolPolicy::new(evaluation.config, settings, defaults, evaluation.catalog.release());
        Self { startup, settings, policy, clashes: OnceCell::new(), latest_verdict: RefCell::new(None), signal_facts }
    }

    pub fn decide(&self, plugin: Plugin<'a>, tool: Tool<'a>) -> ToolDecision<'a> {
        if let Some(decision) = self.own_obstacle(plugin, tool.name()) {
            return decision;
        }
        let tool = match tool {
            Tool::Declared(tool) => tool,
            Tool::Undeclared(_, call) => return ToolDecision::Refused(ToolRefusal::Undeclared(call)),
        };
        if let Some(obstacle) = self.policy.obstacle(plugin, tool) {
            return ToolDecision::Policy(obstacle);
        }
        let clashes = self.clashes.get_or_init(|| {
            Clashes::new(&self.startup.evaluation, self.signal_facts, |it, tool| self.is_built(it, tool))
        });
        clashes.get(plugin, tool).map_or_else(|| self.judge_signals(plugin, tool), ToolDecision::Clash)
    }

    pub fn decide_core(&self, name: &str) -> CoreDecision<'a> {
        core::decide(&self.startup.evaluation, &self.policy, self.settings, name)
    }

    /// Only the running server can list its tools, so at best the policy admits the name.
    pub fn decide_mcp(&self, server: &'a Value, name: &str) -> CoreDecision<'a> {
        if server["enabled"] == false {
            return CoreDecision::SwitchedOff(&server["enabled"]);
        }
        self.policy
            .obstacle_by_name(MCP_PLUGIN_ID, name, 0, false)
            .map_or(CoreDecision::Conditional, CoreDecision::Policy)
    }

    fn is_built(&self, plugin: Plugin<'a>, tool: &'a ArchivedTool) -> bool {
        self.own_obstacle(plugin, &tool.name).is_none()
            && self.policy.builds(plugin, tool)
            && self.judge_signals(plugin, tool).usable() != Usable::No
    }

    /// What keeps the plugin itself from giving the tool, whatever the agent.
    fn own_obstacle(&self, plugin: Plugin<'a>, tool: &str) -> Option<ToolDecision<'a>> {
        let mut latest = self.latest_verdict.borrow_mut();
        latest.take_if(|verdict| verdict.plugin != plugin.number);
        let verdict = latest.get_or_insert_with(|| PluginVerdict {
            plugin: plugin.number,
            obstacle: self.plugin_obstacle(plugin),
            refusals: self.startup.code_of(plugin).map(PluginCode::tool_refusals).unwrap_or_default(),
        });
        verdict.obstacle.or_else(|| verdict.refusals.get(tool).copied().map(ToolDecision::Refused))
    }

    fn plugin_obstacle(&self, plugin: Plugin<'a>) -> Option<ToolDecision<'a>> {
        let evaluation = &self.startup.evaluation;
        if plugin.manifest().is_memory && self.startup.reasons(plugin).contains(Reason::MemoryDreamingSidecar) {
            return None;
        }
        if let Some(because) = evaluation.enablement(plugin).off_because().or_else(|| evaluation.unavailable(plugin)) {
            return Some(ToolDecision::PluginOff(because));
        }
        if loses_memory_slot(self.startup, plugin) {
            return Some(ToolDecision::OutsideMemorySlot);
        }
        load_failure(self.startup, plugin).map(ToolDecision::LoadFails)
    }

    fn judge_signals(&self, plugin: Plugin<'a>, tool: &'a ArchivedTool) -> ToolDecision<'a> {
        let Some(signals) = tool.signals.as_deref() else { return ToolDecision::Usable };
        match self.signal_facts.judge(plugin, signals) {
            Usable::Yes => ToolDecision::Usable,
            Usable::Unknown => ToolDecision::LoginUnknown(signals),
            Usable::No => ToolDecision::NotSetUp(signals),
        }
    }
}
