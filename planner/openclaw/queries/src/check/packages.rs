//! `check PATH`: plugins that need not be installed, in folders or archives, on this host or on any known release.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use indexmap::{IndexMap, IndexSet};
use plugplan_codes::{Code, Diagnostic, Error, Level, Result};
use plugplan_files::own_folder::OwnFolder;
use plugplan_files::{Environment, Files};
use plugplan_index::Cache;
use plugplan_openclaw_explain::unchecked_rules;
use plugplan_openclaw_reader::install::archive;
use plugplan_openclaw_reader::{Plugin, install};
use plugplan_openclaw_release::Release;
use plugplan_options::{Options, Origin};
use plugplan_protocol::{CheckAnswer, CheckRequest, ReleaseVerdict};
use plugplan_text::paths::{self, is_unpacked_folder};
use serde_json::{Value, json};

use super::sources::{point_at_sources, stale_build};
use super::{code, discovery_findings, in_order, manifest_findings};
use crate::inquiry::Inquiry;
use crate::installation::Installation;

/// The variables that decide whether a folder is admitted, wherever it lies.
const GATE_VARIABLES: [&str; 2] = ["OPENCLAW_COMPATIBILITY_HOST_VERSION", "OPENCLAW_NIX_MODE"];
const ALSO_REFUSED_BY_INSTALLER: [Code; 5] = [
    Code::PluginApiMismatch,
    Code::HostTooOld,
    Code::MinHostVersionInvalid,
    Code::ManifestSyntax,
    Code::PackageEntriesInvalid,
];

/// What a request's paths hold.
struct Packages {
    /// Files and folders. An archive is shown as a folder.
    roots: Vec<PathBuf>,
    /// The disk, with the archives' contents laid over it.
    files: Files,
    /// For the archives that the installer would not even unpack.
    refusals: Vec<Diagnostic>,
}

impl Packages {
    fn open(installation: &Installation, request: &CheckRequest) -> Result<Self> {
        let mut packages = Self { roots: Vec::new(), files: installation.files.clone(), refusals: Vec::new() };
        for root in request.roots(&installation.site.environment) {
            if !paths::is_archive(&root) {
                packages.roots.push(root);
                continue;
            }
            match archive::lay_over(&mut packages.files, &root) {
                Ok(folder) => packages.roots.push(folder),
                Err(error) if error.code() == Code::NotInstallable => {
                    let finding = Diagnostic::new(Code::NotInstallable, &root, error.message());
                    packages.refusals.push(finding.with_help(error.help().unwrap_or_default()));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(packages)
    }

    fn findings(&self, installation: &Installation, release: Option<&str>) -> Result<Vec<Diagnostic>> {
        if self.roots.is_empty() {
            return Ok(self.refusals.clone());
        }
        let alone = holding_only(installation, self, release)?.with_code_as_packed();
        let inquiry = Inquiry::new(&alone);
        let mut findings =
            [self.refusals.clone(), folder_findings(&inquiry, &self.roots), install_findings(&inquiry, self)].concat();
        point_at_sources(&mut findings, &self.files);
        findings.extend(alone.plugins().filter(|it| !it.is_bundled()).filter_map(|it| stale_build(it, &self.files)));
        Ok(findings)
    }
}

pub fn check(installation: &Installation, request: &CheckRequest) -> Result<CheckAnswer> {
    let packages = Packages::open(installation, request)?;
    let (findings, releases) = match request.release.as_deref() {
        None => (packages.findings(installation, None)?, Vec::new()),
        Some(asked) => on_releases(installation, &packages, &releases_named(asked)?)?,
    };
    let (faults, others): (Vec<_>, _) = findings.into_iter().partition(|finding| finding.code == Code::SchemaInvalid);
    Ok(CheckAnswer {
        boots: faults.is_empty(),
        unchecked: if releases.is_empty() { unchecked_rules(&installation.site, &Value::Null) } else { Vec::new() },
        findings: [faults, in_order(others)].concat(),
        releases,
    })
}

/// Oldest first. `asked` is `all`, or releases and ranges such as `2026.8.1..` with commas between them.
fn releases_named(asked: &str) -> Result<Vec<&'static str>> {
    let known = Vec::from_iter(Release::known().iter().map(Release::version));
    let position = |name: &str, if_blank: usize| match name.trim().trim_start_matches('v') {
        "" => Ok(if_blank),
        version => known.iter().position(|release| *release == version).ok_or_else(|| {
            let help =
                format!("name one of {}, or `all`; or pass that release's package to --host-dir", known.join(", "));
            Error::bad_request(format!("the rules of OpenClaw {version} are not built in")).with_help(help)
        }),
    };
    let mut chosen = BTreeSet::new();
    for part in asked.split(',').filter(|part| !part.trim().is_empty()) {
        let range = if part.trim().eq_ignore_ascii_case("all") {
            ("", "")
        } else {
            part.split_once("..").unwrap_or((part, part))
        };
        chosen.extend(position(range.0, 0)?..=position(range.1, known.len() - 1)?);
    }
    if chosen.is_empty() {
        return Err(Error::bad_request("this names no release").with_help("a range has its older end first"));
    }
    Ok(chosen.into_iter().map(|at| known[at]).collect())
}

/// Such as `2026.6.1 to 2026.7.35, 2026.9.6`, for those of `releases` that are `seen`.
fn runs_of(releases: &[&str], seen: &IndexSet<&str>) -> String {
    let runs = releases.split(|release| !seen.contains(release)).filter_map(|run| match run {
        [] => None,
        [first, _, .., last] => Some(format!("{first} to {last}")),
        _ => Some(run.join(", ")),
    });
    Vec::from_iter(runs).join(", ")
}

/// A finding that holds on only some of the releases says on which.
fn on_releases(
    installation: &Installation,
    packages: &Packages,
    releases: &[&str],
) -> Result<(Vec<Diagnostic>, Vec<ReleaseVerdict>)> {
    let (mut seen_on, mut verdicts) = (IndexMap::new(), Vec::new());
    for &release in releases {
        let findings = in_order(packages.findings(installation, Some(release))?);
        let errors: IndexSet<_> =
            findings.iter().filter(|found| found.level == Level::Error).map(|found| found.code).collect();
        verdicts.push(ReleaseVerdict {
            release: release.to_owned(),
            works: errors.is_empty(),
            errors: Vec::from_iter(errors),
        });
        for finding in findings {
            // The help may name a module that differs between releases. That of the first one will do.
            let key = (
                finding.level,
                finding.code,
                finding.path.clone(),
                finding.line,
                finding.column,
                finding.message.clone(),
            );
            seen_on.entry(key).or_insert_with(|| (finding, IndexSet::new())).1.insert(release);
        }
    }
    let mut findings = Vec::new();
    for (mut finding, seen) in seen_on.into_values() {
        if seen.len() < releases.len() {
            finding.message += &format!(" (on {})", runs_of(releases, &seen));
        }
        findings.push(finding);
    }
    Ok((findings, verdicts))
}

/// A host with no config, no state and no installed plugin but the packages, so that all machines find the same.
///
/// It is that of `installation`, or else one of `release` that is only a version number.
fn holding_only(installation: &Installation, packages: &Packages, release: Option<&str>) -> Result<Installation> {
    let environment = &installation.site.environment;
    let nowhere = paths::text(&environment.absolute("/nonexistent/plugplan"));
    let gates = GATE_VARIABLES.into_iter().filter_map(|name| Some((name, environment.get(name)?)));
    let mut files = packages.files.clone();
    let mut host_dir = installation.site.host.as_ref().map(|host| host.folder.clone());
    if let Some(release) = release {
        let folder = host_dir.insert(Path::new(&nowhere).join("host"));
        files.pretend(folder.join("package.json"), json!({"name": "openclaw", "version": release}).to_string());
    }
    // The host's own rules may have been learnt.
    let cache = paths::text(&OwnFolder::Cache.path(&installation.options.environment()));
    let variables = gates.filter(|_| release.is_none()).chain([("HOME", &*nowhere), ("PLUGPLAN_CACHE_DIR", &cache)]);
    Installation::open(&Options {
        host_dir,
        environment: Some(Environment::new(variables, &nowhere)),
        rules: installation.options.rules.clone().filter(|_| release.is_none()),
        roots: packages.roots.clone(),
        files,
        cache: Cache::Off,
        ..Options::default()
    })
}

fn folder_findings(inquiry: &Inquiry<'_>, roots: &[PathBuf]) -> Vec<Diagnostic> {
    let installation = inquiry.installation;
    let real = |root: &PathBuf| installation.files.real(root).unwrap_or_else(|_| root.clone());
    // A bundled plugin is known by its real path.
    let asked: HashSet<_> = roots.iter().flat_map(|root| [root.clone(), real(root)]).collect();
    let is_asked = |path: &str| Path::new(path).ancestors().any(|above| asked.contains(above));
    let mut findings = manifest_findings(inquiry, |target, _| {
        is_asked(&target.folder.path) || target.folder.entries.iter().any(|entry| is_asked(&entry.source))
    });
    let is_in_host =
        |path: &str| installation.site.host.as_ref().is_some_and(|host| Path::new(path).starts_with(&host.folder));
    findings
        .extend(discovery_findings(inquiry).filter(|finding| is_asked(&finding.path) || !is_in_host(&finding.path)));

    let admitted =
        installation.plugins().flat_map(|plugin| [Some(plugin.folder().path.as_str()), plugin.source()]).flatten();
    let refused =
        findings.iter().filter(|finding| finding.code != Code::PackageIgnored).map(|finding| finding.path.as_str());
    let filled: HashSet<_> = admitted.chain(refused).flat_map(|path| Path::new(path).ancestors()).collect();
    let empty: Vec<_> =
        roots.iter().filter(|root| !filled.contains(root.as_path()) && !filled.contains(&*real(root))).collect();
    for root in empty {
        let finding = Diagnostic::new(Code::NoPlugin, root, "there is no plugin here, nor in a folder directly below");
        findings.push(finding.with_help("a plugin has an openclaw.plugin.json and an entry file, such as index.js"));
    }
    findings.extend(code::of_packages(inquiry));
    findings
}

/// Why the installer would refuse each package that was asked about, or that lies in a folder which was.
fn install_findings(inquiry: &Inquiry<'_>, packages: &Packages) -> Vec<Diagnostic> {
    let (catalog, files) = (inquiry.catalog, &inquiry.installation.files);
    let admitted = catalog.plugins().filter(|plugin| !plugin.is_bundled()).map(Plugin::folder);
    let rejected = catalog.rejected().filter(|(rejected, _)| Origin::from(&rejected.origin) != Origin::Bundled);
    let found = admitted.chain(rejected.map(|(_, folder)| folder)).map(|folder| Path::new(folder.path.as_str()));
    // A folder of plugins may have a package.json of its own, and is no package.
    let holds_plugins =
        |root: &Path| catalog.plugins().any(|plugin| paths::parent(Path::new(&*plugin.folder().path)) == root);
    let roots =
        packages.roots.iter().map(PathBuf::as_path).filter(|root| is_unpacked_folder(root) || !holds_plugins(root));
    let is_asked = |folder: &&Path| packages.roots.iter().any(|root| folder.starts_with(root));
    let folders: IndexSet<_> = roots.chain(found.filter(is_asked)).collect();
    let mut findings = Vec::new();
    for folder in folders {
        findings.extend(install::refusals(files, folder, is_unpacked_folder(folder)));
    }
    // The installer holds a package to the same versions, and to the same manifest, as discovery does.
    for cause in catalog.diagnostics().filter(|cause| ALSO_REFUSED_BY_INSTALLER.contains(&cause.code)) {
        let path = Path::new(&cause.path);
        if is_asked(&path) && files.stat(&path.with_file_name("package.json")).is_ok() {
            let help = "fix the other finding at this place";
            let refusal = install::refusal(path, &format!("see `{}`", cause.code), help);
            findings.push(Diagnostic { line: cause.line, column: cause.column, plugin_id: cause.plugin_id, ..refusal });
        }
    }
    findings
}
