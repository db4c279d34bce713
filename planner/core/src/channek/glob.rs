//! File patterns. Channek names no dialect, so this is the common core: `*`, `**`, `?` and `{a,b}`.

/// A pattern for relative paths, with `*`, `**`, `?` and `{a,b}`.
pub struct Glob(String);

impl Glob {
    /// Any other character stands for itself.
    pub fn new(pattern: &str) -> Self {
        Self(pattern.trim_start_matches("./").replace('\\', r"\\").replace('[', r"\[").replace('!', r"\!"))
    }

    /// `path` is relative, with `/` between its parts.
    pub fn matches(&self, path: &str) -> bool {
        fast_glob::glob_match(&self.0, path)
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
}
