//! The findings that one of OpenClaw's own commands ends.

use plugplan_codes::{Code, Diagnostic};
use plugplan_host::urgency::is_load_failure;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_release::OfficialPlugin;
use plugplan_openclaw_release::version::HostVersion;
use plugplan_openclaw_rules::installs::installs;
use plugplan_openclaw_settings::load::Repair;
use plugplan_protocol::Fix;

use super::commands::command_line;
use super::written_key::WrittenKey;
use crate::inquiry::Inquiry;
use crate::installation::Installation;
use crate::known_names::official_named;

/// In the order in which they are run.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum HostCommand {
    Doctor,
    Install {
        package: &'static str,
        /// OpenClaw first fetches what the config asks for by itself, and then fails as the plugin is there.
        needs_force: bool,
    },
    /// Of a plugin, by its id.
    Update(&'static str),
}

impl HostCommand {
    pub fn install(inquiry: &Inquiry<'_>, official: OfficialPlugin) -> Self {
        let needs_force = inquiry.catalog.release().quirks.repairs_at_start
            && installs(inquiry.startup()).iter().any(|install| install.id == official.id());
        Self::Install { package: official.package(), needs_force }
    }

    pub fn that_ends(inquiry: &Inquiry<'_>, finding: &Diagnostic) -> Option<Self> {
        use Code::*;
        let installation = inquiry.installation;
        match finding.code {
            StateNotMigrated => Some(Self::Doctor),
            ConfigOldKey if matches!(installation.admission.repair, Repair::Blocked(blocker, _) if blocker.lets_doctor_write()) => {
                Some(Self::Doctor)
            }
            OwnerMissing | PluginUnknown | SlotUnknown | ChannelUnknown | WebSearchUnknown | HeartbeatTargetUnknown => {
                let pointer = finding.pointer.as_deref().filter(|pointer| !pointer.starts_with("/plugins/deny"))?;
                let key = WrittenKey::at(&installation.config, pointer)?;
                Some(Self::install(inquiry, official_named(inquiry, key.named())?))
            }
            _ if is_load_failure(finding) || finding.code == OwnerOff => {
                let plugin = inquiry.catalog.with_id(finding.plugin_id.as_deref()?)?;
                inquiry.startup().code_of(plugin)?.failures().next()?;
                Some(Self::Update(outdated_official(installation, plugin)?.id()))
            }
            _ => None,
        }
    }

    pub fn description(&self) -> String {
        match self {
            Self::Doctor => "stop the gateway, and have OpenClaw's doctor migrate it (that also makes its other \
                repairs, and drops the config's comments)"
                .to_owned(),
            Self::Install { package, .. } => format!("install the official plugin {package}"),
            Self::Update(id) => format!("update the official plugin `{id}`, which is older than OpenClaw"),
        }
    }

    pub fn line(&self, installation: &Installation) -> Option<String> {
        match self {
            Self::Doctor => command_line(installation, &["doctor", "--fix"]),
            Self::Install { package, needs_force: true } => {
                command_line(installation, &["plugins", "install", package, "--force"])
            }
            Self::Install { package, .. } => command_line(installation, &["plugins", "install", package]),
            Self::Update(id) => command_line(installation, &["plugins", "update", id]),
        }
    }

    /// With its line, if that can be run now. All but the doctor refuse a config that has faults.
    pub fn fix(&self, installation: &Installation) -> Fix {
        let is_doctor = *self == Self::Doctor;
        let line = self.line(installation).filter(|_| is_doctor || installation.boot_faults().is_empty());
        let mut description = self.description();
        if installation.site.is_deployed && matches!(self, Self::Install { .. }) {
            description += " where the gateway runs, and name it here with --plugin";
        }
        if !is_doctor && line.is_some() && installation.config.documents[0].has_comments() {
            description += " (OpenClaw's command drops the comments of the config)";
        }
        Fix { safe: !is_doctor, ..Fix::by_hand(description).with_commands(line) }
    }
}

/// Official plugins are released with the host, and have its version. OpenClaw can update those that it has installed.
pub fn outdated_official(installation: &Installation, plugin: Plugin<'_>) -> Option<OfficialPlugin> {
    let Installation { catalog, site, .. } = installation;
    let version = HostVersion::parse(plugin.folder().package.version.as_deref()?)?;
    let is_outdated = !plugin.is_bundled()
        && catalog.is_official(plugin)
        && catalog.extras().records.iter().any(|record| record.id == plugin.id())
        && version < HostVersion::parse(site.host_version())?.without_correction();
    site.release.official_with_id(plugin.id()).filter(|_| is_outdated)
}
