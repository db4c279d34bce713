//! Calls, functions and classes.

use oxc_ast::ast::*;

use super::super::facts::FaultKind;
use super::super::loading::SourceOffset;
use super::super::patches::FILE_WRITERS;
use super::statement::Flow;
use super::value::{Callable, Native, Object, ObjectId, Property, ScopeId, Value};
use super::variables::Variable;
use super::{Evaluator, Path, STEPS_PER_HELPER};

/// How many arguments a spread of unknown length is taken to give.
const UNKNOWN_SPREAD: [Value<'_>; 4] = [Value::Unknown; 4];

/// The argument at `at`.
pub(super) fn argument<'a>(arguments: &[Value<'a>], at: usize) -> Value<'a> {
    arguments.get(at).copied().unwrap_or(Value::Undefined)
}

/// Whether a `?.` in the callee may skip the call, and its arguments with it.
fn has_optional_link(mut callee: &Expression<'_>) -> bool {
    loop {
        callee = match callee.get_inner_expression() {
            Expression::CallExpression(call) if !call.optional => &call.callee,
            Expression::CallExpression(_) => return true,
            other => match other.as_member_expression() {
                Some(member) if !member.optional() => member.object(),
                member => return member.is_some(),
            },
        };
    }
}

impl<'a> Evaluator<'a, '_, '_> {
    pub(super) fn call_expression(&mut self, call: &'a CallExpression<'a>) -> Value<'a> {
        let callee = call.callee.get_inner_expression();
        let (receiver, key, function) = match callee.as_member_expression() {
            Some(member) => {
                let (receiver, key) = self.object_and_key(member);
                (receiver, key, None)
            }
            None if callee.is_super() => return self.call_super(call),
            None => (Value::Undefined, None, Some(self.expression(callee))),
        };
        let was_caught = self.path.is_caught;
        self.path.is_caught |= call.optional || has_optional_link(&call.callee);
        let arguments = self.arguments(&call.arguments);
        self.site = (self.module(), call.span.start);
        self.may_have_changed_require |= call.callee_name().is_some_and(|name| FILE_WRITERS.contains(&name));
        // `f?.()` does not throw where `f` is absent.
        self.path.is_caught = was_caught || call.optional;
        let result = match (function, key) {
            (Some(function), _) => self.call(function, receiver, &arguments),
            (None, Some(key)) => self.call_method(receiver, key, &arguments),
            (None, None) => self.call_unknown(receiver, &arguments),
        };
        self.path.is_caught = was_caught;
        result
    }

    pub(super) fn arguments(&mut self, arguments: &'a [Argument<'a>]) -> Vec<Value<'a>> {
        let mut values = Vec::with_capacity(arguments.len());
        for argument in arguments {
            let Argument::SpreadElement(spread) = argument else {
                values.push(self.expression(argument.to_expression()));
                continue;
            };
            let list = self.expression(&spread.argument);
            values.extend(self.spread(list));
        }
        values
    }

    /// The arguments that spreading `list` gives.
    pub(super) fn spread(&mut self, list: Value<'a>) -> Vec<Value<'a>> {
        let (mut items, is_open) = self.items(list);
        if is_open {
            items.extend(UNKNOWN_SPREAD);
        }
        items
    }

    fn call_method(&mut self, receiver: Value<'a>, key: &'a str, arguments: &[Value<'a>]) -> Value<'a> {
        if let Value::OneOf(choices) = receiver {
            return self.for_each_choice(choices, |this, choice| this.call_method(choice, key, arguments));
        }
        if let Some(result) = self.library_method(receiver, key, arguments) {
            return result;
        }
        let method = self.get(receiver, key);
        self.call(method, receiver, arguments)
    }

    pub(super) fn call(&mut self, function: Value<'a>, this: Value<'a>, arguments: &[Value<'a>]) -> Value<'a> {
        let result = self.step(|evaluator| evaluator.dispatch(function, this, arguments));
        result.unwrap_or_else(|| self.call_unknown(this, arguments))
    }

    fn dispatch(&mut self, function: Value<'a>, this: Value<'a>, arguments: &[Value<'a>]) -> Value<'a> {
        let site = self.site;
        match (function, self.callable(function)) {
            (Value::OneOf(choices), _) => self.for_each_choice(choices, |evaluator, choice| {
                evaluator.site = site;
                evaluator.call(choice, this, arguments)
            }),
            (Value::Native(Native::ApiMethod(name)), _) => self.api_method(name, arguments),
            (Value::Native(Native::ApiMember(path)), _) => {
                self.use_member(site, path);
                self.call_unknown(Value::Undefined, arguments)
            }
            (Value::Native(Native::UnbuiltAddon(package)), _) => self.use_addon(site, package, arguments),
            (Value::Native(Native::HostExport(path, name)), _) => self.host_function(path, name, arguments),
            (Value::Native(Native::Library(path)), _) => self.library_function(path, this, arguments),
            (Value::Native(Native::Require(module)), _) => self.require(module, argument(arguments, 0)),
            (Value::Object(id), Some(Callable::Function(..) | Callable::Arrow(..))) => self.enter(id, this, arguments),
            (_, Some(Callable::Bound(bound))) => self.call(bound[0], bound[1], &[&bound[2..], arguments].concat()),
            (_, Some(Callable::InTurn(functions))) => {
                for &function in functions {
                    self.site = site;
                    self.call(function, Value::Undefined, arguments);
                }
                Value::Undefined
            }
            (_, Some(Callable::Identity)) => argument(arguments, 0),
            _ => self.call_unknown(this, arguments),
        }
    }

    /// A call of code that is not walked. It may do anything with what it is given.
    pub(super) fn call_unknown(&mut self, this: Value<'a>, arguments: &[Value<'a>]) -> Value<'a> {
        for &argument in arguments {
            self.escape(argument);
            let is_function = argument.choices().iter().any(|&choice| self.callable(choice).is_some());
            self.skipped_code |= is_function || self.holds_api(argument);
            self.registered.hands_api_on |= argument.choices().iter().any(|&choice| self.is_api(choice));
        }
        if !self.is_api(this) {
            self.escape(this);
        }
        Value::Unknown
    }

    /// A call of the package itself, as in `new Database(file)`.
    fn use_addon(&mut self, site: SourceOffset, package: &str, arguments: &[Value<'a>]) -> Value<'a> {
        // With this option, better-sqlite3 takes its addon from elsewhere.
        let brings_addon = self.get(argument(arguments, 1), "nativeBinding") != Value::Undefined;
        if self.path.is_sure() && !brings_addon && !self.may_have_changed_require {
            self.loading.fault(self.modules, site, FaultKind::AddonUnbuilt(package.to_owned()));
        }
        self.call_unknown(Value::Undefined, arguments)
    }

    /// Walks the body of one of the plugin's own functions.
    fn enter(&mut self, id: ObjectId, this: Value<'a>, arguments: &[Value<'a>]) -> Value<'a> {
        // A wrapper may be nested in itself once. Beyond that it is recursion, which both branches would never end.
        if self.calls.iter().filter(|&&active| active == id).count() > 1 {
            self.skipped_code = true;
            return self.call_unknown(this, arguments);
        }
        let reaches_api = [Value::Object(id), this].iter().chain(arguments).any(|&value| self.holds_api(value));
        let kept_fuel = if reaches_api { 0 } else { self.fuel.saturating_sub(STEPS_PER_HELPER) };
        let outer = (self.path, self.returned.take());
        self.fuel -= kept_fuel;
        self.calls.push(id);
        let is_async = self.walk_body(id, this, arguments);
        self.calls.pop();
        if self.fuel == 0 {
            self.call_unknown(this, arguments);
        }
        self.fuel += kept_fuel;
        let returned = self.returned;
        (self.path, self.returned) = outer;
        if is_async { Value::Promise } else { returned.unwrap_or(Value::Unknown) }
    }

    /// Leaves what the function returns in `self.returned`. Returns whether it is `async`.
    fn walk_body(&mut self, id: ObjectId, this: Value<'a>, arguments: &[Value<'a>]) -> bool {
        let (is_async, body) = match self.objects[id].callable {
            Some(Callable::Function(function, scope)) if !function.generator => {
                self.open_scope(scope, Some(this));
                if let Some(name) = function.id.as_ref().filter(|_| function.is_expression()) {
                    self.declare(name, Variable::Set(Value::Object(id)));
                }
                self.parameters(&function.params, this, arguments);
                (function.r#async, function.body.as_deref())
            }
            Some(Callable::Arrow(arrow, scope)) => {
                self.open_scope(scope, None);
                self.parameters(&arrow.params, this, arguments);
                if let Some(expression) = arrow.body.as_expression() {
                    self.path.is_caught |= arrow.r#async;
                    self.path.statements += 1;
                    self.returned = Some(self.expression(expression));
                }
                (arrow.r#async, arrow.body.as_function_body())
            }
            _ => {
                self.skipped_code = true;
                self.call_unknown(this, arguments);
                (false, None)
            }
        };
        // What an async function throws only rejects its promise.
        self.path.is_caught |= is_async;
        if body.is_some_and(|body| self.block(&body.statements) != Flow::Leave) {
            self.leave_with(Value::Undefined);
        }
        is_async
    }

    /// Moves into a new scope below `parent`. An arrow function has no `this` of its own.
    fn open_scope(&mut self, parent: ScopeId, this: Option<Value<'a>>) {
        let scope = self.new_scope(self.scopes[parent].module, Some(parent));
        if let Some(this) = this {
            self.scopes[scope].this = this;
            self.scopes[scope].holds_api |= self.holds_api(this);
        }
        self.path.scope = scope;
    }

    fn parameters(&mut self, parameters: &'a FormalParameters<'a>, this: Value<'a>, arguments: &[Value<'a>]) {
        for (at, parameter) in parameters.items.iter().enumerate() {
            let mut value = argument(arguments, at);
            if let Some(default) = &parameter.initializer {
                value = self.or_default(value, default);
            }
            self.bind(&parameter.pattern, value);
            // TypeScript's `constructor(private api)`.
            if parameter.has_modifier() {
                self.set(this, parameter.pattern.get_identifier_name().map(|name| name.as_str()), value);
            }
        }
        if let Some(rest) = &parameters.rest {
            let others = self.array_of(arguments.iter().skip(parameters.items.len()).copied().collect(), false);
            self.bind(&rest.rest.argument, others);
        }
    }

    pub(super) fn class(&mut self, class: &'a Class<'a>) -> Value<'a> {
        let outer = self.path.scope;
        let base = class.heritage.as_ref().map(|heritage| self.expression(&heritage.expression));
        let inherited = base.map(|base| match self.callable(base) {
            Some(Callable::Class(_, _, methods)) => Value::Object(methods),
            _ => Value::Unknown,
        });
        let methods = self.allocate(Object { prototype: inherited, ..Object::default() });
        self.open_scope(outer, None);
        let scope = self.path.scope;
        let callable = Some(Callable::Class(class, scope, methods));
        let id = self.allocate(Object { callable, prototype: base, ..Object::default() });
        self.scopes[scope].this = Value::Object(id);
        if let Some(name) = &class.id {
            self.declare(name, Variable::Set(Value::Object(id)));
        }
        self.spend(class.body.body.len());
        for element in &class.body.body {
            let ClassElement::MethodDefinition(method) = element else { continue };
            let holder = if method.r#static { id } else { methods };
            let (Some(key), Some(_)) = (self.key(&method.key), &method.value.body) else { continue };
            let function = self.function_of(Callable::Function(&method.value, scope));
            match method.kind {
                MethodDefinitionKind::Get => self.define(holder, key, Property::Getter(function)),
                MethodDefinitionKind::Set => {}
                _ => self.define(holder, key, Property::Value(function)),
            }
        }
        self.fields(class, id, true);
        self.path.scope = outer;
        Value::Object(id)
    }

    fn fields(&mut self, class: &'a Class<'a>, holder: ObjectId, is_static: bool) {
        for element in &class.body.body {
            if let ClassElement::PropertyDefinition(field) = element
                && field.r#static == is_static
                && let Some(value) = &field.value
            {
                let (key, value) = (self.key(&field.key), self.expression(value));
                self.set(Value::Object(holder), key, value);
            }
        }
    }

    pub(super) fn new_expression(&mut self, new: &'a NewExpression<'a>) -> Value<'a> {
        let (class, arguments) = (self.expression(&new.callee), self.arguments(&new.arguments));
        if let Value::Native(Native::Library(path)) = class {
            return self.library_class(path, &arguments);
        }
        if let Value::Native(Native::UnbuiltAddon(package)) = class {
            return self.use_addon((self.module(), new.span.start), package, &arguments);
        }
        let Some(Callable::Class(_, _, methods)) = self.callable(class) else {
            return self.call_unknown(Value::Undefined, &arguments);
        };
        let instance = self.allocate(Object { prototype: Some(Value::Object(methods)), ..Object::default() });
        self.construct(class, instance, &arguments);
        Value::Object(instance)
    }

    fn construct(&mut self, class: Value<'a>, instance: ObjectId, arguments: &[Value<'a>]) {
        let (Value::Object(id), Some(Callable::Class(syntax, scope, methods))) = (class, self.callable(class)) else {
            self.call_unknown(Value::Object(instance), arguments);
            return;
        };
        let constructor = self.objects[methods].properties.get("constructor").copied();
        if let (None, Some(base)) = (constructor, self.objects[id].prototype) {
            self.step(|this| this.construct(base, instance, arguments));
        }
        let outer: Path = self.path;
        self.open_scope(scope, Some(Value::Object(instance)));
        self.spend(syntax.body.body.len());
        self.fields(syntax, instance, false);
        self.path = outer;
        if let Some(Property::Value(constructor)) = constructor {
            self.call(constructor, Value::Object(instance), arguments);
        }
    }

    /// `super(…)`. The class's own scope has the class as its `this`.
    fn call_super(&mut self, call: &'a CallExpression<'a>) -> Value<'a> {
        let (arguments, this) = (self.arguments(&call.arguments), self.scopes[self.path.scope].this);
        let mut scopes = std::iter::successors(Some(self.path.scope), |&scope| self.scopes[scope].parent);
        let base = scopes.find_map(|scope| match self.scopes[scope].this {
            Value::Object(id) if matches!(self.objects[id].callable, Some(Callable::Class(..))) => {
                self.objects[id].prototype
            }
            _ => None,
        });
        if let Value::Object(instance) = this {
            self.construct(base.unwrap_or(Value::Unknown), instance, &arguments);
        }
        Value::Undefined
    }
}
