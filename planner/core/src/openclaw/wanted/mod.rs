//! What the config asks for outside the `plugins` block: models, voices, search and so on.

mod harness;
pub(super) mod models;
pub(super) mod speech;

use std::borrow::Cow;

use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::agents::Roster;
use plugplan_registry::text;
use serde_json::Value;

use super::evaluation::Context;
use super::policy::Policy;

/// An id that the config names.
#[derive(Clone)]
pub(super) struct Choice<'a> {
    /// In lower case, unless the field says otherwise.
    pub id: Cow<'a, str>,
    /// The config value that names it.
    pub at: &'a Value,
}

impl<'a> Choice<'a> {
    fn of(at: &'a Value) -> Option<Self> {
        Some(Self { id: text::fold(at.text()?), at })
    }
}

/// A reference to a model, such as `openai/gpt-5.5`.
#[derive(Clone, Copy)]
pub(super) struct ModelRef<'a> {
    pub text: &'a str,
    pub at: &'a Value,
}

impl<'a> ModelRef<'a> {
    /// The provider in lower case, and the model.
    pub fn parts(self) -> Option<(Cow<'a, str>, &'a str)> {
        let (provider, model) = self.text.split_once('/')?;
        let (provider, model) = (text::fold(provider), text::trim(model));
        (!provider.is_empty() && !model.is_empty()).then_some((provider, model))
    }

    /// Whatever stands before the slash.
    pub fn provider(self) -> Option<Choice<'a>> {
        let (provider, _) = self.text.split_once('/').filter(|(provider, _)| !provider.is_empty())?;
        Some(Choice { id: text::fold(provider), at: self.at })
    }
}

/// The models of a selector: a string, or `primary` and `fallbacks`.
pub(super) fn selected(selector: &Value) -> impl Iterator<Item = ModelRef<'_>> {
    let (first, rest) =
        if selector.is_object() { (&selector["primary"], selector["fallbacks"].items()) } else { (selector, &[][..]) };
    [first].into_iter().chain(rest).filter_map(|at| Some(ModelRef { text: at.text()?, at }))
}

/// The models that are the keys of a `models` map.
fn keyed(map: &Value) -> impl Iterator<Item = ModelRef<'_>> {
    map.members().map(|(key, at)| ModelRef { text: text::trim(key), at })
}

/// The member whose key equals `folded` in lower case.
fn member_named<'a>(map: &'a Value, folded: &str) -> Option<&'a Value> {
    map.members().find(|(key, _)| text::fold(key) == folded).map(|(_, value)| value)
}

pub(super) struct Wanted<'a> {
    /// Every model that the config mentions.
    pub models: Vec<ModelRef<'a>>,
    /// Those that agents chat with.
    pub chat_models: Vec<ModelRef<'a>>,
    /// The keys of `models.providers`, and the providers of `auth.profiles`.
    pub providers: Vec<Choice<'a>>,
    pub harnesses: Vec<Choice<'a>>,
    pub speech: Vec<Choice<'a>>,
    pub realtime_voice: Option<Choice<'a>>,
    pub web_search: Option<Choice<'a>>,
    pub web_fetch: Option<Choice<'a>>,
    pub embeddings: Vec<Choice<'a>>,
    /// In the letter case of the config.
    pub decisions: Vec<Choice<'a>>,
    pub workers: Vec<Choice<'a>>,
    pub storage: Vec<Choice<'a>>,
    pub roster: Roster<'a>,
}

impl<'a> Wanted<'a> {
    pub fn read(config: &'a Value, policy: &Policy<'a>, context: &Context) -> Self {
        let roster = Roster::of(config);
        let (tools, providers) = (&config["tools"], &config["models"]["providers"]);
        let web = &tools["web"];
        let in_profiles =
            config["auth"]["profiles"].members().filter_map(|(_, profile)| Choice::of(&profile["provider"]));
        let providers_of = |map: &'a Value| map.members().filter_map(|(_, item)| Choice::of(&item["provider"]));
        let storage = if context.later_rules { &config["storage"]["locations"] } else { &Value::Null };
        let (models, chat_models) = mentioned_models(config, &roster);
        Self {
            providers: providers
                .members()
                .map(|(key, at)| Choice { id: text::fold(key), at })
                .chain(in_profiles)
                .collect(),
            harnesses: harness::runtimes(config, &roster, &context.environment),
            speech: speech::providers(config, &roster, policy),
            realtime_voice: speech::talk_provider(&config["talk"]["realtime"]),
            web_search: Choice::of(&web["search"]["provider"]).filter(|_| web["search"]["enabled"] != false),
            web_fetch: Choice::of(&web["fetch"]["provider"]),
            embeddings: if policy.memory_slot.is_some() { embedding_providers(config, &roster) } else { Vec::new() },
            decisions: decision_models(&roster).filter_map(decision_provider).collect(),
            workers: providers_of(&config["cloudWorkers"]["profiles"]).collect(),
            storage: providers_of(storage).filter(|choice| choice.id != "filesystem").collect(),
            models,
            chat_models,
            roster,
        }
    }
}

/// The settings of the defaults, then of each agent.
fn scopes<'a>(roster: &Roster<'a>) -> impl Iterator<Item = &'a Value> {
    [roster.defaults].into_iter().chain(roster.agents.iter().map(|agent| agent.settings))
}

pub(super) fn decision_models<'a>(roster: &Roster<'a>) -> impl Iterator<Item = ModelRef<'a>> {
    scopes(roster).map(|scope| &scope["decisionModel"]).filter_map(|at| Some(ModelRef { text: at.text()?, at }))
}

fn decision_provider(model: ModelRef<'_>) -> Option<Choice<'_>> {
    model.parts()?;
    Some(Choice { id: text::trim(model.text.split('/').next()?).into(), at: model.at })
}

/// All models, and the chat models among them.
fn mentioned_models<'a>(config: &'a Value, roster: &Roster<'a>) -> (Vec<ModelRef<'a>>, Vec<ModelRef<'a>>) {
    let (mut chat, mut others) = (Vec::new(), Vec::new());
    let mut add = |selector: &'a Value| others.extend(selected(selector));
    for (at, scope) in scopes(roster).enumerate() {
        for (key, value) in scope.members() {
            match key {
                "model" | "utilityModel" => chat.extend(selected(value)),
                "models" => chat.extend(keyed(value)),
                "imageModel" | "voiceModel" | "pdfModel" => add(value),
                "mediaModels" => ["image", "video", "music"].iter().for_each(|kind| add(&value[kind])),
                "heartbeat" | "subagents" => add(&value["model"]),
                "compaction" => [value, &value["memoryFlush"]].iter().for_each(|step| add(&step["model"])),
                "tools" if at > 0 => add(&value["exec"]["reviewer"]["model"]),
                "tts" if at > 0 => add(&value["summaryModel"]),
                _ => {}
            }
        }
    }
    let (tools, hooks, discord) = (&config["tools"], &config["hooks"], &config["channels"]["discord"]);
    add(&tools["exec"]["reviewer"]["model"]);
    ["image", "audio", "video"].iter().for_each(|kind| add(&tools["media"][kind]["preferredModel"]));
    hooks["mappings"].items().iter().chain([&hooks["gmail"]]).for_each(|hook| add(&hook["model"]));
    add(&config["tts"]["summaryModel"]);
    for voice in [discord]
        .into_iter()
        .chain(discord["accounts"].members().map(|(_, account)| account))
        .map(|scope| &scope["voice"])
    {
        add(&voice["model"]);
        add(&voice["tts"]["summaryModel"]);
    }
    ([chat.as_slice(), &others].concat(), chat)
}

/// The providers that memory search names, and those whose API they are configured to speak.
fn embedding_providers<'a>(config: &'a Value, roster: &Roster<'a>) -> Vec<Choice<'a>> {
    const COMPATIBLE: &str = "openai-compatible";
    let shared = &config["memory"]["search"];
    let mut found = Vec::new();
    for own in [&Value::Null].into_iter().chain(roster.agents.iter().map(|agent| &agent.settings["memory"]["search"])) {
        let setting = |key| own.get(key).filter(|value| !value.is_null()).unwrap_or(&shared[key]);
        let [provider, fallback] =
            ["provider", "fallback"].map(|key| Choice::of(setting(key)).filter(|choice| choice.id != "auto"));
        let in_use = provider.as_ref().map_or("openai", |choice| &choice.id);
        if setting("enabled") == false || in_use == "none" {
            continue;
        }
        let fallback = fallback.filter(|choice| choice.id != "none" && choice.id != in_use);
        for choice in provider.into_iter().chain(fallback) {
            let settings = member_named(&config["models"]["providers"], &choice.id).unwrap_or(&Value::Null);
            let api = settings["api"].text().map(text::fold);
            let is_compatible = api.as_deref().map_or(settings["baseUrl"].text().is_some(), |api| {
                matches!(api, "openai-completions" | "openai-responses")
            });
            found.extend(
                api.into_iter()
                    .chain(is_compatible.then_some(COMPATIBLE.into()))
                    .map(|id| Choice { id, at: choice.at }),
            );
            found.push(choice);
        }
    }
    found
}
