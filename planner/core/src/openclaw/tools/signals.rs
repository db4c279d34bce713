//! A manifest's `configSignals` and `authSignals`: cheap evidence that a tool or provider is set up.

use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::Plugin;
use plugplan_registry::openclaw::manifest::{ArchivedAuthSignal, ArchivedConfigSignal, ArchivedSignals};
use plugplan_registry::text;
use serde_json::Value;

use crate::openclaw::Installation;
use crate::protocol::Usable;

const SECRET_SOURCES: [&str; 4] = ["env", "file", "exec", "store"];

#[derive(Clone, Copy)]
pub(in crate::openclaw) struct Evidence<'a> {
    pub installation: &'a Installation,
    /// The providers with a stored login.
    pub logins: &'a [String],
}

fn descend<'a, 'p>(from: &'a Value, mut path: impl Iterator<Item = &'p str>) -> &'a Value {
    path.try_fold(from, |value, key| value.as_object()?.get(text::trim(key))).unwrap_or(&Value::Null)
}

/// Objects laid over one another, the strongest first. They merge at the top level only.
#[derive(Clone, Copy)]
struct Layers<'a>([&'a Value; 3]);

impl<'a> Layers<'a> {
    fn get(self, path: &str) -> &'a Value {
        let mut keys = path.split('.');
        let first = text::trim(keys.next().unwrap_or_default());
        self.0.iter().find_map(|layer| layer.as_object()?.get(first)).map_or(&Value::Null, |value| descend(value, keys))
    }
}

impl Evidence<'_> {
    pub fn passes(&self, plugin: Plugin<'_>, signals: &ArchivedSignals) -> bool {
        let is_logged_in = |signal: &ArchivedAuthSignal| {
            let is_set = |name| self.installation.context.environment.filled(name).is_some();
            self.logins.iter().any(|provider| *provider == *signal.provider)
                || plugin.manifest().provider_variables(&signal.provider).any(is_set)
        };
        signals.config.iter().any(|signal| self.config_passes(signal))
            || signals.auth.iter().any(|signal| is_logged_in(signal) && self.guard_passes(signal))
    }

    /// As [`Self::passes`], allowing for logins that no file of ours shows.
    pub fn judge(&self, plugin: Plugin<'_>, signals: &ArchivedSignals) -> Usable {
        match self.passes(plugin, signals) {
            true => Usable::Yes,
            false if self.open_logins(signals).next().is_some() => Usable::Unknown,
            false => Usable::No,
        }
    }

    /// The providers to which a login would satisfy a signal.
    pub fn open_logins<'s>(&self, signals: &'s ArchivedSignals) -> impl Iterator<Item = &'s str> {
        signals.auth.iter().filter(|signal| self.guard_passes(signal)).map(|signal| signal.provider.as_str())
    }

    fn guard_passes(&self, signal: &ArchivedAuthSignal) -> bool {
        signal.guard.as_ref().is_none_or(|guard| {
            let configured =
                self.installation.config.value["models"]["providers"][guard.provider.as_str()]["baseUrl"].text();
            let url = configured.or(guard.default_url.as_deref()).map(|url| url.trim_end_matches('/'));
            guard.allowed_urls.iter().any(|allowed| Some(allowed.trim_end_matches('/')) == url)
        })
    }

    fn config_passes(&self, signal: &ArchivedConfigSignal) -> bool {
        let root = descend(self.installation.runtime_config(), signal.root_path.split('.'));
        if !root.is_object() {
            return false;
        }
        let overlay = signal.overlay_path.as_ref().map_or(&Value::Null, |path| descend(root, path.split('.')));
        let base = Layers([&Value::Null, overlay, root]);
        let Some(map) = signal.overlay_map_path.as_ref() else { return self.settings_pass(signal, base) };
        base.get(map)
            .members()
            .any(|(_, own)| own.is_object() && self.settings_pass(signal, Layers([own, overlay, root])))
    }

    fn settings_pass(&self, signal: &ArchivedConfigSignal, settings: Layers<'_>) -> bool {
        let mode_fits = signal.mode.as_ref().is_none_or(|rule| {
            settings.get(rule.path.as_deref().unwrap_or("mode")).text().or(rule.default.as_deref()).is_some_and(
                |mode| {
                    (rule.allowed.is_empty() || rule.allowed.iter().any(|known| known == mode))
                        && rule.disallowed.iter().all(|known| known != mode)
                },
            )
        });
        let is_set = |path: &rkyv::string::ArchivedString| self.is_configured(settings.get(path));
        mode_fits
            && signal.required.iter().all(is_set)
            && (signal.required_any.is_empty() || signal.required_any.iter().any(is_set))
    }

    fn is_configured(&self, value: &Value) -> bool {
        if let Some(secret) = SecretRef::of(value) {
            return self.resolves(&secret);
        }
        match value {
            Value::Null => false,
            Value::String(_) => value.text().is_some(),
            Value::Array(items) => !items.is_empty(),
            Value::Object(members) => !members.is_empty(),
            _ => true,
        }
    }

    fn resolves(&self, secret: &SecretRef<'_>) -> bool {
        let secrets = &self.installation.config.value["secrets"];
        let usual = secrets["defaults"][secret.source].text().unwrap_or("default");
        let name = secret.provider.unwrap_or(usual);
        let provider = &secrets["providers"][name];
        let is_declared = provider["source"] == secret.source;
        if secret.source != "env" {
            return is_declared || (secret.source == "store" && name == usual);
        }
        let is_listed =
            || provider.get("allowlist").is_none_or(|names| names.items().iter().any(|name| name == secret.id));
        (if is_declared { is_listed() } else { name == usual })
            && self.installation.context.environment.filled(secret.id).is_some()
    }
}

/// A value that points at a secret: `$NAME`, `${NAME}` or `{source, provider, id}`.
struct SecretRef<'a> {
    source: &'a str,
    provider: Option<&'a str>,
    id: &'a str,
}

impl<'a> SecretRef<'a> {
    fn of(value: &'a Value) -> Option<Self> {
        if let Some(name) = value.text().and_then(|text| text.strip_prefix('$')) {
            let id = name.strip_prefix('{').and_then(|name| name.strip_suffix('}')).unwrap_or(name);
            let is_name = id.starts_with(|c: char| c.is_ascii_uppercase())
                && id.len() <= 128
                && id.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
            return is_name.then_some(Self { source: "env", provider: None, id });
        }
        let members = value.as_object()?;
        let source = members.get("source")?.as_str().filter(|source| SECRET_SOURCES.contains(source))?;
        let id = value["id"].text().and(value["id"].as_str())?;
        match members.get("provider") {
            None => Some(Self { source, provider: None, id }),
            Some(provider) => (members.len() == 3 && provider.text().is_some()).then(|| Self {
                source,
                provider: provider.as_str(),
                id,
            }),
        }
    }
}
