//! The smallest `plugins.allow` that keeps all that the config uses or enables, found by planning.

use std::collections::{BTreeMap, BTreeSet};

use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::{Field, Plugin, PluginNo};
use plugplan_registry::text;
use serde_json::Value;

use super::Installation;
use super::auto_enable::is_session_catalog_opt_out;
use super::evaluation::Access;
use super::explain::Explainer;
use super::policy::View;
use crate::diff::edit::place;
use crate::planner::Hosted;
use crate::protocol::{AllowlistAnswer, AllowlistRequest, Cause, DiffAnswer, Kept, Reason, Reasons, State};
use crate::{Error, Result};

/// Whose model agents use where the config names none.
const DEFAULT_PROVIDER: &str = "openai";
/// Makes a list restrictive while it names no plugin.
const NO_PLUGIN: &str = "none";
/// Each trial is a plan, so a longer list is not tried for single names that it could do without.
const MAX_TRIALS: usize = 64;

/// How a plugin fares under one config.
#[derive(Clone, Copy)]
struct Lot {
    state: State,
    reasons: Reasons,
    access: Access,
}

impl Lot {
    fn is_as_good_as(self, other: Self) -> bool {
        self.state <= other.state
            && self.reasons.bits() & other.reasons.bits() == other.reasons.bits()
            && self.access.contains(other.access)
    }
}

impl Installation {
    pub(super) fn allowlist(&self, request: &AllowlistRequest) -> Result<AllowlistAnswer> {
        let needed = self.explain(|explainer| explainer.needed(&request.keep))?;
        let today = self.lots(needed.keys().copied());
        let harmed = |allowed: &BTreeSet<PluginNo>| -> Result<BTreeSet<PluginNo>> {
            let lots = self.with_allowlist(&self.names(allowed))?.lots(needed.keys().copied());
            let pairs = needed.keys().zip(lots.into_iter().zip(&today));
            Ok(pairs.filter(|(_, (then, now))| !then.is_as_good_as(**now)).map(|(plugin, _)| *plugin).collect())
        };
        // Auto-enable adds to a restrictive list by itself, so only the plugins that come to harm are named.
        let mut allowed = BTreeSet::new();
        let mut unkept = harmed(&allowed)?;
        while !unkept.is_subset(&allowed) {
            allowed.extend(unkept);
            unkept = harmed(&allowed)?;
        }
        for plugin in Some(allowed.clone()).filter(|all| all.len() <= MAX_TRIALS).unwrap_or_default() {
            allowed.remove(&plugin);
            if unkept.contains(&plugin) || harmed(&allowed)? != unkept {
                allowed.insert(plugin);
            }
        }
        if allowed.is_empty() {
            allowed.extend(needed.keys().next());
            unkept = harmed(&allowed)?;
        }

        let allow = self.names(&allowed);
        let after = self.with_allowlist(&allow)?;
        let mut diff = DiffAnswer::between(&self.outcome()?, &after.outcome()?);
        after.complete_diff(self, &mut diff);
        let kept = |(plugin, cause): (PluginNo, Cause)| Kept {
            plugin_id: self.catalog.plugin(plugin).id().to_owned(),
            cause,
            holds: !unkept.contains(&plugin),
        };
        Ok(AllowlistAnswer {
            allow,
            kept: needed.into_iter().map(kept).collect(),
            proved: unkept.is_empty() && diff.boot_faults.is_empty(),
            starts_before: self.startup().entries.len(),
            starts_after: after.startup().entries.len(),
            diff,
        })
    }

    fn names(&self, plugins: &BTreeSet<PluginNo>) -> Vec<String> {
        let ids = plugins.iter().map(|plugin| self.catalog.plugin(*plugin).id());
        ids.chain(plugins.is_empty().then_some(NO_PLUGIN)).map(str::to_owned).collect()
    }

    /// The allowlist moves no folder, so the plugins keep their numbers.
    fn with_allowlist(&self, names: &[String]) -> Result<Self> {
        let mut config = self.config.clone();
        *place(&mut config.value, &["plugins", "allow"])? = names.into();
        self.what_if(config, None)
    }

    fn lots(&self, plugins: impl Iterator<Item = PluginNo>) -> Vec<Lot> {
        self.explain(|explainer| {
            let lot = |number: PluginNo| {
                let plugin = self.catalog.plugin(number);
                let for_events = Access::ENABLED | Access::AVAILABLE | Access::ADMITTED;
                let relevant = if explainer.events(plugin).is_empty() { Access::ENABLED } else { for_events };
                Lot {
                    state: explainer.state(plugin).0,
                    reasons: explainer.startup.decide(plugin).unwrap_or_default(),
                    access: self.access[number as usize] & relevant,
                }
            };
            plugins.map(lot).collect()
        })
    }
}

impl<'a> Explainer<'a, '_> {
    /// The plugins that are on today and that the config uses or enables, each with the first such cause.
    fn needed(&self, keep: &[String]) -> Result<BTreeMap<PluginNo, Cause>> {
        let (catalog, policy) = (self.evaluation.catalog, &self.evaluation.policy);
        let mut needed = BTreeMap::new();
        let mut need = |plugin: Plugin<'a>, cause: &dyn Fn() -> Cause| {
            if self.state(plugin).0 != State::Disabled {
                needed.entry(plugin.number).or_insert_with(cause);
            }
        };
        for call in &self.startup.calls {
            let plugin = catalog.plugin(call.plugin);
            need(plugin, &|| self.evidence(plugin, call.reason));
        }
        for plugin in self.evaluation.edits.met.iter().filter_map(|demand| catalog.with_id(demand.id)) {
            need(plugin, &|| self.auto_enabled_by(plugin).next().unwrap_or_default());
        }
        for plugin in catalog.plugins() {
            let verdict = policy.verdict(plugin, policy.standing(View::Written, plugin));
            let mut entries = self.entries(plugin).filter(|entry| !is_session_catalog_opt_out(entry));
            if verdict.is_explicit() {
                need(plugin, &|| self.verdict_cause(plugin, verdict));
            } else if self.startup.reasons(plugin).contains(Reason::ManifestlessFile) {
                need(plugin, &|| self.evidence(plugin, Reason::ManifestlessFile));
            } else if let Some(entry) = entries.find(|entry| entry.value.members().next().is_some()) {
                need(plugin, &|| self.at_value("has-settings", "the config has settings for it", entry.value));
            }
        }
        for (name, at) in self.granted_tools() {
            let owners = catalog.declaring(Field::Tools, &name).chain(catalog.with_folded_id(&name));
            owners.for_each(|plugin| need(plugin, &|| self.at_value("tool-allowed", "a tool policy names it", at)));
        }
        if self.evaluation.wanted.roster.defaults["model"].is_null() {
            let cause = || Cause::new("default-provider", "the config names no default model, so OpenClaw uses this");
            catalog.declaring(Field::Providers, DEFAULT_PROVIDER).for_each(|plugin| need(plugin, &cause));
        }
        for id in keep {
            let plugin = catalog.with_folded_id(&text::fold(id));
            let plugin = plugin.filter(|plugin| self.state(*plugin).0 != State::Disabled).ok_or_else(|| {
                Error::new("unknown-plugin", format!("`{id}` cannot be kept: no enabled plugin has this id"))
                    .with_help("`plugplan why` with the same name says more")
            })?;
            need(plugin, &|| Cause::new("kept", "it is kept by request"));
        }
        self.add_requirements(&mut needed);
        Ok(needed)
    }

    /// The names in the `allow` and `alsoAllow` of every tool policy, in lower case.
    fn granted_tools(&self) -> impl Iterator<Item = (String, &'a Value)> {
        let agents = self.evaluation.wanted.roster.agents.iter().map(|agent| agent.settings);
        let policies = [self.evaluation.config].into_iter().chain(agents).map(|scope| &scope["tools"]);
        let names = policies.flat_map(|tools| ["allow", "alsoAllow"].map(|list| tools[list].items())).flatten();
        names.filter_map(|at| Some((text::fold(at.text()?).into_owned(), at)))
    }

    fn add_requirements(&self, needed: &mut BTreeMap<PluginNo, Cause>) {
        let catalog = self.evaluation.catalog;
        let mut pending: Vec<_> = needed.keys().map(|plugin| catalog.plugin(*plugin)).collect();
        while let Some(plugin) = pending.pop() {
            let required =
                plugin.values(Field::RequiresPlugins).filter_map(|id| catalog.with_folded_id(&text::fold(id)));
            for other in required.filter(|other| self.state(*other).0 != State::Disabled) {
                needed.entry(other.number).or_insert_with(|| {
                    pending.push(other);
                    Cause::new("dependency", format!("`{}` requires it", plugin.id()))
                });
            }
        }
    }
}
