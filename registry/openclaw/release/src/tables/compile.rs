//! Turns releases, as the learner writes them, into an archive. Its `shapes.mjs` and `old-keys.mjs` describe the JSON.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;

use rkyv::util::AlignedVec;
use serde::de::{Deserialize, Deserializer, Error};
use serde_json::{Result, Value};

use super::OwnedTables;
use super::lists::{OwnedWords, Shared, forget_shared};
use super::old_keys::{OwnedFate, OwnedOldKey, OwnedOldKeys};
use super::shape::{OwnedForm, OwnedObject, OwnedShape, OwnedShapes, Size};

/// An archived `Vec` of the releases' tables, or what is wrong with the JSON.
pub fn compile(releases: &[Value]) -> Result<AlignedVec> {
    let tables = releases.iter().map(OwnedTables::deserialize).collect::<Result<Vec<_>>>();
    forget_shared();
    rkyv::to_bytes::<rkyv::rancor::BoxedError>(&tables?).map_err(Error::custom)
}

pub(super) fn shapes<'de, D: Deserializer<'de>>(json: D) -> std::result::Result<OwnedShapes, D::Error> {
    let named = Value::deserialize(json)?;
    let mut reader = ShapeReader { named: &named, done: HashMap::new() };
    let mut root = |name: &str| reader.shape(&named[name]).map_err(D::Error::custom);
    Ok(OwnedShapes {
        config: root("config")?,
        built_in_channels: root("builtInChannels")?,
        install_record: root("installRecord")?,
    })
}

pub(super) fn old_keys<'de, D: Deserializer<'de>>(json: D) -> std::result::Result<Vec<OwnedOldKeys>, D::Error> {
    let table = BTreeMap::<String, Value>::deserialize(json)?;
    let mut scopes = Vec::from_iter(&table);
    // A key may take a way of its own before the object around it moves.
    scopes.sort_by_key(|(path, _)| Reverse(path.split_terminator('.').count()));
    let scope = |(path, keys): (&String, &Value)| {
        let keys = keys.as_str().and_then(|same_as| table.get(same_as)).unwrap_or(keys);
        let changes =
            sorted(keys).into_iter().flat_map(|(key, changes)| items(changes).iter().map(|it| old_key(key, it)));
        let path = Vec::from_iter(path.split_terminator('.').map(str::to_owned)).into();
        Ok(OwnedOldKeys { path, keys: changes.collect::<Result<Vec<_>>>()?.into() })
    };
    scopes.into_iter().map(scope).collect::<Result<_>>().map_err(D::Error::custom)
}

fn old_key(key: &str, change: &Value) -> Result<OwnedOldKey> {
    let fate = match (change["to"].as_str(), change["converted"].as_str()) {
        (Some(to), _) if change["merges"] == true => OwnedFate::Merged(to.to_owned()),
        (Some(to), _) => OwnedFate::Moved(to.to_owned()),
        (None, Some(to)) => OwnedFate::Converted(to.to_owned()),
        (None, None) => OwnedFate::Dropped,
    };
    Ok(OwnedOldKey {
        key: key.to_owned(),
        when: ShapeReader { named: &Value::Null, done: HashMap::new() }.optional(&change["when"])?,
        fate,
        sets: sorted(&change["sets"]).into_iter().map(|(to, value)| (to.clone(), value.to_string())).collect(),
        prunes: Option::deserialize(&change["prunes"])?.unwrap_or(0),
    })
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn sorted(value: &Value) -> BTreeMap<&String, &Value> {
    value.as_object().into_iter().flatten().collect()
}

fn words(list: &Value) -> Result<OwnedWords> {
    Ok(Option::<Vec<String>>::deserialize(list)?.unwrap_or_default().into())
}

struct ShapeReader<'a> {
    /// The shapes that `@NAME` stands for.
    named: &'a Value,
    done: HashMap<&'a str, Shared<OwnedShape>>,
}

impl<'a> ShapeReader<'a> {
    fn shape(&mut self, shape: &'a Value) -> Result<Shared<OwnedShape>> {
        let Some(name) = shape.as_str().and_then(|name| name.strip_prefix('@')) else {
            let rules = Option::deserialize(&shape["rules"])?.unwrap_or_default();
            return Ok(OwnedShape { form: self.form(shape)?, rules }.into());
        };
        if !self.done.contains_key(name) {
            let read = self.shape(&self.named[name])?;
            self.done.insert(name, read);
        }
        Ok(self.done[name].clone())
    }

    fn optional(&mut self, shape: &'a Value) -> Result<Option<Shared<OwnedShape>>> {
        (!shape.is_null()).then(|| self.shape(shape)).transpose()
    }

    fn each(&mut self, shapes: &'a Value) -> Result<Vec<Shared<OwnedShape>>> {
        items(shapes).iter().map(|shape| self.shape(shape)).collect()
    }

    fn form(&mut self, shape: &'a Value) -> Result<OwnedForm> {
        let count = |key: &str| shape[key].as_u64().and_then(|count| count.try_into().ok());
        let size = Size { min: count("min").unwrap_or(0), max: count("max").unwrap_or(u32::MAX) };
        let bound = |included: &str, excluded: &str| {
            let limit = shape[included].as_f64().map(Bound::Included).or(shape[excluded].as_f64().map(Bound::Excluded));
            limit.unwrap_or(Bound::Unbounded)
        };
        let plain = shape.get("type").unwrap_or(shape);
        let composite =
            ["list", "tuple", "anyOf", "allOf", "not", "keys"].into_iter().find(|key| shape.get(key).is_some());
        Ok(match plain.as_str().or(composite) {
            _ if plain.is_array() => OwnedForm::Choice(Vec::deserialize(plain)?),
            Some("any") => OwnedForm::Any,
            Some("never") => OwnedForm::Never,
            Some("boolean") => OwnedForm::Boolean,
            Some(name @ ("integer" | "number")) => {
                OwnedForm::Number { whole: name == "integer", range: (bound("min", "above"), bound("max", "below")) }
            }
            Some("string") => {
                OwnedForm::String { trimmed: shape["trim"] == true, size, patterns: words(&shape["patterns"])? }
            }
            Some("list") => OwnedForm::List { item: self.shape(&shape["list"])?, size },
            Some("tuple") => OwnedForm::Tuple(self.each(&shape["tuple"])?),
            Some("anyOf") => OwnedForm::AnyOf(self.each(&shape["anyOf"])?),
            Some("allOf") => OwnedForm::AllOf(self.each(&shape["allOf"])?),
            Some("not") => OwnedForm::Not(self.shape(&shape["not"])?),
            Some("keys") => {
                let keys = sorted(&shape["keys"]).into_iter().map(|(key, shape)| Ok((key.clone(), self.shape(shape)?)));
                let (keys, required) = (keys.collect::<Result<_>>()?, words(&shape["required"])?);
                let (others, names) = (self.optional(&shape["others"])?, self.optional(&shape["names"])?);
                OwnedForm::Object(OwnedObject { keys, required, others, names, size })
            }
            _ => return Err(Error::custom(format!("this is no shape: {shape}"))),
        })
    }
}
