//! Follows the imports that loading a plugin is sure to make, and notes what they need and where they fail.

use std::path::Path;

use foldhash::HashSet;
use oxc_ast::ast::{IdentifierReference, WithClauseKeyword};
use oxc_span::GetSpan;
use plugplan_text::paths;

use super::facts::{Fault, FaultKind, Format, Found, HostImport, Need};
use super::links::{Import, ImportedName};
use super::modules::{Module, ModuleId, Modules, Target};
use super::resolve::{Way, package_of};
use super::top_level::TopLevel;
use super::{MAX_FACTS, patches};

/// A place in the code: a module, and an offset in it.
pub(super) type SourceOffset = (ModuleId, u32);

/// What loading meets.
#[derive(Default)]
pub(super) struct Loading<'a> {
    pub faults: Vec<Fault>,
    pub host_imports: Vec<HostImport>,
    pub needs_transform: bool,
    pub unbuilt_addons: Vec<Found<String>>,
    /// The faults of `require` calls that find nothing.
    failed_requires: Vec<FaultKind>,
    /// The same for `import` statements.
    failed_imports: Vec<FaultKind>,
    reached: HashSet<ModuleId>,
    pending: Vec<ModuleId>,
    noted_imports: HashSet<(&'a str, Option<&'a str>, Need)>,
}

impl<'a> Loading<'a> {
    /// Whether the module is sure to be loaded.
    pub fn reaches(&self, module: ModuleId) -> bool {
        self.reached.contains(&module)
    }

    /// Loads `module`, and all that it imports.
    pub fn load(&mut self, modules: &mut Modules<'a, '_>, module: ModuleId) {
        self.reach(module);
        self.load_pending(modules);
    }

    /// A call of `require` that is sure to be made.
    pub fn require(&mut self, modules: &mut Modules<'a, '_>, site: SourceOffset, specifier: &'a str) {
        self.follow(modules, Way::Require, site, specifier);
        self.load_pending(modules);
    }

    pub fn has_failed_requires(&self) -> bool {
        !self.failed_requires.is_empty()
    }

    /// For a plugin that may make the missing file or package before it asks for it.
    pub fn forget_failed_requires(&mut self) {
        self.faults.retain(|fault| !self.failed_requires.contains(&fault.what));
    }

    pub fn fault(&mut self, modules: &Modules<'a, '_>, (module, offset): SourceOffset, what: FaultKind) {
        if self.faults.len() < MAX_FACTS && self.faults.iter().all(|known| known.what != what) {
            self.faults.push(Fault { what, place: modules.get(module).place(offset) });
        }
    }

    pub fn host_import(
        &mut self,
        modules: &Modules<'a, '_>,
        site: SourceOffset,
        path: &'a str,
        name: Option<&'a str>,
        need: Need,
    ) {
        if self.host_imports.len() < MAX_FACTS && self.noted_imports.insert((path, name, need)) {
            let place = modules.get(site.0).place(site.1);
            self.host_imports.push(HostImport { path: path.to_owned(), name: name.map(str::to_owned), need, place });
        }
    }

    /// Adds what is known only once every module has been opened and analysed.
    pub fn finish(&mut self, modules: &mut Modules<'a, '_>, has_custom_loader: bool) {
        for (id, module) in modules.all().iter().enumerate() {
            if let Some((message, offset)) = module.syntax_error().filter(|_| self.reaches(id)) {
                self.fault(modules, (id, *offset), FaultKind::Syntax(message.clone()));
            }
        }
        let may_patch_imports = !self.failed_imports.is_empty() && !patches::is_linked_first(modules);
        if has_custom_loader
            || ((self.has_failed_requires() || may_patch_imports) && patches::may_patch_resolver(modules))
        {
            self.forget_failed_requires();
            if has_custom_loader || may_patch_imports {
                self.faults.retain(|fault| !self.failed_imports.contains(&fault.what));
            }
        }
        self.faults.retain(|fault| match &fault.what {
            FaultKind::CommonJsInModule(name) => !has_custom_loader && !patches::may_define_global(modules, name),
            _ => true,
        });
    }

    fn reach(&mut self, module: ModuleId) {
        if self.reached.insert(module) {
            self.pending.push(module);
        }
    }

    fn load_pending(&mut self, modules: &mut Modules<'a, '_>) {
        while let Some(id) = self.pending.pop() {
            let module = modules.get(id);
            self.needs_transform |= module.format == Format::TypeScript;
            if !module.is_broken() {
                for import in &module.links.imports {
                    self.import(modules, id, import);
                }
                self.top_level(modules, id);
            }
        }
    }

    fn top_level(&mut self, modules: &mut Modules<'a, '_>, id: ModuleId) {
        let module = modules.get(id);
        let top_level = module.stack.run(|| TopLevel::of(module.program));
        if let Some(span) = top_level.first_await {
            self.fault(modules, (id, span.start), FaultKind::TopLevelAwait);
        }
        if module.format == Format::CommonJs && module.has_module_syntax {
            let first = module.program.body.iter().find_map(|statement| statement.as_module_declaration());
            self.fault(modules, (id, first.map_or(0, |first| first.span().start)), FaultKind::ModuleInCommonJs);
        }
        if module.format == Format::Module
            && let Some(name) = top_level.common_js_names.iter().find(|name| is_global(&module, name))
        {
            self.fault(modules, (id, name.span.start), FaultKind::CommonJsInModule(name.name.to_string()));
        }
        for (callee, source) in top_level.requires {
            // Where a module has a `require` of its own, only evaluation can tell what that is.
            let is_usual = module.format == Format::CommonJs && !top_level.declares_require;
            if is_usual || is_global(&module, callee) {
                self.follow(modules, Way::Require, (id, source.span.start), source.value.as_str());
            }
        }
    }

    fn import(&mut self, modules: &mut Modules<'a, '_>, id: ModuleId, import: &Import<'a>) {
        let module = modules.get(id);
        let names: Vec<_> = import.names.iter().filter(|name| survives_transform(&module, name)).collect();
        if names.is_empty() && !import.names.is_empty() {
            return;
        }
        let (site, specifier) = ((id, import.source.span.start), import.source.value.as_str());
        let target = self.follow(modules, Way::Import, site, specifier);
        let is_native = module.format == Format::Module;
        if let Some(clause) =
            import.attributes.filter(|clause| is_native && clause.keyword == WithClauseKeyword::Assert)
        {
            self.fault(
                modules,
                (id, clause.span.start),
                FaultKind::Syntax("Node takes `with` in place of `assert`".into()),
            );
        }
        let named = names.iter().filter_map(|name| Some((name.name?, (id, name.span.start), name.local.is_some())));
        match target {
            Target::Host(path) => {
                for (name, site, is_local) in named {
                    if is_native {
                        self.host_import(modules, site, path, Some(name), Need::NativeLoad);
                    } else if is_local && name != "default" {
                        // A name that TypeScript only passes on may be a type.
                        self.host_import(modules, site, path, Some(name), Need::Use);
                    }
                }
            }
            Target::Own(other) if is_native => {
                for (name, site, _) in named {
                    if !may_export(modules, other, name, &mut HashSet::default()) {
                        let (name, specifier) = (name.to_owned(), specifier.to_owned());
                        self.fault(modules, site, FaultKind::NameNotExported { name, specifier });
                    }
                }
                self.spelling(modules, site, specifier, other);
            }
            Target::Json if is_native && import.attributes.is_none() && specifier.ends_with(".json") => {
                self.fault(modules, site, FaultKind::JsonUntyped(specifier.to_owned()));
            }
            _ => {}
        }
    }

    /// Node's own loader for ES modules wants a relative import to name its file in full.
    fn spelling(&mut self, modules: &mut Modules<'a, '_>, site: SourceOffset, specifier: &str, found: ModuleId) {
        let (from, found) = (modules.get(site.0), modules.get(found));
        if !is_relative(specifier) || Path::new(specifier).file_name() == found.path.file_name() {
            return;
        }
        if paths::resolve(paths::parent(&from.path), specifier) == paths::parent(&found.path) {
            self.fault(modules, site, FaultKind::FolderImport(specifier.to_owned()));
        } else {
            self.needs_transform = true;
        }
    }

    fn follow(
        &mut self,
        modules: &mut Modules<'a, '_>,
        way: Way,
        site: SourceOffset,
        specifier: &'a str,
    ) -> Target<'a> {
        let target = modules.follow_by(way, site.0, specifier);
        let fault = match target {
            Target::Own(module) => {
                self.reach(module);
                return target;
            }
            Target::Host(path) => {
                self.host_import(modules, site, path, None, Need::Load);
                return target;
            }
            Target::UnbuiltAddon => {
                if self.unbuilt_addons.iter().all(|known| known.what != specifier) {
                    self.unbuilt_addons
                        .push(Found { what: specifier.to_owned(), place: modules.get(site.0).place(site.1) });
                }
                return target;
            }
            Target::Dependency if let Some(fault) = modules.refusal_by_node(way, site.0, specifier) => {
                self.needs_transform |= matches!(fault, FaultKind::EndingMissing(_));
                fault
            }
            Target::Json | Target::Dependency | Target::Opaque => return target,
            Target::NotExported => FaultKind::PathNotExported(specifier.to_owned()),
            Target::NotPacked => FaultKind::FileNotPacked(specifier.to_owned()),
            Target::NotFound => not_found(modules, site.0, specifier),
        };
        let failed = if way == Way::Require { &mut self.failed_requires } else { &mut self.failed_imports };
        if failed.len() < MAX_FACTS && !failed.contains(&fault) {
            failed.push(fault.clone());
            self.fault(modules, site, fault);
        }
        target
    }
}

fn is_relative(specifier: &str) -> bool {
    matches!(specifier.split('/').next(), Some("." | ".."))
}

fn not_found(modules: &mut Modules<'_, '_>, from: ModuleId, specifier: &str) -> FaultKind {
    if is_relative(specifier) || specifier.starts_with('#') {
        return FaultKind::FileMissing(specifier.to_owned());
    }
    let package = package_of(specifier).to_owned();
    let is_declared = modules.packages.declares(modules.probe, modules.root, &package);
    if !is_declared && modules.packages.is_for_development(modules.probe, &package) {
        return FaultKind::DevDependency(package);
    }
    let from = modules.get(from);
    if (is_declared || !modules.is_package())
        && modules.packages.find(modules.probe, paths::parent(&from.path), &package).is_some()
    {
        return FaultKind::PathNotExported(specifier.to_owned());
    }
    FaultKind::PackageMissing { package, is_declared }
}

fn is_global(module: &Module<'_>, name: &IdentifierReference<'_>) -> bool {
    module.scoping().is_some_and(|scoping| !scoping.has_binding(name.reference_id()))
}

/// TypeScript's transform drops an imported name that is used only as a type, or not at all.
fn survives_transform(module: &Module<'_>, name: &ImportedName<'_>) -> bool {
    let Some(local) = name.local.filter(|_| module.format == Format::TypeScript) else { return true };
    let Some(scoping) = module.scoping() else { return false };
    scoping.get_resolved_references(local.symbol_id()).any(|used| used.is_value() && !used.is_type())
}

/// Whether the module exports `name`, or may do so for all that can be told.
fn may_export(modules: &mut Modules<'_, '_>, id: ModuleId, name: &str, seen: &mut HashSet<ModuleId>) -> bool {
    /// Chains of `export *` through more modules than this are not followed.
    const MAX_MODULES: usize = 200;
    let module = modules.get(id);
    if module.format != Format::Module || module.is_broken() || !module.has_module_syntax {
        return true;
    }
    if module.links.exports.contains_key(name) || seen.len() > MAX_MODULES {
        return true;
    }
    if name == "default" || !seen.insert(id) {
        return false;
    }
    module.links.stars.iter().any(|star| match modules.follow(id, star) {
        Target::Own(other) => may_export(modules, other, name, seen),
        _ => true,
    })
}
