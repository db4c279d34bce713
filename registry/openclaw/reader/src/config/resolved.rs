//! The whole config, and the files that it is made of.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use plugplan_codes::Result;
use plugplan_files::{Environment, Files, is_absent};
use plugplan_index::Probe;
use plugplan_options::{ConfigEdit, Options};
use plugplan_text::json::{self, Lenient};
use serde_json::Value;

use super::document::{Document, MAX_CONFIG_BYTES, unreadable};
use super::include;
use super::rewrites::Rewrites;
use super::variables::{self, Unset};
use crate::site::Site;
use crate::state::InstallRecord;

#[derive(Clone)]
pub struct Config {
    /// Always an object. The planner migrates its old keys in place.
    pub value: Value,
    /// The site's variables, and those that the config's `env` block adds.
    pub environment: Environment,
    /// The main file, then each included one; where several set a key, the earliest here wins.
    pub documents: Vec<Document>,
    /// Whether the main file exists.
    pub exists: bool,
    pub unset: Vec<Unset>,
    /// The files that were read or looked for.
    pub inputs: Vec<PathBuf>,
    /// How `value` has come to differ from the files.
    pub rewrites: Rewrites,
    /// From the old key `plugins.installs`, which a start moves into the state database.
    pub install_records: Vec<InstallRecord>,
    /// By JSON Pointer, the strings into which a variable's value went, as they are written.
    filled: HashMap<String, String>,
    pub(super) edits: Vec<ConfigEdit>,
}

/// An item of a list that several files may add to.
pub struct WrittenItem<'a> {
    pub document: &'a Document,
    /// Within that file.
    pub pointer: String,
    /// The item with its variables filled.
    pub filled: Value,
}

impl Config {
    /// A missing file means the defaults. Any other failure is an error, never an empty config.
    pub fn open(site: &Site, options: &Options) -> Result<Self> {
        let files = &options.files;
        let other = options.config_source.as_ref().map(|path| site.environment.absolute(path));
        let path = other.as_ref().unwrap_or(&site.config_file);
        let holding = |value: Value| (Document::holding(path, value.clone()), value);
        let (main, exists) = match &options.config_value {
            Some(value) => (holding(value.clone()), true),
            None => match files.read(path, MAX_CONFIG_BYTES) {
                Ok(bytes) => (Document::parse(path, String::new(), &bytes)?, true),
                Err(error) if is_absent(&error) && other.is_none() && files.lstat(path).is_err() => {
                    (holding(serde_json::json!({})), false)
                }
                Err(error) => {
                    return Err(unreadable(path, format!("cannot read the config: {error}")).stopping_host_if(false));
                }
            },
        };
        Ok(Self { exists, ..Self::resolve(site, main, &options.config_edits, files)? })
    }

    fn resolve(site: &Site, (main, mut value): (Document, Value), edits: &[ConfigEdit], files: &Files) -> Result<Self> {
        let path = main.path.clone();
        let mut probe = Probe::new(files, Path::new(""));
        let documents = include::resolve(site, main, &mut value, &mut probe)?;
        if !value.is_object() {
            return Err(unreadable(&path, format!("the config must be an object, not {}", json::type_name(&value))));
        }
        edits.iter().try_for_each(|edit| edit.apply(&mut value))?;
        let mut environment = site.environment.clone();
        variables::adopt(&value["env"], site.release, &mut environment);
        let variables::Substitution { unset, filled } =
            variables::substitute(&mut value, &environment).map_err(|error| error.in_file(&path))?;
        let inputs = [path].into_iter().chain(probe.paths()).collect();
        Ok(Self {
            value,
            environment,
            documents,
            exists: true,
            unset,
            inputs,
            rewrites: Rewrites::default(),
            install_records: Vec::new(),
            filled,
            edits: edits.to_vec(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.documents[0].path
    }

    /// Whether a value stands in for the main file.
    pub fn is_from_memory(&self) -> bool {
        self.exists && self.documents[0].source.is_empty()
    }

    /// The string at `pointer` as it is written, if the value of a variable went into it.
    pub fn as_written(&self, pointer: &str) -> Option<&str> {
        self.filled.get(pointer).map(String::as_str)
    }

    /// Whether the value of a variable went into a string whose JSON Pointer `is_wanted`.
    pub fn has_variable_in(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        self.filled.keys().any(|pointer| is_wanted(pointer))
    }

    /// The file that sets `pointer`, or else the most of the path to it, and the pointer within that file.
    pub fn document_of<'a>(&self, pointer: &'a str) -> (&Document, &'a str) {
        let main = (&self.documents[0], pointer);
        if self.documents.len() == 1 {
            return main;
        }
        let candidates = self.documents.iter().filter_map(|document| Some((document, document.local(pointer)?)));
        let best = candidates.min_by_key(|(document, local)| {
            let unmatched = local.len() - defined_prefix(document.value(), local).len();
            // Of equals, the file mounted deepest is the one that people expect to hold the key.
            (unmatched, if unmatched == 0 { 0 } else { local.len() })
        });
        best.unwrap_or(main)
    }

    /// The config as it would be if its file at `path` held `value`. `files` gains that file, if it is an included one.
    pub fn with_document(&self, site: &Site, path: &Path, value: Value, files: &mut Files) -> Result<Self> {
        let main = if path == self.path() {
            (Document::holding(path, value.clone()), value)
        } else {
            files.pretend(path, value.to_string());
            (self.documents[0].clone(), self.documents[0].value().clone())
        };
        Self::resolve(site, main, &self.edits, files)
    }

    /// The config with its includes resolved, and with its variables and old keys as they are written.
    pub fn as_in_files(&self, site: &Site, files: &Files) -> Result<Self> {
        let (main, mut value) = (self.documents[0].clone(), self.documents[0].value().clone());
        include::resolve(site, main, &mut value, &mut Probe::new(files, Path::new("")))?;
        Ok(Self { value, rewrites: Rewrites::default(), ..self.clone() })
    }

    /// What each file adds to the list at `pointer`.
    pub fn written_items(&self, pointer: &str) -> Vec<WrittenItem<'_>> {
        let mut found = Vec::new();
        for document in &self.documents {
            let Some(local) = document.local(pointer) else { continue };
            let Some(list) = document.value().pointer(local) else { continue };
            for (at, item) in list.items().iter().enumerate() {
                let mut filled = item.clone();
                if variables::substitute(&mut filled, &self.environment).is_ok() {
                    found.push(WrittenItem { document, pointer: format!("{local}/{at}"), filled });
                }
            }
        }
        found
    }
}

/// The longest start of `pointer` that exists in `value`.
pub fn defined_prefix<'a>(value: &Value, pointer: &'a str) -> &'a str {
    let mut prefix = pointer;
    while value.pointer(prefix).is_none() {
        prefix = prefix.rsplit_once('/').map_or("", |(parent, _)| parent);
    }
    prefix
}
