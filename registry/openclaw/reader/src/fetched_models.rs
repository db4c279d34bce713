//! The model catalog that OpenClaw fetches and keeps in its database. It adds models to those of the manifests.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use plugplan_codes::Result;
use plugplan_openclaw_release::version::HostVersion;
use plugplan_options::Options;
use plugplan_text::json::{self, Lenient, Syntax};
use plugplan_text::text;
use serde_json::Value;

use crate::Site;
use crate::row_cache::kept_rows;
use crate::sqlite::query;
use crate::state::machine_state;

pub(super) const STATE_KEY: &str = "modelCatalog.remote";
const USUAL_HOST: &str = "https://catalog.openclaw.ai/";

#[derive(Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct Stored {
    url: String,
    generated_at_ms: i64,
    min_version: Option<String>,
    /// Each `provider/model` in lower case, with the API that the catalog gives it.
    models: Vec<(String, Option<String>)>,
}

/// The catalog is large, so it is read only once a model turns up that no manifest lists.
pub struct FetchedModels {
    site: Arc<Site>,
    options: Arc<Options>,
    usable: OnceLock<Option<Stored>>,
}

impl FetchedModels {
    pub fn new(site: Arc<Site>, options: Arc<Options>) -> Self {
        Self { site, options, usable: OnceLock::new() }
    }

    /// `None` unless the catalog is in force and lists the model. It may still name no API (`getActiveRemoteModelCatalog`).
    pub fn api_of(&self, config: &Value, provider: &str, model: &str) -> Option<Option<&str>> {
        let settings = Some(&config["models"]["catalogRefresh"]).filter(|settings| settings["enabled"] != false)?;
        let stored = self.usable.get_or_init(|| self.read_usable()).as_ref()?;
        let is_chosen = settings["url"].text().map_or(stored.url.starts_with(USUAL_HOST), |url| url == stored.url);
        let name = format!("{provider}/{model}");
        stored.models.iter().find(|(known, _)| is_chosen && *known == name).map(|(_, api)| api.as_deref())
    }

    /// The host passes over a catalog that is older than its own build, or is for a later release.
    fn read_usable(&self) -> Option<Stored> {
        let stored = kept_rows("fetched models", &self.site.database(), &self.options, read).ok()?;
        let built_at = self.site.host.as_ref()?.built_at(&self.options.files)?;
        let floor = stored.min_version.as_deref().and_then(HostVersion::parse);
        let is_usable =
            stored.generated_at_ms > built_at.as_millisecond() && floor <= HostVersion::parse(self.site.host_version());
        is_usable.then_some(stored)
    }
}

fn read(database: &Path) -> Result<Stored> {
    let row = query(database, "config_machine_state", |connection| {
        let member = |name| machine_state(connection, STATE_KEY, name).map(Option::unwrap_or_default);
        Ok((member("$.source_url")?, member("$.bundle_json")?))
    })?;
    let (url, bundle) = row.unwrap_or_default();
    let bundle = json::parse(bundle.as_bytes(), Syntax::Json).unwrap_or_default();
    let mut models = Vec::new();
    for (id, provider) in bundle["providers"].members() {
        for model in provider["models"].items() {
            let name = format!("{id}/{}", model["id"].text().unwrap_or_default());
            models.push((
                text::fold(&name).into_owned(),
                model["api"].text().or(provider["api"].text()).map(str::to_owned),
            ));
        }
    }
    let (generated_at_ms, min_version) = (bundle["generatedAt"].as_i64(), bundle["minVersion"].text());
    Ok(Stored {
        url,
        generated_at_ms: generated_at_ms.unwrap_or(0),
        min_version: min_version.map(str::to_owned),
        models,
    })
}
