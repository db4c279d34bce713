//! Sets and removes config keys that are written as people type them: `a.b`, `a[0]` and `a["b.c"]`.

use serde_json::{Map, Value};

use crate::{Error, Result};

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

/// The place at `path`, with objects made on the way. The position just past a list's end adds an item.
pub(crate) fn place<'a>(config: &'a mut Value, path: &[&str]) -> Result<&'a mut Value> {
    path.iter().enumerate().try_fold(config, |parent, (depth, segment)| match parent {
        Value::Array(items) => {
            let at = segment.parse().ok().filter(|at: &usize| *at <= items.len()).ok_or_else(|| {
                let list = path[..depth].join(".");
                Error::bad_request(format!("`{list}` is a list, so a position from 0 to {} must follow", items.len()))
            })?;
            items.extend((at == items.len()).then_some(Value::Null));
            Ok(&mut items[at])
        }
        Value::Object(_) => Ok(&mut parent[*segment]),
        _ if *segment == "0" => {
            *parent = vec![Value::Null].into();
            Ok(&mut parent[0])
        }
        _ => {
            *parent = Map::new().into();
            Ok(&mut parent[*segment])
        }
    })
}

pub(super) fn set(config: &mut Value, key: &str, value: Value) -> Result<()> {
    place(config, &segments(key)?).map(|place| *place = value)
}

/// A key that is not there is an error: it is probably misspelt, and "no difference" would mislead.
pub(super) fn unset(config: &mut Value, key: &str) -> Result<()> {
    let path = segments(key)?;
    let (last, parents) = path.split_last().expect("a key has a segment");
    let removed = match place(config, parents)? {
        Value::Array(items) => last.parse().ok().filter(|at| *at < items.len()).map(|at| items.remove(at)),
        Value::Object(members) => members.shift_remove(*last),
        _ => None,
    };
    removed.map(drop).ok_or_else(|| Error::bad_request(format!("the config has no `{key}` to remove")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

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
