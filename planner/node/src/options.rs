//! The argument of `open`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use plugplan_planner::{Cache, Code, Environment, Error, Host, Options};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

/// Which installation to open. The default is the one that the host itself would find.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields, expecting = "an object of options")]
pub struct OpenOptions {
    /// By default the host that is installed; OpenClaw where several are.
    host: Option<Host>,
    /// The `openclaw` package folder, or the built-in plugin folder of Fizz or Channek.
    host_dir: Option<PathBuf>,
    /// The home folder of the host's user.
    home: Option<PathBuf>,
    /// The path of the host's config file, or the config itself.
    config: Option<Config>,
    /// The host's environment, in place of `process.env`.
    env: BTreeMap<String, Option<String>>,
    /// The host's working folder, in place of `process.cwd()`. Relative paths start there.
    cwd: PathBuf,
    /// As OpenClaw's own `--profile`.
    profile: Option<String>,
    /// OpenClaw's agent workspace, a Fizz project or a Channek channel.
    workspace: Option<PathBuf>,
    /// Channek's user-level settings file.
    settings: Option<PathBuf>,
    /// As the OpenClaw gateway's flag: a token in the environment is enough to start a channel.
    ambient_channels: bool,
    /// Read the service that runs OpenClaw's gateway, and take its variables and flags, as the command does.
    use_service: bool,
    /// The log of OpenClaw's gateway, in place of the one that its config names.
    log: Option<PathBuf>,
    /// Further plugins, or folders of plugins. With these, no host need be installed.
    roots: Vec<PathBuf>,
    /// The file in which to keep the index, or `false` to keep none. By default it is in the user's cache folder.
    index: Option<Index>,
    /// Trust the `index` file without looking at the plugin folders.
    frozen: bool,
    /// Learn an installed release of OpenClaw that is not built in. The first time, this runs the host's own code with
    /// Node for some seconds, so use `openAsync`.
    learn: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`config` must be a path or an object")]
#[schemars(inline)]
enum Config {
    File(PathBuf),
    Value(Map<String, Value>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`index` must be a path or false")]
#[schemars(inline)]
enum Index {
    File(PathBuf),
    Kept(bool),
}

pub fn parse(json: &str) -> Result<Options, Error> {
    // Every open begins here, and this process may be the gateway, whose `node:sqlite` holds the state database.
    plugplan_planner::expect_another_sqlite();
    // By way of a value, so that no message gives a position in text that the caller never saw.
    let given: OpenOptions = (serde_json::from_str(json).and_then(serde_json::from_value))
        .map_err(|error| Error::new(Code::BadOptions, error.to_string()))?;
    let cache = match (given.index, given.frozen) {
        (Some(Index::File(file)), true) => Cache::Frozen(file),
        (_, true) => return Err(Error::new(Code::BadOptions, "`frozen` needs an `index` file")),
        (Some(Index::File(file)), false) => Cache::File(file),
        (Some(Index::Kept(false)), false) => Cache::Off,
        (Some(Index::Kept(true)) | None, false) => Cache::User,
    };
    let (config, config_value) = match given.config {
        Some(Config::File(file)) => (Some(file), None),
        Some(Config::Value(value)) => (None, Some(value.into())),
        None => (None, None),
    };
    let variables = given.env.into_iter().filter_map(|(name, value)| Some((name, value?)));
    Ok(Options {
        host: given.host,
        host_dir: given.host_dir,
        home: given.home,
        config,
        config_value,
        profile: given.profile,
        workspace: given.workspace,
        settings: given.settings,
        ambient_channels: given.ambient_channels,
        use_service: given.use_service,
        log: given.log,
        roots: given.roots,
        cache,
        learn: given.learn,
        environment: Some(Environment::new(variables, given.cwd)),
        ..Options::default()
    })
}
