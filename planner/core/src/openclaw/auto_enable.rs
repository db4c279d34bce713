//! Before it plans, the gateway switches on the plugins that the rest of the config needs. It does so in memory.

use foldhash::HashSet;
use foldhash::fast::RandomState;
use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::release::{OFFICIAL, SESSION_CATALOG_PLUGINS, channel_id, known_channel};
use plugplan_registry::openclaw::{Catalog, Field, Origin, Plugin};
use plugplan_registry::text;
use serde_json::Value;

use super::channels::{AmbientChannel, Channels};
use super::policy::{EntrySetting, Policy, View, is_trusted};
use super::wanted::models::ModelOwners;
use super::wanted::{Choice, Wanted};

/// What in the config needs a plugin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need<'a> {
    Channel(&'a str),
    /// What the config selects from the plugin, such as "speech provider".
    Selected(&'static str),
    /// The config holds settings for the plugin.
    Settings,
}

#[derive(Clone, Copy)]
pub(super) struct Demand<'a> {
    /// For a built-in channel, this may be a plugin that is not installed.
    pub id: &'a str,
    plugin: Option<Plugin<'a>>,
    pub need: Need<'a>,
    /// Null where the demand comes from the environment.
    pub at: &'a Value,
}

/// What auto-enable changes in the config.
#[derive(Default)]
pub(super) struct Edits<'a> {
    /// `plugins.entries.<id>.enabled`.
    pub entries: indexmap::IndexMap<&'a str, bool, RandomState>,
    /// `channels.<id>.enabled` becomes true.
    pub channels: Vec<&'a str>,
    /// Added to `plugins.allow`.
    pub allowed: Vec<&'a str>,
    /// The demands that switched a plugin on.
    pub met: Vec<Demand<'a>>,
    /// Each plugin that was switched off, and the one that is preferred over it.
    pub displaced: Vec<(&'a str, &'a str)>,
}

pub(super) struct AutoEnable<'a, 'e> {
    pub catalog: &'a Catalog,
    pub config: &'a Value,
    pub policy: &'e Policy<'a>,
    pub channels: &'e Channels<'a>,
    pub wanted: &'e Wanted<'a>,
}

fn demand<'a>(plugin: Plugin<'a>, need: Need<'a>, at: &'a Value) -> Demand<'a> {
    Demand { id: plugin.id(), plugin: Some(plugin), need, at }
}

/// Whether an entry holds more than a switch that is off.
fn is_material(entry: &Value) -> bool {
    entry.members().any(|(key, value)| match key {
        "enabled" => value == true,
        "config" | "hooks" | "subagent" | "llm" => value.is_object(),
        key => key == "apiKey" || key == "env",
    })
}

/// OpenClaw writes such an entry itself, so it shows no wish of the user's.
pub(super) fn is_session_catalog_opt_out(entry: &EntrySetting<'_>) -> bool {
    SESSION_CATALOG_PLUGINS.contains(&entry.key)
        && *entry.value == serde_json::json!({"config": {"sessionCatalog": {"enabled": false}}})
}

impl<'a> AutoEnable<'a, '_> {
    pub fn run(&self, ambient: &'a [AmbientChannel]) -> Edits<'a> {
        if !self.policy.enabled || self.catalog.extras().missed_a_path {
            return Edits::default();
        }
        self.meet(self.demands(ambient))
    }

    fn first_found(plugins: impl Iterator<Item = Plugin<'a>>) -> Option<Plugin<'a>> {
        plugins.min_by_key(|plugin| plugin.position())
    }

    fn demands(&self, ambient: &'a [AmbientChannel]) -> Vec<Demand<'a>> {
        let (catalog, wanted) = (self.catalog, self.wanted);
        let channels = self.channels.set_up(ambient);
        let mut demands = Vec::with_capacity(8);
        channels.iter().for_each(|(channel, at)| self.channel_demands(channel, at, &mut demands));
        let owners = |field, choice: &Choice<'a>| catalog.declaring(field, &text::fold(&choice.id));
        let spelt_alike =
            |field, choice: &Choice<'a>, plugin: &Plugin<'a>| plugin.values(field).any(|id| id == choice.id);
        let mut select = |what, choice: &Choice<'a>, plugins: &mut dyn Iterator<Item = Plugin<'a>>| {
            demands.extend(plugins.map(|plugin| demand(plugin, Need::Selected(what), choice.at)));
        };
        for provider in
            wanted.providers.iter().cloned().chain(wanted.models.iter().filter_map(|model| model.provider()))
        {
            select(
                "provider",
                &provider,
                &mut Self::first_found(owners(Field::AutoEnableProviders, &provider)).into_iter(),
            );
        }
        let mut model_owners = ModelOwners::new(catalog);
        for model in &wanted.models {
            select("model", &Choice { id: model.text.into(), at: model.at }, &mut model_owners.of(*model).into_iter());
        }
        for choice in &wanted.speech {
            select("speech provider", choice, &mut owners(Field::SpeechProviders, choice));
        }
        for (what, field, choices) in [
            ("realtime voice provider", Field::RealtimeVoiceProviders, wanted.realtime_voice.as_slice()),
            ("decision provider", Field::DecisionProviders, &wanted.decisions),
        ] {
            choices.iter().for_each(|choice| {
                select(what, choice, &mut owners(field, choice).filter(|plugin| spelt_alike(field, choice, plugin)))
            });
        }
        for (what, field, choices) in [
            ("worker provider", Field::WorkerProviders, &wanted.workers),
            ("storage provider", Field::StorageProviders, &wanted.storage),
        ] {
            choices.iter().for_each(|choice| {
                select(what, choice, &mut owners(field, choice).filter(|plugin| plugin.is_bundled()))
            });
        }
        for choice in &wanted.harnesses {
            select(
                "agent runtime",
                choice,
                &mut owners(Field::OnAgentHarnesses, choice).chain(owners(Field::CliBackends, choice)),
            );
        }
        if let Some(choice) = &wanted.web_search {
            select(
                "web search provider",
                choice,
                &mut Self::first_found(owners(Field::WebSearchProviders, choice)).into_iter(),
            );
        }
        demands.extend(self.policy.entries.iter().filter_map(|entry| self.settings_demand(entry)));
        self.probe_demands(&mut demands);
        // OpenClaw looks for demands only when it expects some, and a web fetch provider alone is not on that list.
        if let Some(choice) =
            wanted.web_fetch.as_ref().filter(|_| !demands.is_empty() || !channels.is_empty() || self.expects_demands())
        {
            let owner =
                Self::first_found(owners(Field::WebFetchProviders, choice).filter(|plugin| plugin.is_bundled()));
            demands.extend(owner.map(|plugin| demand(plugin, Need::Selected("web fetch provider"), choice.at)));
        }
        demands
    }

    fn expects_demands(&self) -> bool {
        let Wanted {
            models,
            providers,
            harnesses,
            speech,
            realtime_voice,
            web_search,
            decisions,
            workers,
            storage,
            ..
        } = self.wanted;
        self.policy
            .entries
            .iter()
            .any(|entry| entry.config.is_object() || (self.policy.restricted && is_material(entry.value)))
            || [providers, harnesses, speech, decisions, workers, storage].iter().any(|choices| !choices.is_empty())
            || !models.is_empty()
            || realtime_voice.is_some()
            || web_search.is_some()
    }

    /// A workspace plugin has a say only once the config vouches for it.
    fn has_a_say(&self, plugin: Plugin<'a>) -> bool {
        plugin.origin() != Origin::Workspace || is_trusted(self.policy.marks(View::Written, plugin))
    }

    fn channel_demands(&self, channel: &'a str, at: &'a Value, demands: &mut Vec<Demand<'a>>) {
        let claims = self.catalog.declaring(Field::ChannelSwitches, &text::fold(channel));
        let claims: Vec<_> = claims
            .filter(|plugin| self.has_a_say(*plugin) && plugin.values(Field::ChannelSwitches).any(|id| id == channel))
            .collect();
        let built_in = known_channel(channel).map(|known| known.id);
        let mut ids = Vec::new();
        for claim in &claims {
            let rivals =
                claim.manifest().channel_config(channel).into_iter().flat_map(|config| config.prefer_over.iter());
            let rivals =
                rivals.filter(|rival| built_in == Some(rival) || claims.iter().any(|other| other.id() == *rival));
            ids.extend(rivals.flat_map(|rival| [claim.id(), rival.as_str()]));
        }
        ids.sort_by(|left, right| text::locale_order(left, right));
        ids.dedup();
        if ids.is_empty() {
            ids.extend(Self::first_found(claims.into_iter()).map(Plugin::id).or(built_in));
        }
        demands.extend(ids.into_iter().map(|id| Demand {
            id,
            plugin: self.catalog.with_id(id),
            need: Need::Channel(channel),
            at,
        }));
    }

    /// Settings for a plugin's tools, web search or web fetch switch it on.
    fn settings_demand(&self, entry: &EntrySetting<'a>) -> Option<Demand<'a>> {
        let settings = entry.config.as_object()?;
        let plugin = self.catalog.with_id(entry.key)?;
        let has = |field| plugin.fields().has(field);
        let block = |key, applies: bool| settings.get(key).filter(|block| applies && block.is_object());
        let for_tools = || plugin.manifest().tool_config_keys.iter().find_map(|key| settings.get(key.as_str()));
        let at = block("webSearch", has(Field::Providers) && has(Field::WebSearchProviders))
            .or_else(|| for_tools().filter(|_| !is_session_catalog_opt_out(entry)))
            .or_else(|| block("webFetch", has(Field::WebFetchProviders)))?;
        Some(demand(plugin, Need::Settings, at))
    }

    /// The three official plugins that decide in code whether to be switched on.
    fn probe_demands(&self, demands: &mut Vec<Demand<'a>>) {
        let entry = |id| self.policy.entries.iter().find(|entry| entry.key == id);
        let tool_policies = [&self.config["tools"]]
            .into_iter()
            .chain(self.wanted.roster.agents.iter().map(|agent| &agent.settings["tools"]));
        let mut tool_names =
            tool_policies.flat_map(|tools| ["allow", "alsoAllow"].map(|list| tools[list].items())).flatten();
        let browser = (self.config.get("browser").or(entry("browser").map(|entry| entry.value)))
            .or_else(|| tool_names.find(|name| name.text().is_some_and(|name| text::fold(name) == "browser")))
            .filter(|_| self.config["browser"]["enabled"] != false);
        let xai = entry("xai").and_then(|entry| {
            ["xSearch", "codeExecution"].iter().map(|key| &entry.config[key]).find(|block| block.is_object())
        });
        let acp = self.config.get("acp").filter(|acp| match acp["backend"].text() {
            Some(backend) => text::fold(backend) == "acpx",
            None => acp["enabled"] == true || acp["dispatch"]["enabled"] == true,
        });
        for (id, at) in [("acpx", acp), ("browser", browser), ("xai", xai)] {
            let is_official = |plugin: &Plugin<'_>| {
                plugin.is_bundled()
                    || OFFICIAL.iter().any(|official| {
                        official.id == id && plugin.folder().package.name.as_deref() == Some(official.package)
                    })
            };
            let probed = at.and_then(|at| Some((at, self.catalog.with_id(id).filter(is_official)?)));
            if let Some((at, plugin)) = probed.filter(|_| demands.iter().all(|known| known.id != id)) {
                demands.push(demand(plugin, Need::Settings, at));
            }
        }
    }

    fn preferred_over(&self, demand: &Demand<'a>) -> Option<impl Iterator<Item = &'a str> + use<'a>> {
        let channel = if let Need::Channel(channel) = demand.need { channel } else { demand.id };
        let in_manifest = demand
            .plugin
            .and_then(|plugin| plugin.manifest().channel_config(channel))
            .map(|config| &config.prefer_over);
        let in_package = demand
            .plugin
            .and_then(|plugin| plugin.folder().package.channel.as_ref())
            .map(|channel| &channel.prefer_over);
        let in_catalog =
            self.catalog.extras().preferences.iter().find(|known| known.name == channel).map(|known| &known.value);
        let list = [in_manifest, in_package, in_catalog].into_iter().flatten().find(|list| !list.is_empty())?;
        Some(list.iter().map(|id| id.as_str()))
    }

    /// The channel whose `enabled` is set in place of the plugin's entry.
    fn switch_for(demand: &Demand<'a>) -> Option<&'a str> {
        let channel = if let Need::Channel(channel) = demand.need { Some(channel_id(channel)) } else { None };
        let owned = channel.filter(|channel| {
            demand.plugin.is_some_and(|plugin| plugin.values(Field::ChannelSwitches).any(|id| id == *channel))
        });
        if demand.plugin.is_some_and(|plugin| !plugin.is_bundled()) && (channel.is_none() || owned.is_some()) {
            return None;
        }
        known_channel(demand.id).map(|known| known.id).or(owned)
    }

    fn meet(&self, mut demands: Vec<Demand<'a>>) -> Edits<'a> {
        let block = self.policy.block;
        let listed = |list: &str| block[list].items().iter().filter_map(Value::as_str).collect::<HashSet<_>>();
        let (mut allow, deny, entries) = (listed("allow"), listed("deny"), &block["entries"]);
        let is_restricted = !allow.is_empty();
        let entry_switch =
            |edits: &Edits<'_>, id: &str| edits.entries.get(id).copied().or_else(|| entries[id]["enabled"].as_bool());
        let is_ruled_out = |edits: &Edits<'_>, id: &str| {
            let has_off_switch = || self.channels.blocks.iter().any(|block| block.written.enabled == Some(false));
            deny.contains(id)
                || entry_switch(edits, id) == Some(false)
                || (has_off_switch()
                    && known_channel(id).is_some_and(|known| self.channels.written(known.id).enabled == Some(false)))
        };
        demands.retain(|demand| demand.plugin.is_none_or(|plugin| self.has_a_say(plugin)));
        let preferences: Vec<_> = (demands.iter())
            .flat_map(|demand| self.preferred_over(demand).into_iter().flatten().map(|loser| (loser, demand.id)))
            .filter(|(loser, winner)| loser != winner)
            .collect();

        let mut edits = Edits::default();
        for demand in
            demands.iter().filter(|demand| demand.plugin.is_none_or(|plugin| plugin.origin() != Origin::Workspace))
        {
            let id = demand.id;
            if is_ruled_out(&edits, id) {
                continue;
            }
            if let Some(&displaced) =
                preferences.iter().find(|(loser, winner)| *loser == id && !is_ruled_out(&edits, winner))
            {
                let is_chosen = block["allow"].items().iter().any(|listed| listed == id) || is_material(&entries[id]);
                if demand.plugin.is_some() && !is_chosen {
                    edits.entries.insert(id, false);
                    edits.displaced.push(displaced);
                }
                continue;
            }
            let switch = Self::switch_for(demand);
            let is_on = match switch {
                Some(channel) => {
                    edits.channels.contains(&channel) || self.channels.written(channel).enabled == Some(true)
                }
                None => entry_switch(&edits, id) == Some(true),
            };
            let is_newly_allowed = is_restricted && allow.insert(id);
            if is_on && !is_newly_allowed {
                continue;
            }
            match switch {
                Some(channel) => edits.channels.push(channel),
                None => _ = edits.entries.insert(id, true),
            }
            edits.allowed.extend(is_newly_allowed.then_some(id));
            edits.met.push(*demand);
        }
        // An entry with settings of its own joins a restrictive allowlist.
        for entry in self.policy.entries.iter().filter(|entry| is_restricted && !allow.contains(entry.key)) {
            if is_material(entry.value)
                && !is_session_catalog_opt_out(entry)
                && !is_ruled_out(&edits, entry.key)
                && self.is_known(entry.key)
            {
                edits.allowed.push(entry.key);
            }
        }
        edits
    }

    fn is_known(&self, id: &str) -> bool {
        self.catalog.with_id(id).is_some()
            || known_channel(id).is_some()
            || OFFICIAL.iter().any(|official| official.id == text::fold(id))
    }
}

impl<'a> Edits<'a> {
    /// The gateway auto-enables twice: first with channels from the environment, then without. The first pass leaves
    /// its switches behind, but not its additions to the allowlist.
    pub fn after(mut self, first: Self) -> Self {
        if !first.met.is_empty() || !first.allowed.is_empty() {
            first.entries.into_iter().for_each(|(id, enabled)| _ = self.entries.entry(id).or_insert(enabled));
            self.channels.extend(first.channels);
        }
        self
    }
}
