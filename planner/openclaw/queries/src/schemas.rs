//! Checks the plugins' settings against the schemas in their manifests.

use std::path::PathBuf;

use plugplan_index::parallel;
use plugplan_openclaw_rules::boot::{self, SchemaCheck, SchemaFault};
use plugplan_text::json::{self, Lenient, Parts, Syntax};

use crate::installation::Installation;

const PARALLEL_FROM_SCHEMAS: usize = 16;

pub enum SchemaResult {
    Passes,
    /// With the manifest and its bytes.
    Fails(SchemaFault, PathBuf, Vec<u8>),
    /// With the manifest and what is wrong with it.
    Unreadable(PathBuf, String),
}

impl Installation {
    /// Whether the checks that need the plugins refuse the config.
    pub(crate) fn has_plugin_faults(&self) -> bool {
        let evaluation = self.evaluate();
        let fails = |result: &SchemaResult| !matches!(result, SchemaResult::Passes);
        !boot::channel_faults(&evaluation).is_empty()
            || !boot::unknown_names(&evaluation).is_empty()
            || self.run_schema_checks(&boot::schema_checks(&evaluation)).iter().any(fails)
    }

    /// A manifest is read only for a plugin that has settings, or whose schema refuses having none.
    pub(crate) fn run_schema_checks(&self, checks: &[SchemaCheck<'_>]) -> Vec<SchemaResult> {
        let (known, mut results) =
            (self.manifest_checks(), Vec::from_iter(checks.iter().map(|_| SchemaResult::Passes)));
        let is_known_to_pass = |check: &SchemaCheck<'_>| {
            check.channel.is_none()
                && check.settings.members().next().is_none()
                && known.takes_empty_settings(check.plugin)
        };
        let due = Vec::from_iter(checks.iter().enumerate().filter(|(_, check)| !is_known_to_pass(check)));
        let found = parallel::map(due.len(), PARALLEL_FROM_SCHEMAS, |at| self.run_schema_check(due[at].1));
        for ((at, _), result) in due.into_iter().zip(found) {
            results[at] = result;
        }
        results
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
