//! What migrations did to a config in memory, and the way back to what its files say.

use foldhash::HashMap;

/// An old key that a migration takes away, or whose value it changes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Migration {
    /// The JSON Pointer of the key as it is written.
    pub from: String,
    /// Where its value goes. `None` if it is dropped.
    pub to: Option<String>,
}

/// Pointers that are called written are into the config as its files give it. The others are into the migrated one.
#[derive(Debug, Clone, Default)]
pub struct Rewrites {
    /// In the order in which they happen.
    pub migrations: Vec<Migration>,
    /// The written pointers of the old keys whose new value only OpenClaw can work out.
    pub inexact: Vec<String>,
    /// The written pointer of each value that moved.
    moved: HashMap<String, String>,
    /// For each key that no file has, the written pointer of the key that brought it about.
    made: HashMap<String, String>,
}

impl Rewrites {
    /// Notes that the value at `from` is now at `to`, with all that it holds.
    pub fn note_moved(&mut self, from: &str, to: &str) {
        self.moved.insert(to.to_owned(), self.written(from));
    }

    /// Notes where each item of the list at `pointer` was before.
    pub fn note_relisted(&mut self, pointer: &str, sources: &[String]) {
        let written: Vec<_> = sources.iter().map(|source| self.written(source)).collect();
        self.moved.extend(written.into_iter().enumerate().map(|(at, source)| (format!("{pointer}/{at}"), source)));
    }

    /// Notes that the key at `pointer` is new, and there because of the one at `cause`.
    pub fn note_made(&mut self, pointer: &str, cause: &str) {
        self.made.insert(self.written(pointer), self.written(cause));
    }

    /// Where the value at `pointer` is written, or would be.
    pub fn written(&self, pointer: &str) -> String {
        nearest(&self.moved, pointer).map_or_else(|| pointer.to_owned(), |(written, rest)| format!("{written}{rest}"))
    }

    /// Each value that moved: where it is written, and where it is now.
    pub fn moves(&self) -> impl Iterator<Item = (&str, &str)> {
        self.moved.iter().map(|(now, written)| (written.as_str(), now.as_str()))
    }

    /// The key to show for a written pointer: itself, unless a migration made it.
    pub(super) fn cause<'a>(&'a self, written: &'a str) -> &'a str {
        nearest(&self.made, written).map_or(written, |(cause, _)| cause)
    }
}

/// What `table` has for `pointer` or for the nearest key above it, and the rest of the pointer.
fn nearest<'a>(table: &'a HashMap<String, String>, pointer: &'a str) -> Option<(&'a str, &'a str)> {
    let mut ends = [pointer.len()].into_iter().chain(pointer.rmatch_indices('/').map(|(at, _)| at));
    ends.find_map(|end| Some((table.get(&pointer[..end])?.as_str(), &pointer[end..])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_way_back_passes_every_move() {
        let mut rewrites = Rewrites::default();
        rewrites.note_moved("/messages/tts", "/tts");
        rewrites.note_moved("/tts/edge", "/tts/providers/microsoft");
        rewrites.note_made("/tts/auto", "/tts/enabled");
        rewrites.note_relisted("/list", &["/old/0".into(), "/list/0".into()]);
        assert_eq!(rewrites.written("/tts/providers/microsoft/voice"), "/messages/tts/edge/voice");
        assert_eq!(rewrites.cause(&rewrites.written("/tts/auto")), "/messages/tts/enabled");
        assert_eq!([rewrites.written("/list/0"), rewrites.written("/list/1")], ["/old/0", "/list/0"]);
        assert_eq!(rewrites.written("/ttsx"), "/ttsx");
    }
}
