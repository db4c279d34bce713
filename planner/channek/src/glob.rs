//! File patterns. Channek names no dialect, so this is the common core: `*`, `**`, `?` and `{a,b}`.

use regex_lite::Regex;

/// A pattern for relative paths, with `*`, `**`, `?` and `{a,b}`.
pub struct Glob(Option<Regex>);

impl Glob {
    /// A pattern with unbalanced braces matches nothing.
    pub fn new(pattern: &str) -> Self {
        let (mut rest, mut source, mut depth) = (pattern.trim_start_matches("./"), "(?s)^(?:".to_owned(), 0);
        while let Some(first) = rest.chars().next() {
            let token =
                ["**/", "**"].into_iter().find(|token| rest.starts_with(token)).unwrap_or(&rest[..first.len_utf8()]);
            depth += i32::from(token == "{") - i32::from(token == "}");
            match token {
                "**/" => source.push_str("(?:.*/)?"),
                "**" => source.push_str(".*"),
                "*" => source.push_str("[^/]*"),
                "?" => source.push_str("[^/]"),
                "{" => source.push_str("(?:"),
                "}" => source.push(')'),
                "," if depth > 0 => source.push('|'),
                literal => source.push_str(&regex_lite::escape(literal)),
            }
            rest = &rest[token.len()..];
        }
        Self(Regex::new(&(source + ")$")).ok())
    }

    /// `path` is relative, with `/` between its parts.
    pub fn matches(&self, path: &str) -> bool {
        self.0.as_ref().is_some_and(|regex| regex.is_match(path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_star_stays_in_its_folder() {
        let matched = |pattern| ["a.png", "a,b.jpg", "x/a.png", "apng"].map(|path| Glob::new(pattern).matches(path));
        assert_eq!(matched("*.png"), [true, false, false, false]);
        assert_eq!(matched("**/?.png"), [true, false, true, false]);
        assert_eq!(matched("a,*.{png,jpg}"), [false, true, false, false]);
        assert_eq!(matched("{a"), [false; 4]);
    }

    #[test]
    fn a_question_mark_is_one_character_of_any_length() {
        assert!(Glob::new("?.png").matches("é.png"));
        assert!(!Glob::new("??.png").matches("é.png"));
    }
}
