//! How tool policy matches names.

use std::borrow::Cow;

use foldhash::HashSet;
use plugplan_openclaw_release::Release;
use plugplan_text::text;

pub const ALL_PLUGINS: &str = "group:plugins";
/// The plugin id that tool policy gives to the tools of MCP servers.
pub const MCP_PLUGIN_ID: &str = "bundle-mcp";
/// In an allowlist, keeps the tools that are not optional.
pub const DEFAULT_TOOLS: &str = "__openclaw_default_plugin_tools__";

/// `*` matches any text, and no other character is special.
pub type Glob = wildmatch::WildMatchPattern<'*', '\0'>;

/// The name under which policy knows a tool (`normalizeToolPolicyName`).
pub fn policy_name<'a>(name: &'a str, release: &Release) -> Cow<'a, str> {
    let name = text::fold(name);
    release.renamed_tool(&name).map_or(name, Cow::Borrowed)
}

/// An `allow` or `deny` list.
pub struct Patterns<'a> {
    exact: HashSet<Cow<'a, str>>,
    globs: Vec<Glob>,
    release: &'a Release,
}

impl<'a> Patterns<'a> {
    pub fn new(list: impl Iterator<Item = &'a str>, release: &'a Release) -> Self {
        let mut patterns = Self { exact: HashSet::default(), globs: Vec::new(), release };
        for name in list.map(|name| policy_name(name, release)) {
            if name.contains('*') {
                patterns.globs.push(Glob::new(&name));
            } else if !name.is_empty() {
                patterns.exact.insert(name);
            }
        }
        patterns
    }

    /// As [`Self::new`], with the tools of each `group:` among the names.
    pub fn with_groups(list: impl Iterator<Item = &'a str>, release: &'a Release) -> Self {
        let tools_of = |name: &str| release.tool_group(&text::fold(name));
        Self::new(list.flat_map(|name| tools_of(name).map(|tool| tool as &str).chain([name])), release)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.exact.is_empty() && self.globs.is_empty()
    }

    #[inline]
    pub fn matches(&self, name: &str) -> bool {
        if self.is_empty() {
            return false;
        }
        let name = policy_name(name, self.release);
        self.exact.contains(&name) || self.globs.iter().any(|glob| glob.matches(&name))
    }

    /// Whether the list names the tool, its plugin or all plugins. A glob does not match a plugin's id here.
    pub fn names_tool(&self, plugin_id: &str, tool: &str) -> bool {
        !self.is_empty()
            && (self.matches(tool)
                || self.exact.contains(ALL_PLUGINS)
                || self.exact.contains(&policy_name(plugin_id, self.release)))
    }
}

/// The allowlist of tool discovery (`createPluginToolAllowlist`).
pub struct Grants<'a> {
    patterns: Patterns<'a>,
    keeps_defaults: bool,
}

impl<'a> Grants<'a> {
    pub fn new(list: impl Iterator<Item = &'a str>, release: &'a Release) -> Self {
        let mut patterns = Patterns::new(list, release);
        let keeps_defaults = patterns.is_empty() || patterns.exact.contains(DEFAULT_TOOLS);
        patterns.globs.retain(|glob| release.quirks.discovers_tools_by_glob || glob.pattern() == "*");
        Self { patterns, keeps_defaults }
    }

    #[inline]
    pub fn covers(&self, plugin_id: &str, tool: &str, is_optional: bool) -> bool {
        (self.keeps_defaults && !is_optional) || self.patterns.names_tool(plugin_id, tool)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_star_is_special() {
        let matches = |pattern: &&str| Glob::new(pattern).matches("abc");
        assert!(["*", "a*", "*c", "a*b*c", "abc*", "**"].iter().all(matches));
        assert!(!["ab", "ab*bc", "*b", "a*c*c", "a?c*", "[a]*"].iter().any(matches));
    }
}
