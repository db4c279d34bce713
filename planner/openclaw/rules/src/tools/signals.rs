//! A manifest's `configSignals` and `authSignals`: cheap evidence that a tool or provider is set up
//! (`hasManifestToolAvailability`).

use std::sync::OnceLock;

use plugplan_codes::Usable;
use plugplan_openclaw_reader::manifest::{
    ArchivedAuthSignal, ArchivedConfigSignal, ArchivedModeSignal, ArchivedSignals, ArchivedTool,
};
use plugplan_openclaw_reader::{Catalog, Plugin};
use plugplan_openclaw_settings::process::GatewayProcess;
use plugplan_openclaw_settings::secrets::is_configured;
use plugplan_text::json::Lenient;
use plugplan_text::text;
use serde_json::Value;

use crate::evaluation::Evaluation;
use crate::plugin_settings::runtime_blocks;

/// What signals are tested against.
#[derive(Clone, Copy)]
pub struct SignalFacts<'a> {
    pub catalog: &'a Catalog,
    pub config: &'a Value,
    pub process: &'a GatewayProcess,
    /// Holds the [`runtime_blocks`] from the first config signal on.
    pub runtime_blocks: &'a OnceLock<Value>,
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
        match self.0.iter().find_map(|layer| layer.as_object()?.get(first)) {
            Some(value) => descend(value, keys),
            None => &Value::Null,
        }
    }
}

impl SignalFacts<'_> {
    /// A tool with no signals passes.
    #[inline]
    pub fn pass_for_tool(&self, plugin: Plugin<'_>, tool: &ArchivedTool) -> bool {
        tool.signals.as_ref().is_none_or(|signals| self.pass(plugin, signals))
    }

    fn pass(&self, plugin: Plugin<'_>, signals: &ArchivedSignals) -> bool {
        signals.config.iter().any(|signal| self.config_passes(signal))
            || signals.auth.iter().any(|signal| self.has_login(plugin, &signal.provider) && self.guard_passes(signal))
    }

    /// A stored login, or one of the variables that the plugin names for the provider.
    pub fn has_login(&self, plugin: Plugin<'_>, provider: &str) -> bool {
        self.logins.iter().any(|known| known == provider)
            || plugin.manifest().provider_variables(provider).any(|name| self.process.has_variable(name))
    }

    /// Whether a signal passes, allowing for logins that no file of ours shows.
    pub fn judge(&self, plugin: Plugin<'_>, signals: &ArchivedSignals) -> Usable {
        if self.pass(plugin, signals) {
            Usable::Yes
        } else if self.possible_logins(signals).next().is_some() {
            Usable::Unknown
        } else {
            Usable::No
        }
    }

    /// The providers to which a login would satisfy a signal.
    pub fn possible_logins<'s>(&self, signals: &'s ArchivedSignals) -> impl Iterator<Item = &'s str> {
        signals.auth.iter().filter(|signal| self.guard_passes(signal)).map(|signal| signal.provider.as_str())
    }

    fn guard_passes(&self, signal: &ArchivedAuthSignal) -> bool {
        let Some(guard) = signal.guard.as_ref() else { return true };
        let configured = self.config["models"]["providers"][guard.provider.as_str()]["baseUrl"].text();
        let Some(url) = configured.or(guard.default_url.as_deref()) else { return false };
        guard.allowed_urls.iter().any(|allowed| allowed.trim_end_matches('/') == url.trim_end_matches('/'))
    }

    fn config_passes(&self, signal: &ArchivedConfigSignal) -> bool {
        let changed = self
            .runtime_blocks
            .get_or_init(|| runtime_blocks(&Evaluation::new(self.catalog, self.config, self.process)));
        let root = Layers([changed, self.config, &Value::Null]).get(&signal.root_path);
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
        let is_set = |path: &str| is_configured(settings.get(path), self.config, self.process);
        signal.mode.as_ref().is_none_or(|rule| mode_fits(rule, settings))
            && signal.required.iter().all(|path| is_set(path))
            && (signal.required_any.is_empty() || signal.required_any.iter().any(|path| is_set(path)))
    }
}

fn mode_fits(rule: &ArchivedModeSignal, settings: Layers<'_>) -> bool {
    let written = settings.get(rule.path.as_deref().unwrap_or("mode")).text();
    let Some(mode) = written.or(rule.default.as_deref()) else { return false };
    (rule.allowed.is_empty() || rule.allowed.iter().any(|known| known == mode))
        && rule.disallowed.iter().all(|known| known != mode)
}
