//! What the gateway's process adds to its config: variables, the channels that those set up, and secrets.

use std::sync::Arc;

use foldhash::HashSet;
use indexmap::IndexMap;
use plugplan_files::{Environment, Files};
use plugplan_openclaw_reader::secret_sources::SecretSources;
use plugplan_openclaw_reader::{Catalog, FetchedModels, PluginNo, Site};
use plugplan_openclaw_release::Field;
use plugplan_text::text;
use serde_json::Value;

pub const TOKEN_VARIABLE: &str = "OPENCLAW_GATEWAY_TOKEN";
pub const PASSWORD_VARIABLE: &str = "OPENCLAW_GATEWAY_PASSWORD";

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
    pub secret_sources: SecretSources,
    pub host_version: String,
    pub fetched_models: Arc<FetchedModels>,
    /// The service has variables that we cannot read.
    has_hidden_variables: bool,
    /// The names that the gateway looks for in a login shell. `None` where it starts none.
    login_shell_names: Option<HashSet<String>>,
}

impl GatewayProcess {
    pub fn new(
        catalog: &Catalog,
        environment: Environment,
        site: &Site,
        config: &Value,
        files: &Files,
        fetched_models: Arc<FetchedModels>,
    ) -> Self {
        let is_on =
            |name| matches!(environment.filled(name).map(text::fold).as_deref(), Some("1" | "true" | "yes" | "on"));
        let asks_login_shell = (config["env"]["shellEnv"]["enabled"] == true || is_on("OPENCLAW_LOAD_SHELL_ENV"))
            && !is_on("OPENCLAW_DEFER_SHELL_ENV_FALLBACK");
        Self {
            ambient_channels: ambient_channels(catalog, &environment),
            starts_ambient_channels: site.ambient_channels,
            secret_sources: SecretSources::read(site, config, files),
            host_version: site.host_version().to_owned(),
            fetched_models,
            has_hidden_variables: site.hidden_variables.is_some(),
            login_shell_names: asks_login_shell.then(|| login_shell_names(catalog)),
            environment,
        }
    }

    /// Whether the gateway can have variables that no file shows.
    pub fn has_unknown_variables(&self) -> bool {
        self.has_hidden_variables || self.login_shell_names.is_some()
    }

    /// Whether no file sets the variable, and the gateway may have it all the same.
    pub fn is_variable_unknown(&self, name: &str) -> bool {
        // The core adds the keys of some providers that have no manifest here.
        let is_asked_for = |names: &HashSet<String>| names.contains(name) || name.ends_with("_KEY");
        let is_in_login_shell =
            self.environment.get(name).is_none() && self.login_shell_names.as_ref().is_some_and(is_asked_for);
        !self.has_variable(name) && (self.has_hidden_variables || is_in_login_shell)
    }

    pub fn may_have_variable(&self, name: &str) -> bool {
        self.has_variable(name) || self.is_variable_unknown(name)
    }

    /// The trimmed value, unless it is blank.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.environment.filled(name)
    }

    pub fn has_variable(&self, name: &str) -> bool {
        self.variable(name).is_some()
    }
}

/// `resolveShellEnvExpectedKeys`.
fn login_shell_names(catalog: &Catalog) -> HashSet<String> {
    let mut names = HashSet::from_iter([TOKEN_VARIABLE, PASSWORD_VARIABLE].map(str::to_owned));
    for plugin in catalog.plugins() {
        let of_providers = plugin.manifest().provider_variables.iter().map(|provider| &provider.value);
        let channel = plugin.folder().package.channel.as_ref();
        let of_channel = channel.into_iter().flat_map(|channel| [&channel.all_variables, &channel.any_variables]);
        names.extend(of_providers.chain(of_channel).flat_map(|list| list.iter()).map(ToString::to_string));
    }
    names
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
