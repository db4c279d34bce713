//! Checks settings against a schema. No message quotes a value of the settings.

use plugplan_text::json::Lenient;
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
}

/// What is wrong with `settings` once the schema's defaults are filled in. The schema's shape must be sound.
pub fn violations(schema: &Value, settings: &Value) -> Vec<Violation> {
    let filled = with_defaults(schema, settings.clone());
    if filled.members().next().is_none() && accepts_empty_object(schema) {
        return Vec::new();
    }
    let Some(validator) = compile(schema, &filled) else { return Vec::new() };
    let violation = |error: jsonschema::ValidationError<'_>| Violation {
        pointer: error.instance_path().as_str().to_owned(),
        message: error.masked_with("the value").to_string(),
    };
    // A default may trip a condition that the user's own settings do not, and OpenClaw lets that pass.
    let is_excused = |error: &jsonschema::ValidationError<'_>| {
        let in_branch = error.schema_path().as_str().split('/').any(|step| step == "then" || step == "else");
        in_branch && error.kind().keyword() == "required" && validator.is_valid(settings)
    };
    validator.iter_errors(&filled).filter(|error| !is_excused(error)).take(MAX_REPORTED).map(violation).collect()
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
        assert_eq!(found, [r#" "owner" is a required property"#, r#"/token the value is not of type "integer""#]);
    }
}
