//! Strikes secrets from a text, also where a program has escaped or encoded them.
//!
//! Encoders disagree on which characters they escape, so no list of encoded forms would be whole. The text is decoded
//! instead, with a note of where each byte came from.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

/// A shorter line of a key file, such as a brace, gives nothing away; and shorter base64 is found by chance.
const MIN_PART_BYTES: usize = 8;
/// Enough for a URL in JSON in JSON.
const MAX_LAYERS: usize = 3;

/// Reads the escape at the start of a text. Gives the bytes that it stands for, and its length.
type Unescape = fn(&[u8]) -> Option<(Vec<u8>, usize)>;

/// Each way of escaping, with the byte that its escapes start with.
const ESCAPES: [(u8, Unescape); 3] = [(b'\\', backslash_escape), (b'%', percent_escape), (b'&', html_entity)];

/// The texts that must not be shown.
pub(crate) struct Redactor {
    needles: Vec<Vec<u8>>,
}

impl Redactor {
    pub fn new<'a>(secrets: impl Iterator<Item = &'a str>) -> Self {
        let mut needles = Vec::new();
        for secret in secrets {
            // A form has `+` for a space.
            needles.extend([secret.to_owned(), secret.replace(' ', "+")]);
            needles.extend(secret.lines().map(str::trim).filter(|line| line.len() >= MIN_PART_BYTES).map(String::from));
            needles.extend(base64_forms(secret.as_bytes()));
        }
        needles.sort();
        needles.dedup();
        Self { needles: needles.into_iter().map(String::into_bytes).collect() }
    }

    /// `text` with `***` for each secret.
    pub fn hide(&self, text: &str) -> String {
        let mut found = self.find(text.as_bytes(), MAX_LAYERS);
        found.sort_by_key(|range| range.start);
        let (mut shown, mut copied) = (Vec::new(), 0);
        for range in found {
            if range.start >= copied {
                shown.extend_from_slice(&text.as_bytes()[copied..range.start]);
                shown.extend_from_slice(b"***");
            }
            copied = copied.max(range.end);
        }
        shown.extend_from_slice(&text.as_bytes()[copied..]);
        String::from_utf8_lossy(&shown).into_owned()
    }

    /// Where secrets stand in `text`, under up to `layers` of escaping.
    fn find(&self, text: &[u8], layers: usize) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for needle in &self.needles {
            found.extend(memchr::memmem::find_iter(text, needle).map(|start| start..start + needle.len()));
        }
        if layers == 0 || self.needles.is_empty() {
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

/// The decoded text, and the offset in `text` of each of its bytes and of its end.
fn decode(text: &[u8], opener: u8, unescape: Unescape) -> (Vec<u8>, Vec<usize>) {
    let (mut decoded, mut origins, mut at) = (Vec::new(), Vec::new(), 0);
    while at < text.len() {
        let escape = if text[at] == opener { unescape(&text[at..]) } else { None };
        let (bytes, length) = escape.as_ref().map_or((&text[at..=at], 1), |(bytes, length)| (bytes, *length));
        decoded.extend_from_slice(bytes);
        origins.resize(decoded.len(), at);
        at += length;
    }
    origins.push(at);
    (decoded, origins)
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
}

fn percent_escape(text: &[u8]) -> Option<(Vec<u8>, usize)> {
    Some((vec![number(text.get(1..3)?, 16)? as u8], 3))
}

/// As JSON, Python and shells write them.
fn backslash_escape(text: &[u8]) -> Option<(Vec<u8>, usize)> {
    let next = *text.get(1)?;
    if next == b'x' {
        return Some((vec![number(text.get(2..4)?, 16)? as u8], 4));
    }
    // A letter, a UTF-16 unit, or a pair of those units.
    for length in [2, 6, 12] {
        let quoted = [b"\"", text.get(..length).unwrap_or(b"\\"), b"\""].concat();
        if let Ok(character) = serde_json::from_slice::<char>(&quoted) {
            return Some((character.to_string().into_bytes(), length));
        }
    }
    (!next.is_ascii_alphanumeric()).then(|| (vec![next], 2))
}

fn html_entity(text: &[u8]) -> Option<(Vec<u8>, usize)> {
    const MAX_LENGTH: usize = "&#x10ffff;".len();
    let end = text.iter().take(MAX_LENGTH).position(|byte| *byte == b';')?;
    let character = match &text[1..end] {
        b"amp" => '&',
        b"apos" => '\'',
        b"gt" => '>',
        b"lt" => '<',
        b"quot" => '"',
        [b'#', b'x' | b'X', digits @ ..] => char::from_u32(number(digits, 16)?)?,
        [b'#', digits @ ..] => char::from_u32(number(digits, 10)?)?,
        _ => return None,
    };
    Some((character.to_string().into_bytes(), end + 1))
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
        Redactor::new([SECRET].into_iter()).hide(text)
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
}
