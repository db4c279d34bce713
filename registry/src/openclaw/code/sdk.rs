//! What an installed `openclaw` package exports to plugins.

use std::collections::BTreeSet;
use std::path::Path;

use oxc_allocator::Allocator;
use rkyv::{Archive, Serialize};

use super::super::package::{MAX_PACKAGE_BYTES, PACKAGE_FILE};
use super::modules::{Modules, Target};
use crate::index::Probe;
use crate::json::{self, Lenient, Shape, Syntax};
use crate::paths;

/// One module that the package exports.
#[derive(Archive, Serialize)]
pub(super) struct HostModule {
    /// Below the package, such as `plugin-sdk/core`.
    pub path: String,
    /// In byte order. `None` where they are not all known.
    pub names: Option<Vec<String>>,
}

/// Those of `wanted` that the package in `host` exports, in their order. `None` where it does not list its exports.
pub(super) fn read(probe: &mut Probe<'_>, host: &Path, wanted: &BTreeSet<String>) -> Option<Vec<HostModule>> {
    const SHAPE: Shape = Shape::Only(&[("exports", Shape::All)]);
    let bytes = probe.read(&host.join(PACKAGE_FILE), MAX_PACKAGE_BYTES).ok()?;
    let package = json::parse_part(&bytes, Syntax::Json, &SHAPE).ok()?;
    let exports = package["exports"].as_object()?;
    let arena = Allocator::default();
    let mut modules = Modules::new(&arena, host, probe);
    let mut found = Vec::new();
    for path in wanted {
        if let Some(export) = exports.get(&format!("./{path}")) {
            let file = export.text().or(export["default"].text()).map(|file| paths::resolve(host, file));
            let names = file.and_then(|file| exported_names(&mut modules, &file));
            found.push(HostModule { path: path.clone(), names });
        }
    }
    Some(found)
}

fn exported_names(modules: &mut Modules<'_, '_>, file: &Path) -> Option<Vec<String>> {
    let Target::Own(id) = modules.open(file) else { return None };
    let module = modules.get(id);
    if module.is_broken() || !module.has_module_syntax || !module.links.stars.is_empty() {
        return None;
    }
    let mut names: Vec<_> = module.links.exports.keys().map(|&name| name.to_owned()).collect();
    names.sort_unstable();
    Some(names)
}
