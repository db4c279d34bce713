//! The few parts of JavaScript's library that carry names from one place to another, bundlers' helpers among them.

use super::Evaluator;
use super::call::argument;
use super::value::{Callable, Native, Object, Property, Value};

/// Every path that is known. Any other member of the library is unknown.
const KNOWN: [&str; 26] = [
    "Array",
    "Array.from",
    "Array.isArray",
    "Boolean",
    "Module.createRequire",
    "Object",
    "Object.assign",
    "Object.create",
    "Object.defineProperty",
    "Object.entries",
    "Object.freeze",
    "Object.getOwnPropertyDescriptor",
    "Object.getOwnPropertyNames",
    "Object.keys",
    "Object.prototype",
    "Object.prototype.hasOwnProperty",
    "Object.values",
    "Promise",
    "Promise.all",
    "Promise.allSettled",
    "Promise.reject",
    "Promise.resolve",
    "Proxy",
    "Set",
    "String",
    "import.meta.url",
];

pub(super) fn global(name: &str) -> Value<'static> {
    KNOWN.binary_search(&name).map_or(Value::Unknown, |at| Value::Native(Native::Library(KNOWN[at])))
}

pub(super) fn member(path: &str, key: &str) -> Value<'static> {
    global(&format!("{path}.{key}"))
}

impl<'a> Evaluator<'a, '_, '_> {
    pub(super) fn library_function(&mut self, path: &str, this: Value<'a>, arguments: &[Value<'a>]) -> Value<'a> {
        let (first, second) = (argument(arguments, 0), argument(arguments, 1));
        match (path, first) {
            ("Object.freeze", _) | ("String", Value::Text(_)) => first,
            ("Boolean", _) => first.truth().into(),
            ("Array.isArray", Value::Object(id)) => Value::Bool(self.objects[id].items.is_some()),
            ("Array.isArray", _) if first.is_primitive() => Value::Bool(false),
            ("Array.from", _) if arguments.len() == 1 => {
                let (items, is_open) = self.items(first);
                self.array_of(items, is_open)
            }
            ("Object.create", _) => {
                let (prototype, holds_api) = (Some(first).filter(|&first| first != Value::Null), self.holds_api(first));
                Value::Object(self.allocate(Object { prototype, holds_api, ..Object::default() }))
            }
            ("Object.assign", Value::Object(id)) => {
                arguments[1..].iter().for_each(|&source| self.copy_properties(id, source));
                first
            }
            ("Object.keys" | "Object.getOwnPropertyNames" | "Object.values" | "Object.entries", _) => {
                self.list_properties(path, first)
            }
            ("Object.prototype.hasOwnProperty", Value::Text(key)) => self.has_own(this, key).into(),
            ("Object.defineProperty", _) => self.define_property(first, second, argument(arguments, 2)),
            ("Object.getOwnPropertyDescriptor", _) => self.describe_property(first, second),
            ("Module.createRequire", _) if first == member("import.meta", "url") => {
                Value::Native(Native::Require(self.module()))
            }
            _ if path.starts_with("Promise.") => Value::Promise,
            _ => self.call_unknown(Value::Undefined, arguments),
        }
    }

    /// `new` on something of the library.
    pub(super) fn library_class(&mut self, path: &str, arguments: &[Value<'a>]) -> Value<'a> {
        match (path, arguments) {
            ("Set", []) => self.array_of(Vec::new(), false),
            ("Set", [list]) => self.library_function("Array.from", Value::Undefined, &[*list]),
            // A proxy around the API is taken to pass the calls on.
            ("Proxy", [target, _]) if self.is_api(*target) => {
                (self.skipped_code, self.is_api_proxied) = (true, true);
                *target
            }
            _ => {
                let unknown = self.call_unknown(Value::Undefined, arguments);
                if path == "Promise" { Value::Promise } else { unknown }
            }
        }
    }

    fn list_properties(&mut self, path: &str, object: Value<'a>) -> Value<'a> {
        let (keys, is_open) = self.keys(object);
        let mut items = Vec::with_capacity(keys.len());
        for key in keys {
            items.push(match path {
                "Object.values" => self.get(object, key),
                "Object.entries" => {
                    let pair = vec![Value::Text(key), self.get(object, key)];
                    self.array_of(pair, false)
                }
                _ => Value::Text(key),
            });
        }
        self.array_of(items, is_open)
    }

    /// Whether the object has the property, if that is known.
    pub(super) fn has_own(&self, object: Value<'a>, key: &str) -> Option<bool> {
        let Value::Object(id) = object else { return None };
        let object = &self.objects[id];
        match object.properties.get(key) {
            // It may have been set in a branch that is not taken.
            Some(Property::Value(value)) if value.choices().contains(&Value::Undefined) => None,
            Some(_) => Some(true),
            None => (!object.is_open && object.items.is_none()).then_some(false),
        }
    }

    fn define_property(&mut self, target: Value<'a>, key: Value<'a>, descriptor: Value<'a>) -> Value<'a> {
        match (target, self.to_text(key), self.get(descriptor, "get")) {
            (_, key, Value::Undefined) => {
                let value = self.get(descriptor, "value");
                self.set(target, key, value);
            }
            (Value::Object(id), Some(key), getter) => self.define(id, key, Property::Getter(getter)),
            _ => self.escape(target),
        }
        target
    }

    fn describe_property(&mut self, target: Value<'a>, key: Value<'a>) -> Value<'a> {
        let (Value::Object(id), Value::Text(key)) = (target, key) else { return Value::Unknown };
        let yes = Value::Bool(true);
        match self.objects[id].properties.get(key).copied() {
            Some(Property::Getter(getter)) => self.object_of(&[("get", getter), ("enumerable", yes)]),
            Some(Property::Value(value)) => self.object_of(&[("value", value), ("enumerable", yes), ("writable", yes)]),
            None => Value::Unknown,
        }
    }

    /// A call of a method of a function, a promise, a text or a list. `None` where the receiver is none of those.
    pub(super) fn library_method(
        &mut self,
        receiver: Value<'a>,
        key: &str,
        arguments: &[Value<'a>],
    ) -> Option<Value<'a>> {
        let is_function = self.callable(receiver).is_some()
            || matches!(receiver, Value::Native(Native::ApiMethod(_) | Native::Library(_) | Native::HostExport(..)));
        let (first, others) = (argument(arguments, 0), arguments.get(1..).unwrap_or_default());
        Some(match (receiver, key) {
            (_, "call") if is_function => self.call(receiver, first, others),
            (_, "apply") if is_function => {
                let arguments = self.spread(argument(arguments, 1));
                self.call(receiver, first, &arguments)
            }
            (_, "bind") if is_function => {
                let bound = self.slice_of(&[&[receiver, first], others].concat());
                self.function_of(Callable::Bound(bound))
            }
            // The callbacks run once `register` has returned, when the API ignores all calls.
            (Value::Promise, "then" | "catch" | "finally") => Value::Promise,
            (Value::Text(text), _) => self.text_method(text, key, arguments).unwrap_or(Value::Unknown),
            (Value::Object(id), _) if self.objects[id].items.is_some() => self.list_method(receiver, key, arguments),
            // Whatever has such a method calls its callback at once.
            (Value::Unknown | Value::Native(Native::ApiMember(_)), "forEach" | "map" | "flatMap") => {
                self.list_method(receiver, key, arguments)
            }
            _ => return None,
        })
    }

    fn text_method(&mut self, text: &'a str, key: &str, arguments: &[Value<'a>]) -> Option<Value<'a>> {
        if text.len() > super::heap::MAX_TEXT_BYTES {
            return None;
        }
        let made = match (key, arguments) {
            ("trim", []) => return Some(Value::Text(plugplan_text::text::trim(text))),
            ("startsWith", [Value::Text(part)]) => return Some(Value::Bool(text.starts_with(part))),
            ("endsWith", [Value::Text(part)]) => return Some(Value::Bool(text.ends_with(part))),
            ("includes", [Value::Text(part)]) => return Some(Value::Bool(text.contains(part))),
            ("split", [Value::Text(separator)]) if !separator.is_empty() => {
                let parts: Vec<_> = text.split(separator).map(Value::Text).collect();
                return self.spend(parts.len()).then(|| self.array_of(parts, false));
            }
            ("toLowerCase", []) => text.to_lowercase(),
            ("toUpperCase", []) => text.to_uppercase(),
            ("replace" | "replaceAll", [from, Value::Text(to)]) if !to.contains('$') && to.len() < 64 => match from {
                Value::Text(from) if key == "replace" => text.replacen(from, to, 1),
                Value::Text(from) => text.replace(from, to),
                Value::Pattern(pattern) => {
                    let (source, flags) = (pattern.0.regex.pattern.text.as_str(), pattern.0.regex.flags.to_string());
                    // Within these bounds the two dialects agree, and compiling is worth about this many steps.
                    let is_plain = source.len() < 64 && source.is_ascii() && text.is_ascii() && !source.contains('{');
                    if !is_plain || !matches!(flags.as_str(), "" | "g") || !self.spend(100) {
                        return None;
                    }
                    regex_lite::Regex::new(source).ok()?.replacen(text, usize::from(flags.is_empty()), *to).into_owned()
                }
                _ => return None,
            },
            _ => return None,
        };
        Some(self.text_of(&made))
    }

    fn list_method(&mut self, list: Value<'a>, key: &str, arguments: &[Value<'a>]) -> Value<'a> {
        if let (Value::Object(id), "push" | "unshift" | "add") = (list, key) {
            let holds_api = arguments.iter().any(|&item| self.holds_api(item));
            let object = &mut self.objects[id];
            object.items.get_or_insert_default().extend(arguments);
            object.holds_api |= holds_api;
            // Its length and order are no longer exact.
            object.is_open |= object.branch != self.path.branch || self.path.may_have_left || key != "push";
            return Value::Unknown;
        }
        let (mut items, mut is_open) = self.items(list);
        let first = argument(arguments, 0);
        match (key, first) {
            ("forEach" | "map" | "flatMap" | "filter", _) => return self.call_for_items(key, items, is_open, first),
            ("includes" | "has", _) => {
                let is_absent = items.iter().all(|item| item.equals(first) == Some(false));
                let is_present = items.iter().any(|item| item.equals(first) == Some(true));
                return (!is_open && (is_absent || is_present)).then_some(is_present).into();
            }
            ("join", Value::Text(separator)) if !is_open && items.len() < 16 => {
                let parts: Option<Vec<_>> = items.iter().map(|&item| self.to_text(item)).collect();
                let is_short = |parts: &Vec<&str>| parts.iter().chain([&separator]).all(|part| part.len() < 64);
                return parts.filter(is_short).map_or(Value::Unknown, |parts| self.text_of(&parts.join(separator)));
            }
            ("concat", _) => {
                for &more in arguments {
                    is_open |= self.flatten_into(&mut items, more);
                }
            }
            ("flat", Value::Undefined) => {
                for nested in std::mem::take(&mut items) {
                    is_open |= self.flatten_into(&mut items, nested);
                }
            }
            ("slice" | "values", Value::Undefined) => {}
            ("find" | "findIndex" | "indexOf" | "some" | "every" | "join" | "slice" | "at", _) => {
                return Value::Unknown;
            }
            _ => return self.call_unknown(list, arguments),
        }
        self.array_of(items, is_open)
    }

    /// Adds the value, or its items if it is a list. Returns whether there may be others.
    pub(super) fn flatten_into(&mut self, items: &mut Vec<Value<'a>>, value: Value<'a>) -> bool {
        let mut is_open = value.choices().len() > 1;
        for &choice in value.choices() {
            match choice {
                Value::Object(id) if self.objects[id].items.is_some() => {
                    let (more, has_others) = self.items(choice);
                    items.extend(more);
                    is_open |= has_others;
                }
                Value::Unknown | Value::Native(Native::ApiMember(_)) => is_open = true,
                _ => items.push(choice),
            }
        }
        is_open
    }

    /// `forEach`, `map`, `flatMap` or `filter`.
    fn call_for_items(
        &mut self,
        key: &str,
        mut items: Vec<Value<'a>>,
        was_open: bool,
        callback: Value<'a>,
    ) -> Value<'a> {
        self.skipped_code |= items.is_empty() || key == "filter";
        if was_open && key != "filter" {
            items.push(Value::Unknown);
        }
        let (site, mut results, mut is_open) = (self.site, Vec::new(), was_open);
        for item in items {
            self.site = site;
            let call = |this: &mut Self| this.call(callback, Value::Undefined, &[item, Value::Unknown]);
            let result = if was_open { self.undecided(call) } else { call(self) };
            match key {
                "flatMap" => is_open |= self.flatten_into(&mut results, result),
                "filter" if result.truth() == Some(false) => {}
                "filter" => {
                    is_open |= result.truth().is_none();
                    results.push(item);
                }
                _ => results.push(result),
            }
        }
        self.array_of(results, is_open)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_known_paths_are_in_order() {
        assert!(super::KNOWN.is_sorted());
    }
}
