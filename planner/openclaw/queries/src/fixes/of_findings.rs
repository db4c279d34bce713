//! The fixes for a finding of `check`.

use std::cell::LazyCell;

use plugplan_codes::{Code, Diagnostic};
use plugplan_host::urgency::is_load_failure;
use plugplan_javascript::MAX_PACKAGE_BYTES;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_release::OfficialPlugin;
use plugplan_openclaw_settings::load::{Repair, RepairBlocker};
use plugplan_openclaw_settings::migrate::new_place;
use plugplan_protocol::{DependencyStatus, Fix, State};
use plugplan_redact::hide_url_credentials;
use plugplan_text::json::{self, Lenient, Syntax};
use plugplan_text::paths;
use serde_json::Value;

use super::commands::{command_line, shell_line, takes_commands};
use super::patch::Change;
use super::remedies::{Remedy, set};
use super::search::{Goal, find, try_one};
use super::written_key::WrittenKey;
use crate::inquiry::Inquiry;
use crate::installation::Installation;
use crate::known_names::{install_step, official_named};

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
    let is_fixed = |edited: &Installation| count_alike(edited, finding) < *count_before;
    let key = finding.pointer.as_deref().and_then(|pointer| WrittenKey::at(&inquiry.installation.config, pointer));
    let mut fixes = Vec::from_iter(by_command(inquiry, finding));
    for remedy in config_remedies(inquiry, finding) {
        let deletes_settings =
            matches!(remedy.change, Change::Unset(_)) && key.as_ref().is_some_and(WrittenKey::holds_settings);
        let shows_setting = matches!(&remedy.change, Change::Set(_, value) if !value.is_boolean() && !value.is_string())
            && key.as_ref().is_some_and(WrittenKey::is_free_form);
        let is_list = matches!(remedy.change, Change::Set(_, Value::Array(_)));
        let Some(fix) = try_one(inquiry.installation, remedy, is_fixed) else { continue };
        if deletes_settings && fixes.is_empty() {
            fixes.push(Fix::by_hand(way_to_keep(finding.code)));
        }
        if shows_setting {
            fixes.push(Fix::by_hand(if is_list {
                "write this value as a list"
            } else {
                "take the quotes off this value"
            }));
        } else {
            fixes.push(fix);
        }
    }
    fixes
}

/// What comes before a fix that deletes settings, as a user may take the first fix unread.
fn way_to_keep(code: Code) -> &'static str {
    match code {
        Code::ConfigUnknownKey => {
            "move this value to the key that OpenClaw's docs give for it, or remove it if it is not needed"
        }
        Code::PluginBroken => "repair the plugin, or install it again",
        _ => "install the plugin that this is for, or remove this if it is not needed",
    }
}

pub fn install_fix(installation: &Installation, official: OfficialPlugin) -> Fix {
    let line = command_line(installation, &["plugins", "install", official.package()]);
    // The command refuses a config that has faults.
    let line = line.filter(|_| installation.boot_faults().is_empty());
    let mut description = install_step(official);
    if line.is_some() && installation.config.documents[0].has_comments() {
        description += " (OpenClaw's command drops the comments of the config)";
    }
    Fix::by_hand(description).with_commands(line)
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
        fixes.push(match npm_install_line(inquiry.installation, plugin) {
            Some(line) => Fix::by_hand("install its dependencies").with_commands([line]),
            None => Fix::by_hand("install the plugin again with OpenClaw, which also installs its dependencies"),
        });
    }
    let remark = format!(", until it is fixed: {}", finding.help.as_deref().unwrap_or_default());
    fixes.extend(switch_off_fix(inquiry, plugin, &remark));
    fixes
}

/// Installs the plugin's own dependencies, with no peer, and writes only its `node_modules`. `None` where npm would
/// refuse the package, or fetch a second OpenClaw for it.
fn npm_install_line(installation: &Installation, plugin: Plugin<'_>) -> Option<String> {
    let bytes = installation.files.read(&plugin.root().join("package.json"), MAX_PACKAGE_BYTES).ok()?;
    let package = json::parse(&bytes, Syntax::Json).ok()?;
    for list in ["dependencies", "optionalDependencies", "devDependencies"] {
        for (name, version) in package[list].members() {
            let protocol = version.as_str().and_then(|version| version.split_once(':')).map(|(protocol, _)| protocol);
            let is_for_another_manager =
                matches!(protocol, Some("workspace" | "catalog" | "link" | "portal" | "patch"));
            if is_for_another_manager || (name == "openclaw" && list != "devDependencies") {
                return None;
            }
        }
    }
    // npm removes what it is told to omit, and a plugin's author needs those.
    let has_tools = package["devDependencies"]
        .members()
        .any(|(name, _)| installation.files.stat(&plugin.root().join("node_modules").join(name)).is_ok());
    let omitted = if has_tools { "--include=dev" } else { "--omit=dev" };
    let folder = shell_line([paths::text(plugin.root()).as_str()])?;
    Some(format!("npm install {omitted} --ignore-scripts --legacy-peer-deps --no-save --prefix {folder}"))
}

/// A fix that is no edit of a file that we read.
fn by_command(inquiry: &Inquiry<'_>, finding: &Diagnostic) -> Option<Fix> {
    let installation = inquiry.installation;
    let fix = |description: &str, line: Option<String>| Some(Fix::by_hand(description).with_commands(line));
    match finding.code {
        Code::WorldWritable => fix("let only its owner write there", shell_line(["chmod", "-R", "o-w", &finding.path])),
        Code::ForeignOwner => {
            let line = shell_line([finding.path.as_str()]).map(|path| format!("sudo chown -R \"$(id -u)\" {path}"));
            fix("make it yours, if you trust it", line)
        }
        Code::GatewayLoginMissing | Code::ServiceNeedsLogin if takes_commands(installation) => {
            fix("have OpenClaw make a token", command_line(installation, &["doctor", "--generate-gateway-token"]))
        }
        Code::ConfigOldKey
            if matches!(installation.admission.repair, Repair::Blocked(RepairBlocker::OnlyPluginsRefuse, _)) =>
        {
            let description = "have OpenClaw's doctor migrate it (that also makes its other repairs, and drops the config's comments)";
            fix(description, command_line(installation, &["doctor", "--fix"]))
        }
        Code::StateNotMigrated => {
            let description =
                "stop the gateway, and have OpenClaw's doctor migrate it (that also makes its other repairs)";
            fix(description, command_line(installation, &["doctor", "--fix"]))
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
        let lacks_mode = matches!(finding.code, Code::GatewayModeMissing | Code::ServiceNeedsMode);
        return Vec::from_iter(lacks_mode.then(|| set(&["gateway", "mode"], "local", "")));
    };
    let near = finding.near_match.as_deref();
    let new_place = (finding.code == Code::ConfigUnknownKey).then(|| new_place(&config.value, pointer)).flatten();
    let remedies = match finding.code {
        Code::ConfigUnknownKey if new_place.is_some() => [new_place.map(|new| key.move_to(new)), key.remove()],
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
    let leads_there = |path: &str| {
        let as_shown = [paths::text(&site.user_path(path)), path.to_owned()].map(hide_url_credentials);
        as_shown.contains(&finding.path)
    };
    let item = config.value["plugins"]["load"]["paths"].items().iter().find(|it| it.text().is_some_and(leads_there))?;
    let change = Change::Remove("/plugins/load/paths".to_owned(), vec![item.clone()]);
    Some(Remedy { description: "take this path out of plugins.load.paths".to_owned(), change })
}
