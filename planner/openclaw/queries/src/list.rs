//! `list` and `show`.

use indexmap::IndexMap;
use plugplan_codes::Result;
use plugplan_host::unknown_plugin;
use plugplan_openclaw_explain::state_code;
use plugplan_openclaw_reader::Plugin;
use plugplan_protocol::{ListAnswer, ListedPlugin, ShowAnswer};
use plugplan_text::json::{self, Lenient, Parts, Syntax};
use plugplan_text::paths;
use serde_json::{Map, Value};

use super::dropped::dropped;
use super::inquiry::Inquiry;
use super::registers::registers;
use super::subject::{Subject, subject};

pub fn list(inquiry: &Inquiry<'_>) -> ListAnswer {
    let plugins = inquiry.catalog.plugins().map(|plugin| listed(inquiry, plugin)).collect();
    ListAnswer { plugins, diagnostics: inquiry.installation.diagnostics() }
}

fn listed<'a>(inquiry: &Inquiry<'a>, plugin: Plugin<'a>) -> ListedPlugin {
    let (state, cause) = inquiry.state_and_cause(plugin);
    ListedPlugin {
        id: plugin.id().to_owned(),
        origin: plugin.origin().label(),
        root_dir: paths::text(plugin.root()),
        enabled: inquiry.installation.is_enabled(plugin),
        version: plugin.version().map(str::to_owned),
        state,
        reason: state_code(cause),
    }
}

pub fn show(inquiry: &Inquiry<'_>, name: &str) -> Result<ShowAnswer> {
    match subject(inquiry, name, None)? {
        Subject::Plugin { plugin, .. } => Ok(show_plugin(inquiry, plugin)),
        Subject::Rejected { .. } | Subject::Nothing => Err(unknown_plugin(name)),
    }
}

pub fn show_plugin<'a>(inquiry: &Inquiry<'a>, plugin: Plugin<'a>) -> ShowAnswer {
    const PARTS: Parts = Parts::Only(&[("name", Parts::All), ("description", Parts::All)]);
    let written = match inquiry.installation.read_manifest(plugin) {
        Some((_, Ok(bytes))) => json::parse_part(&bytes, Syntax::Json5, &PARTS).unwrap_or_default(),
        _ => Value::Null,
    };
    ShowAnswer {
        plugin: listed(inquiry, plugin),
        name: written["name"].text().map(str::to_owned),
        description: written["description"].text().map(str::to_owned),
        manifest_path: plugin.manifest_path().map(|path| paths::text(&path)),
        entry: plugin.source().map(str::to_owned),
        declares: declarations(plugin),
        dropped: dropped(inquiry.installation, plugin),
        registers: registers(inquiry, plugin),
    }
}

fn declarations(plugin: Plugin<'_>) -> Map<String, Value> {
    let (manifest, mut declares) = (plugin.manifest(), Map::new());
    if let Some(format) = plugin.folder().bundle.as_deref() {
        declares.insert("bundle".into(), format.into());
    }
    if manifest.enabled_by_default {
        declares.insert("enabledByDefault".into(), true.into());
    }
    if let Some(&on_startup) = manifest.on_startup.as_ref() {
        declares.insert("activation.onStartup".into(), on_startup.into());
    }
    let mut lists = IndexMap::<_, Vec<_>>::new();
    for (kind, is_of_kind) in [("memory", manifest.is_memory), ("context-engine", manifest.is_context_engine)] {
        if is_of_kind {
            lists.entry("kind").or_default().push(kind);
        }
    }
    for (field, value) in manifest.declared().filter(|(field, _)| !field.is_derived()) {
        lists.entry(field.path()).or_default().push(value);
    }
    declares.extend(lists.into_iter().map(|(path, values)| (path.to_owned(), values.into())));
    declares
}
