//! Which of an installation's values must not show in text from its log or its config: all but those that are known to be names.

use std::ops::Range;
use std::path::{Path, is_separator};

use foldhash::HashSet;
use plugplan_openclaw_reader::log::written_variables;
use plugplan_openclaw_reader::{Catalog, Plugin};
use plugplan_openclaw_release::Field;
use plugplan_openclaw_settings::secrets::SecretRef;
use plugplan_redact::{HIDDEN, Redactor, looks_like_secret, secret_parts};
use plugplan_text::json::{self, Lenient, Syntax, Token, unquoted};
use plugplan_text::{regex, text};
use serde_json::Value;

use crate::installation::Installation;

/// Common values that are common in messages too. They give nothing away, unless a key says that they are a secret.
const ORDINARY_WORDS: &str = "0.0.0.0 127.0.0.1 all always any auto debug default development disabled enabled error \
    false file http https info json local localhost main never no none null off on open plugin production read remote \
    server test text token true warn write yes";
/// The value of a key that ends in one of these is a secret, whatever it looks like.
const SECRET_KEYS: [&str; 9] = ["cookie", "key", "pass", "passphrase", "password", "pin", "pwd", "secret", "token"];
/// In OpenClaw's own settings, a key that ends in one of these holds names.
const NAME_KEYS: [&str; 11] =
    ["allow", "bind", "deny", "fallbacks", "level", "mode", "model", "policy", "primary", "profile", "provider"];
/// Below these keys, OpenClaw's schema does not say what a key means.
const FREE_FORM_KEYS: [&str; 5] = ["config", "env", "headers", "params", "skills"];
/// A shorter secret, or an ordinary word, is hidden only where it is a word of its own.
const MIN_SECRET_BYTES: usize = 4;

pub struct LogRedactor<'a> {
    installation: &'a Installation,
    redactor: Redactor,
}

impl<'a> LogRedactor<'a> {
    /// `plugins` are those whose messages will be shown. The words in their manifests are public.
    pub fn new(installation: &'a Installation, plugins: &[Plugin<'a>]) -> Self {
        let mut values = Values::default();
        values.add_those_of(installation);
        for (_, manifest) in plugins.iter().filter_map(|plugin| installation.read_manifest(*plugin)) {
            let manifest = json::parse(&manifest.unwrap_or_default(), Syntax::Json5).unwrap_or_default();
            values.remove_choices(&manifest["configSchema"]);
        }
        let (long, short): (Vec<_>, Vec<_>) = values
            .secrets
            .iter()
            .map(String::as_str)
            .partition(|secret| secret.len() >= MIN_SECRET_BYTES && !is_ordinary(secret));
        let others = values.others.iter().map(String::as_str).filter(|value| !is_ordinary(value));
        Self { installation, redactor: Redactor::new(long).with_values(others.chain(short)) }
    }

    /// The start of a message, on one line and without secrets.
    pub fn hide(&self, message: &str) -> String {
        self.redactor.excerpt(message, |text| self.names_in(text))
    }

    /// Where a text has an id, or a path as far as that exists.
    fn names_in(&self, text: &str) -> Vec<Range<usize>> {
        let Installation { catalog, site, files, .. } = self.installation;
        let mut names = Vec::new();
        for found in regex!(r"(?:\b[A-Za-z]:\\)?[\w@~/\\+.-]*\w").find_iter(text) {
            let mut word = found.as_str();
            let is_declared = |field| !catalog.postings(field, word).is_empty();
            if Path::new(word.trim_start_matches('~')).has_root() {
                while !word.is_empty() && files.stat(&site.user_path(word)).is_err() {
                    word = word.rsplit_once(is_separator).map_or("", |(parent, _)| parent);
                }
            } else if catalog.with_id(word).is_none()
                && ![Field::Channels, Field::Providers, Field::Tools].into_iter().any(is_declared)
            {
                continue;
            }
            names.push(found.start()..found.start() + word.len());
        }
        names
    }
}

/// Makes the text of a config fit to show.
#[derive(Default)]
pub struct Masker(Values);

impl Masker {
    pub fn add_values_of(&mut self, installation: &Installation) {
        self.0.add_those_of(installation);
    }

    /// `source`, line for line, with `***` for each comment and for each value that is not known to be a name.
    pub fn masked(&self, source: &str, catalog: &Catalog) -> String {
        let is_public = |value: &str| {
            let is_id = catalog.with_id(value).is_some();
            let is_variable = regex!(r"^\$\{\w+\}$").is_match(value);
            let is_name = self.0.names.contains(value) || is_id || is_ordinary(value);
            is_variable || (is_name && !self.0.secrets.contains(value))
        };
        let (mut shown, mut copied) = (String::new(), 0);
        let mut tokens = json::tokens(source, 0).peekable();
        while let Some((token, span)) = tokens.next() {
            let written = &source[span.clone()];
            let is_key = tokens.peek().is_some_and(|(next, _)| *next == Token::Colon);
            let (open, close) = match token {
                Token::Comment if written.starts_with("//") => ("// ", ""),
                Token::Comment => ("/* ", " */"),
                Token::Scalar
                    if looks_like_secret(&unquoted(written)) || !(is_key || is_public(&unquoted(written))) =>
                {
                    let quote = written.get(..1).filter(|first| "\"'".contains(first)).unwrap_or_default();
                    (quote, quote)
                }
                _ => continue,
            };
            let line_ends = String::from_iter(written.matches('\n'));
            shown += &format!("{}{open}{HIDDEN}{line_ends}{close}", &source[copied..span.start]);
            copied = span.end;
        }
        shown + &source[copied..]
    }
}

fn is_ordinary(value: &str) -> bool {
    let is_small_number = value.len() <= 2 && value.bytes().all(|byte| byte.is_ascii_digit());
    value.len() <= 1 || is_small_number || ORDINARY_WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(value))
}

/// What the keys above a value say of it.
#[derive(Clone, Copy, Default)]
struct Place {
    is_secret: bool,
    is_free_form: bool,
    holds_names: bool,
    holds_port: bool,
}

impl Place {
    fn below(self, key: &str) -> Self {
        let key = key.to_ascii_lowercase();
        let is_free_form = self.is_free_form || FREE_FORM_KEYS.contains(&&*key);
        Self {
            is_secret: SECRET_KEYS.iter().any(|word| key.ends_with(word)),
            is_free_form,
            holds_names: !is_free_form && NAME_KEYS.iter().any(|word| key.ends_with(word)),
            holds_port: key.ends_with("port"),
        }
    }
}

#[derive(Default)]
struct Values {
    /// Those under a key that says so.
    secrets: HashSet<String>,
    others: HashSet<String>,
    /// Those under a key that holds names or a port.
    names: HashSet<String>,
}

impl Values {
    fn add_those_of(&mut self, installation: &Installation) {
        let Installation { config, site, files, .. } = installation;
        self.add_from(&config.value, Place::default());
        // A migration may have dropped a key.
        for document in &config.documents {
            let is_free_form = document.mount.split('/').any(|key| FREE_FORM_KEYS.contains(&key));
            self.add_from(document.value(), Place { is_free_form, ..Place::default() });
        }
        for name in config.environment.filled_names() {
            self.add_variable(name, config.environment.filled(name).unwrap_or_default());
        }
        for (name, value) in written_variables(site, files) {
            self.add_variable(&name, text::trim(&value));
        }
    }

    fn add_from(&mut self, value: &Value, place: Place) {
        match value {
            Value::String(text) => self.add(text::trim(text), place),
            // OpenClaw's own small numbers are limits, and would be found in any HTTP status.
            Value::Number(number) if place.is_free_form || place.is_secret || number.as_u64() >= Some(1000) => {
                self.add(&number.to_string(), place);
            }
            Value::Array(items) => items.iter().for_each(|item| self.add_from(item, place)),
            _ => {
                // A reference to a secret only names it.
                let is_reference = SecretRef::of(value).is_some();
                for (key, member) in value.members() {
                    if !(is_reference && ["source", "provider", "id"].contains(&key)) {
                        self.add_from(member, place.below(key));
                    }
                }
            }
        }
    }

    fn add_variable(&mut self, name: &str, value: &str) {
        self.add(value, Place { is_free_form: true, ..Place::default() }.below(name));
    }

    fn add(&mut self, value: &str, place: Place) {
        if place.holds_names || (place.holds_port && value.parse::<u16>().is_ok()) {
            self.names.insert(value.to_owned());
            return;
        }
        self.others.extend(secret_parts(value));
        // Switches such as `USE_TOKEN=1` have a secret's name too.
        let is_switch = ["0", "1", "true", "false"].contains(&value);
        let values = if place.is_secret && !is_switch { &mut self.secrets } else { &mut self.others };
        values.insert(value.to_owned());
    }

    /// Takes out the values that a schema lists as the choices for a setting.
    fn remove_choices(&mut self, schema: &Value) {
        for choice in schema["enum"].texts().chain(schema["const"].text()) {
            self.others.remove(choice);
        }
        let members = schema.members().map(|(_, member)| member);
        members.chain(schema.items()).for_each(|inner| self.remove_choices(inner));
    }
}
