//! Whether a plugin's requirements are met. No probe is run here: a command's result comes with the request.

use plugplan_channek_reader::manifest::{Contribution, PROVIDERS, REQUIREMENTS};
use plugplan_channek_reader::validate::NODE_DEPENDENCIES;
use plugplan_channek_reader::{Candidate, Manifest, machine};
use plugplan_codes::Code;
use plugplan_files::Kind;
use plugplan_protocol::ProbeResult::{Missing, Ready, Unknown};
use plugplan_protocol::*;
use plugplan_text::json::Lenient;
use serde_json::Value;

use super::Installation;
use super::call::{Located, timeout_ms};
use super::contract::{Program, probe_breaches};
use super::fill::{Filler, Refusal, refuse};
use super::inputs::CallValues;
use super::params::Params;

const DEFAULT_PROBE_MS: u64 = 8_000;
pub(super) const MAX_PROBE_MS: u64 = 30_000;

pub(super) struct Requirement {
    pub status: RequirementStatus,
    /// The command that would settle it.
    pub pending: Option<PendingProbe>,
}

impl Requirement {
    pub fn concerns(&self, provider: &str) -> bool {
        self.status.providers.is_empty() || self.status.providers.iter().any(|named| named == provider)
    }

    pub fn stops_providers(&self) -> bool {
        self.status.state == Missing && self.status.severity != "optional"
    }
}

fn worst<'a>(
    requirements: impl Iterator<Item = &'a Requirement>,
    judge: impl Fn(&Requirement) -> Readiness,
) -> Readiness {
    requirements.map(judge).min_by_key(|readiness| *readiness as u8).unwrap_or(Readiness::Undeclared)
}

pub(super) fn of_plugin(requirements: &[Requirement]) -> Readiness {
    worst(requirements.iter(), |Requirement { status, .. }| match (status.severity, status.state) {
        ("byo", _) | (_, Ready) => Readiness::Ready,
        (_, Unknown) => Readiness::Unknown,
        ("required", Missing) if status.providers.is_empty() => Readiness::NeedsSetup,
        (_, Missing) => Readiness::Degraded,
    })
}

pub(super) fn of_provider(requirements: &[Requirement], provider: &str) -> Readiness {
    worst(requirements.iter().filter(|requirement| requirement.concerns(provider)), |requirement| {
        match requirement.status.state {
            Ready => Readiness::Ready,
            Unknown => Readiness::Unknown,
            Missing if requirement.stops_providers() => Readiness::NeedsSetup,
            Missing => Readiness::Degraded,
        }
    })
}

type Finding = (ProbeResult, String);

fn of_refusal(Refusal { reason, message }: Refusal) -> Finding {
    (if reason == Code::NeedsSetup { Missing } else { Unknown }, message)
}

impl Installation {
    pub(super) fn requirements(
        &self,
        plugin: Candidate<'_>,
        manifest: &Manifest,
        params: &Params<'_>,
        results: &ProbeResults,
    ) -> Vec<Requirement> {
        let no_values = CallValues { tmp_dir: self.temporary_folder(), ..CallValues::default() };
        let judge = |declared: Contribution<'_>| {
            let (probe, key) = (&declared.value["probe"], format!("{}/{}", plugin.id(), declared.id()));
            let mut filler = Filler::new(self, plugin, params, &no_values);
            let mut pending = None;
            let (state, message) = match (results.get(&key), probe["kind"].as_str()) {
                (Some(Ready), _) => (Ready, "its probe passed".to_owned()),
                (Some(Missing), _) => (Missing, "its probe failed".to_owned()),
                (Some(Unknown), _) => (Unknown, "its probe gave no answer".to_owned()),
                (None, Some("command")) => {
                    command_probe(&mut filler, manifest, declared).map_or_else(of_refusal, |call| {
                        pending = Some(PendingProbe { key, call });
                        (Unknown, "its probe is a command, which has not been run".to_owned())
                    })
                }
                (None, Some("path")) => self.path_probe(&filler, probe),
                (None, Some("machine")) => machine_probe(probe),
                (None, _) => (Unknown, "it has no probe of a known kind".to_owned()),
            };
            let status = RequirementStatus {
                id: declared.id().to_owned(),
                severity: ["optional", "byo"]
                    .into_iter()
                    .find(|severity| declared.value["severity"] == *severity)
                    .unwrap_or("required"),
                providers: declared.value["providers"].texts().map(str::to_owned).collect(),
                state,
                message,
                remedy: remedy(&declared.value["remedy"]),
            };
            Requirement { status, pending }
        };
        let mut requirements: Vec<_> = manifest.contributions(REQUIREMENTS).map(judge).collect();
        let is_declared = requirements.iter().any(|requirement| requirement.status.id == NODE_DEPENDENCIES);
        if !is_declared && machine::has_npm_dependencies(&self.options.files, plugin.path()) {
            let is_there = self.options.files.stat(&plugin.path().join("node_modules")).is_ok();
            let status = RequirementStatus {
                id: NODE_DEPENDENCIES.to_owned(),
                severity: "required",
                providers: Vec::new(),
                state: if is_there { Ready } else { Missing },
                message: format!(
                    "the plugin has npm dependencies, and {} node_modules",
                    if is_there { "its" } else { "no" }
                ),
                remedy: Some("install the plugin's npm dependencies".to_owned()),
            };
            requirements.push(Requirement { status, pending: None });
        }
        requirements
    }

    fn path_probe<'a>(&self, filler: &Filler<'a>, probe: &'a Value) -> Finding {
        let files = &self.options.files;
        let path = match Program::read(&probe["from"]).map(|from| filler.locate(from)) {
            Ok(Ok(Located::Path(path))) => Some(path),
            Ok(Ok(Located::Name(name))) => machine::on_path(name, &self.environment, files),
            Ok(Err(refusal)) => return of_refusal(refusal),
            Err(_) => return (Unknown, "its probe's `from` names no setting, program or file".to_owned()),
        };
        let expected =
            [&probe["expect"], &probe["expect"]["kind"], &probe["expect"]["type"]].into_iter().find_map(Value::as_str);
        match (path.and_then(|path| files.stat(&path).ok()).map(|meta| meta.kind == Kind::Folder), expected) {
            (None, _) => (Missing, "nothing is at its path".to_owned()),
            (Some(true), Some("file")) => (Missing, "its path is a folder, not a file".to_owned()),
            (Some(false), Some("directory")) => (Missing, "its path is not a folder".to_owned()),
            _ => (Ready, "its path exists".to_owned()),
        }
    }
}

fn command_probe<'a>(
    filler: &mut Filler<'a>,
    manifest: &Manifest,
    requirement: Contribution<'a>,
) -> Result<CommandCall, Refusal> {
    if let Some(breach) = probe_breaches(manifest, requirement, filler.params).into_iter().next() {
        return refuse(Code::Refused, breach.message);
    }
    let mut credentials = Vec::new();
    let is_named = |provider: &Contribution<'_>| requirement.value["providers"].texts().any(|id| id == provider.id());
    for provider in manifest.contributions(PROVIDERS).filter(is_named) {
        credentials.extend(
            filler.credentials(provider)?.into_iter().filter(|credential| filler.installation.is_present(credential)),
        );
    }
    let probe = &requirement.value["probe"];
    let timeout_ms = timeout_ms(probe).unwrap_or(DEFAULT_PROBE_MS).min(MAX_PROBE_MS);
    let result =
        ResultRule::ExitStatus { stdout_contains: probe["expect"]["stdoutContains"].as_str().map(str::to_owned) };
    let call = filler.command(probe, CallTerms { timeout_ms, result, credentials, files: Vec::new() })?;
    Ok(CommandCall { env: Default::default(), ..call })
}

fn machine_probe(probe: &Value) -> Finding {
    let at_least = |field: &'static str, measure: fn() -> Option<f64>| {
        probe[field].as_f64().map(|least| (field, measure().map(|measured| measured >= least)))
    };
    let among = |field: &'static str, names: [&str; 2]| {
        let wanted = probe.get(field)?;
        Some((field, Some(wanted.text().into_iter().chain(wanted.texts()).any(|wanted| names.contains(&wanted)))))
    };
    // The kernel keeps a little of the memory to itself.
    let memory = || machine::memory_gigabytes().map(f64::ceil);
    let tests = [
        at_least("minMemoryGb", memory),
        at_least("minCpuCount", machine::cpu_count),
        among("arch", machine::arch_names()),
        among("platform", machine::platform_names()),
    ];
    let with_result = |result| tests.iter().flatten().find(|(_, passed)| *passed == result).map(|(field, _)| field);
    match (with_result(Some(false)), with_result(None)) {
        (Some(field), _) => (Missing, format!("this machine does not meet `{field}`")),
        (None, Some(field)) => (Unknown, format!("`{field}` cannot be measured here")),
        (None, None) => (Ready, "this machine meets it".to_owned()),
    }
}

fn remedy(remedy: &Value) -> Option<String> {
    Some(match remedy["kind"].as_str()? {
        "action" => format!("run the command {} in the app", remedy["commandId"].text()?),
        "setting" => format!("fill in the setting `{}`", remedy["key"].text()?),
        "manual" => remedy["steps"].texts().chain(remedy["docUrl"].text()).collect::<Vec<_>>().join("; "),
        _ => return None,
    })
}
