//! Whether OpenClaw takes a schema for a schema at all.

use foldhash::{HashMap, HashSet};
use plugplan_text::json::{Lenient, push_segment};
use serde_json::Value;

use super::keywords::{LIST_KEYWORDS, MAP_KEYWORDS, SINGLE_KEYWORDS, target};
use crate::pattern::Pattern;

const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];
/// How many schemas may apply to one value once references are followed, and through how many references.
const MAX_EXPANSION: u64 = 100_000;
const MAX_REFERENCE_CHAIN: usize = 64;
const NO_PATTERN: &str = "must be a regular expression that JavaScript compiles with the `u` flag";

#[derive(Debug, PartialEq, Eq)]
pub struct ShapeFault {
    /// Within the schema.
    pub pointer: String,
    /// Such as "must be a string".
    pub problem: &'static str,
}

pub fn shape_fault(schema: &Value) -> Option<ShapeFault> {
    Inspector { root: schema, sizes: HashMap::default() }.schema(schema).err()
}

fn fault(problem: &'static str) -> ShapeFault {
    ShapeFault { pointer: String::new(), problem }
}

fn below(key: &str, fault: ShapeFault) -> ShapeFault {
    let mut pointer = String::new();
    push_segment(&mut pointer, key);
    ShapeFault { pointer: pointer + &fault.pointer, ..fault }
}

fn is_names(value: &Value) -> bool {
    value.as_array().is_some_and(|items| items.iter().all(Value::is_string))
}

fn is_pattern(source: &str) -> bool {
    Pattern::of_schema(source).is_some()
}

fn is_set(value: &Value) -> bool {
    let mut seen = HashSet::default();
    value.is_array() && value.items().iter().all(|item| seen.insert(item))
}

struct Inspector<'a> {
    root: &'a Value,
    /// For each reference, how many schemas it brings. `None` while it is being counted.
    sizes: HashMap<&'a str, Option<u64>>,
}

impl<'a> Inspector<'a> {
    fn schema(&mut self, schema: &'a Value) -> Result<(), ShapeFault> {
        if !schema.is_object() && !schema.is_boolean() {
            return Err(fault("must be a schema: an object or a boolean"));
        }
        schema
            .members()
            .try_for_each(|(key, value)| self.keyword(schema, key, value).map_err(|fault| below(key, fault)))
    }

    fn keyword(&mut self, schema: &Value, key: &str, value: &'a Value) -> Result<(), ShapeFault> {
        let is_type = |value: &Value| TYPES.iter().any(|name| value == name);
        let is_filled = !value.items().is_empty();
        let (holds, problem) = match key {
            "type" => (
                is_type(value) || (is_filled && is_set(value) && value.items().iter().all(is_type)),
                "must name JSON Schema types, each once",
            ),
            "nullable" => {
                (value.is_boolean() && schema.get("type").is_some(), "must be a boolean with a `type` beside it")
            }
            "$ref" | "$dynamicRef" => {
                return self.reference(value.as_str().ok_or(fault("must be a string"))?, 0).map(drop);
            }
            "$anchor" | "$comment" | "$dynamicAnchor" | "$id" | "$schema" | "contentEncoding" | "contentMediaType"
            | "description" | "format" | "title" => (value.is_string(), "must be a string"),
            "pattern" => (value.as_str().is_some_and(is_pattern), NO_PATTERN),
            "patternProperties" if let Some((source, _)) = value.members().find(|(source, _)| !is_pattern(source)) => {
                return Err(below(source, fault(NO_PATTERN)));
            }
            "exclusiveMaximum" | "exclusiveMinimum" | "maximum" | "minimum" => (value.is_number(), "must be a number"),
            "multipleOf" => (value.as_f64() > Some(0.0), "must be a positive number"),
            "maxContains" | "maxItems" | "maxLength" | "maxProperties" | "minContains" | "minItems" | "minLength"
            | "minProperties" => (
                value.as_f64().is_some_and(|count| count >= 0.0 && count.fract() == 0.0),
                "must be a whole number, 0 or more",
            ),
            "deprecated" | "readOnly" | "uniqueItems" | "writeOnly" => (value.is_boolean(), "must be a boolean"),
            "required" => (is_names(value) && is_set(value), "must be a list of property names, each once"),
            "enum" => (is_filled && is_set(value), "must be a list of one or more distinct values"),
            "dependentRequired" => (
                value.is_object() && value.members().all(|(_, names)| is_names(names)),
                "must map names to lists of names",
            ),
            _ if MAP_KEYWORDS.contains(&key) || key == "dependencies" => {
                let mut parts = value.members().filter(|(_, part)| key != "dependencies" || !is_names(part));
                parts.try_for_each(|(name, part)| self.schema(part).map_err(|fault| below(name, fault)))?;
                (value.is_object(), "must map names to schemas")
            }
            _ if LIST_KEYWORDS.contains(&key) || (key == "items" && value.is_array()) => {
                value
                    .items()
                    .iter()
                    .enumerate()
                    .try_for_each(|(at, part)| self.schema(part).map_err(|fault| below(&at.to_string(), fault)))?;
                (is_filled || (value.is_array() && !key.ends_with("Of")), "must be a list of one or more schemas")
            }
            _ if SINGLE_KEYWORDS.contains(&key) => return self.schema(value),
            _ => return Ok(()),
        };
        if holds { Ok(()) } else { Err(fault(problem)) }
    }

    /// How many schemas the reference applies to the value at hand.
    fn reference(&mut self, reference: &'a str, chain: usize) -> Result<u64, ShapeFault> {
        let endless = || fault("leads in a circle, or to more schemas than can be checked");
        if let Some(size) = self.sizes.get(reference) {
            return size.ok_or_else(endless);
        }
        let Some(schema) = target(self.root, reference).filter(|schema| schema.is_object() || schema.is_boolean())
        else {
            let name = reference.split('#').find(|part| !part.is_empty()).filter(|name| !name.starts_with('/'));
            return if name.is_some_and(|name| is_named(self.root, name)) {
                Ok(1)
            } else {
                Err(fault("points at nothing in this schema"))
            };
        };
        self.sizes.insert(reference, None);
        let size = if chain < MAX_REFERENCE_CHAIN { self.expansion(schema, chain + 1)? } else { u64::MAX };
        self.sizes.insert(reference, Some(size));
        if size > MAX_EXPANSION { Err(endless()) } else { Ok(size) }
    }

    fn expansion(&mut self, schema: &'a Value, chain: usize) -> Result<u64, ShapeFault> {
        let listed = ["allOf", "anyOf", "oneOf"].into_iter().flat_map(|key| schema[key].items());
        let mut parts = listed.chain(["not", "if", "then", "else"].into_iter().filter_map(|key| schema.get(key)));
        let own = schema["$ref"].as_str().map_or(Ok(1), |reference| self.reference(reference, chain))?;
        parts.try_fold(own, |size, part| Ok(size.saturating_add(self.expansion(part, chain + 1)?)))
    }
}

/// Whether some part of the schema has this anchor, or an `$id` that ends so.
fn is_named(schema: &Value, name: &str) -> bool {
    let is_it = |(key, value): (&str, &Value)| match key {
        "$anchor" | "$dynamicAnchor" => value == name,
        "$id" => value.as_str().is_some_and(|id| id.trim_end_matches('#').ends_with(name) || name.ends_with(id)),
        _ => is_named(value, name),
    };
    schema.members().any(is_it) || schema.items().iter().any(|item| is_named(item, name))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn points_at_the_fault() {
        let pointer = |schema: Value| shape_fault(&schema).map(|fault| fault.pointer);
        assert_eq!(pointer(json!({"properties": {"a": {"required": true}}})).unwrap(), "/properties/a/required");
        assert_eq!(pointer(json!({"anyOf": [{}, {"type": "text"}]})).unwrap(), "/anyOf/1/type");
        assert_eq!(pointer(json!({"items": {"$ref": "#/nope"}})).unwrap(), "/items/$ref");
        assert_eq!(pointer(json!({"allOf": [{"$ref": "#"}]})).unwrap(), "/allOf/0/$ref");
        assert_eq!(
            pointer(json!({"properties": {"child": {"$ref": "#"}, "type": {"type": ["string", "null"]}}})),
            None
        );
    }

    #[test]
    fn refuses_references_that_multiply() {
        let level =
            |at: usize| (at.to_string(), json!({"anyOf": vec![json!({"$ref": format!("#/$defs/{}", at + 1)}); 4]}));
        let levels: Value = (0..20).map(level).chain([("20".to_owned(), json!({}))]).collect();
        assert!(shape_fault(&json!({"$defs": levels})).is_some_and(|fault| fault.problem.contains("more schemas")));
    }
}
