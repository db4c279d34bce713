//! A fix as lines for the shell, with OpenClaw's own commands.

use indexmap::IndexMap;
use json_patch::PatchOperation;
use plugplan_registry::json::{self, pointer_segments};
use plugplan_registry::paths;
use serde_json::Value;

use crate::openclaw::installation::Installation;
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

/// `None` where `openclaw config set` cannot make the edits: it refuses a config that has faults or old keys, and knows
/// no other file.
pub fn config_commands(installation: &Installation, edits: &[Edit]) -> Option<Vec<String>> {
    let (config, [edit]) = (&installation.config, edits) else { return None };
    let is_editable = installation.boot_faults().is_empty()
        && config.rewrites.migrations.is_empty()
        && config.documents.len() == 1
        && edit.path == paths::text(&installation.site.config_file);
    let mut after = config.documents[0].value().clone();
    json_patch::patch(&mut after, &edit.patch).ok().filter(|()| is_editable)?;

    let mut settings = IndexMap::new();
    for operation in edit.patch.iter() {
        let path = operation.path().as_str();
        // An item is added to a list, or taken from it, by setting the whole list.
        let is_item = matches!(operation, PatchOperation::Remove(_)) || path.ends_with("/-");
        let pointer = if is_item { path.rsplit_once('/')?.0 } else { path };
        add_leaves(pointer.to_owned(), after.pointer(pointer)?, &mut settings);
    }
    let set = |(pointer, value): (String, &Value)| {
        command_line(installation, &["config", "set", &key_of(&pointer), &value.to_string(), "--strict-json"])
    };
    settings.into_iter().map(set).collect()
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
