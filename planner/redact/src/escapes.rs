//! Undoes the ways in which programs escape text.
//!
//! Encoders disagree on which characters they escape, so no list of a secret's encoded forms would be whole. The text
//! is decoded instead, with a note of where each byte came from.

/// Reads the escape at the start of a text. Gives the bytes that it stands for, and its length.
type Unescape = fn(&[u8]) -> Option<(Vec<u8>, usize)>;

/// Each way of escaping, with the byte that its escapes start with.
pub(crate) const ESCAPES: [(u8, Unescape); 3] =
    [(b'\\', backslash_escape), (b'%', percent_escape), (b'&', html_entity)];

/// The decoded text, and the offset in `text` of each of its bytes and of its end.
pub(crate) fn decode(text: &[u8], opener: u8, unescape: Unescape) -> (Vec<u8>, Vec<usize>) {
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

pub(crate) fn percent_escape(text: &[u8]) -> Option<(Vec<u8>, usize)> {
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
