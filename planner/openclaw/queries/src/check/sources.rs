//! Leads from a plugin's built code back to its source, for its author.

use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::HashMap;
use oxc_sourcemap::SourceMap;
use plugplan_codes::{Code, Diagnostic, Topic};
use plugplan_files::{Files, Kind};
use plugplan_javascript::MAX_FILE_BYTES;
use plugplan_openclaw_reader::Plugin;
use plugplan_text::json::Position;
use plugplan_text::{paths, regex, text};

/// A checkout writes its files in any order.
const CHECKOUT_TIME: Duration = Duration::from_secs(2);

/// The file and the text of the map that built code names, or else of the one beside it.
fn map_of(built: &Path, files: &Files) -> Option<(PathBuf, String)> {
    let code = files.read(built, MAX_FILE_BYTES).ok()?;
    let named = text::decode(&code)
        .rsplit_once("# sourceMappingURL=")
        .and_then(|(_, url)| url.split_whitespace().next().map(str::to_owned));
    let named = named.unwrap_or_else(|| format!("{}.map", paths::name(built)));
    let (file, bytes) = match named.split_once(";base64,") {
        Some((_, inline)) => {
            (built.to_owned(), base64::Engine::decode(&base64::engine::general_purpose::STANDARD, inline).ok()?)
        }
        None => {
            let file = paths::resolve(paths::parent(built), named);
            (file.clone(), files.read(&file, MAX_FILE_BYTES).ok()?)
        }
    };
    Some((file, text::decode(&bytes).into_owned()))
}

fn source_path(map_file: &Path, map: &SourceMap, source: &str) -> PathBuf {
    paths::resolve(&paths::resolve(paths::parent(map_file), map.get_source_root().unwrap_or_default()), source)
}

/// Moves each finding about code to its place in the source, where that is at hand.
pub fn point_at_sources(findings: &mut [Diagnostic], files: &Files) {
    let mut by_file = HashMap::<String, Vec<&mut Diagnostic>>::default();
    for finding in findings.iter_mut().filter(|it| it.code.topic() == Topic::PluginCode && it.line.is_some()) {
        by_file.entry(finding.path.clone()).or_default().push(finding);
    }
    for (built, findings) in by_file {
        let Some((map_file, json)) = map_of(Path::new(&built), files) else { continue };
        let Ok(map) = SourceMap::from_json_string(&json) else { continue };
        let table = map.generate_lookup_table();
        for finding in findings {
            let [line, column] = [finding.line, finding.column].map(|number| number.unwrap_or(1) - 1);
            let Some(token) = map.lookup_token(&table, line, column) else { continue };
            let source =
                token.get_source_id().and_then(|id| map.get_source(id)).map(|name| source_path(&map_file, &map, name));
            if let Some(source) = source.filter(|source| files.stat(source).is_ok()) {
                let position = Position { line: token.get_src_line() + 1, column: token.get_src_col() + 1 };
                *finding = Diagnostic { path: paths::text(&source), ..finding.clone().at(Some(position)) };
            }
        }
    }
}

/// A warning if the plugin's entry was built before a source file last changed.
pub fn stale_build(plugin: Plugin<'_>, files: &Files) -> Option<Diagnostic> {
    let built = Path::new(plugin.source()?);
    let built_at = files.stat(built).ok()?.modified;
    let is_newer = |source: &Path| files.stat(source).is_ok_and(|meta| meta.modified > built_at + CHECKOUT_TIME);
    let changed = match map_of(built, files) {
        Some((map_file, json)) => {
            let map = SourceMap::from_json_string(&json).ok()?;
            let sources =
                (0..).zip(map.get_sources()).filter_map(|(id, name)| Some((id, source_path(&map_file, &map, name?))));
            // What the map holds of a source tells more than its time.
            let has_changed =
                |(id, source): &(u32, PathBuf)| match (map.get_source_content(*id), files.read(source, MAX_FILE_BYTES))
                {
                    (Some(then), Ok(now)) => !then
                        .trim_start_matches('\u{feff}')
                        .lines()
                        .eq(text::decode(&now).trim_start_matches('\u{feff}').lines()),
                    _ => is_newer(source),
                };
            sources.filter(|(_, source)| !source.iter().any(|part| part == "node_modules")).find(has_changed)?.1
        }
        None if built.starts_with(plugin.root().join("dist")) => {
            newer_source(&plugin.root().join("src"), files, &is_newer)?
        }
        None => return None,
    };
    let changed = changed.strip_prefix(plugin.root()).unwrap_or(&changed).display();
    let message = format!("this was built before {changed} last changed, so the findings are those of older code");
    Some(Diagnostic::new(Code::BuildStale, built, message).about(plugin.id()))
}

fn newer_source(folder: &Path, files: &Files, is_newer: &dyn Fn(&Path) -> bool) -> Option<PathBuf> {
    files.list(folder).ok()?.into_iter().find_map(|(name, kind)| {
        let is_source = regex!(r"\.[cm]?[jt]sx?$").is_match(&name) && !regex!(r"\.(test|spec)\.").is_match(&name);
        let path = folder.join(name);
        if kind == Kind::Folder {
            newer_source(&path, files, is_newer)
        } else {
            (is_source && is_newer(&path)).then_some(path)
        }
    })
}
