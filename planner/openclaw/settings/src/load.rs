//! Takes a config through the gateway's first steps: read it, check it, and migrate it if the check fails.

use plugplan_openclaw_reader::config::Migration;
use plugplan_openclaw_reader::{Config, Site};
use plugplan_openclaw_release::Release;
use plugplan_openclaw_release::tables::Step;
use plugplan_text::json::Lenient;
use serde_json::Value;

use super::migrate;
use super::validate::{Fault, agent_faults, shape_faults};

/// What those steps make of a config, before any plugin is looked at.
#[derive(Debug, Clone)]
pub struct Admission {
    /// What is still wrong. The pointers are to the keys as they are written.
    pub faults: Vec<Fault>,
    pub repair: Repair,
    /// Only a plugin's schema refused the config, so releases differ on whether it is repaired.
    pub is_repair_for_plugins: bool,
    /// A start stores `compat` discovery for this config, unless a mode is stored already.
    pub asks_for_compat_discovery: bool,
}

/// Whether the gateway migrates the config's old keys.
#[derive(Debug, Clone)]
pub enum Repair {
    /// It leaves a config that passes as it is, old keys and all.
    NotTried,
    Made,
    /// It may not rewrite this config. These are the migrations that it would have made.
    Blocked(RepairBlocker, Vec<Migration>),
}

/// Why the gateway may not rewrite a config (`admitAutomaticConfigRepairSnapshot`, `resolveIsConfigReadOnly`).
#[derive(Debug, Clone, Copy)]
pub enum RepairBlocker {
    Include,
    /// This variable says that the config is read-only.
    Variable(&'static str),
    /// It chooses whether to migrate before it asks the plugins, and only they refuse this config.
    OnlyPluginsRefuse,
}

impl RepairBlocker {
    pub fn lets_doctor_write(self) -> bool {
        matches!(self, Self::OnlyPluginsRefuse)
    }
}

/// Migrates `config` as far as the core's own checks make the gateway do.
pub fn admit(config: &mut Config, site: &Site) -> Admission {
    let asks_for_compat_discovery = asks_for_compat_discovery(&config.value, site.release);
    migrate::on_read(config, site);
    let mut admission = Admission {
        faults: core_faults(config, site),
        repair: Repair::NotTried,
        is_repair_for_plugins: false,
        asks_for_compat_discovery,
    };
    if !admission.faults.is_empty() {
        admission.repair(config, site);
    }
    admission
}

impl Admission {
    pub fn was_repaired(&self) -> bool {
        matches!(self.repair, Repair::Made)
    }

    /// Whether old keys might be what a plugin's schema refuses. This is cheap, and that check is not.
    pub fn may_have_old_plugin_keys(&self, config: &Config, release: &Release) -> bool {
        matches!(self.repair, Repair::NotTried) && migrate::has_old_plugin_keys(&config.value, release.tables)
    }

    /// What the gateway does with a config that it has refused.
    pub fn repair(&mut self, config: &mut Config, site: &Site) {
        if !site.release.quirks.repairs_at_start {
            return;
        }
        let made_on_read = config.rewrites.migrations.len();
        self.is_repair_for_plugins = self.faults.is_empty();
        let is_too_late = self.is_repair_for_plugins && !site.release.quirks.repairs_plugin_faults;
        if let Some(blocker) = blocker(config).or(is_too_late.then_some(RepairBlocker::OnlyPluginsRefuse)) {
            let mut migrated = config.clone();
            migrate::repair(&mut migrated, site);
            self.repair = Repair::Blocked(blocker, migrated.rewrites.migrations.split_off(made_on_read));
            return;
        }
        let obstacles = as_written(migrate::repair(config, site), config);
        self.faults = core_faults(config, site);
        // Where there is nothing to migrate, nothing is in the way of it.
        if config.rewrites.migrations.len() > made_on_read {
            self.faults.extend(obstacles);
        }
        self.repair = Repair::Made;
    }
}

/// The old key says so, or the config has an allowlist from before that key.
fn asks_for_compat_discovery(config: &Value, release: &Release) -> bool {
    let plugins = &config["plugins"];
    let has_old_allowlist = || {
        !plugins["allow"].items().is_empty()
            && Release::predates_strict_allowlist(config["meta"]["lastTouchedVersion"].as_str())
    };
    release.quirks.repairs_at_start
        && plugins["bundledDiscovery"].as_str().map_or_else(has_old_allowlist, |mode| mode == "compat")
}

/// Why OpenClaw may not rewrite this config, if it may not.
pub fn blocker(config: &Config) -> Option<RepairBlocker> {
    if config.documents.len() > 1 {
        return Some(RepairBlocker::Include);
    }
    read_only_variable(config).map(RepairBlocker::Variable)
}

/// The variable which says that something else manages the config.
pub fn read_only_variable(config: &Config) -> Option<&'static str> {
    ["OPENCLAW_NIX_MODE", "OPENCLAW_CONFIG_READONLY"].into_iter().find(|name| config.environment.get(name) == Some("1"))
}

/// `validateConfigObjectRaw`. The config of an early release is respelt on the way, once its own shape is checked.
fn core_faults(config: &mut Config, site: &Site) -> Vec<Fault> {
    let tables = site.release.tables;
    let mut faults = as_written(shape_faults(&config.value, "", &tables.shapes.config, tables), config);
    if !tables.has_step(Step::RosterOnRead) {
        migrate::respell(config, site);
    }
    // With a wrong shape, agents may only seem to be missing.
    if faults.iter().all(|fault| !fault.pointer.starts_with("/agents")) {
        faults.extend(as_written(agent_faults(config, site, tables), config));
    }
    faults
}

/// Points faults of the migrated config at the keys as they are written.
pub fn as_written(mut faults: Vec<Fault>, config: &Config) -> Vec<Fault> {
    for fault in &mut faults {
        fault.pointer = config.rewrites.written(&fault.pointer);
    }
    faults
}
