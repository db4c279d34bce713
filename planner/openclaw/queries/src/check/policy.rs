//! The lints for what the config says about plugins. No message quotes a value other than an id.

use std::cell::LazyCell;

use foldhash::HashSet;
use plugplan_codes::{Code, Diagnostic};
use plugplan_openclaw_explain::why_help;
use plugplan_openclaw_reader::{Plugin, misplaced};
use plugplan_openclaw_rules::enablement::OffBecause;
use plugplan_openclaw_rules::state::{StateCause, is_inert};
use plugplan_openclaw_settings::policy::{NamedPlugin, PolicyFlag, View};
use plugplan_protocol::{DependencyStatus, NameKind, State};
use plugplan_text::json::Lenient;
use plugplan_text::suggest::MAX_NAMES_TRACED;
use plugplan_text::text;
use serde_json::json;

use super::findings::{home_of, is_unfilled, quoted};
use crate::inquiry::Inquiry;
use crate::known_names::{misplaced_words, with_install_or_near_match};
use crate::subject::{Subject, subject};

pub fn findings(inquiry: &Inquiry<'_>) -> Vec<Diagnostic> {
    let mut findings = unknown_names(inquiry);
    findings.extend(slot_findings(inquiry));
    findings.extend(unset_variables(inquiry));
    findings.extend(inquiry.catalog.plugins().filter_map(|plugin| enabled_but_not_running(inquiry, plugin)));
    findings.extend(dependency_findings(inquiry));
    findings
}

fn unknown_names(inquiry: &Inquiry<'_>) -> Vec<Diagnostic> {
    let (catalog, policy) = (inquiry.catalog, &inquiry.evaluation().policy);
    let lists = ["allow", "deny"].into_iter().flat_map(|list| policy.block[list].items());
    // An entry that only switches a plugin off is what uninstalling leaves behind.
    let entries = policy
        .entries
        .iter()
        .filter(|entry| *entry.value != json!({"enabled": false}) && !entry.is_session_catalog_opt_out());
    let named = lists.filter_map(|at| Some((at.text()?, at))).chain(entries.map(|entry| (entry.key, entry.value)));
    let blocked: HashSet<_> =
        catalog.rejected().filter_map(|(rejected, _)| rejected.cause.plugin_id.as_deref()).map(text::fold).collect();
    let misplaced = LazyCell::new(|| misplaced::find(&inquiry.installation.site, &inquiry.installation.files));
    let is_denied = |at| policy.block["deny"].items().iter().any(|item| std::ptr::eq(item, at));
    let mut findings = Vec::new();
    for (name, at) in named {
        if NamedPlugin::of(name, catalog).by_id.is_some() || blocked.contains(&text::fold(name)) || is_unfilled(name) {
            continue;
        }
        if let Some(plugin) = misplaced.iter().find(|plugin| plugin.id == text::fold(name) && !is_denied(at)) {
            let (problem, help) = misplaced_words(plugin);
            findings.push(inquiry.explainer.finding_at(Code::PluginMisplaced, at, &problem).with_help(help));
            continue;
        }
        let problem = format!("no plugin has the id {}", quoted(inquiry, at, name));
        let mut finding = inquiry.explainer.finding_at(Code::PluginUnknown, at, &problem);
        if findings.len() < MAX_NAMES_TRACED {
            finding = with_what_it_is(finding, inquiry, name);
        }
        findings.push(finding);
    }
    findings
}

fn with_what_it_is(finding: Diagnostic, inquiry: &Inquiry<'_>, name: &str) -> Diagnostic {
    if inquiry.catalog.release().is_retired_plugin(&text::fold(name)) {
        return finding.with_help("OpenClaw no longer has this plugin; remove the name");
    }
    let (took_for, id) = match subject(inquiry, name, None).unwrap_or(Subject::Nothing) {
        Subject::Plugin { took_for, plugin, .. } => (took_for, plugin.id()),
        Subject::Rejected { took_for, folder, .. } => (took_for, folder.id_hint.as_str()),
        Subject::Nothing => return with_install_or_near_match(finding, inquiry, name),
    };
    // The name is no plugin's id, so it leads to a plugin only as its former one.
    let what = if took_for == NameKind::Plugin { "former id".to_owned() } else { took_for.to_string() };
    finding.with_near_match(Some(id)).with_help(format!("`{name}` is a {what} of the plugin `{id}`; write that id"))
}

fn slot_findings(inquiry: &Inquiry<'_>) -> Vec<Diagnostic> {
    let (catalog, policy) = (inquiry.catalog, &inquiry.evaluation().policy);
    let mut findings = Vec::new();
    for (kind, at, id) in [
        ("memory", policy.memory_slot.written, policy.memory_slot.id),
        ("context-engine", policy.context_slot.written, policy.context_engine()),
    ] {
        let Some(id) = id.filter(|id| at.text().is_some() && !is_unfilled(id)) else { continue };
        let Some(holder) = NamedPlugin::of(id, catalog).at_startup.map(|number| catalog.plugin(number)) else {
            continue;
        };
        let fits = if kind == "memory" { holder.manifest().is_memory } else { holder.manifest().is_context_engine };
        if !fits {
            let problem = format!("the manifest of `{}` does not say `\"kind\": \"{kind}\"`", holder.id());
            findings.push(inquiry.explainer.finding_at(Code::SlotWrongKind, at, &problem).about(holder.id()));
        }
    }
    findings
}

/// Whether a plan depends on the string at `pointer`.
fn is_policy(pointer: &str) -> bool {
    let keys: Vec<_> = pointer.split('/').skip(1).filter(|key| key.parse::<usize>().is_err()).collect();
    match keys[..] {
        ["plugins", "entries", _, "config", ..] => false,
        ["plugins", "enabled" | "allow" | "deny" | "slots" | "load", ..]
        | ["plugins", "entries", _, "enabled"]
        | ["tools" | "agents", .., "allow" | "alsoAllow" | "deny" | "profile" | "workspace"]
        | [.., "provider" | "model" | "primary" | "fallbacks"] => true,
        _ => false,
    }
}

fn unset_variables(inquiry: &Inquiry<'_>) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for unset in &inquiry.installation.config.unset {
        if !is_policy(&unset.pointer) || inquiry.evaluation().process.is_variable_unknown(&unset.variable) {
            continue;
        }
        let problem =
            format!("`{}` is not set, so OpenClaw uses the text of the reference as the name", unset.variable);
        let finding = inquiry.explainer.finding_at_pointer(Code::VariableUnset, &unset.pointer, &problem);
        findings.push(finding.with_help("set it in the gateway's environment, in .env or in the config's `env` block"));
    }
    findings
}

/// A plugin that is enabled, or that the config switches on, and that does not get to run.
fn enabled_but_not_running<'a>(inquiry: &Inquiry<'a>, plugin: Plugin<'a>) -> Option<Diagnostic> {
    const NEVER_LOADS: (Code, &str) = (Code::NeverLoads, "is enabled but never loads");
    let is_switched_on = inquiry.evaluation().policy.flags(View::Written, plugin).contains(PolicyFlag::EntryOn);
    if (plugin.is_bundled() && !is_switched_on) || plugin.folder().bundle.is_some() {
        return None;
    }
    let (state, cause) = inquiry.state_and_cause(plugin);
    let (code, problem) = match (state, cause) {
        (_, StateCause::Off(OffBecause::PluginsOff) | StateCause::IdHasCapitals) => return None,
        (State::Disabled, _) if is_switched_on => (Code::EnabledButOff, "is enabled in its entry but stays off"),
        (_, StateCause::OutsideMemorySlot) if is_switched_on => NEVER_LOADS,
        // The manifest's own lint covers a plugin that no config can help.
        (State::Idle, _) if plugin.is_manifestless_file() || !is_inert(inquiry.startup(), plugin) => NEVER_LOADS,
        (State::OnDemand, StateCause::NotChosen(_)) if plugin.on_startup() => {
            (Code::NotStarted, "is enabled but does not start")
        }
        _ => return None,
    };
    let (id, explainer) = (plugin.id(), &inquiry.explainer);
    let problem = format!("`{id}` {problem}: {}", explainer.state_cause(plugin, cause).message);
    let finding = match explainer.tracer.entries(plugin).next_back() {
        Some(entry) => explainer.finding_at(code, entry.value, &problem),
        None => Diagnostic::new(code, home_of(plugin), problem),
    };
    Some(finding.about(id).with_help(why_help(id)))
}

fn dependency_findings(inquiry: &Inquiry<'_>) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for plugin in inquiry.catalog.plugins().filter(|plugin| inquiry.installation.is_enabled(*plugin)) {
        for needed in inquiry.requirements(plugin) {
            let (code, problem) = match needed.status {
                DependencyStatus::Missing => (Code::DependencyUnmet, "is not installed"),
                DependencyStatus::Disabled => (Code::DependencyUnmet, "is disabled"),
                _ if needed.in_cycle && inquiry.dependency_graph().is_in_cycle(plugin.number) => {
                    (Code::DependencyCycle, "is in a cycle of requirements")
                }
                _ => continue,
            };
            let message = format!("`{}` requires `{}`, which {problem}", plugin.id(), needed.plugin_id);
            findings.push(Diagnostic::new(code, home_of(plugin), message).about(plugin.id()));
        }
    }
    findings
}
