//! Edits a manifest and the config by turns, as editors do, and times how long each edit takes to show.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::client::{Client, edited_version, plan};

/// Its manifest is rewritten with a new id each time.
pub const EDITED: &str = "edited";
/// The config denies it and lets it in by turns.
const TOGGLED: &str = "toggled";
/// Every version of the config denies it, so it shows only in a plan made without one.
pub const DENIED: &str = "denied";
pub const PLUGINS_ADDED: usize = 3;

const GIVE_UP_AFTER: Duration = Duration::from_secs(30);

pub struct Editor {
    state: PathBuf,
    config: Value,
    edits: u64,
}

#[derive(Clone, Copy)]
enum Save {
    /// Truncates the file, and writes it in two halves with a pause between them.
    InPlace,
    Rename,
    /// Moves the old file aside first, so that for a moment there is none.
    Backup,
}

fn save(path: &Path, value: &Value, manner: Save) -> io::Result<()> {
    let (text, spare) = (format!("{value:#}"), path.with_extension("json~"));
    match manner {
        Save::InPlace => {
            let (mut file, (first, second)) = (File::create(path)?, text.as_bytes().split_at(text.len() / 2));
            file.write_all(first)?;
            sleep(Duration::from_millis(5));
            file.write_all(second)
        }
        Save::Rename => fs::write(&spare, text).and_then(|()| fs::rename(&spare, path)),
        Save::Backup => fs::rename(path, &spare).and_then(|()| fs::write(path, text)),
    }
}

fn manifest(id: &str, name: &str) -> Value {
    json!({"id": id, "configSchema": {}, "providers": [name], "cliBackends": [name], "commandAliases": [name]})
}

impl Editor {
    pub fn prepare(home: &Path) -> io::Result<Self> {
        let state = home.join(".openclaw");
        let config = serde_json::from_slice(&fs::read(state.join("openclaw.json"))?)?;
        let mut editor = Self { state, config, edits: 0 };
        for (name, id) in [(EDITED, "edited-0"), (TOGGLED, TOGGLED), (DENIED, DENIED)] {
            let path = editor.manifest_path(name);
            fs::create_dir_all(editor.state.join("extensions").join(name))?;
            fs::write(path.with_file_name("index.js"), "")?;
            save(&path, &manifest(id, name), Save::Rename)?;
        }
        editor.save_config(false, Save::Rename)?;
        Ok(editor)
    }

    fn manifest_path(&self, name: &str) -> PathBuf {
        self.state.join("extensions").join(name).join("openclaw.plugin.json")
    }

    fn save_config(&mut self, denies_toggled: bool, manner: Save) -> io::Result<()> {
        self.config["plugins"]["deny"] = if denies_toggled { json!([DENIED, TOGGLED]) } else { json!([DENIED]) };
        save(&self.state.join("openclaw.json"), &self.config, manner)
    }

    /// Makes the next edit, and returns the time from the end of the save to the first answer that shows it.
    pub fn edit(&mut self, observer: &mut Client) -> io::Result<Duration> {
        self.edits += 1;
        let (number, denies) = (self.edits, self.edits % 4 == 1);
        let edits_manifest = number % 2 == 0;
        if edits_manifest {
            let manner = if number % 4 == 0 { Save::InPlace } else { Save::Rename };
            save(&self.manifest_path(EDITED), &manifest(&format!("{EDITED}-{number}"), EDITED), manner)?;
        } else {
            self.save_config(denies, [Save::InPlace, Save::Rename, Save::Backup][number as usize % 3])?;
        }
        let (saved, request) = (Instant::now(), plan("provider", if edits_manifest { EDITED } else { TOGGLED }));
        while saved.elapsed() < GIVE_UP_AFTER {
            let answer: Value = serde_json::from_str(observer.ask(&request)?)?;
            let expected_ids = if denies { json!([]) } else { json!([TOGGLED]) };
            if if edits_manifest {
                edited_version(&answer) == Some(number)
            } else {
                answer["pluginIds"] == expected_ids
            } {
                return Ok(saved.elapsed());
            }
            sleep(Duration::from_millis(1));
        }
        Err(io::Error::other(format!("edit {number} never showed")))
    }
}
