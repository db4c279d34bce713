//! Matches the patterns of `activation.onConfigPaths` against a config.

use std::cell::OnceCell;

use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::agents::{MIGRATED_KEYS, migrated_blocks};
use plugplan_registry::text;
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

pub struct ConfigPaths<'a> {
    config: &'a Value,
    /// Few patterns reach these blocks, so they are made on first need.
    migrated: OnceCell<Value>,
}

impl<'a> ConfigPaths<'a> {
    pub fn of(config: &'a Value) -> Self {
        Self { config, migrated: OnceCell::new() }
    }

    /// The top-level keys under which a pattern may match.
    pub fn keys(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.written().map(|(key, _)| key).chain(MIGRATED_KEYS)
    }

    fn written(&self) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        self.config.members().filter(|(key, _)| !MIGRATED_KEYS.contains(key))
    }

    /// The value that the pattern matches; null for one that only OpenClaw's migration of the agents puts there.
    pub fn find(&self, pattern: &str) -> Option<&'a Value> {
        let (whole, mut rest) = (path_segments(pattern), path_segments(pattern));
        let first = rest.next()?;
        let reaches = |key: &str| first == "*" || first == key;
        let mut blocks = self.written().filter(|(key, _)| reaches(key));
        blocks.find_map(|(_, block)| matching_value(block, rest.clone())).or_else(|| {
            MIGRATED_KEYS.into_iter().find(|key| reaches(key))?;
            matching_value(self.migrated.get_or_init(|| migrated_blocks(self.config)), whole.clone())?;
            Some(matching_value(self.config, whole).unwrap_or(&Value::Null))
        })
    }
}
