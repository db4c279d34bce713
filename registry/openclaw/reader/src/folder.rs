//! What the index holds about one plugin folder or file.

use std::time::Duration;

use plugplan_codes::Diagnostic;
use rkyv::{Archive, Serialize};

use super::manifest::Manifest;

#[derive(Archive, Serialize, Default)]
pub struct Folder {
    /// As discovered.
    pub path: String,
    /// Links resolved.
    pub root: String,
    /// Whether OpenClaw takes this for a plugin, sound or not. If not, a configured path is searched for plugins.
    pub is_plugin: bool,
    /// Relative to the folder. `None` for a lone file, and for a bundle that is known by its layout.
    pub manifest_file: Option<String>,
    /// `claude`, `codex`, `cursor` or `agent`.
    pub bundle: Option<String>,
    /// Empty where every entry is rejected.
    pub manifest: Manifest,
    pub package: Package,
    /// The best guess at the id, for a folder that yields no plugin.
    pub id_hint: String,
    /// One for each entry file that discovery accepts.
    pub entries: Vec<Entry>,
    /// Why discovery refused the folder or an entry file.
    pub refusals: Vec<Diagnostic>,
    /// Faults that do not by themselves keep the plugin out.
    pub remarks: Vec<Diagnostic>,
    /// For an npm project, which is not itself a plugin.
    pub npm_installs: Vec<NpmInstall>,
}

#[derive(Archive, Serialize)]
pub struct Entry {
    pub id: String,
    /// The entry file, links resolved; a bundle's folder.
    pub source: String,
    /// Why the registry turns this candidate down.
    pub rejection: Option<Box<Diagnostic>>,
}

/// From `package.json`.
#[derive(Archive, Serialize, Default)]
pub struct Package {
    pub name: Option<String>,
    pub version: Option<String>,
    pub channel: Option<Box<PackageChannel>>,
    /// `openclaw.build.bundledDist` is `false`.
    pub left_out_of_dist: bool,
    /// `openclaw.setupEntry` is set.
    pub has_setup_entry: bool,
}

#[derive(Archive, Serialize)]
pub struct PackageChannel {
    pub id: String,
    pub prefer_over: Vec<String>,
    /// The channel counts as set up when all of these variables are set, and any of the next.
    pub all_variables: Vec<String>,
    pub any_variables: Vec<String>,
}

/// A package under `<root>/npm` that says it is a plugin.
#[derive(Archive, Serialize, rkyv::Deserialize)]
pub struct NpmInstall {
    pub(super) id: String,
    pub(super) package: String,
    pub(super) folder: String,
    pub(super) installed: Duration,
}
