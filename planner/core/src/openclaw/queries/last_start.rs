//! The gateway's last start, as its log tells it and as far as that concerns this installation.

use std::path::{Path, PathBuf};
use std::time::Duration;

use plugplan_registry::openclaw::log::{self, Ending, FaultKind, LoggedFault, LoggedStart};
use plugplan_registry::openclaw::{Field, Plugin};
use plugplan_registry::{paths, text};

use crate::openclaw::installation::Installation;
use crate::protocol::{LastStart, StartOutcome};
use crate::redact::Redactor;
use crate::{Code, Diagnostic, Error, Level, Result};

pub fn logged(installation: &Installation) -> Result<Option<(PathBuf, LoggedStart)>> {
    log::last_start(&installation.site, &installation.config, &installation.options)
}

/// For a log that the caller has read, which must list all that was imported.
pub fn in_text(installation: &Installation, log: &str) -> Result<LastStart> {
    let Some(start) = LoggedStart::last_in(log) else {
        return Err(Error::new(Code::BootLogUnreadable, "the log has no whole `listening (N plugins: …)` line")
            .with_help("the gateway prints it once it is up, so the gateway may have failed to start"));
    };
    if let Ending::Listening { count, ids, .. } = &start.ending
        && *count != ids.len()
    {
        let message = format!("the `listening` line counts {count} plugins, and names {}", ids.len());
        return Err(Error::new(Code::BootLogUnreadable, message).with_help("something may have shortened the line"));
    }
    Ok(explained(installation, Path::new(""), &start))
}

/// With only the faults of one plugin, and of the whole start.
pub fn about(mut start: LastStart, plugin_id: Option<&str>) -> LastStart {
    let concerns_it = |fault: &Diagnostic| plugin_id.is_some() && fault.plugin_id.as_deref() == plugin_id;
    start.faults.retain(|fault| fault.code == Code::StartFailed || concerns_it(fault));
    start
}

pub fn explained(installation: &Installation, log: &Path, start: &LoggedStart) -> LastStart {
    let time = start.ended.or(start.began);
    let (outcome, imported, seconds) = match &start.ending {
        Ending::Listening { ids, seconds, .. } => (StartOutcome::Listening, ids.clone(), *seconds),
        Ending::Failed(_) => (StartOutcome::Failed, Vec::new(), None),
        Ending::None => (StartOutcome::Unfinished, Vec::new(), None),
    };
    let since_epoch = time.and_then(|time| Duration::try_from(time.as_duration()).ok());
    let changes = since_epoch.map(|moment| Changes::since(moment, installation)).unwrap_or_default();
    LastStart {
        log: paths::text(log),
        time: time.map(|time| format!("{time:.0}")),
        outcome,
        seconds,
        faults: faults(installation, log, start, &changes),
        imported,
        changed_since: changes
            .config_files
            .iter()
            .chain(&changes.plugin_folders)
            .map(|path| paths::text(path))
            .collect(),
    }
}

/// What has changed since some moment.
#[derive(Default)]
struct Changes<'a> {
    config_files: Vec<&'a Path>,
    plugin_folders: Vec<&'a Path>,
}

impl<'a> Changes<'a> {
    fn since(moment: Duration, installation: &'a Installation) -> Self {
        let is_newer = |path: &&Path| installation.files.stat(path).is_ok_and(|meta| meta.modified > moment);
        let files = installation.config.documents.iter().map(|document| document.path.as_path());
        let plugins =
            installation.plugins().filter(|plugin| !plugin.is_bundled() && plugin.stamps().last_change() > moment);
        Self { config_files: files.filter(is_newer).collect(), plugin_folders: plugins.map(Plugin::root).collect() }
    }

    /// Whether the fault of that plugin, or of the whole start, may be gone by now.
    fn may_have_mended(&self, plugin: Option<Plugin<'_>>) -> bool {
        let mut folders = self.plugin_folders.iter();
        !self.config_files.is_empty() || folders.any(|folder| plugin.is_none_or(|plugin| plugin.root() == *folder))
    }
}

fn faults(installation: &Installation, log: &Path, start: &LoggedStart, changes: &Changes<'_>) -> Vec<Diagnostic> {
    if start.faults.is_empty() && !matches!(start.ending, Ending::Failed(_)) {
        return Vec::new();
    }
    let config = &installation.config;
    // A variable that names a folder is no secret, and most errors have a path in them.
    let variables = config.variable_values().filter(|value| installation.files.stat(Path::new(value)).is_err());
    let redactor = Redactor::new(&config.value, &config.environment, variables);
    let finding = |code, plugin: Option<Plugin<'_>>, what: &str, logged: &str, help: &str| {
        let finding = Diagnostic::new(code, log, format!("at the last start, {what}: {}", redactor.hide(logged)));
        let finding = Diagnostic { plugin_id: plugin.map(|plugin| plugin.id().to_owned()), ..finding };
        if !changes.may_have_mended(plugin) {
            return finding.with_help(help);
        }
        finding
            .with_level(Level::Warning)
            .with_help("the files have changed since; restart the gateway to see if that mends it")
    };
    let mut findings = Vec::new();
    if let Ending::Failed(error) = &start.ending {
        findings.push(finding(Code::StartFailed, None, "the gateway gave up", error, "the log has the whole error"));
    }
    for fault in &start.faults {
        let plugin = plugin_of(installation, fault);
        if plugin.is_some() || fault.kind == FaultKind::Secret {
            let (code, what, help) = words(fault.kind, plugin.map_or("", Plugin::id));
            findings.push(finding(code, plugin, &what, &fault.message, &help));
        }
    }
    findings
}

/// `None` where the line is about a plugin that is gone, or about another copy of it.
fn plugin_of<'a>(installation: &'a Installation, fault: &LoggedFault) -> Option<Plugin<'a>> {
    let (catalog, owner) = (&installation.catalog, text::fold(fault.owner.as_deref()?));
    if matches!(fault.kind, FaultKind::Channel | FaultKind::Secret) {
        return catalog.declaring(Field::Channels, &owner).next();
    }
    let plugin = catalog.with_folded_id(&owner)?;
    // A log that the user names may come from a container, whose paths differ.
    let is_own = |path: &str| {
        [plugin.root(), Path::new(plugin.folder().path.as_str())].iter().any(|root| Path::new(path).starts_with(root))
    };
    let is_another_copy = |path: &str| !is_own(path) && installation.files.stat(Path::new(path)).is_ok();
    (!fault.source.as_deref().is_some_and(is_another_copy)).then_some(plugin)
}

fn words(kind: FaultKind, id: &str) -> (Code, String, String) {
    let update = || format!("update or install `{id}` again, or show this to its author");
    match kind {
        FaultKind::Load => (Code::LoadFailed, format!("`{id}` failed to load"), update()),
        FaultKind::Refusal => (Code::RegistrationRefused, format!("OpenClaw refused part of `{id}`"), update()),
        FaultKind::Service => {
            (Code::ServiceFailed, format!("a service of `{id}` failed"), "check the plugin's settings".into())
        }
        FaultKind::Channel => {
            (Code::ChannelFailed, format!("the channel of `{id}` failed"), "check the channel's credentials".into())
        }
        FaultKind::Secret => (
            Code::SecretUnresolved,
            "a secret did not resolve".into(),
            "give it to the gateway, and restart that".into(),
        ),
    }
}
