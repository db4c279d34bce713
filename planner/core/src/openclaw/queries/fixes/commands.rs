//! A fix as lines for the shell, with OpenClaw's own commands.

use indexmap::IndexMap;
use json_patch::PatchOperation;
use plugplan_registry::json::{self, Lenient, pointer_segments};
use plugplan_registry::paths;
use serde_json::Value;

use crate::openclaw::installation::Installation;
use crate::openclaw::settings::load::bar;
use crate::protocol::Edit;

/// `openclaw` with `words`, aimed at this installation. `None` if a word cannot be given to a program.
pub fn command_line(installation: &Installation, words: &[&str]) -> Option<String> {
    let options = &installation.options;
    let mut line = String::new();
    for (name, path) in [("OPENCLAW_HOME", &options.home), ("OPENCLAW_CONFIG_PATH", &options.config)] {
        if let Some(path) = path {
            let path = paths::text(&installation.site.environment.absolute(path));
            line += &format!("{name}={} ", shlex::try_quote(&path).ok()?);
        }
    }
    let profile = options.profile.iter().flat_map(|profile| ["--profile", profile]);
    Some(line + &shlex::try_join(["openclaw"].into_iter().chain(profile).chain(words.iter().copied())).ok()?)
}

/// Whether OpenClaw's commands may change the config. They refuse one that has faults or old keys, or is read-only.
pub fn takes_commands(installation: &Installation) -> bool {
    let config = &installation.config;
    bar(config).is_none() && config.rewrites.migrations.is_empty() && installation.boot_faults().is_empty()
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
            _ if after.pointer(parent)?.is_array() => {
                add_leaves(parent.to_owned(), after.pointer(parent)?, &mut settings)
            }
            PatchOperation::Remove(_) => removals.push(path),
            PatchOperation::Move(moved) => {
                add_leaves(path.to_owned(), after.pointer(path).filter(|value| !holds_text(value))?, &mut settings);
                removals.push(moved.from.as_str());
            }
            _ => add_leaves(path.to_owned(), after.pointer(path)?, &mut settings),
        }
    }
    let set = |(pointer, value): (String, &Value)| {
        command_line(installation, &["config", "set", &key_of(&pointer), &value.to_string(), "--strict-json"])
    };
    let unset = |pointer| command_line(installation, &["config", "unset", &key_of(pointer)]);
    settings.into_iter().map(set).chain(removals.into_iter().map(unset)).collect()
}

/// Any text of the user's may be a secret, which no command may show.
fn holds_text(value: &Value) -> bool {
    value.is_string() || value.items().iter().chain(value.members().map(|(_, member)| member)).any(holds_text)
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
            (false, _) => key += &format!("[{}]", Value::from(&*segment)),
        }
    }
    key
}
