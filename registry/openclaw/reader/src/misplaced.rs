//! Plugins that are on the disk where this gateway does not look for them.

use std::path::{Path, PathBuf};

use plugplan_files::Files;
use plugplan_text::json::{self, Lenient, Syntax};
use plugplan_text::{paths, text};

use super::manifest::MAX_MANIFEST_BYTES;
use super::{MANIFEST_FILE, Site};

pub struct Misplaced {
    /// Folded.
    pub id: String,
    pub folder: PathBuf,
    /// Otherwise a plain `npm install` has put it in this profile's state folder.
    pub is_in_other_profile: bool,
}

/// This reads every manifest in those places, so ask only once a name is known to be missing.
pub fn find(site: &Site, files: &Files) -> Vec<Misplaced> {
    let mut places = vec![(site.root.join("node_modules"), false)];
    for profile in children(files, &site.home) {
        let name = paths::name(&profile);
        if (name == ".openclaw" || name.starts_with(".openclaw-"))
            && files.real(&profile).ok() != files.real(&site.root).ok()
        {
            let projects = children(files, &profile.join("npm/projects")).into_iter().chain([profile.join("npm")]);
            let folders = projects.map(|project| project.join("node_modules")).chain([profile.join("extensions")]);
            places.extend(folders.map(|folder| (folder, true)));
        }
    }
    let mut found = Vec::new();
    for (place, is_in_other_profile) in places {
        for child in children(files, &place) {
            for folder in if paths::name(&child).starts_with('@') { children(files, &child) } else { vec![child] } {
                found.extend(id_in(files, &folder).map(|id| Misplaced { id, folder, is_in_other_profile }));
            }
        }
    }
    found
}

fn children(files: &Files, folder: &Path) -> Vec<PathBuf> {
    files.list(folder).unwrap_or_default().into_iter().map(|(name, _)| folder.join(name)).collect()
}

fn id_in(files: &Files, folder: &Path) -> Option<String> {
    let manifest =
        json::parse(&files.read(&folder.join(MANIFEST_FILE), MAX_MANIFEST_BYTES).ok()?, Syntax::Json5).ok()?;
    Some(text::fold(manifest["id"].text()?).into_owned())
}
