//! Where one schema holds or names others.

use serde_json::Value;

/// What a `$ref` within `root` points at. References by `$id` or anchor are left to the validator.
pub fn target<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(&reference.strip_prefix('#')?.replace("%24", "$").replace("%20", " "))
}

/// The keywords that hold schemas by name, in a list, and singly.
pub const MAP_KEYWORDS: [&str; 5] = ["$defs", "definitions", "dependentSchemas", "patternProperties", "properties"];
pub const LIST_KEYWORDS: [&str; 4] = ["allOf", "anyOf", "oneOf", "prefixItems"];
pub const SINGLE_KEYWORDS: [&str; 11] = [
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
