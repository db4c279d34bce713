//! The gateway's service, as `openclaw gateway install` writes it: a systemd unit or a launchd agent.
//!
//! A service starts with the variables that its files give it, and none of the user's shell.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::dotenv;
use crate::files::is_absent;
use crate::index::Probe;
use crate::{Code, Diagnostic, Environment, Error, Result, paths, text};

const MAX_BYTES: u64 = 1 << 20;

/// How the service starts the gateway.
#[derive(Default)]
pub(super) struct Service {
    /// The unit, or the property list.
    pub file: PathBuf,
    pub variables: IndexMap<String, String>,
    pub working_folder: Option<PathBuf>,
    /// The words of the command line.
    pub command: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Service {
    /// The service of the shell's profile, for the user whose home folder is `home`.
    pub fn find(shell: &Environment, home: &Path, probe: &mut Probe<'_>) -> Result<Option<Self>> {
        let profile = shell.filled("OPENCLAW_PROFILE").filter(|name| !name.eq_ignore_ascii_case("default"));
        let usual_unit = profile.map_or("openclaw-gateway".to_owned(), |name| format!("openclaw-gateway-{name}"));
        let unit = shell.filled("OPENCLAW_SYSTEMD_UNIT").map_or(&*usual_unit, |name| name.trim_end_matches(".service"));
        let unit = home.join(format!(".config/systemd/user/{unit}.service"));
        if let Some(bytes) = read(&unit, probe)? {
            return Self::of_unit(unit, &bytes, home, probe).map(Some);
        }
        let usual_label = format!("ai.openclaw.{}", profile.unwrap_or("gateway"));
        let label = shell.filled("OPENCLAW_LAUNCHD_LABEL").unwrap_or(&usual_label);
        let agent = home.join(format!("Library/LaunchAgents/{label}.plist"));
        read(&agent, probe)?.map(|bytes| Self::of_launch_agent(agent, &bytes, probe)).transpose()
    }

    fn of_unit(file: PathBuf, bytes: &[u8], home: &Path, probe: &mut Probe<'_>) -> Result<Self> {
        let mut source = text::decode(bytes).into_owned();
        // `systemctl edit` writes its changes to this folder.
        let drop_ins = file.with_added_extension("d");
        let mut names: Vec<_> = probe.list(&drop_ins).unwrap_or_default().into_iter().map(|(name, _)| name).collect();
        names.sort();
        for name in names.iter().filter(|name| name.ends_with(".conf")) {
            source += "\n[]\n";
            source += &text::decode(&read(&drop_ins.join(name), probe)?.unwrap_or_default());
        }
        let mut service = Self { file, working_folder: Some(home.to_owned()), ..Self::default() };
        let mut variable_files = Vec::new();
        for (key, value) in service_settings(&source) {
            let value =
                value.split("%%").map(|part| part.replace("%h", &paths::text(home))).collect::<Vec<_>>().join("%");
            let words = || shlex::split(&value).unwrap_or_default();
            // An empty value clears what earlier lines have set.
            match key.as_str() {
                "Environment" if value.is_empty() => service.variables.clear(),
                "Environment" => {
                    let pairs = words().into_iter().filter_map(|word| {
                        word.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()))
                    });
                    service.variables.extend(pairs);
                }
                "EnvironmentFile" if value.is_empty() => variable_files.clear(),
                "EnvironmentFile" => {
                    variable_files.push(PathBuf::from(value.trim_start_matches('-').trim_matches('"')))
                }
                "WorkingDirectory" if value != "~" => {
                    service.working_folder = Some(home.join(value.trim_start_matches('-')))
                }
                "ExecStart" => service.command = words(),
                _ => {}
            }
        }
        // The files outrank the `Environment` lines, wherever those stand.
        for file in variable_files {
            service.variables.extend(dotenv::read(&file, probe, &mut service.diagnostics));
        }
        Ok(service)
    }

    fn of_launch_agent(file: PathBuf, bytes: &[u8], probe: &mut Probe<'_>) -> Result<Self> {
        let list = plist::Value::from_reader(std::io::Cursor::new(bytes)).map_err(|error| unreadable(&file, &error))?;
        let member = |key| list.as_dictionary()?.get(key);
        let words = member("ProgramArguments").and_then(plist::Value::as_array).into_iter().flatten();
        let variables = member("EnvironmentVariables").and_then(plist::Value::as_dictionary).into_iter().flatten();
        let mut service = Self {
            variables: variables
                .filter_map(|(name, value)| Some((name.clone(), value.as_string()?.to_owned())))
                .collect(),
            working_folder: Some(member("WorkingDirectory").and_then(plist::Value::as_string).unwrap_or("/").into()),
            command: words.filter_map(plist::Value::as_string).map(str::to_owned).collect(),
            file,
            diagnostics: Vec::new(),
        };
        // OpenClaw's own agent starts a script, which reads the variables from the file that follows it.
        if let Some(file) = service.command.iter().take(3).find(|word| word.ends_with(".env")) {
            service.variables.extend(dotenv::read(Path::new(file), probe, &mut service.diagnostics));
        }
        Ok(service)
    }
}

/// `None` where there is no such file.
fn read(path: &Path, probe: &mut Probe<'_>) -> Result<Option<Vec<u8>>> {
    match probe.read(path, MAX_BYTES) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if is_absent(&error) => Ok(None),
        Err(error) => Err(unreadable(path, &error)),
    }
}

fn unreadable(path: &Path, error: &dyn std::fmt::Display) -> Error {
    Error::new(Code::Unreadable, format!("cannot read the gateway's service: {error}"))
        .in_file(path)
        .with_help("--shell-env takes this shell's variables in place of the service's")
}

/// The keys and values of a unit's `[Service]` sections.
fn service_settings(source: &str) -> Vec<(String, String)> {
    // systemd takes a lone carriage return for the end of a line too.
    let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let lines = source.split(['\n', '\r']).map(str::trim).filter(|line| !line.starts_with(['#', ';']));
    let joined = lines.collect::<Vec<_>>().join("\n").replace("\\\n", " ");
    let (mut settings, mut is_in_service) = (Vec::new(), false);
    for line in joined.lines() {
        if line.starts_with('[') {
            is_in_service = line == "[Service]";
        } else if let Some((key, value)) = line.split_once('=').filter(|_| is_in_service) {
            settings.push((key.trim().to_owned(), value.trim().to_owned()));
        }
    }
    settings
}
