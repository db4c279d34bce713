//! What an author should hear about a manifest, beyond the rules by which the host rejects it.

use std::path::Path;

use plugplan_channek_reader::manifest::{
    COMMANDS, Contribution, DEFINITIONS, PROVIDERS, REQUIREMENTS, SETTINGS, each_string,
};
use plugplan_channek_reader::template::{Placeholder, pieces, placeholders};
use plugplan_channek_reader::validate::{is_dotted, looks_secret, member};
use plugplan_channek_reader::{Manifest, Tier, machine};
use plugplan_codes::{Code, Fault, Level};
use plugplan_files::Files;
use plugplan_text::json::Lenient;
use plugplan_text::regex;
use plugplan_text::suggest::near_matches;
use serde_json::Value;

use super::activation::event_problem;
use super::call::timeout_ms;
use super::contract::{Program, probe_breaches, provider_breaches};
use super::http::fixes_origin;
use super::params::Params;
use super::readiness::MAX_PROBE_MS;

const FIELDS: &str = "$schema manifestVersion id name description version minAppVersion trust apiVersion entries \
    permissions contributes activation background dependencies optionalDependencies extensionPoints channelConfig author \
    homepage repository license icon marketplace category order l10n extensionPack signature";
const CONTRIBUTION_KEYS: &str = "ui.command ui.contentStep ui.contentSurface ui.fileViewer ui.iconTheme ui.keybinding \
    ui.menu ui.panel ui.settingsSection ui.submenu ui.suiteSection ui.theme ui.viewerAction production.step \
    production.template production.analyzer generation.provider generation.baker generation.preview generation.scene \
    publish.platform media.importer media.analyzer media.exportPreset ai.tool ai.macro ai.analyzer ai.delegate \
    editor.panel editor.inspector editor.assetSource editor.timelineBadge editor.surface workspace.styleCard \
    workspace.artifactKind workspace.layout capability.definition capability.provider credential.kind \
    developer.terminal plugin.requirement";

fn unknown(code: Code, pointer: String, what: &str, name: &str, known: &str) -> Fault {
    let help = near_matches(name, known.split(' ')).first().map(|near| format!("did you mean `{near}`?"));
    Fault {
        help,
        ..Fault::new(code, pointer, format!("Channek documents no {what} `{name}`")).with_level(Level::Warning)
    }
}

/// Declarations that do nothing.
pub(super) fn without_effect(manifest: &Manifest) -> Vec<Fault> {
    let root = &manifest.0;
    let is_in = |known: &str, name: &str| known.split(' ').any(|one| one == name);
    let fields = root.members().filter(|(field, _)| !is_in(FIELDS, field));
    let mut faults: Vec<_> =
        fields.map(|(field, _)| unknown(Code::UnknownField, member("", field), "field", field, FIELDS)).collect();
    // The id of another plugin's extension point has two dots at least.
    for (key, _) in
        root["contributes"].members().filter(|(key, _)| !is_in(CONTRIBUTION_KEYS, key) && key.matches('.').count() < 2)
    {
        faults.push(unknown(
            Code::UnknownContribution,
            member("/contributes", key),
            "contribution",
            key,
            CONTRIBUTION_KEYS,
        ));
    }
    for (at, event) in root["activation"].items().iter().enumerate() {
        let (message, help) = event_problem(event.text().unwrap_or_default()).unzip();
        faults.extend(
            message
                .map(|message| Fault { help, ..Fault::new(Code::UnknownEvent, format!("/activation/{at}"), message) }),
        );
    }
    if root.get("activation").is_some_and(|events| !events.is_array()) {
        faults.push(Fault::new(Code::UnknownEvent, "/activation", "`activation` must be a list of events"));
    } else if !root["activation"].items().is_empty() && !manifest.has_code() {
        faults.push(Fault::new(
            Code::NothingToActivate,
            "/activation",
            "the plugin has no `entries`, so no event runs anything",
        ));
    }
    faults
}

struct Lints<'a> {
    manifest: &'a Manifest,
    params: &'a Params<'a>,
    folder: &'a Path,
    files: &'a Files,
    faults: Vec<Fault>,
}

pub(super) fn all(manifest: &Manifest, folder: &Path, is_builtin: bool, files: &Files) -> Vec<Fault> {
    let params = Params::declared(manifest);
    let mut lints = Lints { manifest, params: &params, folder, files, faults: without_effect(manifest) };
    lints.package(is_builtin);
    lints.settings();
    manifest.contributions(PROVIDERS).for_each(|provider| lints.provider(provider));
    manifest.contributions(REQUIREMENTS).for_each(|requirement| lints.requirement(requirement));
    lints.faults
}

/// A path that is right on one machine only.
fn is_machine_path(text: &str) -> bool {
    regex!(r"^(/(Users|home|root|opt|Volumes|Applications|mnt|media|usr/local)/|[A-Za-z]:[\\/])").is_match(text)
}

fn uses(template: &str, wanted: Placeholder<'_>) -> bool {
    placeholders(template).any(|placeholder| placeholder == wanted)
}

impl Lints<'_> {
    fn add(&mut self, code: Code, pointer: impl Into<String>, message: impl Into<String>) {
        self.faults.push(Fault::new(code, pointer, message));
    }

    fn must_exist(&mut self, file: &str, pointer: String) {
        if self.files.stat(&self.folder.join(file)).is_err() {
            self.add(Code::FileMissing, pointer, format!("the plugin has no file `{file}`"));
        }
    }

    fn package(&mut self, is_builtin: bool) {
        let (manifest, root) = (self.manifest, &self.manifest.0);
        if !is_builtin && root["name"].text().is_some_and(|name| name.to_lowercase().contains("channek")) {
            self.add(Code::ReservedName, "/name", "the store refuses a plugin with \"Channek\" in its name");
        }
        for (name, entry) in root["entries"].members() {
            entry.as_str().into_iter().for_each(|entry| self.must_exist(entry, member("/entries", name)));
        }
        for definition in manifest.contributions(DEFINITIONS) {
            if !is_dotted(definition.id()) {
                self.add(
                    Code::CapabilityId,
                    definition.pointer("/id"),
                    "a capability's id is lower-case words with dots between them",
                );
            } else if !is_builtin && definition.id().starts_with("channek.") {
                self.add(
                    Code::ReservedCapability,
                    definition.pointer("/id"),
                    "any plugin may provide a `channek.` capability, but only the app defines them",
                );
            }
        }
        for command in manifest.contributions(COMMANDS) {
            if command.value["description"].text().is_none() || command.value["keywords"].items().is_empty() {
                self.add(
                    Code::CommandUndescribed,
                    command.pointer(""),
                    "a command is easier to find with a `description` and `keywords`",
                );
            }
        }
        let has_packages = machine::has_npm_dependencies(self.files, self.folder);
        if has_packages && self.files.stat(&self.folder.join("package-lock.json")).is_err() {
            self.add(Code::NoLockfile, "", "the plugin has npm dependencies and no package-lock.json");
        }
        if let Some(provider) = manifest
            .contributions(PROVIDERS)
            .next()
            .filter(|_| !has_packages && manifest.contributions(REQUIREMENTS).next().is_none())
        {
            self.add(
                Code::NoRequirements,
                provider.pointer(""),
                "with no `plugin.requirement`, the app can never show the plugin as ready",
            );
        }
    }

    fn settings(&mut self) {
        let manifest = self.manifest;
        for section in manifest.contributions(SETTINGS) {
            let named = section.value["provider"].text();
            if let Some(id) = named.filter(|id| manifest.contributions(PROVIDERS).all(|provider| provider.id() != *id))
            {
                self.add(
                    Code::UndeclaredProvider,
                    section.pointer("/provider"),
                    format!("this manifest has no provider `{id}`"),
                );
            }
        }
        for setting in manifest.settings() {
            let (key, default) = (setting.key(), &setting.value["default"]);
            if let Some(problem) = default_problem(setting.kind(), default) {
                self.add(Code::SettingDefault, setting.pointer(""), format!("the setting `{key}` {problem}"));
            }
            if default.as_str().is_some_and(is_machine_path) {
                self.add(
                    Code::MachinePath,
                    setting.pointer("/default"),
                    format!("the default of `{key}` is a path on one machine"),
                );
            }
            if setting.value.get("scope").is_some_and(|scope| scope != "user") && setting.is_machine_level() {
                self.add(
                    Code::UnknownScope,
                    setting.pointer("/scope"),
                    "`scope` must be `user`, `workspace` or `both`; this counts as `user`",
                );
            }
            if setting.value["snapshot"] == true && setting.is_machine_level() {
                self.add(
                    Code::SnapshotIgnored,
                    setting.pointer("/snapshot"),
                    format!("`{key}` is machine-level, so no card can hold it"),
                );
            }
        }
    }

    fn provider(&mut self, provider: Contribution<'_>) {
        let (invoke, at) = (&provider.value["invoke"], provider.pointer("/invoke"));
        self.faults.extend(provider_breaches(self.manifest, provider, self.params));
        self.placeholders(invoke, at.clone());
        self.placeholders(&provider.value["credentials"], provider.pointer("/credentials"));
        match provider.invoke_kind() {
            "command" => self.command(invoke, &at),
            "http" => self.url(invoke["url"].as_str().unwrap_or_default(), &at),
            _ => {}
        }
        self.output(invoke, &at);
        for table in ["env", "headers"] {
            for (name, _) in invoke[table]
                .members()
                .filter(|(name, value)| looks_secret(name) && value.text().is_some_and(|value| !value.contains("{{")))
            {
                self.add(
                    Code::SecretInManifest,
                    // Not at the value, which a report would quote.
                    provider.pointer("/id"),
                    format!("`{name}` looks secret; declare it under `credentials`"),
                );
            }
        }
        for (number, _) in provider.value["credentials"]
            .items()
            .iter()
            .enumerate()
            .filter(|(_, credential)| credential["as"].is_null())
        {
            self.add(
                Code::CredentialUnused,
                provider.pointer(&format!("/credentials/{number}")),
                "with no `as`, the credential must be present but is never handed over",
            );
        }
        let traits = &provider.value["traits"];
        let is_remote = invoke["url"].as_str().and_then(|url| url::Url::parse(url).ok()).is_some_and(|url| {
            url.host_str()
                .is_some_and(|host| !["localhost", "127.0.0.1", "[::1]"].contains(&host) && !host.contains('{'))
        });
        if traits["runsLocally"] == true
            && traits["needsNetwork"] != true
            && (is_remote || !provider.value["credentials"].items().is_empty())
        {
            self.add(
                Code::TraitsHideNetwork,
                provider.pointer("/traits"),
                "the provider seems to use the network, so add `needsNetwork`",
            );
        }
    }

    fn placeholders(&mut self, value: &Value, mut pointer: String) {
        each_string(value, &mut pointer, &mut |pointer, template| {
            for (written, placeholder) in pieces(template) {
                match placeholder {
                    Some(Placeholder::Unknown) => self.add(
                        Code::UnknownPlaceholder,
                        pointer,
                        format!("{written} is no placeholder, and stays as written"),
                    ),
                    Some(Placeholder::Param(key)) if !self.params.get(key).is_some_and(|param| param.holds_value()) => {
                        self.add(
                            Code::UndeclaredSetting,
                            pointer,
                            format!("no setting gives {written} a value, so it stays as written"),
                        );
                    }
                    _ => {}
                }
            }
        });
    }

    fn command(&mut self, invoke: &Value, at: &str) {
        let pointer = format!("{at}/program");
        let program = Program::read(&invoke["program"]);
        match program {
            Ok(Program::Lookup(name)) => self.add(
                Code::LookupProgram,
                &pointer,
                format!("`{name}` is whatever PATH offers; a `setting` with a `fallback` lets the user choose"),
            ),
            Ok(Program::Setting { key, .. }) if self.params.get(key).is_none() => {
                self.add(Code::UndeclaredSetting, &pointer, format!("this manifest has no setting `{key}`"));
            }
            Ok(Program::PluginFile(file)) => self.must_exist(file, pointer.clone()),
            _ => {}
        }
        if invoke["program"]
            .members()
            .filter_map(|(_, part)| part.as_str())
            .chain(invoke["program"].as_str())
            .any(is_machine_path)
        {
            self.add(Code::MachinePath, pointer, "the program is a path on one machine");
        }
        for (number, argument) in invoke["args"]
            .items()
            .iter()
            .enumerate()
            .filter_map(|(number, argument)| Some((number, argument.as_str()?)))
        {
            let pointer = format!("{at}/args/{number}");
            let from_setting = matches!(pieces(argument).next(), Some((_, Some(Placeholder::Param(_)))));
            let is_script = regex!(r"\.(py|[cm]?js|ts|sh|rb|pl)$").is_match(argument)
                || (number == 0 && !matches!(program, Ok(Program::PluginFile(_))));
            if from_setting && is_script {
                self.add(
                    Code::ScriptFromSetting,
                    pointer,
                    "ship the script with the plugin, and name it by {{pluginDir}}",
                );
            } else if is_machine_path(argument) {
                self.add(Code::MachinePath, pointer, "the argument is a path on one machine");
            } else if let Some(file) = argument.strip_prefix("{{pluginDir}}/").filter(|file| !file.contains("{{")) {
                self.must_exist(file, pointer);
            }
        }
    }

    fn url(&mut self, template: &str, at: &str) {
        let pointer = format!("{at}/url");
        if self.manifest.tier() != Some(Tier::Privileged) {
            self.add(
                Code::HttpTier,
                &pointer,
                "Channek's docs disagree on whether a plugin that is not privileged may have an `http` provider",
            );
        }
        // `None` once a machine-level setting has had its say, as only its value can tell whether the host is complete.
        let mut start = Some(String::new());
        for (written, placeholder) in pieces(template) {
            let is_open = start.as_deref().is_some_and(|start| !fixes_origin(start));
            match placeholder {
                None => start.iter_mut().for_each(|start| start.push_str(written)),
                Some(Placeholder::Param(key)) if !self.params.is_channel_level(key) => start = None,
                Some(_) if is_open => {
                    return self.add(
                        Code::UrlHost,
                        pointer,
                        format!("{written} could choose the URL's scheme, host or port"),
                    );
                }
                Some(Placeholder::Param(key)) => {
                    self.add(Code::UrlChannelSetting, &pointer, format!("a card can steer the request through `{key}`"))
                }
                Some(_) => {}
            }
        }
    }

    fn output(&mut self, invoke: &Value, at: &str) {
        let mut names: Vec<(String, &str)> = Vec::new();
        if let Some(name) = invoke["result"]["saveAs"].as_str() {
            let is_elsewhere = name.split('/').any(|part| part == "..") || name.starts_with(['/', '~']);
            if is_elsewhere
                || ["{{tmpDir}}", "{{pluginDir}}", "{{workspaceRoot}}"].iter().any(|folder| name.starts_with(folder))
            {
                self.add(Code::OutputElsewhere, format!("{at}/result/saveAs"), "`saveAs` leads out of {{outputDir}}");
            }
            names.push((format!("{at}/result/saveAs"), name));
        } else if invoke["kind"] == "command" {
            let mut is_mentioned = false;
            each_string(invoke, &mut at.to_owned(), &mut |_, template| {
                is_mentioned |= uses(template, Placeholder::OutputDir)
            });
            if !is_mentioned {
                self.faults.push(
                    Fault::new(
                        Code::OutputElsewhere,
                        format!("{at}/args"),
                        "the program is never told {{outputDir}}, so its output lands elsewhere",
                    )
                    .with_level(Level::Warning),
                );
            }
            let arguments = invoke["args"].items().iter().enumerate();
            let outputs =
                arguments.filter_map(|(number, argument)| Some((format!("{at}/args/{number}"), argument.as_str()?)));
            names.extend(outputs.filter(|(_, argument)| argument.contains("{{outputDir}}/")));
        }
        for (pointer, _) in names.into_iter().filter(|(_, name)| !uses(name, Placeholder::RunId)) {
            self.add(
                Code::OutputWithoutRunId,
                pointer,
                "without {{runId}} in its name, the output of two calls collides",
            );
        }
    }

    fn requirement(&mut self, requirement: Contribution<'_>) {
        let probe = &requirement.value["probe"];
        self.placeholders(probe, requirement.pointer("/probe"));
        if probe["kind"] == "command" {
            self.faults.extend(probe_breaches(self.manifest, requirement, self.params));
        }
        if timeout_ms(probe).is_some_and(|timeout| timeout > MAX_PROBE_MS) {
            self.add(Code::ProbeTimeout, requirement.pointer("/probe/timeoutMs"), "a probe gets 30 seconds at most");
        }
        if requirement.value["remedy"]["kind"] == "component" {
            self.add(
                Code::ComponentRemedy,
                requirement.pointer("/remedy"),
                "only the app may write a `component` remedy",
            );
        }
    }
}

/// What is wrong with the `default` of a setting of this kind. The plugin loads all the same.
fn default_problem(kind: &str, default: &Value) -> Option<&'static str> {
    match kind {
        "string" | "boolean" | "number" | "select" | "dynamicSelect" | "directory" | "file" if default.is_null() => {
            Some("has no `default`")
        }
        "string" if !default.is_string() => Some("needs a `default` that is a string"),
        "boolean" if !default.is_boolean() => Some("needs a `default` that is true or false"),
        _ => None,
    }
}
