//! Objects, arrays and texts: making them, reading them and writing to them.

use super::super::MAX_FACTS;
use super::Evaluator;
use super::value::{Callable, Native, Object, ObjectId, Property, Value};

/// A value with more choices than this keeps the first ones, and may also be anything.
const MAX_CHOICES: usize = 64;
/// No name is as long as this.
pub(super) const MAX_TEXT_BYTES: usize = 256;

impl<'a> Evaluator<'a, '_, '_> {
    pub(super) fn allocate(&mut self, object: Object<'a>) -> ObjectId {
        self.objects.push(Object { branch: self.path.branch, ..object });
        self.objects.len() - 1
    }

    pub(super) fn object_of(&mut self, properties: &[(&'a str, Value<'a>)]) -> Value<'a> {
        let id = self.allocate(Object::default());
        for &(key, value) in properties {
            self.define(id, key, Property::Value(value));
        }
        Value::Object(id)
    }

    pub(super) fn array_of(&mut self, items: Vec<Value<'a>>, is_open: bool) -> Value<'a> {
        let holds_api = items.iter().any(|&item| self.holds_api(item));
        Value::Object(self.allocate(Object { items: Some(items), is_open, holds_api, ..Object::default() }))
    }

    pub(super) fn function_of(&mut self, callable: Callable<'a>) -> Value<'a> {
        let holds_api = match callable {
            Callable::Function(_, scope) | Callable::Arrow(_, scope) | Callable::Class(_, scope, _) => {
                self.scopes[scope].holds_api
            }
            Callable::Bound(values) | Callable::InTurn(values) => values.iter().any(|&value| self.holds_api(value)),
            Callable::Identity => false,
        };
        Value::Object(self.allocate(Object { callable: Some(callable), holds_api, ..Object::default() }))
    }

    pub(super) fn text_of(&self, text: &str) -> Value<'a> {
        if text.len() > MAX_TEXT_BYTES { Value::Unknown } else { Value::Text(self.modules.arena.alloc_str(text)) }
    }

    /// The value as a property key or in a template, if that is known.
    pub(super) fn to_text(&self, value: Value<'a>) -> Option<&'a str> {
        match value {
            Value::Text(text) => Some(text),
            Value::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
                Some(self.modules.arena.alloc_str(&(number as i64).to_string()))
            }
            _ => None,
        }
    }

    pub(super) fn slice_of(&self, values: &[Value<'a>]) -> &'a [Value<'a>] {
        self.modules.arena.alloc_slice_copy(values)
    }

    /// A value that is either of the two.
    pub(super) fn either(&self, left: Value<'a>, right: Value<'a>) -> Value<'a> {
        if left == right {
            return left;
        }
        let mut choices = left.choices().to_vec();
        for &choice in right.choices() {
            let choice = if choices.len() < MAX_CHOICES { choice } else { Value::Unknown };
            if !choices.contains(&choice) {
                choices.push(choice);
            }
        }
        if choices.len() == left.choices().len() { left } else { Value::OneOf(self.slice_of(&choices)) }
    }

    /// For a value that the code treats as optional. Something of the host's may then be absent in this release.
    pub(super) fn or_absent(&self, value: Value<'a>) -> Value<'a> {
        let may_lack = matches!(value, Value::Native(_)) && value.is_nullish().is_none();
        if may_lack { self.either(Value::Undefined, value) } else { value }
    }

    /// What `walk` gives for each thing that `value` may be, other than `null` and `undefined`.
    pub(super) fn for_each_choice(
        &mut self,
        choices: &[Value<'a>],
        mut walk: impl FnMut(&mut Self, Value<'a>) -> Value<'a>,
    ) -> Value<'a> {
        let mut result = None;
        for &choice in choices {
            let one = if choice.is_nullish() == Some(true) {
                Value::Undefined
            } else {
                self.undecided(|this| this.step(|this| walk(this, choice))).unwrap_or(Value::Unknown)
            };
            result = Some(result.map_or(one, |others| self.either(others, one)));
        }
        result.unwrap_or(Value::Unknown)
    }

    pub(super) fn holds_api(&self, value: Value<'a>) -> bool {
        value.choices().iter().any(|choice| match choice {
            Value::Object(id) => self.objects[*id].holds_api,
            Value::Native(native) => matches!(native, Native::Api | Native::ApiMethod(_)),
            _ => false,
        })
    }

    pub(super) fn callable(&self, value: Value<'a>) -> Option<Callable<'a>> {
        let Value::Object(id) = value else { return None };
        self.objects[id].callable
    }

    /// Notes that code which is not walked has got hold of `value`, and may add to it.
    pub(super) fn escape(&mut self, value: Value<'a>) {
        for choice in value.choices() {
            if let Value::Object(id) = choice {
                self.objects[*id].is_open = true;
                self.expose(*id);
            } else if let Value::Native(Native::ApiMember(path)) = choice
                && self.changed_members.len() < MAX_FACTS
                && !self.changed_members.contains(path)
            {
                self.changed_members.push(path);
            }
        }
    }

    fn expose(&mut self, id: ObjectId) {
        if self.objects[id].is_exposed {
            return;
        }
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            let object = &mut self.objects[id];
            if !std::mem::replace(&mut object.is_exposed, true) {
                let properties = object.properties.values().map(|(Property::Value(it) | Property::Getter(it))| it);
                let held = properties.chain(object.items.iter().flatten()).flat_map(Value::choices);
                pending.extend(held.filter_map(|value| if let Value::Object(id) = value { Some(*id) } else { None }));
            }
        }
    }

    /// Whether the value is an object that may have properties of which nothing is known.
    pub(super) fn is_open(&self, value: Value<'a>) -> bool {
        matches!(value, Value::Object(id) if self.objects[id].is_open)
    }

    /// Notes a write to the object under keys that are not known. It may replace any property.
    pub(super) fn overwrite_unknown(&mut self, id: ObjectId) {
        let mut properties = std::mem::take(&mut self.objects[id].properties);
        if !self.spend(properties.len()) {
            properties.clear();
        }
        for property in properties.values_mut() {
            *property = match *property {
                Property::Value(value) => Property::Value(self.either(value, Value::Unknown)),
                Property::Getter(_) => Property::Value(Value::Unknown),
            };
        }
        (self.objects[id].properties, self.objects[id].is_open) = (properties, true);
    }

    /// `target[key]`.
    pub(super) fn get(&mut self, target: Value<'a>, key: &'a str) -> Value<'a> {
        self.get_for(target, key, target)
    }

    /// `receiver` is the `this` of a getter.
    fn get_for(&mut self, target: Value<'a>, key: &'a str, receiver: Value<'a>) -> Value<'a> {
        match target {
            Value::Object(id) => self.get_of_object(id, key, receiver),
            Value::OneOf(choices) => self.for_each_choice(choices, |this, choice| this.get(choice, key)),
            Value::Namespace(module) => self.export(module, key).unwrap_or(Value::Undefined),
            Value::Native(Native::Api) => super::api::member(key),
            Value::Native(Native::ApiMember(path)) => self.inner_member(path, key),
            Value::Native(Native::HostModule(path)) => Value::Native(Native::HostExport(path, key)),
            Value::Native(Native::Library(path)) => super::library::member(path, key),
            Value::Text(text) if key == "length" => Value::Number(text.encode_utf16().count() as f64),
            // A real run gets past this only by `?.`.
            Value::Undefined | Value::Null => Value::Undefined,
            _ => Value::Unknown,
        }
    }

    fn get_of_object(&mut self, id: ObjectId, key: &'a str, receiver: Value<'a>) -> Value<'a> {
        let object = &self.objects[id];
        match (object.properties.get(key).copied(), &object.items, object.prototype) {
            (Some(Property::Value(value)), ..) => value,
            (Some(Property::Getter(getter)), ..) => self.call(getter, receiver, &[]),
            (None, Some(items), _) if !object.is_open => match key.parse::<usize>() {
                Ok(index) => items.get(index).copied().unwrap_or(Value::Undefined),
                Err(_) if key == "length" => Value::Number(items.len() as f64),
                Err(_) => Value::Unknown,
            },
            (None, _, Some(prototype)) => {
                let (is_open, is_exposed) = (object.is_open, object.is_exposed);
                match self.step(|this| this.get_for(prototype, key, receiver)) {
                    Some(Value::Undefined) if is_open => Value::Unknown,
                    // Other code may have added that member.
                    Some(Value::Native(Native::ApiMember(_))) if is_open || is_exposed => Value::Unknown,
                    found => found.unwrap_or(Value::Unknown),
                }
            }
            _ if object.is_open || object.callable.is_some() => Value::Unknown,
            _ => Value::Undefined,
        }
    }

    /// `target[key] = value`, where the key may be unknown.
    pub(super) fn set(&mut self, target: Value<'a>, key: Option<&'a str>, value: Value<'a>) {
        for &choice in target.choices() {
            let Value::Object(id) = choice else {
                self.escape(choice);
                self.escape(value);
                continue;
            };
            let object = &self.objects[id];
            let Some(key) = key.filter(|_| object.items.is_none()) else {
                self.escape(choice);
                continue;
            };
            // In a branch that may not be taken, the property may also keep what it held.
            let is_certain = object.branch == self.path.branch && choice == target;
            let value = match object.properties.get(key) {
                _ if is_certain => value,
                Some(Property::Value(before)) => self.either(*before, value),
                None if !object.is_open && object.prototype.is_none() => self.either(Value::Undefined, value),
                _ => self.either(Value::Unknown, value),
            };
            self.define(id, key, Property::Value(value));
        }
    }

    pub(super) fn define(&mut self, id: ObjectId, key: &'a str, property: Property<'a>) {
        let (Property::Value(value) | Property::Getter(value)) = property;
        self.objects[id].holds_api |= self.holds_api(value);
        self.objects[id].properties.insert(key, property);
    }

    /// The known keys of the value's own properties, and whether it may have more.
    pub(super) fn keys(&mut self, value: Value<'a>) -> (Vec<&'a str>, bool) {
        let (keys, is_open) = match value {
            Value::Object(id) => {
                let object = &self.objects[id];
                let keys = object.properties.keys().copied().filter(|key| *key != "__esModule");
                (keys.collect(), object.is_open || object.items.is_some())
            }
            Value::Namespace(module) => self.export_names(module),
            _ => (Vec::new(), value.is_nullish() != Some(true)),
        };
        if self.spend(keys.len()) { (keys, is_open) } else { (Vec::new(), true) }
    }

    /// Copies the properties of `source` to `target`, as a spread does.
    pub(super) fn copy_properties(&mut self, target: ObjectId, source: Value<'a>) {
        if let Value::OneOf(choices) = source {
            for &choice in choices {
                self.undecided(|this| this.copy_properties(target, choice));
            }
            return;
        }
        let (keys, is_open) = self.keys(source);
        if is_open && !source.is_primitive() {
            self.overwrite_unknown(target);
        }
        for key in keys {
            let value = self.get(source, key);
            self.set(Value::Object(target), Some(key), value);
        }
        // The API's members are its own properties, though here they stand in a prototype.
        if matches!(source, Value::Object(id) if self.objects[id].prototype == Some(Value::Native(Native::Api))) {
            self.objects[target].prototype = Some(Value::Native(Native::Api));
            self.objects[target].holds_api = true;
        }
    }

    /// The items that a loop over the value may meet, and whether those are not known to be exactly all.
    pub(super) fn items(&mut self, value: Value<'a>) -> (Vec<Value<'a>>, bool) {
        let (mut items, mut is_open) = (Vec::new(), value.choices().len() > 1);
        for choice in value.choices() {
            match choice {
                Value::Object(id) if let Some(known) = &self.objects[*id].items => {
                    items.extend(known);
                    is_open |= self.objects[*id].is_open;
                }
                _ => is_open = true,
            }
        }
        if self.spend(items.len()) { (items, is_open) } else { (Vec::new(), true) }
    }
}
