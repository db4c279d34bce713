//! Findings on Fizz's plugins and switches, and on what installing a folder would do.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use plugplan_codes::{Code, Diagnostic, Error, Fault, Result};
use plugplan_files::Kind;
use plugplan_fizz_reader::{Candidate, MANIFEST_FILE, Manifest, Overrides, Root, examine, sources};
use plugplan_host::scoped::{ScopedHost, check_answer, nothing_to_check};
use plugplan_index::{Probe, parallel};
use plugplan_protocol::{CheckAnswer, CheckRequest, PackageConflict};
use plugplan_scoped::{Folder, MAX_MANIFEST_BYTES, Scope, located, read_manifest};
use plugplan_text::json::Lenient;
use serde_json::Value;

use super::Installation;

const MAX_INSTALL_FILES: usize = 200;
const MAX_INSTALL_BYTES: u64 = 5 << 20;

/// The values that Fizz passes over without a word.
pub(super) fn ignored_values(written: &Value) -> Vec<Fault> {
    let ignored = |field: &&str| written.get(field).is_some_and(|value| value.text().is_none());
    let fault = |field| {
        Fault::new(Code::IgnoredValue, format!("/{field}"), format!("`{field}` is ignored, as it holds no text"))
    };
    ["description", "author", "icon"].into_iter().filter(ignored).map(fault).collect()
}

fn lints(manifest: &Manifest, written: &Value) -> Vec<Fault> {
    let mut faults = ignored_values(written);
    if manifest.engine.is_some() {
        let message = "Fizz checks the syntax of `engines.fizz`, and never compares it with its version";
        faults.push(Fault::new(Code::EnginesNotEnforced, "/engines/fizz", message));
    }
    if let Some((folder, _)) = manifest.entry.rsplit_once('/') {
        let message = format!("an edit outside `{folder}` will not make Fizz import the plugin again");
        faults.push(Fault::new(Code::NarrowHotReload, "/entry", message));
    }
    for (package, range) in
        manifest.dependencies.iter().filter(|(_, range)| nodejs_semver::Range::parse(range).is_err())
    {
        let message =
            format!("Fizz accepts `{range}` for `{package}`, but it is no range, so pnpm will fail for the whole root");
        faults.push(Fault::new(Code::UnusableRange, "/dependencies", message));
    }
    faults
}

impl Installation {
    pub(super) fn findings(&self, request: &CheckRequest) -> Result<CheckAnswer> {
        if request.paths.is_empty() {
            return Ok(check_answer(self.installation_findings()));
        }
        let (files, mut findings) = (&self.options.files, Vec::new());
        for path in self.checked_folders(request)? {
            let is_plugin = files.lstat(&path.join(MANIFEST_FILE)).is_ok();
            let root = Root { scope: Scope::Root, path, is_plugin };
            let folders = (root.folders(&mut Probe::new(files, &root.path)))
                .map_err(|error| Error::new(Code::Unreadable, error.to_string()).in_file(&root.path))?;
            let examined = parallel::map(folders.len(), 12, |at| {
                let (path, real) = &folders[at];
                examine(path, real, &mut Probe::new(files, path))
            });
            let lacks_manifest =
                |folder: &Folder<_>| folder.faults.iter().any(|fault| fault.code == Code::ManifestMissing);
            if examined.iter().all(lacks_manifest) {
                findings.push(nothing_to_check(&root.path, MANIFEST_FILE));
                continue;
            }
            let mut first_with_id = HashMap::default();
            for folder in &examined {
                findings.extend(folder.faults.iter().cloned());
                if folder.manifest.is_some() {
                    findings.extend(self.manifest_findings(folder.path.as_ref()));
                    findings.extend(self.install_findings(folder));
                    let first = *first_with_id.entry(&folder.id).or_insert(&folder.path);
                    let twin =
                        format!("{first} has the id `{}` too, and Fizz uses whichever it lists first", folder.id);
                    findings.extend(
                        (*first != folder.path)
                            .then(|| Diagnostic::new(Code::DuplicateId, &folder.path, twin).about(&folder.id)),
                    );
                }
            }
            findings.extend((!is_plugin).then(|| Overrides::read(files, &root.path).fault).flatten());
        }
        Ok(check_answer(findings))
    }

    fn manifest_findings(&self, folder: &Path) -> Vec<Diagnostic> {
        let path = folder.join(MANIFEST_FILE);
        let Ok((bytes, written)) = read_manifest(&path, self.options.files.read(&path, MAX_MANIFEST_BYTES)) else {
            return Vec::new();
        };
        let findings = |manifest: Manifest| located(lints(&manifest, &written), &path, &bytes, &manifest.id);
        Manifest::read(&written, |_| true).map(findings).unwrap_or_default()
    }

    /// What Fizz's install request would answer for the folder, in each scope.
    fn install_findings(&self, folder: &Folder<Manifest>) -> Vec<Diagnostic> {
        let (id, path) = (folder.id.as_str(), Path::new(&folder.path));
        let installed =
            || self.catalog.copies(id).filter(|copy| copy.manifest().is_some() && copy.scope() != Scope::Root);
        if let Some(itself) = installed().find(|copy| copy.real() == Path::new(&folder.real)) {
            return self.objections(itself).collect();
        }
        let mut findings = Vec::new();
        let mut warn = |code, message: String| findings.push(Diagnostic::new(code, path, message).about(id));
        let describe =
            |copy: Candidate<'_>| format!("the {} plugin in {}", copy.scope().label(), copy.path().display());
        for root in &self.site.roots {
            let (how, rival) = match root.scope {
                Scope::User => ("globally", installed().find(|copy| copy.scope() != Scope::Workspace)),
                Scope::Workspace => ("into the project", installed().next()),
                Scope::Builtin | Scope::Root => continue,
            };
            let target = root.path.join(id);
            let taken = self.options.files.lstat(&target).is_ok().then(|| format!("{} exists", target.display()));
            match (rival.map(|copy| format!("{} has its id", describe(copy))).or(taken), installed().next()) {
                (Some(obstacle), _) => {
                    warn(Code::InstallRefused, format!("installing `{id}` {how} would be refused (409): {obstacle}"))
                }
                (None, Some(copy)) => {
                    warn(
                        Code::InstallHidden,
                        format!("installed {how}, `{id}` would be hidden in this project by {}", describe(copy)),
                    );
                }
                (None, None) => {}
            }
        }
        let sources = sources::source_files(&self.options.files, path).unwrap_or_default();
        let (count, bytes) = (sources.len(), sources.iter().map(|(_, meta)| meta.size).sum::<u64>());
        if count > MAX_INSTALL_FILES || bytes > MAX_INSTALL_BYTES {
            let size = format!("it has {count} files and {bytes} bytes, and a request may have 200 and 5 MiB");
            warn(Code::InstallTooLarge, format!("installing `{id}` would be refused (400): {size}"));
        }
        findings
    }

    fn installation_findings(&self) -> Vec<Diagnostic> {
        let plugins: Vec<_> = self.catalog.plugins().map(Candidate::path).collect();
        let mut findings = self.diagnostics();
        findings
            .extend(parallel::map(plugins.len(), 12, |at| self.manifest_findings(plugins[at])).into_iter().flatten());
        findings.extend(self.state.document.looseness());
        findings.extend(self.link_findings());
        findings.extend(self.override_findings());
        findings.extend(self.list_findings());
        let knows_others = !self.state.document.value["workspaces"].items().is_empty() && self.state.project.is_none();
        findings.extend(self.site.project.as_ref().filter(|_| knows_others).map(|project| {
            let message = format!("{} is none of Fizz's projects, so no project's list applies", project.display());
            Diagnostic::new(Code::UnknownProject, &self.state.document.path, message)
        }));
        for PackageConflict { package, kept, dropped } in
            self.packages().roots.into_iter().flat_map(|root| root.conflicts)
        {
            let Some(plugin) = self.catalog.plugin(&dropped.plugin_id) else { continue };
            let message = format!(
                "`{}` wants {package} {}, but its root gets {}, which `{}` names first",
                dropped.plugin_id, dropped.range, kept.range, kept.plugin_id
            );
            let position = self.manifest_position(plugin, &format!("/dependencies/{}", package.replace('/', "~1")));
            findings.push(
                Diagnostic::new(Code::PackageConflict, Self::manifest_path(plugin), message)
                    .at(position)
                    .about(plugin.id()),
            );
        }
        findings
    }

    fn link_findings(&self) -> impl Iterator<Item = Diagnostic> {
        let files = &self.options.files;
        let links = self.site.roots.iter().filter(|root| !root.is_plugin).flat_map(|root| {
            let entries = files.list(&root.path).unwrap_or_default().into_iter();
            entries.filter(|(_, kind)| *kind == Kind::Link).map(|(name, _)| root.path.join(name))
        });
        links.filter(|link| files.stat(&link.join(MANIFEST_FILE)).is_ok()).map(|link| {
            Diagnostic::new(Code::LinkIgnored, link, "Fizz passes over a link, even to a plugin")
                .with_help("copy the folder here instead")
        })
    }

    fn override_findings(&self) -> Vec<Diagnostic> {
        let used = self.catalog.candidates().filter_map(|plugin| Some((plugin.root(), self.override_of(plugin)?.0)));
        let used: HashSet<_> = used.collect();
        let mut findings = Vec::new();
        for (root, file) in self.overrides.iter().enumerate() {
            for (number, entry) in file.entries.iter().enumerate() {
                let (code, message, help) = if !used.contains(&(root, number)) {
                    let help = "`module` is the path of a plugin's folder or entry file, not its id, and only its first entry counts";
                    (Code::EntryUnused, "this entry applies to no plugin", help)
                } else if file.is_map && entry.config.as_ref().is_some_and(|config| config["enabled"] == false) {
                    let help = "write `plugins` as a list of `{module, enabled, config}`";
                    (Code::MapCannotDisable, "in this form `enabled` is only config, and switches nothing off", help)
                } else {
                    continue;
                };
                findings.push(Diagnostic::new(code, &file.path, message).at(file.position(number)).with_help(help));
            }
        }
        findings
    }

    /// Ids in a disabled list that has no power over the plugin of that id.
    fn list_findings(&self) -> Vec<Diagnostic> {
        let (document, mut findings) = (&self.state.document, Vec::new());
        for (list, is_project) in
            [(&self.state.global, false)].into_iter().chain(self.state.project.iter().map(|list| (list, true)))
        {
            let items = document.value.pointer(&list.pointer).map_or(&[][..], Value::items);
            let ids =
                items.iter().enumerate().filter_map(|(at, id)| Some((id.as_str()?, format!("{}/{at}", list.pointer))));
            findings.extend(self.misspelt_ids(document, ids.clone()));
            for (id, pointer) in ids {
                let is_governed = |copy: Candidate<'_>| (copy.scope() == Scope::Workspace) == is_project;
                let Some(plugin) = self.catalog.plugin(id).filter(|_| !self.catalog.copies(id).any(is_governed)) else {
                    continue;
                };
                let message =
                    format!("this list cannot switch off `{id}`, which is a {} plugin", plugin.scope().label());
                let position = document.position(&pointer);
                findings.push(Diagnostic::new(Code::SwitchHasNoEffect, &document.path, message).at(position).about(id));
            }
        }
        findings
    }
}
