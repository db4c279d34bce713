//! The edits that migrations make, each of which notes what it did.

use plugplan_openclaw_reader::Config;
use plugplan_openclaw_reader::config::Migration;
use plugplan_openclaw_release::Release;
use plugplan_openclaw_release::tables::Tables;
use plugplan_text::json::{Lenient, pointer_below, pointer_segments};
use serde_json::{Map, Value};

/// A config while it is migrated. Every pointer here is into its value as it stands at that moment.
pub(super) struct Rewrite<'a> {
    pub config: &'a mut Config,
    pub release: &'static Release,
    pub tables: &'static Tables,
}

impl<'a> Rewrite<'a> {
    pub fn new(config: &'a mut Config, release: &'static Release) -> Self {
        Self { config, release, tables: release.tables }
    }

    /// Null where there is nothing.
    pub fn get(&self, pointer: &str) -> &Value {
        self.config.value.pointer(pointer).unwrap_or(&Value::Null)
    }

    pub fn has(&self, pointer: &str) -> bool {
        self.config.value.pointer(pointer).is_some()
    }

    /// The pointer of each object among the members of the one at `pointer`.
    pub fn objects_in(&self, pointer: &str) -> Vec<String> {
        let objects = self.get(pointer).members().filter(|(_, member)| member.is_object());
        objects.map(|(key, _)| pointer_below(pointer, &[key])).collect()
    }

    /// Lists the key at `from` among the migrations.
    pub fn report(&mut self, from: &str, to: Option<&str>) {
        let from = self.config.rewrites.written(from);
        self.config.rewrites.migrations.push(Migration { from, to: to.map(str::to_owned) });
    }

    /// Takes a key out of its object.
    pub fn take(&mut self, pointer: &str) -> Option<Value> {
        let (parent, _) = pointer.rsplit_once('/')?;
        self.config.value.pointer_mut(parent)?.as_object_mut()?.shift_remove(&pointer_segments(pointer).last()?)
    }

    /// Takes a key away for good, if it is there.
    pub fn drop_key(&mut self, pointer: &str) {
        if self.take(pointer).is_some() {
            self.report(pointer, None);
        }
    }

    /// Takes the object at `pointer` away if it is empty, and says whether it did.
    pub fn prune(&mut self, pointer: &str) -> bool {
        self.get(pointer).as_object().is_some_and(Map::is_empty) && self.take(pointer).is_some()
    }

    /// Sets a key because of the one at `cause`, and makes the objects on the way to it.
    pub fn set(&mut self, pointer: &str, value: Value, cause: &str) {
        let (mut slot, mut path) = (&mut self.config.value, String::new());
        for key in pointer_segments(pointer) {
            path = pointer_below(&path, &[&key]);
            if let Some(at) = key.parse::<usize>().ok().filter(|at| *at < slot.items().len()) {
                slot = &mut slot[at];
                continue;
            }
            if !slot.is_object() {
                *slot = Map::new().into();
            }
            if slot.get(&key).is_none() {
                self.config.rewrites.note_made(&path, cause);
            }
            slot = &mut slot[&key];
        }
        *slot = value;
    }

    /// As [`Self::set`], but a key that is there keeps its value.
    pub fn fill(&mut self, pointer: &str, value: Value, cause: &str) {
        if !self.has(pointer) {
            self.set(pointer, value, cause);
        }
    }

    /// Gives a key that stays another value.
    pub fn replace(&mut self, pointer: &str, value: Value) {
        self.set(pointer, value, pointer);
        self.report(pointer, Some(pointer));
    }

    /// Puts `value`, which was at `from`, at `to`.
    pub fn put(&mut self, from: &str, to: &str, value: Value) {
        self.set(to, value, from);
        self.config.rewrites.note_moved(from, to);
    }

    /// As [`Self::put`], but what is there stays, and an object there gains the keys that it lacks (`mergeMissing`).
    pub fn merge(&mut self, from: &str, to: &str, value: Value) {
        match value {
            _ if !self.has(to) => self.put(from, to, value),
            Value::Object(members) if self.get(to).is_object() => {
                for (key, member) in members {
                    self.merge(&pointer_below(from, &[&key]), &pointer_below(to, &[&key]), member);
                }
            }
            _ => {}
        }
    }

    /// Makes the list at `pointer` hold `items`, each with the pointer that it had.
    pub fn relist(&mut self, pointer: &str, items: Vec<(String, Value)>, cause: &str) {
        let (sources, items): (Vec<_>, Vec<_>) = items.into_iter().unzip();
        self.set(pointer, items.into(), cause);
        self.config.rewrites.note_relisted(pointer, &sources);
    }

    /// The items of the list at `pointer`, each with its pointer.
    pub fn listed(&self, pointer: &str) -> Vec<(String, Value)> {
        self.get(pointer)
            .items()
            .iter()
            .enumerate()
            .map(|(at, item)| (format!("{pointer}/{at}"), item.clone()))
            .collect()
    }

    /// Drops the items of a list that `keeps` refuses.
    pub fn retain(&mut self, pointer: &str, keeps: impl Fn(&Value) -> bool) {
        let (kept, dropped): (Vec<_>, Vec<_>) = self.listed(pointer).into_iter().partition(|(_, item)| keeps(item));
        for (item, _) in &dropped {
            self.report(item, None);
        }
        if !dropped.is_empty() {
            self.relist(pointer, kept, pointer);
        }
    }
}
