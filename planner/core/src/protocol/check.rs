use std::path::{Path, PathBuf};

use plugplan_registry::openclaw::MANIFEST_FILE;
use plugplan_registry::paths;
use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Environment, Planner};

/// The files in which plugins of any host describe themselves.
const MANIFEST_NAMES: [&str; 4] = [MANIFEST_FILE, "package.json", "plugin.json", "manifest.json"];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct CheckRequest {
    /// Plugins, or folders of plugins. With none, the whole installation is checked.
    pub paths: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CheckAnswer {
    /// False where the host would refuse to start because of plugins.
    pub boots: bool,
    pub findings: Vec<Diagnostic>,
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
}

/// The `file:` URI of an absolute path, as SARIF and editors want a finding's place.
pub fn file_uri(path: &Path) -> String {
    url::Url::from_file_path(path).map(String::from).unwrap_or_default()
}

impl Planner {
    /// Whether a finding may show lines of this file: it is a manifest, and no config, which may hold secrets.
    pub fn may_quote(&self, file: &Path) -> bool {
        let options = self.options();
        let named = [&options.config, &options.config_source, &options.settings];
        MANIFEST_NAMES.contains(&paths::name(file))
            && named.into_iter().flatten().all(|config| config.file_name() != file.file_name())
            && self.openclaw().is_none_or(|installation| !installation.is_config_file(file))
    }
}
