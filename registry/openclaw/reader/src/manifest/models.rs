//! `modelCatalog` and `providerEndpoints`: which API a model speaks decides whether its plugin must start.

use plugplan_openclaw_release::{Field, Release};
use plugplan_text::json::{Lenient, Parts};
use plugplan_text::text;
use rkyv::{Archive, Serialize};
use serde_json::Value;

use super::Manifest;

pub(super) const CATALOG_PARTS: Parts = Parts::Only(&[
    ("aliases", Parts::All),
    ("suppressions", Parts::Only(&[("provider", Parts::All), ("model", Parts::All), ("when", Parts::All)])),
    (
        "providers",
        Parts::Each(&Parts::Only(&[
            ("api", Parts::All),
            ("baseUrl", Parts::All),
            ("models", Parts::Only(&[("id", Parts::All), ("api", Parts::All), ("baseUrl", Parts::All)])),
        ])),
    ),
]);

#[derive(Archive, Serialize, Default)]
pub struct ModelCatalog {
    pub providers: Vec<CatalogProvider>,
    pub aliases: Vec<CatalogAlias>,
    pub endpoints: Endpoints,
}

#[derive(Archive, Serialize)]
pub struct CatalogProvider {
    pub id: String,
    pub core_api: Option<bool>,
    pub base_urls: Vec<String>,
    pub models: Vec<CatalogModel>,
}

#[derive(Archive, Serialize)]
pub struct CatalogModel {
    /// In lower case.
    pub id: String,
    /// Whether the core speaks the model's API, if the catalog names one.
    pub core_api: Option<bool>,
}

#[derive(Archive, Serialize)]
pub struct CatalogAlias {
    pub id: String,
    pub provider: String,
    pub core_api: Option<bool>,
    pub base_url: Option<String>,
}

#[derive(Archive, Serialize, Default)]
pub struct Endpoints {
    pub hosts: Vec<String>,
    pub host_suffixes: Vec<String>,
    pub base_urls: Vec<String>,
}

fn core_api(owner: &Value, release: &Release) -> Option<bool> {
    owner["api"].text().filter(|api| release.tables.catalog_apis.contains(api)).map(|api| release.is_core_api(api))
}

fn provider(id: String, provider: &Value, release: &Release) -> Option<CatalogProvider> {
    let named = || provider["models"].items().iter().filter_map(|model| Some((model["id"].text()?, model)));
    let model = |(id, model)| CatalogModel {
        id: text::fold(id).into(),
        core_api: core_api(model, release).or(core_api(provider, release)),
    };
    let models: Vec<_> = named().map(model).collect();
    let with_urls = [provider].into_iter().chain(named().map(|(_, model)| model));
    let base_urls = with_urls.filter_map(|owner| owner["baseUrl"].text().map(str::to_owned)).collect();
    (!models.is_empty()).then_some(CatalogProvider { id, core_api: core_api(provider, release), base_urls, models })
}

/// Reads the catalog, and declares the names that it and `providerAuthAliases` add.
pub(super) fn read(root: &Value, release: &Release, manifest: &mut Manifest) {
    let folded = |field| manifest.values(field).map(|id| text::fold(id).into_owned()).collect::<foldhash::HashSet<_>>();
    let (providers, backends) = (folded(Field::Providers), folded(Field::CliBackends));
    let owned =
        |id: &str| Some(text::fold(id).into_owned()).filter(|id| providers.contains(id) || backends.contains(id));
    let alias = |(id, alias): (&str, &Value)| {
        let (provider, base_url) = (owned(alias["provider"].text()?)?, alias["baseUrl"].text().map(str::to_owned));
        Some(CatalogAlias { id: text::fold(id).into(), provider, core_api: core_api(alias, release), base_url })
    };
    let mut catalog = ModelCatalog {
        providers: root["modelCatalog"]["providers"]
            .members()
            .filter_map(|(id, value)| provider(owned(id)?, value, release))
            .collect(),
        aliases: root["modelCatalog"]["aliases"].members().filter_map(alias).collect(),
        ..ModelCatalog::default()
    };
    for (alias, target) in root["providerAuthAliases"].members() {
        if target.text().is_some_and(|target| providers.contains(&*text::fold(target))) {
            manifest.declare(Field::ProviderAliases, text::trim(alias));
        } else if target.text().or(target["provider"].text().and(target["baseUrls"].texts().next())).is_some() {
            manifest.declare(Field::IdAliases, text::trim(alias));
        }
    }
    for alias in &catalog.aliases {
        let field = if providers.contains(&alias.provider) { Field::ProviderAliases } else { Field::IdAliases };
        manifest.declare(field, &alias.id);
    }
    let withdrawn = |rule: &Value| {
        let provider = text::fold(rule["provider"].text()?);
        let is_own = providers.contains(&*provider) || catalog.aliases.iter().any(|alias| alias.id == provider);
        let model = text::fold(rule["model"].text()?);
        (is_own && !rule["when"].is_object()).then(|| format!("{provider}/{model}"))
    };
    manifest.withdrawn_models = root["modelCatalog"]["suppressions"].items().iter().filter_map(withdrawn).collect();
    if catalog.providers.is_empty() {
        return;
    }
    for endpoint in
        root["providerEndpoints"].items().iter().filter(|endpoint| endpoint["endpointClass"].text().is_some())
    {
        let Endpoints { hosts, host_suffixes, base_urls } = &mut catalog.endpoints;
        hosts.extend(endpoint["hosts"].texts().map(str::to_lowercase));
        host_suffixes.extend(endpoint["hostSuffixes"].texts().map(str::to_lowercase));
        base_urls.extend(endpoint["baseUrls"].texts().map(str::to_owned));
    }
    manifest.models = Some(Box::new(catalog));
}
