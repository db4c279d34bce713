//! Where Fizz keeps its plugins and its data file.

use std::path::{Path, PathBuf};

use plugplan_codes::Result;
use plugplan_files::{Environment, Files};
use plugplan_options::Options;
use plugplan_scoped::{Scope, existing, existing_folder, home};

use super::{BUILTIN_MARKER, MANIFEST_FILE};

const BUILTIN_VARIABLE: &str = "FIZZ_BUILTIN_PLUGINS_DIR";
const PLUGINS_FOLDER: &str = ".fizz/plugins";
const DATA_FOLDER: &str = ".fizz-server";
/// How many folders above the working folder the probe tries.
const PROBED_ANCESTORS: usize = 8;

#[derive(Debug, Clone)]
pub struct Root {
    pub scope: Scope,
    pub path: PathBuf,
    /// A `--root` that is itself a plugin.
    pub is_plugin: bool,
}

pub struct Site {
    /// In order of precedence.
    pub roots: Vec<Root>,
    pub project: Option<PathBuf>,
    pub data_file: PathBuf,
    /// What the probe for the built-in root looked at.
    pub probed: Vec<PathBuf>,
}

impl Site {
    pub fn locate(options: &Options, environment: &Environment) -> Result<Self> {
        let folder = |path: &PathBuf| existing_folder(options, environment, path);
        let home = home(options, environment)?;
        let project = options.workspace.as_ref().map(folder).transpose()?;
        let mut probed = Vec::new();
        let builtin = match &options.host_dir {
            Some(named) => Some(folder(named)?),
            None => probe_builtin(environment, &options.files, &mut probed),
        };
        let usual = [
            (Scope::Builtin, builtin),
            (Scope::Workspace, project.as_ref().map(|project| project.join(PLUGINS_FOLDER))),
            (Scope::User, Some(home.join(PLUGINS_FOLDER))),
        ];
        let mut roots: Vec<_> =
            usual.into_iter().filter_map(|(scope, path)| Some(Root { scope, path: path?, is_plugin: false })).collect();
        for path in &options.roots {
            let path = folder(path)?;
            let is_plugin = options.files.lstat(&path.join(MANIFEST_FILE)).is_ok();
            let is_scanned = |root: &Root| root.path == path || (is_plugin && path.parent() == Some(&root.path));
            if !roots.iter().any(is_scanned) {
                roots.push(Root { scope: Scope::Root, path, is_plugin });
            }
        }
        let data_file = match &options.config {
            Some(named) => existing(options, environment, named)?,
            None => data_folder(environment, &home).join("agent-core.json"),
        };
        Ok(Self { roots, project, data_file, probed })
    }

    pub fn is_installed(options: &Options) -> bool {
        let environment = options.environment();
        let Ok(home) = home(options, &environment) else { return false };
        let project = options.workspace.iter().map(|project| environment.absolute(project).join(PLUGINS_FOLDER));
        let mut signs = [home.join(PLUGINS_FOLDER), data_folder(&environment, &home)].into_iter().chain(project);
        signs.any(|path| options.files.stat(&path).is_ok())
            || probe_builtin(&environment, &options.files, &mut Vec::new()).is_some()
    }
}

fn data_folder(environment: &Environment, home: &Path) -> PathBuf {
    environment.filled("FIZZ_DATA_DIR").map_or_else(|| home.join(DATA_FOLDER), |path| environment.absolute(path))
}

fn probe_builtin(environment: &Environment, files: &Files, probed: &mut Vec<PathBuf>) -> Option<PathBuf> {
    let mut exists = |path: PathBuf| {
        let exists = files.stat(&path).is_ok();
        probed.push(path);
        exists
    };
    if let Some(named) = environment.filled(BUILTIN_VARIABLE) {
        return Some(environment.absolute(named)).filter(|folder| exists(folder.clone()));
    }
    let mut folders = environment.cwd().ancestors().take(1 + PROBED_ANCESTORS).map(|folder| folder.join("plugins"));
    folders.find(|folder| exists(folder.join(BUILTIN_MARKER)))
}
