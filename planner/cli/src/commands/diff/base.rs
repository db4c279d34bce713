//! The installation as an earlier git commit has it.

use std::path::Path;
use std::process::Command;

use plugplan_planner::support::paths;
use plugplan_planner::{Error, Options, Planner, Result};

fn git(folder: &Path, words: &[&str]) -> Result<Vec<u8>> {
    let output = Command::new("git").arg("-C").arg(folder).args(words).output();
    let output =
        output.map_err(|error| Error::bad_request(format!("--base needs git, which cannot be run: {error}")))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let problem = String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default().to_owned();
    Err(Error::bad_request(format!("git cannot read the base: {problem}"))
        .with_help("the config must be in a git checkout that has that commit; a shallow one must fetch it first"))
}

/// Lays the commit's version of each changed file that a plan can read over the disk.
pub fn planner_at(base: &str, today: &Planner) -> Result<Planner> {
    let config = today.config_file().ok_or_else(|| Error::bad_request("--base is only for OpenClaw"))?;
    let folder = paths::parent(config);
    let text = |words: &[&str]| git(folder, words).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let commit = text(&["rev-parse", "--verify", "--end-of-options", &format!("{base}^{{commit}}")])?;
    let (commit, top) = (commit.trim(), paths::resolve(folder, text(&["rev-parse", "--show-cdup"])?.trim()));

    let mut options = Options { what_if: true, ..today.options().clone() };
    if git(folder, &["cat-file", "-e", &format!("{commit}:./{}", paths::name(config))]).is_err() {
        options.files.pretend(config, "{}");
    }
    let deployment = options.deployment.clone().unwrap_or_default();
    let others = deployment.paths.into_iter().map(|(_, local)| local).chain(deployment.plugins);
    let folders =
        Vec::from_iter(others.map(|path| today.options().environment().absolute(path)).chain([folder.to_owned()]));
    let changed = git(&top, &["diff", "--name-only", "--no-renames", "--diff-filter=MD", "-z", commit, "--"])?;
    for name in String::from_utf8_lossy(&changed).split_terminator('\0') {
        let path = paths::resolve(&top, name);
        if folders.iter().any(|folder| paths::is_inside(&path, folder)) {
            options.files.pretend(path, git(&top, &["cat-file", "blob", &format!("{commit}:{name}")])?);
        }
    }
    Planner::open(&options)
}
