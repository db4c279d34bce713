//! What is wrong with the config itself, and what becomes of its old keys.

use std::ops::Bound;
use std::path::Path;

use plugplan_codes::{Code, Diagnostic};
use plugplan_openclaw_reader::backup::{Lost, Replaced};
use plugplan_openclaw_reader::config::{Migration, dotted};
use plugplan_openclaw_reader::secret_sources::SourceFault;
use plugplan_openclaw_release::tables::{Form, Shape, Size};
use plugplan_openclaw_settings::load::{Repair, RepairBlocker};
use plugplan_openclaw_settings::secrets::Unavailable;
use plugplan_openclaw_settings::validate::{ConfigWarning, Fault, Problem};
use plugplan_text::json::is_within;

use super::boot::WILL_NOT_START;
use super::places::Explainer;

const MAX_NAMED: usize = 5;
const SET_A_TOKEN: &str = "set `gateway.auth.token`, or OPENCLAW_GATEWAY_TOKEN for the gateway";

impl Explainer<'_> {
    /// A fault for which the gateway refuses the config.
    pub fn config_fault(&self, fault: &Fault) -> Diagnostic {
        let finding = self.boot_fault_at_pointer(code(&fault.problem), &fault.pointer, &words(&fault.problem));
        finding.with_near_match(near_match(&fault.problem))
    }

    /// The same on a host that may know keys and choices which our tables lack.
    pub fn unchecked_key(&self, fault: &Fault, release: &str) -> Diagnostic {
        let problem =
            format!("cannot tell whether this OpenClaw accepts it: {release} does not, and would refuse to start");
        self.finding_at_pointer(Code::ConfigUnchecked, &fault.pointer, &problem)
            .with_near_match(near_match(&fault.problem))
    }

    /// A fault that the gateway's command line could still fix.
    pub fn missing_login(&self, fault: &Fault) -> Diagnostic {
        let problem =
            format!("{}, so the gateway starts only if a flag on its command line settles that", words(&fault.problem));
        self.finding_at_pointer(Code::GatewayLoginMissing, &fault.pointer, &problem).with_help(SET_A_TOKEN)
    }

    /// The same where the service's command line is known, and does not.
    pub fn service_needs_login(&self, fault: &Fault) -> Diagnostic {
        match fault.problem {
            Problem::SecretUnavailable(_) => self.config_fault(fault),
            _ => self
                .boot_fault_at_pointer(Code::ServiceNeedsLogin, &fault.pointer, &words(&fault.problem))
                .with_help(SET_A_TOKEN),
        }
    }

    pub fn mode_not_local(&self) -> Diagnostic {
        let problem = "this is not \"local\", so the gateway starts only with --allow-unconfigured";
        self.finding_at_pointer(Code::GatewayModeMissing, "/gateway/mode", problem)
            .with_help(r#"set gateway.mode to "local""#)
    }

    pub fn service_needs_mode(&self) -> Diagnostic {
        let problem = "this is not \"local\", and the service does not pass --allow-unconfigured";
        self.boot_fault_at_pointer(Code::ServiceNeedsMode, "/gateway/mode", problem)
            .with_help(r#"set gateway.mode to "local""#)
    }

    pub fn flag_fault(&self, service: &Path, flag: &str, problem: &Problem) -> Diagnostic {
        let problem = words(problem).replacen("this", &format!("the service's {flag}"), 1);
        Diagnostic::new(Code::ServiceBroken, service, format!("{WILL_NOT_START}: {problem}"))
            .with_help("correct the flag in the service's command line, or add what it needs to the config")
    }

    pub fn config_warning(&self, warning: &ConfigWarning<'_>) -> Diagnostic {
        let (code, at, problem, help) = match warning {
            ConfigWarning::OpenToNobody(at) => (
                Code::DirectMessagesDropped,
                at,
                "this is \"open\" and `allowFrom` lacks \"*\", so direct messages are dropped",
                "add \"*\" to `allowFrom` to let anyone write, or choose \"pairing\" or \"allowlist\"",
            ),
            ConfigWarning::EmptyAllowlist(at) => (
                Code::DirectMessagesDropped,
                at,
                "this is \"allowlist\" and `allowFrom` is empty, so every direct message is dropped",
                "list the senders in `allowFrom`, or choose \"pairing\"",
            ),
            ConfigWarning::NoHeartbeatOwner(at) => (
                Code::HeartbeatOwnerMissing,
                at,
                "the config does not say which agent runs the heartbeat, so it never runs",
                "name one in `agents.defaults.heartbeat.agentId`",
            ),
        };
        self.finding_at(code, at, problem).with_help(help)
    }

    pub fn config_replaced(&self, Replaced { config, backup, lost }: &Replaced) -> Diagnostic {
        let lost = match lost {
            Lost::HalfItsSize => "more than half its size",
            Lost::Meta => "its `meta` block",
            Lost::Mode => "`gateway.mode`",
        };
        let message = format!(
            "this config has lost {lost}, so the gateway will treat it as damaged and start with {} instead",
            backup.display()
        );
        Diagnostic::new(Code::ConfigReplaced, config, message)
            .with_help("if you meant the change, rename the backup before the next start")
    }

    pub fn config_too_new(&self, host_version: &str) -> Diagnostic {
        let problem = format!("a release after {host_version} wrote this config");
        self.boot_fault_at_pointer(Code::ConfigTooNew, "/meta/lastTouchedVersion", &problem)
            .with_help("run the newer OpenClaw, or restore the config from before it")
    }

    pub fn migration_note(&self, migration: &Migration) -> Diagnostic {
        self.finding_at_pointer(Code::KeyMigrated, &migration.from, &format!("OpenClaw {}", fate(migration)))
    }

    /// `more` are the plugins that are on only once `compat` discovery is stored.
    pub fn later_start_note(&self, more: &[&str]) -> Diagnostic {
        let (named, others) = more.split_at(more.len().min(MAX_NAMED));
        let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        let problem = format!(
            "the next start stores `compat` discovery, so later ones let bundled providers past this list: {}{others}",
            named.join(", ")
        );
        self.finding_at_pointer(Code::LaterStartDiffers, "/plugins/allow", &problem)
            .with_help("name them in `plugins.deny` to keep them off")
    }

    /// The old keys at or below `pointer` that the gateway may not migrate.
    pub fn old_key_faults(&self, pointer: &str, repair: &Repair) -> Vec<Diagnostic> {
        let Repair::Blocked(blocker, migrations) = repair else { return Vec::new() };
        let (cause, remedy) = match blocker {
            RepairBlocker::Include => ("a config with an `$include`".to_owned(), "run `plugplan fix`"),
            RepairBlocker::Variable(name) => (format!("the config while {name} is set"), "edit it by hand"),
            RepairBlocker::OnlyPluginsRefuse => {
                ("a plugin's keys by themselves".to_owned(), "have OpenClaw's doctor migrate it")
            }
        };
        let problem = format!("this key is old, and a start does not migrate {cause}");
        let fault = |migration: &Migration| {
            self.boot_fault_at_pointer(Code::ConfigOldKey, &migration.from, &problem)
                .with_help(format!("{remedy}: the migration {}", fate(migration)))
        };
        migrations.iter().filter(|migration| is_within(&migration.from, pointer)).map(fault).collect()
    }
}

fn fate(migration: &Migration) -> String {
    match &migration.to {
        None => "drops this key".to_owned(),
        Some(to) if *to == migration.from => "rewrites this value".to_owned(),
        Some(to) => format!("takes this to `{}`", dotted(to)),
    }
}

fn code(problem: &Problem) -> Code {
    match problem {
        Problem::UnknownKey(_) | Problem::BadName(_) => Code::ConfigUnknownKey,
        Problem::MissingKey(_) => Code::ConfigMissingKey,
        Problem::WrongType(_) => Code::ConfigType,
        Problem::NoSuchChoice { .. }
        | Problem::OutOfRange(_)
        | Problem::WrongSize(..)
        | Problem::NoMatch(_)
        | Problem::WrongFormat(_) => Code::ConfigValue,
        Problem::Conflict(_) => Code::ConfigConflict,
        Problem::UnknownAgent(_) => Code::AgentUnknown,
        Problem::SecretUnavailable(_) => Code::SecretUnavailable,
    }
}

fn words(problem: &Problem) -> String {
    match problem {
        Problem::UnknownKey(_) => "OpenClaw has no such key".to_owned(),
        Problem::BadName(problem) => words(problem).replacen("this", "the key's name", 1),
        Problem::MissingKey(key) => format!("this needs `{key}`"),
        Problem::WrongType(shape) => format!("this must be {}", one_of(types(shape))),
        Problem::NoSuchChoice { choices, .. } => {
            format!("this must be {}", one_of(choices.iter().map(ToString::to_string).collect()))
        }
        Problem::OutOfRange((low, high)) => format!("this must be {}", range(*low, *high)),
        Problem::WrongSize(size, counted) => format!("this must have {}", count(*size, counted)),
        Problem::NoMatch(pattern) => format!("this must match {pattern}"),
        Problem::WrongFormat(format) => format!("this must be {format}"),
        Problem::Conflict(rule) => format!("this {rule}"),
        Problem::UnknownAgent(_) => "the config has no such agent".to_owned(),
        Problem::SecretUnavailable(cause) => format!("this secret is not available, as {}", unavailable(*cause)),
    }
}

fn unavailable(cause: Unavailable) -> &'static str {
    match cause {
        Unavailable::NoProvider => "its provider is not in `secrets.providers`",
        Unavailable::VariableUnset => "its variable is not set",
        Unavailable::VariableNotAllowed => "its provider does not allow that variable",
        Unavailable::Source(fault) => match fault {
            SourceFault::Absent => "its provider's file does not exist",
            SourceFault::Link => "its provider's file is a symbolic link",
            SourceFault::NotAFile => "its provider's path is not a regular file",
            SourceFault::OutsideTrustedFolders => "its provider's program is outside `trustedDirs`",
            SourceFault::OthersCanRead => "other users can read its provider's file, which needs mode 600",
            SourceFault::OthersCanWrite => "other users can write to its provider's file",
            SourceFault::OtherOwner => "its provider's file does not belong to the gateway's user",
            SourceFault::NotExecutable => "its provider's program is not executable",
            SourceFault::TooLarge => "its provider's file is larger than `maxBytes`",
            SourceFault::NoJsonObject => "its provider's file does not hold a JSON object",
            SourceFault::NoSuchSecret => "its provider's file has nothing for its `id`",
        },
    }
}

fn near_match(problem: &Problem) -> Option<&str> {
    match problem {
        Problem::UnknownKey(near) | Problem::NoSuchChoice { near, .. } => *near,
        Problem::UnknownAgent(near) => near.as_deref(),
        _ => None,
    }
}

/// What a shape takes, by type alone.
fn types(shape: &Shape) -> Vec<String> {
    let name = match &shape.form {
        Form::Boolean => return vec!["true".to_owned(), "false".to_owned()],
        Form::Choice(choices) => return choices.iter().map(ToString::to_string).collect(),
        Form::AnyOf(options) | Form::AllOf(options) => {
            return options.iter().flat_map(|option| types(option)).collect();
        }
        Form::Any | Form::Never | Form::Not(_) => return Vec::new(),
        Form::Number { whole: true, .. } => "a whole number",
        Form::Number { .. } => "a number",
        Form::String { .. } => "a string",
        Form::List { item, .. } if matches!(item.form, Form::String { .. }) => "a list of strings",
        Form::List { .. } | Form::Tuple(_) => "a list",
        Form::Object(_) => "an object",
    };
    vec![name.to_owned()]
}

fn one_of(mut options: Vec<String>) -> String {
    options.dedup();
    match options.pop() {
        Some(last) if !options.is_empty() => format!("{} or {last}", options.join(", ")),
        last => last.unwrap_or_default(),
    }
}

fn range(low: Bound<f64>, high: Bound<f64>) -> String {
    let limit = |bound, included: &str, excluded: &str| match bound {
        Bound::Included(limit) => Some(format!("{included} {limit}")),
        Bound::Excluded(limit) => Some(format!("{excluded} {limit}")),
        Bound::Unbounded => None,
    };
    let limits = [limit(low, "at least", "above"), limit(high, "at most", "below")];
    limits.into_iter().flatten().collect::<Vec<_>>().join(" and ")
}

fn count(size: Size, counted: &str) -> String {
    let with_noun = |count: u32| format!("{count} {counted}{}", if count == 1 { "" } else { "s" });
    match size {
        Size { min, max: u32::MAX } => format!("at least {}", with_noun(min)),
        Size { min: 0, max } => format!("at most {}", with_noun(max)),
        Size { min, max } if min == max => with_noun(max),
        Size { min, max } => format!("{min} to {}", with_noun(max)),
    }
}
