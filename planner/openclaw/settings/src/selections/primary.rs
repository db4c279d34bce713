//! The model that an agent starts a conversation with (`resolveDefaultModelForAgent`).

use std::borrow::Cow;

use plugplan_openclaw_release::Release;
use plugplan_text::json::Lenient;
use plugplan_text::text;
use serde_json::Value;

use super::choice::{ModelRef, keyed, split_profile};

/// A provider and one of its models, both in lower case.
pub struct PrimaryModel<'a> {
    pub provider: Cow<'a, str>,
    pub model: Cow<'a, str>,
}

impl<'a> PrimaryModel<'a> {
    /// `agent` and `defaults` are the agent's settings and `agents.defaults`. Fallbacks alone choose nothing.
    pub fn of(config: &'a Value, agent: &'a Value, defaults: &'a Value, release: &Release) -> Self {
        let primary = |scope: &'a Value| scope["model"].text().or(scope["model"]["primary"].text());
        let written = primary(agent).or(primary(defaults)).unwrap_or(release.tables.default_model.as_str());
        let (name, _) = split_profile(written);
        let listed = || [agent, defaults].into_iter().flat_map(|scope| keyed(&scope["models"]));
        let has_alias = |model: &ModelRef<'_>| {
            model.at["alias"]
                .text()
                .is_some_and(|alias| [written, name].iter().any(|it| it.eq_ignore_ascii_case(alias)))
        };
        let name = listed().find(has_alias).map_or(name, |model| model.text);
        if let Some((provider, model)) = name.split_once('/') {
            return Self { provider: text::fold(provider), model: text::fold(model) };
        }

        // A bare name belongs to the one provider that lists it, or else to the default one.
        let in_agents = listed().filter_map(ModelRef::parts);
        let in_providers = config["models"]["providers"].members().flat_map(|(provider, settings)| {
            settings["models"].items().iter().filter_map(move |model| Some((text::fold(provider), model["id"].text()?)))
        });
        let listing = in_agents.chain(in_providers).filter(|(_, model)| model.eq_ignore_ascii_case(name));
        let mut providers = listing.map(|(provider, _)| provider);
        let only = providers.next().filter(|first| providers.all(|other| other == *first));
        let default_provider = release.tables.default_model.as_str().split('/').next().unwrap_or_default();
        Self { provider: only.unwrap_or(default_provider.into()), model: text::fold(name) }
    }
}
