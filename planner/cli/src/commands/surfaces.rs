use plugplan_planner::Host;
use plugplan_planner::protocol::{SurfacesAnswer, SurfacesRequest};

use crate::page::{Page, count, dim, plain, strong};
use crate::run::{Run, Status};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  plugplan surfaces --host fizz --workspace ./project")]
pub struct Args {
    /// Only this plugin's
    plugin: Option<String>,
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        run.answer_for(Host::Fizz, SurfacesRequest { plugin: self.plugin }, render)
    }
}

fn render(SurfacesAnswer { surfaces, .. }: &SurfacesAnswer, page: &mut Page) {
    let heading = (!surfaces.is_empty()).then(|| ["SURFACE", "ORDER", "TITLE", ""].map(dim));
    let rows = surfaces.iter().map(|surface| {
        let mark = if surface.opens_first { "opens on a click" } else { "" };
        [strong(&surface.key), plain(surface.order.to_string()), plain(&surface.title), dim(mark)]
    });
    page.table(0, heading.into_iter().chain(rows));
    page.gap();
    page.line([strong(count(surfaces.len(), "surface")), dim(" in the manifests; code may register more")]);
}
