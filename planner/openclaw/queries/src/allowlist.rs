//! `allowlist`: the smallest `plugins.allow` that keeps all that the config uses or enables, found by planning.

use std::collections::{BTreeMap, BTreeSet};

use enumset::EnumSet;
use plugplan_codes::{Code, Error, Result};
use plugplan_openclaw_reader::{Plugin, PluginNo};
use plugplan_openclaw_release::Field;
use plugplan_openclaw_rules::evaluation::Access;
use plugplan_openclaw_rules::events::has_events;
use plugplan_openclaw_rules::wanted::{wanted, wanted_by};
use plugplan_options::ConfigEdit;
use plugplan_protocol::{AllowlistAnswer, AllowlistRequest, Cause, DiffAnswer, Kept, Reasons, State};
use plugplan_text::text;

use super::inquiry::Inquiry;
use super::{boot, diff, outcome, uses};
use crate::installation::Installation;

/// Makes a list restrictive while it names no plugin.
const NO_PLUGIN: &str = "none";
/// Each trial is a plan, so a longer list is not tried for single names that it could do without.
const MAX_TRIALS: usize = 64;

/// What one config does with a plugin.
#[derive(Clone, Copy)]
struct PluginStatus {
    state: State,
    reasons: Reasons,
    access: EnumSet<Access>,
}

impl PluginStatus {
    fn of<'a>(inquiry: &Inquiry<'a>, number: PluginNo) -> Self {
        let plugin = inquiry.catalog.plugin(number);
        let mut relevant = EnumSet::only(Access::Enabled);
        if has_events(plugin, inquiry.catalog.release()) {
            relevant |= Access::Available | Access::Admitted;
        }
        let access = inquiry.installation.access[number as usize] & relevant;
        Self { state: inquiry.state(plugin), reasons: inquiry.startup().reasons(plugin), access }
    }

    fn is_as_good_as(self, other: Self) -> bool {
        self.state <= other.state
            && other.reasons.iter().all(|reason| self.reasons.contains(reason))
            && self.access.is_superset(other.access)
    }
}

pub fn allowlist(installation: &Installation, request: &AllowlistRequest) -> Result<AllowlistAnswer> {
    let today = Inquiry::without_code(installation);
    let needed = needed(&today, &request.keep)?;
    let statuses: Vec<_> = needed.keys().map(|number| (*number, PluginStatus::of(&today, *number))).collect();
    let harmed = |allowed: &BTreeSet<PluginNo>| -> Result<BTreeSet<PluginNo>> {
        let trial = with_allowlist(installation, &names(installation, allowed))?;
        let trial = Inquiry::without_code(&trial);
        let worse_off = statuses.iter().filter(|(number, now)| !PluginStatus::of(&trial, *number).is_as_good_as(*now));
        Ok(worse_off.map(|(number, _)| *number).collect())
    };
    // Auto-enable adds to a restrictive list by itself, so only the plugins that come to harm are named.
    let mut allowed = BTreeSet::new();
    let mut unkept = harmed(&allowed)?;
    while !unkept.is_subset(&allowed) {
        allowed.extend(unkept);
        unkept = harmed(&allowed)?;
    }
    if allowed.len() <= MAX_TRIALS {
        for plugin in allowed.clone() {
            allowed.remove(&plugin);
            if unkept.contains(&plugin) || harmed(&allowed)? != unkept {
                allowed.insert(plugin);
            }
        }
    }
    if allowed.is_empty() {
        allowed.extend(needed.keys().next());
        unkept = harmed(&allowed)?;
    }

    let allow = names(installation, &allowed);
    let restricted = with_allowlist(installation, &allow)?;
    let after = Inquiry::without_code(&restricted);
    let mut diff = DiffAnswer::between(&outcome::outcome(&today), &outcome::outcome(&after));
    diff::place_causes(&restricted, &mut diff);
    diff.losses = uses::new_losses(&today, &after);
    diff.boot_faults = boot::new_faults(installation, &restricted);
    let kept = |(plugin, cause): (PluginNo, Cause)| Kept {
        plugin_id: installation.catalog.plugin(plugin).id().to_owned(),
        cause,
        holds: !unkept.contains(&plugin),
    };
    Ok(AllowlistAnswer {
        allow,
        kept: needed.into_iter().map(kept).collect(),
        proved: unkept.is_empty() && diff.boot_faults.is_empty(),
        starts_before: today.startup().entries().count(),
        starts_after: after.startup().entries().count(),
        diff,
    })
}

fn names(installation: &Installation, plugins: &BTreeSet<PluginNo>) -> Vec<String> {
    if plugins.is_empty() {
        return vec![NO_PLUGIN.to_owned()];
    }
    plugins.iter().map(|plugin| installation.catalog.plugin(*plugin).id().to_owned()).collect()
}

/// The allowlist moves no folder, so the plugins keep their numbers.
fn with_allowlist(installation: &Installation, names: &[String]) -> Result<Installation> {
    let mut config = installation.config.clone();
    ConfigEdit::set(["plugins", "allow"], names.into()).apply(&mut config.value)?;
    installation.what_if(config, None)
}

/// The plugins that are on today and that the config uses or enables, each with the first such cause.
fn needed<'a>(inquiry: &Inquiry<'a>, keep: &[String]) -> Result<BTreeMap<PluginNo, Cause>> {
    let (catalog, explainer) = (inquiry.catalog, &inquiry.explainer);
    let mut needed = BTreeMap::new();
    let mut need = |plugin: Plugin<'a>, cause: &dyn Fn() -> Cause| {
        if inquiry.state(plugin) != State::Disabled {
            needed.entry(plugin.number).or_insert_with(cause);
        }
    };
    for (plugin, wanted_for) in wanted(&explainer.tracer) {
        need(plugin, &|| explainer.wanted_cause(plugin, wanted_for));
    }
    for (plugin, provider) in providers_with_login(inquiry)? {
        need(plugin, &|| {
            Cause::new(Code::HasLogin, format!("there is a login or an API key for its provider `{provider}`"))
        });
    }
    for id in keep {
        let Some(plugin) =
            catalog.with_folded_id(&text::fold(id)).filter(|plugin| inquiry.state(*plugin) != State::Disabled)
        else {
            let error =
                Error::new(Code::UnknownPlugin, format!("`{id}` cannot be kept: no enabled plugin has this id"));
            return Err(error.with_help("`plugplan why` with the same name says more"));
        };
        need(plugin, &|| Cause::new(Code::Kept, "it is kept by request"));
    }
    add_requirements(inquiry, &mut needed);
    Ok(needed)
}

/// A user can switch to any provider for which some agent has a login, though the config does not name it.
fn providers_with_login<'a>(inquiry: &Inquiry<'a>) -> Result<Vec<(Plugin<'a>, &'a str)>> {
    let mut logins = Vec::new();
    for agent in &inquiry.evaluation().selections.agents.all {
        logins
            .extend(inquiry.installation.logins(Some(agent))?.iter().map(|provider| text::fold(provider).into_owned()));
    }
    let facts = inquiry.installation.signal_facts(&logins);
    let with_login = |plugin: Plugin<'a>| {
        let lists = [Field::Providers, Field::SetupProviders, Field::ProviderAliases, Field::CliBackends];
        let mut providers = lists.into_iter().flat_map(|field| plugin.values(field));
        Some((plugin, providers.find(|provider| facts.has_login(plugin, provider))?))
    };
    Ok(inquiry.catalog.plugins().filter_map(with_login).collect())
}

fn add_requirements(inquiry: &Inquiry<'_>, needed: &mut BTreeMap<PluginNo, Cause>) {
    let catalog = inquiry.catalog;
    let mut pending: Vec<_> = needed.keys().map(|plugin| catalog.plugin(*plugin)).collect();
    while let Some(plugin) = pending.pop() {
        for (other, wanted_for) in wanted_by(&inquiry.explainer.tracer, plugin) {
            if inquiry.state(other) != State::Disabled && !needed.contains_key(&other.number) {
                needed.insert(other.number, inquiry.explainer.wanted_cause(other, wanted_for));
                pending.push(other);
            }
        }
    }
}
