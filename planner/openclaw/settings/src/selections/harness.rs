//! The agent runtimes that the config asks for: those it names, and Codex for OpenAI models that it can run.

use plugplan_openclaw_reader::agents::Agents;
use plugplan_openclaw_release::{OpenAiAccess, Release};
use plugplan_text::json::Lenient;
use plugplan_text::text;
use serde_json::Value;
use url::Url;

use super::choice::{Choice, ModelRef, keyed, member_named, selected, split_profile};
use crate::process::GatewayProcess;

const OPENAI: &str = "openai";
const RESPONSES: &str = "openai-responses";
const COMPLETIONS: &str = "openai-completions";
const CHATGPT: &str = "openai-chatgpt-responses";

pub(super) fn runtimes<'a>(
    config: &'a Value,
    agents: &Agents<'a>,
    process: &GatewayProcess,
    release: &Release,
) -> Vec<Choice<'a>> {
    let providers = &config["models"]["providers"];
    let of_providers =
        providers.members().flat_map(|(_, provider)| [provider].into_iter().chain(provider["models"].items()));
    let of_models = agents.scopes().flat_map(|scope| scope["models"].members()).map(|(_, model)| model);
    let named = (of_providers.map(|holder| &holder["agentRuntime"]["id"])).chain(
        of_models.flat_map(|model| [&model["agentRuntime"]["id"]].into_iter().chain(model["pickerRuntimes"].items())),
    );
    let plugin_runtime = |choice: Choice<'a>| match &*choice.id {
        "auto" | "default" | "openclaw" | "pi" => None,
        "codex-app-server" => Some(Choice { id: "codex".into(), ..choice }),
        _ => Some(choice),
    };
    let mut found: Vec<_> = named.filter_map(Choice::of).filter_map(plugin_runtime).collect();

    for (at, scope) in agents.scopes().enumerate() {
        let runs_on_codex = |model: &ModelRef<'_>, may_name_profile: bool| {
            if model.parts().is_none_or(|(provider, _)| provider != OPENAI) {
                return false;
            }
            // The defaults come first, and take the runtime policy of the default agent.
            let (policy_agent, agent) = match at {
                0 => (agents.default_agent().map_or(&Value::Null, |agent| agent.settings), &Value::Null),
                _ => (scope, scope),
            };
            let provider = providers.get(OPENAI).or_else(|| member_named(providers, OPENAI)).unwrap_or(&Value::Null);
            let route = Route { config, defaults: agents.defaults, agent, provider, process, release };
            route.leaves_runtime_open(*model, may_name_profile, policy_agent) && route.suits_codex(*model)
        };
        let selector = scope.get("model").filter(|model| !model.is_null()).unwrap_or(&agents.defaults["model"]);
        let on_codex = (selected(selector).find(|model| runs_on_codex(model, true)))
            .or_else(|| keyed(&scope["models"]).find(|model| runs_on_codex(model, false)));
        found.extend(on_codex.map(|model| Choice { id: "codex".into(), at: model.at }));
    }
    found
}

/// The settings that decide how one agent reaches OpenAI.
struct Route<'a> {
    config: &'a Value,
    defaults: &'a Value,
    agent: &'a Value,
    provider: &'a Value,
    process: &'a GatewayProcess,
    release: &'a Release,
}

#[derive(PartialEq, Eq, Clone, Copy)]
enum Endpoint {
    Unset,
    Platform,
    ChatGpt,
    /// Someone else's server, or a URL that OpenClaw refuses.
    Other,
}

fn endpoint(url: Option<&str>) -> Endpoint {
    let Some(url) = url else { return Endpoint::Unset };
    let is_plain = |url: &Url| {
        let no_extras = [url.query(), url.fragment(), url.password(), Some(url.username())]
            .iter()
            .flatten()
            .all(|part| part.is_empty());
        url.scheme() == "https" && url.port().is_none() && no_extras
    };
    let Some(url) = Url::parse(url).ok().filter(is_plain) else { return Endpoint::Other };
    let path = url.path().strip_suffix('/').unwrap_or(url.path());
    match (url.host_str().map(|host| host.trim_end_matches('.')), path.strip_prefix("/backend-api")) {
        (Some("api.openai.com"), _) if matches!(path, "" | "/v1") => Endpoint::Platform,
        (Some("chatgpt.com"), Some("" | "/v1" | "/codex" | "/codex/v1" | "/codex/responses")) => Endpoint::ChatGpt,
        _ => Endpoint::Other,
    }
}

fn without_provider(id: &str) -> &str {
    id.split_once('/').filter(|(provider, _)| text::fold(provider) == OPENAI).map_or(id, |(_, model)| text::trim(model))
}

fn canonical(id: &str) -> &str {
    if without_provider(id).eq_ignore_ascii_case("gpt-5.4-codex") { "gpt-5.4" } else { id }
}

fn is_filled(value: &Value) -> bool {
    value.members().next().is_some()
}

impl Route<'_> {
    fn configured_model(&self, is_it: impl Fn(&str) -> bool) -> &Value {
        self.provider["models"]
            .items()
            .iter()
            .find(|model| model["id"].text().is_some_and(&is_it))
            .unwrap_or(&Value::Null)
    }

    /// Whether the most specific `agentRuntime` for the model is absent or `auto`.
    fn leaves_runtime_open(&self, model: ModelRef<'_>, may_name_profile: bool, agent: &Value) -> bool {
        let id = without_provider(if may_name_profile { split_profile(model.text).0 } else { model.text });
        let runtime = |holder: &Value| holder["agentRuntime"]["id"].text().map(|id| text::fold(id).into_owned());
        let in_maps = |wanted: &str| {
            let mut entries = [agent, self.defaults].into_iter().flat_map(|scope| scope["models"].members());
            entries.find_map(|(key, entry)| runtime(entry).filter(|_| without_provider(text::trim(key)) == wanted))
        };
        let chosen = in_maps(id)
            .or_else(|| runtime(self.configured_model(|known| without_provider(known) == id)))
            .or_else(|| in_maps("*"))
            .or_else(|| runtime(self.provider));
        matches!(chosen.as_deref(), None | Some("auto" | "default"))
    }

    /// Codex can stand in only for an official endpoint that is used with no custom request settings.
    fn suits_codex(&self, model: ModelRef<'_>) -> bool {
        if !self.release.quirks.checks_codex_route {
            return matches!(endpoint(self.provider["baseUrl"].text()), Endpoint::Unset | Endpoint::Platform);
        }
        let full_id = model.parts().map_or("", |(_, id)| id);
        let (id, profile) = split_profile(full_id);
        let configured = self.configured_model(|known| canonical(known) == canonical(id));
        if self.customizes_requests(configured) || self.has_request_parameters(full_id) {
            return false;
        }
        let (own_api, own_url) = (configured["api"].text(), configured["baseUrl"].text());
        let api = own_api.or(self.provider["api"].text());
        let (provider_url, variable_url) = (self.provider["baseUrl"].text(), self.process.variable("OPENAI_BASE_URL"));
        let url = own_url.or(provider_url).or(variable_url);
        // An `api` overrides an official URL from a less specific level.
        let is_inherited = own_url.is_none() && (own_api.is_some() || (api.is_some() && provider_url.is_none()));
        let endpoint = match endpoint(url) {
            Endpoint::Platform | Endpoint::ChatGpt if is_inherited => Endpoint::Unset,
            other => other,
        };
        let access = self.release.openai_access(&text::fold(canonical(id)));
        match (endpoint, api) {
            (Endpoint::Unset, None) => true,
            (Endpoint::ChatGpt, None) | (Endpoint::ChatGpt | Endpoint::Unset, Some(CHATGPT)) => {
                access != Some(OpenAiAccess::ApiKey)
            }
            (Endpoint::Platform, None) | (Endpoint::Platform | Endpoint::Unset, Some(RESPONSES)) => {
                access != Some(OpenAiAccess::Subscription)
            }
            (Endpoint::Platform | Endpoint::Unset, Some(COMPLETIONS)) => {
                let login = profile.and_then(|profile| self.config["auth"]["profiles"][profile]["mode"].as_str());
                access == Some(OpenAiAccess::Either) && matches!(login, Some("oauth" | "token"))
            }
            _ => false,
        }
    }

    fn customizes_requests(&self, model: &Value) -> bool {
        const EFFORTS: [&str; 7] = ["minimal", "low", "medium", "high", "xhigh", "max", "ultra"];
        let is_usual = |(key, value): (&str, &Value)| match key {
            "supportsReasoningEffort" => value == true,
            "supportedReasoningEfforts" => {
                !value.items().is_empty()
                    && value.items().iter().all(|effort| EFFORTS.iter().any(|known| effort == known))
            }
            _ => false,
        };
        let provider = self.provider;
        [&provider["headers"], &provider["request"], &provider["params"], &model["headers"], &model["params"]]
            .into_iter()
            .any(is_filled)
            || provider["localService"].is_object()
            || provider["authHeader"].is_boolean()
            || provider["timeoutSeconds"].is_number()
            || !model["compat"].members().all(is_usual)
    }

    fn has_request_parameters(&self, id: &str) -> bool {
        let key = format!("{OPENAI}/{}", without_provider(id));
        let mut of_model =
            [self.defaults, self.agent].into_iter().flat_map(|scope| scope["models"][&key]["params"].members());
        is_filled(&self.defaults["params"]) || is_filled(&self.agent["params"]) || !of_model.all(is_runtime_parameter)
    }
}

/// Thinking and fast mode steer the agent runtime, and do not reach the request as they are.
fn is_runtime_parameter((key, value): (&str, &Value)) -> bool {
    const THINKING: &str = "adaptive auto max ultra xhigh extrahigh off none disabled on enable enabled min minimal low \
        thinkhard mid med medium thinkharder harder high ultrathink thinkhardest highest think";
    const FAST: &str = "off false no 0 disable disabled normal on true yes 1 enable enabled fast auto automatic";
    let is_among = |words: &str| {
        value
            .text()
            .is_some_and(|word| words.split(' ').any(|known| known == text::fold(word).replace([' ', '_', '-'], "")))
    };
    match key {
        "thinking" => value == false || is_among(THINKING),
        "fastMode" | "fast_mode" => value.is_boolean() || is_among(FAST),
        "fastAutoOnSeconds" | "fastSeconds" | "fast_auto_on_seconds" | "fast_seconds" => value.as_u64() > Some(0),
        _ => false,
    }
}
