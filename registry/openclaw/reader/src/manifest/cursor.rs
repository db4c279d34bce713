//! Reads a manifest's values leniently, as OpenClaw does, and notes each one that it drops.

use std::cell::RefCell;

use plugplan_text::json::{Lenient, push_segment};
use serde_json::Value;

use super::Dropped;

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Item(usize),
}

/// A value, or its absence, and the way to it.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'v, 'a> {
    pub value: Option<&'v Value>,
    from: Option<(&'a Cursor<'v, 'a>, Step<'a>)>,
    dropped: &'a RefCell<Vec<Dropped>>,
}

impl<'v, 'a> Cursor<'v, 'a> {
    pub fn root(value: &'v Value, dropped: &'a RefCell<Vec<Dropped>>) -> Self {
        Self { value: Some(value), from: None, dropped }
    }

    fn child<'b>(&'b self, step: Step<'b>, value: Option<&'v Value>) -> Cursor<'v, 'b> {
        Cursor { value, from: Some((self, step)), dropped: self.dropped }
    }

    pub fn at<'b>(&'b self, key: &'b str) -> Cursor<'v, 'b> {
        self.child(Step::Key(key), self.value.and_then(|value| value.get(key)))
    }

    fn pointer(&self) -> String {
        let Some((parent, step)) = self.from else { return String::new() };
        let mut pointer = parent.pointer();
        match step {
            Step::Key(key) => push_segment(&mut pointer, key),
            Step::Item(at) => push_segment(&mut pointer, &at.to_string()),
        }
        pointer
    }

    /// Notes that the value here is not what was `expected`.
    pub fn drop(&self, expected: &str) {
        if self.value.is_some() {
            self.dropped.borrow_mut().push(Dropped { pointer: self.pointer(), expected: expected.to_owned() });
        }
    }

    /// The value as `convert` takes it. If that refuses, the value is dropped.
    pub fn expect<T>(&self, expected: &str, convert: impl FnOnce(&'v Value) -> Option<T>) -> Option<T> {
        let converted = convert(self.value?);
        if converted.is_none() {
            self.drop(expected);
        }
        converted
    }

    pub fn object(self) -> Self {
        Self { value: self.expect("an object", |value| value.is_object().then_some(value)), ..self }
    }

    pub fn text(&self) -> Option<&'v str> {
        self.expect("a string that is not blank", Value::text)
    }

    pub fn flag(&self) -> Option<bool> {
        self.expect("true or false", Value::as_bool)
    }

    pub fn items(&self, expected: &str) -> impl Iterator<Item = Cursor<'v, '_>> {
        let items = self.expect(expected, Value::as_array).map_or(&[][..], Vec::as_slice);
        items.iter().enumerate().map(|(at, item)| self.child(Step::Item(at), Some(item)))
    }

    pub fn texts(&self) -> impl Iterator<Item = &'v str> {
        self.items("a list of strings").filter_map(|item| item.text())
    }

    pub fn strings(&self) -> Vec<String> {
        self.texts().map(str::to_owned).collect()
    }

    /// The items that are one of `known`, as positions in it.
    pub fn choices(&self, known: &[&str]) -> impl Iterator<Item = usize> {
        self.items("a list of strings").filter_map(move |item| item.choice(known))
    }

    pub fn choice(&self, known: &[&str]) -> Option<usize> {
        let found = self.value?.text().and_then(|text| known.iter().position(|choice| *choice == text));
        if found.is_none() {
            self.drop(&format!("one of {}", known.join(", ")));
        }
        found
    }

    pub fn members(&self) -> impl Iterator<Item = (&'v str, Cursor<'v, '_>)> {
        let object = self.expect("an object", Value::as_object);
        object.into_iter().flatten().map(|(key, value)| (key.as_str(), self.child(Step::Key(key), Some(value))))
    }

    /// The text at `key`, without which this whole object is dropped.
    pub fn required(&self, key: &str) -> Option<&'v str> {
        let found = self.value?[key].text();
        if found.is_none() {
            self.drop(&format!("an object with a string `{key}`"));
        }
        found
    }
}
