//! Which installation to open.

mod config_edit;
mod origin;

use std::path::PathBuf;

pub use config_edit::ConfigEdit;
pub use origin::{ArchivedOrigin, Origin};
use plugplan_files::{Environment, Files};
use plugplan_index::{Cache, OpenOptions, Progress};
use serde::{Deserialize, Serialize};

/// A program that loads plugins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Host {
    /// The OpenClaw gateway.
    OpenClaw,
    /// The Fizz app.
    Fizz,
    /// The Channek app.
    Channek,
}

impl Host {
    /// Every host.
    pub const ALL: [Self; 3] = [Self::OpenClaw, Self::Fizz, Self::Channek];

    /// The file in which its plugins describe themselves.
    pub const fn manifest_file(self) -> &'static str {
        match self {
            Self::OpenClaw => "openclaw.plugin.json",
            Self::Fizz => "plugin.json",
            Self::Channek => "manifest.json",
        }
    }

    /// The name that `--host` takes.
    pub const fn label(self) -> &'static str {
        match self {
            Self::OpenClaw => "openclaw",
            Self::Fizz => "fizz",
            Self::Channek => "channek",
        }
    }
}

/// What is known of the machine on which an OpenClaw config will run, where that is not this one. This machine's
/// service, log and history then take no part. With `config` and no `home`, the config's folder is the state folder.
#[derive(Debug, Clone, Default)]
pub struct Deployment {
    /// A variable that is not set counts as set, with a value that is not known.
    pub assumes_variables: bool,
    /// A path there, which may start with `~`, and the local one that stands for it.
    pub paths: Vec<(String, PathBuf)>,
    /// The folders of the plugins that count as installed there.
    pub plugins: Vec<PathBuf>,
}

/// Which installation to open. The default is the one that the host itself would find.
#[derive(Clone, Default)]
pub struct Options {
    /// By default the host that is installed; OpenClaw where several are.
    pub host: Option<Host>,
    /// The `openclaw` package folder, or the built-in plugin folder of Fizz or Channek.
    pub host_dir: Option<PathBuf>,
    /// The home folder of the host's user.
    pub home: Option<PathBuf>,
    /// As `OPENCLAW_CONFIG_PATH`, which also moves the global plugin folder.
    pub config: Option<PathBuf>,
    /// A file to read in place of the host's config file. It moves no folder.
    pub config_source: Option<PathBuf>,
    /// Stands in for the contents of the config file.
    pub config_value: Option<serde_json::Value>,
    /// Made in the config, in this order, once its includes are resolved and before its variables are.
    pub config_edits: Vec<ConfigEdit>,
    /// As OpenClaw's own `--profile`.
    pub profile: Option<String>,
    /// OpenClaw's agent workspace, a Fizz project or a Channek channel.
    pub workspace: Option<PathBuf>,
    /// Channek's user-level settings.
    pub settings: Option<PathBuf>,
    /// As the OpenClaw gateway's flag: a token in the environment is enough to start a channel.
    pub ambient_channels: bool,
    /// Further plugins, or folders of plugins.
    pub roots: Vec<PathBuf>,
    /// Where the index is kept.
    pub cache: Cache,
    /// By default that of this process.
    pub environment: Option<Environment>,
    /// Where OpenClaw's gateway is installed as a service, take its variables, working folder and package in place of
    /// those of `environment`. The command sets this.
    pub use_service: bool,
    /// Files of further variables for OpenClaw's gateway, which outrank all others.
    pub env_files: Vec<PathBuf>,
    /// The log of OpenClaw's gateway, in place of the one that its config names.
    pub log: Option<PathBuf>,
    /// The release of OpenClaw whose rules apply, in place of those that suit the host.
    pub rules: Option<String>,
    /// Learn an installed release of OpenClaw that is not built in, if that has not been tried. This runs the host's own
    /// code with Node, for some seconds. The command sets this.
    pub learn: bool,
    /// Told the host's version before it is learnt.
    pub on_learning: Option<fn(&str)>,
    /// Set where the installation is another machine's.
    pub deployment: Option<Deployment>,
    /// Files to pretend are on disk. With any, the index is read but not written.
    pub files: Files,
    /// The options describe something that may never be, so the index is read but not written.
    pub what_if: bool,
    /// Told how a scan is going.
    pub progress: Option<Progress>,
}

impl Options {
    /// The environment that is given, or else that of this process.
    pub fn environment(&self) -> Environment {
        self.environment.clone().unwrap_or_else(Environment::of_process)
    }

    /// What the index needs of these options.
    #[doc(hidden)]
    pub fn for_index<'a>(&'a self, environment: &'a Environment) -> OpenOptions<'a> {
        let Self { cache, files, what_if, progress, .. } = self;
        OpenOptions { cache, environment, files, is_read_only: *what_if, progress: progress.as_ref() }
    }
}
