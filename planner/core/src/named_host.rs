//! Tells whose plugins a folder holds.

use std::path::{Path, PathBuf};

use plugplan_files::Kind;
use plugplan_scoped::MAX_MANIFEST_BYTES;
use plugplan_text::{paths, text};

use crate::{Files, Host, Options};

/// How many entries of a folder are looked at to tell its host.
const SAMPLE: usize = 16;

/// The host whose plugins `host_dir` or `roots` hold, where a glance can tell.
pub fn named_host(options: &Options) -> Option<Host> {
    options.host_dir.iter().chain(&options.roots).find_map(|path| {
        let files = &options.files;
        let path = options.environment.as_ref().map_or_else(|| path.clone(), |environment| environment.absolute(path));
        let is_file = files.stat(&path).ok()?.kind == Kind::File;
        let folder = if is_file { paths::parent(&path) } else { &path };
        let has = |name| files.stat(&folder.join(name)).is_ok();
        if has("dist/extensions") || has("openclaw.mjs") {
            return Some(Host::OpenClaw);
        }
        (host_of_plugin(files, folder).or_else(|| has(plugplan_fizz_reader::BUILTIN_MARKER).then_some(Host::Fizz)))
            .or_else(|| some_children(files, &path).iter().find_map(|child| host_of_plugin(files, child)))
    })
}

fn some_children(files: &Files, folder: &Path) -> Vec<PathBuf> {
    if files.pretends_anything() {
        return files.list(folder).into_iter().flatten().take(SAMPLE).map(|(name, _)| folder.join(name)).collect();
    }
    // A whole listing of a large root would cost as much as opening it.
    std::fs::read_dir(folder).into_iter().flatten().flatten().take(SAMPLE).map(|entry| entry.path()).collect()
}

/// Other products use both file names. The text is searched, not parsed, so that a broken manifest finds its host.
fn host_of_plugin(files: &Files, folder: &Path) -> Option<Host> {
    let mentions = |name, keys: [&str; 2]| {
        let bytes = files.read(&folder.join(name), MAX_MANIFEST_BYTES).unwrap_or_default();
        let source = text::decode(&bytes);
        keys.iter().any(|key| source.contains(key)) && !source.contains("agent-plugins.org")
    };
    if files.stat(&folder.join(Host::OpenClaw.manifest_file())).is_ok() {
        Some(Host::OpenClaw)
    } else if mentions(Host::Fizz.manifest_file(), ["\"apiVersion\"", "\"entry\""]) {
        Some(Host::Fizz)
    } else {
        mentions(Host::Channek.manifest_file(), ["\"manifestVersion\"", "\"minAppVersion\""]).then_some(Host::Channek)
    }
}
