//! Where Channek keeps things, and the files of a channel and its user.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use plugplan_codes::{Code, Error, Result};
use plugplan_files::Environment;
use plugplan_options::Options;
use plugplan_scoped::{Document, existing, existing_folder, home};
use plugplan_text::json::{self, Lenient};
use plugplan_text::paths;
use serde_json::{Value, json};

use super::validate::member;

const CARD_FILE: &str = "channel.json";

pub struct Site {
    pub home: PathBuf,
    pub builtin: Option<PathBuf>,
    pub channel: Option<PathBuf>,
    pub card_file: Option<PathBuf>,
    /// From `--root`.
    pub roots: Vec<PathBuf>,
}

impl Site {
    pub fn locate(options: &Options, environment: &Environment) -> Result<Self> {
        let folder = |path: &PathBuf| existing_folder(options, environment, path);
        let named_card = options.config.as_ref().map(|file| existing(options, environment, file)).transpose()?;
        let beside_card = named_card.as_deref().filter(|card| paths::name(card) == CARD_FILE).map(paths::parent);
        let channel = options.workspace.as_ref().map(folder).transpose()?.or(beside_card.map(Path::to_owned));
        Ok(Self {
            home: home(options, environment)?,
            builtin: options.host_dir.as_ref().map(folder).transpose()?,
            card_file: named_card.or_else(|| channel.as_ref().map(|channel| channel.join(CARD_FILE))),
            channel,
            roots: options.roots.iter().map(folder).collect::<Result<_>>()?,
        })
    }

    pub fn is_installed(options: &Options) -> bool {
        let environment = options.environment();
        let signs = Self::locate(options, &environment).map(|site| {
            let card = site.card_file.filter(|card| paths::name(card) == CARD_FILE);
            card.into_iter().chain([site.home.join(".channek")])
        });
        signs.into_iter().flatten().any(|path| options.files.stat(&path).is_ok())
    }

    pub fn user_plugins(&self) -> PathBuf {
        self.home.join(".channek/plugins")
    }

    /// Where a command provider runs unless it names a folder.
    pub fn work_folder(&self, plugin_id: &str) -> PathBuf {
        self.home.join(".channek/plugin-work").join(plugin_id)
    }
}

/// One plugin's record in `plugins.json`.
pub struct Switch {
    pub enabled: bool,
    /// To the flag.
    pub pointer: String,
}

pub struct State {
    pub card: Document,
    /// The channel's `plugins.json`.
    pub enablement: Option<Document>,
    pub switches: HashMap<String, Switch>,
    pub sidecar: Option<Document>,
    /// From `--settings`.
    pub user: Option<Document>,
}

impl State {
    pub fn read(site: &Site, options: &Options, environment: &Environment) -> Result<Self> {
        let files = &options.files;
        let own = |name| site.channel.as_ref().map(|channel| channel.join(".channek").join(name));
        let settings = options.settings.as_ref().map(|file| existing(options, environment, file)).transpose()?;
        let enablement = own("plugins.json").map(|path| Document::read(files, &path)).transpose()?;
        Ok(Self {
            card: Document::config(options, environment, site.card_file.as_deref())?,
            switches: enablement.as_ref().map(switches).transpose()?.unwrap_or_default(),
            enablement,
            sidecar: own("plugin-settings.json").map(|path| Document::read_object(files, &path)).transpose()?,
            user: settings.map(|path| Document::read_object(files, &path)).transpose()?,
        })
    }

    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        let card = Some(&self.card).filter(|card| !card.path.as_os_str().is_empty());
        card.into_iter().chain(&self.enablement).chain(&self.sidecar).chain(&self.user)
    }

    /// The JSON Patch operations that switch plugins on in `plugins.json`, in the form that the file already has.
    /// Each plugin is an id and a version.
    pub fn enabling<'a>(&self, plugins: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<Value> {
        let Some(file) = self.enablement.as_ref().map(|document| &document.value) else { return Vec::new() };
        let is_new = *file == json!({});
        let (base, is_list) = if is_new { ("/plugins", true) } else { (records(file).0, records(file).1.is_array()) };
        let operations = plugins.map(|(id, version)| match self.switches.get(id) {
            Some(switch) => json!({"op": "replace", "path": switch.pointer, "value": true}),
            None => {
                let path = member(base, if is_list { "-" } else { id });
                json!({"op": "add", "path": path, "value": {"id": id, "version": version, "enabled": true}})
            }
        });
        is_new.then(|| json!({"op": "add", "path": base, "value": []})).into_iter().chain(operations).collect()
    }
}

/// What encloses the records is not documented: they may be a list or keyed by id, bare or under `plugins`.
fn records(file: &Value) -> (&'static str, &Value) {
    file.get("plugins").map_or(("", file), |inner| ("/plugins", inner))
}

fn switches(document: &Document) -> Result<HashMap<String, Switch>> {
    let (base, records) = records(&document.value);
    let refuse = |pointer: &str, message: String| {
        let error = Error::new(Code::ConfigShape, message).in_file(&document.path).at(document.position(pointer));
        error.with_help(r#"plugplan reads {"plugins": [{"id": "acme.draw", "enabled": true}]}"#)
    };
    if !records.is_array() && !records.is_object() {
        return Err(refuse(base, format!("the plugin records are {}", json::type_name(records))));
    }
    let is_record = |value: &Value| value.get("enabled").is_some();
    for (key, value) in records.members().filter(|(key, _)| !key.contains('.')) {
        // Passing over these would leave a plugin on that the file switches off.
        if is_record(value) || value.items().iter().any(is_record) || value.members().any(|(id, _)| id.contains('.')) {
            return Err(refuse(&member(base, key), format!("`{key}` is no plugin id, and no place for records")));
        }
    }
    let listed = records.items().iter().enumerate().map(|(at, record)| (at.to_string(), record["id"].text(), record));
    // A key with no dot is no plugin id, but something like the file's version.
    let keyed =
        records.members().filter(|(id, _)| id.contains('.')).map(|(id, record)| (id.to_owned(), Some(id), record));
    let read = |(key, id, record): (String, Option<&str>, &Value)| {
        let (flag, rest) = record.get("enabled").map_or((record, ""), |flag| (flag, "/enabled"));
        let pointer = member(base, &key) + rest;
        let problem = || refuse(&pointer, "a record needs an `id`, and an `enabled` that is true or false".to_owned());
        let (id, enabled) = id.zip(flag.as_bool()).ok_or_else(problem)?;
        Ok((id.to_owned(), Switch { enabled, pointer }))
    };
    listed.chain(keyed).map(read).collect()
}
