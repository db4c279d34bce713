//! Turns flags into paths.

use std::path::{Path, PathBuf};

use plugplan_codes::{Code, Error, Result};
use plugplan_files::{Environment, Kind};
use plugplan_options::{Host, Options};
use plugplan_text::paths;

/// The absolute form of a path that the user named.
pub fn existing(options: &Options, environment: &Environment, path: &Path) -> Result<PathBuf> {
    let path = environment.absolute(path);
    match options.files.stat(&path) {
        Ok(_) => Ok(path),
        Err(error) => Err(Error::new(Code::Unreadable, error.to_string()).in_file(path)),
    }
}

/// As [`existing`]. A plugin's manifest stands for its folder.
pub fn existing_folder(options: &Options, environment: &Environment, path: &Path) -> Result<PathBuf> {
    let path = existing(options, environment, path)?;
    match options.files.stat(&path).is_ok_and(|meta| meta.kind == Kind::Folder) {
        true => Ok(path),
        false if [Host::Fizz.manifest_file(), Host::Channek.manifest_file()].contains(&paths::name(&path)) => {
            Ok(paths::parent(&path).to_owned())
        }
        false => Err(Error::new(Code::Unreadable, "not a folder").in_file(path)),
    }
}

pub fn home(options: &Options, environment: &Environment) -> Result<PathBuf> {
    options.home.as_ref().map_or_else(|| Ok(environment.home()), |home| existing_folder(options, environment, home))
}
