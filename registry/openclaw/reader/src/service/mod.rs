//! The gateway's service: a systemd unit, a launchd agent or a scheduled task.
//!
//! The first two start with the variables that their files give them, and none of the user's shell.

mod command;
mod launchd;
mod scheduled_task;
mod systemd;
mod systemd_syntax;

use std::path::{Path, PathBuf};

pub use command::ServiceCommand;
use indexmap::IndexMap;
use plugplan_codes::{Code, Diagnostic, Error, Result};
use plugplan_files::{Environment, is_absent};
use plugplan_index::Probe;
use plugplan_text::paths;

const MAX_BYTES: u64 = 1 << 20;

/// The programs that start the gateway with the variables which they were given.
const PLAIN_PROGRAMS: [&str; 4] = ["node", "nodejs", "bun", "openclaw"];

/// Something that gives the service variables which we cannot read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum HiddenVariables {
    /// A file that only the service manager may read, or that is made when the service starts.
    File(PathBuf),
    /// The command line has a shell, a script or a secret manager before the gateway.
    Wrapper,
    /// The unit asks for variables of the service manager or of a login session.
    Manager,
    /// The caller has said to take every variable as set.
    Assumed,
}

/// How the service starts the gateway.
#[derive(Default)]
pub(super) struct Service {
    /// The unit, the property list or the script.
    pub file: PathBuf,
    /// `HOME` is always among them.
    pub variables: IndexMap<String, String>,
    pub hidden_variables: Option<HiddenVariables>,
    pub working_folder: PathBuf,
    pub command: ServiceCommand,
    /// It runs as an account whose home folder is not the one that was asked about.
    pub is_another_users: bool,
    pub diagnostics: Vec<Diagnostic>,
}

impl Service {
    /// The services that are named for `profile`, for the user whose home folder is `home`. The user's own come first.
    pub fn find(shell: &Environment, profile: Option<&str>, home: &Path, probe: &mut Probe<'_>) -> Result<Vec<Self>> {
        let usual_unit = profile.map_or("openclaw-gateway".to_owned(), |name| format!("openclaw-gateway-{name}"));
        let unit = shell.filled("OPENCLAW_SYSTEMD_UNIT").map_or(&*usual_unit, |name| name.trim_end_matches(".service"));
        let usual_label = format!("ai.openclaw.{}", profile.unwrap_or("gateway"));
        let label = shell.filled("OPENCLAW_LAUNCHD_LABEL").unwrap_or(&usual_label);
        let mut services = Vec::from_iter(systemd::user_service(unit, shell, home, probe)?);
        services.extend(launchd::agent(label, home, probe)?);
        if services.is_empty() {
            services.extend(systemd::system_service(unit, home, probe)?);
        }
        Ok(services)
    }

    /// Takes the command line, with the variables that `env` sets in it.
    fn set_command(&mut self, words: Vec<String>) {
        let mut rest = &words[..];
        if rest.first().is_some_and(|program| paths::name(Path::new(program)) == "env") {
            rest = &rest[1..];
            while let Some((name, value)) = rest.first().and_then(|word| word.split_once('=')) {
                self.variables.insert(name.to_owned(), value.to_owned());
                rest = &rest[1..];
            }
        }
        let is_plain = rest.first().is_none_or(|program| is_plain_program(program));
        if !is_plain || rest.iter().any(|word| word.starts_with("--env-file")) {
            self.hidden_variables = Some(HiddenVariables::Wrapper);
        }
        // After a shell's `-c` or `-lc`, one word holds the gateway's whole command line.
        self.command.words = match rest {
            [.., flag, script] if !is_plain && flag.starts_with('-') && flag.ends_with('c') => {
                shlex::split(script).unwrap_or_default()
            }
            _ => rest.to_vec(),
        };
        self.command.program = rest.first().cloned().unwrap_or_default();
        self.command.prepares_files |= self.hidden_variables == Some(HiddenVariables::Wrapper);
        self.command.is_complete = self.hidden_variables.is_none() && self.command.has("gateway");
    }

    /// The profile that the command line chooses (`parseCliProfileArgs`).
    pub fn profile(&self) -> Option<&str> {
        let (mut profile, mut is_past_subcommand) = (None, false);
        for (at, word) in self.command.words.iter().enumerate() {
            match word.as_str() {
                "gateway" => is_past_subcommand = true,
                "--dev" if !is_past_subcommand => profile = Some("dev"),
                "--profile" => profile = self.command.words.get(at + 1).map(String::as_str),
                other => profile = other.strip_prefix("--profile=").or(profile),
            }
        }
        profile
    }
}

fn is_plain_program(program: &str) -> bool {
    let name = paths::name(Path::new(program)).to_ascii_lowercase();
    PLAIN_PROGRAMS.contains(&name.trim_end_matches(".mjs").trim_end_matches(".exe").trim_end_matches(".cmd"))
}

/// `None` where there is no such file.
fn read(path: &Path, probe: &mut Probe<'_>) -> Result<Option<Vec<u8>>> {
    match probe.read(path, MAX_BYTES) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if is_absent(&error) => Ok(None),
        // A link to /dev/null masks a unit or a drop-in, as an empty file does.
        Err(_) if probe.real(path).is_ok_and(|real| real == Path::new("/dev/null")) => Ok(Some(Vec::new())),
        Err(error) => Err(unreadable(path, &error)),
    }
}

fn unreadable(path: &Path, error: &dyn std::fmt::Display) -> Error {
    Error::new(Code::Unreadable, format!("cannot read the gateway's service: {error}"))
        .in_file(path)
        .with_help("--shell-env takes this shell's variables in place of the service's")
}
