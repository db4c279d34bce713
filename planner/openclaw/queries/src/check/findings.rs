//! What the findings about an installation share.

use plugplan_codes::Diagnostic;
use plugplan_openclaw_reader::Plugin;
use plugplan_text::paths;
use serde_json::Value;

use crate::inquiry::Inquiry;
use crate::known_names::with_install_or_near_match;
use crate::subject::{Subject, subject};

/// The manifest as discovered, or else the plugin's one file.
pub fn home_of(plugin: Plugin<'_>) -> String {
    let folder = plugin.folder();
    match folder.manifest_file.as_deref() {
        Some(file) => paths::text(&std::path::Path::new(folder.path.as_str()).join(file)),
        None => plugin.source().unwrap_or(&folder.path).to_owned(),
    }
}

/// A name with an unset variable in it has a finding of its own.
pub fn is_unfilled(name: &str) -> bool {
    name.contains("${")
}

/// The name as a message may quote it: what a variable stands for is shown only where it names something.
pub fn quoted(inquiry: &Inquiry<'_>, at: &Value, name: &str) -> String {
    format!("`{}`", inquiry.explainer.locator.shown(at, name))
}

/// The finding with how to get a plugin for `name`, if nothing here has that name.
pub fn with_help_for_absent(finding: Diagnostic, inquiry: &Inquiry<'_>, name: &str) -> Diagnostic {
    match subject(inquiry, name, None) {
        Ok(Subject::Nothing) => with_install_or_near_match(finding, inquiry, name),
        _ => finding,
    }
}
