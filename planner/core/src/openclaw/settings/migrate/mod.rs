//! Rewrites a config's old keys in memory, as the gateway does when it starts.
//!
//! Most old keys simply move or go, and a release's tables list those. The rest are the [`Step`]s. Each edit is noted in
//! the config's `rewrites`, which lead back to what the user wrote.

mod agents;
mod models;
mod old_keys;
mod plugins;
mod rewrite;
mod tools;

use plugplan_registry::openclaw::release::tables::Step;
use plugplan_registry::openclaw::{Config, Site};

use super::validate::{Fault, is_hostname};
pub use old_keys::{has_old_plugin_keys, new_place};
use rewrite::Rewrite;

/// The few migrations that every read of the config makes, whether or not it is valid.
pub fn on_read(config: &mut Config, site: &Site) {
    let mut rewrite = Rewrite::new(config, site.release);
    let tables = rewrite.tables;
    for step in tables.steps.iter() {
        match step {
            Step::RosterOnRead => rewrite.read_agents(site),
            Step::ContextBudgetOnRead => rewrite.drop_context_budgets(),
            Step::InstallsDroppedOnRead => rewrite.drop_key("/plugins/installs"),
            Step::CopilotDiscoveryOnRead => rewrite.drop_copilot_discovery(),
            _ => {}
        }
    }
}

/// All the others, which the gateway tries only on a config that it refuses (`applyLegacyDoctorMigrations`). Returns the
/// faults that make it give up although the result may be valid.
pub fn repair(config: &mut Config, site: &Site) -> Vec<Fault> {
    let mut rewrite = Rewrite::new(config, site.release);
    let tables = rewrite.tables;
    let mut faults = Vec::from_iter(rewrite.lost_default_agent());
    // The steps after this one know only `agents.entries`.
    if tables.steps.contains(&Step::AgentList) {
        rewrite.key_agents(site);
    }
    for step in tables.steps.iter() {
        match step {
            Step::InstallRecords => faults.extend(rewrite.import_install_records()),
            Step::ProfileGrants => rewrite.widen_profiles(),
            Step::AgentRuntime => rewrite.move_agent_runtimes(),
            Step::ImplicitModel => rewrite.pin_implicit_model(),
            Step::CodexProvider => rewrite.merge_codex_providers(),
            Step::PluginIds => rewrite.replace_plugin_ids(),
            Step::ExecMode => rewrite.choose_exec_modes(),
            Step::MediaModels => rewrite.join_media_models(),
            Step::ToolNames => rewrite.rename_tools(),
            Step::AlsoAllow => rewrite.join_also_allow(),
            Step::EgressHosts => rewrite.drop_bad_egress_hosts(),
            Step::Ownership => rewrite.make_ownership_explicit(),
            _ => {}
        }
    }
    rewrite.move_old_keys();
    if tables.steps.contains(&Step::SystemAgent) {
        rewrite.choose_system_agent();
    }
    rewrite.rename_models();
    if tables.steps.contains(&Step::ModelAllowlist) {
        faults.extend(rewrite.copy_model_allowlist());
    }
    on_read(config, site);
    faults
}

/// Gives the config of a release that has `agents.list` the spelling of later ones, where a plan reads it, so that the
/// rules know one form. The gateway does no such thing, so none of this counts as a migration.
pub fn respell(config: &mut Config, site: &Site) {
    let mut rewrite = Rewrite::new(config, site.release);
    rewrite.key_agents(site);
    rewrite.choose_default(site);
    rewrite.join_media_models();
    let mut moves = vec![
        ("/messages/tts".to_owned(), "/tts".to_owned()),
        ("/agents/defaults/memorySearch".to_owned(), "/memory/search".to_owned()),
    ];
    for kind in ["image", "video", "music"] {
        moves.push((format!("/agents/defaults/{kind}GenerationModel"), format!("/agents/defaults/mediaModels/{kind}")));
    }
    for agent in rewrite.agents() {
        moves.push((format!("{agent}/memorySearch"), format!("{agent}/memory/search")));
    }
    for (from, to) in moves {
        if let Some(value) = rewrite.take(&from) {
            rewrite.put(&from, &to, value);
        }
    }
    config.rewrites.migrations.clear();
}

impl Rewrite<'_> {
    fn drop_bad_egress_hosts(&mut self) {
        for list in ["/secrets/egressProxy/allowedHosts", "/secrets/egressProxy/bypassHosts"] {
            self.retain(list, |host| host.as_str().is_some_and(is_hostname));
        }
    }
}
