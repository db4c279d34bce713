//! Checks the plugins' settings against the schemas in their manifests.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use plugplan_index::parallel;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_release::Fit;
use plugplan_openclaw_rules::boot::{self, SchemaCheck, SchemaFault};
use plugplan_openclaw_settings::load::blocker;
use plugplan_text::json::{self, Lenient, Parts, Syntax};
use plugplan_text::regex;
use serde_json::Value;

use crate::installation::Installation;

const PARALLEL_FROM_SCHEMAS: usize = 16;

pub enum SchemaResult {
    Passes,
    /// With the manifest and its bytes.
    Fails(SchemaFault, PathBuf, Vec<u8>),
    /// With the manifest and what is wrong with it.
    Unreadable(PathBuf, String),
}

/// The checks that an installation and its what-ifs have run, by the plugin's folder and id, the channel and the settings.
/// No fix edits a schema, so a what-if judges only the settings that it changes.
pub type SchemaResults = Mutex<HashMap<(PathBuf, String, Option<String>, Value), Arc<SchemaResult>>>;

impl Installation {
    /// Whether the checks that need the plugins refuse the config.
    pub(crate) fn has_plugin_faults(&self) -> bool {
        let evaluation = self.evaluate();
        let fails = |result: &Arc<SchemaResult>| !matches!(**result, SchemaResult::Passes);
        !boot::channel_faults(&evaluation).is_empty()
            || !boot::unknown_names(&evaluation).is_empty()
            || self.run_schema_checks(&boot::schema_checks(&evaluation)).iter().any(fails)
    }

    /// Whether a start lets the plugin rewrite these settings, in a way that the release's tables do not hold
    /// (`resolvePluginDoctorContractArtifact`).
    pub(crate) fn may_migrate_itself(&self, check: &SchemaCheck<'_>) -> bool {
        let has_contract = || {
            let folders = ["", "dist"].map(|folder| check.plugin.root().join(folder));
            let mut files = folders.iter().flat_map(|folder| self.files.list(folder).unwrap_or_default());
            files.any(|(name, _)| regex!(r"^(doctor-)?contract-api\.[cm]?[jt]s$").is_match(&name))
        };
        let is_third_party = !check.plugin.is_bundled() && !self.catalog.is_official(check.plugin);
        // No probe shows whether a release that is not built in does so.
        let may_repair = self.site.release.quirks.repairs_plugin_faults || self.site.fit() != Fit::Exact;
        let is_repaired = self.admission.was_repaired() || (may_repair && blocker(&self.config).is_none());
        // QQ Bot's old keys depend too much on each other to be learnt one at a time.
        is_repaired && (check.channel == Some("qqbot") || (is_third_party && has_contract()))
    }

    /// The settings that a plugin's manifest marks as secrets, as dotted paths.
    pub(crate) fn secret_settings(&self, plugin: Plugin<'_>) -> Vec<String> {
        const PARTS: Parts = Parts::Only(&[("configContracts", Parts::All)]);
        let bytes = self.read_manifest(plugin).and_then(|(_, bytes)| bytes.ok()).unwrap_or_default();
        let manifest = json::parse_part(&bytes, Syntax::Json5, &PARTS).unwrap_or_default();
        let inputs = manifest["configContracts"]["secretInputs"]["paths"].items();
        inputs.iter().filter_map(|input| input["path"].text().map(str::to_owned)).collect()
    }

    /// A manifest is read only for a plugin that has settings, or whose schema refuses having none.
    pub(crate) fn run_schema_checks(&self, checks: &[SchemaCheck<'_>]) -> Vec<Arc<SchemaResult>> {
        let (known, passes) = (self.manifest_checks(), Arc::new(SchemaResult::Passes));
        let mut results = vec![passes; checks.len()];
        let is_known_to_pass = |check: &SchemaCheck<'_>| {
            check.channel.is_none()
                && check.settings.members().next().is_none()
                && known.takes_empty_settings(check.plugin)
        };
        let due = Vec::from_iter(checks.iter().enumerate().filter(|(_, check)| !is_known_to_pass(check)));
        let found = parallel::map(due.len(), PARALLEL_FROM_SCHEMAS, |at| self.schema_result(due[at].1));
        for ((at, _), result) in due.into_iter().zip(found) {
            results[at] = result;
        }
        results
    }

    fn schema_result(&self, check: &SchemaCheck<'_>) -> Arc<SchemaResult> {
        let SchemaCheck { plugin, channel, settings } = *check;
        let key = (plugin.root().to_owned(), plugin.id().to_owned(), channel.map(str::to_owned), settings.clone());
        let done = || self.schema_results.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(result) = done().get(&key) {
            return Arc::clone(result);
        }
        let result = Arc::new(self.run_schema_check(check));
        if !matches!(*result, SchemaResult::Unreadable(..)) {
            done().insert(key, Arc::clone(&result));
        }
        result
    }

    fn run_schema_check(&self, check: &SchemaCheck<'_>) -> SchemaResult {
        const OWN: Parts = Parts::Only(&[("configSchema", Parts::All)]);
        const OF_CHANNELS: Parts =
            Parts::Only(&[("channelConfigs", Parts::Each(&Parts::Only(&[("schema", Parts::All)])))]);
        let (fault, path, bytes) = match self.read_manifest(check.plugin) {
            None => (check.judge(None), PathBuf::new(), Vec::new()),
            Some((path, Err(error))) => return SchemaResult::Unreadable(path, error.to_string()),
            Some((path, Ok(bytes))) => {
                let parts = if check.channel.is_some() { &OF_CHANNELS } else { &OWN };
                match json::parse_part(&bytes, Syntax::Json5, parts) {
                    Ok(manifest) if manifest.pointer(&check.schema_pointer()).is_some() => {
                        (check.judge(Some(&manifest)), path, bytes)
                    }
                    Ok(_) => return SchemaResult::Unreadable(path, "it is no longer there".to_owned()),
                    Err(error) => return SchemaResult::Unreadable(path, error.message),
                }
            }
        };
        fault.map_or(SchemaResult::Passes, |fault| SchemaResult::Fails(fault, path, bytes))
    }
}
