//! Whether a declared tool reaches an agent, and what stops it if not.

use plugplan_registry::openclaw::Plugin;
use plugplan_registry::openclaw::agents::Agent;
use plugplan_registry::openclaw::manifest::{ArchivedSignals, ArchivedTool};
use serde_json::Value;

use super::policy::{PolicyObstacle, ToolPolicy};
use super::signals::SignalFacts;
use crate::openclaw::rules::enablement::OffBecause;
use crate::openclaw::rules::import::loses_memory_slot;
use crate::openclaw::rules::startup::Startup;
use crate::state::Usable;

#[derive(Clone, Copy)]
pub enum ToolDecision<'a> {
    Usable,
    PluginOff(OffBecause),
    OutsideMemorySlot,
    Policy(PolicyObstacle<'a>),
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
            Self::PluginOff(_) | Self::OutsideMemorySlot | Self::Policy(_) | Self::NotSetUp(_) => Usable::No,
        }
    }
}

/// The tools of one agent.
pub struct AgentTools<'a, 's> {
    startup: &'s Startup<'a>,
    policy: ToolPolicy<'a>,
    pub signal_facts: SignalFacts<'s>,
}

impl<'a, 's> AgentTools<'a, 's> {
    /// With no `agent`, only the global policy applies.
    pub fn new(startup: &'s Startup<'a>, agent: Option<&Agent<'a>>, signal_facts: SignalFacts<'s>) -> Self {
        let evaluation = &startup.evaluation;
        let (settings, defaults) =
            (agent.map_or(&Value::Null, |agent| agent.settings), evaluation.selections.agents.defaults);
        let policy = ToolPolicy::new(evaluation.config, settings, defaults, evaluation.catalog.release());
        Self { startup, policy, signal_facts }
    }

    pub fn decide(&self, plugin: Plugin<'a>, tool: &'a ArchivedTool) -> ToolDecision<'a> {
        let evaluation = &self.startup.evaluation;
        if let Some(because) = evaluation.enablement(plugin).off_because().or_else(|| evaluation.unavailable(plugin)) {
            return ToolDecision::PluginOff(because);
        }
        if loses_memory_slot(self.startup, plugin) {
            return ToolDecision::OutsideMemorySlot;
        }
        if let Some(obstacle) = self.policy.obstacle(plugin, tool) {
            return ToolDecision::Policy(obstacle);
        }
        let Some(signals) = tool.signals.as_deref() else { return ToolDecision::Usable };
        match self.signal_facts.judge(plugin, signals) {
            Usable::Yes => ToolDecision::Usable,
            Usable::Unknown => ToolDecision::LoginUnknown(signals),
            Usable::No => ToolDecision::NotSetUp(signals),
        }
    }
}
