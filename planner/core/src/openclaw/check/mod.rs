//! `check`: the faults of some plugin folders, or of a whole installation.

mod form;
mod keys;
mod manifest;
mod owners;
mod policy;

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use plugplan_registry::index::parallel;
use plugplan_registry::openclaw::{Field, Origin, Plugin};
use plugplan_registry::paths;

use super::Installation;
use super::explain::Explainer;
use crate::protocol::{CheckAnswer, CheckRequest};
use crate::{Cache, Diagnostic, Environment, Level, Options, Result};
use manifest::Target;

/// The variables that decide whether a folder is admitted, wherever it lies.
const GATE_VARIABLES: [&str; 2] = ["OPENCLAW_COMPATIBILITY_HOST_VERSION", "OPENCLAW_NIX_MODE"];
/// From how many manifests on threads pay.
const PARALLEL_FROM: usize = 16;

impl Installation {
    pub(super) fn check(&self, request: &CheckRequest) -> Result<CheckAnswer> {
        if request.paths.is_empty() {
            return Ok(self.check_installation());
        }
        let roots = request.roots(&self.site.environment);
        Ok(self.holding_only(&roots)?.check_folders(&roots))
    }

    pub(crate) fn is_config_file(&self, path: &Path) -> bool {
        self.config.documents.iter().any(|document| document.path == path)
    }

    fn check_installation(&self) -> CheckAnswer {
        let faults = self.boot_faults();
        let mut others = self.plugin_findings(|_, is_shadowed| !is_shadowed);
        // An operator can do nothing about the style of OpenClaw's own manifests.
        let is_bundled = |id: &str| self.catalog.with_id(id).is_some_and(Plugin::is_bundled);
        others.retain(|finding| finding.level < Level::Note || !finding.plugin_id.as_deref().is_some_and(is_bundled));
        others.extend(self.discovery_findings());
        self.explain(|explainer| {
            others.extend(explainer.policy_findings());
            others.extend(explainer.owner_findings());
        });
        let place = |finding: &'_ Diagnostic| finding.line.map(|line| (finding.path.clone(), line, finding.column));
        let taken: HashSet<_> = faults.iter().filter_map(place).collect();
        others.retain(|finding| place(finding).is_none_or(|place| !taken.contains(&place)));
        CheckAnswer { boots: faults.is_empty(), findings: [faults, in_order(others)].concat() }
    }

    /// This host with no config, no state and no installed plugin but `roots`, so that all machines find the same.
    fn holding_only(&self, roots: &[PathBuf]) -> Result<Self> {
        let environment = &self.site.environment;
        let nowhere = paths::text(&environment.absolute("/nonexistent/plugplan"));
        let gates = GATE_VARIABLES.into_iter().filter_map(|name| Some((name, environment.get(name)?)));
        Self::open(&Options {
            host_dir: self.site.host.as_ref().map(|host| host.folder.clone()),
            environment: Some(Environment::new(gates.chain([("HOME", nowhere.as_str())]), &nowhere)),
            roots: roots.to_vec(),
            files: self.files.clone(),
            cache: Cache::Off,
            ..Options::default()
        })
    }

    fn check_folders(&self, roots: &[PathBuf]) -> CheckAnswer {
        let real = |root: &PathBuf| self.files.real(root).unwrap_or_else(|_| root.clone());
        // A bundled plugin is known by its real path.
        let asked: HashSet<_> = roots.iter().flat_map(|root| [root.clone(), real(root)]).collect();
        let is_asked = |path: &str| Path::new(path).ancestors().any(|above| asked.contains(above));
        let mut findings = self.plugin_findings(|target, _| {
            is_asked(&target.folder.path) || target.folder.entries.iter().any(|entry| is_asked(&entry.source))
        });
        let host = self.site.host.iter().map(|host| &host.folder);
        let is_hosts = |path: &str| host.clone().any(|host| Path::new(path).starts_with(host)) && !is_asked(path);
        findings.extend(self.discovery_findings().filter(|finding| !is_hosts(&finding.path)));

        let admitted =
            self.plugins().flat_map(|plugin| [Some(plugin.folder().path.as_str()), plugin.source()]).flatten();
        let refused = findings.iter().filter(|finding| finding.code != "package-ignored");
        let found = admitted.chain(refused.map(|finding| finding.path.as_str()));
        let filled: HashSet<_> = found.flat_map(|path| Path::new(path).ancestors()).collect();
        let empty = roots.iter().filter(|root| !filled.contains(root.as_path()) && !filled.contains(&*real(root)));
        let no_plugin = |root| {
            Diagnostic::error("no-plugin", root, "there is no plugin here, nor in a folder directly below")
                .with_help("a plugin has an openclaw.plugin.json and an entry file, such as index.js")
        };
        let empty: Vec<_> = empty.map(no_plugin).collect();
        let (faults, others): (Vec<_>, _) =
            findings.into_iter().chain(empty).partition(|finding| finding.code == "schema-invalid");
        CheckAnswer { boots: faults.is_empty(), findings: [faults, in_order(others)].concat() }
    }

    /// What discovery noticed. Whatever keeps a plugin out is an error here, even where OpenClaw only warns.
    fn discovery_findings(&self) -> impl Iterator<Item = Diagnostic> {
        let rejections = self.catalog.rejected().count();
        self.diagnostics().into_iter().enumerate().map(move |(at, finding)| {
            let keeps_out = at < rejections && !matches!(finding.code.as_str(), "shadowed" | "package-ignored");
            Diagnostic { level: if keeps_out { Level::Error } else { finding.level }, ..finding }
        })
    }

    /// Lints the manifests that `is_wanted` accepts. It is also told whether another copy shadows the plugin.
    fn plugin_findings(&self, is_wanted: impl Fn(&Target<'_>, bool) -> bool) -> Vec<Diagnostic> {
        let admitted: Vec<_> = self.explain(|explainer| {
            let target = |plugin| Target {
                is_inert: is_inert(explainer, plugin),
                is_bundled: plugin.is_bundled(),
                folder: plugin.folder(),
            };
            self.plugins().map(|plugin| (target(plugin), false)).collect()
        });
        let rejected = self.catalog.rejected().map(|(rejected, folder)| {
            let is_bundled = Origin::from(&rejected.origin) == Origin::Bundled;
            (Target { folder, is_bundled, is_inert: false }, rejected.cause.code == "shadowed")
        });
        let mut seen = HashSet::default();
        let targets: Vec<_> = (admitted.into_iter().chain(rejected))
            .filter(|(target, is_shadowed)| is_wanted(target, *is_shadowed) && seen.insert(target.folder.root.as_str()))
            .collect();
        parallel::map(targets.len(), PARALLEL_FROM, |at| self.lint_manifest(&targets[at].0)).concat()
    }
}

/// Whether nothing calls for the plugin now, and its manifest names nothing by which an event or a config could.
fn is_inert<'a>(explainer: &Explainer<'a, '_>, plugin: Plugin<'a>) -> bool {
    let manifest = plugin.manifest();
    explainer.startup.reasons(plugin).is_empty()
        && !(manifest.is_memory || manifest.is_context_engine || plugin.fields().has(Field::OnConfigPaths))
        && explainer.events(plugin).is_empty()
}

/// The gravest first, then by place, and each once.
fn in_order(mut findings: Vec<Diagnostic>) -> Vec<Diagnostic> {
    fn rank(finding: &Diagnostic) -> impl Ord {
        (finding.level, &finding.path, finding.line, finding.column, &finding.message)
    }
    findings.sort_by(|left, right| rank(left).cmp(&rank(right)));
    findings.dedup_by(|left, right| rank(left) == rank(right));
    findings
}
