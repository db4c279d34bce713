use plugplan_planner::protocol::IndexAnswer;
use plugplan_planner::{Code, Error, Staleness};

use crate::page::{Page, count, dim, plain, short_path, strong};
use crate::run::{Run, Status};

const MAX_PATHS_SHOWN: usize = 10;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  plugplan index\n  plugplan index --index /image/plugins.index    For use with --frozen"
)]
pub struct Args {}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let planner = run.open()?;
        let answer = planner.ask(plugplan_planner::ask::Index)?;
        if let (Some(path), Some(problem)) = (&answer.opening.path, &answer.opening.unsaved) {
            return Err(Error::new(Code::IndexUnsaved, format!("cannot store the index: {problem}"))
                .in_file(path)
                .into());
        }
        run.print(&planner, &answer, render)?;
        Ok(std::process::ExitCode::SUCCESS)
    }
}

fn render(IndexAnswer { opening, plugins, rejected, .. }: &IndexAnswer, page: &mut Page) {
    let (headline, paths) = match &opening.stale {
        None => ("The index is up to date", &[][..]),
        Some(Staleness::Missing) => ("Built the index", &[][..]),
        Some(Staleness::Damaged) => ("Rebuilt the index: it was damaged", &[][..]),
        Some(Staleness::Foreign) => ("Rebuilt the index: it was for another release, user or installation", &[][..]),
        Some(Staleness::Settings) => ("Updated the index: the config names other plugin folders", &[][..]),
        Some(Staleness::Changed(paths)) => ("Updated the index, because these changed:", &paths[..]),
        Some(Staleness::Recent(paths)) => {
            ("Checked these by content, as they were saved just before the last build:", &paths[..])
        }
    };
    page.line([strong(headline)]);
    page.table(2, paths.iter().take(MAX_PATHS_SHOWN).map(|path| [plain(short_path(path))]));
    if paths.len() > MAX_PATHS_SHOWN {
        page.line([dim(format!("  and {} more", paths.len() - MAX_PATHS_SHOWN))]);
    }
    let work = format!("{} read, {} reused", count(opening.examined, "folder"), opening.reused);
    page.line([plain(format!("{}, {rejected} rejected; {work}", count(*plugins, "plugin")))]);
    opening
        .path
        .iter()
        .for_each(|path| page.line([dim(format!("{} ({} KiB)", short_path(path), opening.bytes.div_ceil(1024)))]));
}
