//! Turns a change into a JSON Patch for the file that holds the key, and plans with it applied.

use std::path::PathBuf;

use json_patch::Patch;
use plugplan_registry::json::{self, Syntax, pointer_segments};
use plugplan_registry::openclaw::config::defined_prefix;
use plugplan_registry::openclaw::manifest::MAX_MANIFEST_BYTES;
use serde_json::{Value, json};

use crate::openclaw::Installation;

/// Pointers are into the whole config, whichever files it is made of.
pub(super) enum Change {
    Set(String, Value),
    Append(String, Value),
    /// Takes these items out of a list.
    Remove(String, Vec<Value>),
    SetInManifest(PathBuf, String, Value),
}

pub(super) struct Patched {
    pub installation: Installation,
    pub path: PathBuf,
    pub patch: Patch,
}

/// One operation that sets `pointer`, creating the objects on the way.
fn set_operation(document: &Value, pointer: &str, value: Value) -> Value {
    let defined = defined_prefix(document, pointer);
    let is_extensible = defined != pointer && document.pointer(defined).is_some_and(Value::is_object);
    let end = if is_extensible {
        pointer[defined.len() + 1..].find('/').map_or(pointer.len(), |at| defined.len() + 1 + at)
    } else {
        defined.len()
    };
    let missing: Vec<_> = pointer_segments(&pointer[end..]).collect();
    let value = missing.into_iter().rfold(value, |inner, key| json!({key: inner}));
    json!({"op": if is_extensible { "add" } else { "replace" }, "path": &pointer[..end], "value": value})
}

impl Installation {
    /// `None` if the change makes no difference, or leaves a file that cannot be read.
    pub(super) fn patched(&self, change: Change) -> Option<Patched> {
        let (path, before, operations) = match change {
            Change::Set(pointer, value) => {
                let (document, local) = self.config.document_of(&pointer);
                (document.path.clone(), document.value.clone(), vec![set_operation(&document.value, local, value)])
            }
            Change::Append(pointer, item) => {
                let (document, local) = self.config.document_of(&pointer);
                let operation = match document.value.pointer(local) {
                    Some(Value::Array(items)) if items.contains(&item) => return None,
                    Some(Value::Array(_)) => json!({"op": "add", "path": format!("{local}/-"), "value": item}),
                    _ => set_operation(&document.value, local, json!([item])),
                };
                (document.path.clone(), document.value.clone(), vec![operation])
            }
            // One file at a time; the search comes back for the next. From the end, so that positions hold.
            Change::Remove(pointer, items) => {
                let written = self.config.written_items(&pointer, |item| items.contains(item));
                let document = written.first()?.0;
                let here = written.iter().rev().filter(|(other, _)| std::ptr::eq(*other, document));
                (
                    document.path.clone(),
                    document.value.clone(),
                    here.map(|(_, local)| json!({"op": "remove", "path": local})).collect(),
                )
            }
            Change::SetInManifest(path, pointer, value) => {
                let before = json::parse(&self.files.read(&path, MAX_MANIFEST_BYTES).ok()?, Syntax::Json5).ok()?;
                let operations = vec![set_operation(&before, &pointer, value)];
                (path, before, operations)
            }
        };
        let patch: Patch = serde_json::from_value(operations.into()).ok()?;
        let mut after = before.clone();
        json_patch::patch(&mut after, &patch).ok().filter(|()| after != before)?;
        let mut files = self.files.clone();
        let installation = if self.config.documents.iter().any(|document| document.path == path) {
            let config = self.config.with_document(&self.site, &path, after, &mut files).ok()?;
            Self { files, ..self.what_if(config, None).ok()? }
        } else {
            files.pretend(&path, after.to_string());
            self.what_if(self.config.clone(), Some(files)).ok()?
        };
        Some(Patched { installation, path, patch })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sets_a_key_however_much_of_its_path_exists() {
        let operation = |document| set_operation(&document, "/a/b~1c/d", json!(1));
        assert_eq!(operation(json!({})), json!({"op": "add", "path": "/a", "value": {"b/c": {"d": 1}}}));
        assert_eq!(operation(json!({"a": {"b/c": {}}})), json!({"op": "add", "path": "/a/b~1c/d", "value": 1}));
        assert_eq!(
            operation(json!({"a": {"b/c": true}})),
            json!({"op": "replace", "path": "/a/b~1c", "value": {"d": 1}})
        );
        assert_eq!(
            operation(json!({"a": {"b/c": {"d": 0}}})),
            json!({"op": "replace", "path": "/a/b~1c/d", "value": 1})
        );
    }
}
