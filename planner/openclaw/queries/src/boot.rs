//! The boot verdict: every fault for which the gateway would refuse to start.

use foldhash::HashSet;
use indexmap::IndexSet;
use plugplan_codes::{Code, Diagnostic};
use plugplan_openclaw_explain::{
    needed_install, unchecked_file, unchecked_rules, unknown_migration, unknown_plugin_repair, unknown_secret,
    unknown_variable, unseen_plugins,
};
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_reader::start_files::Effect;
use plugplan_openclaw_release::Fit;
use plugplan_openclaw_rules::boot::{self, SchemaCheck, UnknownName};
use plugplan_openclaw_rules::installs::installs;
use plugplan_openclaw_rules::startup::Startup;
use plugplan_openclaw_rules::variables::{UnknownVariable, unknown_variables};
use plugplan_openclaw_settings::load::as_written;
use plugplan_openclaw_settings::validate::{Fault, Problem, StartFaults, config_warnings, start_faults};
use plugplan_protocol::Unchecked;
use plugplan_text::json::Lenient;
use serde_json::Value;

use super::inquiry::Inquiry;
use crate::installation::Installation;
use crate::schemas::SchemaResult;

/// What the checks of the start find.
pub(crate) struct Verdict {
    faults: Vec<Diagnostic>,
    /// Settings that fail their schema, and that their plugin may migrate with code of its own.
    unsure_settings: Vec<Diagnostic>,
}

impl Installation {
    fn verdict(&self) -> &Verdict {
        self.verdict.get_or_init(|| {
            let inquiry = Inquiry::without_code(self);
            let found = faults(&inquiry, &boot::schema_checks(inquiry.evaluation()));
            let (unsure_settings, faults) = found.into_iter().partition(|fault| fault.code == Code::StartAtRisk);
            Verdict { faults, unsure_settings }
        })
    }

    /// The faults for which the gateway would refuse to start. Empty if it boots.
    pub fn boot_faults(&self) -> &[Diagnostic] {
        &self.verdict().faults
    }

    fn unsure_settings(&self) -> &[Diagnostic] {
        &self.verdict().unsure_settings
    }

    /// Whether `openclaw config validate` takes the config. The start has further checks.
    pub(crate) fn has_valid_config(&self) -> bool {
        self.admission.faults.is_empty()
            && !self.has_plugin_faults()
            && boot::broken_plugins(&self.evaluate()).is_empty()
    }

    /// What may hold plugins that are not seen here: the host, and positions in `plugins.load.paths`.
    fn unseen_plugins(&self) -> impl Iterator<Item = Option<usize>> {
        let lacks_host =
            self.site.host.is_none() && self.config.environment.filled("OPENCLAW_DISABLE_BUNDLED_PLUGINS").is_none();
        let load_paths = self.config.value["plugins"]["load"]["paths"].texts().enumerate();
        let elsewhere =
            load_paths.filter(|(_, path)| self.site.is_deployed && self.site.is_out_of_sight(path, &self.files));
        lacks_host.then_some(None).into_iter().chain(elsewhere.map(|(at, _)| Some(at)))
    }

    /// Whether a name that no plugin here has is sure to be unknown to the gateway.
    pub(crate) fn sees_all_plugins(&self) -> bool {
        self.unseen_plugins().next().is_none()
    }

    /// Any other release than that of the tables may know keys and choices which they lack.
    fn is_sure_of(&self, fault: &Fault) -> bool {
        self.site.has_exact_tables() || !matches!(fault.problem, Problem::UnknownKey(_) | Problem::NoSuchChoice { .. })
    }
}

/// The faults of `after` that `before` does not have. A schema is read only where its settings differ.
pub fn new_faults(before: &Installation, after: &Installation) -> Vec<Diagnostic> {
    fn key<'a>(check: &SchemaCheck<'a>) -> (&'a str, Option<&'a str>, &'a Value) {
        (check.plugin.id(), check.channel, check.settings)
    }
    let (before, after) = (Inquiry::without_code(before), Inquiry::without_code(after));
    let done: HashSet<_> = boot::schema_checks(before.evaluation()).iter().map(key).collect();
    let mut due = boot::schema_checks(after.evaluation());
    due.retain(|check| !done.contains(&key(check)));
    let mut found = faults(&after, &due);
    if !found.is_empty() {
        let known: HashSet<_> = faults(&before, &[]).into_iter().map(|fault| fault.message).collect();
        found.retain(|fault| !known.contains(&fault.message));
    }
    found
}

/// The faults, with no schema read but those of the plugin with that id.
pub fn faults_but_for_other_schemas(inquiry: &Inquiry<'_>, plugin_id: Option<&str>) -> Vec<Diagnostic> {
    let mut checks = boot::schema_checks(inquiry.evaluation());
    checks.retain(|check| Some(check.plugin.id()) == plugin_id);
    let mut found = faults(inquiry, &checks);
    found.retain(|fault| fault.code != Code::StartAtRisk);
    found
}

/// What may yet keep the gateway from starting, and what a start changes.
pub fn remarks(inquiry: &Inquiry<'_>) -> Vec<Diagnostic> {
    let (installation, explainer) = (inquiry.installation, &inquiry.explainer);
    let unsure = config_faults(inquiry).filter(|fault| !installation.is_sure_of(fault));
    let mut remarks: Vec<_> =
        unsure.map(|fault| explainer.unchecked_key(&fault, installation.site.release.version())).collect();
    if installation.site.known_command().is_none() {
        remarks.extend(faults_at_start(inquiry).logins.iter().map(|fault| explainer.missing_login(fault)));
    }
    remarks.extend(installation.replaced.iter().map(|replaced| explainer.config_replaced(replaced)));
    remarks.extend(installation.unsure_settings().iter().cloned());
    let config = &installation.config;
    if config.exists && config.value["gateway"]["mode"] != "local" && is_refused_for_mode(inquiry).is_none() {
        remarks.push(explainer.mode_not_local());
    }
    let others = installation.start_files().faults.iter().filter(|fault| fault.effect != Effect::Stops);
    remarks.extend(others.filter_map(|fault| explainer.file_finding(fault)));
    let warnings = config_warnings(&config.value, installation.site.release);
    remarks.extend(warnings.iter().map(|warning| explainer.config_warning(warning)));
    // An account that inherits its channel's fault would repeat it.
    remarks.dedup_by(|later, earlier| later.message == earlier.message);
    remarks.extend(installation.config.rewrites.migrations.iter().map(|migration| explainer.migration_note(migration)));
    remarks.extend(later_start(inquiry));
    remarks
}

/// What the verdict rests on and the files cannot tell. Each variable is named once.
pub fn unchecked(inquiry: &Inquiry<'_>) -> Vec<Unchecked> {
    let (Installation { config, site, .. }, evaluation) = (inquiry.installation, inquiry.evaluation());
    let StartFaults { unknown_login, unknown_secrets, .. } = faults_at_start(inquiry);
    let login = unknown_login.map(|name| UnknownVariable { pointer: "/gateway/auth".to_owned(), name });
    let mut seen = HashSet::default();
    let variables = login.into_iter().chain(unknown_variables(config, evaluation.process));
    let variables = variables.filter(|reference| seen.insert(reference.name));
    let mut unchecked = unchecked_rules(site, &config.value);
    unchecked.extend(inquiry.installation.unseen_plugins().map(unseen_plugins));
    if inquiry.installation.admission.is_repair_for_plugins && site.fit() == Fit::Learnt {
        unchecked.push(unknown_plugin_repair(site));
    }
    unchecked.extend(variables.map(|it| unknown_variable(&it, site.hidden_variables.as_ref())));
    unchecked.extend(unknown_secrets.iter().map(|pointer| unknown_secret(&config.rewrites.written(pointer))));
    if site.release.quirks.needs_its_installs {
        unchecked.extend(installs(inquiry.startup()).iter().map(needed_install));
    }
    unchecked.extend(inquiry.installation.unsure_settings().iter().map(unknown_migration));
    unchecked.extend(inquiry.installation.start_files().faults.iter().filter_map(unchecked_file));
    unchecked
}

/// Whether the service is refused for the config's mode. `None` where no service settles that.
fn is_refused_for_mode(inquiry: &Inquiry<'_>) -> Option<bool> {
    let Installation { site, config, .. } = inquiry.installation;
    Some(boot::lacks_local_mode(inquiry.evaluation(), site.known_command()?, config.exists))
}

/// A note, if the start after the next one enables or loads more plugins.
pub fn later_start(inquiry: &Inquiry<'_>) -> Option<Diagnostic> {
    let installation = inquiry.installation;
    if !installation.admission.asks_for_compat_discovery || inquiry.catalog.extras().state.has_discovery_mode {
        return None;
    }
    let later = Startup::new(installation.evaluate().with_compat_discovery());
    let next: HashSet<_> = inquiry.startup().entries().map(|entry| entry.plugin.number).collect();
    let started = later.entries().map(|entry| entry.plugin).filter(|plugin| !next.contains(&plugin.number));
    let is_freed =
        |plugin: &Plugin<'_>| !installation.is_enabled(*plugin) && later.evaluation.enablement(*plugin).is_on();
    let more: IndexSet<_> = started.chain(installation.plugins().filter(is_freed)).map(Plugin::id).collect();
    (!more.is_empty()).then(|| inquiry.explainer.later_start_note(&Vec::from_iter(more)))
}

fn faults(inquiry: &Inquiry<'_>, checks: &[SchemaCheck<'_>]) -> Vec<Diagnostic> {
    let (installation, explainer) = (inquiry.installation, &inquiry.explainer);
    let (site, host_version) = (&installation.site, installation.site.host_version());
    let mut faults = Vec::new();
    if site.host.is_some() && boot::is_config_too_new(inquiry.evaluation(), host_version) {
        faults.push(explainer.config_too_new(host_version));
    }
    let stopping = installation.start_files().faults.iter().filter(|fault| fault.effect == Effect::Stops);
    let (of_config, of_state): (Vec<_>, Vec<_>) = stopping.partition(|fault| fault.pointer.is_some());
    faults.extend(of_state.into_iter().filter_map(|fault| explainer.file_finding(fault)));
    for fault in config_faults(inquiry) {
        let old_keys = explainer.old_key_faults(&fault.pointer, &installation.admission.repair);
        if old_keys.is_empty() && installation.is_sure_of(&fault) {
            faults.push(explainer.config_fault(&fault));
        }
        faults.extend(old_keys);
    }
    faults.extend(plugin_faults(inquiry, checks));
    let broken = boot::broken_plugins(inquiry.evaluation());
    faults.extend(broken.into_iter().map(|broken| explainer.broken_plugin_fault(broken)));
    // A value is judged as it is written, which is wrong if the gateway has the variable in it.
    let unknown = unknown_variables(&installation.config, inquiry.evaluation().process);
    let unknown = HashSet::from_iter(unknown.iter().map(|reference| &reference.pointer));
    // These take the config's shape for granted.
    if installation
        .admission
        .faults
        .iter()
        .all(|fault| !installation.is_sure_of(fault) || unknown.contains(&fault.pointer))
    {
        let StartFaults { certain, of_flags, logins, .. } = faults_at_start(inquiry);
        faults.extend(as_written(certain, &installation.config).iter().map(|fault| explainer.config_fault(fault)));
        faults.extend(of_config.into_iter().filter_map(|fault| explainer.file_finding(fault)));
        if site.known_command().is_some() {
            faults.extend(logins.iter().map(|fault| explainer.service_needs_login(fault)));
        }
        if let Some(service) = &site.service {
            faults.extend(of_flags.iter().map(|(flag, problem)| explainer.flag_fault(service, flag, problem)));
        }
        if is_refused_for_mode(inquiry) == Some(true) {
            faults.push(explainer.service_needs_mode());
        }
    }
    faults.retain(|fault| fault.pointer.as_ref().is_none_or(|pointer| !unknown.contains(pointer)));
    let mut seen = HashSet::default();
    faults.retain(|fault| seen.insert((fault.path.clone(), fault.message.clone())));
    faults
}

/// What does not fit the tables, at the keys as they are written.
fn config_faults(inquiry: &Inquiry<'_>) -> impl Iterator<Item = Fault> {
    inquiry.installation.admission.faults.iter().cloned().chain(channel_faults(inquiry))
}

fn channel_faults(inquiry: &Inquiry<'_>) -> Vec<Fault> {
    as_written(boot::channel_faults(inquiry.evaluation()), &inquiry.installation.config)
}

fn faults_at_start(inquiry: &Inquiry<'_>) -> StartFaults {
    let (installation, evaluation) = (inquiry.installation, inquiry.evaluation());
    let declared = boot::secret_places(evaluation, |plugin| installation.secret_settings(plugin));
    start_faults(evaluation.config, evaluation.process, &installation.site, &declared)
}

fn plugin_faults(inquiry: &Inquiry<'_>, checks: &[SchemaCheck<'_>]) -> Vec<Diagnostic> {
    let (installation, explainer) = (inquiry.installation, &inquiry.explainer);
    let mut unknown = boot::unknown_names(inquiry.evaluation());
    unknown.retain(|name| matches!(name, UnknownName::Model(..)) || installation.sees_all_plugins());
    let mut faults: Vec<_> = unknown.into_iter().map(|unknown| explainer.unknown_name_fault(unknown)).collect();
    for (check, result) in checks.iter().zip(installation.run_schema_checks(checks)) {
        match &*result {
            SchemaResult::Passes => {}
            SchemaResult::Fails(fault, path, bytes) => {
                // The settings are judged again once their old keys are gone.
                let old_keys = explainer.old_key_faults(&check.settings_pointer(), &installation.admission.repair);
                if old_keys.is_empty() {
                    let may_migrate = installation.may_migrate_itself(check);
                    faults.extend(explainer.schema_faults(check, fault, (path, bytes), may_migrate));
                }
                faults.extend(old_keys);
            }
            SchemaResult::Unreadable(path, problem) => {
                faults.push(explainer.unreadable_schema_fault(check, path, problem))
            }
        }
    }
    faults
}
