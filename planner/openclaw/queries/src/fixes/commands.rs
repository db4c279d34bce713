//! A fix as lines for the shell, with OpenClaw's own commands.

use indexmap::IndexMap;
use json_patch::PatchOperation;
use plugplan_files::current_user;
use plugplan_openclaw_reader::HostPackage;
use plugplan_openclaw_settings::load::blocker;
use plugplan_protocol::Edit;
use plugplan_redact::looks_like_secret;
use plugplan_text::json::{self, Lenient, pointer_segments};
use plugplan_text::paths;
use serde_json::Value;

use super::shell::Shell;
use crate::installation::Installation;

/// `openclaw` with `words`, aimed at this installation. `None` where no line would be safe to paste.
pub fn command_line(installation: &Installation, words: &[&str]) -> Option<String> {
    let Installation { options, site, files, .. } = installation;
    // Another release would migrate the config and the database to its own form.
    match (&site.host, HostPackage::on_path(&options.environment(), files)) {
        (Some(host), Some(other)) if other.version != host.version => {
            // A release that was only fetched has no launcher.
            let launcher = Some(host.folder.join("openclaw.mjs")).filter(|launcher| files.stat(launcher).is_ok())?;
            aimed_line(installation, &["node", &paths::text(&launcher)], words)
        }
        _ => aimed_line(installation, &["openclaw"], words),
    }
}

/// The same for `plugplan`.
pub fn own_command_line(installation: &Installation, words: &[&str]) -> Option<String> {
    aimed_line(installation, &["plugplan"], words)
}

fn aimed_line(installation: &Installation, program: &[&str], words: &[&str]) -> Option<String> {
    let Installation { options, site, files, .. } = installation;
    // OpenClaw would leave files that only the caller can read.
    let is_anothers =
        files.stat(&site.config_file).is_ok_and(|meta| current_user().is_some_and(|user| user != meta.owner));
    if is_anothers || site.is_deployed {
        return None;
    }
    let (variables, profile) = site.selectors(&options.environment());
    let profile = profile.map_or(Vec::new(), |profile| vec!["--profile", profile]);
    Shell::OWN.line(&variables, &[program, &profile, words].concat())
}

/// Whether OpenClaw's commands may change the config. They refuse one that has faults or old keys, or is read-only, and
/// they drop its comments.
pub fn takes_commands(installation: &Installation) -> bool {
    let config = &installation.config;
    blocker(config).is_none()
        && installation.replaced.is_none()
        && config.rewrites.migrations.is_empty()
        && !config.documents[0].has_comments()
        && installation.has_valid_config()
}

/// `None` where `openclaw config` cannot make the edits. It knows no file but the main one.
pub fn config_commands(installation: &Installation, edits: &[Edit]) -> Option<Vec<String>> {
    let [edit] = edits else { return None };
    if edit.path != paths::text(&installation.site.config_file) || !takes_commands(installation) {
        return None;
    }
    let mut after = installation.config.documents[0].value().clone();
    json_patch::patch(&mut after, &edit.patch).ok()?;

    let (mut settings, mut removals) = (IndexMap::new(), Vec::new());
    for operation in edit.patch.iter() {
        let path = operation.path().as_str();
        let (parent, _) = path.rsplit_once('/')?;
        match operation {
            // An item is changed by setting the whole list.
            _ if after.pointer(parent)?.is_array() => add_leaves(
                parent.to_owned(),
                after.pointer(parent).filter(|list| holds_only_names(list))?,
                &mut settings,
            ),
            PatchOperation::Remove(_) => removals.push(path),
            PatchOperation::Move(moved) => {
                add_leaves(path.to_owned(), after.pointer(path).filter(|value| !holds_settings(value))?, &mut settings);
                removals.push(moved.from.as_str());
            }
            _ => add_leaves(path.to_owned(), after.pointer(path)?, &mut settings),
        }
    }
    let set = |(pointer, value): (String, &Value)| {
        let (key, json) = (key_of(&pointer), value.to_string());
        let quoted = Shell::OWN.json5(&json);
        let words = ["config", "set", &key, &quoted, "--strict-json"];
        command_line(installation, if quoted == json { &words } else { &words[..4] })
    };
    let unset = |pointer| command_line(installation, &["config", "unset", &key_of(pointer)]);
    settings.into_iter().map(set).chain(removals.into_iter().map(unset)).collect()
}

/// Any text or number of the user's may be a secret, which no command may show and no fix may drop unasked.
pub fn holds_settings(value: &Value) -> bool {
    let mut children = value.items().iter().chain(value.members().map(|(_, member)| member));
    value.is_string() || value.is_number() || children.any(holds_settings)
}

pub fn holds_only_names(list: &Value) -> bool {
    list.items().iter().all(|item| item.as_str().is_some_and(|name| !looks_like_secret(name)))
}

/// Setting a whole object would undo what another fix has put there meanwhile.
fn add_leaves<'a>(pointer: String, value: &'a Value, settings: &mut IndexMap<String, &'a Value>) {
    match value.as_object().filter(|members| !members.is_empty()) {
        Some(members) => members
            .iter()
            .for_each(|(key, member)| add_leaves(pointer.clone() + &json::pointer([key.as_str()]), member, settings)),
        None => _ = settings.insert(pointer, value),
    }
}

/// Such as `plugins.entries["acme.io"].enabled`.
fn key_of(pointer: &str) -> String {
    let mut key = String::new();
    for segment in pointer_segments(pointer) {
        let is_plain = !segment.is_empty() && segment.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        match (is_plain, key.is_empty()) {
            (true, true) => key += &segment,
            (true, false) => key += &format!(".{segment}"),
            (false, _) => key += &format!("[{}]", Shell::OWN.json5(&Value::from(&*segment).to_string())),
        }
    }
    key
}
