//! Reads a manifest, and gives its faults their lines.

use std::io;
use std::path::Path;

use plugplan_codes::{Code, Diagnostic, Fault, Level};
use plugplan_files::is_absent;
use plugplan_text::json::{self, Located, Syntax};
use plugplan_text::{paths, text};
use serde_json::Value;

pub const MAX_MANIFEST_BYTES: u64 = 4 << 20;
/// How many faults of one manifest are reported.
const MAX_FAULTS: usize = 200;

/// The faults as diagnostics of the manifest at `path`, the gravest first.
pub fn located(mut faults: Vec<Fault>, path: &Path, bytes: &[u8], plugin_id: &str) -> Vec<Diagnostic> {
    if faults.is_empty() {
        return Vec::new();
    }
    faults.sort_by_key(|fault| fault.level);
    let source = text::decode(bytes);
    let located = Located::new(&source);
    faults.into_iter().take(MAX_FAULTS).map(|fault| fault.in_file(path, &located).about(plugin_id)).collect()
}

/// The bytes and the value of a strict JSON manifest.
pub fn read_manifest(path: &Path, read: io::Result<Vec<u8>>) -> Result<(Vec<u8>, Value), Box<Diagnostic>> {
    let folder = paths::parent(path);
    let bytes = read.map_err(|error| {
        if !is_absent(&error) {
            Diagnostic::new(Code::ManifestUnreadable, path, error.to_string())
        } else if paths::has_replaced_bytes(paths::name(folder)) && !folder.exists() {
            Diagnostic::misnamed_folder(folder)
        } else {
            Diagnostic::new(Code::ManifestMissing, folder, format!("no {} here", paths::name(path)))
                .with_level(Level::Warning)
        }
    })?;
    let value = json::parse(&bytes, Syntax::Json).map_err(|error| {
        Diagnostic::new(Code::ManifestSyntax, path, format!("invalid JSON: {}", error.message))
            .at(Some(error.position))
            .with_help("the host takes strict JSON in UTF-8: no comments, trailing commas or byte order mark")
    })?;
    Ok((bytes, value))
}
