//! Findings as workflow commands, which GitHub Actions shows beside the lines of a pull request.

use std::fmt::Write;
use std::path::Path;

use plugplan_planner::support::paths;
use plugplan_planner::{Diagnostic, Level};

use crate::page::{Page, plain};

fn as_data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn as_property(text: &str) -> String {
    as_data(text).replace(':', "%3A").replace(',', "%2C")
}

/// Paths below `base`, the checkout, are given from there.
pub(super) fn render(findings: &[Diagnostic], caveats: &[String], base: &Path, page: &mut Page) {
    for caveat in caveats {
        page.line([plain(format!("::notice title=unchecked::{}", as_data(caveat)))]);
    }
    for finding in findings {
        let command = match finding.level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Note => "notice",
        };
        let path = Path::new(&finding.path);
        let file = paths::with_slashes(paths::below(path, base).unwrap_or(path));
        let mut properties = format!("title={},file={}", finding.code, as_property(&file));
        for (name, number) in [("line", finding.line), ("col", finding.column)] {
            number.iter().for_each(|number| _ = write!(properties, ",{name}={number}"));
        }
        page.line([plain(format!("::{command} {properties}::{}", as_data(&super::whole_message(finding))))]);
    }
}
