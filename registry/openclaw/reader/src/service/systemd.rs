//! Finds a systemd unit and works out its process's variables, as systemd.unit(5) and systemd.exec(5) describe.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use plugplan_codes::{Code, Diagnostic, Result};
use plugplan_files::{Environment, current_user, is_absent};
use plugplan_index::Probe;
use plugplan_text::json::Position;
use plugplan_text::{paths, text};

use super::systemd_syntax::{assignments, service_settings, with_variables, words};
use super::{HiddenVariables, MAX_BYTES, Service, read};

/// Each has `systemd/user`, `systemd/system` and `environment.d`. An earlier one outranks a later one.
const SHARED_FOLDERS: [&str; 4] = ["/etc", "/run", "/usr/local/lib", "/usr/lib"];

/// The settings by which a service gets files that we cannot see.
const FILE_SETTINGS: [&str; 9] = [
    "ExecStartPre",
    "LoadCredential",
    "LoadCredentialEncrypted",
    "SetCredential",
    "SetCredentialEncrypted",
    "BindPaths",
    "BindReadOnlyPaths",
    "RootDirectory",
    "RootImage",
];

/// The systemd instance that runs a unit: a user's, or the system's.
struct Manager {
    unit_folders: Vec<PathBuf>,
    /// What `%h` and its like stand for. `%u` is left out, as it takes a look at the accounts.
    specifiers: Vec<(char, PathBuf)>,
    user_id: u32,
}

/// A unit's own file, and the `[Service]` settings of that and of its drop-ins, with their specifiers filled in.
struct Unit {
    file: PathBuf,
    settings: Vec<(String, String)>,
}

pub(super) fn user_service(
    name: &str,
    shell: &Environment,
    home: &Path,
    probe: &mut Probe<'_>,
) -> Result<Option<Service>> {
    let folder = |variable, usual| shell.filled(variable).map_or_else(|| home.join(usual), PathBuf::from);
    let (config, state) = (folder("XDG_CONFIG_HOME", ".config"), folder("XDG_STATE_HOME", ".local/state"));
    // OpenClaw writes its unit under `~/.config`, whatever XDG_CONFIG_HOME says.
    let mut bases = vec![home.join(".config"), config.clone(), folder("XDG_DATA_HOME", ".local/share")];
    bases.dedup();
    bases.extend(SHARED_FOLDERS.map(PathBuf::from));
    let user_id = probe.unrecorded().stat(home).map_or(current_user().unwrap_or_default(), |meta| meta.owner);
    let runtime = PathBuf::from(format!("/run/user/{user_id}"));
    let manager = Manager {
        unit_folders: bases.iter().map(|base| base.join("systemd/user")).collect(),
        specifiers: vec![
            ('h', home.to_owned()),
            ('E', config),
            ('C', folder("XDG_CACHE_HOME", ".cache")),
            ('L', state.join("log")),
            ('S', state),
            ('t', runtime.clone()),
        ],
        user_id,
    };
    let Some(unit) = manager.unit(name, probe)? else { return Ok(None) };

    let account = account(&user_id.to_string(), probe).unwrap_or_default();
    let mut service = Service { working_folder: home.to_owned(), ..usual_service(&unit, &account.name, home) };
    service.variables.insert("XDG_RUNTIME_DIR".to_owned(), paths::text(&runtime));
    // A user's manager hands on what environment.d(5) gives it.
    for file in configuration_files(bases.iter().map(|base| base.join("environment.d")), probe) {
        for (name, value) in service.variables_in(&file, probe).unwrap_or_default() {
            let value = with_variables(&value, &service.variables);
            service.variables.insert(name, value);
        }
    }
    service.apply(&unit, home, probe);
    Ok(Some(service))
}

pub(super) fn system_service(name: &str, asked_home: &Path, probe: &mut Probe<'_>) -> Result<Option<Service>> {
    let specifiers =
        [('h', "/root"), ('E', "/etc"), ('C', "/var/cache"), ('L', "/var/log"), ('S', "/var/lib"), ('t', "/run")];
    let manager = Manager {
        unit_folders: SHARED_FOLDERS.map(|base| Path::new(base).join("systemd/system")).into(),
        specifiers: specifiers.map(|(letter, folder)| (letter, folder.into())).into(),
        user_id: 0,
    };
    let Some(unit) = manager.unit(name, probe)? else { return Ok(None) };

    let user = unit.values("User").last().copied().unwrap_or("0");
    // An account that comes from a directory service is not in /etc/passwd.
    let account =
        account(user, probe).unwrap_or(Account { name: user.to_owned(), home: Path::new("/home").join(user) });
    let mut service = usual_service(&unit, &account.name, &account.home);
    if !unit.values("PassEnvironment").is_empty() {
        service.hidden_variables = Some(HiddenVariables::Manager);
    }
    service.apply(&unit, &account.home, probe);
    let is_asked_home = |name| service.variables.get(name).is_some_and(|home| Path::new(home) == asked_home);
    service.is_another_users = !is_asked_home("HOME") && !is_asked_home("OPENCLAW_HOME");
    Ok(Some(service))
}

fn usual_service(unit: &Unit, user: &str, home: &Path) -> Service {
    let variables =
        [("HOME", &*paths::text(home)), ("USER", user), ("LOGNAME", user), ("PATH", "/usr/local/bin:/usr/bin")]
            .map(|(name, value)| (name.to_owned(), value.to_owned()));
    Service { file: unit.file.clone(), variables: variables.into(), working_folder: "/".into(), ..Service::default() }
}

impl Manager {
    /// `None` where there is no such unit, or it is masked.
    fn unit(&self, name: &str, probe: &mut Probe<'_>) -> Result<Option<Unit>> {
        for folder in &self.unit_folders {
            let file = folder.join(format!("{name}.service"));
            let Some(bytes) = read(&file, probe)? else { continue };
            if bytes.is_empty() {
                break;
            }
            let mut settings = service_settings(&text::decode(&bytes));
            for drop_in in self.drop_ins(name, probe) {
                settings.extend(service_settings(&text::decode(&read(&drop_in, probe)?.unwrap_or_default())));
            }
            for (_, value) in settings.iter_mut().filter(|(_, value)| value.contains('%')) {
                *value = self.with_specifiers(value, name, &file, probe);
            }
            return Ok(Some(Unit { file, settings }));
        }
        Ok(None)
    }

    /// Those of the unit, of its template, of each start of its name up to a dash, and of all services.
    fn drop_ins(&self, name: &str, probe: &mut Probe<'_>) -> Vec<PathBuf> {
        let prefixes = name.rmatch_indices(['-', '@']).map(|(at, _)| &name[..=at]);
        let mut names: Vec<_> = [name].into_iter().chain(prefixes).map(|name| format!("{name}.service.d")).collect();
        names.push("service.d".to_owned());
        let folders = self.unit_folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        configuration_files(folders, probe)
    }

    /// One that we do not know stays as it is written.
    fn with_specifiers(&self, value: &str, name: &str, file: &Path, probe: &mut Probe<'_>) -> String {
        let (prefix, instance) = name.split_once('@').unwrap_or((name, ""));
        let (mut filled, mut letters) = (String::new(), value.chars());
        while let Some(letter) = letters.next() {
            if letter != '%' {
                filled.push(letter);
                continue;
            }
            filled += &match letters.next().unwrap_or('%') {
                '%' => "%".to_owned(),
                'n' => format!("{name}.service"),
                'N' => name.to_owned(),
                'p' => prefix.to_owned(),
                'i' | 'I' => instance.to_owned(),
                'y' => paths::text(file),
                'Y' => paths::text(paths::parent(file)),
                'T' => "/tmp".to_owned(),
                'V' => "/var/tmp".to_owned(),
                'U' => self.user_id.to_string(),
                'u' => account(&self.user_id.to_string(), probe).unwrap_or_default().name,
                other => match self.specifiers.iter().find(|(letter, _)| *letter == other) {
                    Some((_, folder)) => paths::text(folder),
                    None => format!("%{other}"),
                },
            };
        }
        filled
    }
}

impl Unit {
    /// An empty value clears the earlier ones.
    fn values(&self, key: &str) -> Vec<&str> {
        let all: Vec<_> = self.settings.iter().filter(|(it, _)| it == key).map(|(_, value)| value.as_str()).collect();
        all.rsplit(|value| value.is_empty()).next().unwrap_or_default().to_vec()
    }
}

impl Service {
    /// `home` is that of the account which runs the service.
    fn apply(&mut self, unit: &Unit, home: &Path, probe: &mut Probe<'_>) {
        for word in unit.values("Environment").into_iter().flat_map(words) {
            self.variables.extend(word.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())));
        }
        // The files outrank the `Environment` lines, wherever those stand.
        for written in unit.values("EnvironmentFile") {
            let pattern = written.trim_start_matches('-').trim_matches('"');
            // An earlier command may write the file, and an unknown specifier hides its name.
            let may_appear = pattern.contains('%') || !unit.values("ExecStartPre").is_empty();
            for file in matching_files(Path::new(pattern), probe) {
                match self.variables_in(&file, probe) {
                    Some(variables) => self.variables.extend(variables),
                    None if may_appear => self.hidden_variables = Some(HiddenVariables::File(file)),
                    None => {}
                }
            }
        }
        for unset in unit.values("UnsetEnvironment").into_iter().flat_map(words) {
            self.variables.retain(|name, value| unset != *name && unset != format!("{name}={value}"));
        }
        if !unit.values("PAMName").is_empty() {
            self.hidden_variables = Some(HiddenVariables::Manager);
        }
        if let Some(folder) = unit.values("WorkingDirectory").last().map(|folder| folder.trim_start_matches('-')) {
            self.working_folder = if folder == "~" { home.to_owned() } else { home.join(folder) };
        }
        let line = unit.values("ExecStart").last().copied().unwrap_or_default();
        let mut command = Vec::new();
        for word in words(line.trim_start_matches(['-', '@', ':', '+', '!'])) {
            match word.strip_prefix('$').and_then(|name| self.variables.get(name)) {
                Some(value) => command.extend(words(value)),
                None => command.push(with_variables(&word, &self.variables)),
            }
        }
        self.command.prepares_files = FILE_SETTINGS.iter().any(|key| !unit.values(key).is_empty());
        self.set_command(command);
    }

    /// `None` where there is no such file.
    fn variables_in(&mut self, file: &Path, probe: &mut Probe<'_>) -> Option<IndexMap<String, String>> {
        let mut variables = IndexMap::new();
        let bytes = match probe.read(file, MAX_BYTES) {
            Ok(bytes) => bytes,
            Err(error) if is_absent(&error) => return None,
            Err(_) if probe.real(file).is_ok_and(|real| real == Path::new("/dev/null")) => Vec::new(),
            Err(_) => {
                self.hidden_variables = Some(HiddenVariables::File(file.to_owned()));
                Vec::new()
            }
        };
        for (line, name, value) in assignments(&text::decode(&bytes)) {
            let problem = match name.chars().find(|letter| !letter.is_ascii_alphanumeric() && *letter != '_') {
                None => {
                    variables.insert(name, value);
                    continue;
                }
                Some('\u{feff}') => "the file begins with a byte order mark",
                Some(_) if name.starts_with("export") => "it begins with `export`",
                Some(_) => "a name may have only letters, digits and `_`",
            };
            let message = format!("systemd takes no variable from this line, as {problem}");
            let finding = Diagnostic::new(Code::EnvFileIgnored, file, message).at(Some(Position { line, column: 1 }));
            self.diagnostics.push(finding.with_help("write the line as NAME=value, and save the file as plain UTF-8"));
        }
        Some(variables)
    }
}

/// The `*.conf` files of the folders, in the order of their names. Of those with one name, the first counts.
fn configuration_files(folders: impl Iterator<Item = PathBuf>, probe: &mut Probe<'_>) -> Vec<PathBuf> {
    let mut files = BTreeMap::new();
    for file in folders.flat_map(|folder| matching_files(&folder.join("*.conf"), probe)) {
        files.entry(paths::name(&file).to_owned()).or_insert(file);
    }
    files.into_values().collect()
}

/// The paths that fit a pattern, in order. A path with no wildcard stands for itself.
fn matching_files(pattern: &Path, probe: &mut Probe<'_>) -> Vec<PathBuf> {
    if !paths::text(pattern).contains(['*', '?', '[']) || probe.exists(pattern) {
        return vec![pattern.to_owned()];
    }
    let (wanted, mut found) = (paths::name(pattern), Vec::new());
    for folder in matching_files(paths::parent(pattern), probe) {
        let names = probe.list(&folder).unwrap_or_default().into_iter().map(|(name, _)| name);
        let visible = names.filter(|name| !name.starts_with('.') || wanted.starts_with('.'));
        found.extend(visible.filter(|name| fast_glob::glob_match(wanted, name)).map(|name| folder.join(name)));
    }
    found.sort();
    found
}

#[derive(Default)]
struct Account {
    name: String,
    home: PathBuf,
}

/// `user` is a name or a number. The file of accounts is not noted as an input, as a change to it seldom concerns this one.
fn account(user: &str, probe: &mut Probe<'_>) -> Option<Account> {
    let bytes = probe.unrecorded().read(Path::new("/etc/passwd"), MAX_BYTES).ok()?;
    text::decode(&bytes).lines().find_map(|line| match Vec::from_iter(line.split(':'))[..] {
        [name, _, id, _, _, home, ..] if name == user || id == user => {
            Some(Account { name: name.to_owned(), home: home.into() })
        }
        _ => None,
    })
}
