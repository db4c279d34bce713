//! Every plugin with its `why`, at a cost that grows only with the number of plugins.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use plugplan_planner::protocol::{Fix, PluginOutcome, State, ToolsRequest, Usable, WhyAnswer, WhyRequest};
use plugplan_planner::support::json::{self, Lenient, Syntax};
use plugplan_planner::support::{MANIFEST_FILE, MAX_MANIFEST_BYTES};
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
    doubtful_tools: Vec<DoubtfulTool>,
}

/// A declared tool that cannot be used, or may not be usable.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct DoubtfulTool {
    name: String,
    is_unusable: bool,
    message: String,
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
        Explained { outcome, why, has_all_fixes, name: None, description: None, doubtful_tools: Vec::new() }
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
    let requests = Vec::from_iter(unsearched.iter().take(searches).map(|plugin| why_request(&plugin.outcome, false)));
    for (plugin, why) in unsearched.into_iter().zip(planner.why_each(&requests)?) {
        (plugin.why.fixes, plugin.has_all_fixes) = (why.fixes, true);
    }
    plugins.iter_mut().for_each(|plugin| drop_patches(&mut plugin.why.fixes));
    Ok(())
}

/// A patch can repeat what the config says, and a page gets passed around.
pub fn drop_patches(fixes: &mut [Fix]) {
    fixes.iter_mut().flat_map(|fix| &mut fix.edits).for_each(|edit| edit.patch.0.clear());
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

/// Only OpenClaw's manifests declare tools.
pub fn add_doubtful_tools(planner: &Planner, plugins: &mut [Explained]) -> Result<()> {
    if planner.host().name != Host::OpenClaw {
        return Ok(());
    }
    let mut by_plugin = HashMap::<_, Vec<_>>::default();
    for tool in planner.ask(ToolsRequest::default())?.tools.into_iter().filter(|tool| tool.usable != Usable::Yes) {
        let doubtful =
            DoubtfulTool { name: tool.name, is_unusable: tool.usable == Usable::No, message: tool.cause.message };
        by_plugin.entry(tool.plugin_id).or_default().push(doubtful);
    }
    for plugin in plugins {
        plugin.doubtful_tools = match (plugin.outcome.state, &plugin.why.root_dir) {
            (State::Blocked, Some(folder)) => tools_of_blocked_plugin(planner, Path::new(folder)),
            _ => by_plugin.remove(&plugin.outcome.id).unwrap_or_default(),
        };
        // The picture is drawn from these, and a tool that cannot be used leads nowhere.
        let unusable: HashSet<_> =
            plugin.doubtful_tools.iter().filter(|tool| tool.is_unusable).map(|tool| &tool.name).collect();
        plugin.outcome.events.retain(|event| event.kind != "tool" || !unusable.contains(&event.key));
    }
    Ok(())
}

/// The host does not read so far, but a user who misses a tool searches for its name.
fn tools_of_blocked_plugin(planner: &Planner, folder: &Path) -> Vec<DoubtfulTool> {
    let bytes = planner.options().files.read(&folder.join(MANIFEST_FILE), MAX_MANIFEST_BYTES).unwrap_or_default();
    let manifest = json::parse(&bytes, Syntax::Json5).unwrap_or_default();
    let tool =
        |name: &str| DoubtfulTool { name: name.into(), is_unusable: true, message: "its plugin is blocked".into() };
    manifest["contracts"]["tools"].texts().map(tool).collect()
}
