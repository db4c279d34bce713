//! Turns flags into paths, and tells whose plugins a folder holds.

use std::path::{Path, PathBuf};

use super::MAX_MANIFEST_BYTES;
use crate::files::Kind;
use crate::{Code, Environment, Error, Files, Host, Options, Result, channek, fizz, openclaw, paths, text};

/// How many entries of a folder are looked at to tell its host.
const SAMPLE: usize = 16;

/// The absolute form of a path that the user named.
pub fn existing(options: &Options, environment: &Environment, path: &Path) -> Result<PathBuf> {
    let path = environment.absolute(path);
    match options.files.stat(&path) {
        Ok(_) => Ok(path),
        Err(error) => Err(Error::new(Code::Unreadable, error.to_string()).in_file(path)),
    }
}

/// As [`existing`]. A plugin's manifest stands for its folder.
pub fn existing_folder(options: &Options, environment: &Environment, path: &Path) -> Result<PathBuf> {
    let path = existing(options, environment, path)?;
    match options.files.stat(&path).is_ok_and(|meta| meta.kind == Kind::Folder) {
        true => Ok(path),
        false if [fizz::MANIFEST_FILE, channek::MANIFEST_FILE].contains(&paths::name(&path)) => {
            Ok(paths::parent(&path).to_owned())
        }
        false => Err(Error::new(Code::Unreadable, "not a folder").in_file(path)),
    }
}

pub fn home(options: &Options, environment: &Environment) -> Result<PathBuf> {
    options.home.as_ref().map_or_else(|| Ok(environment.home()), |home| existing_folder(options, environment, home))
}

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
        (host_of_plugin(files, folder).or_else(|| has(fizz::BUILTIN_MARKER).then_some(Host::Fizz)))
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
    if files.stat(&folder.join(openclaw::MANIFEST_FILE)).is_ok() {
        Some(Host::OpenClaw)
    } else if mentions(fizz::MANIFEST_FILE, ["\"apiVersion\"", "\"entry\""]) {
        Some(Host::Fizz)
    } else {
        mentions(channek::MANIFEST_FILE, ["\"manifestVersion\"", "\"minAppVersion\""]).then_some(Host::Channek)
    }
}
