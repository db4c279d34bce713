//! Text and lists as offsets into the generated arrays.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

/// Up to this many keys, comparing their lengths one by one is faster than a binary search.
const MAX_SCANNED_KEYS: usize = 32;

/// A type of which the tables hold one array.
pub trait TableItem: Sized + 'static {
    /// That array, for all releases.
    fn all() -> &'static [Self];
}

/// A string in the tables.
#[derive(Clone, Copy)]
pub struct Text(pub(super) u32, pub(super) u32);

impl Text {
    /// The string itself.
    #[inline]
    pub fn as_str(self) -> &'static str {
        &super::generated::TEXT[self.0 as usize..][..self.1 as usize]
    }

    /// Most words differ in length, which shows without a look at the text.
    #[inline]
    fn is(self, word: &str) -> bool {
        self.1 as usize == word.len() && self.as_str() == word
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(formatter)
    }
}

/// A slice in the tables.
#[derive(Debug, Clone, Copy)]
pub struct List<T> {
    start: u16,
    length: u16,
    item: PhantomData<T>,
}

impl<T: TableItem> List<T> {
    pub(super) const fn new(start: u16, length: u16) -> Self {
        Self { start, length, item: PhantomData }
    }

    /// The slice itself.
    #[inline]
    pub fn as_slice(&self) -> &'static [T] {
        &T::all()[self.start.into()..][..self.length.into()]
    }
}

impl<T: TableItem> Deref for List<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

impl<T: Copy> List<(Text, T)>
where
    (Text, T): TableItem,
{
    /// The value of `key`, in a list that is in byte order of key.
    pub(super) fn find(&self, key: &str) -> Option<T> {
        if self.len() <= MAX_SCANNED_KEYS {
            return self.iter().find(|(known, _)| known.is(key)).map(|(_, value)| *value);
        }
        self.binary_search_by(|(known, _)| known.as_str().cmp(key)).ok().map(|at| self[at].1)
    }
}

/// A list of names.
#[derive(Debug, Clone, Copy)]
pub struct Words(pub(super) List<Text>);

impl Words {
    /// Each name.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = &'static str> + Clone {
        self.0.as_slice().iter().map(|word| word.as_str())
    }

    /// Whether `word` is one of them, letter for letter.
    #[inline]
    pub fn contains(self, word: &str) -> bool {
        self.0.iter().any(|known| known.is(word))
    }
}

/// Names that each have a list of names.
#[derive(Debug, Clone, Copy)]
pub struct Rows(pub(super) List<(Text, Words)>);

impl Rows {
    /// Each key and its list, in byte order of key.
    pub fn iter(self) -> impl ExactSizeIterator<Item = (&'static str, Words)> + Clone {
        self.0.as_slice().iter().map(|(key, words)| (key.as_str(), *words))
    }

    /// The list of `key`.
    pub fn get(self, key: &str) -> Option<Words> {
        self.0.find(key)
    }

    /// The first key that is `name`, or has it in its list.
    pub fn key_for(self, name: &str) -> Option<&'static str> {
        self.0.iter().find(|(key, words)| key.is(name) || words.contains(name)).map(|(key, _)| key.as_str())
    }

    /// The first name in the list of `key`, for a table that maps one name to another.
    pub fn first(self, key: &str) -> Option<&'static str> {
        self.get(key)?.iter().next()
    }
}
