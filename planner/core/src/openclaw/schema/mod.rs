//! Plugins' JSON Schemas, as the gateway applies them to the config.

mod defaults;
mod shape;
mod validate;

use plugplan_registry::openclaw::Plugin;
use serde_json::{Map, Value};

pub(super) use shape::shape_fault;
pub(super) use validate::{Violation, violations};

use super::evaluation::Evaluation;
use super::policy::View;

/// Whether the gateway checks this plugin's settings, which also fills in their defaults.
pub(super) fn is_validated(evaluation: &Evaluation<'_>, plugin: Plugin<'_>, settings: &Value) -> bool {
    let policy = &evaluation.policy;
    let is_enabled = || {
        policy.verdict(plugin, policy.standing(View::Written, plugin)).is_enabled()
            && !evaluation.loses_memory_slot(plugin)
    };
    !policy.block.is_null() && !evaluation.catalog.extras().missed_a_path && (settings.is_object() || is_enabled())
}

/// The plugin's `config` with its schema's defaults. `None` where they make no difference to an answer.
pub(super) fn settings_with_defaults(
    evaluation: &Evaluation<'_>,
    plugin: Plugin<'_>,
    written: &Value,
) -> Option<Value> {
    let schema =
        plugin.manifest().schema_with_defaults.as_ref().filter(|_| is_validated(evaluation, plugin, written))?;
    let schema = serde_json::from_str(schema).ok()?;
    Some(defaults::applied(&schema, Value::Object(written.as_object().cloned().unwrap_or_else(Map::new))))
}

/// What a `$ref` within `root` points at. References by `$id` or anchor are left to the validator.
fn target<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(&reference.strip_prefix('#')?.replace("%24", "$").replace("%20", " "))
}

/// The keywords that hold schemas by name, in a list, and singly.
const MAP_KEYWORDS: [&str; 5] = ["$defs", "definitions", "dependentSchemas", "patternProperties", "properties"];
const LIST_KEYWORDS: [&str; 4] = ["allOf", "anyOf", "oneOf", "prefixItems"];
const SINGLE_KEYWORDS: [&str; 11] = [
    "additionalItems",
    "additionalProperties",
    "contains",
    "else",
    "if",
    "items",
    "not",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];
