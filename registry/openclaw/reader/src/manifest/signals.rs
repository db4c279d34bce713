//! `toolMetadata` and the generation providers' metadata: evidence that a tool or provider can work.

use plugplan_openclaw_release::Field;
use plugplan_text::text;
use rkyv::{Archive, Serialize};

use super::cursor::Cursor;
use super::{Manifest, Named, Tool};

pub const TOOL_PROFILES: [&str; 4] = ["minimal", "coding", "messaging", "full"];

pub(super) const GENERATORS: [(Field, &str); 3] = [
    (Field::ImageGenerationProviders, "imageGenerationProviderMetadata"),
    (Field::VideoGenerationProviders, "videoGenerationProviderMetadata"),
    (Field::MusicGenerationProviders, "musicGenerationProviderMetadata"),
];

/// Any one signal is enough.
#[derive(Archive, Serialize, Clone, Default)]
pub struct Signals {
    pub config: Vec<ConfigSignal>,
    pub auth: Vec<AuthSignal>,
}

#[derive(Archive, Serialize, Clone)]
pub struct ConfigSignal {
    pub root_path: String,
    pub overlay_path: Option<String>,
    pub overlay_map_path: Option<String>,
    pub required: Vec<String>,
    pub required_any: Vec<String>,
    pub mode: Option<ModeSignal>,
}

#[derive(Archive, Serialize, Clone)]
pub struct ModeSignal {
    pub path: Option<String>,
    pub default: Option<String>,
    pub allowed: Vec<String>,
    pub disallowed: Vec<String>,
}

#[derive(Archive, Serialize, Clone)]
pub struct AuthSignal {
    pub provider: String,
    pub guard: Option<BaseUrlGuard>,
}

#[derive(Archive, Serialize, Clone)]
pub struct BaseUrlGuard {
    pub provider: String,
    pub default_url: Option<String>,
    pub allowed_urls: Vec<String>,
}

fn owned(cursor: Cursor<'_, '_>) -> Option<String> {
    cursor.text().map(str::to_owned)
}

fn config_signal(signal: Cursor<'_, '_>) -> Option<ConfigSignal> {
    let root_path = signal.required("rootPath")?.to_owned();
    let mode = signal.at("mode").object();
    let mode = Some(ModeSignal {
        path: owned(mode.at("path")),
        default: owned(mode.at("default")),
        allowed: mode.at("allowed").strings(),
        disallowed: mode.at("disallowed").strings(),
    })
    .filter(|mode| mode.path.is_some() || mode.default.is_some() || mode.allowed.len() + mode.disallowed.len() > 0);
    let (required, required_any) = (signal.at("required").strings(), signal.at("requiredAny").strings());
    if required.is_empty() && required_any.is_empty() && mode.is_none() {
        signal.drop("a signal with `required`, `requiredAny` or `mode`");
        return None;
    }
    let (overlay_path, overlay_map_path) = (owned(signal.at("overlayPath")), owned(signal.at("overlayMapPath")));
    Some(ConfigSignal { root_path, overlay_path, overlay_map_path, required, required_any, mode })
}

fn base_url_guard(guard: Cursor<'_, '_>) -> Option<BaseUrlGuard> {
    let provider = guard.required("provider")?.to_owned();
    let allowed_urls = guard.at("allowedBaseUrls").strings();
    if allowed_urls.is_empty() {
        guard.drop("a guard with `allowedBaseUrls`");
        return None;
    }
    Some(BaseUrlGuard { provider, default_url: owned(guard.at("defaultBaseUrl")), allowed_urls })
}

/// Without `authSignals`, a login to `own_provider`, to `authProviders` or to `aliases` counts.
fn signals(metadata: &Cursor<'_, '_>, own_provider: Option<&str>) -> Signals {
    let auth_signal = |signal: Cursor<'_, '_>| {
        let provider = signal.required("provider")?.to_owned();
        Some(AuthSignal { provider, guard: base_url_guard(signal.at("providerBaseUrl")) })
    };
    let mut auth: Vec<_> = metadata.at("authSignals").items("a list of signals").filter_map(auth_signal).collect();
    let implied = [metadata.at("authProviders").strings(), metadata.at("aliases").strings()];
    if auth.is_empty() {
        let providers = own_provider.map(str::to_owned).into_iter().chain(implied.into_iter().flatten());
        auth.extend(providers.map(|provider| AuthSignal { provider, guard: None }));
    }
    Signals {
        config: metadata.at("configSignals").items("a list of signals").filter_map(config_signal).collect(),
        auth,
    }
}

pub(super) fn read_tools(root: &Cursor<'_, '_>, manifest: &Manifest) -> Vec<Tool> {
    let plain = |name: &str| Tool {
        name: name.to_owned(),
        optional: false,
        replay_safe: false,
        side_effecting: false,
        profiles: 0,
        signals: None,
    };
    let all = root.at("toolMetadata");
    let mut described = foldhash::HashMap::default();
    for (name, metadata) in all.members() {
        let metadata = metadata.object();
        let is_set = |key| metadata.at(key).flag() == Some(true);
        let signals = signals(&metadata, None);
        let tool = Tool {
            optional: is_set("optional"),
            replay_safe: is_set("replaySafe"),
            side_effecting: is_set("sideEffecting"),
            profiles: metadata.at("profiles").choices(&TOOL_PROFILES).fold(0, |bits, profile| bits | 1 << profile),
            signals: (signals.config.len() + signals.auth.len() > 0).then(|| Box::new(signals)),
            ..plain("")
        };
        described.insert(text::trim(name), tool);
    }
    let tool = |name: &str| match described.get(name) {
        Some(tool) => Tool { name: name.to_owned(), signals: tool.signals.clone(), ..*tool },
        None => plain(name),
    };
    manifest.values(Field::Tools).map(tool).collect()
}

pub(super) fn read_generators(root: &Cursor<'_, '_>, manifest: &Manifest) -> Vec<(u8, Named<Signals>)> {
    let mut generators = Vec::new();
    for (field, key) in GENERATORS {
        let all = root.at(key).object();
        for provider in manifest.values(field) {
            let value = signals(&all.at(provider).object(), Some(provider));
            generators.push((field as u8, Named { name: provider.to_owned(), value }));
        }
    }
    generators
}
