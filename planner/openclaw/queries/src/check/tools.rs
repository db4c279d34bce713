//! The lints for tools: names that clash, and names in a policy that lead to nothing.

use foldhash::HashSet;
use plugplan_codes::{Code, Diagnostic};
use plugplan_openclaw_release::Field;
use plugplan_openclaw_rules::tools::usability::{Tool, ToolDecision};
use plugplan_openclaw_settings::tool_names::{ALL_PLUGINS, MCP_PLUGIN_ID, policy_name};
use plugplan_text::json::Lenient;
use plugplan_text::suggest::{MAX_NAMES_TRACED, near_matches};
use serde_json::Value;

use super::findings::{home_of, is_unfilled, quoted};
use crate::inquiry::Inquiry;
use crate::tools::with_agent_tools;

pub fn findings(inquiry: &Inquiry<'_>) -> Vec<Diagnostic> {
    let mut findings = clashes(inquiry);
    // With no host there are no bundled plugins, and their tools would seem to be typos.
    if inquiry.installation.site.host.is_some() {
        findings.extend(unknown_names(inquiry));
    }
    findings
}

fn clashes(inquiry: &Inquiry<'_>) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    let _no_default_agent = with_agent_tools(inquiry, None, Some(&[]), |tools| {
        for plugin in inquiry.catalog.plugins() {
            for tool in plugin.manifest().tools.iter() {
                let ToolDecision::Clash(clash) = tools.decide(plugin, Tool::Declared(tool)) else { continue };
                let cause = inquiry.explainer.clash_cause(plugin, clash).message;
                let message = format!("no agent gets the tool `{}` of `{}`: {cause}", tool.name, plugin.id());
                findings.push(Diagnostic::new(Code::ToolConflict, home_of(plugin), message).about(plugin.id()));
            }
        }
    });
    findings
}

fn unknown_names(inquiry: &Inquiry<'_>) -> Vec<Diagnostic> {
    let (catalog, evaluation) = (inquiry.catalog, inquiry.evaluation());
    let release = catalog.release();
    let scopes = [evaluation.config].into_iter().chain(evaluation.selections.agents.all.iter().map(|it| it.settings));
    let blocks = scopes.flat_map(|scope| {
        let tools = &scope["tools"];
        [tools, &tools["sandbox"]["tools"]].into_iter().chain(tools["byProvider"].members().map(|(_, block)| block))
    });
    let items: Vec<&Value> =
        blocks.flat_map(|block| ["allow", "alsoAllow", "deny"].map(|list| block[list].items())).flatten().collect();
    if items.is_empty() || release.quirks.may_know_more {
        return Vec::new();
    }
    let groups = release.tables.tool_sets.iter().map(|(name, _)| name).filter(|name| name.starts_with("group:"));
    let of_core = release.tables.core_tools.iter().chain(release.tables.sandbox_denies.iter()).chain(groups);
    let mut known: Vec<&str> = of_core.chain([ALL_PLUGINS, MCP_PLUGIN_ID]).collect();
    known.extend(catalog.plugins().flat_map(|plugin| plugin.values(Field::Tools).chain([plugin.id()])));
    let folded: HashSet<_> = known.iter().map(|name| policy_name(name, release)).collect();
    let is_unknown = |name: &&str| {
        !name.contains('*')
            && !name.contains("__")
            && !is_unfilled(name)
            && !folded.contains(&policy_name(name, release))
    };
    let unknown = items.into_iter().filter_map(|at| Some((at, at.text().filter(is_unknown)?)));
    let mut findings = Vec::new();
    for (at, name) in unknown.take(MAX_NAMES_TRACED) {
        // Channels and the core build some tools that no list names, so only a likely typo is reported.
        if let Some(likely) = near_matches(name, known.iter().copied()).first() {
            let problem = format!("no tool, plugin or group has the name {}", quoted(inquiry, at, name));
            let finding = inquiry.explainer.finding_at(Code::ToolUnknown, at, &problem);
            findings.push(finding.with_near_match(Some(likely)));
        }
    }
    findings
}
