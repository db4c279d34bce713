use plugplan_planner::Host;
use plugplan_planner::protocol::{PackageConflict, PackagesAnswer};

use crate::page::{Page, dim, joined, plain, short_path, strong, warning};
use crate::run::{Run, Status};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  plugplan packages --workspace ./project")]
pub struct Args {}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        run.answer_for(Host::Fizz, plugplan_planner::ask::Packages, render)
    }
}

fn render(PackagesAnswer { roots, .. }: &PackagesAnswer, page: &mut Page) {
    if roots.is_empty() {
        page.line([plain("No plugin has npm dependencies.")]);
    }
    for root in roots {
        page.gap();
        page.line([strong(root.origin), dim(format!("  {}", short_path(&root.path)))]);
        let rows = root.dependencies.iter().zip(root.wanted_by.values());
        page.table(2, rows.map(|((package, range), plugins)| [strong(package), plain(range), dim(joined(plugins, 5))]));
        for PackageConflict { package, kept, dropped, .. } in &root.conflicts {
            let text = format!(
                "{} wants {package} {}, and gets {} from {}",
                dropped.plugin_id, dropped.range, kept.range, kept.plugin_id
            );
            page.line([warning("  conflict: "), plain(text)]);
        }
    }
}
