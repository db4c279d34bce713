use clap::builder::{PossibleValuesParser, TypedValueParser};
use plugplan_planner::protocol::{PlanAnswer, PlanEntry, PlanRequest, Trigger};
use plugplan_planner::{Answer, Origin, Request};

use super::list::render_diagnostic;
use crate::page::{Page, count, dim, joined, notable, plain, strong};
use crate::run::{Run, Status};

const EXAMPLES: &str = "\
Examples:
  plugplan plan startup
  plugplan plan provider openai
  plugplan plan config-path browser
  plugplan plan context turn --host fizz
  plugplan plan event onCommand:acme.draw.go --host channek";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// startup, provider, command, channel, route, agent-harness, capability or config-path; context for Fizz; event for Channek
    #[arg(default_value = "startup")]
    kind: String,
    /// The provider, command, channel or other name
    key: Option<String>,
    /// Only plugins of this origin
    #[arg(long, value_parser = origin_parser())]
    origin: Option<Origin>,
    /// Only this plugin. May be repeated
    #[arg(long, value_name = "ID")]
    only: Vec<String>,
    /// An installed plugin counts only if the allowlist or its entry vouches for it
    #[arg(long)]
    require_trust: bool,
    /// Count plugins that plugins.allow leaves out
    #[arg(long)]
    bypass_allowlist: bool,
}

fn origin_parser() -> impl TypedValueParser<Value = Origin> {
    PossibleValuesParser::new(["bundled", "global", "workspace", "config"])
        .try_map(|name| serde_json::from_value(name.into()))
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let trigger = Trigger::from_words(&self.kind, self.key.as_deref())?;
        let request = PlanRequest {
            origin: self.origin,
            only_plugin_ids: Some(self.only).filter(|ids| !ids.is_empty()),
            require_explicit_manifest_owner_trust: self.require_trust,
            allow_restrictive_allowlist_bypass: self.bypass_allowlist,
            ..trigger.clone().into()
        };
        let planner = run.open()?;
        run.print(&planner.answer(&Request::Plan(request))?, |answer, page| {
            if let Answer::Plan(answer) = answer {
                let installation = planner.openclaw().filter(|_| trigger == Trigger::Startup);
                let faults = installation.map(|installation| installation.boot_faults()).unwrap_or_default();
                faults.iter().for_each(|fault| render_diagnostic(fault, page));
                page.gap();
                render(&trigger, answer, faults.is_empty(), page);
            }
        })?;
        Ok(std::process::ExitCode::SUCCESS)
    }
}

fn render(trigger: &Trigger, answer: &PlanAnswer, boots: bool, page: &mut Page) {
    let (plugins, ending) = (count(answer.entries.len(), "plugin"), if answer.entries.len() == 1 { "s" } else { "" });
    page.line([strong(match trigger {
        Trigger::Startup if boots => format!("{plugins} load{ending} at startup"),
        Trigger::Startup => format!("Once the gateway can start, {plugins} will load"),
        _ => format!("{plugins} load{ending} for {trigger}"),
    })]);
    page.table(2, answer.entries.iter().map(row));
    if let Some(fallbacks) = answer.fallbacks.as_ref().filter(|fallbacks| !fallbacks.is_empty()) {
        page.gap();
        page.line([strong("Fallbacks")]);
        page.table(2, fallbacks.iter().map(row));
    }
    if let Some(ids) = answer.auto_enabled.as_ref().filter(|ids| !ids.is_empty()) {
        page.gap();
        page.line([dim("Auto-enabled: "), plain(joined(ids, usize::MAX))]);
    }
}

fn row(entry: &PlanEntry) -> [crate::page::Span<'_>; 3] {
    let reason = |label: &&str| match entry
        .evidence
        .iter()
        .find(|cause| cause.code == *label)
        .and_then(|cause| cause.key.as_ref())
    {
        Some(key) => format!("{label} ({key})"),
        None => (*label).to_owned(),
    };
    [
        strong(&entry.plugin_id),
        dim(entry.origin),
        notable(entry.reasons.iter().map(reason).collect::<Vec<_>>().join(", ")),
    ]
}
