//! How systemd reads a unit, a line of words and a file of variables. None of these is quite the shell's way.

use std::iter::Peekable;
use std::str::Chars;

use indexmap::IndexMap;
use plugplan_text::regex;

/// The keys and values of a unit's `[Service]` sections.
pub fn service_settings(source: &str) -> Vec<(String, String)> {
    // systemd takes a lone carriage return for the end of a line too.
    let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let lines = source.split(['\n', '\r']).map(str::trim).filter(|line| !line.starts_with(['#', ';']));
    let joined = lines.collect::<Vec<_>>().join("\n").replace("\\\n", " ");
    let (mut settings, mut is_in_service) = (Vec::new(), false);
    for line in joined.lines() {
        if line.starts_with('[') {
            is_in_service = line == "[Service]";
        } else if let Some((key, value)) = line.split_once('=').filter(|_| is_in_service) {
            settings.push((key.trim().to_owned(), value.trim().to_owned()));
        }
    }
    settings
}

/// The words of a setting, with quotes and C escapes undone. A quote that is never closed costs the rest of the line.
pub fn words(value: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut letters = value.chars();
    while let Some(letter) = letters.next() {
        match (letter, quote) {
            ('\\', _) => word.get_or_insert_default().extend(c_escape(&mut letters)),
            ('"' | '\'', None) => (quote, _) = (Some(letter), word.get_or_insert_default()),
            _ if quote == Some(letter) => quote = None,
            (' ' | '\t', None) => words.extend(word.take()),
            _ => word.get_or_insert_default().push(letter),
        }
    }
    words.extend(word.filter(|_| quote.is_none()));
    words
}

/// Reads what follows a backslash.
fn c_escape(letters: &mut Chars<'_>) -> Option<char> {
    let kind = letters.next()?;
    let (mut digits, count, radix) = match kind {
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        's' => return Some(' '),
        'x' => (String::new(), 2, 16),
        'u' => (String::new(), 4, 16),
        'U' => (String::new(), 8, 16),
        '0'..='7' => (kind.to_string(), 2, 8),
        other => return Some(other),
    };
    digits.extend(letters.take(count));
    char::from_u32(u32::from_str_radix(&digits, radix).ok()?)
}

/// `text` with the values of `$NAME`, `${NAME}`, `${NAME:-default}` and `${NAME:+alternative}`.
pub fn with_variables(text: &str, variables: &IndexMap<String, String>) -> String {
    if !text.contains('$') {
        return text.to_owned();
    }
    let value_of = |found: &regex_lite::Captures<'_>| {
        let part = |at| found.get(at).map_or("", |part| part.as_str());
        let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
        let value = variables.get(name).map_or("", String::as_str);
        match (part(3), value.is_empty()) {
            _ if name.is_empty() => "$".to_owned(),
            ("-", true) | ("+", false) => part(4).to_owned(),
            _ => value.to_owned(),
        }
    };
    regex!(r"\$\$|\$(\w+)|\$\{(\w+)(?::([-+])([^}]*))?\}").replace_all(text, value_of).into_owned()
}

/// The line, name and value of each assignment in a file of variables. Only a whole line can be a comment.
pub fn assignments(source: &str) -> Vec<(u32, String, String)> {
    let source = source.replace("\r\n", "\n").replace('\r', "\n");
    let (mut found, mut line, mut rest) = (Vec::new(), 1, source.as_str());
    while !rest.is_empty() {
        let first_line = rest.split_inclusive('\n').next().unwrap_or(rest);
        let mut length = first_line.len();
        if let Some((name, _)) = first_line.split_once('=').filter(|(name, _)| !name.trim().starts_with(['#', ';'])) {
            let mut read = name.len() + 1;
            let after_sign = rest[read..].chars().inspect(|letter| read += letter.len_utf8());
            found.push((line, name.trim().to_owned(), assigned_value(after_sign.peekable())));
            length = read;
        }
        line += rest[..length].matches('\n').count() as u32;
        rest = &rest[length..];
    }
    found
}

/// Reads a value and the end of its last line. Quotes count only before the first letter that is outside them.
fn assigned_value(mut letters: Peekable<impl Iterator<Item = char>>) -> String {
    let mut value = String::new();
    while let Some(opener) = letters.next_if(|letter| " \t\"'".contains(*letter)) {
        while let Some(letter) = letters.next_if(|_| !opener.is_whitespace()).filter(|letter| *letter != opener) {
            if letter != '\\' || opener == '\'' {
                value.push(letter);
            } else if letters.next_if_eq(&'\n').is_none() {
                value.push(letters.next_if(|escaped| "\"\\`$".contains(*escaped)).unwrap_or('\\'));
            }
        }
    }
    let mut unquoted = String::new();
    while let Some(letter) = letters.next().filter(|letter| *letter != '\n') {
        let meant = if letter == '\\' { letters.next() } else { Some(letter) };
        unquoted.extend(meant.filter(|meant| *meant != '\n'));
    }
    value + unquoted.trim_end()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_words_as_systemd_does() {
        assert_eq!(words(r#""A=a b" B='c'\x41\s #C=\"d "" D="open"#), ["A=a b", "B=cA ", "#C=\"d", ""]);
    }

    #[test]
    fn reads_a_file_of_variables_as_systemd_does() {
        let source = "# A=0\r\n ;A=0\nA=#a # b \n\nB = \"two\nlines\\n\\$\" 'c\\'\nnonsense\nC=d\\\ne\"f\"\nexport D=";
        let found = assignments(source).into_iter().map(|(line, name, value)| format!("{line} {name}={value}"));
        assert_eq!(Vec::from_iter(found), ["3 A=#a # b", "5 B=two\nlines\\n$c\\", "8 C=de\"f\"", "10 export D="]);
    }

    #[test]
    fn fills_variables_in() {
        let variables = IndexMap::from([("A".to_owned(), "a".to_owned())]);
        assert_eq!(with_variables("$A ${A}x ${B:-b} ${A:+c}${B:+d} $$A", &variables), "a ax b c $A");
    }
}
