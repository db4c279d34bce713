//! Opens one OpenClaw installation for the rules to read.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use enumset::EnumSet;
use foldhash::HashMap;
use plugplan_codes::{Diagnostic, Result};
use plugplan_files::{Environment, Files};
use plugplan_openclaw_lints::ManifestChecks;
use plugplan_openclaw_reader::agents::{Agent, Agents};
use plugplan_openclaw_reader::backup::{self, Replaced};
use plugplan_openclaw_reader::code::CodeIndex;
use plugplan_openclaw_reader::manifest::MAX_MANIFEST_BYTES;
use plugplan_openclaw_reader::start_files::StartFiles;
use plugplan_openclaw_reader::{Catalog, Config, Discovery, FetchedModels, Plugin, PluginNo, Site, logins};
use plugplan_openclaw_rules::evaluation::{Access, Evaluation};
use plugplan_openclaw_rules::startup::{Startup, StartupPlan};
use plugplan_openclaw_rules::tools::discovery::discover;
use plugplan_openclaw_rules::tools::signals::SignalFacts;
use plugplan_openclaw_rules::trigger::{TriggerKind, TriggerOptions, TriggerPlan};
use plugplan_openclaw_settings::load::{self, Admission};
use plugplan_openclaw_settings::process::GatewayProcess;
use plugplan_options::Options;
use serde_json::Value;

use crate::boot::Verdict;
use crate::schemas::SchemaResults;

/// An OpenClaw installation as it was when opened.
pub struct Installation {
    pub(super) options: Arc<Options>,
    pub(super) site: Arc<Site>,
    /// The disk, with whatever this installation pretends.
    pub(super) files: Files,
    /// With its old keys migrated, as far as the gateway would.
    pub(super) config: Config,
    pub(super) admission: Admission,
    /// Set where the gateway puts the backup in the config's place. `config` is then the backup.
    pub(super) replaced: Option<Replaced>,
    pub(super) catalog: Catalog,
    /// Read on first need. A what-if with the same catalog shares it.
    code: Arc<OnceLock<CodeIndex>>,
    /// For a what-if with another catalog: the code of the installation that it comes from, if that has been read.
    code_basis: Option<CodeIndex>,
    process: GatewayProcess,
    /// For each plugin.
    pub(super) access: Vec<EnumSet<Access>>,
    plugins_are_on: bool,
    runtime_blocks: OnceLock<Value>,
    pub(super) verdict: OnceLock<Verdict>,
    start_files: OnceLock<StartFiles>,
    /// Read on first need, and shared as the code is.
    manifest_checks: Arc<OnceLock<ManifestChecks>>,
    pub(super) schema_results: Arc<SchemaResults>,
    /// The plugins that start. Each fix is compared with them.
    pub(super) starting: OnceLock<Vec<PluginNo>>,
    /// By agent id. Read on first need.
    logins: Mutex<HashMap<Option<String>, Arc<[String]>>>,
}

impl Installation {
    /// Finds the installation, checks its index against the files and rebuilds what changed.
    pub fn open(options: &Options) -> Result<Self> {
        let mut opened = Self::open_as_written(options)?;
        let is_own_file = options.config_source.is_none() && options.config_value.is_none() && opened.config.exists;
        if !is_own_file || !opened.site.release.quirks.restores_backup || load::blocker(&opened.config).is_some() {
            return Ok(opened);
        }
        let mut inputs = vec![opened.site.config_file.clone()];
        if let Some(replaced) = backup::replacement(&opened.site, &opened.config, options, &mut inputs)
            && opened.config.rewrites.migrations.is_empty()
            && opened.has_valid_config()
            && let Ok(restored) =
                Self::open_as_written(&Options { config_source: Some(replaced.backup.clone()), ..options.clone() })
            && restored.has_valid_config()
        {
            opened = Self { replaced: Some(replaced), ..restored };
        }
        opened.config.inputs.extend(inputs);
        Ok(opened)
    }

    /// The same with no regard to a backup that the gateway would put in the config's place.
    pub(crate) fn open_as_written(options: &Options) -> Result<Self> {
        let environment = options.environment();
        let mut site = Site::locate(options, environment.clone())?;
        let mut config = Config::open(&site, options)?;
        // A variable is set only once, so this ends.
        while let Some(moved) = site.moved(&config.environment, &options.files) {
            (config, site) = (Config::open(&moved, options)?, moved);
        }
        let admission = load::admit(&mut config, &site);
        let catalog = Catalog::open(&Discovery::new(&site, &config, options)?, options, &environment)?;
        let kept = Options { environment: Some(environment), config_value: None, ..options.clone() };
        let opened = Self::assemble(kept.into(), site.into(), options.files.clone(), (config, admission), catalog);
        opened.with_plugin_keys_migrated()
    }

    fn assemble(
        options: Arc<Options>,
        site: Arc<Site>,
        files: Files,
        (config, admission): (Config, Admission),
        catalog: Catalog,
    ) -> Self {
        let environment = without_local_credentials(config.environment.clone(), &site, &catalog);
        let fetched_models = Arc::new(FetchedModels::new(Arc::clone(&site), Arc::clone(&options)));
        let process = GatewayProcess::new(&catalog, environment, &site, &config.value, &files, fetched_models);
        let evaluation = Evaluation::new(&catalog, &config.value, &process);
        let access = catalog.plugins().map(|plugin| evaluation.access(plugin)).collect();
        let plugins_are_on = evaluation.policy.enabled;
        Self {
            options,
            site,
            files,
            config,
            admission,
            replaced: None,
            catalog,
            code: Arc::default(),
            code_basis: None,
            process,
            access,
            plugins_are_on,
            runtime_blocks: OnceLock::new(),
            verdict: OnceLock::new(),
            start_files: OnceLock::new(),
            manifest_checks: Arc::default(),
            schema_results: Arc::default(),
            starting: OnceLock::new(),
            logins: Mutex::default(),
        }
    }

    /// Takes a config that only a plugin's schema refuses through the repair too, which may be blocked.
    fn with_plugin_keys_migrated(self) -> Result<Self> {
        if !self.admission.may_have_old_plugin_keys(&self.config, self.site.release) || !self.has_plugin_faults() {
            return Ok(self);
        }
        let (mut config, mut admission) = (self.config.clone(), self.admission.clone());
        admission.repair(&mut config, &self.site);
        self.reassemble(config, admission, None)
    }

    /// The installation as it would be with `config`, which is as its files give it. Nothing is written.
    pub(super) fn with_config(&self, mut config: Config) -> Result<Self> {
        let admission = load::admit(&mut config, &self.site);
        self.reassemble(config, admission, None)?.with_plugin_keys_migrated()
    }

    /// The same for a copy of its own config, with at most a valid edit. With `plugin_files`, also with those in place
    /// of the disk's.
    pub(super) fn what_if(&self, config: Config, plugin_files: Option<Files>) -> Result<Self> {
        self.reassemble(config, self.admission.clone(), plugin_files)
    }

    fn reassemble(&self, config: Config, admission: Admission, plugin_files: Option<Files>) -> Result<Self> {
        let discovery = Discovery::new(&self.site, &config, &self.options)?;
        let is_same = plugin_files.is_none() && self.catalog.is_for(&discovery);
        let (site, files) = (Arc::clone(&self.site), plugin_files.unwrap_or_else(|| self.files.clone()));
        let schema_results = Arc::clone(&self.schema_results);
        if is_same {
            let same =
                Self::assemble(Arc::clone(&self.options), site, files, (config, admission), self.catalog.clone());
            return Ok(Self {
                code: Arc::clone(&self.code),
                manifest_checks: Arc::clone(&self.manifest_checks),
                schema_results,
                ..same
            });
        }
        let catalog = self.catalog.what_if(discovery, &files)?;
        let options = Options { what_if: true, ..Options::clone(&self.options) };
        let other = Self::assemble(options.into(), site, files, (config, admission), catalog);
        // Only the few settings that such a what-if changes are checked, so it needs no index for that.
        let manifest_checks = Arc::new(ManifestChecks::default().into());
        Ok(Self { code_basis: self.code.get().cloned(), manifest_checks, schema_results, ..other })
    }

    /// Has the plugins' code read as it will be once they are packed and installed.
    pub(super) fn with_code_as_packed(self) -> Self {
        let code = CodeIndex::of_packages(&self.catalog, &self.site, &self.options);
        Self { code: Arc::new(code.into()), ..self }
    }

    /// What the plugins' code says.
    pub(super) fn code(&self) -> &CodeIndex {
        let basis = self.code_basis.as_ref().map(|basis| (basis, &self.files));
        self.code.get_or_init(|| CodeIndex::open(&self.catalog, &self.site, &self.options, basis))
    }

    /// What is known of each manifest by itself.
    pub(super) fn manifest_checks(&self) -> &ManifestChecks {
        self.manifest_checks.get_or_init(|| ManifestChecks::open(&self.catalog, &self.site, &self.options))
    }

    /// What the state, the service and the files that the config names do to the start.
    pub(super) fn start_files(&self) -> &StartFiles {
        let Self { site, config, catalog, options, files, .. } = self;
        self.start_files.get_or_init(|| StartFiles::read(site, config, &catalog.extras().state, options, files))
    }

    pub(super) fn evaluate(&self) -> Evaluation<'_> {
        Evaluation::new(&self.catalog, &self.config.value, &self.process)
    }

    /// The config file, which tells this installation from the user's others even across upgrades.
    pub fn config_file(&self) -> &Path {
        &self.site.config_file
    }

    /// False where the config file is missing, so that the defaults apply.
    pub fn has_config_file(&self) -> bool {
        self.config.exists
    }

    /// The ids of all agents, where none of them is the default one.
    #[doc(hidden)]
    pub fn agents_in_place_of_default(&self) -> Vec<String> {
        let agents = Agents::of(&self.config.value);
        let all = agents.all.iter().map(|agent| agent.id.to_string());
        if agents.default_agent().is_some() { Vec::new() } else { all.collect() }
    }

    /// The admitted plugins, in the order of ids.
    pub fn plugins(&self) -> impl ExactSizeIterator<Item = Plugin<'_>> {
        self.catalog.plugins()
    }

    /// Whether OpenClaw lists the plugin as enabled. That is neither enough nor needed for it to start.
    pub fn is_enabled(&self, plugin: Plugin<'_>) -> bool {
        self.access[plugin.number as usize].contains(Access::Enabled)
    }

    /// The cause for every rejected or shadowed candidate, and whatever else discovery noticed.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.catalog.diagnostics().chain(self.site.diagnostics.iter().cloned()).collect()
    }

    /// The plugins that the gateway plans to import at startup.
    pub fn startup(&self) -> StartupPlan<'_> {
        self.startup_for(&self.config.value)
    }

    /// The same for another config, over the plugins already found. It is taken as it is: no include, variable or old key
    /// is resolved.
    pub fn startup_for<'a>(&'a self, config: &'a Value) -> StartupPlan<'a> {
        Startup::new(Evaluation::new(&self.catalog, config, &self.process)).plan()
    }

    /// The candidates for a trigger. A plugin that is not enabled can be one.
    #[inline]
    pub fn trigger(&self, kind: TriggerKind, key: &str) -> TriggerPlan<'_> {
        self.trigger_with(kind, key, TriggerOptions::default())
    }

    /// As [`Self::trigger`], with OpenClaw's own options.
    #[inline]
    pub fn trigger_with<'a>(&'a self, kind: TriggerKind, key: &str, options: TriggerOptions<'a>) -> TriggerPlan<'a> {
        TriggerPlan::new(&self.catalog, &self.access, kind, key, options)
    }

    /// The plugins whose runtimes tool discovery loads, in the order of ids. An empty `allow` means every tool that is
    /// not optional. `auth_providers` are those with a login.
    pub fn tool_plugins(&self, allow: &[String], deny: &[String], auth_providers: &[String]) -> Vec<Plugin<'_>> {
        if !self.plugins_are_on {
            return Vec::new();
        }
        discover(&self.catalog, &self.access, allow, deny, self.signal_facts(auth_providers))
    }

    pub(super) fn signal_facts<'a>(&'a self, logins: &'a [String]) -> SignalFacts<'a> {
        let Self { catalog, config, process, runtime_blocks, .. } = self;
        SignalFacts { catalog, config: &config.value, process, runtime_blocks, logins }
    }

    /// The providers for which the agent has a stored login.
    pub(super) fn logins(&self, agent: Option<&Agent<'_>>) -> Result<Arc<[String]>> {
        let mut known = self.logins.lock().unwrap_or_else(PoisonError::into_inner);
        let id = agent.map(|agent| agent.id.to_string());
        if !known.contains_key(&id) {
            known.insert(id.clone(), logins::providers(&self.site, agent, &self.options)?.into());
        }
        Ok(Arc::clone(&known[&id]))
    }

    /// The index holds only what planning needs, so schemas and positions take another read. `None` for a plugin with
    /// no manifest.
    pub(super) fn read_manifest(&self, plugin: Plugin<'_>) -> Option<(PathBuf, io::Result<Vec<u8>>)> {
        let path = plugin.manifest_path()?;
        let bytes = self.files.read(&path, MAX_MANIFEST_BYTES);
        Some((path, bytes))
    }

    pub(super) fn input_paths(&self) -> Vec<PathBuf> {
        let mut paths: Vec<_> = self.catalog.inputs().collect();
        paths.extend(self.site.inputs.iter().chain(&self.config.inputs).cloned());
        if let Some(host) = &self.site.host {
            paths.extend(["package.json", "dist/build-info.json"].map(|name| host.folder.join(name)));
        }
        if let Ok(discovery) = Discovery::new(&self.site, &self.config, &self.options) {
            paths.extend_from_slice(discovery.unrecorded_inputs());
        }
        paths.extend(self.start_files().inputs.iter().chain(&self.process.secret_sources.inputs).cloned());
        paths.extend(logins::databases(&self.site, &Agents::of(&self.config.value)));
        paths
    }
}

/// OpenClaw takes no provider's key from the working folder's `.env`, and the manifests say which names those are.
fn without_local_credentials(mut environment: Environment, site: &Site, catalog: &Catalog) -> Environment {
    for name in &site.local_variables {
        let mut providers = catalog.plugins().flat_map(|plugin| plugin.manifest().provider_variables.iter());
        if providers.any(|provider| provider.value.iter().any(|known| known.eq_ignore_ascii_case(name))) {
            environment.remove(name);
        }
    }
    environment
}
