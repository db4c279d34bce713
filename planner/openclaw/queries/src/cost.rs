//! `cost`: what each plugin adds to a start, and which of the costly ones the config does not use.

use std::cmp::Reverse;

use foldhash::HashMap;
use plugplan_codes::Result;
use plugplan_index::parallel;
use plugplan_javascript::copied_files;
use plugplan_openclaw_reader::{Plugin, PluginNo};
use plugplan_openclaw_release::Field;
use plugplan_openclaw_rules::import::loses_memory_slot;
use plugplan_openclaw_rules::wanted::{WantedFor, wanted, wanted_by};
use plugplan_protocol::{CostAnswer, Fix, PluginCost, State};

use super::fixes::switch_off_fix;
use super::inquiry::Inquiry;
use super::last_start;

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
    let (mut costs, uses) = (Vec::new(), first_uses(inquiry));
    for (plugin, files) in plugins.into_iter().zip(file_counts) {
        let measured = traced.get(plugin.id()).copied();
        let cost = PluginCost {
            plugin_id: plugin.id().to_owned(),
            milliseconds: measured.or_else(|| estimate(plugin, files)).map(|milliseconds| milliseconds.round() as u32),
            is_estimate: measured.is_none(),
            files,
            used_by: uses.get(&plugin.number).map(|used| inquiry.explainer.wanted_cause(plugin, *used)),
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

/// For each plugin that the config uses, the first thing that it is used for.
fn first_uses<'a>(inquiry: &Inquiry<'a>) -> HashMap<PluginNo, WantedFor<'a>> {
    let tracer = &inquiry.explainer.tracer;
    let running = inquiry.catalog.plugins().filter(|plugin| inquiry.state(*plugin).is_on());
    let mut uses = HashMap::default();
    for (plugin, wanted_for) in wanted(tracer).into_iter().chain(running.flat_map(|plugin| wanted_by(tracer, plugin))) {
        if wanted_for.is_use() {
            uses.entry(plugin.number).or_insert(wanted_for);
        }
    }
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
