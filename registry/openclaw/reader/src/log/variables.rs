//! The secrets that a log may repeat, and that the gateway's environment does not list.

use std::path::Path;

use plugplan_files::Files;
use plugplan_index::Probe;
use plugplan_text::{paths, regex, text};

use crate::{Site, dotenv};

const MAX_SERVICE_BYTES: u64 = 1 << 20;

/// The names and values in the `.env` files, also those that another source overrides here and may not have when the
/// gateway ran; and the token or password on the service's command line.
pub fn written_variables(site: &Site, files: &Files) -> Vec<(String, String)> {
    let mut variables = Vec::new();
    for file in site.inputs.iter().filter(|file| paths::name(file).ends_with(".env")) {
        variables.extend(dotenv::read(file, &mut Probe::new(files, Path::new("")), &mut Vec::new()));
    }
    if let Some(Ok(service)) = site.service.as_ref().map(|file| files.read(file, MAX_SERVICE_BYTES)) {
        // A launchd property list has each argument in an element of its own.
        let flag = regex!(r#"--(token|password)(?:</string>\s*<string>|[=\s]+["']?)([^\s"'<]+)"#);
        variables.extend(flag.captures_iter(&text::decode(&service)).map(|found| (found[1].into(), found[2].into())));
    }
    variables
}
