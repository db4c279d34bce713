//! Sets and removes config keys, in memory.

use plugplan_codes::{Error, Result};
use plugplan_text::json;
use serde_json::{Map, Value};

/// One change to a host's config.
#[derive(Debug, Clone, PartialEq)]
pub struct ConfigEdit {
    keys: Vec<String>,
    /// `None` removes the key.
    value: Option<Value>,
}

impl ConfigEdit {
    /// Sets the value at `keys`, and makes the objects on the way. The position just past a list's end adds an item.
    pub fn set<'k>(keys: impl IntoIterator<Item = &'k str>, value: Value) -> Self {
        Self { keys: keys.into_iter().map(str::to_owned).collect(), value: Some(value) }
    }

    /// Removes the member or item at `keys`.
    pub fn unset<'k>(keys: impl IntoIterator<Item = &'k str>) -> Self {
        Self { keys: keys.into_iter().map(str::to_owned).collect(), value: None }
    }

    /// From a key as people type it: `a.b`, `a[0]` or `a["b.c"]`. With no `value`, it is removed.
    pub fn typed(key: &str, value: Option<Value>) -> Result<Self> {
        Ok(Self { value, ..Self::unset(segments(key)?) })
    }

    /// Makes the change. Removing a key that is not there is an error: it is probably misspelt.
    pub fn apply(&self, config: &mut Value) -> Result<()> {
        if let Some(value) = &self.value {
            *place(config, &self.keys)? = value.clone();
            return Ok(());
        }
        let absent = || Error::bad_request(format!("the config has no `{}` to remove", self.keys.join(".")));
        let (last, parents) = self.keys.split_last().ok_or_else(absent)?;
        let removed = match place(config, parents)? {
            Value::Array(items) => last.parse().ok().filter(|at| *at < items.len()).map(|at| items.remove(at)),
            Value::Object(members) => members.shift_remove(last),
            _ => None,
        };
        removed.map(drop).ok_or_else(absent)
    }

    /// Whether no file holds the value at `pointer` there any more: this set it, or moved it up its list.
    pub fn displaces(&self, pointer: &str) -> bool {
        let Some((last, parents)) = self.keys.split_last() else { return true };
        let list = json::pointer(parents.iter().map(String::as_str)) + "/";
        let Some(key) = pointer.strip_prefix(&list).and_then(|rest| json::pointer_segments(&format!("/{rest}")).next())
        else {
            return false;
        };
        match (&self.value, last.parse::<usize>(), key.parse::<usize>()) {
            (None, Ok(removed), Ok(at)) => at >= removed,
            _ => key == *last,
        }
    }
}

/// Far deeper than any real key. A value that is nested without limit would overflow the stack.
const MAX_SEGMENTS: usize = 64;

fn segments(key: &str) -> Result<Vec<&str>> {
    let malformed = || {
        Error::bad_request(format!("`{key}` is not a config key"))
            .with_help("write it as plugins.entries.acme.enabled, plugins.allow[0] or plugins.entries[\"a.b\"]")
    };
    let (mut found, mut rest) = (Vec::new(), key.trim());
    loop {
        let (segment, tail) = match rest.strip_prefix('[') {
            Some(inside) => inside.split_once(']').ok_or_else(malformed)?,
            None => rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())),
        };
        let segment = segment.trim().trim_matches(['"', '\'']);
        if segment.is_empty() || found.len() == MAX_SEGMENTS {
            return Err(malformed());
        }
        found.push(segment);
        if tail.is_empty() {
            return Ok(found);
        }
        rest = tail.strip_prefix('.').unwrap_or(tail);
    }
}

fn place<'a>(mut value: &'a mut Value, keys: &[String]) -> Result<&'a mut Value> {
    for (depth, key) in keys.iter().enumerate() {
        if !value.is_array() && !value.is_object() {
            *value = if key == "0" { Value::Array(Vec::new()) } else { Map::new().into() };
        }
        value = match value {
            Value::Array(items) => {
                let Some(at) = key.parse().ok().filter(|at: &usize| *at <= items.len()) else {
                    let (list, length) = (keys[..depth].join("."), items.len());
                    return Err(Error::bad_request(format!(
                        "`{list}` is a list, so a position from 0 to {length} must follow"
                    )));
                };
                if at == items.len() {
                    items.push(Value::Null);
                }
                &mut items[at]
            }
            object => &mut object[key],
        };
    }
    Ok(value)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn set(config: &mut Value, key: &str, value: Value) -> Result<()> {
        ConfigEdit::typed(key, Some(value))?.apply(config)
    }

    fn unset(config: &mut Value, key: &str) -> Result<()> {
        ConfigEdit::typed(key, None)?.apply(config)
    }

    #[test]
    fn keys_reach_members_and_items() {
        let mut config = json!({"a": {"list": ["x", "y"], "flag": true}});
        set(&mut config, "a.list[2]", json!("z")).unwrap();
        set(&mut config, " a.flag[\"b.c\"].d ", json!(1)).unwrap();
        set(&mut config, "a.new[0]", json!("first")).unwrap();
        unset(&mut config, "a.list.0").unwrap();
        assert_eq!(config, json!({"a": {"list": ["y", "z"], "flag": {"b.c": {"d": 1}}, "new": ["first"]}}));
    }

    #[test]
    fn keys_that_lead_nowhere_are_refused() {
        for key in ["", "a..b", "a.", "a[b", "list.2", "list.name", &"a.".repeat(100_000)] {
            assert!(set(&mut json!({"list": [0]}), key, json!(1)).is_err(), "{key}");
        }
        assert!(unset(&mut json!({"a": {}}), "a.b").is_err());
    }
}
