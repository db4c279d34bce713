//! The fixes for a finding of `check`.

use std::cell::LazyCell;

use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::{OfficialPlugin, Plugin};
use plugplan_registry::paths;

use super::commands::{command_line, takes_commands};
use super::config_slips::WrittenKey;
use super::patch::Change;
use super::remedies::{Remedy, set};
use super::search::{Goal, find, try_one};
use crate::openclaw::installation::Installation;
use crate::openclaw::queries::inquiry::Inquiry;
use crate::openclaw::queries::known_names::{install_step, official_named};
use crate::openclaw::settings::load::{Bar, Repair};
use crate::protocol::{DependencyStatus, Fix, State};
use crate::urgency::is_load_failure;
use crate::{Code, Diagnostic};

/// How many findings with the code of this one an installation has. An edit moves and rewords findings, so they can
/// only be counted.
type CountAlike = fn(&Installation, &Diagnostic) -> usize;

/// The best first. Each edit has been tried by planning with it.
pub fn fixes_of(inquiry: &Inquiry<'_>, finding: &Diagnostic, count_alike: CountAlike) -> Vec<Fix> {
    let plugin = finding.plugin_id.as_deref().and_then(|id| inquiry.catalog.with_id(id));
    if let Some(plugin) = plugin {
        if let Some(goal) = goal(inquiry, finding, plugin) {
            return find(inquiry.installation, &[goal]);
        }
        if is_load_failure(finding) {
            return for_failing_plugin(inquiry, finding, plugin);
        }
    }
    let count_before = LazyCell::new(|| count_alike(inquiry.installation, finding));
    let is_mended = |edited: &Installation| count_alike(edited, finding) < *count_before;
    let edits = config_remedies(inquiry, finding).into_iter();
    let edits = edits.filter_map(|remedy| try_one(inquiry.installation, remedy, is_mended));
    by_command(inquiry, finding).into_iter().chain(edits).collect()
}

pub fn install_fix(installation: &Installation, official: OfficialPlugin) -> Fix {
    let line = command_line(installation, &["plugins", "install", official.package()]);
    Fix::by_hand(install_step(official)).with_commands(line.filter(|_| installation.boot_faults().is_empty()))
}

/// `remark` follows the edit's own words.
pub fn switch_off_fix(inquiry: &Inquiry<'_>, plugin: Plugin<'_>, remark: &str) -> Option<Fix> {
    let is_off = |edited: &Installation| {
        let state = |plugin| Inquiry::without_code(edited).state(plugin);
        edited.catalog.with_id(plugin.id()).map(state) == Some(State::Disabled)
    };
    try_one(inquiry.installation, set(&["plugins", "entries", plugin.id(), "enabled"], false, remark), is_off)
}

/// For a finding which says that a plugin does not run as it should.
fn goal<'a>(inquiry: &Inquiry<'a>, finding: &Diagnostic, plugin: Plugin<'a>) -> Option<Goal<'a>> {
    let plugin_id = plugin.id();
    let is_for_a_channel = finding.pointer.as_deref().is_some_and(|pointer| pointer.starts_with("/channels/"));
    match finding.code {
        Code::NotStarted => Some(Goal::Start { plugin_id }),
        Code::OwnerOff if is_for_a_channel => Some(Goal::Start { plugin_id }),
        Code::OwnerOff | Code::EnabledButOff | Code::NeverLoads => Some(Goal::Load { plugin_id }),
        Code::NeverActivated if inquiry.state(plugin) == State::Idle => Some(Goal::Load { plugin_id }),
        Code::HookNeedsGrant | Code::ToolUndeclared => Some(Goal::Work { plugin_id }),
        Code::DependencyUnmet => {
            let needed = inquiry.requirements(plugin).find(|needed| needed.status == DependencyStatus::Disabled)?;
            Some(Goal::Load { plugin_id: inquiry.catalog.with_id(&needed.plugin_id)?.id() })
        }
        _ => None,
    }
}

fn for_failing_plugin(inquiry: &Inquiry<'_>, finding: &Diagnostic, plugin: Plugin<'_>) -> Vec<Fix> {
    let mut fixes = Vec::new();
    if finding.code == Code::DependencyMissing {
        let folder = paths::text(plugin.root());
        let line = shlex::try_quote(&folder)
            .map(|folder| format!("npm install --omit=dev --ignore-scripts --prefix {folder}"));
        fixes.push(Fix::by_hand("install its dependencies").with_commands(line));
    }
    let remark = format!(", until it is mended: {}", finding.help.as_deref().unwrap_or_default());
    fixes.extend(switch_off_fix(inquiry, plugin, &remark));
    fixes
}

/// A fix that is no edit of a file that we read.
fn by_command(inquiry: &Inquiry<'_>, finding: &Diagnostic) -> Option<Fix> {
    let installation = inquiry.installation;
    let fix = |description: &str, line: Option<String>| Some(Fix::by_hand(description).with_commands(line));
    match finding.code {
        Code::WorldWritable => {
            fix("let only its owner write there", shlex::try_join(["chmod", "-R", "o-w", &finding.path]).ok())
        }
        Code::ForeignOwner => {
            let line = shlex::try_quote(&finding.path).map(|path| format!("sudo chown -R \"$(id -u)\" {path}"));
            fix("make it yours, if you trust it", line.ok())
        }
        Code::GatewayLoginMissing if takes_commands(installation) => {
            fix("have OpenClaw make a token", command_line(installation, &["doctor", "--generate-gateway-token"]))
        }
        Code::ConfigOldKey if matches!(installation.admission.repair, Repair::Barred(Bar::OnlyPluginsRefuse, _)) => {
            fix("have OpenClaw migrate it", command_line(installation, &["doctor", "--fix"]))
        }
        Code::OwnerMissing
        | Code::PluginUnknown
        | Code::SlotUnknown
        | Code::ChannelUnknown
        | Code::WebSearchUnknown => {
            let key = WrittenKey::at(&installation.config, finding.pointer.as_deref()?)?;
            let is_denied = finding.pointer.as_deref()?.starts_with("/plugins/deny");
            Some(install_fix(installation, official_named(inquiry, key.named()).filter(|_| !is_denied)?))
        }
        _ => None,
    }
}

/// No value is removed for being wrong, as the default may grant more than the user meant to.
fn config_remedies(inquiry: &Inquiry<'_>, finding: &Diagnostic) -> Vec<Remedy> {
    let config = &inquiry.installation.config;
    let Some(pointer) = &finding.pointer else { return Vec::from_iter(drop_load_path(inquiry, finding)) };
    let Some(key) = WrittenKey::at(config, pointer) else {
        let lacks_mode = finding.code == Code::GatewayModeMissing;
        return Vec::from_iter(lacks_mode.then(|| set(&["gateway", "mode"], "local", "")));
    };
    let near = finding.near_match.as_deref();
    let remedies = match finding.code {
        Code::ConfigUnknownKey | Code::ConfigUnchecked if near.is_some() => [near.map(|near| key.rename(near)), None],
        Code::ConfigUnknownKey => [key.remove(), None],
        Code::ConfigValue | Code::AgentUnknown | Code::ToolUnknown => [near.map(|near| key.set(near.into())), None],
        Code::ConfigType | Code::ConfigInvalid => [key.retype(), None],
        Code::OwnerMissing => [near.map(|near| key.respell(near)), None],
        Code::PluginUnknown
        | Code::PluginBroken
        | Code::SlotUnknown
        | Code::SlotWrongKind
        | Code::ChannelUnknown
        | Code::WebSearchUnknown
        | Code::HeartbeatTargetUnknown => [near.map(|near| key.respell(near)), key.remove()],
        _ => [None, None],
    };
    remedies.into_iter().flatten().collect()
}

fn drop_load_path(inquiry: &Inquiry<'_>, finding: &Diagnostic) -> Option<Remedy> {
    if !matches!(finding.code, Code::LoadPathUnreadable | Code::LoadPathUnsupported | Code::PluginBroken) {
        return None;
    }
    let Installation { config, site, .. } = inquiry.installation;
    let leads_there = |path: &str| paths::text(&site.user_path(path)) == finding.path;
    let item = config.value["plugins"]["load"]["paths"].items().iter().find(|it| it.text().is_some_and(leads_there))?;
    let change = Change::Remove("/plugins/load/paths".to_owned(), vec![item.clone()]);
    Some(Remedy { description: "take this path out of plugins.load.paths".to_owned(), change })
}
