//! The small parts of answers that Fizz and Channek make alike.

use std::path::Path;

use foldhash::HashSet;
use plugplan_codes::{Code, Diagnostic, Error, Result};
use plugplan_protocol::*;
use plugplan_scoped::Document;
use plugplan_text::json::pointer_segments;
use serde_json::Value;

/// The cause, placed at the key of a settings file that `pointer` names.
pub fn keyed(cause: Cause, document: &Document, pointer: &str) -> Cause {
    let key = pointer_segments(pointer).collect::<Vec<_>>().join(".");
    Cause { key: Some(key), ..cause.at(&document.path, document.position(pointer)) }
}

/// Narrows a plan to the request's `onlyPluginIds`. Its other options are OpenClaw's.
pub fn narrowed(request: &PlanRequest, entries: impl Iterator<Item = PlanEntry>) -> Result<PlanAnswer> {
    if request.origin.is_some()
        || request.require_explicit_manifest_owner_trust
        || request.allow_restrictive_allowlist_bypass
    {
        return Err(Error::bad_request("origins, trust and allowlists narrow only OpenClaw's plans"));
    }
    let wanted: Option<HashSet<_>> = request.only_plugin_ids.as_ref().map(|ids| ids.iter().collect());
    Ok(entries.filter(|entry| wanted.as_ref().is_none_or(|wanted| wanted.contains(&entry.plugin_id))).collect())
}

pub fn nothing_to_check(folder: &Path, manifest_file: &str) -> Diagnostic {
    Diagnostic::new(Code::ManifestMissing, folder, format!("no {manifest_file} here, nor in any folder directly below"))
}

/// Neither app refuses to start because of a plugin.
pub fn check_answer(findings: Vec<Diagnostic>) -> CheckAnswer {
    let mut findings: Vec<_> =
        indexmap::IndexSet::<_, foldhash::fast::RandomState>::from_iter(findings).into_iter().collect();
    findings.sort_by_key(|finding| finding.level);
    CheckAnswer { boots: true, unchecked: Vec::new(), findings, releases: Vec::new() }
}

/// The fields that are neither null nor an empty list.
pub fn filled<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> serde_json::Map<String, Value> {
    let is_filled = |value: &Value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty());
    fields.into_iter().filter(|(_, value)| is_filled(value)).map(|(name, value)| (name.to_owned(), value)).collect()
}
