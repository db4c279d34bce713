//! Strings as JavaScript treats them, since all three hosts are written in it.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::LazyLock;

use icu_collator::{Collator, CollatorBorrowed};

/// `String.prototype.trim`, which differs from Rust's in U+FEFF and U+0085.
#[inline]
pub fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => text,
        _ => text.trim_matches(|c: char| c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}')),
    }
}

/// Trimmed and in lower case: the form in which hosts compare most ids.
#[inline]
pub fn fold(text: &str) -> Cow<'_, str> {
    let text = trim(text);
    let may_change = text.bytes().fold(false, |seen, byte| seen | byte.is_ascii_uppercase() | !byte.is_ascii());
    if may_change { Cow::Owned(text.to_lowercase()) } else { Cow::Borrowed(text) }
}

/// `localeCompare` in the default locale.
pub fn locale_order(left: &str, right: &str) -> Ordering {
    static COLLATOR: LazyLock<CollatorBorrowed<'static>> = LazyLock::new(|| {
        Collator::try_new(Default::default(), Default::default()).expect("the root collation is compiled in")
    });
    COLLATOR.compare(left, right)
}

/// File contents as Node decodes them: a bad byte becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    // `from_utf8` is several times faster than the lossy decoder on valid text.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Replaces each run of characters that `keep` refuses by one dash, and leaves none at either end.
pub fn slug(text: &str, keep: impl Fn(char) -> bool) -> String {
    let words: Vec<_> = text.split(|c| !keep(c)).filter(|word| !word.is_empty()).collect();
    words.join("-").trim_matches('-').to_owned()
}

/// A regular expression that is compiled on first use.
#[macro_export]
macro_rules! regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<$crate::regex_lite::Regex> =
            std::sync::LazyLock::new(|| $crate::regex_lite::Regex::new($pattern).expect("a valid pattern"));
        &*REGEX
    }};
}

/// Control characters, those that reorder text, and Unicode's line and paragraph separators.
pub fn steers_terminal(c: char) -> bool {
    let reorders = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    c.is_control() || reorders || matches!(c, '\u{2028}' | '\u{2029}')
}

/// Whether the text has none of those characters.
#[inline]
pub fn is_printable(text: &str) -> bool {
    // With no branch for each byte, the processor tests many bytes at once.
    text.bytes().fold(true, |plain, byte| plain & (0x20..0x7f).contains(&byte)) || !text.contains(steers_terminal)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trims_what_javascript_trims() {
        assert_eq!(trim("\u{feff} a\u{a0}\n"), "a");
        assert_eq!(trim("\u{85}a"), "\u{85}a");
        assert_eq!(fold(" ÉcHo "), "écho");
    }

    #[test]
    fn orders_as_locale_compare() {
        let mut ids = ["b", "a10", "B", "a_z", "a.z", "a-z", "a2", "é", "f"];
        ids.sort_by(|left, right| locale_order(left, right));
        assert_eq!(ids, ["a_z", "a-z", "a.z", "a10", "a2", "b", "B", "é", "f"]);
    }
}
