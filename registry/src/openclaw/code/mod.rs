//! Reads a plugin's code without running it: what it imports, whether it can load, and what it registers.
//!
//! The plugin's own files are followed from its entry. Its dependencies are looked for, and not read. Only what is
//! certain becomes a fact; past a limit, or where a name is computed, the answer is unknown.

mod cache;
mod dependencies;
mod evaluate;
mod facts;
mod links;
mod loading;
mod modules;
mod parse;
mod resolve;
mod sdk;
#[cfg(test)]
mod tests;
mod top_level;

use std::path::Path;

pub use cache::CodeIndex;
pub use dependencies::copied_files;
pub use facts::*;
use oxc_allocator::Allocator;
pub(super) use parse::MAX_FILE_BYTES;

use self::loading::Loading;
use self::modules::{Modules, Target};
use self::parse::Stack;
use crate::index::Probe;

/// How many facts of one sort are kept for a plugin.
const MAX_FACTS: usize = 1_000;

/// Reads the plugin in the folder `root` from the file `entry`. Both paths have their links resolved.
pub fn read(probe: &mut Probe<'_>, root: &Path, entry: &Path) -> PluginCode {
    let arena = Allocator::default();
    let mut modules = Modules::new(&arena, root, probe);
    let mut loading = Loading::default();
    let mut code = PluginCode::default();
    if let Target::Own(entry) = modules.open(entry) {
        let is_alone = modules.get(entry).links.imports.is_empty();
        let mut walk = || {
            loading.load(&mut modules, entry);
            evaluate::evaluate(&mut modules, &mut loading, entry)
        };
        (code.entry, code.registered) = if is_alone { walk() } else { Stack::SHARED.run(walk) };
        loading.finish(&modules);
    } else {
        code.registered.hands_api_on = true;
    }
    let mut faults = modules.packages.missing(modules.probe, root);
    faults.append(&mut loading.faults);
    let Loading { host_imports, needs_transform, .. } = loading;
    PluginCode { faults, host_imports, needs_transform, unread: modules.finish(), ..code }
}
