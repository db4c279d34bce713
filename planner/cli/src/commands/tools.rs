use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use plugplan_planner::protocol::{ToolStatus, ToolsAnswer, ToolsRequest, Usable};

use crate::page::{Page, Span, count, dim, good, joined, plain, strong, warning};
use crate::run::{Run, Status};

const MAX_CAUSES_SHOWN: usize = 8;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  plugplan tools\n  plugplan tools 'memory_*' --agent research")]
pub struct Args {
    /// Only these tools, or the tools of these plugins or groups. `*` matches any text
    names: Vec<String>,
    /// The agent whose tool policy and logins apply [default: the default agent]
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// The allowlist that tool discovery is given, separated by commas
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    allow: Option<Vec<String>>,
    /// The denylist that tool discovery is given, separated by commas
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    deny: Option<Vec<String>>,
    /// Assume that these providers are logged in, and ignore the stored logins
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    auth_providers: Option<Vec<String>>,
    /// Also list each tool that cannot be used, with the reason
    #[arg(long)]
    all: bool,
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let Self { names, agent, allow, deny, auth_providers, all } = self;
        let shows_all = all || !names.is_empty();
        run.answer_noting_boot_fault(ToolsRequest { allow, deny, auth_providers, agent, names }, |answer, page| {
            render(answer, shows_all, page)
        })
    }
}

pub fn usable(usable: Usable) -> Span<'static> {
    match usable {
        Usable::Yes => good(usable.label()),
        Usable::Unknown => warning(usable.label()),
        Usable::No => dim(usable.label()),
    }
}

fn owner(tool: &ToolStatus) -> &str {
    if tool.plugin_id.is_empty() { "OpenClaw" } else { &tool.plugin_id }
}

fn obstacle(tool: &ToolStatus) -> String {
    let key = tool.cause.key.as_ref().map(|key| format!(" ({key})")).unwrap_or_default();
    format!("{}{key}", tool.cause.message)
}

/// One line for each cause.
fn render_folded(tools: &[&ToolStatus], page: &mut Page) {
    let mut by_cause = BTreeMap::<_, (usize, BTreeSet<_>)>::new();
    for tool in tools {
        let (number, plugins) = by_cause.entry(obstacle(tool)).or_default();
        *number += 1;
        plugins.insert(owner(tool));
    }
    let mut causes = Vec::from_iter(by_cause);
    causes.sort_by_key(|(_, (number, _))| Reverse(*number));
    let has_doubts = tools.iter().any(|tool| tool.usable == Usable::Unknown);
    page.line([
        strong(if has_doubts { "Not usable, or not known to be usable" } else { "Not usable" }),
        dim(" (--all lists them)"),
    ]);
    for (cause, (number, plugins)) in causes.iter().take(MAX_CAUSES_SHOWN) {
        page.line([
            plain(format!("  {} of {}: ", count(*number, "tool"), joined(&Vec::from_iter(plugins), 4))),
            dim(cause),
        ]);
    }
    if causes.len() > MAX_CAUSES_SHOWN {
        page.line([dim(format!("  and more, for {}", count(causes.len() - MAX_CAUSES_SHOWN, "other cause")))]);
    }
    page.gap();
}

fn render(
    ToolsAnswer { plugin_ids, tools, core_tools, conflicts, .. }: &ToolsAnswer,
    shows_all: bool,
    page: &mut Page,
) {
    let tools = Vec::from_iter(core_tools.iter().chain(tools));
    let (shown, folded): (Vec<&ToolStatus>, Vec<_>) =
        tools.iter().partition(|tool| shows_all || tool.usable == Usable::Yes);
    // There are dozens of these, so they share a line.
    let (own, shown): (Vec<&ToolStatus>, Vec<_>) =
        shown.into_iter().partition(|tool| !shows_all && tool.plugin_id.is_empty());
    let heading =
        (!shown.is_empty()).then(|| ["TOOL", "PLUGIN", "USABLE", if shows_all { "CAUSE" } else { "" }].map(dim));
    let rows = shown.iter().map(|tool| {
        let cause = if tool.usable == Usable::Yes { String::new() } else { obstacle(tool) };
        [strong(&tool.name), plain(owner(tool)), usable(tool.usable), plain(cause)]
    });
    page.table(0, heading.into_iter().chain(rows));
    page.gap();
    if !own.is_empty() {
        let names = Vec::from_iter(own.iter().map(|tool| &tool.name));
        page.line([strong("OpenClaw's own: "), plain(joined(&names, usize::MAX))]);
        page.gap();
    }
    if !folded.is_empty() {
        render_folded(&folded, page);
    }
    for conflict in conflicts {
        let message = format!(
            ": {} all declare `{}`, and an agent gets only one of them",
            joined(&conflict.plugin_ids, 8),
            conflict.name
        );
        page.line([warning("warning"), plain(message)]);
    }
    let usable = tools.iter().filter(|tool| tool.usable == Usable::Yes).count();
    page.line([strong(count(tools.len(), "tool")), plain(format!(", {usable} usable"))]);
    page.line([
        dim("Tool discovery selects: "),
        plain(if plugin_ids.is_empty() { "nothing".into() } else { joined(plugin_ids, 40) }),
    ]);
}
