//! Values that point at a secret, and whether the gateway could resolve them.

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

    /// Its provider's block, if `secrets.providers` has one for this source. Null for a provider that needs none.
    fn provider<'c>(&self, config: &'c Value) -> Option<&'c Value> {
        let secrets = &config["secrets"];
        let usual = secrets["defaults"][self.source].text().unwrap_or("default");
        let name = self.provider.unwrap_or(usual);
        let declared = Some(&secrets["providers"][name]).filter(|provider| provider["source"] == self.source);
        declared.or((name == usual && matches!(self.source, "env" | "store")).then_some(&Value::Null))
    }

    pub fn has_provider(&self, config: &Value) -> bool {
        self.provider(config).is_some()
    }

    /// Whether its provider exists, and for a variable whether that may be set. No file is read and no program run.
    pub fn resolves(&self, config: &Value, process: &GatewayProcess) -> bool {
        let Some(provider) = self.provider(config) else { return false };
        let Some(variable) = self.variable() else { return true };
        let may_read = provider.get("allowlist").is_none_or(|names| names.items().iter().any(|name| name == variable));
        may_read && process.may_have_variable(variable)
    }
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
