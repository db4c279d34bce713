//! Checks settings against a schema. No message quotes a value of the settings.

use jsonschema::{Draft, PatternOptions, Validator};
use plugplan_registry::json::Lenient;
use serde_json::{Map, Value};

use super::{LIST_KEYWORDS, MAP_KEYWORDS, SINGLE_KEYWORDS, defaults};

const MAX_BACKTRACKS: usize = 100_000;
const MAX_REPORTED: usize = 20;

#[derive(Debug, PartialEq, Eq)]
pub(in crate::openclaw) struct Violation {
    /// Within the settings.
    pub pointer: String,
    pub message: String,
}

/// What is wrong with `settings` once the schema's defaults are filled in. The schema's shape must be sound.
pub(in crate::openclaw) fn violations(schema: &Value, settings: &Value) -> Vec<Violation> {
    let filled = defaults::applied(schema, settings.clone());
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

/// `None` if the schema cannot be compiled.
pub(super) fn accepts(schema: &Value, value: &Value) -> Option<bool> {
    compile(schema, value).map(|validator| validator.is_valid(value))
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

fn has_references(schema: &Value) -> bool {
    schema.members().any(|(key, part)| matches!(key, "$ref" | "$dynamicRef") || has_references(part))
        || schema.items().iter().any(has_references)
}

/// A validator that is good for `value`, and for `value` with members left out.
fn compile(schema: &Value, value: &Value) -> Option<Validator> {
    // A reference could lead into a part that was left out.
    let value = (!has_references(schema)).then_some(value);
    let options = jsonschema::options().with_draft(Draft::Draft202012).offline();
    (options.should_validate_formats(true).with_format("uri", |text| url::Url::parse(text).is_ok()))
        .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(MAX_BACKTRACKS))
        .build(&in_current_draft(schema, value))
        .ok()
}

/// OpenClaw reads every draft's keywords at once, whatever `$schema` says, and of the formats enforces only `uri`.
/// Given the `subject`, this leaves out the properties that it lacks: they cost the most to compile.
fn in_current_draft(schema: &Value, subject: Option<&Value>) -> Value {
    let whole = |part| in_current_draft(part, None);
    let Some(keywords) = schema.as_object() else { return schema.clone() };
    let (is_tuple, is_nullable) = (schema["items"].is_array(), schema["nullable"] == true);
    let mut converted = Map::new();
    for (key, value) in keywords {
        let (key, value) = match key.as_str() {
            "$schema" | "default" | "description" | "title" | "examples" => continue,
            "format" if value != "uri" => continue,
            "type" if is_nullable && value != "null" => {
                let types = value
                    .as_array()
                    .map_or(std::slice::from_ref(value), Vec::as_slice)
                    .iter()
                    .filter(|name| *name != "null");
                ("type", types.cloned().chain(["null".into()]).collect())
            }
            "items" if is_tuple => ("prefixItems", value.items().iter().map(whole).collect()),
            "additionalItems" if is_tuple => ("items", whole(value)),
            "properties" if let Some(subject) = subject => {
                let present = |(name, part)| Some((name, in_current_draft(part, Some(subject.get(name)?))));
                ("properties", value.members().filter_map(present).collect())
            }
            key if MAP_KEYWORDS.contains(&key) || key == "dependencies" => {
                (key, value.members().map(|(name, part)| (name, whole(part))).collect())
            }
            key if LIST_KEYWORDS.contains(&key) => (key, value.items().iter().map(whole).collect()),
            key if SINGLE_KEYWORDS.contains(&key) => (key, whole(value)),
            key => (key, value.clone()),
        };
        converted.insert(key.to_owned(), value);
    }
    Value::Object(converted)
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
