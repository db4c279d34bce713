//! What is certain of the arguments that a plugin gives to the API. The rules judge whether a release takes them.

use plugplan_text::text;

use super::super::facts::{ApiCall, Found, Given};
use super::super::loading::SourceOffset;
use super::Evaluator;
use super::call::argument;
use super::value::{Property, Value};

/// Longer texts are prose, and objects with more properties are data. Neither is kept.
const MAX_TEXT_BYTES: usize = 64;
const MAX_PROPERTIES: usize = 64;
/// What every release asks of a tool as it builds it (`inspectPluginTool`).
const TOOL_PARTS: [&str; 2] = ["execute", "parameters"];

impl<'a> Evaluator<'a, '_, '_> {
    pub(super) fn note_call(&mut self, site: SourceOffset, method: &str, arguments: &[Value<'a>]) {
        let first = argument(arguments, 0);
        let (arguments, depth) = match method {
            _ if self.is_api_proxied => return,
            "on" | "registerHook" => return,
            "registerTool" if !self.is_no_tool(first) => return,
            // It takes the channel itself, or `{ plugin: channel }`.
            "registerChannel" if self.lacks(first, "plugin") => (&[first][..], 2),
            "registerChannel" if matches!(first, Value::Object(_)) => (&[self.get(first, "plugin")][..], 2),
            _ => (arguments, 1),
        };
        let mut parts = Vec::new();
        for (at, &argument) in arguments.iter().take(3).enumerate() {
            self.describe(at.to_string(), argument, depth, &mut parts);
        }
        let what = ApiCall { method: method.to_owned(), parts, is_sure: self.path.is_sure() };
        self.registered.calls.push(Found { what, place: self.place(site) });
    }

    fn is_no_tool(&mut self, value: Value<'a>) -> bool {
        let is_list = matches!(value, Value::Object(id) if self.objects[id].items.is_some());
        is_list || matches!(value, Value::Text(_)) || (self.lacks(value, "name") && self.lacks(value, "contextVersion"))
    }

    /// Adds the value to `parts`, with its properties down to `depth`.
    fn describe(&self, path: String, value: Value<'a>, depth: u8, parts: &mut Vec<(String, Given)>) {
        let given = match value {
            Value::Text(text) if text.len() <= MAX_TEXT_BYTES => Given::Text(text::trim(text).to_owned()),
            Value::Object(id)
                if let object = &self.objects[id]
                    && !object.is_open
                    && !object.is_exposed
                    && object.prototype.is_none() =>
            {
                match (&object.items, object.callable) {
                    (Some(items), _) if items.is_empty() => Given::EmptyList,
                    (Some(_), _) => Given::List,
                    (_, Some(_)) if object.properties.is_empty() => Given::Function,
                    (_, None) if depth > 0 && object.properties.len() <= MAX_PROPERTIES => {
                        for (key, property) in &object.properties {
                            let held = if let Property::Value(held) = property { *held } else { Value::Unknown };
                            self.describe(format!("{path}.{key}"), held, depth - 1, parts);
                        }
                        Given::Object
                    }
                    _ => Given::Unknown,
                }
            }
            // An `undefined` that is written out may be a variable which code that was not walked sets.
            _ => Given::Unknown,
        };
        parts.push((path, given));
    }

    /// Whether the value is an object that is sure not to have `key`.
    fn lacks(&mut self, value: Value<'a>, key: &'a str) -> bool {
        let Value::Object(id) = value else { return false };
        let object = &self.objects[id];
        !object.is_exposed && !object.properties.contains_key(key) && self.get(value, key) == Value::Undefined
    }

    /// The names of which every tool among `tools` lacks a part, each with that part.
    pub(super) fn incomplete_tools(&mut self, tools: &[Value<'a>]) -> Vec<(String, String)> {
        if tools.iter().all(|&tool| self.lacking_part(tool).is_none()) {
            return Vec::new();
        }
        // A top-level variable that nothing reads may be what completes the tool.
        if !std::mem::replace(&mut self.has_settled_tools, true) {
            self.walk_postponed_code();
        }
        let mut by_name = indexmap::IndexMap::new();
        for &tool in tools {
            if let Value::Text(name) = self.get(tool, "name") {
                let part = self.lacking_part(tool);
                by_name.entry(text::trim(name)).and_modify(|known| *known = part.and(*known)).or_insert(part);
            }
        }
        by_name.into_iter().filter_map(|(name, part)| Some((name.to_owned(), part?.to_owned()))).collect()
    }

    fn lacking_part(&mut self, tool: Value<'a>) -> Option<&'static str> {
        TOOL_PARTS.into_iter().find(|part| self.lacks(tool, part))
    }
}
