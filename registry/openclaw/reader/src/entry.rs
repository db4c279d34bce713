//! Which file OpenClaw would import for an entry that `package.json` names.

use std::path::{Path, PathBuf};

use path_clean::PathClean;
use plugplan_codes::Code;
use plugplan_files::Meta;
use plugplan_javascript::built_files;
use plugplan_text::paths;

use super::root::{Inside, Root};

/// Tried in this order when `package.json` names no entry.
pub(super) const INDEX_FILES: [&str; 4] = ["index.ts", "index.js", "index.mjs", "index.cjs"];

pub(super) struct EntryRules {
    /// A compiled file is preferred to a TypeScript entry.
    pub prefers_built: bool,
    /// A TypeScript entry with no compiled file is refused.
    pub requires_built: bool,
    /// The entry's `.js` twin will do where the entry is missing, and its mode, owner and contents do not count.
    pub is_bundled: bool,
}

pub(super) struct EntryFault {
    pub code: Code,
    pub message: String,
}

type Found = (PathBuf, Meta);

/// Whether OpenClaw takes a file of this name for plugin code.
pub(super) fn is_code_file(name: &str) -> bool {
    let has_ending =
        |endings: &[&str]| endings.iter().any(|ending| name.len() > ending.len() && name.ends_with(ending));
    has_ending(&[".ts", ".js", ".mts", ".cts", ".mjs", ".cjs"])
        && !has_ending(&[".d.ts", ".d.mts", ".d.cts"])
        && !name.to_lowercase().contains(".test.")
}

fn relative(root: &Root<'_, '_>, entry: &str) -> PathBuf {
    let cleaned = Path::new(entry).clean();
    if !cleaned.is_absolute() && !cleaned.starts_with("..") {
        return cleaned;
    }
    paths::resolve(root.path, &cleaned).strip_prefix(root.path).map_or(cleaned, Path::to_owned)
}

fn look(root: &mut Root<'_, '_>, path: &Path, rules: &EntryRules) -> Result<Option<Found>, EntryFault> {
    match if rules.is_bundled { root.find_unstamped(path) } else { root.find(path) } {
        Inside::File(path, meta) => Ok(Some((path, meta))),
        Inside::Absent => Ok(None),
        Inside::Refused(reason) => {
            let message = format!("OpenClaw refuses the entry {}: {reason}", path.display());
            Err(EntryFault { code: Code::EntryUnsafe, message })
        }
    }
}

/// `runtime` is the compiled file that the package names for `entry`, if it names one.
pub(super) fn resolve(
    root: &mut Root<'_, '_>,
    entry: &str,
    runtime: Option<&str>,
    rules: &EntryRules,
) -> Result<Found, EntryFault> {
    let or_twin = |root: &mut Root<'_, '_>, path: &Path, found: Option<Found>| {
        let twin =
            if found.is_none() && rules.is_bundled { look(root, &path.with_extension("js"), rules)? } else { None };
        found.or(twin).ok_or_else(|| {
            let message = format!("the entry {} does not exist", path.display());
            EntryFault { code: Code::EntryMissing, message }
        })
    };
    let entry = relative(root, entry);
    let source = look(root, &entry, rules)?;
    if let Some(runtime) = runtime.map(|runtime| relative(root, runtime)) {
        let found = look(root, &runtime, rules)?;
        return or_twin(root, &runtime, found);
    }
    let built = if rules.prefers_built { built_files(&entry) } else { Vec::new() };
    for file in &built {
        if let Some(found) = look(root, file, rules)? {
            return Ok(found);
        }
    }
    if let Some(expected) = built.first().filter(|_| rules.requires_built) {
        let message = format!(
            "an installed plugin needs compiled output for {}, such as {}",
            entry.display(),
            expected.display()
        );
        return Err(EntryFault { code: Code::EntryNotBuilt, message });
    }
    or_twin(root, &entry, source)
}
