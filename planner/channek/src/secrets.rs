//! Hides what looks like a secret that a manifest or setting spells out, where it should have been a credential.

use std::collections::BTreeMap;

use plugplan_channek_reader::validate::looks_secret;
use plugplan_protocol::{Call, CallTerms, CommandCall, CredentialSource, HttpCall, ResolveAnswer, ResultRule};
use plugplan_redact::{HIDDEN, hide_url_passwords};
use serde_json::Value;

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
