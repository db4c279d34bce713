//! Hides known secrets in a text, also where a program has escaped or encoded them.

use std::collections::BTreeSet;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use crate::escapes::{ESCAPES, decode};
use crate::{hide_ranges, patterns};

/// A shorter line of a key file, such as a brace, gives nothing away; and a shorter text is found by chance.
const MIN_PART_BYTES: usize = 8;
/// Enough for a URL in JSON in JSON.
const MAX_LAYERS: usize = 3;
const MAX_EXCERPT_CHARACTERS: usize = 400;
/// Far more is searched than is shown, so that the cut does not leave the first half of a secret.
const MAX_SEARCHED_BYTES: usize = 16 << 10;

/// The texts that must not be shown.
#[derive(Default)]
pub struct Redactor {
    anywhere: BTreeSet<String>,
    /// These are hidden only where they are not part of a longer word.
    as_words: BTreeSet<String>,
}

impl Redactor {
    /// Hides each of the secrets wherever it stands.
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Self {
        Self { anywhere: secrets.into_iter().flat_map(forms).collect(), as_words: BTreeSet::new() }
    }

    /// Adds values that only may be secrets. A short one is left where it is part of a longer word.
    pub fn with_values<'a>(mut self, values: impl IntoIterator<Item = &'a str>) -> Self {
        for form in values.into_iter().flat_map(forms) {
            let needles = if form.len() < MIN_PART_BYTES { &mut self.as_words } else { &mut self.anywhere };
            needles.insert(form);
        }
        self
    }

    /// `text` with `***` for each secret, and for the password of each URL.
    pub fn hide(&self, text: &str) -> String {
        let mut found = self.find(text.as_bytes(), MAX_LAYERS);
        found.extend(patterns::url_passwords(text));
        hide_ranges(text, found)
    }

    /// The start of a message from a log, on one line, without the secrets and whatever looks like one.
    /// `find_names` says where a text has names, such as ids and paths. Nothing within one of those is hidden.
    pub fn excerpt(&self, text: &str, find_names: impl Fn(&str) -> Vec<Range<usize>>) -> String {
        let text = &text[..text.floor_char_boundary(MAX_SEARCHED_BYTES)];
        let cut = text.char_indices().nth(MAX_EXCERPT_CHARACTERS).map_or(text.len(), |(at, _)| at);
        let names = find_names(&text[..cut]);
        let mut found = self.find(text.as_bytes(), MAX_LAYERS);
        found.extend(patterns::suspects(text));
        found.retain(|secret| !names.iter().any(|name| name.start <= secret.start && secret.end <= name.end));
        let shown = hide_ranges(&text[..cut], found).replace('\n', " ");
        if cut < text.len() { shown + "…" } else { shown }
    }

    /// Where secrets stand in `text`, under up to `layers` of escaping.
    fn find(&self, text: &[u8], layers: usize) -> Vec<Range<usize>> {
        let mut found = Vec::from_iter(self.anywhere.iter().flat_map(|needle| places(text, needle)));
        let is_in_word = |at: usize| text.get(at).is_some_and(u8::is_ascii_alphanumeric);
        for place in self.as_words.iter().flat_map(|needle| places(text, needle)) {
            if !is_in_word(place.end) && (place.start == 0 || !is_in_word(place.start - 1)) {
                found.push(place);
            }
        }
        if layers == 0 {
            return found;
        }
        for (opener, unescape) in ESCAPES.into_iter().filter(|(opener, _)| text.contains(opener)) {
            let (decoded, origins) = decode(text, opener, unescape);
            if decoded.len() < text.len() {
                let inner = self.find(&decoded, layers - 1);
                found.extend(inner.into_iter().map(|range| origins[range.start]..origins[range.end]));
            }
        }
        found
    }
}

fn places(text: &[u8], needle: &str) -> impl Iterator<Item = Range<usize>> {
    memchr::memmem::find_iter(text, needle).map(|start| start..start + needle.len())
}

/// The forms of a secret that decoding the text would not bring back.
fn forms(secret: &str) -> Vec<String> {
    // An HTML form has `+` for a space.
    let mut forms = vec![secret.to_owned(), secret.replace(' ', "+")];
    forms.extend(secret.lines().map(str::trim).filter(|line| line.len() >= MIN_PART_BYTES).map(String::from));
    forms.extend(base64_forms(secret.as_bytes()));
    forms.retain(|form| !form.is_empty());
    forms
}

/// The secret in base64: alone, and at each of the three offsets that it can have in a longer text, such as the
/// `user:password` of a Basic header.
fn base64_forms(secret: &[u8]) -> Vec<String> {
    let mut forms = Vec::new();
    for engine in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
        forms.push(engine.encode(secret));
        for rest in (0..3).filter_map(|skipped| secret.get(skipped..)) {
            forms.push(engine.encode(&rest[..rest.len() / 3 * 3]));
        }
    }
    forms.retain(|form| form.len() >= MIN_PART_BYTES);
    forms
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: &str = "pass/w+rd=\"é 😀&'";

    fn hidden(text: &str) -> String {
        Redactor::new([SECRET]).hide(text)
    }

    #[test]
    fn each_way_of_escaping_is_seen_through() {
        let echoes = [
            SECRET,
            r#"pass\/w+rd=\"\u00e9 \ud83d\ude00\u0026'"#,
            r#"pass\\/w+rd=\\\"é 😀&'"#,
            r#"pass/w+rd="\xc3\xa9 \xf0\x9f\x98\x80&\'"#,
            "pass%2Fw%2Brd%3D%22%C3%A9%20%F0%9F%98%80%26%27",
            "pass/w%2brd%3d%22%c3%a9+%f0%9f%98%80%26'",
            r"pass\/w%252Brd=%2522é%2520😀%2526'",
            "pass&#x2F;w+rd=&quot;é 😀&amp;&#39;",
            &STANDARD_NO_PAD.encode(SECRET),
        ];
        for echo in echoes {
            assert_eq!(hidden(&format!("100% \\n bad key {echo}, {echo}")), "100% \\n bad key ***, ***", "{echo}");
        }
    }

    #[test]
    fn base64_is_found_at_any_offset() {
        for user in ["a:", "an:", "ann:"] {
            let shown = hidden(&STANDARD_NO_PAD.encode(format!("{user}{SECRET}")));
            assert!(shown.contains("***") && shown.len() < 16, "{shown}");
        }
    }

    #[test]
    fn other_text_is_left_as_it_is() {
        let text = r"C:\users\é 50%25 &amp; \u12 &#; %";
        assert_eq!(hidden(text), text);
    }

    #[test]
    fn a_short_value_is_hidden_only_as_a_word() {
        let redactor = Redactor::default().with_values(["or", "a/b", "long-value"]);
        assert_eq!(redactor.hide(r"Error: or\nor a%2Fb xlong-valuex"), r"Error: ***\n*** *** x***x");
    }

    #[test]
    fn an_excerpt_loses_what_looks_like_a_secret_and_keeps_names() {
        let path = "/home/ann/plugin-for-the-year-2026-and-later";
        let logged = format!("{path}: ann {{\"apiKey\":\"abc\"}}\nBearer xyz 12:AAH9x0aaaaaaaaaaaaaaaaaaaaaa");
        let names = |_: &str| Vec::from_iter(std::iter::once(0..path.len()));
        let shown = Redactor::new(["ann"]).excerpt(&logged, names);
        assert_eq!(shown, format!(r#"{path}: *** {{"apiKey":"***"}} Bearer *** 12:***"#));
    }

    #[test]
    fn the_cut_leaves_no_part_of_a_secret() {
        let filler = "é".repeat(MAX_EXCERPT_CHARACTERS - 3);
        let shown = Redactor::new([SECRET]).excerpt(&format!("{filler}{SECRET} more"), |_| Vec::new());
        assert_eq!(shown, format!("{filler}***…"));
    }
}
