//! Where OpenClaw looks for skills. A skill goes by the name of the folder that holds its `SKILL.md`.

use std::path::{Path, PathBuf};

use plugplan_files::Files;
use plugplan_text::json::Lenient;
use plugplan_text::paths;

use super::{Config, Plugin, Site, agents};

/// The skill among those that no plugin brings, from the folder that ranks highest.
pub fn find_standalone(site: &Site, config: &Config, files: &Files, name: &str) -> Option<PathBuf> {
    let workspaces = agents::workspaces(site, config).into_iter();
    let mut folders =
        Vec::from_iter(workspaces.flat_map(|folder| [folder.join("skills"), folder.join(".agents/skills")]));
    folders.extend([site.home.join(".agents/skills"), site.root.join("skills")]);
    folders.extend(site.host.as_ref().map(|host| host.folder.join("skills")));
    folders.extend(config.value["skills"]["load"]["extraDirs"].texts().map(|folder| site.user_path(folder)));
    folders.iter().find_map(|folder| find_in(files, folder, name))
}

pub fn is_of_plugin(plugin: Plugin<'_>, files: &Files, name: &str) -> bool {
    let declared = plugin.manifest().skill_folders.iter().map(|folder| folder.as_str());
    let mut folders = declared.chain(plugin.folder().bundle.as_ref().map(|_| "skills"));
    folders.any(|folder| find_in(files, &paths::resolve(plugin.root(), folder), name).is_some())
}

/// `folder` holds skills, or is one.
fn find_in(files: &Files, folder: &Path, name: &str) -> Option<PathBuf> {
    let places = [folder.join(name), folder.to_owned()].into_iter().filter(|place| paths::name(place) == name);
    places.map(|place| place.join("SKILL.md")).find(|file| files.stat(file).is_ok())
}
