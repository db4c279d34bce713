//! What follows once the `inject` lists and tools in the plugins' code are known.

use std::path::Path;

use indexmap::IndexMap;
use plugplan_codes::Error;
use plugplan_options::Options;
use plugplan_protocol::{Deferral, Observation, Observed, ToolContest};
use plugplan_scoped::{Document, existing};
use plugplan_text::json::Position;

use super::Context;

/// No plugin id can start with `@`.
const HOST: &str = "@host";

pub(super) fn observe<'a>(
    context: Context,
    offered: impl Iterator<Item = &'a str>,
    observed: &'a Observed,
    has_project: bool,
) -> Observation {
    let services = context.services(observed.directory.unwrap_or(has_project) && !observed.remote);
    let (mut applied, mut deferred, mut unobserved) = (Vec::new(), Vec::new(), Vec::new());
    let host_tools = observed.host_tools.iter().filter(|_| context == Context::Turn);
    let mut registered: IndexMap<_, _> = host_tools.map(|name| (name.as_str(), vec![(HOST, 0.0)])).collect();
    for id in offered {
        let Some(plugin) = observed.plugins.get(id) else {
            unobserved.push(id.to_owned());
            continue;
        };
        // A service that a plugin sets is invisible to the others, so what is missing at first stays missing.
        let waits_for: Vec<_> =
            plugin.inject.iter().filter(|name| !services.contains(&name.as_str())).cloned().collect();
        if !waits_for.is_empty() {
            deferred.push(Deferral { plugin_id: id.to_owned(), waits_for });
            continue;
        }
        applied.push(id.to_owned());
        // Only a turn collects its tools; elsewhere they are thrown away with the context.
        for tool in plugin.tools.iter().filter(|_| context == Context::Turn) {
            registered.entry(&tool.name).or_default().push((id, tool.priority));
        }
    }
    let tools: Vec<_> = registered.into_iter().map(|(name, claims)| contest(name, &claims)).collect();
    let turn_fails = tools.iter().any(|tool| tool.winner.is_none());
    Observation { services, applied, deferred, unobserved, tools, turn_fails }
}

fn contest(name: &str, claims: &[(&str, f64)]) -> ToolContest {
    let priority = claims.iter().map(|(_, priority)| *priority).fold(f64::NEG_INFINITY, f64::max);
    let owners = |at_top: bool| -> Vec<_> {
        claims.iter().filter(|claim| (claim.1 == priority) == at_top).map(|claim| claim.0.to_owned()).collect()
    };
    let mut tied = owners(true);
    let winner = if tied.len() == 1 { tied.pop() } else { None };
    ToolContest { name: name.to_owned(), priority, winner, tied, outranked: owners(false) }
}

/// Reads what was observed from a JSON file.
pub fn read_observed(file: &Path) -> Result<Observed, Error> {
    let options = Options::default();
    let path = existing(&options, &options.environment(), file)?;
    let facts = Document::read_object(&options.files, &path)?.value;
    serde_json::from_value(facts).map_err(|error| {
        // Only the text knows where the fault is.
        let in_text = std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<Observed>(&bytes).err());
        let position = in_text
            .filter(|error| error.is_data())
            .map(|error| Position { line: error.line() as u32, column: error.column() as u32 });
        Error::bad_request(error.to_string()).in_file(&path).at(position)
    })
}
