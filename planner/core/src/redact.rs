//! Takes secrets out of text that is to be shown.

use std::cmp::Reverse;

use plugplan_registry::json::Lenient;
use plugplan_registry::regex;
use serde_json::Value;

use crate::Environment;

pub(crate) const HIDDEN: &str = "***";

/// `text` with `***` for the password of each URL in it, also where the URL is percent-encoded inside another.
pub fn hide_url_passwords(text: &str) -> String {
    if !text.contains('@') && !text.contains("%40") {
        return text.to_owned();
    }
    // Users paste passwords with a `/`, `#` or space left unencoded. What starts with a digit, though, may be a port.
    // A URL that went into a path has lost one of its slashes.
    let written = regex!(r"(://?[^\s/:\[]*:)(?:[^\s/?#]+|[^\d@\n][^@\n]*)@");
    let encoded = regex!(r"(?i)(%3A%2F%2F(?:[\w.~-]|%25|%40|%2B)*%3A)[\w.~%-]+%40");
    let text = written.replace_all(text, format!("${{1}}{HIDDEN}@"));
    encoded.replace_all(&text, format!("${{1}}{HIDDEN}%40")).into_owned()
}

/// A shorter value would match parts of ordinary words.
const MIN_SECRET_BYTES: usize = 4;
const MAX_SHOWN_CHARACTERS: usize = 400;

/// For text that other programs wrote, such as a log's.
pub(crate) struct Redactor<'a> {
    /// The longest first, as one may be part of another.
    secrets: Vec<&'a str>,
}

impl<'a> Redactor<'a> {
    /// Knows `others`, and the values of the config and the environment that have a secret's name.
    pub(crate) fn new(
        config: &'a Value,
        environment: &'a Environment,
        others: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let mut secrets = Vec::from_iter(others);
        secrets.extend(
            environment
                .filled_names()
                .filter(|name| is_name_of_secret(name))
                .filter_map(|name| environment.filled(name)),
        );
        add_secrets(config, false, &mut secrets);
        secrets.retain(|secret| secret.len() >= MIN_SECRET_BYTES);
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        Self { secrets }
    }

    /// The text on one line, and cut short if it is long.
    pub(crate) fn hide(&self, text: &str) -> String {
        let text = self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, HIDDEN));
        // Twice as much is searched as is shown, so that no secret is cut into a form which is not known for one.
        let text = hide_url_passwords(&String::from_iter(text.chars().take(2 * MAX_SHOWN_CHARACTERS)));
        let named = regex!(
            r#"(?i)((?:key|token|secret|password|passwd|cookie)\\?["']?\s*[:=]\s*\\?["']?|\b(?:bearer|basic) )[^\s"'&,;\\]+"#
        );
        let text = named.replace_all(&text, format!("${{1}}{HIDDEN}"));
        let text = regex!(r"[\w+=-]{24,}").replace_all(&text, |found: &regex_lite::Captures<'_>| {
            if found[0].contains(|c: char| c.is_ascii_digit()) { HIDDEN.to_owned() } else { found[0].to_owned() }
        });
        let mut shown = String::from_iter(text.chars().take(MAX_SHOWN_CHARACTERS));
        if shown.len() < text.len() {
            shown.push('…');
        }
        shown.replace('\n', " ")
    }
}

fn is_name_of_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["key", "token", "secret", "passw", "credential", "cookie", "header"].iter().any(|word| name.contains(word))
}

fn add_secrets<'a>(value: &'a Value, is_secret: bool, secrets: &mut Vec<&'a str>) {
    // A reference to a secret only names it.
    if value["source"].is_string() && value["id"].is_string() {
        return;
    }
    secrets.extend(value.text().filter(|_| is_secret));
    value.items().iter().for_each(|item| add_secrets(item, is_secret, secrets));
    for (key, member) in value.members() {
        add_secrets(member, is_secret || key == "env" || is_name_of_secret(key), secrets);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_logged_text_loses_known_secrets_and_what_looks_like_one() {
        let environment =
            Environment::new([("CHAT_TOKEN", "hunter two"), ("LANG", "Error"), ("PLAIN", "quiet-one")], "/");
        let config = serde_json::json!({"chat": {"headers": {"X-Who": "someone"}, "name": "Error"}});
        let redactor = Redactor::new(&config, &environment, ["quiet-one"]);
        let logged = r#"Error hunter two, someone, quiet-one: {"apiKey":"abc"} Bearer xyz ?token=1 at /a/b-2026/c.js 12:AAH9x0aaaaaaaaaaaaaaaaaaaaaa"#;
        assert_eq!(
            redactor.hide(logged),
            r#"Error ***, ***, ***: {"apiKey":"***"} Bearer *** ?token=*** at /a/b-2026/c.js 12:***"#
        );
    }

    #[test]
    fn only_the_password_is_hidden() {
        let hidden = [
            ("--db=postgres://ann:pw@db:5432/x", "--db=postgres://ann:***@db:5432/x"),
            ("redis://:12@34@a, https://b:pw@c", "redis://:***@a, https://b:***@c"),
            ("https://ann@a.example:p/w #@b", "https://ann@a.example:***@b"),
            ("/tmp/https:/ann:pw@a/key", "/tmp/https:/ann:***@a/key"),
            ("https://a/?to=http%3A%2F%2Fann%3Ap%2Fw%40b", "https://a/?to=http%3A%2F%2Fann%3A***%40b"),
        ];
        for (text, shown) in hidden {
            assert_eq!(hide_url_passwords(text), shown);
        }
        for text in ["https://a:8080/@ann", "http://[::1]:80/a@b", "ssh://git@a:22/b", "mailto:ann@a", "http://a/b:c@d"]
        {
            assert_eq!(hide_url_passwords(text), text);
        }
    }
}
