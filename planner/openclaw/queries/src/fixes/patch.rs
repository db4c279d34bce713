//! Turns a change into a JSON Patch for the file that holds the key, and plans with it applied.

use std::path::PathBuf;

use json_patch::{Patch, PatchOperation};
use plugplan_files::Files;
use plugplan_openclaw_reader::config::{Config, Locator, defined_prefix};
use plugplan_openclaw_reader::manifest::MAX_MANIFEST_BYTES;
use plugplan_protocol::Edit;
use plugplan_text::json::{self, Syntax, pointer_segments};
use serde_json::{Value, json};

use crate::installation::Installation;

/// Pointers are into the whole config as it is written, whichever files it is made of.
#[derive(Clone)]
pub enum Change {
    Set(String, Value),
    /// Adds those of these items that the list lacks.
    Append(String, Vec<Value>),
    /// Takes these items out of a list.
    Remove(String, Vec<Value>),
    /// Takes a key out of its object.
    Unset(String),
    /// Gives the key at the first pointer the place of the second.
    Rename(String, String),
    SetInManifest(PathBuf, String, Value),
}

pub struct Patched {
    pub installation: Installation,
    pub edit: Edit,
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

/// `None` if the change makes no difference, or leaves a file that cannot be read.
pub fn patched(installation: &Installation, change: Change) -> Option<Patched> {
    let Installation { config, site, .. } = installation;
    let line = match &change {
        Change::SetInManifest(..) => None,
        Change::Set(pointer, _)
        | Change::Append(pointer, _)
        | Change::Remove(pointer, _)
        | Change::Unset(pointer)
        | Change::Rename(pointer, _) => Locator::new(config).place(pointer).position.map(|at| at.line),
    };
    let (path, patch, after) = patch_for(config, &installation.files, change)?;
    let mut files = installation.files.clone();
    let installation = if config.documents.iter().any(|document| document.path == path) {
        let config = config.with_document(site, &path, after, &mut files).ok()?;
        let mut changed = installation.with_config(config).ok()?;
        changed.files = files;
        changed
    } else {
        files.pretend(&path, after.to_string());
        installation.what_if(config.clone(), Some(files)).ok()?
    };
    Some(Patched { installation, edit: Edit::new(&path, line, patch) })
}

/// The file to edit, the patch, and what the file then holds. `None` if the change makes no difference.
pub fn patch_for(config: &Config, files: &Files, change: Change) -> Option<(PathBuf, Patch, Value)> {
    let (path, before, operations) = operations(config, files, change)?;
    let patch: Patch = serde_json::from_value(operations.into()).ok()?;
    // Making a place for a key must not overwrite a value that stands in its way.
    let is_move = patch.iter().any(|operation| matches!(operation, PatchOperation::Move(_)));
    if is_move && patch.iter().any(|operation| matches!(operation, PatchOperation::Replace(_))) {
        return None;
    }
    let mut after = before.clone();
    json_patch::patch(&mut after, &patch).ok()?;
    (after != before).then_some((path, patch, after))
}

/// The file to edit, what it holds, and the operations of the patch.
fn operations(config: &Config, files: &Files, change: Change) -> Option<(PathBuf, Value, Vec<Value>)> {
    let (document, operations) = match change {
        Change::Set(pointer, value) => {
            let (document, local) = config.document_of(&pointer);
            (document, vec![set_operation(document.value(), local, value)])
        }
        Change::Append(pointer, items) => {
            let (document, local) = config.document_of(&pointer);
            let operations = match document.value().pointer(local) {
                Some(Value::Array(known)) => {
                    let new = items.iter().filter(|item| !known.contains(item));
                    new.map(|item| json!({"op": "add", "path": format!("{local}/-"), "value": item})).collect()
                }
                _ => vec![set_operation(document.value(), local, items.into())],
            };
            (document, operations)
        }
        // One file at a time; the search comes back for the next. From the end, so that positions hold.
        Change::Remove(pointer, items) => {
            let mut written = config.written_items(&pointer);
            written.retain(|written| items.contains(&written.filled));
            let document = written.first()?.document;
            let here = written.iter().rev().filter(|written| std::ptr::eq(written.document, document));
            (document, here.map(|written| json!({"op": "remove", "path": written.pointer})).collect())
        }
        Change::Unset(pointer) => {
            let (document, local) = config.document_of(&pointer);
            (document, vec![json!({"op": "remove", "path": local})])
        }
        Change::Rename(old, new) => {
            let (document, local) = config.document_of(&old);
            // What stands under the new key would be lost.
            let new = new.strip_prefix(&document.mount).filter(|new| document.value().pointer(new).is_none())?;
            let (parent, _) = new.rsplit_once('/')?;
            let mut operations = Vec::new();
            if document.value().pointer(parent).is_none() {
                operations.push(set_operation(document.value(), parent, json!({})));
            }
            operations.push(json!({"op": "move", "from": local, "path": new}));
            (document, operations)
        }
        Change::SetInManifest(path, pointer, value) => {
            let before = json::parse(&files.read(&path, MAX_MANIFEST_BYTES).ok()?, Syntax::Json5).ok()?;
            let operations = vec![set_operation(&before, &pointer, value)];
            return Some((path, before, operations));
        }
    };
    Some((document.path.clone(), document.value().clone(), operations))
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
