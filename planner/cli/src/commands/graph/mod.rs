//! `graph`: the config keys and events that lead to each plugin, as DOT or Mermaid.

mod formats;
pub mod model;

use std::process::ExitCode;

use formats::Drawing;
use model::Role;
use plugplan_planner::protocol::State;
use plugplan_planner::{Code, Error};
use serde_json::json;

use super::report::explained::explain_all;
use crate::page::Page;
use crate::run::{Run, Status};

/// Mermaid's default `maxEdges`.
const MERMAID_EDGES: usize = 500;
const EXAMPLES: &str = "\
Examples:
  plugplan graph --startup | dot -Tsvg > startup.svg
  plugplan graph openai telegram --format mermaid";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Dot,
    Mermaid,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Only these plugins [default: all that are not disabled]
    plugins: Vec<String>,
    #[arg(long, value_enum, ignore_case = true, default_value = "dot")]
    format: Format,
    /// Only the plugins that start, and what starts them
    #[arg(long)]
    startup: bool,
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let planner = run.open()?;
        let mut plugins = explain_all(&planner)?;
        let is_same = |name: &String, id: &str| name.trim().eq_ignore_ascii_case(id);
        let is_known = |name: &&String| plugins.iter().any(|plugin| is_same(name, &plugin.outcome.id));
        if let Some(name) = self.plugins.iter().find(|name| !is_known(name)) {
            let error = Error::new(Code::UnknownPlugin, format!("no plugin has the id `{name}`"));
            return Err(error.with_help("`plugplan why` with the same name lists near matches").into());
        }
        plugins.retain(|plugin| {
            let is_named = self.plugins.iter().any(|name| is_same(name, &plugin.outcome.id));
            let is_chosen = is_named || self.plugins.is_empty() && plugin.outcome.state != State::Disabled;
            is_chosen && (!self.startup || plugin.outcome.state == State::Starts)
        });
        let mut sources = model::sources(&plugins);
        sources.retain(|source| !self.startup || source.role != Role::Event);

        if run.wants_json() {
            let plugins = plugins.iter().map(|plugin| json!({"id": plugin.outcome.id, "state": plugin.outcome.state}));
            crate::json::print(
                &json!({"plugins": Vec::from_iter(plugins), "sources": sources, "host": planner.host()}),
            )?;
            return Ok(ExitCode::SUCCESS);
        }
        let (drawing, mut page) = (Drawing::of(&plugins, &sources), Page::for_stdout());
        match self.format {
            Format::Dot => drawing.write_dot(&mut page),
            Format::Mermaid => drawing.write_mermaid(&mut page),
        }
        page.print()?;
        if matches!(self.format, Format::Mermaid) && drawing.edge_count() > MERMAID_EDGES {
            run.remark(&format!(
                "Mermaid draws {MERMAID_EDGES} edges by default; name some plugins, or pass --startup"
            ));
        }
        Ok(ExitCode::SUCCESS)
    }
}
