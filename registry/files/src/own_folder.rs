//! The two folders that plugplan keeps for itself.

use std::io;
use std::path::{Path, PathBuf};

use crate::{Environment, Files, current_user};

/// A folder in which plugplan writes unasked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OwnFolder {
    /// Holds the indexes, which may be deleted at any time.
    Cache,
    /// Holds the histories. Moving it would strand them.
    State,
}

impl OwnFolder {
    /// Where the folder is, or would be.
    pub fn path(self, environment: &Environment) -> PathBuf {
        let (own_variable, xdg_variable, on_macos, elsewhere) = match self {
            Self::Cache => ("PLUGPLAN_CACHE_DIR", "XDG_CACHE_HOME", "Library/Caches", ".cache"),
            Self::State => ("PLUGPLAN_STATE_DIR", "XDG_STATE_HOME", "Library/Application Support", ".local/state"),
        };
        if let Some(path) = environment.filled(own_variable) {
            return environment.absolute(path);
        }
        for variable in [xdg_variable, "LOCALAPPDATA"] {
            if let Some(parent) = environment.filled(variable).map(Path::new).filter(|path| path.is_absolute()) {
                return parent.join("plugplan");
            }
        }
        environment.home().join(if cfg!(target_os = "macos") { on_macos } else { elsewhere }).join("plugplan")
    }
}

/// Whether this process is root's, and `folder` is another user's or would be made in one of theirs.
///
/// That is how `sudo -E` runs. Whatever root left there, the user could neither replace nor remove.
pub fn is_root_visiting(folder: &Path) -> bool {
    const ROOT: u32 = 0;
    if current_user() != Some(ROOT) {
        return false;
    }
    let nearest = folder.ancestors().find_map(|path| Files::default().stat(path).ok());
    nearest.is_some_and(|meta| meta.owner != ROOT)
}

/// Makes `folder`, and any that are missing above it, for their owner alone.
pub fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_folders_stay_where_earlier_releases_put_them() {
        let paths = |variables: &[(&str, &str)]| {
            let environment = Environment::new(variables.iter().copied().chain([("HOME", "/h")]), "/cwd");
            [OwnFolder::Cache, OwnFolder::State].map(|folder| folder.path(&environment).display().to_string())
        };
        assert_eq!(paths(&[("XDG_CACHE_HOME", "relative")]), ["/h/.cache/plugplan", "/h/.local/state/plugplan"]);
        assert_eq!(paths(&[("XDG_STATE_HOME", "/s"), ("LOCALAPPDATA", "/l")]), ["/l/plugplan", "/s/plugplan"]);
        let own = [("PLUGPLAN_CACHE_DIR", "c"), ("PLUGPLAN_STATE_DIR", "/s"), ("XDG_CACHE_HOME", "/x")];
        assert_eq!(paths(&own), ["/cwd/c", "/s"]);
    }
}
