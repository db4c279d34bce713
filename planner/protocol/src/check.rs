use std::path::{Path, PathBuf};

use plugplan_codes::{Code, Diagnostic};
use plugplan_files::Environment;
use plugplan_index::Cache;
use plugplan_options::{Host, Options};
use plugplan_text::paths;
use serde::{Deserialize, Serialize};

/// The files in which plugins of any host describe themselves.
pub const MANIFEST_NAMES: [&str; 4] =
    [Host::OpenClaw.manifest_file(), Host::Fizz.manifest_file(), Host::Channek.manifest_file(), "package.json"];

/// Asks for the faults of an installation, or of plugin folders.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct CheckRequest {
    /// Plugins, folders of plugins, or packed OpenClaw plugins. With none, the whole installation is checked.
    pub paths: Vec<String>,
    /// With `paths`: the releases of OpenClaw to judge for in place of the installed one. It is `all`, or releases
    /// and ranges such as `2026.8.1..2026.9.2`, with commas between them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
}

/// What `check` found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CheckAnswer {
    /// False where the host would refuse to start because of plugins.
    pub boots: bool,
    /// What a true `boots` rests on and could not be checked.
    #[serde(default)]
    pub unchecked: Vec<Unchecked>,
    /// Errors, warnings and notes.
    pub findings: Vec<Diagnostic>,
    /// For a request that names a release, or all. Oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub releases: Vec<ReleaseVerdict>,
}

/// Something that an answer takes for granted, as the files cannot tell.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Unchecked {
    /// What kind of thing it is.
    pub code: Code,
    /// What must hold.
    pub message: String,
}

/// Whether the plugins work on one release.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ReleaseVerdict {
    /// Such as `2026.9.6`.
    pub release: String,
    /// No finding is an error there.
    pub works: bool,
    /// The codes of those that are.
    pub errors: Vec<Code>,
}

impl CheckRequest {
    /// The paths, absolute and without repeats. A manifest stands for its folder, as commit hooks pass file names.
    pub fn roots(&self, environment: &Environment) -> Vec<PathBuf> {
        let root = |path: &String| {
            let path = environment.absolute(path);
            if MANIFEST_NAMES.contains(&paths::name(&path)) { paths::parent(&path).to_owned() } else { path }
        };
        self.paths.iter().map(root).collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    /// Options that open these paths on the host of `options`, with nothing of the user's config or state read, and
    /// no index written.
    pub fn options_apart(&self, options: Options) -> Options {
        let mut environment = options.environment();
        let roots = self.roots(&environment);
        environment.set("OPENCLAW_STATE_DIR", paths::text(&environment.absolute("/nonexistent/plugplan")));
        let (environment, config_value) = (Some(environment), Some(serde_json::json!({})));
        let is_openclaws = self.release.is_some() || roots.iter().any(|root| paths::is_archive(root));
        let host = options.host.or(is_openclaws.then_some(Host::OpenClaw));
        Options { host, roots, environment, config_value, cache: Cache::Off, ..options }
    }
}

/// The `file:` URI of an absolute path, as SARIF and editors want a finding's place.
pub fn file_uri(path: &Path) -> String {
    url::Url::from_file_path(path).map(String::from).unwrap_or_default()
}
