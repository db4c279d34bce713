//! Fills in a schema's `default`s. An absent object is not created for the sake of defaults inside it.

use plugplan_text::json::{Lenient, MAX_DEPTH};
use serde_json::{Map, Value};

use super::compile::compile;
use super::keywords::target;
use crate::pattern::{Backtracking, Pattern, backtracking};

/// References can multiply the work without end.
const MAX_STEPS: usize = 200_000;

pub fn with_defaults(schema: &Value, value: Value) -> Value {
    let mut value = Some(value);
    Filler { root: schema, following: Vec::new(), steps: 0 }.fill(schema, &mut value);
    value.unwrap_or_default()
}

struct Filler<'a> {
    root: &'a Value,
    /// The references being followed. None is followed twice on one path.
    following: Vec<&'a str>,
    steps: usize,
}

impl<'a> Filler<'a> {
    fn fill(&mut self, schema: &'a Value, value: &mut Option<Value>) {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.following.len() > MAX_DEPTH / 8 {
            return;
        }
        if value.is_none() {
            *value = schema.get("default").cloned();
        }
        if let Some(reference) = schema["$ref"].as_str().filter(|reference| !self.following.contains(reference)) {
            self.following.push(reference);
            self.fill(target(self.root, reference).unwrap_or(&Value::Null), value);
            self.following.pop();
        }
        schema["allOf"].items().iter().for_each(|part| self.fill(part, value));
        match value {
            Some(Value::Array(items)) => self.fill_items(schema, items),
            Some(Value::Object(members)) => {
                self.fill_members(schema, members);
                self.fill_conditionally(schema, value);
            }
            _ => {}
        }
    }

    fn fill_present(&mut self, schema: &'a Value, value: &mut Value) {
        let mut slot = Some(value.take());
        self.fill(schema, &mut slot);
        *value = slot.unwrap_or_default();
    }

    fn fill_items(&mut self, schema: &'a Value, items: &mut [Value]) {
        let leading = schema.get("prefixItems").unwrap_or(&schema["items"]).items();
        let rest = if schema["items"].is_object() { &schema["items"] } else { &schema["additionalItems"] };
        items.iter_mut().enumerate().for_each(|(at, item)| self.fill_present(leading.get(at).unwrap_or(rest), item));
    }

    fn fill_members(&mut self, schema: &'a Value, members: &mut Map<String, Value>) {
        let properties = &schema["properties"];
        for (key, property) in properties.members() {
            let mut slot = members.get_mut(key).map(Value::take);
            self.fill(property, &mut slot);
            members.extend(slot.map(|value| (key.to_owned(), value)));
        }
        let patterns: Vec<_> = schema["patternProperties"]
            .members()
            .filter(|(source, _)| backtracking(source) == Backtracking::Mild)
            .filter_map(|(source, part)| Some((Pattern::of_schema(source)?, part)))
            .collect();
        for (key, value) in members.iter_mut() {
            let mut matching =
                patterns.iter().filter(|(pattern, _)| pattern.matches(key)).map(|(_, part)| *part).peekable();
            let is_additional = matching.peek().is_none() && properties.get(key).is_none();
            matching
                .chain(schema.get("additionalProperties").filter(|_| is_additional))
                .for_each(|part| self.fill_present(part, value));
        }
    }

    fn fill_conditionally(&mut self, schema: &'a Value, value: &mut Option<Value>) {
        for (key, dependent) in schema["dependencies"].members().chain(schema["dependentSchemas"].members()) {
            if value.as_ref().is_some_and(|object| object.get(key).is_some()) {
                self.fill(dependent, value);
            }
        }
        let (Some(condition), Some(object)) = (schema.get("if"), value.as_ref()) else { return };
        let Some(validator) = compile(condition, object) else { return };
        let branch = if validator.is_valid(object) { "then" } else { "else" };
        // Compiling the condition costs as much as many steps.
        self.steps += 500;
        self.fill(&schema[branch], value);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn fills_present_objects_and_follows_references_once() {
        let schema = json!({
            "properties": {
                "mode": {"$ref": "#/$defs/mode"},
                "absent": {"properties": {"size": {"default": 1}}},
                "tree": {"default": {}, "$ref": "#"},
            },
            "additionalProperties": {"properties": {"size": {"default": 2}}},
            "$defs": {"mode": {"default": "fast"}},
        });
        let filled = with_defaults(&schema, json!({"other": {}}));
        assert_eq!(filled, json!({"other": {"size": 2}, "mode": "fast", "tree": {"mode": "fast", "tree": {}}}));
    }
}
