use plugplan_planner::protocol::{ToolsAnswer, ToolsRequest, Usable};

use crate::page::{Page, Span, count, dim, good, joined, plain, strong, warning};
use crate::run::{Run, Status};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  plugplan tools\n  plugplan tools 'memory_*' --agent research")]
pub struct Args {
    /// Only these tools, or the tools of these plugins. `*` matches any text
    names: Vec<String>,
    /// Whose tool policy and logins count [default: the default agent]
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// The allowlist that tool discovery is given, separated by commas
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    allow: Option<Vec<String>>,
    /// The denylist that tool discovery is given, separated by commas
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    deny: Option<Vec<String>>,
    /// Take these providers as logged in, in place of the auth store
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    auth_providers: Option<Vec<String>>,
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let Self { names, agent, allow, deny, auth_providers } = self;
        run.answer(ToolsRequest { allow, deny, auth_providers, agent, names }, render)
    }
}

pub fn usable(usable: Usable) -> Span<'static> {
    match usable {
        Usable::Yes => good(usable.label()),
        Usable::Unknown => warning(usable.label()),
        Usable::No => dim(usable.label()),
    }
}

fn render(ToolsAnswer { plugin_ids, tools, conflicts, .. }: &ToolsAnswer, page: &mut Page) {
    let heading = (!tools.is_empty()).then(|| ["TOOL", "PLUGIN", "USABLE", "CAUSE"].map(dim));
    let rows = tools.iter().map(|tool| {
        let key = tool.cause.key.as_ref().map(|key| format!(" ({key})")).unwrap_or_default();
        let cause = if tool.usable == Usable::Yes { String::new() } else { format!("{}{key}", tool.cause.message) };
        [strong(&tool.name), plain(&tool.plugin_id), usable(tool.usable), plain(cause)]
    });
    page.table(0, heading.into_iter().chain(rows));
    page.gap();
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
