//! The lists of names in the tables, and the pointer by which releases share what they have in common.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::ops::Deref;
use std::rc::Rc;

use rkyv::string::ArchivedString;
use rkyv::{Archive, Serialize};
use serde::Deserialize;

/// Up to this many keys, comparing them one by one is faster than a binary search.
const MAX_SCANNED_KEYS: usize = 32;

thread_local! {
    /// Each value that has been shared, by its type and its `Debug` text.
    static SHARED: RefCell<HashMap<(TypeId, String), Rc<dyn Any>>> = RefCell::default();
}

/// A value that an archive holds once, however many tables have it.
#[derive(Archive, Serialize)]
pub struct Shared<T>(Rc<T>);

impl<T: fmt::Debug + 'static> From<T> for Shared<T> {
    fn from(value: T) -> Self {
        let key = (TypeId::of::<T>(), format!("{value:?}"));
        let first = SHARED.with_borrow_mut(|all| Rc::clone(all.entry(key).or_insert_with(|| Rc::new(value))));
        Self(first.downcast().expect("the key holds the type"))
    }
}

pub(super) fn forget_shared() {
    SHARED.take();
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Rc::clone(&self.0))
    }
}

/// Equal values have one address. Printing that keeps the text of a value short, however deep its parts go.
impl<T> fmt::Debug for Shared<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Pointer::fmt(&self.0, formatter)
    }
}

impl<T: Archive> Deref for ArchivedShared<T> {
    type Target = T::Archived;

    #[inline]
    fn deref(&self) -> &T::Archived {
        &self.0
    }
}

/// The value of `key`, in a list that is in byte order of key.
pub(super) fn find<'a, T>(pairs: &'a [rkyv::tuple::ArchivedTuple2<ArchivedString, T>], key: &str) -> Option<&'a T> {
    let at = if pairs.len() <= MAX_SCANNED_KEYS {
        pairs.iter().position(|pair| pair.0 == key)
    } else {
        pairs.binary_search_by(|pair| pair.0.as_str().cmp(key)).ok()
    };
    at.map(|at| &pairs[at].1)
}

/// A list of names.
#[derive(Debug, Archive, Serialize, Deserialize)]
#[rkyv(archived = Words)]
#[serde(from = "Vec<String>")]
pub struct OwnedWords(Shared<Vec<String>>);

impl From<Vec<String>> for OwnedWords {
    fn from(words: Vec<String>) -> Self {
        Self(words.into())
    }
}

impl Words {
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.0.iter().map(ArchivedString::as_str)
    }

    /// Whether `word` is one of them, letter for letter.
    #[inline]
    pub fn contains(&self, word: &str) -> bool {
        self.0.iter().any(|known| known == word)
    }
}

/// Names that each have a list of names.
#[derive(Archive, Serialize, Deserialize)]
#[rkyv(archived = Rows)]
#[serde(from = "BTreeMap<String, OwnedWords>")]
pub struct OwnedRows(Shared<Vec<(String, OwnedWords)>>);

impl From<BTreeMap<String, OwnedWords>> for OwnedRows {
    fn from(rows: BTreeMap<String, OwnedWords>) -> Self {
        Self(Vec::from_iter(rows).into())
    }
}

impl Rows {
    /// Each key and its list, in byte order of key.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Words)> + Clone {
        self.0.iter().map(|row| (row.0.as_str(), &row.1))
    }

    pub fn get(&self, key: &str) -> Option<&Words> {
        find(&self.0, key)
    }

    /// The first key that is `name`, or has it in its list.
    pub fn key_for(&self, name: &str) -> Option<&str> {
        self.iter().find(|(key, words)| *key == name || words.contains(name)).map(|(key, _)| key)
    }

    /// The first name in the list of `key`, for a table that maps one name to another.
    pub fn first(&self, key: &str) -> Option<&str> {
        self.get(key)?.iter().next()
    }
}
