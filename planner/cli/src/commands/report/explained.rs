//! Every plugin with its `why`, at a cost that grows only with the number of plugins.

use foldhash::HashMap;
use plugplan_planner::protocol::{PluginOutcome, State, WhyAnswer, WhyRequest};
use plugplan_planner::{Host, Planner, Result};
use serde::Serialize;

/// A search for fixes plans the whole installation again, so fewer are made the more plugins there are.
const SEARCHES_TIMES_PLUGINS: usize = 50_000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explained {
    #[serde(flatten)]
    pub outcome: PluginOutcome,
    pub why: WhyAnswer,
    /// Whether `why` holds every fix that the `why` command would give.
    has_all_fixes: bool,
    name: Option<String>,
    description: Option<String>,
}

fn why_request(plugin: &PluginOutcome, brief: bool) -> WhyRequest {
    WhyRequest { name: plugin.id.clone(), agent: None, brief }
}

/// In the order of states, and within a state in the host's order.
pub fn explain_all(planner: &Planner) -> Result<Vec<Explained>> {
    let mut plugins = planner.outcome()?.plugins;
    plugins.sort_by_key(|plugin| plugin.state);
    let requests: Vec<_> = plugins.iter().map(|plugin| why_request(plugin, true)).collect();
    let answers = planner.why_each(&requests)?;
    let explained = plugins.into_iter().zip(answers).map(|(outcome, why)| {
        let has_all_fixes = match planner.host().name {
            Host::OpenClaw => matches!(outcome.state, State::Starts | State::Blocked),
            Host::Fizz | Host::Channek => outcome.state.is_on() || !why.fixes.is_empty(),
        };
        Explained { outcome, why, has_all_fixes, name: None, description: None }
    });
    Ok(explained.collect())
}

/// Searches for the fixes of those plugins that are likeliest to be a surprise.
pub fn add_fixes(planner: &Planner, plugins: &mut [Explained]) -> Result<()> {
    let searches = SEARCHES_TIMES_PLUGINS / plugins.len().max(1);
    let mut unsearched: Vec<_> = plugins.iter_mut().filter(|plugin| !plugin.has_all_fixes).collect();
    unsearched.sort_by_key(|Explained { outcome, why, .. }| {
        (why.dropped.is_empty() && outcome.state != State::Idle, outcome.origin == "bundled")
    });
    for plugin in unsearched.into_iter().take(searches) {
        plugin.why.fixes = planner.ask(why_request(&plugin.outcome, false))?.fixes;
        plugin.has_all_fixes = true;
    }
    // A patch can repeat what the config says, and a page gets passed around.
    plugins.iter_mut().flat_map(|plugin| &mut plugin.why.fixes).for_each(|fix| fix.edits.clear());
    Ok(())
}

pub fn add_descriptions(planner: &Planner, plugins: &mut [Explained]) -> Result<()> {
    let shown = planner.show_all()?;
    let mut by_id: HashMap<_, _> = shown.into_iter().map(|shown| (shown.plugin.id.clone(), shown)).collect();
    for plugin in plugins {
        if let Some(shown) = by_id.remove(&plugin.outcome.id) {
            (plugin.name, plugin.description) = (shown.name, shown.description);
        }
    }
    Ok(())
}
