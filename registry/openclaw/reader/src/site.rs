//! Where an installation keeps its things, worked out from flags and variables as OpenClaw does.

use std::path::{Path, PathBuf, is_separator};

use plugplan_codes::{Code, Diagnostic, Error, Result};
use plugplan_files::{Environment, Files};
use plugplan_index::Probe;
use plugplan_openclaw_release::{Fit, Release};
use plugplan_options::Options;
use plugplan_text::{paths, regex, text};

use super::service::{HiddenVariables, Service, ServiceCommand};
use super::{HostPackage, dotenv, host, learnt};

/// The variables that say where the config and the state are.
pub(super) const PLACE_VARIABLES: [&str; 3] = ["OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH"];

#[derive(Debug, Clone)]
pub struct Site {
    /// `None` when only `--root` folders are planned.
    pub host: Option<HostPackage>,
    /// The rules that suit the host.
    pub release: &'static Release,
    /// For a host that is not built in: where its own rules are, or will be once they are learnt.
    pub learnt_file: Option<PathBuf>,
    /// The process's variables, and those of the `.env` files.
    pub environment: Environment,
    /// The service whose variables those are, if they are not the caller's.
    pub service: Option<PathBuf>,
    /// How that service starts the gateway.
    pub(crate) command: Option<ServiceCommand>,
    /// What may give that service more variables than those.
    pub hidden_variables: Option<HiddenVariables>,
    /// The gateway's `--ambient-channels`, from the options or the service's command line.
    pub ambient_channels: bool,
    /// The gateway's. That of `environment` is the caller's.
    working_folder: PathBuf,
    /// Names that came from the working folder's `.env`.
    pub local_variables: Vec<String>,
    pub home: PathBuf,
    pub state: PathBuf,
    /// Holds `extensions`, `npm` and `.env`.
    pub root: PathBuf,
    pub config_file: PathBuf,
    /// The files of variables and of the service that were looked for.
    pub inputs: Vec<PathBuf>,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether the gateway runs on another machine, whose files are here only in part.
    pub is_deployed: bool,
    /// The paths of that machine and the local ones for them, the longest first.
    mapped_paths: Vec<(PathBuf, PathBuf)>,
}

impl Site {
    pub fn locate(options: &Options, mut environment: Environment) -> Result<Self> {
        let (files, deployment) = (&options.files, options.deployment.as_ref());
        if deployment.is_some() && (options.home.is_some() || options.config.is_some()) {
            keep_apart(&mut environment, options);
        }
        for (name, path) in [("OPENCLAW_HOME", &options.home), ("OPENCLAW_CONFIG_PATH", &options.config)] {
            if let Some(path) = path {
                environment.set(name, paths::text(&existing(path, &environment, files)?));
            }
        }
        if let Some(profile) = &options.profile {
            select_profile(&mut environment, profile)?;
        }
        let mut probe = Probe::new(files, Path::new(""));
        let service =
            if options.use_service && deployment.is_none() { own_service(&environment, &mut probe)? } else { None };
        let command = service.as_ref().map_or(&[][..], |service| service.command.words());
        let host = match &options.host_dir {
            Some(folder) => Some(HostPackage::at(&environment.absolute(folder), files)?),
            None => HostPackage::started_by(command, &environment, files)
                .or_else(|| HostPackage::on_path(&environment, files)),
        };
        if host.is_none() && options.roots.is_empty() && deployment.is_none() && options.rules.is_none() {
            return Err(not_found(&environment));
        }
        let version = options.rules.as_ref().or(host.as_ref().map(|host| &host.version));
        let nearest = version.map_or(Ok(Release::reference()), |version| Release::for_host(version))?;
        let unknown_host =
            host.as_ref().filter(|host| options.rules.is_none() && nearest.fit(&host.version) != Fit::Exact);
        let learnt_file = unknown_host.map(|host| learnt::file_for(host, &environment, files));
        let mut site = Self {
            release: learnt_file.as_deref().and_then(learnt::load).unwrap_or(nearest),
            inputs: Vec::from_iter(learnt_file.clone()),
            learnt_file,
            host,
            ambient_channels: options.ambient_channels || command.iter().any(|word| word == "--ambient-channels"),
            working_folder: environment.cwd().to_owned(),
            service: None,
            command: None,
            hidden_variables: deployment.filter(|it| it.assumes_variables).map(|_| HiddenVariables::Assumed),
            is_deployed: deployment.is_some(),
            mapped_paths: Vec::new(),
            environment,
            local_variables: Vec::new(),
            home: PathBuf::new(),
            state: PathBuf::new(),
            root: PathBuf::new(),
            config_file: PathBuf::new(),
            diagnostics: Vec::new(),
        };
        if let Some(service) = service {
            site.environment = environment_of(&service, &site.environment);
            site.working_folder = service.working_folder;
            site.command = Some(service.command);
            site.hidden_variables = service.hidden_variables;
            (site.service, site.diagnostics) = (Some(service.file), service.diagnostics);
        }
        for file in &options.env_files {
            for (name, value) in
                dotenv::read(&existing(file, &site.environment, files)?, &mut probe, &mut site.diagnostics)
            {
                site.environment.set(name, value);
            }
        }
        site.local_variables = dotenv::load_local(
            &site.working_folder,
            &mut site.environment,
            site.release,
            &mut probe,
            &mut site.diagnostics,
        );
        site.settle(probe, files);
        if let Some(deployment) = deployment {
            let mut mapped = vec![(site.user_path("~/.openclaw"), site.state.clone())];
            for (from, to) in &deployment.paths {
                mapped.insert(0, (site.user_path(from), existing(to, &site.environment, files)?));
            }
            mapped.sort_by_key(|(from, _)| std::cmp::Reverse(from.components().count()));
            site.mapped_paths = mapped;
        }
        Ok(site)
    }

    /// The local path that stands for one of the deployed machine.
    pub(super) fn mapped(&self, path: PathBuf) -> PathBuf {
        let local = |(from, to): &(PathBuf, PathBuf)| Some(paths::resolve(to, paths::below(&path, from)?));
        self.mapped_paths.iter().find_map(local).unwrap_or(path)
    }

    /// Whether a path from the config is on the deployed machine, and nothing here stands for it.
    pub fn is_out_of_sight(&self, path: &str, files: &Files) -> bool {
        let (local, named) = (self.user_path(path), expand(&self.working_folder, &self.home, path));
        let is_mapped = self.mapped_paths.iter().any(|(from, to)| paths::is_inside(&named, from) && *to != self.state);
        self.is_deployed && !is_mapped && files.stat(&local).is_err()
    }

    /// The site to which the `env` block of the config moves the gateway, if it does (`guardGatewayRunSelectedConfig`).
    /// `with_config` is this site's environment with that block's variables.
    pub fn moved(&self, with_config: &Environment, files: &Files) -> Option<Self> {
        let changed = PLACE_VARIABLES.into_iter().filter(|name| with_config.get(name) != self.environment.get(name));
        let changed: Vec<_> = changed.filter_map(|name| Some((name, with_config.get(name)?))).collect();
        if changed.is_empty() {
            return None;
        }
        let mut site = self.clone();
        changed.into_iter().for_each(|(name, value)| site.environment.set(name, value));
        site.inputs.push(self.config_file.clone());
        site.settle(Probe::new(files, Path::new("")), files);
        Some(site)
    }

    /// Loads the state folder's `.env`, and that of any folder to which it points, and then fixes the places.
    fn settle(&mut self, mut probe: Probe<'_>, files: &Files) {
        loop {
            let root = root_folder(&self.environment, files);
            dotenv::load_shared(
                &root,
                &home(&self.environment),
                &mut self.environment,
                &mut self.local_variables,
                &mut probe,
                &mut self.diagnostics,
            );
            // A variable is set only once, so this ends.
            if root_folder(&self.environment, files) == root {
                break;
            }
        }
        self.home = home(&self.environment);
        self.state = state_folder(&self.environment, files);
        self.root = root_folder(&self.environment, files);
        self.config_file = config_file(&self.environment, &self.state, files);
        self.inputs.extend(probe.paths());
    }

    /// A path that the caller typed.
    pub fn typed_path(&self, path: &str) -> PathBuf {
        expand(self.environment.cwd(), &self.home, path)
    }

    /// A path from the config: trimmed, with `~` expanded, taken from the working folder.
    pub fn user_path(&self, path: &str) -> PathBuf {
        self.mapped(expand(&self.working_folder, &self.home, path))
    }

    /// The variables, and the `--profile`, that aim OpenClaw's commands at this installation. They do so in the caller's
    /// shell and in any other that sets no such variable. An empty value overrides the caller's.
    pub fn selectors(&self, caller: &Environment) -> (Vec<(&'static str, String)>, Option<&str>) {
        let profile = self.environment.filled("OPENCLAW_PROFILE");
        let flag =
            profile.filter(|name| self.state == profile_folder(&self.environment, name) && self.root == self.state);
        let usual_state = profile_folder(&self.environment, flag.unwrap_or("default"));
        let own_state = self.environment.filled("OPENCLAW_STATE_DIR").map(|_| paths::text(&self.state));
        let own_config = self.environment.filled("OPENCLAW_CONFIG_PATH").map(|_| paths::text(&self.config_file));
        let has_usual_config = self.config_file == self.state.join("openclaw.json");
        // Each with the gateway's value, and whether leaving it out gives the same.
        let places = [
            ("OPENCLAW_HOME", Some(paths::text(&self.home)), self.home == caller.home()),
            ("OPENCLAW_PROFILE", profile.map(str::to_owned), flag.is_some()),
            ("OPENCLAW_STATE_DIR", own_state, self.state == usual_state && has_usual_config),
            ("OPENCLAW_CONFIG_PATH", own_config, has_usual_config),
        ];
        let mut variables = Vec::new();
        for (name, value, is_usual) in places {
            let is_overridden = caller.filled(name).is_some_and(|theirs| Some(theirs) != value.as_deref());
            if is_overridden || (value.is_some() && !is_usual) {
                variables.push((name, value.unwrap_or_default()));
            }
        }
        (variables, flag)
    }

    /// The host's version, or that of the release which stands in for a missing host.
    pub fn host_version(&self) -> &str {
        self.host.as_ref().map_or(self.release.version(), |host| &host.version)
    }

    pub fn fit(&self) -> Fit {
        self.release.fit(self.host_version())
    }

    /// Whether the tables have every key and choice of the config that the host has.
    pub fn has_exact_tables(&self) -> bool {
        matches!(self.fit(), Fit::Exact | Fit::Learnt) && !self.release.has_borrowed(&["shapes", "oldKeys"])
    }

    /// The Node that the service runs, or else the first on the caller's `PATH`.
    pub fn node(&self, caller: &Environment, files: &Files) -> Option<PathBuf> {
        let of_service = self.command.iter().flat_map(ServiceCommand::programs).filter(|it| paths::stem(it) == "node");
        let folders = std::env::split_paths(caller.get("PATH").unwrap_or_default()).filter(|it| it.is_absolute());
        let on_path = folders.map(|folder| folder.join(format!("node{}", std::env::consts::EXE_SUFFIX)));
        of_service.map(Path::to_owned).chain(on_path).find(|path| files.stat(path).is_ok_and(host::is_program))
    }

    /// The gateway's command line, where a service gives all of it.
    pub fn known_command(&self) -> Option<&ServiceCommand> {
        self.command.as_ref().filter(|command| command.is_complete)
    }

    /// Whether a file that is absent now may be there when the service starts the gateway.
    pub(super) fn may_get_files(&self) -> bool {
        self.is_deployed || self.command.as_ref().is_some_and(|command| command.prepares_files)
    }

    pub fn database(&self) -> PathBuf {
        self.state.join("state/openclaw.sqlite")
    }
}

/// Leaves nothing in the environment that leads to this machine's own installation.
fn keep_apart(environment: &mut Environment, options: &Options) {
    let own = ["OPENCLAW_PROFILE", "OPENCLAW_WORKSPACE_DIR", "OPENCLAW_BUNDLED_PLUGINS_DIR"];
    PLACE_VARIABLES.into_iter().chain(own).for_each(|name| environment.remove(name));
    if let (Some(config), None) = (&options.config, &options.home) {
        environment.set("OPENCLAW_HOME", paths::text(&environment.absolute("/nonexistent/plugplan")));
        environment.set("OPENCLAW_STATE_DIR", paths::text(paths::parent(&environment.absolute(config))));
    }
}

fn existing(path: &Path, environment: &Environment, files: &Files) -> Result<PathBuf> {
    let path = environment.absolute(path);
    files.stat(&path).map_err(|error| Error::new(Code::Unreadable, error.to_string()).in_file(&path))?;
    Ok(path)
}

/// The service that runs the installation at which the shell points.
fn own_service(shell: &Environment, probe: &mut Probe<'_>) -> Result<Option<Service>> {
    let files = probe.unrecorded();
    let config_of = |environment: &Environment| config_file(environment, &state_folder(environment, files), files);
    let is_pointed = PLACE_VARIABLES[1..].iter().any(|name| shell.filled(name).is_some());
    let is_own = |service: &Service| {
        if is_pointed || service.is_another_users {
            paths::is_same(&config_of(&environment_of(service, shell)), &config_of(shell))
        } else {
            true
        }
    };
    let profile = shell.filled("OPENCLAW_PROFILE").filter(|name| !name.eq_ignore_ascii_case("default"));
    if cfg!(windows) {
        return Service::of_scheduled_task(shell, profile, probe).map(|service| service.filter(is_own));
    }
    let mut services = Service::find(shell, profile, &home(shell), probe)?;
    // A service with the usual name may choose the profile on its command line.
    if services.is_empty() && profile.is_some() && is_pointed {
        services = Service::find(shell, None, &home(shell), probe)?;
    }
    Ok(services.into_iter().find(is_own))
}

fn environment_of(service: &Service, shell: &Environment) -> Environment {
    let mut environment = Environment::new(service.variables.clone(), shell.cwd());
    if let Some(profile) = service.profile() {
        // With a name that OpenClaw refuses, the places stay as they are.
        _ = select_profile(&mut environment, profile);
    }
    environment
}

fn not_found(environment: &Environment) -> Error {
    let searched = environment.filled("PATH").unwrap_or("which is empty");
    Error::new(Code::HostNotFound, format!("no OpenClaw package was found: looked for `openclaw` on PATH ({searched})"))
        .with_help("pass --release with the version of OpenClaw, --host-dir with the folder of its package, or --root with a plugin folder")
}

fn expand(working_folder: &Path, home: &Path, path: &str) -> PathBuf {
    let path = text::trim(path);
    match path.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with(is_separator) => {
            paths::resolve(home, rest.trim_start_matches(is_separator))
        }
        _ => paths::resolve(working_folder, path),
    }
}

pub(super) fn home(environment: &Environment) -> PathBuf {
    let named = environment.filled("OPENCLAW_HOME").filter(|name| !["undefined", "null"].contains(name));
    named.map_or_else(|| environment.home(), |path| expand(environment.cwd(), &environment.home(), path))
}

pub(super) fn path_variable(environment: &Environment, name: &str) -> Option<PathBuf> {
    environment.filled(name).map(|path| expand(environment.cwd(), &home(environment), path))
}

/// A gateway that finds only the old `.clawdbot` folder renames it, so what is there counts.
fn root_folder(environment: &Environment, files: &Files) -> PathBuf {
    path_variable(environment, "OPENCLAW_STATE_DIR")
        .or_else(|| path_variable(environment, "OPENCLAW_CONFIG_PATH").map(|file| paths::parent(&file).to_owned()))
        .unwrap_or_else(|| state_folder(environment, files))
}

pub(super) fn usual_folders(environment: &Environment) -> [PathBuf; 2] {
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
    let custom = |name, usual: &Path| path_variable(environment, name).filter(|path| !paths::is_same(path, usual));
    let state = custom("OPENCLAW_STATE_DIR", &inherited).unwrap_or_else(|| profile_folder(environment, profile));
    let config = custom("OPENCLAW_CONFIG_PATH", &inherited.join("openclaw.json"));
    environment.set("OPENCLAW_CONFIG_PATH", paths::text(&config.unwrap_or_else(|| state.join("openclaw.json"))));
    environment.set("OPENCLAW_STATE_DIR", paths::text(&state));
    environment.set("OPENCLAW_PROFILE", profile);
    Ok(())
}
