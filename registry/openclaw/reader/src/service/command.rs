//! The command line with which a service starts the gateway.

use std::fmt;
use std::path::Path;

use crate::host::is_launcher;

#[derive(Clone, Default)]
pub struct ServiceCommand {
    /// The unit's own first word, which is a wrapper's where there is one.
    pub(super) program: String,
    pub(super) words: Vec<String>,
    /// The service may make or mount files before the gateway looks for them.
    pub(crate) prepares_files: bool,
    /// No wrapper and no variable that we cannot read adds to the words.
    pub(crate) is_complete: bool,
}

/// A word may be the gateway's token.
impl fmt::Debug for ServiceCommand {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ServiceCommand").finish_non_exhaustive()
    }
}

impl ServiceCommand {
    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }

    /// The last value of a flag, written as `--flag VALUE` or `--flag=VALUE`.
    pub fn value(&self, flag: &str) -> Option<&str> {
        let value_at = |at: usize| match self.words[at].strip_prefix(flag)? {
            "" => self.words.get(at + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        };
        (0..self.words.len()).rev().find_map(value_at).filter(|value| !value.is_empty())
    }

    pub(crate) fn words(&self) -> &[String] {
        &self.words
    }

    /// The program and OpenClaw's script, where they are given as whole paths.
    pub(crate) fn programs(&self) -> impl Iterator<Item = &Path> {
        let script = self.words.get(1).filter(|word| self.is_complete && is_launcher(word));
        let known = [&self.program].into_iter().chain(script).filter(|word| !word.contains(['%', '$']));
        known.map(Path::new).filter(|path| path.is_absolute())
    }
}
