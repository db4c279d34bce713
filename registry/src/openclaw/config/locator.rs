//! From a value of the config back to its key path, file and line. Each table is built on first use.

use std::cell::OnceCell;
use std::path::PathBuf;

use foldhash::HashMap;
use serde_json::Value;

use super::{Config, Document};
use crate::json::{Lenient, Located, Position, pointer_segments, push_segment};

/// A place in a config file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub path: PathBuf,
    pub position: Option<Position>,
}

enum Step<'a> {
    Key(&'a str),
    Item(usize),
}

pub struct Locator<'a> {
    config: &'a Config,
    parsed: Vec<OnceCell<Located<'a>>>,
    parents: OnceCell<HashMap<*const Value, (&'a Value, Step<'a>)>>,
}

/// A JSON Pointer as people write config keys, such as `plugins.entries.acme.enabled`.
pub fn dotted(pointer: &str) -> String {
    pointer_segments(pointer).collect::<Vec<_>>().join(".")
}

impl<'a> Locator<'a> {
    pub fn new(config: &'a Config) -> Self {
        Self { config, parsed: config.documents.iter().map(|_| OnceCell::new()).collect(), parents: OnceCell::new() }
    }

    /// The JSON Pointer of a value that is borrowed from the config.
    pub fn pointer_of(&self, value: &Value) -> String {
        let parents = self.parents.get_or_init(|| {
            let (mut parents, mut pending) = (HashMap::default(), vec![&self.config.value]);
            while let Some(parent) = pending.pop() {
                let items = parent.items().iter().enumerate().map(|(at, item)| (Step::Item(at), item));
                for (step, child) in items.chain(parent.members().map(|(key, member)| (Step::Key(key), member))) {
                    parents.insert(std::ptr::from_ref(child), (parent, step));
                    pending.push(child);
                }
            }
            parents
        });
        let Some((parent, step)) = parents.get(&std::ptr::from_ref(value)) else { return String::new() };
        let mut pointer = self.pointer_of(parent);
        match step {
            Step::Key(key) => push_segment(&mut pointer, key),
            Step::Item(at) => push_segment(&mut pointer, &at.to_string()),
        }
        pointer
    }

    /// Where `pointer` is written; if it is not, the nearest key above it.
    pub fn place(&self, pointer: &str) -> Place {
        let (document, local) = self.joined_item(pointer).unwrap_or_else(|| {
            let (document, local) = self.config.document_of(pointer);
            (document, local.to_owned())
        });
        let mut documents = self.config.documents.iter().zip(&self.parsed);
        let located = documents
            .find(|(known, _)| std::ptr::eq(*known, document))
            .map(|(known, cell)| cell.get_or_init(|| known.located()));
        Place { path: document.path.clone(), position: located.and_then(|located| located.position(&local)) }
    }

    /// Lists from several files are joined, so an item of one is looked for by its value.
    fn joined_item(&self, pointer: &str) -> Option<(&'a Document, String)> {
        let whole = Some(&self.config.value).filter(|_| self.config.documents.len() > 1)?;
        let (list, _) =
            pointer.rsplit_once('/').filter(|(list, _)| whole.pointer(list).is_some_and(Value::is_array))?;
        let item = whole.pointer(pointer)?;
        self.config.written_items(list, |written| written == item).into_iter().next()
    }
}
