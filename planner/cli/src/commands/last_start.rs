//! How the gateway's last start reads, in `status`, `why` and `cost`.

use plugplan_planner::protocol::{LastStart, StartOutcome};

use crate::page::{Page, bad, count, dim, joined, plain, short_path, warning};

/// From when on a start is slow enough to ask why.
const SLOW_FROM_SECONDS: f64 = 20.0;

pub fn render(start: &LastStart, page: &mut Page) {
    let outcome = match start.outcome {
        StartOutcome::Failed => bad("failed"),
        StartOutcome::Unfinished => warning("has not finished"),
        StartOutcome::Listening => {
            let duration = start.seconds.map(|seconds| format!(" in {seconds} s")).unwrap_or_default();
            plain(format!("loaded {}{duration}", count(start.imported.len(), "plugin")))
        }
    };
    let time = start.time.as_ref().map(|time| format!(", at {time},")).unwrap_or_default();
    page.line([plain(format!("The last start{time} ")), outcome, dim(format!("  {}", short_path(&start.log)))]);
    if !start.changed_since.is_empty() {
        let paths = Vec::from_iter(start.changed_since.iter().map(|path| short_path(path)));
        page.line([warning("Changed since: "), plain(joined(&paths, 3))]);
    }
}

pub fn is_slow(start: &LastStart) -> bool {
    start.seconds.is_some_and(|seconds| seconds >= SLOW_FROM_SECONDS)
}
