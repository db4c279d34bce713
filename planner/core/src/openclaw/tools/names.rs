//! How tool policy matches names.

use std::borrow::Cow;

use foldhash::HashSet;
use plugplan_registry::openclaw::release::TOOL_ALIASES;
use plugplan_registry::text;

pub(super) const ALL_PLUGINS: &str = "group:plugins";
/// In an allowlist, keeps the tools that are not optional.
pub(super) const DEFAULT_TOOLS: &str = "__openclaw_default_plugin_tools__";

pub(super) fn policy_name(name: &str) -> Cow<'_, str> {
    let name = text::fold(name);
    TOOL_ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, name)| Cow::Borrowed(*name))
}

/// `*` matches any text.
pub(super) fn glob_matches(pattern: &str, name: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(first).and_then(|name| name.strip_suffix(last));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |inner, part| Some(inner.split_once(part)?.1))).is_some()
}

#[derive(Default)]
pub(super) struct Patterns<'a> {
    exact: HashSet<Cow<'a, str>>,
    globs: Vec<Cow<'a, str>>,
}

impl<'a> Patterns<'a> {
    pub fn new(list: impl Iterator<Item = &'a str>) -> Self {
        let mut patterns = Self::default();
        for name in list.map(policy_name).filter(|name| !name.is_empty()) {
            if name.contains('*') { patterns.globs.push(name) } else { _ = patterns.exact.insert(name) }
        }
        patterns
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.exact.is_empty() && self.globs.is_empty()
    }

    /// `name` is a [`policy_name`].
    pub fn matches(&self, name: &str) -> bool {
        self.exact.contains(name) || self.globs.iter().any(|glob| glob_matches(glob, name))
    }

    /// Whether the list names the tool, its plugin or all plugins. A pattern does not match a plugin's id.
    pub fn names(&self, plugin_id: &str, tool: &str) -> bool {
        !self.is_empty()
            && (self.matches(&policy_name(tool))
                || self.exact.contains(ALL_PLUGINS)
                || self.exact.contains(&policy_name(plugin_id)))
    }
}

/// The allowlist of tool discovery.
pub(super) struct Grants<'a> {
    patterns: Patterns<'a>,
    keeps_defaults: bool,
}

impl<'a> Grants<'a> {
    pub fn new(list: impl Iterator<Item = &'a str>) -> Self {
        let patterns = Patterns::new(list);
        Self { keeps_defaults: patterns.is_empty() || patterns.exact.contains(DEFAULT_TOOLS), patterns }
    }

    #[inline]
    pub fn covers(&self, plugin_id: &str, tool: &str, is_optional: bool) -> bool {
        (self.keeps_defaults && !is_optional) || self.patterns.names(plugin_id, tool)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs() {
        assert!(["*", "a*", "*c", "a*b*c", "abc*", "**"].iter().all(|pattern| glob_matches(pattern, "abc")));
        assert!(!["ab", "ab*bc", "*b", "a*c*c"].iter().any(|pattern| glob_matches(pattern, "abc")));
    }
}
