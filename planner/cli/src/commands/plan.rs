use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use plugplan_planner::fizz::read_observed;
use plugplan_planner::protocol::{Migration, Observation, PlanAnswer, PlanEntry, PlanRequest, PlannedInstall, Trigger};
use plugplan_planner::{Code, Origin};

use crate::findings::{render_diagnostic, render_unchecked};
use crate::page::{Page, bad, count, dim, good, joined, notable, plain, strong, warning};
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
    /// Include an installed plugin only if plugins.allow names it or its entry enables it
    #[arg(long)]
    require_trust: bool,
    /// Include plugins that plugins.allow leaves out
    #[arg(long)]
    bypass_allowlist: bool,
    /// Fizz: a JSON file with the plugins' `inject` lists and tools, which only their code shows
    #[arg(long, value_name = "FILE")]
    observed: Option<PathBuf>,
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
            observed: self.observed.as_deref().map(read_observed).transpose()?,
            ..trigger.clone().into()
        };
        let planner = run.open_for_verdict()?;
        run.print(&planner, &planner.ask(request)?, |answer, page| {
            if answer.boots == Some(false) {
                planner.boot_faults().iter().for_each(|fault| render_diagnostic(fault, page));
            }
            if planner.boot_faults().iter().any(|fault| fault.code == plugplan_planner::Code::ConfigMalformed) {
                return;
            }
            planner.discovery_failures().iter().for_each(|fault| render_diagnostic(fault, page));
            page.gap();
            render(&trigger, answer, page);
        })?;
        Ok(std::process::ExitCode::SUCCESS)
    }
}

fn render(trigger: &Trigger, answer: &PlanAnswer, page: &mut Page) {
    let (plugins, ending) = (count(answer.entries.len(), "plugin"), if answer.entries.len() == 1 { "s" } else { "" });
    page.line([strong(match trigger {
        Trigger::Startup if answer.boots != Some(false) => format!("{plugins} load{ending} at startup"),
        Trigger::Startup => format!("Once the gateway can start, {plugins} will load"),
        Trigger::Context { context } => format!("The {context} context is offered {plugins}"),
        _ => format!("{plugins} load{ending} for {trigger}"),
    })]);
    render_unchecked(answer.unchecked.as_deref().unwrap_or_default(), page);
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
    let installs = Vec::from_iter(answer.installs.iter().flatten().chain(&answer.updates));
    if !installs.is_empty() {
        page.gap();
        page.line([strong("The gateway will try to install these first")]);
        page.table(2, installs.into_iter().map(install_row));
    }
    if let Some(migrations) = answer.migrations.as_ref().filter(|migrations| !migrations.is_empty()) {
        page.gap();
        page.line([strong("Old keys that the gateway migrates")]);
        page.table(2, migrations.iter().map(migration_row));
    }
    if let Some(note) = &answer.later_start {
        page.gap();
        render_diagnostic(note, page);
    }
    answer.observed.iter().for_each(|observation| render_observation(observation, page));
}

fn render_observation(Observation { deferred, unobserved, tools, turn_fails, .. }: &Observation, page: &mut Page) {
    if !deferred.is_empty() {
        page.gap();
        page.line([strong("Deferred")]);
        let waiting =
            |services| warning(format!("waits for {}, which this context lacks", joined(services, usize::MAX)));
        page.table(2, deferred.iter().map(|plugin| [strong(&plugin.plugin_id), waiting(&plugin.waits_for)]));
    }
    if !tools.is_empty() {
        page.gap();
        page.line([strong("Tools")]);
        let rows = tools.iter().map(|tool| {
            let owner = tool.winner.as_ref().map_or_else(|| bad(format!("tie: {}", tool.tied.join(", "))), good);
            let losers =
                if tool.outranked.is_empty() { String::new() } else { format!(", over {}", tool.outranked.join(", ")) };
            [strong(&tool.name), owner, dim(format!("priority {}{losers}", tool.priority))]
        });
        page.table(2, rows);
    }
    page.gap();
    if *turn_fails {
        page.line([bad("A tie at the top fails the whole turn.")]);
    }
    if !unobserved.is_empty() {
        page.line([dim("Not observed: "), plain(joined(unobserved, usize::MAX))]);
    }
}

fn install_row(install: &PlannedInstall) -> [crate::page::Span<'_>; 3] {
    let asked_by = match (&install.cause.key, &install.variable) {
        (Some(key), _) => format!("for {key}"),
        (None, Some(name)) => format!("${name} is set"),
        (None, None) => String::new(),
    };
    [strong(&install.plugin_id), plain(&install.package), dim(asked_by)]
}

fn migration_row(Migration { from, to, .. }: &Migration) -> [crate::page::Span<'_>; 2] {
    let fate = match to {
        None => "dropped".to_owned(),
        Some(to) if to == from => "rewritten".to_owned(),
        Some(to) => format!("to {to}"),
    };
    [plain(from), dim(fate)]
}

fn row(entry: &PlanEntry) -> [crate::page::Span<'_>; 3] {
    let reason = |code: &Code| {
        let cause = entry.evidence.iter().find(|cause| cause.code == *code);
        match cause.and_then(|cause| cause.key.as_ref()) {
            Some(key) => format!("{code} ({key})"),
            None => code.to_string(),
        }
    };
    let reasons = entry.reasons.iter().map(reason).collect::<Vec<_>>().join(", ");
    let remark = match &entry.cause {
        Some(cause) => warning(format!("{reasons}; not imported: {}", cause.message)),
        None => notable(reasons),
    };
    [strong(&entry.plugin_id), dim(entry.origin), remark]
}
