//! What a part of the config must look like.

use std::fmt;
use std::ops::Bound;

use rkyv::rancor::Source;
use rkyv::ser::{Allocator, Sharing, Writer};
use rkyv::validation::{ArchiveContext, SharedContext};
use rkyv::{Archive, Serialize};
use serde_json::Value;

use super::lists::{OwnedWords, Shared, find};
use super::{Rule, owned};

/// The shapes from which all others are reached.
#[derive(Archive, Serialize)]
#[rkyv(archived = Shapes)]
pub struct OwnedShapes {
    /// The whole config, less what plugins and channels check themselves.
    pub config: Shared<OwnedShape>,
    /// An object with a key for each built-in channel.
    pub built_in_channels: Shared<OwnedShape>,
    /// One member of the old `plugins.installs`.
    pub install_record: Shared<OwnedShape>,
}

/// A form, and the rules that a value of that form must also keep.
#[derive(Debug, Archive, Serialize)]
#[rkyv(archived = Shape)]
// A form holds shapes in turn, so rkyv cannot work out these bounds itself.
#[rkyv(serialize_bounds(__S: Writer + Allocator + Sharing, __S::Error: Source))]
#[rkyv(bytecheck(bounds(__C: ArchiveContext + SharedContext, __C::Error: Source)))]
pub struct OwnedShape {
    #[rkyv(omit_bounds)]
    pub form: OwnedForm,
    pub(super) rules: Vec<Rule>,
}

impl Shape {
    /// What OpenClaw checks with a function.
    pub fn rules(&self) -> impl ExactSizeIterator<Item = Rule> {
        self.rules.iter().map(owned)
    }

    /// The shape of a key, if this is an object that may have it.
    pub fn member(&self, key: &str) -> Option<&Self> {
        match &self.form {
            Form::Object(object) => object.member(key),
            _ => None,
        }
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Shape").finish_non_exhaustive()
    }
}

/// The type and limits of a value.
#[derive(Debug, Archive, Serialize)]
#[rkyv(archived = Form)]
pub enum OwnedForm {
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
        patterns: OwnedWords,
    },
    Choice(Vec<OwnedLiteral>),
    List {
        item: Shared<OwnedShape>,
        size: Size,
    },
    /// A list with exactly these items.
    Tuple(Vec<Shared<OwnedShape>>),
    Object(OwnedObject),
    AnyOf(Vec<Shared<OwnedShape>>),
    AllOf(Vec<Shared<OwnedShape>>),
    Not(Shared<OwnedShape>),
}

/// The keys of an object.
#[derive(Debug, Archive, Serialize)]
#[rkyv(archived = Object)]
pub struct OwnedObject {
    /// In byte order of key.
    pub(super) keys: Vec<(String, Shared<OwnedShape>)>,
    pub required: OwnedWords,
    /// The shape of any key that has none of its own. `None` where no such key is allowed.
    pub(super) others: Option<Shared<OwnedShape>>,
    /// What each key's name must look like.
    pub names: Option<Shared<OwnedShape>>,
    pub size: Size,
}

impl Object {
    /// The keys that have a shape of their own.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.keys.iter().map(|pair| pair.0.as_str())
    }

    /// `None` for a key that is not allowed.
    pub fn member(&self, key: &str) -> Option<&Shape> {
        find(&self.keys, key).or(self.others.as_ref()).map(|shape| &**shape)
    }
}

/// How many characters, items or keys there may be.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Archive, Serialize, rkyv::Deserialize)]
pub struct Size {
    pub min: u32,
    /// `u32::MAX` for no limit.
    pub max: u32,
}

impl Size {
    pub fn allows(self, count: usize) -> bool {
        (self.min as usize..=self.max as usize).contains(&count)
    }
}

/// One of a key's choices. It prints as JSON.
#[derive(Debug, Archive, Serialize, serde::Deserialize)]
#[rkyv(archived = Literal, derive(Debug))]
#[serde(untagged)]
pub enum OwnedLiteral {
    Null,
    Boolean(bool),
    Number(f64),
    String(String),
}

impl PartialEq<Value> for Literal {
    fn eq(&self, value: &Value) -> bool {
        match self {
            Self::Null => value.is_null(),
            Self::Boolean(flag) => value == flag,
            Self::Number(number) => value.as_f64() == Some(number.to_native()),
            Self::String(text) => *value == text.as_str(),
        }
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => formatter.write_str("null"),
            Self::Boolean(flag) => flag.fmt(formatter),
            Self::Number(number) => number.fmt(formatter),
            Self::String(text) => write!(formatter, "{:?}", text.as_str()),
        }
    }
}
