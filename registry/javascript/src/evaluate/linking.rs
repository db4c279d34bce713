//! Modules as values: their top-level code, their exports, `import` and `require`.

use foldhash::HashSet;
use oxc_ast::ast::*;

use super::super::facts::Format;
use super::super::links::Export;
use super::super::modules::{ModuleId, Target};
use super::super::resolve::Way;
use super::value::{Callable, Native, ScopeId, Value};
use super::variables::Variable;
use super::{Evaluator, Path, STEPS_PER_HELPER, library};

/// Node's `require` gives an ES module's export of this name in place of its namespace.
const REQUIRED_EXPORT: &str = "module.exports";

/// A module whose top-level code has been walked, or is being.
#[derive(Clone, Copy)]
pub(super) struct Instance<'a> {
    pub scope: ScopeId,
    /// CommonJS's `module`, and the `exports` that it starts with.
    module: Value<'a>,
    exports: Value<'a>,
    /// What `export default` gave.
    default: Value<'a>,
}

impl<'a> Evaluator<'a, '_, '_> {
    /// Where the top-level code of `module` stands.
    pub(super) fn module_path(&self, module: ModuleId, scope: ScopeId) -> Path {
        Path { scope, is_caught: !self.loading.reaches(module), ..Path::default() }
    }

    pub(super) fn instance(&mut self, id: ModuleId) -> Instance<'a> {
        if let Some(instance) = self.instances.get(&id) {
            return *instance;
        }
        let module = self.modules.get(id);
        let is_analysed = module.scoping().is_some();
        self.apart(Path::default(), 50 * STEPS_PER_HELPER, |this| {
            let scope = this.new_scope(id, None);
            this.path = this.module_path(id, scope);
            let exports = this.object_of(&[]);
            let instance =
                Instance { scope, module: this.object_of(&[("exports", exports)]), exports, default: Value::Unknown };
            if !module.has_module_syntax {
                this.scopes[scope].this = exports;
            }
            this.instances.insert(id, instance);
            if !is_analysed {
                this.was_cut = true;
                return this.escape(instance.module);
            }
            for import in &module.links.imports {
                for imported in &import.names {
                    if let Some(local) = imported.local {
                        let specifier = import.source.value.as_str();
                        this.declare(local, Variable::Import { specifier, name: imported.name });
                    }
                }
            }
            let eager: Vec<_> =
                module.program.body.iter().filter(|statement| !this.declare_lazily(statement)).collect();
            for statement in eager {
                if this.top_level_statement(id, statement) {
                    break;
                }
            }
        });
        self.instances[&id]
    }

    /// Declares the statement's variables without working them out. Returns whether nothing else is left to do.
    fn declare_lazily(&mut self, statement: &'a Statement<'a>) -> bool {
        let declaration = match statement {
            Statement::ExportDeclaration(export) => Some(&export.declaration),
            other => other.as_declaration(),
        };
        match declaration {
            Some(declaration) if declaration.declare() => {}
            Some(Declaration::FunctionDeclaration(function)) => self.hoist(function),
            Some(Declaration::ClassDeclaration(class)) if let Some(name) = &class.id => {
                self.declare(name, Variable::Class(class));
            }
            Some(Declaration::VariableDeclaration(variables)) => {
                for declarator in &variables.declarations {
                    for name in declarator.id.get_binding_identifiers() {
                        self.declare(name, Variable::Declarator(declarator));
                    }
                }
                return !variables.declarations.iter().any(assigns);
            }
            _ => return false,
        }
        true
    }

    /// Returns whether the module ends here.
    fn top_level_statement(&mut self, id: ModuleId, statement: &'a Statement<'a>) -> bool {
        match statement {
            Statement::ExportDefaultDeclaration(export) => {
                self.path.statements += 1;
                let default = self.default_export(&export.declaration);
                self.path.statements -= 1;
                self.instances.entry(id).and_modify(|instance| instance.default = default);
            }
            Statement::TSExportAssignment(export) => {
                let value = self.expression(&export.expression);
                self.set(self.instances[&id].module, Some("exports"), value);
            }
            Statement::ExportDeclaration(export) => self.declaration(&export.declaration),
            other => return self.statement(other).leaves(),
        }
        false
    }

    fn default_export(&mut self, export: &'a ExportDefaultDeclarationKind<'a>) -> Value<'a> {
        let (name, value) = match export {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => {
                (&function.id, self.function_of(Callable::Function(function, self.path.scope)))
            }
            ExportDefaultDeclarationKind::ClassDeclaration(class) => (&class.id, self.class(class)),
            other => return other.as_expression().map_or(Value::Unknown, |expression| self.expression(expression)),
        };
        if let Some(name) = name {
            self.declare(name, Variable::Set(value));
        }
        value
    }

    /// A name that no scope declares.
    pub(super) fn global(&mut self, name: &'a str) -> Value<'a> {
        let module = self.module();
        match name {
            "undefined" => Value::Undefined,
            "require" => Value::Native(Native::Require(module)),
            // The code that it is given may do anything.
            "eval" => {
                self.was_cut = true;
                Value::Unknown
            }
            "module" => self.instances[&module].module,
            "exports" => self.instances[&module].exports,
            _ => library::global(name),
        }
    }

    /// Whether the module's exports are those of its `export` statements, and not `module.exports`.
    fn has_namespace(&self, id: ModuleId) -> bool {
        self.modules.get(id).links.has_exports()
    }

    /// What `import` or `require` gives for the module.
    pub(super) fn module_value(&mut self, way: Way, id: ModuleId) -> Value<'a> {
        let module = self.modules.get(id);
        if module.is_broken() {
            return Value::Unknown;
        }
        if !self.has_namespace(id) {
            return self.common_js_exports(id);
        }
        match module.links.exports.contains_key(REQUIRED_EXPORT) {
            true if module.format != Format::Module => Value::Unknown,
            true if way == Way::Require => self.export(id, REQUIRED_EXPORT).unwrap_or(Value::Unknown),
            _ => Value::Namespace(id),
        }
    }

    /// Its `module.exports`.
    pub(super) fn common_js_exports(&mut self, id: ModuleId) -> Value<'a> {
        let module = self.instance(id).module;
        if self.is_open(module) { Value::Unknown } else { self.get(module, "exports") }
    }

    fn target_value(&mut self, way: Way, from: ModuleId, specifier: &'a str) -> Value<'a> {
        if matches!(specifier, "module" | "node:module") {
            return Value::Native(Native::Library("Module"));
        }
        match self.modules.follow_by(way, from, specifier) {
            Target::Own(module) => self.module_value(way, module),
            Target::Host(path) => Value::Native(Native::HostModule(path)),
            Target::UnbuiltAddon => Value::Native(Native::UnbuiltAddon(specifier)),
            _ => Value::Unknown,
        }
    }

    /// A call of the `require` of the module `from`.
    pub(super) fn require(&mut self, from: ModuleId, specifier: Value<'a>) -> Value<'a> {
        let Value::Text(specifier) = specifier else { return Value::Unknown };
        if self.path.is_sure() && self.site.0 == from && !self.may_have_changed_require {
            self.loading.require(self.modules, self.site, specifier);
        }
        self.target_value(Way::Require, from, specifier)
    }

    pub(super) fn import(&mut self, from: ModuleId, specifier: &'a str, name: Option<&'a str>) -> Value<'a> {
        let Some(module) = self.step(|this| this.target_value(Way::Import, from, specifier)) else {
            return Value::Unknown;
        };
        match (module, name) {
            (_, None) => module,
            // The default of a CommonJS module differs between the loaders if it has a `default` of its own.
            (Value::Object(_), Some("default")) => match self.get(module, "default") {
                Value::Undefined | Value::Unknown => module,
                own => own,
            },
            (Value::Native(_), Some("default")) => module,
            (_, Some(name)) => match self.get(module, name) {
                // Loading fails here, or the loader takes the name from the default export.
                Value::Undefined => Value::Unknown,
                value => value,
            },
        }
    }

    /// What an ES module exports as `name`, if anything.
    pub(super) fn export(&mut self, id: ModuleId, name: &'a str) -> Option<Value<'a>> {
        if name == "__esModule" {
            return Some(Value::Bool(true));
        }
        let (modules, is_open) = self.star_closure(id);
        let searched = if name == "default" { &modules[..1] } else { &modules[..] };
        let exported = |&id: &ModuleId| Some((id, *self.modules.get(id).links.exports.get(name)?));
        let Some((id, export)) = searched.iter().find_map(exported) else {
            return (is_open && name != "default").then_some(Value::Unknown);
        };
        Some(match export {
            Export::From { specifier, name } => self.import(id, specifier, name),
            Export::Default => self.instance(id).default,
            Export::Local(local) => {
                let scope = self.instance(id).scope;
                let symbol = self.modules.scoping(id).and_then(|scoping| scoping.get_root_binding(local.into()));
                symbol.map_or(Value::Unknown, |symbol| self.variable(scope, symbol))
            }
        })
    }

    /// The names that an ES module exports, in a namespace's order, and whether there may be more.
    pub(super) fn export_names(&mut self, id: ModuleId) -> (Vec<&'a str>, bool) {
        let (modules, is_open) = self.star_closure(id);
        let mut names = Vec::new();
        for other in modules {
            let module = self.modules.get(other);
            names.extend(module.links.exports.keys().filter(|name| other == id || **name != "default"));
        }
        names.sort_unstable();
        names.dedup();
        (names, is_open)
    }

    /// The module, then those that it passes on by `export *`, and whether one of them is unknown.
    fn star_closure(&mut self, id: ModuleId) -> (Vec<ModuleId>, bool) {
        let (mut found, mut seen, mut is_open) = (vec![id], HashSet::default(), false);
        let mut at = 0;
        while let Some(&from) = found.get(at) {
            at += 1;
            for star in &self.modules.get(from).links.stars {
                match self.modules.follow(from, star) {
                    Target::Own(other) if self.spend(1) && self.has_namespace(other) => {
                        found.extend(seen.insert(other).then_some(other));
                    }
                    _ => is_open = true,
                }
            }
        }
        (found, is_open)
    }
}

/// Whether the declarator also assigns, as Babel's `var _default = exports.default = …` does.
fn assigns(declarator: &VariableDeclarator<'_>) -> bool {
    matches!(declarator.init, Some(Expression::AssignmentExpression(_)))
}
