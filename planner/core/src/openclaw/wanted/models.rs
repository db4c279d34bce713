//! Which plugin owns a model, and whether the gateway needs that plugin to run it.

use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::manifest::ArchivedModelCatalog;
use plugplan_registry::openclaw::release::CORE_APIS;
use plugplan_registry::openclaw::{Catalog, Field, Plugin};
use plugplan_registry::text;
use regex_lite::Regex;
use serde_json::Value;
use url::Url;

use super::{ModelRef, member_named};

/// Splits `model@profile`. A date or a quantization after `@` belongs to the model.
pub(super) fn split_profile(model: &str) -> (&str, Option<&str>) {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_date = |part: &str| part.len() == 8 && is_digits(part);
    let is_quantization = |part: &str| {
        let part = part.to_ascii_lowercase();
        let level = part.strip_prefix("iq").or(part.strip_prefix('q')).and_then(|rest| rest.split('_').next());
        level.or(part.strip_suffix("bit")).is_some_and(is_digits)
    };
    let name_start = model.rfind('/').map_or(0, |slash| slash + 1);
    let mut signs = model[name_start..].match_indices('@').map(|(at, _)| name_start + at).peekable();
    for belongs_to_model in [&is_date as &dyn Fn(&str) -> bool, &is_quantization] {
        signs.next_if(|at| belongs_to_model(model[at + 1..].split('@').next().unwrap_or_default()));
    }
    let parts = signs.next().map(|at| (text::trim(&model[..at]), text::trim(&model[at + 1..])));
    parts
        .filter(|(id, profile)| !id.is_empty() && !profile.is_empty())
        .map_or((model, None), |(id, profile)| (id, Some(profile)))
}

/// Finds the one plugin that auto-enable takes for the owner of a model.
pub(in crate::openclaw) struct ModelOwners<'a> {
    catalog: &'a Catalog,
    /// Compiled on first need: most configs name the provider.
    patterns: Option<Vec<(Plugin<'a>, Regex)>>,
}

/// `Err` where there are several.
fn sole<'a>(mut plugins: impl Iterator<Item = Plugin<'a>>) -> Result<Option<Plugin<'a>>, ()> {
    let first = plugins.next();
    if plugins.all(|other| first.is_some_and(|first| first.number == other.number)) { Ok(first) } else { Err(()) }
}

/// The only one, or else the only one that is not bundled.
fn preferred<'a>(plugins: &[Plugin<'a>]) -> Option<Plugin<'a>> {
    sole(plugins.iter().copied())
        .or_else(|()| sole(plugins.iter().copied().filter(|plugin| !plugin.is_bundled())))
        .ok()?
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
                sole(catalog.declaring(first, &provider).chain(catalog.declaring(second, &provider)))
            };
            return match through([Field::Providers, Field::ProviderAliases]) {
                Ok(None) => through([Field::CliBackends, Field::SetupCliBackends]).ok()?,
                owner => owner.ok()?,
            };
        }
        let id = split_profile(model.text).0;
        let having = |field| catalog.plugins().filter(move |plugin| plugin.fields().has(field));
        let patterns = self.patterns.get_or_insert_with(|| {
            let compiled = |plugin: Plugin<'a>| {
                plugin.values(Field::ModelPatterns).filter_map(move |pattern| Some((plugin, Regex::new(pattern).ok()?)))
            };
            having(Field::ModelPatterns).flat_map(compiled).collect()
        });
        let by_pattern: Vec<_> =
            patterns.iter().filter(|(_, pattern)| pattern.is_match(id)).map(|(plugin, _)| *plugin).collect();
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
pub(in crate::openclaw) fn needs_plugin(provider: &str, model: &str, config: &Value, catalog: &Catalog) -> bool {
    if catalog.declaring(Field::CliBackends, provider).next().is_some() {
        return true;
    }
    let providers = &config["models"]["providers"];
    let configured = providers[provider]["models"].items().iter().find(|known| known["id"] == model);
    if let Some(api) = configured.and_then(|model| model["api"].as_str()).or(providers[provider]["api"].as_str()) {
        return !CORE_APIS.contains(&api);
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
    let mut rows = owners
        .iter()
        .filter_map(|plugin| plugin.manifest().models.as_deref())
        .flat_map(|models| catalog_rows(models, provider, &model, base_url));
    // Two catalogs that list one model cancel out.
    !matches!((rows.next(), rows.next()), (Some(Some(true)), None))
}

/// For each listing of the model: whether the core speaks its API, if the catalog names one.
fn catalog_rows<'a>(
    models: &'a ArchivedModelCatalog,
    provider: &'a str,
    model: &'a str,
    base_url: Option<&str>,
) -> impl Iterator<Item = Option<bool>> + use<'a> {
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
    let rows = listings.flat_map(|known| known.models.iter()).filter(move |known| known.id == model);
    rows.map(move |row| alias.and_then(|alias| alias.core_api.as_ref()).or(row.core_api.as_ref()).copied())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_and_quantizations_are_not_profiles() {
        assert_eq!(split_profile("@cf/m@work"), ("@cf/m", Some("work")));
        assert_eq!(split_profile("m@20260101"), ("m@20260101", None));
        assert_eq!(split_profile("m@20260101@q4_k_m@me@home"), ("m@20260101@q4_k_m", Some("me@home")));
    }
}
