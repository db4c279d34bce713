//! The gateway's last start, as its log tells it, and what has changed since.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use plugplan_codes::{Code, Diagnostic, Error, Result};
use plugplan_openclaw_explain::last_start as words;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_reader::log::{Ending, FaultKind, LoggedFault, LoggedStart, Subject};
use plugplan_openclaw_release::Field;
use plugplan_protocol::{LastStart, StartOutcome};
use plugplan_text::{paths, text};

use super::secret_values::LogRedactor;
use crate::installation::Installation;

fn subject(installation: &Installation) -> Subject<'_> {
    let Installation { site, config, catalog, options, .. } = installation;
    Subject { site, config, catalog, options }
}

pub fn logged(installation: &Installation) -> Result<Option<LoggedStart>> {
    subject(installation).last_start()
}

/// For a log that the caller has read, which must list all that was imported.
pub fn in_text(installation: &Installation, log: &str) -> Result<LastStart> {
    let Some(start) = subject(installation).last_start_in(log) else {
        return Err(Error::new(Code::BootLogUnreadable, "the log has no whole `listening (N plugins: …)` line")
            .with_help("the gateway prints it once it is up, so the gateway may have failed to start"));
    };
    if let Ending::Listening { count, ids, .. } = &start.ending
        && *count != ids.len()
    {
        let message = format!("the `listening` line counts {count} plugins, and names {}", ids.len());
        return Err(Error::new(Code::BootLogUnreadable, message).with_help("something may have shortened the line"));
    }
    Ok(with_all_faults(installation, &start))
}

/// With only the faults of one plugin, and of the whole start.
pub fn about(mut start: LastStart, plugin_id: Option<&str>) -> LastStart {
    let concerns_it = |fault: &Diagnostic| plugin_id.is_some() && fault.plugin_id.as_deref() == plugin_id;
    start.faults.retain(|fault| fault.code == Code::StartFailed || concerns_it(fault));
    start
}

/// With the faults that the next start may have too.
pub fn explained(installation: &Installation, start: &LoggedStart) -> LastStart {
    let mut explained = with_all_faults(installation, start);
    // The files show what is wrong with a config now.
    if let Some(failed) = &start.failed
        && failed.blames_config
        && Changes::since(failed.time, installation).may_have_fixed(None)
    {
        explained.faults.retain(|fault| fault.code != Code::StartFailed);
    }
    explained
}

fn with_all_faults(installation: &Installation, start: &LoggedStart) -> LastStart {
    let (outcome, imported, seconds) = match &start.ending {
        Ending::Listening { ids, seconds, .. } => (StartOutcome::Listening, ids.clone(), *seconds),
        Ending::Failed(_) => (StartOutcome::Failed, Vec::new(), None),
        Ending::None => (StartOutcome::Unfinished, Vec::new(), None),
    };
    let changes = Changes::since(start.time, installation);
    LastStart {
        log: paths::text(&start.log),
        time: start.time.map(|time| format!("{time:.0}")),
        outcome,
        seconds,
        faults: faults(installation, start, &changes),
        imported,
        changed_since: changes.files.iter().chain(&changes.plugin_folders).map(|path| paths::text(path)).collect(),
    }
}

/// What has changed since some moment.
#[derive(Default)]
struct Changes<'a> {
    /// Of the config, the variables and the service.
    files: Vec<&'a Path>,
    plugin_folders: Vec<&'a Path>,
}

impl<'a> Changes<'a> {
    fn since(time: Option<Timestamp>, installation: &'a Installation) -> Self {
        let Some(Ok(moment)) = time.map(|time| Duration::try_from(time.as_duration())) else { return Self::default() };
        let Installation { config, site, files: disk, .. } = installation;
        let mut files = Vec::new();
        let of_gateway = site.inputs.iter().filter(|file| site.learnt_file.as_ref() != Some(file));
        for file in config.documents.iter().map(|document| &document.path).chain(of_gateway) {
            if disk.stat(file).is_ok_and(|meta| meta.modified > moment) && !files.contains(&file.as_path()) {
                files.push(file.as_path());
            }
        }
        // Resolving an import also looks at the folders above the plugin, and those change for other reasons.
        let has_new_code = |plugin: Plugin<'_>| {
            let Some(stamps) = installation.code().stamps(plugin) else { return false };
            let is_new = |path: &Path| disk.stat(path).is_ok_and(|meta| meta.changed > moment);
            stamps.last_change() > moment && stamps.paths().any(|path| path.starts_with(plugin.root()) && is_new(&path))
        };
        let installed = installation.plugins().filter(|plugin| !plugin.is_bundled());
        let changed = installed.filter(|plugin| plugin.stamps().last_change() > moment || has_new_code(*plugin));
        Self { files, plugin_folders: changed.map(Plugin::root).collect() }
    }

    /// Whether the fault of that plugin, or of the whole start, may be gone by now.
    fn may_have_fixed(&self, plugin: Option<Plugin<'_>>) -> bool {
        let mut folders = self.plugin_folders.iter();
        !self.files.is_empty() || folders.any(|folder| plugin.is_none_or(|plugin| plugin.root() == *folder))
    }
}

fn faults(installation: &Installation, start: &LoggedStart, changes: &Changes<'_>) -> Vec<Diagnostic> {
    if start.faults.is_empty() && start.failed.is_none() {
        return Vec::new();
    }
    let plugins = Vec::from_iter(start.faults.iter().filter_map(|fault| plugin_of(installation, fault)));
    let redactor = LogRedactor::new(installation, &plugins);
    let mut findings = Vec::new();
    if let Some(failed) = &start.failed {
        let error = failed.error.as_deref().map(|error| redactor.hide(error));
        let finding = words::failed_starts(start, failed.count, error.as_deref());
        let may_be_fixed = Changes::since(failed.time, installation).may_have_fixed(None);
        findings.push(if may_be_fixed { words::after_a_change(finding) } else { finding });
    }
    for fault in &start.faults {
        let plugin = plugin_of(installation, fault);
        if plugin.is_none() && !matches!(fault.kind, FaultKind::Secret | FaultKind::CrashLoop) {
            continue;
        }
        let id = plugin.map(Plugin::id);
        let mut finding = words::fault(fault.kind, id.unwrap_or_default(), &start.log, &redactor.hide(&fault.message));
        finding.plugin_id = id.map(str::to_owned);
        findings.push(if changes.may_have_fixed(plugin) { words::after_a_change(finding) } else { finding });
    }
    findings
}

/// `None` where the line is about no plugin, or about one that is gone.
fn plugin_of<'a>(installation: &'a Installation, fault: &LoggedFault) -> Option<Plugin<'a>> {
    let (catalog, owner) = (&installation.catalog, text::fold(fault.owner.as_deref()?));
    match fault.kind {
        FaultKind::Channel | FaultKind::Secret => catalog.declaring(Field::Channels, &owner).next(),
        _ => catalog.with_folded_id(&owner),
    }
}
