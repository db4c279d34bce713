//! `check`: the faults of some plugin folders, or of a whole installation.

pub mod code;
mod findings;
mod owners;
mod packages;
mod policy;
mod sources;
mod tools;

use std::path::Path;

use foldhash::HashSet;
use plugplan_codes::{Code, Diagnostic, Error, Level, Result, Topic};
use plugplan_host::urgency::worst_first;
use plugplan_index::parallel;
use plugplan_openclaw_lints::{Target, lint_manifest};
use plugplan_openclaw_reader::manifest::MAX_MANIFEST_BYTES;
use plugplan_openclaw_reader::{MANIFEST_FILE, Plugin};
use plugplan_openclaw_rules::state::is_inert;
use plugplan_options::Origin;
use plugplan_protocol::{CheckAnswer, CheckRequest, Fix};
use plugplan_text::suggest::MAX_NAMES_TRACED;

use super::boot;
use super::fixes::host_command::HostCommand;
use super::fixes::{WrittenKey, fixes_of};
use super::inquiry::{self, Inquiry};
use super::known_names::with_install_or_near_match;
use crate::installation::Installation;

/// From how many manifests on threads pay.
const PARALLEL_FROM: usize = 16;
/// Each search for fixes plans several times.
const MAX_FINDINGS_WITH_FIXES: usize = 10;

pub fn check(installation: &Installation, request: &CheckRequest) -> Result<CheckAnswer> {
    match (&request.paths[..], &request.release) {
        ([], None) => Ok(of_installation(installation)),
        ([], Some(_)) => Err(Error::bad_request("a release can be named only with the path of a plugin")
            .with_help("`plugplan diff --upgrade` shows what another release would do to the installation")),
        _ => {
            let mut answer = packages::check(installation, request)?;
            add_usual_help(&mut answer.findings);
            Ok(answer)
        }
    }
}

pub fn of_installation(installation: &Installation) -> CheckAnswer {
    check_installation(&Inquiry::new(installation))
}

fn add_usual_help(findings: &mut [Diagnostic]) {
    for finding in findings {
        finding.help.get_or_insert_with(|| finding.code.usual_help().to_owned());
    }
}

fn check_installation(inquiry: &Inquiry<'_>) -> CheckAnswer {
    let mut findings = findings(inquiry);
    add_fixes(inquiry.installation, &mut findings);
    let boots = inquiry.installation.boot_faults().is_empty();
    CheckAnswer { boots, unchecked: boot::unchecked(inquiry), findings, releases: Vec::new() }
}

/// Those of the whole installation, with no fixes yet.
pub fn findings(inquiry: &Inquiry<'_>) -> Vec<Diagnostic> {
    let faults = inquiry.installation.boot_faults();
    let mut others = manifest_findings(inquiry, |_, is_shadowed| !is_shadowed);
    // An operator can do nothing about what OpenClaw passes over in its own manifests.
    let is_bundled = |id: &str| inquiry.catalog.with_id(id).is_some_and(Plugin::is_bundled);
    others.retain(|finding| finding.level == Level::Error || !finding.plugin_id.as_deref().is_some_and(is_bundled));
    others.extend(code::of_installation(inquiry));
    others.extend(config_findings(inquiry));
    // One fault gives one finding.
    let place = |finding: &'_ Diagnostic| finding.line.map(|line| (finding.path.clone(), line, finding.column));
    let taken: HashSet<_> = faults.iter().filter_map(place).collect();
    others.retain(|finding| place(finding).is_none_or(|place| !taken.contains(&place)));
    let mut findings = [faults, &in_order(others)].concat();
    for fault in &mut findings[..faults.len().min(MAX_NAMES_TRACED)] {
        add_near_match(inquiry, fault);
    }
    add_usual_help(&mut findings);
    drop_repeated_installs(inquiry, &mut findings);
    findings
}

/// A missing official plugin is one problem, however many keys name it. The worst of its findings stays.
fn drop_repeated_installs(inquiry: &Inquiry<'_>, findings: &mut Vec<Diagnostic>) {
    let (mut seen, mut repeats) = (HashSet::default(), HashSet::default());
    let mut worst = worst_first(findings);
    worst.truncate(MAX_NAMES_TRACED);
    // What the config uses and lacks says more than a name in a list.
    worst.sort_by_key(|at| findings[*at].code == Code::PluginUnknown);
    for at in worst {
        if let Some(HostCommand::Install { package, .. }) = HostCommand::that_ends(inquiry, &findings[at])
            && !seen.insert(package)
        {
            repeats.insert(at);
        }
    }
    let mut positions = 0..;
    findings.retain(|_| positions.next().is_some_and(|at| !repeats.contains(&at)));
}

/// The findings that an edit of the config can end, besides those that stop the gateway.
fn config_findings(inquiry: &Inquiry<'_>) -> Vec<Diagnostic> {
    let mut findings = Vec::from_iter(discovery_findings(inquiry));
    findings.extend(boot::remarks(inquiry));
    findings.extend(policy::findings(inquiry));
    findings.extend(owners::findings(inquiry));
    findings.extend(tools::findings(inquiry));
    if !inquiry.installation.sees_all_plugins() {
        // An official plugin comes by an install, never by a load path.
        let has_host = inquiry.installation.site.host.is_some();
        findings.retain(|finding| {
            !matches!(finding.code, Code::PluginUnknown | Code::OwnerMissing | Code::ToolUnknown)
                || (has_host && HostCommand::that_ends(inquiry, finding).is_some())
        });
    }
    findings
}

/// For a fault that names something which no plugin provides.
fn add_near_match(inquiry: &Inquiry<'_>, fault: &mut Diagnostic) {
    use Code::{ChannelUnknown, HeartbeatTargetUnknown, SlotUnknown, WebSearchUnknown};
    if matches!(fault.code, ChannelUnknown | HeartbeatTargetUnknown | SlotUnknown | WebSearchUnknown)
        && let Some(key) = fault.pointer.as_deref().and_then(|at| WrittenKey::at(&inquiry.installation.config, at))
    {
        *fault = with_install_or_near_match(fault.clone(), inquiry, key.named());
    }
}

/// Gives the worst of them their fixes.
pub fn add_fixes(installation: &Installation, findings: &mut [Diagnostic]) {
    let mut worst = worst_first(findings);
    worst.truncate(MAX_FINDINGS_WITH_FIXES);
    let found = inquiry::for_each(installation, &worst, |inquiry, at| fixes_of(inquiry, &findings[*at], find_alike));
    for (at, fixes) in worst.into_iter().zip(found) {
        findings[at].fixes = fixes.into_iter().map(Fix::for_answer).collect();
    }
}

pub fn find_alike(installation: &Installation, finding: &Diagnostic) -> Vec<Diagnostic> {
    let inquiry = Inquiry::new(installation);
    let found = match finding.code.topic() {
        Topic::BootFaults => boot::faults_but_for_other_schemas(&inquiry, finding.plugin_id.as_deref()),
        _ => config_findings(&inquiry),
    };
    found.into_iter().filter(|other| other.code == finding.code).collect()
}

/// What discovery noticed. Whatever keeps a plugin out is an error here, even where OpenClaw only warns.
fn discovery_findings(inquiry: &Inquiry<'_>) -> impl Iterator<Item = Diagnostic> {
    // The rejections come first.
    let rejections = inquiry.catalog.rejected().count();
    let findings = inquiry.installation.diagnostics().into_iter().enumerate().map(move |(at, finding)| {
        let keeps_out = at < rejections && !matches!(finding.code, Code::Shadowed | Code::PackageIgnored);
        if keeps_out { finding.with_level(Level::Error) } else { finding }
    });
    findings.filter(|finding| !is_about_a_source_folder(inquiry, finding))
}

/// Where OpenClaw finds no entry in a plugin's folder, it takes `src` for a plugin of its own, which lacks a manifest.
fn is_about_a_source_folder(inquiry: &Inquiry<'_>, finding: &Diagnostic) -> bool {
    let has_manifest = |folder: &Path| inquiry.installation.files.stat(&folder.join(MANIFEST_FILE)).is_ok();
    finding.code == Code::ManifestMissing && Path::new(&finding.path).ancestors().nth(2).is_some_and(has_manifest)
}

/// Lints the manifests that `is_wanted` accepts. That is also told whether another copy of the plugin runs instead.
fn manifest_findings(inquiry: &Inquiry<'_>, is_wanted: impl Fn(&Target<'_>, bool) -> bool) -> Vec<Diagnostic> {
    let (installation, mut seen, mut due) = (inquiry.installation, HashSet::default(), Vec::new());
    for plugin in inquiry.catalog.plugins().filter(|plugin| is_wanted(&Target::of(*plugin), false)) {
        due.push((Target::of(plugin), Some(plugin), is_inert(inquiry.startup(), plugin)));
    }
    for (rejected, folder) in inquiry.catalog.rejected() {
        let target = Target { folder, is_bundled: Origin::from(&rejected.origin) == Origin::Bundled };
        if is_wanted(&target, rejected.code() == Code::Shadowed) {
            due.push((target, None, false));
        }
    }
    due.retain(|(target, ..)| seen.insert(target.folder.root.as_str()));
    let (kept, release) = (installation.manifest_checks(), inquiry.catalog.release());
    let findings_of = |at: usize| {
        let (target, plugin, is_inert) = due[at];
        let read =
            |file: &str| installation.files.read(&Path::new(&*target.folder.path).join(file), MAX_MANIFEST_BYTES);
        let lints = plugin.and_then(|plugin| kept.lints(plugin));
        lints.unwrap_or_else(|| lint_manifest(&target, release, read)).findings(is_inert)
    };
    parallel::map(due.len(), PARALLEL_FROM, findings_of).into_iter().flatten().collect()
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
