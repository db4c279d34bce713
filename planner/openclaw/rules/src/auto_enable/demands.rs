//! What in the config needs which plugin (`resolveConfiguredPluginAutoEnableCandidates`).

use plugplan_openclaw_reader::{Catalog, Plugin};
use plugplan_openclaw_release::Field;
use plugplan_openclaw_settings::channels::Channels;
use plugplan_openclaw_settings::policy::{Policy, PolicyEntry, View, is_trusted};
use plugplan_openclaw_settings::process::AmbientChannel;
use plugplan_openclaw_settings::selections::Selections;
use plugplan_openclaw_settings::selections::choice::Choice;
use plugplan_options::Origin;
use plugplan_text::json::Lenient;
use plugplan_text::text;
use serde_json::Value;

use crate::channels;
use crate::models::ModelOwners;

/// What in the config needs a plugin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need<'a> {
    Channel(&'a str),
    Model,
    /// The config selects something that the plugin declares in this list.
    Selected(Field),
    /// The config holds settings for the plugin.
    Settings,
}

#[derive(Clone, Copy)]
pub struct Demand<'a> {
    /// For a built-in channel, this may be a plugin that is not installed.
    pub id: &'a str,
    pub plugin: Option<Plugin<'a>>,
    pub need: Need<'a>,
    /// Null where the demand comes from the environment.
    pub at: &'a Value,
}

impl<'a> Demand<'a> {
    fn of(plugin: Plugin<'a>, need: Need<'a>, at: &'a Value) -> Self {
        Self { id: plugin.id(), plugin: Some(plugin), need, at }
    }
}

/// Which of the plugins that declare a selected id are demanded.
#[derive(Clone, Copy)]
enum Owners {
    All,
    FirstFound,
    Bundled,
    FirstBundled,
    /// OpenClaw compares this list without folding it.
    SpeltAlike,
}

/// What auto-enable reads.
pub struct AutoEnable<'a, 'e> {
    pub catalog: &'a Catalog,
    pub config: &'a Value,
    pub policy: &'e Policy<'a>,
    pub channels: &'e Channels<'a>,
    pub selections: &'e Selections<'a>,
}

/// Whether an entry holds more than a switch that is off.
pub fn is_material(entry: &Value) -> bool {
    entry.members().any(|(key, value)| match key {
        "enabled" => value == true,
        "config" | "hooks" | "subagent" | "llm" => value.is_object(),
        key => key == "apiKey" || key == "env",
    })
}

fn first_found<'a>(plugins: impl Iterator<Item = Plugin<'a>>) -> Option<Plugin<'a>> {
    plugins.min_by_key(|plugin| plugin.position())
}

impl<'a> AutoEnable<'a, '_> {
    /// In OpenClaw's order.
    pub(super) fn demands(&self, ambient: &'a [AmbientChannel]) -> Vec<Demand<'a>> {
        let selections = self.selections;
        let mut demands = Vec::with_capacity(8);
        let sees_channels = self.catalog.release().quirks.always_enables_channels || !self.has_entry_with_settings();
        let channels = if sees_channels { channels::set_up(self.channels, ambient, self.catalog) } else { Vec::new() };
        for (channel, at) in &channels {
            self.channel_demands(channel, at, &mut demands);
        }
        let of_models = selections.models.iter().filter_map(|model| model.provider());
        for provider in selections.providers.iter().cloned().chain(of_models) {
            self.select(Field::AutoEnableProviders, Owners::FirstFound, &provider, &mut demands);
        }
        let mut model_owners = ModelOwners::new(self.catalog);
        for model in &selections.models {
            demands.extend(model_owners.of(*model).map(|owner| Demand::of(owner, Need::Model, model.at)));
        }
        let quirks = &self.catalog.release().quirks;
        let realtime_voice = selections.realtime_voice.clone().filter(|_| quirks.enables_realtime_voice);
        for (field, owners, choices) in [
            (
                Field::SpeechProviders,
                Owners::All,
                if quirks.enables_speech { selections.speech.as_slice() } else { &[] },
            ),
            (Field::RealtimeVoiceProviders, Owners::SpeltAlike, realtime_voice.as_slice()),
            (Field::DecisionProviders, Owners::SpeltAlike, &selections.decisions),
            (Field::WorkerProviders, Owners::Bundled, &selections.workers),
            (Field::StorageProviders, Owners::Bundled, &selections.storage),
        ] {
            choices.iter().for_each(|choice| self.select(field, owners, choice, &mut demands));
        }
        for choice in &selections.harnesses {
            self.select(Field::OnAgentHarnesses, Owners::All, choice, &mut demands);
            self.select(Field::CliBackends, Owners::All, choice, &mut demands);
        }
        if let Some(choice) = &selections.web_search {
            self.select(Field::WebSearchProviders, Owners::FirstFound, choice, &mut demands);
        }
        demands.extend(self.policy.entries.iter().filter_map(|entry| self.settings_demand(entry)));
        self.probe_demands(&mut demands);
        // OpenClaw looks for demands only when it expects some (`configMayNeedPluginAutoEnable`), and a web fetch
        // provider alone is not on that list.
        if let Some(choice) = &selections.web_fetch
            && (!demands.is_empty() || !channels.is_empty() || self.expects_demands())
        {
            self.select(Field::WebFetchProviders, Owners::FirstBundled, choice, &mut demands);
        }
        demands.retain(|demand| demand.plugin.is_none_or(|plugin| self.has_a_say(plugin)));
        demands
    }

    fn select(&self, field: Field, owners: Owners, choice: &Choice<'a>, demands: &mut Vec<Demand<'a>>) {
        let declaring = self.catalog.declaring(field, &text::fold(&choice.id)).filter(|plugin| match owners {
            Owners::All | Owners::FirstFound => true,
            Owners::Bundled | Owners::FirstBundled => plugin.is_bundled(),
            Owners::SpeltAlike => plugin.values(field).any(|id| id == choice.id),
        });
        let demand = |plugin| Demand::of(plugin, Need::Selected(field), choice.at);
        match owners {
            Owners::FirstFound | Owners::FirstBundled => demands.extend(first_found(declaring).map(demand)),
            Owners::All | Owners::Bundled | Owners::SpeltAlike => demands.extend(declaring.map(demand)),
        }
    }

    fn has_entry_with_settings(&self) -> bool {
        let policy = self.policy;
        policy
            .entries
            .iter()
            .any(|entry| entry.config.is_object() || (policy.has_allowlist && is_material(entry.value)))
    }

    fn expects_demands(&self) -> bool {
        let selections = self.selections;
        let Selections { providers, harnesses, speech, decisions, workers, storage, .. } = selections;
        self.has_entry_with_settings()
            || [providers, harnesses, speech, decisions, workers, storage].iter().any(|choices| !choices.is_empty())
            || !selections.models.is_empty()
            || selections.realtime_voice.is_some()
            || selections.web_search.is_some()
    }

    /// A workspace plugin has a say only once the config vouches for it.
    fn has_a_say(&self, plugin: Plugin<'a>) -> bool {
        plugin.origin() != Origin::Workspace
            || !self.catalog.release().quirks.auto_enable_skips_workspace_plugins
            || is_trusted(self.policy.flags(View::Written, plugin))
    }

    /// The first plugin that claims the channel; or, where one is preferred over another, both.
    fn channel_demands(&self, channel: &'a str, at: &'a Value, demands: &mut Vec<Demand<'a>>) {
        let claims_it = |plugin: &Plugin<'a>| plugin.values(Field::ChannelSwitches).any(|id| id == channel);
        let claimants = self.catalog.declaring(Field::ChannelSwitches, &text::fold(channel));
        let claimants: Vec<_> = claimants.filter(|plugin| self.has_a_say(*plugin) && claims_it(plugin)).collect();
        let built_in = self.catalog.release().known_channel(channel);
        let mut ids = Vec::new();
        for claimant in &claimants {
            let Some(config) = claimant.manifest().channel_config(channel) else { continue };
            for rival in config.prefer_over.iter() {
                if built_in == Some(rival) || claimants.iter().any(|other| other.id() == *rival) {
                    ids.extend([claimant.id(), rival.as_str()]);
                }
            }
        }
        ids.sort_by(|left, right| text::locale_order(left, right));
        ids.dedup();
        if ids.is_empty() {
            ids.extend(first_found(claimants.into_iter()).map(Plugin::id).or(built_in));
        }
        for id in ids {
            demands.push(Demand { id, plugin: self.catalog.with_id(id), need: Need::Channel(channel), at });
        }
    }

    /// Settings for a plugin's tools, web search or web fetch switch it on.
    fn settings_demand(&self, entry: &PolicyEntry<'a>) -> Option<Demand<'a>> {
        let settings = entry.config.as_object()?;
        let plugin = self.catalog.with_id(entry.key)?;
        let declares = |field| plugin.fields().contains(field);
        let block = |key| settings.get(key).filter(|block| block.is_object());
        let at = if let Some(at) = block("webSearch")
            && declares(Field::Providers)
            && declares(Field::WebSearchProviders)
        {
            at
        } else if let Some(at) = plugin.manifest().tool_config_keys.iter().find_map(|key| settings.get(key.as_str()))
            && !entry.is_session_catalog_opt_out()
        {
            at
        } else {
            block("webFetch").filter(|_| declares(Field::WebFetchProviders))?
        };
        Some(Demand::of(plugin, Need::Settings, at))
    }

    /// The three official plugins that decide in their setup code whether to be switched on
    /// (`resolveRelevantSetupAutoEnablePluginIds`).
    fn probe_demands(&self, demands: &mut Vec<Demand<'a>>) {
        let acp = self.selections.acp_backend.as_ref().map(|choice| choice.at);
        for (id, at) in [("acpx", acp), ("browser", self.browser_probe()), ("xai", self.xai_probe())] {
            let Some(at) = at else { continue };
            let Some(plugin) = self.catalog.with_id(id) else { continue };
            if self.catalog.is_official(plugin) && demands.iter().all(|known| known.id != id) {
                demands.push(Demand::of(plugin, Need::Settings, at));
            }
        }
    }

    fn entry(&self, id: &str) -> Option<&PolicyEntry<'a>> {
        self.policy.entries.iter().find(|entry| entry.key == id)
    }

    fn browser_probe(&self) -> Option<&'a Value> {
        if let Some(block) = self.config.get("browser") {
            return Some(block).filter(|block| block["enabled"] != false);
        }
        if let Some(entry) = self.entry("browser") {
            return Some(entry.value);
        }
        self.selections
            .granted_tools(self.config)
            .find(|name| name.text().is_some_and(|name| text::fold(name) == "browser"))
    }

    fn xai_probe(&self) -> Option<&'a Value> {
        let settings = self.entry("xai")?.config;
        [&settings["xSearch"], &settings["codeExecution"]].into_iter().find(|block| block.is_object())
    }
}
