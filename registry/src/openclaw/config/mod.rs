//! The config as OpenClaw sees it once includes and variables are resolved.

mod include;
mod locator;
mod variables;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Site;
use crate::files::is_absent;
use crate::index::Probe;
use crate::json::{self, Located, Syntax};
use crate::{Environment, Error, Files, Options, Result, text};

pub use locator::{Locator, Place, dotted};
pub use variables::Unset;

pub const MAX_CONFIG_BYTES: u64 = 16 << 20;

/// One file of the config, as written. It may hold secrets: never show its text.
#[derive(Clone)]
pub struct Document {
    pub path: PathBuf,
    /// The JSON Pointer at which the file is included; empty for the main file.
    pub mount: String,
    pub value: Value,
    source: String,
}

#[derive(Clone)]
pub struct Config {
    /// Always an object.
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
}

impl Config {
    /// A missing file means the defaults. Any other failure is an error, never an empty config.
    pub fn open(site: &Site, options: &Options) -> Result<Self> {
        let (files, other) =
            (&options.files, options.config_source.as_ref().map(|path| site.environment.absolute(path)));
        let path = other.as_ref().unwrap_or(&site.config_file);
        if let Some(value) = &options.config_value {
            return Self::of_value(site, path, value.clone(), files);
        }
        match files.read(path, MAX_CONFIG_BYTES) {
            Ok(source) => Self::resolve(site, Document::parse(path, String::new(), source)?, files),
            Err(error) if is_absent(&error) && other.is_none() && files.lstat(path).is_err() => {
                Ok(Self { exists: false, ..Self::of_value(site, path, Value::Object(Default::default()), files)? })
            }
            Err(error) => Err(unreadable(path, format!("cannot read the config: {error}"))),
        }
    }

    /// As if the file at `path` held `value`.
    pub fn of_value(site: &Site, path: &Path, value: Value, files: &Files) -> Result<Self> {
        Self::resolve(
            site,
            Document { path: path.to_owned(), mount: String::new(), value, source: String::new() },
            files,
        )
    }

    fn resolve(site: &Site, main: Document, files: &Files) -> Result<Self> {
        let path = main.path.clone();
        let mut probe = Probe::new(files, Path::new(""));
        let (mut value, documents) = include::resolve(site, main, &mut probe)?;
        if !value.is_object() {
            return Err(unreadable(&path, format!("the config must be an object, not {}", json::type_name(&value))));
        }
        let mut environment = site.environment.clone();
        variables::adopt(&value["env"], &mut environment);
        let unset = variables::substitute(&mut value, &environment).map_err(|error| error.in_file(&path))?;
        let inputs = [path].into_iter().chain(probe.paths()).collect();
        Ok(Self { value, environment, documents, exists: true, unset, inputs })
    }

    pub fn path(&self) -> &Path {
        &self.documents[0].path
    }

    /// The file that sets `pointer`, or else the most of the path to it, and the pointer within that file.
    pub fn document_of<'a>(&self, pointer: &'a str) -> (&Document, &'a str) {
        let candidates = self.documents.iter().filter_map(|document| Some((document, document.local(pointer)?)));
        let unmatched =
            |(document, local): &(&Document, &str)| local.len() - defined_prefix(&document.value, local).len();
        // Of equals, the file mounted deepest is the one that people expect to hold the key.
        let best =
            candidates.min_by_key(|found| (unmatched(found), if unmatched(found) == 0 { 0 } else { found.1.len() }));
        best.unwrap_or((&self.documents[0], pointer))
    }

    /// The config as it would be if its file at `path` held `value`. `files` gains that file, if it is an included one.
    pub fn with_document(&self, site: &Site, path: &Path, value: Value, files: &mut Files) -> Result<Self> {
        if path == self.path() {
            return Self::of_value(site, path, value, files);
        }
        files.pretend(path, value.to_string());
        Self::resolve(site, self.documents[0].clone(), files)
    }

    /// Each item of the list at `pointer` that `wanted` accepts once its variables are filled: the file that holds
    /// it, and its pointer there.
    pub fn written_items(&self, pointer: &str, wanted: impl Fn(&Value) -> bool) -> Vec<(&Document, String)> {
        let mut found = Vec::new();
        for document in &self.documents {
            let Some(local) = document.local(pointer) else { continue };
            for (at, item) in document.value.pointer(local).and_then(Value::as_array).into_iter().flatten().enumerate()
            {
                let mut item = item.clone();
                if variables::substitute(&mut item, &self.environment).is_ok() && wanted(&item) {
                    found.push((document, format!("{local}/{at}")));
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

impl Document {
    fn parse(path: &Path, mount: String, source: Vec<u8>) -> Result<Self> {
        let value = json::parse(&source, Syntax::Json5)
            .map_err(|error| unreadable(path, format!("invalid JSON5: {}", error.message)).at(Some(error.position)))?;
        Ok(Self { path: path.to_owned(), mount, value, source: text::decode(&source).into_owned() })
    }

    /// `pointer` of the whole config as a pointer into this file.
    fn local<'a>(&self, pointer: &'a str) -> Option<&'a str> {
        pointer.strip_prefix(&self.mount).filter(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    fn located(&self) -> Located<'_> {
        Located::new(&self.source)
    }
}

fn unreadable(path: &Path, message: String) -> Error {
    Error::new("config-unreadable", message).in_file(path)
}
