//! Values that point at a secret, and whether the gateway could resolve them.

use plugplan_openclaw_reader::secret_sources::{SecretSource, SourceFault};
use plugplan_text::json::Lenient;
use serde_json::Value;

use super::process::GatewayProcess;

const SOURCES: [&str; 4] = ["env", "file", "exec", "store"];

/// `$NAME`, `${NAME}` or `{source, provider, id}`.
pub struct SecretRef<'a> {
    source: &'a str,
    provider: Option<&'a str>,
    id: &'a str,
}

impl<'a> SecretRef<'a> {
    pub fn of(value: &'a Value) -> Option<Self> {
        if let Some(name) = value.text().and_then(|text| text.strip_prefix('$')) {
            let id = name.strip_prefix('{').and_then(|name| name.strip_suffix('}')).unwrap_or(name);
            let is_name = id.starts_with(|c: char| c.is_ascii_uppercase())
                && id.len() <= 128
                && id.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
            return is_name.then_some(Self { source: "env", provider: None, id });
        }
        let members = value.as_object()?;
        let source = members.get("source")?.as_str().filter(|source| SOURCES.contains(source))?;
        let id = value["id"].text().and(value["id"].as_str())?;
        match members.get("provider") {
            None => Some(Self { source, provider: None, id }),
            Some(provider) if members.len() == 3 && provider.text().is_some() => {
                Some(Self { source, provider: provider.as_str(), id })
            }
            Some(_) => None,
        }
    }

    /// The variable that holds the secret, if one does.
    pub fn variable(&self) -> Option<&'a str> {
        (self.source == "env").then_some(self.id)
    }

    /// What the gateway finds when it asks for the secret. No program is run.
    pub fn resolution(&self, config: &Value, process: &GatewayProcess) -> Resolution {
        let usual = config["secrets"]["defaults"][self.source].text().unwrap_or("default");
        let name = self.provider.unwrap_or(usual);
        let declared = Some(&config["secrets"]["providers"][name]).filter(|provider| provider["source"] == self.source);
        if declared.is_none() && !(name == usual && matches!(self.source, "env" | "store")) {
            return Resolution::Fails(Unavailable::NoProvider);
        }
        let allowlist = declared.and_then(|provider| provider.get("allowlist"));
        match (self.variable(), process.secret_sources.by_provider.get(name).filter(|_| declared.is_some())) {
            (Some(name), _) if !process.may_have_variable(name) => Resolution::Fails(Unavailable::VariableUnset),
            (Some(name), _) if allowlist.is_some_and(|names| names.items().iter().all(|allowed| allowed != name)) => {
                Resolution::Fails(Unavailable::VariableNotAllowed)
            }
            (Some(_), _) => Resolution::Found,
            (None, Some(SecretSource::Holds(ids))) if ids.contains(self.id) => Resolution::Found,
            (None, Some(SecretSource::Holds(_))) => Resolution::Fails(Unavailable::Source(SourceFault::NoSuchSecret)),
            (None, Some(SecretSource::Refused(fault))) => Resolution::Fails(Unavailable::Source(*fault)),
            (None, Some(SecretSource::Unknown) | None) => Resolution::Unknown,
        }
    }

    /// False only where it is sure to fail.
    pub fn resolves(&self, config: &Value, process: &GatewayProcess) -> bool {
        !matches!(self.resolution(config, process), Resolution::Fails(_))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resolution {
    /// A variable that may be set counts too, as those are listed by themselves.
    Found,
    /// It comes from a program, from OpenClaw's store, or from a file that we cannot see.
    Unknown,
    Fails(Unavailable),
}

/// Why a secret does not resolve.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unavailable {
    NoProvider,
    VariableUnset,
    VariableNotAllowed,
    Source(SourceFault),
}

/// Whether a setting has a value: one that is not empty, or a secret that resolves.
pub fn is_configured(value: &Value, config: &Value, process: &GatewayProcess) -> bool {
    if let Some(secret) = SecretRef::of(value) {
        return secret.resolves(config, process);
    }
    match value {
        Value::Null => false,
        Value::String(_) => value.text().is_some(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => !members.is_empty(),
        Value::Bool(_) | Value::Number(_) => true,
    }
}
