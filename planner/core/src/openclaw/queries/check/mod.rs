//! `check`: the faults of some plugin folders, or of a whole installation.

mod findings;
mod form;
mod keys;
mod lint;
mod manifest;
mod owners;
mod policy;

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use plugplan_registry::index::parallel;
use plugplan_registry::openclaw::{Origin, Plugin};
use plugplan_registry::paths;

use super::boot;
use super::inquiry::Inquiry;
use crate::openclaw::installation::Installation;
use crate::openclaw::rules::state::is_inert;
use crate::protocol::{CheckAnswer, CheckRequest};
use crate::{Cache, Code, Diagnostic, Environment, Level, Options, Result};
use manifest::{Target, lint_manifest};

/// The variables that decide whether a folder is admitted, wherever it lies.
const GATE_VARIABLES: [&str; 2] = ["OPENCLAW_COMPATIBILITY_HOST_VERSION", "OPENCLAW_NIX_MODE"];
/// From how many manifests on threads pay.
const PARALLEL_FROM: usize = 16;

pub fn check(installation: &Installation, request: &CheckRequest) -> Result<CheckAnswer> {
    if request.paths.is_empty() {
        return Ok(check_installation(&Inquiry::new(installation)));
    }
    let roots = request.roots(&installation.site.environment);
    Ok(check_folders(&Inquiry::new(&holding_only(installation, &roots)?), &roots))
}

fn check_installation(inquiry: &Inquiry<'_>) -> CheckAnswer {
    let faults = inquiry.installation.boot_faults();
    let mut others = manifest_findings(inquiry, |target| !target.is_shadowed);
    // An operator can do nothing about the style of OpenClaw's own manifests.
    let is_bundled = |id: &str| inquiry.catalog.with_id(id).is_some_and(Plugin::is_bundled);
    others.retain(|finding| finding.level != Level::Note || !finding.plugin_id.as_deref().is_some_and(is_bundled));
    others.extend(discovery_findings(inquiry));
    others.extend(boot::remarks(inquiry));
    others.extend(policy::findings(inquiry));
    others.extend(owners::findings(inquiry));
    // One fault gives one finding.
    let place = |finding: &'_ Diagnostic| finding.line.map(|line| (finding.path.clone(), line, finding.column));
    let taken: HashSet<_> = faults.iter().filter_map(place).collect();
    others.retain(|finding| place(finding).is_none_or(|place| !taken.contains(&place)));
    CheckAnswer { boots: faults.is_empty(), findings: [faults, &in_order(others)].concat() }
}

/// This host with no config, no state and no installed plugin but `roots`, so that all machines find the same.
fn holding_only(installation: &Installation, roots: &[PathBuf]) -> Result<Installation> {
    let environment = &installation.site.environment;
    let nowhere = paths::text(&environment.absolute("/nonexistent/plugplan"));
    let gates = GATE_VARIABLES.into_iter().filter_map(|name| Some((name, environment.get(name)?)));
    Installation::open(&Options {
        host_dir: installation.site.host.as_ref().map(|host| host.folder.clone()),
        environment: Some(Environment::new(gates.chain([("HOME", nowhere.as_str())]), &nowhere)),
        roots: roots.to_vec(),
        files: installation.files.clone(),
        cache: Cache::Off,
        ..Options::default()
    })
}

fn check_folders(inquiry: &Inquiry<'_>, roots: &[PathBuf]) -> CheckAnswer {
    let installation = inquiry.installation;
    let real = |root: &PathBuf| installation.files.real(root).unwrap_or_else(|_| root.clone());
    // A bundled plugin is known by its real path.
    let asked: HashSet<_> = roots.iter().flat_map(|root| [root.clone(), real(root)]).collect();
    let is_asked = |path: &str| Path::new(path).ancestors().any(|above| asked.contains(above));
    let mut findings = manifest_findings(inquiry, |target| {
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
    let (faults, others): (Vec<_>, _) = findings.into_iter().partition(|finding| finding.code == Code::SchemaInvalid);
    CheckAnswer { boots: faults.is_empty(), findings: [faults, in_order(others)].concat() }
}

/// What discovery noticed. Whatever keeps a plugin out is an error here, even where OpenClaw only warns.
fn discovery_findings(inquiry: &Inquiry<'_>) -> impl Iterator<Item = Diagnostic> {
    // The rejections come first.
    let rejections = inquiry.catalog.rejected().count();
    inquiry.installation.diagnostics().into_iter().enumerate().map(move |(at, finding)| {
        let keeps_out = at < rejections && !matches!(finding.code, Code::Shadowed | Code::PackageIgnored);
        if keeps_out { finding.with_level(Level::Error) } else { finding }
    })
}

/// Lints the manifests that `is_wanted` accepts.
fn manifest_findings(inquiry: &Inquiry<'_>, is_wanted: impl Fn(&Target<'_>) -> bool) -> Vec<Diagnostic> {
    let admitted = inquiry.catalog.plugins().map(|plugin| Target {
        folder: plugin.folder(),
        is_bundled: plugin.is_bundled(),
        is_inert: is_inert(inquiry.startup(), plugin),
        is_shadowed: false,
    });
    let rejected = inquiry.catalog.rejected().map(|(rejected, folder)| Target {
        folder,
        is_bundled: Origin::from(&rejected.origin) == Origin::Bundled,
        is_inert: false,
        is_shadowed: rejected.code() == Code::Shadowed,
    });
    let mut seen = HashSet::default();
    let targets: Vec<_> = admitted
        .chain(rejected)
        .filter(|target| is_wanted(target) && seen.insert(target.folder.root.as_str()))
        .collect();
    let (files, release) = (&inquiry.installation.files, inquiry.catalog.release());
    parallel::map(targets.len(), PARALLEL_FROM, |at| lint_manifest(&targets[at], files, release)).concat()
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
