//! What a user can do about a finding, or to make a plugin load.

use std::hash::{Hash, Hasher};
use std::path::Path;

use plugplan_text::paths;
use serde::{Deserialize, Serialize};

/// A change that ends a finding, or makes a plugin load.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Fix {
    /// In words.
    pub description: String,
    /// Empty for a fix that no patch can make.
    pub edits: Vec<Edit>,
    /// Lines for the shell that make the fix, with the host's own commands where it has some. Empty where none can.
    pub commands: Vec<String>,
    /// The ids that enter the startup plan with this fix.
    pub starts: Vec<String>,
    /// The ids that leave it.
    pub stops: Vec<String>,
    /// It loses no value, gives no permission and stops nothing that works.
    #[serde(default)]
    pub safe: bool,
    /// Its patch repeats a value that may be a secret, so an answer leaves the patch out.
    #[doc(hidden)]
    #[serde(skip)]
    pub is_private: bool,
}

/// A change to one file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Edit {
    /// The file.
    pub path: String,
    /// The line of the first key that changes, or else of the nearest key above it. Counted from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// A JSON Patch (RFC 6902). A file that does not exist counts as `{}`.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<serde_json::Value>"))]
    pub patch: json_patch::Patch,
}

/// A patch has no hash, and equal edits have equal paths.
impl Hash for Edit {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.path.hash(state);
    }
}

impl Edit {
    /// `patch` for the file at `path`.
    pub fn new(path: &Path, line: Option<u32>, patch: json_patch::Patch) -> Self {
        Self { path: paths::text(path), line, patch }
    }
}

impl Fix {
    /// A fix that no patch can make.
    pub fn by_hand(description: impl Into<String>) -> Self {
        Self { description: description.into(), ..Self::default() }
    }

    /// A fix whose edits turn the startup plan `before` into `after`.
    pub fn with_edits(description: String, edits: Vec<Edit>, before: &[&str], after: &[&str]) -> Self {
        let only_in = |ids: &[&str], others: &[&str]| {
            let others: foldhash::HashSet<_> = others.iter().collect();
            ids.iter().filter(|id| !others.contains(id)).map(|id| (*id).to_owned()).collect()
        };
        Self { description, edits, starts: only_in(after, before), stops: only_in(before, after), ..Self::default() }
    }

    /// The fix as an answer may give it.
    #[doc(hidden)]
    pub fn for_answer(self) -> Self {
        if self.is_private { Self { edits: Vec::new(), ..self } } else { self }
    }

    /// With the lines that make it.
    pub fn with_commands(self, commands: impl IntoIterator<Item = String>) -> Self {
        Self { commands: commands.into_iter().collect(), ..self }
    }
}
