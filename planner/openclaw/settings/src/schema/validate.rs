//! Checks settings against a schema. No message quotes a value of the settings.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use plugplan_text::json::{Lenient, pointer_below};
use plugplan_text::suggest::near_matches;
use serde_json::Value;

use super::compile::compile;
use super::defaults::with_defaults;
use super::keywords::LIST_KEYWORDS;

const MAX_REPORTED: usize = 20;

#[derive(Debug, PartialEq, Eq)]
pub struct Violation {
    /// Within the settings.
    pub pointer: String,
    pub message: String,
    /// The key of the object at `pointer` that is at fault, if one is.
    pub key: Option<KeyFault>,
    /// The known key or choice that was probably meant.
    pub near_match: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum KeyFault {
    Missing(String),
    Unknown(String),
}

impl Violation {
    /// The pointer of the key that is at fault, or else of the value.
    pub fn key_pointer(&self) -> String {
        match &self.key {
            Some(KeyFault::Missing(key) | KeyFault::Unknown(key)) => pointer_below(&self.pointer, &[key]),
            None => self.pointer.clone(),
        }
    }
}

/// One for each key that the error is about.
fn violations_of(error: &ValidationError<'_>, schema: &Value) -> Vec<Violation> {
    let violation = |message: String, key, near_match: Option<&&str>| Violation {
        pointer: error.instance_path().as_str().to_owned(),
        message,
        key,
        near_match: near_match.map(ToString::to_string),
    };
    let message = error.masked_with("the value").to_string();
    match error.kind() {
        ValidationErrorKind::Required { property: Value::String(key) } => {
            vec![violation(
                format!("the required setting \"{key}\" is missing"),
                Some(KeyFault::Missing(key.clone())),
                None,
            )]
        }
        ValidationErrorKind::AdditionalProperties { unexpected } => {
            let (holder, _) = error.schema_path().as_str().rsplit_once('/').unwrap_or_default();
            let known = &schema.pointer(holder).unwrap_or(&Value::Null)["properties"];
            let unknown = |key: &String| {
                let near = near_matches(key, known.members().map(|(name, _)| name));
                violation(
                    format!("the plugin has no setting \"{key}\""),
                    Some(KeyFault::Unknown(key.clone())),
                    near.first(),
                )
            };
            unexpected.iter().take(MAX_REPORTED).map(unknown).collect()
        }
        ValidationErrorKind::Enum { options } if let Some(written) = error.instance().as_str() => {
            vec![violation(message, None, near_matches(written, options.texts()).first())]
        }
        _ => vec![violation(message, None, None)],
    }
}

/// What is wrong with `settings` once the schema's defaults are filled in. The schema's shape must be sound.
pub fn violations(schema: &Value, settings: &Value) -> Vec<Violation> {
    let filled = with_defaults(schema, settings.clone());
    if filled.members().next().is_none() && accepts_empty_object(schema) {
        return Vec::new();
    }
    let Some(validator) = compile(schema, &filled) else { return Vec::new() };
    // A default may trip a condition that the user's own settings do not, and OpenClaw lets that pass.
    let is_excused = |error: &ValidationError<'_>| {
        let in_branch = error.schema_path().as_str().split('/').any(|step| step == "then" || step == "else");
        in_branch && error.kind().keyword() == "required" && validator.is_valid(settings)
    };
    let errors = validator.iter_errors(&filled).filter(|error| !is_excused(error));
    errors.flat_map(|error| violations_of(&error, schema)).take(MAX_REPORTED).collect()
}

/// Most plugins have no settings, and compiling a validator costs far more than this look.
fn accepts_empty_object(schema: &Value) -> bool {
    schema.members().all(|(key, value)| match key {
        "type" => value == "object",
        "required" => value.items().is_empty(),
        "$ref" | "$dynamicRef" | "const" | "enum" | "if" | "minProperties" | "not" => false,
        key => !LIST_KEYWORDS.contains(&key),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn names_the_key_and_never_the_value() {
        let schema = json!({"required": ["owner", "mode"], "properties": {
            "mode": {"default": "fast"},
            "token": {"type": "integer"},
            "mail": {"format": "email"},
            "note": {"type": "string", "nullable": true},
        }});
        let found = violations(&schema, &json!({"token": "s3cret", "mail": "x", "note": null}));
        let mut found: Vec<_> =
            found.iter().map(|violation| format!("{} {}", violation.pointer, violation.message)).collect();
        found.sort();
        assert_eq!(
            found,
            [r#" the required setting "owner" is missing"#, r#"/token the value is not of type "integer""#]
        );
    }
}
