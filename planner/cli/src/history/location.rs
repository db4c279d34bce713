//! Where an installation's history is, and whether anything is recorded there.

use std::io;
use std::path::{Path, PathBuf};

use plugplan_planner::support::own_folder::{self, OwnFolder, is_root_visiting};
use plugplan_planner::support::paths;
use plugplan_planner::{Environment, Host, Planner};
use xxhash_rust::xxh3::xxh3_64;

/// A change to this name would strand every user's history. The host's own folder is left out, as upgrades move it.
fn store_name(host: &str, places: &[Option<PathBuf>]) -> String {
    let places: Vec<_> = places.iter().map(|place| place.as_deref().map(paths::text).unwrap_or_default()).collect();
    format!("{host}-{:016x}", xxh3_64(places.join("\n").as_bytes()))
}

pub(super) fn environment_of(planner: &Planner) -> &Environment {
    planner.options().environment.as_ref().expect("an open planner has its environment")
}

/// The folder of the planner's installation.
pub(super) fn store_folder(planner: &Planner) -> PathBuf {
    let (environment, options, host) = (environment_of(planner), planner.options(), planner.host().name);
    let absolute = |path: &Option<PathBuf>| path.as_ref().map(|path| environment.absolute(path));
    let main = match planner.config_file() {
        Some(file) => file.to_owned(),
        None => {
            let data = environment.filled("FIZZ_DATA_DIR").filter(|_| host == Host::Fizz).map(PathBuf::from);
            absolute(&options.config.clone().or(data).or(options.home.clone())).unwrap_or_else(|| environment.home())
        }
    };
    let places = [Some(main), absolute(&options.workspace), absolute(&options.settings)];
    OwnFolder::State.path(environment).join("history").join(store_name(host.label(), &places))
}

fn off_switch(environment: &Environment) -> PathBuf {
    OwnFolder::State.path(environment).join("history-off")
}

/// Whether commands record nothing: by the user's wish, or because root is in another user's home.
pub fn is_off(environment: &Environment) -> bool {
    let word = environment.filled("PLUGPLAN_HISTORY").map(str::to_ascii_lowercase);
    let file = off_switch(environment);
    matches!(word.as_deref(), Some("off" | "0" | "false" | "no")) || file.exists() || is_root_visiting(&file)
}

/// Stops or resumes recording, for every installation of this user.
pub fn switch(environment: &Environment, is_on: bool) -> io::Result<()> {
    let file = off_switch(environment);
    if !is_on {
        refuse_visiting_root(&file)?;
        own_folder::create_private(paths::parent(&file))?;
        std::fs::write(file, "")?;
    } else if file.exists() {
        std::fs::remove_file(file)?;
    }
    Ok(())
}

pub(super) fn refuse_visiting_root(path: &Path) -> io::Result<()> {
    if is_root_visiting(path) {
        return Err(io::Error::other("root writes nothing in another user's folder; run this as that user"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_installation_keeps_the_name_of_its_store() {
        let places = [Some("/home/a/.openclaw/openclaw.json".into()), None, None];
        assert_eq!(store_name("openclaw", &places), "openclaw-cfffb0fe666e2676");
    }
}
