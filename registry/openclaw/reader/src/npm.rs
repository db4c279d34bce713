//! Recovers the install records of npm plugins from `<root>/npm`, as OpenClaw does when its database lacks them.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use plugplan_files::Kind;
use plugplan_index::Probe;
use plugplan_javascript::MAX_PACKAGE_BYTES;
use plugplan_text::json::{self, Lenient, Parts, Syntax};
use plugplan_text::{paths, regex, text};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::MANIFEST_FILE;
use super::folder::NpmInstall;
use super::state::InstallRecord;

/// Holds a marker for each package that an update has replaced but not yet deleted.
const RETAINED_FOLDER: &str = ".openclaw-retained-npm-installs";

/// The project folders, the shared one of older releases first.
pub(super) fn projects(npm: &Path, probe: &mut Probe<'_>) -> Vec<PathBuf> {
    if !probe.exists(npm) {
        return Vec::new();
    }
    let folder = npm.join("projects");
    let mut names = probe.list(&folder).unwrap_or_default();
    names.retain(|(_, kind)| *kind == Kind::Folder);
    names.sort_by(|left, right| text::locale_order(&left.0, &right.0));
    [npm.to_owned()].into_iter().chain(names.iter().map(|(name, _)| folder.join(name))).collect()
}

pub(super) fn installs(project: &Path, shared: bool, probe: &mut Probe<'_>) -> Vec<NpmInstall> {
    let listing = project.join("package.json");
    let dependencies = read(&listing, &Parts::Only(&[("dependencies", Parts::All)]), probe);
    let mut names: Vec<_> =
        dependencies["dependencies"].members().filter_map(|(name, range)| range.text().and(Some(name))).collect();
    names.sort_by(|left, right| text::locale_order(left, right));
    let install = |name: &str| {
        const PACKAGE: Parts =
            Parts::Only(&[("name", Parts::All), ("openclaw", Parts::Only(&[("extensions", Parts::All)]))]);
        let folder = paths::resolve(project, format!("node_modules/{name}"));
        let package = read(&folder.join("package.json"), &PACKAGE, probe);
        package["openclaw"]["extensions"].items().iter().find(|entry| entry.is_string())?;
        if probe.exists(&project.join(RETAINED_FOLDER).join(marker_name(name))) {
            return None;
        }
        let manifest = read(&folder.join(MANIFEST_FILE), &Parts::Only(&[("id", Parts::All)]), probe);
        let id = manifest["id"].text().or(package["name"].text()).unwrap_or(name);
        let dated = if shared { probe.stat(&folder) } else { probe.unrecorded().stat(&listing) };
        let installed = dated.map(|meta| meta.modified).unwrap_or_default();
        is_installable(id).then(|| NpmInstall {
            id: id.into(),
            package: name.into(),
            folder: paths::text(&folder),
            installed,
        })
    };
    names.into_iter().filter_map(install).collect()
}

fn read(path: &Path, shape: &'static Parts, probe: &mut Probe<'_>) -> Value {
    let bytes = probe.read(path, MAX_PACKAGE_BYTES).ok();
    bytes.and_then(|bytes| json::parse_part(&bytes, Syntax::Json, shape).ok()).unwrap_or_default()
}

fn is_installable(id: &str) -> bool {
    let plain = |name: &str| !["", ".", ".."].contains(&name) && !name.contains(['/', '\\']);
    match id.strip_prefix('@') {
        Some(scoped) => scoped.split_once('/').is_some_and(|(scope, name)| plain(scope) && plain(name)),
        None => plain(id),
    }
}

fn marker_name(package: &str) -> String {
    let safe = text::slug(package, |c| c.is_ascii_alphanumeric() || c == '.' || c == '_');
    if safe == package && safe.len() <= 60 {
        return format!("{safe}.json");
    }
    let digest: String = Sha256::digest(package)[..5].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{}-{digest}.json", &safe[..safe.len().min(50)])
}

/// Adds a record for each plugin that has none, and repoints those whose npm folder has gone.
pub(super) fn recover(
    records: Vec<InstallRecord>,
    installs: Vec<NpmInstall>,
    npm: &Path,
    probe: &mut Probe<'_>,
) -> Vec<InstallRecord> {
    let mut newest = IndexMap::<String, NpmInstall>::new();
    for install in installs {
        let is_newer = |known: &NpmInstall| {
            install
                .installed
                .cmp(&known.installed)
                .then_with(|| text::locale_order(&install.folder, &known.folder))
                .is_gt()
        };
        if newest.get(&install.id).is_none_or(is_newer) {
            newest.insert(install.id.clone(), install);
        }
    }
    let mut records: IndexMap<_, _> = records.into_iter().map(|record| (record.id.clone(), record)).collect();
    for (id, install) in newest {
        let blank = || InstallRecord {
            id: id.clone(),
            source: "npm".into(),
            spec: None,
            install_path: None,
            source_path: None,
        };
        let is_new = !records.contains_key(&id);
        let record = records.entry(id.clone()).or_insert_with(blank);
        if is_new || (record.source == "npm" && has_gone(record, &install, npm, probe)) {
            record.install_path = Some(install.folder);
        }
    }
    records.into_values().collect()
}

fn has_gone(record: &InstallRecord, install: &NpmInstall, npm: &Path, probe: &mut Probe<'_>) -> bool {
    let Some(path) = record.install_path.as_deref().map(Path::new) else { return false };
    if paths::is_same(path, install.folder.as_ref()) {
        return false;
    }
    let below = paths::below(path, npm).map(paths::with_slashes).unwrap_or_default();
    let package = regex!("^(?:projects/[^/]+/)?node_modules/(.+)$").captures(&below);
    package.is_some_and(|package| package[1] == install.package) && probe.kind(path).ok() != Some(Kind::Folder)
}
