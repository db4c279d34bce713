//! Where an installation keeps its things, worked out from flags and variables as OpenClaw does.

use std::path::{Path, PathBuf, is_separator};

use super::{HostPackage, Release, dotenv};
use crate::index::Probe;
use crate::{Code, Diagnostic, Environment, Error, Files, Options, Result, paths, regex, text};

#[derive(Debug, Clone)]
pub struct Site {
    /// `None` when only `--root` folders are planned.
    pub host: Option<HostPackage>,
    /// The rules that suit the host.
    pub release: &'static Release,
    /// The process's variables, and those of the `.env` files.
    pub environment: Environment,
    /// Names that came from the working folder's `.env`.
    pub local_variables: Vec<String>,
    pub home: PathBuf,
    pub state: PathBuf,
    /// Holds `extensions`, `npm` and `.env`.
    pub root: PathBuf,
    pub config_file: PathBuf,
    /// The `.env` files that were looked for.
    pub inputs: Vec<PathBuf>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Site {
    pub fn locate(options: &Options, mut environment: Environment) -> Result<Self> {
        let files = &options.files;
        let host = match &options.host_dir {
            Some(folder) => Some(HostPackage::at(&environment.absolute(folder), files)?),
            None => HostPackage::on_path(&environment, files),
        };
        for (name, path) in [("OPENCLAW_HOME", &options.home), ("OPENCLAW_CONFIG_PATH", &options.config)] {
            if let Some(path) = path {
                let path = environment.absolute(path);
                files.stat(&path).map_err(|error| Error::new(Code::Unreadable, error.to_string()).in_file(&path))?;
                environment.set(name, paths::text(&path));
            }
        }
        if let Some(profile) = &options.profile {
            select_profile(&mut environment, profile)?;
        }
        if host.is_none() && options.roots.is_empty() {
            return Err(not_found(&environment));
        }
        let release = host.as_ref().map_or(Release::reference(), |host| Release::for_host(&host.version));
        let mut probe = Probe::new(files, Path::new(""));
        let loaded = dotenv::load(&mut environment, release, &mut probe);
        let state = state_folder(&environment, files);
        Ok(Self {
            host,
            release,
            home: home(&environment),
            root: root_folder(&environment),
            config_file: config_file(&environment, &state, files),
            state,
            environment,
            local_variables: loaded.local_names,
            inputs: probe.paths().collect(),
            diagnostics: loaded.diagnostics,
        })
    }

    /// A path from the config: trimmed, with `~` expanded, taken from the working folder.
    pub fn user_path(&self, path: &str) -> PathBuf {
        expand(&self.environment, &self.home, path)
    }

    pub fn database(&self) -> PathBuf {
        self.state.join("state/openclaw.sqlite")
    }
}

fn not_found(environment: &Environment) -> Error {
    let searched = environment.filled("PATH").unwrap_or("which is empty");
    Error::new(Code::HostNotFound, format!("no OpenClaw package was found: looked for `openclaw` on PATH ({searched})"))
        .with_help("pass --host-dir with the folder of the `openclaw` package, or --root with a plugin folder")
}

fn expand(environment: &Environment, home: &Path, path: &str) -> PathBuf {
    let path = text::trim(path);
    match path.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with(is_separator) => {
            paths::resolve(home, rest.trim_start_matches(is_separator))
        }
        _ => environment.absolute(path),
    }
}

pub(super) fn home(environment: &Environment) -> PathBuf {
    let named = environment.filled("OPENCLAW_HOME").filter(|name| !["undefined", "null"].contains(name));
    named.map_or_else(|| environment.home(), |path| expand(environment, &environment.home(), path))
}

pub(super) fn path_variable(environment: &Environment, name: &str) -> Option<PathBuf> {
    environment.filled(name).map(|path| expand(environment, &home(environment), path))
}

pub(super) fn root_folder(environment: &Environment) -> PathBuf {
    path_variable(environment, "OPENCLAW_STATE_DIR")
        .or_else(|| path_variable(environment, "OPENCLAW_CONFIG_PATH").map(|file| paths::parent(&file).to_owned()))
        .unwrap_or_else(|| home(environment).join(".openclaw"))
}

fn usual_folders(environment: &Environment) -> [PathBuf; 2] {
    let home = home(environment);
    [home.join(".openclaw"), home.join(".clawdbot")]
}

fn state_folder(environment: &Environment, files: &Files) -> PathBuf {
    path_variable(environment, "OPENCLAW_STATE_DIR").unwrap_or_else(|| {
        let [current, legacy] = usual_folders(environment);
        if files.stat(&current).is_err() && files.stat(&legacy).is_ok() { legacy } else { current }
    })
}

fn config_file(environment: &Environment, state: &Path, files: &Files) -> PathBuf {
    path_variable(environment, "OPENCLAW_CONFIG_PATH").unwrap_or_else(|| {
        let overridden = environment.filled("OPENCLAW_STATE_DIR").is_some();
        let folders = if overridden { vec![state.to_owned()] } else { usual_folders(environment).into() };
        let mut known =
            folders.iter().flat_map(|folder| ["openclaw.json", "clawdbot.json"].map(|name| folder.join(name)));
        known.find(|file| files.stat(file).is_ok()).unwrap_or_else(|| state.join("openclaw.json"))
    })
}

pub(super) fn profile_folder(environment: &Environment, profile: &str) -> PathBuf {
    let name = if text::fold(profile) == "default" { ".openclaw".to_owned() } else { format!(".openclaw-{profile}") };
    home(environment).join(name)
}

/// Points the state and config variables at the profile, unless they hold values of the user's own.
fn select_profile(environment: &mut Environment, profile: &str) -> Result<()> {
    let profile = text::trim(profile);
    if !regex!("^(?i)[a-z0-9][a-z0-9_-]{0,63}$").is_match(profile) {
        return Err(Error::bad_request("a profile name has 1 to 64 letters, digits, dashes and underscores"));
    }
    let inherited = profile_folder(environment, environment.filled("OPENCLAW_PROFILE").unwrap_or("default"));
    let custom = |name, usual: &Path| path_variable(environment, name).filter(|path| path != usual);
    let state = custom("OPENCLAW_STATE_DIR", &inherited).unwrap_or_else(|| profile_folder(environment, profile));
    let config = custom("OPENCLAW_CONFIG_PATH", &inherited.join("openclaw.json"));
    environment.set("OPENCLAW_CONFIG_PATH", paths::text(&config.unwrap_or_else(|| state.join("openclaw.json"))));
    environment.set("OPENCLAW_STATE_DIR", paths::text(&state));
    environment.set("OPENCLAW_PROFILE", profile);
    Ok(())
}
