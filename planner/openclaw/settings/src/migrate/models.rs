//! Migrations of models and their providers.

use plugplan_openclaw_release::tables::Rows;
use plugplan_text::json::{Lenient, pointer_below};
use plugplan_text::{regex, text};
use serde_json::{Value, json};

use super::rewrite::Rewrite;
use crate::selections::choice::split_profile;
use crate::validate::{Fault, Problem, is_model_policy_entry};

const PROVIDERS: &str = "/models/providers";

/// What a provider sets for all of its models, so that two providers which set it cannot become one.
const PROVIDER_WIDE_KEYS: [&str; 9] = [
    "apiKey",
    "auth",
    "authHeader",
    "headers",
    "injectNumCtxForOpenAICompat",
    "localService",
    "region",
    "request",
    "timeoutSeconds",
];

/// A value or a key that names a renamed model.
struct Mention {
    pointer: String,
    /// For a key, its pointer under the new name.
    new_pointer: Option<String>,
    new_name: String,
}

/// The name under which the tables list the family of an old Claude model (`upgradeOldClaudeToken`).
fn old_claude_family(model: &str) -> Option<&'static str> {
    let opus = regex!(r"^claude-opus-4($|[-.][015]($|[-.:@])|-20\d{6})|^claude-3.*opus|^opus-(3|4(\.[15])?)$");
    let sonnet = regex!(concat!(
        r"^claude-sonnet-4($|[-.][015]($|[-.:@])|-20\d{6})|^claude-3.*(sonnet|haiku)",
        r"|^sonnet-(3(\.[57])?|4(\.[015])?)$|^haiku-3(\.5)?$"
    ));
    [(opus, "claude-opus-4"), (sonnet, "claude-sonnet-4")]
        .into_iter()
        .find(|(old, _)| old.is_match(model))
        .map(|(_, name)| name)
}

/// `canonicalizeKnownModelRef`.
fn renamed_model(written: &str, renamed: &'static Rows) -> Option<String> {
    let (name, profile) = split_profile(text::trim(written));
    let name = text::fold(name);
    let ((provider, _), (path, last)) = (name.split_once('/')?, name.rsplit_once('/')?);
    let by_family = || {
        let new_name = renamed.first(&format!("{provider}/{}", old_claude_family(last)?))?;
        Some(format!("{path}/{}", new_name.rsplit_once('/')?.1))
    };
    let new_name = renamed.first(&name).map(str::to_owned).or_else(by_family)?;
    Some(profile.map_or_else(|| new_name.clone(), |profile| format!("{new_name}@{profile}")))
}

fn find_mentions(value: &Value, pointer: &str, renamed: &'static Rows, found: &mut Vec<Mention>) {
    let new_name = |name: &str| renamed_model(name, renamed);
    if let Some(new_name) = value.as_str().and_then(new_name) {
        found.push(Mention { pointer: pointer.to_owned(), new_pointer: None, new_name });
    }
    for (at, item) in value.items().iter().enumerate() {
        find_mentions(item, &format!("{pointer}/{at}"), renamed, found);
    }
    for (key, member) in value.members() {
        let below = pointer_below(pointer, &[key]);
        find_mentions(member, &below, renamed, found);
        if let Some(new_name) = new_name(key).filter(|_| pointer.ends_with("/models")) {
            found.push(Mention { pointer: below, new_pointer: Some(pointer_below(pointer, &[&new_name])), new_name });
        }
    }
}

impl Rewrite<'_> {
    /// `rewriteKnownModelRefs`.
    pub(super) fn rename_models(&mut self) {
        let mut mentions = Vec::new();
        find_mentions(&self.config.value, "", &self.tables.renamed_models, &mut mentions);
        for Mention { pointer, new_pointer, new_name } in mentions {
            let Some(to) = new_pointer else {
                self.replace(&pointer, new_name.into());
                continue;
            };
            let settings = self.take(&pointer).unwrap_or_default();
            self.report(&pointer, Some(&to));
            self.merge(&pointer, &to, settings);
        }
    }

    pub(super) fn pin_implicit_model(&mut self) {
        const MODEL: &str = "/agents/defaults/model";
        let (config, usual) = (&self.config.value, self.tables.default_model.as_str());
        let chosen = [self.get(MODEL), &self.get(MODEL)["primary"], &config["defaultModel"]];
        if config["meta"]["migrations"]["utilityModelSeparation"] == true
            || chosen.iter().any(|model| model.text().is_some())
        {
            return;
        }
        let mut listed = Vec::new();
        for (id, provider) in self.get(PROVIDERS).members() {
            let models = provider["models"].items().iter().filter_map(|model| model["id"].text());
            listed.extend(models.map(|model| format!("{}/{model}", text::fold(id))));
        }
        let (model, cause) = match listed.first() {
            Some(first) if !listed.iter().any(|model| model == usual) => (first.as_str(), PROVIDERS),
            Some(_) => (usual, PROVIDERS),
            None if self.get("/agents/defaults/utilityModel").text().is_some() => {
                (usual, "/agents/defaults/utilityModel")
            }
            None => return,
        };
        let has_room = config["agents"].get("defaults").is_none_or(Value::is_object)
            && config.pointer(MODEL).is_none_or(|model| model.is_object() || model.is_string());
        if has_room {
            let primary = format!("{MODEL}/primary");
            self.set(&primary, model.into(), cause);
            self.report(cause, Some(&primary));
            self.mark_as_done("utilityModelSeparation", cause);
        }
    }

    /// Returns the fault for which the gateway gives up every migration: a key that cannot stand in that list.
    pub(super) fn copy_model_allowlist(&mut self) -> Option<Fault> {
        const MODELS: &str = "/agents/defaults/models";
        const ALLOW: &str = "/agents/defaults/modelPolicy/allow";
        let models = self.get(MODELS);
        if !models.is_object() || self.has(ALLOW) || self.get("/meta/migrations/modelPolicyAllowlist") == true {
            return None;
        }
        let keys: Vec<_> = models.members().map(|(key, _)| key).filter(|key| !text::trim(key).is_empty()).collect();
        if !keys.is_empty() && !self.get("/agents/defaults/modelPolicy").is_object() {
            if let Some(bare) = keys.iter().find(|key| !is_model_policy_entry(key, &[models])) {
                let rule = "needs its provider, as in provider/model, before the config's old keys can be migrated";
                return Some(Fault { pointer: pointer_below(MODELS, &[bare]), problem: Problem::Conflict(rule) });
            }
            self.set(ALLOW, json!(keys), MODELS);
            self.report(MODELS, Some(ALLOW));
        }
        self.mark_as_done("modelPolicyAllowlist", MODELS);
        None
    }

    /// This fixes a `meta` of the wrong type too, unless JavaScript would spread that into keys.
    fn mark_as_done(&mut self, migration: &str, cause: &str) {
        let spreads = |value: &Value| !value.items().is_empty() || value.as_str().is_some_and(|text| !text.is_empty());
        if !spreads(self.get("/meta")) && !spreads(self.get("/meta/migrations")) {
            self.set(&format!("/meta/migrations/{migration}"), true.into(), cause);
        }
    }

    pub(super) fn drop_context_budgets(&mut self) {
        for provider in self.objects_in(PROVIDERS) {
            for key in ["contextTokens", "contextWindow"] {
                let from = format!("{provider}/{key}");
                let Some(limit) = self.take(&from) else { continue };
                let models = format!("{provider}/models");
                for (model, _) in self.listed(&models).into_iter().filter(|(_, model)| model.is_object()) {
                    self.merge(&from, &format!("{model}/{key}"), limit.clone());
                }
                self.report(&from, self.has(&format!("{models}/0")).then_some(&models));
            }
        }
        for scope in self.agent_scopes() {
            self.drop_key(&format!("{scope}/contextTokens"));
        }
    }

    /// The key itself goes with the table of old keys.
    pub(super) fn move_agent_runtimes(&mut self) {
        for scope in self.agent_scopes() {
            let settings = self.get(&scope);
            let runtime = text::fold(settings["agentRuntime"]["id"].as_str().unwrap_or_default()).into_owned();
            let provider = match runtime.as_str() {
                "claude-cli" => "anthropic",
                "google-gemini-cli" => "google",
                _ => continue,
            };
            let model = &settings["model"];
            let names = model.text().or(model["primary"].text()).into_iter().chain(model["fallbacks"].texts());
            let of_provider =
                names.filter(|name| name.split_once('/').is_some_and(|(id, _)| text::fold(id) == provider));
            let targets: Vec<_> =
                of_provider.map(|name| pointer_below(&scope, &["models", name, "agentRuntime", "id"])).collect();
            for to in targets {
                if self.get(&to).text().is_none_or(|id| text::fold(id) == "auto") {
                    self.put(&format!("{scope}/agentRuntime/id"), &to, runtime.as_str().into());
                }
            }
        }
    }

    pub(super) fn merge_codex_providers(&mut self) {
        for old_id in ["codex", "openai-codex"] {
            let Some(from) = self.provider(old_id).filter(|_| !self.has_model_wildcard(old_id)) else { continue };
            let (mut models, to) = (self.listed(&format!("{from}/models")), self.provider("openai"));
            // The models of `codex` keep their runtime.
            let runtime =
                self.get(&from)["agentRuntime"]["id"].text().filter(|id| *id != "auto").unwrap_or("codex").to_owned();
            for (_, model) in models.iter_mut().filter(|(_, model)| old_id == "codex" && model.is_object()) {
                if model["agentRuntime"]["id"].text().is_none_or(|id| id == "auto") {
                    model["agentRuntime"] = json!({"id": runtime});
                }
            }
            match to {
                Some(to) => self.join_provider(&from, &to, models),
                None => {
                    let (provider, to) = (self.take(&from).unwrap_or_default(), format!("{PROVIDERS}/openai"));
                    self.report(&from, Some(&to));
                    self.put(&from, &to, provider);
                    if !models.is_empty() {
                        self.relist(&format!("{to}/models"), models, &from);
                    }
                }
            }
        }
    }

    fn provider(&self, id: &str) -> Option<String> {
        let (key, _) =
            self.get(PROVIDERS).members().find(|(key, provider)| text::fold(key) == id && provider.is_object())?;
        Some(pointer_below(PROVIDERS, &[key]))
    }

    /// As `openai/*`, such an entry would allow more than it did.
    fn has_model_wildcard(&self, provider: &str) -> bool {
        let allows_all = |entry: &str| text::fold(entry).strip_suffix("/*") == Some(provider);
        self.agent_scopes().iter().any(|scope| self.get(scope)["modelPolicy"]["allow"].texts().any(allows_all))
    }

    /// Adds a provider's models to another's, unless that would change how a model of either is reached.
    fn join_provider(&mut self, from: &str, to: &str, mut models: Vec<(String, Value)>) {
        let (old, new) = (self.get(from), self.get(to));
        let sets_any = |provider: &Value, keys: &[&str]| keys.iter().any(|key| provider.get(key).is_some());
        let is_unsafe = sets_any(old, &PROVIDER_WIDE_KEYS)
            || sets_any(new, &PROVIDER_WIDE_KEYS)
            || sets_any(new, &["maxTokens", "params", "agentRuntime"]);
        let collides =
            models.iter().any(|(_, model)| new["models"].items().iter().any(|known| known["id"] == model["id"]));
        if collides || (is_unsafe && !models.is_empty()) {
            return;
        }
        for model in models.iter_mut().filter_map(|(_, model)| model.as_object_mut()) {
            for key in ["baseUrl", "api", "agentRuntime"].into_iter().filter(|key| old.get(key).is_some()) {
                model.entry(key).or_insert_with(|| old[key].clone());
            }
        }
        let list = format!("{to}/models");
        if !models.is_empty() {
            self.relist(&list, [self.listed(&list), models].concat(), from);
        }
        self.take(from);
        self.report(from, Some(to));
    }

    pub(super) fn join_media_models(&mut self) {
        const SHARED: &str = "/tools/media/models";
        let mut models = Vec::new();
        for kind in ["image", "audio", "video"] {
            let list = format!("/tools/media/{kind}/models");
            for (from, mut model) in self.listed(&list) {
                let is_for_kind = model["capabilities"].as_array().is_none_or(|kinds| kinds.contains(&kind.into()));
                if model.is_object() && is_for_kind {
                    model["capabilities"] = json!([kind]);
                    models.push((from, model));
                }
            }
            if self.take(&list).is_some() {
                self.report(&list, Some(SHARED));
                self.prune(&format!("/tools/media/{kind}"));
            }
        }
        if let Some((first, _)) = models.first().cloned() {
            self.relist(SHARED, [models, self.listed(SHARED)].concat(), &first);
        }
    }
}

#[cfg(test)]
mod tests {
    use plugplan_openclaw_release::Release;

    use super::*;

    #[test]
    fn an_old_model_keeps_its_route_and_profile() {
        let renamed = |name| renamed_model(name, &Release::reference().tables.renamed_models);
        assert_eq!(renamed("github-copilot/gpt-4.1@work").as_deref(), Some("github-copilot/gpt-5.5@work"));
        assert_eq!(renamed("anthropic/claude-3-5-haiku-latest").as_deref(), Some("anthropic/claude-sonnet-4-6"));
        assert_eq!(
            renamed("vercel-ai-gateway/anthropic/claude-opus-4.5").as_deref(),
            Some("vercel-ai-gateway/anthropic/claude-opus-4-6")
        );
        assert_eq!(["anthropic/claude-opus-4-6", "acme/claude-opus-4", "gpt-4.1"].map(renamed), [None, None, None]);
    }
}
