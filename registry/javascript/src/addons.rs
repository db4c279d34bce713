//! Packages with a native addon that was never built. OpenClaw's installer runs no install scripts.

use std::path::Path;

use plugplan_files::Kind;
use plugplan_index::Probe;
use plugplan_text::{regex, text};

use crate::MAX_FILE_BYTES;

/// Of a package with more files than this, nothing is said.
const MAX_FILES: usize = 500;
/// These hold neither the addon nor the code that loads it.
const SKIPPED_FOLDERS: [&str; 5] = ["node_modules", "deps", "test", "tests", "scripts"];

/// Whether the package at `root` has no `.node` file, and code that asks for one with nothing to fall back on.
pub(super) fn is_unbuilt(probe: &mut Probe<'_>, root: &Path) -> bool {
    if !probe.exists(&root.join("binding.gyp")) {
        return false;
    }
    let (mut folders, mut scripts, mut count) = (vec![root.to_owned()], Vec::new(), 0);
    while let Some(folder) = folders.pop() {
        let Ok(children) = probe.list(&folder) else { return false };
        count += children.len();
        for (name, kind) in children {
            if name.ends_with(".node") || name.ends_with(".wasm") || kind == Kind::Link || count > MAX_FILES {
                return false;
            } else if kind == Kind::Folder && !SKIPPED_FOLDERS.contains(&name.as_str()) {
                folders.push(folder.join(name));
            } else if name.ends_with(".js") || name.ends_with(".cjs") {
                scripts.push(folder.join(name));
            }
        }
    }
    let mut asks_for_addon = false;
    for script in scripts {
        let Ok(bytes) = probe.read(&script, MAX_FILE_BYTES) else { return false };
        let source = text::decode(&bytes);
        let asks = regex!(r#"\.node['"]\)|require\(['"](bindings|node-gyp-build)['"]\)"#).is_match(&source);
        // A fallback tries the addon, or the file that asks for it.
        if (asks && source.contains("catch")) || regex!(r"try\s*\{[^}]*require\(").is_match(&source) {
            return false;
        }
        asks_for_addon |= asks;
    }
    asks_for_addon
}
