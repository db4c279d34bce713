//! What the host exports to plugins.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use oxc_allocator::Allocator;
use plugplan_files::Kind;
use plugplan_index::Probe;
use plugplan_javascript::{
    ArchivedHostImport, MAX_PACKAGE_BYTES, Modules, PACKAGE_FILE, Resolved, Resolver, Target, Way,
};
use plugplan_openclaw_release::tables::Rows;
use plugplan_text::json::{self, Lenient, Parts, Syntax};
use plugplan_text::paths;

use super::super::Site;

/// The one module of the SDK whose names no list has: older releases answer for it with a proxy (`root-alias.cjs`).
const SDK_ROOT: &str = "plugin-sdk";

/// By each module's path below the package, such as `plugin-sdk/core`, its names. `None` where they are not all known.
type NamesByModule = HashMap<String, Option<HashSet<String>>>;

pub(super) enum HostExports {
    /// From the installed package.
    Installed(NamesByModule),
    /// From the release's table, where no package tells.
    Listed(&'static Rows),
}

impl HostExports {
    /// It can be asked only about the modules in `imported`.
    pub fn read(probe: &mut Probe<'_>, site: &Site, imported: &BTreeSet<String>) -> Self {
        let host = site.host.as_ref().filter(|_| !imported.is_empty());
        match host.and_then(|host| installed_modules(probe, &host.folder, imported)) {
            Some(modules) => Self::Installed(modules),
            None => Self::Listed(&site.release.tables.sdk),
        }
    }

    /// A name does not count as lacking where its whole module is.
    pub fn lacks(&self, import: &ArchivedHostImport) -> bool {
        let has_module = self.has(&import.path, None);
        match import.name.as_deref() {
            None => !has_module,
            Some(name) => has_module && import.path != SDK_ROOT && !self.has(&import.path, Some(name)),
        }
    }

    fn has(&self, path: &str, name: Option<&str>) -> bool {
        match self {
            Self::Listed(rows) => rows.get(path).is_some_and(|names| name.is_none_or(|name| names.contains(name))),
            Self::Installed(modules) => match (modules.get(path), name) {
                (None, _) => false,
                (Some(Some(names)), Some(name)) => names.contains(name),
                (Some(_), _) => true,
            },
        }
    }
}

/// Whether the plugin at `root` has a copy of OpenClaw of its own, and that has the module of `import`.
pub(super) fn is_in_own_copy(probe: &mut Probe<'_>, site: &Site, root: &Path, import: &ArchivedHostImport) -> bool {
    // The installer links the host there, and links it anew after an upgrade.
    let copy = root.join("node_modules/openclaw");
    let is_link = probe.lstat(&copy).is_ok_and(|meta| meta.kind == Kind::Link);
    if is_link && !probe.real(&copy).is_ok_and(|real| real.starts_with(root)) {
        return false;
    }
    let (resolver, file) = (Resolver::new(probe.unrecorded(), &[], None), root.join(import.place.file.as_str()));
    let found = ["openclaw", "@openclaw"].iter().any(|package| {
        match resolver.resolve(Way::Import, paths::parent(&file), &format!("{package}/{}", import.path)) {
            Resolved::File(found) => !site.host.as_ref().is_some_and(|host| found.starts_with(&host.folder)),
            _ => false,
        }
    });
    resolver.stamp(probe, root, |_| false);
    found
}

/// Those of `wanted` that the package in `host` exports. `None` where it does not list its exports.
fn installed_modules(probe: &mut Probe<'_>, host: &Path, wanted: &BTreeSet<String>) -> Option<NamesByModule> {
    const PARTS: Parts = Parts::Only(&[("exports", Parts::All)]);
    let bytes = probe.read(&host.join(PACKAGE_FILE), MAX_PACKAGE_BYTES).ok()?;
    let package = json::parse_part(&bytes, Syntax::Json, &PARTS).ok()?;
    let exports = package["exports"].as_object()?;
    let arena = Allocator::default();
    let mut modules = Modules::new(&arena, host, probe);
    let mut found = NamesByModule::default();
    for path in wanted {
        if let Some(export) = exports.get(&format!("./{path}")) {
            let file = export.text().or(export["default"].text()).map(|file| paths::resolve(host, file));
            found.insert(path.clone(), file.and_then(|file| exported_names(&mut modules, &file)));
        }
    }
    Some(found)
}

fn exported_names(modules: &mut Modules<'_, '_>, file: &Path) -> Option<HashSet<String>> {
    let Target::Own(id) = modules.open(file) else { return None };
    let module = modules.get(id);
    if module.is_broken() || !module.has_module_syntax || !module.links.stars.is_empty() {
        return None;
    }
    Some(module.links.exports.keys().map(|&name| name.to_owned()).collect())
}
