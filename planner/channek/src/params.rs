//! A plugin's settings, merged from its defaults, the user, the card and the sidecar.

use indexmap::IndexMap;
use plugplan_channek_reader::manifest::Setting;
use plugplan_channek_reader::validate::option_value;
use plugplan_channek_reader::{Manifest, State};
use plugplan_scoped::Document;
use plugplan_text::json::Lenient;
use serde_json::Value;

/// Weakest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Layer {
    Default,
    User,
    Card,
    Sidecar,
}

impl Layer {
    pub fn label(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::User => "user",
            Self::Card => "card",
            Self::Sidecar => "sidecar",
        }
    }

    /// Whether the layer travels with the channel, and so may come from a stranger.
    pub fn is_of_channel(self) -> bool {
        self >= Self::Card
    }

    /// The layer's file, and the pointer to the plugins' settings in it.
    pub fn document(self, state: &State) -> Option<(&Document, &'static str)> {
        match self {
            Self::Default => None,
            Self::User => Some((state.user.as_ref()?, "")),
            Self::Card => Some((&state.card, "/pluginSettings")),
            Self::Sidecar => Some((state.sidecar.as_ref()?, "")),
        }
    }
}

pub(super) const FILE_LAYERS: [Layer; 3] = [Layer::User, Layer::Card, Layer::Sidecar];

pub(super) struct Param<'a> {
    pub setting: Setting<'a>,
    pub is_machine_level: bool,
    /// Weakest first.
    values: Vec<(Layer, &'a Value)>,
}

impl<'a> Param<'a> {
    /// Secrets go to the keychain, and buttons have no value.
    pub fn holds_value(&self) -> bool {
        !matches!(self.setting.kind(), "secret" | "action" | "embed")
    }

    pub fn merged(&self) -> Option<(Layer, &'a Value)> {
        self.values.last().copied()
    }

    /// The value that it would have in no channel.
    pub fn of_machine(&self) -> Option<(Layer, &'a Value)> {
        self.values.iter().rfind(|(layer, _)| !layer.is_of_channel()).copied()
    }

    pub fn is_allowed(&self, value: &Value) -> bool {
        self.setting.kind() != "select"
            || self.setting.value["options"].items().iter().any(|option| option_value(option) == value)
    }
}

/// Only declared keys are in it, and no machine-level key has a value from the channel.
pub(super) struct Params<'a>(IndexMap<&'a str, Param<'a>>);

impl<'a> Params<'a> {
    /// With the defaults alone.
    pub fn declared(manifest: &'a Manifest) -> Self {
        let mut params = IndexMap::new();
        for setting in manifest.settings() {
            let param =
                params.entry(setting.key()).or_insert(Param { setting, is_machine_level: false, values: Vec::new() });
            // Of two declarations of a key, the stricter scope holds.
            param.is_machine_level |= setting.is_machine_level();
        }
        for param in params.values_mut().filter(|param| param.holds_value()) {
            param.values.extend(
                Some(&param.setting.value["default"])
                    .filter(|value| !value.is_null())
                    .map(|value| (Layer::Default, value)),
            );
        }
        Self(params)
    }

    pub fn merged(manifest: &'a Manifest, state: &'a State) -> Self {
        let mut params = Self::declared(manifest);
        for layer in FILE_LAYERS {
            let written = layer
                .document(state)
                .and_then(|(document, pointer)| document.value.pointer(pointer)?.get(manifest.id()));
            for (key, param) in &mut params.0 {
                let may_set = param.holds_value() && !(param.is_machine_level && layer.is_of_channel());
                let Some(value) =
                    written.and_then(|written| written.get(key)).filter(|value| may_set && !value.is_null())
                else {
                    continue;
                };
                let default = &param.setting.value["default"];
                param.values.push((layer, if param.is_allowed(value) { value } else { default }));
            }
        }
        params
    }

    pub fn get(&self, key: &str) -> Option<&Param<'a>> {
        self.0.get(key)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Param<'a>> {
        self.0.values()
    }

    /// Whether a card or sidecar may set it.
    pub fn is_channel_level(&self, key: &str) -> bool {
        self.get(key).is_some_and(|param| !param.is_machine_level)
    }
}
