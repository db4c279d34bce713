//! Scopes, and the variables in them. Which variable a name stands for is oxc's analysis.

use foldhash::HashMap;
use oxc_ast::ast::*;
use oxc_semantic::SymbolId;

use super::super::modules::ModuleId;
use super::value::{BranchId, Callable, ScopeId, Value};
use super::{Evaluator, Path, STEPS_PER_HELPER};

/// The variables of one module, one call or one turn of a loop.
pub(super) struct Scope<'a> {
    pub module: ModuleId,
    pub parent: Option<ScopeId>,
    pub this: Value<'a>,
    /// The plugin API is in reach of the code here.
    pub holds_api: bool,
    branch: BranchId,
    variables: HashMap<SymbolId, Variable<'a>>,
}

/// A module's variables are worked out when they are first read: a bundle has thousands that nothing here needs.
#[derive(Clone, Copy)]
pub(super) enum Variable<'a> {
    Set(Value<'a>),
    Declarator(&'a VariableDeclarator<'a>),
    Function(&'a Function<'a>),
    Class(&'a Class<'a>),
    /// With no name, the whole namespace.
    Import {
        specifier: &'a str,
        name: Option<&'a str>,
    },
}

impl<'a> Evaluator<'a, '_, '_> {
    pub(super) fn new_scope(&mut self, module: ModuleId, parent: Option<ScopeId>) -> ScopeId {
        let outer = parent.map(|parent| &self.scopes[parent]);
        let (this, holds_api) = outer.map_or((Value::Undefined, false), |outer| (outer.this, outer.holds_api));
        let (branch, variables) = (self.path.branch, HashMap::default());
        self.scopes.push(Scope { module, parent, this, holds_api, branch, variables });
        self.scopes.len() - 1
    }

    pub(super) fn declare(&mut self, name: &BindingIdentifier<'a>, variable: Variable<'a>) {
        if let Some(symbol) = name.symbol_id.get() {
            self.scopes[self.path.scope].variables.insert(symbol, variable);
        }
    }

    fn symbol(&self, name: &IdentifierReference<'a>) -> Option<SymbolId> {
        self.modules.scoping(self.module())?.get_reference(name.reference_id.get()?).symbol_id()
    }

    fn find(&self, symbol: SymbolId) -> Option<ScopeId> {
        let mut scopes = std::iter::successors(Some(self.path.scope), |&scope| self.scopes[scope].parent);
        scopes.find(|&scope| self.scopes[scope].variables.contains_key(&symbol))
    }

    pub(super) fn read(&mut self, name: &IdentifierReference<'a>) -> Value<'a> {
        let Some(symbol) = self.symbol(name) else { return self.global(name.name.as_str()) };
        let Some(scope) = self.find(symbol) else { return Value::Unknown };
        let value = self.variable(scope, symbol);
        // A flag, a counter or an empty slot is there to be set by code that has not been walked, or runs later.
        let is_placeholder = value.is_primitive() && !matches!(value, Value::Text(text) if !text.is_empty());
        let is_shared = self.path.is_later || (self.scopes[scope].parent.is_none() && !self.calls.is_empty());
        if is_placeholder
            && is_shared
            && self.modules.scoping(self.module()).is_none_or(|it| it.symbol_is_mutated(symbol))
        {
            return Value::Unknown;
        }
        value
    }

    /// The value of a variable of `scope`, which is worked out now if it has not been.
    pub(super) fn variable(&mut self, scope: ScopeId, symbol: SymbolId) -> Value<'a> {
        let pending = match self.scopes[scope].variables.get(&symbol) {
            None => return Value::Unknown,
            Some(Variable::Set(value)) => return *value,
            Some(pending) => *pending,
        };
        // Code that it leads back to finds it unknown.
        self.scopes[scope].variables.insert(symbol, Variable::Set(Value::Unknown));
        let module = self.scopes[scope].module;
        let path = Path { branch: self.scopes[scope].branch, statements: 1, ..self.module_path(module, scope) };
        self.apart(path, 10 * STEPS_PER_HELPER, |this| {
            let value = match pending {
                Variable::Declarator(declarator) => return this.declarator(declarator),
                Variable::Set(value) => value,
                Variable::Function(function) => this.function_of(Callable::Function(function, scope)),
                Variable::Class(class) => this.class(class),
                Variable::Import { specifier, name } => this.import(module, specifier, name),
            };
            this.scopes[scope].variables.insert(symbol, Variable::Set(value));
        });
        match self.scopes[scope].variables[&symbol] {
            Variable::Set(value) => value,
            _ => Value::Unknown,
        }
    }

    /// Works out every variable of `scope` that nothing has read, for what that may do to other objects.
    pub(super) fn settle(&mut self, scope: ScopeId) {
        let variables = self.scopes[scope].variables.iter();
        let pending = variables.filter(|(_, variable)| matches!(variable, Variable::Declarator(_)));
        let mut symbols: Vec<_> = pending.map(|(symbol, _)| *symbol).collect();
        symbols.sort_unstable();
        for symbol in symbols {
            self.variable(scope, symbol);
        }
    }

    pub(super) fn write(&mut self, name: &IdentifierReference<'a>, mut value: Value<'a>) {
        let Some(symbol) = self.symbol(name) else {
            self.may_have_changed_require |= name.name == "require";
            return self.escape(value);
        };
        let scope = self.find(symbol).unwrap_or(self.path.scope);
        if self.scopes[scope].branch != self.path.branch {
            let before = self.variable(scope, symbol);
            value = self.either(before, value);
        }
        self.scopes[scope].holds_api |= self.scopes[scope].parent.is_some() && self.holds_api(value);
        self.scopes[scope].variables.insert(symbol, Variable::Set(value));
    }

    pub(super) fn declarator(&mut self, declarator: &'a VariableDeclarator<'a>) {
        let value = declarator.init.as_ref().map_or(Value::Undefined, |init| self.expression(init));
        self.bind(&declarator.id, value);
    }

    /// Declares the variables of `pattern`, with the parts of `value`.
    pub(super) fn bind(&mut self, pattern: &'a BindingPattern<'a>, value: Value<'a>) {
        self.step(|this| match pattern {
            BindingPattern::BindingIdentifier(name) => {
                let scope = this.path.scope;
                this.scopes[scope].holds_api |= this.scopes[scope].parent.is_some() && this.holds_api(value);
                this.declare(name, Variable::Set(value));
            }
            BindingPattern::AssignmentPattern(pattern) => {
                let value = this.or_default(value, &pattern.right);
                this.bind(&pattern.left, value);
            }
            BindingPattern::ObjectPattern(pattern) => this.bind_properties(pattern, value),
            BindingPattern::ArrayPattern(pattern) => {
                let (items, is_open) = this.items(value);
                for (at, element) in pattern.elements.iter().enumerate() {
                    let item =
                        if is_open { Value::Unknown } else { items.get(at).copied().unwrap_or(Value::Undefined) };
                    if let Some(element) = element {
                        this.bind(element, item);
                    }
                }
                if let Some(rest) = &pattern.rest {
                    let others = this.array_of(items.into_iter().skip(pattern.elements.len()).collect(), is_open);
                    this.bind(&rest.argument, others);
                }
            }
        });
    }

    fn bind_properties(&mut self, pattern: &'a ObjectPattern<'a>, value: Value<'a>) {
        let mut taken = Vec::new();
        for property in &pattern.properties {
            let key = self.key(&property.key);
            let part = key.map_or(Value::Unknown, |key| self.get(value, key));
            self.bind(&property.value, part);
            taken.extend(key);
        }
        if let Some(rest) = &pattern.rest {
            let others = self.allocate(Default::default());
            self.copy_properties(others, value);
            self.objects[others].properties.retain(|key, _| !taken.contains(key));
            self.bind(&rest.argument, Value::Object(others));
        }
    }

    /// `value`, or the default where that is `undefined`.
    pub(super) fn or_default(&mut self, value: Value<'a>, default: &'a Expression<'a>) -> Value<'a> {
        let value = self.or_absent(value);
        if value == Value::Undefined {
            return self.expression(default);
        }
        if !value.choices().contains(&Value::Undefined) {
            return value;
        }
        let default = self.undecided(|this| this.expression(default));
        let given = value.choices().iter().filter(|choice| **choice != Value::Undefined);
        given.fold(default, |all, &choice| self.either(all, choice))
    }
}
