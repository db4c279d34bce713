//! Where OpenClaw looks for skills and hooks. Each goes by the name of the folder that holds its `SKILL.md` or `HOOK.md`.

use std::path::{Path, PathBuf};

use plugplan_files::Files;
use plugplan_openclaw_release::Field;
use plugplan_text::json::Lenient;
use plugplan_text::paths;

use super::{Config, Plugin, Site, agents};

const SKILL_FILE: &str = "SKILL.md";
const HOOK_FILE: &str = "HOOK.md";

/// The skill among those that no plugin brings, from the folder that ranks highest.
pub fn find_standalone(site: &Site, config: &Config, files: &Files, name: &str) -> Option<PathBuf> {
    let workspaces = agents::workspaces(site, config).into_iter();
    let mut folders =
        Vec::from_iter(workspaces.flat_map(|folder| [folder.join("skills"), folder.join(".agents/skills")]));
    folders.extend([site.home.join(".agents/skills"), site.root.join("skills")]);
    folders.extend(site.host.as_ref().map(|host| host.folder.join("skills")));
    folders.extend(config.value["skills"]["load"]["extraDirs"].texts().map(|folder| site.user_path(folder)));
    folders.iter().find_map(|folder| find_in(files, folder, name, SKILL_FILE))
}

pub fn is_of_plugin(plugin: Plugin<'_>, files: &Files, name: &str) -> bool {
    let declared = plugin.manifest().skill_folders.iter().map(|folder| folder.as_str());
    let mut folders = declared.chain(plugin.folder().bundle.as_ref().map(|_| "skills"));
    folders.any(|folder| find_in(files, &paths::resolve(plugin.root(), folder), name, SKILL_FILE).is_some())
}

/// The hook among those that no plugin brings.
pub fn find_standalone_hook(site: &Site, config: &Config, files: &Files, name: &str) -> Option<PathBuf> {
    let mut folders = vec![site.root.join("hooks")];
    folders.extend(site.host.as_ref().map(|host| host.folder.join("dist/bundled")));
    folders.extend(config.value["hooks"]["internal"]["load"]["extraDirs"].texts().map(|folder| site.user_path(folder)));
    folders.extend(agents::workspaces(site, config).into_iter().map(|folder| folder.join("hooks")));
    folders.iter().find_map(|folder| find_in(files, folder, name, HOOK_FILE))
}

pub fn is_hook_of_plugin(plugin: Plugin<'_>, files: &Files, name: &str) -> bool {
    let mut folders = plugin.values(Field::Hooks);
    folders.any(|folder| find_in(files, &paths::resolve(plugin.root(), folder), name, HOOK_FILE).is_some())
}

/// `folder` holds skills or hooks, or is one.
fn find_in(files: &Files, folder: &Path, name: &str, file: &str) -> Option<PathBuf> {
    let places = [folder.join(name), folder.to_owned()].into_iter().filter(|place| paths::name(place) == name);
    places.map(|place| place.join(file)).find(|file| files.stat(file).is_ok())
}
