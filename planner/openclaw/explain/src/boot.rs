//! Why the gateway will not start.

use std::path::Path;

use plugplan_codes::{Code, Diagnostic, Level};
use plugplan_openclaw_reader::HiddenVariables;
use plugplan_openclaw_reader::config::dotted;
use plugplan_openclaw_rules::boot::{BrokenPlugin, SchemaCheck, SchemaFault, UnknownName};
use plugplan_openclaw_rules::installs::Install;
use plugplan_openclaw_rules::variables::UnknownVariable;
use plugplan_openclaw_settings::schema::{KeyFault, Violation};
use plugplan_protocol::Unchecked;
use plugplan_text::json::Located;
use plugplan_text::text;
use serde_json::Value;

use super::places::Explainer;

pub(super) const WILL_NOT_START: &str = "the gateway will not start";
const MIGRATE_OR_CORRECT: &str = "correct this value, unless an earlier version of the plugin asked for it";

/// With nothing `hidden` in the service, it is the login shell that may set the variable.
pub fn unknown_variable(reference: &UnknownVariable<'_>, hidden: Option<&HiddenVariables>) -> Unchecked {
    let source = match hidden {
        None => "the gateway's login shell".to_owned(),
        Some(HiddenVariables::File(path)) => format!("{}, which cannot be read,", path.display()),
        Some(HiddenVariables::Wrapper) => "the service's own command".to_owned(),
        Some(HiddenVariables::Assumed) => "the deployment".to_owned(),
        Some(HiddenVariables::Manager) => "the service manager".to_owned(),
    };
    let message = format!("{} needs {}, so {source} must set it", dotted(&reference.pointer), reference.name);
    Unchecked { code: Code::VariableUnknown, message }
}

/// With no `position` in `plugins.load.paths`, it is the host's own plugins that are not seen.
pub fn unseen_plugins(position: Option<usize>) -> Unchecked {
    let message = match position {
        Some(at) => format!(
            "the plugins in plugins.load.paths.{at}, which is not on this machine; --map gives a local folder for it"
        ),
        None => {
            "the names of plugins, channels and providers, as there is no OpenClaw here; --release names one".to_owned()
        }
    };
    Unchecked { code: Code::PluginsUnseen, message }
}

pub fn unknown_secret(pointer: &str) -> Unchecked {
    let message = format!("{} needs a secret that only the gateway can ask its provider for", dotted(pointer));
    Unchecked { code: Code::SecretUnknown, message }
}

/// `finding` is about a setting that fails its schema.
pub fn unknown_migration(finding: &Diagnostic) -> Unchecked {
    let key = dotted(finding.pointer.as_deref().unwrap_or_default());
    Unchecked { code: Code::StartAtRisk, message: format!("a plugin's own code must migrate {key}") }
}

pub fn needed_install(install: &Install<'_>) -> Unchecked {
    let message = format!("the gateway must first install {}, and stops if it cannot", install.package);
    Unchecked { code: Code::InstallNeeded, message }
}

impl Explainer<'_> {
    pub fn boot_fault_at_pointer(&self, code: Code, pointer: &str, problem: &str) -> Diagnostic {
        let finding = self.finding_at_pointer(code, pointer, problem);
        Diagnostic { message: format!("{WILL_NOT_START}: {}", finding.message), ..finding }
    }

    fn boot_fault_at(&self, code: Code, value: &Value, problem: &str) -> Diagnostic {
        self.boot_fault_at_pointer(code, &self.locator.pointer_of(value), problem)
    }

    pub fn unknown_name_fault(&self, unknown: UnknownName<'_>) -> Diagnostic {
        match unknown {
            UnknownName::MemorySlot(at) => self
                .boot_fault_at(Code::SlotUnknown, at, "no plugin that OpenClaw accepts has this id")
                .with_help("install the plugin, or remove the key"),
            UnknownName::Channel(at) => self
                .boot_fault_at(Code::ChannelUnknown, at, "no plugin declares this channel")
                .with_help("install its plugin, or remove the block"),
            UnknownName::WebSearch(at, package) => Diagnostic {
                help: package.map(|package| format!("install {package}")),
                ..self.boot_fault_at(Code::WebSearchUnknown, at, "no plugin declares this web search provider")
            },
            UnknownName::HeartbeatTarget(at) => self
                .boot_fault_at(Code::HeartbeatTargetUnknown, at, "no plugin declares this channel")
                .with_help("name a channel, or `owner`, `last` or `none`"),
            UnknownName::Model(at, plugin) => self
                .boot_fault_at(Code::ModelWithdrawn, at, &format!("`{}` no longer offers this model", plugin.id()))
                .about(plugin.id())
                .with_help("choose another model"),
        }
    }

    pub fn broken_plugin_fault(&self, BrokenPlugin { error, named_at }: BrokenPlugin<'_>) -> Diagnostic {
        let (Some(at), Some(id)) = (named_at, &error.plugin_id) else {
            let message = format!("{WILL_NOT_START}: {}", error.message);
            let help = error.help.clone().unwrap_or_else(|| error.code.usual_help().to_owned());
            return Diagnostic { level: Level::Error, code: Code::PluginBroken, message, ..error }.with_help(help);
        };
        let problem = format!("this names `{id}`, which is broken: {}", error.message);
        self.boot_fault_at(Code::PluginBroken, at, &problem)
            .about(id)
            .with_help(format!("repair {}, or take the plugin's name out of the config", error.path))
    }

    /// `manifest` is the file that holds the schema, with its bytes. Settings that the plugin `may_migrate` are only a risk.
    pub fn schema_faults(
        &self,
        check: &SchemaCheck<'_>,
        fault: &SchemaFault,
        manifest: (&Path, &[u8]),
        may_migrate: bool,
    ) -> Vec<Diagnostic> {
        let id = check.plugin.id();
        match fault {
            SchemaFault::BadSchema(fault) => {
                let pointer = check.schema_pointer() + &fault.pointer;
                let message = format!("{WILL_NOT_START}: {} {}", dotted(&pointer), fault.problem);
                let position = Located::new(&text::decode(manifest.1)).position(&pointer);
                vec![Diagnostic::new(Code::SchemaInvalid, manifest.0, message).at(position).about(id)]
            }
            SchemaFault::BadSettings(violations) => {
                let fault = |violation: &Violation| {
                    let (pointer, message) = (self.violation_pointer(check, violation), &violation.message);
                    if may_migrate {
                        let problem = format!("{message}, so the gateway starts only if `{id}` migrates it");
                        return self
                            .finding_at_pointer(Code::StartAtRisk, &pointer, &problem)
                            .with_help(MIGRATE_OR_CORRECT);
                    }
                    let fault = self.boot_fault_at_pointer(Code::ConfigInvalid, &pointer, message);
                    match violation.key {
                        Some(KeyFault::Missing(_)) => fault.with_help(format!("set {}", dotted(&pointer))),
                        _ => fault.with_near_match(violation.near_match.as_deref()),
                    }
                };
                violations.iter().map(|violation| fault(violation).about(id)).collect()
            }
        }
    }

    /// Where the setting is written, or would be.
    pub fn violation_pointer(&self, check: &SchemaCheck<'_>, violation: &Violation) -> String {
        self.locator.written(&(check.settings_pointer() + &violation.key_pointer()))
    }

    pub fn unreadable_schema_fault(&self, check: &SchemaCheck<'_>, manifest: &Path, problem: &str) -> Diagnostic {
        let settings = dotted(&check.settings_pointer());
        let message =
            format!("cannot tell that the gateway starts: {settings} must fit a schema in this file: {problem}");
        Diagnostic::new(Code::SchemaUnreadable, manifest, message)
            .about(check.plugin.id())
            .with_help("restore the manifest; with --frozen, build the index again")
    }
}
