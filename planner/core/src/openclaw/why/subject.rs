//! What a name stands for.

use std::path::Path;

use plugplan_registry::openclaw::manifest::ArchivedTool;
use plugplan_registry::openclaw::release::{OFFICIAL, TOOL_SETS, channel_id};
use plugplan_registry::openclaw::{ArchivedFolder, ArchivedRejected, Field, Plugin};
use plugplan_registry::{paths, text};

use crate::Result;
use crate::openclaw::explain::Explainer;
use crate::openclaw::policy::Meaning;
use crate::openclaw::tools::ToolJudge;
use crate::protocol::{Cause, Fix, WhyAnswer};
use crate::suggest::near_matches;

/// What a name is tried as once no plugin has it for its id.
const DECLARED_AS: [(&str, &[Field]); 3] = [
    ("channel", &[Field::Channels]),
    ("provider", &[Field::Providers, Field::CliBackends, Field::SetupProviders, Field::ProviderAliases]),
    ("command", &[Field::CliCommands, Field::CommandAliases, Field::SlashCommands, Field::OnCommands]),
];

pub(in crate::openclaw) enum Subject<'a> {
    Plugin { took_for: &'static str, plugin: Plugin<'a>, tool: Option<&'a ArchivedTool>, also: Vec<Plugin<'a>> },
    Rejected { took_for: &'static str, rejected: &'a ArchivedRejected, folder: &'a ArchivedFolder },
    Nothing,
}

impl<'a> Explainer<'a, '_> {
    pub fn subject(&self, name: &str, agent: Option<&str>) -> Result<Subject<'a>> {
        let (catalog, folded) = (self.evaluation.catalog, text::fold(name));
        let declaring = |fields: &[Field], key: &str| {
            Vec::from_iter(fields.iter().flat_map(|field| catalog.declaring(*field, key)))
        };
        let rejected_with_id = |rejected: &ArchivedRejected, _: &ArchivedFolder| {
            rejected.cause.plugin_id.as_deref().is_some_and(|id| text::fold(id) == folded)
        };
        let by_id = self
            .likeliest("plugin", Vec::from_iter(catalog.with_folded_id(&folded)))
            .or_else(|| self.rejected("plugin", rejected_with_id));
        if let Some(subject) = by_id.map_or_else(|| self.tool_subject(&folded, agent), |subject| Ok(Some(subject)))? {
            return Ok(subject);
        }
        let contracts: Vec<_> = Field::ALL
            .iter()
            .copied()
            .filter(|field| field.contract_key().is_some_and(|key| key.ends_with("Providers")))
            .collect();
        let former = || {
            Meaning::of(name, catalog)
                .usual
                .map(|number| catalog.plugin(number))
                .into_iter()
                .chain(catalog.declaring(Field::LegacyPluginIds, &folded))
        };
        let place = self.installation.site.user_path(name);
        let is_package = |folder: &ArchivedFolder| {
            folder.package.name.as_deref().is_some_and(|package| text::fold(package) == folded)
        };
        let is_folder = |folder: &ArchivedFolder| {
            [&folder.path, &folder.root]
                .map(|path| Path::new(path.as_str()))
                .iter()
                .any(|path| *path == place || text::fold(paths::name(path)) == folded)
        };
        let by_folder = |took_for, is_it: &dyn Fn(&ArchivedFolder) -> bool| {
            let admitted = catalog.plugins().filter(|plugin| is_it(plugin.folder())).collect();
            self.likeliest(took_for, admitted).or_else(|| self.rejected(took_for, |_, folder| is_it(folder)))
        };
        let declares_it = |_: &ArchivedRejected, folder: &ArchivedFolder| {
            folder.manifest.declared().any(|(field, value)| field == Field::Tools && text::fold(value) == folded)
        };
        let subject = (DECLARED_AS.iter())
            .find_map(|(took_for, fields)| self.likeliest(took_for, declaring(fields, &folded)))
            .or_else(|| self.likeliest("channel", declaring(&[Field::Channels], channel_id(&folded))))
            .or_else(|| self.likeliest("provider", declaring(&contracts, &folded)))
            .or_else(|| self.likeliest("plugin", former().collect()))
            .or_else(|| by_folder("package", &is_package))
            .or_else(|| by_folder("folder", &is_folder))
            .or_else(|| self.rejected("tool", declares_it));
        Ok(subject.unwrap_or(Subject::Nothing))
    }

    /// Of several plugins, the one that is nearest to running.
    fn likeliest(&self, took_for: &'static str, mut plugins: Vec<Plugin<'a>>) -> Option<Subject<'a>> {
        plugins.sort_by_cached_key(|plugin| (self.state(*plugin).0, plugin.number));
        plugins.dedup_by_key(|plugin| plugin.number);
        let (plugin, also) = plugins.split_first()?;
        Some(Subject::Plugin { took_for, plugin: *plugin, tool: None, also: also.to_vec() })
    }

    fn rejected(
        &self,
        took_for: &'static str,
        is_it: impl Fn(&ArchivedRejected, &ArchivedFolder) -> bool,
    ) -> Option<Subject<'a>> {
        let (rejected, folder) =
            self.evaluation.catalog.rejected().find(|(rejected, folder)| is_it(rejected, folder))?;
        Some(Subject::Rejected { took_for, rejected, folder })
    }

    fn tool_subject(&self, folded: &str, agent: Option<&str>) -> Result<Option<Subject<'a>>> {
        let tool_of = |plugin: Plugin<'a>| {
            Some((plugin, plugin.manifest().tools.iter().find(|tool| text::fold(&tool.name) == folded)?))
        };
        let mut owners: Vec<_> = self.evaluation.catalog.declaring(Field::Tools, folded).filter_map(tool_of).collect();
        if owners.len() > 1 {
            let judge = ToolJudge::new(self, agent, None)?;
            owners.sort_by_cached_key(|(plugin, tool)| std::cmp::Reverse(judge.verdict(*plugin, tool).usable()));
        }
        let also = owners.iter().skip(1).map(|(plugin, _)| *plugin).collect();
        Ok(owners.first().map(|(plugin, tool)| Subject::Plugin {
            took_for: "tool",
            plugin: *plugin,
            tool: Some(tool),
            also,
        }))
    }

    pub(super) fn why_unknown(&self, name: &str) -> WhyAnswer {
        let (catalog, folded) = (self.evaluation.catalog, text::fold(name));
        let official = OFFICIAL.iter().find(|official| [official.id, official.package].contains(&channel_id(&folded)));
        let is_core_tool = TOOL_SETS.iter().any(|(_, tools)| tools.split(' ').any(|tool| tool == folded));
        let cause = match official {
            Some(official) => {
                Cause::new("not-installed", format!("the official plugin `{}` is not installed", official.id))
            }
            None if is_core_tool => {
                Cause::new("core-tool", "this is one of OpenClaw's own tools, which no plugin here declares")
            }
            None => Cause::new(
                "unknown-name",
                "no plugin, tool, command, channel, provider, package or folder has this name",
            ),
        };
        // A tool whose declaration is dropped has no owner, so those plugins are the suspects.
        let is_about_tools = |field: &str| field == "contracts" || field.starts_with("contracts.tool");
        let suspects = catalog
            .plugins()
            .filter(|plugin| plugin.manifest().dropped.iter().any(|dropped| dropped.pointer.starts_with("/contracts")));
        let mut dropped: Vec<_> = suspects.take(20).flat_map(|plugin| self.dropped(plugin)).collect();
        dropped
            .retain(|cause| official.is_none() && !is_core_tool && cause.field.as_deref().is_some_and(is_about_tools));
        let named_fields = || DECLARED_AS.iter().flat_map(|(_, fields)| *fields).chain(&[Field::Tools]);
        let declared = catalog.plugins().flat_map(|plugin| {
            named_fields()
                .filter(move |field| plugin.fields().has(**field))
                .flat_map(move |field| plugin.values(*field))
        });
        let rejected = catalog.rejected().filter_map(|(rejected, _)| rejected.cause.plugin_id.as_deref());
        let install = official.map(|official| Fix {
            description: format!("run `openclaw plugins install {}`", official.package),
            ..Fix::default()
        });
        WhyAnswer {
            chain: vec![cause.clone()],
            cause,
            dropped,
            fixes: Vec::from_iter(install),
            caveats: vec!["A tool that a plugin registers in code, and does not list in contracts.tools, is refused by OpenClaw and is in no manifest.".into()],
            near_matches: near_matches(name, catalog.plugins().map(Plugin::id).chain(rejected).chain(declared)).into_iter().map(str::to_owned).collect(),
            ..WhyAnswer::default()
        }
    }
}
