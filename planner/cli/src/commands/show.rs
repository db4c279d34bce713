use plugplan_planner::protocol::{ShowAnswer, ShowRequest};
use serde_json::Value;

use super::why::{render_causes, render_registers};
use crate::page::{self, Page, dim, plain, short_path, strong};
use crate::run::{Run, Status};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  plugplan show browser")]
pub struct Args {
    /// A plugin id, or the name of something that the plugin declares
    name: String,
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        run.answer_noting_boot_fault(ShowRequest { name: self.name }, render)
    }
}

fn in_words(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(in_words).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

fn render(answer: &ShowAnswer, page: &mut Page) {
    let plugin = &answer.plugin;
    page.line([strong(&plugin.id), plain("  "), page::state(plugin.state), dim(format!(" ({})", plugin.reason))]);
    let path = |path: &Option<String>| path.as_deref().map(short_path);
    let facts = [
        ("name", answer.name.clone()),
        ("description", answer.description.clone()),
        ("version", plugin.version.clone()),
        ("origin", Some(plugin.origin.to_owned())),
        ("enabled", Some(plugin.enabled.to_string())),
        ("folder", Some(short_path(&plugin.root_dir))),
        ("manifest", path(&answer.manifest_path)),
        ("entry", path(&answer.entry)),
    ];
    page.table(2, facts.into_iter().filter_map(|(label, fact)| Some([dim(label), plain(fact?)])));
    if !answer.declares.is_empty() {
        page.gap();
        page.line([strong("Declares")]);
        page.table(2, answer.declares.iter().map(|(field, value)| [dim(field), plain(in_words(value))]));
    }
    if let Some(registers) = &answer.registers {
        render_registers(registers, None, true, page);
    }
    render_causes("Dropped from the manifest", &answer.dropped, usize::MAX, page);
}
