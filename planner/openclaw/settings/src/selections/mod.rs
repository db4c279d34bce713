//! What the config selects outside the `plugins` block: models, voices, search and so on.

pub mod choice;
mod harness;
pub mod primary;
pub mod speech;

use choice::{Choice, ModelRef, keyed, member_named, selected};
use plugplan_openclaw_reader::agents::Agents;
use plugplan_openclaw_release::Release;
use plugplan_text::json::Lenient;
use plugplan_text::text;
use serde_json::Value;

use super::policy::Policy;
use super::process::GatewayProcess;

pub struct Selections<'a> {
    /// Every model that the config mentions.
    pub models: Vec<ModelRef<'a>>,
    /// Those that agents chat with.
    pub chat_models: Vec<ModelRef<'a>>,
    /// The keys of `models.providers`, and the providers of `auth.profiles`.
    pub providers: Vec<Choice<'a>>,
    pub harnesses: Vec<Choice<'a>>,
    /// `acpx`, where the `acp` block asks for it.
    pub acp_backend: Option<Choice<'a>>,
    pub speech: Vec<Choice<'a>>,
    pub realtime_voice: Option<Choice<'a>>,
    pub web_search: Option<Choice<'a>>,
    pub web_fetch: Option<Choice<'a>>,
    pub embeddings: Vec<Choice<'a>>,
    /// In the letter case of the config.
    pub decisions: Vec<Choice<'a>>,
    pub workers: Vec<Choice<'a>>,
    pub storage: Vec<Choice<'a>>,
    pub agents: Agents<'a>,
}

impl<'a> Selections<'a> {
    pub fn read(config: &'a Value, policy: &Policy<'a>, process: &GatewayProcess, release: &Release) -> Self {
        let agents = Agents::of(config);
        let (tools, providers) = (&config["tools"], &config["models"]["providers"]);
        let web = &tools["web"];
        let in_profiles =
            config["auth"]["profiles"].members().filter_map(|(_, profile)| Choice::of(&profile["provider"]));
        let providers_of = |map: &'a Value| map.members().filter_map(|(_, item)| Choice::of(&item["provider"]));
        let storage = if release.quirks.has_storage_providers { &config["storage"]["locations"] } else { &Value::Null };
        let (models, chat_models) = mentioned_models(config, &agents, release);
        Self {
            providers: providers
                .members()
                .map(|(key, at)| Choice { id: text::fold(key), at })
                .chain(in_profiles)
                .collect(),
            harnesses: harness::runtimes(config, &agents, process, release),
            acp_backend: acp_backend(&config["acp"]),
            speech: speech::providers(config, &agents, policy),
            realtime_voice: speech::talk_provider(&config["talk"]["realtime"]),
            web_search: Choice::of(&web["search"]["provider"]).filter(|_| web["search"]["enabled"] != false),
            web_fetch: Choice::of(&web["fetch"]["provider"]),
            embeddings: if policy.memory_slot.id.is_some() { embedding_providers(config, &agents) } else { Vec::new() },
            decisions: decision_models(&agents).filter_map(decision_provider).collect(),
            workers: providers_of(&config["cloudWorkers"]["profiles"]).collect(),
            storage: providers_of(storage).filter(|choice| choice.id != "filesystem").collect(),
            models,
            chat_models,
            agents,
        }
    }

    /// The items of `allow` and `alsoAllow` in the global tool policy and in each agent's.
    pub fn granted_tools(&self, config: &'a Value) -> impl Iterator<Item = &'a Value> {
        let scopes = [config].into_iter().chain(self.agents.all.iter().map(|agent| agent.settings));
        scopes.flat_map(|scope| ["allow", "alsoAllow"].map(|list| scope["tools"][list].items())).flatten()
    }
}

fn acp_backend(acp: &Value) -> Option<Choice<'_>> {
    let is_asked_for = match acp["backend"].text() {
        Some(backend) => text::fold(backend) == "acpx",
        None => acp["enabled"] == true || acp["dispatch"]["enabled"] == true,
    };
    is_asked_for.then(|| Choice { id: "acpx".into(), at: acp })
}

pub fn decision_models<'a>(agents: &Agents<'a>) -> impl Iterator<Item = ModelRef<'a>> {
    agents.scopes().map(|scope| &scope["decisionModel"]).filter_map(|at| Some(ModelRef { text: at.text()?, at }))
}

fn decision_provider(model: ModelRef<'_>) -> Option<Choice<'_>> {
    model.parts()?;
    Some(Choice { id: text::trim(model.text.split('/').next()?).into(), at: model.at })
}

/// All models, and the chat models among them.
fn mentioned_models<'a>(
    config: &'a Value,
    agents: &Agents<'a>,
    release: &Release,
) -> (Vec<ModelRef<'a>>, Vec<ModelRef<'a>>) {
    let (mut chat, mut others) = (Vec::new(), Vec::new());
    let mut add = |selector: &'a Value| others.extend(selected(selector));
    for (at, scope) in agents.scopes().enumerate() {
        for (key, value) in scope.members() {
            match key {
                "model" => chat.extend(selected(value)),
                "utilityModel" if release.quirks.starts_for_utility_model => chat.extend(selected(value)),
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
fn embedding_providers<'a>(config: &'a Value, agents: &Agents<'a>) -> Vec<Choice<'a>> {
    const COMPATIBLE: &str = "openai-compatible";
    let shared = &config["memory"]["search"];
    let mut found = Vec::new();
    for own in [&Value::Null].into_iter().chain(agents.all.iter().map(|agent| &agent.settings["memory"]["search"])) {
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
