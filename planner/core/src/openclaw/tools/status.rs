//! Whether a declared tool reaches an agent, and what stops it if not.

use std::sync::Arc;

use plugplan_registry::openclaw::Plugin;
use plugplan_registry::openclaw::manifest::{ArchivedSignals, ArchivedTool, TOOL_PROFILES};
use plugplan_registry::text;

use super::names::{glob_matches, policy_name};
use super::policy::{ToolBlock, ToolPolicy};
use super::signals::Evidence;
use crate::openclaw::Installation;
use crate::openclaw::explain::Explainer;
use crate::openclaw::policy::Verdict;
use crate::protocol::{Cause, Reason, ToolConflict, ToolStatus, ToolsAnswer, ToolsRequest, Usable};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(in crate::openclaw) enum ToolVerdict<'a> {
    Usable,
    PluginOff(Verdict),
    LosesMemorySlot,
    Policy(ToolBlock<'a>),
    /// No signal passes; `Unknown` if a login could still make one.
    NotSetUp(Usable, &'a ArchivedSignals),
}

impl ToolVerdict<'_> {
    pub fn usable(self) -> Usable {
        match self {
            Self::Usable => Usable::Yes,
            Self::NotSetUp(usable, _) => usable,
            _ => Usable::No,
        }
    }
}

pub(in crate::openclaw) struct ToolJudge<'a, 'e> {
    explainer: &'e Explainer<'a, 'e>,
    policy: ToolPolicy<'a>,
    logins: Arc<[String]>,
}

impl<'a, 'e> ToolJudge<'a, 'e> {
    /// `logins` replaces what the auth store says.
    pub fn new(explainer: &'e Explainer<'a, 'e>, agent: Option<&str>, logins: Option<&[String]>) -> Result<Self> {
        let roster = &explainer.evaluation.wanted.roster;
        let unknown = |name| {
            let known: Vec<_> = roster.agents.iter().map(|agent| &*agent.id).collect();
            Error::bad_request(format!("the config has no agent `{name}`"))
                .with_help(format!("its agents are {}", known.join(", ")))
        };
        let agent = agent
            .map_or(Ok(roster.default_agent()), |name| roster.named(name).map(Some).ok_or_else(|| unknown(name)))?;
        Ok(Self {
            explainer,
            policy: ToolPolicy::new(
                explainer.evaluation.config,
                agent.map_or(&serde_json::Value::Null, |agent| agent.settings),
                roster.defaults,
            ),
            logins: logins.map_or_else(|| explainer.installation.logins(agent), |given| Ok(given.into()))?,
        })
    }

    fn evidence(&self) -> Evidence<'_> {
        Evidence { installation: self.explainer.installation, logins: &self.logins }
    }

    pub fn verdict(&self, plugin: Plugin<'a>, tool: &'a ArchivedTool) -> ToolVerdict<'a> {
        let Explainer { evaluation, startup, .. } = self.explainer;
        let is_sidecar = || startup.decide(plugin).is_ok_and(|reasons| reasons.contains(Reason::MemoryDreamingSidecar));
        let verdict = evaluation.verdict(plugin);
        if let Some(off) = (!verdict.is_enabled()).then_some(verdict).or_else(|| evaluation.unavailable(plugin)) {
            return ToolVerdict::PluginOff(off);
        }
        if evaluation.loses_memory_slot(plugin) && !is_sidecar() {
            return ToolVerdict::LosesMemorySlot;
        }
        if let Some(block) = self.policy.block(plugin, tool) {
            return ToolVerdict::Policy(block);
        }
        match tool.signals.as_deref().map(|signals| (self.evidence().judge(plugin, signals), signals)) {
            None | Some((Usable::Yes, _)) => ToolVerdict::Usable,
            Some((usable, signals)) => ToolVerdict::NotSetUp(usable, signals),
        }
    }

    fn cause(&self, plugin: Plugin<'a>, verdict: ToolVerdict<'a>) -> Cause {
        let explainer = self.explainer;
        match verdict {
            ToolVerdict::Usable => {
                Cause::new("usable", "its plugin is enabled, the tool policy admits it, and no signal is missing")
            }
            ToolVerdict::PluginOff(verdict) => explainer.verdict_cause(plugin, verdict),
            ToolVerdict::LosesMemorySlot => explainer.memory_slot_cause(),
            ToolVerdict::Policy(ToolBlock::Profile { profile, .. }) => {
                let name = profile.as_str().unwrap_or_default();
                explainer.at_value(
                    "hidden-by-profile",
                    format!("the tool profile `{name}` does not include it"),
                    profile,
                )
            }
            ToolVerdict::Policy(ToolBlock::NotAllowed(list)) => {
                explainer.at_value("not-in-tool-allowlist", "the tool allowlist does not name it", list)
            }
            ToolVerdict::Policy(ToolBlock::Denied(item)) => {
                explainer.at_value("tool-denied", "the tool denylist matches it", item)
            }
            ToolVerdict::Policy(ToolBlock::NotRequested(_)) => Explainer::at_field(
                "optional-not-requested",
                "it is optional, and no tool allowlist asks for it",
                plugin,
                "toolMetadata",
            ),
            ToolVerdict::NotSetUp(usable, signals) => {
                let code = if usable == Usable::Unknown { "login-unknown" } else { "not-set-up" };
                Explainer::at_field(code, self.missing(plugin, signals), plugin, "toolMetadata")
            }
        }
    }

    /// What would satisfy a signal, by the names of keys and variables.
    fn missing(&self, plugin: Plugin<'a>, signals: &ArchivedSignals) -> String {
        let keys = signals.config.iter().map(|signal| {
            let under =
                [Some(signal.root_path.as_str()), signal.overlay_path.as_deref(), signal.overlay_map_path.as_deref()];
            let join = |keys: &[rkyv::string::ArchivedString], with| {
                keys.iter().map(|key| key.as_str()).collect::<Vec<_>>().join(with)
            };
            let mode = signal.mode.as_ref().map(|mode| format!("a fitting {}", mode.path.as_deref().unwrap_or("mode")));
            let needs = [join(&signal.required, " and "), join(&signal.required_any, " or "), mode.unwrap_or_default()];
            let needs: Vec<_> = needs.into_iter().filter(|need| !need.is_empty()).collect();
            format!("{} in {}", needs.join(" and "), under.into_iter().flatten().collect::<Vec<_>>().join("."))
        });
        let evidence = self.evidence();
        let logins = evidence.open_logins(signals).flat_map(|provider| {
            let variables = plugin.manifest().provider_variables(provider).map(|name| format!("${name}"));
            variables.chain([format!("a login to {provider}")])
        });
        match keys.chain(logins).collect::<Vec<_>>() {
            ways if ways.is_empty() => "its provider's base URL is not one that the manifest allows".to_owned(),
            ways => format!("it needs {}", ways.join(", or ")),
        }
    }

    pub fn status(&self, plugin: Plugin<'a>, tool: &'a ArchivedTool) -> ToolStatus {
        let verdict = self.verdict(plugin, tool);
        ToolStatus {
            name: tool.name.to_string(),
            plugin_id: plugin.id().to_owned(),
            signals_pass: tool.signals.as_ref().is_none_or(|signals| self.evidence().passes(plugin, signals)),
            usable: verdict.usable(),
            cause: self.cause(plugin, verdict),
            optional: tool.optional,
            replay_safe: tool.replay_safe,
            side_effecting: tool.side_effecting,
            profiles: (0..)
                .zip(TOOL_PROFILES)
                .filter(|(bit, _)| tool.profiles >> bit & 1 == 1)
                .map(|(_, name)| name)
                .collect(),
        }
    }
}

impl Installation {
    pub(in crate::openclaw) fn tools_answer(&self, request: &ToolsRequest) -> Result<ToolsAnswer> {
        self.explain(|explainer| {
            let judge = ToolJudge::new(explainer, request.agent.as_deref(), request.auth_providers.as_deref())?;
            let [allow, deny] = [&request.allow, &request.deny].map(|list| list.as_deref().unwrap_or_default());
            let is_asked_for = |names: [&str; 2]| {
                request.names.is_empty()
                    || request
                        .names
                        .iter()
                        .any(|asked| names.iter().any(|name| glob_matches(&text::fold(asked), &text::fold(name))))
            };
            let declared =
                self.plugins().flat_map(|plugin| plugin.manifest().tools.iter().map(move |tool| (plugin, tool)));
            let tools: Vec<_> = declared
                .filter(|(plugin, tool)| is_asked_for([plugin.id(), &tool.name]))
                .map(|(plugin, tool)| judge.status(plugin, tool))
                .collect();
            let plugin_ids =
                self.tool_plugins(allow, deny, &judge.logins).iter().map(|plugin| plugin.id().to_owned()).collect();
            Ok(ToolsAnswer { plugin_ids, conflicts: conflicts(&tools), tools })
        })
    }
}

fn conflicts(tools: &[ToolStatus]) -> Vec<ToolConflict> {
    let mut owners = std::collections::BTreeMap::<_, Vec<&str>>::new();
    for tool in tools.iter().filter(|tool| tool.usable != Usable::No) {
        let ids = owners.entry(policy_name(&tool.name)).or_default();
        ids.extend((ids.last() != Some(&&*tool.plugin_id)).then_some(&*tool.plugin_id));
    }
    let contested = owners.into_iter().filter(|(_, ids)| ids.len() > 1);
    contested
        .map(|(name, ids)| ToolConflict { name: name.into(), plugin_ids: ids.into_iter().map(str::to_owned).collect() })
        .collect()
}
