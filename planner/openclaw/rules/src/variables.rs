//! The config's references to variables that may be set where we cannot look.

use plugplan_openclaw_reader::Config;
use plugplan_openclaw_settings::process::GatewayProcess;
use plugplan_openclaw_settings::secrets::SecretRef;
use plugplan_text::json::{Lenient, push_segment};
use serde_json::Value;

/// A reference to a variable of which the files cannot tell whether it is set.
pub struct UnknownVariable<'a> {
    /// Of the reference, as it is written.
    pub pointer: String,
    pub name: &'a str,
}

/// Those in any string, then those that stand for a secret.
pub fn unknown_variables<'a>(config: &'a Config, process: &GatewayProcess) -> Vec<UnknownVariable<'a>> {
    let mut found = Vec::new();
    if process.has_unknown_variables() {
        let unset = config.unset.iter();
        found.extend(unset.map(|it| UnknownVariable { pointer: it.pointer.clone(), name: &it.variable }));
        add_secrets(config, &config.value, &mut String::new(), &mut found);
        found.retain(|reference| process.is_variable_unknown(reference.name));
    }
    found
}

fn add_secrets<'a>(config: &Config, value: &'a Value, pointer: &mut String, found: &mut Vec<UnknownVariable<'a>>) {
    if let Some(name) = SecretRef::of(value).and_then(|secret| secret.variable()) {
        return found.push(UnknownVariable { pointer: config.rewrites.written(pointer), name });
    }
    let items = value.items().iter().enumerate().map(|(at, item)| (at.to_string(), item));
    for (key, child) in value.members().map(|(key, member)| (key.to_owned(), member)).chain(items) {
        let length = pointer.len();
        push_segment(pointer, &key);
        add_secrets(config, child, pointer, found);
        pointer.truncate(length);
    }
}
