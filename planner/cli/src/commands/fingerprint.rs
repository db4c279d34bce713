use plugplan_planner::Host;
use plugplan_planner::protocol::{FingerprintAnswer, FingerprintRequest};
use xxhash_rust::xxh3::xxh3_64;

use crate::page::{Page, dim, plain, strong};
use crate::run::{Run, Status};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  plugplan fingerprint    A digest of each; --json has the exact strings\n  plugplan fingerprint word-count"
)]
pub struct Args {
    /// Show the files that count for this plugin
    plugin: Option<String>,
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let request = FingerprintRequest { plugin: self.plugin, ..FingerprintRequest::default() };
        run.answer_for(Host::Fizz, request, |answer, page| {
            if answer.contexts.is_empty() { render_files(answer, page) } else { render_digests(answer, page) }
        })
    }
}

fn render_files(answer: &FingerprintAnswer, page: &mut Page) {
    for plugin in &answer.plugins {
        let narrower = Some(&plugin.module_signature).filter(|module| **module != plugin.signature);
        let folders = [("The plugin's folder", &plugin.signature)]
            .into_iter()
            .chain(narrower.map(|module| ("The entry file's folder", module)));
        for (title, signature) in folders {
            page.gap();
            page.line([strong(title), dim(" (path:mtime:size)")]);
            page.table(2, signature.split('|').map(|file| [plain(file)]));
        }
    }
}

fn render_digests(answer: &FingerprintAnswer, page: &mut Page) {
    let digest = |text: &str| plain(format!("{:016x}", xxh3_64(text.as_bytes())));
    let plugins = answer.plugins.iter().map(|plugin| {
        [strong(&plugin.plugin_id), plain(plugin.origin), digest(&plugin.signature), digest(&plugin.module_signature)]
    });
    page.table(0, [["PLUGIN", "ORIGIN", "FOLDER", "MODULE"].map(dim)].into_iter().chain(plugins));
    page.gap();
    let contexts = answer.contexts.iter().map(|context| [strong(context.context), digest(&context.fingerprint)]);
    page.table(0, [["CONTEXT", "FINGERPRINT"].map(dim)].into_iter().chain(contexts));
}
