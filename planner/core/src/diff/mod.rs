//! Plans an installation that does not exist yet, and compares it with today's. Nothing is written.

mod compare;
pub(crate) mod edit;

use std::path::PathBuf;

use crate::protocol::{DiffAnswer, DiffRequest};
use crate::{Cache, Error, Options, Planner, Result};

pub(crate) fn answer(today: &Planner, request: &DiffRequest) -> Result<DiffAnswer> {
    if *request == DiffRequest::default() {
        return Err(Error::bad_request("there is nothing to compare with")
            .with_help("name another config file, or use --set, --unset, --install, --upgrade or --since"));
    }
    let other = what_if(today, request)?;
    let mut answer = DiffAnswer::between(&today.outcome()?, &other.outcome()?);
    answer.other_host = request.host_dir.is_some().then(|| other.host());
    if let Some((before, after)) = today.openclaw().zip(other.openclaw()) {
        after.complete_diff(before, &mut answer);
    }
    Ok(answer)
}

fn what_if(today: &Planner, request: &DiffRequest) -> Result<Planner> {
    let mut options = Options { what_if: true, ..today.options().clone() };
    let installed: Vec<_> = request.install.iter().map(|folder| options.environment().absolute(folder)).collect();
    options.roots.extend(installed.iter().cloned());
    options.host_dir = request.host_dir.as_ref().map(PathBuf::from).or(options.host_dir);
    if let Some(file) = &request.config {
        (options.config_source, options.config_value) = (Some(file.into()), None);
    }
    // A frozen index answers for its own plugin folders alone.
    if matches!(options.cache, Cache::Frozen(_)) && (request.host_dir.is_some() || !installed.is_empty()) {
        options.cache = Cache::Off;
    }
    let mut other = Planner::open(&options)?;
    if !request.unset.is_empty() || !request.set.is_empty() {
        let mut config = other.config();
        request.unset.iter().try_for_each(|key| edit::unset(&mut config, key))?;
        request.set.iter().try_for_each(|(key, value)| edit::set(&mut config, key, value.clone()))?;
        options.config_value = Some(config);
        other = Planner::open(&options)?;
    }
    if let Some(installation) = other.openclaw().filter(|_| !installed.is_empty()) {
        options.config_value = Some(installation.config_after_installing(&installed)?);
        other = Planner::open(&options)?;
    }
    Ok(other)
}
