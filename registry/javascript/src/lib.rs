//! Reads a plugin's code without running it: what it imports, whether it can load, and what it registers.
//!
//! The plugin's own files are followed from its entry. Its dependencies are looked for, and not read. Only what is
//! certain becomes a fact; past a limit, or where a name is computed, the answer is unknown.

mod addons;
mod dependencies;
mod evaluate;
mod facts;
mod links;
mod loading;
mod meter;
mod modules;
mod packed;
mod parse;
mod patches;
mod resolve;
mod scopes;
mod surroundings;
#[cfg(test)]
mod tests;
mod top_level;

use std::path::Path;
use std::sync::Arc;

pub use dependencies::copied_files;
pub use facts::*;
use oxc_allocator::Allocator;
pub use parse::MAX_FILE_BYTES;
use plugplan_index::Probe;

use self::loading::Loading;
pub use self::modules::{Modules, Target};
pub use self::packed::PackList;
use self::parse::Stack;
pub use self::resolve::{Resolved, Resolver, Way};
use self::surroundings::PackageView;
pub use self::surroundings::{Surroundings, built_files};

pub const PACKAGE_FILE: &str = "package.json";
pub const MAX_PACKAGE_BYTES: u64 = 16 << 20;

/// How many facts of one sort are kept for a plugin.
const MAX_FACTS: usize = 1_000;

/// Reads the plugin in the folder `root` from the file `entry`. Both paths have their links resolved.
pub fn read(probe: &mut Probe<'_>, root: &Path, entry: &Path, surroundings: &Surroundings) -> PluginCode {
    let view = if surroundings.are_packages { PackageView::new(probe.unrecorded(), root, entry) } else { None };
    let view = view.map(Arc::new);
    let entry = view.as_ref().map_or(entry, |view| &view.entry);
    let arena = Allocator::default();
    let mut modules = Modules::new(&arena, root, probe).within(&surroundings.global_folders, view.clone());
    let mut loading = Loading::default();
    let mut code = PluginCode::default();
    if let Target::Own(entry) = modules.open(entry) {
        let is_alone = modules.get(entry).links.imports.is_empty();
        let mut walk = || {
            loading.load(&mut modules, entry);
            evaluate::evaluate(&mut modules, &mut loading, entry)
        };
        (code.entry, code.registered) = if is_alone { walk() } else { Stack::shared().run(walk) };
        loading.finish(&mut modules, surroundings.has_custom_loader);
    } else {
        code.registered.hands_api_on = true;
    }
    let mut faults = modules.packages.missing(modules.probe, root);
    faults.append(&mut loading.faults);
    let Loading { host_imports, needs_transform, unbuilt_addons, .. } = loading;
    PluginCode { faults, host_imports, needs_transform, unbuilt_addons, unread: modules.finish(), ..code }
}
