//! Hides what looks like a secret that a manifest or setting spells out, where it should have been a credential.

use std::collections::BTreeMap;

use plugplan_registry::channek::validate::looks_secret;
use plugplan_registry::regex;
use serde_json::Value;

use crate::protocol::{Call, CallTerms, CommandCall, CredentialSource, HttpCall, ResolveAnswer, ResultRule};

const HIDDEN: &str = "***";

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

/// The answer as it may be shown. Its calls can no longer be made.
pub(super) fn for_display(mut answer: ResolveAnswer) -> ResolveAnswer {
    for link in &mut answer.chain {
        match &mut link.call {
            Call::Command(call) => hide_in_command(call),
            Call::Http(call) => hide_in_request(call),
            Call::Module | Call::Host { .. } => {}
        }
        link.probes.iter_mut().for_each(|probe| hide_in_command(&mut probe.call));
    }
    answer
}

fn hide_in_text(text: &mut String) {
    *text = hide_url_passwords(text);
}

fn hide_in_command(call: &mut CommandCall) {
    call.args.iter_mut().for_each(hide_in_text);
    hide_in_table(&mut call.env);
    hide_in_text(&mut call.cwd);
    hide_in_terms(&mut call.terms);
}

fn hide_in_request(call: &mut HttpCall) {
    hide_in_text(&mut call.url);
    hide_in_table(&mut call.headers);
    hide_in_body(&mut call.body);
    hide_in_terms(&mut call.terms);
}

fn hide_in_table(table: &mut BTreeMap<String, String>) {
    for (name, value) in table {
        *value = if looks_secret(name) { HIDDEN.to_owned() } else { hide_url_passwords(value) };
    }
}

fn hide_in_body(body: &mut Value) {
    match body {
        Value::String(text) => hide_in_text(text),
        Value::Array(items) => items.iter_mut().for_each(hide_in_body),
        Value::Object(members) => members.values_mut().for_each(hide_in_body),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn hide_in_terms(terms: &mut CallTerms) {
    if let ResultRule::Binary { save_as: path } | ResultRule::FilesInOutdir { glob: path } = &mut terms.result {
        hide_in_text(path);
    }
    for credential in &mut terms.credentials {
        if let CredentialSource::File { path: place } | CredentialSource::AppSecret { secret_id: place } =
            &mut credential.source
        {
            hide_in_text(place);
        }
    }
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
