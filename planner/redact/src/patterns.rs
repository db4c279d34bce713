//! Finds secrets by their form, where their values are not known.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::escapes::{decode, percent_escape};
use crate::hide_ranges;

/// Compiled on first use. Its groups are the secrets.
type Pattern = LazyLock<Regex>;

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

// Users paste passwords with a `/`, `#` or space left unencoded. What starts with a digit, though, may be a port.
// A URL that went into a path has lost one of its slashes, and on Windows the other is a backslash.
static PASSWORD: Pattern = LazyLock::new(|| compile(r":(?://?|\\)[^\s/\\:\[]*:([^\s/?#]+|[^\d@\n][^@\n]*)@"));
static ENCODED_PASSWORD: Pattern = LazyLock::new(|| compile(r"(?i)%3A%2F%2F(?:[\w.~-]|%25|%40|%2B)*%3A([\w.~%-]+)%40"));
static USER: Pattern = LazyLock::new(|| compile(r"\w\w:(?://?|\\)([^\s/\\:@\[]+)(?::[^@\n]*[^\d\s/][^@\n]*)?@"));
static QUERY: Pattern = LazyLock::new(|| compile(r#"\w\w:[/\\][^\s?#]*[?#]([^\s`'"]+)"#));
static AFTER_A_SECRETS_NAME: Pattern = LazyLock::new(|| {
    compile(
        r#"(?i)(?:(?:key|token|secret|password|passwd|pwd|cookie)\\?["']?\s*[:=]\s*\\?["']?|\b(?:bearer|basic) )([^\s"'&,;\\]+)"#,
    )
});
static LONG_WORD: Pattern = LazyLock::new(|| compile(r"([\w+=-]{24,})"));

/// From this length on, a run of letters and digits is no part of a name such as `claude-3-5-sonnet-20241022`.
const MIN_TOKEN_BYTES: usize = 16;

fn groups(pattern: &Pattern, text: &str) -> Vec<Range<usize>> {
    pattern.captures_iter(text).filter_map(|found| found.get(1)).map(|group| group.range()).collect()
}

fn mixes_letters_and_digits(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit()) && word.contains(char::is_alphabetic)
}

fn may_hold_url(text: &str) -> bool {
    text.contains(":/") || text.contains(":\\")
}

pub(crate) fn url_passwords(text: &str) -> Vec<Range<usize>> {
    // These tests spare most commands the time that compiling a pattern takes.
    let mut found = Vec::new();
    if may_hold_url(text) && text.contains('@') {
        found.extend(groups(&PASSWORD, text));
    }
    if text.contains("%40") {
        found.extend(groups(&ENCODED_PASSWORD, text));
    }
    found
}

fn url_credentials(text: &str) -> Vec<Range<usize>> {
    let mut found = url_passwords(text);
    if may_hold_url(text) && text.contains(['@', '?', '#']) {
        found.extend(groups(&USER, text));
        found.extend(groups(&QUERY, text));
    }
    found
}

/// Whatever may be a secret in a text that another program wrote.
pub(crate) fn suspects(text: &str) -> Vec<Range<usize>> {
    let mut found = groups(&LONG_WORD, text);
    found.retain(|word| text[word.clone()].contains(|c: char| c.is_ascii_digit()));
    found.extend(groups(&AFTER_A_SECRETS_NAME, text));
    found.extend(url_credentials(text));
    found
}

/// `text` with `***` for the password of each URL in it, also where the URL is percent-encoded inside another.
pub fn hide_url_passwords(text: &str) -> String {
    hide_ranges(text, url_passwords(text))
}

/// The same, and also for each URL's user and query, where tokens are often put.
pub fn hide_url_credentials(text: String) -> String {
    let found = url_credentials(&text);
    if found.is_empty() { text } else { hide_ranges(&text, found) }
}

/// Whether a value that should be a name or a path has a token or a URL's credentials in it.
pub fn looks_like_secret(value: &str) -> bool {
    let is_token = |word: &str| word.len() >= MIN_TOKEN_BYTES && mixes_letters_and_digits(word);
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_token) || !url_credentials(value).is_empty()
}

/// The parts of a value that a program may print by themselves: the password of a URL, the token of a header, or the
/// right side of `--pin=1234`.
pub fn secret_parts(value: &str) -> Vec<String> {
    let mut parts = Vec::new();
    for password in url_passwords(value) {
        let (decoded, _) = decode(value[password.clone()].as_bytes(), b'%', percent_escape);
        parts.extend([value[password].to_owned(), String::from_utf8_lossy(&decoded).into_owned()]);
    }
    for word in value.split(|c: char| c.is_whitespace() || "&;,\"'".contains(c)) {
        parts.extend(word.split_once('=').map(|(_, assigned)| assigned.to_owned()));
        let pieces = word.split([':', '@', '/', '?', '=']).filter(|piece| mixes_letters_and_digits(piece));
        parts.extend(pieces.map(str::to_owned));
    }
    parts.extend(["Bearer ", "Basic "].iter().filter_map(|scheme| value.strip_prefix(scheme)).map(str::to_owned));
    parts.retain(|part| part != value);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_password_is_hidden() {
        let hidden = [
            ("--db=postgres://ann:pw@db:5432/x", "--db=postgres://ann:***@db:5432/x"),
            ("redis://:12@34@a, https://b:pw@c", "redis://:***@a, https://b:***@c"),
            ("https://ann@a.example:p/w #@b", "https://ann@a.example:***@b"),
            ("/tmp/https:/ann:pw@a/key", "/tmp/https:/ann:***@a/key"),
            (r"C:\a\https:\ann:pw@a\key", r"C:\a\https:\ann:***@a\key"),
            ("https://a/?to=http%3A%2F%2Fann%3Ap%2Fw%40b", "https://a/?to=http%3A%2F%2Fann%3A***%40b"),
        ];
        for (text, shown) in hidden {
            assert_eq!(hide_url_passwords(text), shown);
        }
        for text in [
            "https://a:8080/@ann",
            "http://[::1]:80/a@b",
            "ssh://git@a:22/b",
            "mailto:ann@a",
            "http://a/b:c@d",
            r"C:\a\b.js:1 in @c/d",
        ] {
            assert_eq!(hide_url_passwords(text), text);
        }
    }

    #[test]
    fn credentials_include_the_user_and_the_query() {
        for (text, shown) in [
            ("`https://token@a/p.git?key=1` is gone", "`https://***@a/p.git?***` is gone"),
            ("/home/https:/token:x-oauth@a/p", "/home/https:/***:***@a/p"),
            ("C:/ann@work/a#1 and https://a:8080/@ann", "C:/ann@work/a#1 and https://a:8080/@ann"),
        ] {
            assert_eq!(hide_url_credentials(text.to_owned()), shown);
        }
    }

    #[test]
    fn a_long_name_is_no_token() {
        assert!(looks_like_secret("sk-a1b2c3d4e5f6g7h8i9") && looks_like_secret("https://ann:pw@a"));
        assert!(!looks_like_secret("anthropic/claude-3-5-sonnet-20241022") && !looks_like_secret("@acme/chat@1.2.0"));
    }
}
