//! From a value of the config back to its key path, file and line. Each table is built on first use.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::PathBuf;

use foldhash::HashMap;
use plugplan_text::json::{Lenient, Located, Position, pointer_segments, push_segment};
use serde_json::Value;

use super::document::Document;
use super::resolved::Config;

/// A place in a config file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub path: PathBuf,
    pub position: Option<Position>,
}

/// What holds each value of the config, by the value's address.
#[derive(Default)]
struct Parents<'a> {
    of_members: HashMap<*const Value, (&'a Value, &'a str)>,
    /// Each list by its first item. The others follow that one in memory, and so need no entry.
    lists: BTreeMap<*const Value, &'a Value>,
}

/// For one list: the file and the pointer of the first item with each value.
type ItemPlaces<'a> = HashMap<Value, (&'a Document, String)>;

pub struct Locator<'a> {
    config: &'a Config,
    parents: OnceCell<Parents<'a>>,
    parsed: RefCell<HashMap<*const Document, Located<'a>>>,
    /// By the list's pointer.
    joined_lists: RefCell<HashMap<String, ItemPlaces<'a>>>,
}

/// A JSON Pointer as people write config keys, such as `plugins.entries.acme.enabled`.
pub fn dotted(pointer: &str) -> String {
    pointer_segments(pointer).collect::<Vec<_>>().join(".")
}

impl<'a> Parents<'a> {
    fn of(root: &'a Value) -> Self {
        let mut parents = Self::default();
        parents.add(root);
        parents
    }

    fn add(&mut self, parent: &'a Value) {
        if let Some(first) = parent.items().first() {
            self.lists.insert(first, parent);
        }
        parent.items().iter().for_each(|item| self.add(item));
        for (key, member) in parent.members() {
            self.of_members.insert(member, (parent, key));
            self.add(member);
        }
    }

    fn pointer_of(&self, value: &Value) -> String {
        let address = std::ptr::from_ref(value);
        if let Some((object, key)) = self.of_members.get(&address) {
            let mut pointer = self.pointer_of(object);
            push_segment(&mut pointer, key);
            return pointer;
        }
        match self
            .lists
            .range(..=address)
            .next_back()
            .and_then(|(_, list)| Some((list, list.items().element_offset(value)?)))
        {
            Some((list, at)) => format!("{}/{at}", self.pointer_of(list)),
            None => String::new(),
        }
    }
}

impl<'a> Locator<'a> {
    pub fn new(config: &'a Config) -> Self {
        Self { config, parents: OnceCell::new(), parsed: RefCell::default(), joined_lists: RefCell::default() }
    }

    /// The JSON Pointer at which a value that is borrowed from the config is written. Empty for any other.
    pub fn pointer_of(&self, value: &Value) -> String {
        self.written(&self.parents.get_or_init(|| Parents::of(&self.config.value)).pointer_of(value))
    }

    /// Where the files have, or would have, what the migrated config has at `pointer`.
    pub fn written(&self, pointer: &str) -> String {
        self.config.rewrites.written(pointer)
    }

    /// `name`, which comes from `value` or from a string in it; or that string as it is written, if the value of a
    /// variable went into it. For a message about a name that leads to nothing, which may therefore be a secret.
    /// What looks like one is hidden.
    pub fn shown<'s>(&'s self, value: &Value, name: &'s str) -> &'s str {
        let written = self.without_variables(value, name);
        if plugplan_redact::looks_like_secret(written) { plugplan_redact::HIDDEN } else { written }
    }

    fn without_variables<'s>(&'s self, value: &Value, name: &'s str) -> &'s str {
        if value.is_string() {
            return self.config.as_written(self.config.rewrites.cause(&self.pointer_of(value))).unwrap_or(name);
        }
        let members = value.members().map(|(_, member)| member);
        let holds_name =
            |member: &&Value| member.is_object() || member.text().is_some_and(|text| text.eq_ignore_ascii_case(name));
        members
            .filter(holds_name)
            .map(|member| self.without_variables(member, name))
            .find(|shown| *shown != name)
            .unwrap_or(name)
    }

    /// Where `pointer` is written; if it is not, the old key that it comes from, or the nearest key above it.
    pub fn place(&self, pointer: &str) -> Place {
        let pointer = self.config.rewrites.cause(pointer);
        let (document, local) = self.joined_item(pointer).unwrap_or_else(|| {
            let (document, local) = self.config.document_of(pointer);
            (document, local.to_owned())
        });
        let path = document.path.clone();
        if self.config.edits.iter().any(|edit| edit.displaces(pointer)) {
            return Place { path, position: None };
        }
        let mut parsed = self.parsed.borrow_mut();
        Place { path, position: parsed.entry(document).or_insert_with(|| document.located()).position(&local) }
    }

    /// Lists from several files are joined, so an item of one is looked for by its value.
    fn joined_item(&self, pointer: &str) -> Option<(&'a Document, String)> {
        let (list, at) = pointer.rsplit_once('/').filter(|_| self.config.documents.len() > 1)?;
        let item = self.config.value.pointer(list)?.items().get(at.parse::<usize>().ok()?)?;
        let mut joined_lists = self.joined_lists.borrow_mut();
        let places = joined_lists.entry(list.to_owned()).or_insert_with(|| {
            let last_first = self.config.written_items(list).into_iter().rev();
            last_first.map(|written| (written.filled, (written.document, written.pointer))).collect()
        });
        places.get(item).cloned()
    }
}
