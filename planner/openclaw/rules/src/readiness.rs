//! Whether a channel whose plugin starts has the credentials to connect.

use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_settings::secrets::{SecretRef, is_configured};
use plugplan_text::json::Lenient;
use serde_json::Value;

use super::evaluation::Evaluation;

/// How the keys and variables that hold a credential end, in lower case and without `_`.
const CREDENTIAL_ENDINGS: [&str; 8] =
    ["token", "tokenfile", "secret", "secretfile", "password", "key", "serviceaccount", "serviceaccountfile"];

/// Why a channel stays silent.
pub enum NotReady<'a> {
    /// This credential names a variable that is not set, or a provider of secrets that does not exist.
    Unresolved(&'a Value),
    /// The block has no credential, and these variables, which would do, are not set.
    NoCredential(Vec<&'a str>),
}

/// Only a channel whose package names a variable for a credential is known to need one. Others, such as WhatsApp, log in.
pub fn not_ready<'a>(evaluation: &Evaluation<'a>, owner: Plugin<'a>, block: &'a Value) -> Option<NotReady<'a>> {
    let Evaluation { config, process, .. } = evaluation;
    let accounts =
        block["accounts"].members().map(|(_, account)| account).filter(|account| account["enabled"] != false);
    let members = [block].into_iter().chain(accounts).flat_map(|scope| scope.members());
    let credentials: Vec<_> = members.filter(|(key, _)| is_credential(key)).map(|(_, value)| value).collect();
    let is_unresolved = |value: &&&Value| SecretRef::of(value).is_some_and(|secret| !secret.resolves(config, process));
    if let Some(value) = credentials.iter().find(is_unresolved) {
        return Some(NotReady::Unresolved(value));
    }
    if credentials.iter().any(|value| is_configured(value, config, process)) {
        return None;
    }
    let declared = owner.folder().package.channel.as_ref()?;
    let variables = declared.all_variables.iter().chain(declared.any_variables.iter()).map(|name| name.as_str());
    let variables: Vec<_> = variables.filter(|name| is_credential(name)).collect();
    let lacks_all = !variables.is_empty() && !variables.iter().any(|name| process.may_have_variable(name));
    lacks_all.then_some(NotReady::NoCredential(variables))
}

fn is_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace('_', "");
    CREDENTIAL_ENDINGS.iter().any(|ending| name.ends_with(ending))
}
