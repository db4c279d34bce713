use plugplan_planner::protocol::{OwnersAnswer, OwnersRequest};

use crate::page::{Page, count, dim, good, joined, plain, strong, warning};
use crate::run::{Run, Status};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  plugplan owners speechProviders\n  plugplan owners tools memory_search\n  plugplan owners decisionModels"
)]
pub struct Args {
    /// A key under `contracts`, or providers, channels, cliBackends, commands or decisionModels
    contract: String,
    /// Only the owners of this id
    id: Option<String>,
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        run.answer_noting_boot_fault(OwnersRequest { contract: self.contract, id: self.id }, render)
    }
}

fn render(answer: &OwnersAnswer, page: &mut Page) {
    page.line([strong(count(answer.effective.len(), "owner")), plain(format!(" of {} declared", answer.owners.len()))]);
    let rows = answer.owners.iter().map(|owner| {
        let status = match (&owner.excluded, owner.available) {
            (Some(cause), _) => dim(format!("no: {}", cause.message)),
            (None, Some(available)) => good(format!("owner; set up: {}", available.label())),
            (None, None) => good("owner"),
        };
        [strong(&owner.plugin_id), dim(owner.origin), plain(joined(&owner.ids, 4)), status]
    });
    page.table(2, rows);
    if !answer.models.is_empty() {
        page.gap();
        page.line([strong("Decision models")]);
        let rows = answer.models.iter().map(|model| {
            let status = if !model.available {
                warning("selected, but unavailable")
            } else {
                good(if model.selected { "selected" } else { "" })
            };
            [plain(&model.model), dim(model.name.as_deref().unwrap_or("")), status]
        });
        page.table(2, rows);
    }
    answer.notes.iter().for_each(|note| page.line([warning("note: "), plain(note)]));
}
