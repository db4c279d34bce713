//! The flags that every command takes.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use plugplan_planner::{Cache, Deployment, Host, Options};

use crate::fetched::Fetcher;

#[derive(Args, Clone)]
#[command(next_help_heading = "Finding the installation")]
pub struct Shared {
    /// Print the answer as JSON
    #[arg(long, global = true, help_heading = None)]
    pub json: bool,
    /// The host [default: the one that is installed; openclaw where several are]
    #[arg(long, global = true, ignore_case = true, value_parser = host_parser())]
    host: Option<Host>,
    /// The `openclaw` package folder, or the built-in plugin folder of Fizz or Channek
    #[arg(long, global = true, value_name = "DIR")]
    host_dir: Option<PathBuf>,
    /// The home folder of the host's user
    #[arg(long, global = true, value_name = "DIR")]
    home: Option<PathBuf>,
    /// The host's config file, like OPENCLAW_CONFIG_PATH
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The OpenClaw profile, like `openclaw --profile`
    #[arg(long, global = true, value_name = "NAME")]
    profile: Option<String>,
    /// OpenClaw's agent workspace, a Fizz project or a Channek channel
    #[arg(long, global = true, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// The gateway runs with this flag, so a token in its environment is enough to start a channel
    #[arg(long, global = true)]
    ambient_channels: bool,
    /// Use this shell's environment variables, even if the gateway is installed as a service
    #[arg(long, global = true)]
    shell_env: bool,
    /// A .env file with more environment variables of the gateway. May be repeated
    #[arg(long = "env-file", global = true, value_name = "FILE")]
    env_files: Vec<PathBuf>,
    /// The gateway's log, in place of the one that its config names
    #[arg(long, global = true, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Use the rules of this OpenClaw release, in place of those of the installed one
    #[arg(long, global = true, value_name = "RELEASE")]
    rules: Option<String>,
    /// Do not run the installed OpenClaw to learn a release that is not built in
    #[arg(long, global = true)]
    no_learn: bool,
    /// Run the code of a fetched release to learn its rules, if they are not built in
    #[arg(long, global = true, conflicts_with = "no_learn")]
    pub learn: bool,
    /// Channek's user-level settings
    #[arg(long, global = true, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// An extra plugin, or folder of plugins. Works with no host installed. May be repeated
    #[arg(long = "root", global = true, value_name = "DIR")]
    roots: Vec<PathBuf>,
    /// Keep the index in this file, not in the user's cache folder
    #[arg(long, global = true, value_name = "FILE")]
    index: Option<PathBuf>,
    /// Trust the --index file without looking at the plugin folders
    #[arg(long, global = true)]
    frozen: bool,
    /// Use this OpenClaw release, which is downloaded once. `check PLUGIN` also takes a list, a range OLD..NEW or `all`
    #[arg(long, global = true, value_name = "VERSION", help_heading = ELSEWHERE)]
    pub release: Option<String>,
    /// A plugin that is installed on that machine: an npm name with a version, a .tgz or a folder. May be repeated
    #[arg(long = "plugin", global = true, value_name = "SPEC", help_heading = ELSEWHERE)]
    plugin_specs: Vec<String>,
    /// A path on that machine, and the local path to read in its place. May be repeated
    #[arg(long = "map", global = true, value_name = "FROM=TO", value_parser = path_pair, help_heading = ELSEWHERE)]
    mapped_paths: Vec<(String, PathBuf)>,
    /// Assume that the environment variables which the config needs are set on that machine, and list them
    #[arg(long, global = true, help_heading = ELSEWHERE)]
    assume_env: bool,
    /// Set by `check FILE`.
    #[arg(skip)]
    pub is_deployed: bool,
}

const ELSEWHERE: &str = "For a config that runs on another machine";

fn path_pair(typed: &str) -> Result<(String, PathBuf), &'static str> {
    let pair = typed.split_once('=').filter(|(from, to)| !from.is_empty() && !to.is_empty());
    pair.map(|(from, to)| (from.to_owned(), to.into())).ok_or("it takes FROM=TO, such as /app/plugins=./plugins")
}

fn host_parser() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::ALL.map(Host::label)).try_map(|name| {
        Host::ALL.into_iter().find(|host| name.eq_ignore_ascii_case(host.label())).ok_or("no such host")
    })
}

impl Shared {
    pub fn options(&self, fetcher: &Fetcher) -> plugplan_planner::Result<Options> {
        let Self {
            host,
            host_dir,
            home,
            config,
            profile,
            workspace,
            ambient_channels,
            shell_env,
            env_files,
            log,
            rules,
            no_learn,
            settings,
            roots,
            index,
            frozen,
            learn,
            release,
            plugin_specs,
            mapped_paths,
            assume_env,
            is_deployed,
            json: _,
        } = self.clone();
        let cache = match (index, frozen) {
            (Some(file), true) => Cache::Frozen(file),
            (Some(file), false) => Cache::File(file),
            (None, true) => return Err(plugplan_planner::Error::bad_request("--frozen needs --index FILE")),
            (None, false) => Cache::User,
        };
        if release.is_some() && host_dir.is_some() {
            return Err(plugplan_planner::Error::bad_request(
                "--release and --host-dir each name the host; give only one",
            ));
        }
        let is_deployed = is_deployed
            || assume_env
            || !(plugin_specs.is_empty() && mapped_paths.is_empty())
            || (release.is_some() && (config.is_some() || home.is_some()));
        let plugins = plugin_specs.iter().map(|spec| fetcher.package(spec)).collect::<Result<_, _>>()?;
        Ok(Options {
            host: host.or((is_deployed || release.is_some()).then_some(Host::OpenClaw)),
            host_dir: release.as_ref().map(|release| fetcher.release(release, learn)).transpose()?.or(host_dir),
            deployment: is_deployed.then_some(Deployment {
                assumes_variables: assume_env,
                paths: mapped_paths,
                plugins,
            }),
            home,
            config,
            profile,
            workspace,
            settings,
            ambient_channels,
            use_service: !shell_env,
            env_files,
            log,
            rules,
            // Only the installed package is run unasked.
            learn: !no_learn && (release.is_none() || learn),
            on_learning: Some(crate::progress::announce_learning),
            roots,
            cache,
            ..Options::default()
        })
    }
}
