//! Applies a release's table of old keys.

use plugplan_openclaw_release::Release;
use plugplan_openclaw_release::tables::{Fate, OldKey, OldKeys, Tables};
use plugplan_text::json::{Lenient, pointer_below};
use serde_json::Value;

use super::rewrite::Rewrite;
use crate::validate::fits;

/// A key can be old again where it lands, as `messages.tts.edge.voice` is twice. No table chains more moves than this.
const MOST_PASSES: usize = 4;

/// An old key in the config.
struct Found {
    /// The pointer of the object that holds it.
    parent: String,
    key: String,
    old: &'static OldKey,
}

/// Whether a channel's block or a plugin's entry has an old key. Only such a key can be wrong for a plugin and not for
/// the core.
pub fn has_old_plugin_keys(config: &Value, tables: &'static Tables) -> bool {
    let is_of_plugin = |scope: &&OldKeys| matches!(scope.path.iter().next(), Some("channels" | "plugins"));
    tables.old_keys.as_slice().iter().filter(is_of_plugin).any(|scope| !find(config, scope, tables).is_empty())
}

/// Where any release's migrations take the value at `pointer`. A release may leave to its doctor what another migrates
/// at each start.
pub fn new_place(config: &Value, pointer: &str) -> Option<String> {
    for tables in Release::known().iter().rev().map(|release| release.tables) {
        for found in tables.old_keys.as_slice().iter().flat_map(|scope| find(config, scope, tables)) {
            if let Fate::Moved(to) | Fate::Merged(to) = &found.old.fate
                && pointer_below(&found.parent, &[&found.key]) == pointer
            {
                return Some(found.target(to.as_str()));
            }
        }
    }
    None
}

fn find(config: &Value, scope: &'static OldKeys, tables: &'static Tables) -> Vec<Found> {
    let mut found = Vec::new();
    visit(config, scope.path.iter(), &mut Vec::new(), &mut |object, path| {
        for (key, value) in object.members() {
            let is_for_key = |old: &&OldKey| old.key.as_str() == key || old.key.as_str() == "*";
            let mut changes = scope.keys.iter().filter(is_for_key);
            if let Some(old) = changes.find(|old| old.when.as_ref().is_none_or(|when| fits(value, when, tables))) {
                let path: Vec<_> = path.iter().map(|key| &**key).collect();
                found.push(Found { parent: pointer_below("", &path), key: key.to_owned(), old });
            }
        }
    });
    found
}

type Path<'a> = Vec<std::borrow::Cow<'a, str>>;

/// Calls `on_match` for each value that the rest of a scope's path leads to.
fn visit<'a>(
    value: &'a Value,
    mut rest: impl Iterator<Item = &'static str> + Clone,
    path: &mut Path<'a>,
    on_match: &mut impl FnMut(&'a Value, &Path<'a>),
) {
    let Some(step) = rest.next() else { return on_match(value, path) };
    let mut descend = |key, child| {
        path.push(key);
        visit(child, rest.clone(), path, on_match);
        path.pop();
    };
    match step {
        "*" => value.members().for_each(|(key, member)| descend(key.into(), member)),
        "[]" => value.items().iter().enumerate().for_each(|(at, item)| descend(at.to_string().into(), item)),
        key => value.get(key).into_iter().for_each(|member| descend(key.into(), member)),
    }
}

impl Found {
    /// The pointer of one of [`OldKey`]'s targets.
    fn target(&self, written: &str) -> String {
        let mut pointer = if written.starts_with('/') { String::new() } else { self.parent.clone() };
        for key in written.trim_start_matches('/').split('/') {
            match key {
                ".." => pointer.truncate(pointer.rfind('/').unwrap_or(0)),
                "$" => pointer = pointer_below(&pointer, &[&self.key]),
                _ => pointer = pointer_below(&pointer, &[key]),
            }
        }
        pointer
    }
}

impl Rewrite<'_> {
    pub(super) fn move_old_keys(&mut self) {
        for _ in 0..MOST_PASSES {
            let before = self.config.rewrites.migrations.len();
            for scope in self.tables.old_keys.as_slice() {
                for found in find(&self.config.value, scope, self.tables) {
                    self.move_old_key(&found);
                }
            }
            if self.config.rewrites.migrations.len() == before {
                return;
            }
        }
    }

    fn move_old_key(&mut self, found: &Found) {
        let from = pointer_below(&found.parent, &[&found.key]);
        let Some(value) = self.take(&from) else { return };
        let sets: Vec<_> = found.old.sets.iter().map(|set| (found.target(&set.0), set.1.as_str())).collect();
        let to = match &found.old.fate {
            Fate::Dropped => sets.first().map(|(to, _)| to.clone()),
            Fate::Moved(to) | Fate::Merged(to) | Fate::Converted(to) => Some(found.target(to.as_str())),
        };
        // What the tables set was seen for one sample, so it holds only for a switch or a choice.
        let is_a_choice = value.is_boolean() || (value.is_string() && found.old.when.is_some());
        let is_sampled = !sets.is_empty() && !is_a_choice;
        if matches!(found.old.fate, Fate::Converted(_)) || (matches!(found.old.fate, Fate::Dropped) && is_sampled) {
            self.config.rewrites.inexact.push(self.config.rewrites.written(&from));
        }
        match (&found.old.fate, &to) {
            (Fate::Moved(_), Some(to)) if self.has(to) => self.report(&from, None),
            (Fate::Moved(_) | Fate::Merged(_), Some(to)) => {
                self.report(&from, Some(to));
                self.merge(&from, to, value);
            }
            _ => self.report(&from, to.as_deref()),
        }
        for (to, value) in sets {
            self.fill(&to, serde_json::from_str(value).unwrap_or_default(), &from);
        }
        let mut parent = found.parent.as_str();
        for _ in 0..found.old.prunes {
            if !self.prune(parent) {
                break;
            }
            parent = parent.rsplit_once('/').map_or("", |(above, _)| above);
        }
    }
}
