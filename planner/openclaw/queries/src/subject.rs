//! What a name that a user types stands for.

use std::cmp::Reverse;
use std::path::Path;

use plugplan_codes::Result;
use plugplan_openclaw_reader::{ArchivedFolder, ArchivedRejected, Plugin, bundle, skills};
use plugplan_openclaw_release::{Field, Fields};
use plugplan_openclaw_rules::models::{MODEL_OWNER_FIELDS, ModelOwners};
use plugplan_openclaw_rules::tools::usability::{Tool, tools_of};
use plugplan_openclaw_settings::policy::NamedPlugin;
use plugplan_openclaw_settings::selections::choice::{ModelRef, keyed};
use plugplan_protocol::NameKind;
use plugplan_text::json::Lenient;
use plugplan_text::suggest::near_matches;
use plugplan_text::{paths, text};
use serde_json::Value;

use super::inquiry::Inquiry;
use super::tools::{mcp_server, with_agent_tools};

/// What a name is tried as once no plugin or tool has it.
const DECLARED_AS: [(NameKind, &[Field]); 3] = [
    (NameKind::Channel, &[Field::Channels]),
    (NameKind::Provider, &[Field::Providers, Field::CliBackends, Field::SetupProviders, Field::ProviderAliases]),
    (NameKind::Command, &[Field::CliCommands, Field::CommandAliases, Field::SlashCommands, Field::OnCommands]),
];

/// `took_for` says what the name is to the plugin, such as `command`.
pub enum Subject<'a> {
    Plugin { took_for: NameKind, plugin: Plugin<'a>, tool: Option<Tool<'a>>, also: Vec<Plugin<'a>> },
    Rejected { took_for: NameKind, rejected: &'a ArchivedRejected, folder: &'a ArchivedFolder },
    Nothing,
}

/// `agent` chooses among the owners of a tool.
pub fn subject<'a>(inquiry: &Inquiry<'a>, name: &str, agent: Option<&str>) -> Result<Subject<'a>> {
    if let Some(command) = slash_command(name) {
        let search = Search { inquiry, name: command, folded: &text::fold(command) };
        return Ok(search.by_slash_command().unwrap_or(Subject::Nothing));
    }
    let search = Search { inquiry, name, folded: &text::fold(name) };
    if let Some(subject) = search.by_id() {
        return Ok(subject);
    }
    if let Some(subject) = search.by_tool(agent)? {
        return Ok(subject);
    }
    let found = (search.by_declaration())
        .or_else(|| search.by_former_id())
        .or_else(|| search.by_package())
        .or_else(|| search.by_folder())
        .or_else(|| search.by_rejected_tool())
        .or_else(|| search.by_undeclared_tool())
        .or_else(|| search.by_registered_command())
        .or_else(|| search.by_model())
        .or_else(|| search.by_skill())
        .or_else(|| search.by_hook())
        .or_else(|| search.by_mcp_server());
    Ok(found.unwrap_or(Subject::Nothing))
}

/// `pair` of `/pair approve`. `None` for a path.
pub fn slash_command(name: &str) -> Option<&str> {
    name.split_whitespace().next()?.strip_prefix('/').filter(|command| !command.is_empty() && !command.contains('/'))
}

/// The model that `name` is an alias of in the config, or else `name` itself.
pub fn as_model<'a: 'n, 'n>(inquiry: &Inquiry<'a>, name: &'n str) -> ModelRef<'n> {
    let mut listed = inquiry.evaluation().selections.agents.scopes().flat_map(|scope| keyed(&scope["models"]));
    let aliased =
        listed.find(|model| model.at["alias"].text().is_some_and(|alias| text::fold(alias) == text::fold(name)));
    aliased.unwrap_or(ModelRef { text: text::trim(name), at: &Value::Null })
}

/// The ids, tools, commands, channels and providers that `name` may be a typo for.
pub fn similar_names<'a>(inquiry: &Inquiry<'a>, name: &str) -> Vec<&'a str> {
    let fields: Fields =
        DECLARED_AS.iter().flat_map(|(_, fields)| fields.iter().copied()).chain([Field::Tools]).collect();
    let mut known =
        Vec::from_iter(inquiry.catalog.rejected().filter_map(|(rejected, _)| rejected.cause.plugin_id.as_deref()));
    for plugin in inquiry.catalog.plugins() {
        known.push(plugin.id());
        known.extend((plugin.fields() & fields).iter().flat_map(|field| plugin.values(field)));
    }
    near_matches(name, known)
}

fn first_owner<'a>(owners: &[(Plugin<'a>, Tool<'a>)]) -> Option<Subject<'a>> {
    let (&(plugin, tool), others) = owners.split_first()?;
    let also = others.iter().map(|(plugin, _)| *plugin).collect();
    Some(Subject::Plugin { took_for: NameKind::Tool, plugin, tool: Some(tool), also })
}

struct Search<'a, 's> {
    inquiry: &'s Inquiry<'a>,
    name: &'s str,
    folded: &'s str,
}

impl<'a> Search<'a, '_> {
    fn by_id(&self) -> Option<Subject<'a>> {
        if let Some(plugin) = self.inquiry.catalog.with_folded_id(self.folded) {
            return Some(Subject::Plugin { took_for: NameKind::Plugin, plugin, tool: None, also: Vec::new() });
        }
        self.rejected(NameKind::Plugin, |rejected, _| self.is_it(rejected.cause.plugin_id.as_deref()))
    }

    /// Of several owners, the one whose tool is nearest to usable.
    fn by_tool(&self, agent: Option<&str>) -> Result<Option<Subject<'a>>> {
        let mut owners = self.tool_owners(self.inquiry.catalog.declaring(Field::Tools, self.folded));
        if owners.len() > 1 {
            with_agent_tools(self.inquiry, agent, None, |tools| {
                owners.sort_by_cached_key(|(plugin, tool)| Reverse(tools.decide(*plugin, *tool).usable()));
            })?;
        }
        Ok(first_owner(&owners))
    }

    /// A tool that some plugin's code registers, and no manifest declares.
    fn by_undeclared_tool(&self) -> Option<Subject<'a>> {
        first_owner(&self.tool_owners(self.inquiry.catalog.plugins()))
    }

    fn tool_owners(&self, plugins: impl Iterator<Item = Plugin<'a>>) -> Vec<(Plugin<'a>, Tool<'a>)> {
        let tool_of = |plugin| tools_of(self.inquiry.startup(), plugin).find(|tool| self.is_it(Some(tool.name())));
        plugins.filter_map(|plugin| Some((plugin, tool_of(plugin)?))).collect()
    }

    /// A command that some plugin's code registers.
    fn by_registered_command(&self) -> Option<Subject<'a>> {
        let registers_it = |plugin: &Plugin<'a>| {
            let commands = self.inquiry.startup().code_of(*plugin).map(|code| code.facts.registered.commands.iter());
            commands.into_iter().flatten().any(|command| self.is_it(command.what.as_deref()))
        };
        self.likeliest(NameKind::Command, self.inquiry.catalog.plugins().filter(registers_it).collect())
    }

    fn by_declaration(&self) -> Option<Subject<'a>> {
        let catalog = self.inquiry.catalog;
        let declaring = |fields: &[Field], key: &str| {
            Vec::from_iter(fields.iter().flat_map(|field| catalog.declaring(*field, key)))
        };
        for (took_for, fields) in DECLARED_AS {
            if let Some(subject) = self.likeliest(took_for, declaring(fields, self.folded)) {
                return Some(subject);
            }
        }
        if let Some(subject) =
            self.likeliest(NameKind::Channel, declaring(&[Field::Channels], catalog.release().channel_id(self.folded)))
        {
            return Some(subject);
        }
        let is_provider_contract = |field: &Field| field.contract_key().is_some_and(|key| key.ends_with("Providers"));
        self.likeliest(
            NameKind::Provider,
            declaring(&Vec::from_iter(Fields::all().iter().filter(is_provider_contract)), self.folded),
        )
    }

    fn by_slash_command(&self) -> Option<Subject<'a>> {
        let catalog = self.inquiry.catalog;
        if catalog.release().tables.chat_commands.contains(self.folded) {
            return None;
        }
        let declaring = [Field::SlashCommands, Field::CommandAliases, Field::OnCommands]
            .into_iter()
            .flat_map(|field| catalog.declaring(field, self.folded));
        // Each skill is a command too.
        (self.likeliest(NameKind::Command, declaring.collect()))
            .or_else(|| self.by_registered_command())
            .or_else(|| self.by_skill())
            .or_else(|| self.in_any_folder(NameKind::Folder, |folder| folder.root.trim_start_matches('/') == self.name))
    }

    fn by_model(&self) -> Option<Subject<'a>> {
        let (catalog, model) = (self.inquiry.catalog, as_model(self.inquiry, self.name));
        let owners = match model.parts() {
            Some((provider, _)) => {
                MODEL_OWNER_FIELDS.iter().flat_map(|field| catalog.declaring(*field, &provider)).collect()
            }
            None => Vec::from_iter(ModelOwners::new(catalog).of(model)),
        };
        self.likeliest(NameKind::Model, owners)
    }

    fn by_skill(&self) -> Option<Subject<'a>> {
        let brings_it =
            |plugin: &Plugin<'a>| skills::is_of_plugin(*plugin, &self.inquiry.installation.files, self.folded);
        self.likeliest(NameKind::Skill, self.inquiry.catalog.plugins().filter(brings_it).collect())
    }

    fn by_hook(&self) -> Option<Subject<'a>> {
        let brings_it =
            |plugin: &Plugin<'a>| skills::is_hook_of_plugin(*plugin, &self.inquiry.installation.files, self.folded);
        self.likeliest(NameKind::Hook, self.inquiry.catalog.plugins().filter(brings_it).collect())
    }

    /// Also by one of its tools, as in `server__tool`. The config's server of that name comes first.
    fn by_mcp_server(&self) -> Option<Subject<'a>> {
        let is_core_tool = self.inquiry.catalog.release().is_core_tool(self.folded);
        let server = self
            .folded
            .split("__")
            .next()
            .filter(|_| !is_core_tool && mcp_server(self.inquiry, self.name).is_none())?;
        let brings_it = |plugin: &Plugin<'a>| {
            !plugin.is_bundled()
                && bundle::mcp_servers(*plugin, &self.inquiry.installation.files)
                    .iter()
                    .any(|name| text::fold(name) == server)
        };
        self.likeliest(NameKind::McpServer, self.inquiry.catalog.plugins().filter(brings_it).collect())
    }

    fn by_former_id(&self) -> Option<Subject<'a>> {
        let catalog = self.inquiry.catalog;
        let renamed = NamedPlugin::of(self.name, catalog).by_id.map(|number| catalog.plugin(number));
        self.likeliest(
            NameKind::Plugin,
            renamed.into_iter().chain(catalog.declaring(Field::LegacyPluginIds, self.folded)).collect(),
        )
    }

    fn by_package(&self) -> Option<Subject<'a>> {
        self.in_any_folder(NameKind::Package, |folder| self.is_it(folder.package.name.as_deref()))
    }

    fn by_folder(&self) -> Option<Subject<'a>> {
        let place = self.inquiry.installation.site.typed_path(self.name);
        let is_it = |path: &str| Path::new(path) == place || self.is_it(Some(paths::name(Path::new(path))));
        self.in_any_folder(NameKind::Folder, |folder| is_it(&folder.path) || is_it(&folder.root))
    }

    fn by_rejected_tool(&self) -> Option<Subject<'a>> {
        self.rejected(NameKind::Tool, |_, folder| {
            folder.manifest.values(Field::Tools).any(|tool| self.is_it(Some(tool)))
        })
    }

    fn is_it(&self, name: Option<&str>) -> bool {
        name.is_some_and(|name| text::fold(name) == self.folded)
    }

    fn in_any_folder(&self, took_for: NameKind, is_it: impl Fn(&ArchivedFolder) -> bool) -> Option<Subject<'a>> {
        let admitted = self.inquiry.catalog.plugins().filter(|plugin| is_it(plugin.folder())).collect();
        self.likeliest(took_for, admitted).or_else(|| self.rejected(took_for, |_, folder| is_it(folder)))
    }

    /// Of several plugins, the one that is nearest to running.
    fn likeliest(&self, took_for: NameKind, mut plugins: Vec<Plugin<'a>>) -> Option<Subject<'a>> {
        plugins.sort_by_cached_key(|plugin| (self.inquiry.state(*plugin), plugin.number));
        plugins.dedup_by_key(|plugin| plugin.number);
        let (plugin, also) = plugins.split_first()?;
        Some(Subject::Plugin { took_for, plugin: *plugin, tool: None, also: also.to_vec() })
    }

    fn rejected(
        &self,
        took_for: NameKind,
        is_it: impl Fn(&ArchivedRejected, &ArchivedFolder) -> bool,
    ) -> Option<Subject<'a>> {
        let (rejected, folder) = self.inquiry.catalog.rejected().find(|(rejected, folder)| is_it(rejected, folder))?;
        Some(Subject::Rejected { took_for, rejected, folder })
    }
}
