//! `cost`: what each plugin adds to a start, and which of the costly ones the config does not use.

use std::cmp::Reverse;

use foldhash::HashMap;
use plugplan_registry::index::parallel;
use plugplan_registry::json::Lenient;
use plugplan_registry::openclaw::code::copied_files;
use plugplan_registry::openclaw::{Field, Plugin, PluginNo};

use super::fixes::switch_off_fix;
use super::inquiry::Inquiry;
use super::last_start;
use super::tools::granted_plugins;
use crate::openclaw::rules::dependencies::required;
use crate::openclaw::rules::import::loses_memory_slot;
use crate::protocol::{Cause, CostAnswer, Fix, PluginCost, Reason, State};
use crate::{Code, Result};

// The estimate, in milliseconds. docs/performance.md says what it was fitted to.
const OF_A_BUNDLED_PLUGIN: f64 = 40.0;
const OF_AN_INSTALLED_PLUGIN: f64 = 20.0;
const OF_EACH_FILE: f64 = 0.78;
const OF_COMPILING_TYPESCRIPT: f64 = 300.0;

/// Switching off a cheaper plugin is not worth the advice.
const COSTLY_FROM_MS: u32 = 500;
/// Each fix plans again.
const MAX_FIXES: usize = 20;

pub fn cost(inquiry: &Inquiry<'_>) -> Result<CostAnswer> {
    let (installation, startup) = (inquiry.installation, inquiry.startup());
    let logged = last_start::logged(installation)?;
    let trace = logged.iter().flat_map(|start| &start.trace);
    let traced: HashMap<_, _> = trace.map(|(id, milliseconds)| (id.as_str(), *milliseconds)).collect();
    // A plugin that fails has been copied by then.
    let plugins =
        Vec::from_iter(startup.entries().map(|entry| entry.plugin).filter(|it| !loses_memory_slot(startup, *it)));

    let copies_plugins = inquiry.catalog.release().quirks.copies_plugins;
    let file_counts = parallel::map(plugins.len(), 2, |at| {
        let is_estimated = copies_plugins && !plugins[at].is_bundled() && !traced.contains_key(plugins[at].id());
        is_estimated.then(|| copied_files(&installation.files, plugins[at].root()))
    });
    let (mut costs, mut indirect_uses) = (Vec::new(), indirect_uses(inquiry));
    for (plugin, files) in plugins.into_iter().zip(file_counts) {
        let measured = traced.get(plugin.id()).copied();
        let cost = PluginCost {
            plugin_id: plugin.id().to_owned(),
            milliseconds: measured.or_else(|| estimate(plugin, files)).map(|milliseconds| milliseconds.round() as u32),
            is_estimate: measured.is_none(),
            files,
            used_by: own_use(inquiry, plugin).or_else(|| indirect_uses.remove(&plugin.number)),
            fix: None,
        };
        costs.push((plugin, cost));
    }
    costs.sort_by_key(|(_, cost)| Reverse(cost.milliseconds));
    let costly = costs.iter_mut().filter(|(_, cost)| cost.milliseconds >= Some(COSTLY_FROM_MS));
    let needless = costly.filter(|(plugin, cost)| cost.used_by.is_none() || inquiry.state(*plugin) == State::Fails);
    for (plugin, cost) in needless.take(MAX_FIXES) {
        cost.fix = fix(inquiry, *plugin);
    }
    Ok(CostAnswer {
        plugins: costs.into_iter().map(|(_, cost)| cost).collect(),
        last_start: logged.map(|start| last_start::explained(installation, &start)),
    })
}

fn estimate(plugin: Plugin<'_>, files: Option<usize>) -> Option<f64> {
    if plugin.is_bundled() {
        return Some(OF_A_BUNDLED_PLUGIN);
    }
    let is_typescript = plugin.source().is_some_and(|entry| entry.ends_with("ts"));
    let compiling = if is_typescript { OF_COMPILING_TYPESCRIPT } else { 0.0 };
    Some(OF_AN_INSTALLED_PLUGIN + OF_EACH_FILE * files? as f64 + compiling)
}

/// What the config says to the plugin itself.
fn own_use<'a>(inquiry: &Inquiry<'a>, plugin: Plugin<'a>) -> Option<Cause> {
    let explainer = &inquiry.explainer;
    let channels = &inquiry.evaluation().channels;
    let is_the_configs = |reason: &Reason| match reason {
        Reason::StartupHint | Reason::ToolContract => false,
        // A channel's plugin starts for being switched on, as its installer leaves it.
        Reason::ConfiguredChannel => plugin.values(Field::Channels).any(|id| {
            channels.written(id).is_requested()
                || inquiry.evaluation().process.ambient_channels.iter().any(|it| it.id == id)
        }),
        _ => true,
    };
    if let Some(reason) = inquiry.startup().reasons(plugin).iter().find(is_the_configs) {
        return Some(explainer.reason_cause(plugin, reason));
    }
    let entry = explainer.tracer.entries(plugin).find(|entry| entry.config.members().next().is_some())?;
    Some(explainer.at_value(Code::HasSettings, "the config has settings for it", entry.config))
}

/// The plugins that a tool policy names, or that another requires.
fn indirect_uses(inquiry: &Inquiry<'_>) -> HashMap<PluginNo, Cause> {
    let catalog = inquiry.catalog;
    let mut uses = HashMap::default();
    for plugin in catalog.plugins().filter(|plugin| inquiry.state(*plugin).is_on()) {
        for needed in required(plugin, catalog).filter_map(|(_, needed)| needed) {
            uses.insert(needed.number, Cause::new(Code::Dependency, format!("`{}` requires it", plugin.id())));
        }
    }
    uses.extend(granted_plugins(inquiry).into_iter().map(|(plugin, cause)| (plugin.number, cause)));
    uses
}

/// What the plugin does by itself is lost with it, and only the user knows whether that matters.
fn fix<'a>(inquiry: &Inquiry<'a>, plugin: Plugin<'a>) -> Option<Fix> {
    if inquiry.state(plugin) == State::Fails {
        return switch_off_fix(inquiry, plugin, ", as it does not load");
    }
    let registered = inquiry.startup().code_of(plugin).map(|code| &code.facts.registered);
    let counts = [
        ("tools", plugin.values(Field::Tools).count()),
        ("hooks", registered.map_or(0, |registered| registered.hooks.len())),
        ("commands", registered.map_or(0, |registered| registered.commands.len())),
        ("services", registered.map_or(0, |registered| registered.services.len())),
    ];
    let lost =
        Vec::from_iter(counts.iter().filter(|(_, count)| *count > 0).map(|(what, count)| format!("{what} ({count})")));
    let remark =
        if lost.is_empty() { String::new() } else { format!(", if you can do without its {}", lost.join(" and ")) };
    switch_off_fix(inquiry, plugin, &remark)
}
