//! The shape of the `plugins` block.

use plugplan_registry::json::Lenient;
use serde_json::Value;

use crate::suggest::near_matches;

/// What a key of the `plugins` block must hold.
enum Form {
    Flag,
    Text,
    Texts,
    Milliseconds,
    AnyObject,
    MapOf(&'static Form),
    Object(&'static [(&'static str, Form)]),
}

const ENTRY_FORM: Form = Form::Object(&[
    ("enabled", Form::Flag),
    ("config", Form::AnyObject),
    (
        "hooks",
        Form::Object(&[
            ("allowPromptInjection", Form::Flag),
            ("allowConversationAccess", Form::Flag),
            ("timeoutMs", Form::Milliseconds),
            ("timeouts", Form::MapOf(&Form::Milliseconds)),
        ]),
    ),
    ("subagent", Form::Object(&[("allowModelOverride", Form::Flag), ("allowedModels", Form::Texts)])),
    (
        "llm",
        Form::Object(&[
            ("allowModelOverride", Form::Flag),
            ("allowedModels", Form::Texts),
            ("allowedCompletionModels", Form::Texts),
            ("allowAuthProfileOverride", Form::Flag),
            ("allowAgentIdOverride", Form::Flag),
        ]),
    ),
]);

const BLOCK_FORM: Form = Form::Object(&[
    ("enabled", Form::Flag),
    ("allow", Form::Texts),
    ("deny", Form::Texts),
    ("load", Form::Object(&[("paths", Form::Texts)])),
    ("slots", Form::Object(&[("memory", Form::Text), ("contextEngine", Form::Text)])),
    ("entries", Form::MapOf(&ENTRY_FORM)),
]);

/// A value that OpenClaw refuses.
pub enum BlockFault<'a> {
    WrongType { at: &'a Value, expected: &'static str },
    UnknownKey { at: &'a Value, likely: Option<&'static str> },
}

pub fn faults(config: &Value) -> Vec<BlockFault<'_>> {
    let mut faults = Vec::new();
    if let Some(block) = config.get("plugins") {
        check(block, &BLOCK_FORM, &mut faults);
    }
    faults
}

fn check<'a>(value: &'a Value, form: &Form, faults: &mut Vec<BlockFault<'a>>) {
    let (holds, expected) = match form {
        Form::Flag => (value.is_boolean(), "true or false"),
        Form::Text => (value.is_string(), "a string"),
        Form::Texts => (value.as_array().is_some_and(|items| items.iter().all(Value::is_string)), "a list of strings"),
        Form::Milliseconds => {
            (value.as_u64().is_some_and(|time| (1..=600_000).contains(&time)), "a whole number from 1 to 600000")
        }
        Form::AnyObject | Form::MapOf(_) | Form::Object(_) => (value.is_object(), "an object"),
    };
    if !holds {
        faults.push(BlockFault::WrongType { at: value, expected });
    }
    for (key, member) in value.members() {
        match form {
            Form::MapOf(form) => check(member, form, faults),
            Form::Object(known) => match known.iter().find(|(name, _)| *name == key) {
                Some((_, form)) => check(member, form, faults),
                None => {
                    let likely = near_matches(key, known.iter().map(|(name, _)| *name)).first().copied();
                    faults.push(BlockFault::UnknownKey { at: member, likely });
                }
            },
            _ => {}
        }
    }
}
