//! The fixes for a finding of `check`.

use std::cell::LazyCell;
use std::path::Path;

use plugplan_codes::{Code, Diagnostic, Topic};
use plugplan_host::urgency::is_load_failure;
use plugplan_javascript::MAX_PACKAGE_BYTES;
use plugplan_openclaw_reader::{Plugin, backup};
use plugplan_options::Options;
use plugplan_protocol::{DependencyStatus, Fix, State};
use plugplan_text::json::{self, Lenient, Syntax};
use plugplan_text::paths;
use serde_json::Value;

use super::commands::{command_line, takes_commands};
use super::host_command::HostCommand;
use super::of_keys::{self, is_missing_setting};
use super::patch::Change;
use super::remedies::set;
use super::search::{Goal, find, try_one};
use super::shell::shell_line;
use super::written_key::WrittenKey;
use crate::inquiry::Inquiry;
use crate::installation::Installation;

/// The findings of an installation that have the code of this one.
type FindAlike = fn(&Installation, &Diagnostic) -> Vec<Diagnostic>;

/// The best first. Each edit has been tried by planning with it.
pub fn fixes_of(inquiry: &Inquiry<'_>, finding: &Diagnostic, find_alike: FindAlike) -> Vec<Fix> {
    let installation = inquiry.installation;
    let by_host = HostCommand::that_ends(inquiry, finding).map(|command| command.fix(installation));
    let plugin = finding.plugin_id.as_deref().and_then(|id| inquiry.catalog.with_id(id));
    if let Some(plugin) = plugin {
        if let Some(goal) = goal(inquiry, finding, plugin) {
            return by_host.map_or_else(|| find(installation, &[goal]), |update| vec![update]);
        }
        if is_load_failure(finding) {
            return by_host.into_iter().chain(for_failing_plugin(inquiry, finding, plugin)).collect();
        }
        if is_missing_setting(inquiry, finding) {
            let by_hand = Fix::by_hand(finding.help.as_deref().unwrap_or_default());
            return [by_hand]
                .into_iter()
                .chain(switch_off_fix(inquiry, plugin, ", until it has that setting"))
                .collect();
        }
    }
    // An edit moves and rewords findings, so they are counted. One fault that stops the gateway can also hide others.
    let count_before = LazyCell::new(|| find_alike(installation, finding).len());
    let is_fixed = |edited: &Installation| {
        let alike = find_alike(edited, finding);
        let is_gone = finding.pointer.is_some() && alike.iter().all(|other| other.pointer != finding.pointer);
        (is_gone && finding.code.topic() == Topic::BootFaults) || alike.len() < *count_before
    };
    let key = finding.pointer.as_deref().and_then(|pointer| WrittenKey::at(&installation.config, pointer));
    let mut fixes = Vec::from_iter(by_host.or_else(|| by_hand(installation, finding)));
    for remedy in of_keys::remedies(inquiry, finding) {
        let deletes_settings =
            matches!(remedy.change, Change::Unset(_)) && key.as_ref().is_some_and(WrittenKey::holds_settings);
        let shows_setting = matches!(&remedy.change, Change::Set(_, value) if !value.is_boolean() && !value.is_string())
            && key.as_ref().is_some_and(WrittenKey::is_free_form);
        let is_list = matches!(remedy.change, Change::Set(_, Value::Array(_)));
        let is_safe = of_keys::is_safe(&remedy.change, key.as_ref(), finding.near_match.as_deref());
        let Some(mut fix) = try_one(installation, remedy, is_fixed) else { continue };
        // Nothing works in a gateway that does not start.
        fix.safe = is_safe && (fix.stops.is_empty() || !installation.boot_faults().is_empty());
        if deletes_settings && fixes.is_empty() {
            fixes.push(Fix::by_hand(way_to_keep(finding.code)));
        }
        if shows_setting {
            let description = if is_list { "write this value as a list" } else { "take the quotes off this value" };
            fix = Fix { description: description.to_owned(), commands: Vec::new(), is_private: true, ..fix };
        }
        fixes.push(fix);
    }
    fixes
}

/// What comes before a fix that deletes settings, as a user may take the first fix unread.
fn way_to_keep(code: Code) -> &'static str {
    match code {
        Code::ConfigUnknownKey | Code::ConfigInvalid | Code::ConfigOldKey | Code::KeyMigrated => {
            "move this value to the key that the docs give for it, or remove it if it is not needed"
        }
        Code::PluginBroken => "repair the plugin, or install it again",
        _ => "install the plugin that this is for, or remove this if it is not needed",
    }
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
    let folder = shell_line(&[paths::text(plugin.root()).as_str()])?;
    Some(format!("npm install {omitted} --ignore-scripts --legacy-peer-deps --no-save --prefix {folder}"))
}

/// A fix that is no edit of a file that we read.
fn by_hand(installation: &Installation, finding: &Diagnostic) -> Option<Fix> {
    let fix = |description: &str, line: Option<String>| Some(Fix::by_hand(description).with_commands(line));
    match finding.code {
        Code::WorldWritable => {
            fix("let only its owner write there", shell_line(&["chmod", "-R", "o-w", &finding.path]))
        }
        Code::ForeignOwner => {
            let line = shell_line(&[finding.path.as_str()]).map(|path| format!("sudo chown -R \"$(id -u)\" {path}"));
            fix("make yourself its owner, if you trust it", line)
        }
        Code::GatewayLoginMissing | Code::ServiceNeedsLogin if takes_commands(installation) => {
            fix("have OpenClaw make a token", command_line(installation, &["doctor", "--generate-gateway-token"]))
        }
        Code::ConfigTooNew | Code::StateTooNew => {
            let copies = backup::copies_of(&installation.site, &installation.files, Path::new(&finding.path));
            let copy =
                copies.into_iter().find(|copy| finding.code == Code::StateTooNew || is_accepted(installation, copy))?;
            let (copy, file) = (copy.display(), &finding.path);
            fix(
                &format!("keep a copy of {file}, and replace it with its backup {copy}, which lacks all later changes"),
                None,
            )
        }
        _ => None,
    }
}

/// Whether the host would take that file for its config.
fn is_accepted(installation: &Installation, copy: &Path) -> bool {
    let options =
        Options { config_source: Some(copy.to_owned()), what_if: true, ..Options::clone(&installation.options) };
    Installation::open_as_written(&options).is_ok_and(|with_copy| {
        with_copy.admission.faults.is_empty() && with_copy.boot_faults().iter().all(|it| it.code != Code::ConfigTooNew)
    })
}
