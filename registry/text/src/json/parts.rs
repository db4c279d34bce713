//! Builds a value only for the parts of a file that will be read.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// How deep a value that is read may be nested.
pub const MAX_DEPTH: usize = 120;

/// Which parts of a value to keep. The choice applies to each item of a list.
#[derive(Debug)]
pub enum Parts {
    All,
    /// These members of an object.
    Only(&'static [(&'static str, Parts)]),
    /// Every member of an object, each with these parts.
    Each(&'static Parts),
    /// As `Each`, less the members of which nothing is left.
    Filled(&'static Parts),
    /// The type alone: strings, lists and objects come back empty.
    Outline,
}

#[derive(Clone, Copy)]
pub(super) struct Reader {
    parts: &'static Parts,
    depth: usize,
}

impl Reader {
    pub(super) fn new(parts: &'static Parts) -> Self {
        Self { parts, depth: 0 }
    }

    fn descend<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == MAX_DEPTH {
            return Err(E::custom(format_args!("nested deeper than the limit of {MAX_DEPTH} levels")));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }
}

/// For a parser that takes a type and no seed.
pub(super) struct Whole(pub Value);

impl<'de> Deserialize<'de> for Whole {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Reader::new(&Parts::All).deserialize(deserializer).map(Whole)
    }
}

#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> DeserializeSeed<'de> for Reader {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i128<E>(self, value: i128) -> Result<Value, E> {
        Ok((value as f64).into())
    }

    fn visit_u128<E>(self, value: u128) -> Result<Value, E> {
        Ok((value as f64).into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(if matches!(self.parts, Parts::Outline) { "" } else { value }.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let inner = self.descend()?;
        let mut items = Vec::new();
        if matches!(self.parts, Parts::Outline) {
            while list.next_element::<IgnoredAny>()?.is_some() {}
        } else {
            while let Some(item) = list.next_element_seed(inner)? {
                items.push(item);
            }
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Value, A::Error> {
        let inner = self.descend()?;
        let (mut members, mut has_number_key) = (Map::new(), false);
        while let Some(Key(key)) = object.next_key()? {
            let parts = match self.parts {
                Parts::All => Some(self.parts),
                Parts::Each(parts) | Parts::Filled(parts) => Some(*parts),
                Parts::Only(wanted) => wanted.iter().find(|(name, _)| *name == key).map(|(_, parts)| parts),
                Parts::Outline => None,
            };
            let Some(parts) = parts else {
                object.next_value::<IgnoredAny>()?;
                continue;
            };
            let value = object.next_value_seed(Self { parts, ..inner })?;
            if !matches!(self.parts, Parts::Filled(_)) || value.as_object().is_none_or(|left| !left.is_empty()) {
                has_number_key |= array_index(&key).is_some();
                members.insert(key.into_owned(), value);
            }
        }
        if has_number_key {
            let mut sorted = Vec::from_iter(members);
            sorted.sort_by_key(|(key, _)| array_index(key).unwrap_or(u32::MAX));
            members = Map::from_iter(sorted);
        }
        Ok(Value::Object(members))
    }
}

/// JavaScript lists the keys that could index an array first, in their order as numbers.
#[inline]
fn array_index(key: &str) -> Option<u32> {
    match key.as_bytes() {
        [b'0'] | [b'1'..=b'9', ..] => key.parse().ok().filter(|index| *index != u32::MAX),
        _ => None,
    }
}
