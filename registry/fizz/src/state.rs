//! The off switches in `agent-core.json`. The file also holds credentials, which are dropped as soon as it is read.

use foldhash::HashMap;
use plugplan_codes::Result;
use plugplan_files::Environment;
use plugplan_options::Options;
use plugplan_scoped::Document;
use plugplan_text::json::{Lenient, push_segment};
use plugplan_text::paths;
use serde_json::{Value, json};

use super::Site;

/// The ids that one list switches off.
#[derive(Default)]
pub struct DisabledList {
    pub pointer: String,
    /// The positions of each id in the list.
    positions: HashMap<String, Vec<usize>>,
}

impl DisabledList {
    fn at(state: &Value, pointer: String) -> Self {
        let mut positions = HashMap::<_, Vec<_>>::default();
        for (at, item) in state.pointer(&pointer).map_or(&[][..], Value::items).iter().enumerate() {
            item.as_str().into_iter().for_each(|id| positions.entry(id.to_owned()).or_default().push(at));
        }
        Self { pointer, positions }
    }

    pub fn positions(&self, id: &str) -> &[usize] {
        self.positions.get(id).map_or(&[], Vec::as_slice)
    }
}

pub struct State {
    /// Holds the disabled lists and the workspaces, and nothing else.
    pub document: Document,
    pub global: DisabledList,
    /// `None` where there is no project, or Fizz does not know it.
    pub project: Option<DisabledList>,
}

impl State {
    pub fn read(site: &Site, options: &Options, environment: &Environment) -> Result<Self> {
        let mut document = Document::config(options, environment, Some(&site.data_file))?;
        document.value = switches(&document.value);
        let real = |path: &std::path::Path| options.files.real(path).ok();
        let project = site.project.as_deref().and_then(real).and_then(|project| {
            let is_project = |known: &&Value| {
                known["path"].text().and_then(|path| real(&paths::parent(&site.data_file).join(path))).as_ref()
                    == Some(&project)
            };
            let mut pointer = "/pluginSettings".to_owned();
            push_segment(&mut pointer, document.value["workspaces"].items().iter().find(is_project)?["id"].as_str()?);
            Some(DisabledList::at(&document.value, pointer + "/disabled"))
        });
        let global = DisabledList::at(&document.value, "/globalPluginSettings/disabled".to_owned());
        Ok(Self { document, global, project })
    }
}

fn switches(state: &Value) -> Value {
    let only = |object: &Value, keys: &[&str]| -> Value {
        object.members().filter(|(key, _)| keys.contains(key)).map(|(key, value)| (key, value.clone())).collect()
    };
    let projects = state["pluginSettings"].members().map(|(id, settings)| (id, only(settings, &["disabled"])));
    json!({
        "globalPluginSettings": only(&state["globalPluginSettings"], &["disabled"]),
        "pluginSettings": Value::from_iter(projects),
        "workspaces": Value::from_iter(state["workspaces"].items().iter().map(|known| only(known, &["id", "path"]))),
    })
}
