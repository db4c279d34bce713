//! Matches the patterns of `activation.onConfigPaths` against a config.

use plugplan_text::json::Lenient;
use plugplan_text::text;
use serde_json::Value;

/// Whether a value that is present counts as on: it is neither `false` nor `{enabled: false}`.
pub fn is_switched_on(value: &Value) -> bool {
    *value != false && value["enabled"] != false
}

pub fn path_segments(pattern: &str) -> impl Iterator<Item = &str> + Clone {
    pattern.split('.').map(text::trim).filter(|segment| !segment.is_empty())
}

/// The first value that matches the rest of an `onConfigPaths` pattern and is switched on.
fn matching_value<'a, 'p>(value: &'a Value, mut pattern: impl Iterator<Item = &'p str> + Clone) -> Option<&'a Value> {
    let Some(segment) = pattern.next() else { return is_switched_on(value).then_some(value) };
    if segment == "*" {
        let mut children = value.items().iter().chain(value.members().map(|(_, member)| member));
        return children.find_map(|child| matching_value(child, pattern.clone()));
    }
    let item = || segment.parse::<usize>().ok().filter(|at| at.to_string() == segment).and_then(|at| value.get(at));
    matching_value(if value.is_array() { item() } else { value.get(segment) }?, pattern)
}

/// The first value of `config` that the pattern matches.
pub fn find<'a>(config: &'a Value, pattern: &str) -> Option<&'a Value> {
    path_segments(pattern).next()?;
    matching_value(config, path_segments(pattern))
}
