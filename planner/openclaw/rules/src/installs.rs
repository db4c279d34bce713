//! The plugins that the gateway tries to fetch before it plans (`repairMissingConfiguredPluginInstalls`).

use std::collections::BTreeMap;

use plugplan_javascript::ArchivedFaultKind;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_release::tables::Rows;
use plugplan_openclaw_release::version::HostVersion;
use plugplan_openclaw_release::{Field, OfficialPlugin};
use plugplan_openclaw_settings::selections::choice::{Choice, ModelRef};
use plugplan_options::Origin;
use plugplan_text::json::Lenient;
use plugplan_text::text;
use serde_json::Value;

use super::code::load::LoadFailure;
use super::evaluation::Evaluation;
use super::startup::Startup;

/// Why a plugin is fetched.
#[derive(Clone, Copy)]
pub enum InstallCause<'a> {
    /// A value of the config, and what it is to the plugin, such as `channel`.
    Written(&'static str, &'a Value),
    /// A variable that is set.
    Variable(&'static str),
    /// This entry names a plugin that is not official, and whose recorded folder is gone.
    Gone(&'a Value),
    /// The plugin is installed, but a package that it needs is not.
    LacksDependency,
    /// The plugin is installed, is older than the host, and must be of the host's version.
    Outdated,
}

pub struct Install<'a> {
    pub id: &'a str,
    pub package: &'a str,
    pub cause: InstallCause<'a>,
}

impl Install<'_> {
    /// Whether the gateway goes by the plugin's install record, and not by its official catalog.
    pub fn is_update(&self) -> bool {
        matches!(self.cause, InstallCause::Gone(_) | InstallCause::LacksDependency)
    }
}

/// In the order of ids, each with the first cause for it.
pub fn installs<'a>(startup: &Startup<'a>) -> Vec<Install<'a>> {
    let evaluation = &startup.evaluation;
    let Evaluation { catalog, policy, .. } = evaluation;
    if policy.block["enabled"] == false || !evaluation.quirks().installs_at_start {
        return Vec::new();
    }
    let mut finder = Finder { evaluation, found: BTreeMap::new() };
    finder.add_channels();
    finder.add_models();
    finder.add_other_providers();
    finder.add_runtimes();
    finder.add_entries();
    finder.add_variables();
    let is_blocked = |id: &str| {
        policy.block["deny"].texts().any(|denied| denied == id) || policy.block["entries"][id]["enabled"] == false
    };
    let mut found = finder.found;
    for record in catalog.extras().records.iter() {
        let (id, spec) = (record.id.as_str(), record.spec.as_deref());
        let entry = policy.block["entries"].get(id);
        if let (Some(entry), Some(package), "npm" | "clawhub" | "git") = (entry, spec, record.source.as_str()) {
            found.entry(id).or_insert(Install { id, package, cause: InstallCause::Gone(entry) });
        }
    }
    let needed = found.into_values().filter(|install| !is_blocked(install.id));
    let if_still_needed = |install: Install<'a>| match catalog.with_id(install.id) {
        Some(plugin) => Some(Install { cause: need_for_refetch(startup, plugin)?, ..install }),
        None => Some(install),
    };
    needed.filter_map(if_still_needed).collect()
}

/// Why the gateway fetches a plugin again that the config asks for (`resolveConfiguredPluginInstallContext`).
fn need_for_refetch<'a>(startup: &Startup<'a>, plugin: Plugin<'a>) -> Option<InstallCause<'a>> {
    let Evaluation { catalog, process, .. } = startup.evaluation;
    let record = catalog.extras().records.iter().find(|record| record.id == plugin.id())?;
    if plugin.origin() != Origin::Global || record.source != "npm" {
        return None;
    }
    let version = plugin.folder().package.version.as_deref().and_then(HostVersion::parse);
    if plugin.id() == "codex"
        && version.is_some()
        && version < HostVersion::parse(&process.host_version).map(HostVersion::without_correction)
    {
        return Some(InstallCause::Outdated);
    }
    let is_its_own = |failure| {
        matches!(failure, LoadFailure::Fault(fault)
            if matches!(&fault.what, ArchivedFaultKind::DependencyMissing { wanted_by, .. } if wanted_by.is_none()))
    };
    let is_broken = || startup.code_of(plugin).is_some_and(|code| code.failures().any(is_its_own));
    (catalog.release().quirks.refetches_broken_installs && is_broken()).then_some(InstallCause::LacksDependency)
}

struct Finder<'a, 'e> {
    evaluation: &'e Evaluation<'a>,
    found: BTreeMap<&'a str, Install<'a>>,
}

impl<'a> Finder<'a, '_> {
    fn add(&mut self, plugin: Option<OfficialPlugin>, cause: InstallCause<'a>) {
        if let Some(plugin) = plugin {
            self.found.entry(plugin.id()).or_insert(Install { id: plugin.id(), package: plugin.package(), cause });
        }
    }

    fn add_contract_owner(&mut self, what: &'static str, field: Field, choice: &Choice<'a>) {
        let release = self.evaluation.catalog.release();
        self.add(release.official_declaring(field, &choice.id), InstallCause::Written(what, choice.at));
    }

    fn add_channels(&mut self) {
        let Evaluation { catalog, channels, process, .. } = self.evaluation;
        let release = catalog.release();
        let filled = channels.blocks.iter().filter(|block| block.written.is_filled);
        let in_config = filled.map(|block| (text::trim(block.key), InstallCause::Written("channel", block.value)));
        let in_environment = release.tables.channel_variables.iter().filter_map(|(channel, names)| {
            Some((channel, InstallCause::Variable(names.iter().find(|name| process.has_variable(name))?)))
        });
        for (channel, cause) in in_config.chain(in_environment) {
            let has_owner =
                catalog.declaring(Field::Channels, channel).any(|it| self.evaluation.enablement(it).is_on());
            if !channels.is_off(channel) && !has_owner {
                self.add(release.official_with(&release.tables.official_channels, channel), cause);
            }
        }
    }

    fn add_models(&mut self) {
        let Evaluation { catalog, config, selections, .. } = self.evaluation;
        let release = catalog.release();
        let by_channel = config["channels"]["modelByChannel"].members().flat_map(|(_, targets)| targets.members());
        let by_channel = by_channel.filter_map(|(_, at)| Some(ModelRef { text: at.text()?, at }));
        let of_models = selections.models.iter().copied().chain(by_channel).filter_map(ModelRef::provider);
        let media = config["tools"]["media"]["models"].items().iter().filter_map(|item| Choice::of(&item["provider"]));
        let named =
            of_models.chain(selections.providers.iter().cloned()).map(|choice| (choice, Field::SpeechProviders));
        for (choice, contract) in named.chain(media.map(|choice| (choice, Field::MediaUnderstandingProviders))) {
            let owner = release.official_with(&release.tables.official_providers, &choice.id);
            self.add(owner, InstallCause::Written("model provider", choice.at));
            self.add_contract_owner("provider", contract, &choice);
        }
    }

    fn add_other_providers(&mut self) {
        let Evaluation { catalog, config, selections, .. } = self.evaluation;
        let release = catalog.release();
        if let Some(choice) = &selections.web_search {
            let owner = release.official_with(&release.tables.official_search_providers, &choice.id);
            self.add(owner, InstallCause::Written("web search provider", choice.at));
        }
        let fetch = selections.web_fetch.iter().filter(|_| config["tools"]["web"]["fetch"]["enabled"] != false);
        fetch.for_each(|choice| self.add_contract_owner("web fetch provider", Field::WebFetchProviders, choice));
        for choice in &selections.embeddings {
            self.add_contract_owner("embedding provider", Field::EmbeddingProviders, choice);
        }
        for choice in &selections.speech {
            self.add_contract_owner("speech provider", Field::SpeechProviders, choice);
        }
    }

    fn add_runtimes(&mut self) {
        let Evaluation { catalog, selections, .. } = self.evaluation;
        let acp = selections.acp_backend.iter();
        for choice in selections.harnesses.iter().chain(acp) {
            // This step of the gateway does not look in the workspace.
            let mut owners = catalog.declaring(Field::OnAgentHarnesses, &choice.id);
            let is_served = owners.any(|owner| owner.origin() != Origin::Workspace);
            let is_installed = catalog.with_id(&choice.id).is_some();
            if is_installed || !(is_served && self.evaluation.quirks().looks_for_runtime_owners) {
                self.add(
                    catalog.release().official_with_id(&choice.id),
                    InstallCause::Written("agent runtime", choice.at),
                );
            }
        }
    }

    fn add_entries(&mut self) {
        let Evaluation { catalog, policy, .. } = self.evaluation;
        for entry in policy.entries.iter().filter(|entry| !entry.is_session_catalog_opt_out()) {
            let id = text::trim(entry.key);
            let official = catalog.release().official_with_id(id).filter(|official| official.id() == id);
            self.add(official, InstallCause::Written("entry", entry.value));
        }
    }

    fn add_variables(&mut self) {
        let Evaluation { catalog, config, process, selections, .. } = self.evaluation;
        let (release, web) = (catalog.release(), &config["tools"]["web"]);
        let finds_search_provider = web["search"]["enabled"] != false && selections.web_search.is_none();
        let tables: [Option<&'static Rows>; 3] = [
            Some(&release.tables.official_provider_variables),
            finds_search_provider.then_some(&release.tables.official_search_variables),
            (web["fetch"]["enabled"] != false).then_some(&release.tables.official_fetch_variables),
        ];
        for table in tables.into_iter().flatten() {
            for (plugin, name) in release.official_where(table, |name| process.has_variable(name)) {
                self.add(Some(plugin), InstallCause::Variable(name));
            }
        }
    }
}
