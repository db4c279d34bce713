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

pub use old_keys::{has_old_plugin_keys, new_place};
use plugplan_openclaw_reader::{Config, Site};
use plugplan_openclaw_release::tables::Step;
use rewrite::Rewrite;

use super::validate::{Fault, is_hostname};

/// When a step is made. A repair has all but the first, with the table's old keys in their middle.
#[derive(PartialEq)]
enum Phase {
    EveryRead,
    /// The steps after these know only `agents.entries`.
    First,
    BeforeOldKeys,
    AfterOldKeys,
    Last,
}

impl Rewrite<'_> {
    /// Makes the release's steps of that phase. Returns the faults for which the gateway gives up.
    fn make_steps(&mut self, phase: Phase, site: &Site) -> Vec<Fault> {
        use Phase::*;
        let mut faults = Vec::new();
        for step in self.tables.steps() {
            let (own_phase, make): (_, fn(&mut Self, &Site, &mut Vec<Fault>)) = match step {
                Step::RosterOnRead => (EveryRead, |it, site, _| it.read_agents(site)),
                Step::ContextBudgetOnRead => (EveryRead, |it, _, _| it.drop_context_budgets()),
                Step::InstallsDroppedOnRead => (EveryRead, |it, _, _| it.drop_key("/plugins/installs")),
                Step::CopilotDiscoveryOnRead => (EveryRead, |it, _, _| it.drop_copilot_discovery()),
                Step::AgentList => (First, |it, site, _| it.key_agents(site)),
                Step::InstallRecords => (BeforeOldKeys, |it, _, faults| faults.extend(it.import_install_records())),
                Step::ProfileGrants => (BeforeOldKeys, |it, _, _| it.widen_profiles()),
                Step::AgentRuntime => (BeforeOldKeys, |it, _, _| it.move_agent_runtimes()),
                Step::ImplicitModel => (BeforeOldKeys, |it, _, _| it.pin_implicit_model()),
                Step::CodexProvider => (BeforeOldKeys, |it, _, _| it.merge_codex_providers()),
                Step::PluginIds => (BeforeOldKeys, |it, _, _| it.replace_plugin_ids()),
                Step::ExecMode => (BeforeOldKeys, |it, _, _| it.choose_exec_modes()),
                Step::MediaModels => (BeforeOldKeys, |it, _, _| it.join_media_models()),
                Step::ToolNames => (BeforeOldKeys, |it, _, _| it.rename_tools()),
                Step::AlsoAllow => (BeforeOldKeys, |it, _, _| it.join_also_allow()),
                Step::EgressHosts => (BeforeOldKeys, |it, _, _| it.drop_bad_egress_hosts()),
                Step::Ownership => (BeforeOldKeys, |it, _, _| it.make_ownership_explicit()),
                Step::SystemAgent => (AfterOldKeys, |it, _, _| it.choose_system_agent()),
                Step::ModelAllowlist => (Last, |it, _, faults| faults.extend(it.copy_model_allowlist())),
            };
            if own_phase == phase {
                make(self, site, &mut faults);
            }
        }
        faults
    }
}

/// The few migrations that every read of the config makes, whether or not it is valid.
pub fn on_read(config: &mut Config, site: &Site) {
    Rewrite::new(config, site.release).make_steps(Phase::EveryRead, site);
}

/// All the others, which the gateway tries only on a config that it refuses (`applyLegacyDoctorMigrations`). Returns the
/// faults that make it give up although the result may be valid.
pub fn repair(config: &mut Config, site: &Site) -> Vec<Fault> {
    let mut rewrite = Rewrite::new(config, site.release);
    let mut faults = Vec::from_iter(rewrite.lost_default_agent());
    faults.extend(rewrite.make_steps(Phase::First, site));
    faults.extend(rewrite.make_steps(Phase::BeforeOldKeys, site));
    rewrite.move_old_keys();
    faults.extend(rewrite.make_steps(Phase::AfterOldKeys, site));
    rewrite.rename_models();
    faults.extend(rewrite.make_steps(Phase::Last, site));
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
