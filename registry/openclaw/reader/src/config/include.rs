//! `$include`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use plugplan_codes::{Error, Result};
use plugplan_files::open_without_waiting;
use plugplan_index::Probe;
use plugplan_text::json::{MAX_DEPTH, pointer_segments, push_segment};
use plugplan_text::paths;
use serde_json::{Map, Value};

use super::document::{Document, unreadable};
use crate::site::Site;

const KEY: &str = "$include";
/// OpenClaw's own limits.
const MAX_CHAIN: usize = 10;
const MAX_FILE_BYTES: u64 = 2 << 20;
/// Ours: ten files that each include the next ten times would otherwise never finish.
const MAX_INCLUDES: usize = 2_000;
const MAX_TOTAL_BYTES: usize = 32 << 20;

/// Replaces each include in `value`, which is what `main` holds. Gives the files in order of precedence.
pub(super) fn resolve(site: &Site, main: Document, value: &mut Value, probe: &mut Probe<'_>) -> Result<Vec<Document>> {
    if !has_include(value) {
        return Ok(vec![main]);
    }
    let chain = vec![main.path.clone()];
    let mut resolver = Resolver { site, probe, chain, included: Vec::new(), count: 0, bytes: 0 };
    resolver.expand(value, &main, &mut String::new())?;
    Ok([main].into_iter().chain(resolver.included.into_iter().rev()).collect())
}

fn has_include(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_include),
        Value::Object(members) => members.iter().any(|(key, value)| key == KEY || has_include(value)),
        _ => false,
    }
}

struct Resolver<'a, 'p> {
    site: &'a Site,
    probe: &'a mut Probe<'p>,
    /// The files being read, outermost first.
    chain: Vec<PathBuf>,
    /// Weakest first.
    included: Vec<Document>,
    count: usize,
    bytes: usize,
}

impl Resolver<'_, '_> {
    /// Replaces each include in `value`, which lies at `pointer` in `document`.
    fn expand(&mut self, value: &mut Value, document: &Document, pointer: &mut String) -> Result<()> {
        let included = match value.as_object_mut().and_then(|members| members.shift_remove(KEY)) {
            Some(names) => Some(self.load_all(&names, document, pointer)?),
            None => None,
        };
        let length = pointer.len();
        let children: Box<dyn Iterator<Item = (String, &mut Value)>> = match value {
            Value::Array(items) => Box::new(items.iter_mut().enumerate().map(|(at, item)| (at.to_string(), item))),
            Value::Object(members) => Box::new(members.iter_mut().map(|(key, member)| (key.clone(), member))),
            _ => return Ok(()),
        };
        for (key, child) in children {
            push_segment(pointer, &key);
            self.expand(child, document, pointer)?;
            pointer.truncate(length);
        }
        if let Some(included) = included {
            let siblings = std::mem::replace(value, included);
            if siblings.as_object().is_some_and(|members| !members.is_empty()) {
                if !value.is_object() {
                    return Err(fault(document, pointer, "an include with keys beside it must hold an object".into()));
                }
                merge(value, siblings);
            }
        }
        Ok(())
    }

    fn load_all(&mut self, names: &Value, document: &Document, pointer: &str) -> Result<Value> {
        let mut merged = Value::Object(Map::new());
        for name in names.as_array().map_or(std::slice::from_ref(names), Vec::as_slice) {
            let fault = |message| fault(document, pointer, message);
            let name = name.as_str().ok_or_else(|| fault("`$include` takes a path or a list of paths".into()))?;
            let path = self.site.mapped(paths::resolve(paths::parent(&document.path), name));
            let mount = format!("{}{pointer}", document.mount);
            let source = self.read(&path, &mount).map_err(|problem| {
                let is_forbidden =
                    open_without_waiting(&path).is_err_and(|it| it.kind() == ErrorKind::PermissionDenied);
                let error = fault(format!("cannot include {}: {problem}", path.display()));
                error.stopping_host_if(!is_forbidden && !self.is_past_own_limit())
            })?;
            let (included, mut value) = Document::parse(&path, mount, &source)?;
            self.chain.push(path);
            self.expand(&mut value, &included, &mut String::new())?;
            self.chain.pop();
            self.included.push(included);
            merge(&mut merged, value);
        }
        Ok(merged)
    }

    fn read(&mut self, path: &Path, mount: &str) -> Result<Vec<u8>, String> {
        if self.chain.iter().any(|outer| outer == path) {
            return Err("it includes itself".into());
        }
        if self.chain.len() > MAX_CHAIN || pointer_segments(mount).count() > MAX_DEPTH {
            return Err(format!("includes are nested deeper than {MAX_CHAIN} files or {MAX_DEPTH} levels"));
        }
        self.count += 1;
        if self.is_past_own_limit() {
            return Err(format!("the config expands past {MAX_INCLUDES} includes or {MAX_TOTAL_BYTES} bytes"));
        }
        let files = self.probe.unrecorded();
        let meta = self.probe.stat(path).map_err(|error| error.to_string())?;
        let real = files.real(path).map_err(|error| error.to_string())?;
        let folders = self.allowed_folders();
        let really_inside = |folder: &PathBuf| files.real(folder).is_ok_and(|folder| real.starts_with(folder));
        if !folders.iter().any(|folder| paths::is_inside(path, folder)) || !folders.iter().any(really_inside) {
            return Err("it lies outside the config folder and OPENCLAW_INCLUDE_ROOTS".into());
        }
        let source = files.read_known(path, &meta, MAX_FILE_BYTES).map_err(|error| error.to_string())?;
        self.bytes += source.len();
        if meta.links > 1 { Err("it is a hard link".into()) } else { Ok(source) }
    }

    fn is_past_own_limit(&self) -> bool {
        self.count > MAX_INCLUDES || self.bytes > MAX_TOTAL_BYTES
    }

    fn allowed_folders(&self) -> Vec<PathBuf> {
        let listed = std::env::split_paths(self.site.environment.filled("OPENCLAW_INCLUDE_ROOTS").unwrap_or_default());
        let listed = listed.map(|path| paths::text(&path)).filter(|path| !path.trim().is_empty());
        listed.map(|path| self.site.user_path(&path)).chain([paths::parent(&self.chain[0]).to_owned()]).collect()
    }
}

fn fault(document: &Document, pointer: &str, message: String) -> Error {
    unreadable(&document.path, message).at(document.located().position(&format!("{pointer}/{KEY}")))
}

/// Objects merge, lists join, and anything else is replaced.
fn merge(base: &mut Value, addition: Value) {
    match (base, addition) {
        (Value::Array(items), Value::Array(more)) => items.extend(more),
        (Value::Object(members), Value::Object(more)) => {
            for (key, value) in more {
                merge(members.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, addition) => *base = addition,
    }
}
