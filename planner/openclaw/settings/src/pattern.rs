//! Regular expressions from manifests, which the gateway runs as JavaScript's with the `u` flag.

use std::borrow::Cow;

pub struct Pattern(regress::Regex);

impl Pattern {
    /// A `pattern` of a schema, as [`repaired`]. `None` if JavaScript cannot compile it.
    pub fn of_schema(source: &str) -> Option<Self> {
        Self::compile(&repaired(source))
    }

    /// One of `modelSupport.modelPatterns`. OpenClaw passes over those that it takes for slow (`compileSafeRegex`).
    pub fn of_model(source: &str) -> Option<Self> {
        if backtracking(source) == Backtracking::Nested { None } else { Self::compile(source) }
    }

    /// One from a release's tables, written as `/source/flags`.
    pub fn of_literal(literal: &str) -> Option<Self> {
        let (source, flags) = literal.strip_prefix('/')?.rsplit_once('/')?;
        regress::Regex::with_flags(source, flags).ok().map(Self)
    }

    fn compile(source: &str) -> Option<Self> {
        regress::Regex::with_flags(source, "u").ok().map(Self)
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.find(text).is_some()
    }
}

/// The `u` flag forbids `\:`, which schemas often have, so OpenClaw drops that backslash
/// (`repairJsonSchemaPatternForUnicodeRegExp`).
pub fn repaired(source: &str) -> Cow<'_, str> {
    if source.contains("\\:") && Pattern::compile(source).is_none() {
        return source.replace("\\:", ":").replace("\\/", "/").into();
    }
    source.into()
}

/// How a pattern can make a backtracking engine try the same text in many ways. The worst is the greatest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Backtracking {
    Mild,
    /// It repeats a choice between texts of one length, as in `(a|b)+`.
    RepeatedChoice,
    /// It repeats something of varying length, as in `(a+)?` or `(a|bc)*`.
    Nested,
}

/// A character, a class or a group.
#[derive(Clone, Copy, Default)]
struct Atom {
    /// How many characters it takes, counted as OpenClaw does. `None` once that varies, or it holds a repetition.
    length: Option<usize>,
    has_repetition: bool,
    has_choice: bool,
    has_uneven_choice: bool,
}

/// A group that is still open.
#[derive(Default)]
struct Group {
    earlier_branches: Vec<Option<usize>>,
    branch: Vec<Atom>,
    has_repetition: bool,
    has_choice: bool,
}

impl Group {
    fn end_branch(&mut self) {
        self.has_repetition |= self.branch.iter().any(|atom| atom.has_repetition);
        self.has_choice |= self.branch.iter().any(|atom| atom.has_choice);
        self.earlier_branches.push(self.branch.drain(..).map(|atom| atom.length).sum());
    }

    fn close(mut self) -> Atom {
        self.end_branch();
        let (first, is_choice) = (self.earlier_branches[0], self.earlier_branches.len() > 1);
        let length = first.filter(|_| self.earlier_branches.iter().all(|length| *length == first));
        Atom {
            length,
            has_repetition: self.has_repetition,
            has_choice: is_choice || self.has_choice,
            has_uneven_choice: is_choice && length.is_none(),
        }
    }
}

pub fn backtracking(source: &str) -> Backtracking {
    let tokens = plugplan_text::regex!(r"(?s)\\.|\[(?:\\.|[^\]])*\]?|(?:[*+?]|\{\d+(?:,\d*)?\})\??|.");
    let (mut outer, mut group, mut worst) = (Vec::new(), Group::default(), Backtracking::Mild);
    for token in tokens.find_iter(source).map(|token| token.as_str()) {
        let is_quantifier = token.starts_with(['*', '+', '?']) || (token.starts_with('{') && token.len() > 1);
        match token {
            "(" => outer.push(std::mem::take(&mut group)),
            "|" => group.end_branch(),
            ")" => {
                let Some(parent) = outer.pop() else { continue };
                let closed = std::mem::replace(&mut group, parent).close();
                group.branch.push(closed);
            }
            _ if is_quantifier => {
                // With nothing before it, this is the `?` of `(?:`.
                let Some(atom) = group.branch.last_mut() else { continue };
                let is_endless = token.starts_with(['*', '+']) || token.contains(",}");
                if atom.has_repetition || (atom.has_uneven_choice && is_endless) {
                    return Backtracking::Nested;
                }
                if atom.has_choice && !token.starts_with('?') {
                    worst = Backtracking::RepeatedChoice;
                }
                (atom.has_repetition, atom.length) = (true, None);
            }
            _ => group.branch.push(Atom { length: Some(1), ..Atom::default() }),
        }
    }
    worst
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_the_repetitions_that_multiply() {
        for source in ["^gpt-\\d+(?:-mini)?$", "[(+]+", "a\\++", "(ab){2}", "(a|bc)?"] {
            assert_eq!(backtracking(source), Backtracking::Mild, "{source}");
        }
        assert_eq!(backtracking("(a|b)+"), Backtracking::RepeatedChoice);
        for source in ["(a+)+", "x(-\\d+)?", "((a*)b){2}", "(a|bc)*", "(?:a|b)+"] {
            assert_eq!(backtracking(source), Backtracking::Nested, "{source}");
        }
    }

    #[test]
    fn matches_as_javascript_does() {
        let matches = |source, text| Pattern::of_schema(source).map(|pattern| pattern.matches(text));
        assert_eq!(matches(r"^a\b", "aé"), Some(true));
        assert_eq!(matches(r"^(?<!x)(\w)\1\:$", "aa:"), Some(true));
        assert_eq!(matches(r"^[\w-.]+$", "a"), None);
        assert!(Pattern::of_model("^(?!old)m-").is_some_and(|pattern| pattern.matches("m-1")));
        assert!(Pattern::of_model("^m(-\\d+)?").is_none());
    }
}
