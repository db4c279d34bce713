//! Which plugin owns a model, and whether the gateway needs that plugin to run it.

use plugplan_openclaw_reader::manifest::ArchivedModelCatalog;
use plugplan_openclaw_reader::{Catalog, Plugin};
use plugplan_openclaw_release::Field;
use plugplan_openclaw_settings::pattern::Pattern;
use plugplan_openclaw_settings::selections::choice::{ModelRef, member_named, split_profile};
use plugplan_text::json::Lenient;
use plugplan_text::text;
use url::Url;

use crate::evaluation::Evaluation;

/// The lists by which a plugin owns a provider of chat models.
pub const MODEL_OWNER_FIELDS: &[Field] =
    &[Field::Providers, Field::CliBackends, Field::ProviderAliases, Field::IdAliases];

/// Finds the one plugin that auto-enable takes for the owner of a model.
pub struct ModelOwners<'a> {
    catalog: &'a Catalog,
    /// Compiled on first need: most configs name the provider.
    patterns: Option<Vec<(Plugin<'a>, Pattern)>>,
}

/// The plugins that claim a model.
enum Claimants<'a> {
    None,
    One(Plugin<'a>),
    Several,
}

impl<'a> Claimants<'a> {
    fn of(mut plugins: impl Iterator<Item = Plugin<'a>>) -> Self {
        match plugins.next() {
            None => Self::None,
            Some(first) if plugins.all(|other| other.number == first.number) => Self::One(first),
            Some(_) => Self::Several,
        }
    }

    fn only(self) -> Option<Plugin<'a>> {
        match self {
            Self::One(plugin) => Some(plugin),
            Self::None | Self::Several => None,
        }
    }
}

/// The only one, or else the only one that is not bundled.
fn preferred<'a>(plugins: &[Plugin<'a>]) -> Option<Plugin<'a>> {
    match Claimants::of(plugins.iter().copied()) {
        Claimants::Several => Claimants::of(plugins.iter().copied().filter(|plugin| !plugin.is_bundled())).only(),
        claimants => claimants.only(),
    }
}

impl<'a> ModelOwners<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        Self { catalog, patterns: None }
    }

    pub fn of(&mut self, model: ModelRef<'_>) -> Option<Plugin<'a>> {
        let catalog = self.catalog;
        if model.text.contains('/') {
            let (provider, _) = model.parts()?;
            let through = |[first, second]: [Field; 2]| {
                Claimants::of(catalog.declaring(first, &provider).chain(catalog.declaring(second, &provider)))
            };
            return match through([Field::Providers, Field::ProviderAliases]) {
                Claimants::None => through([Field::CliBackends, Field::SetupCliBackends]).only(),
                claimants => claimants.only(),
            };
        }
        let id = split_profile(model.text).0;
        let having = |field| catalog.plugins().filter(move |plugin| plugin.fields().contains(field));
        let patterns = self.patterns.get_or_insert_with(|| {
            let compiled = |plugin: Plugin<'a>| {
                plugin
                    .values(Field::ModelPatterns)
                    .filter_map(move |pattern| Some((plugin, Pattern::of_model(pattern)?)))
            };
            having(Field::ModelPatterns).flat_map(compiled).collect()
        });
        let by_pattern: Vec<_> =
            patterns.iter().filter(|(_, pattern)| pattern.matches(id)).map(|(plugin, _)| *plugin).collect();
        preferred(&by_pattern).or_else(|| {
            let others = having(Field::ModelPrefixes)
                .filter(|plugin| by_pattern.iter().all(|matched| matched.number != plugin.number));
            preferred(&Vec::from_iter(
                others.filter(|plugin| plugin.values(Field::ModelPrefixes).any(|prefix| id.starts_with(prefix))),
            ))
        })
    }
}

/// The core runs a model by itself where it speaks the model's API.
pub fn needs_plugin(provider: &str, model: &str, evaluation: &Evaluation<'_>) -> bool {
    let Evaluation { catalog, config, process, .. } = evaluation;
    if evaluation.quirks().starts_for_cli_backend && catalog.declaring(Field::CliBackends, provider).next().is_some() {
        return true;
    }
    let providers = &config["models"]["providers"];
    let configured = providers[provider]["models"].items().iter().find(|known| known["id"] == model);
    if let Some(api) = configured.and_then(|model| model["api"].as_str()).or(providers[provider]["api"].as_str()) {
        return !catalog.release().is_core_api(api);
    }
    let base_url = member_named(providers, provider)
        .and_then(|settings| settings["baseUrl"].as_str())
        .filter(|url| !url.is_empty());
    let mut owners: Vec<_> = catalog
        .declaring(Field::Providers, provider)
        .chain(catalog.declaring(Field::ProviderAliases, provider))
        .collect();
    owners.sort_unstable_by_key(|plugin| plugin.number);
    owners.dedup_by_key(|plugin| plugin.number);
    let model = text::fold(model);
    let fetched = |provider: &str| {
        let api = catalog
            .extras()
            .state
            .has_fetched_models
            .then(|| process.fetched_models.api_of(config, provider, &model))??;
        Some(api.map(|api| catalog.release().is_core_api(api)))
    };
    let mut rows = owners
        .iter()
        .filter_map(|plugin| plugin.manifest().models.as_deref())
        .flat_map(|models| catalog_rows(models, provider, &model, base_url, fetched));
    // Two catalogs that list one model cancel out.
    !matches!((rows.next(), rows.next()), (Some(Some(true)), None))
}

/// For each listing of the model: whether the core speaks its API, if the catalog names one. `fetched` gives the same
/// from the catalog that OpenClaw has fetched.
fn catalog_rows<'a>(
    models: &'a ArchivedModelCatalog,
    provider: &'a str,
    model: &'a str,
    base_url: Option<&str>,
    fetched: impl Fn(&str) -> Option<Option<bool>>,
) -> Vec<Option<bool>> {
    let alias = models.aliases.iter().find(|alias| alias.id == provider);
    let target = alias.map_or(provider, |alias| &alias.provider);
    let applies = base_url.is_none_or(|url| {
        let of_provider =
            models.providers.iter().filter(|known| known.id == target).flat_map(|known| known.base_urls.iter());
        let urls =
            of_provider.chain(alias.and_then(|alias| alias.base_url.as_ref())).chain(models.endpoints.base_urls.iter());
        is_own_endpoint(url, &urls.map(|url| url.as_str()).collect::<Vec<_>>(), models)
    });
    let listings = models.providers.iter().filter(move |known| applies && (known.id == provider || known.id == target));
    let mut rows = Vec::new();
    for listing in listings {
        let count_before = rows.len();
        rows.extend(listing.models.iter().filter(|known| known.id == model).map(|row| row.core_api.as_ref().copied()));
        if rows.len() == count_before {
            rows.extend(fetched(&listing.id).map(|core_api| core_api.or(listing.core_api.as_ref().copied())));
        }
    }
    rows.into_iter().map(|row| alias.and_then(|alias| alias.core_api.as_ref().copied()).or(row)).collect()
}

/// A catalog describes the plugin's own servers, so it says nothing about a provider that points elsewhere.
fn is_own_endpoint(configured: &str, own_urls: &[&str], models: &ArchivedModelCatalog) -> bool {
    let (hosts, suffixes) = (&models.endpoints.hosts, &models.endpoints.host_suffixes);
    if own_urls.is_empty() && hosts.is_empty() && suffixes.is_empty() {
        return true;
    }
    let parsed = |url: &str| {
        let url = text::trim(url);
        let mut url = if url.contains("://") { Url::parse(url) } else { Url::parse(&format!("https://{url}")) }.ok()?;
        url.set_query(None);
        url.set_fragment(None);
        let whole = url.as_str().trim_end_matches('/').to_lowercase();
        Some((whole, url.host_str()?.to_owned())).filter(|_| matches!(url.scheme(), "http" | "https"))
    };
    let Some((url, host)) = parsed(configured) else { return false };
    let has_suffix = |suffix: &str| {
        host.strip_suffix(suffix)
            .is_some_and(|start| suffix.starts_with(['.', '-']) || start.is_empty() || start.ends_with('.'))
    };
    own_urls.iter().any(|own| parsed(own).is_some_and(|(own, _)| own == url))
        || hosts.iter().any(|own| *own == host)
        || suffixes.iter().any(|suffix| has_suffix(suffix))
}
