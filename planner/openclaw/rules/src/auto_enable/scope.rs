//! The plugins that an older gateway's auto-enable sees at startup (`resolveConfigValidationMetadataPluginIds`).
//!
//! It loads only the manifests of plugins that the config's ids, channels and models lead to. Speech providers, and the
//! runtime that a model merely defaults to, lead to none, so those plugins stay as the config has them.

use plugplan_openclaw_reader::{Plugin, PluginNo};
use plugplan_openclaw_release::Field;
use plugplan_openclaw_settings::policy::NamedPlugin;
use plugplan_text::json::Lenient;
use plugplan_text::text;

use super::demands::AutoEnable;
use crate::enablement::{OffBecause, as_written};
use crate::models::ModelOwners;

/// The lists by which a provider's name leads to a plugin (`buildLookupMaps`).
const PROVIDER_FIELDS: &[Field] = &[
    Field::Providers,
    Field::ProviderAliases,
    Field::IdAliases,
    Field::AutoEnableProviders,
    Field::ExternalAuthProviders,
    Field::EmbeddingProviders,
    Field::SpeechProviders,
    Field::RealtimeTranscriptionProviders,
    Field::RealtimeVoiceProviders,
    Field::MediaUnderstandingProviders,
    Field::ImageGenerationProviders,
    Field::VideoGenerationProviders,
    Field::MusicGenerationProviders,
    Field::WebSearchProviders,
    Field::WebFetchProviders,
];

impl AutoEnable<'_, '_> {
    /// `None` where it sees all plugins: it gives up on narrowing as soon as a name leads to none.
    pub(crate) fn startup_scope(&self) -> Option<Vec<PluginNo>> {
        let block = self.policy.block;
        let is_narrowed = self.catalog.release().quirks.narrows_startup_manifests
            && block["bundledDiscovery"] != "compat"
            && block["load"]["paths"].texts().next().is_none();
        is_narrowed.then(|| self.plugins_led_to())?
    }

    /// Whether the start narrows its index of plugins too, for which each name must be a plugin's own id
    /// (`resolveGatewayStartupMetadataPluginIds`).
    pub(crate) fn narrows_index(&self) -> bool {
        let Self { catalog, policy, channels, selections, .. } = self;
        let is_id = |name: &str| catalog.with_folded_id(&text::fold(name)).is_some();
        let is_off = |id: &str| {
            policy.block["deny"].texts().any(|denied| denied.eq_ignore_ascii_case(id))
                || policy.block["entries"][id]["enabled"] == false
        };
        let mut ids = policy.block["allow"].texts().chain(policy.entries.iter().map(|entry| entry.key));
        let lists = [&selections.providers, &selections.speech, &selections.embeddings];
        let chosen = lists.into_iter().flatten().chain(&selections.web_search).chain(&selections.web_fetch);
        let mut model_owners = ModelOwners::new(catalog);
        policy.block["bundledDiscovery"] != "compat"
            && ids.all(|id| is_off(id) || NamedPlugin::of(id, catalog).at_startup.is_some())
            && channels.blocks.iter().all(|block| !block.written.is_requested() || is_id(block.key))
            && chosen.into_iter().all(|choice| is_id(&choice.id))
            && selections.models.iter().all(|model| match model.provider() {
                Some(provider) => is_id(&provider.id),
                None => model_owners.of(*model).is_some(),
            })
    }

    /// The plugins that the config's names lead to. `None` if one leads to none.
    fn plugins_led_to(&self) -> Option<Vec<PluginNo>> {
        let Self { catalog, policy, channels, selections, .. } = self;
        let slots = [policy.memory_slot.written.text().and(policy.memory_slot.id), policy.context_engine()];
        let ids = policy.block["allow"]
            .texts()
            .chain(policy.block["deny"].texts())
            .chain(policy.entries.iter().map(|it| it.key));
        let named = ids.chain(slots.into_iter().flatten()).map(|id| NamedPlugin::of(id, catalog).at_startup);
        let mut scope: Vec<_> = named.collect::<Option<_>>()?;

        let mut add_owners = |fields: &[Field], name: &str| {
            let count_before = scope.len();
            scope.extend(fields.iter().flat_map(|field| catalog.declaring(*field, name)).map(Plugin::number));
            let lists_its_models = |plugin: &Plugin<'_>| {
                plugin.manifest().models.as_deref().is_some_and(|it| it.providers.iter().any(|known| known.id == name))
            };
            let backends = catalog.declaring(Field::CliBackends, name).filter(lists_its_models);
            scope.extend(backends.chain(catalog.with_folded_id(name)).map(Plugin::number));
            (scope.len() > count_before).then_some(())
        };
        for channel in &channels.blocks {
            add_owners(&[Field::Channels], &text::fold(channel.key))?;
        }
        let of_models = selections.models.iter().filter_map(|model| model.provider());
        let others = selections.providers.iter().chain(&selections.web_search).chain(&selections.web_fetch);
        for provider in of_models.chain(others.cloned()) {
            add_owners(PROVIDER_FIELDS, &provider.id)?;
        }
        for runtime in selections.harnesses.iter().filter(|it| it.at.text().is_some_and(|name| !name.contains('/'))) {
            let could_start = |owner: &Plugin<'_>| {
                as_written(policy, *owner).off_because().is_none_or(|because| because == OffBecause::BundledDefault)
            };
            let owners = catalog.declaring(Field::OnAgentHarnesses, &runtime.id);
            scope.extend(owners.filter(could_start).map(Plugin::number));
        }
        let mut model_owners = ModelOwners::new(catalog);
        for model in selections.models.iter().filter(|model| !model.text.contains('/')) {
            let has_prefix =
                |it: &Plugin<'_>| it.values(Field::ModelPrefixes).any(|prefix| model.text.starts_with(prefix));
            let owners = Vec::from_iter(catalog.plugins().filter(has_prefix).chain(model_owners.of(*model)));
            if owners.is_empty() {
                return None;
            }
            scope.extend(owners.into_iter().map(Plugin::number));
        }
        Some(scope)
    }
}
