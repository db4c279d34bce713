//! What a part of the config must look like.

use std::fmt;
use std::ops::Bound;

use serde_json::Value;

use super::{List, Rule, TableItem, Text, Words};

/// A form, and the rules that a value of that form must also keep.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shape(pub(super) u16);

impl Shape {
    fn parts(self) -> &'static (Form, List<Rule>) {
        &TableItem::all()[usize::from(self.0)]
    }

    /// The type and limits of the value.
    pub fn form(self) -> &'static Form {
        &self.parts().0
    }

    /// What OpenClaw checks with a function.
    pub fn rules(self) -> &'static [Rule] {
        self.parts().1.as_slice()
    }

    /// The shape of a key, if this is an object that may have it.
    pub fn member(self, key: &str) -> Option<Self> {
        match self.form() {
            Form::Object(object) => object.named(key).or(object.others),
            _ => None,
        }
    }
}

/// The type and limits of a value.
#[derive(Debug, Clone, Copy)]
pub enum Form {
    Any,
    /// A key that may not be there, in an object that takes any other.
    Never,
    Boolean,
    Number {
        whole: bool,
        range: (Bound<f64>, Bound<f64>),
    },
    String {
        /// Whether the limits and rules apply once spaces at either end are gone.
        trimmed: bool,
        size: Size,
        /// JavaScript regular expressions, written as `/source/flags`.
        patterns: Words,
    },
    Choice(List<Literal>),
    List {
        item: Shape,
        size: Size,
    },
    /// A list with exactly these items.
    Tuple(List<Shape>),
    Object(Object),
    AnyOf(List<Shape>),
    AllOf(List<Shape>),
    Not(Shape),
}

/// The keys of an object.
#[derive(Debug, Clone, Copy)]
pub struct Object {
    pub(super) keys: List<(Text, Shape)>,
    pub required: Words,
    /// The shape of any key that has none of its own. `None` where no such key is allowed.
    pub others: Option<Shape>,
    /// What each key's name must look like.
    pub names: Option<Shape>,
    pub size: Size,
}

impl Object {
    /// The keys that have a shape of their own, in byte order.
    pub fn keys(&self) -> impl Iterator<Item = (&'static str, Shape)> + use<> {
        self.keys.as_slice().iter().map(|(key, shape)| (key.as_str(), *shape))
    }

    /// The shape of one of those.
    pub fn named(&self, key: &str) -> Option<Shape> {
        self.keys.find(key)
    }
}

/// How many characters, items or keys there may be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Size {
    pub min: u32,
    /// `u32::MAX` for no limit.
    pub max: u32,
}

impl Size {
    /// Whether `count` is within it.
    pub fn allows(self, count: usize) -> bool {
        (self.min as usize..=self.max as usize).contains(&count)
    }
}

/// One of a key's choices. It prints as JSON.
#[derive(Debug, Clone, Copy)]
pub enum Literal {
    Null,
    Boolean(bool),
    Integer(i32),
    String(Text),
}

impl PartialEq<Value> for Literal {
    fn eq(&self, value: &Value) -> bool {
        match *self {
            Self::Null => value.is_null(),
            Self::Boolean(flag) => *value == flag,
            Self::Integer(number) => value.as_f64() == Some(number.into()),
            Self::String(text) => *value == text.as_str(),
        }
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => formatter.write_str("null"),
            Self::Boolean(flag) => flag.fmt(formatter),
            Self::Integer(number) => number.fmt(formatter),
            Self::String(text) => write!(formatter, "{text:?}"),
        }
    }
}
