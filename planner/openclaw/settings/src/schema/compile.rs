//! Makes a validator that judges as the gateway's does.

use jsonschema::paths::Location;
use jsonschema::{Draft, Keyword, PatternOptions, ValidationError, Validator};
use plugplan_text::json::Lenient;
use serde_json::{Map, Value};

use super::keywords::{LIST_KEYWORDS, MAP_KEYWORDS, SINGLE_KEYWORDS};
use crate::pattern::{Backtracking, Pattern, backtracking, repaired};

/// JavaScript's engine cannot be stopped once it runs, so a pattern that could run for ever is left to the
/// validator's own, which gives up after this many steps.
const MAX_BACKTRACKS: usize = 100_000;
/// Stands for `pattern` wherever JavaScript's engine is safe to use.
const JAVASCRIPT_PATTERN: &str = "javaScriptPattern";

/// A validator that is good for `value`, and for `value` with members left out.
pub fn compile(schema: &Value, value: &Value) -> Option<Validator> {
    // A reference could lead into a part that was left out.
    let subject = if has_references(schema) { None } else { Some(value) };
    jsonschema::options()
        .with_draft(Draft::Draft202012)
        .offline()
        .should_validate_formats(true)
        .with_format("uri", |text| url::Url::parse(text).is_ok())
        .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(MAX_BACKTRACKS))
        .with_keyword(JAVASCRIPT_PATTERN, pattern_keyword)
        .build(&in_current_draft(schema, subject, value))
        .ok()
}

fn has_references(schema: &Value) -> bool {
    schema.members().any(|(key, part)| matches!(key, "$ref" | "$dynamicRef") || has_references(part))
        || schema.items().iter().any(has_references)
}

/// OpenClaw reads every draft's keywords at once, whatever `$schema` says, and of the formats enforces only `uri`.
/// Given the `subject`, this leaves out the properties that it lacks: they cost the most to compile.
fn in_current_draft(schema: &Value, subject: Option<&Value>, settings: &Value) -> Value {
    let whole = |part| in_current_draft(part, None, settings);
    let Some(keywords) = schema.as_object() else { return schema.clone() };
    let (is_tuple, is_nullable) = (schema["items"].is_array(), schema["nullable"] == true);
    let mut converted = Map::new();
    for (key, value) in keywords {
        let (key, value) = match key.as_str() {
            "$schema" | "default" | "description" | "title" | "examples" => continue,
            "format" if value != "uri" => continue,
            "type" if is_nullable && value != "null" => {
                let types = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                ("type", types.iter().filter(|name| *name != "null").cloned().chain(["null".into()]).collect())
            }
            "items" if is_tuple => ("prefixItems", value.items().iter().map(whole).collect()),
            "additionalItems" if is_tuple => ("items", whole(value)),
            "pattern" if let Some(source) = value.as_str() => match backtracking(source) {
                Backtracking::Mild => (JAVASCRIPT_PATTERN, value.clone()),
                Backtracking::RepeatedChoice | Backtracking::Nested => ("pattern", repaired(source).into()),
            },
            "patternProperties" => {
                let parts = value.members().enumerate();
                (
                    key.as_str(),
                    parts.map(|(at, (source, part))| (key_pattern(source, at, settings), whole(part))).collect(),
                )
            }
            "properties" if let Some(subject) = subject => {
                let present = |(name, part)| Some((name, in_current_draft(part, Some(subject.get(name)?), settings)));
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

/// The validator takes no other engine for `patternProperties`. So the pattern becomes the list of the keys in
/// `settings` that JavaScript would match. `number` keeps two such lists in one schema apart.
fn key_pattern(source: &str, number: usize, settings: &Value) -> String {
    let Some(pattern) = Pattern::of_schema(source).filter(|_| backtracking(source) == Backtracking::Mild) else {
        return repaired(source).into_owned();
    };
    let (mut choices, mut pending) = (std::collections::BTreeSet::new(), vec![settings]);
    while let Some(value) = pending.pop() {
        pending.extend(value.items());
        for (key, member) in value.members() {
            pending.push(member);
            if pattern.matches(key) {
                choices.insert(format!("|^{}$", regex_lite::escape(key)));
            }
        }
    }
    // No text has a digit before its start.
    format!("{number}^{}", String::from_iter(choices))
}

struct PatternKeyword {
    pattern: Pattern,
    source: Value,
}

fn pattern_keyword<'a>(
    _: &'a Map<String, Value>,
    source: &'a Value,
    _: Location,
) -> Result<Box<dyn for<'i> Keyword<'i>>, ValidationError<'a>> {
    match source.as_str().and_then(Pattern::of_schema) {
        Some(pattern) => Ok(Box::new(PatternKeyword { pattern, source: source.clone() })),
        None => Err(ValidationError::custom("not a regular expression")),
    }
}

impl<'i> Keyword<'i> for PatternKeyword {
    fn validate(&self, value: &'i Value) -> Result<(), ValidationError<'i>> {
        if self.is_valid(value) {
            return Ok(());
        }
        Err(ValidationError::custom(format!("the value does not match {}", self.source)))
    }

    fn is_valid(&self, value: &'i Value) -> bool {
        value.as_str().is_none_or(|text| self.pattern.matches(text))
    }
}
