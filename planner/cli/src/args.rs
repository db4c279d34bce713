//! The flags that every command takes.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use plugplan_planner::{Cache, Host, Options};

#[derive(Args, Clone)]
#[command(next_help_heading = "Finding the installation")]
pub struct Shared {
    /// Print the protocol's answer as JSON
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
    /// The host's config file, as OPENCLAW_CONFIG_PATH
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// As OpenClaw's own --profile
    #[arg(long, global = true, value_name = "NAME")]
    profile: Option<String>,
    /// OpenClaw's agent workspace, a Fizz project or a Channek channel
    #[arg(long, global = true, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// As the gateway's flag: a token in the environment is enough to start a channel
    #[arg(long, global = true)]
    ambient_channels: bool,
    /// Take this shell's variables for the gateway's, even where it is installed as a service
    #[arg(long, global = true)]
    shell_env: bool,
    /// Further variables of the gateway, in the form of a .env file. May be repeated
    #[arg(long = "env-file", global = true, value_name = "FILE")]
    env_files: Vec<PathBuf>,
    /// The gateway's log, in place of the one that its config names
    #[arg(long, global = true, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Apply the rules of this release of OpenClaw, in place of those that suit the host
    #[arg(long, global = true, value_name = "RELEASE")]
    rules: Option<String>,
    /// Do not run the installed OpenClaw to learn a release that is not built in
    #[arg(long, global = true)]
    no_learn: bool,
    /// Channek's user-level settings
    #[arg(long, global = true, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// A further plugin, or folder of plugins. Works with no host installed. May be repeated
    #[arg(long = "root", global = true, value_name = "DIR")]
    roots: Vec<PathBuf>,
    /// Keep the index in this file, not in the user's cache folder
    #[arg(long, global = true, value_name = "FILE")]
    index: Option<PathBuf>,
    /// Trust the --index file without looking at the plugin folders
    #[arg(long, global = true)]
    frozen: bool,
}

fn host_parser() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::ALL.map(Host::label)).try_map(|name| {
        Host::ALL.into_iter().find(|host| name.eq_ignore_ascii_case(host.label())).ok_or("no such host")
    })
}

impl Shared {
    pub fn options(&self) -> plugplan_planner::Result<Options> {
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
            json: _,
        } = self.clone();
        let cache = match (index, frozen) {
            (Some(file), true) => Cache::Frozen(file),
            (Some(file), false) => Cache::File(file),
            (None, true) => return Err(plugplan_planner::Error::bad_request("--frozen needs --index FILE")),
            (None, false) => Cache::User,
        };
        Ok(Options {
            host,
            host_dir,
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
            learn: !no_learn,
            on_learning: Some(crate::progress::announce_learning),
            roots,
            cache,
            ..Options::default()
        })
    }
}
