//! What `check` finds in the plugins' code.

use plugplan_codes::{Code, Diagnostic, Level};
use plugplan_javascript::ArchivedFaultKind;
use plugplan_openclaw_explain::code as explain;
use plugplan_openclaw_rules::cli_commands;
use plugplan_openclaw_rules::code::load::LoadFailure;
use plugplan_openclaw_rules::code::tools::ToolRefusal;
use plugplan_openclaw_rules::code::{PluginCode, registrations};

use crate::inquiry::Inquiry;

/// A plugin whose dependencies were never installed has a failure for each.
const MAX_FAILURES: usize = 10;

/// For the plugins of an installation. What is wrong with a disabled one harms nothing yet.
pub fn of_installation(inquiry: &Inquiry<'_>) -> Vec<Diagnostic> {
    let (mut all, taken) = (Vec::new(), registrations::taken(inquiry.startup()));
    for code in read_plugins(inquiry) {
        let mut found = findings(inquiry, code, code.failures());
        let lost = taken.get(&code.plugin.number).into_iter().flatten().take(MAX_FAILURES);
        found.extend(lost.map(|refusal| explain::call_refusal(code, *refusal)));
        if !found.is_empty() && !inquiry.installation.is_enabled(code.plugin) {
            found.iter_mut().for_each(|finding| finding.level = Level::Note);
        }
        all.append(&mut found);
    }
    all
}

/// For plugins that are yet to be installed: the installer fetches their dependencies, and their users give grants.
pub fn of_packages(inquiry: &Inquiry<'_>) -> Vec<Diagnostic> {
    let mut all = Vec::new();
    for code in read_plugins(inquiry) {
        all.extend(findings(inquiry, code, code.failures().filter(|failure| !may_be_fetched(code, *failure))));
        for fault in code.facts.faults.iter().take(MAX_FAILURES) {
            if let ArchivedFaultKind::DevDependency(package) = &fault.what
                && lacks_dependencies(code)
            {
                all.push(explain::doubtful_dev_dependency(code, package, &fault.place));
            }
        }
    }
    for finding in all.iter_mut().filter(|finding| finding.code == Code::HookNeedsGrant) {
        finding.level = Level::Note;
    }
    all
}

fn read_plugins<'a>(inquiry: &Inquiry<'a>) -> impl Iterator<Item = PluginCode<'a>> {
    inquiry.catalog.plugins().filter_map(|plugin| inquiry.startup().code_of(plugin))
}

/// Whether installing the dependencies may fix the failure. One of them may bring a package that none names.
fn may_be_fetched(code: PluginCode<'_>, failure: LoadFailure<'_>) -> bool {
    let LoadFailure::Fault(fault) = failure else { return false };
    match fault.what {
        ArchivedFaultKind::DependencyMissing { .. } | ArchivedFaultKind::PackageMissing { is_declared: true, .. } => {
            true
        }
        ArchivedFaultKind::PackageMissing { .. } | ArchivedFaultKind::DevDependency(_) => lacks_dependencies(code),
        _ => false,
    }
}

fn lacks_dependencies(code: PluginCode<'_>) -> bool {
    code.facts.faults.iter().any(|fault| matches!(fault.what, ArchivedFaultKind::DependencyMissing { .. }))
}

fn findings<'a>(
    inquiry: &Inquiry<'a>,
    code: PluginCode<'a>,
    failures: impl Iterator<Item = LoadFailure<'a>>,
) -> Vec<Diagnostic> {
    let mut found: Vec<_> = failures.take(MAX_FAILURES).map(|failure| explain::load_failure(code, failure)).collect();
    if found.is_empty() {
        let refusals = code.tool_refusals();
        for tool in code.plugin.manifest().tools.iter() {
            if let Some(&refusal @ (ToolRefusal::NeverRegistered | ToolRefusal::Incomplete(..))) =
                refusals.get(tool.name.as_str())
            {
                found.push(explain::tool_refusal(code, &tool.name, refusal));
            }
        }
        found.extend(code.refusals().take(MAX_FAILURES).map(|refusal| explain::call_refusal(code, refusal)));
        found.extend(code.facts.unbuilt_addons.iter().map(|addon| explain::unbuilt_addon(code, addon)));
    }
    found.extend(code.undefined_imports().take(MAX_FAILURES).map(|import| explain::undefined_import(code, import)));
    found.extend(code.facts.unread.iter().take(MAX_FAILURES).map(|unread| explain::unread_file(code, unread)));
    found.extend(explain::undeclared_tools(code));
    found.extend(code.facts.registered.commands.iter().filter_map(|command| explain::command_refusal(code, command)));
    let taken = cli_commands::taken(inquiry.startup(), code);
    found.extend(taken.into_iter().map(|(command, owner)| explain::cli_command_taken(code, command, owner)));
    let hooks = inquiry.explainer.tracer.hooks(code);
    found.extend(hooks.iter().filter_map(|hook| explain::hook_refusal(&inquiry.explainer, code, hook)));
    found
}
