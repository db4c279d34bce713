//! Findings on Channek's plugins, and on what a channel asks of them.

use std::path::Path;

use foldhash::HashMap;
use nodejs_semver::Range;
use plugplan_channek_reader::validate::member;
use plugplan_channek_reader::{Examined, MANIFEST_FILE, examine, plugin_folders};
use plugplan_codes::{Code, Diagnostic, Error, Level, Result};
use plugplan_host::scoped::{ScopedHost, check_answer, nothing_to_check};
use plugplan_index::{Probe, parallel};
use plugplan_protocol::{CheckAnswer, CheckRequest, ResolveRequest};
use plugplan_scoped::{Scope, located};
use plugplan_text::json::Lenient;
use plugplan_text::paths;
use plugplan_text::suggest::near_matches;

use super::inputs::CallValues;
use super::installation::Verdict;
use super::params::{FILE_LAYERS, Params};
use super::{Installation, lints, preferences};

impl Installation {
    pub(super) fn findings(&self, request: &CheckRequest) -> Result<CheckAnswer> {
        if request.paths.is_empty() {
            return self.installation_findings().map(check_answer);
        }
        let mut findings = Vec::new();
        for path in self.checked_folders(request)? {
            let folders = plugin_folders(&path, true, &mut Probe::new(&self.options.files, &path))
                .map_err(|error| Error::new(Code::Unreadable, error.to_string()).in_file(&path))?;
            let found = parallel::map(folders.len(), 12, |at| self.folder_findings(&folders[at].0, &folders[at].1));
            if found
                .iter()
                .all(|findings| findings.first().is_some_and(|finding| finding.code == Code::ManifestMissing))
            {
                findings.push(nothing_to_check(&path, MANIFEST_FILE));
                continue;
            }
            findings.extend(found.into_iter().flatten());
            findings.extend(folders.iter().filter_map(|(path, real)| self.clash(path, real)));
        }
        Ok(check_answer(findings))
    }

    fn folder_findings(&self, path: &Path, real: &Path) -> Vec<Diagnostic> {
        let files = &self.options.files;
        let is_builtin = self.site.builtin.as_deref() == path.parent();
        match examine(path, real, is_builtin, &mut Probe::new(files, path)) {
            Ok(Examined { bytes, manifest, mut rejections }) => {
                rejections.extend(lints::all(&manifest, path, is_builtin, files));
                located(
                    rejections,
                    &path.join(MANIFEST_FILE),
                    &bytes,
                    manifest.0["id"].text().unwrap_or(paths::name(path)),
                )
            }
            Err(fault) => vec![*fault],
        }
    }

    /// The machine's plugin that has the folder's id already.
    fn clash(&self, path: &Path, real: &Path) -> Option<Diagnostic> {
        let id = paths::name(path);
        let other = self
            .catalog
            .copies(id)
            .next()
            .filter(|first| matches!(first.scope(), Scope::Builtin | Scope::User) && first.real() != real)?;
        let message = format!(
            "the {} plugin in {} has this id, so a channel could not load this copy",
            other.scope().label(),
            other.path().display()
        );
        Some(Diagnostic::new(Code::DuplicateId, path, message).about(id))
    }

    fn installation_findings(&self) -> Result<Vec<Diagnostic>> {
        let plugins: Vec<_> = self.catalog.plugins().map(|plugin| (plugin.path(), plugin.real())).collect();
        let mut findings = self.diagnostics();
        findings.extend(self.blocked_plugins().into_iter().map(|finding| {
            let plugin = finding.plugin_id.as_deref().and_then(|id| self.catalog.plugin(id));
            finding.at(plugin.and_then(|plugin| self.field_position(plugin, &self.cause(plugin))))
        }));
        findings.extend(
            parallel::map(plugins.len(), 12, |at| self.folder_findings(plugins[at].0, plugins[at].1))
                .into_iter()
                .flatten(),
        );
        let of_app = self
            .state
            .documents()
            .filter(|document| self.state.user.as_ref().is_none_or(|user| user.path != document.path));
        findings.extend(of_app.filter_map(|document| document.looseness()));
        if let Some(file) = &self.state.enablement {
            let mut ids: Vec<_> =
                self.state.switches.iter().map(|(id, switch)| (id.as_str(), switch.pointer.clone())).collect();
            ids.sort();
            findings.extend(self.misspelt_ids(file, ids.into_iter()));
        }
        findings.extend(self.shared_name_findings()?);
        findings.extend(self.setting_findings()?);
        findings.extend(preferences::mistakes(&self.state, None));
        findings.extend(self.unknown_providers_turned_off());
        findings.extend(self.card_findings()?);
        Ok(findings)
    }

    fn shared_name_findings(&self) -> Result<Vec<Diagnostic>> {
        let (mut findings, mut owners) = (Vec::new(), HashMap::default());
        let mut warn = |code, id: &str, message: String| {
            findings.extend(
                self.catalog
                    .plugin(id)
                    .map(|plugin| Diagnostic::new(code, Self::manifest_path(plugin), message).about(id)),
            );
        };
        for id in self.capability_ids() {
            let capability = self.definition(id, None)?;
            for plugin in &capability.definition_conflicts {
                warn(
                    Code::DefinitionConflict,
                    plugin,
                    format!("{plugin} defines `{id}` otherwise than {} does", capability.defined_by[0]),
                );
            }
        }
        for plugin in self.catalog.plugins() {
            for provider in self.provider_ids(plugin) {
                let first = *owners.entry(provider.clone()).or_insert(plugin.id());
                if first != plugin.id() {
                    warn(
                        Code::DuplicateProvider,
                        plugin.id(),
                        format!("{first} has a provider `{provider}` too, so a preference names both"),
                    );
                }
            }
        }
        Ok(findings)
    }

    /// The values in each layer that never reach a plugin.
    fn setting_findings(&self) -> Result<Vec<Diagnostic>> {
        let mut findings = Vec::new();
        for (layer, (document, base)) in
            FILE_LAYERS.into_iter().filter_map(|layer| Some((layer, layer.document(&self.state)?)))
        {
            let by_plugin = || document.value.pointer(base).into_iter().flat_map(|all| all.members());
            let ids = by_plugin().map(|(id, _)| (id, member(base, id))).filter(|(id, _)| id.contains('.'));
            findings.extend(self.misspelt_ids(document, ids));
            for (id, values) in by_plugin() {
                let Some(plugin) = self.catalog.plugin(id) else { continue };
                let manifest = self.reread(plugin)?.manifest;
                let params = Params::declared(&manifest);
                for (key, value) in values.members() {
                    let (code, problem) = match params.get(key) {
                        None => (Code::SettingUndeclared, "the plugin declares no such setting"),
                        Some(param) if !param.holds_value() => {
                            (Code::SecretInFile, "a setting of this type is never read from a file")
                        }
                        Some(param) if param.is_machine_level && layer.is_of_channel() => {
                            (Code::SettingIsMachineLevel, "only the machine's user may set it")
                        }
                        Some(param) if !value.is_null() && !param.is_allowed(value) => {
                            (Code::UnlistedOption, "it is none of the options, so the default holds")
                        }
                        Some(_) => continue,
                    };
                    let finding =
                        Diagnostic::new(code, &document.path, format!("`{key}` of {id} is ignored: {problem}"));
                    findings.push(finding.at(document.position(&member(&member(base, id), key))).about(id));
                }
            }
        }
        Ok(findings)
    }

    /// The ids in `providers.off` of the user's settings that switch nothing off.
    fn unknown_providers_turned_off(&self) -> Vec<Diagnostic> {
        let Some(user) = &self.state.user else { return Vec::new() };
        let known: Vec<_> = self.catalog.plugins().flat_map(|plugin| self.provider_ids(plugin)).collect();
        let mut findings = Vec::new();
        for (number, id) in user.value["providers"]["off"].items().iter().enumerate() {
            let Some(id) = id.text().filter(|id| !known.iter().any(|provider| provider == id)) else { continue };
            let mut finding = Diagnostic::new(Code::UnknownId, &user.path, format!("no provider has the id `{id}`"));
            if let Some(near) = near_matches(id, known.iter().map(String::as_str)).first() {
                finding = finding.with_help(format!("did you mean `{near}`?"));
            }
            findings.push(finding.at(user.position(&format!("/providers/off/{number}"))));
        }
        findings
    }

    /// What the card's `requires` asks for and cannot have.
    fn card_findings(&self) -> Result<Vec<Diagnostic>> {
        let (card, mut findings) = (&self.state.card, Vec::new());
        let requires = &card.value["requires"];
        let finding = |code, pointer: String, message: String| {
            Diagnostic::new(code, &card.path, message).at(card.position(&format!("/requires/{pointer}")))
        };
        if requires["app"]
            .text()
            .is_some_and(|range| !Range::parse(range).is_ok_and(|range| range.satisfies(&self.app_version)))
        {
            let message = format!("the card asks for another version of the app than {}", self.app_version);
            findings.push(finding(Code::CardNeedsApp, "app".to_owned(), message));
        }
        for (at, wanted) in requires["plugins"].items().iter().enumerate() {
            let id = wanted["id"].text().or(wanted.text()).unwrap_or_default();
            let problem = match self.catalog.plugin(id) {
                Some(plugin) if self.verdict(plugin) == Verdict::Usable => continue,
                Some(plugin) => self.cause(plugin).message,
                None => "it is not installed, or not valid".to_owned(),
            };
            let level = if wanted["optional"] == true { Level::Note } else { Level::Error };
            let message = format!("the card needs {id}, but {problem}");
            findings.push(finding(Code::CardNeedsPlugin, format!("plugins/{at}"), message).with_level(level));
        }
        for (at, wish) in requires["providers"].items().iter().enumerate() {
            let Some(capability) = wish["capability"].text() else { continue };
            let request = ResolveRequest { capability: capability.to_owned(), ..ResolveRequest::default() };
            let ranked = self.ranked(&request, &CallValues::default())?;
            let refusals = ranked
                .iter()
                .map(|provider| Some(format!("{} is {}", provider.provider_id, provider.route.as_ref().err()?.reason)));
            if let Some(refusals) = refusals.collect::<Option<Vec<_>>>() {
                let why = if refusals.is_empty() { "no plugin provides it".to_owned() } else { refusals.join(", ") };
                let message = format!("a call of `{capability}` is certain to fail: {why}");
                findings.push(finding(Code::CardNeedsCapability, format!("providers/{at}"), message));
            }
        }
        Ok(findings)
    }
}
