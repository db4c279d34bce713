//! Signs that a plugin changes the rules by which it is loaded. A fault that such a change could remove is not certain.
//!
//! The ways to do so are too many to follow, so the text is searched, and only once there is a fault to doubt.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::facts::Format;
use super::modules::{Modules, Target};

/// Node's ways to change what a specifier names, and the packages that are imported to use them.
const RESOLVER_PATCHES: [&str; 24] = [
    "module.paths",
    "main.paths",
    "parent.paths",
    "\"paths\"]",
    "'paths']",
    "globalPaths",
    "_initPaths",
    "_nodeModulePaths",
    "_resolveFilename",
    "_resolveLookupPaths",
    "_findPath",
    "._load",
    "._cache[",
    "._extensions",
    "require.cache",
    "require.extensions",
    "prototype.require",
    "module.require =",
    "registerHooks",
    "/register\"",
    "/register'",
    "module-alias",
    "app-module-path",
    "tsconfig-paths",
];

/// The ways to get hold of the global object.
const GLOBAL_OBJECT: [&str; 4] = ["global", "self", "return this", "eval"];

/// Functions of Node after which a file or a package may exist that does not now.
pub(super) const FILE_WRITERS: [&str; 9] = [
    "appendFileSync",
    "copyFileSync",
    "cpSync",
    "execFileSync",
    "execSync",
    "renameSync",
    "spawnSync",
    "symlinkSync",
    "writeFileSync",
];

pub(super) fn may_patch_resolver(modules: &Modules<'_, '_>) -> bool {
    static SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| {
        // This kind of match lets it use the processor's vector instructions.
        let mut builder = AhoCorasick::builder();
        builder.match_kind(aho_corasick::MatchKind::LeftmostFirst).build(RESOLVER_PATCHES).expect("the words are few")
    });
    modules.all().iter().any(|module| SEARCH.find(module.program.source_text).is_some())
}

/// Whether the plugin may put `name`, such as `require`, on the global object, as bundlers' banners do.
pub(super) fn may_define_global(modules: &mut Modules<'_, '_>, name: &str) -> bool {
    for (id, module) in modules.all().to_vec().into_iter().enumerate() {
        let text = module.program.source_text;
        if GLOBAL_OBJECT.iter().any(|word| text.contains(word)) && is_used_as_key(text, name) {
            return true;
        }
        // A package that is imported for its effects alone may be a polyfill, and its code is not read.
        for import in module.links.imports.iter().filter(|import| import.names.is_empty()) {
            let specifier = import.source.value.as_str();
            if !specifier.starts_with("node:")
                && matches!(modules.follow(id, specifier), Target::Dependency | Target::UnbuiltAddon | Target::Opaque)
            {
                return true;
            }
        }
    }
    false
}

/// Whether all of the plugin's `import` statements are resolved before any of its code runs.
pub(super) fn is_linked_first(modules: &Modules<'_, '_>) -> bool {
    modules.all().iter().all(|module| module.format == Format::Module)
}

/// As in `g.name = …`, `{ name: … }`, `{ name }` or `"name"`.
pub(super) fn is_used_as_key(text: &str, name: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), name).any(|at| {
        let (before, after) = (text[..at].trim_end(), text[at + name.len()..].trim_start());
        before.ends_with(['.', '{', ',', '"', '\'', '`'])
            && after.starts_with(['=', '?', '|', ':', ',', '}', '"', '\'', '`'])
    })
}
