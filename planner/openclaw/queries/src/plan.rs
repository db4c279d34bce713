//! `plan`.

use plugplan_codes::{Error, Result};
use plugplan_openclaw_reader::config::{self, dotted};
use plugplan_openclaw_reader::manifest::CAPABILITIES;
use plugplan_openclaw_release::Field;
use plugplan_openclaw_rules::import::not_imported;
use plugplan_openclaw_rules::installs::{Install, InstallCause, installs};
use plugplan_openclaw_rules::trigger::{Entry, TriggerKind, TriggerOptions};
use plugplan_openclaw_settings::config_paths::{self, path_segments};
use plugplan_protocol::{Migration, PlanAnswer, PlanEntry, PlanRequest, PlannedInstall, Reason, Trigger};
use plugplan_text::text;

use super::boot;
use super::inquiry::Inquiry;
use crate::installation::Installation;

pub fn plan(installation: &Installation, request: &PlanRequest) -> Result<PlanAnswer> {
    let options = TriggerOptions {
        origin: request.origin,
        only_plugin_ids: request.only_plugin_ids.as_deref(),
        require_explicit_manifest_owner_trust: request.require_explicit_manifest_owner_trust,
        allow_restrictive_allowlist_bypass: request.allow_restrictive_allowlist_bypass,
    };
    let (kind, key) = match &request.trigger {
        Trigger::Startup => return Ok(startup(&Inquiry::new(installation), &options)),
        Trigger::ConfigPath { path } => {
            return Ok(config_path(
                &Inquiry::without_code(installation),
                path.as_deref().unwrap_or_default(),
                &options,
            ));
        }
        Trigger::Provider { provider } => (TriggerKind::Provider, provider),
        Trigger::Command { command } => (TriggerKind::Command, command),
        Trigger::Channel { channel } => (TriggerKind::Channel, channel),
        Trigger::Route { route } => (TriggerKind::Route, route),
        Trigger::AgentHarness { runtime } => (TriggerKind::AgentHarness, runtime),
        Trigger::Capability { capability } if CAPABILITIES.contains(&&*text::fold(capability)) => {
            (TriggerKind::Capability, capability)
        }
        Trigger::Capability { .. } => {
            return Err(Error::bad_request("a capability is provider, channel, tool or hook"));
        }
        other @ (Trigger::Context { .. } | Trigger::Event { .. }) => {
            return Err(Error::bad_request(format!("OpenClaw has no trigger `{}`", other.words().0)));
        }
    };
    let entries = |kind| installation.trigger_with(kind, key, options).map(plain_entry);
    let mut answer: PlanAnswer = entries(kind).collect();
    if matches!(kind, TriggerKind::Provider | TriggerKind::AgentHarness) {
        answer.fallbacks = Some(entries(TriggerKind::CliBackend).collect());
    }
    Ok(answer)
}

fn plain_entry(entry: Entry<'_>) -> PlanEntry {
    PlanEntry::new(entry.plugin.id(), entry.plugin.origin().label(), entry.reasons.iter().map(Reason::code).collect())
}

fn explained_entry<'a>(inquiry: &Inquiry<'a>, entry: Entry<'a>) -> PlanEntry {
    let Entry { plugin, reasons } = entry;
    let evidence = reasons.iter().map(|reason| inquiry.explainer.reason_cause(plugin, reason)).collect();
    PlanEntry { evidence, ..plain_entry(entry) }
}

fn startup_entry<'a>(inquiry: &Inquiry<'a>, entry: Entry<'a>) -> PlanEntry {
    let cause = not_imported(inquiry.startup(), entry.plugin);
    let cause = cause.map(|why| inquiry.explainer.not_imported_cause(entry.plugin, why));
    PlanEntry { imported: Some(cause.is_none()), cause, ..explained_entry(inquiry, entry) }
}

fn startup(inquiry: &Inquiry<'_>, options: &TriggerOptions<'_>) -> PlanAnswer {
    let entries = inquiry.startup().entries().filter(|entry| options.selects(entry.plugin));
    let mut answer: PlanAnswer = entries.map(|entry| startup_entry(inquiry, entry)).collect();
    answer.auto_enabled = Some(inquiry.evaluation().auto_edits.enabled_ids().into_iter().map(str::to_owned).collect());
    answer.boots = Some(inquiry.installation.boot_faults().is_empty());
    answer.unchecked = Some(boot::unchecked(inquiry));
    let migration = |migration: &config::Migration| Migration {
        from: dotted(&migration.from),
        to: migration.to.as_deref().map(dotted),
    };
    answer.migrations = Some(inquiry.installation.config.rewrites.migrations.iter().map(migration).collect());
    let install = |install: Install<'_>| PlannedInstall {
        plugin_id: install.id.to_owned(),
        package: install.package.to_owned(),
        variable: if let InstallCause::Variable(name) = install.cause { Some(name.to_owned()) } else { None },
        cause: inquiry.explainer.install_cause(&install),
    };
    let (updates, installs): (Vec<_>, Vec<_>) = installs(inquiry.startup()).into_iter().partition(Install::is_update);
    answer.installs = Some(installs.into_iter().map(install).collect());
    answer.updates = updates.into_iter().map(install).collect();
    answer.later_start = boot::later_start(inquiry);
    answer
}

/// The part of the startup plan that a config path at or below `path` starts.
fn config_path(inquiry: &Inquiry<'_>, path: &str, options: &TriggerOptions<'_>) -> PlanAnswer {
    let config = inquiry.evaluation().config;
    let concerns_path = |pattern: &str| {
        let mut pairs = path_segments(pattern).zip(path_segments(path));
        pairs.all(|(own, asked)| own == asked || own == "*" || asked == "*")
            && config_paths::find(config, pattern).is_some()
    };
    let is_wanted = |entry: &Entry<'_>| {
        entry.reasons.contains(Reason::ConfigPathHint)
            && options.selects(entry.plugin)
            && entry.plugin.values(Field::OnConfigPaths).any(concerns_path)
    };
    let entries = inquiry.startup().entries().filter(is_wanted);
    entries.map(|entry| explained_entry(inquiry, Entry { reasons: Reason::ConfigPathHint.into(), ..entry })).collect()
}

/// The startup plan, less what the loader passes over.
pub fn imported_at_startup<'a>(inquiry: &Inquiry<'a>) -> Vec<&'a str> {
    let startup = inquiry.startup();
    let imported = startup.entries().filter(|entry| not_imported(startup, entry.plugin).is_none());
    imported.map(|entry| entry.plugin.id()).collect()
}
