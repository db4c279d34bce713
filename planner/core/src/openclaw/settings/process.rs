//! What the gateway's process adds to its config: variables, and the channels that those set up.

use indexmap::IndexMap;
use plugplan_registry::openclaw::{Catalog, Field, PluginNo};
use plugplan_registry::{Environment, text};

/// A channel for which the environment holds a variable.
#[derive(Debug, Clone, Default)]
pub struct AmbientChannel {
    pub id: String,
    /// A variable has the prefix of a bundled channel, or is one that the official catalog lists.
    pub has_variable: bool,
    /// Each plugin whose `package.json` names the channel's variables, and whether those are set.
    pub set_up_for: Vec<(PluginNo, bool)>,
    /// The same for the bundled plugin.
    pub set_up_for_bundled: Option<bool>,
}

/// It does not depend on the config's plugins or channels, so it is worked out once.
#[derive(Clone)]
pub struct GatewayProcess {
    environment: Environment,
    /// The gateway's `--ambient-channels`.
    pub starts_ambient_channels: bool,
    pub ambient_channels: Vec<AmbientChannel>,
}

impl GatewayProcess {
    pub fn new(catalog: &Catalog, environment: Environment, starts_ambient_channels: bool) -> Self {
        Self { ambient_channels: ambient_channels(catalog, &environment), environment, starts_ambient_channels }
    }

    /// The trimmed value, unless it is blank.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.environment.filled(name)
    }

    pub fn has_variable(&self, name: &str) -> bool {
        self.variable(name).is_some()
    }
}

fn ambient_channels(catalog: &Catalog, environment: &Environment) -> Vec<AmbientChannel> {
    let is_set = |name: &str| environment.filled(name).is_some();
    let named = |id: &str| AmbientChannel { id: id.to_owned(), ..AmbientChannel::default() };
    let mut found = IndexMap::<&str, AmbientChannel>::new();
    for id in catalog.release().channels_with_variable(is_set) {
        found.insert(id, AmbientChannel { has_variable: true, ..named(id) });
    }
    for plugin in catalog.plugins().filter(|plugin| plugin.fields().contains(Field::Channels)) {
        let Some(declared) = plugin.folder().package.channel.as_ref() else { continue };
        let channel = found.entry(&declared.id).or_insert_with(|| named(&declared.id));
        if plugin.is_bundled() {
            let prefix = text::slug(&declared.id, |c| c.is_ascii_alphanumeric()).replace('-', "_").to_uppercase() + "_";
            channel.has_variable |= environment.filled_names().any(|name| name.starts_with(&prefix));
        }
        let (all, any) = (&declared.all_variables, &declared.any_variables);
        if all.is_empty() && any.is_empty() {
            continue;
        }
        let is_set_up = all.iter().all(|name| is_set(name)) && (any.is_empty() || any.iter().any(|name| is_set(name)));
        channel.set_up_for.push((plugin.number, is_set_up));
        if plugin.is_bundled() {
            channel.set_up_for_bundled.get_or_insert(is_set_up);
        }
    }
    let is_present = |channel: &AmbientChannel| channel.has_variable || channel.set_up_for.iter().any(|(_, is)| *is);
    found.into_values().filter(is_present).collect()
}
